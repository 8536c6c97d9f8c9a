"""What a review of a plan found."""

from typing import Literal

from planner.inputs.fields import Frozen

Severity = Literal["error", "warning", "note"]


class Finding(Frozen):
    """``code`` is stable, for programs. ``message`` says what is so, and what to do about it."""

    code: str
    severity: Severity
    message: str
