from itertools import combinations
from random import Random

import networkx as nx
import pytest

from planner.errors import VerificationError
from planner.results.views import fabric_views
from planner.verifier import verify
from planner.verifier.redundancy import check_redundancy
from planner.wiring.networks import wire
from tests.support import scenario, solve
from tests.toys import toy_catalog, toy_scenario
from tests.verifier.test_verifier import planted


def survives_each_chassis(wiring):
    """One failure and one pair of nodes at a time."""
    design, devices = wiring.view.design, wiring.devices
    links = wiring.links_of("node_leaf", "leaf_spine", "spine_core", "leaf_leaf")
    graph = nx.Graph(zip(links["a_device"], links["b_device"], strict=True))
    switches = set(graph) - set(range(design.nodes))
    for (_, _, model), own in devices.loc[sorted(switches)].groupby(["rack", "role", "model"]):
        chips = wiring.view.parts.switches[model].chips
        for first in range(0, len(own), chips):
            left = switches - set(own.index[first : first + chips])
            for one, other in combinations(range(design.nodes), 2):
                if not nx.has_path(graph.subgraph({*left, one, other}), one, other):
                    return False
    return True


def test_the_check_agrees_with_failing_each_chassis_in_turn():
    verdicts = []
    for rng in map(Random, range(16)):
        if (plan := solve(toy_scenario(rng), toy_catalog(rng))).design:
            wiring = wire(*fabric_views(planted(plan, ("design", "redundant"), True)))
            verdicts.append(survives_each_chassis(wiring))
            assert verdicts[-1] == (not list(check_redundancy(wiring))) == plan.design.redundant
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(
    ("keys", "weak"),
    [
        ({"gpus": 32}, "leaf01"),
        ({"gpus": 64, "nodes_per_group": 4, "min_spines": 1, "spines_per_pod": 1}, "spine01"),
    ],
)
@pytest.mark.parametrize("path", [("design", "redundant"), ("scenario", "fabric", "redundant")])
def test_a_single_point_of_failure_is_named(keys, weak, path):
    plan = solve(scenario(**keys, switches=["qm9700"]))
    with pytest.raises(VerificationError, match=f"the failure of {weak} disconnects some nodes"):
        verify(planted(plan, path, True))
