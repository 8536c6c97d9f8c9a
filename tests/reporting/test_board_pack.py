"""What a finance lead would send back: the bill, the headlines, the counts, the alternatives and the bridge."""

import re
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest

import planner
from planner.accounting.comparison import Comparison, Option
from planner.inputs.scenario.file import changed
from planner.reporting.content import bill, comparison, costs, fabrics
from planner.reporting.content.alternatives import alternative_figures
from planner.reporting.content.study import sweep_study
from planner.reporting.excel.comparison_workbook import write_comparison_workbook
from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.reporting.html.page import stylesheet
from planner.reporting.html.reports import comparison_page, plan_page
from planner.reporting.pictures.scene import option_colour
from planner.results.plan import Alternative, switches_of
from planner.results.points import Sweep, point_of
from planner.storage.migrations import with_missing_figures
from tests.spreadsheets import named, under, values
from tests.support import offer, scenario, solve

SMALL = scenario(128, switches=["qm9700"], networks=["storage"])


@pytest.fixture(scope="module")
def plan():
    return solve(SMALL)


@pytest.fixture(scope="module")
def path(plan, tmp_path_factory):
    write_plan_workbook(plan, path := tmp_path_factory.mktemp("pack") / "plan.xlsx")
    return path


@pytest.fixture(scope="module")
def compared(plan):
    cheaper = solve(changed(SMALL, {"finance.discounts": [{"category": "switch", "rate": 0.3}], "finance.pue": 1.9}))
    return Comparison("Two", [Option("List", plan), Option("Deal", cheaper)])


def test_the_order_and_the_pages_bill_sum_by_network_and_kind(plan, path):
    sheet, listing = values(path)["Order"], bill.bill(plan)
    expected = {
        ("Total", "Grand total"): plan.totals.capex,
        ("Yearly fees", "Grand total"): plan.totals.yearly.licences + plan.totals.yearly.support,
        ("Total", "Total: Storage"): sum(line.total_price for line in plan.lines if line.fabric == "Storage"),
        ("Total", "Cables"): sum(line.total_price for line in plan.lines if line.category == "cable"),
    }
    for (heading, label), amount in expected.items():
        on_page = next(row for row in listing.rows if row[0] == label)[listing.headings.index(heading)]
        assert (under(sheet, heading, label).value, on_page) == pytest.approx((amount, amount), abs=0.01)
    assert not [
        cell for row in openpyxl.load_workbook(path)["Order"].values for cell in row if isinstance(cell, int | float)
    ]


def test_a_third_partys_price_does_not_carry_the_makers_name(plan, path):
    line = next(line for line in plan.lines if line.is_third_party and plan.parts.parts[line.id].vendor == "NVIDIA")
    book, shown = values(path), ["Third party", f"{plan.parts.parts[line.id].part_number} compatible"]
    assert [line.vendor, line.part_number] == shown
    assert [under(book["BOM"], heading, line.id).value for heading in ("Manufacturer", "Part number")] == shown
    assert [
        under(book["Order"], heading, line.description).value for heading in ("Manufacturer", "Part number")
    ] == shown
    assert shown in [row[1:3] for row in bill.bill(plan).rows]
    assert under(book["BOM"], "Manufacturer", "qm9700").value == "NVIDIA"


def test_headlines_give_the_whole_clusters_capex(plan, path, compared):
    whole = plan.totals.capex + plan.totals.systems_price
    older = plan.model_copy(update={"totals": plan.totals.model_copy(update={"cluster_capex": None})})
    unpriced = plan.model_copy(update={"totals": older.totals.model_copy(update={"systems_price": None})})
    assert [costs.main_figures(with_missing_figures(each)).rows[1][1] for each in (plan, older, unpriced)] == [
        *[f"${whole:,.0f}"] * 2,
        "unknown",
    ]
    assert named(values(path), "cluster_capex").value == pytest.approx(whole)
    assert f"${whole:,.0f}" in sweep_study(Sweep(SMALL, ["a"], [(("1",), point_of(plan))])).scope
    assert f"${compared.winner.plan.totals.cluster_capex:,.0f} for Deal" in comparison.scope(compared)


def test_switches_are_counted_as_they_are_bought():
    plan = solve(scenario(256, "dgx-b300", switches=["q3200-ra"]))
    design = plan.design
    assert design.leaves + design.spines == 2 * switches_of(plan.lines)
    assert f"{design.leaves // 2} leaves and {design.spines // 2} spines" in design.sentence
    assert sum(row[1] for row in fabrics.switches(design).rows) == switches_of(plan.lines)
    assert f"Leaf: {design.leaves // 2} x" in plan_page(plan).body()


@pytest.mark.parametrize(
    ("objective", "watts", "first", "is_close"),
    [
        ("tco", 2000, "+$500 TCO", True),
        ("capex", 2000, "+$9,000 capex", False),
        ("power", 2000, "+2.0 kW", False),
        ("power", 0, "+0.0 kW", True),
        ("switches", 2000, "+3 switches", False),
        ("delivered", 2000, "+$4,500 TCO with idle GPU time", False),
    ],
)
def test_a_rival_is_judged_by_the_objective(plan, objective, watts, first, is_close):
    totals = plan.totals.model_copy(update={"idle_cost": 0.0})
    asked = plan.model_copy(
        update={"totals": totals, "scenario": plan.scenario.model_copy(update={"objective": objective})}
    )
    figures = {"tco": totals.tco + 500, "capex": totals.capex + 9000, "network_power_w": totals.network_power_w + watts}
    figures |= {"switches": switches_of(plan.lines) + 3, "idle_cost": 4000, "uncertainty": 1000}
    figures["chance_cheaper"] = 0.4 if objective in ("tco", "power", "switches") else 0.1
    text = alternative_figures(asked, Alternative(kind="optics", label="Other", design="X", **figures), is_brief=False)
    assert (text.startswith(f"X: {first} ("), "Too close" in text) == (True, is_close)


def test_a_bridge_leads_from_one_tco_to_the_other_in_their_colours(compared, tmp_path):
    (bridge,) = comparison.bridges(compared)
    assert bridge.start[1] + sum(bridge.steps.values()) == pytest.approx(bridge.end[1], abs=1)
    assert bridge.steps["Energy"] < 0 < bridge.steps["Switches"]
    write_comparison_workbook(compared, path := tmp_path / "comparison.xlsx")
    book, colours = values(path), [option_colour(rank)[1:] for rank in (1, 2)]
    assert under(book["Bridge"], "Running total", "List").value == pytest.approx(bridge.end[1], abs=0.5)
    assert named(book, "cluster_capex_2").value == pytest.approx(compared.options[0].plan.totals.cluster_capex)
    for name in ("Options", "Bridge", "Cumulative cost"):
        fills = {cell.fill.fgColor.rgb[2:] for row in book[name] for cell in row if cell.value == "List"}
        assert fills - {"000000"} == {colours[1]}
    with zipfile.ZipFile(path) as parts:
        charts = [parts.read(name).decode() for name in parts.namelist() if "charts/chart" in name]
    assert all(chart.index(colours[0]) < chart.index(colours[1]) for chart in charts)


def test_a_comparison_says_what_its_options_do_not_share(plan, compared):
    def against(other):
        return Comparison("Two", [Option("A", plan), Option("B", other)])

    assert comparison.verdict(compared).endswith("differ in prices and finance terms.")
    assert "finance.discounts. They pay different unit prices for qm9700" in " ".join(compared.flags())
    assert not against(plan).differences
    assert list(against(solve(changed(SMALL, {"cluster.gpus": 64}))).differences) == ["size"]
    assert "Quoted share" in against(solve(SMALL, offers=[offer("qm9700", "X", 30000)])).differences["prices"][0]


def test_a_body_is_markup_for_another_page(plan):
    body = plan_page(plan.model_copy(update={"scenario": plan.scenario.model_copy(update={"name": "<i>"})})).body()
    assert body.strip().startswith('<div class="report">') and "&lt;i&gt;" in body
    assert not re.search(r"<style|style=|<script| id=(?!.report-)", body)
    assert stylesheet() in plan_page(plan).html()


def test_a_plan_of_the_first_format_has_a_bill():
    saved = planner.load_plan(Path(__file__).parents[1] / "data" / "format-1" / "plan.json")
    listing = bill.bill(saved)
    assert listing.rows[-1][listing.headings.index("Total")] == pytest.approx(saved.totals.capex, abs=0.01)


_SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll('text, td, small')]
    .filter(each => each.getClientRects().length)
    .map(each => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM ? each.getScreenCTM().a : 1)))"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_pages_can_be_read_on_a_dark_phone(plan, compared):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
        for page in (plan_page(plan), comparison_page(compared)):
            tab.set_content(page.html())
            assert tab.evaluate(_SMALLEST_TEXT) >= 11
            assert tab.evaluate("document.documentElement.scrollWidth") == 390
            assert tab.evaluate("getComputedStyle(document.querySelector('text.ink')).color") == "rgb(228, 232, 238)"
