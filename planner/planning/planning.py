"""From a scenario to a verified plan."""

import contextlib
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import NamedTuple, get_args

from planner.cores import usable_cores
from planner.costing.metrics import Metric
from planner.errors import InputError, OutOfTimeError
from planner.families.space import DesignSpace
from planner.gaps import DEFAULT_GAP
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.in_words import settings_of
from planner.inputs.scenario.schema import Scenario
from planner.optimise.milp.variables import Milp
from planner.optimise.problem import Problem, SolveOptions, SolverName
from planner.optimise.proof import Proof
from planner.optimise.solution import Solution
from planner.planning.alternative_search import AlternativeSearch
from planner.planning.alternatives import Alternatives
from planner.planning.diagnosis import why_infeasible
from planner.planning.existing import with_earlier_purchase, with_saved_settings
from planner.planning.limits import problem_of
from planner.planning.quoted_first import answer
from planner.planning.quoting import check_quotes, quotes_of, with_approved_orders
from planner.planning.remedies import remedies
from planner.results.plan import Plan

_LONG_SECONDS = 120
# A fabric that is planned link by link takes time in proportion to its size, however easy its proof is.
_LONG_SECONDS_PER_LISTED_ADAPTER = 0.002
_SHARE_FOR_ALTERNATIVES = 0.25
_WIDEST_GAP = 0.2
# About what it takes to verify a plan and write its reports, which a time limit must leave room for.
_CLOSING_SECONDS, _CLOSING_SECONDS_PER_ADAPTER = 0.9, 1e-5
_CLOSING_SECONDS_PER_LISTED_ADAPTER = 1e-4


class PreparedProblem(NamedTuple):
    """A scenario with its defaults and all that it inherits, and the problem that it puts to the search."""

    scenario: Scenario
    catalog: Catalog
    quotes: Quotes
    problem: Problem


class Planned(NamedTuple):
    plan: Plan
    milp: Milp | None


def solve_options_for(
    solver: SolverName, time_limit: float | None, gap: float = DEFAULT_GAP, since: float | None = None
) -> SolveOptions:
    """The limit counts from now, or ``since`` a reading of ``time.monotonic``."""
    if solver not in get_args(SolverName):
        raise InputError(f"solver: '{solver}' is not one of {', '.join(get_args(SolverName))}")
    if time_limit is not None and not time_limit > 0:
        raise InputError(f"time limit: {time_limit} is not more than 0 seconds")
    if not 0 <= gap <= _WIDEST_GAP:
        raise InputError(f"gap: {gap:g} is not a share from 0 to {_WIDEST_GAP:g}, such as 0.0001 for 0.01%")
    deadline = (since or time.monotonic()) + (math.inf if time_limit is None else time_limit)
    return SolveOptions(solver, deadline, gap=gap, cores=usable_cores())


def prepare_problem(scenario: Scenario, catalog: Catalog, quotes: Quotes | None = None) -> PreparedProblem:
    scenario, catalog = with_earlier_purchase(with_saved_settings(scenario), catalog)
    scenario = resolve(scenario, catalog)
    quotes = with_approved_orders(quotes or quotes_of(scenario, catalog), scenario)
    check_quotes(scenario, quotes)
    return PreparedProblem(scenario, catalog, quotes, problem_of(scenario, catalog, quotes))


def make_plan(
    scenario: Scenario,
    catalog: Catalog,
    solve_options: SolveOptions,
    with_alternatives: bool = True,
    quotes: Quotes | None = None,
    answered: tuple[Problem, Proof] | None = None,
) -> Planned:
    """Finds the best plan for a scenario.

    ``quotes`` saves reading the scenario's files again, and ``answered`` saves proving it again.
    """
    given = settings_of(scenario)
    scenario, catalog, quotes, asked = prepare_problem(scenario, catalog, quotes)
    is_open_ended = solve_options.deadline == math.inf and _can_take_long(asked)
    long_seconds = default_time_limit(asked)
    if is_open_ended:
        solve_options = replace(solve_options, deadline=time.monotonic() + long_seconds)
    closing = min(_closing_seconds(asked), solve_options.seconds_left / 2)
    meanwhile = partial(_load_what_follows, solve_options.meanwhile)
    solve_options = replace(
        solve_options, deadline=solve_options.deadline - closing, reserve=closing, meanwhile=meanwhile
    )

    def for_alternatives() -> SolveOptions:
        if not is_open_ended:
            return solve_options
        return replace(solve_options, deadline=time.monotonic() + _SHARE_FOR_ALTERNATIVES * long_seconds)

    with contextlib.closing(AlternativeSearch()) as alternatives:

        def start_early(problem: Problem, first_plan: Solution) -> None:
            # Under another objective, the first plan is solved again for its TCO, and so is not the one reported.
            if with_alternatives and solve_options.cores > 1 and problem.objective == Metric.TCO:
                alternatives.start(problem, first_plan, for_alternatives())

        problem, proof = answered or answer(asked, replace(solve_options, before_proving=start_early))
        if proof.solution is None:
            from planner.planning.assembly import infeasible_plan

            alternatives.close()
            reasons = _why_no_plan(asked, problem, proof, solve_options)
            return Planned(infeasible_plan(scenario, problem, solve_options.first_solver, quotes, reasons), None)
        ran_out = solve_options.seconds_left <= 0
        others = (
            alternatives.finish(problem, proof.solution, for_alternatives()) if with_alternatives else Alternatives()
        )

    from planner.planning.assembly import solved_plan, with_its_change
    from planner.verifier import verify

    result = solved_plan(problem, solve_options.first_solver, quotes, proof, ran_out, others, scenario)
    defaults = tuple(key for key in settings_of(scenario) if key not in given and key != "name")
    result = with_its_change(result.model_copy(update={"defaults": defaults}))
    solve_options.progress("Verifying every link")
    verify(result, catalog=catalog)
    return Planned(result, proof.milp)


def _adapters(spaces: Iterable[DesignSpace]) -> int:
    return sum(nodes.nodes * nodes.host.nics_per_node for space in spaces for nodes in space.spec.node_sets)


def _listed_adapters(problem: Problem) -> int:
    """The adapters of the fabrics that are planned link by link."""
    return _adapters(space for space in problem.spaces if not space.has_tight_bounds)


def default_time_limit(problem: Problem) -> float:
    """The seconds that a search which can take long gets, unless a limit is given."""
    return max(_LONG_SECONDS, _listed_adapters(problem) * _LONG_SECONDS_PER_LISTED_ADAPTER)


def _closing_seconds(problem: Problem) -> float:
    by_size = _adapters(problem.spaces) * _CLOSING_SECONDS_PER_ADAPTER
    return _CLOSING_SECONDS + by_size + _listed_adapters(problem) * _CLOSING_SECONDS_PER_LISTED_ADAPTER


def _load_what_follows(for_the_caller: Callable[[], object]) -> None:
    """The search does without pandas and a plan's schema, so they are loaded while other cores find alternatives."""
    for module in ("planner.planning.assembly", "planner.verifier"):
        import_module(module)
    Plan.model_rebuild()
    for_the_caller()


def _why_no_plan(asked: Problem, answered: Problem, proof: Proof, solve_options: SolveOptions) -> list[str]:
    """Raises ``OutOfTimeError`` unless it is proven that there is none."""
    if proof.bound < math.inf:
        is_capped = asked.space.costs.scenario.limits.supplier_share
        hard = " that keeps to the cap on one supplier's share (limits.supplier_share)" if is_capped else ""
        raise OutOfTimeError(f"the time limit passed before any plan{hard} was found")
    if asked.space.costs.quotes.baseline:
        return [*why_infeasible(answered, solve_options), "No departure from the approved plan helps."]
    return [*why_infeasible(answered, solve_options), *remedies(asked, solve_options, answer)]


def _can_take_long(problem: Problem) -> bool:
    """Whether the problem has features that loosen the bounds, and so can make a proof very long.

    They bring a time limit unless one is given.
    """
    costs, scenario = problem.space.costs, problem.space.costs.scenario
    limits = scenario.limits
    counts_delivery = limits.latency or limits.bandwidth_after_spine_failure or scenario.objective == "delivered"
    is_loose = scenario.site.is_own_hall or not problem.space.has_tight_bounds
    return bool(costs.awarded or problem.is_coupled or limits.supplier_share or counts_delivery or is_loose)
