"""What the reports say of the rows of each quote."""

from collections import Counter
from collections.abc import Iterable, Iterator

from planner import phrases
from planner.inputs.quotes.offers import Fate, QuoteReport, ReadLine
from planner.reporting.content.blocks import Column, Entry, Facts, Listing

_SET_ASIDE = "held", "unmatched", "missing", "expired"
_ORDER = {fate: at for at, fate in enumerate((*_SET_ASIDE, "withdrawn", "fee", "support", "optional", "matched"))}
_FATE_WORDS = {"fee": "service fee", "optional": "option"}
# The fates of the rows that add to an order or take from it, each with the noun that counts them.
_BESIDE_THE_PARTS: dict[Fate, str] = {
    "support": "support line",
    "fee": "service fee",
    "freight": "freight or duty line",
    "discount": "discount",
    "optional": "option",
}
COLUMNS = [
    Column("Where"),
    Column("Read as"),
    Column("Number", "wrap"),
    Column("Description", "wrap", is_detail=True),
    Column("Qty", "count"),
    Column("Unit price", "amount"),
    Column("Amount", "amount"),
    Column("Currency", is_detail=True),
    Column("Supplier", "wrap", is_detail=True),
    Column("Catalog id", "wrap"),
    Column("Remark", "wrap"),
]


def summary(report: QuoteReport) -> str:
    counts = {kind: getattr(report, kind) for kind in ("matched", *_SET_ASIDE)}
    said = ", ".join(f"{number:,} {kind}" for kind, number in counts.items() if number or kind == "matched")
    return f"{phrases.first_few(report.suppliers)}: {said}." if report.suppliers else f"{said}."


def full_summary(report: QuoteReport) -> str:
    """The summary, and the rows that are no parts. It needs the report's lines, which a saved plan lacks."""
    counts = Counter(line.fate for line in report.lines if line.amount)
    others = [phrases.count(counts[fate], noun) for fate, noun in _BESIDE_THE_PARTS.items() if counts[fate]]
    return f"{summary(report)} It also has {phrases.series(others)}." if others else summary(report)


def read_as(line: ReadLine) -> str:
    """A line's fate in plain words."""
    return _FATE_WORDS.get(line.fate, line.fate)


def details(report: QuoteReport, most: int) -> Iterator[tuple[str, str]]:
    """Held prices are findings, and so are left out."""
    for kind in _SET_ASIDE[1:]:
        shown = getattr(report, f"{kind}_lines")[:most]
        yield from ((kind.capitalize(), sentence) for sentence in shown)
        if shown and (rest := getattr(report, kind) - len(shown)) > 0:
            yield kind.capitalize(), f"... and {rest:,} more"
    yield from totals_and_notes(report, most)


def totals_and_notes(report: QuoteReport, most: int | None = None) -> Iterator[tuple[str, str]]:
    yield from (("Total", total.sentence) for total in report.totals[:most])
    yield from (("Note", note) for note in report.notes[:most])
    if most and len(report.notes) > most:
        yield "Note", f"... and {len(report.notes) - most:,} more"


def facts(reports: Iterable[QuoteReport], most: int) -> list[Facts]:
    return [Facts([("Lines", summary(each)), *details(each, most)], each.file) for each in reports]


def ranked(report: QuoteReport) -> list[ReadLine]:
    """What needs attention comes first, the most money at the top. The other rows keep their order."""
    return sorted(
        report.lines, key=lambda line: (_ORDER.get(line.fate, len(_ORDER)), -line.value * (line.fate in _SET_ASIDE))
    )


def row(line: ReadLine) -> list[Entry]:
    hint = f"; did you mean {phrases.series(line.suggestions, 'or')}?" if line.suggestions else ""
    figures = line.quantity, line.price, line.amount
    names = line.where, read_as(line), line.number, line.description
    return [*names, *figures, line.currency, line.supplier, line.part, line.remark + hint]


def listing(report: QuoteReport, most: int) -> Listing:
    """The listing of a quote's rows. For a narrow screen, a line with no number goes by its description."""
    lines = (line._replace(number=line.number or line.description) for line in ranked(report)[:most])
    return Listing(report.file, COLUMNS, list(map(row, lines)))
