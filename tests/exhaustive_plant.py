"""The trunks, panels, shuffles, racks and PDUs of one design, by plain loops over its links.

Only the rack of each device comes from the planner, as placement follows a rule.
"""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import product
from math import ceil

import numpy as np

from planner.families.clos.racking import racking_of


def _ways_up(shape, tier):
    """Each lower device with the unit that it is in, and the upper devices of one block that it is linked to."""
    planes, leaves, spines = shape.planes, shape.leaves_per_group, shape.spines_per_pod
    if tier == "leaf":
        for node, leaf in product(range(shape.nodes), range(leaves)):
            group = node // shape.nodes_per_group
            yield node, node, [(group * planes + plane) * leaves + leaf for plane in range(planes)]
    elif tier == "spine":
        for leaf, (group, plane, _) in enumerate(product(range(shape.groups), range(planes), range(leaves))):
            first = (group // shape.groups_per_pod * planes + plane) * spines
            yield leaf, group, list(range(first, first + spines))
    else:
        for spine, (pod, plane, index) in enumerate(product(range(shape.pods), range(planes), range(spines))):
            first = (plane * spines + index) // shape.spines_per_set * shape.cores_per_set
            yield spine, pod, list(range(first, first + shape.cores_per_set))


def _shortest(stock, route):
    return next(((length, part) for length, part in stock if length >= route), (np.inf, None))


def _housed(fitting, housing, by_rack):
    return {fitting.id: sum(by_rack), housing.id: sum(ceil(count / housing.slots) for count in by_rack)}


def _stage(shape, hall, tier, routes):
    """Its parts and its longest patch cord. A part of ``None`` is one that is not made."""
    link_type, spots = shape.link_types[tier], racking_of(shape, hall).spots
    plant, ways, below = link_type.plant, link_type.ways, {"leaf": "node", "spine": "leaf", "core": "spine"}[tier]
    each = {"leaf": shape.rails_per_leaf, "spine": shape.links_per_spine, "core": shape.links_per_core}[tier]
    inputs, parts, cords, shuffles, longest = defaultdict(list), Counter(), defaultdict(list), Counter(), 0
    for lower, unit, uppers in _ways_up(shape, tier):
        if len(uppers) % ways:
            return Counter([None]), 0
        for first in range(0, len(uppers), ways):
            inputs[tuple(uppers[first : first + ways])] += [(lower, unit)] * (each * ways // plant.links_per_cord)
    for uppers, own in inputs.items():
        for number, (lower, unit) in enumerate(own):
            via = spots[tier][uppers[number // ways % ways]]
            cords[spots[below][lower], via].append(routes[unit])
            if number % ways == 0:
                shuffles[via] += 1
                for upper in uppers:
                    length, cord = _shortest(plant.cords, hall.between(np.array(via), spots[tier][upper]))
                    parts[cord], longest = parts[cord] + 1, max(longest, length)
    if plant.shuffling:
        cassette, box = plant.shuffling
        parts.update(_housed(cassette, box, [ceil(count * ways / cassette.ports) for count in shuffles.values()]))
    if trunking := plant.trunking:
        legs = Counter()
        for (lower, via), own in cords.items():
            trunks = ceil(len(own) * (1 + Fraction(str(trunking.spare))) / trunking.legs)
            parts[_shortest(trunking.stock, own[0])[1]] += trunks
            for rack in (lower,) if plant.shuffling else (lower, via):
                legs[rack] += trunks * trunking.legs
        panels = [ceil(count / trunking.panel.ports) for count in legs.values()]
        parts.update(_housed(trunking.panel, trunking.enclosure, panels))
    return parts, longest


def routes_to(shape, hall, tier):
    siting = shape.sited(hall)
    if tier == "core":
        return siting.spine_routes(shape.core_racks(hall))
    of_pods = (
        pod.node_routes if tier == "leaf" else pod.leaf_routes for pod, alike in siting.pods for _ in range(alike)
    )
    return [route for routes in of_pods for route in routes]


def _racks_and_pdus(shape, hall, catalog):
    spots, watts = racking_of(shape, hall).spots, Counter()
    for tier, link_type in shape.link_types.items():
        for rack, chips in Counter(spots[tier].tolist()).items():
            watts[rack] += ceil(chips / link_type.switch.chips) * link_type.switch.max_w
    for rack in spots["manager"].tolist():
        watts[rack] += shape.access.manager.typical_w
    own = [each for rack, each in watts.items() if rack not in spots["node"]]
    return {"rack": len(own), "pdu": sum(2 * ceil(each / 1000 / catalog.fittings["pdu"].kva) for each in own)}


def with_plant(shape, tables, space):
    """The runs, and the parts that are in none of them. ``None`` if the design cannot be built."""
    site, parts, tables = space.spec.room, Counter(), {table.stage: table for table in tables}
    needs_trunks = site.cabling.node_leaf == "structured" and shape.placement != "top-of-rack"
    if shape.leaf.is_trunked != needs_trunks or any(np.isinf(table.route_m).any() for table in tables.values()):
        return None
    for tier, stage in (("leaf", "node_leaf"), ("spine", "leaf_spine"), ("core", "spine_core")):
        if stage in tables and shape.link_types[tier].plant:
            own, patch = _stage(shape, space.hall, tier, routes_to(shape, space.hall, tier))
            parts += own
            tables[stage] = tables[stage]._replace(loads=[load._replace(patch_m=patch) for load in tables[stage].loads])
    parts.update(_racks_and_pdus(shape, space.hall, space.costs.catalog) if site.buy_racks else {})
    return None if parts[None] else (tables.values(), parts)
