"""The other networks, and several sites."""

from dataclasses import replace
from itertools import islice
from random import Random
from unittest import mock

import pandas as pd
import pytest

from planner.accounting.accounts import account_of
from planner.errors import InputError, VerificationError
from planner.inputs.catalog.tables import load_catalog
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.optimise.milp import solver
from planner.optimise.milp.formulation import formulate
from planner.optimise.milp.variables import CandidateSet, Contender
from planner.optimise.problem import Problem
from planner.optimise.search import Search
from planner.phrases import power_limit
from planner.planning import solving
from planner.planning.limits import problem_of
from planner.planning.reserved_capacity import with_capacity
from planner.reporting.exports.netbox import write_netbox
from planner.results.plan import designs_of
from planner.verifier import verify
from planner.wiring.inventory import Inventory
from planner.wiring.networks import added_latency_us
from planner.wiring.port_list import managed_in
from tests.netbox_rules import imported
from tests.support import edited, example, link_table, offer, scenario, solve
from tests.toys import toy_catalog, toy_scenario

ALL = ["front-end", "storage", "management"]


def by_fabric(plan):
    accounts = {design.name: account_of(plan).having("fabric", design.name) for design in designs_of(plan)}
    figures = [(own.capex, own.watts, own.tco) for own in accounts.values()]
    return pd.DataFrame(figures, index=list(accounts), columns=["capex", "watts", "tco"])


@pytest.fixture(scope="module")
def plan():
    return solve(example("1024-all-networks"))


def test_each_network_has_its_own_ports_speed_and_redundancy(plan):
    links = link_table(plan).query("stage == 'node_leaf' and a_device == 'gpu001'")
    found = {name: (len(own), own.gbps.max(), own.b_device.nunique()) for name, own in links.groupby("network")}
    assert found == {"back-end": (8, 400, 8), "front-end": (2, 200, 2), "storage": (2, 400, 2), "management": (1, 1, 1)}
    assert links.a_port.is_unique and links.a_rack.nunique() == 1
    assert Inventory(plan).devices.role.value_counts()[["node", "host"]].tolist() == [128, 16]


def test_the_back_end_is_as_it_would_be_alone_and_the_fabrics_add_up(plan):
    sums = by_fabric(plan)
    alone = solve(scenario(1024, "hgx-b200", limits={"network_power": sums.watts["Back end"] / 1000 + 0.001}))
    assert sums.tco["Back end"] == pytest.approx(alone.totals.tco, abs=0.01)
    assert sums.sum().tolist() == pytest.approx(
        [plan.totals.capex, plan.totals.network_power_w, plan.totals.tco], abs=0.01
    )


def test_one_budget_covers_all_fabrics():
    # These are stated so that every solve below searches the same designs.
    rules = {"site.switches_per_rack": 16, "site.copper_per_rack": 171, "fabric.include": ["unconfirmed"]}
    plan = solve(changed(example("1024-all-networks"), rules | {"limits.network_power": None}))
    least = solve(changed(plan.scenario, {"objective": "power"})).totals.network_power_w
    tight = solve(changed(plan.scenario, {"limits.network_power": least / 1000 + 0.5}))
    assert tight.totals.network_power_w <= least + 500 < plan.totals.network_power_w
    assert (by_fabric(tight).watts < by_fabric(plan).watts).sum() >= 2
    reasons = solve(changed(plan.scenario, {"limits.network_power": least / 1000 - 0.01})).reasons
    assert f"the least network power is {power_limit(least)}" in " ".join(reasons)


def test_fabrics_draw_on_one_stock():
    wanted = scenario(
        256, switches=["sn5600"], networks={"storage": {"switches": ["sn5600"]}}, purchasing={"owned": {"sn5600": 2}}
    )
    lines = solve(wanted, offers=[offer("sn5600", "A", 100, stock=3), offer("sn5600", "B", 50_000)]).lines
    switches = [line for line in lines if line.id == "sn5600"]
    assert len({line.fabric for line in switches}) == 2
    assert (sum(line.owned for line in switches), sum(line.ordered for line in switches if line.supplier == "A")) == (
        2,
        3,
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"technologies": ["plain-ethernet"]}, "cannot be the back end: Plain Ethernet has no RDMA"),
        ({"leaf_switch": "sn2201"}, "'sn2201' cannot be the back end"),
        ({"networks": ["storge"]}, "no network 'storge'; did you mean 'storage'"),
        ({"networks": {"storage": {"speed": "25G"}}}, "networks.storage: none of .* has 25G ports"),
        ({"networks": {"storage": {"ports_per_node": 3, "redundancy": 2}}}, "3 ports do not share out over 2 planes"),
        ({"networks": ["converged", "storage"]}, "one fabric for front-end and storage, so leave out either it or sto"),
        ({"networks": {"storage": {"border_uplinks": 2}}}, "storage.border_uplinks: the site's network is Ethernet"),
        ({"networks": {"storage": {"pdus_per_rack": 2}}}, "storage.pdus_per_rack: no PDU is cabled to it"),
        ({"networks": ["management"], "spare_leaf_ports": 45}, "takes about as many ports as it gives"),
    ],
)
def test_a_network_that_cannot_be_is_refused_with_the_reason(keys, message):
    with pytest.raises(InputError, match=message):
        solve(scenario(64, **keys))


def test_a_setting_keeps_the_other_listed_networks():
    wanted = changed(scenario(64, networks=["storage", "management"]), {"networks.storage.speed": "100G"})
    assert [design.switches["leaf"].port_gbps for design in designs_of(solve(wanted))] == [400, 100, 1]


def found(plan, code):
    return " ".join(each.message for each in plan.findings if each.code == code)


def managed(plan, phase=None):
    """The management links of the cable list, with the role of the device that each ends on."""
    inventory = Inventory(plan, phase)
    links = pd.concat(inventory.links(), ignore_index=True).query("network == 'management' and stage == 'node_leaf'")
    return links.assign(role=inventory.devices_at(links, "a")["role"])


@pytest.fixture(scope="module")
def racks():
    return solve(scenario(144, "gb300-nvl72", networks=["converged", "management"]))


@pytest.mark.parametrize(
    ("system", "name", "keys", "expected"),
    [
        ("dgx-h100", "storage", {}, ("cx7-dual-qsfp112", 2, 400)),
        ("gb200-nvl72", "converged", {}, ("bf3-b3240", 4, 200)),
        ("gb300-nvl72", "front-end", {"ports_per_node": 1, "speed": 200}, ("bf3-b3240", 1, 200)),
        ("gb300-nvl72", "management", {}, ("bmc-1g", 3, 1)),
        ("gb300-nvl72", "front-end", {"ports_per_node": 4}, ("bf3-b3220", 4, 200)),
        ("dgx-b200", "storage", {"speed": 100}, ("g100-nic", 2, 100)),
        ("hgx-h100", "front-end", {}, ("bf3-b3220", 2, 200)),
    ],
)
def test_defaults_are_the_systems_own_ports_unless_others_are_asked_for(system, name, keys, expected):
    network = resolve(scenario(72, system, networks={name: keys}), load_catalog()).networks[name]
    assert (network.nic, network.ports_per_node, network.speed) == expected


def test_a_plan_says_where_its_ports_are_not_the_systems(plan, racks):
    assert "assumed to have 2 x 200G on NVIDIA BlueField-3 DPU B3220" in found(plan, "ports-assumed")
    assert not any(each.code.startswith("ports-") for each in racks.findings)
    assert "holds 2 management switches" in found(racks, "switches-in-system")
    shared = solve(scenario(72, "gb300-nvl72", networks=["front-end", "storage"]))
    assert [design.nodes * design.rails * design.planes for design in designs_of(shared)[1:]] == [18 + 4, 18]
    assert "(networks.converged)" in found(shared, "ports-split")
    both = {name: {"ports_per_node": 2} for name in ("front-end", "storage")}
    assert "need 4 ports on each node" in found(solve(scenario(72, "gb300-nvl72", networks=both)), "ports-shared")
    more = solve(scenario(72, "gb300-nvl72", networks={"front-end": {"ports_per_node": 4}}))
    assert "has 1 x NVIDIA BlueField-3 DPU B3240, with 2 QSFP112 ports" in found(more, "ports-not-in-system")


def test_every_device_of_a_rack_scale_plan_has_a_management_port(racks, tmp_path):
    links, inventory = managed(racks), Inventory(racks)
    rack = inventory.devices.rack["gpu01"]
    assert links[links.a_rack == rack].role.value_counts().to_dict() == {"node": 54, "switch-tray": 9, "power-shelf": 8}
    boxes = sum(line.installed for line in racks.lines if line.category in ("switch", "appliance"))
    assert links.role.isin(["leaf", "spine", "manager"]).sum() == boxes
    assert (links.role == "pdu").sum() == 2 * (sum(len(fabric.racks) for fabric in inventory.fabrics) - 2)
    assert {"leaf01", "converged-leaf02", "management-leaf01", f"{rack}-switch-tray9"} <= set(links.a_device)
    assert len(links) == sum(line.installed for line in racks.lines if line.id.startswith("cat6"))
    write_netbox(inventory, tmp_path)
    assert {"pdu", "power-shelf", "switch-tray", "border"} <= set(imported(tmp_path)["devices"].role)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"networks.management.pdus_per_node_rack": 1}, "Management: the racks need .* pdu ports, but"),
        ({"networks.management.pdus_per_rack": 1}, "Management: .* ports are bought for no device"),
        ({"networks.converged.border_uplinks": 6}, "Converged: only 4 of 6 border uplinks have a port"),
    ],
)
def test_the_verifier_recounts_the_ports(racks, changes, fault):
    with pytest.raises(VerificationError, match=fault):
        verify(racks.model_copy(update={"scenario": changed(racks.scenario, changes)}))


def test_the_verifier_finds_a_port_that_goes_to_the_wrong_device(racks):
    def misnamed(*arguments):
        for port in managed_in(*arguments):
            yield port._replace(device=port.device._replace(name=port.device.name.replace("spine01", "nobody")))

    with (
        mock.patch("planner.wiring.inventory.managed_in", misnamed),
        pytest.raises(VerificationError, match="do not have their ports: management-spine01"),
    ):
        verify(racks)


def test_the_verifier_finds_a_device_that_the_cable_list_lacks(racks):
    def without_spines(*arguments):
        return (port for port in managed_in(*arguments) if port.device.role != "spine")

    with (
        mock.patch("planner.wiring.inventory.managed_in", without_spines),
        pytest.raises(VerificationError, match=r"the racks need \d+ spine ports?, but 0 are cabled"),
    ):
        verify(racks)


@pytest.mark.slow
def test_management_grows_in_place_and_is_counted_anew_for_other_gpus():
    phases = [{"gpus": 64, "year": 0}, {"gpus": 512, "year": 1}]
    keys = {"switches": ["qm9700"], "leaf_placement": "beside-spines", "networks": ["management"]}
    grown = solve(scenario(512, cluster={"phases": phases}, **keys))
    first, last = (managed(grown, phase).set_index(["a_device", "a_port"])[["b_device", "b_port"]] for phase in (1, 2))
    assert len(first) < len(last) and first.equals(last.loc[first.index])
    again = solve(changed(grown.scenario, {"cluster.phases": [], "cluster.gpus": 32}))
    fresh = solve(scenario(32, **keys))
    assert again.reservations["management"].device_ports == fresh.reservations["management"].device_ports != ()


def test_each_site_manages_its_own_devices_over_its_planes():
    sites = {"name": "A", "gpus": 256}, {"name": "B", "gpus": 64}
    plan = solve(changed(on_sites("300 m", *sites), {"networks": {"management": {"redundancy": 2}}}))
    links = managed(plan)
    assert (links.a_device.str[0] == links.b_device.str[0]).all()
    assert (links.query("role == 'node'").groupby("a_device").plane.nunique() == 2).all()
    assert links.query("role != 'node'").a_device.is_unique


@pytest.mark.parametrize("error", [-9, 0, 60])
@pytest.mark.slow
def test_a_wrong_estimate_costs_a_second_proof_and_nothing_else(racks, error):
    def estimate(*arguments, right=solving.fitted, **keys):
        fit = right(*arguments, **keys)
        if solving.optimise.called:
            return fit
        given = fit.given._replace(ports=tuple(count + error for count in fit.given.ports))
        return fit._replace(problem=with_capacity(fit.problem, given), given=given, designs=None)

    with mock.patch.multiple(solving, fitted=estimate, optimise=mock.Mock(wraps=solving.optimise)):
        assert solve(racks.scenario).lines == racks.lines
        assert (solving.optimise.call_count > 1) == bool(error)


def test_the_first_whole_plan_is_kept_when_time_runs_out_before_its_proof(racks):
    def out_of_time(problem, solve_options, known, right=solving.optimise):
        return right(problem, replace(solve_options, deadline=0), known)

    with mock.patch.object(solving, "optimise", out_of_time):
        plan = solve(racks.scenario)
    assert plan.status == "feasible"
    assert plan.solver.bound <= racks.totals.tco <= plan.totals.tco + 0.01


def test_border_uplinks_are_cabled_and_bought_but_need_no_adapter():
    def front_end(uplinks):
        keys = {"border_uplinks": uplinks, "buy_nics": True, "switches": ["sn5610"]}
        return solve(scenario(64, "hgx-h100", networks={"front-end": keys}, media=["single-mode"]))

    closed, plan = front_end(0), front_end(5)
    border = link_table(plan).query("a_device == 'front-end-border'")
    assert border.groupby("plane").size().tolist() == [3, 3] and border.a_port.is_unique

    def count(plan, part):
        return sum(line.installed for line in plan.lines if line.id == part and line.fabric == "Front end")

    assert count(plan, border.a_module.iloc[0]) == 8 * 2 + 6
    assert count(plan, "bf3-b3220") == count(closed, "bf3-b3220") == 8
    assert "6 x 200G" in found(plan, "border-assumed") and "rounded up from 5" in found(plan, "border-assumed")
    assert "has no uplink" in found(closed, "border-assumed")


@pytest.mark.slow
def test_only_the_limit_on_makers_holds_for_every_network():
    def makers(plan):
        return {line.vendor for line in plan.lines if line.category == "switch"}

    loose = solve(scenario(64, networks=ALL, vendors=["NVIDIA"], technologies=["infiniband"]))
    assert makers(loose) > {"NVIDIA"}
    assert "set limits.switch_vendors" in found(loose, "back-end-only")
    assert "(networks.front-end.technologies)" in found(loose, "back-end-only")
    held = solve(scenario(64, networks=ALL, limits={"switch_vendors": ["NVIDIA"]}))
    assert makers(held) == {"NVIDIA"} and not found(held, "back-end-only")
    with pytest.raises(VerificationError, match=r"Front end: .*switch_vendors"):
        verify(loose.model_copy(update={"scenario": changed(loose.scenario, {"limits.switch_vendors": ["NVIDIA"]})}))
    reasons = solve(scenario(64, networks=["management"], limits={"switch_vendors": ["Arista"]})).reasons
    assert "networks.management" in reasons[0] and "limits.switch_vendors" in " ".join(reasons)


def test_a_managed_toy_is_the_best_of_every_design_for_its_own_count():
    tiers = []
    for seed in range(7):
        rng = Random(seed)
        catalog = toy_catalog(rng)
        wide = {"cages": 5, "chips": 1, "optics": "pluggable", "cage_takes": "single", "port_modes": "5x100@100"}
        catalog = edited(catalog, side={"pdus_per_rack": 0}, **{"switch-b": wide | {"technology": "ethernet"}})
        side = {"technologies": ["ethernet"], "switches": ["switch-b"], "border_uplinks": seed % 2}
        keys = {"objective": "tco", "cluster.gpus": rng.choice([4, 6]), "fabric.tiers": None, "limits.max_tiers": 2}
        plan = solve(changed(toy_scenario(rng), keys | {"networks": {"side": side}}), catalog)
        problem = problem_of(plan.scenario, catalog, reservations=plan.reservations)
        alone = (Problem((space,), admits=lambda branch: branch.shape.tiers < 3) for space in problem.spaces)
        designs = [list(islice(Search(each).dives(), 100)) for each in alone]
        if max(map(len, designs)) < 100 and max((design.tiers for design in designs_of(plan)), default=3) < 3:
            whole = formulate([CandidateSet(list(map(Contender.whole, own))) for own in designs], problem)
            assert plan.solver.objective == pytest.approx(solver.solve(whole.problem, "highs").bound, abs=0.02), seed
            assert plan.reservations["side"].device_ports[0].ports
            tiers.append(designs_of(plan)[1].tiers)
    assert len(tiers) >= 3 and 2 in tiers


def on_sites(distance, *sites, **across):
    sites = sites or [{"name": "A", "gpus": 256}, {"name": "B", "gpus": 256}]
    across = {"distance": distance, "bandwidth_per_gpu": 50} | across
    return scenario(
        sum(site["gpus"] for site in sites), switches=["celestica-ds5000"], sites=sites, scale_across=across
    )


@pytest.mark.parametrize(
    ("distance", "optic", "leased"), [("300 m", "DR", False), ("1500 m", "FR", False), ("60 km", "ZR", True)]
)
def test_optics_between_sites_follow_the_distance(distance, optic, leased):
    plan = solve(on_sites(distance))
    links = plan.design.site_links
    assert (plan.parts.modules[links.module].optic, links.leased) == (optic, leased)


def test_leased_fibre_and_latency_by_hand():
    plan = solve(on_sites("60 km"))
    bought = {(line.fabric[0], line.id): line.installed for line in plan.lines}
    # 256 x 50G is 16 links of 800G, which share one fibre pair.
    assert [bought[site, part] for site in "AB" for part in ("g800-osfp-zr", "dwdm-terminal")] == [16, 1, 16, 1]
    assert plan.totals.yearly.leases == 60 * 1200
    assert added_latency_us(plan) == pytest.approx(60_100 * 0.005)


def test_links_between_sites_take_ports_of_their_own():
    plan = solve(on_sites("300 m", {"name": "A", "gpus": 512}, {"name": "B", "gpus": 64}, {"name": "C", "gpus": 128}))
    links = link_table(plan)
    ends = [*zip(links.a_device, links.a_port, strict=True), *zip(links.b_device, links.b_port, strict=True)]
    across = links.query("stage == 'site_site'")
    assert len(set(ends)) == len(ends)
    for site, gpus in (("a-", 512), ("b-", 64), ("c-", 128)):
        assert (
            across[across.a_device.str.startswith(site) | across.b_device.str.startswith(site)].gbps.sum() >= 50 * gpus
        )
    for change, fault in (
        ({"bandwidth_per_gpu": 400}, "give less than"),
        ({"distance": 900}, "shorter than their distance"),
    ):
        asked = changed(plan.scenario, {f"scale_across.{key}": value for key, value in change.items()})
        with pytest.raises(VerificationError, match=fault):
            verify(plan.model_copy(update={"scenario": asked}))


def test_each_site_keeps_to_its_own_power():
    def with_power(kilowatts):
        return solve(on_sites("300 m", {"name": "A", "gpus": 1024, "power": kilowatts}, {"name": "B", "gpus": 1024}))

    watts = by_fabric(with_power(None)).watts
    site_kw = (128 * 10.2 + watts.iloc[0] / 1000) * 1.3
    limited = by_fabric(with_power(site_kw - 0.1)).watts
    assert limited.iloc[0] < watts.iloc[0] - 100 / 1.3
    assert with_power(425).reasons[0].startswith("The power of A is 425.0 kW, but the least power of that site is")


@pytest.mark.slow
def test_sites_too_far_apart_name_the_reach():
    assert "the farthest that the allowed optics reach is 119,900 m" in solve(on_sites("200 km")).reasons[0]


@pytest.mark.slow
def test_sites_without_a_count_share_the_gpus_by_power():
    assert [design.gpus for design in designs_of(solve(example("4096-two-sites")))] == [2560, 1536]


@pytest.mark.parametrize(
    "terms",
    [{"price": {262: 1200}}, {"price": {1: 1600, 270: 1200}}, {"price": {1: 1400, 101: 1000}, "incremental": True}],
)
def test_sites_reach_a_price_break_together(terms):
    sites = [{"name": "A", "gpus": 128}, {"name": "B", "gpus": 128}]
    wanted = changed(on_sites("300 m", *sites), {"cluster.system": "hgx-h100"})
    lines = solve(wanted, offers=[offer("cx7-400-osfp", "S", **terms)]).lines
    spend = sum(line.total_price for line in lines if line.supplier)
    assert spend == pytest.approx(100 * 1400 + 162 * 1000 if "incremental" in terms else max(terms["price"]) * 1200)


def test_scheduled_spines_cannot_join_sites():
    wanted = changed(on_sites("300 m"), {"fabric.switches": [], "fabric.technologies": ["ethernet-scheduled"]})
    assert any("its ports carry only its own fabric's cells" in reason for reason in solve(wanted).reasons)


def test_a_site_with_little_power_gets_what_fits():
    sites = [{"name": "A", "power": 200}, {"name": "B"}]
    plan = solve(scenario(256, "hgx-b200", sites=sites, scale_across={"distance": 300, "bandwidth_per_gpu": 25}))
    assert [design.gpus for design in designs_of(plan)] == [72, 184]


def test_management_is_not_sized_for_a_back_end_that_cannot_be(monkeypatch):
    monkeypatch.setattr("planner.planning.fitting.ports_needed", None)
    plan = solve(scenario(256, switches=["qm9700"], tiers=1, networks=["management"]))
    assert any("fabric.tiers" in reason for reason in plan.reasons)
