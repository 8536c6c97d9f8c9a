"""The management ports that some designs need beside those of their nodes."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from planner.counting import ceil_div
from planner.families.candidate import Candidate
from planner.families.space import DesignSpace
from planner.inputs.scenario.fabrics import gpus_by_phase
from planner.inputs.scenario.reservations import DevicePorts
from planner.inputs.scenario.schema import Scenario
from planner.results.network import ROLES, is_new
from planner.results.views import FabricView, housing_of, phase_views

# A count for each site, and within it for each phase.
Counts = tuple[int, ...]


def managing_network(scenario: Scenario) -> str | None:
    return next((name for name, network in scenario.networks.items() if network.manages_devices), None)


def _places(scenario: Scenario) -> list[tuple[str, int]]:
    sites = [site.name for site in scenario.sites] or [""]
    return [(site, gpus) for site in sites for gpus in gpus_by_phase(scenario)]


def ports_for(space: DesignSpace, candidate: Candidate | None) -> Counts:
    """What one fabric's design adds to the counts."""
    scenario = space.costs.scenario
    if scenario.is_link_by_link:
        return (_existing_ports(space) + (_new_ports(space, candidate) if candidate else 0),)
    phases = _by_phase(space, candidate) if candidate else iter(())
    return tuple(next(phases, 0) if site == space.spec.site else 0 for site, _ in _places(scenario))


def _existing_ports(space: DesignSpace) -> int:
    """The management ports of the earlier purchase's devices in all networks, which are counted with the back end."""
    from planner.surveying.purchase import earlier_purchase

    scenario = space.costs.scenario
    purchase, name = earlier_purchase(scenario), managing_network(scenario) or ""
    if not (purchase and space.spec.is_back_end and name in purchase.plan.scenario.networks):
        return 0
    of_devices = sum(not port.is_of_server and port.role != "border" for port in purchase.host_ports(name))
    return of_devices + purchase.skipped_ports(name)


def _new_ports(space: DesignSpace, candidate: Candidate) -> int:
    """The management ports of an extension's new racks, in which switches may be of several models."""
    from planner.wiring.device_table import device_table

    view = FabricView(
        space.costs.catalog, space.spec, candidate.family.describe(candidate.shape), candidate.any_layout, ()
    )
    devices = device_table(view)
    new = devices.loc[is_new(devices), ["row", "slot", "role", "model"]].to_numpy().tolist()
    chips = Counter((row, slot, role, model) for row, slot, role, model in new if role != "node")
    boxes = sum(ceil_div(count, housing_of(space.costs.catalog, model).devices) for (*_, model), count in chips.items())
    systems = {(row, slot): model for row, slot, role, model in new if role == "node" and space.spec.is_back_end}
    of_switches = {(row, slot) for row, slot, *_ in chips} - systems.keys()
    beside_nodes = sum(_ports_in_a_rack(space, system)[0] for system in systems.values())
    return boxes + beside_nodes + len(of_switches) * _ports_in_a_rack(space, space.costs.scenario.cluster.system)[1]


def _ports_in_a_rack(space: DesignSpace, system: str) -> tuple[int, int]:
    """The ports of PDUs and the like: in a rack of this system's nodes, and in one of switches."""
    scenario = space.costs.scenario
    name = managing_network(scenario) or ""
    network, own = scenario.networks[name], space.costs.catalog.ports_of(system, name)
    beside_nodes = (network.pdus_per_node_rack or 0) + (own.switch_trays + own.power_shelves if own else 0)
    return beside_nodes, network.pdus_per_rack or 0


def _by_phase(space: DesignSpace, candidate: Candidate) -> Iterator[int]:
    catalog, family = space.costs.catalog, candidate.family
    beside_nodes, beside_switches = _ports_in_a_rack(space, space.costs.scenario.cluster.system)
    layout = candidate.any_layout
    for view in phase_views(FabricView(catalog, space.spec, family.describe(candidate.shape), layout, ())):
        held = dict(zip(ROLES, np.array(view.layout.racks)[:, 2:].T, strict=True))
        has_nodes = (held.pop("node") > 0) & space.spec.is_back_end
        boxes = sum(-(-count // view.housing(role).devices) for role, count in held.items() if count.any())
        yield int((boxes + np.where(has_nodes, beside_nodes, beside_switches * (boxes > 0))).sum())


def added(counts: Sequence[Counts]) -> Counts:
    return tuple(map(sum, zip(*counts, strict=True)))


def device_ports(scenario: Scenario, ports: Counts, used: Counts) -> tuple[DevicePorts, ...]:
    return tuple(
        DevicePorts(site=site, gpus=gpus, ports=count, unused=count - taken)
        for (site, gpus), count, taken in zip(_places(scenario), ports, used, strict=True)
    )
