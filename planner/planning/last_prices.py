"""The prices that the earlier purchase paid, which take the place of the built-in ones."""

from collections import defaultdict
from collections.abc import Iterator

from planner.inputs.catalog.parts import LAST_PAID, Part, Plug
from planner.inputs.catalog.tables import SCHEMAS, Catalog
from planner.inputs.scenario.schema import Scenario
from planner.results.plan import Line
from planner.surveying.purchase import EarlierPurchase, earlier_purchase

_Price = dict[str, object]
_PRICE_FIELDS = "price_usd", "price_applies_to", "price_date", "price_source"


def with_last_prices(catalog: Catalog, scenario: Scenario) -> Catalog:
    """The catalog with the prices last paid. They count as reported, not quoted, so a new quote still replaces them."""
    purchase = earlier_purchase(scenario)
    # These prices are net, and a discount off the built-in prices would come off them a second time.
    if not purchase or any(not rule.supplier for rule in scenario.finance.discounts):
        return catalog
    finance = purchase.plan.scenario.finance
    # In one currency, a price stays the same whatever the dollar has done since.
    dollar = scenario.finance.dollar if scenario.finance.currency == finance.currency else finance.dollar
    prices = dict(_paid_before(purchase, finance.dollar / dollar)) | dict(_paid(purchase, dollar))
    if not prices:
        return catalog
    tables = {name: dict(catalog.table(name)) for name in SCHEMAS}
    for table in tables.values():
        for part in table.keys() & prices.keys() & catalog.parts.keys():
            if table[part] is catalog.parts[part]:
                table[part] = _repriced(catalog.parts[part], prices[part])
    return Catalog.model_validate(tables)


def _paid_before(purchase: EarlierPurchase, change_in_dollars: float) -> Iterator[tuple[str, _Price]]:
    """What the saved plan itself took over from a purchase before it."""
    for part in purchase.plan.parts.parts.values():
        if part.price_source.startswith(LAST_PAID) and part.price_usd is not None:
            price = {key: getattr(part, key) for key in _PRICE_FIELDS}
            yield part.id, price | {"price_usd": part.price_usd * change_in_dollars}


def _paid(purchase: EarlierPurchase, dollar: float) -> Iterator[tuple[str, _Price]]:
    """The mean net price of each quoted hardware part, in the last order that had it."""
    plan = purchase.plan
    by_part = defaultdict[str, list[Line]](list)
    for line in plan.lines:
        is_hardware = line.is_part and line.id not in plan.parts.services
        if is_hardware and line.ordered and line.price_evidence == "quoted" and line.phase <= purchase.phase:
            by_part[line.id].append(line)
    ordered_on = plan.scenario.purchasing.order_date
    for part, lines in by_part.items():
        last_phase = max(line.phase for line in lines)
        lines = [line for line in lines if line.phase == last_phase]
        suppliers = ", ".join(sorted({line.supplier for line in lines} - {""}))
        yield (
            part,
            {
                "price_usd": sum(line.net_value for line in lines) / sum(line.ordered for line in lines) / dollar,
                "price_applies_to": "third-party" if any(line.is_third_party for line in lines) else "maker",
                "price_date": f"{ordered_on:%Y-%m}" if ordered_on and last_phase == 1 else "",
                "price_source": f"{LAST_PAID} to {suppliers}" if suppliers else LAST_PAID,
            },
        )


def _repriced(part: Part, price: _Price) -> Part:
    changes = price | {"price_evidence": "reported", "price_low_usd": None, "price_high_usd": None}
    if isinstance(part, Plug) and price["price_applies_to"] == "maker":
        changes |= {"maker_price_usd": None, "maker_price_source": ""}
    return part.model_copy(update=changes)
