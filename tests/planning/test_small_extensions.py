"""The smallest fabrics and the smallest additions."""

from functools import cache

import pandas as pd
import pytest

import planner
from planner.errors import VerificationError
from planner.inputs.scenario.file import changed
from planner.reporting.content.plan_decision import plan_decision
from planner.verifier import verify
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of
from tests.dumps import write_ibnetdiscover
from tests.planning.test_extension import QM9700, bought, ends, of_blocks, replayed, said
from tests.support import counts, link_table, scenario, solve


def saved(plan, folder, as_a_dump=False):
    path = folder / ("fabric.txt" if as_a_dump else "plan.json")
    if as_a_dump:
        write_ibnetdiscover(plan, path)
    else:
        path.write_text(plan.to_json())
    return str(path)


@cache
def pair(gpus):
    plan = solve(scenario(gpus, redundant=True, **QM9700))
    assert plan.design.leaf_leaf_links
    return plan


@pytest.mark.parametrize("as_a_dump", [False, True])
def test_a_joined_pair_takes_a_node_and_the_links_across_that_it_needs(tmp_path, as_a_dump):
    plan = solve(scenario(56, standing=saved(pair(48), tmp_path, as_a_dump), **QM9700))
    assert (counts(plan), bought(plan, "qm9700"), plan.design.extension.links_moved) == ((2, 0, 0), 0, 0)
    assert moves_of(Inventory(plan)).stage.value_counts().to_dict() == {"node_leaf": 8, "leaf_leaf": 4}


@pytest.mark.parametrize("gpus", [48, 64])
def test_a_joined_pair_becomes_two_leaves_without_an_outage(tmp_path, gpus):
    plan = solve(scenario(128, standing=saved(pair(gpus), tmp_path), **QM9700))
    links, inventory = link_table(plan), Inventory(plan)
    moves = moves_of(inventory)
    assert (counts(plan), "leaf_leaf" in set(links.stage)) == ((4, 2, 0), False)
    assert replayed(pd.concat(inventory.earlier.links()), moves) == ends(links)
    # Only a full pair must give up a cable before it has an uplink.
    assert moves.bandwidth_left.min() > 0.9
    assert (moves.bandwidth_left.min() < 1) == (gpus == 64)


def test_too_few_links_across_an_extended_pair_are_found(tmp_path):
    plan = solve(scenario(56, standing=saved(pair(48), tmp_path), **QM9700))
    registry = plan.layout.registry
    fewer = registry.model_copy(update={"put_in": tuple(link for link in registry.put_in if link.stage != "leaf_leaf")})
    with pytest.raises(VerificationError, match="oversubscribed beyond 1:1"):
        verify(plan.model_copy(update={"layout": plan.layout.model_copy(update={"registry": fewer})}))


@pytest.mark.parametrize(
    ("system", "gpus"),
    [("dgx-h100", 56), ("dgx-h100", 64), ("dgx-h100", 128), ("hgx-b300", 32), ("hgx-b300", 64), ("gb300-nvl72", 144)],
)
def test_a_default_plan_can_be_extended_and_warns_of_an_outage(tmp_path, system, gpus):
    first = solve(scenario(gpus, system))
    second = solve(scenario(2 * gpus + 1, system, standing=saved(first, tmp_path)))
    assert second.status == "optimal" and not said(first, "cannot-grow")
    assert second.design.delivered.taper == 1
    assert bool(said(first, "grows-with-outage")) == ("must move to new leaves" in said(second, "outage-needed"))


@cache
def single(gpus):
    return solve(scenario(gpus, **QM9700))


# A QM9700 has 64 ports, and a node takes 8.
@pytest.mark.parametrize(
    ("first", "then", "ratio", "moved"),
    [(32, 72, 1, 0), (40, 72, 1, 8), (56, 64, 1, 0), (56, 72, 1, 24), (56, 72, 3, 8), (56, 72, 7, 0)],
)
def test_a_single_switch_gives_up_the_fewest_nodes_that_meet_the_limit(tmp_path, first, then, ratio, moved):
    plan = solve(scenario(then, standing=saved(single(first), tmp_path), max_oversubscription=ratio, **QM9700))
    assert (plan.design.extension.links_moved, bool(said(plan, "outage-needed"))) == (moved, moved > 0)
    assert plan.design.delivered.taper <= ratio
    assert not said(plan, "standing-flawed")


def test_a_nearly_full_switch_warns_and_prices_the_looser_limit(tmp_path):
    assert "can grow beyond its switch's 8 free ports only with an outage" in said(single(56), "grows-with-outage")
    assert not said(single(32), "grows-with-outage")
    plan = planner.plan(scenario(72, standing=saved(single(56), tmp_path), **QM9700))
    (looser,) = (alternative for alternative in plan.rivals if alternative.kind == "outage")
    allowed = solve(changed(plan.scenario, {"fabric.max_oversubscription": 7}))
    assert (looser.label, looser.tco) == ("No outage, at 7:1", pytest.approx(allowed.totals.tco))
    assert "Less bandwidth between leaves" in str(plan_decision(plan).alternatives)


def test_a_single_switch_left_oversubscribed_is_found_but_opens_if_it_was_saved(tmp_path):
    plan = solve(scenario(64, standing=saved(single(56), tmp_path), tiers=2, max_oversubscription=7, **QM9700))
    # The new leaf has as many uplinks as downlinks, so only the existing one breaks the tighter limit.
    tighter = plan.model_copy(update={"scenario": changed(plan.scenario, {"fabric.max_oversubscription": 4})})
    with pytest.raises(VerificationError, match="leaf01 is oversubscribed beyond 4:1"):
        verify(tighter)
    verify(tighter, is_saved=True)


def test_a_rack_scale_system_is_parted_if_no_leaf_can_hold_it(tmp_path):
    first = solve(scenario(72, "gb200-nvl72", tiers=1, switches=["sn5610"]))
    plan = solve(scenario(144, "gb200-nvl72", standing=saved(first, tmp_path), switches=["sn5610"]))
    assert (plan.design.extension.links_moved, plan.design.delivered.taper) == (72 - 64, 1)


def test_nodes_that_move_keep_their_ports_when_new_ones_get_more_bandwidth(tmp_path):
    first = solve(scenario(96, "hgx-h100", "200G", **QM9700))
    plan = solve(scenario(128, "hgx-h100", "400G", standing=saved(first, tmp_path), **QM9700))
    assert (first.design.tiers, plan.design.delivered.taper) == (1, 1)
    assert plan.design.extension.links_moved > 0


def test_nodes_on_splitters_move_with_both_legs(tmp_path):
    keys = {"switches": ["qm8790"], "manager": False, "cluster": {"nics_per_node": 8}}
    first = solve(scenario(56, "hgx-h100", "100G", **keys))
    path = saved(first, tmp_path)
    fits, outgrows = (solve(scenario(gpus, "hgx-h100", "100G", standing=path, **keys)) for gpus in (64, 88))
    assert (fits.design.tiers, outgrows.design.extension.links_moved) == (1, 56 - 40)


def test_the_best_design_that_can_grow_is_priced(tmp_path):
    plan = planner.plan(scenario(64, **QM9700))
    (alternative,) = (alternative for alternative in plan.rivals if alternative.kind == "growth")
    assert "'Room to grow'" in said(plan, "grows-with-outage")
    assert (plan.design.leaves, alternative.tco) == (1, pytest.approx(pair(64).totals.tco))
    assert "growth" not in {alternative.kind for alternative in planner.plan(scenario(32, **QM9700)).rivals}


def test_a_few_more_nodes_are_also_priced_on_fewer_leaves(tmp_path):
    path = saved(solve(scenario(256, **QM9700)), tmp_path)
    plan = planner.plan(scenario(288, standing=path, **QM9700))
    unrailed = solve(scenario(288, standing=path, rail_optimized=False, **QM9700))
    (alternative,) = (alternative for alternative in plan.rivals if alternative.kind == "rails")
    assert (plan.design.leaves, unrailed.design.leaves) == (8 + 8, 8 + 1)
    assert alternative.capex == unrailed.totals.capex < plan.totals.capex / 2
    assert "gives up" in alternative.note
    assert "More traffic crosses the spines" in str(plan_decision(plan).alternatives)
    assert "rails" not in {
        alternative.kind for alternative in planner.plan(scenario(512, standing=path, **QM9700)).rivals
    }


def test_small_blocks_share_one_switch():
    blocks = ("hgx-b200", 32), ("hgx-h200", 32)
    plan = solve(of_blocks(*blocks))
    assert counts(plan) == (1, 0, 0)
    assert link_table(plan).a_model.value_counts().tolist() == [32, 32]
    assert plan.totals.tco < 0.7 * solve(of_blocks(*blocks, tiers=2)).totals.tco
    assert solve(of_blocks(*blocks, spare_leaf_ports=1, **QM9700)).design.tiers == 2


@pytest.mark.parametrize(("first", "second", "tiers"), [(24, 16, 1), (16, 32, 1), (64, 16, 2), (64, 64, 2)])
def test_blocks_on_one_switch_can_be_extended(tmp_path, first, second, tiers):
    shared = solve(of_blocks(("hgx-b200", 16), ("hgx-h200", 16), **QM9700))
    plan = solve(of_blocks(("hgx-b200", first), ("hgx-h200", second), standing=saved(shared, tmp_path), **QM9700))
    assert (shared.design.tiers, plan.design.tiers) == (1, tiers)
    assert [block.standing_nodes for block in plan.design.blocks] == [2, 2]
    assert link_table(plan).query("stage == 'node_leaf'").a_model.value_counts().to_dict() == {
        "hgx-b200": first,
        "hgx-h200": second,
    }


def test_nodes_of_every_block_leave_a_shared_switch_if_need_be(tmp_path):
    shared = solve(of_blocks(("hgx-b200", 8), ("hgx-h200", 48), **QM9700))
    plan = solve(of_blocks(("hgx-b200", 64), ("hgx-h200", 48), standing=saved(shared, tmp_path), **QM9700))
    assert (plan.design.extension.links_moved, plan.design.delivered.taper) == (24, 1)
