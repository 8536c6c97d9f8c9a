"""One fabric of a plan, as it is installed in one phase: what is wired, verified and drawn."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from planner.counting import ceil_div
from planner.inputs.catalog.parts import nameplate_watts
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.fabrics import FabricSpec, fabrics_of
from planner.results.design import Design, Layout, Rack, StagePlant
from planner.results.link_inventory import LinkInventory
from planner.results.plan import Line, Plan, solved


class Housing(NamedTuple):
    """What is bought and racked: a server, a chassis or an appliance. Its ``watts`` are the nameplate's."""

    model: str
    height: int
    watts: float
    devices: int


class RackFill(NamedTuple):
    """What a rack holds: the system of its nodes, which is blank if it has none, and its chassis and appliances."""

    system: str
    boxes: int


@dataclass(frozen=True)
class FabricView:
    """One fabric in one phase.

    ``parts`` are the whole plan's. ``spec`` and ``lines``, which are only parts, cover the phases up to this one.
    """

    parts: Catalog
    spec: FabricSpec
    design: Design
    layout: Layout
    lines: tuple[Line, ...]
    # What is installed in each phase after this one.
    later: tuple[Design, ...] = ()

    @property
    def phase(self) -> int:
        return len(self.spec.nodes_by_phase)

    def housing(self, role: str) -> Housing:
        if role in ("node", "manager"):
            return housing_of(self.parts, self.design.system if role == "node" else self.design.manager or "")
        return housing_of(self.parts, self.design.switches[role].model)

    def rack_fills(self) -> Counter[RackFill]:
        """How many of the racks that the plan fills hold the same."""
        if link_inventory := self.layout.registry:
            return _listed_fills(link_inventory, self.parts)
        fills = Counter[RackFill]()
        for (nodes, *others), racks in Counter(rack[2:] for rack in self.layout.racks).items():
            held = zip(("leaf", "spine", "core", "manager"), others, strict=True)
            boxes = sum(ceil_div(count, self.housing(role).devices) for role, count in held if count)
            fills[RackFill(self.design.system if nodes else "", boxes)] += racks
        return fills


def _listed_fills(link_inventory: LinkInventory, parts: Catalog) -> Counter[RackFill]:
    new = link_inventory.devices[link_inventory.standing_devices :]
    systems: dict[tuple[int, int], str] = {}
    boxes = Counter[tuple[int, int]]()
    for (row, slot, role, model), count in Counter(
        (unit.row, unit.slot, unit.role, unit.model) for unit in new
    ).items():
        if role == "node":
            systems[row, slot] = model
        else:
            boxes[row, slot] += ceil_div(count, housing_of(parts, model).devices)
    return Counter(RackFill(systems.get(spot, ""), boxes[spot]) for spot in systems.keys() | boxes.keys())


def housing_of(parts: Catalog, model: str) -> Housing:
    if system := parts.systems.get(model):
        return Housing(model, system.rack_units, system.max_kw * 1000, system.nodes_per_unit)
    box = parts.switches.get(model) or parts.managers[model]
    return Housing(model, box.rack_units, nameplate_watts(box), getattr(box, "chips", 1))


def fabric_views(plan: Plan) -> list[FabricView]:
    """Each fabric in its last phase. An infeasible plan is refused."""
    solved(plan)
    views = []
    specs = {(spec.site, spec.network): spec for spec in fabrics_of(plan.scenario, plan.parts, plan.reservations)}
    for fabric in plan.fabrics:
        design = fabric.design
        lines = tuple(line for line in plan.lines if line.is_part and line.fabric == design.name)
        views.append(FabricView(plan.parts, specs[design.site, design.network], design, fabric.layout, lines))
    return views


def before_extension(plan: Plan) -> Plan | None:
    """The plan with only the existing part of each network, if it is an extension."""
    if not (plan.design and plan.design.before.nodes and any(fabric.layout.racks for fabric in plan.fabrics)):
        return None

    def existing(layout: Layout) -> Layout:
        return layout.model_copy(update={"registry": layout.registry and layout.registry.existing_part(), "racks": ()})

    extended = (fabric for fabric in plan.fabrics if fabric.design.before.nodes)
    first, *others = (fabric.model_copy(update={"layout": existing(fabric.layout)}) for fabric in extended)
    return plan.model_copy(update={"layout": first.layout, "other_fabrics": tuple(others)})


def _by_phase(plant: StagePlant, phase: int) -> StagePlant:
    lists = {
        name: tuple(each for each in getattr(plant, name) if each.phase <= phase) for name in ("trunks", "housings")
    }
    return plant.model_copy(update=lists)


def phase_views(final: FabricView) -> list[FabricView]:
    """The fabric in each phase, ending with ``final``. An earlier phase has the first devices in the racks."""
    racks, views = np.array(final.layout.racks), []
    for phase, design in zip(range(1, final.phase), final.layout.earlier, strict=True):
        counts = [design.nodes, design.leaves, design.spines, design.cores, racks[:, -1].sum()]
        held = np.diff(np.minimum(racks[:, 2:].cumsum(axis=0), counts), axis=0, prepend=0)
        standing = tuple(map(Rack._make, np.hstack([racks[:, :2], held]).tolist()))
        plant = tuple(_by_phase(each, phase) for each in final.layout.plant)
        layout = final.layout.model_copy(
            update={"racks": standing, "earlier": final.layout.earlier[: phase - 1], "plant": plant}
        )
        spec = replace(final.spec, nodes_by_phase=final.spec.nodes_by_phase[:phase])
        lines = tuple(line for line in final.lines if line.phase <= phase)
        views.append(
            FabricView(final.parts, spec, design, layout, lines, (*final.layout.earlier[phase:], final.design))
        )
    return [*views, final]
