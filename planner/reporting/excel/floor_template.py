"""A floor sheet to fill in."""

from pathlib import Path

from planner.inputs.scenario.floor import MAX_SIDE, Floor
from planner.inputs.scenario.floor_sheet import CORNER, KINDS, TRAY
from planner.reporting.excel.book import open_book

_COLOURS = {"compute": "#E4E9F0", "network": "#9FD8D0", "blocked": "#8C8C8C", "taken": "#F0D9B5", TRAY: "#FFF2B3"}
_WORDS = {letter: word for word, letter in KINDS.items()}
_GUIDE = {
    "Use it": "Make the Floor sheet look like your hall, save it, and name it in the scenario as site.floor.",
    "Positions": "Each cell is one rack position. Write compute, network, blocked (a pillar or a gap) or taken (a rack that "
    "is not for this cluster). Spine and core switches go only in network positions.",
    "Names": "A rack goes by its row's label and its column's heading, such as R02-012. Change those, or write a name in "
    "the cell: compute A17.",
    "Power": "A position has the scenario's site.rack_power, unless its cell says otherwise: compute 30 kW.",
    "Trays": "A tray runs over every row. In the line 'Trays' above the rows, write tray where one crosses all aisles. For "
    "one aisle alone, put such a line between its two rows.",
}


def write_floor_template(floor: Floor, path: Path) -> None:
    with open_book(path, "Floor") as book:
        sheet = book.workbook.add_worksheet("Floor")
        heading = book.workbook.add_format({"bold": True, "align": "center", "num_format": "@"})
        sheet.write_row(0, 0, [CORNER, *range(1, floor.slots + 1)], heading)
        sheet.write(1, 0, "Trays", heading)
        sheet.write_row(1, 1, [TRAY * (slot in (0, floor.slots - 1)) for slot in range(floor.slots)])
        for row, kinds in enumerate(floor.kinds):
            sheet.write(row + 2, 0, floor.name_of(row, 0).partition("-")[0], heading)
            sheet.write_row(row + 2, 1, [_WORDS[kind] for kind in kinds])
        for word, colour in _COLOURS.items():
            shade = {
                "type": "text",
                "criteria": "containing",
                "value": word,
                "format": book.workbook.add_format({"bg_color": colour}),
            }
            sheet.conditional_format(1, 1, 2 * MAX_SIDE, MAX_SIDE, shade)
        sheet.set_column(0, MAX_SIDE, 9, book.workbook.add_format({"align": "center"}))
        sheet.freeze_panes(1, 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        guide = book.sheet("How to fill it in", [12, 110], "A cell for each rack position of your hall.")
        guide.row += 1
        guide.facts(_GUIDE.items())
