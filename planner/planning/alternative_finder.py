"""Sets the best answer to another problem against the plan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from planner import phrases
from planner.accounting.draws import Draws
from planner.accounting.price_risk import PriceRisk, cost_for, figure_for, gap_between
from planner.costing.bounds import MONEY
from planner.costing.metrics import Metric, tolerance
from planner.errors import OutOfTimeError
from planner.gaps import OPTIMALITY_GAP
from planner.key_names import named
from planner.optimise.best import minimise, optimise
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.solution import Solution
from planner.planning.advice import settings_to_adopt
from planner.planning.bill import bill_of_materials
from planner.planning.budget_diagnosis import budget_shortfalls
from planner.planning.held_networks import holding, with_runs_of
from planner.planning.limits import budgets_of, with_unconfirmed, within
from planner.planning.totals import idle_cost
from planner.results.design import Design
from planner.results.plan import OUT_OF_TIME, Alternative, Finding, Line, switches_of, units_to_order, unquoted_hardware
from planner.review.checks import review
from planner.review.subject import Subject

# Under quotes, the least share that other parts must save. Ruling out less takes as long as the plan itself.
_WORTH_ASKING = 0.005
# An alternative that is nearly level with the plan may leave so many times the plan's gap open.
_GAPS_OF_AN_ALTERNATIVE = 5


@dataclass(frozen=True)
class AlternativeFinder:
    """Alternatives are variants of ``problem``. The winner ``answered`` that one, or a stricter one."""

    problem: Problem
    answered: Problem
    winner: Solution
    solve_options: SolveOptions

    @cached_property
    def bill(self) -> tuple[Line, ...]:
        return bill_of_materials(self.winner, self.answered.spaces)

    @cached_property
    def wider(self) -> Problem | None:
        """The problem with unconfirmed parts let in, if any were kept out."""
        return with_unconfirmed(self.problem)

    @cached_property
    def _findings(self) -> tuple[Finding, ...]:
        return _reviewed(self.answered, self.winner, self.bill)

    @cached_property
    def _winners_costs(self) -> Draws:
        winner = self.winner
        idle = idle_cost(build.design for build in winner.builds)
        return self._drawn_costs(self.bill, round(winner.figures[Metric.CAPEX], 2), round(winner.tco, 2), idle)

    def _drawn_costs(self, lines: Sequence[Line], capex: float, tco: float, idle: float | None) -> Draws:
        costs = self.problem.space.costs
        objective = costs.scenario.objective
        risk = PriceRisk(lines, costs.scenario, costs.catalog.parts)
        return cost_for(objective, capex, tco, idle) + risk.changes(figure_for(objective))

    def with_chance(self, alternative: Alternative, lines: Sequence[Line]) -> Alternative:
        """Adds its chance of costing less than the plan, with both bills at the same drawn prices."""
        assert alternative.capex is not None
        assert alternative.tco is not None
        idle = alternative.idle_cost
        if idle is None:
            # Idle time that is not worked out is held against neither side.
            idle = idle_cost(build.design for build in self.winner.builds)
        costs = self._drawn_costs(lines, alternative.capex, alternative.tco, idle)
        return alternative.model_copy(update=gap_between(costs, self._winners_costs)._asdict())

    def solve(self, problem: Problem, label: str, is_rough: bool = False, is_looser: bool = False) -> Solution | None:
        """The best solution, or ``None`` if there is none.

        It is ``None`` also if time runs out, as the answer may then not be the best.

        A problem ``is_looser`` if the plan itself is one of its answers.
        """
        solve_options = self.solve_options
        if solve_options.seconds_left <= 0:
            return None
        is_slow = problem.is_coupled or (is_rough and problem.space.costs.awarded)
        if solve_options.gap and is_slow and problem.objective in MONEY:
            # Between suppliers and over several fabrics, the last dollars of a proof take most of its time.
            value = float(self.winner.figures[problem.objective])
            problem = replace(problem, measured_from=value, gap=_GAPS_OF_AN_ALTERNATIVE * solve_options.gap)
        elif solve_options.gap and problem.objective in MONEY:
            # On a billion dollars, the last cents can take seconds.
            problem = replace(problem, gap=OPTIMALITY_GAP)
        has_networks = not all(space.spec.is_back_end for space in problem.spaces)
        hold = has_networks and (solve_options.gap > 0 or not is_looser)
        # Which of two designs of one TCO an alternative gets changes no figure that is compared, and settling it is slow.
        find = minimise if problem.objective == Metric.TCO else optimise
        step = replace(solve_options, progress=lambda _: solve_options.progress(f"Comparing: {label}"))
        held = holding(problem, self.answered, self.winner, solve_options, is_looser) if hold else problem
        found = find(held, step).solution
        if hold and not (found or is_looser) and _has_shared_limits(problem):
            found = find(problem, step).solution
        return with_runs_of(self.winner, found) if found and solve_options.seconds_left > 0 else None

    def better(
        self, problem: Problem, label: str, than: float | None = None, least_share: float = _WORTH_ASKING
    ) -> Solution | None:
        """A solution that beats the winner, or another figure, by enough to be worth asking about."""
        value = float(self.winner.figures[problem.objective]) if than is None else than
        ceiling = self.ceiling_below(value, problem, least_share)
        found = self.solve(replace(problem, ceiling=ceiling), label, is_rough=True, is_looser=True)
        return found if found and found.figures[problem.objective] <= ceiling else None

    def ceiling_below(self, value: float, problem: Problem, least_share: float = _WORTH_ASKING) -> float:
        """A saving within the plan's own gap would say nothing of what the problem changes."""
        share = least_share if problem.space.costs.quotes.offers else 0.0
        share = max(share, self.solve_options.gap if problem.is_slow_to_close else 0.0)
        return value - max(4 * tolerance(value), share * value)

    def saving_without(self, looser: Problem, label: str) -> float | None:
        """What a limit costs, from the problem that lacks it. ``None`` if time runs out."""
        found = self.better(looser, label, least_share=0.0)
        if self.solve_options.seconds_left <= 0:
            return None
        objective = looser.objective
        return round(float(self.winner.figures[objective] - found.figures[objective]), 2) if found else 0.0

    def best(self, kind: str, label: str, problem: Problem, if_none: str) -> Alternative:
        """The best alternative within the budgets."""
        if solution := self.solve(problem, label):
            return self.alternative(kind, label, problem, solution)
        try:
            note = " ".join(budget_shortfalls(problem, self.solve_options)) or if_none
        except OutOfTimeError:
            note = OUT_OF_TIME
        return Alternative(kind=kind, label=label, note=note if self.solve_options.seconds_left > 0 else OUT_OF_TIME)

    def priced(self, kind: str, label: str, problem: Problem, if_none: str, note: str = "") -> Alternative:
        """An alternative within the budgets if it can be, and else with what it would need: a review asks its price
        either way.
        """
        free, budgets = within(problem, []), budgets_of(problem.spaces)
        if not (solution := self.solve(free, label, is_rough=True)):
            return Alternative(
                kind=kind, label=label, note=if_none if self.solve_options.seconds_left > 0 else OUT_OF_TIME
            )
        broken = [budget for budget in budgets if not budget.is_kept_by(solution)]
        if broken and (kept := self.solve(problem, label, is_rough=True)):
            solution, broken = kept, []
        if broken:
            note = f"It breaks {phrases.series(named(budget.key) for budget in broken)}. {note}".strip()
        return self.alternative(kind, label, problem, solution, note)

    def alternative(self, kind: str, label: str, problem: Problem, solution: Solution, note: str = "") -> Alternative:
        lines = bill_of_materials(solution, problem.spaces)
        design = solution.builds[0].design
        reference = problem.space.costs.catalog.references.get(design.reference or "")
        own = (each for each in _reviewed(problem, solution, lines) if each not in self._findings)
        costs = problem.space.costs
        unquoted = tuple(dict.fromkeys(line.id for line in unquoted_hardware(lines))) if costs.quotes.offers else ()
        asked = self.problem.space.costs.scenario
        alternative = Alternative(
            kind=kind,
            label=reference.name if reference and kind == "support" else label,
            design=_label(design, kind),
            capex=round(solution.figures[Metric.CAPEX], 2),
            tco=round(solution.tco, 2),
            idle_cost=idle_cost(build.design for build in solution.builds),
            network_power_w=round(solution.figures[Metric.POWER], 3),
            switches=switches_of(lines),
            ordered=units_to_order(line for line in lines if line.phase == 1),
            note=note,
            findings=tuple(each for each in own if each.severity != "note"),
            unquoted=unquoted,
            settings=settings_to_adopt(kind, design, asked, costs.scenario, bool(unquoted)),
        )
        return self.with_chance(alternative, lines)


def _has_shared_limits(problem: Problem) -> bool:
    """Whether the networks share a limit.

    Then other networks than the plan's may leave room for a back end that fails beside those.
    """
    limits = problem.space.costs.scenario.limits
    return bool(problem.caps or problem.site_watts or limits.supplier_share or limits.suppliers)


def _reviewed(problem: Problem, solution: Solution, lines: tuple[Line, ...]) -> tuple[Finding, ...]:
    costs, designs = problem.space.costs, [build.design for build in solution.builds]
    not_offered = [space.hardware.not_offered for space in problem.spaces]
    quotes = costs.quotes.model_copy(update={"reports": ()})
    return review(Subject(costs.scenario, costs.catalog, quotes, designs, lines, not_offered, 0.0, False))


def _label(design: Design, kind: str) -> str:
    """The label of a design. Two designs of the same switches can differ in what they deliver."""
    if kind != "objective" or not design.delivered:
        return design.label
    return f"{design.label}, at {design.delivered.terms}"
