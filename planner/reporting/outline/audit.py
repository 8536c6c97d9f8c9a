"""The report of one audit, or of several side by side."""

from planner.reporting.content import audit as audit_content
from planner.reporting.content.audit_decision import audit_decision, levelling_decision
from planner.reporting.content.blocks import (
    Paragraph,
)
from planner.reporting.outline.report import (
    ASSUMPTIONS,
    ENGINEERING,
    ORDER,
    REASONS,
    TO_DECIDE,
    Block,
    Report,
    assembled,
    decisions,
    notes,
)
from planner.results.audit import Audit, Levelling


def _audit_sections(audit: Audit) -> list[tuple[str, list[Block]]]:
    notices = audit_content.notices(audit)
    return [
        (ORDER, [Paragraph(audit_content.headline(audit))]),
        (TO_DECIDE, decisions(notices)),
        (REASONS, [audit_content.bridge(audit)]),
        (ENGINEERING, [audit_content.designs(audit)]),
        (ASSUMPTIONS, list(notes(notices))),
    ]


def audit_report(audit: Audit) -> Report:
    return assembled(audit_decision(audit), _audit_sections(audit))


def levelling_report(levelling: Levelling) -> Report:
    ranking: list[Block] = [Paragraph(audit_content.levelling_lead(levelling)), audit_content.ranking(levelling)]
    sections = [("The ranking", ranking)]
    for audit in levelling.audits:
        sections.append((audit.file, [block for _, blocks in _audit_sections(audit) for block in blocks]))
    return assembled(levelling_decision(levelling), sections)
