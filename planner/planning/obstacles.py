"""Why a fabric has no design at any price: the parts that do not fit, or the setting that cannot be met."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from operator import attrgetter

from planner import phrases
from planner.costing.metrics import Metric
from planner.errors import OutOfTimeError
from planner.families.space import DesignSpace, spaces_of
from planner.hardware.offered import UNCONFIRMED
from planner.inputs.scenario.defaults import RACK_LIMITS
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.room import node_rack_kw
from planner.inputs.scenario.schema import Cabling, Fabric, Routes, Site
from planner.key_names import named, opening
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.search import Search
from planner.planning.advice import advice
from planner.results.design import Design

_PINS = ("tiers", "planes", "nodes_per_group", "rails_per_leaf", "groups_per_pod", "spines_per_pod", "leaf_placement")
_CHOICES = (
    "leaf_switch",
    "spine_switch",
    "core_switch",
    "uplink_speed",
    "switches",
    "vendors",
    "technologies",
    "optics",
)
_UNITS = {"limits.latency": " us", "scale_across.distance": " m", "scale_across.bandwidth_per_gpu": " Gb/s"}
_UNITS |= {f"site.route.{stage}": " m" for stage in Routes.model_fields}
_MOST_PARTS_NAMED = 6
# A probe that works ends within a few hundred steps. Proving that one fails can take minutes, and is not needed.
_STEPS_PER_PROBE = 4000


def address_shortfall(space: DesignSpace, technology_id: str) -> str | None:
    spec, technology = space.spec, space.costs.catalog.technologies[technology_id]
    rails = (access.rails for access in space.hardware.accesses if access.link_type.switch.technology == technology_id)
    adapters = spec.nodes * min(rails, default=spec.host.nics_per_node // spec.planes_per_port)
    if technology.max_addresses is None or adapters < technology.max_addresses:
        return None
    return (
        f"One {technology.name} subnet holds {technology.max_addresses:,} adapters and switches, "
        f"and this cluster has {adapters:,} adapters alone."
    )


def some_design(space: DesignSpace, solve_options: SolveOptions) -> Design | None:
    found = next(Search(Problem((space,), Metric.SWITCHES), solve_options.deadline).dives(_STEPS_PER_PROBE), None)
    if solve_options.seconds_left <= 0:
        raise OutOfTimeError
    return found.family.describe(found.shape) if found else None


def _misfits(space: DesignSpace) -> Iterator[str]:
    hardware, asked_for = space.hardware, space.spec.rules.named_switches
    refused = {
        part: why
        for part, why in hardware.not_offered.items()
        # Most unconfirmed parts would not help, and those that would are named with the plan that they allow.
        if part in asked_for or (not hardware.accesses and why != UNCONFIRMED) or why.startswith("as a way")
    }
    for part, why in sorted(refused.items(), key=lambda item: not item[1].startswith("as a leaf"))[:_MOST_PARTS_NAMED]:
        yield f"{part} is not offered{' ' if why.startswith('as a') else ': '}{why}."
    if not hardware.accesses and not refused:
        yield (
            "No switch of the catalog has the technology, optics and manufacturer asked for (fabric.technologies, fabric.optics, "
            "fabric.vendors, limits.switch_vendors) at this level of support (fabric.support)."
        )
    leaves = {access.link_type.switch.id: access.link_type for access in hardware.accesses}
    if leaves and not any(hardware.uplinks(access.link_type, "spine") for access in hardware.accesses):
        yield f"No allowed cable or transceiver joins the leaf ({phrases.series(leaves, 'or')}) to an allowed spine."


def other_network_reasons(problem: Problem, solve_options: SolveOptions) -> Iterator[str]:
    for space in problem.spaces:
        if not space.spec.is_back_end and not some_design(space, solve_options):
            network = space.costs.scenario.networks[space.spec.network]
            room = space.spec.standing_room
            between_switches = space.spec.room.route.leaf_spine or room.uplink_route
            to_hosts = max((metres for metres, _ in room.host_routes), default=network.node_route)
            yield (
                f"{space.spec.name} (networks.{space.spec.network}): no design joins {space.spec.nodes:,} hosts at "
                f"{phrases.speed(network.speed or 0)} over routes of {to_hosts:g} m and {between_switches:g} m."
                + " Those are measured in the hall: leave positions free nearer to the nodes."
                * bool(room.host_routes)
            )
            if makers := space.costs.scenario.limits.switch_vendors:
                yield f"{opening('limits.switch_vendors')} is {phrases.series(makers)}, and holds for this network too."
            yield from _misfits(space)


def nearest_that(works: Callable[[int], object], failing: int, working: int) -> int:
    while abs(failing - working) > 1:
        middle = (failing + working) // 2
        failing, working = (failing, middle) if works(middle) else (middle, working)
    return working


class Obstacles:
    """Finds the settings that leave no design at all, by loosening them and looking again."""

    def __init__(self, space: DesignSpace, solve_options: SolveOptions) -> None:
        self.space, self.scenario, self.solve_options = space, space.costs.scenario, solve_options
        self.system = space.hardware.system

    def reasons(self) -> Iterator[str]:
        if plain := [*self._rack_reasons(), *self._bandwidth_reasons(), *self._reference_reasons()]:
            yield from plain
            return
        hardware = self.space.hardware
        yield from filter(None, (address_shortfall(self.space, name) for name in self.scenario.fabric.technologies))
        yield from _misfits(self.space)
        yield from self._size_reasons()
        yield from self._setting_reasons() or (
            [] if not hardware.accesses else ["No design was found even with every fabric setting at its loosest."]
        )

    def _spaces(self, changes: Mapping[str, object]) -> tuple[DesignSpace, ...]:
        costs = self.space.costs
        return spaces_of(changed(self.scenario, {**changes, "networks": {}}), costs.catalog, costs.quotes, like=costs)

    def _design(self, changes: Mapping[str, object]) -> Design | None:
        self.solve_options.progress("Looking for the setting that cannot be met")
        spaces = self._spaces(changes)
        designs = list(takewhile(bool, (some_design(space, self.solve_options) for space in spaces)))
        return designs[0] if len(designs) == len(spaces) else None

    def _rack_reasons(self) -> Iterator[str]:
        site, system = self.scenario.site, self.system
        if site.buy_racks and not self.space.hardware.rack_and_pdu:
            yield f"{opening('site.buy_racks')} needs a rack of {site.rack_units}U and a PDU, which the catalog does not offer."
        sizes = sorted({each.fibres for each in self.space.costs.catalog.fittings.values() if each.kind == "trunk"})
        if site.cabling.structured and site.trunk_fibres not in sizes:
            made = phrases.series(map(str, sizes), "or") if sizes else "none"
            yield f"{opening('site.trunk_fibres')} is {site.trunk_fibres}, but the catalog's trunks have {made}."
        if system.max_kw > node_rack_kw(site):
            yield (
                f"{opening('site.rack_power')} is {node_rack_kw(site):g} kW{' at most (site.floor)' * bool(site.floor)}, "
                f"but the least that holds one {system.name} is {system.max_kw:g} kW."
            )
        if system.rack_units > site.rack_units:
            yield f"{opening('site.rack_units')} is {site.rack_units}, but the least that holds one {system.name} is {system.rack_units}."

    def _reference_reasons(self) -> Iterator[str]:
        if self.scenario.fabric.support == "reference" and not self.space.hardware.references:
            yield (
                f"{opening('fabric.support')} is reference, but the catalog has no published design for the "
                f"{self.system.name}. Add one to its references table, or ask for vendor-supported."
            )

    def _bandwidth_reasons(self) -> Iterator[str]:
        system, catalog, wanted = self.system, self.space.costs.catalog, self.scenario.cluster.bandwidth_per_gpu or 0
        modes = [mode for nic in system.nics for name in catalog.technologies for mode in catalog.nics[nic].modes(name)]
        nics = self.scenario.cluster.nics_per_node or system.nics_per_node
        most = max((mode.ports * mode.gbps for mode in modes), default=0) * nics / system.gpus_per_node
        pinned = f" with {nics} NICs in a node (cluster.nics_per_node)" * (nics < system.nics_per_node)
        if wanted > most + 1e-9:
            faster = [
                s.id for s in catalog.systems.values() if s.nics_per_node * s.usual_nic_gbps >= wanted * s.gpus_per_node
            ]
            yield (
                f"{opening('cluster.bandwidth_per_gpu')} is {phrases.speed(wanted)}, but the most that {system.id} can give a GPU is "
                f"{phrases.speed(most)}{pinned}."
                + (f" These systems give enough: {', '.join(faster)}." if faster and not pinned else "")
            )

    def _size_reasons(self) -> Iterator[str]:
        unit = self.system.gpus_per_node * self.system.nodes_per_unit
        units = self.system.nodes_for(self.scenario.cluster.gpus) // self.system.nodes_per_unit
        if self.scenario.sites:
            return
        # Pins can rule out the smallest clusters too, so look for a size that works before closing in.
        sizes = [units >> halvings for halvings in range(1, units.bit_length())] if self.space.hardware.accesses else []
        if working := next((size for size in sizes if self._of_size(size * unit)), None):
            most = nearest_that(lambda size: self._of_size(size * unit), units, working) * unit
            yield (
                f"{opening('cluster.gpus')} is {self.scenario.cluster.gpus:,}, but the largest cluster found with "
                f"these settings has {most:,}."
            )

    def _of_size(self, gpus: int) -> Design | None:
        return self._design({"cluster.gpus": gpus, "cluster.phases": []})

    def _loosenings(self) -> dict[str, object]:
        fabric, usual = self.scenario.fabric, Fabric()
        loosest: dict[str, object] = {
            "limits.max_tiers": 3,
            "limits.switch_vendors": (),
            "limits.latency": None,
            "limits.bandwidth_after_spine_failure": None,
        }
        if self.scenario.sites:
            loosest |= {"scale_across.distance": 1, "scale_across.bandwidth_per_gpu": 1, "scale_across.leased": None}
        loosest |= {f"fabric.{key}": getattr(usual, key) for key in (*_PINS, *_CHOICES, "spare_leaf_ports")}
        loosest |= {f"site.route.{stage}": None for stage in type(self.scenario.site.route).model_fields}
        loosest |= {f"site.{key}": None for key in RACK_LIMITS} | {"site.trunk_fibres": Site().trunk_fibres}
        loosest |= {f"site.cabling.{stage}": kind for stage, kind in Cabling()}
        loosest |= {
            "fabric.media": tuple(dict.fromkeys(fabric.media + usual.media)),
            "fabric.include": tuple(dict.fromkeys([*fabric.include, "unconfirmed"])),
            "fabric.min_spines": min(fabric.min_spines, usual.min_spines),
            "fabric.mix_vendors": True,
            "fabric.rail_optimized": False,
            "fabric.manager": False,
            "fabric.support": "orderable",
            "fabric.redundant": False,
            "cluster.nics_per_node": None,
            "site.liquid_cooling": True,
        }
        return {key: value for key, value in loosest.items() if attrgetter(key)(self.scenario) != value}

    def _setting_reasons(self) -> list[str]:
        loosenings = self._loosenings()
        if not self._design(loosenings):
            return []
        designs = {key: self._design({key: value}) for key, value in loosenings.items()}
        if alone := [self._advice(key, loosenings[key], design) for key, design in designs.items() if design]:
            return alone
        for key in list(loosenings):
            if self._design(rest := {other: value for other, value in loosenings.items() if other != key}):
                loosenings = rest
        return [f"A design exists only if {phrases.series(map(named, loosenings))} are all loosened."]

    def _nearest_figure(self, key: str, current: float, design: Design) -> tuple[str, float] | None:
        def nearest(failing: float, working: int, scale: float = 1) -> float:
            return nearest_that(lambda steps: self._design({key: steps / scale}), math.ceil(failing), working) / scale

        if key == "limits.latency" and design.delivered and (latency := design.delivered.latency_us):
            least = nearest(math.floor(current * 100), math.ceil(latency * 100) + 1, 100)
            return f"the least latency found is {least:g} us", least
        if key == "limits.bandwidth_after_spine_failure":
            most = nearest(self.space.spec.gbps_after_spine_failure, 2)
            return f"the most found is {most:g} Gb/s for each GPU", most
        if key == "scale_across.distance":
            reach = nearest_that(lambda metres: self._spaces({key: metres})[0].roots, math.ceil(current), 1)
            return f"the farthest that the allowed optics reach is {reach:,} m", reach
        if key == "scale_across.bandwidth_per_gpu":
            most = nearest(current, 1)
            return f"the most found is {most:g} Gb/s", most
        return None

    def _advice(self, key: str, loosest: object, design: Design) -> str:
        current, name = attrgetter(key)(self.scenario), key.rpartition(".")[2]
        stated = f"{opening(key)} is {_shown(current)}{_UNITS.get(key, '')}, but"
        if key == "fabric.include":
            reason = f"No design exists on confirmed parts, but one does with unconfirmed parts ({key})"
            return advice(f"{reason}: {design.label}.", {key: loosest})
        if name == "spines_per_pod" and isinstance(current, int) and current < self.scenario.fabric.min_spines:
            return f"{stated} {named('fabric.min_spines')} is {self.scenario.fabric.min_spines}."
        if isinstance(current, float) and (nearest := self._nearest_figure(key, current, design)):
            words, figure = nearest
            return advice(f"{stated} {words}.", {key: figure})
        if name in _PINS:
            pin = getattr(design, name)
            return advice(f"{stated} no design has that; {pin} works.", {key: pin})
        if key.startswith("site.route") and isinstance(current, float) and self._design({key: 1}):
            longest = nearest_that(lambda metres: self._design({key: metres}), int(current) + 1, 1)
            return advice(f"{stated} the longest route that a cable covers is {longest} m.", {key: longest})
        if type(current) is int and type(loosest) is int:
            working = nearest_that(lambda number: self._design({key: number}), current, loosest)
            return advice(f"{stated} the nearest value that works is {working}.", {key: working})
        change = f"with {_shown(loosest)}" if isinstance(loosest, bool) else "without that restriction"
        return advice(f"{stated} a design exists {change}: {design.label}.", {key: loosest})


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(value)}]"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()
