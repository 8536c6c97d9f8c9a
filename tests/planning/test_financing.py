import openpyxl
import pytest

import planner
from planner.accounting.accounts import account_of
from planner.errors import InputError, VerificationError
from planner.inputs.scenario.file import changed
from planner.reporting.content.financing import lease_or_buy
from planner.reporting.files import plan_files
from planner.reporting.output import write_files
from planner.verifier import verify
from tests.spreadsheets import assert_stored_results_are_true, named, needs_libreoffice, recalculated, under, values
from tests.support import edited, scenario, solve

TERMS = {"tax_rate": "25%", "residual_value": "20%"}
LEASE = {"lease": {"years": 2, "rate": "20%"}}


def one_switch(**finance):
    """It costs 1,000, and 100 to install. Support is 100 a year, and nothing else has a price."""
    free = {part: {"price_usd": 0} for part in planner.load_catalog().parts}
    catalog = edited(**free | {"qm9700": {"price_usd": 1000}, "install-switch": {"price_usd": 100}})
    finance = {"years": 2, "discount_rate": "10%", "electricity_price": 0, "depreciation_years": 4} | finance
    return solve(scenario(32, switches=["qm9700"], manager=False, finance=finance), catalog)


def test_buying_by_hand():
    # Year 1: support of 100 and depreciation of 275 save 93.75 in tax.
    # Year 2: support, the other 825 written off, and a sale for 200 save 181.25.
    plan = one_switch(**TERMS)
    assert plan.totals.capex == 1100
    assert plan.totals.tco == pytest.approx(1100 + (100 - 93.75) / 1.1 + (100 - 200 - 181.25) / 1.21, abs=0.01)
    assert account_of(plan).cumulative_cost() == pytest.approx([1100, 1105.68, plan.totals.tco], abs=0.01)


def test_leasing_by_hand():
    # 720 a year repays 1,100 in two years at 20%. Of that, 220 and then 120 are interest, which saves 55 and 30 in tax.
    # Borrowing at the discount rate of 10% costs 7.5% after tax.
    plan = one_switch(**TERMS | LEASE)
    premium = (720 - 55) / 1.075 + (720 - 30) / 1.075**2 - 1100
    assert plan.totals.capex == 1100
    assert plan.totals.tco == pytest.approx(one_switch(**TERMS).totals.tco + premium, abs=0.01)
    assert lease_or_buy(plan)[0].rows[-1] == [
        "TCO",
        pytest.approx(plan.totals.tco, abs=0.01),
        pytest.approx(one_switch(**TERMS).totals.tco, abs=0.01),
    ]
    with pytest.raises(VerificationError, match="tco is stated as"):
        verify(plan.model_copy(update={"scenario": changed(plan.scenario, {"finance.lease.rate": "21%"})}))


@pytest.mark.parametrize("years", [1, 2, 9])
def test_a_lease_at_the_discount_rate_costs_what_buying_does(years):
    assert one_switch(lease={"years": years, "rate": "10%"}).totals.tco == one_switch().totals.tco


@pytest.mark.parametrize("years", [1, 2, 9])
def test_after_tax_a_lease_wins_only_below_the_borrowing_rate(years):
    cheap, level, costly = (
        one_switch(tax_rate="50%", borrowing_rate="6%", lease={"years": years, "rate": rate}).totals.tco
        for rate in ("5%", "6%", "7%")
    )
    assert cheap < one_switch(tax_rate="50%").totals.tco == level < costly


@pytest.mark.parametrize("rate", [0, "4%", "10%"])
def test_no_gain_from_a_lease_is_assumed(rate):
    assert one_switch(**TERMS, lease={"years": 2, "rate": rate}).totals.tco == one_switch(**TERMS).totals.tco


def test_a_lease_that_makes_capital_cheap_does_not_change_the_design():
    catalog = edited(qm9700={"price_usd": 50_000, "base_w": 100}, qm9790={"price_usd": 40_000, "base_w": 900})
    finance = {"support_rate": 0, "electricity_price": 0.2}
    bought = scenario(32, switches=["qm9700", "qm9790"], manager=False, finance=finance)
    leased = planner.plan(
        changed(bought, {"finance.borrowing_rate": "30%", "finance.lease": {"years": 5, "rate": 0}}), catalog
    )
    plan = solve(bought, catalog)
    assert leased.lines == plan.lines
    assert leased.totals.tco < plan.totals.tco - 0.5 * plan.totals.capex
    assert [alternative.tco for alternative in leased.rivals if alternative.kind == "lease"] == [plan.totals.tco]


def test_a_lease_at_12_percent_loses_against_borrowing_at_8():
    finance = {"tax_rate": "21%", "discount_rate": "12%", "borrowing_rate": "8%"}
    bought = one_switch(years=5, **finance)
    leased = one_switch(years=5, lease={"years": 5, "rate": "12%"}, **finance)
    owed, payment, premium = 1100, 1100 * 0.12 / (1 - 1.12**-5), -1100
    for year in range(1, 6):
        premium += (payment - 0.21 * 0.12 * owed) / (1 + 0.08 * 0.79) ** year
        owed = owed * 1.12 - payment
    assert leased.totals.tco - bought.totals.tco == pytest.approx(premium, abs=0.01)
    assert premium > 90


def test_a_price_is_as_uncertain_as_what_it_costs_after_tax():
    plan = one_switch(tax_rate="50%", discount_rate=0, support_rate=0)
    before, after = (likely.p90 - likely.p10 for likely in (plan.totals.capex_range, plan.totals.tco_range))
    assert after == pytest.approx(before / 2, abs=0.02) != 0


def test_a_lease_and_tax_are_paid_at_the_end_of_each_year_and_the_books_end_empty(tmp_path):
    book = values(written(one_switch(**TERMS | LEASE), tmp_path))
    paid = [cell.value for cell in book["Quarters"][under(book["Quarters"], "Lease payments", "Total").column_letter]]
    assert paid[-9:] == [*[None] * 3, pytest.approx(720), *[None] * 3, pytest.approx(720), pytest.approx(1440)]
    assert under(book["Cash flow"], "Depreciation", "Total").value == pytest.approx(1100)


def test_a_residual_value_can_change_the_design():
    dear_and_frugal = {"price_usd": 50_000, "base_w": 100}
    catalog = edited(qm9700=dear_and_frugal, qm9790={"price_usd": 40_000, "base_w": 900})
    wanted = scenario(
        32, switches=["qm9700", "qm9790"], manager=False, finance={"support_rate": 0, "electricity_price": 0.2}
    )
    plans = (solve(changed(wanted, {"finance.residual_value": share}), catalog) for share in (0, "60%"))
    assert [plan.design.switches["leaf"].model for plan in plans] == ["qm9790", "qm9700"]


def test_half_a_lease_is_refused():
    with pytest.raises(InputError, match=r"finance\.lease: needs both its years and its rate"):
        changed(scenario(8), {"finance.lease.years": 4})


def written(plan, folder):
    write_files(plan_files(plan, folder))
    return folder / "plan.xlsx"


@needs_libreoffice
def test_libreoffice_works_out_new_terms_to_the_dollar(tmp_path):
    phases = [{"gpus": 64, "year": 0}, {"gpus": 128, "year": 2}]
    keys = {
        "switches": ["qm9700"],
        "media": ["multimode"],
        "objective": "switches",
        "manager": False,
        "cluster": {"phases": phases},
    }
    edits = {"tax_rate": 0.4, "residual_value": 0.05, "depreciation_years": 2, "discount_rate": 0}
    paths, expected = [], []
    for number, (terms, cells) in enumerate(
        [({}, edits), (LEASE, edits | {"lease_years": 6, "lease_rate": 0.07, "borrowing_rate": 0.03})]
    ):
        plan = solve(scenario(128, finance=TERMS | terms, networks=["storage"], workload="training", **keys))
        book = openpyxl.load_workbook(path := written(plan, tmp_path / str(number)))
        for name, value in cells.items():
            named(book, name).value = value
        book.save(tmp_path / f"edited-{number}.xlsx")
        changes = {"finance." + name.replace("lease_", "lease."): value for name, value in cells.items()}
        paths += path.rename(tmp_path / f"plain-{number}.xlsx"), tmp_path / f"edited-{number}.xlsx"
        expected += plan.totals, solve(changed(plan.scenario, changes)).totals
    for path, book, totals in zip(paths, recalculated(*paths), expected, strict=True):
        assert named(book, "tco").value == pytest.approx(totals.tco, abs=0.5)
        assert named(book, "idle_cost").value == pytest.approx(totals.idle_cost, abs=0.5)
        assert named(book, "all_checks").value == "OK"
        if path.name.startswith("plain"):
            assert_stored_results_are_true(path, book)
    assert under(book["Financing"], "Lease", "TCO").value == pytest.approx(totals.tco, abs=0.5)


def test_cash_by_quarter_follows_the_order_date_and_lead_times(tmp_path):
    quick = {part: {"lead_time_weeks": 2} for part in planner.load_catalog().parts if not part.startswith("install")}
    catalog = edited(**quick | {"qm9700": {"lead_time_weeks": 20}})
    plan = solve(scenario(32, switches=["qm9700"], manager=False, purchasing={"order_date": "2040-03-01"}), catalog)
    book = values(written(plan, tmp_path))
    late = sum(line.total_price for line in plan.lines if line.id.startswith(("qm9700", "install")))
    cash = [under(book["Quarters"], "Cash cost", f"2040 Q{quarter}").value for quarter in (1, 2, 3, 4)]
    assert cash == pytest.approx([plan.totals.capex - late, 0, late, plan.totals.yearly.total / 4])
    assert under(book["Cash flow"], "GPUs running", "Total").value is None
    assert "Financing" not in book.sheetnames
