"""The other networks of blocks and of a fabric that is known from a dump, and idle time as their objective."""

from itertools import islice

import pytest

import planner
from planner.errors import InputError, VerificationError
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.planning.limits import problem_of
from planner.planning.saved import load_verified
from planner.verifier import verify
from tests.dumps import write_ibnetdiscover
from tests.families.test_extension_search import every_design
from tests.planning.test_extension import QM9700, said, standing
from tests.support import link_table, scenario, solve

NETWORKS = ["front-end", "management"]
BLOCKS = {"blocks": [{"system": "dgx-h100", "gpus": 128}, {"system": "dgx-b200", "gpus": 64}]}


def saved(plan, folder):
    (path := folder / f"{plan.design.gpus}.json").write_text(plan.to_json())
    assert load_verified(path).totals == plan.totals
    return str(path)


def nodes_on(plan, network):
    links = link_table(plan)
    nodes = set(links.query("network == 'back-end' and stage == 'node_leaf'").a_device)
    return len(nodes & set(links.a_device[links.network == network]))


def test_a_dump_gets_networks_for_its_new_nodes_which_then_grow(tmp_path):
    write_ibnetdiscover(standing(256), dump := tmp_path / "fabric.txt")
    plan = solve(scenario(384, standing=str(dump), networks=NETWORKS, **QM9700))
    assert [nodes_on(plan, network) for network in NETWORKS] == [16, 16]
    assert "no port for 32 existing nodes" in said(plan, "network-for-new-nodes")
    later = solve(scenario(448, standing=saved(plan, tmp_path), **QM9700))
    assert [nodes_on(later, network) for network in NETWORKS] == [24, 24]
    assert all(fabric.design.extension for fabric in later.fabrics)

    fewer = changed(later.scenario, {"networks.front-end.nodes_left_out": 31})
    with pytest.raises(VerificationError, match="32 existing nodes have no port"):
        verify(later.model_copy(update={"scenario": fewer}))


def test_a_network_that_the_saved_plan_lacks_is_built_for_the_new_nodes(tmp_path):
    path = saved(standing(256), tmp_path)
    assert nodes_on(solve(scenario(320, standing=path, networks=["storage"], **QM9700)), "storage") == 8
    with pytest.raises(InputError, match="the files have 32 nodes without this network"):
        solve(scenario(320, standing=path, networks={"storage": {"nodes_left_out": 3}}, **QM9700))
    with pytest.raises(InputError, match="none exist"):
        solve(scenario(320, networks={"storage": {"nodes_left_out": 3}}, **QM9700))


def test_blocks_share_their_other_networks(tmp_path):
    networks = {"front-end": {"nic": "bf3-b3220", "speed": 200, "buy_nics": False}, "management": {}}
    plan = solve(Scenario(cluster=BLOCKS, fabric=QM9700, networks=networks))
    assert [nodes_on(plan, network) for network in NETWORKS] == [24, 24]
    saved(plan, tmp_path)


def test_a_second_system_joins_the_networks_of_a_saved_plan(tmp_path):
    first = solve(scenario(128, networks=NETWORKS, **QM9700))
    plan = solve(Scenario(cluster=BLOCKS, fabric=QM9700, standing=saved(first, tmp_path)))
    assert [nodes_on(plan, network) for network in NETWORKS] == [24, 24]


@pytest.mark.parametrize(("network", "nic"), [("management", "bmc-1g"), ("front-end", "bf3-b3220")])
def test_only_new_servers_get_adapters(tmp_path, network, nic):
    keys = {"buy_nics": True, "nic": nic, "other_hosts": 2}
    first = solve(scenario(128, networks={network: keys}, **QM9700))
    plan = solve(scenario(192, standing=saved(first, tmp_path), networks={network: {"other_hosts": 3}}, **QM9700))
    assert [line.installed for line in plan.lines if line.id == nic] == [8 + 1]


def test_a_management_network_grows_twice_from_a_last_port_that_is_in_one_plane_only(tmp_path):
    def ports_by_plane(plan):
        return link_table(plan).query("network == 'management' and stage == 'node_leaf'").plane.value_counts().tolist()

    plan = solve(scenario(32, networks={"management": {"redundancy": 3}}, **QM9700))
    for gpus in (64, 104):
        assert len(set(ports_by_plane(plan))) > 1
        plan = solve(scenario(gpus, standing=saved(plan, tmp_path), **QM9700))
        of_nodes = link_table(plan).query("network == 'management' and a_model == 'dgx-h100'")
        assert of_nodes.groupby("a_device").plane.nunique().tolist() == [3] * (gpus // 8)

    (fabric,) = plan.other_fabrics
    ports = list(fabric.layout.registry.host_ports)
    assert ports[0].device == ports[1].device != ports[3].device
    ports[1], ports[3] = ports[3], ports[1]
    layout = fabric.layout.model_copy(
        update={"registry": fabric.layout.registry.model_copy(update={"host_ports": tuple(ports)})}
    )
    with pytest.raises(VerificationError, match="no port in some plane"):
        verify(plan.model_copy(update={"other_fabrics": (fabric.model_copy(update={"layout": layout}),)}))


def test_systems_with_unlike_ports_need_a_choice():
    blocks = [{"system": "dgx-h100", "gpus": 64}, {"system": "dgx-b300", "gpus": 64}]
    with pytest.raises(InputError, match=r"networks.front-end.nic: is required.* for dgx-h100 and .* for dgx-b300"):
        solve(Scenario(cluster={"blocks": blocks}, networks=["front-end"]))


def test_idle_time_chooses_more_spines_for_tapered_blocks():
    keys = {"cluster": BLOCKS, "workload": {"kind": "training", "gpu_hour_price": 30}}
    keys["fabric"] = QM9700 | {"max_oversubscription": 4, "tiers": 2}
    cheapest, delivered = (solve(Scenario(objective=objective, **keys)) for objective in ("tco", "delivered"))
    assert delivered.totals.tco > cheapest.totals.tco
    assert delivered.totals.tco + delivered.totals.idle_cost < cheapest.totals.tco + cheapest.totals.idle_cost


@pytest.mark.parametrize("ratio", [1, 2])
def test_bounds_hold_for_an_extension_with_idle_time(tmp_path, ratio):
    asked = scenario(320, standing=saved(standing(256), tmp_path), max_oversubscription=ratio, tiers=2, **QM9700)
    plan = solve(changed(asked, {"objective": "delivered"}))
    assert plan.solver.objective == pytest.approx(plan.totals.tco + plan.totals.idle_cost)
    space = problem_of(plan.scenario, planner.load_catalog()).space
    designs = [design for root in space.roots for design in islice(every_design(root), 10)]
    assert designs
    for candidate, bounds in designs:
        assert candidate.idle_cost > 0
        assert all((bound <= candidate.least + 1e-3).all() for bound in bounds)
