"""Each order against its quote, and the award against the lock-in limits."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import attrgetter

from planner.inputs.catalog.parts import typical_watts
from planner.inputs.fields import squeezed
from planner.inputs.quotes.offers import Offer
from planner.results.plan import Line, Plan


def check_orders(plan: Plan) -> Iterator[str]:
    by_lot: dict[tuple[str, int, str], list[Line]] = defaultdict(list)
    for line in plan.lines:
        by_lot[line.lot].append(line)
        yield from _check_line(plan, line)
    for (_, _, part), lines in by_lot.items():
        yield from _check_lot(plan, part, lines)
    yield from _check_stock(plan)
    yield from _check_shares(plan)


def _check_line(plan: Plan, line: Line) -> Iterator[str]:
    balances = line.owned + line.ordered == line.installed + line.spares + line.surplus and line.surplus >= 0
    if (
        line.ordered % line.pack_size
        or not balances
        or (line.surplus >= line.pack_size and not (line.supplier or line.owned))
    ):
        yield f"{line.id}: {line.ordered} is not the installed and the spare units in whole packs"
    landed = line.ordered * line.unit_price * (1 + line.freight + line.duty)
    net = line.list_price * (1 - line.discount)
    if abs(line.unit_price + line.yearly_price - net) > 0.005 or abs(landed - line.total_price) > 0.5:
        yield f"{line.id}: the prices do not multiply out"
    if line.unit_power_w != (typical_watts(plan.parts.parts[line.id]) or 0):
        yield f"{line.id}: the power is not the catalog's"
    longest = plan.scenario.limits.lead_time
    if line.ordered and longest is not None and (line.lead_time_weeks or 0) > longest + 1e-6:
        yield f"{line.id} breaks limits.lead_time"
    if line.supplier:
        offers = (offer for offer in plan.quotes.offers if (offer.part, offer.supplier) == (line.id, line.supplier))
        order = attrgetter("id", "supplier", "price_applies_to", "phase")
        units = sum(other.ordered for other in plan.lines if order(other) == order(line))
        if not any(_is_quoted(plan, line, units, offer) for offer in offers):
            yield f"{line.id}: no quote from {line.supplier} gives {units} units at that price"


def _is_quoted(plan: Plan, line: Line, units: int, offer: Offer) -> bool:
    finance, purchasing = plan.scenario.finance, plan.scenario.purchasing
    reached = [step for step in offer.breaks if step.min_quantity <= units]
    if not reached or (offer.stock is not None and units > offer.stock) or units % (offer.pack_size or 1):
        return False
    stated = [terms for name, terms in purchasing.suppliers.items() if squeezed(name) == squeezed(offer.supplier)]
    spend = reached[-1].price * units
    if offer.incremental or (offer.incremental is None and stated and stated[-1].breaks == "incremental"):
        firsts = [1, *(step.min_quantity for step in reached[1:]), units + 1]
        spend = sum(step.price * (firsts[at + 1] - firsts[at]) for at, step in enumerate(reached))
    spend *= (finance.rate_of(offer.currency) or 0) * finance.price_factors.get(line.category, 1.0)
    return abs(spend - line.list_price * units) < 0.5


def _check_lot(plan: Plan, part: str, lines: list[Line]) -> Iterator[str]:
    scenario, category = plan.scenario, lines[0].category
    installed, spares, owned = (sum(getattr(line, key) for line in lines) for key in ("installed", "spares", "owned"))
    wanted = getattr(scenario.finance.spares, category, 0.0) * (installed - sum(line.standing for line in lines))
    least = wanted - 0.5 + 1e-7 if category == "switch" else wanted - 1e-7
    if not least <= spares < least + 1:
        yield f"{part} has {spares} spares for {installed} installed"
    if category in scenario.limits.second_source:
        units: Counter[str] = Counter()
        for line in lines:
            units[squeezed(line.supplier)] += line.ordered
        least = scenario.purchasing.second_source_share * (installed + spares - owned)
        if units.total() - max(units.values()) < least - 1e-4:
            yield f"{part} breaks limits.second_source"


def _check_stock(plan: Plan) -> Iterator[str]:
    """Over all fabrics and phases."""
    owned: Counter[str] = Counter()
    ordered: Counter[tuple[str, str, bool]] = Counter()
    for line in plan.lines:
        owned[line.id] += abs(line.owned - line.standing)
        ordered[line.id, line.supplier, line.price_applies_to == "third-party"] += line.ordered
    for part, units in owned.items():
        if units > plan.scenario.purchasing.owned.get(part, 0):
            yield f"the BOM uses {units} owned units of {part}, which is more than purchasing.owned"
    for offer in plan.quotes.offers:
        if offer.stock is not None and ordered[offer.part, offer.supplier, offer.compatible] > offer.stock:
            yield f"{offer.supplier} has only {offer.stock} of {offer.part}"


def _check_shares(plan: Plan) -> Iterator[str]:
    if (cap := plan.scenario.limits.supplier_share) is None:
        return
    spend: dict[str, float] = defaultdict(float)
    for line in plan.lines:
        from_maker = line.price_applies_to == "maker" and line.vendor != "Generic"
        if line.category != "installation":
            spend[squeezed(line.supplier or line.vendor * from_maker)] += line.ordered * line.unit_price
    whole = sum(spend.values())
    if any(holder and amount > cap * whole + 1 for holder, amount in spend.items()):
        yield "the plan breaks limits.supplier_share"
