"""More positions in the buyer's own hall, weak or strong, do no harm."""

from itertools import count, product
from random import Random

import pytest

import planner
from planner.errors import VerificationError
from planner.families.space import spaces_of
from planner.inputs.scenario.defaults import resolve
from planner.optimise.problem import Problem
from planner.optimise.search import Search
from planner.results.views import fabric_views
from planner.verifier import verify
from planner.wiring.networks import wire
from planner.wiring.rack_loads import rack_loads
from tests.support import scenario, solve
from tests.toys import floor_sheet
from tests.verifier.test_verifier import planted

FEW_PARTS = {"switches": ["qm9700"], "manager": False}
# In the last three, nodes that spread over weak positions would leave none for the switches.
SEEDS = *range(40), 261, 649, 1164


@pytest.fixture
def in_hall(tmp_path):
    """Makes a scenario in a hall with these rows, whose positions have the site's power but for those in ``kw``."""
    numbers = count()

    def make(rows, kw=None, gpus=512, site=None, **keys):
        floor = floor_sheet(tmp_path / f"{next(numbers)}.csv", rows, kw or {})
        return scenario(gpus, site={"floor": floor} | (site or {}), **FEW_PARTS | keys)

    return make


def switch_kw(plan):
    """The draw of each rack of the back end that has no node, by row and slot."""
    loads = rack_loads(wire(fabric_views(plan)[0]))
    return {(rack.row, rack.slot): rack.watts / 1000 for rack in loads.itertuples() if not rack.nodes}


def has_a_design(wanted, catalog):
    return any(Search(Problem(spaces_of(resolve(wanted, catalog), catalog))).dives())


def test_a_weak_network_position_changes_nothing_where_the_others_are_enough(in_hall):
    without = solve(in_hall(["CCCCNCCCCB", "CCCCNCCCCB"]))
    with_it = solve(in_hall(["CCCCNCCCCB", "CCCCNCCCCN"], {(1, 9): 4}))
    assert with_it.status == "optimal"
    assert with_it.totals.tco == pytest.approx(without.totals.tco)
    assert max(switch_kw(with_it).values()) > 4
    assert "network-racks-derated" not in {finding.code for finding in with_it.findings}


def test_one_strong_position_does_not_put_the_others_out_of_use(in_hall):
    weak = dict.fromkeys(product((0, 1), (4, 5, 6)), 12)
    without = solve(in_hall(["CCCCNNNCCCCB", "CCCCNNNCCCCB"], weak))
    with_it = solve(in_hall(["CCCCNNNCCCCB", "CCCCNNNCCCCN"], weak | {(1, 11): 14}))
    assert with_it.totals.tco <= without.totals.tco


def test_a_weak_position_carries_what_it_can_where_the_others_are_too_few(in_hall):
    rows = ["CCCCNCCCC", "BBBBNBBBB"]
    too_weak, enough = (solve(in_hall(rows, {(1, 4): kw}, 256, {"switches_per_rack": 6})) for kw in (1, 11))
    assert (too_weak.status, enough.status) == ("infeasible", "optimal")
    assert "less power at B-005" in too_weak.reasons[0]
    assert 0 < switch_kw(enough)[1, 4] <= 11
    assert "B-005" in next(each.message for each in enough.findings if each.code == "network-racks-derated")


def test_a_weak_position_does_not_weaken_the_racks_of_the_other_networks(in_hall):
    without = solve(in_hall(["CCNNCCB"], gpus=128, networks=["storage"]))
    with_it = solve(in_hall(["CCNNCCN"], {(0, 6): 0.5}, gpus=128, networks=["storage"]))
    assert with_it.totals.tco == pytest.approx(without.totals.tco)


def test_the_fabric_manager_takes_a_weak_position_that_can_carry_it(in_hall):
    plan = solve(in_hall(["CCNNCCN"], {(0, 3): 0.1, (0, 6): 3}, gpus=128, manager="appliance"))
    assert [rack.slot for rack in plan.layout.racks if rack.managers] == [6]


def test_the_verifier_holds_a_rack_of_switches_to_the_power_of_its_own_position(in_hall):
    plan = solve(in_hall(["CCCCNCCCCB", "CCCCNCCCCN"], {(1, 9): 4}))
    (row, slot), kw = max(switch_kw(plan).items(), key=lambda rack: rack[1])
    power = "scenario", "site", "positions", "kw", row, slot
    verify(planted(plan, power, kw))
    with pytest.raises(VerificationError, match="draws"):
        verify(planted(plan, power, kw - 0.1))


def test_one_more_position_never_takes_the_last_design_away(in_hall):
    """The first network position of a hall is left out, as that confines the spines to it."""
    catalog, outcomes = planner.load_catalog(), set()
    for seed in SEEDS:
        rng = Random(seed)
        rows, slots = rng.choice([(1, 12), (2, 6), (3, 4)])
        spots = list(product(range(rows), range(slots)))
        kinds = dict.fromkeys(spots, "C") | dict.fromkeys(rng.sample(spots, rng.choice([0, 2, 3])), "N")
        kw = {spot: rng.choice([3, 11, 22, 60]) for spot in rng.sample(spots, rng.randint(0, 4))}
        added = rng.choice(spots)
        kw[added] = rng.choice([1, 3, 11, 22, 60])
        manager = rng.choice([False, "appliance"])
        fits = []
        for hall in (kinds | {added: "B"}, kinds):
            letters = ["".join(hall[row, slot] for slot in range(slots)) for row in range(rows)]
            fits.append(has_a_design(in_hall(letters, kw, 256, manager=manager), catalog))
        assert fits != [True, False], seed
        outcomes.add(tuple(fits))
    assert outcomes == {(True, True), (False, True), (False, False)}


def test_longer_rows_cost_no_more_for_a_cluster_that_fits_the_shorter():
    short, long = (solve(scenario(256, site={"rows": 3, "racks_per_row": slots})) for slots in (4, 6))
    assert long.totals.tco <= short.totals.tco


def test_a_cluster_keeps_one_compact_block_however_large_the_hall(in_hall):
    keys = {"gpus": 1024, "leaf_placement": "beside-spines"}
    small, large = (solve(in_hall(["C" * slots] * rows, **keys)) for rows, slots in ((6, 20), (12, 60)))
    assert large.totals.tco == pytest.approx(small.totals.tco)
    slots = [rack.slot for rack in large.layout.racks]
    assert max(slots) - min(slots) < 20


def test_leaves_in_a_group_that_turns_a_corner_have_nodes_on_both_sides(in_hall):
    plan = solve(in_hall(["CCCCC", "CCCCN"], gpus=256, leaf_placement="middle-of-group", nodes_per_group=32))
    with_nodes = {(rack.row, rack.slot) for rack in plan.layout.racks if rack.nodes}
    ((row, slot),) = [(rack.row, rack.slot) for rack in plan.layout.racks if rack.leaves]
    assert {(row, slot - 1), (row, slot + 1)} <= with_nodes
