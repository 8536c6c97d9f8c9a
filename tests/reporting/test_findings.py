import io
import re
from pathlib import Path

import pytest
from rich.console import Console

import planner
from planner.reporting.content.study import sensitivity_study
from planner.reporting.excel.comparison_workbook import write_comparison_workbook
from planner.reporting.files import comparison_files, plan_files, study_files
from planner.reporting.terminal.plans import show_comparison, show_plan, show_study
from planner.results.comparison import Comparison, Option
from planner.results.plan import Finding
from planner.results.points import Sensitivity, Swing, point_of
from tests import spreadsheets

SAVED = Path(__file__).parents[1] / "data" / "format-1" / "plan.json"
NOTE, WARNING, ERROR = (
    Finding(code="test", severity=severity, message=f"Mind the {severity}.")
    for severity in ("note", "warning", "error")
)


@pytest.fixture(scope="module")
def saved():
    return planner.load_plan(SAVED)


def having(plan, *findings):
    return plan.model_copy(update={"findings": findings})


def printed(show, subject):
    show(subject, Console(file=(screen := io.StringIO())))
    return screen.getvalue()


def notices_in(text):
    return re.findall(r"(?m)^(?:Error|Warning|Note): .*", text)


def notices_of_each_report(subject, show, files_of, folder):
    """In the terminal, on the page and on the workbook's summary."""
    for path, write in files_of(subject, folder).items():
        write(path)
    page = re.sub("<[^>]*>", "", (folder / "report.html").read_text(encoding="utf-8"))
    summary = spreadsheets.values(next(folder.glob("*.xlsx")))["Summary"]
    texts = printed(show, subject), page, "\n".join(str(cell.value) for cell in summary["A"])
    return [[each for each in notices_in(text) if "Too close to call" not in each] for text in texts]


def test_every_report_of_a_plan_shows_its_findings_with_the_gravest_first(saved, tmp_path):
    shown = notices_of_each_report(having(saved, NOTE, WARNING, ERROR), show_plan, plan_files, tmp_path)
    assert shown == [["Error: Mind the error.", "Warning: Mind the warning.", "Note: Mind the note."]] * 3


def test_an_infeasible_plan_shows_its_findings(saved):
    plan = having(saved, NOTE).model_copy(update={"status": "infeasible", "design": None})
    assert notices_in(printed(show_plan, plan)) == ["Note: Mind the note."]


def test_a_plan_that_was_saved_without_findings_shows_its_warnings(saved):
    assert saved.warnings
    assert notices_in(printed(show_plan, saved)) == [f"Warning: {message}" for message in saved.warnings]


def test_a_comparison_names_the_options_of_each_finding_and_says_a_shared_one_once(saved, tmp_path):
    findings = {"A": (NOTE, WARNING), "B": (NOTE, WARNING), "C": (NOTE, ERROR)}
    comparison = Comparison("Three", [Option(name, having(saved, *own)) for name, own in findings.items()])
    expected = [
        "Error: For C: Mind the error.",
        "Warning: For A and B: Mind the warning.",
        "Note: For every option: Mind the note.",
    ]
    assert notices_of_each_report(comparison, show_comparison, comparison_files, tmp_path) == [expected] * 3


@pytest.mark.parametrize("count", [0, 30, 60])
def test_a_summary_with_many_findings_flows_onto_more_pages_and_no_chart_is_cut(saved, tmp_path, count):
    findings = [NOTE.model_copy(update={"message": f"Mind number {number}."}) for number in range(count)]
    comparison = Comparison("Two", [Option(name, having(saved, *findings)) for name in "AB"])
    write_comparison_workbook(comparison, tmp_path / "a.xlsx")
    summary = spreadsheets.values(tmp_path / "a.xlsx")["Summary"]
    breaks = [each.id for each in summary.row_breaks.brk]
    assert (summary.page_setup.fitToHeight, bool(breaks)) == ((0, True) if count else (None, False))
    assert len(summary._charts) == 2
    for chart in summary._charts:
        assert not [row for row in breaks if chart.anchor._from.row < row <= chart.anchor.to.row]


def test_a_sensitivity_study_shows_the_findings_of_its_plan(saved, tmp_path):
    swing = Swing("Prices", ("low", "high"), (point_of(saved), point_of(saved)))
    study = sensitivity_study(Sensitivity(having(saved, WARNING), [swing], []))
    assert notices_of_each_report(study, show_study, study_files, tmp_path) == [["Warning: Mind the warning."]] * 3
