"""``planner quotes``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from planner.cli import common
from planner.cli.flags import Catalogs, ScenarioFlags
from planner.errors import InputError

_SHOWN = 200


def quotes(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Quotes or price lists: CSV, XLSX or PDF.")],
    scenario_file: Annotated[
        Path | None,
        typer.Option("--scenario", metavar="FILE", help="Gives the currency, its rates and the order date."),
    ] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any scenario key.")] = None,
    catalogs: Catalogs = None,
    matches: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Your own matches. Unmatched lines are added, to fill in.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.xlsx", help="Write every row to a workbook.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the rows as JSON, and nothing else.")] = False,
) -> None:
    """Show how each line of some quotes is read, without solving."""
    from planner.cli.out_folder import write_single_files
    from planner.cli.requesting import inputs_of
    from planner.planning.quoting import quotes_of
    from planner.reporting.excel.quotes import write_quotes_workbook
    from planner.reporting.exports.matches import write_matches
    from planner.reporting.output import Writer
    from planner.reporting.terminal.quotes import show_quotes
    from planner.requests.reading import read_scenario

    for flag, path, suffix in (("--matches", matches, ".csv"), ("--out", out, ".xlsx")):
        if path and path.suffix.lower() != suffix:
            raise InputError(f"{flag}: end {path} with {suffix}")
        if path and path.resolve() in map(Path.resolve, files):
            raise InputError(f"{flag}: {path} is one of the quotes, which would be overwritten")
    given = ScenarioFlags(gpus=None if scenario_file else "1", settings=settings, catalogs=catalogs)
    scenario, catalog, inputs = read_scenario(inputs_of([scenario_file], given))
    names = [*files, *([matches] if matches and matches.exists() else [])]
    read = quotes_of(scenario.model_copy(update={"prices": tuple(map(str, names))}), catalog, only_looks=True)

    writers: dict[Path, Writer] = {}
    if matches:
        writers[matches] = lambda path: write_matches(matches, read.reports, path)
    if out:
        writers[out] = lambda path: write_quotes_workbook(read.reports, path)
    written = write_single_files(writers, inputs, merged=[matches] if matches else [])
    if as_json:
        reports = [each.model_dump() | {"lines": [line._asdict() for line in each.lines]} for each in read.reports]
        terms = read.model_dump(mode="json", include={"offers", "charges"})
        typer.echo(json.dumps({"reports": reports, **terms}, indent=2))
    else:
        show_quotes(read.reports, common.console(), _SHOWN)
        common.show_written(written)
