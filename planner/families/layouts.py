"""Finishes the layouts of an extension once all its networks are known: places, routes and cable labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from planner.hall.interface import spot_at
from planner.hall.own import OwnHall
from planner.inputs.scenario.schema import Site
from planner.results.design import BuiltFabric, Layout, Rack
from planner.results.link_inventory import Link, LinkInventory, SiteEnd
from planner.surveying.purchase import EarlierPurchase
from planner.wiring.channel_names import label_of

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

    New cables are numbered on from the last that exists, so that no two networks or sites share a label. A fabric that is
    stored as counts states no labels, and gets them when it is wired.
    """
    registers = [fabric.layout.registry for fabric in fabrics if fabric.layout.registry]
    taken = {link.label for link_inventory in registers for link in (*link_inventory.kept, *link_inventory.taken_out)}
    taken.update(purchase.links["cable_label"].unique() if purchase else ())
    numbers = [found[1] for label in taken if (found := _LABEL.match(label))]
    digits = max(map(len, numbers), default=len(str(sum(len(link_inventory.put_in) for link_inventory in registers))))
    free = (f"C{number:0{digits}}" for number in count(max(map(int, numbers), default=0) + 1))
    between_sites = defaultdict[tuple[int, int, int], str](free.__next__)
    labelled = []
    with_plant_apart = _with_plant_apart(registers)
    for number, fabric in enumerate(fabrics):
        if not fabric.layout.registry:
            labelled.append(fabric)
            continue
        link_inventory = next(with_plant_apart)
        labels = {link.label: link.label for link in link_inventory.taken_out}
        for link in link_inventory.put_in:
            if link.label not in labels:
                labels[link.label] = next(free)
        changes: dict[str, object] = {
            "put_in": tuple(link._replace(label=labels[link.label]) for link in link_inventory.put_in)
        }
        if kind := fabric.design.site_links:
            ends = _labelled_ends(number, link_inventory.site_ends, kind.links_per_cable, between_sites)
            changes["site_ends"] = tuple(ends)
        layout = fabric.layout.model_copy(update={"registry": link_inventory.model_copy(update=changes)})
        labelled.append(BuiltFabric(design=fabric.design, layout=layout))
    return labelled


def _labelled_ends(
    site: int, ends: Sequence[SiteEnd], links_per_cable: int, labels: Mapping[tuple[int, int, int], str]
) -> Iterator[SiteEnd]:
    """Both sites get one label for a cable between them, by its place among their cables."""
    links = Counter[int]()
    for end in ends:
        cable = min(site, end.site), max(site, end.site), links[end.site] // links_per_cable
        links[end.site] += 1
        yield end._replace(label=labels[cable]) if end.is_new else end


def _plant_labels(link_inventory: LinkInventory) -> set[str]:
    links = *link_inventory.kept, *link_inventory.taken_out, *link_inventory.put_in
    labels = {link.passage.patch_label for link in links if link.passage}
    labels.update(trunk.label for trunk in link_inventory.plant.trunks)
    return labels | {cassette.label for cassette in link_inventory.plant.cassettes}


def _with_plant_apart(registers: Sequence[LinkInventory]) -> Iterator[LinkInventory]:
    """Each site has numbered its new trunks, shuffles and patch cords on from its own. Here they follow all others."""
    existing = [_plant_labels(link_inventory.existing_part()) for link_inventory in registers]
    last = Counter[str]()
    for label in set[str]().union(*existing):
        last[label[0]] = max(last[label[0]], int(label[1:]))
    for link_inventory, old in zip(registers, existing, strict=True):
        labels = {label: label for label in old}
        for label in sorted(_plant_labels(link_inventory) - old, key=lambda label: int(label[1:])):
            last[label[0]] += 1
            labels[label] = label_of(label[0], last[label[0]])
        yield _relabelled(link_inventory, labels) if labels else link_inventory


def _relabelled(link_inventory: LinkInventory, labels: Mapping[str, str]) -> LinkInventory:
    def relabelled(link: Link) -> Link:
        if not link.passage:
            return link
        return link._replace(passage=link.passage._replace(patch_label=labels[link.passage.patch_label]))

    plant = link_inventory.plant
    trunks = tuple(trunk._replace(label=labels[trunk.label]) for trunk in plant.trunks)
    cassettes = tuple(cassette._replace(label=labels[cassette.label]) for cassette in plant.cassettes)
    plant = plant.model_copy(update={"trunks": trunks, "cassettes": cassettes})
    return link_inventory.model_copy(update={"plant": plant, "put_in": tuple(map(relabelled, link_inventory.put_in))})
