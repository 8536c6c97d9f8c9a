"""A solution's bill of materials."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from planner.costing.lots import Lot
from planner.costing.market import Bracket, Source
from planner.costing.terms import Award
from planner.families.space import DesignSpace
from planner.inputs.catalog.parts import Cable, Category, category_of, number_to_order
from planner.optimise.milp.variables import Build, Solution
from planner.results.plan import Line

_OWNED = Source((Bracket(0, 0, 0.0),), "Already owned; valued at the least price to buy it again")


def bill_of_materials(solution: Solution, spaces: Sequence[DesignSpace]) -> tuple[Line, ...]:
    """By phase, then by fabric."""
    lines = [line for build, space in zip(solution.builds, spaces, strict=True) for line in _bill(build, space)]
    return tuple(sorted(lines, key=lambda line: line.phase))


def _bill(build: Build, space: DesignSpace) -> Iterator[Line]:
    costs = space.costs

    def order(lot: Lot) -> tuple[object, ...]:
        part = costs.part(lot)
        place = (part.family, part.length_m) if isinstance(part, Cable) else (part.id, 0)
        return get_args(Category).index(category_of(part)), place

    installed, standing = costs.with_services(build.installed), sum(build.candidate.standing.values(), Counter[str]())
    for lot in sorted({*installed, *map(Lot, standing)}, key=order):
        nothing = Award(0, (0,) * len(costs.terms(lot).sources))
        first, *others = _lines(lot, space, installed[lot], build.awards.get(lot, nothing))
        yield from (_with_standing(first, standing[lot.part], costs.terms(lot).owned_value), *others)


def _with_standing(line: Line, units: int, value: float) -> Line:
    counts = {"installed": line.installed + units, "owned": line.owned + units, "standing": units}
    return line.model_copy(update=counts | {"owned_value": value}) if units else line


def _lines(lot: Lot, space: DesignSpace, installed: int, award: Award) -> list[Line]:
    """A line for each supplier. The largest comes first, and holds what is owned and, as far as it can, the spares."""
    terms = space.costs.terms(lot)
    orders = [(source, *units) for source, units in zip(terms.sources, award.orders, strict=True) if units[0]]
    orders.sort(key=lambda order: -order[1])
    spares, lines = terms.spares(installed), []
    for place, (source, ordered, pooled) in reversed(list(enumerate(orders or [(_OWNED, 0, 0)]))):
        owned = 0 if place else award.owned
        own_installed = min(installed, owned + ordered)
        own_spares = min(spares, owned + ordered - own_installed)
        installed, spares = installed - own_installed, spares - own_spares
        lines.append(_line(lot, space, source, own_installed, own_spares, owned, ordered, pooled))
    return lines[::-1]


def _line(
    lot: Lot, space: DesignSpace, source: Source, installed: int, spares: int, owned: int, ordered: int, pooled: int
) -> Line:
    part, terms = space.costs.part(lot), space.costs.terms(lot)
    bracket, surplus = source.bracket(pooled), owned + ordered - installed - spares
    list_price = source.unit_price(pooled) if ordered else terms.owned_value
    least = bracket.least - (pooled - ordered)
    net = list_price * (1 - source.discount)
    unit_price = 0.0 if terms.billed_yearly else net
    offer = source.offer
    is_own = not (offer and offer.compatible)
    number = number_to_order(part, space.spec.room.airflow)
    return Line(
        id=part.id,
        part_number=(offer and offer.number) or number + " compatible" * bool(number and not is_own),
        category=category_of(part),
        vendor=part.vendor if is_own or part.vendor == "Generic" else "Third party",
        description=part.description or part.id,
        supplier=source.supplier,
        installed=installed,
        spares=spares,
        owned=owned,
        ordered=ordered,
        surplus=surplus,
        unit_price=unit_price,
        total_price=unit_price * ordered * (1 + source.freight + source.duty),
        yearly_price=net - unit_price,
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
        price_source=source.origin + ("; the mean over incremental breaks" if bracket.base else ""),
        valid_until=source.valid_until,
        fabric=space.spec.name,
        phase=lot.phase + 1,
        year=space.costs.phase_years[lot.phase],
        availability=space.costs.availability(part),
        example=part.example,
        lead_time_estimated=source.lead_time_weeks is not None and not (offer and offer.lead_time_weeks is not None),
        conditions=offer.conditions if offer else "",
    )
