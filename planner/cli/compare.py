"""``planner compare``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from planner.cli import common
from planner.cli.flags import Out, ScenarioFlags, SolveFlags, WorkerFlags, with_shared_flags
from planner.cli.study_commands import conclude
from planner.errors import InputError

Aspect = Literal["technology", "optics", "vendor", "oversubscription", "supplier"]


@with_shared_flags
def compare(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[SCENARIO_OR_PLAN]...", help="Scenarios, saved plans, or a spreadsheet of scenarios."),
    ] = None,
    by: Annotated[Aspect | None, typer.Option(case_sensitive=False, help="Split one scenario into options.")] = None,
    *,
    given: ScenarioFlags,
    break_even: Annotated[
        bool, typer.Option(help="With --by technology or optics, find where the choice flips.")
    ] = True,
    solve: SolveFlags,
    out: Out = None,
) -> None:
    """Set options side by side, in the terminal, a workbook and a page."""
    from planner.cli.sources import input_files, read_sources
    from planner.inputs.scenario.schema import Scenario

    sources, catalog = read_sources(files or [], given)
    if by and (len(sources) > 1 or not isinstance(sources[0], Scenario)):
        raise InputError("--by: splits one scenario, so give neither several nor a saved plan")
    if not by and len(sources) < 2:
        raise InputError("give two or more scenarios or plans, or one scenario with --by")

    from planner.cli.out_folder import write_run
    from planner.reporting.files import comparison_files
    from planner.reporting.terminal.plans import show_comparison
    from planner.studies import compare as studies

    with common.running(catalog, solve, WorkerFlags()) as runner:
        if by and isinstance(sources[0], Scenario):
            comparison = studies.compare_by(sources[0], by, runner, break_even)
        else:
            comparison = studies.compare(sources, runner)
        folder = common.report_folder(out, comparison.title)
        written = comparison_files(comparison, folder) if comparison.options else {}
        write_run(written, folder, input_files(files or [], given, sources))
    show_comparison(comparison, common.console())
    if written:
        common.show_written(written)
    conclude(runner.tried, has_plan=bool(written))
