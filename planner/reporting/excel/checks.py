"""The Checks sheet: figures that must agree, and one overall flag."""

from planner.reporting.content.listing import Column
from planner.reporting.excel.bom import LiveBom
from planner.reporting.excel.book import Book, Sheet, Value
from planner.reporting.excel.formula import ABS, COUNTIF, IF, ROWS, Formula
from planner.results.plan import Plan


def checks_sheet(book: Book) -> Sheet:
    return book.sheet("Checks", [74, 18, 18, 12])


def colour_flag(sheet: Sheet, first_row: int, last_row: int, column: int) -> None:
    for criteria, colour in (("==", "#1B7A3D"), ("!=", "#C00000")):
        look = sheet.book.workbook.add_format({"font_color": colour, "bold": True})
        rule = {"type": "cell", "criteria": criteria, "value": '"OK"', "format": look}
        sheet.worksheet.conditional_format(first_row, column, last_row, column, rule)


class Checks:
    def __init__(self, sheet: Sheet, tolerance: Formula) -> None:
        self._sheet, self._tolerance = sheet, tolerance
        sheet.title(
            "Checks",
            "Each row compares two figures that were worked out apart. They hold whatever the inputs, unless a limit is broken.",
        )
        self._flag_row, sheet.row = sheet.row, sheet.row + 2
        self._table = sheet.table(
            {
                "check": Column("Check", "wrap"),
                "one": Column("This", "count"),
                "other": Column("Against", "count"),
                "result": Column("Result"),
            }
        )

    def equal(self, label: str, one: Value, other: Value) -> None:
        row = self._table.add(check=label, one=one, other=other)
        row.set("result", IF(ABS(row["one"] - row["other"]).at_most(self._tolerance), "OK", "FAIL"))

    def within(self, label: str, used: Value, limit: Value) -> None:
        row = self._table.add(check=label, one=used, other=limit)
        row.set("result", IF(row["one"].at_most(row["other"] + self._tolerance), "OK", "FAIL"))

    def limits(self, prefix: str, plan: Plan, bom: LiveBom) -> None:
        limits = plan.scenario.limits
        if limits.network_power is not None:
            self.within(f"{prefix}Network power is within its limit, W", bom.watts, limits.network_power * 1000)
        if limits.capex is not None:
            self.within(f"{prefix}Capex is within its limit", bom.capex, limits.capex)

    def overall(self) -> Formula:
        sheet, table = self._sheet, self._table
        passed = COUNTIF(table.column("result"), "OK").equals(ROWS(table.column("result")))
        sheet.put(self._flag_row, 0, "All checks", "heading")
        colour_flag(sheet, self._flag_row, self._flag_row, 1)
        colour_flag(sheet, table.header_row + 1, table.last_row, 3)
        return sheet.put(self._flag_row, 1, IF(passed, "OK", "FAIL"), "right", "all_checks")

    def unchanged(self, live: Formula, solved: float) -> Formula:
        """Whether the inputs are still those that the design was chosen for."""
        sheet = self._sheet
        sheet.heading("Inputs")
        now, then = (
            sheet.labelled("TCO in this workbook", live, "money"),
            sheet.labelled("TCO when it was solved", solved, "money"),
        )
        return sheet.labelled(
            "State of the inputs", IF(ABS(now - then).at_most(self._tolerance), "As solved", "Changed"), "right"
        )
