"""Alternatives that rest on unconfirmed parts or port modes, and what to ask suppliers for them."""

from planner import phrases
from planner.optimise.problem import Problem
from planner.planning.alternative_finder import AlternativeFinder
from planner.results.plan import Alternative


def on_unconfirmed_parts(finder: AlternativeFinder, none: Alternative, wider: Problem) -> Alternative:
    """Prices an alternative that has no design on confirmed parts, if ``wider`` has one."""
    alternative = finder.priced(none.kind, none.label, wider, none.note)
    return with_what_to_ask(alternative, wider) or alternative


def with_what_to_ask(alternative: Alternative, wider: Problem) -> Alternative | None:
    """Gives the alternative with a note of all that needs confirmation, or ``None`` if nothing does."""
    costs = wider.space.costs
    parts = {costs.catalog.parts[part]: units for part, units in alternative.ordered.items()}
    asks = [
        f"{units:,} x {part.name} ({part.id})"
        for part, units in parts.items()
        if costs.availability(part) == "unconfirmed"
    ]
    notes = [finding.message for finding in alternative.findings if finding.code == "port-mode-unconfirmed"]
    if asks:
        notes.insert(0, f"It needs unconfirmed parts, so ask suppliers to quote {phrases.series(asks)}.")
    if not notes:
        return None
    said = "part-unconfirmed", "port-mode-unconfirmed", "not-quoted"
    findings = tuple(finding for finding in alternative.findings if finding.code not in said)
    return alternative.model_copy(update={"note": " ".join([*notes, alternative.note]).strip(), "findings": findings})
