"""Plan the network of a GPU cluster. The names in ``__all__`` are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from planner.api import audit, compare, diff, negotiate, plan, size, survey
    from planner.errors import InputError, OutOfTimeError
    from planner.inputs.catalog.tables import load_catalog
    from planner.inputs.scenario.file import load_scenario
    from planner.results.plan import Plan
    from planner.storage.plans import load_plan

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
    "load_catalog": "planner.inputs.catalog.tables",
    "load_plan": "planner.storage.plans",
    "load_scenario": "planner.inputs.scenario.file",
    **dict.fromkeys(("audit", "compare", "diff", "negotiate", "plan", "size", "survey"), "planner.api"),
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `planner --help` does not wait for the solvers.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'planner' has no attribute {name!r}")
