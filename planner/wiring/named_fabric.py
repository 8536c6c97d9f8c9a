"""The racks, devices and ports of one fabric, by name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.inputs.scenario.fabrics import BACK_END
from planner.results.network import FIRST_MISSING_CAGE, MANAGEMENT_CAGE, ROLES, Network, is_new
from planner.results.views import FabricView, Housing, housing_of, phase_views
from planner.wiring.device_table import device_table
from planner.wiring.house_names import NODE_PORT, HouseNames
from planner.wiring.networks import wire
from planner.wiring.port_list import Device, Port
from planner.wiring.port_names import manager_port_name, port_name
from planner.wiring.route_lengths import RouteLengths

Names = NDArray[np.object_]
MISSING_CAGE = "none"


def _cage_name(number: int) -> str:
    if number == MANAGEMENT_CAGE:
        return "mgmt"
    return str(number) if number > 0 else f"{MISSING_CAGE}{number - FIRST_MISSING_CAGE + 1}"


def texts(numbers: NDArray[np.int64], name: Callable[[int], str]) -> Names:
    distinct, index = np.unique(numbers, return_inverse=True)
    return np.array([name(number) for number in distinct.tolist()], dtype=object)[index]


class Mount(NamedTuple):
    """A thing that takes rack units, from ``unit`` upwards.

    An enclosure is a rack-scale system or a chassis of several chips. The plan counts its ``devices`` one by one.
    """

    role: str
    model: str
    unit: int
    height: int
    watts: float
    devices: int
    is_enclosure: bool


class RackLayout(NamedTuple):
    """The racks that hold the same things in the same units."""

    mounts: tuple[Mount, ...]
    racks: list[str]


def mounts_in(held: Iterable[tuple[str, Housing, int]], rack_units: int) -> Iterator[Mount]:
    """The mounts of so many devices of each role and model.

    Nodes fill a rack from the floor, and the network from the top.
    """
    floor, ceiling = 1, rack_units + 1
    for role, (model, height, watts, holds), devices in held:
        for first in range(0, devices, holds):
            if role == "node":
                unit, floor = floor, floor + height
            else:
                unit = ceiling = ceiling - height
            yield Mount(role, model, unit, height, watts, min(holds, devices - first), holds > 1)


class Mounted(NamedTuple):
    """A mount in one rack. ``name`` is its device's, unless it is an enclosure."""

    rack: str
    name: str
    mount: Mount
    device_names: list[str]


class _Listed(NamedTuple):
    """Some rows of a table of devices. Arrays take a tenth of the time of a small table, and a plan makes many."""

    rows: NDArray[np.int64]
    names: Names
    roles: Names
    models: Names
    racks: NDArray[np.int64]
    rack_names: Names

    def at(self, places: NDArray[np.int64] | NDArray[np.bool_]) -> "_Listed":
        return _Listed._make(column[places] for column in self)


class NamedFabric:
    """The other networks share the back end's nodes. Their own racks have a place only in the buyer's own hall.

    Its racks are those that the plan fills, and existing devices keep their own names. Only ``network`` takes time for
    each link, and racks and devices do without it.
    """

    def __init__(
        self,
        final: FabricView,
        phase: int | None,
        site: str,
        network: str,
        back_end: "NamedFabric | None",
        names: HouseNames,
    ) -> None:
        self.names = names
        self.site_prefix, self.network_prefix, self.back_end = site, network, back_end
        self.view = phase_views(final)[phase - 1] if phase else final
        self.design = self.view.design
        # Names are those of the last phase, so that a device keeps its own.
        self._final, self._final_racks = final, final.layout.racks
        # Whose port each link of its hosts is, where those are not simply the nodes and the other hosts.
        self.port_list: Callable[[], list[Port]] | None = None
        # Set in the buyer's own hall: the route of a host that has no rack there.
        self.allowance_m: float | None = None

    @cached_property
    def network(self) -> Network:
        return wire(self.view)

    @cached_property
    def final_network(self) -> Network:
        return wire(self._final) if self.view.later else self.network

    @cached_property
    def final_rows(self) -> NDArray[np.int64]:
        """For each link of the network, the last phase's link on the same lower port."""

        def ports(network: Network) -> pd.MultiIndex:
            links, place = network.links, network.devices.groupby("role").cumcount().to_numpy()
            return pd.MultiIndex.from_arrays(
                [links["stage"], place[links["a_device"]], links["a_cage"], links["a_lane"]]
            )

        if not self.view.later:
            return np.arange(len(self.network.links))
        return np.asarray(ports(self.final_network).get_indexer(ports(self.network)), dtype=np.int64)

    def cable_labels(self, first: int, digits: int) -> Names:
        """The label of each cable, by its number in the network.

        It has the label of the last phase's cable that carries its first link.
        """
        if self.network.labels:
            return np.array(self.network.labels, dtype=object)
        links = self.network.links
        numbers = np.arange(links["label"].to_numpy().max(initial=-1) + 1)
        if self.view.later:
            rows = links.sort_values("b_lane", kind="stable").drop_duplicates("label").sort_values("label").index
            numbers = self.final_network.links["label"].to_numpy()[self.final_rows[rows]]
        labels = pd.Series([f"C{first + number:0{digits}}" for number in numbers.tolist()], dtype=object)
        # Two splitters that are laid for the time being can lead to one that stays.
        return np.where(labels.duplicated(), labels + "a", labels) if self.view.later else labels.to_numpy()

    def node_groups(self) -> list[list[list[str]]]:
        """The names of the nodes, by pod and by group. A group is in the pod of its first node."""
        nodes = self._table[self._table["role"] == "node"]
        names = {row: device.name for row, device in self.existing_devices.items()}
        names.update(zip(self._new_by_role["node"].rows.tolist(), self.own_names["node"], strict=True))
        pods = defaultdict[int, dict[int, list[str]]](dict)
        homes: dict[int, int] = {}
        for row, group, pod in zip(nodes.index.tolist(), nodes["group"].tolist(), nodes["pod"].tolist(), strict=True):
            pods[homes.setdefault(group, pod)].setdefault(group, []).append(names[row])
        return [[groups[number] for number in sorted(groups)] for _, groups in sorted(pods.items())]

    @cached_property
    def _table(self) -> pd.DataFrame:
        """The network's devices, without the nodes of another network, which only stand for ports."""
        devices = device_table(self.view)
        return devices[devices["role"] != "node"] if self.back_end else devices

    @cached_property
    def _listed(self) -> _Listed:
        columns = (self._table[column].to_numpy() for column in ("name", "role", "model", "rack", "rack_name"))
        return _Listed(self._table.index.to_numpy(), *columns)

    @cached_property
    def _new_by_role(self) -> dict[str, _Listed]:
        """The devices that the plan adds, rack by rack."""
        new = self._listed.at(is_new(self._table))
        new = new.at(new.racks.argsort(kind="stable"))
        return {role: new.at(new.roles == role) for role in ROLES}

    @cached_property
    def _kinds(self) -> list[tuple[str, str]]:
        """The roles and models of the new devices, in the order in which they are mounted."""
        return [(role, model) for role, new in self._new_by_role.items() for model in sorted(set(new.models))]

    @cached_property
    def route_lengths(self) -> RouteLengths:
        return RouteLengths(self.view.spec.room)

    @cached_property
    def spots_by_name(self) -> dict[str, tuple[int, int]]:
        """The positions of the buyer's own hall, by the names that their racks have in the plan."""
        return {self.site_prefix + name: spot for name, spot in self.route_lengths.spots_by_name.items()}

    @cached_property
    def rack_names(self) -> list[str]:
        """The name of each rack of the layout.

        Another network's have names of their own until they are placed in the buyer's hall.
        """
        existing = {device.rack for device in self.existing_devices.values() if device.rack}
        numbers, names = count(len(existing) + 1), []
        for rack in self._final_racks:
            if not self.back_end or (self.route_lengths.floor and rack.row >= 0):
                names.append(self.site_prefix + self.route_lengths.name_of(rack.row, rack.slot))
            else:
                names.append(f"{self.site_prefix}{self.network_prefix}S{next(numbers):02}" if any(rack[3:]) else "")
        return names

    @cached_property
    def racks(self) -> dict[str, tuple[int, ...]]:
        """The fabric's own racks by name, each with how many devices it holds of each role and model."""
        held = np.zeros((len(self.rack_names), len(self._kinds)), dtype=np.int64)
        for column, (role, model) in enumerate(self._kinds):
            new = self._new_by_role[role]
            held[:, column] = np.bincount(new.racks[new.models == model], minlength=len(held))
        rows = zip(self.rack_names, map(tuple, held.tolist()), strict=True)
        return {name: counts for name, counts in rows if any(counts)}

    @cached_property
    def layouts(self) -> dict[tuple[int, ...], RackLayout]:
        """The rack layouts, by what a rack holds, plant aside."""
        alike = defaultdict(list)
        for name, held in self.racks.items():
            alike[held].append(name)
        units = self.view.spec.room.rack_units
        return {held: RackLayout(tuple(mounts_in(self._contents(held), units)), names) for held, names in alike.items()}

    def _contents(self, held: tuple[int, ...]) -> list[tuple[str, Housing, int]]:
        kinds = zip(self._kinds, held, strict=True)
        return [(role, housing_of(self.view.parts, model), count) for (role, model), count in kinds if count]

    @cached_property
    def housings(self) -> dict[str, tuple[Mount, ...]]:
        """The housings of each rack. They go under its switches, and one above the rack has a unit of 0."""
        mounts, fittings = defaultdict[str, list[Mount]](list), self.view.parts.fittings
        own = {rack[:2] for rack in self.view.layout.racks}
        for housed in (housed for housed in self.view.layout.housings(self.view.parts) if housed[:2] in own):
            rack, housing = (
                self.site_prefix + self.route_lengths.name_of(housed.row, housed.slot),
                fittings[housed.part],
            )
            above = (
                each.unit for each in (*self.layouts[self.racks[rack]].mounts, *mounts[rack]) if each.role != "node"
            )
            lowest = min(filter(None, above), default=self.view.spec.room.rack_units + 1)
            units = [lowest - housing.rack_units * number for number in range(1, housed.inside + 1)] + [
                0
            ] * housed.above
            mounts[rack] += [Mount(housing.kind, housing.id, unit, housing.rack_units, 0.0, 1, False) for unit in units]
        return {rack: tuple(own) for rack, own in mounts.items()}

    @cached_property
    def own_names(self) -> dict[str, list[str]]:
        """The devices in its own racks, by role."""
        prefix = self.site_prefix + self.network_prefix
        names = {}
        for role, new in self._new_by_role.items():
            if role in self.names.patterns:
                by_rack = Counter(self.rack_names[rack] for rack in new.racks.tolist())
                names[role] = self.names.devices(
                    role, by_rack, self.site_prefix, self.network_name, self.network_prefix
                )
            else:
                names[role] = [prefix + name for name in new.names.tolist()]
        return names

    @property
    def network_name(self) -> str:
        return self.network_prefix.rstrip("-") or BACK_END

    def mounted(self) -> Iterator[Mounted]:
        unplaced = {role: iter(names) for role, names in self.own_names.items()}
        for rack, held in self.racks.items():
            for mount in self.layouts[held].mounts:
                names = list(islice(unplaced[mount.role], mount.devices))
                yield Mounted(rack, names[0] + "-enclosure" * mount.is_enclosure, mount, names)

    def _racked(self) -> Iterator[tuple[Mount, list[Device]]]:
        for rack, housing, mount, names in self.mounted():
            unit = 0 if mount.is_enclosure and mount.role == "node" else mount.unit
            enclosure = housing * mount.is_enclosure
            yield mount, [Device(name, mount.role, mount.model, rack, unit, enclosure) for name in names]

    @cached_property
    def own_devices(self) -> dict[str, list[Device]]:
        """The devices in the fabric's own racks, by role."""
        by_role: dict[str, list[Device]] = {role: [] for role in ROLES}
        for mount, devices in self._racked():
            by_role[mount.role] += devices
        return by_role

    @cached_property
    def existing_devices(self) -> dict[int, Device]:
        """The devices that were there before the plan, by their rows in the network."""
        existing = (column.tolist() for column in self._listed.at(~is_new(self._table)))
        return {
            row: Device(name, role, model or role, rack)
            for row, name, role, model, _, rack in zip(*existing, strict=True)
        }

    @cached_property
    def _device_by_row(self) -> dict[int, Device]:
        devices = dict(self.existing_devices)
        for role, new in self._new_by_role.items():
            devices.update(zip(new.rows.tolist(), self.own_devices[role], strict=True))
        return devices

    def managed_by_rack(self) -> dict[str, list[Device]]:
        """A chassis of several chips has one management port, which goes by the name of its first."""
        by_rack = defaultdict[str, list[Device]](list)
        for mount, devices in self._racked():
            by_rack[devices[0].rack] += devices if mount.role == "node" else devices[:1]
        return by_rack

    def other_hosts(self, count: int) -> list[Device]:
        prefix = self.site_prefix + self.network_prefix
        return [Device(f"{prefix}host{number:02}", "host", self.design.system) for number in range(1, count + 1)]

    @cached_property
    def _hosts(self) -> list[Device]:
        """What stands in for the nodes of another network. The back end has nodes of its own."""
        if not self.back_end:
            return []
        if self.port_list is not None:
            return list(dict.fromkeys(port.device for port in self.port_list()))
        nodes = self.back_end.own_devices["node"]
        return nodes + self.other_hosts(self.design.nodes - len(nodes))

    @cached_property
    def devices(self) -> pd.DataFrame:
        """The ``name``, ``role``, ``model``, ``rack``, ``unit``, ``enclosure``, ``site``, ``network`` and ``protocol``.

        Without a port list, they are in the network's order. A unit of 0 is unknown: other hosts have no rack, and the
        catalog does not say where in a rack-scale system its nodes are.
        """
        design = self.design
        listed = map(self._device_by_row.__getitem__, self._table.index.tolist())
        devices = pd.DataFrame(chain(self._hosts, listed), columns=list(Device._fields))
        protocol = self.view.parts.technologies[design.technology].link_protocol if design.tiers else ""
        return devices.assign(site=design.site, network=design.network, protocol=protocol)

    @cached_property
    def links(self) -> pd.DataFrame:
        """The network's links, with the rows of ``devices`` for their ends.

        A link that the port list does not reach is spare.
        """
        links = self._cabled_links()
        if self.allowance_m is None:
            return links
        spots = np.array([self.spots_by_name.get(rack, (-1, -1)) for rack in self.devices["rack"]]).T
        measured = self.route_lengths.between(spots[:, links["a_device"]], spots[:, links["b_device"]])
        of_hosts = np.where(spots[0, links["a_device"]] < 0, self.allowance_m, measured)
        # Only a link that the plan lays has a route.
        return links.assign(route_m=np.where((links["stage"] == 0) & is_new(links), of_hosts, links["route_m"]))

    def _cabled_links(self) -> pd.DataFrame:
        links, design = self.network.links, self.design
        if self.port_list is None:
            return links
        rows = {device: row for row, device in enumerate(self._hosts)}
        device, number = np.array([(rows[port.device], port.number) for port in self.port_list()]).T
        cage, lane = np.divmod(number, design.links_per_node_cage)
        # The port list's ports take the links of the nodes in order, and the switches follow the hosts among the devices.
        hosts = links[links["stage"] == 0].sort_values(["a_device", "a_cage", "a_lane"]).iloc[: len(device)]
        laid = len(hosts)
        hosts = hosts.assign(a_device=device[:laid], a_cage=cage[:laid] + 1, a_lane=lane[:laid])
        row_of = len(rows) - 1 + np.cumsum(~self.network.has_role("node"))
        above = links[links["stage"] != 0]
        links = pd.concat([hosts, above.assign(a_device=row_of[above["a_device"]])]).sort_index()
        return links.assign(b_device=row_of[links["b_device"]])

    @cached_property
    def _columns(self) -> dict[str, Names]:
        keys = {"device": "name", "model": "model", "rack": "rack", "role": "role"}
        return {key: self.devices[name].to_numpy(dtype=object) for key, name in keys.items()}

    @cached_property
    def _chips(self) -> NDArray[np.int64]:
        """Each device's place in its enclosure."""
        enclosures = self.devices["enclosure"]
        return np.asarray(enclosures.groupby(enclosures).cumcount() * (enclosures != ""), dtype=np.int64)

    def house_ports(self, side: str, links: pd.DataFrame, stages: Names) -> Names:
        """The buyer's own port names, with None where the planner's name stays."""
        device, cage, lane, lanes = (links[f"{side}_{name}"].to_numpy() for name in ("device", "cage", "lane", "lanes"))

        @cache
        def name(stage: str, role: str, model: str, chip: int, cage: int, lane: int, lanes: int) -> str | None:
            if role == "node" and NODE_PORT in self.names.patterns:
                number = (cage - 1) * lanes + lane + 1
                return self.names.node_port(number, self.network_name, self.network_prefix)
            # A switch of another fabric is here with its management port.
            if not (naming := self.names.ports.get(model)) or cage < 0 or (side == "a" and stage == "node_leaf"):
                return None
            if cage == MANAGEMENT_CAGE:
                return manager_port_name(naming, lane)
            switch = self.view.parts.switches[model]
            return port_name(naming, switch, chip, cage, lane, lanes)

        columns = stages, self._columns["role"][device], self._columns["model"][device], self._chips[device], cage, lane
        return np.array(list(map(name, *(column.tolist() for column in (*columns, lanes)))), dtype=object)

    def end(
        self, side: str, device: NDArray[np.int64], cage: NDArray[np.int64], lane: NDArray[np.int64]
    ) -> dict[str, Names]:
        cages = texts(cage, _cage_name)
        # Not 12/1, which a spreadsheet turns into a date.
        ports = "p" + cages + texts(lane, lambda number: f"s{number + 1}")
        if self.network_prefix:
            on_node = np.where(device < len(self._hosts), self.network_prefix, "").astype(object)
            cages, ports = on_node + cages, on_node + ports
        named = {key: self._columns[key][device] for key in ("device", "model", "rack")} | {
            "cage": cages,
            "port": ports,
        }
        return {f"{side}_{key}": column for key, column in named.items()}
