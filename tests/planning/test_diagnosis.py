import re

import pytest

from tests.support import scenario, solve


def reasons(wanted):
    plan = solve(wanted)
    assert (plan.status, plan.design, plan.lines) == ("infeasible", None, ())
    return " ".join(plan.reasons)


@pytest.mark.parametrize(
    ("key", "limit", "step"), [("network_power", 10, 0.1), ("site_power", 100, 0.1), ("capex", 1000, 1)]
)
@pytest.mark.slow(but=["network_power-10-0.1"])
def test_the_nearest_budget_works_and_one_step_less_does_not(key, limit, step):
    told = reasons(scenario(512, "hgx-b200", limits={key: limit}))
    nearest = float(re.search(r"the least [a-z ]+ is \$?([\d,]+\.?\d*)", told)[1].replace(",", ""))
    assert f"limits.{key}" in told
    assert solve(scenario(512, "hgx-b200", limits={key: nearest})).status == "optimal"
    assert solve(scenario(512, "hgx-b200", limits={key: nearest - step})).status == "infeasible"


@pytest.mark.slow
def test_budgets_that_fail_only_together_are_named_together():
    told = reasons(scenario(4096, "hgx-b200", limits={"network_power": 225, "capex": "20M"}))
    assert "(limits.capex) the least network power is" in told
    assert "(limits.network_power) the least capex is" in told


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (
            scenario(4096, switches=["qm9700"], limits={"max_tiers": 2}),
            "max_tiers) is 2, but the nearest value that works is 3",
        ),
        (scenario(4096, switches=["qm9700"], tiers=2), "the largest cluster found with these settings has 2,048"),
        (scenario(64, bandwidth="800G"), "the most that dgx-h100 can give a GPU is 400G"),
        (scenario(72, "gb200-nvl72", site={"rack_power": 45}), "the least that holds one NVIDIA GB200 NVL72 is 120 kW"),
        (scenario(60000, switches=["qm9700"]), "holds 49,151 adapters and switches"),
        (scenario(64, "dgx-b300", switches=["q3450-ld"]), "q3450-ld is not offered: it needs liquid cooling"),
        (scenario(64, switches=["qm8700"]), "no allowed cable or transceiver joins its QSFP56 ports"),
        (scenario(512, switches=["qm9700"], min_spines=80), "min_spines) is 80, but the nearest value that works is"),
        (scenario(512, switches=["sn5600"], site={"route": {"leaf_spine": "5 km"}}), "a cable covers is 2000 m"),
        (scenario(512, spines_per_pod=1), "is 1, but the least number of spines (fabric.min_spines) is 2"),
        (scenario(64, "mi300x", switches=["sn5600"], planes=2), "of one pollara-400 cage to separate planes"),
        (scenario(512, switches=["qm9700"], media=["dac"]), "(fabric.media) is [dac]"),
        (
            scenario(512, switches=["qm9700"], technologies=["ethernet"]),
            "not among those asked for (fabric.technologies)",
        ),
        (scenario(512, switches=["qm9700"], planes=3, rails_per_leaf=3), "(fabric.rails_per_leaf) are all loosened"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_setting_that_cannot_be_met_is_named(wanted, expected):
    assert expected in reasons(wanted)
