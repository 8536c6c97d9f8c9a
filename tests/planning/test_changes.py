"""A change to an approved plan keeps its design and suppliers, and buys the difference."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import planner
from planner.accounting.change_orders import orders_to_send
from planner.errors import VerificationError
from planner.inputs.quotes.offers import Charge, Quotes, SupportTerm
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.negotiating.negotiation import make_negotiation
from planner.optimise.problem import SolveOptions
from planner.planning.limits import with_reservations
from planner.planning.planning import make_plan, prepare_problem
from planner.planning.reserved_capacity import grouped_as_approved
from planner.planning.saved import load_verified
from planner.reporting.content.diff import explanation
from planner.reporting.content.feedback import feedback_for
from planner.reporting.content.negotiation import headline
from planner.verifier import verify
from tests import stress
from tests.families.test_extension_search import every_design
from tests.support import offer, ordered, scenario, solve

CATALOG = planner.load_catalog()
DATA = Path(__file__).parent.parent / "data" / "format-1"
FEE = Charge(supplier="Winner", kind="service", description="Staging", amount=9000, currency="USD")
TERMS = {
    "order_date": "2040-01-02",
    "freight": "1%",
    "suppliers": {"Winner": {"order_discount": {"rate": "4%", "above": 100_000}}},
}
ASKED = scenario(96, "hgx-h200", purchasing=TERMS, media=["multimode", "single-mode"])


def quotes(**prices):
    """The winner has Ethernet. The loser asks more for all of that, and has InfiniBand too."""
    offers = []
    for part in CATALOG.parts.values():
        if part.price_usd and part.id not in CATALOG.services:
            is_switch = part.id in CATALOG.switches
            offers.append(offer(part.id, "Loser", part.price_usd))
            if not is_switch or part.technology == "ethernet":
                support = SupportTerm(years=3, share=0.1) if is_switch else None
                price = prices.get(part.id, part.price_usd * 0.6)
                offers.append(offer(part.id, "Winner", price, support=support, valid_until="2040-03-01"))
    return offers


def saved(plan, folder, name="approved.json"):
    (path := folder / name).write_text(plan.to_json())
    return str(path)


@pytest.fixture(scope="module")
def approved():
    return solve(ASKED, offers=quotes(), charges=[FEE])


@pytest.fixture(scope="module")
def asked(approved, tmp_path_factory):
    return changed(ASKED, {"baseline": saved(approved, tmp_path_factory.mktemp("approved"))})


@pytest.fixture(scope="module")
def transceiver(approved):
    return max((line for line in approved.lines if line.category == "transceiver"), key=lambda line: line.ordered)


@pytest.fixture(scope="module")
def grown(asked, transceiver):
    dearer = Quotes(offers=quotes(**{transceiver.id: 5000}), charges=[FEE])
    return make_plan(changed(asked, {"cluster.gpus": 128}), CATALOG, SolveOptions(gap=1e-4), quotes=dearer).plan


@pytest.fixture(scope="module")
def shrunk(asked):
    return solve(changed(asked, {"cluster.gpus": 80, "purchasing.cancellation": "25%"}), offers=quotes(), charges=[FEE])


def codes(plan):
    return {finding.code for finding in plan.findings}


def test_one_more_rack_and_a_dearer_transceiver_keep_the_technology_and_the_supplier(approved, grown, transceiver):
    assert grown.design.technology == approved.design.technology == "ethernet"
    assert {tier.model for tier in grown.design.switches.values()} == {approved.design.switches["leaf"].model}
    assert {order.supplier for order in grown.orders} == {"Winner", ""}
    by_price = {line.list_price: line.ordered for line in grown.lines if line.id == transceiver.id}
    assert by_price == {transceiver.list_price: transceiver.ordered, 5000: by_price[5000]}
    assert [line.total_price for line in grown.lines if line.description == "Staging"] == [9000]
    assert grown.totals.capex == pytest.approx(sum(order.total for order in grown.orders), abs=0.005)
    assert (grown.change.capex.old, grown.change.capex.new) == (approved.totals.capex, grown.totals.capex)


def test_planning_afresh_is_the_alternative(grown, transceiver):
    fresh = solve(changed(ASKED, {"cluster.gpus": 128}), offers=quotes(**{transceiver.id: 5000}), charges=[FEE])
    (afresh,) = grown.rivals
    assert afresh.kind == "afresh"
    assert afresh.tco == pytest.approx(fresh.totals.tco, rel=1e-4)
    assert "Loser" in {order.supplier for order in fresh.orders} or transceiver.id not in ordered(fresh)
    assert "Cancelling" in afresh.note


@pytest.mark.parametrize("cancellation", [0, 1])
@pytest.mark.parametrize("factor", [1, 0.2, 9])
def test_new_prices_alone_change_nothing(approved, asked, transceiver, cancellation, factor):
    offers = quotes(**{transceiver.id: transceiver.list_price * factor})
    plan = solve(changed(asked, {"purchasing.cancellation": cancellation}), offers=offers, charges=[FEE])
    assert plan.change.lines == ()
    assert (plan.totals.capex, plan.totals.tco) == (approved.totals.capex, approved.totals.tco)


def test_nothing_changes_after_the_quotes_have_ended(approved, asked):
    plan = solve(changed(asked, {"purchasing.order_date": "2040-04-02"}), offers=[])
    assert plan.change.lines == plan.change.deliveries == ()
    assert [(each.total, each.delivery_date) for each in plan.orders] == [
        (each.total, each.delivery_date) for each in approved.orders
    ]


def test_further_units_on_a_quote_that_has_ended_are_a_forecast(approved, asked):
    plan = solve(changed(asked, {"purchasing.order_date": "2040-04-02", "cluster.gpus": 104}), offers=[])
    assert {line.evidence for line in plan.lines if line.category == "nic"} == {"quoted", "forecast"}
    assert "approved-quote-ended" in codes(plan)


def test_a_dropped_unit_costs_its_share_of_the_approved_price(approved, shrunk):
    (nic,) = (line for line in approved.lines if line.category == "nic")
    (charge,) = (line for line in shrunk.lines if line.cancels == nic.id)
    assert charge.ordered == 16
    assert (charge.supplier, charge.total_price) == ("Winner", pytest.approx(16 * 0.25 * nic.unit_price))
    assert "order-cancelled" in codes(shrunk)


def test_at_full_price_units_are_kept_as_spares_and_not_cancelled(approved, asked, tmp_path):
    plan = solve(changed(asked, {"cluster.gpus": 80}), offers=quotes(), charges=[FEE])
    before, after = ({order.supplier: order for order in each.orders}["Winner"] for each in (approved, plan))
    assert after.total == before.total
    assert {line.cancels for line in plan.lines if line.cancels} <= CATALOG.services.keys()
    assert [line.surplus for line in plan.lines if line.category == "nic"] == [16]
    (kept,) = (finding for finding in plan.findings if finding.code == "order-kept")
    value = sum(
        line.surplus * line.unit_price for line in plan.lines if line.category not in ("installation", "licence")
    )
    assert float(kept.message.split()[0].strip("$").replace(",", "")) == pytest.approx(value, abs=5)
    assert kept.severity == "warning"
    assert "order-kept" not in codes(solve(changed(asked, {"baseline": saved(plan, tmp_path), "cluster.gpus": 80})))


def test_spares_that_a_later_phase_buys_again_are_pointed_out(tmp_path):
    def phased(first):
        return scenario(96, "hgx-h200", cluster={"phases": [{"gpus": first, "year": 0}, {"gpus": 96, "year": 1}]})

    plan = solve(changed(phased(32), {"baseline": saved(solve(phased(48)), tmp_path)}))
    (note,) = (each.message for each in plan.findings if each.code == "order-kept")
    assert "Later phases do not draw on them" in note


def test_a_default_that_moves_is_no_input(tmp_path):
    wanted = scenario(64, "dgx-h100")
    first = solve(wanted)
    plan = solve(changed(wanted, {"baseline": saved(first, tmp_path), "cluster.gpus": 72}))
    assert [(each.key, each.kind) for each in plan.change.inputs] == [
        ("cluster.gpus", "setting"),
        ("purchasing.order_date", "default"),
    ]
    assert "order date" not in " ".join(explanation(plan.change))
    (tmp_path / "plan.json").write_text(first.to_json())
    assert planner.diff(tmp_path, plan) == plan.change


def test_a_negotiation_on_a_change_is_about_what_is_added(asked):
    offers = Quotes(offers=[offer(nic, "Winner", 900) for nic in CATALOG.nics])
    result = make_negotiation(changed(asked, {"cluster.gpus": 104}), CATALOG, SolveOptions(gap=1e-4), offers)
    assert f"The approved plan already orders ${result.plan.change.capex.old:,.0f}" in headline(result)
    (winner,) = result.suppliers
    feedback = feedback_for(winner, result, with_targets=False)
    assert feedback.lead.startswith("Beyond what is on order")
    assert {row[2] for row in feedback.lines.rows} == {"Leading", "No further units are needed"}


def test_a_cancellation_is_no_price_to_get_quoted(shrunk):
    assert any(line.cancels and line.price_evidence == "estimate" for line in shrunk.lines)
    assert not [part for price in shrunk.totals.prices_to_quote for part in price.parts if "cancellation" in part]


def test_what_is_signed_stays_firm_after_its_quote_ends(tmp_path):
    first = solve(ASKED, offers=quotes(), charges=[FEE.model_copy(update={"valid_until": "2040-03-01"})])
    later = solve(changed(ASKED, {"baseline": saved(first, tmp_path), "purchasing.order_date": "2040-06-01"}))
    assert later.totals.capex_range == first.totals.capex_range


def test_a_change_takes_the_exchange_rates_that_it_lacks_from_its_baseline(tmp_path):
    offers = [offer(nic, "Winner", 1000, currency="EUR") for nic in CATALOG.nics]
    first = solve(changed(ASKED, {"finance.exchange_rates": {"EUR": 1.25}}), offers=offers)
    more = solve(changed(ASKED, {"baseline": saved(first, tmp_path), "cluster.gpus": 104}))
    assert {line.list_price for line in more.lines if line.category == "nic"} == {1250}


@pytest.mark.parametrize("key", ["baseline", "standing"])
def test_the_gpu_system_comes_from_the_saved_plan(cli, key, tmp_path):
    path = saved(solve(scenario(64, "dgx-h100")), tmp_path)
    code, printed, errors = cli("plan", "--gpus", "72", "--set", f"{key}={path}", "--json")
    assert code == 0, errors
    assert json.loads(printed)["scenario"]["name"] == "72-dgx-h100"
    assert solve(Scenario(cluster={"gpus": 72}, **{key: path})).design.system == "dgx-h100"
    sized = planner.size(Scenario(cluster={"gpus": 72}, **{key: path}), site_power=130)
    assert sized.design.system == "dgx-h100"


def test_a_change_to_a_changed_plan_keeps_both_prices_and_earlier_charges(grown, shrunk, transceiver, tmp_path):
    for plan in (grown, shrunk):
        again = changed(plan.scenario, {"baseline": saved(plan, tmp_path), "purchasing.cancellation": 0})
        same = solve(again, offers=quotes(), charges=[FEE])
        assert (same.change.lines, same.totals.capex) == ((), plan.totals.capex)
    back = solve(changed(again, {"cluster.gpus": 96}), offers=quotes(), charges=[FEE])
    charges = [sum(line.total_price for line in each.lines if line.cancels) for each in (back, shrunk)]
    assert charges[0] == pytest.approx(charges[1])


def test_further_units_reach_a_break_with_those_on_order(approved, asked):
    (nic,) = (line for line in approved.lines if line.category == "nic")
    requoted = offer(nic.id, "WINNER", {1: 2000, nic.ordered + 2: 1500})
    plan = solve(changed(asked, {"cluster.gpus": 104}), offers=[requoted])
    assert {line.list_price for line in plan.lines if line.id == nic.id} == {nic.list_price, 1500}


def test_a_later_phase_reaches_a_break_by_itself(tmp_path):
    wanted = changed(ASKED, {"cluster.phases": [{"gpus": 48, "year": 0}, {"gpus": 96, "year": 1}]})
    offers = [offer(nic, "Winner", {1: 1000, 80: 990}) for nic in CATALOG.nics]
    first = solve(wanted, offers=offers)
    same = solve(changed(wanted, {"baseline": saved(first, tmp_path)}), offers=offers)
    assert {line.list_price for line in same.lines if line.category == "nic"} == {1000}


def test_a_supplier_without_stock_is_the_least_departure(approved, asked):
    (nic,) = (line for line in approved.lines if line.category == "nic")
    offers = [each for each in quotes() if each.supplier == "Loser"]
    offers += [offer(each, "Winner", 900, stock=0) for each in CATALOG.nics]
    plan = solve(changed(asked, {"cluster.gpus": 104}), offers=offers)
    assert plan.quotes.baseline.reopened == ("award", "suppliers")
    assert plan.design.switches["leaf"].model == approved.design.switches["leaf"].model
    (warning,) = (each.message for each in plan.findings if each.code == "baseline-departure")
    assert "Loser supplies" in warning
    assert nic.id in warning


def test_another_technology_is_the_last_departure(asked):
    plan = solve(changed(asked, {"fabric.technologies": ["infiniband"]}), offers=quotes(), charges=[FEE])
    assert plan.design.technology == "infiniband"
    assert {"baseline-departure", "order-cancelled"} <= codes(plan)


def test_a_budget_below_what_is_sunk_is_infeasible(approved, asked):
    keys = {"limits.capex": approved.totals.capex / 2, "fabric.switches": [approved.design.switches["leaf"].model]}
    plan = solve(changed(asked, keys | {"limits.max_tiers": 1}), offers=[])
    assert plan.status == "infeasible"
    assert "limits.capex" in plan.reasons[0]


@pytest.mark.parametrize(
    "keys",
    [
        {"networks": ["management"], "site.rows": 2, "site.racks_per_row": 12},
        {"cluster.phases": [{"gpus": 48, "year": 0}, {"gpus": 96, "year": 1}]},
        {"site.cabling": "structured", "finance.tax_rate": "21%", "finance.residual_value": "20%"},
        {"cluster.gpus": 112, "standing": "the approved plan"},
    ],
    ids=lambda keys: next(iter(keys)),
)
def test_a_whole_purchase_stays_as_it_is_and_can_grow(keys, asked, tmp_path):
    if "standing" in keys:
        keys = keys | {"standing": asked.baseline}
    wanted = changed(ASKED, keys)
    first = solve(wanted, offers=quotes(), charges=[FEE])
    wanted = changed(wanted, {"baseline": saved(first, tmp_path), "purchasing.cancellation": "10%"})
    same = solve(wanted, offers=quotes(), charges=[FEE])
    assert (same.change.lines, same.totals.capex, same.totals.tco) == ((), first.totals.capex, first.totals.tco)
    gpus = wanted.cluster.gpus + 16
    phases = [{"gpus": 64, "year": 0}, {"gpus": gpus, "year": 1}] if wanted.cluster.phases else None
    more = solve(changed(wanted, {"cluster.gpus": gpus, "cluster.phases": phases}), offers=quotes(), charges=[FEE])
    assert more.change.capex.difference > 0
    assert {order.supplier for order in more.orders} <= {order.supplier for order in first.orders}


@pytest.mark.parametrize("name", ["plan.json", "sites.json"])
def test_a_plan_of_an_earlier_release_is_a_baseline(name):
    old = planner.load_plan(DATA / name)
    plan = solve(changed(old.scenario, {"baseline": str(DATA / name), "prices": None}))
    assert plan.design.technology == old.design.technology
    assert plan.change.capex.old == pytest.approx(old.totals.capex, abs=0.005)
    approved_prices = {(line.id, line.list_price) for line in old.lines}
    on_order = {(line.id, line.list_price) for line in plan.lines if line.approved_line and line.is_part}
    assert on_order
    assert on_order <= approved_prices


def test_a_saved_change_is_verified_without_its_baseline(shrunk, tmp_path):
    values = json.loads(shrunk.to_json())
    values["scenario"]["baseline"] = str(tmp_path / "gone.json")
    (path := tmp_path / "plan.json").write_text(json.dumps(values))
    assert load_verified(path).change == shrunk.change


def with_line(plan, chosen, **fields):
    first = next(line for line in plan.lines if chosen(line))
    return plan.model_copy(
        update={"lines": tuple(each.model_copy(update=fields) if each is first else each for each in plan.lines)}
    )


def with_baseline(plan, **fields):
    baseline = plan.quotes.baseline.model_copy(update=fields)
    return plan.model_copy(update={"quotes": plan.quotes.model_copy(update={"baseline": baseline})})


def with_fabric(plan, **fields):
    return with_baseline(
        plan, fabrics={name: each.model_copy(update=fields) for name, each in plan.quotes.baseline.fabrics.items()}
    )


def is_on_order(line):
    return line.approved_line and line.is_part


FAULTS = {
    "not on the terms that were approved": lambda plan: with_line(plan, is_on_order, list_price=1.0),
    "are kept or cancelled": lambda plan: with_line(plan, lambda line: line.cancels, ordered=10_000),
    "cancelling": lambda plan: with_line(plan, lambda line: line.cancels, total_price=0.0),
    "earlier cancellations": lambda plan: with_line(plan, lambda line: line.cancels, approved_line=0),
    "has no approved order": lambda plan: with_line(plan, is_on_order, supplier="Loser"),
    "has moved to": lambda plan: with_baseline(
        plan, suppliers=dict.fromkeys(plan.quotes.baseline.suppliers, ("Other",))
    ),
    "has ethernet": lambda plan: with_fabric(plan, technology="infiniband"),
    "which the approved plan has not": lambda plan: with_fabric(plan, switches=()),
    "the approved plan has not": lambda plan: with_fabric(plan, cable_families=()),
    "without a reason": lambda plan: with_baseline(plan, reopened=("cabling",)),
    "does not lead from the approved capex": lambda plan: with_baseline(plan, capex=1.0),
    "has fees of": lambda plan: with_line(plan, lambda line: line.description == "Staging", total_price=18_000.0),
    "holds no approved orders": lambda plan: plan.model_copy(update={"quotes": Quotes(offers=plan.quotes.offers)}),
    "cancelled and bought again": lambda plan: plan.model_copy(
        update={
            "lines": (
                *plan.lines,
                next(each for each in plan.lines if each.category == "nic").model_copy(update={"approved_line": 0}),
            )
        }
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_verifier_finds_a_planted_fault(shrunk, fault):
    with pytest.raises(VerificationError, match=fault):
        verify(FAULTS[fault](shrunk))


def test_the_command_never_overwrites_its_baseline(cli, asked, tmp_path):
    path = Path(shutil.copy(asked.baseline, tmp_path / "plan.json"))
    before = path.read_bytes()
    code, _, errors = cli("plan", "--gpus", "8", "--baseline", str(tmp_path), "--out", str(tmp_path))
    assert (code, path.read_bytes()) == (2, before)
    assert "is an input of this run" in errors


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"baseline": "nowhere.json"}, "nowhere.json"),
        ({"baseline": str(DATA / "quote.csv")}, "is not valid JSON"),
        ({"finance.currency": "EUR", "finance.exchange_rates": {"USD": 0.9}}, "is ordered in USD"),
    ],
)
def test_a_bad_baseline_is_an_input_error(asked, keys, message):
    with pytest.raises(planner.InputError, match=message):
        solve(changed(asked, keys))


@pytest.mark.slow
def test_a_network_keeps_the_ports_that_it_was_sized_for():
    """This scenario has two consistent counts of management ports, and its change is checked to the cent."""
    assert stress.ending(249, largest=400) == "optimal"


def test_an_unchanged_extension_keeps_its_hosts_on_their_approved_leaves(tmp_path):
    """Other leaves take the same parts, but their routes in the hall would need other cables."""
    keys = {"switches": ["qm9700"], "manager": False}
    first = solve(scenario(64, site={"rows": 2, "racks_per_row": 12}, networks=["management"], **keys))
    wanted = scenario(256, standing=saved(first, tmp_path, "first.json"), **keys)
    extension = solve(wanted)
    problem = prepare_problem(changed(wanted, {"baseline": saved(extension, tmp_path)}), CATALOG).problem
    problem = with_reservations(problem, extension.reservations)

    def hosts_on_existing_leaves(management):
        designs = (design for root in management.roots for design, _ in every_design(root))
        return {design.family.describe(design.shape).blocks[0].filled_nodes for design in designs}

    as_approved = {extension.other_fabrics[0].design.blocks[0].filled_nodes}
    assert hosts_on_existing_leaves(problem.spaces[1]) > as_approved
    assert hosts_on_existing_leaves(grouped_as_approved(problem).spaces[1]) == as_approved


def test_an_extension_with_another_system_and_nic_stays_as_approved(tmp_path):
    keys = {"switches": ["q3200-ra"], "manager": False}
    first = saved(solve(scenario(64, "pcie6-8gpu", **keys)), tmp_path, "first.json")
    blocks = [{"system": "pcie6-8gpu", "gpus": 64}, {"system": "pcie-4gpu", "gpus": 8}]
    wanted = Scenario(cluster={"blocks": blocks}, standing=first, fabric=keys)
    extension = solve(wanted)
    assert len({block.nic for block in extension.design.blocks}) == 2
    same = solve(changed(wanted, {"baseline": saved(extension, tmp_path)}))
    assert (same.change.lines, same.quotes.baseline.reopened) == ((), ())


def test_support_on_a_subscription_is_no_change_to_its_order(tmp_path):
    offers = [offer("nos-white-box", "Acme", 1500, support=SupportTerm(years=5, price=20))]
    wanted = scenario(64, switches=["fs-n9600-64od"], purchasing={"quoted_only": False})
    first = solve(wanted, offers=offers)
    assert [order.total for order in orders_to_send(first)] == [20]
    assert orders_to_send(solve(changed(wanted, {"baseline": saved(first, tmp_path)}), offers=offers)) == []


def test_an_audit_says_that_it_takes_no_baseline(asked):
    with pytest.raises(planner.InputError, match="baseline: an audit"):
        planner.audit(DATA / "quote.csv", asked)


@pytest.mark.slow
def test_the_tutorial_gives_what_it_says(cli):
    folder = Path(__file__).parents[2] / "scenarios" / "tutorial"
    discount = "purchasing.suppliers.Reseller E.order_discount={rate: 3%}"
    assert cli("plan", folder / "quoted.yaml", "--set", discount, "--out", "approved")[0] == 0
    assert cli("plan", folder / "changed.yaml", "--baseline", "approved", "--out", "changed")[0] == 0
    assert cli("export", "changed/plan.json", "--format", "orders", "--out", "orders")[0] == 0
    plan = planner.load_plan("changed/plan.json")
    assert plan.design.technology == "ethernet"
    assert {order.supplier for order in plan.orders} == {"Reseller E", "Optics F", ""}
    assert {line.unit_price for line in plan.lines if line.id == "g400-q112-dr4"} == {430, 690}
    assert not any(line.id == "fee-staging" for line in plan.change.lines)

    tables = {path.stem: pd.read_csv(path) for path in Path("orders").glob("*order-*.csv")}
    assert set(tables) == {"change-order-reseller-e", "change-order-optics-f"}
    steps = {order.supplier: order.difference for order in plan.change.orders}
    for table in tables.values():
        assert table["amount"].sum() == pytest.approx(steps[table["supplier"][0]], abs=0.005)
    assert 690 in set(tables["change-order-optics-f"]["unit_price"])

    assert cli("plan", folder / "next-year.yaml", "--set", "standing=changed/plan.json", "--out", "year-2")[0] == 0
    extension = planner.load_plan("year-2/plan.json")
    assert len(extension.fabrics) == 3
    assert extension.totals.quoted_share == 0
    assert "price-last-paid" in {finding.code for finding in extension.findings}
