"""What the prices that are not firm may do to a bill's totals, and to its gap to another bill. See docs/costs.md."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from planner.accounting.accounts import costs_that_follow_price
from planner.accounting.draws import DRAWS, Draws, likely_range, price_factors
from planner.inputs.catalog.parts import Cable, Part, Service
from planner.inputs.catalog.tables import load_catalog
from planner.inputs.scenario.order_terms import has_ended, order_dates
from planner.inputs.scenario.schema import Scenario
from planner.results.plan import THIRD_PARTY, Line, Plan, Totals
from planner.results.price_range import PriceToQuote

Figure = Literal["capex", "tco"]

_PRICES_TO_QUOTE = 3
_HALF_A_CENT = 0.005
# A choice is too close to call while each side has at least this chance of being the cheaper one.
_FAIR_CHANCE = 0.25


class CostGap(NamedTuple):
    """How one bill compares with another. ``uncertainty`` is half the width of the likely range of their difference."""

    chance_cheaper: float
    uncertainty: float


class _OpenPrice(NamedTuple):
    """A line whose price is not firm, with the money that is in proportion to that price."""

    line: Line
    spread: float
    capex: float
    tco: float


class PriceRisk:
    """The prices of a bill that are not firm, by the source that they share."""

    def __init__(self, lines: Sequence[Line], scenario: Scenario, parts: Mapping[str, Part]) -> None:
        self._by_source: dict[str, list[_OpenPrice]] = defaultdict(list)
        for source, price in _open_prices(lines, scenario, parts):
            self._by_source[source].append(price)

    def changes(self, figure: Figure) -> Draws:
        """In each draw, how much more the figure is than planned."""
        changes = np.zeros(DRAWS)
        for source in sorted(self._by_source):
            amounts: dict[float, list[float]] = defaultdict(list)
            for price in self._by_source[source]:
                amounts[price.spread].append(getattr(price, figure))
            for spread in sorted(amounts):
                changes += math.fsum(amounts[spread]) * (price_factors(source, spread) - 1)
        return changes

    def prices_to_quote(self) -> tuple[PriceToQuote, ...]:
        """The sources whose own range of capex is widest."""
        # A cancellation moves with its part's price, but is nothing that a supplier could quote.
        to_buy = (
            [each for each in prices if each.capex and not each.line.cancels] for prices in self._by_source.values()
        )
        found = map(_price_to_quote, filter(None, to_buy))
        return tuple(sorted(found, key=lambda price: (price.p10 - price.p90, price.parts))[:_PRICES_TO_QUOTE])


def risk_of(plan: Plan) -> PriceRisk:
    """A plan holds only the parts that it uses, and their prices may be scaled from others."""
    return PriceRisk(plan.lines, plan.scenario, load_catalog().parts | plan.parts.parts)


def with_ranges(totals: Totals, risk: PriceRisk) -> Totals:
    capex_range = likely_range(totals.capex + risk.changes("capex"))
    return totals.model_copy(
        update={
            "capex_range": capex_range,
            "tco_range": likely_range(totals.tco + risk.changes("tco")),
            "contingency": round(max(0.0, capex_range.p90 - totals.capex), 2),
            "prices_to_quote": risk.prices_to_quote(),
        }
    )


def figure_for(objective: str) -> Figure:
    """Prices cannot move watts or switches, so plans of those objectives are compared on TCO."""
    return "capex" if objective == "capex" else "tco"


def cost_for(objective: str, capex: float, tco: float, idle_cost: float | None) -> float:
    """The sum by which one plan is cheaper than another."""
    if objective == "delivered":
        return tco + (idle_cost or 0.0)
    return capex if objective == "capex" else tco


def gap_between(costs: Draws, other_costs: Draws) -> CostGap:
    extra = costs - other_costs
    likely = likely_range(extra)
    chance = np.count_nonzero(extra < -_HALF_A_CENT) / DRAWS
    return CostGap(chance_cheaper=round(float(chance), 3), uncertainty=round((likely.p90 - likely.p10) / 2, 2))


def chances_of_cheapest(costs: Sequence[Draws]) -> list[float]:
    """For each bill, the share of draws in which it costs least. A tie goes to the first."""
    wins = np.bincount(np.argmin(np.round(costs, 2), axis=0), minlength=len(costs))
    return [round(float(count) / DRAWS, 3) for count in wins]


def is_too_close(objective: str, lead: float, chance_cheaper: float) -> bool:
    """Whether prices could well turn a lead. They cannot move watts or switches, only the TCO that settles a tie."""
    if objective in ("power", "switches") and abs(lead) >= 0.005:
        return False
    return _FAIR_CHANCE <= chance_cheaper <= 1 - _FAIR_CHANCE


def _is_firm(line: Line, order_date: dt.date | None) -> bool:
    """A quote holds for a later phase only if it says that it is valid on the day of that order."""
    if line.price_evidence != "quoted" or has_ended(line.valid_until, order_date):
        return False
    return line.year == 0 or bool(line.valid_until and order_date)


def _open_prices(
    lines: Sequence[Line], scenario: Scenario, parts: Mapping[str, Part]
) -> Iterator[tuple[str, _OpenPrice]]:
    dates, spreads = order_dates(scenario), scenario.finance.uncertainty
    bought = (line for line in lines if line.ordered and line.category != "discount")
    not_firm = [line for line in bought if not _is_firm(line, dates[line.phase - 1])]
    lots = {line.lot for line in not_firm}
    for line, tco in zip(not_firm, costs_that_follow_price(not_firm, scenario.finance), strict=True):
        # A forecast and an ended quote rest on a real price, as a reported one does.
        spread = spreads.estimate if line.evidence == "estimate" else spreads.reported
        if not spread or not (line.total_price or tco):
            continue
        # Support is a share of its equipment's price. Where that price is firm, only the one rate is in doubt.
        if line.support_kind and (line.fabric, line.phase, line.part_id) not in lots:
            source = "the rate of support"
        else:
            source = _source_of(line.cancels or line.part_id, parts)
        yield source, _OpenPrice(line, spread, capex=line.total_price, tco=tco)


def _source_of(part_id: str, parts: Mapping[str, Part]) -> str:
    """Names the one price that a part's price goes back to."""
    seen = set()
    while (part := parts.get(part_id)) and part.price_scaled_from and part_id not in seen:
        seen.add(part_id)
        part_id = part.price_scaled_from
    if isinstance(part, Cable):
        return f"the cables {part.family}"
    if isinstance(part, Service) and part.category == "installation":
        return "the rate of labour"
    return part_id


def _price_to_quote(prices: Iterable[_OpenPrice]) -> PriceToQuote:
    by_part: dict[str, list[_OpenPrice]] = defaultdict(list)
    for price in prices:
        by_part[price.line.id].append(price)
    parts = sorted(by_part, key=lambda part: (-math.fsum(price.capex for price in by_part[part]), part))
    counted = [price for part in parts for price in by_part[part]]
    return PriceToQuote(
        parts=tuple(parts),
        description=_name_of(counted[0].line),
        capex=round(math.fsum(price.capex for price in counted), 2),
        p10=round(math.fsum(price.capex / (1 + price.spread) for price in counted), 2),
        p90=round(math.fsum(price.capex * (1 + price.spread) for price in counted), 2),
    )


def _name_of(line: Line) -> str:
    return line.description if line.vendor in ("", "Generic", THIRD_PARTY) else f"{line.vendor} {line.description}"
