"""The bounds on the full catalog, at sizes that no exhaustive search can reach."""

from random import Random

import pytest

import planner
from planner.families.space import spaces_of
from planner.inputs.scenario.defaults import resolve
from tests.support import scenario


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
    catalog, rng, reached = planner.load_catalog(), Random(1), 0
    space = spaces_of(resolve(wanted, catalog), catalog)[0]
    for _ in range(120):
        branch = rng.choice(space.roots)
        while branch.children:
            # Half the steps follow the lowest bound, where a bound that is too high would do harm.
            branch = rng.choice([rng.choice(branch.children), min(branch.children, key=lambda child: child.bound[0])])
        if branch.candidate:
            reached += 1
            assert (branch.bound <= branch.candidate.least * (1 + 1e-12) + 1e-6).all(), branch.shape
    assert reached > 15
