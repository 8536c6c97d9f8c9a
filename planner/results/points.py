"""What studies find: many solves, each boiled down to a point."""

from typing import Literal, NamedTuple

from planner.inputs.fields import Frozen
from planner.inputs.scenario.schema import Scenario
from planner.results.plan import Finding, Line, Plan, gpus_of, switches_of

Failure = Literal["bad input", "out of time", "fault"]


class Point(Frozen):
    """One solve. Without a design it has only a ``note`` that says why."""

    status: Literal["optimal", "feasible", "infeasible", "failed"]
    failure: Failure | None = None
    note: str = ""
    design: str = ""
    currency: str = ""
    gpus: int | None = None
    switches: int | None = None
    objective: float | None = None
    capex: float | None = None
    cluster_capex: float | None = None
    tco: float | None = None
    network_power_w: float | None = None
    findings: tuple[Finding, ...] = ()
    # The ids of the parts that it orders and that no manufacturer is known to sell.
    unconfirmed: tuple[str, ...] = ()

    @property
    def kilowatts(self) -> float | None:
        return None if self.network_power_w is None else self.network_power_w / 1000

    @property
    def capex_per_gpu(self) -> float | None:
        return self.capex and self.gpus and self.capex / self.gpus

    def trade_against(self, cheaper: "Point") -> tuple[float, float]:
        """How much more this one costs, and the kW that it saves."""
        return (self.objective or 0) - (cheaper.objective or 0), (cheaper.kilowatts or 0) - (self.kilowatts or 0)


def unconfirmed_lines(plan: Plan, asked: Scenario) -> list[Line]:
    """The plan's unconfirmed parts that the scenario, as it was asked, does not let in."""
    if "unconfirmed" in asked.fabric.include:
        return []
    named = asked.fabric.named_switches.union(*(network.switches for network in asked.networks.values()))
    return [line for line in plan.lines if line.ordered and line.availability == "unconfirmed" and line.id not in named]


def point_of(plan: Plan) -> Point:
    design, totals = plan.design, plan.totals
    if design is None or totals is None:
        return Point(status=plan.status, note=" ".join(plan.reasons))
    return Point(
        status=plan.status,
        note=""
        if plan.status == "optimal"
        else next(each.message for each in plan.findings if each.code == "time-limit"),
        design=design.choice,
        currency=plan.scenario.finance.currency,
        gpus=gpus_of(plan),
        switches=switches_of(plan.lines),
        objective=plan.solver.objective,
        capex=totals.capex,
        cluster_capex=totals.cluster_capex,
        tco=totals.tco,
        network_power_w=totals.network_power_w,
        findings=plan.findings,
        unconfirmed=tuple(
            dict.fromkeys(line.id for line in plan.lines if line.ordered and line.availability == "unconfirmed")
        ),
    )


class Sweep(NamedTuple):
    """The first key varies fastest."""

    scenario: Scenario
    keys: list[str]
    points: list[tuple[tuple[str, ...], Point]]


class Frontier(NamedTuple):
    """The plans from the cheapest to the one with the least power. ``missed`` are the budgets that gave no plan."""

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


class Sensitivity(NamedTuple):
    """The widest swing comes first."""

    plan: Plan
    swings: list[Swing]
    break_evens: list[BreakEven]
