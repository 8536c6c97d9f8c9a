"""The flags that several commands share, with the values that the shell completes for them."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

import planner
from planner.gaps import DEFAULT_GAP

ScenarioFile = Annotated[Path | None, typer.Argument(metavar="[SCENARIO]", help="A scenario file. Flags override it.")]
Catalogs = Annotated[
    list[Path] | None,
    typer.Option(
        "--catalog", metavar="PATH", help="A workbook, CSV file or folder to lay over the catalog. Repeatable."
    ),
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where the files go. [default: reports/<name>]")]


def system_ids() -> list[str]:
    return list(planner.load_catalog().systems)


def _keys() -> list[str]:
    from planner.inputs.scenario.file import KEYS

    return [f"{key}=" for key in KEYS]


class ScenarioFlags(NamedTuple):
    gpus: Annotated[str | None, typer.Option(metavar="N", help="Number of GPUs.")] = None
    system: Annotated[
        str | None,
        typer.Option(metavar="ID", help="GPU system; see 'planner catalog list systems'.", autocompletion=system_ids),
    ] = None
    bandwidth: Annotated[str | None, typer.Option(metavar="400G", help="Least bandwidth for each GPU.")] = None
    power_budget: Annotated[str | None, typer.Option(metavar="300kW", help="Most network power.")] = None
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any scenario key. Repeatable.", autocompletion=_keys),
    ] = None
    prices: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A quote or price list: CSV, XLSX or PDF. Repeatable.")
    ] = None
    catalogs: Catalogs = None
    matches: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own matches; see 'planner quotes'.")] = None
    baseline: Annotated[
        Path | None, typer.Option(metavar="PLAN_JSON", help="An approved plan. The result is a change to it.")
    ] = None


def _share(text: str | float) -> float:
    from planner.inputs.text import units

    try:
        return units.share(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from error


class SolveFlags(NamedTuple):
    solver: Annotated[
        Literal["auto", "highs", "scip"],
        typer.Option(case_sensitive=False, help="The MILP solver; auto is SCIP."),
    ] = "auto"
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="S", help="Seconds for a plan and its reports. The best plan found by then is used."),
    ] = None
    gap: Annotated[
        float,
        typer.Option(
            metavar="SHARE",
            parser=_share,
            show_default=f"{DEFAULT_GAP:.2%}",
            help="How far from the optimum a slow proof under quotes may stop. 0 makes every proof exact.",
        ),
    ] = DEFAULT_GAP


class WorkerFlags(NamedTuple):
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=512, metavar="N", help="Processes to solve in. [default: one for each core]"),
    ] = None
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Solve on this Dask cluster instead.")] = None


class StudyFlags(NamedTuple):
    given: ScenarioFlags
    solve: SolveFlags
    where: WorkerFlags
    scenario_file: ScenarioFile = None
    out: Out = None


_GROUPS = ScenarioFlags, SolveFlags, WorkerFlags, StudyFlags


def _flags_of(taker: Callable[..., object]) -> Iterator[inspect.Parameter]:
    for each in inspect.signature(taker).parameters.values():
        yield from _flags_of(each.annotation) if each.annotation in _GROUPS else [each.replace(kind=each.KEYWORD_ONLY)]


def _hand_to(taker: Callable[..., object], /, **values: object) -> object:
    wanted = inspect.signature(taker).parameters
    groups = {name: _hand_to(each.annotation, **values) for name, each in wanted.items() if each.annotation in _GROUPS}
    return taker(**{name: (values | groups)[name] for name in wanted})


def with_shared_flags(command: Callable[..., None]) -> Callable[..., object]:
    """Shows Typer each group of flags in a command's signature as its fields, and hands the command the group.

    A flag that the command declares after a group takes the place of the group's own of that name.
    """
    spread = wraps(command)(partial(_hand_to, command))
    flags = list({flag.name: flag for flag in _flags_of(command)}.values())
    vars(spread)["__signature__"] = inspect.Signature(flags)
    spread.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return spread
