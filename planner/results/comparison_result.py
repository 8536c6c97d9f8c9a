"""A comparison as programs get it: from ``planner compare --json`` and from ``planner.compare``."""

import json
from typing import Literal

from pydantic import Field

from planner.inputs.fields import Frozen
from planner.inputs.scenario.schema import Objective
from planner.results.plan import Plan, Totals


class OptionResult(Frozen):
    """One option. Without a plan it has no ``totals``, and its ``note`` says why."""

    name: str
    # What the reports call it.
    label: str
    status: Literal["optimal", "feasible", "infeasible", "out of time"]
    # It is false for a sole award that lacks hardware.
    complete: bool
    can_win: bool
    note: str = ""
    # Catalog ids.
    lacks: tuple[str, ...] = ()
    needs_unconfirmed: tuple[str, ...] = ()
    # The technology within which its optics are compared.
    group: str = ""
    design: str | None = None
    # The currency of its totals, which are those of its plan.
    currency: str | None = None
    totals: Totals | None = None
    # The chance that it costs least of the options of its group that can win.
    chance_cheapest: float | None = None
    plan: Plan | None = Field(default=None, exclude=True, repr=False)


class BreakEvenResult(Frozen):
    label: str
    value: float | None
    sentence: str


class ComparisonResult(Frozen):
    """The options come best first. Those that cannot win follow, and those with no plan come last."""

    title: str
    verdict: str
    objective: Objective
    # The name of the best option, if any can win.
    winner: str | None
    options: tuple[OptionResult, ...]
    break_evens: tuple[BreakEvenResult, ...] = ()
    warnings: tuple[str, ...] = ()

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"
