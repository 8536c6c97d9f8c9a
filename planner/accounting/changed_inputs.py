"""The settings, quotes and catalog figures that differ between two plans, in a buyer's words."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import PureWindowsPath

from planner import phrases
from planner.inputs.catalog.parts import Product
from planner.inputs.quotes.offers import Charge, Offer
from planner.inputs.scenario.in_words import NOT_GIVEN, settings_of
from planner.results.diff import InputChange, InputKind
from planner.results.plan import Plan

_NOT_QUOTED = "not quoted"
# These say which file a plan is or starts from, and ask nothing of the network.
_NO_INPUTS = "format", "name", "baseline"
# From so many parts on, a change that they share is given once.
_MANY_PARTS = 4


def changed_inputs(old: Plan, new: Plan) -> Iterator[InputChange]:
    settings = list(_settings(old, new))
    yield from (change for change in settings if change.kind != "default")
    yield from _suppliers(old, new)
    yield from _offers(old, new)
    yield from _charges(old, new)
    yield from _catalog(old, new)
    yield from (change for change in settings if change.kind == "default")


def _settings(old: Plan, new: Plan) -> Iterator[InputChange]:
    before, after = settings_of(old.scenario), settings_of(new.scenario)
    networks = set(old.scenario.networks) & set(new.scenario.networks)
    for key, setting in {**before, **after}.items():
        section, *steps = key.split(".")
        # A network that comes or goes is one change, and not one for each of its settings.
        if section in _NO_INPUTS or (section == "networks" and steps and steps[0] not in networks):
            continue
        was, now = before.get(key), after.get(key)
        old_text = was.text if was else NOT_GIVEN
        new_text = now.text if now else NOT_GIVEN
        if was and now and old_text == new_text and was.value != now.value:
            new_text += " (edited)"
        if old_text != new_text:
            is_stated = (was and key not in old.defaults) or (now and key not in new.defaults)
            kind: InputKind = "setting" if is_stated else "default"
            yield InputChange(kind=kind, key=key, name=setting.name, old=old_text, new=new_text)


def _quote_files(plan: Plan) -> dict[str, list[str]]:
    files = defaultdict(list)
    for report in plan.quotes.reports:
        for supplier in report.suppliers:
            files[supplier].append(PureWindowsPath(report.file).name)
    return {supplier: files[supplier] for supplier in sorted({*files, *plan.quotes.suppliers})}


def _suppliers(old: Plan, new: Plan) -> Iterator[InputChange]:
    before, after = _quote_files(old), _quote_files(new)

    def words(files: list[str] | None) -> str:
        return "none" if files is None else phrases.series(files) or "given"

    for supplier in sorted(before.keys() ^ after.keys()):
        was, now = words(before.get(supplier)), words(after.get(supplier))
        yield InputChange(kind="quote", key=supplier, name=f"{supplier}'s quote", old=was, new=now)


def _price(amount: float, currency: str) -> str:
    """Formats a price with all its decimals, so that two prices never read alike."""
    places = next((places for places in range(2, 6) if round(amount, places) == round(amount, 6)), 6)
    return phrases.unit_money(amount, currency, places)


def _breaks(offer: Offer) -> str:
    prices = (
        _price(price, offer.currency) + (f" from {least:,}" if least > 1 else "") for least, price in offer.breaks
    )
    return ", ".join(prices) + (" (incremental)" if offer.incremental else "")


def _support(offer: Offer) -> str:
    if not offer.support:
        return "none"
    price = f"{offer.support.share * 100:g}%" if offer.support.share else _price(offer.support.price, offer.currency)
    return f"{price} for {offer.support.years:g} years"


def _stated(value: float | str | None, unit: str = "") -> str:
    if value is None or isinstance(value, str):
        return value or NOT_GIVEN
    return f"{value * 100:g}%" if unit == "%" else f"{value:,.10g}{unit}"


_TERMS: dict[str, Callable[[Offer], str]] = {
    "price": _breaks,
    "lead time": lambda offer: _stated(offer.lead_time_weeks, " weeks"),
    "stock": lambda offer: _stated(offer.stock),
    "pack size": lambda offer: _stated(offer.pack_size),
    "freight": lambda offer: _stated(offer.freight, "%"),
    "duty": lambda offer: _stated(offer.duty, "%"),
    "support": _support,
    "term": lambda offer: _stated(offer.term_years or None, " years"),
    "end of validity": lambda offer: _stated(offer.valid_until),
    "part number": lambda offer: _stated(offer.number),
    "conditions": lambda offer: _stated(offer.conditions),
}


def _offers_by_key(plan: Plan) -> dict[tuple[str, str, bool], Offer]:
    return {(offer.supplier, offer.part, offer.compatible): offer for offer in plan.quotes.offers}


def _offers(old: Plan, new: Plan) -> Iterator[InputChange]:
    """A plan keeps only the offers for the parts that it uses, so no others can be compared."""
    before, after = _offers_by_key(old), _offers_by_key(new)
    shared = {line.id for line in old.lines} & {line.id for line in new.lines}
    suppliers = _quote_files(old).keys() & _quote_files(new).keys()
    alike: dict[tuple[str, str, str, str], dict[str, str]] = defaultdict(dict)
    for key in sorted({*before, *after}):
        supplier, part, compatible = key
        was, now = before.get(key), after.get(key)
        if supplier not in suppliers or not (part in shared or (was and now)):
            continue
        name = new.parts.parts[part].name if part in new.parts.parts else part
        for term, read in _TERMS.items() if was and now else [("price", _breaks)]:
            old_text = read(was) if was else _NOT_QUOTED
            new_text = read(now) if now else _NOT_QUOTED
            if old_text != new_text:
                alike[supplier, term, old_text, new_text][part] = f"{name} (compatible)" if compatible else name
    for (supplier, term, old_text, new_text), parts in alike.items():
        is_shared = term != "price" and len(parts) >= _MANY_PARTS
        for part, name in ({"*": f"{len(parts):,} parts"} if is_shared else parts).items():
            yield InputChange(
                kind="quote",
                key=f"{supplier}.{part}.{term.replace(' ', '_')}",
                name=f"{supplier}'s {term} for {name}",
                old=old_text,
                new=new_text,
            )


def _charge_texts(charges: tuple[Charge, ...]) -> Mapping[tuple[str, str], str]:
    texts = defaultdict(list)
    for charge in charges:
        amount = _price(charge.amount, charge.currency)
        texts[charge.supplier, charge.name or charge.kind].append(f"{amount} (optional)" if charge.optional else amount)
    return {key: phrases.series(amounts) for key, amounts in texts.items()}


def _charges(old: Plan, new: Plan) -> Iterator[InputChange]:
    before, after = _charge_texts(old.quotes.charges), _charge_texts(new.quotes.charges)
    suppliers = _quote_files(old).keys() & _quote_files(new).keys()
    for supplier, name in {**before, **after}:
        was, now = before.get((supplier, name), _NOT_QUOTED), after.get((supplier, name), _NOT_QUOTED)
        if supplier in suppliers and was != now:
            yield InputChange(kind="quote", key=f"{supplier}.{name}", name=f"{supplier}'s '{name}'", old=was, new=now)


# The catalog's columns that move money, power or dates, each with its name and unit.
_FIGURES = {
    "price_usd": ("price", "USD"),
    "maker_price_usd": ("manufacturer's price", "USD"),
    "lead_time_weeks": ("lead time", " weeks"),
    "pack_size": ("pack size", ""),
    "base_w": ("power", " W"),
    "typical_w": ("power", " W"),
    "max_w": ("maximum power", " W"),
    "status": ("status", ""),
}


def _figure(product: Product, column: str, unit: str) -> str:
    value = getattr(product, column, None)
    return _price(value, unit) if unit == "USD" and value is not None else _stated(value, unit)


def _catalog(old: Plan, new: Plan) -> Iterator[InputChange]:
    before = old.parts.rows
    for key, now in new.parts.rows.items():
        was = before.get(key)
        if not (isinstance(was, Product) and isinstance(now, Product)):
            continue
        for column, (noun, unit) in _FIGURES.items():
            old_text, new_text = _figure(was, column, unit), _figure(now, column, unit)
            if old_text != new_text:
                name = f"The catalog's {noun} for {now.name}"
                yield InputChange(kind="catalog", key=f"{key}.{column}", name=name, old=old_text, new=new_text)
