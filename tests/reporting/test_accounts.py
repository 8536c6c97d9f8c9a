"""The page's figures against the plan's totals, and against the workbook's formulas, which share no code with them."""

from pathlib import Path

import pytest

import planner
from planner.accounting.accounts import account_of, by_tier
from planner.reporting.content import costs
from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.results.plan import designs_of
from tests import spreadsheets
from tests.spreadsheets import under

SAVED = Path(__file__).parents[1] / "data" / "format-1"


@pytest.fixture(scope="module", params=["plan.json", "sites.json"])
def plan(request):
    return planner.load_plan(SAVED / request.param)


@pytest.fixture(scope="module")
def book(plan, tmp_path_factory):
    write_plan_workbook(plan, path := tmp_path_factory.mktemp("accounts") / "plan.xlsx")
    return spreadsheets.values(path)


def test_every_breakdown_adds_up_to_the_plans_totals(plan):
    whole, totals = account_of(plan), plan.totals
    for figure, total in {"capex": totals.capex, "watts": totals.network_power_w}.items():
        assert sum(by_tier(plan, figure).values()) == pytest.approx(total, abs=0.01)
    assert sum(costs.tco_by_kind(whole).values()) == pytest.approx(totals.tco, abs=0.01)
    assert account_of(plan, exchange_rate=2).tco == pytest.approx(2 * totals.tco, abs=0.02)


def test_each_year_and_each_fabric_is_as_in_the_workbook(plan, book):
    whole, years = account_of(plan), range(plan.scenario.finance.years + 1)
    spent = [under(book["Cash flow"], "Cumulative present value", year).value for year in years]
    assert whole.cumulative_cost() == pytest.approx(spent)
    for design in designs_of(plan):
        for cost, label in costs.recurring_kinds(plan).items():
            in_book = under(book["Networks"], design.name, label).value
            assert whole.having("fabric", design.name).present_cost(cost) == pytest.approx(in_book)


def test_a_lease_that_is_paid_once_counts_as_capex(plan):
    first, *others = plan.lines
    leased = plan.model_copy(update={"lines": (first.model_copy(update={"category": "lease"}), *others)})
    assert "lease" in costs.capex_kinds(leased)
    assert sum(costs.tco_by_kind(account_of(leased)).values()) == pytest.approx(plan.totals.tco, abs=0.01)


def test_the_workbook_opens_on_its_summary_and_each_print_area_is_on_its_own_sheet(book):
    assert book.sheetnames[:2] == ["Summary", "Contents"] and book.sheetnames[-2:] == ["Assumptions", "Checks"]
    assert [sheet.title for sheet in book if sheet.sheet_view.tabSelected] == ["Summary"]
    assert all(sheet.print_area.startswith(f"'{sheet.title}'!") for sheet in book)
    assert book["BOM"].print_title_rows and not book["Summary"].print_title_rows
