"""Suppliers' quotes and price lists, as offers for catalog parts."""

import datetime as dt
import gc
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from planner.errors import InputError, noting
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.bom_rows import sort_bom_rows
from planner.inputs.quotes.charges import ChargeReader, OfferKey
from planner.inputs.quotes.column_names import ColumnQuestion, UnclearColumnsError
from planner.inputs.quotes.contents import ColumnFinder
from planner.inputs.quotes.identity import Identifier
from planner.inputs.quotes.layout import QuoteLayout, layout_of
from planner.inputs.quotes.lines import Buyer, LineReader, QuoteLine, Spellings
from planner.inputs.quotes.matching import PartIndex
from planner.inputs.quotes.offers import BUYERS_MATCH, Charge, Offer, PriceBreak, QuoteReport, Quotes, ReadLine
from planner.inputs.quotes.outside_rows import enter_freight_outside_rows
from planner.inputs.quotes.own_matches import OwnMatches, matches_table
from planner.inputs.quotes.quote_rows import QuoteRow, Section, quote_rows
from planner.inputs.quotes.reference import reference_of
from planner.inputs.quotes.rows import RowSorter
from planner.inputs.quotes.suggestions import Suggester
from planner.inputs.quotes.sums import settle_sums
from planner.inputs.quotes.tally import UNKNOWN, Tally
from planner.inputs.text.files import read_bytes
from planner.inputs.text.sheet_files import sheets_of
from planner.inputs.text.sheets import Sheet

_MAX_PROBLEMS = 100
# Where the lines of one offer differ in these, the buyer can count on this much.
_CAUTIOUS: dict[str, Callable[[Any, Any], Any]] = {
    "lead_time_weeks": max,
    "stock": min,
    "valid_until": min,
    "date": min,
    "term_years": max,
    "support": lambda term, other: max(term, other, key=lambda each: (each.price, each.share, -each.years)),
}
_TERM_NAMES = {
    "lead_time_weeks": "lead time",
    "valid_until": "validity",
    "incremental": "break type",
    "term_years": "term",
}


class _ReadFile(NamedTuple):
    """One file's tables and the offers that it makes. ``is_a_copy`` if an earlier file made them all."""

    tally: Tally
    sections: list[Section]
    offers: dict[OfferKey, list[QuoteLine]]
    is_a_copy: bool


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A long list makes millions of objects and no cycle. Collecting among them takes a fifth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collecting()
def read_quotes(paths: Sequence[Path], catalog: Catalog, buyer: Buyer) -> Quotes:
    """Files of the buyer's own matches may be among them. Raises one ``InputError`` with the faults of all files.

    It is an ``UnclearColumnsError`` if the buyer can mend some of them by naming columns.
    """
    index, problems = PartIndex(catalog), list[str]()
    own, suggester = OwnMatches(index), Suggester(index)
    questions: list[ColumnQuestion] = []
    distinct = list({path.resolve(): path for path in paths}.values())
    files = _tables_by_file(distinct, own, ColumnFinder(index, buyer.finance, buyer.counts), problems, questions)
    identifier, names = Identifier(index, own, reads_models=buyer.counts), _distinct_names(list(files))

    def suggest(line: ReadLine) -> tuple[str, ...]:
        usd = (line.price or 0) * (buyer.finance.rate_of(line.currency) or 0) / buyer.finance.dollar
        may_be_known = line.remark == UNKNOWN or "bundle" in line.remark
        return suggester.suggest(line.number, line.description, usd) if may_be_known else ()

    offers: dict[OfferKey, Offer] = {}
    spellings = Spellings()
    read = [
        _read_offers(Tally(path, names[path]), layout, identifier, buyer, spellings, offers)
        for path, layout in files.items()
    ]
    if buyer.counts:
        for file in read:
            sort_bom_rows(file.sections, catalog)
    freight = [enter_freight_outside_rows(file.sections) for file in read]
    # A bill of materials is audited line by line, and nothing on it is ordered.
    rows = [[] if buyer.counts else quote_rows(file.sections, cells) for file, cells in zip(read, freight, strict=True)]
    charge_reader = ChargeReader(rows, offers, identifier, buyer)
    charges: list[Charge] = []
    reports = []
    for file, own_rows, cells in zip(read, rows, freight, strict=True):
        own_charges = charge_reader.charges_of(own_rows)
        charges += _not_yet_charged(own_charges, charges, file.tally) if file.is_a_copy else own_charges
        suppliers = [*(supplier for _, supplier, _ in file.offers), *(charge.supplier for charge in own_charges)]
        suppliers += [row.line.supplier for row in own_rows if row.line.fate == "support"]
        report = file.tally.report(tuple(dict.fromkeys(suppliers)), suggest)
        report = report.model_copy(update={"reference": reference_of(files[file.tally.path].tables)})
        if buyer.counts:
            report = _with_fees(report, file, quote_rows(file.sections, cells), identifier, buyer)
        reports.append(report)
        problems += file.tally.problems
    if len(problems) > _MAX_PROBLEMS:
        problems[_MAX_PROBLEMS:] = [f"and {len(problems) - _MAX_PROBLEMS:,} more faults"]
    if problems:
        raise UnclearColumnsError(problems, questions) if questions else InputError(problems)
    return Quotes(
        offers=tuple(offers.values()), charges=tuple(charges), reports=tuple(reports), match_files=tuple(own.files)
    )


def _read_offers(
    tally: Tally,
    layout: QuoteLayout,
    identifier: Identifier,
    buyer: Buyer,
    spellings: Spellings,
    offers: dict[OfferKey, Offer],
) -> _ReadFile:
    """Enters the rows of one file in its tally, and adds its offers to the ``offers`` of the earlier files."""
    groups: dict[OfferKey, list[QuoteLine]] = {}
    sections = []
    for page, cause in layout.tables[0].sheet.unread_pages:
        tally.note(page, cause)
        tally.unread_pages.append(page)
    tally.unread_tables = layout.unread_tables
    for where in layout.unread_tables:
        tally.note(where, "has a part of the catalog, but is in no table whose columns are clear, so it is not read")
    for table in layout.tables:
        tally.sections.append([])
        sorter = RowSorter(table, identifier, tally, buyer.finance.currency)
        reader = LineReader(table, sorter, buyer, tally, spellings)
        for line in reader.lines():
            groups.setdefault((line.row.part.id, line.supplier, line.row.compatible), []).append(line)
        sections.append(Section(reader, tally.sections[-1]))
    settle_sums(sections)
    if not (tally.problems or any(line.fate != "withdrawn" for line in chain(*tally.sections))):
        tally.refuse(str(tally.path), "has no lines under its header, or only hidden or struck ones")
    is_a_copy = groups.keys() <= offers.keys()
    for (part, supplier, compatible), grades in () if buyer.counts else groups.items():
        lines = _cheapest_grade(grades, tally)
        where = lines[0].row.where
        terms = {"breaks": _breaks(lines, tally), **_terms(lines, tally)}
        offer = Offer(part=part, supplier=supplier, compatible=compatible, source=f"{tally.name}, {where}", **terms)
        earlier = offers.setdefault((part, supplier, compatible), offer)
        if earlier is not offer and earlier.model_copy(update={"source": offer.source, "sku": offer.sku}) != offer:
            cause = f"{supplier} quotes {part} on other terms in {earlier.source}"
            tally.refuse(f"{tally.path}, {where}", f"{cause}; keep one, or name each file's supplier")
    return _ReadFile(tally, sections, groups, is_a_copy)


def _with_fees(
    report: QuoteReport, file: _ReadFile, rows: list[QuoteRow], identifier: Identifier, buyer: Buyer
) -> QuoteReport:
    """Reads the fees and support of a bill of materials as a quote's are read. Its lines stay as they are printed."""
    offers = {
        (part, supplier, compatible): Offer(
            part=part,
            supplier=supplier,
            breaks=(PriceBreak(1, first.price),),
            currency=first.terms["currency"],
            support=first.terms.get("support"),
        )
        for (part, supplier, compatible), (first, *_) in file.offers.items()
    }
    # An audit uses prices that have expired, and so it uses such fees too.
    charges = ChargeReader([rows], offers, identifier, buyer._replace(order_date=dt.date.min)).charges_of(rows)
    options = {f"{report.file}, {line.where}" for line in report.lines if line.is_optional}
    fees = tuple(fee for fee in charges if fee.kind != "discount" and not fee.optional and fee.source not in options)
    sources = {fee.source for fee in fees}
    ordered = (row for row in rows if row.source not in options and not row.is_optional)
    charged = frozenset(
        row.line.where
        for row in ordered
        if row.source in sources or row.line.fate == "support" or (row.label and row.line.fate == "freight")
    )
    shares = {offer.part: offer.model_dump(include={"freight", "duty"}, exclude_none=True) for offer in offers.values()}
    support = {offer.part: offer.support for offer in offers.values() if offer.support}
    support = {part: term for part, term in support.items() if term.source not in options}
    return report.model_copy(
        update={"fees": fees, "charged": charged, "support": report.support | support, "shares": shares}
    )


def _not_yet_charged(charges: list[Charge], earlier: list[Charge], tally: Tally) -> list[Charge]:
    """The same quote may be given twice, as a workbook and as a PDF. Its charges then count once."""
    sources = {charge.model_copy(update={"source": ""}): charge.source for charge in earlier}
    new = []
    for charge in charges:
        if source := sources.get(charge.model_copy(update={"source": ""})):
            tally.note(charge.source.removeprefix(f"{tally.name}, "), f"is the charge in {source}, and counts once")
        else:
            new.append(charge)
    return new


def sheets_in(path: Path, contents: ColumnFinder) -> Iterable[Sheet]:
    content = read_bytes(path)
    if b"%PDF-" in content[:1024] and not content.startswith(b"PK"):
        from planner.inputs.quotes.pdf import pdf_sheet

        return [pdf_sheet(content, path, contents)]
    return sheets_of(content, path)


def _tables_by_file(
    paths: list[Path], own: OwnMatches, contents: ColumnFinder, problems: list[str], questions: list[ColumnQuestion]
) -> dict[Path, QuoteLayout]:
    """The buyer's own matches are read first, as they may name the columns of any file."""
    quotes = {}
    for path in paths:
        with noting(problems):
            sheets = iter(sheets_in(path, contents))
            first = list(islice(sheets, 1))
            if first and (matches := matches_table(first[0])):
                own.add(matches, path)
            else:
                quotes[path] = chain(first, sheets)
    files = {}
    for path, sheets in quotes.items():
        with noting(problems):
            try:
                files[path] = layout_of(path, sheets, contents, own)
            except UnclearColumnsError as error:
                questions += error.questions
                raise
    return files


def _distinct_names(paths: list[Path]) -> dict[Path, str]:
    """Files that share a name go by as much of their folders as tells them apart."""
    names = {path: path.name for path in paths}
    for depth in range(2, max((len(path.resolve().parts) for path in paths), default=0) + 1):
        uses = Counter(names.values())
        names = {
            path: name if uses[name] == 1 else "/".join(path.resolve().parts[-depth:]) for path, name in names.items()
        }
    return names


def _cheapest_grade(lines: list[QuoteLine], tally: Tally) -> list[QuoteLine]:
    """Of several products that the buyer has matched to one part, the lines of the one that never costs more.

    Without such a one all lines stay, as the breaks of one offer or as a clash.
    """
    if len(lines) == 1:
        return lines
    grades: dict[str, list[QuoteLine]] = {}
    for line in lines:
        grades.setdefault(line.row.remark if line.row.remark.startswith(BUYERS_MATCH) else "", []).append(line)
    if len(grades) == 1:
        return lines
    prices = {
        name: {(line.terms["currency"], line.min_quantity or line.min_order or 1): line.price for line in own}
        for name, own in grades.items()
    }
    for name, own in prices.items():
        if all(other.keys() == own.keys() and all(own[at] <= other[at] for at in own) for other in prices.values()):
            kept = grades.pop(name)
            for line in chain(*grades.values()):
                tally.note(line.row.where, f"is not used, as {kept[0].row.where} offers {line.row.part.id} for no more")
            return kept
    return lines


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
            if name == "conditions":
                terms[name] += f" {value}" * (value not in terms[name])
            elif name in ("number", "sku"):
                tally.note(line.row.where, f"{difference}, so the first one is ordered")
            elif name in _CAUTIOUS:
                terms[name] = _CAUTIOUS[name](terms[name], value)
                tally.note(line.row.where, f"{difference}, so the least favourable holds")
            else:
                tally.refuse(f"{tally.path}, {line.row.where}", f"{difference}; one offer has only one")
    return terms
