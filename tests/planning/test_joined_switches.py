from functools import cache
from random import Random

import pytest

import planner
from planner.errors import VerificationError
from planner.families.joined.family import JoinedFamily
from planner.families.space import spaces_of
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.results.network import STAGES
from planner.results.views import fabric_views
from planner.verifier import faults_in, verify
from planner.wiring.networks import wire
from tests.support import edited, installed, link_table, offer, scenario, solve
from tests.verifier.test_verifier import planted

# Nodes too far from the switches for copper.
AS_PUBLISHED = {"media": ["dac", "multimode"], "site": {"route": {"node_leaf": 10}}, "manager": False}


def pair(gpus=32, **keys):
    return scenario(gpus, **{"switches": ["qm9700"], "redundant": True} | keys)


@cache
def base_pod(nodes=4):
    return solve(pair(8 * nodes, **AS_PUBLISHED))


def roots(wanted):
    catalog = planner.load_catalog()
    space = spaces_of(resolve(wanted, catalog), catalog)[0]
    return list(next(family for family in space.families if isinstance(family, JoinedFamily)).roots())


@pytest.mark.parametrize(("nodes", "node_links", "modules", "dacs"), [(4, 32, 16, 8), (8, 64, 32, 16)])
def test_nvidias_base_pod_comes_out_of_the_model(nodes, node_links, modules, dacs):
    plan = base_pod(nodes)
    design = plan.design
    assert (design.tiers, design.leaves, design.spines, design.redundant) == (1, 2, 0, True)
    assert (design.node_leaf_links, design.leaf_leaf_links) == (node_links, 2 * dacs)
    assert [installed(plan, "modules", form_factor=f"OSFP-{top}") for top in ("flat", "finned")] == [modules] * 2
    assert installed(plan, "cables", kind="dac") == dacs
    across = link_table(plan).query("stage == 'leaf_leaf'")
    assert set(zip(across["a_device"], across["b_device"], strict=True)) == {("leaf01", "leaf02")}
    assert (across["cable_label"].nunique(), len(across)) == (dacs, 2 * dacs)


def test_it_wins_on_price_where_a_taper_lets_two_switches_hold_more_than_one():
    design = solve(pair(96, redundant=False, max_oversubscription=3, manager=False)).design
    assert (design.leaves, design.spines, design.leaf_leaf_links, design.delivered.taper) == (2, 0, 16, 3)
    assert design.delivered.efficiency == 0.95


def test_links_are_added_across_where_idle_gpus_cost_more():
    designs = [solve(pair(max_oversubscription=4, objective=each)).design for each in ("tco", "delivered")]
    assert [design.leaf_leaf_links for design in designs] == [4, 16]


def test_each_plane_has_its_pair_even_where_racks_part_one():
    tall = edited(sn5610={"rack_units": 14})
    plan = solve(pair(16, system="dgx-b300", switches=["sn5610"], planes=2, rails_per_leaf=4), tall)
    assert sorted(set(link_table(plan).query("stage == 'leaf_leaf'")["route_m"])) == [2, 2.6]


def test_a_pair_takes_an_appliance_only_if_the_fewest_links_leave_a_port():
    plans = [solve(pair(gpus, manager="appliance")) for gpus in (56, 64)]
    assert [bool(plan.design.leaf_leaf_links) for plan in plans] == [True, False]


def test_the_latency_is_that_of_two_switches():
    latency = base_pod().design.delivered.latency_us
    assert latency == pytest.approx((2 * base_pod().parts.switches["qm9700"].latency_ns + 22 * 5) / 1000)
    assert solve(pair(**AS_PUBLISHED, limits={"latency": latency})).design.leaf_leaf_links
    assert solve(pair(**AS_PUBLISHED, tiers=1, limits={"latency": latency - 0.001})).status == "infeasible"


def test_a_pinned_group_keeps_room_and_links_for_more_nodes():
    assert solve(pair(nodes_per_group=8, **AS_PUBLISHED)).design.leaf_leaf_links == 32


@pytest.mark.parametrize(
    "keys",
    [
        {"gpus": 72},
        {"gpus": 64, "spare_leaf_ports": 1},
        {"tiers": 2},
        {"spines_per_pod": 2},
        {"rails_per_leaf": 8},
        {"nodes_per_group": 2},
        {"leaf_placement": "beside-spines"},
        {"rail_only": True},
        {"support": "reference"},
        {"cluster": {"phases": [{"gpus": 16, "year": 0}, {"gpus": 32, "year": 1}]}},
        {"sites": [{"name": "A"}, {"name": "B"}], "scale_across": {"distance": 100, "bandwidth_per_gpu": 10}},
    ],
    ids=str,
)
def test_it_has_no_roots_where_it_cannot_serve(keys):
    assert not roots(pair(**keys))


def test_no_design_is_below_the_bound_of_a_branch_above_it():
    catalog, rng = planner.load_catalog(), Random(1)
    offers = [offer(part, "X", {1: 900, 9: 300}, stock=20) for part in rng.sample(sorted(catalog.modules), 20)]
    wanted = resolve(scenario(40, "hgx-h100", max_oversubscription=3, objective="delivered"), catalog)
    family = next(
        each for each in spaces_of(wanted, catalog, Quotes(offers=offers))[0].families if isinstance(each, JoinedFamily)
    )
    starts, reached = list(family.roots()), 0
    for _ in range(150):
        branch = rng.choice(starts)
        while branch.children:
            branch = rng.choice(branch.children)
        if branch.candidate:
            reached += 1
            assert (branch.bound <= branch.candidate.least * (1 + 1e-12) + 1e-6).all(), branch.shape
    assert reached > 50


@pytest.mark.parametrize(
    ("path", "change", "expected"),
    [
        (("design", "leaf_leaf_links"), 0, "2 separate fabrics"),
        (("design", "leaf_leaf_links"), 18, "states 18 leaf_leaf links"),
        (("design", "switches", "leaf", "uplinks"), 14, "oversubscribed beyond 1:1"),
        (("design", "switches", "leaf", "uplinks"), 50, "cabled twice"),
        (("design", "switches", "leaf", "uplink_gbps"), 200, "slower than those below"),
        (("scenario", "fabric", "spare_leaf_ports"), 33, "fewer than 33 spare ports"),
        (("scenario", "limits", "latency"), lambda _: base_pod().design.delivered.latency_us - 0.005, "limits.latency"),
        (("parts", "switches", "qm9700", "chips"), 2, "the failure of leaf01 disconnects some nodes"),
    ],
)
def test_a_fault_in_the_plan_is_found(path, change, expected):
    with pytest.raises(VerificationError, match=expected):
        verify(planted(base_pod(), path, change))


def test_a_node_with_most_of_its_rails_on_one_switch_is_found():
    wiring = wire(*fabric_views(base_pod()))
    assert wiring.links.loc[0, "stage"] == STAGES.index("node_leaf")
    wiring.links.loc[0, ["b_device", "b_cage"]] += [1, 10]
    assert any("half of its rails" in fault for fault in faults_in(base_pod(), wiring))
