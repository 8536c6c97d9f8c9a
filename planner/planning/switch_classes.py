"""Finds the switches of a plan that stand for a class, and what other manufacturers' models would need instead.

The topology is kept and only parts are exchanged, so this takes no search.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from planner.costing.lots import Lot
from planner.families.space import DesignSpace
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import Switch
from planner.inputs.catalog.tables import Catalog
from planner.planning.link_kinds import Assembly, LinkMaker, assembly
from planner.results.design import BuiltFabric
from planner.results.plan import Line
from planner.results.switch_class import Substitute, SwitchClass
from planner.wiring.link_counts import LinkKind, link_kinds


def switch_classes(
    spaces: Sequence[DesignSpace], fabrics: Sequence[BuiltFabric], lines: Sequence[Line]
) -> tuple[SwitchClass, ...]:
    """The classes of interchangeable switches.

    An extension has none, as the existing fabric has chosen the manufacturer.
    """
    classes = []
    for space, fabric in zip(spaces, fabrics, strict=True):
        if fabric.design.tiers and not fabric.design.before.leaves:
            own = [line for line in lines if line.fabric == fabric.design.name]
            classes.append(_ClassFinder(space.hardware, fabric, own).find())
    return tuple(filter(None, classes))


def _price_origin(switch: Switch, catalog: Catalog) -> str:
    """The switch whose price this one's goes back to."""
    seen = set()
    while switch.price_scaled_from in catalog.switches and switch.id not in seen:
        seen.add(switch.id)
        switch = catalog.switches[switch.price_scaled_from]
    return switch.id


def _is_alike(other: Switch, planned: Switch) -> bool:
    """Whether it has the same number of ports, and routes no worse. Speeds are settled link by link."""
    same = "technology", "optics", "chips", "cages", "uplink_cages", "min_uplinks"
    return (
        all(getattr(other, name) == getattr(planned, name) for name in same)
        and planned.routing in (other.routing, "ecmp")
        and other.in_network_reduction >= planned.in_network_reduction
    )


class _ClassFinder:
    def __init__(self, hardware: Hardware, fabric: BuiltFabric, lines: Sequence[Line]) -> None:
        self._hardware = hardware
        self._catalog = hardware.catalog
        self._fabric = fabric
        self._lines = lines
        self._maker = LinkMaker(hardware, fabric.design)

    def find(self) -> SwitchClass | None:
        switch_lines = [line for line in self._lines if line.category == "switch"]
        if any(line.owned for line in switch_lines):
            return None
        unquoted = {line.id for line in switch_lines if line.price_evidence not in ("quoted", "forecast")}
        if not unquoted:
            return None
        kinds = link_kinds(self._fabric)
        roles = defaultdict[str, set[str]](set)
        speeds = defaultdict[str, set[int]](set)
        for kind in kinds:
            for model, role in ((kind.lower, kind.lower_role), (kind.upper, kind.upper_role)):
                if role != "node":
                    roles[model].add(role)
                    speeds[model].add(kind.gbps)
        exchanges = [models for models in self._exchanges(roles, unquoted) if self._routes_as_well(models, speeds)]
        substitutes = tuple(self._substitutes(exchanges, kinds))
        pairs = [pair for substitute in substitutes for pair in substitute.switches.items()]
        if not any(self._cannot_be_ranked(planned, other) for planned, other in pairs if planned in unquoted):
            return None
        stated = {planned: tuple(sorted(speeds[planned])) for planned, _ in pairs}
        return SwitchClass(fabric=self._fabric.design.name, speeds=stated, substitutes=substitutes)

    def _cannot_be_ranked(self, planned: str, other: str) -> bool:
        switches = self._catalog.switches
        return bool(switches[planned].price_scaled_from) or _price_origin(switches[other], self._catalog) == planned

    def _exchanges(self, roles: Mapping[str, set[str]], unquoted: set[str]) -> Iterator[dict[str, str]]:
        """Each way for another manufacturer to replace all the models or, where vendors may mix, all that it can."""
        offered = {role: self._hardware.for_tier(role) for role in set().union(*roles.values())}
        by_vendor = defaultdict[str, dict[str, list[str]]](dict)
        for model, own_roles in roles.items():
            planned = self._catalog.switches[model]
            if self._hardware.rules.mix_vendors and model not in unquoted:
                continue
            for other in offered[min(own_roles)]:
                is_alternative = other.vendor != planned.vendor and _is_alike(other, planned)
                if is_alternative and all(other in offered[role] for role in own_roles):
                    by_vendor[other.vendor].setdefault(model, []).append(other.id)
        for _, choices in sorted(by_vendor.items()):
            if self._hardware.rules.mix_vendors or len(choices) == len(roles):
                for chosen in product(*choices.values()):
                    yield dict(zip(choices, chosen, strict=True))

    def _routes_as_well(self, models: Mapping[str, str], speeds: Mapping[str, set[int]]) -> bool:
        """Whether these models route as well as the planned ones.

        Some switches route adaptively only with certain NICs and speeds.
        """
        design = self._fabric.design
        in_use = set().union(*speeds.values())
        nics = {nodes.nic for nodes in design.node_sets}

        def routes_well(switches: list[Switch]) -> bool:
            return all(
                switch.routing != "ecmp" and switch.routes_well(nic, switches, in_use)
                for switch, nic in product(switches, nics)
            )

        planned = [self._catalog.switches[model] for model in speeds]
        others = [self._catalog.switches[models.get(model, model)] for model in speeds]
        has_one_path = design.tiers == 1 and not design.leaf_leaf_links
        return has_one_path or routes_well(others) or not routes_well(planned)

    def _substitutes(self, exchanges: Sequence[dict[str, str]], kinds: Counter[LinkKind]) -> Iterator[Substitute]:
        """The substitutes among the exchanges: those whose every link can be cabled."""
        planned = {kind: way for kind in kinds if exchanges and (way := self._maker.as_planned(kind))}
        if len(planned) < len(kinds):
            return
        old = {kind: assembly(kind.cable, way) for kind, way in planned.items()}
        for models in exchanges:
            new = {kind: parts for kind, way in planned.items() if (parts := self._maker.remade(kind, way, models))}
            if len(new) == len(kinds):
                shares = _shares(kinds, old, new)
                phases = range(len(self._hardware.costs.phase_years))
                ordered = tuple(self._ordered(models, shares, phase) for phase in phases)
                vendor = self._catalog.switches[next(iter(models.values()))].vendor
                yield Substitute(vendor=vendor, switches=models, ordered=ordered)

    def _ordered(
        self, models: Mapping[str, str], shares: Mapping[tuple[str, str], float], phase: int
    ) -> dict[str, int]:
        """What one phase orders, scaled from its own lines so that part-filled cages count as they do in the plan."""
        planned = Counter[str]()
        for line in self._lines:
            if line.phase == phase + 1:
                planned[line.id] += line.installed
        installed = defaultdict[str, float](float)
        for model, other in models.items():
            installed[other] += planned[model]
            if licence := self._catalog.switches[other].licence:
                installed[licence] += planned[model]
        for (old, new), share in shares.items():
            installed[new] += planned[old] * share
        ordered = {}
        for part, amount in installed.items():
            units = math.ceil(round(amount, 6))
            if units and not (part in self._catalog.cables and units == planned[part]):
                terms = self._hardware.costs.terms(Lot(part, phase))
                ordered[part] = terms.needed(units) - terms.owned
        return {part: units for part, units in ordered.items() if units > 0}


def _shares(
    kinds: Counter[LinkKind], old: Mapping[LinkKind, Assembly], new: Mapping[LinkKind, Assembly]
) -> dict[tuple[str, str], float]:
    """The units of a new part for each unit of a planned one. A transceiver where there was none goes by the cable."""
    planned = defaultdict[str, float](float)
    replaced = defaultdict[tuple[str, str], float](float)
    for kind, links in kinds.items():
        for before, after in zip(old[kind], new[kind], strict=True):
            if before.part:
                planned[before.part] += links * before.per_link
            if after.part:
                replaced[before.part or kind.cable, after.part] += links * after.per_link
    return {(before, after): units / planned[before] for (before, after), units in replaced.items()}
