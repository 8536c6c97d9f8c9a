"""The Contents sheet, which also puts the sheets in the order in which they are read."""

from collections.abc import Mapping
from itertools import cycle

from planner.reporting.excel.book import Book
from planner.reporting.pictures.scene import AMBER, BLUE, GREY, NAVY, PURPLE, TEAL

CONTENTS = "Contents"
_TAB_COLOURS = NAVY, BLUE, TEAL, PURPLE, GREY, AMBER
_HOW_TO_USE = (
    (
        "Other cells",
        "Formulas, or figures of the plan as it was solved. Sheets are protected without a password, only so that "
        "nothing is typed over by accident.",
    ),
    ("Printing", "Each sheet prints on A4. Workings and long lists are for the screen, and say so."),
)


def write_contents(book: Book, sections: Mapping[str, Mapping[str, str]]) -> None:
    """Finishes a workbook. Each section says what its sheets hold, and a sheet that was not written is left out."""
    sheet = book.sheet(CONTENTS, [18, 82], f"Amounts are in {book.currency}, without sales tax.")
    order = []
    for (title, described), colour in zip(sections.items(), cycle(_TAB_COLOURS)):
        if names := [name for name in described if name in book.sheets]:
            sheet.heading(title)
        for name in names:
            sheet.link(sheet.row, 0, name)
            sheet.paragraph(described[name], first_column=1)
            if not book.sheets[name].worksheet.tab_color:
                book.sheets[name].worksheet.set_tab_color(colour)
        order += names
    sheet.heading("How to use this workbook")
    sheet.put(sheet.row, 0, "Yellow cells", "input")
    sheet.paragraph(
        "Inputs. Change a price on a BOM sheet or a rate on the Assumptions sheet, and the totals follow. The design "
        "stays fixed until the scenario is solved again.",
        first_column=1,
    )
    sheet.facts(_HOW_TO_USE, "")
    book.arrange(order[0], CONTENTS, *order[1:])
    book.paginate()
