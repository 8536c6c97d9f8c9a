"""``planner catalog``."""

from pathlib import Path
from typing import Annotated

import typer

import planner
from planner.cli import common
from planner.cli.flags import Catalogs
from planner.errors import InputError

app = typer.Typer(
    no_args_is_help=True, help="Browse, edit and check the parts that designs are made of.", rich_markup_mode=None
)


@app.command("list")
def list_parts(
    table: Annotated[
        str | None, typer.Argument(help="systems, switches, nics, modules, cables, managers, services or references.")
    ] = None,
    catalogs: Catalogs = None,
) -> None:
    """List the catalog, or one of its tables."""
    from planner.inputs.fields import suggestion
    from planner.reporting.content.blocks import Paragraph
    from planner.reporting.content.catalog import LISTED, listing
    from planner.reporting.terminal import screen

    if table is not None and table.lower() not in LISTED:
        raise InputError(f"the catalog has no table '{table}'{suggestion(table, LISTED)}")
    catalog = planner.load_catalog(*catalogs or ())
    for name in [table.lower()] if table else LISTED:
        screen.show(common.console(), Paragraph(name.capitalize(), "heading"), listing(catalog, name))


def _ids() -> list[str]:
    return sorted(planner.load_catalog().rows)


@app.command("show")
def show(
    part: Annotated[str, typer.Argument(metavar="ID", help="A catalog id or part number.", autocompletion=_ids)],
    catalogs: Catalogs = None,
) -> None:
    """Show all that is known of one part, with its sources."""
    from planner.inputs.fields import suggestion
    from planner.inputs.quotes.matching import PartIndex
    from planner.reporting.content.catalog import facts
    from planner.reporting.terminal import screen

    catalog = planner.load_catalog(*catalogs or ())
    rows, index = catalog.rows, PartIndex(catalog)
    numbered = [rows[key] for key in sorted(index.likeliest(index.find(part)))]
    numbered += [row for row in catalog.systems.values() if row.part_number.lower() == part.lower() != ""]
    if not (found := [rows[part.lower()]] if part.lower() in rows else numbered):
        raise InputError(f"the catalog has no part '{part}'{suggestion(part, rows)}")
    for row in found:
        screen.show(common.console(), facts(row))


@app.command("export")
def export(
    out: Annotated[Path, typer.Option(metavar="FILE.xlsx", help="The workbook to create.")] = Path("catalog.xlsx"),
    catalogs: Catalogs = None,
) -> None:
    """Write the catalog as one workbook, to edit and give back with --catalog."""
    from planner.reporting.excel.catalog_workbook import write_catalog_workbook
    from planner.reporting.output import write_files

    if out.suffix.lower() != ".xlsx":
        raise InputError(f"--out: '{out}' is to be a workbook, so its name must end in .xlsx")
    if out.exists():
        raise InputError(f"{out}: exists already and may hold your edits; give another name with --out")
    catalog = planner.load_catalog(*catalogs or ())
    common.show_written(write_files({out: lambda path: write_catalog_workbook(catalog, path)}))
    typer.echo(f"Edit it, then run: planner catalog check {out}")


@app.command("check")
def check(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Your workbooks, CSV files or folders, in order.")
    ] = None,
    catalogs: Catalogs = None,
) -> None:
    """Find faults in your catalog files, and the parts that no plan can use."""
    from planner.hardware.catalog_check import check_catalog
    from planner.reporting.content.catalog import check_blocks
    from planner.reporting.terminal import screen

    files = [*(catalogs or ()), *(paths or ())]
    checked = check_catalog(planner.load_catalog(*files), planner.load_catalog())
    screen.show(common.console(), *check_blocks(checked, bool(files)))
