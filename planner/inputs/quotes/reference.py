"""The numbers that a supplier gave its quote and its lines, which an order must cite."""

import re
from collections.abc import Iterator, Sequence

from planner.inputs.fields import squeezed
from planner.inputs.quotes.labels import DEPTH, labelled_value
from planner.inputs.quotes.rows import PartRow
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.text.typed import as_text

_LABEL = re.compile(
    r"\W*(?:(?:quot(?:e|ation)|offer|estimate|proposal) ?(?:number|no|nr|id|reference|ref|#)|our ref(?:erence)?"
    r"|angebots?[ -]?(?:nummer|nr)|devis n[o°]|n[o°] de devis|报价单号|报价编号)(?![^\W\d])[ .:#]*(?P<rest>.*)",
    re.IGNORECASE,
)
# It has a digit and few words, unlike a sentence or the heading of the next column.
_REFERENCE = re.compile(r"(?=.*\d)\S{1,40}(?: \S{1,12}){0,2}")
_SKU_ROLES = "vendor_number", "branded", "branded_too", "item_number", "sku", "number"
# One word with a digit, which is not just the number of its line.
_SKU = re.compile(r"(?![\d.]{1,5}$)(?=.*\d)\S{3,40}")


def reference_of(tables: Sequence[QuoteTable]) -> str:
    """The first that the file states, above a table or in a column of it. It is blank if there is none."""
    stated = (" ".join(text.split()) for table in tables for text in _stated(table))
    return next(filter(_REFERENCE.fullmatch, stated), "")


def _stated(table: QuoteTable) -> Iterator[str]:
    rows = table.sheet.rows
    for index in range(max(0, table.header_row - DEPTH), table.header_row + 1):
        for column, cell in enumerate(rows[index]):
            if not (isinstance(cell, str) and (match := _LABEL.fullmatch(cell))):
                continue
            yield match["rest"]
            if index < table.header_row and (beside := labelled_value(table.sheet, index, column)):
                yield as_text(beside.value)
            if index + 1 < len(rows) and column < len(rows[index + 1]):
                yield as_text(rows[index + 1][column])


def sku_of(row: PartRow) -> str:
    """The supplier's own number for a line that another of its columns identifies. It is blank if there is none."""
    # Beside an offered part, the plain number is that of the part that was asked for.
    for role in _SKU_ROLES if "offered" not in row.record else ():
        if role in row.record and _SKU.fullmatch(number := as_text(row.record[role])):
            known = row.number, row.part.id, row.part.part_number, *row.part.aliases
            if squeezed(number) not in map(squeezed, known):
                return number
    return ""
