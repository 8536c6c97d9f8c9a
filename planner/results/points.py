"""What studies find: many solves, each boiled down to a point."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from planner.inputs.fields import Frozen
from planner.inputs.scenario.schema import Scenario
from planner.results.plan import Plan, gpus_of


class Point(Frozen):
    """One solve. Without a design it has only a ``note`` that says why."""

    status: Literal["optimal", "feasible", "infeasible", "failed"]
    failure: Literal["bad input", "out of time", "fault"] | None = None
    note: str = ""
    design: str = ""
    currency: str = ""
    gpus: int | None = None
    switches: int | None = None
    objective: float | None = None
    capex: float | None = None
    tco: float | None = None
    network_power_w: float | None = None


def point_of(plan: Plan) -> Point:
    design, totals = plan.design, plan.totals
    if design is None or totals is None:
        return Point(status=plan.status, note=" ".join(plan.reasons))
    return Point(
        status=plan.status,
        note="" if plan.status == "optimal" else plan.warnings[0],
        design=design.choice,
        currency=plan.scenario.finance.currency,
        gpus=gpus_of(plan),
        switches=sum(line.installed for line in plan.lines if line.category == "switch"),
        objective=plan.solver.objective,
        capex=totals.capex,
        tco=totals.tco,
        network_power_w=totals.network_power_w,
    )


@dataclass(frozen=True)
class Sweep:
    """The first key varies fastest."""

    scenario: Scenario
    keys: list[str]
    points: list[tuple[tuple[str, ...], Point]]


@dataclass(frozen=True)
class Frontier:
    """From the cheapest plan to the least power. ``missed`` are the budgets that gave no plan."""

    scenario: Scenario
    points: list[Point]
    missed: list[Point]


class BreakEven(NamedTuple):
    label: str
    value: float | None
    sentence: str


class Swing(NamedTuple):
    factor: str
    settings: tuple[str, str]
    cases: tuple[Point, Point]


@dataclass(frozen=True)
class Sensitivity:
    """The widest swing comes first."""

    plan: Plan
    swings: list[Swing]
    break_evens: list[BreakEven]
