"""The tables of a network say in which phase each device and link comes."""

import pytest

from planner.results.network import EXISTING
from planner.results.views import fabric_views, phase_views
from planner.wiring.networks import wire
from tests.support import scenario, solve
from tests.verifier.test_verifier import extended


def ports(network, links):
    names = network.devices["name"].to_numpy()
    ends = [names[links.a_device], links.a_cage, links.a_lane, names[links.b_device], links.b_cage, links.b_lane]
    return set(zip(*ends, strict=True))


@pytest.mark.parametrize("move_cables", [False, True])
def test_the_last_phase_adds_what_the_first_lacks(move_cables):
    cluster = {"phases": [{"gpus": 256, "year": 0}, {"gpus": 1024, "year": 3}], "move_cables": move_cables}
    plan = solve(scenario(1024, cluster=cluster, switches=["qm9700"], media=["multimode"]))
    first, last = map(wire, phase_views(*fabric_views(plan)))
    assert (first.view.design.spines < last.view.design.spines) == move_cables
    assert list(last.devices.name[last.devices.added_in == 1]) == list(first.devices.name)
    added = ports(last, last.links) - ports(first, first.links)
    assert ports(last, last.links[last.links.added_in == 2]) == added


def test_an_extension_tells_what_exists_from_what_it_adds():
    network = wire(*fabric_views(extended()))
    stated = extended().design.extension
    assert len(network.with_new_links_only().links) == stated.links_added + len(network.unplugged)
    assert (network.devices.added_in[network.has_role("node")] == EXISTING).sum() == stated.before.nodes
