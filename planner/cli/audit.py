"""``planner audit``."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from planner.cli import common
from planner.cli.flags import Out, ScenarioFlags, SolveFlags, with_shared_flags
from planner.errors import InputError

_SCENARIOS = ".yaml", ".yml", ".json"


@with_shared_flags
def audit(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE... [SCENARIO]", help="Bills of materials, and a YAML or JSON scenario."),
    ],
    *,
    given: ScenarioFlags,
    solve: SolveFlags,
    out: Out = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the audit as JSON, and nothing else.")] = False,
) -> None:
    """Check a supplier's bill of materials: what is missing, what is padding, and what the best design costs."""
    started = time.monotonic()
    from planner.cli.requesting import inputs_of, present, write_reports
    from planner.requests.audits import AuditRequest
    from planner.requests.running import Caller, Solving, run

    scenarios = [file for file in files if file.suffix.lower() in _SCENARIOS]
    if not (boms := [file for file in files if file not in scenarios]):
        raise InputError(f"{files[0]}: is read as a scenario; give a bill of materials as CSV, XLSX or PDF")
    if len(scenarios) > 1:
        raise InputError(f"{scenarios[1]}: is a second scenario; an audit is for one")
    request = AuditRequest(boms, inputs_of(scenarios, given), Solving(*solve))
    with common.progress() as report:
        outcome = run(request, Caller(progress=report, started=started))
        written = write_reports("audit", outcome, out)
    from planner.reporting.terminal.audits import show_audits

    whole = outcome.levelling or outcome.result[0]
    present(whole.to_json, partial(show_audits, outcome.result, outcome.levelling), written, as_json)
