"""Every device that needs a port of the other networks has one, counted from the racks."""

from collections import Counter
from collections.abc import Iterator

from planner import phrases
from planner.inputs.scenario.networks import NetworkSettings
from planner.inputs.scenario.reservations import reservation_of
from planner.results.plan import Plan
from planner.results.views import FabricView
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import NamedFabric


def check_ports(plan: Plan) -> Iterator[str]:
    networks = {
        name: each for name, each in plan.scenario.networks.items() if each.manages_devices or each.border_links
    }
    # A plan that lists its links has its ports checked by name.
    inventory = Inventory(plan) if networks and not plan.scenario.is_link_by_link else None
    while inventory:
        for fabric in inventory.fabrics:
            if network := networks.get(fabric.design.network):
                site = [each.view for each in inventory.fabrics if each.design.site == fabric.design.site]
                when = f"phase {fabric.view.phase}: " * (len(plan.scenario.cluster.phases) > 1)
                yield from (f"{fabric.design.name}: {when}{fault}" for fault in _faults(plan, fabric, network, site))
        inventory = inventory.earlier


def _faults(plan: Plan, fabric: NamedFabric, network: NetworkSettings, site: list[FabricView]) -> Iterator[str]:
    devices = _devices(plan, network, fabric.design.network, site) if network.manages_devices else Counter()
    each = network.ports_per_node or 1
    needed = devices + Counter(node=site[0].design.nodes * each, host=network.other_hosts * each)
    links = fabric.design.node_leaf_links
    cabled = Counter(port.device.role for port in (fabric.port_list() if fabric.port_list else [])[:links])
    if cabled["border"] < (network.border_uplinks or 0):
        yield f"only {cabled['border']} of {network.border_uplinks} border uplinks have a port"
    for role in sorted((needed | cabled).keys() - {"border"}):
        if cabled[role] != needed[role]:
            yield f"the racks need {phrases.count(needed[role], f'{role} port')}, but {cabled[role]:,} are cabled"
    reserved = reservation_of(plan.reservations, fabric.design.network)
    counts = [count for count in reserved.device_ports if count.site == fabric.design.site]
    unused = counts[fabric.view.phase - 1].unused if counts else 0
    if (idle := links - cabled.total() - unused) >= fabric.design.planes:
        yield f"{idle:,} ports are bought for no device"


def _devices(plan: Plan, network: NetworkSettings, name: str, site: list[FabricView]) -> Counter[str]:
    """The number of devices by role. The nodes in the racks of the other networks only stand for ports."""
    own, needed = plan.parts.ports_of(plan.scenario.cluster.system, name), Counter[str]()
    for view in site:
        chips = {role: view.parts.switches[tier.model].chips for role, tier in view.design.switches.items()}
        for rack, racks in Counter(rack._replace(row=0, slot=0) for rack in view.layout.racks).items():
            switches = {"leaf": rack.leaves, "spine": rack.spines, "core": rack.cores}
            held = Counter({role: -(-switches[role] // chips[role]) for role in chips} | {"manager": rack.managers})
            if rack.nodes and view.design.is_back_end:
                held["pdu"] = network.pdus_per_node_rack or 0
                held.update({"switch-tray": own.switch_trays, "power-shelf": own.power_shelves} if own else {})
            elif held.total():
                held["pdu"] = network.pdus_per_rack or 0
            needed.update({role: count * racks for role, count in held.items()})
    return needed
