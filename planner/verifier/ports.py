"""The other networks: each keeps its existing part, and has a port for every device, old or new, and for no other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from planner import phrases
from planner.inputs.scenario.reservations import reservation_of
from planner.results.network import TIERS, Network, is_new, is_of
from planner.results.plan import Plan
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import NamedFabric
from planner.wiring.networks import site_link_table

_BOXES = *TIERS, "manager"


def check_ports(plan: Plan, networks: Sequence[Network]) -> Iterator[str]:
    """Takes the network of each fabric in the last phase."""
    if not plan.other_fabrics:
        return
    inventory = Inventory(plan)
    for fabric, network in zip(inventory.fabrics, networks, strict=True):
        fabric.network = network
    yield from _check_labels(inventory)
    yield from _check_phases(inventory)


def _check_labels(inventory: Inventory) -> Iterator[str]:
    """Checks the labels that the plan states. The others are numbered across all networks."""
    users = Counter[str]()
    for fabric in inventory.fabrics:
        if labels := fabric.network.labels:
            users.update({labels[number] for number in fabric.links["label"].unique().tolist()})
        plant, links = fabric.network.plant, fabric.network.links
        users.update(trunk.label for trunk in plant.trunks)
        users.update(cassette.label for cassette in plant.cassettes)
        users.update({passage.patch_label for passage in links["passage"].dropna()} if "passage" in links else ())
    if "cable_label" in (across := site_link_table(inventory.plan)):
        users.update(label for label, _ in set(zip(across["cable_label"], across["label"], strict=True)))
    if max(users.values(), default=0) > 1:
        yield "cables of two networks have one label"


def _check_phases(inventory: Inventory) -> Iterator[str]:
    """Checks this phase, and those before it."""
    phase = inventory.fabrics[0].view.phase
    when = f"phase {phase}: " if len(inventory.plan.scenario.cluster.phases) > 1 else ""
    for fabric in inventory.fabrics:
        if not fabric.design.is_back_end:
            yield from (f"{fabric.design.name}: {when}{fault}" for fault in _PortCheck(inventory, fabric).faults())
    if phase > 1 and inventory.earlier:
        yield from _check_phases(inventory.earlier)


class _PortCheck:
    """Compares the host ports that one network cables with the devices of its site."""

    def __init__(self, inventory: Inventory, fabric: NamedFabric) -> None:
        self._plan = inventory.plan
        self._fabric = fabric
        self._settings = inventory.plan.scenario.networks[fabric.design.network]
        self._ports_per_node = self._settings.ports_per_node or 1
        self._nodes_left_out = inventory.plan.scenario.nodes_left_out(fabric.design.network, fabric.design.site)
        # The back end comes first.
        self._site = [other for other in inventory.fabrics if other.design.site == fabric.design.site]
        self._links = fabric.links[is_of(fabric.links, "node_leaf")]
        self._hosts = fabric.devices.iloc[self._links["a_device"]]

    def faults(self) -> Iterator[str]:
        has_older_nodes = self._site[0].design.before.nodes and not self._nodes_left_out
        if has_older_nodes and is_new(self._fabric.network.devices).all():
            yield "has no existing part, though the plan is an extension"
            return
        yield from self._check_counts()
        yield from self._check_names()
        yield from self._check_pdus()
        yield from self._check_planes()
        yield from self._check_idle_ports()

    def _check_counts(self) -> Iterator[str]:
        """Counts the ports of each role: the existing ones, and those that the new racks need."""
        cabled = Counter(self._hosts["role"].tolist())
        if cabled["border"] < (self._settings.border_uplinks or 0):
            yield f"only {cabled['border']} of {self._settings.border_uplinks} border uplinks have a port"
        needed = Counter(port.role for port in self._fabric.view.layout.existing_host_ports)
        new_nodes = sum(nodes.nodes - nodes.standing_nodes for nodes in self._site[0].design.node_sets)
        needed["node"] += new_nodes * self._ports_per_node
        needed["host"] = self._settings.other_hosts * self._ports_per_node
        for held in self._new_racks.values():
            needed.update(held)
        for role in sorted((needed | cabled).keys() - {"border"}):
            if cabled[role] != needed[role]:
                yield f"the racks need {phrases.count(needed[role], f'{role} port')}, but {cabled[role]:,} are cabled"

    @cached_property
    def _new_racks(self) -> dict[str, Counter[str]]:
        """The devices that this network manages in each new rack, by role and without the nodes."""
        racks: dict[str, Counter[str]] = {}
        for fabric in self._site if self._settings.manages_devices else ():
            devices = fabric.network.devices
            new = devices[is_new(devices)]
            held = Counter(zip(*(new[column].tolist() for column in ("rack", "role", "model")), strict=True))
            systems = {rack: model for rack, role, model in held if role == "node" and fabric.design.is_back_end}
            boxes = {rack: Counter[str]() for rack, role, _ in held if role != "node" or rack in systems}
            for (rack, role, model), count in held.items():
                if role != "node":
                    chips = getattr(self._plan.parts.parts[model], "chips", 1)
                    boxes[rack][role] += -(-count // chips)
            for rack, in_rack in boxes.items():
                racks[fabric.rack_names[rack]] = in_rack + self._fittings(systems.get(rack))
        return racks

    def _fittings(self, system: str | None) -> Counter[str]:
        """The PDUs and the like of a rack with this system's nodes, or with none."""
        if not system:
            return Counter(pdu=self._settings.pdus_per_rack or 0)
        fittings = Counter(pdu=self._settings.pdus_per_node_rack or 0)
        if ports := self._plan.parts.ports_of(system, self._fabric.design.network):
            fittings.update({"switch-tray": ports.switch_trays, "power-shelf": ports.power_shelves})
        return fittings

    def _check_pdus(self) -> Iterator[str]:
        pdus = Counter(self._hosts["rack"][self._hosts["role"] == "pdu"].tolist())
        if racks := [rack for rack, held in self._new_racks.items() if pdus[rack] != held["pdu"]]:
            yield f"the PDUs of these racks do not have their ports: {phrases.first_few(racks)}"

    def _check_names(self) -> Iterator[str]:
        cabled = Counter(self._hosts["name"].tolist())
        devices = self._site[0].devices
        needed = dict.fromkeys(devices["name"][devices["role"] == "node"].tolist(), self._ports_per_node)
        if self._settings.manages_devices:
            needed |= dict.fromkeys(self._managed_chassis(), 1)
        if most := self._nodes_left_out:
            # What existed before this network was built has no port in it.
            left_out = {name: role for name, role in self._existing_roles().items() if not cabled[name]}
            needed = {name: ports for name, ports in needed.items() if name not in left_out}
            if (nodes := Counter(left_out.values())["node"]) > most:
                yield f"{nodes} existing nodes have no port, but only {most} are left out"
        if lacking := [name for name, ports in needed.items() if cabled[name] != ports]:
            yield f"these do not have their ports: {phrases.first_few(lacking)}"

    def _existing_roles(self) -> dict[str, str]:
        return {device.name: device.role for fabric in self._site for device in fabric.existing_devices.values()}

    def _managed_chassis(self) -> list[str]:
        """The switches and appliances of all networks. One of several chips is counted only if it is new."""
        switches = self._plan.parts.switches
        chassis = []
        for fabric in self._site:
            chassis += [box.device_names[0] for box in fabric.mounted() if box.mount.role != "node"]
        ports = self._fabric.view.layout.existing_host_ports
        if ports and all(port.is_of_server or port.role == "border" for port in ports):
            # A network that was built for the nodes alone gets ports only for what is new.
            return chassis
        for fabric in self._site:
            for device in fabric.existing_devices.values():
                if device.role in _BOXES and (device.model not in switches or switches[device.model].chips == 1):
                    chassis.append(device.name)
        return chassis

    def _check_planes(self) -> Iterator[str]:
        ports = zip(
            *(column.tolist() for column in (self._hosts["name"], self._hosts["role"], self._links["plane"])),
            strict=True,
        )
        reached = Counter(name for name, role, _ in dict.fromkeys(ports) if role in ("node", "host"))
        if cut_off := [name for name, planes in reached.items() if planes < self._fabric.design.planes]:
            yield f"these have no port in some plane: {phrases.first_few(cut_off)}"

    def _check_idle_ports(self) -> Iterator[str]:
        fabric = self._fabric
        reserved = reservation_of(self._plan.reservations, fabric.design.network)
        counts = [count for count in reserved.device_ports if count.site == fabric.design.site]
        unused = counts[fabric.view.phase - 1].unused if counts else 0
        bought = is_new(fabric.network.links_of("node_leaf")).sum()
        if (idle := bought - is_new(self._links).sum() - unused) >= fabric.design.planes:
            yield f"{idle:,} ports are bought for no device"
