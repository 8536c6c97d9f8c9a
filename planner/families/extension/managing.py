"""The fabric manager of a new fabric of blocks. An existing fabric has its own."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from planner.costing.lots import Lot
from planner.counting import ceil_div
from planner.families.extension.additions import Addition
from planner.families.extension.cage_modes import links_in_cage
from planner.families.extension.shape import Grown
from planner.hardware.links import LinkType
from planner.inputs.catalog.parts import Manager
from planner.inputs.catalog.tables import Catalog
from planner.results.design import Design, Seat


class Managing(NamedTuple):
    """The fabric manager of a design. An appliance has a ``seat`` on the leaves of the last group of its ``host``."""

    manager: Manager | None = None
    host: Addition | None = None
    seat: Seat | None = None
    link_type: LinkType | None = None


def licensed_software_of(design: Design, catalog: Catalog) -> Manager | None:
    """The software that manages a saved plan's fabric, if new adapters need its licences. A dump does not show it."""
    software = catalog.managers.get(design.manager_software or "")
    return software if software and software.adapter_licence else None


def managing(shape: Grown) -> Managing | None:
    """The cheapest manager that may serve, or ``None`` if none may.

    An appliance needs ports in some block's last group.
    """
    if shape.ground.standing.devices:
        return Managing(shape.ground.standing.licensed_software)
    return min(_ways_to_manage(shape), key=lambda managed: _price(shape, managed), default=None)


def _ways_to_manage(shape: Grown) -> Iterator[Managing]:
    in_a_plane = sum(each.block.new_nodes * each.access.rails for each in shape.additions)
    for addition, first in reversed(list(zip(shape.additions, shape.first_groups, strict=True))):
        nodes = ceil_div(in_a_plane, addition.access.rails)
        for access in addition.block.with_managers(addition.access, shape.ground.rules, nodes):
            if not access.manager:
                is_embedded = access.software and access.software.kind == "embedded"
                if not is_embedded or any(each.subnet_manager for each in shape.switches):
                    yield Managing(access.software)
                continue
            if not addition.groups:
                continue
            wanted = ceil_div(access.manager.per_plane, addition.groups[-1].shape.leaves_per_group)
            if access.management_port and wanted == 1:
                yield Managing(access.manager, addition, "management-port", access.management_port)
            elif shape.pods and wanted <= _free_cages(shape, first + len(addition.groups) - 1):
                yield Managing(access.manager, addition, "free-cage", access.manager_link_type)


def _price(shape: Grown, managed: Managing) -> float:
    """What the appliances and licences cost over the plan's years, without the appliances' few links."""
    costs = shape.additions[0].block.hardware.costs
    price = 0.0
    for lot, units in manager_lots(shape, managed).items():
        terms = costs.terms(lot)
        price += units * terms.owned_value * (costs.finance.years if terms.billed_yearly else 1)
    return price


def _free_cages(shape: Grown, group: int) -> int:
    return min(
        (leaf.most - uplinks) // links_in_cage(leaf.switch, shape.uplink_gbps or 0)
        for pod in shape.pods
        for index, uplinks in zip(pod.leaves, shape.uplinks(pod), strict=True)
        if (leaf := shape.leaves[index]).group == group
    )


def manager_lots(shape: Grown, managed: Managing) -> Counter[Lot]:
    """The appliances, and licences for the new adapters, also those of an existing manager."""
    standing, catalog, _ = shape.ground
    old = (catalog.managers[each.model] for each in standing.devices if each.role == "manager")
    lots = Counter[Lot]()
    manager = managed.manager or next(old, None)
    if manager:
        lots[Lot(manager.id)] = manager.per_plane * shape.planes * bool(managed.seat)
        if manager.adapter_licence:
            lots[Lot(manager.adapter_licence)] = sum(addition.adapters for addition in shape.additions)
    return +lots
