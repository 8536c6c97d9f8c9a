import html
import io
import re
from pathlib import Path

import pytest
from rich.console import Console

import planner
from planner.accounting.comparison import Comparison, Option
from planner.reporting.content.study import frontier_study, sensitivity_study, sweep_study
from planner.reporting.excel.rfq import write_rfq
from planner.reporting.excel.study_workbook import write_study_workbook
from planner.reporting.files import comparison_files, plan_files, study_files
from planner.reporting.terminal.plans import show_comparison, show_plan, show_study
from planner.results.plan import NEEDS_UNCONFIRMED, Alternative, Finding
from planner.results.points import Frontier, Sensitivity, Sweep, Swing, point_of
from tests import spreadsheets
from tests.support import edited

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
    """In the terminal, on the page and in the workbook."""
    for path, write in files_of(subject, folder).items():
        write(path)
    page = re.sub("<[^>]*>", "", (folder / "report.html").read_text(encoding="utf-8"))
    texts = printed(show, subject), page, spreadsheets.text_of(*spreadsheets.values(next(folder.glob("*.xlsx"))))
    return [[each for each in notices_in(text) if "Too close to call" not in each] for text in texts]


def test_every_report_of_a_plan_shows_its_findings_with_the_gravest_first(saved, tmp_path):
    shown = notices_of_each_report(having(saved, NOTE, WARNING, ERROR), show_plan, plan_files, tmp_path)
    expected = ["Error: Mind the error.", "Warning: Mind the warning.", "Note: Mind the note."]
    assert shown == [expected[:2], expected, expected]
    assert "The report lists 1 assumption." in printed(show_plan, having(saved, NOTE))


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
    assert notices_of_each_report(comparison, show_comparison, comparison_files, tmp_path) == [
        expected[:2],
        expected,
        expected,
    ]


@pytest.mark.parametrize("count", [0, 30, 60])
def test_a_summary_with_many_findings_flows_onto_more_pages_and_no_chart_is_cut(saved, tmp_path, count):
    findings = [NOTE.model_copy(update={"message": f"Mind number {number}."}) for number in range(count)]
    points = [((year,), point_of(having(saved, *findings))) for year in "12"]
    write_study_workbook(sweep_study(Sweep(saved.scenario, ["years"], points)), tmp_path / "a.xlsx")
    summary = spreadsheets.values(tmp_path / "a.xlsx")["Summary"]
    breaks = [each.id for each in summary.row_breaks.brk]
    assert (summary.page_setup.fitToHeight, bool(breaks)) == ((0, True) if count else (None, False))
    assert summary._charts
    for chart in summary._charts:
        assert not [row for row in breaks if chart.anchor._from.row < row <= chart.anchor.to.row]


def test_a_sensitivity_study_shows_the_findings_of_its_plan(saved, tmp_path):
    plan, new = having(saved, WARNING), ERROR.model_copy(update={"code": "new"})
    swing = Swing("Prices", ("low", "high"), (point_of(plan), point_of(having(saved, WARNING, new))))
    study = sensitivity_study(Sensitivity(plan, [swing], []))
    expected = ["Error: For Prices at high: Mind the error.", "Warning: Mind the warning."]
    assert notices_of_each_report(study, show_study, study_files, tmp_path) == [expected] * 3


def test_a_sweep_and_a_frontier_name_the_plans_of_each_finding(saved, tmp_path):
    one = point_of(having(saved, NOTE)).model_copy(update={"network_power_w": 9000})
    other = point_of(having(saved, NOTE, WARNING)).model_copy(update={"network_power_w": 8000})
    studies = {
        "years = 2": sweep_study(Sweep(saved.scenario, ["years"], [(("1",), one), (("2",), other)])),
        "8.0 kW": frontier_study(Frontier(saved.scenario, [one, other], [])),
    }
    for name, study in studies.items():
        (folder := tmp_path / study.stem).mkdir()
        expected = [f"Warning: For {name}: Mind the warning.", "Note: For every plan: Mind the note."]
        assert notices_of_each_report(study, show_study, study_files, folder) == [expected] * 3


def texts_of_each_report(subject, show, files_of, folder):
    """On one line each."""
    for path, write in files_of(subject, folder).items():
        write(path)
    page = html.unescape(re.sub("<[^>]*>", " ", (folder / "report.html").read_text("utf-8").partition("<body>")[2]))
    cells = spreadsheets.text_of(*spreadsheets.values(next(folder.glob("*.xlsx"))))
    return [" ".join(text.split()) for text in (printed(show, subject), page, cells)]


@pytest.mark.parametrize("kind", ["plan", "comparison", "sweep"])
def test_a_need_for_unconfirmed_parts_is_said_once_and_above_the_headline(saved, tmp_path, kind):
    plan = having(saved, ERROR, Finding(code=NEEDS_UNCONFIRMED, severity="warning", message="Nothing is sold."))
    *report, headline = {
        "plan": (plan, show_plan, plan_files, "504 GPUs"),
        "comparison": (Comparison("One", [Option("A", plan)]), show_comparison, comparison_files, "only option"),
        "sweep": (
            sweep_study(Sweep(plan.scenario, ["a"], [(("1",), point_of(plan))])),
            show_study,
            study_files,
            "best",
        ),
    }[kind]
    for text in texts_of_each_report(*report, tmp_path):
        assert text.count("Nothing is sold.") == 1
        assert text.index("Nothing is sold.") < text.index(headline) < text.index("Mind the error.")


def test_a_rival_shows_its_figures_its_note_and_its_own_findings(saved, tmp_path):
    totals, finding = saved.totals, Finding(code="own", severity="warning", message="It has a flaw. Mend it.")
    figures = {"tco": totals.tco + 5000, "capex": totals.capex, "network_power_w": totals.network_power_w}
    alternative = Alternative(
        kind="support", label="X's design", design="A tree", note="It is big.", findings=[finding], **figures
    )
    plan = saved.model_copy(update={"rivals": (alternative,)})
    screen, page, summary = texts_of_each_report(plan, show_plan, plan_files, tmp_path)
    assert re.search(
        r"X's design costs \D+5,000 more .* A tree\. It is big\. With this alternative: It has a flaw\. Mend", page
    )
    assert re.search(r"X's design \S+ \+\D+5.0k", screen)
    assert "flaw" not in screen
    assert not [text for text in (page, summary) if "Warning: It has a flaw" in text]


def test_availability_shows_wherever_a_part_does(saved, tmp_path):
    first, second, *rest = saved.lines
    example = {"availability": "commodity", "example": "Acme 42"}
    lines = first.model_copy(update={"availability": "unconfirmed"}), second.model_copy(update=example), *rest
    plan = saved.model_copy(update={"lines": lines, "parts": edited(saved.parts, **{second.id: example})})
    page = texts_of_each_report(plan, show_plan, plan_files, tmp_path)[1]
    assert (page.count("UNCONFIRMED"), page.count("commodity, such as Acme 42")) == (1, 1)
    bom = spreadsheets.values(tmp_path / "plan.xlsx")["BOM"]
    assert spreadsheets.under(bom, "Availability", first.id).value == "UNCONFIRMED"
    assert spreadsheets.under(bom, "Example", second.id).value == "Acme 42"
    assert (
        (tmp_path / "bom.csv")
        .read_text("utf-8")
        .splitlines()[0]
        .endswith(
            ",year,availability,example,lead_time_estimated,conditions,standing,paid_years,support_kind,forecast_from,approved_line,ordered_on,cancels"
        )
    )
    write_rfq(plan, tmp_path / "rfq.xlsx")
    rfq = spreadsheets.values(tmp_path / "rfq.xlsx")
    assert rfq["Request"]["A2"].value.startswith(f"Warning: No manufacturer is known to sell {first.id}.")
    shown = [spreadsheets.under(rfq["Lines"], "Specification", line.id, "B").value for line in (first, second)]
    assert ("UNCONFIRMED" in shown[0], "Acme 42" in shown[1]) == (True, True)
