"""The flags that several commands share."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from planner.cli import completion


class Solver(StrEnum):
    highs = "highs"
    scip = "scip"


ScenarioFile = Annotated[Path | None, typer.Argument(metavar="[SCENARIO]", help="A scenario file. Flags override it.")]
Gpus = Annotated[str | None, typer.Option(metavar="N", help="Number of GPUs.")]
System = Annotated[
    str | None,
    typer.Option(
        metavar="ID", help="GPU system; see 'planner catalog list systems'.", autocompletion=completion.systems
    ),
]
Bandwidth = Annotated[str | None, typer.Option(metavar="400G", help="Least bandwidth for each GPU.")]
PowerBudget = Annotated[str | None, typer.Option(metavar="300kW", help="Most network power.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Any scenario key. Repeatable.", autocompletion=completion.keys),
]
Catalogs = Annotated[
    list[Path] | None,
    typer.Option(
        "--catalog", metavar="PATH", help="A workbook, CSV file or folder to lay over the catalog. Repeatable."
    ),
]
Prices = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="A quote or price list, CSV or XLSX. Repeatable.")
]
SolverChoice = Annotated[Solver, typer.Option(case_sensitive=False, help="The MILP solver.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="S", help="Seconds for a plan, after which the best so far is taken.")
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=512, metavar="N", help="Processes to solve in. [default: one for each core]")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Solve on this Dask cluster instead.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where the files go. [default: reports/<name>]")]


class ScenarioFlags(NamedTuple):
    gpus: Gpus = None
    system: System = None
    bandwidth: Bandwidth = None
    power_budget: PowerBudget = None
    settings: Settings = None
    prices: Prices = None
    catalogs: Catalogs = None


class SolveFlags(NamedTuple):
    solver: SolverChoice = Solver.highs
    time_limit: TimeLimit = None


class WorkerFlags(NamedTuple):
    workers: Workers = None
    scheduler: Scheduler = None


def with_shared_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each group of flags in a command's signature as its fields, and hands the command the group."""
    parameters = inspect.signature(command).parameters.values()
    groups = {
        each.name: each.annotation for each in parameters if each.annotation in (ScenarioFlags, SolveFlags, WorkerFlags)
    }

    @wraps(command)
    def spread(**values: Any) -> None:
        grouped = {name: group(*(values.pop(field) for field in group._fields)) for name, group in groups.items()}
        command(**values, **grouped)

    fields = [
        field.replace(kind=field.KEYWORD_ONLY)
        for each in parameters
        for field in (inspect.signature(each.annotation).parameters.values() if each.name in groups else [each])
    ]
    vars(spread)["__signature__"] = inspect.Signature(fields)
    spread.__annotations__ = {field.name: field.annotation for field in fields}
    return spread
