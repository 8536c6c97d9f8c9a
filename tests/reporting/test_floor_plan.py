"""The floor plan's names and cable runs."""

import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor import Floor, rack_name
from planner.inputs.scenario.schema import Site
from planner.reporting.pictures import floor_plan as drawing
from planner.reporting.pictures.cable_runs import BETWEEN_SWITCHES, TrayRun, links_between_racks, route, tray_runs
from planner.reporting.pictures.scene import NARROW, WIDE
from planner.results.views import fabric_views
from planner.wiring.route_lengths import RouteLengths
from tests.support import scenario, solve

SMALL = scenario(512, switches=["qm9700"])


@pytest.fixture(scope="module")
def view():
    return fabric_views(solve(SMALL))[0]


def words(scene):
    return [caption.text for caption in scene.captions]


def test_a_drawn_route_is_as_long_as_the_one_that_is_verified():
    chance = random.Random(1)
    for _ in range(20):
        crossings = tuple(tuple(sorted(chance.sample(range(12), chance.randint(1, 3)))) for _ in range(4))
        site = Site(positions=Floor(kinds=("C" * 12,) * 5, crossings=crossings))
        start, end = ((row, chance.randrange(12)) for row in chance.sample(range(5), 2))
        steps = np.abs(np.diff(route(start, end, crossings), axis=0)).sum(axis=0)
        drawn = steps @ [site.row_pitch, site.rack_width] + 2 * site.tray_height + site.slack
        assert RouteLengths(site).between(np.array([start]).T, np.array([end]).T) == pytest.approx([drawn])
        for one, other in pairwise(route(start, end, crossings)):
            assert one[0] == other[0] or one[1] == other[1] in crossings[min(one[0], other[0])]


def test_links_add_up_on_the_trays_that_they_share():
    floor = Floor(kinds=("CCCCCC", "CCCCCC"), crossings=((5,),))
    links = Counter({((0, 0), (1, 4)): 8, ((0, 2), (1, 4)): 3})
    assert set(tray_runs(links, floor)) == {
        TrayRun((0, 0), (0, 2), 8),
        TrayRun((0, 2), (0, 5), 11),
        TrayRun((0, 5), (1, 5), 11),
        TrayRun((1, 4), (1, 5), 11),
    }


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_rows_and_racks_of_switches_are_named_and_the_cables_are_drawn(view, width):
    scene, racks = drawing.floor_plan(view, width=width), view.layout.racks
    assert {f"R{rack.row + 1:02}" for rack in racks} <= set(words(scene))
    assert all(rack_name(*rack[:2]) in " ".join(words(scene)) for rack in racks if rack.spines)
    assert links_between_racks(view)[BETWEEN_SWITCHES].total() == view.design.leaf_spine_links
    assert len({stroke.colour for stroke in scene.strokes if stroke.width}) == 2
    assert all(0 <= x <= scene.width and 0 <= y <= scene.height for stroke in scene.strokes for x, y in stroke.points)


def test_the_buyers_own_names_are_used():
    hall = changed(scenario(128, switches=["qm9700"]), {"site.rows": 2, "site.racks_per_row": 12})
    (view,) = fabric_views(solve(hall))
    names = tuple(tuple(f"Hall2-{row}{slot}" for slot in range(1, 13)) for row in "AB")
    room = view.spec.room.model_copy(update={"positions": Floor(kinds=("C" * 12,) * 2, names=names)})
    named = replace(view, spec=replace(view.spec, room=room))
    assert {"Hall2-A", "Hall2-B", "1", "12"} <= set(words(drawing.floor_plan(named)))


def test_a_fabric_too_large_to_draw_its_cables_says_so(view, monkeypatch):
    monkeypatch.setattr(drawing, "MOST_DRAWN_LINKS", 10)
    monkeypatch.setattr(drawing, "links_between_racks", None)
    assert "not drawn above 10 links" in " ".join(words(drawing.floor_plan(view)))
