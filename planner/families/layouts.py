"""Finishes the layouts of an extension once all its networks are known: places, routes and cable labels."""

import re
from collections.abc import Sequence
from itertools import count

import numpy as np

from planner.hall.interface import spot_at
from planner.hall.own import OwnHall
from planner.inputs.scenario.schema import Site
from planner.results.design import BuiltFabric, Layout, Rack
from planner.results.link_inventory import Link
from planner.surveying.purchase import EarlierPurchase

_LABEL = re.compile(r"C(\d+)")


def in_racks(layout: Layout, racks: Sequence[Rack], hall: OwnHall, site: Site) -> Layout:
    """Another network with its racks at these positions of the hall, and its new links between switches measured."""
    if not (link_inventory := layout.registry):
        return layout.model_copy(update={"racks": tuple(racks)})
    moved = {(old.row, old.slot): new for old, new in zip(layout.racks, racks, strict=True)}
    devices = list(link_inventory.devices)
    for number in range(link_inventory.standing_devices, len(devices)):
        rack = moved[devices[number].row, devices[number].slot]
        devices[number] = devices[number]._replace(row=rack.row, slot=rack.slot)

    def measured(link: Link) -> Link:
        if link.stage == "node_leaf":
            # Its host only stands for some ports, so the route is measured when those are named.
            return link._replace(route_m=0.0)
        one, other = (
            np.array([spot_at(devices[end.device].row, devices[end.device].slot)]) for end in (link.a, link.b)
        )
        return link._replace(route_m=getattr(site.route, link.stage) or float(hall.between(one, other)[0]))

    changes = {"devices": tuple(devices), "put_in": tuple(map(measured, link_inventory.put_in)), "allowance_m": 0.0}
    return layout.model_copy(update={"racks": tuple(racks), "registry": link_inventory.model_copy(update=changes)})


def with_new_labels(fabrics: Sequence[BuiltFabric], purchase: EarlierPurchase | None) -> list[BuiltFabric]:
    """The fabrics with their new cables labelled.

    New cables are numbered on from the last that exists, so that no two networks share a label. A fabric that is
    stored as counts states no labels, and gets them when it is wired.
    """
    registers = [fabric.layout.registry for fabric in fabrics if fabric.layout.registry]
    taken = {link.label for link_inventory in registers for link in (*link_inventory.kept, *link_inventory.taken_out)}
    taken.update(purchase.links["cable_label"].unique() if purchase else ())
    numbers = [found[1] for label in taken if (found := _LABEL.match(label))]
    digits = max(map(len, numbers), default=len(str(sum(len(link_inventory.put_in) for link_inventory in registers))))
    free = (f"C{number:0{digits}}" for number in count(max(map(int, numbers), default=0) + 1))
    labelled = []
    for fabric in fabrics:
        if not (link_inventory := fabric.layout.registry):
            labelled.append(fabric)
            continue
        labels = {link.label: link.label for link in link_inventory.taken_out}
        for link in link_inventory.put_in:
            if link.label not in labels:
                labels[link.label] = next(free)
        put_in = tuple(link._replace(label=labels[link.label]) for link in link_inventory.put_in)
        layout = fabric.layout.model_copy(update={"registry": link_inventory.model_copy(update={"put_in": put_in})})
        labelled.append(BuiltFabric(design=fabric.design, layout=layout))
    return labelled
