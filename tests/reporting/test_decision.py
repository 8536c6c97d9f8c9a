"""The first page: what it says, what it must not say, and that every medium says the same."""

import html
import io
import json
import re
from pathlib import Path

import pytest
from rich.console import Console

import planner
from planner.accounting.comparison import Comparison, Excluded, Option
from planner.inputs.scenario.file import KEYS, changed
from planner.reporting.content.assumptions import price_evidence
from planner.reporting.content.audit_decision import audit_decision
from planner.reporting.content.comparison_decision import comparison_decision
from planner.reporting.content.decision import Rounding
from planner.reporting.content.diff_decision import diff_decision
from planner.reporting.content.negotiation_decision import negotiation_decision
from planner.reporting.content.plan_decision import plan_decision
from planner.reporting.content.to_settle import IN_BRIEF, SAID_FIRST
from planner.reporting.html.reports import plan_page
from planner.reporting.terminal.plans import show_plan
from planner.results.plan import Alternative, Finding
from planner.review.checks import CHECKS
from planner.web.report import embedded
from tests.support import offer, scenario, solve

SMALL = scenario(128, switches=["qm9700"], networks=["storage"])
SAVED = Path(__file__).parents[1] / "data" / "format-1" / "plan.json"


def alternative(plan, extra, chance, **fields):
    totals = plan.totals
    figures = {"tco": totals.tco + extra, "capex": totals.capex + extra, "network_power_w": totals.network_power_w}
    fields = {"kind": "technology", "label": "Ethernet", "design": "A tree"} | fields
    return Alternative(uncertainty=1000, chance_cheaper=chance, **figures, **fields)


@pytest.fixture(scope="module")
def plans():
    quoted = solve(SMALL, offers=[offer("qm9700", "North", 30_000, valid_until="2099-02-28")])
    return {
        "plain": solve(SMALL),
        "quoted": quoted.model_copy(update={"rivals": (alternative(quoted, 90_000, 0.02),)}),
        "phased": planner.load_plan(SAVED),
        "size": planner.size(scenario(64, switches=["qm9700"]), site_power=120),
        "nothing": solve(scenario(8)),
    }


@pytest.fixture(params=["plain", "quoted", "phased", "size", "nothing"])
def plan(plans, request):
    return plans[request.param]


def amounts(text):
    """Each sum of money, with half of its last digit."""
    found = []
    for sign, digits, suffix in re.findall(r"(-?)\$([\d,]*\d(?:\.\d+)?)([kMB]?)", text):
        size = {"": 1, "k": 1e3, "M": 1e6, "B": 1e9}[suffix]
        half = size * 10 ** -len(digits.partition(".")[2]) / 2
        found.append(pytest.approx(float(sign + digits.replace(",", "")) * size, abs=half))
    return found


def figures(text):
    return re.findall(r"[+-]?\$?\d[\d,.]*\d[kMB%]?", text)


def assert_is_plain(text, plan):
    words = set(re.findall(r"[\w.-]*\w", text))
    assert len(text.split()) <= 330
    assert not words & {*plan.parts.parts, *(key for key in KEYS if "." in key), "SCIP", "HiGHS", "TCO"}
    assert not re.search(r"\bNone\b(?! of)", text)


def test_the_page_is_short_and_has_no_key_id_or_solver(plan):
    assert_is_plain(plan_decision(plan).text(), plan)


def test_its_figures_are_those_of_the_json(plans):
    saved, page = json.loads(plans["quoted"].to_json()), plan_decision(plans["quoted"])
    totals = saved["totals"]
    assert amounts(page.answer) == [totals["capex"]]
    assert amounts(page.certainty) == [totals["capex_range"]["p10"], totals["capex_range"]["p90"]]
    assert f"{totals['quoted_share']:.0%} of it is quoted" in page.certainty
    assert [row[0] for row in page.purchase.rows] == ["North", "Not yet quoted", "Total"]
    sums = [*(order["total"] for order in saved["orders"]), totals["capex"]]
    assert amounts(" ".join(row[2] for row in page.purchase.rows)) == sums
    switches = sum(line["ordered"] for line in saved["bom"] if line["supplier"] == "North")
    assert (page.purchase.rows[0][1], page.purchase.rows[0][3]) == (f"{switches} switches", "28 Feb 2099")
    assert amounts(page.context[1]) == [totals["tco"], totals["systems_price"]]
    assert float(re.search(r"([\d.]+) kW", page.context[1])[1]) == pytest.approx(
        totals["network_power_w"] / 1000, abs=0.5
    )
    assert amounts(" ".join(page.alternatives.rows[0])) == [90_000, 90_000]


def test_the_rows_add_up_to_the_sum(plans):
    for name in ("plain", "quoted", "phased"):
        *rows, total = (amounts(row[2])[0] for row in plan_decision(plans[name]).purchase.rows)
        assert sum(row.expected for row in rows) == pytest.approx(total.expected, abs=sum(row.abs for row in rows))


def test_the_terminal_and_the_page_open_with_the_same_figures(plan):
    page = plan_decision(plan)
    show_plan(plan, Console(file=(screen := io.StringIO()), width=200))
    body = html.unescape(re.sub("<[^>]*>", " ", plan_page(plan).body()))
    for text in (screen.getvalue(), body):
        assert figures(text.partition(page.stamp)[0] + page.stamp) == figures(page.text())


@pytest.mark.parametrize(
    ("main_sum", "amount", "is_firm", "text"),
    [
        (7_501_234, 7_501_234, False, "$7.50M"),
        (7_501_234, 890_000, False, "$0.89M"),
        (7_501_234, -4_321, False, "-$4.3k"),
        (916_000, 1_188_000, False, "$1.19M"),
        (7_501_234, 98_362_368, False, "$98.4M"),
        (999_800, 999_800, False, "$1.00M"),
        (48_420, 48_420, False, "$48.4k"),
        (7_501_234, 7_501_234, True, "$7,501,234"),
    ],
)
def test_only_a_firm_sum_is_given_to_the_dollar(main_sum, amount, is_firm, text):
    assert Rounding(main_sum, "USD", is_firm)(amount) == text


def test_each_kind_of_plan_has_its_own_answer(plans):
    answers = {name: plan_decision(plan).answer for name, plan in plans.items()}
    assert re.fullmatch(r"Approve a budget of \S+ for the network of 128 GPUs\.", answers["plain"])
    assert re.fullmatch(r"Approve \S+ for the network of 128 GPUs\.", answers["quoted"])
    assert answers["phased"] == "Approve $2.03M for the network of 504 GPUs, with $1.18M now for the first 256."
    assert answers["size"].startswith(f"{plans['size'].design.gpus} GPUs fit within the site's power")
    assert answers["nothing"] == "There is nothing to buy for 8 GPUs."
    assert not plan_decision(plans["nothing"]).is_signed


def test_a_change_and_a_diff_give_the_difference(plans):
    old, new = plans["plain"], plans["quoted"]
    diff = planner.diff(old, new)
    for page in (diff_decision(diff), plan_decision(new.model_copy(update={"change": diff}))):
        assert amounts(page.answer) == [abs(new.totals.capex - old.totals.capex), new.totals.capex]
        assert (" more" in page.answer) == (new.totals.capex > old.totals.capex)
        assert {row[0] for row in page.purchase.rows} == {"North", "Not yet quoted"}
        assert_is_plain(page.text(), new)


def test_what_is_not_proven_or_infeasible_says_so_first(plans):
    plan = plans["plain"]
    stopped = plan.model_copy(update={"status": "feasible", "solver": plan.solver.model_copy(update={"gap": 0.0123})})
    assert re.match(r"Warning: Not proven.* 1\.3% better", plan_decision(stopped).text())
    page = plan_decision(plan.model_copy(update={"status": "infeasible", "design": None}))
    assert page.answer.startswith("Infeasible") and not page.is_signed


@pytest.mark.parametrize(("chance", "is_close"), [(0.4, True), (0.02, False)])
def test_too_close_to_call_is_the_verdict_and_an_alternatives_warning_stays_off(plans, chance, is_close):
    finding = Finding(code="no-subnet-manager", severity="warning", message="No appliance is bought.")
    other = alternative(plans["plain"], 5000, chance, findings=[finding])
    absent = Alternative(kind="tiers", label="One tier fewer", note="No switch has the ports.")
    page = plan_decision(plans["plain"].model_copy(update={"rivals": (other, absent)}))
    assert page.verdict.startswith("Too close to call: Ethernet") == is_close
    assert [row[0] for row in page.alternatives.rows] == ["Ethernet"]
    assert "No appliance" not in page.text() and IN_BRIEF[finding.code] not in page.text()


def test_a_comparison_chooses_or_is_too_close_to_call(plans):
    plan = plans["plain"]
    cheaper = solve(changed(SMALL, {"finance.discounts": [{"category": "switch", "rate": 0.3}]}))
    page = comparison_decision(Comparison("Two", [Option("List", plan), Option("Deal", cheaper), Excluded("X", "No.")]))
    assert page.answer.startswith("Choose Deal: it costs") and page.is_signed
    assert amounts(page.answer) == [plan.totals.tco - cheaper.totals.tco]
    assert amounts(" ".join(page.alternatives.rows[1])) == [plan.totals.capex, plan.totals.tco]
    assert "No design meets the scenario for X." in page.context
    assert_is_plain(page.text(), plan)
    level = comparison_decision(Comparison("Two", [Option("A", plan), Option("B", plan)]))
    assert level.answer == "Too close to call: A and B are level."


def test_an_audit_says_what_to_add_and_is_not_for_signing(tmp_path):
    plan = solve(wanted := scenario(64, switches=["qm9700"]))
    bom = plan.bom
    bom[bom.category != "cable"].to_csv(path := tmp_path / "bom.csv", index=False)
    audit = planner.audit(path, wanted)
    page = audit_decision(audit)
    assert page.answer.startswith("Incomplete") and not page.is_signed
    assert amounts(page.answer)[0] == sum(part.amount for part in audit.missing)
    assert amounts(page.certainty)[0] == audit.corrected.capex
    assert page.purchase.rows[0][0] == "Add"
    assert_is_plain(page.text(), plan)


def test_a_negotiation_says_where_to_press(tmp_path):
    for supplier, price in (("North", 30_000), ("South", 33_000)):
        (tmp_path / f"{supplier}.csv").write_text(f"supplier,part,unit price\n{supplier},qm9700,{price}\n")
    files = [str(path) for path in sorted(tmp_path.glob("*.csv"))]
    negotiation = planner.negotiate(scenario(64, switches=["qm9700"], prices=files))
    page = negotiation_decision(negotiation)
    assert amounts(page.answer) == [negotiation.capex]
    assert re.search(r"South would take that line at 9\.\d% off", page.to_settle[0])
    assert [row[0] for row in page.alternatives.rows] == ["North", "South"]
    assert_is_plain(page.text(), negotiation.plan)


def test_every_warning_has_a_plain_sentence_and_errors_come_first(plans):
    pressing = {code: severity for code, (severity, _) in CHECKS.items() if severity != "note"}
    assert set(pressing) - set(SAID_FIRST) == set(IN_BRIEF)
    assert_is_plain("\n".join(sorted(IN_BRIEF.values(), key=len)[-3:]), plans["plain"])
    findings = tuple(Finding(code=code, severity=severity, message="See a.key.") for code, severity in pressing.items())
    points = plan_decision(plans["quoted"].model_copy(update={"findings": findings})).to_settle
    assert (len(points), points[:2]) == (3, [IN_BRIEF["ports-shared"], IN_BRIEF["outage-needed"]])


def test_each_kind_of_price_in_a_plan_is_explained(plans):
    plan = plans["quoted"]
    explained = {label.lower() for label, _ in price_evidence(plan).rows}
    assert explained - {"third-party"} == {line.price_evidence for line in plan.lines}


def test_the_contents_lead_to_the_sections_also_inside_the_web_page(plans, tmp_path):
    page = plan_page(plans["quoted"]).html()
    stray = '<a href="https://example.com/">x</a><h2 id="form">y</h2></body>'
    (path := tmp_path / "report.html").write_text(page.replace("</body>", stray), encoding="utf-8")
    for text in (page, embedded(path, "")):
        titles = re.findall(r'id="report-\d">\d\. ([^<]+)', text)
        assert titles == ["The order", "To decide", "The reasons", "The engineering", "The assumptions"]
        assert re.findall(r'href="#([^"]+)"', text) == re.findall(r' id="([^"]+)"', text)
        assert "example.com" not in text
