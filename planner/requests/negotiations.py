"""The request for the prices at which offers would win."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from planner.requests.reading import Inputs, read_scenario
from planner.requests.running import Caller, Outcome, Request, Solving
from planner.results.negotiation import Negotiation

if TYPE_CHECKING:
    from planner.reporting.output import Writer


@dataclass(frozen=True, kw_only=True)
class NegotiationOutcome(Outcome[Negotiation]):
    with_targets: bool

    def _reports(self, folder: Path) -> "dict[Path, Writer]":
        from planner.reporting.negotiation_files import negotiation_files

        return negotiation_files(self.result, folder, self.with_targets)

    def is_for_a_supplier(self, report: Path) -> bool:
        """A target price discloses the best offer."""
        return report.name.startswith("feedback-") and not self.with_targets

    def headline(self) -> str:
        from planner.reporting.content.negotiation import headline

        return headline(self.result) if self.has_answer else "No design meets this scenario."

    def reasons(self) -> list[str]:
        return list(self.result.reasons)


@dataclass(frozen=True)
class NegotiateRequest(Request[NegotiationOutcome]):
    """``targets`` puts target prices on the suppliers' feedback sheets, which discloses the best offer."""

    inputs: Inputs
    solving: Solving = field(default_factory=Solving)
    targets: bool = False

    def carry_out(self, caller: Caller) -> NegotiationOutcome:
        scenario, catalog, files = read_scenario(self.inputs)
        from planner.negotiating.negotiation import make_negotiation

        result = make_negotiation(
            scenario, catalog, self.solving.options(caller, "planner.reporting.negotiation_files")
        )
        return NegotiationOutcome(
            result=result,
            with_targets=self.targets,
            inputs=files,
            names=[result.name, "negotiation"],
            has_answer=result.status != "infeasible",
            is_cut_short=_is_cut_short(result),
        )


def _is_cut_short(negotiation: Negotiation) -> bool:
    suppliers = negotiation.suppliers
    return (
        negotiation.status == "feasible"
        or any(offer.outcome == "out of time" for part in negotiation.parts for offer in part.offers)
        or any(supplier.outcome == "out of time" for supplier in suppliers)
        or any(supplier.walk_away and supplier.walk_away.status == "out of time" for supplier in suppliers)
    )
