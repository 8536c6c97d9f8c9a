"""Why designs that could be built cannot be bought: the purchasing rule that stands in the way, or the stock."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter

from planner import phrases
from planner.accounting.ordering import weeks_after
from planner.costing.lots import Lot
from planner.families.space import DesignSpace, spaces_of
from planner.inputs.quotes.offers import Offer
from planner.inputs.scenario.file import changed
from planner.key_names import named, opening
from planner.optimise.best import any_plan
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.solution import Solution

_LOOSEST: dict[str, object] = {
    "limits.lead_time": None,
    "limits.supplier_share": None,
    "limits.second_source": (),
    "limits.suppliers": None,
    "purchasing.need_by": None,
    "purchasing.award_to": (),
    "purchasing.quoted_only": False,
    "purchasing.optics": "any",
}
_SECONDS_PER_PROBE = 3


def supply_shortfalls(space: DesignSpace, solve_options: SolveOptions) -> list[str]:
    """The purchasing rules that cannot be met, or nothing if purchasing is not the cause."""
    scenario, quotes = space.costs.scenario, space.costs.quotes
    offers = quotes.offers
    rules = {key: free for key, free in _LOOSEST.items() if attrgetter(key)(scenario) not in (None, free)}
    plentiful = [offer.model_copy(update={"stock": None}) for offer in offers]

    def plan(changes: Mapping[str, object], quoted: Sequence[Offer] = offers) -> Solution | None:
        solve_options.progress("Looking for the purchasing rule that cannot be met")
        probe = replace(solve_options, deadline=min(solve_options.deadline, time.monotonic() + _SECONDS_PER_PROBE))
        offered = quotes.model_copy(update={"offers": tuple(quoted)})
        spaces = spaces_of(
            changed(scenario, changes), space.costs.catalog, offered, reservations=space.costs.reservations
        )
        return any_plan(Problem(spaces), probe)

    def least_weeks(key: str, setting: Callable[[float], object]) -> float:
        rows: list[float | None] = [row.lead_time_weeks for row in space.costs.catalog.parts.values()]
        weeks = sorted(set(filter(None, (*rows, *(offer.lead_time_weeks for offer in offers)))))
        first = bisect_left(weeks, True, key=lambda each: bool(plan({key: setting(each)})))
        return weeks[min(len(weeks) - 1, first)]

    if not (rules or plentiful != list(offers)) or not (free := plan(rules, plentiful)):
        return []
    reasons = []
    for key, loosest in rules.items():
        if not (found := plan({key: loosest})):
            continue
        if key == "limits.lead_time":
            least = least_weeks(key, float)
            reasons.append(
                f"{opening(key)} is {scenario.limits.lead_time:g} weeks, but the least that works is {least:.4g} weeks."
            )
        elif key == "purchasing.need_by" and (ordered := scenario.purchasing.order_date):
            least = least_weeks(key, partial(weeks_after, ordered))
            reasons.append(
                f"{opening(key)} is {scenario.purchasing.need_by}, but the earliest date that works is "
                f"{weeks_after(ordered, least)}, {least:.4g} weeks after the order on {ordered}."
            )
        elif key == "limits.suppliers":
            counts = range((scenario.limits.suppliers or 0) + 1, len(quotes.suppliers) + 1)
            fewest = next((count for count in counts if plan({"limits.suppliers": count})), len(quotes.suppliers))
            reasons.append(f"{opening(key)} is {scenario.limits.suppliers}, but the least that works is {fewest}.")
        else:
            reasons += [f"A plan exists without {named(key)}.", *_lacking(found, space)]
    if not reasons and plentiful != list(offers) and (found := plan({}, plentiful)):
        reasons += ["The quoted stock is too small for any design.", *_lacking(found, space)]
    together = phrases.series([*map(named, rules), *["the limits on stock"] * (plentiful != list(offers))])
    return reasons or [f"No plan meets {together} together.", *_lacking(free, space)]


def _lacking(solution: Solution, space: DesignSpace) -> Iterator[str]:
    """What one design that could be built would lack."""
    units: Counter[str] = Counter()
    for lot, count in (item for build in solution.builds for item in build.installed.items()):
        units[lot.part] += count
    for part, installed in units.items():
        terms = space.costs.terms(Lot(part))
        if reason := space.costs.why_not(space.costs.catalog.parts[part]):
            yield f"One design needs {part}, but {reason}."
        elif (needed := terms.needed(installed)) > terms.most_units:
            yield f"One design needs {needed:,} of {part}, but only {terms.most_units:,.0f} can be had."
