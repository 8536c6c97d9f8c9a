"""The step-time model against the table in docs/delivery.md."""

from functools import cache
from pathlib import Path

import pytest

import planner
from planner.inputs.scenario.file import changed
from tests.support import OPTICAL, scenario, solve

TABLE = (Path(__file__).parents[2] / "docs" / "delivery.md").read_text(encoding="utf-8")
PINS = {"media": OPTICAL, "manager": False, "leaf_placement": "middle-of-group", "objective": "switches"}
LLAMA = scenario(
    24_576, switches=["arista-7060x6-64pe"], uplink_speed=400, tiers=3, nodes_per_group=64, groups_per_pod=6, **PINS
)
HPN = changed(LLAMA, {"cluster.gpus": 30_720, "fabric.groups_per_pod": 30})
HPN = changed(HPN, {"fabric.switches": ["arista-7060x6-64pe", "arista-7816r4"], "fabric.include": ["modular"]})
SMALL = scenario(1024, switches=["qm9700"], nodes_per_group=32, **PINS)


@cache
def _solved(text):
    return solve(type(SMALL).model_validate_json(text))


def delivered(wanted, **changes):
    keys = {"workload.kind": "training"} | {key.replace("__", "."): value for key, value in changes.items()}
    return _solved(changed(wanted, keys).model_dump_json(exclude_none=True)).design.delivered


def longer(one, than):
    """A step is its compute over the share of it that GPUs are not idle."""
    return (1 - than.idle_share) / (1 - one.idle_share) - 1


def test_llama_3_ran_on_a_seven_to_one_core():
    tapered = delivered(LLAMA, fabric__max_core_oversubscription=7)
    assert tapered.taper == pytest.approx(7, abs=0.2)
    assert 0.16 <= tapered.idle_share <= 0.2
    assert 0 <= longer(tapered, delivered(SMALL)) <= 0.05
    assert f"{longer(tapered, delivered(SMALL)):.1%} longer, {tapered.idle_share:.1%} idle" in TABLE


@pytest.mark.slow
def test_alibaba_ran_on_a_fifteen_to_one_core():
    across, within = (
        delivered(HPN, fabric__max_core_oversubscription=15, workload__job_gpus=job) for job in (None, 15_360)
    )
    assert across.taper == pytest.approx(15, abs=0.5)
    assert longer(within, delivered(SMALL)) == pytest.approx(0)
    assert 0 < longer(across, delivered(SMALL)) <= 0.05
    assert f"0 and {longer(across, delivered(SMALL)):.1%}" in TABLE


def test_rail_only_slows_only_all_to_all():
    assert longer(delivered(SMALL, fabric__rail_only=True), delivered(SMALL)) == pytest.approx(0)
    experts = [delivered(SMALL, workload__kind="mixture-of-experts", fabric__rail_only=each) for each in (True, False)]
    assert f"0, and {longer(*experts):.1%} for a mixture" in TABLE


def test_tuned_ethernet_is_level_with_infiniband_and_plain_ethernet_is_not():
    tuned = delivered(SMALL, fabric__switches=["arista-7060x6-64pe"])
    assert 0 <= longer(tuned, delivered(SMALL)) <= 0.02
    assert 0.92 <= tuned.efficiency <= 0.96
    assert 0.5 <= delivered(SMALL, fabric__switches=["sn5610"]).efficiency <= 0.6


def test_exposed_communication():
    dense, experts = (delivered(SMALL, workload__kind=kind).idle_share for kind in ("training", "mixture-of-experts"))
    assert 0.14 <= dense <= 0.32
    assert experts == pytest.approx(0.3, abs=0.02)
    assert all(f"| {share:.1%} |" in TABLE for share in (dense, experts))


def slowing(given, share):
    """Against a fabric with no taper."""
    return given.idle_share / (1 - given.idle_share) * (1 - share) / share * given.efficiency


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, 2),
        ({"workload__job_gpus": 512}, 2),
        ({"workload__job_gpus": 256}, 1),
        ({"workload__job_gpus": 8}, 0),
    ],
)
def test_a_taper_at_the_leaf_costs_every_job_that_leaves_its_group(changes, expected):
    assert slowing(delivered(SMALL, fabric__max_oversubscription=2, **changes), 0.15) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, 0.7 * 4 + 0.3 * 1.06),
        ({"workload__expert_parallel_gpus": 512}, 0.7 + 0.3 * 1.06),
        ({"workload__expert_parallel_gpus": 8}, 0.3 * 1.06),
        ({"workload__pipeline_stages": 1}, 0.7 * 4 + 0.3 * 2.5),
        ({"fabric__groups_per_pod": 1}, 4),
    ],
)
def test_all_to_all_between_pods_costs_in_full(changes, expected):
    pods = {"fabric__tiers": 3, "fabric__groups_per_pod": 2, "fabric__max_core_oversubscription": 4} | changes
    given = delivered(SMALL, workload__kind="mixture-of-experts", **pods)
    assert given.taper == 4
    assert slowing(given, 0.3) == pytest.approx(expected)


def test_a_plan_saved_before_traffic_was_told_apart_has_all_of_it_cross_the_top():
    plan = planner.load_plan(next((Path(__file__).parents[1] / "data" / "format-1").rglob("plan*.json")))
    assert plan.design.delivered.other_traffic == plan.design.delivered.all_to_all == (1, 1, 1)
