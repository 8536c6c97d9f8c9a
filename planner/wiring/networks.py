"""The ``Network`` of a fabric, from its design and layout alone, and every link between sites."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planner.inputs.catalog.parts import Manager
from planner.inputs.scenario.defaults import NS_PER_METRE
from planner.results.design import Design, SiteLinks
from planner.results.link_inventory import SiteEnd, Stage
from planner.results.network import (
    EXISTING,
    FIRST_MISSING_CAGE,
    MANAGEMENT_CAGE,
    STAGES,
    Ints,
    Network,
    cage_step,
    cages_of,
)
from planner.results.plan import Plan, designs_of
from planner.results.views import FabricView
from planner.wiring.deferred import seats_on_a_spine
from planner.wiring.device_table import counts_by_role, device_table, rack_table
from planner.wiring.listed_network import listed_network
from planner.wiring.routes import routes_of


class _Lanes(NamedTuple):
    """Links counted along a device's cages: ``position`` 0 is the first lane of ``first_cage``."""

    device: Any
    position: Any
    links_per_cage: int
    first_cage: int = 1
    # With 2, only the odd cages are counted.
    step: int = 1


def _grid(*sizes: int) -> list[Ints]:
    return [axis.ravel() for axis in np.indices(sizes)]


def _in_order(keys: Ints) -> Ints:
    """Numbers the keys from 0, in the order in which each first comes."""
    return np.asarray(pd.factorize(keys)[0], dtype=np.int64)


def wire(view: FabricView) -> Network:
    if view.layout.registry:
        return listed_network(view, view.layout.registry)
    return _Wirer(view).network()


class _Wirer:
    """Wires a fabric that the plan stores as counts."""

    def __init__(self, view: FabricView) -> None:
        self.view, self.parts, self.design, self.layout = view, view.parts, view.design, view.layout
        self.part_ids = sorted(view.parts.parts)
        design, self.manager = self.design, view.parts.managers.get(self.design.manager or "")
        counts = counts_by_role(view, design)
        self.first = dict(zip(counts, np.cumsum([0, *counts.values()]).tolist(), strict=False))
        self.leaves_per_group = design.rails // (design.rails_per_leaf or 1)
        self.defers_spines = len({each.spines_per_pod for each in (*self.layout.earlier, design, *view.later)}) > 1

    def network(self) -> Network:
        racks = rack_table(self.view)
        devices = device_table(self.view)
        stages = [self._node_links() if self.design.tiers else self._no_links()]
        stages += [self._links_across()] if self.design.leaf_leaf_links else []
        stages += [self._leaf_links()] if self.design.tiers > 1 else []
        stages += [self._spine_links()] if self.design.tiers > 2 else []
        stages += [self._manager_links(self.manager)] if self.manager else []
        columns = {name: np.concatenate([stage[name] for stage in stages]) for name in stages[0]}
        # Cables are numbered in the order of their first links.
        columns["label"] = _in_order(columns["label"])
        is_shuffled = any(each.cassette for each in self.layout.plant)
        columns["b_label"] = _in_order(columns["b_label"]) if is_shuffled else columns["label"]
        lower, upper = columns["a_device"], columns["b_device"]
        columns["route_m"] = routes_of(self.view.spec.room, devices, columns["stage"], lower, upper)
        # A link is cabled as soon as both of its ends are there.
        added_in = devices["added_in"].to_numpy(dtype=np.int16)
        columns["added_in"] = np.maximum(added_in.take(lower), added_in.take(upper))
        links = pd.DataFrame(columns, copy=False)
        return Network(self.view, devices, links, racks, self.part_ids, unplugged=links.iloc[:0])

    def _leaf(self, group: Any, plane: Any, index: Any) -> Any:
        return self.first["leaf"] + (group * self.design.planes + plane) * self.leaves_per_group + index

    def _spine(self, pod: Any, plane: Any, index: Any) -> Any:
        # The first spines of every plane come first, so that each keeps its number and its plane as others come.
        if self.defers_spines:
            return self.first["spine"] + index * self.design.planes + plane
        return self.first["spine"] + (pod * self.design.planes + plane) * self.design.spines_per_pod + index

    def _down(self, tier: str, device: Ints, position: Ints) -> _Lanes:
        return _Lanes(device, position, self.design.switches[tier].links_per_down_cage, step=self._step(tier))

    def _step(self, tier: str) -> int:
        spec = self.design.switches[tier]
        return cage_step(self.parts.switches[spec.model], spec)

    def _up(self, tier: str, device: Ints, position: Ints) -> _Lanes:
        """Uplinks take a switch's last cages."""
        spec = self.design.switches[tier]
        per_cage = spec.links_per_up_cage or 1
        step = self._step(tier)
        cages = cages_of(self.parts.switches[spec.model]) // step
        return _Lanes(device, position, per_cage, cages + 1 + (-spec.uplinks // per_cage), step)

    def _assembly_numbers(self, stage: Stage, units: int) -> Ints:
        kits = np.full(units, -1)
        for kit, first, size in self.layout.stretches:
            if self.layout.kits[kit].stage == stage:
                kits[first : first + size] = kit
        if (kits < 0).any():
            raise ValueError(f"some {stage} links have no cable")
        return kits

    def _part_numbers(self, field: str) -> Ints:
        parts = (getattr(kit, field) for kit in self.layout.kits)
        return np.array([self.part_ids.index(part) if part else -1 for part in parts], dtype=np.int64)

    def _links(self, stage: Stage, gbps: int, plane: Ints, kit: Ints, a: _Lanes, b: _Lanes) -> dict[str, Any]:
        links = {"plane": plane, "stage": np.full(len(kit), STAGES.index(stage)), "gbps": np.full(len(kit), gbps)}
        for side, end, module in (("a", a, "lower_module"), ("b", b, "upper_module")):
            cage, lane = np.divmod(end.position, end.links_per_cage)
            links |= {
                f"{side}_device": end.device,
                f"{side}_cage": (cage + end.first_cage - 1) * end.step + 1,
                f"{side}_lane": lane,
                f"{side}_module": self._part_numbers(module)[kit],
            }
        links["cable"] = self._part_numbers("cable")[kit]
        per_cable = np.array([each.links_per_cable for each in self.layout.kits], dtype=np.int64)[kit]

        def plugs(side: str) -> Ints:
            device, cage, lane = (links[f"{side}_{name}"].astype(np.int64) for name in ("device", "cage", "lane"))
            numbers: Ints = (device << 36) + ((cage - FIRST_MISSING_CAGE) << 12) + lane // per_cable
            return numbers

        labels = {"b_label": plugs("b")}
        is_shuffled = any(each.stage == stage and each.cassette for each in self.layout.plant)
        labels["label"] = plugs("a") if is_shuffled else labels["b_label"]
        lanes = {f"{side}_lanes": np.full(len(kit), end.links_per_cage, np.int16) for side, end in (("a", a), ("b", b))}
        return {name: column.astype(np.int32, copy=False) for name, column in links.items()} | labels | lanes

    def _no_links(self) -> dict[str, Any]:
        none = np.zeros(0, dtype=np.int64)
        return self._links("node_leaf", 0, none, none, _Lanes(none, none, 1), _Lanes(none, none, 1))

    def _node_links(self) -> dict[str, Any]:
        design, per_leaf = self.design, self.design.rails_per_leaf
        node, rail, plane = _grid(design.nodes, design.rails, design.planes)
        group, place = np.divmod(node, design.nodes_per_group)
        nic = _Lanes(node, rail * design.planes + plane, design.links_per_node_cage)
        leaf = self._down("leaf", self._leaf(group, plane, rail // per_leaf), place * per_leaf + rail % per_leaf)
        kit = self._assembly_numbers("node_leaf", design.nodes)[node]
        return self._links("node_leaf", design.switches["leaf"].port_gbps, plane, kit, nic, leaf)

    def _links_across(self) -> dict[str, Any]:
        spec = self.design.switches["leaf"]
        plane, link = _grid(self.design.planes, spec.uplinks)
        one, other = (self._up("leaf", self._leaf(0, plane, index), link) for index in (0, 1))
        kit = np.full(len(plane), self._assembly_numbers("leaf_leaf", 1)[0])
        return self._links("leaf_leaf", spec.uplink_gbps or 0, plane, kit, one, other)

    def _leaf_links(self) -> dict[str, Any]:
        """A leaf's ports go by the spines that they reach in the last phase."""
        design, phases = self.design, (self.design, *self.view.later)
        last = phases[-1] if self.defers_spines else design
        each = last.links_per_leaf_and_spine
        group, plane, index, spine, link = _grid(
            design.groups, design.planes, self.leaves_per_group, last.spines_per_pod, each
        )
        pod, place = np.divmod(group, design.groups_per_pod)
        lower = self._up("leaf", self._leaf(group, plane, index), spine * each + link)
        leaf, (turn, spine) = place * self.leaves_per_group + index, np.divmod(spine, design.spines_per_pod)
        position = leaf * each + link if last is design else seats_on_a_spine(phases)[leaf, turn, link]
        upper = self._down("spine", self._spine(pod, plane, spine), position)
        kit = self._assembly_numbers("leaf_spine", design.groups)[group]
        return self._links("leaf_spine", design.switches["spine"].port_gbps, plane, kit, lower, upper)

    def _spine_links(self) -> dict[str, Any]:
        design, each = self.design, self.design.links_per_spine_and_core
        pod, plane, spine, core, link = _grid(
            design.pods, design.planes, design.spines_per_pod, design.cores_per_set, each
        )
        spine_set, place = np.divmod(spine, design.spines_per_set)
        device = self.first["core"] + plane * (design.cores // design.planes) + spine_set * design.cores_per_set + core
        lower = self._up("spine", self._spine(pod, plane, spine), core * each + link)
        upper = self._down("core", device, (pod * design.spines_per_set + place) * each + link)
        kit = self._assembly_numbers("spine_core", design.pods)[pod]
        return self._links("spine_core", design.switches["core"].port_gbps, plane, kit, lower, upper)

    def _manager_links(self, manager: Manager) -> dict[str, Any]:
        design, spec = self.design, self.design.switches["leaf"]
        plane, number = _grid(design.planes, manager.per_plane)
        turn, index = np.divmod(number, self.leaves_per_group)
        appliance = _Lanes(self.first["manager"] + plane * manager.per_plane + number, np.zeros_like(number), 1)
        leaf = self._down("leaf", self._leaf(design.manager_group, plane, index), turn)
        nodes = min(design.nodes_per_group, design.nodes - design.manager_group * design.nodes_per_group)
        node_links = nodes * design.rails_per_leaf
        if design.manager_seat == "shared-cage":
            kit = np.full(len(plane), self._assembly_numbers("node_leaf", design.nodes)[-1])
            links = self._links(
                "manager", spec.port_gbps, plane, kit, appliance, leaf._replace(position=node_links + turn)
            )
            return links | {"a_module": self._part_numbers("manager_module")[kit].astype(np.int32)}

        gbps, mode = spec.port_gbps, self.parts.switches[spec.model].manager_mode
        if design.manager_seat == "management-port" and mode:
            gbps, leaf = mode.gbps, leaf._replace(links_per_cage=mode.ports, first_cage=MANAGEMENT_CAGE, step=1)
        elif design.manager_seat == "free-cage":
            leaf = leaf._replace(first_cage=1 - (-node_links // spec.links_per_down_cage))
        else:
            leaf = leaf._replace(first_cage=FIRST_MISSING_CAGE, step=1)
        return self._links(
            "manager", gbps, plane, np.full(len(plane), self._assembly_numbers("manager", 1)[0]), appliance, leaf
        )


def joined_sites(plan: Plan) -> list[tuple[Design, SiteLinks]]:
    return [(design, design.site_links) for design in designs_of(plan) if design.site_links]


def span_m(plan: Plan) -> float:
    """The fibre from one site's switch to another's."""
    links = joined_sites(plan)[0][1]
    length = plan.parts.cables[links.cable].length_m
    return (plan.scenario.scale_across.distance or 0.0) + 2 * length if links.leased else length


def added_latency_us(plan: Plan) -> float:
    return span_m(plan) * NS_PER_METRE / 1000


def site_link_table(plan: Plan) -> pd.DataFrame:
    """The links between sites, with the columns of a network's links, and for each end the ``site`` in whose network
    its device is. If the plan states the labels, each link has its ``cable_label``.
    """
    if len(sites := joined_sites(plan)) < 2:
        return pd.DataFrame(columns=["a_site", "b_site", "added_in"])
    kind, parts = sites[0][1], sorted(plan.parts.parts)
    listed = [fabric.layout.registry.site_ends for fabric in plan.fabrics[: len(sites)] if fabric.layout.registry]
    links = pd.concat(_listed_pairs(listed, kind) if listed else _pairs(plan, sites), ignore_index=True)
    module = parts.index(kind.module) if kind.module else -1
    links = links.assign(stage=len(STAGES), gbps=kind.gbps, route_m=plan.scenario.scale_across.distance)
    return links.assign(
        cable=parts.index(kind.cable), label=links.index // kind.links_per_cable, a_module=module, b_module=module
    )


def _listed_pairs(ends: Sequence[Sequence[SiteEnd]], kind: SiteLinks) -> Iterator[pd.DataFrame]:
    for one, other in combinations(range(len(ends)), 2):
        near = [end for end in ends[one] if end.site == other]
        far = [end for end in ends[other] if end.site == one]
        if [(end.plane, end.is_new, end.label) for end in near] != [(end.plane, end.is_new, end.label) for end in far]:
            raise ValueError("two sites do not list the same links between them")
        a, b = (pd.DataFrame(own, columns=list(SiteEnd._fields)) for own in (near, far))
        links = pd.DataFrame({"plane": a["plane"], "cable_label": a["label"]})
        for side, site, own in (("a", one, a), ("b", other, b)):
            links = links.join(
                own[["device", "cage", "lane"]].assign(site=site, lanes=kind.links_per_cage).add_prefix(f"{side}_")
            )
        yield links.assign(added_in=np.where(a["is_new"], 1, EXISTING))


def _pairs(plan: Plan, sites: Sequence[tuple[Design, SiteLinks]]) -> Iterator[pd.DataFrame]:
    """Each link takes a last cage of a top-tier switch, dealt round that tier."""
    for one, other in combinations(range(len(sites)), 2):
        design, links = sites[one]
        plane, cage, lane = _grid(design.planes, links.cages[other], links.links_per_cage)
        columns = {"plane": plane, "a_lane": lane, "b_lane": lane}
        for end, own, far in (("a", one, other), ("b", other, one)):
            design, links = sites[own]
            *lower, top = design.switches.values()
            switch, per_plane = plan.parts.switches[top.model], top.count // design.planes
            turn, index = np.divmod(sum(links.cages[:far]) + cage, per_plane)
            columns[f"{end}_lanes"] = np.full(len(plane), links.links_per_cage)
            columns[f"{end}_site"] = np.full(len(plane), own)
            columns[f"{end}_device"] = design.nodes + sum(tier.count for tier in lower) + plane * per_plane + index
            columns[f"{end}_cage"] = switch.cages // switch.chips - turn
        yield pd.DataFrame(columns).assign(added_in=1)
