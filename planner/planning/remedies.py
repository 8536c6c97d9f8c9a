"""The keys that would give an infeasible scenario a plan, where only a default rule is in the way."""

from collections.abc import Callable, Iterator, Mapping

from planner import phrases
from planner.costing.metrics import Metric
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.proof import Proof
from planner.optimise.solution import Solution
from planner.planning.advice import advice
from planner.planning.limits import varied, with_unconfirmed
from planner.planning.rack_limits import default_rack_limits, rack_settings_for
from planner.review.port_modes import unconfirmed_modes

Answer = Callable[[Problem, SolveOptions], tuple[Problem, Proof]]


def remedies(problem: Problem, solve_options: SolveOptions, answer: Answer) -> Iterator[str]:
    """Tries fuller racks and unconfirmed parts, and both together if neither is enough.

    ``answer`` is how a plan is found, so that each cost is what setting the keys gives.
    """
    wider = with_unconfirmed(problem)
    found = list(_with_fuller_racks(problem, {}, solve_options, answer))
    if wider:
        include = {"fabric.include": wider.space.costs.scenario.fabric.include}
        if solution := _solution(wider, solve_options, answer):
            found.append(_remedy(include, wider, solution, solve_options))
        elif not found:
            found += _with_fuller_racks(wider, include, solve_options, answer)
    yield from found


def _solution(problem: Problem, solve_options: SolveOptions, answer: Answer) -> Solution | None:
    if solve_options.seconds_left <= 0:
        return None
    solve_options.progress("Looking for a key that would allow a plan")
    return answer(problem, solve_options)[1].solution


def _with_fuller_racks(
    problem: Problem, beside: Mapping[str, object], solve_options: SolveOptions, answer: Answer
) -> Iterator[str]:
    site = problem.space.costs.scenario.site
    if not (defaults := default_rack_limits(site)):
        return
    freer = varied(problem, dict.fromkeys(defaults))
    if not (free := _solution(freer, solve_options, answer)):
        return
    # The search counts a few cables in every rack that they may touch, so the racks' own figures can fall short.
    loosest = {"site.switches_per_rack": site.rack_units, "site.copper_per_rack": 1_000_000, "site.cable_management": 0}
    needed = rack_settings_for(freer, free)
    for settings in (needed, {key: loosest[key] for key in needed}):
        if settings and (solution := _solution(varied(problem, settings), solve_options, answer)):
            yield _remedy({**beside, **settings}, problem, solution, solve_options)
            return
    yield _remedy({**beside, **{key: loosest[key] for key in defaults}}, problem, free, solve_options)


def _remedy(settings: Mapping[str, object], problem: Problem, solution: Solution, solve_options: SolveOptions) -> str:
    costs = problem.space.costs
    keys = phrases.series(f"{key}: {_shown(value)}" for key, value in settings.items())
    tco = phrases.money(solution.tco, costs.finance.currency)
    capex = phrases.money(solution.figures[Metric.CAPEX], costs.finance.currency)
    at_most = "at most " if solve_options.seconds_left <= 0 else ""
    sentences = [f"With {keys}, a plan exists at a TCO of {at_most}{tco} and a capex of {capex}."]
    if "fabric.include" in settings:
        parts = sorted({lot.part for build in solution.builds for lot in build.installed})
        needs = [part for part in parts if costs.availability(costs.catalog.parts[part]) == "unconfirmed"]
        needs += unconfirmed_modes(costs.catalog, (build.design for build in solution.builds))
        if needs:
            sentences.append(f"It needs {phrases.first_few(needs)}, which a supplier must confirm.")
    if any(key.startswith("site.") for key in settings):
        sentences.append("Have your installer confirm that such racks can be built.")
    return advice(" ".join(sentences), settings)


def _shown(value: object) -> str:
    return f"[{', '.join(value)}]" if isinstance(value, tuple) else str(value)
