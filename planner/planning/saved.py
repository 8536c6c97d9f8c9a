"""Opens a saved plan and verifies it. Opening one uses the cost model, which the verifier itself must not import."""

from pathlib import Path

from planner.errors import InputError, VerificationError
from planner.results.plan import Plan
from planner.storage.plans import load_plan
from planner.verifier import verify


def load_verified(path: Path) -> Plan:
    """Loads a saved plan and verifies it. A saved plan may have been edited, so a fault in it is bad input."""
    plan = load_plan(path)
    try:
        if plan.status != "infeasible":
            verify(plan, is_saved=True)
    except VerificationError as error:
        raise InputError(f"{path}: does not add up: {fault}" for fault in error.faults) from None
    return plan
