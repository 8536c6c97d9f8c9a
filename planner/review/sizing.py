"""What a buyer should know about a size that the planner chose. docs/findings.md lists the codes."""

from collections.abc import Iterator

from planner.results.plan import Finding, Severity
from planner.results.sizing import Sizing

SEVERITIES: dict[str, Severity] = {
    "size-not-proven": "warning",
    "gpus-replaced": "note",
}


def review_size(sizing: Sizing | None, given_gpus: int | None) -> list[Finding]:
    """``sizing`` is ``None`` if no size fits."""
    return [Finding(code=code, severity=SEVERITIES[code], message=text) for code, text in _messages(sizing, given_gpus)]


def _messages(sizing: Sizing | None, given_gpus: int | None) -> Iterator[tuple[str, str]]:
    if given_gpus is not None:
        found = f"the largest that fits, {sizing.gpus:,}" if sizing else "the smallest, as none fits"
        yield "gpus-replaced", f"The scenario's GPU count (cluster.gpus) of {given_gpus:,} was replaced by {found}."
    if sizing is None:
        return
    if sizing.ruled_out_gpus:
        yield (
            "size-not-proven",
            f"{sizing.gpus:,} GPUs fit, and no larger size up to {sizing.ruled_out_gpus:,} does. The sizes from there to "
            f"{sizing.bound_gpus:,} were not tried, as each needs a search of its own. A long time limit tries them.",
        )
    elif not sizing.proven:
        yield (
            "size-not-proven",
            f"The time limit passed before every larger size was ruled out. {sizing.gpus:,} GPUs fit, and more than "
            f"{sizing.bound_gpus:,} do not. Raise the time limit to settle the sizes between.",
        )
