"""How many more GPUs an existing fabric takes. Each answer is held against plans of the sizes around it."""

from unittest import mock

import pytest

import planner
from planner.errors import InputError
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.file import changed
from planner.optimise.problem import SolveOptions
from planner.planning.sizing.extensions import ExtensionSizeRange
from planner.planning.sizing.largest import Largest, largest_extension
from planner.reporting.content.sizing import facts
from tests.dumps import write_ibnetdiscover
from tests.support import scenario, solve

QM9700 = {"switches": ["qm9700"], "media": ["multimode"]}


def saved(folder, asked):
    (path := folder / "plan.json").write_text(solve(asked).to_json())
    return str(path)


@pytest.fixture(scope="module")
def existing(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("existing"), scenario(128, **QM9700))


def binding(plan):
    return [limit.key for limit in plan.sizing.limits if limit.binds]


def status_at(asked, gpus):
    return solve(changed(asked, {"cluster.gpus": gpus})).status


@pytest.mark.parametrize(
    "limit", [{"site_power": 330}, {"cluster_capex": 3e6}, {"capex": 5e5}], ids=lambda limit: next(iter(limit))
)
@pytest.mark.slow(but=["site_power"])
def test_the_size_fits_and_the_next_ones_do_not(existing, limit):
    asked = scenario(8, standing=existing, limits=limit, **QM9700)
    plan = planner.size(asked)
    sizing = plan.sizing
    assert (sizing.existing_gpus, plan.design.extension.before.gpus, plan.design.gpus) == (128, 128, sizing.gpus)
    assert binding(plan) == [f"limits.{key}" for key in limit]
    assert [status_at(asked, sizing.gpus + more) for more in (0, 8, 16)] == ["optimal", "infeasible", "infeasible"]
    assert f"{sizing.gpus - 128} more GPUs beside the 128" in facts(plan).rows[0][1]
    # Only the nodes' own power or price puts a near end to the sizes that are left to try.
    assert sizing.proven == ("capex" not in limit)
    if not sizing.proven:
        assert (plan.status, sizing.ruled_out_gpus) == ("feasible", sizing.gpus + 16 * 8)
        assert "not proven" in facts(plan).rows[0][1] and "size-not-proven" in [each.code for each in plan.findings]


def test_a_single_switch_takes_nodes_until_its_ports_are_used(tmp_path):
    path = saved(tmp_path, scenario(32, manager=False, **QM9700))
    plan = planner.size(scenario(8, standing=path, limits={"max_tiers": 1}, manager=False, **QM9700))
    assert (plan.sizing.gpus, plan.sizing.proven) == (64, True)
    assert "limits.max_tiers" in " ".join(plan.sizing.obstacles)


def test_a_full_switch_takes_none_without_a_second_tier(tmp_path):
    path = saved(tmp_path, scenario(64, manager=False, **QM9700))
    plan = planner.size(scenario(8, standing=path, limits={"max_tiers": 1}, manager=False, **QM9700), site_power="5MW")
    assert plan.status == "infeasible" and "nor does any larger extension" in plan.reasons[0]


@pytest.mark.parametrize("ratio", [1, 3])
@pytest.mark.slow(but=["1"])
def test_the_bound_from_the_ports_of_two_tiers_is_reached_and_not_passed(existing, ratio):
    asked = scenario(8, standing=existing, limits={"max_tiers": 2}, max_oversubscription=ratio, manager=False, **QM9700)
    size_range = ExtensionSizeRange(asked, planner.load_catalog(), Quotes())
    most = size_range.gpus(size_range.most)
    assert status_at(asked, most + 8) == "infeasible"
    if ratio == 1:
        assert (most, status_at(asked, most)) == (64 * 32, "optimal")


def test_the_saved_plans_hall_sets_the_size(tmp_path):
    path = saved(tmp_path, scenario(128, site={"rows": 2, "racks_per_row": 5}, **QM9700))
    asked = scenario(8, standing=path, **QM9700)
    plan = planner.size(asked)
    assert (binding(plan), plan.sizing.proven) == (["standing"], True)
    assert plan.sizing.gpus > 128 and status_at(asked, plan.sizing.gpus + 8) == "infeasible"
    (hall,) = plan.sizing.limits
    assert 0 < hall.used <= hall.limit < 10


@pytest.mark.slow
def test_a_dump_gives_the_size_that_its_plan_gives(existing, tmp_path):
    write_ibnetdiscover(planner.load_plan(existing), dump := tmp_path / "fabric.txt")
    sizes = [
        planner.size(scenario(8, standing=str(path), **QM9700), site_power=330).sizing for path in (existing, dump)
    ]
    assert sizes[0].gpus == sizes[1].gpus > sizes[1].existing_gpus == 128


@pytest.mark.slow
def test_the_last_block_is_the_one_that_grows(existing):
    blocks = [{"system": "dgx-h100", "gpus": 128}, {"system": "hgx-b200", "gpus": 8}]
    plan = planner.size(scenario(136, cluster={"blocks": blocks}, standing=existing, **QM9700), site_power=400)
    old, new = plan.design.blocks
    assert (old.gpus, new.gpus, plan.sizing.proven) == (128, plan.sizing.gpus - 128, True)
    assert plan.totals.site_power_w <= 400_000 < plan.sizing.limits[0].next_needs


def test_a_size_that_fits_above_one_that_does_not_is_found():
    trial = mock.Mock(fits=lambda units, _: units <= 5 or units == 12)
    trial.size_range.gpus = lambda units: units
    assert largest_extension(trial, 40, SolveOptions(), tries_all=False) == Largest(12, 12)
    assert largest_extension(trial, 4000, SolveOptions(), tries_all=False) == Largest(12, 4000, ruled_out=16)
    assert largest_extension(trial, 4000, SolveOptions(), tries_all=True) == Largest(12, 12)


def test_an_extension_needs_a_limit_and_one_system(existing):
    with pytest.raises(InputError, match="nothing limits the size"):
        planner.size(scenario(8, standing=existing))
    with pytest.raises(InputError, match=r"list it last in cluster\.blocks"):
        planner.size(scenario(8, standing=existing), budget="5M", beside=["hgx-b200"])
