"""Where an extension or a fabric of blocks puts its racks: each placement of the leaves, with and without a hall."""

from functools import cache
from itertools import islice

import numpy as np
import pytest

import planner
from planner.errors import InputError, VerificationError
from planner.families.extension.free_positions import FreePositions
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor import rack_name
from planner.inputs.scenario.schema import Scenario
from planner.planning.limits import problem_of
from planner.planning.planning import prepare_problem
from planner.verifier import verify
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of
from tests.families.test_extension_search import every_design
from tests.planning.test_extension import ends, replayed
from tests.planning.test_networks_of_extensions import saved
from tests.support import link_table, offer, scenario, solve

NETWORK_RACKS = [rack_name(row, slot) for row in range(4) for slot in (4, 5)]
HALL = {"rows": 4, "racks_per_row": 10, "network_racks": NETWORK_RACKS}
FABRIC = {"switches": ["qm9700"], "rail_optimized": False, "tiers": 2}
PLACEMENTS = "top-of-rack", "middle-of-group", "beside-spines", "network-racks"
every_placement = pytest.mark.parametrize(
    ("placement", "in_hall"), [*((each, False) for each in PLACEMENTS[:3]), *((each, True) for each in PLACEMENTS)]
)


def blocks(h100, b200, fabric=None, **keys):
    cluster = {"blocks": [{"system": "dgx-h100", "gpus": h100}, {"system": "dgx-b200", "gpus": b200}]}
    return Scenario(cluster=cluster, fabric=FABRIC | (fabric or {}), **keys)


@cache
def first(placement, in_hall):
    return solve(blocks(64, 48, {"leaf_placement": placement}, site=HALL if in_hall else {}))


def racks_of(plan, role):
    devices = Inventory(plan).devices
    return set(devices["rack"][devices["role"] == role])


@every_placement
def test_two_blocks_grow_at_once_and_keep_the_placement_that_was_asked_for(placement, in_hall, tmp_path):
    before = first(placement, in_hall)
    plan = solve(blocks(128, 96, standing=saved(before, tmp_path)))
    assert (plan.status, plan.design.leaf_placement) == ("optimal", placement)
    links = link_table(plan)
    assert replayed(link_table(before), moves_of(Inventory(plan))) == ends(links)
    of_nodes = links[links.stage == "node_leaf"]
    assert set(of_nodes.a_rack == of_nodes.b_rack) == {placement == "top-of-rack"}
    assert of_nodes.groupby("a_rack").a_model.nunique().max() == 1
    if in_hall:
        assert racks_of(plan, "spine") <= set(NETWORK_RACKS)
        assert racks_of(plan, "node").isdisjoint(NETWORK_RACKS)
        assert {rack in NETWORK_RACKS for rack in racks_of(plan, "leaf")} == {placement in PLACEMENTS[2:]}


@every_placement
def test_the_verifier_finds_leaves_that_are_elsewhere(placement, in_hall):
    other = {"middle-of-group": "top-of-rack"}.get(placement, "middle-of-group")
    plan = first(other, in_hall)
    claims = {
        "scenario": changed(plan.scenario, {"fabric.leaf_placement": placement}),
        "design": plan.design.model_copy(update={"leaf_placement": placement}),
    }
    with pytest.raises(VerificationError, match="new leaves are not placed as"):
        verify(plan.model_copy(update=claims))


@every_placement
@pytest.mark.parametrize("extends_with_trunks", [False, True])
def test_no_design_is_below_the_bounds_above_it(placement, in_hall, extends_with_trunks, tmp_path):
    catalog = planner.load_catalog()
    asked = blocks(64, 48, {"leaf_placement": placement}, site=HALL if in_hall else {})
    if extends_with_trunks:
        site = {"cabling": "structured", "buy_racks": True}
        asked = blocks(128, 96, standing=saved(first(placement, in_hall), tmp_path), site=site)
    *_, problem = prepare_problem(asked, catalog, None)
    additions = [(branch, (root.bound,)) for root in problem.space.roots for branch in list(root.expand())[::3]]
    designs = [design for branch, above in additions for design in islice(every_design(branch, above), 4)]
    assert designs
    for candidate, bounds in designs:
        assert (np.max(bounds, axis=0) <= candidate.least + 0.01).all()


@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize(
    ("slots", "network", "fitting"),
    [
        (2, 0, []),
        (3, 1, ["top-of-rack"]),
        (4, 2, ["top-of-rack"]),
        (5, 0, ["top-of-rack", "middle-of-group", "beside-spines"]),
        (5, 1, ["top-of-rack", "middle-of-group"]),
        (5, 3, ["top-of-rack", "beside-spines", "network-racks"]),
    ],
)
def test_counting_racks_rules_out_no_design_that_fits(placement, slots, network, fitting, monkeypatch):
    """Each block is one rack of nodes with one leaf, and the spines take one rack."""
    site = {"rows": 1, "racks_per_row": slots, "network_racks": [rack_name(0, slot) for slot in range(network)]}
    catalog = planner.load_catalog()
    keys = {"leaf_placement": placement, "manager": False, "rails_per_leaf": 8, "spines_per_pod": 2}
    asked = resolve(blocks(32, 24, keys, site=site), catalog)

    def designs():
        roots = problem_of(asked, catalog).space.roots
        return sorted(candidate.shape.rank for root in roots for candidate, _ in every_design(root))

    counted = designs()
    monkeypatch.setattr(FreePositions, "may_hold", lambda *_: True)
    monkeypatch.setattr(FreePositions, "may_hold_its_spines", lambda *_: True)
    assert counted == designs()
    assert bool(counted) == (placement in fitting)


def test_a_placement_that_the_planner_chose_is_not_kept_and_one_that_was_asked_for_can_be_changed(tmp_path):
    chosen = solve(scenario(256, switches=["qm9700"]))
    assert chosen.design.leaf_placement == "beside-spines"
    plan = solve(scenario(512, switches=["qm9700"], standing=saved(chosen, tmp_path)))
    assert plan.design.leaf_placement == "middle-of-group"
    path = saved(first("top-of-rack", True), tmp_path)
    plan = solve(blocks(128, 96, {"leaf_placement": "network-racks"}, standing=path))
    assert plan.design.leaf_placement == "network-racks"


def test_network_racks_need_a_hall(tmp_path):
    path = saved(first("middle-of-group", False), tmp_path)
    with pytest.raises(InputError, match="network-racks needs your own hall"):
        solve(blocks(128, 96, {"leaf_placement": "network-racks"}, standing=path))


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_blocks_in_a_hall_take_other_networks_quotes_trunks_racks_and_a_manager(placement):
    site = HALL | {"cabling": "structured", "buy_racks": True}
    networks = {"front-end": {"nic": "bf3-b3220", "speed": 200, "buy_nics": True}, "management": {}}
    asked = blocks(64, 48, {"leaf_placement": placement, "manager": "appliance"}, site=site, networks=networks)
    asked = changed(asked, {"purchasing.quoted_only": False})
    plan = solve(asked, offers=[offer("qm9700", "Acme", {1: 21_000, 6: 19_000})])
    assert plan.status == "optimal"
    assert racks_of(plan, "manager").isdisjoint(racks_of(plan, "node") | racks_of(plan, "leaf"))
    assert racks_of(plan, "manager") <= {rack_name(row, slot) for row in range(4) for slot in range(10)}
    bought = sum(line.installed for line in plan.lines if line.category == "rack")
    switches = racks_of(plan, "leaf") | racks_of(plan, "spine") | racks_of(plan, "manager")
    assert bought == len(switches - racks_of(plan, "node"))
    trunked = link_table(plan).query("network == 'back-end' and trunk_label != ''")
    assert ("node_leaf" in set(trunked.stage)) == (placement != "top-of-rack")


@pytest.mark.parametrize("placement", [None, "network-racks"])
def test_small_blocks_share_one_switch_in_a_hall(placement):
    plan = solve(blocks(24, 24, {"tiers": None, "leaf_placement": placement}, site=HALL))
    assert (plan.design.tiers, plan.design.leaves) == (1, 1)
    assert placement is None or racks_of(plan, "leaf") <= set(NETWORK_RACKS)


@pytest.mark.parametrize("placement", [None, "network-racks"])
def test_a_hall_that_holds_each_block_but_not_both_is_named(placement):
    plan = solve(blocks(640, 480, {"leaf_placement": placement}, site=HALL))
    assert plan.status == "infeasible"
    assert "32 compute positions and 8 network positions free" in plan.reasons[0]
    assert "nodes take 40 racks" in plan.reasons[0]
    # Separate fabrics would have to share the hall too.
    assert len(plan.reasons) == 1


def test_leaves_in_network_racks_lack_positions_in_a_hall_that_marks_none():
    site = {"rows": 2, "racks_per_row": 10}
    plan = solve(scenario(128, switches=["qm9700"], leaf_placement="network-racks", site=site))
    assert "It lacks 2 network racks for the switches" in plan.reasons[0]
