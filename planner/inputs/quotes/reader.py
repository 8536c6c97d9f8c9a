"""Suppliers' quotes and price lists, as offers for catalog parts."""

import datetime as dt
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from planner.errors import InputError, noting
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.layout import quote_tables
from planner.inputs.quotes.lines import LineReader, QuoteLine
from planner.inputs.quotes.matching import PartIndex
from planner.inputs.quotes.offers import Offer, PriceBreak, Quotes
from planner.inputs.quotes.rows import RowSorter
from planner.inputs.quotes.tally import Tally
from planner.inputs.scenario.schema import Finance

_MAX_PROBLEMS = 100
# Where the lines of one offer differ in these, the buyer can count on this much.
_CAUTIOUS: dict[str, Callable[[Any, Any], Any]] = {
    "lead_time_weeks": max,
    "stock": min,
    "valid_until": min,
    "date": min,
}
_TERM_NAMES = {"lead_time_weeks": "lead time", "valid_until": "validity", "incremental": "break type"}


def read_quotes(paths: Sequence[Path], catalog: Catalog, finance: Finance, order_date: dt.date) -> Quotes:
    """Raises one ``InputError`` with the faults of all files."""
    parts = PartIndex(catalog)
    offers: dict[tuple[str, str, bool], Offer] = {}
    spellings: dict[str, str] = {}
    reports, problems = [], list[str]()
    for path in {path.resolve(): path for path in paths}.values():
        tally = Tally(path)
        groups: dict[tuple[str, str, bool], list[QuoteLine]] = {}
        with noting(problems):
            for table in quote_tables(path):
                rows = list(RowSorter(table, parts, tally).matched())
                for line in LineReader(table, finance, order_date, tally).lines(rows):
                    supplier = spellings.setdefault(line.supplier.casefold(), line.supplier)
                    groups.setdefault((line.row.part.id, supplier, line.compatible), []).append(line)
            if not (tally.matched or tally.counts or tally.problems):
                tally.refuse(str(path), "has no lines under its header, or only hidden or struck ones")
        for (part, supplier, compatible), lines in groups.items():
            where = lines[0].row.where
            terms = {"breaks": _breaks(lines, tally), **_terms(lines, tally)}
            offer = Offer(part=part, supplier=supplier, compatible=compatible, source=f"{path.name}, {where}", **terms)
            earlier = offers.setdefault((part, supplier, compatible), offer)
            if earlier is not offer and earlier.model_copy(update={"source": offer.source}) != offer:
                cause = f"{supplier} quotes {part} on other terms in {earlier.source}"
                tally.refuse(f"{path}, {where}", f"{cause}; keep one, or name each file's supplier")
        problems += tally.problems
        reports.append(tally.report(tuple(dict.fromkeys(supplier for _, supplier, _ in groups))))
    if len(problems) > _MAX_PROBLEMS:
        problems[_MAX_PROBLEMS:] = [f"and {len(problems) - _MAX_PROBLEMS:,} more faults"]
    if problems:
        raise InputError(problems)
    return Quotes(offers=tuple(offers.values()), reports=tuple(reports))


def _breaks(lines: list[QuoteLine], tally: Tally) -> tuple[PriceBreak, ...]:
    starts: dict[int, QuoteLine] = {}
    for line in lines:
        earlier = starts.setdefault(line.min_quantity or line.min_order or 1, line)
        if earlier.price != line.price:
            cause = f"{line.row.part.id} costs {line.price:.15g} here and {earlier.price:.15g} in {earlier.row.where}"
            advice = "keep one, or tell them apart by Min Qty, Supplier or Compatible"
            tally.refuse(f"{tally.path}, {line.row.where}", f"{cause}; {advice}")
    # A minimum order that is stated apart from the breaks cuts off those below it.
    least = starts[min(starts)].min_order
    prices = {max(start, least): line.price for start, line in sorted(starts.items())}
    return tuple(PriceBreak(*step) for step in prices.items())


def _terms(lines: Iterable[QuoteLine], tally: Tally) -> dict[str, Any]:
    terms: dict[str, Any] = {}
    for line in lines:
        for name, value in line.terms.items():
            if terms.setdefault(name, value) == value:
                continue
            difference = f"the lines for {line.row.part.id} differ in {_TERM_NAMES.get(name, name.replace('_', ' '))}"
            if name in _CAUTIOUS:
                terms[name] = _CAUTIOUS[name](terms[name], value)
                tally.note(line.row.where, f"{difference}, so the least favourable holds")
            else:
                tally.refuse(f"{tally.path}, {line.row.where}", f"{difference}; one offer has only one")
    return terms
