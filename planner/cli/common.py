"""Helpers that several commands share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from planner.cli.flags import SolveFlags, WorkerFlags
from planner.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

    from planner.inputs.catalog.tables import Catalog
    from planner.optimise.question import Effort
    from planner.studies.journal import Journal
    from planner.studies.runner import Runner

_MOST_PROBLEMS = 50


class ExitCode(IntEnum):
    FAULT = 1
    BAD_INPUT = 2
    INFEASIBLE = 3
    OUT_OF_TIME = 4


def complain(problems: list[str]) -> None:
    for problem in problems[:_MOST_PROBLEMS]:
        typer.echo(f"Error: {problem}", err=True)
    if len(problems) > _MOST_PROBLEMS:
        typer.echo(f"... and {len(problems) - _MOST_PROBLEMS:,} more", err=True)


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    screen = Console(stderr=stderr, highlight=False, markup=False)
    if not screen.is_terminal:
        screen.width = max(screen.width, 130)
    return screen


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Shows the current step on standard error: as a spinner on a terminal, or as a line now and then in a log."""
    import time

    from rich.text import Text

    screen, shown_at = console(stderr=True), time.monotonic()

    def log(step: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 5:
            shown_at = time.monotonic()
            screen.print(Text(f"{step}..."))

    if not screen.is_terminal:
        yield log
        return
    with screen.status("Planning") as status:
        yield lambda step: status.update(Text(step))


def effort_of(solve: SolveFlags, report: Callable[[str], None], since: float) -> "Effort":
    from dataclasses import replace

    from planner.planning.planning import effort_for

    return replace(effort_for(solve.solver.value, solve.time_limit, since), progress=report)


@contextmanager
def running(
    catalog: "Catalog", solve: SolveFlags, where: WorkerFlags, journal: "Journal | None" = None
) -> Iterator["Runner"]:
    from planner.studies.journal import Journal
    from planner.studies.runner import Runner

    if where.workers and where.scheduler:
        raise InputError("--workers: is for this machine, so it does not go with --scheduler")
    with (
        progress() as report,
        Runner(catalog, solve.solver.value, solve.time_limit, report, *where, journal or Journal()) as runner,
    ):
        yield runner


def assignment(text: str, flag: str) -> tuple[str, str]:
    key, sign, value = text.partition("=")
    if not (sign and key.strip()):
        raise InputError(f"{flag}: '{text}' is not KEY=VALUE, such as cluster.gpus=4096")
    return key.strip(), value.strip()


def report_folder(out: Path | None, *names: str) -> Path:
    from planner.reporting.output import folder_name

    return out or Path("reports") / "-".join(map(folder_name, names))


def show_written(paths: Iterable[Path]) -> None:
    typer.echo(f"Wrote {', '.join(map(str, paths))}")
