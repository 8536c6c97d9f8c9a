"""Extensions of fabrics with trunks or shuffles, and of a single switch that is full."""

from functools import cache
from itertools import islice

import pytest

import planner
from planner.errors import VerificationError
from planner.inputs.scenario.schema import Scenario
from planner.planning.limits import problem_of
from planner.planning.saved import load_verified
from planner.reporting.exports.installers import pull_list
from planner.verifier import verify
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of
from tests.families.test_extension_search import every_design
from tests.planning.test_extension import QM9700, bought, ends, replayed, said
from tests.support import counts, link_table, scenario, solve

TRUNKED = {"media": ["multimode"], **QM9700}
FOUR_PLANES = {"planes": 4, "switches": ["fs-n9600-64od"]}
WAY = ["cable_label", "trunk_label", "trunk_leg", "shuffle_label", "shuffle_input", "shuffle_output", "patch_label"]


@cache
def trunked(gpus, stage="leaf_spine", spare="10%"):
    site = {"cabling": {stage: "structured"}, "spare_fibres": spare}
    return solve(scenario(gpus, site=site, tiers=2, **TRUNKED))


@cache
def shuffled(gpus, **keys):
    return solve(scenario(gpus, "hgx-b300", **FOUR_PLANES | keys))


@pytest.fixture(scope="module")
def extend(tmp_path_factory):
    def extended(before, gpus, **keys):
        (path := tmp_path_factory.mktemp("saved") / "plan.json").write_text(before.to_json())
        assert load_verified(path).totals == before.totals
        plan = solve(scenario(gpus, before.design.system, standing=str(path), **keys))
        assert replayed(link_table(before), moves_of(Inventory(plan))) == ends(link_table(plan))
        return plan

    return extended


@pytest.fixture(scope="module")
def doubled(extend):
    return extend(trunked(256), 512, **TRUNKED)


@pytest.fixture(scope="module")
def split(extend):
    return extend(shuffled(256), 264, **FOUR_PLANES)


def fittings(plan, kind, column):
    ids = {part.id for part in plan.parts.fittings.values() if part.kind == kind}
    return sum(getattr(line, column) for line in plan.lines if line.id in ids)


def ways(plan):
    return set(link_table(plan)[["a_device", "a_port", *WAY]].itertuples(index=False))


def test_trunks_stay_and_moved_links_take_their_cords_to_new_ones(doubled):
    before, moves = trunked(256), moves_of(Inventory(doubled))
    for kind in ("trunk", "panel", "enclosure"):
        assert 0 < fittings(before, kind, "installed") == fittings(doubled, kind, "standing")
        assert fittings(doubled, kind, "ordered")
    moved = moves[moves.action == "move"]
    assert len(moved) == len(ways(before) - ways(doubled)) == 128
    assert set(moved.before_trunk_label).isdisjoint(moved.after_trunk_label)
    assert (moved.before_patch_label == moved.after_patch_label).all()
    assert doubled.design.extension.links_recabled == 0
    pulled = set(" ".join(pull_list(Inventory(doubled)).cable_labels).split())
    assert set(moved.after_trunk_label) <= pulled
    assert pulled.isdisjoint(link_table(before).trunk_label)


def test_spare_legs_are_used_before_a_trunk_is_bought(extend):
    before = trunked(160, spare="50%")
    plan = extend(before, 176, **TRUNKED)
    assert counts(plan) == counts(before)
    assert plan.design.leaf_spine_links > before.design.leaf_spine_links
    assert fittings(plan, "trunk", "ordered") == fittings(plan, "panel", "ordered") == 0


def test_new_nodes_get_trunks_where_the_old_ones_have_them(extend):
    links = link_table(extend(trunked(256, "node_leaf"), 320, **TRUNKED))
    assert (links.trunk_label != "").tolist() == (links.stage == "node_leaf").tolist()


def test_new_trunks_may_be_of_another_fibre_than_the_old(extend):
    plan = extend(trunked(256, "node_leaf"), 320, **QM9700 | {"media": ["single-mode"]})
    assert {plan.parts.fittings[trunk].fibre for trunk in link_table(plan).trunk if trunk} == {
        "multimode",
        "single-mode",
    }


def test_a_second_extension_keeps_the_trunks_of_both_purchases(extend, doubled):
    assert fittings(extend(doubled, 576, **TRUNKED), "trunk", "standing") == fittings(doubled, "trunk", "installed")


def test_new_nodes_on_free_ports_get_shuffles(extend):
    before = shuffled(200)
    plan = extend(before, 216, **FOUR_PLANES)
    assert counts(plan) == counts(before) == (4, 0, 0)
    assert ways(before) <= ways(plan)
    assert (link_table(plan).shuffle_label != "").all()
    # Two nodes have 32 cords, and a cassette takes four.
    assert bought(plan, "shuffle-cassette-2x2") == 8


def test_a_new_node_takes_the_spare_inputs_of_existing_shuffles(extend):
    before = shuffled(72, rails_per_leaf=1, tiers=2)
    plan = extend(before, 80, **FOUR_PLANES)
    old, new = (link_table(each).query("stage == 'node_leaf'") for each in (before, plan))
    assert set(new.patch_label) == set(old.patch_label)
    assert bought(plan, "shuffle-cassette-2x2") == 0


def test_a_full_switch_gives_half_its_nodes_to_new_leaves_by_moving_patch_cords(split):
    moves = moves_of(Inventory(split))
    moved = moves[moves.action == "move"]
    assert (moved.before_a_device.nunique(), moved.step.nunique(), set(moved.bandwidth_left)) == (16, 1, {0})
    for column in ("cable_label", "shuffle_label", "shuffle_input", "shuffle_output"):
        assert (moved[f"before_{column}"] == moved[f"after_{column}"]).all()
    assert split.design.delivered.taper == 1
    assert "16 hosts must move" in said(split, "outage-needed")


@pytest.mark.slow
def test_uplinks_that_share_their_cords_are_extended(extend):
    keys = FOUR_PLANES | {"uplink_speed": 200, "tiers": 2}
    plan = extend(shuffled(128, uplink_speed=200, tiers=2), 384, **keys)
    assert plan.design.extension.links_added > 0
    assert set(link_table(plan).gbps) == {200}


def test_blocks_can_have_structured_cabling():
    blocks = [{"system": "dgx-h100", "gpus": 64}, {"system": "dgx-b200", "gpus": 64}]
    plan = solve(Scenario(cluster={"blocks": blocks}, fabric=TRUNKED, site={"cabling": "structured"}))
    assert (link_table(plan).trunk_label != "").all()


@pytest.mark.parametrize("name", ["doubled", "split"])
def test_bounds_hold_with_plant(request, name):
    space = problem_of(request.getfixturevalue(name).scenario, planner.load_catalog()).space
    designs = [design for root in space.roots for design in islice(every_design(root), 3)]
    assert designs
    for candidate, bounds in designs:
        assert all((bound <= candidate.least + 1e-3).all() for bound in bounds)


def with_register(plan, **changes):
    layout = plan.layout.model_copy(update={"registry": plan.layout.registry.model_copy(update=changes)})
    return plan.model_copy(update={"layout": layout})


def with_passage(field, change):
    """In the last link of that list that has one. ``change`` gets that passage, and the first."""

    def planted(plan):
        links = list(getattr(plan.layout.registry, field))
        first, *_, last = (number for number, link in enumerate(links) if link.passage)
        links[last] = links[last]._replace(passage=change(links[last].passage, links[first].passage))
        return with_register(plan, **{field: tuple(links)})

    return planted


def with_plant(field, change):
    def planted(plan):
        plant = plan.layout.registry.plant
        return with_register(plan, plant=plant.model_copy(update={field: tuple(change(getattr(plant, field)))}))

    return planted


def last(**changes):
    return lambda items: [*items[:-1], items[-1]._replace(**changes)]


@pytest.mark.parametrize(
    ("name", "planted", "fault"),
    [
        ("doubled", with_passage("put_in", lambda *_: None), "without a trunk"),
        ("doubled", with_passage("put_in", lambda way, _: way._replace(leg=12)), "has no leg 13"),
        ("doubled", with_passage("put_in", lambda way, _: way._replace(trunk=0)), "does not run between the racks"),
        ("doubled", with_passage("put_in", lambda way, other: way._replace(trunk=other.trunk, leg=other.leg)), "legs"),
        (
            "doubled",
            with_passage("put_in", lambda way, other: way._replace(patch_label=other.patch_label)),
            "part ways",
        ),
        ("doubled", with_passage("kept", lambda way, _: way._replace(patch_label="P9")), "in the saved plan"),
        ("doubled", with_plant("trunks", last(part="trunk-96f-smf-10m")), "cannot be wired|does not mate"),
        ("doubled", with_plant("trunks", lambda trunks: [*trunks, *[trunks[-1]] * 2]), "legs of trunk between them"),
        ("doubled", with_plant("trunks", last(is_new=False)), "the saved plan has"),
        ("doubled", with_plant("fittings", lambda fittings: fittings[:-1]), "too little enclosure room"),
        ("split", with_passage("put_in", lambda way, _: way._replace(input=way.input ^ 1)), "another lane"),
        ("split", with_passage("put_in", lambda way, _: way._replace(output=way.output ^ 1)), "one to one"),
        ("split", with_passage("put_in", lambda way, _: way._replace(patch="mfp7e30-3m")), "too short"),
        ("split", with_plant("cassettes", lambda own: [*own, own[-1]._replace(is_new=True)]), "bought for no link"),
        ("split", with_plant("fittings", lambda own: [each for each in own if not each.is_new]), "shuffle-box room"),
        ("split", lambda plan: with_register(plan, put_in=plan.layout.registry.put_in[:-600]), "is unplugged|wired"),
    ],
)
def test_planted_faults_are_found(request, name, planted, fault):
    with pytest.raises(VerificationError, match=fault):
        verify(planted(request.getfixturevalue(name)), catalog=planner.load_catalog())
