"""Whose ports the hosts of a network stand for, where they are not only its nodes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from planner.inputs.catalog.networks import Ports
from planner.inputs.scenario.networks import NetworkSettings

# The models of what a plan cables but neither buys nor racks, by role.
MODELS = {
    "border": "site-network",
    "switch-tray": "scale-up-switch-tray",
    "power-shelf": "power-shelf",
    "pdu": "rack-pdu",
}


class Device(NamedTuple):
    """A unit of 0 is unknown."""

    name: str
    role: str
    model: str
    rack: str = ""
    unit: int = 0
    enclosure: str = ""


class Port(NamedTuple):
    """``number`` counts a device's ports for one network, from 0."""

    device: Device
    number: int = 0


def ports_of(device: Device, count: int) -> Iterator[Port]:
    return (Port(device, number) for number in range(count))


def managed_in(rack: str, held: Iterable[Device], network: NetworkSettings, own: Ports | None) -> Iterator[Port]:
    """What one rack has for the management network. ``held`` are its nodes, chassis and appliances."""
    node = None
    for device in held:
        node = device if device.role == "node" else node
        yield from ports_of(device, network.ports_per_node or 1 if device is node else 1)
    inside = {"switch-tray": own.switch_trays, "power-shelf": own.power_shelves} if node and own else {}
    pdus = network.pdus_per_node_rack if node else network.pdus_per_rack
    for role, count in (inside | {"pdu": pdus or 0}).items():
        enclosure = node.enclosure if node and role in inside else ""
        for number in range(1, count + 1):
            yield Port(Device(f"{rack}-{role}{number}", role, MODELS[role], rack, enclosure=enclosure))
