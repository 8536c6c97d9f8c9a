"""Fits the reservations of the other networks to some designs, without a MILP."""

import math
import time
from itertools import count
from typing import NamedTuple

from planner.errors import InputError
from planner.families.candidate import Candidate
from planner.optimise.best import first_designs
from planner.optimise.problem import Problem, SolveOptions
from planner.planning.device_ports import managing_network
from planner.planning.reserved_capacity import (
    ReservedCapacity,
    needs_of,
    ports_needed,
    with_capacity,
)

# After so many tries the reservations may only grow, which ends a search that would go to and fro.
_FREE_FITS = 8
MOST_FITS = 60
# After this share of the time that is left, any designs and any reservations that cover them will do.
_SHARE_FOR_FITTING = 0.2
# Ports that have grown to so many times their first count are feeding on themselves.
_RUNAWAY = 5


class Fit(NamedTuple):
    """A problem on some reservations and, if there are any, designs for which those are enough."""

    problem: Problem
    given: ReservedCapacity
    designs: list[Candidate] | None
    needed: ReservedCapacity
    # Whether the reservations were made for just any designs, for lack of time.
    is_hurried: bool = False

    @property
    def as_answered(self) -> Problem:
        """The problem with the ports that its designs use, which a plan is built from."""
        return with_capacity(self.problem, self.given, self.needed.ports)


def fitted(
    problem: Problem,
    given: ReservedCapacity,
    like: list[Candidate] | None,
    solve_options: SolveOptions,
    may_shrink: bool,
) -> Fit:
    """Changes the reservations until they are what the first designs need. This takes no MILP."""
    hurry_at = time.monotonic() + _SHARE_FOR_FITTING * solve_options.seconds_left
    fit = _fitted_by(hurry_at, problem, given, like, solve_options, may_shrink)
    if fit.is_hurried and not fit.designs:
        # A poor back end can leave routes that no cable reaches.
        return _fitted_by(math.inf, problem, given, like, solve_options, may_shrink)._replace(is_hurried=True)
    return fit


def _fitted_by(
    hurry_at: float,
    problem: Problem,
    given: ReservedCapacity,
    like: list[Candidate] | None,
    solve_options: SolveOptions,
    may_shrink: bool,
) -> Fit:
    """After the time ``hurry_at``, any designs will do."""
    tried: list[ReservedCapacity] = []
    is_hurried = False
    for round_number in count():
        solve_options.progress("Sizing the other networks for their ports and routes")
        problem = with_capacity(problem, given)
        if not (designs := first_designs(problem, solve_options.with_the_reserve, like, hurry_at)):
            if (
                len(tried) > 1
                and sum(given.ports) > _RUNAWAY * sum(tried[1].ports) > 0
                and solve_options.seconds_left > 0
            ):
                raise outgrown(problem)
            return Fit(problem, given, None, given, is_hurried)
        is_hurried = time.monotonic() > hurry_at
        like = designs if like or is_hurried else None
        tried.append(given)
        # Routes are measured only once the ports are right, as each change of ports changes the hosts.
        needed = given._replace(ports=ports_needed(problem, designs))
        may_shrink = may_shrink and round_number < _FREE_FITS and not is_hurried
        if needed == given or (given.cover(needed) and (not may_shrink or needed in tried)):
            needed = needs_of(problem, designs, given)
        may_shrink = may_shrink and needed not in tried
        if given.cover(needed) and not may_shrink:
            break
        if round_number == MOST_FITS:
            raise outgrown(problem)
        given = needed if may_shrink else given.at_least(needed)
    return Fit(problem, given, designs, needed, is_hurried)


def outgrown(problem: Problem) -> InputError:
    scenario = problem.space.costs.scenario
    name = managing_network(scenario) or next(iter(scenario.networks))
    return InputError(
        f"{scenario.name}: networks.{name}: each of its switches, with the PDUs of its rack, takes about as many ports as "
        f"it gives; lower networks.{name}.pdus_per_rack or fabric.spare_leaf_ports"
    )
