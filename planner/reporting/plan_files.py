"""The files that a plan is written as."""

from pathlib import Path

from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.reporting.output import Writer, text_writer, write_csv
from planner.reporting.plan_page import plan_page
from planner.results.plan import Plan


def plan_files(plan: Plan, folder: Path) -> dict[Path, Writer]:
    return {
        folder / "plan.json": text_writer(plan.to_json()),
        folder / "bom.csv": lambda path: write_csv(plan.bom, path),
        folder / "plan.xlsx": lambda path: write_plan_workbook(plan, path),
        folder / "report.html": text_writer(plan_page(plan).html()),
    }
