"""Why this design: its best alternatives, and what each limit costs."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from planner.accounting.ordering import schedule, weeks_after
from planner.costing.metrics import Metric
from planner.key_names import named
from planner.planning.afresh import planned_afresh
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.apart import separate_fabrics
from planner.planning.assurances import assurances
from planner.planning.bill import bill_of_materials
from planner.planning.freer_hall import with_freer_positions
from planner.planning.limits import Budget, budgets_of, varied, within
from planner.planning.other_designs import other_designs
from planner.planning.other_parts import on_other_parts
from planner.planning.rack_limits import price_of_rack_defaults
from planner.planning.room_to_grow import with_room_to_grow
from planner.planning.totals import idle_cost
from planner.planning.variants import variants
from planner.results.plan import OUT_OF_TIME, Alternative, Growth, LimitUse

# The least share of the plan's TCO that another design must save, idle time included, to be shown for that.
_IDLE_WORTH_SAVING = 0.05
_IDLE_SECONDS = 30
Answer = Alternative | LimitUse | Growth


class Alternatives(NamedTuple):
    limits: tuple[LimitUse, ...] = ()
    rivals: tuple[Alternative, ...] = ()
    growth: Growth | None = None


def searches_of(finder: AlternativeFinder) -> Iterator[Iterator[Answer]]:
    """The searches for alternatives. Each is a generator that has not started, and needs none of the others."""
    if finder.answered.space.costs.quotes.baseline:
        # The design is decided, so the one question about it is what deciding again would give.
        yield planned_afresh(finder)
        yield from _price_limits(finder)
        yield _bought(finder)
        return
    design = finder.winner.builds[0].design
    yield on_other_parts(finder)
    yield _without_phases(finder)
    yield from _price_limits(finder)
    yield price_of_rack_defaults(finder)
    yield _delivered_late(finder)
    yield variants(finder)
    yield separate_fabrics(finder)
    # An existing fabric has chosen the technology and the tiers.
    may_differ = design.tiers and not design.before.leaves
    if may_differ:
        yield from other_designs(finder)
    if design.tiers and finder.answered.space.has_tight_bounds:
        yield with_freer_positions(finder)
        yield from assurances(finder)
        yield _less_idle(finder)
    if may_differ:
        yield with_room_to_grow(finder)
    yield _bought(finder)


def _bought(finder: AlternativeFinder) -> Iterator[Alternative]:
    """A lease never changes the design, so this is the plan itself at another TCO."""
    winner = finder.winner
    if finder.answered.space.costs.finance.lease.years:
        bought = replace(winner, purchase=replace(winner.purchase, lease_cost=0.0))
        yield finder.alternative("lease", "Bought, not leased", finder.answered, bought)


def _delivered_late(finder: AlternativeFinder) -> Iterator[Alternative]:
    """The plan that offers which miss the date would make, if it is better."""
    problem, label = finder.answered, "Delivered late"
    costs = problem.space.costs
    purchasing = costs.scenario.purchasing
    weeks = [offer.lead_time_weeks for offer in costs.quotes.offers]
    weeks += [part.lead_time_weeks for part in costs.catalog.parts.values()]
    if max(filter(None, weeks), default=0.0) <= purchasing.weeks_to_deliver:
        return
    undated = varied(problem, {"purchasing.need_by": None})
    if late := finder.better(undated, label, least_share=0.0):
        timing = schedule(bill_of_materials(late, undated.spaces), None)
        if timing and purchasing.order_date and timing.weeks > purchasing.weeks_to_deliver:
            source = f"from {timing.line.supplier}" if timing.line.supplier else "by the catalog's estimate"
            arrival = weeks_after(purchasing.order_date, timing.weeks)
            note = f"It misses {purchasing.need_by}: {timing.line.id} {source} arrives on {arrival}."
            yield finder.alternative("late", label, undated, late, note)
    elif finder.solve_options.seconds_left <= 0:
        yield Alternative(kind="late", label=label, note=OUT_OF_TIME)


def _less_idle(finder: AlternativeFinder) -> Iterator[Alternative]:
    """The design with the least delivered cost, where the plan ignores idle GPU time and that makes it much worse."""
    winner, label = finder.winner, "Least cost with idle GPU time"
    idle = idle_cost(build.design for build in winner.builds) or 0.0
    tco = float(winner.figures[Metric.TCO])
    if finder.problem.space.costs.scenario.objective == "delivered" or idle <= _IDLE_WORTH_SAVING * tco:
        return
    # Idle time loosens the bounds, so this search needs a limit even where the plan had none.
    deadline = min(finder.solve_options.deadline, time.monotonic() + _IDLE_SECONDS)
    finder = replace(finder, solve_options=replace(finder.solve_options, deadline=deadline))
    delivered = varied(finder.problem, {"objective": "delivered"})
    if solution := finder.better(delivered, label, than=tco + idle - _IDLE_WORTH_SAVING * tco):
        yield finder.alternative("idle", label, delivered, solution)
    elif finder.solve_options.seconds_left <= 0:
        yield Alternative(kind="idle", label=label, note=OUT_OF_TIME)


def _without_phases(finder: AlternativeFinder) -> Iterator[Growth]:
    problem, solve_options = finder.problem, finder.solve_options
    if len(phases := problem.space.costs.scenario.cluster.phases) < 2:
        return

    def capex(gpus: int) -> float | None:
        changes = {"cluster.phases": [], "cluster.gpus": gpus}
        found = solve_options.seconds_left > 0 and finder.solve(varied(problem, changes), "without phases")
        return round(found.figures[Metric.CAPEX], 2) if found else None

    yield Growth(all_at_once=capex(phases[-1].gpus), cannot_grow=capex(phases[0].gpus))


def _price_limits(finder: AlternativeFinder) -> Iterator[Iterator[LimitUse]]:
    """Gives a search without each budget and each limit on purchasing in turn."""
    problem = finder.answered
    budgets = budgets_of(problem.spaces)

    def without_limit(key: str) -> Iterator[LimitUse]:
        if key == "limits.suppliers" and problem.space.costs.market.has_a_place_for_all:
            yield LimitUse(key=key, cost=0.0)
        else:
            yield LimitUse(key=key, cost=finder.saving_without(varied(problem, {key: None}), f"without {named(key)}"))

    def without_budget(budget: Budget) -> Iterator[LimitUse]:
        looser = within(problem, [other for other in budgets if other != budget])
        cost = finder.saving_without(looser, f"without the limit on {budget.noun}")
        used = round(budget.used(budget.figure(finder.winner)), 3)
        yield LimitUse(key=budget.key, limit=budget.limit, used=used, cost=cost)

    for name in ("lead_time", "supplier_share", "second_source", "suppliers"):
        if getattr(problem.space.costs.scenario.limits, name) not in (None, ()):
            yield without_limit(f"limits.{name}")
    yield from map(without_budget, budgets)
