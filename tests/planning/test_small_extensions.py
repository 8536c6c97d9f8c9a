"""The smallest fabrics and the smallest additions."""

from functools import cache

import pandas as pd
import pytest

import planner
from planner.errors import VerificationError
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
def test_a_default_plan_can_be_extended_unless_it_says_otherwise(tmp_path, system, gpus):
    first = solve(scenario(gpus, system))
    second = solve(scenario(gpus + 1, system, standing=saved(first, tmp_path)))
    assert second.status == "optimal" and not said(first, "cannot-grow")
    assert bool(said(first, "grows-with-outage")) == ("must move to new leaves" in said(second, "outage-needed"))


def test_a_scheduled_fabric_says_that_it_cannot_grow():
    assert "fabric ports" in said(solve(scenario(256, technologies=["ethernet-scheduled"])), "cannot-grow")


def test_the_best_design_that_can_grow_is_priced(tmp_path):
    plan = planner.plan(scenario(64, **QM9700))
    (alternative,) = (alternative for alternative in plan.rivals if alternative.kind == "growth")
    assert "'Room to grow'" in said(plan, "grows-with-outage")
    assert (plan.design.leaves, alternative.tco) == (1, pytest.approx(pair(64).totals.tco))
    assert "growth" not in {alternative.kind for alternative in planner.plan(scenario(56, **QM9700)).rivals}


def test_a_few_more_nodes_are_also_priced_on_fewer_leaves(tmp_path):
    path = saved(solve(scenario(256, **QM9700)), tmp_path)
    plan = planner.plan(scenario(288, standing=path, **QM9700))
    unrailed = solve(scenario(288, standing=path, rail_optimized=False, **QM9700))
    (alternative,) = (alternative for alternative in plan.rivals if alternative.kind == "rails")
    assert (plan.design.leaves, unrailed.design.leaves) == (8 + 8, 8 + 1)
    assert alternative.capex == unrailed.totals.capex < plan.totals.capex / 2
    assert "gives up" in alternative.note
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
