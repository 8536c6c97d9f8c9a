"""``planner survey``."""

from pathlib import Path
from typing import Annotated

import typer

import planner
from planner.cli import common
from planner.cli.flags import Catalogs, Out

_FILES = (
    "The output of ibnetdiscover or iblinkinfo, ibdiagnet's database, LLDP neighbours, UFM's or NetQ's JSON, "
    "a topology.dot, a cabling sheet or a plan.json. Further files are more neighbours, UFM's systems, or inventories of cables."
)


def survey(
    files: Annotated[list[Path], typer.Argument(metavar="DUMP...", help=_FILES)],
    catalogs: Catalogs = None,
    out: Out = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the survey as JSON, and nothing else.")] = False,
) -> None:
    """Read a fabric that already stands: its tiers, rails, hosts and free ports, and what is wrong with it."""
    result = planner.survey(*files, catalog=planner.load_catalog(*catalogs or ()))

    from planner.cli.out_folder import report_folder, write_run
    from planner.reporting.files import survey_files
    from planner.reporting.terminal.surveys import show_survey

    folder = report_folder(out, "survey", files[0].name.partition(".")[0])
    written = survey_files(result, folder)
    write_run("survey", written, folder, [*files, *(catalogs or ())])
    if as_json:
        typer.echo(result.to_json(), nl=False)
    else:
        show_survey(result, common.console())
        common.show_written(written)
