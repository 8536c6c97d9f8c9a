"""The plans for toy extensions, against a search that knows nothing of the family's tree."""

import math
from collections import Counter
from random import Random

import pytest

import planner
from tests.exhaustive_extension import Leaf, Toy, capex_of, least_capex, least_capex_off_a_full_switch
from tests.support import edited, link_table, scenario, solve


def random_toy(rng, **changes):
    toy = Toy(
        cages=rng.choice([4, 5, 6]),
        ratio=rng.choice([1, 1, 2]),
        min_spines=rng.choice([1, 2]),
        switch_price=rng.choice([500, 20_000]),
        # The planner never buys an uplink only to spare a move, so a move is the cheaper here, as it is in a hall.
        cable_price=rng.randint(200, 600),
        move_price=rng.randint(20, 200),
    )
    return toy._replace(**changes)


def toy_catalog(toy):
    """Only switches, cables, trunks, cassettes and moves have a price, and all parts of one kind have the same."""
    built_in = planner.load_catalog()
    switch, fibre = "qm9700", "multimode"
    modules = "mma4z00-ns", "mma4z00-ns-flt", "mma4z00-ns400"
    port_modes = f"{2 * toy.cages}x400@100"
    if toy.planes > 1:
        switch, fibre = "fs-n9600-64od", "single-mode"
        modules = "g800-osfp-2dr4", "g800-osfp-flat-2dr4", "g800-osfp-dr8"
        port_modes = f"{toy.cages}x800@100;{4 * toy.cages}x200@100"
    dropped = [key for key in (*built_in.switches, *built_in.modules) if key not in (switch, *modules)]
    dropped += [key for key, cable in built_in.cables.items() if cable.legs > 1 or cable.kind != fibre]
    trunks = [key for key, fitting in built_in.fittings.items() if fitting.kind == "trunk"]
    prices = dict.fromkeys(built_in.parts, 0) | dict.fromkeys(built_in.cables, toy.cable_price)
    prices |= dict.fromkeys([*trunks, "shuffle-cassette-2x2"], toy.fitting_price)
    prices |= {switch: toy.switch_price, "move-link": toy.move_price}
    changes = {
        key: {"price_usd": price, "price_low_usd": None, "price_high_usd": None} for key, price in prices.items()
    }
    changes[switch] |= {"cages": toy.cages, "port_modes": port_modes}
    changes["hgx-b300"] = {"nics_per_node": toy.rails}
    for trunk in trunks if toy.trunk_legs else ():
        changes[trunk] |= {"ports": toy.trunk_legs, "fibres": 8 * toy.trunk_legs}
    return edited(drop=[*dropped, *built_in.references], **changes)


def toy_scenario(toy, nodes, tiers=2, **keys):
    keys |= {"objective": "capex", "tiers": tiers, "rails_per_leaf": 1, "manager": False}
    keys |= {"max_oversubscription": toy.ratio, "min_spines": toy.min_spines}
    keys["finance"] = {"spares": {"switch": 0, "cable": 0}}
    # With stated routes, every cable that moves still reaches.
    keys["site"] = {"route": {"node_leaf": 5, "leaf_spine": 5}}
    if toy.trunk_legs:
        keys["site"] |= {"cabling": {"leaf_spine": "structured"}, "spare_fibres": 0, "trunk_fibres": 8 * toy.trunk_legs}
        keys["leaf_placement"] = "middle-of-group"
    if toy.planes > 1:
        return scenario(8 * nodes, "hgx-b300", planes=toy.planes, uplink_speed=800, **keys)
    return scenario(4 * nodes, "pcie-4gpu", cluster={"nics_per_node": toy.rails}, **keys)


def groups_in(plan):
    """The leaves of each group, in one plane."""
    links = link_table(plan)
    links = links[links.plane == links.plane.min()]
    uplinks = links[links.stage == "leaf_spine"].groupby(["a_device", "b_device"]).size()
    node_links = links[links.stage == "node_leaf"]
    groups = Counter(tuple(sorted(leaves)) for _, leaves in node_links.groupby("a_device").b_device)
    return [[Leaf(nodes, tuple(uplinks[leaf].tolist())) for leaf in leaves] for leaves, nodes in groups.items()]


def extended(toy, nodes, new_nodes, folder, tiers=2):
    """The first plan, and its extension."""
    catalog = toy_catalog(toy)
    first = solve(toy_scenario(toy, nodes, tiers), catalog)
    (path := folder / "plan.json").write_text(first.to_json())
    plan = solve(toy_scenario(toy, nodes + new_nodes, standing=str(path)), catalog)
    return first, plan


def capex(plan):
    return plan.totals.capex if plan.design else math.inf


@pytest.mark.parametrize("seed", range(150))
@pytest.mark.slow(but=["0", "1", "20", "69", "124"])
def test_the_plan_costs_what_a_count_of_every_extension_gives(seed, tmp_path):
    rng = Random(seed)
    toy, nodes, new_nodes = random_toy(rng), rng.randint(3, 11), rng.randint(1, 10)
    first, plan = extended(toy, nodes, new_nodes, tmp_path)
    assert capex(plan) == pytest.approx(least_capex(toy, groups_in(first), new_nodes))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow(but=["0", "1"])
def test_an_extension_through_trunks_is_within_one_trunk_of_what_the_count_gives(seed, tmp_path):
    rng = Random(seed)
    toy = random_toy(rng, rails=1, trunk_legs=rng.choice([2, 4]), fitting_price=rng.randint(100, 900))
    nodes, new_nodes = rng.randint(5, 14), rng.randint(1, 12)
    first, plan = extended(toy, nodes, new_nodes, tmp_path)
    assert first.layout.has_plant
    if plan.design:
        assert capex(plan) == pytest.approx(capex_of(toy, groups_in(first), groups_in(plan), new_nodes))
    # The wiring moves the fewest links, and does not ask which of those wirings fills its trunks best.
    least = least_capex(toy, groups_in(first), new_nodes)
    assert least - 0.01 <= capex(plan) <= least + toy.fitting_price + 0.01


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow(but=["0", "1"])
def test_an_extension_through_shuffles_costs_what_the_count_gives(seed, tmp_path):
    rng = Random(seed)
    toy = random_toy(rng, rails=1, planes=4, downlinks_per_cage=4, uplinks_per_cage=1)
    toy = toy._replace(fitting_price=rng.randint(100, 900))
    nodes, new_nodes = rng.randint(5, 17), rng.randint(1, 12)
    first, plan = extended(toy, nodes, new_nodes, tmp_path)
    assert first.layout.has_plant
    assert capex(plan) == pytest.approx(least_capex(toy, groups_in(first), new_nodes))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow(but=["0", "1"])
def test_an_extension_of_a_full_switch_costs_what_the_count_gives(seed, tmp_path):
    rng = Random(seed)
    toy, new_nodes = random_toy(rng, rails=1), rng.randint(1, 12)
    first, plan = extended(toy, 2 * toy.cages, new_nodes, tmp_path, tiers=1)
    assert first.design.leaves == 1
    assert capex(plan) == pytest.approx(least_capex_off_a_full_switch(toy, new_nodes, fill_leaves_in_turn=True))
    # Spreading the moved nodes in another way could spare an uplink of the last leaf.
    assert capex(plan) <= least_capex_off_a_full_switch(toy, new_nodes) + toy.cable_price + 0.01
