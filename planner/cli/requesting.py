"""What every command does round a request: it turns flags into inputs, writes the reports and picks the exit code."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from planner.cli.common import ExitCode, console, show_written
from planner.cli.flags import ScenarioFlags
from planner.inputs.scenario.file import assignment, typed_value
from planner.requests.reading import Inputs, Override, plan_in
from planner.requests.running import Outcome

if TYPE_CHECKING:
    from rich.console import Console


def inputs_of(
    files: Sequence[Path | None], given: ScenarioFlags, own_flags: Mapping[str, tuple[str, str | None]] | None = None
) -> Inputs:
    """``own_flags`` gives the key and the value of each flag that only this command has. They win over the rest."""
    shared_flags = {
        "--gpus": ("cluster.gpus", given.gpus),
        "--system": ("cluster.system", given.system),
        "--bandwidth": ("cluster.bandwidth_per_gpu", given.bandwidth),
        "--power-budget": ("limits.network_power", given.power_budget),
        "--baseline": ("baseline", str(plan_in(given.baseline)) if given.baseline else None),
    }
    settings = [
        Override(key, typed_value(value, f"--set {key}"), "--set")
        for key, value in (assignment(text, "set") for text in given.settings or ())
    ]
    return Inputs(
        sources=[file for file in files if file],
        overrides=[*_overrides(shared_flags), *settings, *_overrides(own_flags or {})],
        prices=[*(given.prices or ()), *filter(None, [given.matches])],
        catalogs=given.catalogs or (),
        blank_place="--gpus, or a scenario file",
    )


def _overrides(flags: Mapping[str, tuple[str, str | None]]) -> list[Override]:
    return [Override(key, value, flag) for flag, (key, value) in flags.items() if value is not None]


def write_reports(kind: str, outcome: Outcome[object], out: Path | None) -> list[Path]:
    from planner.cli.out_folder import report_folder, write_run

    folder = report_folder(out, *outcome.names)
    files = outcome.reports(folder)
    write_run(kind, files, folder, outcome.inputs)
    return list(files)


def present(
    to_json: Callable[[], str], show: Callable[["Console"], None], written: Collection[Path], as_json: bool
) -> None:
    """Prints a result as JSON and nothing else, or for a person and with the files that were written."""
    if as_json:
        typer.echo(to_json(), nl=False)
    else:
        show(console())
        show_written(written)


def conclude(outcome: Outcome[object]) -> None:
    if outcome.failure:
        raise outcome.failure
    if not outcome.has_answer:
        raise typer.Exit(ExitCode.INFEASIBLE)
