"""How commands speak: their progress, their files, their errors and their exit codes."""

import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from planner.errors import SettingProblem

if TYPE_CHECKING:
    from rich.console import Console

_MOST_PROBLEMS = 50
# The settings that are another command. Every other one is the flag of its name.
_COMMANDS = {
    "floor_template": "planner new --floor",
    "scenario_template": "planner new --excel",
    "quote_lines": "planner quotes FILE",
    "comparison": "planner compare",
}


class ExitCode(IntEnum):
    FAULT = 1
    BAD_INPUT = 2
    INFEASIBLE = 3
    OUT_OF_TIME = 4


def with_its_flag(problem: str) -> str:
    if isinstance(problem, SettingProblem):
        return problem.calling_it(_COMMANDS.get(problem.setting) or f"--{problem.setting.replace('_', '-')}")
    return problem


def fail(code: ExitCode, *problems: str) -> NoReturn:
    for problem in problems[:_MOST_PROBLEMS]:
        typer.echo(f"Error: {with_its_flag(problem)}", err=True)
    if len(problems) > _MOST_PROBLEMS:
        typer.echo(f"... and {len(problems) - _MOST_PROBLEMS:,} more", err=True)
    sys.exit(code)


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    screen = Console(stderr=stderr, highlight=False, markup=False)
    if not screen.is_terminal:
        screen.width = max(screen.width, 130)
    return screen


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Shows the current step on standard error: in place on a terminal, or as a line now and then in a log."""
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
    from rich.live import Live

    # A spinner would need a thread, beside which no search can be forked to another core.
    with Live(Text("Planning..."), console=screen, auto_refresh=False, transient=True) as line:
        yield lambda step: line.update(Text(f"{step}..."), refresh=True)


def show_written(paths: Collection[Path]) -> None:
    if paths:
        typer.echo(f"Wrote {', '.join(map(str, paths))}")
