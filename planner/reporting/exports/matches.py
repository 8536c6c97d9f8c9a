"""The buyer's own matches, with a row to fill in for each line that is still unmatched."""

import csv
from collections.abc import Iterable
from pathlib import Path

from planner.errors import InputError
from planner.inputs.quotes.offers import QuoteReport, ReadLine
from planner.inputs.quotes.own_matches import HEADINGS, line_key, matches_table
from planner.inputs.quotes.tally import UNKNOWN
from planner.inputs.text.sheet_files import read_sheets
from planner.inputs.text.typed import as_text
from planner.reporting.content.quotes import ranked
from planner.reporting.output import defused

# Of a long price list, only the lines with the most money on them are worth a person's time.
_MOST_ADDED = 200


def _is_unknown(line: ReadLine) -> bool:
    """An option may be a part that the catalog knows by another number."""
    return line.fate == "unmatched" or (line.fate == "optional" and UNKNOWN in line.remark)


def write_matches(earlier: Path, reports: Iterable[QuoteReport], path: Path) -> None:
    """All that the ``earlier`` file holds stays as it is."""
    rows, columns, known = [list(HEADINGS)], {heading: at for at, heading in enumerate(HEADINGS)}, set()
    if earlier.exists():
        if not (table := matches_table(next(read_sheets(earlier)))):
            raise InputError(f"{earlier}: is no file of matches, which has the columns Quoted As and Catalog ID")
        rows, columns = [list(map(as_text, row)) for row in table.sheet.rows], table.columns
        known = {line_key(str(own.get("Supplier", "")), str(own.get("Quoted As", ""))) for _, own in table.records()}
    while not any(rows[-1]):
        rows.pop()
    for report in reports:
        lines = [line for line in ranked(report) if _is_unknown(line) and (line.number or line.description)]
        for line in lines[:_MOST_ADDED]:
            name = line.number or line.description
            if known.isdisjoint((line_key(line.supplier, name), line_key("", name))):
                known.add(line_key(line.supplier, name))
                cells = dict(
                    zip(
                        HEADINGS,
                        (line.supplier, name, line.description, "", "", ", ".join(line.suggestions)),
                        strict=True,
                    )
                )
                by_column = {at: cells[heading] for heading, at in columns.items()}
                rows.append([by_column.get(at, "") for at in range(max(by_column) + 1)])
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(defused, row) for row in rows)
