"""Takes over a surveyed fabric: a model for each switch, and a cage, a speed and parts for each link."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import count, islice
from statistics import mode

from planner import phrases
from planner.errors import InputError
from planner.families.extension.cage_modes import links_in_cage, modes_beside
from planner.families.extension.link_parts import STAGE_WORDS, ExistingParts, GivenParts, LinkParts
from planner.families.extension.standing import ExistingFabric, ExistingGroup, with_pods
from planner.hardware.media import Cage, nic_cage
from planner.inputs.catalog.parts import Switch
from planner.inputs.catalog.tables import Catalog
from planner.inputs.dumps import dump as dumps
from planner.inputs.scenario.fabrics import FabricSpec
from planner.inputs.scenario.room import floor_of
from planner.inputs.scenario.schema import Scenario
from planner.results.link_inventory import UNKNOWN, Link, Role, Stage, Unit
from planner.surveying.census import GroupCensus
from planner.surveying.directors import NUMBERED
from planner.surveying.order import natural
from planner.surveying.ports import seat_of
from planner.surveying.purchase import earlier_purchase
from planner.surveying.structure import Structure

_STAGES: dict[tuple[str, str], Stage] = {
    ("node", "leaf"): "node_leaf",
    ("adapter", "leaf"): "node_leaf",
    ("host", "leaf"): "manager",
    ("manager", "leaf"): "manager",
    ("leaf", "spine"): "leaf_spine",
    ("spine", "core"): "spine_core",
}
_TIERS = "leaf", "spine", "core"
_OWN_RACK, _OWN_PORT = re.compile(r"R(\d{2,4})-(\d{3,4})"), re.compile(r"p([1-9]\d?)s([1-9])")


def models_of(structure: Structure, scenario: Scenario) -> dict[str, str]:
    """The catalog model of each leaf, spine and core switch."""
    said, models = scenario.standing.switch, {}
    for key in (key for key, tier in structure.tiers.items() if tier != "other"):
        is_sure = key in structure.models and key not in structure.assumed_models
        models[key] = structure.models[key] if is_sure else said or structure.models.get(key, "")
        if (device := structure.dump.devices[key]).fitted_cages and not is_sure:
            raise InputError(
                f"{scenario.name}: standing: the director {device.name} is a {device.model}, which the catalog lacks. "
                "Add it to a catalog of your own as one modular switch, with that name as its id or part number"
            )
    if unknown := [structure.dump.names[key] for key, model in models.items() if not model]:
        raise InputError(
            f"{scenario.name}: standing: the model of {phrases.first_few(unknown, 3)} cannot be identified in the "
            "catalog. Give it as standing.switch, from a catalog of your own if the built-in one lacks it"
        )
    return models


class DumpImporter:
    def __init__(
        self, structure: Structure, scenario: Scenario, blocks: Sequence[FabricSpec], catalog: Catalog
    ) -> None:
        self._structure, self._dump, self._scenario = structure, structure.dump, scenario
        self._blocks, self._catalog, self._models = blocks, catalog, models_of(structure, scenario)
        self._census = GroupCensus(structure, blocks, catalog, scenario.name)
        self._devices: list[Unit] = []
        # By the key of a switch or an adapter. A host's adapters are one device.
        self._number: dict[str, int] = {}
        self._amiss = defaultdict[str, list[str]](list)
        self._irregular = defaultdict[str, list[str]](list)
        self._links_by_label = Counter(link.label for link in self._dump.links if link.label)
        self._nic_cages = cache(self._find_nic_cages)
        self._has_speed = cache(lambda model, gbps: links_in_cage(catalog.switches[model], gbps) > 0)
        floor = floor_of(blocks[0].room)
        purchase = earlier_purchase(scenario, blocks[0].site)
        self._site_prefix = purchase.back_end.site_prefix if purchase else ""
        self._positions = floor.spots_by_name() if floor else None
        # The racks of a hall that the planner made up say nothing of where things are in the buyer's.
        self._has_real_racks = not (floor and purchase) or bool(floor and floor.occupied)

    def standing(self, existing_parts: ExistingParts) -> ExistingFabric:
        self._list_devices()
        self._modes = modes_beside(self._devices, (), self._catalog)
        staged = [self._staged(link) for link in self._dump.links]
        self._speeds = self._usual_speeds(staged)
        planes = {plane: number for number, plane in enumerate(self._census.planes)}
        plane_of = {
            self._number[key]: planes[self._structure.planes[key]]
            for key in self._structure.tiers
            if self._devices[self._number[key]].role in _TIERS
        }
        links = self._labelled(
            [each for link in self._in_port_order(staged) for each in self._seated(*link, existing_parts, plane_of)]
        )
        groups, nodes = self._groups(), Counter(self._census.guests.values())
        for group in groups:
            nodes[group.block] += group.nodes
        standing = ExistingFabric(with_pods(self._devices, links, plane_of), links, groups, plane_of, nodes)
        standing = replace(standing, held=self._held_ports(standing))
        assumptions = (*self._assumptions(standing), *existing_parts.assumptions())
        obstacles = (f"{cause}: {phrases.first_few(own)}." for cause, own in self._irregular.items())
        flaws = (f"{what}: {phrases.first_few(own, 3)}." for what, own in self._amiss.items())
        return replace(standing, assumptions=assumptions, flaws=tuple(flaws), obstacles=tuple(obstacles))

    def _list_devices(self) -> None:
        structure, census, hosts, taken = self._structure, self._census, dict[str, int](), set[str]()
        unnamed_nodes = {link.a.device: census.group_of[link.b.device] for link in census.links}
        adapters = sorted(
            (each for each in self._dump.devices.values() if each.kind == "adapter"),
            key=lambda each: natural(each.host),
        )
        for device in (*adapters, *map(self._dump.devices.__getitem__, structure.tiers)):
            role: Role
            if device.host in hosts:
                self._number[device.key] = hosts[device.host]
                continue
            if device.kind == "switch":
                tier, group, model = (
                    structure.tiers[device.key],
                    census.group_of.get(device.key, UNKNOWN),
                    self._models.get(device.key, ""),
                )
                role = tier if tier != "other" and structure.planes[device.key] in census.planes else "switch"
            elif (group := census.home.get(device.host, unnamed_nodes.get(device.key, UNKNOWN))) != UNKNOWN:
                role, model = "node" if device.host else "adapter", self._system_of(group)
                if device.host in census.guests:
                    model = census.system_of[device.host]
            else:
                role, model = ("manager", device.model) if device.model in self._catalog.managers else ("host", "")
            # Exports write names as they are, for Slurm and Graphviz too.
            name = re.sub(r"[^\w.-]+", "-", device.host or self._dump.names[device.key]).strip("-") or role
            taken.add((name := phrases.untaken(name, lambda name: name.lower() in taken, "{}-{}")).lower())
            rack = device.rack if self._has_real_racks else ""
            self._number[device.key] = len(self._devices)
            hosts |= {device.host: len(self._devices)} if device.host else {}
            model = "" if role == "switch" else model
            self._devices.append(Unit(group, 0, role, name, model, rack, *self._spot_of(rack), device.fitted_cages))

    def _spot_of(self, rack: str) -> tuple[int, int]:
        rack = rack.removeprefix(self._site_prefix)
        if self._positions is not None:
            return self._positions.get(rack, (UNKNOWN, 0))
        found = _OWN_RACK.fullmatch(rack)
        return (int(found[1]) - 1, int(found[2]) - 1) if found else (UNKNOWN, 0)

    def _system_of(self, group: int) -> str:
        return self._blocks[self._census.block_of[min(group, len(self._census.block_of) - 1)]].host.id

    def _unit(self, end: dumps.DumpEnd) -> Unit:
        return self._devices[self._number[end.device]]

    @cached_property
    def _is_joined_pair(self) -> bool:
        """Whether each plane is only two leaves, which serve the same nodes."""
        has_spines = any(device.role == "spine" for device in self._devices)
        return not has_spines and all([len(group) for group in plane] == [2] for plane in self._census.leaves)

    def _staged(self, link: dumps.DumpLink) -> tuple[Stage, dumps.DumpLink]:
        """A link's stage, and the link with its lower end first."""
        roles = self._unit(link.a).role, self._unit(link.b).role
        if stage := _STAGES.get(roles):
            return stage, link
        if stage := _STAGES.get((roles[1], roles[0])):
            return stage, link._replace(a=link.b, b=link.a)
        if roles == ("leaf", "leaf") and link.a.device != link.b.device and self._is_joined_pair:
            is_in_order = self._number[link.a.device] < self._number[link.b.device]
            return "leaf_leaf", link if is_in_order else link._replace(a=link.b, b=link.a)
        if set(roles) <= set(_TIERS) and link.a.device != link.b.device:
            self._irregular["Links join two switches of one tier, or skip a tier"].append(self._dump.describe(link))
        return "other", link

    def _usual_speeds(self, links: Sequence[tuple[Stage, dumps.DumpLink]]) -> dict[tuple[Stage, int], int]:
        """The usual link speeds, by stage and, for nodes, by group."""
        given, by_switch = (
            defaultdict[tuple[Stage, int], list[int]](list),
            defaultdict[tuple[Stage, str], list[dumps.DumpLink]](list),
        )
        for stage, link in (each for each in links if each[0] in STAGE_WORDS):
            given[self._speed_key(stage, link)] += [link.gbps] if link.gbps else []
            by_switch[stage, link.a.device].append(link)
        speeds = {key: mode(own) if own else self._guessed_speed(key, links) for key, own in given.items()}
        self._guessed_speeds = sorted(
            {speeds[key] for key, own in given.items() if not own} - {self._scenario.standing.speed or 0}
        )
        for (stage, _), own in by_switch.items():
            if stage != "node_leaf" and len(own) > 1 and all(link.gbps not in (None, speeds[stage, 0]) for link in own):
                cause = f"All uplinks of a switch run at another speed than the usual {phrases.speed(speeds[stage, 0])}"
                self._irregular[cause] += map(self._dump.describe, own)
        return speeds

    def _guessed_speed(self, key: tuple[Stage, int], links: Sequence[tuple[Stage, dumps.DumpLink]]) -> int:
        """The highest, up to the usual one, at which the cages hold as many links as their ports' names say."""
        usual = round(self._scenario.standing.speed or self._blocks[0].host.usual_nic_gbps)
        ends = [
            (end, switch)
            for stage, link in links
            if (stage, key) == (key[0], self._speed_key(stage, link))
            for end in link[:2]
            if (switch := self._switch(end))
        ]
        for gbps in sorted({each.gbps for each in ends[0][1].port_modes if each.gbps <= usual}, reverse=True):
            if len(
                {(end.device, seat_of(end.port, self._dump.devices[end.device], switch, gbps)) for end, switch in ends}
            ) == len(ends):
                return gbps
        return usual

    def _speed_key(self, stage: Stage, link: dumps.DumpLink) -> tuple[Stage, int]:
        return ("node_leaf", self._unit(link.b).group) if stage in ("node_leaf", "manager") else (stage, 0)

    def _in_port_order(self, links: list[tuple[Stage, dumps.DumpLink]]) -> Iterator[tuple[Stage, dumps.DumpLink, int]]:
        """Yields each link with the number of its port among its host's."""
        seen = Counter[int]()
        in_order = cache(natural)

        def place(staged: tuple[Stage, dumps.DumpLink]) -> tuple[int, str, str]:
            device, port, _ = staged[1].a
            return self._number[device], in_order(self._dump.names[device]), in_order(port)

        for stage, link in sorted(links, key=place):
            seen[host := self._number[link.a.device]] += 1
            yield stage, link, seen[host] - 1

    def _switch(self, end: dumps.DumpEnd) -> Switch | None:
        return self._switches.get(end.device)

    @cached_property
    def _switches(self) -> dict[str, Switch | None]:
        """The model of each leaf, spine and core, by its key."""
        units = ((key, self._devices[number]) for key, number in self._number.items())
        return {key: self._catalog.switches.get(unit.model) for key, unit in units if unit.role in _TIERS}

    def _find_nic_cages(self, model: str, technology: str, gbps: int) -> tuple[Cage, ...]:
        system, protocol = self._catalog.systems.get(model), self._catalog.technologies[technology].link_protocol
        nics = (self._catalog.nics[name] for name in (system.nics if system else ()))
        modes = ((nic, mode) for nic in nics for mode in nic.modes(protocol) if mode.gbps == gbps)
        fitting = [(nic, mode) for nic, mode in modes if len(self._census.planes) % mode.ports == 0]
        return tuple(nic_cage(nic, technology, mode, system.nics_per_cage if system else 1) for nic, mode in fitting)

    def _seated(
        self, stage: Stage, link: dumps.DumpLink, port: int, existing_parts: ExistingParts, plane_of: Mapping[int, int]
    ) -> Iterator[Link]:
        usual, (lower, upper) = self._speeds.get(self._speed_key(stage, link)), map(self._switch, link[:2])
        gbps = (usual if stage in STAGE_WORDS else link.gbps or usual) or 0
        if link.gbps not in (None, gbps):
            self._amiss[
                "Links that run at another speed than their peers are counted at full speed, so have them repaired"
            ].append(self._dump.describe(link))
        kit = LinkParts()
        given = GivenParts(link.cable, link.length_m, link.a.module, link.b.module, self._links_by_label[link.label])
        if upper and (stage in STAGE_WORDS or link.cable):
            if lower:
                below, above = self._modes.ends(lower, upper, gbps, stage)
                lowers: tuple[Cage, ...] = (below,) if below else ()
            else:
                above = self._modes.cage(upper, gbps, stage)
                lowers = self._nic_cages(self._unit(link.a).model, upper.technology, gbps)
            kit = existing_parts.of(stage, lowers, above, given)
        seats = []
        for end, switch in zip(link[:2], (lower, upper), strict=True):
            if switch:
                seat = seat_of(end.port, self._dump.devices[end.device], switch, gbps)
                seats.append(seat if stage not in STAGE_WORDS or self._has_speed(switch.id, gbps) else None)
            elif found := _OWN_PORT.fullmatch(end.port):
                seats.append((int(found[1]), int(found[2]) - 1))
            else:
                position = (
                    port
                    if end is link.a
                    else int(end.port) - 1
                    if end.port.isdecimal()
                    else len(self._dump.links) + port
                )
                seats.append((position // kit.lower_links + 1, position % kit.lower_links))
        if not (seats[0] and seats[1]):
            self._irregular["The model of a switch has no such port, or none at that speed"].append(
                self._dump.describe(link)
            )
            return
        a = self._number[link.a.device], *seats[0]
        b = self._number[link.b.device], *seats[1]
        # A label that more links have than the assumed cable carries is not that cable's own.
        is_its_own = link.cable or given.links_on_cable <= kit.links_per_cable
        plug = a if kit.is_turned else b
        label = (link.label if is_its_own else "") or f"\0{plug[:2]} {plug[2] // kit.links_per_cable}"
        yield Link(
            plane_of.get(b[0], 0),
            stage,
            gbps,
            a[0],
            a[1],
            a[2],
            kit.lower_module,
            b[0],
            b[1],
            b[2],
            kit.upper_module,
            kit.cable,
            label,
            kit.length_m,
        )

    def _labelled(self, links: list[Link]) -> list[Link]:
        """Cables without a label get the planner's, and the links in a cage share the transceiver that one of them has."""
        labels, given, modules = dict[str, str](), {link.label for link in links}, dict[tuple[int, int], str]()
        free = (label for number in count(1) if (label := f"C{number:0{len(str(len(links)))}}") not in given)
        ports: list[tuple[int, int, int]] = []
        for link in links:
            if link.label not in labels:
                labels[link.label] = next(free) if link.label[0] == "\0" else link.label
            if link.a_module:
                modules.setdefault((link.a_device, link.a_cage), link.a_module)
            if link.b_module:
                modules.setdefault((link.b_device, link.b_cage), link.b_module)
            ports += (link.a_device, link.a_cage, link.a_lane), (link.b_device, link.b_cage, link.b_lane)
        for (device, cage, _), uses in Counter(ports).items():
            if uses > 1 and self._devices[device].role in _TIERS:
                self._irregular["At their assumed speed, links share a port"].append(
                    f"{self._devices[device].name} cage {cage}"
                )

        def completed(link: Link) -> Link:
            label = labels[link.label]
            lower = modules.get((link.a_device, link.a_cage), "")
            upper = modules.get((link.b_device, link.b_cage), "")
            if (label, lower, upper) == (link.label, link.a_module, link.b_module):
                return link
            return link._replace(label=label, a_module=lower, b_module=upper)

        return list(map(completed, links))

    def _groups(self) -> list[ExistingGroup]:
        census, groups = self._census, []
        if len({tuple(map(len, plane)) for plane in census.leaves}) > 1:
            counts = (f"{sum(map(len, own))} in {phrases.count(len(own), 'group')}" for own in census.leaves)
            self._irregular["The separate fabrics that serve nodes differ in their leaves"] += counts
            return []
        for number, planes in enumerate(zip(*census.leaves, strict=True)):
            leaves = tuple(tuple(self._number[key] if key else None for key in plane) for plane in planes)
            model = mode(self._models[key] for plane in planes for key in plane if key)
            gbps = self._speeds.get(("node_leaf", number)) or max(
                own for (stage, _), own in self._speeds.items() if stage == "node_leaf"
            )
            groups.append(
                ExistingGroup(census.block_of[number], census.nodes[number], leaves, census.rails[number], gbps, model)
            )
            if None in sum(leaves, ()):
                first = next(self._devices[leaf].name for leaf in sum(leaves, ()) if leaf is not None)
                self._amiss[
                    "A leaf is absent, and one is bought if its group gets new nodes. If it is only off, survey again. Beside it is"
                ].append(first)
        return groups

    def _held_ports(self, standing: ExistingFabric) -> dict[int, list[tuple[int, int]]]:
        """The ports that are kept for missing links.

        A missing link is not a free port. Its port is assumed to be the first that shows no link.
        """
        missing, held = Counter[int](), {}
        for number, group in enumerate(standing.groups):
            leaves = [leaf for plane in group.leaves for leaf in plane if leaf is not None]
            for host in self._census.members[number]:
                own = Counter(self._number[link.b.device] for link in self._census.by_host[host])
                lacking = (leaf for leaf in leaves for _ in range(own[leaf], group.rails_per_leaf))
                missing.update(gaps := list(islice(lacking, max(0, len(leaves) * group.rails_per_leaf - own.total()))))
                if gaps:
                    self._amiss[
                        "Nodes lack some links. Their ports are kept free, but no cable is bought for them"
                    ].append(host)
        uplink_cages = {(link.a_device, link.a_cage) for link in standing.links if link.stage == "leaf_spine"}
        uplink_cages |= {end[:2] for link in standing.links_across for end in (link.a, link.b)}
        for leaf, links in missing.items():
            switch = self._catalog.switches[self._devices[leaf].model]
            per_cage, used = (
                links_in_cage(switch, standing.groups[self._devices[leaf].group].gbps),
                standing.fixed_ports[leaf],
            )
            step = self._modes.step(switch, standing.groups[self._devices[leaf].group].gbps, "node_leaf")
            last = self._devices[leaf].fitted_cages or switch.cages // switch.chips
            cages = (cage for cage in range(1, last + 1, step) if (leaf, cage) not in uplink_cages)
            held[leaf] = list(
                islice(
                    ((cage, lane) for cage in cages for lane in range(per_cage) if lane not in used.get(cage, ())),
                    links,
                )
            )
        return held

    def _assumptions(self, standing: ExistingFabric) -> Iterator[str]:
        named = *self._scenario.networks, *self._scenario.standing.leave_out
        others = (remark.subject for remark in self._dump.remarks if remark.code == "other-networks")
        if dropped := phrases.series(name for name in others if name not in named):
            yield f"The files also have links of {dropped}. Those are not extended, and not counted."
        for director in (remark.subject for remark in self._dump.remarks if remark.code == NUMBERED):
            yield f"A director counts as one switch, with the line cards that it has. Its ports are numbered: {director}."
        if not all(self._dump.devices[link.a.device].model in self._catalog.systems for link in self._census.links):
            systems = (f"{nodes:,} x {self._blocks[block].host.id}" for block, nodes in standing.nodes.items())
            unnamed = sum(each.role == "adapter" for each in self._devices)
            counted = f", counting {phrases.count(unnamed, 'adapter')} without a name" * bool(unnamed)
            yield f"The existing nodes are assumed to be {phrases.series(systems)}{counted}. A dump omits nodes that are off."
        if (guessed := self._structure.assumed_models & self._models.keys()) and not self._scenario.standing.switch:
            models = phrases.series(sorted({self._models[key] for key in guessed}))
            switches = phrases.count(len(guessed), "switch", "switches")
            yield f"Only the chip of {switches} is known, so they are assumed to be {models} (standing.switch)."
        if speeds := phrases.series(map(phrases.speed, self._guessed_speeds)):
            yield f"Links of unknown speed are assumed to run at {speeds} (standing.speed)."
        for group in standing.groups:
            block = self._blocks[group.block]
            if (gbps := group.rails * standing.planes * group.gbps) < block.node_gbps:
                rates = (phrases.speed(each / block.host.gpus_per_node) for each in (gbps, block.node_gbps))
                cause = "Existing nodes have {} for each GPU, while new ones get {} (cluster.bandwidth_per_gpu). They are of"
                self._amiss[cause.format(*rates)].append(block.host.id)
