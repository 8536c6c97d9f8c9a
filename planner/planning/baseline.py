"""Reads the approved plan that a scenario changes, and takes from it what is on order and what must stay."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from planner import phrases
from planner.accounting.change_orders import maker_of
from planner.accounting.purchase_orders import OrderMaker, is_in_a_fee
from planner.errors import InputError
from planner.inputs.fields import squeezed
from planner.inputs.quotes.offers import (
    ApprovedFabric,
    ApprovedTerms,
    Baseline,
    Cancellation,
    Commitment,
    Offer,
    PriceBreak,
    Quotes,
    SupportTerm,
)
from planner.inputs.scenario.order_terms import order_terms
from planner.inputs.scenario.schema import Scenario
from planner.inputs.text.files import read_bytes
from planner.results.plan import Line, Plan, designs_of, gpus_of, new_gpus_of
from planner.storage.reading import MAX_PLAN_BYTES

# These keys say what things cost or are called, and not what is needed.
_NOT_REQUIREMENTS = {
    "name": True,
    "baseline": True,
    "prices": True,
    "finance": True,
    "purchasing": True,
    "site": {"floor"},
    "sites": {"__all__": {"floor"}},
    "standing": {"files"},
}


def requirements_of(scenario: Scenario) -> str:
    """A digest of all that a resolved scenario demands of the design and of its parts."""
    purchasing = scenario.purchasing
    demands = (
        scenario.model_dump(mode="json", exclude=_NOT_REQUIREMENTS),  # type: ignore[arg-type]
        sorted(scenario.finance.staffing),
        sorted(purchasing.owned.items()),
        (purchasing.optics, purchasing.award_to, purchasing.need_by),
    )
    return hashlib.sha256(repr(demands).encode()).hexdigest()


def approved_plan(scenario: Scenario) -> Plan:
    """The plan that the scenario's ``baseline`` names."""
    path = Path(scenario.baseline or "")
    plan = _verified(path, hashlib.sha256(read_bytes(path, MAX_PLAN_BYTES)).digest())
    if plan.status == "infeasible":
        raise InputError(f"baseline: {path} is an infeasible plan, so it has no orders to change")
    return plan


def refuse_another_currency(scenario: Scenario) -> None:
    old, new = approved_plan(scenario).scenario.finance.currency, scenario.finance.currency
    if old != new:
        raise InputError(
            f"baseline: {scenario.baseline} is ordered in {old}, but finance.currency is {new}; plan the change in {old}"
        )


def _refuse_another_start(approved: Plan, scenario: Scenario) -> None:
    """A change starts from what existed when its baseline was approved. Otherwise it would count some parts twice."""
    existing_gpus = gpus_of(approved) - new_gpus_of(approved)
    if existing_gpus and not scenario.standing.files:
        raise InputError(
            f"standing: is required, as the baseline extends a fabric of {phrases.count(existing_gpus, 'GPU')}; "
            "give the same files as for that plan"
        )
    if not scenario.standing.files:
        return
    from planner.surveying.purchase import earlier_purchase

    purchase = earlier_purchase(scenario)
    if not existing_gpus or (purchase and purchase.gpus >= gpus_of(approved)):
        raise InputError(
            f"baseline: the orders of {scenario.baseline} are not for an extension of the existing fabric (standing). "
            "If they are installed, leave the baseline out. To change them, give the same existing fabric as that "
            "plan had, if any"
        )


@lru_cache(maxsize=2)
def _verified(path: Path, _digest: bytes) -> Plan:
    from planner.planning.saved import load_verified  # it loads pandas, which the search does without

    return load_verified(path)


def with_baseline(quotes: Quotes, scenario: Scenario) -> Quotes:
    """The quotes with the approved orders.

    An approved supplier's offer holds until that supplier quotes the part anew.
    """
    plan = approved_plan(scenario)
    _refuse_another_start(plan, scenario)
    suppliers: dict[str, set[str]] = defaultdict(set)
    for line in plan.lines:
        if line.is_part and (seller := line.supplier or line.forecast_from):
            suppliers[line.id].add(seller)
    approved = {*(line.supplier for line in plan.lines if line.supplier)}.union(*suppliers.values())
    quotes = _spelt_as(approved, quotes)
    requoted = {(offer.part, offer.supplier) for offer in quotes.offers}
    offers = [
        offer
        for offer in plan.quotes.offers
        if offer.supplier in approved and (offer.part, offer.supplier) not in requoted
    ]
    charges = [charge for charge in plan.quotes.charges if charge.supplier in approved - set(quotes.suppliers)]
    # In a plan with an award, what had no quote was not ordered yet. Its estimate holds until a quote replaces it.
    unquoted = {line.id for line in plan.lines if line.ordered and line.price_evidence != "quoted"} - suppliers.keys()
    newly_quoted = unquoted & {offer.part for offer in quotes.offers} if approved else set()
    without_end = {(offer.part, offer.supplier) for offer in (*quotes.offers, *offers) if offer.stock is None}
    for part, names in suppliers.items():
        # Stock runs out as a matter of course, so the other approved suppliers may add to it.
        if part not in plan.parts.services and without_end.isdisjoint((part, name) for name in names):
            names.update(approved)
    makers = {
        order.supplier: maker_of(plan, order.supplier, 1)
        for order in plan.orders
        if order.supplier and order.phase == 1
    }
    commitments = [each for each in _commitments(plan, makers) if each.offer.part not in newly_quoted]
    installed: Counter[tuple[str, int]] = Counter()
    for line in plan.lines:
        if line.is_part and line.installed > line.standing:
            installed[line.id, line.phase] += line.installed - line.standing
    baseline = Baseline(
        name=plan.scenario.name,
        capex=sum(order.total for order in plan.orders),
        requirements=requirements_of(plan.scenario),
        commitments=tuple(commitments),
        cancellations=tuple(map(_cancellation, (line for line in plan.lines if line.cancels))),
        terms=dict(_terms(plan, makers)),
        suppliers={part: tuple(sorted(names)) for part, names in suppliers.items()},
        newly_quoted=tuple(sorted(newly_quoted)),
        fabrics=dict(_fabrics(plan)),
        installed=tuple((part, phase, units) for (part, phase), units in installed.items()),
        quoted_only=scenario.purchasing.quoted_only,
        reservations=plan.reservations,
        owned_values={line.id: line.owned_value for line in plan.lines if line.owned},
    )
    return quotes.model_copy(
        update={"offers": (*quotes.offers, *offers), "charges": (*quotes.charges, *charges), "baseline": baseline}
    )


def _spelt_as(names: set[str], quotes: Quotes) -> Quotes:
    """The quotes with suppliers spelt as in the approved plan.

    A new quote may spell an approved supplier's name in another way.
    """
    known = {squeezed(name): name for name in names}
    renamed = {
        field: tuple(
            item.model_copy(update={"supplier": known.get(squeezed(item.supplier), item.supplier)})
            for item in getattr(quotes, field)
        )
        for field in ("offers", "charges")
    }
    return quotes.model_copy(update=renamed)


def _commitments(plan: Plan, makers: Mapping[str, OrderMaker]) -> Iterator[Commitment]:
    """Yields a commitment for each line of the first phase's orders, over all the fabrics that draw on it."""
    groups: dict[tuple[object, ...], list[Line]] = defaultdict(list)
    support: dict[tuple[object, ...], Line] = {}
    key: tuple[object, ...] = ()
    for line in plan.lines:
        if line.is_part:
            key = line.id, line.supplier, line.price_applies_to, line.list_price, line.discount, line.approved_line
            if line.ordered and line.phase == 1:
                groups[key].append(line)
        elif line.support_kind == "quoted" and line.phase == 1:
            support[key] = line
    for key, lines in groups.items():
        yield _commitment(plan, lines, support.get(key), makers.get(lines[0].supplier))


def _commitment(plan: Plan, lines: list[Line], support: Line | None, maker: OrderMaker | None) -> Commitment:
    line, units = lines[0], sum(each.ordered for each in lines)
    wanted = line.id, line.supplier, line.is_third_party
    quoted = [offer for offer in plan.quotes.offers if (offer.part, offer.supplier, offer.compatible) == wanted]
    if line.approved_line and plan.quotes.baseline:
        earlier = plan.quotes.baseline.commitments[line.approved_line - 1]
        quoted, signed = [earlier.offer], earlier.signed
    elif maker and not is_in_a_fee(line):
        signed = tuple(maker.signed_line(each) for each in (line, support) if each)
    else:
        signed = ()
    term = None
    if support:
        term = SupportTerm(
            years=support.paid_years, price=support.list_price, number=support.part_number, source=support.price_source
        )
    offer = Offer(
        part=line.id,
        supplier=line.supplier,
        breaks=(PriceBreak(1, line.list_price),),
        currency=plan.scenario.finance.currency,
        pack_size=1 if units % line.pack_size else line.pack_size,
        stock=quoted[0].stock if quoted else None,
        lead_time_weeks=None if line.lead_time_estimated else line.lead_time_weeks,
        compatible=line.is_third_party,
        freight=line.freight,
        duty=line.duty,
        date=line.price_date,
        source=line.price_source,
        number=line.part_number,
        conditions=line.conditions,
        support=term,
        term_years=line.paid_years if line.billed_yearly else 0.0,
    )
    return Commitment(
        offer=offer,
        description=line.description,
        units=units,
        surplus=sum(each.surplus for each in lines),
        discount=line.discount,
        net_price=line.unit_price + (support.unit_price if support and line.supplier else 0.0),
        evidence=line.price_evidence,
        forecast_from=line.forecast_from,
        lead_time_weeks=line.lead_time_weeks,
        ordered_on=line.ordered_on or plan.scenario.purchasing.order_date,
        signed=signed,
    )


def _cancellation(line: Line) -> Cancellation:
    return Cancellation(
        part=line.cancels,
        supplier=line.supplier,
        description=line.description,
        units=line.ordered,
        charge=line.unit_price,
        is_quoted=line.price_evidence == "quoted",
    )


def _terms(plan: Plan, makers: Mapping[str, OrderMaker]) -> Iterator[tuple[str, ApprovedTerms]]:
    """The fees and the discount of each order that is placed."""
    terms = order_terms(plan.scenario, plan.quotes)
    for order in plan.orders:
        if order.supplier and order.phase == 1:
            own = terms.get(order.supplier)
            fees, discount = (own.fees, own.discount) if own else ((), None)
            signed = makers[order.supplier].signed_order()
            yield (
                order.supplier,
                ApprovedTerms(signed=signed, fees=fees, discount=discount, has_earned_it=bool(order.discount)),
            )


def _fabrics(plan: Plan) -> Iterator[tuple[str, ApprovedFabric]]:
    parts = plan.parts
    designs = [design for design in designs_of(plan) if design.tiers]
    for design in designs:
        ids = _installed(plan, {design.name})
        if design.site_links:
            # Both sites need the cable between them, but only one has it in its BOM.
            ids.add(design.site_links.cable)
        # A site that gets no nodes buys no NICs, so it may take those of the other sites.
        at_any_site = _installed(plan, {other.name for other in designs if other.network == design.network})
        nics = ids & parts.nics.keys() or at_any_site & parts.nics.keys()
        if nics:
            # A system that gets no nodes buys none either, but its leaves are searched with the NIC that it has.
            nics |= {block.nic for block in design.node_sets if block.nodes == block.standing_nodes}
        fabric = ApprovedFabric(
            technology=design.technology,
            switches=tuple(sorted(ids & parts.switches.keys())),
            nics=tuple(sorted(nics)),
            transceivers=tuple(sorted(ids & parts.modules.keys())),
            cable_families=tuple(sorted({parts.cables[cable].family for cable in ids & parts.cables.keys()})),
        )
        yield design.name, fabric


def _installed(plan: Plan, fabrics: set[str]) -> set[str]:
    return {line.id for line in plan.lines if line.is_part and line.fabric in fabrics and line.installed}
