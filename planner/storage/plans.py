"""Opens a saved plan."""

from os import PathLike

from planner.results.plan import Plan
from planner.storage.ranges import with_missing_ranges
from planner.storage.reading import read_plan


def load_plan(path: str | PathLike[str]) -> Plan:
    """Reads a saved ``plan.json``."""
    return with_missing_ranges(read_plan(path))
