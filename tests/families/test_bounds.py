"""The bounds on the full catalog, at sizes that no exhaustive search can reach."""

from random import Random
from unittest import mock

import pytest

import planner
from planner.costing.metrics import Metric
from planner.families.clos.family import ClosFamily
from planner.families.space import spaces_of
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.reservations import Reservation
from planner.optimise.problem import Problem
from planner.optimise.search import Search
from tests.support import scenario
from tests.toys import floor_sheet


@pytest.mark.parametrize(
    "wanted",
    [
        scenario(1000, "hgx-b200"),
        scenario(9000, "hgx-h100", rail_optimized=False, max_oversubscription=2),
        scenario(2500, "dgx-h100", tiers=3, mix_vendors=True),
        scenario(20000, "gb300-nvl72"),
        scenario(3000, "vr-nvl72", site={"route": {"leaf_spine": 40}}),
        scenario(700, "pcie-4gpu", 100, include=["legacy"], rail_optimized=False),
        scenario(5000, "hgx-h200", objective="delivered", max_oversubscription=3, max_core_oversubscription=2),
        scenario(
            2000,
            objective="delivered",
            workload={
                "kind": "mixture-of-experts",
                "job_gpus": 1024,
                "expert_parallel_gpus": 128,
                "pipeline_stages": 2,
            },
            finance={"tax_rate": "30%", "residual_value": "20%"},
            tiers=3,
            max_oversubscription=2,
            max_core_oversubscription=4,
        ),
        scenario(
            6000,
            "dgx-b200",
            cluster={
                "phases": [{"gpus": 700 * 2**n, "year": n} for n in range(3)] + [{"gpus": 6000, "year": 3}],
                "move_cables": True,
            },
        ),
        scenario(
            4000,
            "hgx-b300",
            sites=[{"name": "A"}, {"name": "B"}],
            scale_across={"distance": 400, "bandwidth_per_gpu": 20},
        ),
        scenario(1500, "mi300x", technologies=["ethernet-scheduled", "ethernet"], include=["modular"], rail_only=True),
        scenario(3000, "dgx-h200", site={"cabling": "structured", "buy_racks": True}),
        scenario(9000, "dgx-b300", planes=4, site={"cabling": {"leaf_spine": "structured"}, "switches_per_rack": 3}),
        scenario(
            512,
            "hgx-h100",
            cluster={"phases": [{"gpus": 128, "year": 0}, {"gpus": 512, "year": 1}]},
            site={"rows": 4, "racks_per_row": 12, "network_racks": ["R1-1", "R2-6", "R2-7", "R3-6", "R4-11"]},
        ),
        scenario(2304, "gb200-nvl72", site={"rows": 8, "racks_per_row": 30}),
        scenario(
            1200,
            "hgx-b200",
            site={"rows": 9, "racks_per_row": 20, "network_racks": [f"R{3 + n % 3}-{4 + n // 3}" for n in range(45)]},
        ),
    ],
    ids=lambda wanted: wanted.cluster.system,
)
@pytest.mark.slow(but=["hgx-b200_0", "hgx-b200_1", "dgx-h200", "dgx-b300", "gb300-nvl72", "hgx-b300"])
def test_no_design_is_below_the_bound_of_a_branch_above_it(wanted):
    catalog = planner.load_catalog()
    check_bounds(spaces_of(resolve(wanted, catalog), catalog)[0])


@pytest.mark.parametrize("site", [{}, {"rows": 4, "racks_per_row": 24}], ids=["made to fit", "own hall"])
def test_the_bounds_hold_for_emptier_racks(site):
    catalog = planner.load_catalog()
    wanted = scenario(384, switches=["qm9790"], site=site | {"copper_per_rack": 60, "buy_racks": True})
    reached = check_bounds(spaces_of(resolve(wanted, catalog), catalog)[0])
    assert any(shape.chassis_per_rack for shape in reached)


@pytest.mark.parametrize("copper", [20, 60, 171])
@pytest.mark.parametrize("site", [{}, {"rows": 3, "racks_per_row": 24}], ids=["made to fit", "own hall"])
@pytest.mark.slow(but=["own hall-60"])
def test_the_bounds_hold_where_leaves_beside_their_spines_are_short_of_room_for_copper(site, copper):
    catalog = planner.load_catalog()
    phases = [{"gpus": 256, "year": 0}, {"gpus": 512, "year": 1}] if copper == 60 else []
    wanted = scenario(
        512,
        "hgx-b200",
        cluster={"phases": phases},
        leaf_placement="beside-spines",
        site=site | {"copper_per_rack": copper},
    )
    check_bounds(spaces_of(resolve(wanted, catalog), catalog)[0])


@pytest.mark.parametrize("middle", ["NNN", "CCC"])
def test_the_bounds_hold_for_each_fill_of_a_hall_with_uneven_power(middle, tmp_path):
    kw = {(0, 7): 2, (1, 7): 12, (2, 8): 12, (2, 7): 25, (3, 9): 60, (1, 6): 22}
    site = {"floor": floor_sheet(tmp_path / "hall.csv", ["C" * 7 + middle + "C" * 7] * 4, kw), "buy_racks": True}
    catalog = planner.load_catalog()
    space = spaces_of(resolve(scenario(512, "hgx-h200", site=site), catalog), catalog)[0]
    assert len(space.hall.fills) > 3
    check_bounds(space)


@pytest.mark.parametrize("phases", [[], [{"gpus": 400, "year": 0}, {"gpus": 1024, "year": 1}]], ids=["once", "growing"])
def test_the_bounds_of_another_network_hold_on_its_measured_routes(phases):
    room = {"host_routes": [(3, 10), (30, 41), (2, 6), (15, 60)], "uplink_route": 10}
    check_bounds(front_end_in_a_hall(1024, room, phases))


def test_a_small_network_in_a_hall_is_bounded_near_its_best_design():
    """Its two spines are almost empty and no host stands beside a leaf, so a bound by ports or by copper is far off."""
    search = Search(Problem((front_end_in_a_hall(2048, {}, []),)))
    least = search.bound
    assert least > 0.99 * search.next_design().relaxation.bound


def test_a_part_filled_cage_counts_in_the_bound_on_power():
    """Thousands of front ends differ by less than its transceiver, and a search for the least power would build them all."""
    assert 0 < designs_built_for_the_least_power(front_end_in_a_hall(2056, {}, [])) < 20


def test_the_limit_on_copper_counts_in_the_bound_on_leaves_beside_their_spines():
    catalog = planner.load_catalog()
    wanted = scenario(1024, "hgx-b200", leaf_placement="beside-spines", site={"copper_per_rack": 60})
    assert 0 < designs_built_for_the_least_power(spaces_of(resolve(wanted, catalog), catalog)[0]) < 5


def designs_built_for_the_least_power(space):
    with mock.patch.object(ClosFamily, "_candidate", autospec=True, side_effect=ClosFamily._candidate) as built:
        assert Search(Problem((space,), Metric.POWER)).next_design()
    return built.call_count


def with_stock(gpus, owned, **keys):
    catalog = planner.load_catalog()
    return spaces_of(resolve(scenario(gpus, purchasing={"owned": owned}, **keys), catalog), catalog)[0]


@pytest.mark.parametrize(
    ("gpus", "keys"),
    [
        (64, {}),
        (700, {"site": {"cabling": "structured", "buy_racks": True}}),
        (3000, {"tiers": 3, "mix_vendors": True}),
    ],
    ids=["one tier", "trunks", "three tiers"],
)
def test_the_bounds_hold_with_a_little_stock_of_many_parts(gpus, keys):
    rng, parts = Random(gpus), planner.load_catalog().parts
    on_sale = [key for key, part in parts.items() if part.status == "current" and part.price_usd]
    check_bounds(with_stock(gpus, {key: rng.randint(1, 9) for key in on_sale if rng.random() < 0.4}, **keys))


def test_stock_that_a_branch_cannot_use_does_not_lower_its_bound():
    def bounds(owned):
        roots = with_stock(4096, owned, switches=["qm9790", "sn5600"]).roots
        return [root.bound[0] for root in roots if root.shape.leaf.switch.id == "qm9790"]

    assert bounds({"sn5600": 3}) == pytest.approx(bounds({}))
    assert min(bounds({"qm9790": 3})) < min(bounds({}))


def test_licences_for_far_more_switches_than_any_design_has_lower_no_bound_further():
    def bounds(licences):
        return [
            root.bound[0] for root in with_stock(512, {"nos-white-box": licences}, switches=["celestica-ds5000"]).roots
        ]

    assert bounds(200) == pytest.approx(bounds(100))


def front_end_in_a_hall(gpus, room, phases):
    catalog = planner.load_catalog()
    site = {"rows": 8, "racks_per_row": 28, "buy_racks": True}
    wanted = scenario(gpus, "dgx-b200", cluster={"phases": phases}, site=site, networks=["front-end"])
    return spaces_of(resolve(wanted, catalog), catalog, reservations={"front-end": Reservation(standing_room=room)})[1]


def check_bounds(space):
    """Gives the whole shapes that it checked."""
    rng, reached = Random(1), []
    for _ in range(120):
        branch = rng.choice(space.roots)
        while branch.children:
            # Half the steps follow the lowest bound, where a bound that is too high would do harm.
            branch = rng.choice([rng.choice(branch.children), min(branch.children, key=lambda child: child.bound[0])])
        if branch.candidate:
            reached.append(branch.shape)
            assert (branch.bound <= branch.candidate.least * (1 + 1e-12) + 1e-6).all(), branch.shape
    assert len(reached) > 15
    return reached
