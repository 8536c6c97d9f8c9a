"""A plan with one fault planted in it must not pass, whether its fabric is new, extended or of several systems."""

import tempfile
from functools import cache
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import planner
from planner.errors import VerificationError
from planner.inputs.scenario.fabrics import fabrics_of
from planner.inputs.scenario.schema import Scenario
from planner.planning.saved import load_verified
from planner.results.network import is_new, is_of
from planner.results.plan import Plan
from planner.results.views import fabric_views
from planner.verifier import faults_in, verify
from planner.verifier.redundancy import check_redundancy
from planner.wiring.networks import wire
from tests.support import OPTICAL, example, scenario, solve
from tests.toys import toy_catalog, toy_scenario

KEYS = {"switches": ["qm9700"], "media": ["multimode"]}


@cache
def sound():
    plan = solve(scenario(248, switches=["qm9700"], media=OPTICAL, tiers=3, nodes_per_group=16))
    verify(plan)
    return plan


@cache
def extended():
    """Its first plan is deleted, as verifying a finished plan must not need that."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "plan.json")).write_text(solve(scenario(256, **KEYS)).to_json())
        return solve(scenario(512, standing=str(path), **KEYS))


@cache
def mixed():
    blocks = [{"system": "dgx-h100", "gpus": 512}, {"system": "dgx-b200", "gpus": 64}]
    return solve(Scenario(cluster={"blocks": blocks}, fabric=KEYS))


every_kind = pytest.mark.parametrize("kind", [sound, extended, mixed], ids=["new", "extended", "mixed"])


@cache
def planned(name):
    return solve(example(name))


def planted(plan, path, change):
    saved = plan.model_dump(mode="json")
    *steps, last = path
    holder = saved
    for step in steps:
        holder = holder[step]
    holder[last] = change(holder[last]) if callable(change) else change
    return Plan.model_validate(saved)


def one_more(value):
    return value + 1


def in_the_optics(field, change):
    def changed_lines(lines):
        line = next(line for line in lines if line["id"] == "mma4z00-ns")
        line[field] = change(line[field])
        return lines

    return changed_lines


def in_the_place_of_the_last(racks):
    return [*racks, [*racks[-1][:2], 0, 0, 0, 0, 0]]


@every_kind
@pytest.mark.parametrize(
    ("path", "change", "expected"),
    [
        (("bom",), in_the_optics("installed", one_more), "but the wiring has"),
        (("bom",), in_the_optics("spares", lambda _: 0), "has 0 spares"),
        (("bom",), in_the_optics("ordered", one_more), "whole packs"),
        (("bom", 0, "unit_price"), one_more, "do not multiply out"),
        (("totals", "capex"), one_more, "capex is stated"),
        (("totals", "tco"), one_more, "tco is stated"),
        (("totals", "network_power_w"), one_more, "network_power_w is stated"),
        (("design", "leaf_spine_links"), one_more, "leaf_spine links"),
        (("scenario", "limits", "network_power"), 1, "limits.network_power"),
        (("scenario", "cluster", "bandwidth_per_gpu"), 800, "can inject only 400"),
        (("scenario", "fabric", "min_spines"), 60, "fewer spines"),
        (("scenario", "fabric", "spare_leaf_ports"), 40, "spare ports"),
        (("scenario", "fabric", "media"), ["dac"], "does not allow multimode"),
        (("scenario", "site", "slack"), 30, "too short|not made for its route"),
        (("scenario", "fabric", "rail_only"), True, "rails share a plane"),
        (("design", "spines"), one_more, "spine|spines"),
        (("design", "pods"), one_more, "pods|cannot be wired"),
        (("parts", "switches", "qm9700", "roles"), ["leaf"], "cannot be a spine"),
        (("parts", "switches", "qm9700", "min_uplinks"), 40, "cannot be a leaf with"),
        (("parts", "systems", "dgx-h100", "nics_per_node"), 4, "8 NICs, but room for only 4"),
        (("scenario", "site", "rack_power"), 20, "draws"),
        (("scenario", "site", "rack_units"), 16, "holds"),
        (("layout", "racks"), in_the_place_of_the_last, "two racks are in one place"),
        (("parts", "modules", "mma4z00-ns", "reach_m"), 2, "longer than the optics reach"),
        (("parts", "modules", "mma4z00-ns-flt", "optic"), "DR", "differ in type"),
        (("parts", "modules", "mma4z00-ns-flt", "connector"), "MPO-12 UPC", "do not mate"),
        (("parts", "modules", "mma4z00-ns", "protocols"), ["ethernet"], "does not carry infiniband"),
        (("parts", "modules", "mma4z00-ns", "host_lane_gbps"), 50, "no transceiver that fits"),
        (("parts", "switches", "qm9700", "cages"), 8, "does not have"),
        (("parts", "switches", "qm9700", "cooling"), "liquid", "needs liquid cooling"),
        (("parts", "technologies", "infiniband", "max_addresses"), 250, "addresses of a subnet"),
    ],
    ids=lambda value: ".".join(map(str, value)) if isinstance(value, tuple) else "",
)
def test_a_fault_in_the_plan_is_found(kind, path, change, expected):
    plan = planted(kind(), path, change)
    with pytest.raises(VerificationError, match=expected):
        verify(plan)


def new_links(network, stage):
    return network.links.index[is_of(network.links, stage) & is_new(network.links)]


def set_to(stage, column, value):
    def plant(network):
        part = network.part_ids.index(value) if value in network.part_ids else value
        network.links.loc[new_links(network, stage)[-1], column] = part

    return plant


def like_the_first(stage, *columns):
    def plant(network):
        first = network.links_of(stage).index[0]
        for column in columns:
            network.links.loc[new_links(network, stage)[-1], column] = network.links.at[first, column]

    return plant


def dropped(stage):
    def plant(network):
        network.links = network.links.drop(index=new_links(network, stage)[-1]).reset_index(drop=True)

    return plant


def one_cable_for_two_cages(network):
    rows = new_links(network, "node_leaf")
    for column in ("label", "b_label"):
        network.links.loc[rows[-1], column] = network.links.at[rows[0], column]


def slow_uplinks(network):
    network.links.loc[network.links_of("leaf_spine").index, "gbps"] = 200


def named_twice(network):
    network.devices.loc[len(network.devices) - 1, "name"] = "GPU01"


@every_kind
@pytest.mark.parametrize(
    ("plant", "expected"),
    [
        (set_to("node_leaf", "a_cage", 99), "a cage that the device does not have"),
        (set_to("leaf_spine", "b_cage", 33), "a cage that the device does not have"),
        (set_to("leaf_spine", "b_lane", 2), "a port that the device does not have"),
        (set_to("node_leaf", "a_lane", 2), "a port that the device does not have"),
        (set_to("leaf_spine", "b_module", "mma4z00-ns-flt"), "more than one module"),
        (set_to("node_leaf", "gbps", 200), "can inject only"),
        (set_to("node_leaf", "cable", -1), "a new link has no cable"),
        (set_to("node_leaf", "route_m", 61.0), "too short"),
        (like_the_first("leaf_spine", "b_device", "b_cage", "b_lane"), "a port is cabled twice"),
        (dropped("node_leaf"), "a plane does not have every rail"),
        (dropped("leaf_spine"), "not spread evenly"),
        (dropped("leaf_spine"), "but the wiring has"),
        (one_cable_for_two_cages, "more cages than it has legs"),
        (slow_uplinks, "oversubscribed beyond 1:1"),
        (named_twice, "two devices have one name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_the_network_is_found(kind, plant, expected):
    network = wire(*fabric_views(kind()))
    plant(network)
    assert expected in " ".join(faults_in(kind(), network))


@every_kind
def test_leaves_that_favour_one_spine_are_found(kind):
    network = wire(*fabric_views(kind()))
    uplinks = network.links_of("leaf_spine")
    of_one_leaf = uplinks[uplinks.a_device == uplinks.a_device.max()]
    favoured, *others = of_one_leaf.b_device.unique()
    network.links.loc[of_one_leaf.index[of_one_leaf.b_device == others[0]][0], "b_device"] = favoured
    assert any("evenly" in fault or "every spine" in fault for fault in faults_in(kind(), network))


@every_kind
def test_a_claim_of_redundancy_is_tested(kind):
    plan = planted(kind(), ("design", "redundant"), True)
    network = wire(*fabric_views(plan))
    assert not list(check_redundancy(network))
    uplinks = network.links_of("leaf_spine", "spine_core")
    network.links = network.links.drop(index=uplinks.index[uplinks.b_device != uplinks.b_device.min()])
    assert "disconnects some nodes" in "".join(check_redundancy(network))


@pytest.mark.parametrize(
    ("path", "change", "expected"),
    [
        (("kits", 0, "upper_module"), "mma4z00-ns-flt", "no transceiver that fits"),
        (("kits", 0, "links_per_cable"), 2, "more cages than it has legs"),
        (("stretches",), lambda stretches: stretches[1:], "have no cable"),
    ],
)
def test_a_fault_in_stored_counts_is_found(path, change, expected):
    with pytest.raises(VerificationError, match=expected):
        verify(planted(sound(), ("layout", *path), change))


def test_oversubscription_beyond_the_scenario_is_found():
    plan = solve(scenario(512, switches=["qm9700"], max_oversubscription=3))
    with pytest.raises(VerificationError, match="oversubscribed beyond 1:1"):
        verify(planted(plan, ("scenario", "fabric", "max_oversubscription"), 1))


@pytest.mark.parametrize(
    ("name", "path", "change", "expected"),
    [
        ("32-lab", ("gpus",), 33, "do not add up to the GPUs"),
        ("32-lab", ("bandwidth_per_gpu",), 3200, "can inject only"),
        ("4096-growth", ("phases", 0, "gpus"), one_more, "phase 1: the nodes do not add up"),
        ("4096-two-sites", ("bandwidth_per_gpu",), 3200, "can inject only"),
    ],
)
def test_a_back_end_is_held_to_the_scenario_even_if_its_spec_asks_too_little(monkeypatch, name, path, change, expected):
    plan = planned(name)
    specs = fabrics_of(plan.scenario, plan.parts, plan.reservations)
    monkeypatch.setattr("planner.results.views.fabrics_of", lambda *_: specs)
    with pytest.raises(VerificationError, match=expected):
        verify(planted(plan, ("scenario", "cluster", *path), change))


def test_links_between_sites_in_cages_that_are_taken_are_found():
    plan = planned("4096-two-sites")
    greedy = planted(plan, ("design", "site_links", "cages", 1), plan.design.spines * 16)
    with pytest.raises(VerificationError, match="too few free cages"):
        verify(greedy)


@pytest.mark.slow
def test_the_sites_together_must_hold_the_gpus(monkeypatch):
    plan = planned("4096-two-sites")
    specs = fabrics_of(plan.scenario, plan.parts, plan.reservations)
    monkeypatch.setattr("planner.results.views.fabrics_of", lambda *_: specs)
    more = plan.scenario.model_copy(update={"cluster": plan.scenario.cluster.model_copy(update={"gpus": 4097})})
    with pytest.raises(VerificationError, match="the sites do not hold the GPUs"):
        verify(plan.model_copy(update={"scenario": more}))


@settings(max_examples=30)
@given(st.integers(0, 10**9))
def test_one_miswired_link_is_found_on_random_catalogs(seed):
    rng = Random(seed)
    plan = solve(toy_scenario(rng), toy_catalog(rng))
    if plan.status == "infeasible":
        return
    network = wire(*fabric_views(plan))
    assert faults_in(plan, network) == []
    links = network.links
    one, other = rng.sample(list(links.index[links.stage == 0]), 2)
    match rng.choice(["drop", "same port", "no such cage", "long route"]):
        case "drop":
            network.links = links.drop(index=links.index[links.stage < 3][-1]).reset_index(drop=True)
            network.links["label"] = network.links["label"].factorize()[0]
        case "same port":
            links.loc[one, ["b_device", "b_cage", "b_lane"]] = links.loc[
                other, ["b_device", "b_cage", "b_lane"]
            ].astype("int32")
        case "no such cage":
            links.loc[one, "a_cage"] = 99
        case "long route":
            links.loc[one, "route_m"] = 61.0
    assert faults_in(plan, network)


@every_kind
def test_a_saved_plan_opens_whole(kind, tmp_path):
    (tmp_path / "plan.json").write_text(kind().to_json())
    assert load_verified(tmp_path / "plan.json").model_dump() == kind().model_dump()


def test_a_node_has_only_the_cages_of_the_nics_that_it_is_given():
    plan = solve(scenario(16, "hgx-h100", 200, cluster={"nics_per_node": 4}))
    network = wire(*fabric_views(plan))
    network.links.loc[0, "a_cage"] = 5
    assert any("cage that the device does not have" in fault for fault in faults_in(plan, network))
    with pytest.raises(VerificationError, match="room for only 8"):
        verify(planted(plan, ("design", "nics_per_node"), 16))


def test_a_link_without_a_port_passes_only_in_a_plan_that_an_earlier_release_saved(tmp_path):
    plan = solve(scenario(32, switches=["qm9700"], manager="appliance"))
    assert plan.design.manager_seat == "free-cage"
    portless = planted(plan, ("design", "manager_seat"), "none")
    earlier = planted(planted(portless, ("design", "manager_kind"), None), ("design", "support"), None)
    with pytest.raises(VerificationError, match="cage that the device does not have"):
        verify(earlier)
    (path := tmp_path / "plan.json").write_text(earlier.to_json())
    assert load_verified(path).design.manager_seat == "none"
    path.write_text(portless.to_json())
    with pytest.raises(planner.InputError, match="cage that the device does not have"):
        load_verified(path)
