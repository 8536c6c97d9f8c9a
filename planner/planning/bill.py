"""A solution's bill of materials."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING
from planner.costing.sources import Bracket, Source
from planner.costing.terms import Award, Weight
from planner.families.space import DesignSpace
from planner.inputs.catalog.parts import Cable, Category, category_of, number_to_order
from planner.optimise.solution import Build, Solution
from planner.planning.order_lines import cancellation_lines, order_lines, support_lines
from planner.results.plan import MEAN_OVER_BREAKS, THIRD_PARTY, Line

_OWNED = Source((Bracket(0, 0, 0.0),), "Already owned; valued at the least price to buy it again")
_UNBOUGHT = Weight(NOTHING, NOTHING, 0.0, 0.0, 0.0)


class _Draw(NamedTuple):
    """The units that one fabric takes from a line of an order, and all the units of that line."""

    source: Source
    weight: Weight
    units: int
    whole_order: int


class _Share(NamedTuple):
    """How one fabric gets the units of a lot."""

    owned: int
    draws: list[_Draw]


def bill_of_materials(solution: Solution, spaces: Sequence[DesignSpace]) -> tuple[Line, ...]:
    """The lines of the BOM, by phase, then by fabric.

    Support follows its equipment, and fees and discounts close each phase.
    """
    costs = spaces[0].costs
    installed = [costs.with_services(build.installed) for build in solution.builds]
    shares: list[dict[Lot, _Share]] = [{} for _ in spaces]
    for lot, award in solution.purchase.awards.items():
        users = [index for index, bill in enumerate(installed) if bill[lot]]
        needs = [costs.terms(lot).needed(installed[index][lot]) for index in users]
        for index, share in zip(users, _shared_out(costs, lot, award, needs), strict=True):
            shares[index][lot] = share
    lines = [line for fabric in zip(solution.builds, spaces, shares, strict=True) for line in _bill(*fabric)]
    lines += cancellation_lines(solution.purchase, costs)
    lines += order_lines(solution.purchase, costs)
    return tuple(sorted(lines, key=lambda line: line.phase))


def _shared_out(costs: CostModel, lot: Lot, award: Award, needs: Sequence[int]) -> list[_Share]:
    """Fabrics draw in turn, on what is owned, on order, and then the largest.

    A surplus goes to an order's first user.
    """
    terms = costs.terms(lot)
    by_size = sorted(range(len(award.ordered)), key=lambda at: (not terms.sources[at].commitment, -award.ordered[at]))
    owned_left, left = award.owned, list(award.ordered)
    owned, taken = [], [[0] * len(left) for _ in needs]
    for need, units in zip(needs, taken, strict=True):
        owned.append(min(owned_left, need))
        owned_left -= owned[-1]
        for source in by_size:
            units[source] = min(left[source], need - owned[-1] - sum(units))
            left[source] -= units[source]
    for source, surplus in enumerate(left):
        users = [units for units in taken if units[source]]
        # Labour that a fee includes is free, so the solver may take any amount of it.
        if not (users and terms.sources[source].is_in_fee):
            (users or taken)[0][source] += surplus
    return [
        _Share(from_stock, list(map(_Draw, terms.sources, terms.weights, units, award.ordered)))
        for from_stock, units in zip(owned, taken, strict=True)
    ]


def _bill(build: Build, space: DesignSpace, shares: dict[Lot, _Share]) -> Iterator[Line]:
    costs = space.costs

    def order(lot: Lot) -> tuple[object, ...]:
        part = costs.part(lot)
        place = (part.family, part.length_m) if isinstance(part, Cable) else (part.id, 0)
        return get_args(Category).index(category_of(part)), place

    installed, standing = costs.with_services(build.installed), sum(build.candidate.standing.values(), Counter[str]())
    for lot in sorted({*installed, *map(Lot, standing)}, key=order):
        for place, (line, source) in enumerate(_lines(lot, space, installed[lot], shares.get(lot, _Share(0, [])))):
            if place == 0:
                line = _with_standing(line, standing[lot.part], costs.terms(lot).owned_value)
            yield line
            yield from support_lines(line, source, costs.finance)


def _with_standing(line: Line, units: int, value: float) -> Line:
    counts = {"installed": line.installed + units, "owned": line.owned + units, "standing": units}
    return line.model_copy(update=counts | {"owned_value": value}) if units else line


def _lines(lot: Lot, space: DesignSpace, installed: int, share: _Share) -> list[tuple[Line, Source]]:
    """A line for each supplier. The largest comes first, and holds what is owned and, as far as it can, the spares."""
    draws = sorted((draw for draw in share.draws if draw.units), key=lambda draw: -draw.units)
    spares, lines = space.costs.terms(lot).spares(installed), []
    for place, draw in reversed(list(enumerate(draws or [_Draw(_OWNED, _UNBOUGHT, 0, 0)]))):
        owned = 0 if place else share.owned
        own_installed = min(installed, owned + draw.units)
        own_spares = min(spares, owned + draw.units - own_installed)
        installed -= own_installed
        spares -= own_spares
        lines.append((_line(lot, space, draw, own_installed, own_spares, owned), draw.source))
    return lines[::-1]


def _forecast_from(source: Source) -> str:
    if source.commitment:
        return source.commitment.forecast_from
    return source.offer.supplier if source.offer and source.is_forecast else ""


def _line(lot: Lot, space: DesignSpace, draw: _Draw, installed: int, spares: int, owned: int) -> Line:
    costs = space.costs
    part, terms = costs.part(lot), costs.terms(lot)
    source, weight, ordered, whole_order = draw
    bracket = source.bracket(whole_order)
    surplus = owned + ordered - installed - spares
    list_price = source.unit_price(whole_order) if ordered else terms.owned_value
    least = bracket.least - (whole_order - ordered)
    net = list_price * (1 - source.discount)
    unit_price = net * weight.paid_years if terms.billed_yearly else net
    year = costs.phase_years[lot.phase]
    is_renewed = terms.billed_yearly and year + weight.paid_years < costs.finance.years
    offer = source.offer
    is_equivalent = source.applies_to == "third-party" and part.vendor != "Generic"
    number = number_to_order(part, space.spec.room.airflow)
    if number and (is_equivalent or (offer and offer.compatible)):
        number += " compatible"
    return Line(
        id=part.id,
        part_number=(offer and offer.number) or number,
        category=category_of(part),
        vendor=THIRD_PARTY if is_equivalent else part.vendor,
        description=part.description or part.id,
        supplier=source.supplier,
        installed=installed,
        spares=spares,
        owned=owned,
        ordered=ordered,
        surplus=surplus,
        unit_price=unit_price,
        total_price=unit_price * ordered * (1 + source.freight + source.duty),
        yearly_price=net if is_renewed else 0.0,
        unit_power_w=terms.watts,
        list_price=list_price,
        discount=source.discount,
        freight=source.freight,
        duty=source.duty,
        pack_size=source.pack_size,
        least_order=ordered if surplus >= source.pack_size else least * (least > source.pack_size),
        owned_value=terms.owned_value if owned else 0.0,
        lead_time_weeks=source.lead_time_weeks,
        billed_yearly=terms.billed_yearly,
        supported=terms.supported,
        wears_out=terms.wears_out,
        price_evidence=source.evidence,
        price_applies_to=source.applies_to,
        price_date=source.date,
        price_source=source.origin + (MEAN_OVER_BREAKS if bracket.base else ""),
        valid_until=source.valid_until,
        fabric=space.spec.name,
        phase=lot.phase + 1,
        year=year,
        availability=costs.availability(part),
        example=part.example,
        lead_time_estimated=source.lead_time_weeks is not None and not (offer and offer.lead_time_weeks is not None),
        conditions=offer.conditions if offer and source.supplier else "",
        paid_years=weight.paid_years,
        forecast_from=_forecast_from(source),
        approved_line=source.approved_line,
        ordered_on=source.commitment.ordered_on if source.commitment else None,
    )
