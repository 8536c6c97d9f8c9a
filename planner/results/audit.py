"""What an audit finds in a supplier's bill of materials, and the ``audit.json`` that holds it."""

import json
from typing import Literal

from pydantic import Field

from planner.inputs.fields import Frozen
from planner.results.design import Design
from planner.results.plan import Finding, Plan, Totals

AUDIT_FORMAT = 1
Verdict = Literal["buildable", "incomplete", "undecided", "unusable"]
LineVerdict = Literal[
    "needed", "short", "surplus", "unusable", "unmatched", "charged", "set aside", "optional", "undecided"
]


class AuditFinding(Finding):
    """A finding, with the places of the lines that it is about, their units and their money, and what to ask the
    supplier.
    """

    lines: tuple[str, ...] = ()
    quantity: int | None = None
    amount: float | None = None
    question: str = ""


class Quantity(Frozen):
    id: str
    quantity: int
    description: str
    amount: float


class AuditedLine(Frozen):
    """One line of an audited BOM. Money is in the audit's currency. ``networks`` are those that use its part."""

    where: str
    number: str
    description: str
    quantity: int | None
    unit_price: float | None
    amount: float | None
    id: str = ""
    networks: tuple[str, ...] = ()
    verdict: LineVerdict
    remark: str = ""
    suggestions: tuple[str, ...] = ()


class Figures(Frozen):
    label: str
    capex: float
    tco: float
    network_power_w: float
    # Whether it is a sum, rather than a step between two sums.
    is_sum: bool = False


class Audit(Frozen):
    """The result of an audit.

    ``design`` and ``corrected`` are those of the BOM's completion, and ``best`` is the optimum at its prices.
    """

    format: int = AUDIT_FORMAT
    file: str
    name: str
    currency: str
    verdict: Verdict
    # The places of what was not read or counted, and may hold parts that seem missing.
    undecided_on: tuple[str, ...] = ()
    findings: tuple[AuditFinding, ...]
    missing: tuple[Quantity, ...] = ()
    surplus: tuple[Quantity, ...] = ()
    unmatched: tuple[AuditedLine, ...]
    set_aside: float
    design: Design | None = None
    corrected: Totals | None = None
    best: Totals | None = None
    best_design: Design | None = None
    # From the BOM as quoted, through the corrected one, to the best.
    bridge: tuple[Figures, ...] = ()
    lines: tuple[AuditedLine, ...]
    # The corrected design.
    plan: Plan | None = Field(default=None, exclude=True, repr=False)

    @property
    def sums(self) -> list[Figures]:
        return [each for each in self.bridge if each.is_sum]

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"


class Levelled(Frozen):
    """One of several BOMs, completed to the same scope as the others."""

    file: str
    verdict: Verdict
    quoted: float
    capex: float | None = None
    # This includes the GPU systems.
    cluster_capex: float | None = None
    tco: float | None = None
    network_power_w: float | None = None
    design: str = ""


class Levelling(Frozen):
    format: int = AUDIT_FORMAT
    ranking: tuple[Levelled, ...]
    note: str
    audits: tuple[Audit, ...]

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"
