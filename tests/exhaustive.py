"""A plain search of every shape and every way to cable it: no bounds, no solver, and its own arithmetic."""

import os
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import chain, count, product, takewhile
from math import ceil

import numpy as np
from hypothesis.errors import UnsatisfiedAssumption

from planner.costing.lots import Lot, by_phase
from planner.families.clos.copper import CopperLimit
from planner.families.clos.racking import racking_of
from planner.families.clos.shape import Clos
from planner.families.joined.shape import Joined
from planner.families.runs import cablings
from planner.families.space import spaces_of
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import nameplate_watts
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor import NETWORK
from planner.inputs.scenario.room import floor_of
from tests.exhaustive_joined import joined_shapes, with_links_across
from tests.exhaustive_plant import routes_to, with_plant
from tests.support import edited

# A toy with more plans than this is passed over, to keep the tests quick.
MOST_PLANS = int(os.environ.get("EXHAUSTIVE_MOST_PLANS", 25_000))


def _fits(link_type, downlinks, above=None, uplinks=0):
    return (
        ceil(downlinks / link_type.upper.links) + (ceil(uplinks / above.lower.links) if above else 0) <= link_type.cages
    )


def _pairs(most):
    return ((one, other) for one in range(1, most + 1) for other in range(1, most // one + 1))


def _accesses(space):
    """Each way into the fabric under every manager that is fit for it, also those that the search knows to cost more."""
    hardware, wanted, catalog = space.hardware, space.spec.rules.manager, space.costs.catalog
    if wanted is not True:
        return hardware.accesses
    kinds = sorted({manager.kind for manager in catalog.managers.values()})
    specs = [replace(space.spec, rules=space.spec.rules.model_copy(update={"manager": kind})) for kind in kinds]
    found = [access for spec in specs for access in Hardware(spec, space.costs).accesses if access.is_full_featured]
    return [access for access in hardware.accesses if not (access.manager or access.software)] + [
        access for access in found if access.manager or access.software
    ]


def _groups(space):
    hardware, fabric = space.hardware, space.spec.rules
    nodes, system = space.spec.nodes, hardware.system
    placements = ["top-of-rack", "middle-of-group", "beside-spines"]
    if (floor := floor_of(space.spec.room)) and floor.spots(NETWORK):
        placements.append("network-racks")
    placements = [fabric.leaf_placement] if fabric.leaf_placement else placements
    for access, size, per_leaf, placement in product(
        _accesses(space), range(1, nodes + 1), range(1, system.nics_per_node + 1), placements
    ):
        rails = access.rails
        shape = Clos(access, nodes, rails, 1, placement, per_leaf, size)
        if size < system.nodes_per_unit or (size % system.nodes_per_unit and not system.splits_racks):
            continue
        if rails % per_leaf or (fabric.rail_optimized and per_leaf > 1 and size < nodes):
            continue
        if placement != "top-of-rack" or space.hall.racks.room_above(
            size, access.link_type.switch
        ) >= shape.leaf_chassis(1):
            yield shape


def _shapes(space):
    fabric = space.spec.rules
    for group in _groups(space):
        leaf, down = group.leaf, group.nodes_per_group * group.rails_per_leaf
        if group.leaves == 1 and group.placement != "beside-spines" and _fits(leaf, down + fabric.spare_leaf_ports):
            yield group
        for spine in space.hardware.uplinks(leaf, "spine"):
            for (spines, links), size in product(_pairs(leaf.cages * spine.lower.links), range(1, group.groups + 1)):
                pod = replace(
                    group, tiers=2, spine=spine, groups_per_pod=size, spines_per_pod=spines, links_per_spine=links
                )
                if (
                    spines >= fabric.min_spines
                    and _fits(leaf, down + fabric.spare_leaf_ports, spine, spines * links)
                    and down * leaf.gbps <= fabric.max_oversubscription * spines * links * spine.gbps
                    and _fits(spine, pod.spine_downlinks)
                ):
                    yield from (
                        [pod]
                        if size == group.groups
                        else _with_cores(pod, space)
                        if space.spec.limits.max_tiers > 2
                        else ()
                    )


def _filled(shapes, space):
    """Each shape at each power of a rack of switches that carries any one of its switches."""
    for shape, (fill, racks) in product(shapes, enumerate(space.hall.fills)):
        if all(nameplate_watts(switch) <= racks.switch_watts for switch in shape.switches):
            yield replace(shape, fill=fill)


def _sorted_routes(shape, hall):
    return [route for tier in shape.link_types for route in sorted(routes_to(shape, hall, tier))]


def _may_crowd(shape, space):
    """Whether it has more links in all than one rack may have copper cables."""
    links = shape.nodes * shape.rails + shape.leaves * shape.leaf_uplinks + shape.spines * shape.spine_uplinks
    managers = shape.access.manager.per_plane if shape.access.manager else 0
    return (links + managers) * shape.planes > space.hall.racks.most_copper


def _emptier(shapes, space):
    """Each Clos with every smaller number of chassis in a rack, but those that shorten a route of the one before."""
    for shape in shapes:
        yield shape
        has_trunks = any(link_type.is_trunked for link_type in shape.link_types.values())
        # Emptier racks are in the design space only for the sake of trunks, PDUs and copper.
        if isinstance(shape, Joined) or not (has_trunks or space.spec.room.buy_racks or _may_crowd(shape, space)):
            continue
        routes = _sorted_routes(shape, space.hall)
        for chassis in range(min(space.spec.room.switches_per_rack, sum(shape.chassis.values())) - 1, 0, -1):
            emptier = replace(shape, chassis_per_rack=chassis)
            longer = _sorted_routes(emptier, space.hall)
            if all(new >= old for new, old in zip(longer, routes, strict=True)):
                routes = longer
                yield emptier


def _within_the_copper_limit(tables, shape, space):
    """Which runs get copper follows a rule, so it comes from the planner, as the racks do."""
    limit = CopperLimit(space.hall.racks.most_copper, counts_hosts=True)
    if _may_crowd(shape, space) and limit.may_bind(tables):
        return limit.applied(tables, racking_of(shape, space.hall))
    return tables


def _with_cores(pod, space):
    ratio, down = space.spec.rules.max_core_oversubscription, pod.spine_downlinks
    for core in space.hardware.uplinks(pod.spine, "core"):
        for set_size, links in _pairs(core.radix // pod.pods):
            for cores in takewhile(lambda n: _fits(pod.spine, down, core, n * links), count(1)):  # noqa: B023
                if pod.spines_per_pod % set_size == 0 and down * pod.spine.gbps <= ratio * cores * links * core.gbps:
                    yield replace(
                        pod, tiers=3, core=core, spines_per_set=set_size, cores_per_set=cores, links_per_core=links
                    )


def _has_a_port(shape, per_plane, uplinks):
    """For an appliance, on the last group's leaves. It shares no cage with links that pass panels or shuffles."""
    links = (shape.nodes - (shape.groups - 1) * shape.nodes_per_group) * shape.rails_per_leaf
    links += -links % shape.leaf.upper.links if shape.leaf.plant else 0
    return _fits(shape.leaf, links + ceil(per_plane / shape.leaves_per_group), shape.spine, uplinks)


def _is_managed(shape):
    access = shape.access
    if access.manager:
        return _has_a_port(shape, access.manager.per_plane, shape.leaf_uplinks)
    return not access.software or access.software.kind != "embedded" or any(s.subnet_manager for s in shape.switches)


def _survives_a_switch(shape):
    leaves, spines = shape.leaves_per_group > shape.leaf.switch.chips, shape.groups == 1
    spines = spines or shape.spines_per_pod > shape.spine.switch.chips
    return leaves and spines and (not shape.core or shape.cores > shape.core.switch.chips)


def _is_wanted(shape, scenario, catalog):
    fabric, system = scenario.fabric, catalog.systems[scenario.cluster.system]
    if shape.tiers == 3 and shape.groups_per_pod * shape.nodes_per_group % system.nodes_per_unit:
        return False
    if fabric.support == "reference":
        (design,) = catalog.references.values()
        sizes = shape.nodes_per_group, shape.rails_per_leaf, shape.rails
        if sizes != (design.nodes_per_group, 1, system.nics_per_node):
            return False
        if any(switch.id not in design.switches for switch in shape.switches):
            return False
    return _is_managed(shape) and (not fabric.redundant or _survives_a_switch(shape))


def _is_supported(cabling, link_type, stage, scenario, catalog):
    level, medium, cable = scenario.fabric.support, cabling.medium, catalog.cables[cabling.cable]
    top, below = link_type.switch.vendor, link_type.lower.host
    if level == "reference" and stage != "manager":
        (design,) = catalog.references.values()
        is_listed = {medium.lower_module, medium.upper_module} <= {None, *design.modules}
        if not (is_listed and (cable.is_fibre or cable.family in design.cable_families)):
            return False
    copper = None if cable.is_fibre else cable.id
    plugs = [(each, top, False) for each in (medium.upper_module, copper)]
    plugs += [(each, *below) for each in (medium.lower_module, copper)]
    plugs += [(cabling.guest_module, catalog.nics["nic-a"].vendor, True)]
    with_lists = {maker for each in catalog.modules.values() for maker in (each.vendor, *each.listed_by)}
    for part, maker, is_nic in ((catalog.parts[name], *host) for name, *host in plugs if name):
        makers = {part.vendor, *part.listed_by}
        if level == "orderable":
            is_merchant = all(switch.vendor != part.vendor for switch in catalog.switches.values())
            takes = is_merchant or maker in makers or (is_nic and top in makers)
        else:
            takes = maker in makers or (is_nic and maker not in with_lists and top in makers)
        if not takes or (part.availability == "unconfirmed" and "unconfirmed" not in scenario.fabric.include):
            return False
    return True


def every_bill(scenario, catalog, offers):
    """The part ids, and for every plan in the design space a row of installed quantities."""
    anyones = edited(catalog, **{name: {"vendor": "Generic"} for name in (*catalog.modules, *catalog.cables)})
    loosest = changed(scenario, {"fabric.support": "orderable", "fabric.include": ["unconfirmed"]})
    space = spaces_of(resolve(loosest, anyones), anyones, Quotes(offers=offers))[0]
    ids = sorted(catalog.parts)

    @cache
    def row(parts):
        parts = space.costs.with_services(dict(parts))
        return tuple(parts[Lot(part)] for part in ids)

    @cache
    def menu_of(load, stage, route):
        ways = cablings(load, route, space.costs)
        return tuple(each.lots for each in ways if _is_supported(each, load.link_type, stage, scenario, catalog))

    def is_allowed(shape):
        limit = catalog.technologies[shape.leaf.switch.technology].max_addresses or np.inf
        managers = shape.access.manager.per_plane if shape.access.manager else 0
        addresses = shape.nodes * shape.rails + shape.leaves + shape.spines + shape.cores + managers
        return (
            scenario.fabric.tiers in (None, shape.tiers)
            and shape.tiers <= scenario.limits.max_tiers
            and addresses <= limit
            and _is_wanted(shape, scenario, catalog)
        )

    found = set()
    shapes = filter(is_allowed, _filled(chain(joined_shapes(space, scenario.fabric), _shapes(space)), space))
    for shape in _emptier(shapes, space):
        if built := with_plant(shape, with_links_across(shape, space.hall), space):
            tables, beside = built
            menus = [
                menu_of(table.loads[load], table.stage, route)
                for table in _within_the_copper_limit(list(tables), shape, space)
                for load, route in zip(table.load_index, table.route_m, strict=True)
            ]
            found.add(
                (
                    row(tuple(sum(space.families[0].fixed_by_tier(shape).values(), by_phase([beside])).items())),
                    tuple(sorted(menus)),
                )
            )
        if len(found) > MOST_PLANS // 100:
            raise UnsatisfiedAssumption

    bills = [np.zeros((0, len(ids)), dtype=int)]
    for fixed, menus in sorted(found):
        if sum(map(len, bills)) > MOST_PLANS:
            raise UnsatisfiedAssumption
        sums = np.array([fixed])
        for menu in menus if all(menus) else ():
            sums = (sums[:, None] + np.array([row(parts) for parts in menu])).reshape(-1, len(ids))
            sums = sums[np.unique(sums @ _fingerprint(len(ids)), return_index=True)[1]]
        bills += [sums] if all(menus) else []
    bills = np.concatenate(bills)
    if "paperwork" in ids:
        bills[:, ids.index("paperwork")] = (bills[:, [part not in catalog.services for part in ids]] > 0).sum(axis=1)
    return ids, bills


def _fingerprint(size):
    return np.random.default_rng(0).integers(1, 2**50, size)


def by_the_pack(part, needed):
    return -(-needed // part.pack_size) * part.pack_size * part.price_usd


def paid_for(offer, part, units):
    """Infinite for an order that the offer does not allow."""
    if units == 0:
        return 0
    too_many = offer.stock is not None and units > offer.stock
    if units < offer.breaks[0][0] or units % (offer.pack_size or part.pack_size) or too_many:
        return np.inf

    def price(of):
        return [offer.breaks[0].price, *(price for first, price in offer.breaks if first <= of)][-1]

    return sum(map(price, range(1, units + 1))) if offer.incremental else units * price(units)


def on_quotes(offers, owned=None, second_source=()):
    """A ``spend`` that tries every split of an order. ``second_source`` are parts of which 20% must come from another."""

    def spend(part, needed):
        needed = np.maximum(0, needed - (owned or {}).get(part.id, 0))
        own = [offer for offer in offers if offer.part == part.id]
        if not own:
            return np.where(needed > 0, np.inf, 0) if part.id in second_source else by_the_pack(part, needed)
        sizes = range(max(needed.max(initial=0), *(offer.breaks[-1][0] for offer in own)) + 6)
        units = np.array(np.meshgrid(*[sizes] * len(own))).reshape(len(own), -1)
        paid = sum(
            np.array([paid_for(offer, part, size) for size in sizes])[row]
            for offer, row in zip(own, units, strict=True)
        )
        total = units.sum(axis=0)
        covers = np.minimum(total, 5 * (total - units.max(axis=0))) if part.id in second_source else total
        return np.array([paid[covers >= need].min(initial=np.inf) for need in sizes])[needed]

    return spend


def every_plan(scenario, catalog, spend=by_the_pack, offers=()):
    """Arrays of ``tco``, ``capex``, ``power`` and ``switches``, with an entry for every plan.

    ``offers`` only decide which longer cables are in the design space.
    """
    return figures_of(scenario, catalog, *every_bill(scenario, catalog, offers), spend)


def _kind(catalog, name):
    tables = {"switch": catalog.switches, "transceiver": catalog.modules, "cable": catalog.cables, "nic": catalog.nics}
    return next((kind for kind, rows in tables.items() if name in rows), "")


def _annuity(finance):
    return sum((1 + finance.discount_rate) ** -year for year in range(1, finance.years + 1))


def spares_for(scenario, catalog, name, units):
    kind = _kind(catalog, name)
    top, bottom = Fraction(str(getattr(scenario.finance.spares, kind, 0))).as_integer_ratio()
    if kind != "switch":
        return -(-top * units // bottom)
    nearest = (2 * top * units + bottom) // (2 * bottom)
    first_at = scenario.finance.spares.first_switch_at
    if top and first_at:
        return np.maximum(nearest, units >= first_at)
    return nearest


def upkeep_of(scenario, catalog, name):
    """The present value of a part's support and failures, for each unit of money that it cost."""
    finance, kind = scenario.finance, _kind(catalog, name)
    upkeep = finance.support_rate * (kind == "switch" or name in catalog.managers)
    upkeep += finance.failure_rate * (kind == "transceiver" or getattr(catalog.parts[name], "kind", "") == "aec")
    return upkeep * _annuity(finance)


def _lease_premium(finance):
    """What a lease adds for each unit of capex, at the lower of its rate and the discount rate, after tax."""
    if not (term := finance.lease.years):
        return 0.0
    growth, ages = 1 + finance.lease.rate, np.arange(finance.years + 1)
    owed = np.clip((growth**term - growth**ages) / (growth**term - 1), 0, None) * (ages < finance.years)
    paid = owed[:-1] - owed[1:] + owed[:-1] * finance.lease.rate * (1 - finance.tax_rate)
    return paid @ (1 + min(finance.lease.rate, finance.discount_rate) * (1 - finance.tax_rate)) ** -ages[1:] - 1


def figures_of(scenario, catalog, ids, bills, spend):
    """The ``tco`` is that of buying, by which the design is chosen. A ``lease`` comes on top."""
    finance = scenario.finance
    worth, life = (1 + finance.discount_rate) ** -np.arange(31.0), min(finance.depreciation_years, finance.years)
    shield = (
        worth[1 : life + 1].sum() / finance.depreciation_years + (1 - life / finance.depreciation_years) * worth[life]
    )
    figures = {name: np.zeros(len(bills)) for name in ("tco", "capex", "power", "switches")}
    cannot_be_bought = np.zeros(len(bills), dtype=bool)
    for units, name in zip(bills.T, ids, strict=True):
        part, kind = catalog.parts[name], _kind(catalog, name)
        paid = spend(part, units + spares_for(scenario, catalog, name, units))
        # An infinite price would turn into NaN below, which compares as neither more nor less.
        cannot_be_bought |= np.isinf(paid)
        paid = np.where(np.isinf(paid), 0, paid)
        watts = units * (part.base_w if kind == "switch" else getattr(part, "typical_w", 0))
        figures["capex"] += paid
        figures["power"] += watts
        figures["switches"] += units * (kind == "switch")
        energy = _annuity(finance) * watts * 8.76 * finance.pue * finance.electricity_price
        running = paid * upkeep_of(scenario, catalog, name) + energy
        sale = paid * finance.residual_value * (name not in catalog.services) * worth[finance.years]
        figures["tco"] += paid * (1 - finance.tax_rate * shield) + (running - sale) * (1 - finance.tax_rate)
    figures["lease"] = figures["capex"] * _lease_premium(finance)
    assert all(np.isfinite(values).all() for values in figures.values())
    for name in ("tco", "capex"):
        figures[name][cannot_be_bought] = np.inf
    return figures
