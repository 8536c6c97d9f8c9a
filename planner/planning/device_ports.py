"""The management ports that some designs need beside those of their nodes."""

from collections.abc import Iterator, Sequence

from planner.families.candidate import Candidate
from planner.families.space import DesignSpace
from planner.inputs.scenario.fabrics import gpus_by_phase
from planner.inputs.scenario.reservations import DevicePorts
from planner.inputs.scenario.schema import Scenario
from planner.results.views import FabricView, phase_views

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
    phases = _by_phase(space, candidate) if candidate else iter(())
    existing = _existing_ports(space)
    return tuple(existing + next(phases, 0) if site == space.spec.site else 0 for site, _ in _places(scenario))


def _existing_ports(space: DesignSpace) -> int:
    """The management ports of the earlier purchase's devices in all networks, which are counted with the back end."""
    if not (scenario := space.costs.scenario).standing.files:
        return 0
    from planner.surveying.purchase import earlier_purchase  # with pandas, which the search does without

    purchase, name = earlier_purchase(scenario, space.spec.site), managing_network(scenario) or ""
    if not (purchase and space.spec.is_back_end and name in purchase.fabrics):
        return 0
    of_devices = sum(not port.is_of_server and port.role != "border" for port in purchase.host_ports(name))
    return of_devices + purchase.skipped_ports(name)


def _ports_in_a_rack(space: DesignSpace, system: str) -> tuple[int, int]:
    """The ports of PDUs and the like: in a rack of this system's nodes, and in one of switches."""
    scenario = space.costs.scenario
    name = managing_network(scenario) or ""
    network, own = scenario.networks[name], space.costs.catalog.ports_of(system, name)
    beside_nodes = (network.pdus_per_node_rack or 0) + (own.switch_trays + own.power_shelves if own else 0)
    return beside_nodes, network.pdus_per_rack or 0


def _by_phase(space: DesignSpace, candidate: Candidate) -> Iterator[int]:
    """The ports of all racks that the design has filled by each phase."""
    design = candidate.family.describe(candidate.shape)
    for view in phase_views(FabricView(space.costs.catalog, space.spec, design, candidate.any_layout, ())):
        ports = 0
        for (system, boxes), racks in view.rack_fills().items():
            beside_nodes, beside_switches = _ports_in_a_rack(space, system or space.costs.scenario.cluster.system)
            if system and space.spec.is_back_end:
                ports += racks * (boxes + beside_nodes)
            elif boxes:
                ports += racks * (boxes + beside_switches)
        yield ports


def added(counts: Sequence[Counts]) -> Counts:
    return tuple(map(sum, zip(*counts, strict=True)))


def device_ports(scenario: Scenario, ports: Counts, used: Counts) -> tuple[DevicePorts, ...]:
    return tuple(
        DevicePorts(site=site, gpus=gpus, ports=count, unused=count - taken)
        for (site, gpus), count, taken in zip(_places(scenario), ports, used, strict=True)
    )
