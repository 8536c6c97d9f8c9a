"""``planner survey``."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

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
    """Read an existing fabric: its tiers, rails, hosts and free ports, and what is wrong with it."""
    from planner.cli.requesting import present, write_reports
    from planner.requests.running import run
    from planner.requests.surveys import SurveyRequest

    outcome = run(SurveyRequest(files[0], files[1:], catalogs or ()))
    written = write_reports("survey", outcome, out)
    from planner.reporting.terminal.surveys import show_survey

    present(outcome.result.to_json, partial(show_survey, outcome.result), written, as_json)
