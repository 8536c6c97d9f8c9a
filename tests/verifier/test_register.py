import pandas as pd
import pytest

from planner.errors import VerificationError
from planner.verifier import verify
from planner.verifier.replay import replay
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of
from tests.support import link_table, scenario, solve

KEYS = {"switches": ["qm9700"], "media": ["multimode"], "manager": False}


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    (path := tmp_path_factory.mktemp("standing") / "plan.json").write_text(solve(scenario(256, **KEYS)).to_json())
    return solve(scenario(512, standing=str(path), site={"route": {"leaf_spine": 3}}, **KEYS))


def with_links(plan, field, change):
    registry = plan.layout.registry
    registry = registry.model_copy(update={field: tuple(change(list(getattr(registry, field)), registry))})
    return plan.model_copy(update={"layout": plan.layout.model_copy(update={"registry": registry})})


def last(**changes):
    return lambda links, _: [*links[:-1], links[-1]._replace(**changes)]


def onto_a_kept_port(links, registry):
    taken = next(link for link in registry.kept if link.stage == "leaf_spine")
    return [*links[:-1], links[-1]._replace(b_device=taken.b_device, b_cage=taken.b_cage, b_lane=taken.b_lane)]


def under_a_kept_label(links, registry):
    return [*links[:-1], links[-1]._replace(label=registry.kept[0].label)]


def on_a_new_rack(devices, _):
    return [devices[0]._replace(row=devices[-1].row, slot=devices[-1].slot), *devices[1:]]


@pytest.mark.parametrize(
    ("field", "change", "fault"),
    [
        ("put_in", onto_a_kept_port, "a port is cabled twice"),
        ("put_in", last(b_cage=33), "a cage that the device does not have"),
        ("put_in", last(b_module="mma4z00-ns-flt"), "more than one module"),
        ("put_in", last(route_m=1), "is not made for its route"),
        ("put_in", last(cable=""), "a new link has no cable"),
        ("put_in", lambda links, _: links[1:], "a plane does not have every rail"),
        ("put_in", lambda links, _: links[:-2], "loses uplinks"),
        ("taken_out", lambda links, _: [link._replace(length_m=2) for link in links], "is not made for its route"),
        ("taken_out", lambda links, _: links[1:], "of move-link, but the wiring has"),
        ("taken_out", lambda links, registry: [*links, registry.kept[0]], "an existing host is unplugged"),
        ("kept", lambda links, _: links[1:], "the BOM reuses"),
        ("kept", lambda links, _: links[1:], "states that 256 node_leaf_links exist, but 255 do"),
        ("put_in", under_a_kept_label, "is not the existing one"),
        ("taken_out", last(b_module="mma4z00-ns-flt"), "is not the existing one"),
        ("devices", lambda devices, _: [devices[0]._replace(role="host"), *devices[1:]], "existing nodes of dgx-h100"),
        ("devices", on_a_new_rack, "a new rack is in the place of an existing one"),
        (
            "devices",
            lambda devices, _: [*devices[:-1], devices[-1]._replace(name="LEAF01")],
            "two devices have one name",
        ),
    ],
)
def test_a_planted_fault_is_found(plan, field, change, fault):
    with pytest.raises(VerificationError, match=fault):
        verify(with_links(plan, field, change))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda moves: moves.iloc[::-1], "into a port that is in use"),
        (lambda moves: moves.iloc[1:], "do not end in the planned fabric"),
        (lambda moves: moves.assign(step=1), "leaves 50.0% of the bandwidth"),
        (lambda moves: pd.concat([moves, moves.iloc[:1].assign(step=99)]), "is not cabled so"),
    ],
)
def test_moves_that_do_not_work_are_found(plan, change, fault):
    inventory = Inventory(plan)
    before = pd.concat(inventory.earlier.links())
    assert not list(replay(before, moves_of(inventory), link_table(plan)))
    assert fault in " ".join(replay(before, change(moves_of(inventory)), link_table(plan)))


def test_a_step_that_parts_two_leaves_leaves_no_bandwidth(plan):
    links = link_table(plan)
    first, second = (links[links.a_device == leaf] for leaf in ("leaf01", "leaf02"))
    down = pd.concat([first[first.b_device < "spine05"], second[second.b_device >= "spine05"]])
    moves = (
        down.add_prefix("before_")
        .join(down.add_prefix("after_"))
        .assign(step=1, stage=down.stage, gbps=400, bandwidth_left=0.5)
    )
    assert list(replay(links, moves, links)) == [
        "step 1 of the moves leaves 0.0% of the bandwidth, which is not what it states"
    ]
