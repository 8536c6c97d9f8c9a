"""The Checks sheet: figures that must agree, one overall flag, and whether any input was changed."""

from xlsxwriter.utility import xl_rowcol_to_cell

from planner.reporting.content.blocks import Column
from planner.reporting.excel.book import Book, LiveSheet, Value
from planner.reporting.excel.formula import ABS, COUNTIF, IF, ROWS, Formula, total_of
from planner.reporting.excel.live_plan import LivePlan
from planner.results.plan import solved

AS_SOLVED, _CHANGED = "As solved", "Changed"
_NOTE = (
    "Each row compares two figures that were worked out apart. They hold whatever the inputs, unless a limit is broken."
)


def colour_flag(sheet: LiveSheet, first_row: int, last_row: int, column: int, good: str = "OK") -> None:
    for criteria, colour in (("==", "#1B7A3D"), ("!=", "#C00000")):
        look = sheet.book.workbook.add_format({"font_color": colour, "bold": True})
        rule = {"type": "cell", "criteria": criteria, "value": f'"{good}"', "format": look}
        sheet.worksheet.conditional_format(first_row, column, last_row, column, rule)


class Checks:
    def __init__(self, book: Book) -> None:
        self._sheet, self._tolerance = book.sheet("Checks", [58, 14, 14, 11], _NOTE), book.named["check_tolerance"]
        self._flag_row = self._sheet.row
        self._sheet.row += 2
        figures = Column("This", "count"), Column("Against", "count")
        self._table = self._sheet.table([Column("Check", "wrap"), *figures, Column("Result")])

    def equal(self, label: str, one: Value, other: Value) -> None:
        row = self._table.add(label, one, other)
        row.set(3, IF(ABS(row[1] - row[2]).at_most(self._tolerance), "OK", "FAIL"))

    def within(self, label: str, used: Value, limit: Value) -> None:
        row = self._table.add(label, used, limit)
        row.set(3, IF(row[1].at_most(row[2] + self._tolerance), "OK", "FAIL"))

    def finish(self, lives: list[LivePlan]) -> None:
        """Adds what every plan is checked for, and the cells ``all_checks`` and ``state_of_inputs``.

        Every input of the workbook must be written by now.
        """
        for live in lives:
            whose, limits = f"{live.name}: " * bool(live.name), live.plan.scenario.limits
            counted = solved(live.plan)[1].network_power_w
            self.equal(f"{whose}Watts in the BOM equal those that the verifier counted", live.bom.watts, counted)
            if limits.network_power is not None:
                self.within(f"{whose}Network power is within its limit, W", live.bom.watts, limits.network_power * 1000)
            if limits.capex is not None:
                self.within(f"{whose}Capex is within its limit", live.bom.capex, limits.capex)
        sheet, results = self._sheet, self._table.column(3)
        passed = COUNTIF(results, "OK").equals(ROWS(results))
        sheet.put(self._flag_row, 0, "All checks", "heading")
        sheet.put(self._flag_row, 1, IF(passed, "OK", "FAIL"), "right", "all_checks")
        colour_flag(sheet, self._flag_row, self._flag_row, 1)
        colour_flag(sheet, self._table.header_row + 1, self._table.last_row, 3)

        sheet.heading("Inputs")
        now = sheet.labelled("TCO in this workbook", total_of([live.tco for live in lives]), "money")
        then = sheet.labelled("TCO when it was solved", sum(solved(live.plan)[1].tco for live in lives), "money")
        state_row = sheet.row
        sheet.row += 1
        states = self._compare_inputs()
        # The TCO also catches a formula that was typed over.
        same_tco = IF(ABS(now - then).at_most(self._tolerance), AS_SOLVED, _CHANGED)
        state = IF(COUNTIF(states, AS_SOLVED).equals(ROWS(states)), same_tco, _CHANGED)
        sheet.put(state_row, 0, "State of the inputs")
        sheet.put(state_row, 1, state, "right", "state_of_inputs")
        colour_flag(sheet, state_row, state_row, 1, AS_SOLVED)

    def _compare_inputs(self) -> Formula:
        """Lists every input beside the value that it was solved with. Gives the column that says if they differ."""
        sheet = self._sheet
        sheet.for_the_screen("Every input, now and as solved")
        table = sheet.table([Column("Input"), Column("Now", "number"), Column(AS_SOLVED, "number"), Column("State")])
        for name, source in sheet.book.sheets.items():
            for row, column in source.inputs:
                cell, label = source.cell(row, column), source.cell(row, 0).value
                listed = table.add(f"{name}, {xl_rowcol_to_cell(row, column)}: {label}", cell, cell.value)
                listed.set(3, IF(listed[1].equals(listed[2]), AS_SOLVED, _CHANGED))
        colour_flag(sheet, table.header_row + 1, table.last_row, 3, AS_SOLVED)
        return table.column(3)
