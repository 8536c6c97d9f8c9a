"""A default plan can go onto a purchase order: its parts are sold, fit their hosts, and all have ports."""

import pytest

import planner
from planner.errors import VerificationError
from planner.inputs.catalog.parts import is_branded
from planner.inputs.scenario.schema import Scenario
from planner.results.views import fabric_views
from planner.verifier import verify
from planner.wiring.networks import wire
from tests.support import counts, edited, example, offer, parts_of, scenario, solve

CATALOG = planner.load_catalog()
SWITCH_MAKERS = {switch.vendor for switch in CATALOG.switches.values()} - {"Generic"}
FULL = {"switches": ["qm9700"], "gpus": 512}


def codes(plan):
    return [finding.code for finding in plan.findings]


def ids(plan, *categories):
    return {line.id for line in plan.lines if line.category in categories}


def rivals(plan, kind):
    return [alternative for alternative in plan.rivals if alternative.kind == kind]


@pytest.mark.parametrize("system", CATALOG.systems)
@pytest.mark.slow(but=["hgx-b200", "gb300-nvl72"])
def test_default_plans_rest_on_real_parts_in_hosts_that_take_them(system):
    for gpus in (64, 512, 2048, 8192, 32_768):
        plan = solve(scenario(gpus, system))
        assert plan.status == "optimal"
        makers = {CATALOG.switches[tier.model].vendor for tier in plan.design.switches.values()}
        for line in parts_of(plan):
            part = CATALOG.parts[line.id]
            assert "unconfirmed" not in (line.availability, part.availability), (gpus, line.id)
            assert line.part_number or line.example or line.category not in ("switch", "transceiver", "nic"), line.id
            assert "withdrawn" not in line.example
            if is_branded(part) and part.vendor in SWITCH_MAKERS - makers:
                kits = (kit for kit in plan.layout.kits if line.id in (kit.cable, kit.upper_module, kit.lower_module))
                assert all((kit.stage, kit.lower_module) == ("node_leaf", line.id) for kit in kits), (gpus, line.id)
        assert plan.design.manager_seat != "none"
        if plan.design.manager and gpus < 8192:
            assert wire(fabric_views(plan)[0]).links["b_cage"].min() >= 0


def test_the_readmes_example_meets_its_budget_and_prices_the_stricter_levels():
    plan = planner.plan(example("4096-b200"))
    assert plan.totals.network_power_w <= 300_000
    assert all(line.availability != "unconfirmed" for line in plan.lines)
    supported, reference = rivals(plan, "support")
    assert plan.totals.tco < supported.tco
    assert "Ethernet" in supported.design
    assert reference.note == "The catalog has no published design for this system on Ethernet."


def test_the_reference_design_is_priced_even_where_it_breaks_a_budget():
    plan = planner.plan(scenario(1024, technologies=["infiniband"], limits={"network_power": 63}))
    reference = rivals(plan, "support")[-1]
    assert plan.totals.tco < reference.tco
    assert reference.label.startswith("NVIDIA's")
    assert "breaks the power budget (limits.network_power)" in reference.note


def test_an_unconfirmed_part_is_a_rival_until_it_is_included_or_quoted():
    usual = solve(scenario(256, "hgx-h100", vendors=["Celestica"], media=["multimode"]))
    module = CATALOG.modules[usual.layout.kits[0].lower_module]
    cheap = module.model_copy(update={"id": "rumour", "availability": "unconfirmed", "price_usd": 1.0})
    catalog = edited(CATALOG.model_copy(update={"modules": CATALOG.modules | {"rumour": cheap}}))
    plan = planner.plan(usual.scenario, catalog)
    (alternative,) = rivals(plan, "unconfirmed")
    assert plan.lines == usual.lines
    assert alternative.tco < plan.totals.tco
    assert "ask suppliers to quote 264 x" in alternative.note

    included = solve(
        scenario(256, "hgx-h100", vendors=["Celestica"], media=["multimode"], include=["unconfirmed"]), catalog
    )
    quoted = solve(usual.scenario, catalog, offers=[offer("rumour", "Acme", 2)])
    assert included.totals.tco == alternative.tco
    assert "part-unconfirmed" in codes(included)
    for each, availability in ((included, "unconfirmed"), (quoted, "product")):
        assert [line.availability for line in each.lines if line.id == "rumour"] == [availability]
    with pytest.raises(VerificationError, match="rumour is unconfirmed"):
        verify(included.model_copy(update={"scenario": usual.scenario}))


def test_unconfirmed_parts_never_stand_in_and_the_refusal_prices_them():
    doubtful = edited(**{name: {"availability": "unconfirmed"} for name in CATALOG.modules})
    refused = solve(scenario(500, media=["multimode"]), doubtful)
    allowed = solve(scenario(500, media=["multimode"], include=["unconfirmed"]), doubtful)
    assert refused.status == "infeasible"
    assert (
        f"With fabric.include: [unconfirmed], a plan exists at a TCO of ${allowed.totals.tco:,.0f}"
        in refused.reasons[-1]
    )
    assert allowed.layout.kits[0].upper_module in refused.reasons[-1]


def test_the_verifier_rejects_a_makers_module_in_anothers_switch():
    plan = solve(scenario(256, vendors=["Arista"], media=["multimode"]))
    parts = edited(plan.parts, **{plan.layout.kits[0].upper_module: {"vendor": "NVIDIA"}})
    with pytest.raises(VerificationError, match="is not supported in arista"):
        verify(plan.model_copy(update={"parts": parts}))


def test_vendor_supported_hosts_take_their_own_makers_parts_at_makers_prices():
    plan = solve(scenario(512, "hgx-h100", vendors=["Arista"], support="vendor-supported", networks=["management"]))
    for kit in plan.layout.kits:
        lower = "NVIDIA" if kit.stage == "node_leaf" and plan.design.nic.startswith("cx") else "Arista"
        assert {CATALOG.parts[kit.upper_module or kit.cable].vendor} == {"Arista"}
        assert CATALOG.parts[kit.lower_module or kit.cable].vendor == lower
    assert {line.price_applies_to for line in plan.lines if line.category == "transceiver"} == {"maker"}


@pytest.mark.parametrize(
    ("system", "gpus", "keys", "published"),
    [
        ("dgx-h100", 1016, {}, ("qm9700", 32, 16, 0)),
        ("dgx-b300", 576, {"technologies": "infiniband"}, ("q3400-ra", 8, 4, 0)),
        ("dgx-b300", 512, {"technologies": "ethernet"}, ("sn5610", 16, 8, 0)),
    ],
)
def test_the_reference_level_gives_the_published_design(system, gpus, keys, published):
    plan = solve(scenario(gpus, system, support="reference", **keys))
    assert (plan.design.switches["leaf"].model, *counts(plan)) == published


def test_a_system_without_a_published_design_says_so():
    assert "no published design" in solve(scenario(64, "pcie-4gpu", support="reference")).reasons[0]


def test_spectrum_x_routes_adaptively_only_with_its_own_nics():
    whole, mixed = (solve(scenario(512, system, switches=["sn5610"])) for system in ("dgx-b300", "dgx-h100"))
    assert (whole.design.delivered.efficiency, mixed.design.delivered.efficiency) == (0.95, 0.6)
    assert ["routing-not-adaptive" in codes(plan) for plan in (whole, mixed)] == [False, True]


@pytest.mark.slow
def test_full_leaves_get_a_manager_that_needs_no_port_and_the_remedies_are_priced():
    plan = planner.plan(scenario(**FULL))
    assert (counts(plan), plan.design.manager, plan.design.manager_kind) == ((16, 8, 0), None, "host")
    assert "manager-on-nodes" in codes(plan)
    assert ids(plan, "appliance", "licence") == {"ufm-licence"}
    larger, fewer = rivals(plan, "manager")
    assert (fewer.ordered["ufm-appliance"], fewer.ordered["qm9700"], fewer.note) == (2, 25, "It serves 504 GPUs.")
    assert larger.ordered["qm9700"] > 24
    assert larger.tco == solve(scenario(manager="appliance", **FULL)).totals.tco


@pytest.mark.parametrize(
    ("gpus", "software", "licences"),
    [(24, "opensm-on-hosts", 0), (496, "opensm-on-hosts", 0), (504, "ufm-on-hosts", 504)],
)
def test_the_cheapest_fit_manager_wins_and_the_appliance_is_an_alternative(gpus, software, licences):
    plan = planner.plan(scenario(gpus, switches=["qm9700"]))
    assert plan.design.manager_software == software
    assert sum(line.installed for line in plan.lines if line.id == "ufm-licence") == licences
    with_appliance = solve(scenario(gpus, switches=["qm9700"], manager="appliance"))
    assert [alternative.tco for alternative in rivals(plan, "manager")] == [with_appliance.totals.tco]
    assert with_appliance.totals.tco > plan.totals.tco


@pytest.mark.parametrize(
    "cluster", [{"gpus": 504}, {"blocks": [{"system": "dgx-h100", "gpus": 256}, {"system": "hgx-b200", "gpus": 248}]}]
)
def test_the_appliance_wins_where_the_softwares_licences_cost_more(cluster):
    licence = CATALOG.services["ufm-licence"].model_copy(update={"id": "site-licence", "price_usd": 500.0})
    catalog = CATALOG.model_copy(update={"services": CATALOG.services | {licence.id: licence}})
    catalog = edited(catalog, **{"ufm-on-hosts": {"adapter_licence": licence.id}})
    asked = Scenario(cluster=cluster, fabric={"switches": ["qm9700"], "spare_leaf_ports": 2})
    assert [solve(asked, each).design.manager_kind for each in (CATALOG, catalog)] == ["host", "appliance"]


def test_an_extension_buys_licences_for_the_software_of_the_plan_that_it_extends(tmp_path):
    first = solve(scenario(**FULL))
    (tmp_path / "plan.json").write_text(first.model_dump_json())
    grown = solve(scenario(576, switches=["qm9700"], standing={"files": [str(tmp_path / "plan.json")]}))
    assert sum(line.ordered for line in grown.lines if line.id == "ufm-licence") == 576 - 512


def test_the_verifier_counts_the_licences_of_software_on_hosts():
    plan = solve(scenario(**FULL))
    without = tuple(line for line in plan.lines if line.id != "ufm-licence")
    with pytest.raises(VerificationError, match="installs 0 of ufm-licence"):
        verify(plan.model_copy(update={"lines": without}))


def test_an_embedded_manager_keeps_to_its_limits():
    plan = solve(scenario(512, technologies="infiniband", manager="embedded"))
    assert "qm9700" in ids(plan, "switch")
    assert (plan.design.delivered.efficiency, plan.design.delivered.in_network_reduction) == (0.6, False)
    assert solve(scenario(2056, technologies="infiniband", manager="embedded")).status == "infeasible"


def test_one_switch_is_a_finding_with_the_redundant_design_as_a_rival():
    plan = planner.plan(scenario(128, "hgx-h100", switches=["celestica-ds5000"]))
    redundant = solve(scenario(128, "hgx-h100", switches=["celestica-ds5000"], redundant=True))
    assert ["single-point-of-failure" in codes(each) for each in (plan, redundant)] == [True, False]
    assert [alternative.tco for alternative in rivals(plan, "redundant")] == [redundant.totals.tco]


@pytest.mark.slow
def test_a_node_has_no_more_bought_nics_than_its_bandwidth_needs():
    def nics(bandwidth, **cluster):
        plan = solve(scenario(128, "hgx-h100", bandwidth, cluster=cluster))
        assert sum(line.installed for line in plan.lines if line.category == "nic") == 16 * plan.design.nics_per_node
        return plan.design.nics_per_node

    assert [nics(200), nics(200, nics_per_node=8), nics(None, nics_per_node=2), nics(None)] == [4, 8, 2, 8]
    with pytest.raises(planner.InputError, match="cannot have 9 NICs"):
        nics(200, nics_per_node=9)


def test_a_leaf_may_serve_part_of_a_rack_where_the_catalog_says_so():
    wanted = scenario(504, "gb200-nvl72", objective="switches", switches=["qm9700"], manager=False)
    whole, split = (solve(wanted, edited(**{"gb200-nvl72": {"splits_racks": each}})) for each in (False, True))
    assert (whole.design.leaves, split.design.leaves) == (28, 16)
    assert {rack.nodes for rack in split.layout.racks} == {0, 18}


def test_a_line_item_must_save_more_than_it_costs():
    def goods(price):
        plan = solve(scenario(300, "hgx-h100", finance={"unit_prices": {"line-item": price}}))
        lines = [line for line in parts_of(plan) if line.id not in CATALOG.services]
        assert [line.installed for line in plan.lines if line.id == "line-item"] == [len(lines)]
        return len(lines)

    assert goods(0) > goods(200)


@pytest.mark.parametrize("objective", ["tco", "switches"])
@pytest.mark.parametrize(("system", "bandwidth", "nics"), [("dgx-h100", 400, 8), ("hgx-b200", 200, 4)])
def test_no_spine_or_nic_is_bought_for_the_managers_sake(system, bandwidth, nics, objective):
    design = solve(scenario(32, system, bandwidth, technologies=["infiniband"], objective=objective)).design
    assert (design.tiers, design.nics_per_node, design.manager_kind) == (1, nics, "host")


def test_the_infiniband_alternative_has_the_cheapest_manager_too():
    (alternative,) = rivals(planner.plan(scenario(512)), "technology")
    assert alternative.tco == solve(scenario(512, technologies=["infiniband"], manager="host")).totals.tco


def test_owned_cables_serve_shorter_runs():
    plan = solve(scenario(256, switches=["qm9700"], media=["multimode"], purchasing={"owned": {"mfp7e10-30m": 3000}}))
    assert {(line.id, line.ordered) for line in plan.lines if line.category == "cable"} == {("mfp7e10-30m", 0)}


@pytest.mark.parametrize(
    "keys",
    [{"max_oversubscription": 3}, {"max_core_oversubscription": 2}, {"rail_optimized": False}, {"rail_only": True}],
)
def test_a_reference_design_takes_no_key_that_departs_from_it(keys):
    with pytest.raises(planner.InputError, match=f"fabric.{next(iter(keys))}: a published design"):
        solve(scenario(1024, support="reference", **keys))


def test_a_reference_design_keeps_its_speed_when_less_is_asked_for():
    assert solve(scenario(256, bandwidth=100, support="reference")).design.switches["leaf"].port_gbps == 400


def test_nics_that_come_with_a_node_cannot_be_pinned_to_fewer():
    with pytest.raises(planner.InputError, match="comes with its 4 NICs"):
        solve(scenario(216, "gb200-nvl72", cluster={"nics_per_node": 2}))
