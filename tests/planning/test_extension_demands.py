"""Redundancy, latency, bandwidth after a failure and a workload, for extensions and blocks."""

from pathlib import Path
from random import Random

import pytest

from planner.errors import InputError, VerificationError
from planner.families.extension.demands import Demands
from planner.inputs.scenario.file import changed
from planner.planning.existing import with_saved_settings
from planner.verifier import verify
from tests import spreadsheets
from tests.planning.test_extension import QM9700, of_blocks, said, standing
from tests.planning.test_small_extensions import pair, saved
from tests.support import counts, edited, scenario, solve

AFTER_FAILURE = "bandwidth_after_spine_failure"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return saved(standing(256), tmp_path_factory.mktemp("standing"))


def under(plan, changes):
    return plan.model_copy(update={"scenario": changed(plan.scenario, changes)})


def test_redundancy_gives_a_last_node_two_leaves(path):
    asked = scenario(264, standing=path, rail_optimized=False, **QM9700)
    plain, redundant = solve(asked), solve(changed(asked, {"fabric.redundant": True}))
    assert (plain.design.leaves, plain.design.redundant) == (9, False)
    assert (redundant.design.leaves, redundant.design.redundant) == (10, True)
    assert said(plain, "single-point-of-failure")
    with pytest.raises(VerificationError, match="disconnects some nodes"):
        verify(under(plain, {"fabric.redundant": True}))


def test_redundant_blocks_get_two_leaves_each_and_two_spines():
    assert counts(solve(of_blocks(("hgx-b200", 32), ("hgx-h200", 32), redundant=True, **QM9700))) == (4, 2, 0)


def test_a_switch_that_stands_alone_cannot_be_made_redundant(tmp_path):
    plan = solve(scenario(64, standing=saved(standing(32), tmp_path), redundant=True, **QM9700))
    assert "(fabric.redundant)" in plan.reasons[0]


def test_latency_counts_the_cables_that_stand_and_the_new_routes(tmp_path):
    site = {"route": {"node_leaf": 10, "leaf_spine": 20}}
    keys = QM9700 | {"media": ["multimode"]}
    before = solve(scenario(256, site=site, **keys))
    asked = scenario(512, standing=saved(before, tmp_path), site={"route": {"node_leaf": 3, "leaf_spine": 30}}, **keys)
    plan = solve(asked)
    latency = (3 * plan.parts.switches["qm9700"].latency_ns + 2 * 5 * (10 + 30)) / 1000
    assert plan.design.delivered.latency_us == pytest.approx(latency)
    assert solve(changed(asked, {"limits.latency": latency})).totals == plan.totals
    assert "(limits.latency)" in solve(changed(asked, {"limits.latency": latency - 0.01})).reasons[0]
    with pytest.raises(VerificationError, match=r"breaks limits\.latency"):
        verify(under(plan, {"limits.latency": latency - 0.01}))


def test_a_limit_on_latency_passes_over_a_slow_spine(path):
    catalog = edited(qm9790={"latency_ns": 5000})
    asked = scenario(512, standing=path, switches=["qm9700", "qm9790"], manager=False)
    free, limited = solve(asked, catalog), solve(changed(asked, {"limits.latency": 2}), catalog)
    assert "qm9790" in {line.id for line in free.lines} - {line.id for line in limited.lines}


def test_bandwidth_after_a_failure_buys_more_spines(path):
    asked = scenario(512, standing=path, **QM9700)
    plain, limited = solve(asked), solve(changed(asked, {f"limits.{AFTER_FAILURE}": "90%"}))
    # A leaf's 32 uplinks must lose at most 3, which takes 11 spines.
    assert (plain.design.spines, plain.design.delivered.gbps_per_gpu_after_spine_failure) == (8, 350)
    assert limited.design.spines == 11
    assert limited.design.delivered.gbps_per_gpu_after_spine_failure >= 360
    with pytest.raises(VerificationError, match=AFTER_FAILURE):
        verify(under(plain, {f"limits.{AFTER_FAILURE}": "90%"}))
    assert AFTER_FAILURE in solve(changed(asked, {f"limits.{AFTER_FAILURE}": "100%"})).reasons[0]


@pytest.mark.parametrize(
    ("first", "second", "keys"),
    [(256, 512, {}), (336, 672, {"max_oversubscription": 2, "nodes_per_group": 42}), (48, 56, {"redundant": True})],
)
def test_an_extension_delivers_what_the_same_fabric_does_when_new(tmp_path, first, second, keys):
    keys = QM9700 | keys | {"workload": {"kind": "training"}}
    before = pair(first) if "redundant" in keys else solve(scenario(first, **keys))
    extended = solve(scenario(second, standing=saved(before, tmp_path), **keys))
    new = solve(scenario(second, **keys))
    for figure in ("idle_cost", "taper", "efficiency", "bisection_gbps"):
        assert getattr(extended.design.delivered, figure) == pytest.approx(getattr(new.design.delivered, figure))


def test_blocks_need_a_price_for_a_gpu_hour_and_then_idle_as_one_fabric():
    blocks = ("dgx-h100", 256), ("dgx-h200", 256)
    with pytest.raises(InputError, match=r"workload\.gpu_hour_price: is required"):
        solve(of_blocks(*blocks, workload={"kind": "training"}))
    keys = QM9700 | {"workload": {"kind": "training", "gpu_hour_price": 2}}
    assert solve(of_blocks(*blocks, **keys)).totals.idle_cost == solve(scenario(512, **keys)).totals.idle_cost > 0


def test_the_reports_of_an_extension_show_what_it_delivers(cli, path):
    keys = [f"standing={path}", "workload=training", "fabric.switches=qm9700"]
    code, printed, _ = cli(
        "plan", "--gpus", "320", "--system", "dgx-h100", "--out", "next", *(f"--set={key}" for key in keys)
    )
    assert (code, "Idle GPU time" in printed) == (0, True)
    assert "Delivery" in spreadsheets.values(Path("next/plan.xlsx"))


@pytest.mark.parametrize("as_a_dump", [False, True])
def test_slurm_gets_a_block_for_each_old_and_new_rack(cli, tmp_path, as_a_dump):
    before = saved(solve(scenario(144, "gb200-nvl72", **QM9700)), tmp_path, as_a_dump)
    Path("next.json").write_text(solve(scenario(216, "gb200-nvl72", standing=before, **QM9700)).to_json())
    assert cli("export", "next.json", "--format", "slurm-block", "--out", "topology.conf")[0] == 0
    *blocks, sizes = (line for line in Path("topology.conf").read_text().splitlines() if line[0] != "#")
    assert [block.split()[1] for block in blocks] == [f"Nodes=gpu[{nodes}]" for nodes in ("01-18", "19-36", "37-54")]
    assert (len({block.split()[0] for block in blocks}), sizes) == (3, "BlockSizes=18")


def test_slurm_gets_no_block_for_servers_beside_racks(cli):
    Path("mix.json").write_text(solve(of_blocks(("dgx-h100", 64), ("gb200-nvl72", 144), **QM9700)).to_json())
    assert cli("export", "mix.json", "--format", "slurm-block", "--out", "topology.conf")[0] == 0
    assert [line.split("Nodes=")[1] for line in Path("topology.conf").read_text().splitlines() if "Nodes=" in line] == [
        "gpu[09-26]",
        "gpu[27-44]",
    ]


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.slow(but=["8", "10", "15"])
def test_the_verifier_agrees_with_the_figures_and_early_tests_lose_no_design(seed, tmp_path, monkeypatch):
    rng = Random(seed)
    system, switch = rng.choice([("dgx-h100", "qm9700"), ("hgx-b300", "sn5610"), ("dgx-b300", "q3200-ra")])
    keys = {"switches": [switch], "manager": False, "min_spines": rng.choice([1, 2])}
    keys |= {"max_oversubscription": rng.choice([1, 2]), "rail_optimized": rng.random() < 0.5}
    tall = {"tiers": 3, "nodes_per_group": 8, "groups_per_pod": 1} if rng.random() < 0.2 else {}
    gpus = 8 * rng.randint(10, 24) if tall else 8 * rng.randint(2, 24)
    before = solve(scenario(gpus, system, redundant=rng.random() < 0.5, **keys | tall))
    # As the commands do, before any key is changed: a redundant fabric stays so.
    asked = with_saved_settings(
        scenario(gpus + 8 * rng.randint(1, 12), system, standing=saved(before, tmp_path), **keys)
    )
    plan = solve(asked)
    given = plan.design.delivered
    met = {f"limits.{AFTER_FAILURE}": given.gbps_per_gpu_after_spine_failure, "limits.latency": given.latency_us}
    met = {key: value for key, value in met.items() if value}
    verify(under(plan, met | {"fabric.redundant": plan.design.redundant}))
    stricter = [{f"limits.{AFTER_FAILURE}": given.gbps_per_gpu_after_spine_failure + 2}]
    stricter += [{"limits.latency": given.latency_us - 0.001}] if given.latency_us else []
    stricter += [] if plan.design.redundant else [{"fabric.redundant": True}]
    for demand in stricter:
        with pytest.raises(VerificationError):
            verify(under(plan, demand))

    assert solve(changed(asked, met)).totals.tco == plan.totals.tco
    if plan.design.tiers == 3:
        return
    # Without the early tests, a search through three tiers takes minutes.
    asked = changed(asked, rng.choice(stricter) | {"limits.max_tiers": 2})
    monkeypatch.setattr("planner.planning.planning.why_infeasible", lambda *_: ["No design."])
    pruned = solve(asked)
    monkeypatch.setattr(Demands, "edge_may_meet", lambda *_: True)
    monkeypatch.setattr(Demands, "spines_may_meet", lambda *_: True)
    assert solve(asked).solver.objective == pruned.solver.objective


def test_a_new_leaf_gets_the_fewest_uplinks_that_its_model_works_with(path):
    asked = scenario(264, standing=path, rail_optimized=False, **QM9700)
    plain, limited = solve(asked), solve(asked, edited(qm9700={"min_uplinks": 20}))
    assert [plan.design.leaf_spine_links - 256 for plan in (plain, limited)] == [8, 20]
