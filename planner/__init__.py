"""Plan the network of a GPU cluster. The names in ``__all__`` are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from planner.auditing.audit import audit
    from planner.comparing import compare
    from planner.diffing import diff
    from planner.errors import InputError, OutOfTimeError
    from planner.inputs.catalog.tables import load_catalog
    from planner.inputs.scenario.file import load_scenario
    from planner.negotiating.negotiation import negotiate
    from planner.planning.planning import plan
    from planner.planning.sizing.size import size
    from planner.results.plan import Plan
    from planner.storage.plans import load_plan
    from planner.surveying.survey import survey

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "OutOfTimeError",
    "Plan",
    "audit",
    "compare",
    "diff",
    "load_catalog",
    "load_plan",
    "load_scenario",
    "negotiate",
    "plan",
    "size",
    "survey",
]

_HOMES = {
    "InputError": "planner.errors",
    "OutOfTimeError": "planner.errors",
    "Plan": "planner.results.plan",
    "audit": "planner.auditing.audit",
    "compare": "planner.comparing",
    "diff": "planner.diffing",
    "load_catalog": "planner.inputs.catalog.tables",
    "load_plan": "planner.storage.plans",
    "load_scenario": "planner.inputs.scenario.file",
    "negotiate": "planner.negotiating.negotiation",
    "plan": "planner.planning.planning",
    "size": "planner.planning.sizing.size",
    "survey": "planner.surveying.survey",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `planner --help` does not wait for the solvers.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'planner' has no attribute {name!r}")
