import itertools
import json
import random
from decimal import Decimal
from functools import cache
from pathlib import Path

import openpyxl
import pytest

import planner
from planner.inputs.quotes.offers import Charge
from planner.reporting.content import diff as content
from planner.reporting.diff_files import diff_files
from planner.reporting.output import write_files
from tests.spreadsheets import assert_stored_results_are_true, cells, named, needs_libreoffice, recalculated, values
from tests.support import OPTICAL, edited, offer, scenario, solve, three_quotes
from tests.whole_orders import with_every_term

DATA = Path(__file__).parent.parent / "data"
CAUSES = "price", "quantity", "design", "other"


def plan_of(gpus=128, price=20_000, supplier="Acme", weeks=30, catalog=None, charges=(), **keys):
    purchasing = {"order_date": "2040-01-02", "quoted_only": False} | keys.pop("purchasing", {})
    wanted = scenario(gpus, switches=["qm9700"], media=OPTICAL, manager=False, purchasing=purchasing, **keys)
    return solve(wanted, catalog, offers=[offer("qm9700", supplier, price, lead_time_weeks=weeks)], charges=charges)


@cache
def first():
    return plan_of()


def switches(plan):
    return sum(line.ordered for line in plan.lines if line.id == "qm9700")


def bridge(diff):
    return tuple(getattr(diff.capex, cause) for cause in CAUSES)


def random_plan(seed):
    rng, catalog = random.Random(seed), planner.load_catalog()
    finance = rng.choice([{}, {"prepaid_years": 2}, {"currency": "EUR", "exchange_rates": {"USD": 0.9137}}])
    wanted = scenario(
        rng.choice([32, 64, 96]),
        switches=[rng.choice(["qm9700", "sn5610"])],
        media=OPTICAL,
        finance=finance,
        purchasing={"freight": rng.choice([0, "1.7%"]), "quoted_only": False},
    )
    parts = dict.fromkeys(line.id for line in solve(wanted).lines if line.is_part and line.id not in catalog.services)
    return solve(wanted, offers=three_quotes(catalog, rng, 50, list(parts)))


def test_the_bridge_adds_up_to_the_cent_for_any_two_plans():
    saved = [*DATA.glob("**/plan.json"), DATA / "format-1" / "sites.json"]
    plans = [*map(random_plan, range(6)), with_every_term(), *map(planner.load_plan, saved)]
    for old, new in itertools.product(plans, repeat=2):
        diff = planner.diff(old, new)
        capex = json.loads(diff.to_json(), parse_float=Decimal)["capex"]
        assert capex["old"] + sum(capex[cause] for cause in CAUSES) == capex["new"]
        assert diff.capex.new == pytest.approx(new.totals.capex, abs=0.0051)
        assert diff.capex.old == pytest.approx(old.totals.capex * diff.exchange_rate, abs=0.0051)
        # So that no cause can hide in what is left over.
        charges = sum(
            sign * (line.total_price - (line.net_value if line.is_part or line.support_kind else 0))
            for plan, sign in ((new, 1), (old, -diff.exchange_rate))
            for line in plan.lines
        )
        assert diff.capex.other == pytest.approx(charges, abs=0.1)
        assert sum(line.difference for line in diff.lines) == pytest.approx(diff.capex.difference, abs=0.1)
        assert sum(order.difference for order in diff.orders) == pytest.approx(diff.capex.difference, abs=0.1)
        if old is new:
            assert not (diff.inputs or diff.lines or diff.deliveries or diff.designs or any(bridge(diff)))


def test_price_is_on_the_old_quantity_and_quantity_is_at_the_new_price():
    new = plan_of(256, 21_000)
    diff = planner.diff(first(), new)
    line = next(line for line in diff.lines if line.id == "qm9700")
    before, after = switches(first()), switches(new)
    assert (line.old_quantity, line.new_quantity, line.old_price, line.new_price) == (before, after, 20_000, 21_000)
    assert (line.price_effect, line.quantity_effect) == (before * 1000, (after - before) * 21_000)
    assert diff.capex.price == before * 1000
    changes = {(change.name, change.old, change.new) for change in diff.inputs}
    assert ("The GPU count", "128", "256") in changes
    assert any(name.startswith("Acme's price for NVIDIA") and new == "$21,000.00" for name, _, new in changes)


def test_another_supplier_is_a_change_in_price_and_its_fee_is_other():
    fee = Charge(supplier="Bolt", kind="service", description="Staging", amount=500, currency="USD")
    diff = planner.diff(first(), plan_of(price=19_000, supplier="Bolt", charges=[fee]))
    assert bridge(diff) == (-1000 * switches(first()), 0, 0, 500)
    assert [change.name for change in diff.inputs] == ["Acme's quote", "Bolt's quote"]


def test_parts_that_come_or_go_are_the_design():
    old, new = (solve(scenario(64, switches=[switch], media=OPTICAL)) for switch in ("qm9700", "sn5610"))
    diff = planner.diff(old, new)
    effects = {line.id: line.design_effect for line in diff.lines}
    assert effects["qm9700"] == -sum(line.total_price for line in old.lines if line.id == "qm9700")
    assert effects["sn5610"] == sum(line.total_price for line in new.lines if line.id == "sn5610")
    assert list(diff.designs.values()) == [(old.design.sentence, new.design.sentence)]


def test_settings_and_catalog_prices_have_their_units():
    part = next(line.id for line in first().lines if line.category == "transceiver")
    catalog = edited(**{part: {"price_usd": 12.5}})
    new = plan_of(catalog=catalog, limits={"network_power": "90 kW", "capex": "5M"}, finance={"discount_rate": "9.5%"})
    assert {change.key: change.new for change in planner.diff(first(), new).inputs} == {
        "limits.network_power": "90 kW",
        "limits.capex": "$5,000,000",
        "finance.discount_rate": "9.5%",
        f"{part}.price_usd": "$12.50",
    }


def test_a_later_delivery_costs_the_hours_that_the_gpus_wait():
    diff = planner.diff(first(), plan_of(weeks=34, workload={"gpu_hour_price": 2}))
    (delivery,) = diff.deliveries
    assert (delivery.weeks, str(delivery.new_date), delivery.waiting_cost) == (4, "2040-08-27", 128 * 4 * 168 * 2)
    assert "4 weeks later" in content.explanation(diff)[-1]
    (postponed,) = planner.diff(first(), plan_of(purchasing={"order_date": "2040-01-16"})).deliveries
    assert postponed.weeks == 2 and postponed.waiting_cost > 0
    (in_time,) = planner.diff(first(), plan_of(weeks=34, purchasing={"need_by": "2040-12-01"})).deliveries
    assert (in_time.weeks, in_time.waiting_cost) == (4, 0)


def test_another_currency_is_converted_and_said():
    diff = planner.diff(first(), plan_of(finance={"currency": "EUR", "exchange_rates": {"USD": 0.9}}))
    assert (diff.currency, diff.exchange_rate, diff.lines) == ("EUR", 0.9, ())
    assert diff.capex.old == pytest.approx(first().totals.capex * 0.9, abs=0.01)
    assert "converted at 0.9 EUR" in next(content.notices(diff)).message


def test_the_command_opens_with_its_answer_and_keeps_users_text_as_text(cli):
    name = "=1+1<script>[bold]"
    Path("old.json").write_text(first().to_json(), encoding="utf-8")
    Path("new.json").write_text(plan_of(price=21_000, supplier=name, name=name).to_json(), encoding="utf-8")
    code, printed, _ = cli("diff", "old.json", "new.json", "--out", "out")
    title, answer, *_ = printed.splitlines()
    assert code == 0 and answer.startswith(f"The new plan costs ${1000 * switches(first()):,} more") and name in title
    assert "<script>" not in Path("out/diff.html").read_text(encoding="utf-8")
    holders = [cell for cell in cells(openpyxl.load_workbook("out/diff.xlsx")).values() if name in str(cell.value)]
    assert holders and {cell.data_type for cell in holders} == {"s"}
    printed = cli("diff", "old.json", "new.json", "--out", "out", "--json")[1]
    assert (
        printed == Path("out/diff.json").read_text(encoding="utf-8") == planner.diff("old.json", "new.json").to_json()
    )
    assert cli("diff", "old.json", "old.json")[1].splitlines()[1].startswith("Nothing changes")


def test_what_is_no_feasible_plan_is_refused_by_name(cli):
    Path("old.json").write_text(first().to_json(), encoding="utf-8")
    Path("none.json").write_text(plan_of(limits={"capex": 1}).to_json(), encoding="utf-8")
    code, _, errors = cli("diff", "old.json", "none.json")
    assert code == 2 and "none.json: the plan is infeasible" in errors
    with pytest.raises(planner.InputError, match="new: must be a plan"):
        planner.diff(first(), first().scenario)


@needs_libreoffice
def test_the_workbook_works_the_bridge_out_from_its_lines(tmp_path):
    diff = planner.diff(first(), with_every_term())
    write_files(diff_files(diff, tmp_path))
    (fresh,) = recalculated(tmp_path / "diff.xlsx")
    assert_stored_results_are_true(tmp_path / "diff.xlsx", fresh)
    assert named(values(tmp_path / "diff.xlsx"), "new_capex").value == pytest.approx(diff.capex.new, abs=1e-6)
