"""A spreadsheet to fill with scenarios, a row each."""

from pathlib import Path

from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import dotted_keys
from planner.inputs.scenario.schema import Scenario
from planner.reporting.content.blocks import Column
from planner.reporting.excel.book import open_book

_EXAMPLES: dict[str, tuple[str | float | None, ...]] = {
    "Name": ("InfiniBand", "Ethernet", "Ethernet at 2:1"),
    "GPUs": (1024,) * 3,
    "System": ("hgx-b200",) * 3,
    "Bandwidth": ("400G",) * 3,
    "Technology": ("infiniband", "ethernet", "ethernet"),
    "Vendor": (None,) * 3,
    "Oversubscription": (1, 1, 2),
    "Power budget": ("150 kW",) * 3,
    "Capex budget": (None,) * 3,
    "Years": (5,) * 3,
    "Electricity price": (0.085,) * 3,
    "Notes": (None,) * 3,
}
_LAST_ROW = 200
_NOTE = (
    "One scenario in each row. Only GPUs is required, and a blank cell takes the default. Any key on the Lists "
    "sheet can head a further column. Then run 'planner compare' on this file."
)


def write_scenario_template(catalog: Catalog, path: Path) -> None:
    with open_book(path, "Scenarios") as book:
        sheet = book.sheet("Scenarios", [24, *[17] * (len(_EXAMPLES) - 1)], _NOTE, protected=False)
        sheet.worksheet.hide_gridlines(1)
        table = sheet.table({heading: Column(heading, "left") for heading in _EXAMPLES})
        for values in zip(*_EXAMPLES.values(), strict=True):
            table.add(*values)
        sheet.worksheet.freeze_panes(table.header_row + 1, 1)

        lists = book.bare_sheet("Lists", [22, 36], landscape=False)
        lists.worksheet.fit_to_pages(1, 1)
        for column, (heading, names) in enumerate({"Systems": catalog.systems, "Keys": dotted_keys(Scenario)}.items()):
            for row, name in enumerate([heading, *names]):
                lists.put(row, column, name, "" if row else "header")
        systems = lists.range(1, 0, len(catalog.systems), 0)
        rule = {"validate": "list", "source": f"={systems.text}", "error_type": "warning"}
        column = list(_EXAMPLES).index("System")
        sheet.worksheet.data_validation(table.header_row + 1, column, _LAST_ROW, column, rule)
