"""Random small purchases, each extended twice. ``EXTENSION_SEEDS=100`` tries more of them."""

import os
from itertools import product
from random import Random

import pytest

from planner.inputs.scenario.floor import COMPUTE, NETWORK, rack_name
from planner.inputs.scenario.room import floor_of
from planner.inputs.scenario.schema import Scenario
from planner.planning.saved import load_verified
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of
from tests.planning.test_extending_sites import assert_it_extends
from tests.planning.test_extension import ends, replayed
from tests.purchases import placed_purchase, purchase_on_sites, small_purchase
from tests.support import link_table, solve

SEEDS = range(1, 1 + int(os.environ.get("EXTENSION_SEEDS", "2")))


# Seed 1 has trunks between switches, and seed 10 has trunks and shuffles from the nodes.
@pytest.mark.parametrize("seed", sorted({*SEEDS, 10}))
def test_no_device_leaves_the_hall_and_no_network_is_dropped(seed, tmp_path):
    keys, later_sizes = small_purchase(Random(seed))
    extend_twice(keys, [keys["cluster"] | {"gpus": gpus} for gpus in later_sizes], tmp_path)


# Seed 5 has two systems with leaves at the top of their racks, and seed 8 has leaves in network racks.
@pytest.mark.parametrize("seed", sorted({*SEEDS[2:], 5, 8}))
def test_the_same_holds_for_several_systems_and_every_place_of_the_leaves(seed, tmp_path):
    extend_twice(*placed_purchase(Random(seed)), tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_holds_at_every_site(seed, tmp_path):
    keys, later_sites = purchase_on_sites(Random(seed))
    before = solve(Scenario(**keys))
    asked = {site["name"]: site for site in keys["sites"]}
    for step, sites in enumerate(later_sites):
        (path := tmp_path / f"before-{step}.json").write_text(before.to_json())
        assert load_verified(path).totals == before.totals
        plan = solve(Scenario(cluster={}, sites=sites, fabric=keys["fabric"], standing=str(path)))
        assert_it_extends(before, plan)

        asked |= {site["name"]: asked.get(site["name"], {}) | site for site in sites}
        links, devices = link_table(plan), Inventory(plan).devices.query("role != 'border'")
        for name, site in asked.items():
            own = devices[devices["site"] == name]
            nodes = set(own.index[own["role"] == "node"])
            assert 8 * len(nodes) == site["gpus"]
            for network in ("back-end", *keys["networks"]):
                assert nodes <= set(links["a_device"][links["network"] == network])
            across = links[
                (links["stage"] == "site_site") & links[["a_device", "b_device"]].isin(set(own.index)).any(axis=1)
            ]
            assert across["gbps"].sum() >= site["gpus"] * keys["scale_across"]["bandwidth_per_gpu"]
            if "rows" in site:
                spots = product(range(site["rows"]), range(site["racks_per_row"]))
                assert set(own["rack"]) <= {f"{name.lower()}-{rack_name(*spot)}" for spot in spots}
        before = plan


def extend_twice(keys, later_clusters, folder):
    placement = keys["fabric"].get("leaf_placement", "middle-of-group")
    # An extension takes the place of its leaves from the saved plan.
    fabric = keys["fabric"] | {"leaf_placement": None}
    before = solve(Scenario(**keys))
    floor = floor_of(before.scenario.site)
    kinds = {floor.name_of(*spot): kind for kind in (COMPUTE, NETWORK) for spot in floor.spots(kind)}
    for step, cluster in enumerate(later_clusters):
        path = folder / f"before-{step}.json"
        path.write_text(before.to_json())
        assert load_verified(path).totals == before.totals
        plan = solve(Scenario(cluster=cluster, fabric=fabric, standing=str(path)))
        assert plan.status != "infeasible", plan.reasons
        assert plan.design.leaf_placement == placement

        links, inventory = link_table(plan), Inventory(plan)
        assert replayed(link_table(before), moves_of(inventory)) == ends(links)
        devices = inventory.devices[inventory.devices["role"] != "border"]
        assert Inventory(before).devices["rack"].to_dict().items() <= inventory.devices["rack"].to_dict().items()
        assert set(devices["rack"]) <= kinds.keys()
        nodes = devices[devices["role"] == "node"]
        assert {kinds[rack] for rack in nodes["rack"]} == {COMPUTE}
        assert {kinds[rack] for rack in devices["rack"][devices["role"] == "spine"]} <= {NETWORK}
        for network in ("back-end", *keys["networks"]):
            assert set(nodes.index) <= set(links["a_device"][links["network"] == network])
        for column in ("trunk_label", "shuffle_label") if before.layout.has_plant else ():
            old, new = (
                dict(zip(table[column], table["via_rack"], strict=True)) for table in (link_table(before), links)
            )
            assert all(new.get(label, rack) == rack for label, rack in old.items() if label)
        before = plan
