"""The files that a plan, a comparison, a study, an audit and a survey are written as."""

import io
from functools import cache, partial
from pathlib import Path

import pandas as pd

from planner.accounting.comparison import Comparison
from planner.cores import side_by_side, usable_cores
from planner.reporting.content.fabrics import is_phased
from planner.reporting.content.scope import WHOLE_CLUSTER
from planner.reporting.content.study import Study
from planner.reporting.excel.audit_workbook import write_audit_workbook
from planner.reporting.excel.comparison_workbook import write_comparison_workbook
from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.reporting.excel.study_workbook import write_study_workbook
from planner.reporting.excel.survey_workbook import write_survey_workbook
from planner.reporting.exports.standing_links import standing_links
from planner.reporting.html.reports import (
    audit_page,
    comparison_page,
    levelling_page,
    plan_page,
    study_page,
    survey_page,
)
from planner.reporting.output import Writer, folder_name, text_writer, write_csv
from planner.results.audit import Audit, Levelling
from planner.results.plan import Plan
from planner.results.survey import Survey


def plan_files(plan: Plan, folder: Path) -> dict[Path, Writer]:
    contents = cache(partial(_contents, plan))

    def writer(name: str) -> Writer:
        return lambda path: path.write_bytes(contents()[name])

    bom = plan.bom
    phases = bom.groupby("phase") if is_phased(plan) else ()
    return {
        folder / "plan.json": writer("plan.json"),
        folder / "bom.csv": partial(write_csv, bom),
        folder / "plan.xlsx": writer("plan.xlsx"),
        folder / "report.html": writer("report.html"),
        **{folder / f"bom-phase-{phase}.csv": partial(write_csv, own) for phase, own in phases},
    }


def _contents(plan: Plan) -> dict[str, bytes]:
    """The three files that take longest, made side by side."""

    def workbook() -> bytes:
        write_plan_workbook(plan, content := io.BytesIO())
        return content.getvalue()

    makers = {
        "plan.xlsx": workbook,
        "report.html": lambda: plan_page(plan).html().encode(),
        "plan.json": lambda: plan.to_json().encode(),
    }
    return dict(zip(makers, side_by_side(list(makers.values()), usable_cores()), strict=True))


def comparison_files(comparison: Comparison, folder: Path) -> dict[Path, Writer]:
    plans = {
        folder / f"{number}-{folder_name(option.name)}.json": text_writer(option.plan.to_json())
        for number, option in enumerate(comparison.ranking, 1)
    }
    return {
        folder / "comparison.xlsx": lambda path: write_comparison_workbook(comparison, path),
        folder / "report.html": text_writer(comparison_page(comparison).html()),
    } | plans


def study_files(study: Study, folder: Path) -> dict[Path, Writer]:
    table = pd.DataFrame(study.listing.rows, columns=study.listing.headings)
    if WHOLE_CLUSTER in table:  # last, for programs that read the other columns by their places
        table[WHOLE_CLUSTER] = table.pop(WHOLE_CLUSTER)
    return {
        folder / f"{study.stem}.xlsx": partial(write_study_workbook, study),
        folder / f"{study.stem}.csv": partial(write_csv, table),
        folder / "report.html": text_writer(study_page(study).html()),
    }


def audit_files(audits: list[Audit], levelling: Levelling | None, folder: Path) -> dict[Path, Writer]:
    plans: dict[Path, Writer] = {}
    for number, audit in enumerate(audits, 1):
        if audit.plan:
            name = f"{number}-{folder_name(audit.plan.scenario.name)}.json" if levelling else "plan.json"
            plans[folder / name] = text_writer(audit.plan.to_json())
    return {
        folder / "audit.json": text_writer((levelling or audits[0]).to_json()),
        folder / "audit.xlsx": partial(write_audit_workbook, audits, levelling),
        folder / "report.html": text_writer((levelling_page(levelling) if levelling else audit_page(audits[0])).html()),
        **plans,
    }


def survey_files(survey: Survey, folder: Path) -> dict[Path, Writer]:
    return {
        folder / "survey.json": text_writer(survey.to_json()),
        folder / "survey.xlsx": partial(write_survey_workbook, survey),
        folder / "survey-links.csv": partial(write_csv, standing_links(survey.dump)),
        folder / "report.html": text_writer(survey_page(survey).html()),
    }
