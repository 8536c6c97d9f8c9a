"""The largest size that fits. A size may fail where a larger one fits, so every larger one is ruled out."""

from dataclasses import replace
from typing import NamedTuple

from planner.errors import OutOfTimeError
from planner.optimise.problem import SolveOptions
from planner.planning.sizing.trial import Trial

# After so many guesses from the bound's own slope, the range is halved.
_GUESSES = 6
# Without a time limit, so many larger extensions are all tried. Of more, only the nearest few are.
_ALL_TRIED, _NEAREST_TRIED = 256, 16


class Largest(NamedTuple):
    """The result of the search for the largest size, in units.

    ``found`` fits, or is 0, and nothing above ``bound`` does.
    """

    found: int
    bound: int
    # So many sizes right above ``found`` are ruled out too.
    ruled_out: int = 0

    @property
    def is_proven(self) -> bool:
        return self.found == self.bound


def share_of(solve_options: SolveOptions, share: float) -> SolveOptions:
    """The solve options with a share of the time that is left."""
    return replace(
        solve_options, deadline=solve_options.deadline - min(max(0.0, solve_options.seconds_left), 1e9) * (1 - share)
    )


def largest(trial: Trial, most: int, solve_options: SolveOptions) -> Largest:
    """Finds the largest of the sizes up to ``most``. Halfway to a time limit, it settles for some size first."""
    bound = _below_ranges(trial, most, solve_options)
    first = _one_by_one(trial, Largest(0, bound), share_of(solve_options, 0.5), set())
    if first.is_proven:
        return first
    failed: set[int] = set()
    found = _some_size(trial, first.bound, solve_options, failed)
    return _one_by_one(trial, Largest(found, first.bound), solve_options, failed)


def largest_extension(trial: Trial, most: int, solve_options: SolveOptions, tries_all: bool) -> Largest:
    """Closes in on a size by halves, and then tries those above it one by one, as no bound rules out a range."""
    found, above, failed = 0, most + 1, set[int]()
    while found + 1 < above and solve_options.seconds_left > 0:
        # Small extensions are quick to plan, so the sizes grow only as fast as they fit.
        units = min((found + above) // 2, 4 * found + 16)
        fits = fits_in_time(trial, units, share_of(solve_options, 0.4))
        if fits:
            found = units
        else:
            above = units
        if fits is False:
            failed.add(units)
    for units in range(found + 1, most + 1):
        is_far = not tries_all and most - found > _ALL_TRIED and units - found > _NEAREST_TRIED
        fits = False if units in failed else None if is_far else fits_in_time(trial, units, solve_options)
        if fits is None:
            return Largest(found, most, ruled_out=units - 1 - found)
        if fits:
            found = units
    return Largest(found, found)


def _below_ranges(trial: Trial, most: int, solve_options: SolveOptions) -> int:
    """The largest size that the outlines leave open. Each size that they rule out takes all above it along."""
    passed, units, guesses = 0, most, 0
    while passed < most and solve_options.seconds_left > 0:
        solve_options.progress(f"Ruling out sizes: none fits above {trial.size_range.gpus(most):,} GPUs")
        if (room := trial.room_from(units)) < 1:
            most = units - 1
        else:
            passed = units
        is_guided, guesses = 0 < room < 1e6 and guesses < _GUESSES, guesses + 1
        if is_guided and units * room >= most:
            break
        units = min(most, max(passed + 1, int(units * room) + 1 if is_guided else (passed + most + 1) // 2))
    return most


def fits_in_time(trial: Trial, units: int, solve_options: SolveOptions) -> bool | None:
    if solve_options.seconds_left <= 0:
        return None
    solve_options.progress(f"Trying {trial.size_range.gpus(units):,} GPUs")
    try:
        return trial.fits(units, replace(solve_options, progress=lambda _: None))
    except OutOfTimeError:
        return None


def _one_by_one(trial: Trial, known: Largest, solve_options: SolveOptions, failed: set[int]) -> Largest:
    for units in range(known.bound, known.found, -1):
        fits = False if units in failed else fits_in_time(trial, units, solve_options)
        if fits is not False:
            return Largest(units if fits else known.found, units)
    return Largest(known.found, known.found)


def _some_size(trial: Trial, most: int, solve_options: SolveOptions, failed: set[int]) -> int:
    """Goes down in growing steps, then closes in by halves. That proves nothing about the sizes that it passes over."""
    found, above, step = 0, most + 1, 1 + most // 200
    while found + 1 < above and solve_options.seconds_left > 0:
        units = (found + above) // 2 if found else max(1, above - step)
        if fits := fits_in_time(trial, units, share_of(solve_options, 0.4)):
            found = units
            continue
        above, step = units, step * 2
        failed.update([units] if fits is False else [])
    return found
