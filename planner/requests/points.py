"""What comparisons and studies share: a runner of many solves, and what its failed points mean for the whole."""

from collections.abc import Sequence

from planner import phrases
from planner.errors import InputError, OutOfTimeError, UnsolvedPointsError, about
from planner.inputs.catalog.tables import Catalog
from planner.requests.running import Caller, Solving, ran_out_of_time
from planner.results.points import Point
from planner.studies.journal import Journal
from planner.studies.runner import Runner


def runner_for(catalog: Catalog, solving: Solving, caller: Caller, journal: Journal | None = None) -> Runner:
    if solving.workers and solving.scheduler:
        raise InputError(about("workers", "is for this machine, so it does not go with a scheduler"))
    solver, time_limit, gap, workers, scheduler = solving
    return Runner(catalog, solver, time_limit, gap, caller.progress, workers, scheduler, journal or Journal())


def failure_among(points: Sequence[Point], has_answer: bool) -> Exception | None:
    """A fault counts even beside plans, as the answer is not whole."""
    notes = {point.failure: point.note for point in reversed(points)}
    if "fault" in notes:
        faults = sum(point.failure == "fault" for point in points)
        tried = phrases.count(len(points), "point")
        return UnsolvedPointsError(f"{faults:,} of {tried} could not be solved: {notes['fault']}")
    if has_answer:
        return None
    if "out of time" in notes:
        return OutOfTimeError(notes["out of time"])
    return InputError(notes["bad input"]) if "bad input" in notes else None


def any_cut_short(points: Sequence[Point]) -> bool:
    return any(point.failure == "out of time" or ran_out_of_time(point.findings) for point in points)
