"""Wires a plan link by link and recounts it. It shares no counting code with the model."""

from pathlib import Path

from planner.errors import InputError, VerificationError
from planner.results.plan import Plan, load_plan
from planner.results.verifier.accounts import check_accounts
from planner.results.verifier.fit import check_fit
from planner.results.verifier.graph import check_graph
from planner.results.verifier.ports import check_cables, check_cages, plugs_of
from planner.results.verifier.racks import check_racks
from planner.results.wiring import Wiring, wire


def verified_wiring(plan: Plan) -> Wiring:
    """The plan's wiring. Raises ``VerificationError`` with all that is wrong with it."""
    try:
        wiring = wire(plan)
        faults = faults_in(plan, wiring)
    except (ValueError, LookupError, ArithmeticError) as error:
        raise VerificationError([f"the plan cannot be wired: {error}"]) from error
    if faults:
        raise VerificationError(faults)
    return wiring


def load_verified(path: Path) -> Plan:
    """A saved plan may have been edited, so a fault in it is bad input."""
    plan = load_plan(path)
    try:
        if plan.status != "infeasible":
            verified_wiring(plan)
    except VerificationError as error:
        raise InputError(f"{path}: does not add up: {fault}" for fault in error.faults) from None
    return plan


def faults_in(plan: Plan, wiring: Wiring) -> list[str]:
    plugs = plugs_of(wiring)
    faults = [
        *check_cages(plan, wiring, plugs),
        *check_cables(plan, wiring),
        *check_fit(plan, wiring, plugs),
        *check_graph(plan, wiring),
        *check_racks(plan, wiring),
        *check_accounts(plan, wiring, plugs),
    ]
    return list(dict.fromkeys(faults))
