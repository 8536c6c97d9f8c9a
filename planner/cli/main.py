"""The ``planner`` command. Commands import what they need when they run, so that ``--help`` is quick."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

import planner
from planner.cli import audit, catalog, diff, export, negotiate, new, plan, quotes, serve, size, study_commands, survey
from planner.cli.common import ExitCode, fail
from planner.errors import (
    InputError,
    OutOfTimeError,
    SolverError,
    UnsolvedPointsError,
    VerificationError,
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    plan.plan,
    size.size,
    quotes.quotes,
    negotiate.negotiate,
    audit.audit,
    survey.survey,
    *study_commands.COMMANDS,
    diff.diff,
    export.export,
    new.new,
    serve.serve,
):
    app.command()(command)
app.add_typer(catalog.app, name="catalog")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"fabric-planner {planner.__version__}")
        raise typer.Exit


@app.callback()
def _planner(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Plan the network of a GPU cluster: a proven cheapest design, a bill of materials and Excel reports."""


def run(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="planner")
    except InputError as error:
        fail(ExitCode.BAD_INPUT, *error.problems)
    except OutOfTimeError as error:
        fail(ExitCode.OUT_OF_TIME, f"{error}; raise --time-limit")
    except SolverError as error:
        fail(ExitCode.FAULT, f"{error}; try --solver {error.other}")
    except UnsolvedPointsError as error:
        fail(ExitCode.FAULT, str(error))
    except VerificationError as error:
        verdict = "the plan failed verification, so nothing was written. This is a fault in the planner:"
        fail(ExitCode.FAULT, verdict, *error.faults)


def _keep_solvers_off_stdout() -> None:
    """HiGHS now and then prints a line of its own, which would break the JSON in a pipe."""
    own = os.fdopen(os.dup(1), "w", buffering=1, encoding=sys.stdout.encoding)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.stdout = own


def _leave(exit_code: int) -> None:
    """Ends the process without taking the interpreter apart.

    That takes a thirtieth of a plan's time, and crashes HiGHS if it is still running: it cannot be stopped.
    """
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(exit_code)


def main() -> None:
    if sys.stdout and not sys.stdout.isatty():
        _keep_solvers_off_stdout()
    # No array here is large enough for threads, and starting them delays the import of NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The search makes many long-lived objects, and collecting among them costs a fifth of the run.
    gc.set_threshold(1_000_000, 50, 50)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console that lacks a character must not stop the run
    # Registered first, so that it comes after the libraries' own clean-up.
    exit_code = [int(ExitCode.FAULT)]
    atexit.register(lambda: _leave(*exit_code))
    try:
        run()
    except SystemExit as stop:
        exit_code[0] = int(stop.code or 0)
