"""``planner.diff``."""

from os import PathLike
from pathlib import Path

from planner.accounting.diff import diff_of
from planner.errors import InputError
from planner.planning.saved import load_verified
from planner.results.diff import Diff
from planner.results.plan import Plan


def diff(old: Plan | str | PathLike[str], new: Plan | str | PathLike[str]) -> Diff:
    """Says what changed from one plan to another, and why. A path stands for its saved plan. It writes no file.

    Raises ``InputError`` for a file that is no plan, and for a plan that is infeasible.
    """
    return diff_of(_plan(old, "old"), _plan(new, "new"))


def _plan(source: object, role: str) -> Plan:
    if isinstance(source, str | PathLike):
        role = str(source)
        source = load_verified(Path(source))
    if not isinstance(source, Plan):
        raise InputError(f"{role}: must be a plan or the path of one, not {type(source).__name__}")
    if source.totals is None:
        raise InputError(f"{role}: the plan is infeasible, so it orders nothing that could be compared")
    return source
