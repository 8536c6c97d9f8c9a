"""``planner audit``."""

import time
from dataclasses import replace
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
    from planner.cli.sources import read_scenario

    scenarios = [file for file in files if file.suffix.lower() in _SCENARIOS]
    if not (boms := [file for file in files if file not in scenarios]):
        raise InputError(f"{files[0]}: is taken for a scenario; give a bill of materials as CSV, XLSX or PDF")
    if len(scenarios) > 1:
        raise InputError(f"{scenarios[1]}: is a second scenario; an audit is for one")
    scenario, catalog, inputs = read_scenario(next(iter(scenarios), None), given)

    from planner.auditing.audit import audits
    from planner.auditing.levelling import levelled
    from planner.cli.out_folder import report_folder, write_run
    from planner.planning.planning import solve_options_for
    from planner.reporting.files import audit_files
    from planner.reporting.terminal.audits import show_audits

    with common.progress() as report:
        results = audits(boms, scenario, catalog, replace(solve_options_for(*solve, since=started), progress=report))
        levelling, folder = levelled(results) if len(results) > 1 else None, report_folder(out, "audit", scenario.name)
        written = audit_files(results, levelling, folder)
        write_run("audit", written, folder, [*boms, *inputs])
    if as_json:
        typer.echo((levelling or results[0]).to_json(), nl=False)
    else:
        show_audits(results, levelling, common.console())
        common.show_written(written)
