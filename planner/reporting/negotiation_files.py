"""The files that a negotiation is written as."""

from functools import partial
from pathlib import Path

from planner import phrases
from planner.reporting.content.feedback import feedback_for
from planner.reporting.excel.negotiation_workbook import write_feedback_workbook, write_negotiation_workbook
from planner.reporting.html.page import Page
from planner.reporting.outline.negotiation import negotiation_report
from planner.reporting.output import Writer, folder_name, text_writer
from planner.results.negotiation import Negotiation


def negotiation_files(negotiation: Negotiation, folder: Path, with_targets: bool) -> dict[Path, Writer]:
    files: dict[Path, Writer] = {
        folder / "negotiation.json": text_writer(negotiation.to_json()),
        folder / "negotiation.xlsx": partial(write_negotiation_workbook, negotiation),
        folder / "report.html": text_writer(Page.of_report(negotiation_report(negotiation)).html()),
    }
    stems: set[str] = set()
    # By name, so that a file stays with its supplier when the award changes.
    for supplier in sorted(negotiation.suppliers, key=lambda supplier: supplier.name):
        if supplier.parts_quoted:
            stem = phrases.untaken(f"feedback-{folder_name(supplier.name)}", stems.__contains__, "{}-{}")
            stems.add(stem)
            feedback = feedback_for(supplier, negotiation, with_targets)
            files[folder / f"{stem}.xlsx"] = partial(write_feedback_workbook, feedback)
    return files
