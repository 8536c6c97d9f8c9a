"""Extensions of three tiers, up to all that the switches can join. Small switches stand in for most large fabrics."""

from random import Random

import pytest

import planner
from planner.inputs.scenario.schema import Scenario
from planner.planning.planning import default_time_limit, prepare_problem
from tests.support import counts, edited, scenario, solve


def grown(folder, cages, rails, nodes, nodes_after):
    """A default plan on switches with so many twin cages, and its extension."""
    built_in = planner.load_catalog()
    dropped = [key for key in (*built_in.switches, *built_in.references) if key != "qm9700"]
    catalog = edited(drop=dropped, qm9700={"cages": cages, "port_modes": f"{2 * cages}x400@100"})
    keys = {"cluster": {"nics_per_node": rails}, "manager": False, "media": ["multimode"]}
    first = solve(scenario(4 * nodes, "pcie-4gpu", **keys), catalog)
    (path := folder / "plan.json").write_text(first.to_json())
    return first, solve(scenario(4 * nodes_after, "pcie-4gpu", standing=str(path), **keys), catalog)


@pytest.mark.parametrize("seed", range(100))
@pytest.mark.slow(but=["0", "1", "2"])
def test_three_tiers_grow_to_any_size_that_their_switches_can_join(seed, tmp_path):
    rng = Random(seed)
    cages, rails = rng.choice([4, 6]), rng.choice([1, 2])
    radix = 2 * cages
    most = radix**3 // 4 // rails
    nodes = rng.randint(radix**2 // 2 // rails + 1, most - 1)
    after = min(most, rng.choice([nodes + 1, nodes + rng.randint(1, 8), nodes * 5 // 4, 2 * nodes, most]))
    _, plan = grown(tmp_path, cages, rails, nodes, after)
    assert plan.status == "optimal"
    assert (plan.design.before.nodes, plan.design.nodes) == (nodes, after)


def test_pods_that_cannot_reach_all_cores_are_merged(tmp_path):
    first, plan = grown(tmp_path, cages=4, rails=1, nodes=64, nodes_after=128)
    assert (first.design.pods, counts(first)) == (8, (16, 16, 8))
    assert (plan.design.pods, counts(plan)) == (8, (32, 32, 16))


def test_a_small_last_pod_gets_spines_to_reach_all_cores_while_the_others_are_full(tmp_path):
    first, plan = grown(tmp_path, cages=4, rails=1, nodes=67, nodes_after=83)
    assert (counts(first), counts(plan)) == ((17, 20, 16), (21, 23, 16))


def test_a_node_that_is_alone_in_its_pod_is_not_bought_again(tmp_path):
    first, plan = grown(tmp_path, cages=4, rails=1, nodes=113, nodes_after=114)
    assert (plan.design.before.nodes, plan.design.before.leaves) == (113, 29)
    assert counts(plan) == counts(first)


@pytest.mark.parametrize(("gpus", "seconds"), [(4096, 120), (400_000, 800)])
def test_the_default_time_limit_grows_with_a_fabric_that_is_planned_link_by_link(gpus, seconds):
    blocks = [{"system": system, "gpus": gpus // 2} for system in ("dgx-h100", "dgx-b200")]
    mixed, plain = Scenario(cluster={"blocks": blocks}), scenario(gpus)
    limits = [default_time_limit(prepare_problem(each, planner.load_catalog()).problem) for each in (mixed, plain)]
    assert limits == [seconds, 120]


@pytest.mark.slow
def test_a_plan_for_over_65_536_gpus_is_extended(tmp_path):
    keys = {"switches": ["fs-n9600-64od"], "media": ["single-mode"]}
    first = solve(scenario(66_560, "hgx-b200", **keys))
    assert "cannot-grow" not in {finding.code for finding in first.findings}
    (path := tmp_path / "plan.json").write_text(first.to_json())
    plan = solve(scenario(70_000, "hgx-b200", standing=str(path), **keys))
    assert (plan.status, plan.design.before.nodes, plan.design.nodes) == ("optimal", 8320, 8750)
