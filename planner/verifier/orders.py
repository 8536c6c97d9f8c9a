"""Each order against its quote, and the award against the lock-in limits."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from planner.inputs.catalog.parts import category_of, typical_watts
from planner.inputs.fields import squeezed
from planner.inputs.quotes.offers import Commitment, Offer
from planner.results.plan import Line, Plan
from planner.verifier.order_terms import is_free_labour
from planner.verifier.support_terms import offers_behind


def check_orders(plan: Plan) -> Iterator[str]:
    by_fabric: dict[tuple[str, int, str], list[Line]] = defaultdict(list)
    by_phase: dict[tuple[int, str], list[Line]] = defaultdict(list)
    by_order: dict[tuple[int, str, str, str, int], list[Line]] = defaultdict(list)
    for line in plan.lines:
        yield from _check_line(plan, line)
        if line.is_part:
            by_fabric[line.lot].append(line)
            by_phase[line.phase, line.id].append(line)
            by_order[line.phase, line.id, _seller(line), line.price_applies_to, line.approved_line].append(line)
    for check, groups in ((_check_spares, by_fabric), (_check_second_source, by_phase), (_check_order, by_order)):
        for lines in groups.values():
            yield from check(plan, lines)
    yield from _check_stock(plan)
    yield from _check_shares(plan)


def _seller(line: Line) -> str:
    return line.supplier or line.forecast_from


def _check_line(plan: Plan, line: Line) -> Iterator[str]:
    balances = line.owned + line.ordered == line.installed + line.spares + line.surplus and line.surplus >= 0
    if not balances or (line.surplus >= line.pack_size and not (_seller(line) or line.owned or line.approved_line)):
        yield f"{line.id}: {line.ordered} is not the installed and the spare units in whole packs"
    landed = line.ordered * line.unit_price * (1 + line.freight + line.duty)
    net = line.list_price * (1 - line.discount)
    unit_price = net * line.paid_years if line.billed_yearly else net
    is_renewed = line.billed_yearly and line.year + line.paid_years < plan.scenario.finance.years
    yearly_price = net if is_renewed and line.support_kind != "prepaid" else 0.0
    errors = line.unit_price - unit_price, line.yearly_price - yearly_price
    if max(map(abs, errors)) > 0.005 or abs(landed - line.total_price) > 0.005 + 1e-9 * abs(landed):
        yield f"{line.id}: the prices do not multiply out"
    if line.unit_power_w != (line.is_part and (typical_watts(plan.parts.parts[line.id]) or 0)):
        yield f"{line.id}: the power is not the catalog's"
    longest = plan.scenario.limits.lead_time
    if line.ordered and longest is not None and (line.lead_time_weeks or 0) > longest + 1e-6:
        yield f"{line.id} breaks limits.lead_time"
    if (line.price_evidence == "forecast") != bool(line.forecast_from) or (line.supplier and line.forecast_from):
        yield f"{line.id}: a forecast is not marked as one, or is part of an award"


def _check_order(plan: Plan, lines: list[Line]) -> Iterator[str]:
    """Checks one part from one supplier in one phase, over all the fabrics that draw on it."""
    units = sum(line.ordered for line in lines)
    for line in lines:
        if line.ordered and units % line.pack_size:
            yield f"{line.id}: {units} is not the installed and the spare units in whole packs"
        is_priced = any(_is_quoted(plan, line, units, offer) for offer in offers_behind(plan, line))
        # Units on order are held against the approved order instead.
        if _seller(line) and not (is_priced or is_free_labour(line) or line.approved_line):
            yield f"{line.id}: no quote from {_seller(line)} gives {units} units at that price"


def _commitments_under(plan: Plan, offer: Offer) -> list[Commitment]:
    """In a change, the approved order lines that further units on this offer are added to."""
    commitments = plan.quotes.baseline.commitments if plan.quotes.baseline else ()
    wanted = offer.part, offer.supplier, offer.compatible
    return [each for each in commitments if (each.offer.part, each.offer.supplier, each.offer.compatible) == wanted]


def _is_quoted(plan: Plan, line: Line, units: int, offer: Offer) -> bool:
    finance = plan.scenario.finance
    on_order = sum(each.units for each in _commitments_under(plan, offer)) if line.phase == 1 else 0
    reached = [step for step in offer.breaks if step.min_quantity <= on_order + units]
    if not reached or (offer.stock is not None and units > offer.stock) or units % (offer.pack_size or 1):
        return False
    stated = plan.scenario.purchasing.terms_of(offer.supplier)
    spend = reached[-1].price * units
    if offer.incremental or (offer.incremental is None and stated.breaks == "incremental"):
        firsts = [1, *(max(1, step.min_quantity - on_order) for step in reached[1:]), units + 1]
        spend = sum(step.price * (firsts[at + 1] - firsts[at]) for at, step in enumerate(reached))
    spend *= (finance.rate_of(offer.currency) or 0) * finance.price_factors.get(
        category_of(plan.parts.parts[line.id]), 1.0
    )
    return abs(spend - line.list_price * units) < 0.5


def _check_spares(plan: Plan, lines: list[Line]) -> Iterator[str]:
    part, category = lines[0].id, lines[0].category
    installed, spares = sum(line.installed for line in lines), sum(line.spares for line in lines)
    rules = plan.scenario.finance.spares
    new = installed - sum(line.standing for line in lines)
    wanted = getattr(rules, category, 0.0) * new
    if category == "switch" and wanted and rules.first_switch_at and new >= rules.first_switch_at:
        wanted = max(wanted, 1)
    least = wanted - 0.5 + 1e-7 if category == "switch" else wanted - 1e-7
    if not least <= spares < least + 1:
        yield f"{part} has {spares} spares for {installed} installed"


def _check_second_source(plan: Plan, lines: list[Line]) -> Iterator[str]:
    if lines[0].category in plan.scenario.limits.second_source:
        units: Counter[str] = Counter()
        for line in lines:
            units[squeezed(_seller(line))] += line.ordered
        bought = sum(line.installed + line.spares - line.owned for line in lines)
        if units.total() - max(units.values()) < plan.scenario.purchasing.second_source_share * bought - 1e-4:
            yield f"{lines[0].id} breaks limits.second_source"


def _check_stock(plan: Plan) -> Iterator[str]:
    """Checks the stock over all fabrics and phases."""
    owned: Counter[str] = Counter()
    ordered: Counter[tuple[str, str, bool]] = Counter()
    for line in plan.lines:
        owned[line.id] += abs(line.owned - line.standing)
        if not line.approved_line:
            ordered[line.id, _seller(line), line.price_applies_to == "third-party"] += line.ordered
    for part, units in owned.items():
        if units > plan.scenario.purchasing.owned.get(part, 0):
            yield f"the BOM uses {units} owned units of {part}, which is more than purchasing.owned"
    for offer in plan.quotes.offers:
        added = ordered[offer.part, offer.supplier, offer.compatible]
        taken = sum(each.units for each in _commitments_under(plan, offer) if each.offer.stock == offer.stock)
        if offer.stock is not None and added and added + taken > offer.stock:
            yield f"{offer.supplier} has only {offer.stock} of {offer.part}"


def _check_shares(plan: Plan) -> Iterator[str]:
    if (cap := plan.scenario.limits.supplier_share) is None:
        return
    spend: dict[str, float] = defaultdict(float)
    for line in plan.lines:
        from_maker = line.price_applies_to == "maker" and line.vendor != "Generic"
        if line.is_part and line.category != "installation" and not line.billed_yearly:
            spend[squeezed(_seller(line) or line.vendor * from_maker)] += line.ordered * line.unit_price
    whole = sum(spend.values())
    if any(holder and amount > cap * whole + 1 for holder, amount in spend.items()):
        yield "the plan breaks limits.supplier_share"
