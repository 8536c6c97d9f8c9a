"""How many GPUs other networks would give within the same limits."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from planner.costing.metrics import Metric
from planner.families.interface import Branch
from planner.optimise.problem import SolveOptions
from planner.planning.sizing.largest import Largest, largest, share_of
from planner.planning.sizing.size_range import SizeRange
from planner.planning.sizing.trial import Trial
from planner.results.design import Design
from planner.results.plan import OUT_OF_TIME, Plan, solved
from planner.results.sizing import NetworkChoice, OtherNetwork

_BEST_BY = {Metric.TCO: "TCO", Metric.CAPEX: "capex", Metric.SWITCHES: "switch-count"}


class _Choice(NamedTuple):
    kind: NetworkChoice
    label: str
    trial: Trial
    # The plan itself is of this kind.
    is_chosen: bool = False
    if_none: str = "No size fits."


def other_networks(
    size_range: SizeRange, plan: Plan, size: Largest, solve_options: SolveOptions
) -> list[Callable[[], OtherNetwork]]:
    """Gives a search for each. They share the time as if the last one ran first."""
    choices = list(_choices(size_range, solved(plan)[0], size.found))
    budgets = {budget.key for budget in size_range.budgets(size.found)}
    pays_for_a_budget = size.is_proven and any(use.cost for use in plan.limits if use.key in budgets)

    def row(number: int) -> OtherNetwork:
        choice, waiting = choices[number], sum(not each.is_chosen for each in choices[:number])
        # Each chooses among the plan's own designs, so none can pass its bound.
        most = size.bound
        if choice.kind == "unconstrained" and pays_for_a_budget:
            # A better network than the plan's breaks a budget at the plan's size.
            most -= 1
        own = size if choice.is_chosen else largest(choice.trial, most, share_of(solve_options, 2 / (2 + waiting)))
        gpus, more = own.found * size_range.gpus_per_unit, (own.found - size.found) * size_range.gpus_per_unit
        note = "" if gpus else choice.if_none if own.is_proven else OUT_OF_TIME
        return OtherNetwork(
            kind=choice.kind, label=choice.label, gpus=gpus, more_gpus=more, proven=own.is_proven, note=note
        )

    return [partial(row, number) for number in range(len(choices))]


def _choices(size_range: SizeRange, design: Design, units: int) -> Iterator[_Choice]:
    problem = size_range.problem(units)
    rules, switches = problem.space.spec.rules, size_range.catalog.switches
    if design.tiers:
        labels: dict[tuple[str, str], str] = {("optics", optics): f"All {optics}" for optics in rules.optics}
        labels |= {("technology", each): size_range.catalog.technologies[each].name for each in rules.technologies}
        for (attribute, value), label in labels.items():
            is_chosen = all(getattr(switches[tier.model], attribute) == value for tier in design.switches.values())
            left_out = problem.space.hardware.not_offered.items()
            causes = (why for name, why in left_out if getattr(switches.get(name), attribute, None) == value)
            none = "No size fits." + next((f" A switch of this kind is left out: {why}." for why in causes), "")
            trial = Trial(size_range, _all_switches(attribute, value))
            yield _Choice("optics" if attribute == "optics" else "technology", label, trial, is_chosen, none)
    if design.tiers and size_range.budgets(units):
        yield _Choice("least-power", "The least-power network", Trial(size_range, best_by=Metric.POWER))
        if goal := _BEST_BY.get(problem.objective):
            goal = "delivered-cost" if problem.space.costs.scenario.objective == "delivered" else goal
            yield _Choice("unconstrained", f"The least-{goal} network", Trial(size_range, best_by=problem.objective))


def _all_switches(attribute: str, value: str) -> Callable[[Branch], bool]:
    """A filter for designs whose switches all have this value. A cluster without a back end is of no kind."""
    return lambda branch: {getattr(switch, attribute) for switch in branch.shape.switches} == {value}
