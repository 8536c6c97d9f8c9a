"""``planner compare``, ``planner sweep``, ``planner frontier`` and ``planner sensitivity``."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from planner import phrases
from planner.cli import common
from planner.cli.flags import Out, ScenarioFlags, SolveFlags, StudyFlags, with_shared_flags

if TYPE_CHECKING:
    from planner.requests.studies import StudyRequest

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
    as_json: Annotated[bool, typer.Option("--json", help="Print the comparison as JSON, and nothing else.")] = False,
) -> None:
    """Set options side by side, in the terminal, a workbook and a page."""
    from planner.cli.requesting import conclude, inputs_of, present, write_reports
    from planner.reporting.content.comparison import result_of
    from planner.reporting.terminal.plans import show_comparison
    from planner.requests.comparisons import CompareRequest
    from planner.requests.running import Caller, Solving, run

    request = CompareRequest(inputs_of(files or [], given), Solving(*solve, workers=None), by, break_even)
    with common.progress() as report:
        outcome = run(request, Caller(progress=report))
        written = write_reports("comparison", outcome, out)
    present(lambda: result_of(outcome.result).to_json(), partial(show_comparison, outcome.result), written, as_json)
    conclude(outcome)


def _conduct(request_for: "Callable[..., StudyRequest]", flags: StudyFlags) -> None:
    """``request_for`` takes the inputs and how to solve."""
    from planner.cli.out_folder import report_folder
    from planner.cli.requesting import conclude, inputs_of, write_reports
    from planner.reporting.terminal.plans import show_plan, show_study
    from planner.requests.running import Caller, Solving, run
    from planner.results.plan import Plan
    from planner.studies.journal import Journal

    request = request_for(inputs_of([flags.scenario_file], flags.given), Solving(*flags.solve, *flags.where))
    journal = Journal()

    def open_journal(names: Sequence[str]) -> Journal:
        nonlocal journal
        journal = Journal(report_folder(flags.out, *names) / f"unfinished-{request.stem}.txt")
        if journal.points:
            typer.echo(f"Resuming: an earlier run finished {phrases.count(len(journal.points), 'point')}.", err=True)
        return journal

    try:
        with common.progress() as report:
            outcome = run(request, Caller(progress=report, journal=open_journal))
        # Shown first, so that a folder that cannot be written does not lose a long run.
        if isinstance(outcome.result, Plan):
            show_plan(outcome.result, common.console())
        elif outcome.result:
            show_study(outcome.result, common.console())
        elif infeasible := [point for point in outcome.points if point.status == "infeasible"]:
            typer.echo(f"Infeasible: {infeasible[0].note}")
        common.show_written(write_reports(request.stem, outcome, flags.out))
        if not any(point.failure for point in outcome.points):
            journal.discard()
        conclude(outcome)
    finally:
        if journal.is_on_disk:
            typer.echo("The finished points are kept. Run the same command again to go on from here.", err=True)


@with_shared_flags
def sweep(
    vary: Annotated[
        list[str],
        typer.Option(metavar="KEY=A,B,C", help="A scenario key and its values; use ; if they hold commas. Repeatable."),
    ],
    flags: StudyFlags,
) -> None:
    """Plan every point of a grid of scenario keys or prices."""
    from planner.requests.studies import SweepRequest

    _conduct(partial(SweepRequest, vary=vary), flags)


@with_shared_flags
def frontier(
    flags: StudyFlags,
    points: Annotated[int, typer.Option(min=2, max=1000, metavar="N", help="How many power budgets to try.")] = 12,
) -> None:
    """Trade cost against network power, from the cheapest plan to the least power."""
    from planner.requests.studies import FrontierRequest

    _conduct(partial(FrontierRequest, points=points), flags)


@with_shared_flags
def sensitivity(flags: StudyFlags) -> None:
    """Find the break-even prices, and which assumptions flip the choice."""
    from planner.requests.studies import SensitivityRequest

    _conduct(SensitivityRequest, flags)


COMMANDS = compare, frontier, sweep, sensitivity
