"""The workbook's orders, worked out again by LibreOffice."""

import openpyxl
import pytest

from planner.accounting.ordering import in_cents
from planner.inputs.scenario.file import changed
from planner.reporting.content.award import order_name, order_sums
from planner.reporting.excel.plan_workbook import write_plan_workbook
from tests.spreadsheets import assert_stored_results_are_true, named, needs_libreoffice, recalculated, under, values
from tests.support import solve
from tests.whole_orders import with_every_term


def lines_to_order(book, name):
    """The rows of one order, down to its total."""
    rows = list(book["Award"].iter_rows(values_only=True))
    firsts = [row[0] for row in rows]
    start = firsts.index(f"{name}: what to order") + 2
    return rows[start : firsts.index("Order total, without tax", start) + 1]


def assert_has_the_orders(book, plan):
    for order in plan.orders:
        expected = {heading: getattr(order, key) for key, heading in order_sums(plan).items()}
        if order.deposit:
            expected["Due with the order"] = order.deposit
        name = f"{order_name(order)}, phase {order.phase}"
        found = {heading: under(book["Award"], heading, name).value for heading in expected}
        assert found == pytest.approx(expected, abs=1e-6)
        if order.supplier:
            *items, closing = lines_to_order(book, name)
            lines = [line for line in plan.lines if (line.supplier, line.phase) == (order.supplier, order.phase)]
            assert closing[5] == pytest.approx(order.total, abs=1e-6)
            assert sum(item[3] or 0 for item in items) == sum(
                line.ordered for line in lines if line.list_price > 0 and line.is_capex
            )
    assert named(book, "tco").value == pytest.approx(plan.totals.tco, abs=0.01)
    assert named(book, "quoted_share").value == pytest.approx(plan.totals.quoted_share)
    assert named(book, "all_checks").value == "OK"


@needs_libreoffice
def test_libreoffice_gets_each_order_to_the_cent_before_and_after_inputs_change(tmp_path):
    plan = with_every_term()
    write_plan_workbook(plan, path := tmp_path / "plan.xlsx")
    book = openpyxl.load_workbook(path)
    named(book, "support_rate").value = 0.11
    named(book, "spares_transceiver").value = 0.05
    book.save(tmp_path / "edited.xlsx")
    changes = {"finance.support_rate": 0.11, "finance.spares.transceiver": 0.05}
    again = solve(changed(plan.scenario, changes), offers=plan.quotes.offers, charges=plan.quotes.charges)
    as_solved, edited = recalculated(path, tmp_path / "edited.xlsx")
    assert_stored_results_are_true(path, as_solved)
    assert_has_the_orders(as_solved, plan)
    assert again.totals.capex > plan.totals.capex
    assert_has_the_orders(edited, again)


def test_a_part_that_two_fabrics_share_is_ordered_on_one_line_in_whole_packs(tmp_path):
    plan = with_every_term()
    write_plan_workbook(plan, tmp_path / "plan.xlsx")
    on_the_bom = [line for line in plan.lines if (line.supplier, line.phase) == ("South", 1)]
    (transceivers,) = (row for row in lines_to_order(values(tmp_path / "plan.xlsx"), "South, phase 1") if row[3])
    assert len(on_the_bom) == 2
    assert transceivers[1:3] == ("Third party", "MMA4Z00-NS compatible")
    assert transceivers[3] % 25 == 0
    assert transceivers[4] == pytest.approx(on_the_bom[0].unit_price)


def test_half_a_cent_is_rounded_as_on_an_invoice():
    assert [in_cents(amount) for amount in (0.125, 1.005, -2.675, 1625121.0149)] == [0.13, 1.01, -2.68, 1625121.01]


def test_a_deposit_is_paid_in_the_quarter_of_the_order(tmp_path):
    plan = with_every_term()
    write_plan_workbook(plan, tmp_path / "plan.xlsx")
    sheet = values(tmp_path / "plan.xlsx")["Quarters"]
    first, second = (order for order in plan.orders if order.supplier == "North")
    assert first.deposit == pytest.approx(0.3 * first.total, abs=0.005)
    deposits = [under(sheet, "Deposits", quarter).value for quarter in ("2040 Q1", "2040 Q2", "2041 Q1")]
    assert deposits == [first.deposit, None, second.deposit]
    paid = sum(under(sheet, heading, "Total").value for heading in ("Deposits", "Deliveries"))
    assert paid == pytest.approx(plan.totals.capex, abs=0.05)
