"""Small random catalogs and scenarios, tiny enough to search exhaustively."""

from itertools import product
from random import Random

from planner.inputs.catalog.parts import Fitting, LossBudget, Module, Reference
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.floor import rack_name
from planner.inputs.scenario.schema import Scenario
from tests.support import edited, offer

BOTH = "infiniband;ethernet"
STAGES = "node_leaf", "leaf_spine", "spine_core"


def _switch(rng, name):
    chips, cages, links = rng.choice([1, 1, 1, 2]), rng.choice([3, 4, 4, 5]), rng.choice([1, 2, 2])
    co_packaged = links == 1 and rng.random() < 0.3
    modes = [f"{chips * cages * links}x100@100"] + (
        [f"{chips * cages}x200@100"] if links == 2 and rng.random() < 0.4 else []
    )
    return {
        "id": name,
        "vendor": rng.choice(["A", "A", "B"]),
        "technology": rng.choice(["ethernet", "ethernet", "infiniband"]),
        "optics": "co-packaged" if co_packaged else "pluggable",
        "optic": "DR",
        "optic_reach_m": 100,
        "chips": chips,
        "cages": chips * cages,
        "cage_takes": "MPO" if co_packaged else "twin" if links == 2 else "single",
        "port_modes": modes,
        "rack_units": rng.choice([1, 2, 6]),
        "base_w": rng.randint(20, 120),
        "max_w": rng.choice([200, 900]),
        "price_usd": rng.choice([500, 1000, 1000, 3000]),
    }


def _modules(rng, name, optic, fibre, reach):
    for form, modes, connectors in (("single", "1x100", 1), ("twin", "2x100", 2), ("twin", "1x200", 1)):
        yield {
            "id": f"{name}-{modes}",
            "form_factor": form,
            "port_modes": modes,
            "host_lane_gbps": 100,
            "optic": optic,
            "optical_lane_gbps": 100,
            "fibre": fibre,
            "connector": "MPO",
            "connectors": connectors,
            "reach_m": reach,
            "protocols": BOTH,
            "typical_w": rng.randint(1, 20),
            "price_usd": rng.choice([40, 100, 100, 250]),
            "pack_size": rng.choice([1, 1, 4]),
        }


def _cables(rng, family, kind, lengths, ends=("MPO", "MPO"), legs=1, gbps=None):
    watts = rng.choice([0, 2, 12])
    for length in lengths:
        # Not always dearer when longer: real price lists are not, either.
        yield {
            "id": f"{family}-{length}m",
            "family": family,
            "kind": kind,
            "length_m": length,
            "end_a": ends[0],
            "end_b": ends[1],
            "legs": legs,
            "gbps": gbps,
            "lane_gbps": gbps and 100,
            "protocols": BOTH,
            "end_a_w": watts,
            "end_b_w": watts,
            "price_usd": rng.randint(5, 40) + length * (30 if gbps else 2),
        }


def toy_catalog(rng):
    modules = [*_modules(rng, "dr", "DR", "single-mode", 100), *_modules(rng, "sr", "SR", "multimode", 10)]
    cables = [*_cables(rng, "os2", "single-mode", [3, 10, 14, 60]), *_cables(rng, "om4", "multimode", [10])]
    direct = [(("single", "single"), 1, 100), (("twin", "single"), 2, 200), (("twin", "twin"), 1, 200)]
    for index, (ends, legs, gbps) in enumerate(direct):
        cables += _cables(rng, f"copper{index}", "aec", rng.choice([[], [2], [3], [2, 4]]), ends, legs, gbps)
    nics = [
        {"id": name, "cage_takes": "single", "ethernet_modes": "1x100@100", "infiniband_modes": "1x100@100"}
        | {"typical_w": rng.randint(5, 30), "price_usd": rng.choice([100, 300])}
        for name in ("nic-a", "nic-b")[: rng.choice([1, 1, 2])]
    ]
    system = {"id": "toy", "gpus_per_node": 2, "nics": [nic["id"] for nic in nics], "usual_nic_gbps": 100}
    system |= {"nics_per_node": rng.choice([1, 2]), "rack_units": rng.choice([10, 20, 48]), "max_kw": 10}
    manager = {"id": "boss", "technology": "infiniband", "per_plane": rng.choice([1, 2]), "adapters": "nic-a"}
    tables = {
        "technologies": [{"id": "ethernet"}, {"id": "infiniband", "max_addresses": rng.choice([14, 1000])}],
        "systems": [system],
        "switches": [_switch(rng, name) for name in ("switch-a", "switch-b")],
        "nics": nics,
        "modules": modules,
        "cables": cables,
        "managers": [
            manager | {"rack_units": 1, "typical_w": 30, "price_usd": 200},
            {"id": "daemon", "technology": "infiniband", "kind": "host", "typical_w": 0, "price_usd": 0},
        ],
        "networks": [
            {
                "id": "side",
                "ports_per_node": 1,
                "gbps": 100,
                "oversubscription": 2,
                "technologies": BOTH,
                "nics": "nic-a",
                "node_route_m": 9,
            }
        ],
        "services": [
            {"id": "labour", "category": "installation", "installs": "switch;aec", "price_usd": 10},
            {"id": "paperwork", "category": "installation", "installs": "line", "price_usd": 25},
        ],
    }
    return Catalog(**{name: {row["id"]: row for row in rows} for name, rows in tables.items()})


def toy_scenario(rng):
    return Scenario(
        objective=rng.choice(["tco", "tco", "capex", "power", "switches"]),
        cluster={"gpus": 2 * rng.randint(2, 6), "system": "toy"},
        fabric={
            "mix_vendors": rng.random() < 0.3,
            "rail_optimized": rng.random() < 0.6,
            "max_oversubscription": rng.choice([1, 1, 2]),
            "max_core_oversubscription": rng.choice([1, 2]),
            "min_spines": rng.choice([1, 2]),
            "spare_leaf_ports": rng.choice([0, 0, 1]),
            "tiers": rng.choice([None, None, None, 3]),
        },
        finance={
            "spares": {"switch": rng.choice([0, 0.1]), "transceiver": rng.choice([0.03, 0.2])},
            "electricity_price": 0.3,
        }
        | _terms(Random(sum(rng.getstate()[1]))),
    )


def _terms(rng):
    lease = {"years": rng.choice([3, 7]), "rate": "12%"} if rng.random() < 0.2 else {}
    return {"tax_rate": rng.choice([0, 0, 0.3]), "residual_value": rng.choice([0, 0, 0.4]), "lease": lease}


def with_buyers_choices(rng, scenario, catalog):
    """Makers' own parts, unconfirmed ones, a published design, managers, redundancy, fewer NICs and split racks."""
    changes = {name: {"vendor": rng.choice("AN")} for name in catalog.nics}
    brands = {}
    for part in (*catalog.modules.values(), *catalog.cables.values()):
        brand = {
            "vendor": rng.choice(["Generic", "Generic", "A", "B"]),
            "listed_by": rng.sample("ABN", rng.choice([0, 2, 3, 3])),
        }
        changes[part.id] = brands.setdefault(getattr(part, "family", part.id), brand)
        if part.id in catalog.modules:
            changes[part.id]["availability"] = rng.choice(["product", "product", "unconfirmed"])
    technology = rng.choice(["infiniband", "infiniband", "ethernet"])
    changes |= {name: {"technology": technology, "subnet_manager": rng.random() < 0.6} for name in catalog.switches}
    changes["daemon"] = {"kind": rng.choice(["host", "embedded"]), "max_adapters": rng.choice([None, 6])}
    keys = {
        "fabric.support": rng.choice(["orderable", "orderable", "vendor-supported", "reference"]),
        "fabric.manager": rng.choice([True, True, True, "appliance", changes["daemon"]["kind"]]),
        "fabric.leaf_placement": rng.choice(["middle-of-group", "beside-spines"]),
        "limits.max_tiers": rng.choice([2, 2, 3]),
        "fabric.redundant": catalog.systems["toy"].nics_per_node > 1 and rng.random() < 0.4,
        "fabric.tiers": None,
    }
    if keys["fabric.support"] == "reference":
        keys |= {"fabric.max_oversubscription": 1, "fabric.max_core_oversubscription": 1, "fabric.rail_optimized": True}
    if rng.random() < 0.4:
        keys["cluster.gpus"] = 12
        changes["toy"] = {"nodes_per_rack": 2, "splits_racks": rng.random() < 0.7, "rack_units": 48}
    elif catalog.systems["toy"].nics_per_node == 2 and rng.random() < 0.6:
        keys["cluster.bandwidth_per_gpu"] = 50
    design = Reference(
        id="published",
        systems="toy",
        switches=rng.sample(sorted(catalog.switches), rng.choice([1, 2])),
        modules=rng.sample(sorted(catalog.modules), 5),
        cable_families=["copper0", "copper2"],
        nodes_per_group=2,
    )
    catalog = edited(catalog, **changes).model_copy(update={"references": {design.id: design}})
    return changed(scenario, keys), catalog


def _fittings(rng):
    connection = {"connector": "MPO", "loss_db": 0.35}
    for fibre, length in product(("single-mode", "multimode"), (8, 12, 30)):
        trunk = {"kind": "trunk", "fibre": fibre, "connector": "MPO", "ports": 3, "fibres": 24, "length_m": length}
        yield f"trunk-{fibre}-{length}m", trunk
    yield "panel", connection | {"kind": "panel", "ports": rng.choice([2, 4])}
    yield "enclosure", {"kind": "enclosure", "slots": 2, "rack_units": 1}
    for ways in (2, 4):
        yield f"shuffle-{ways}", connection | {"kind": "shuffle", "fibre": "single-mode", "ports": 4, "ways": ways}
    yield "box", {"kind": "shuffle-box", "slots": 3, "rack_units": 1}
    yield "rack", {"kind": "rack", "rack_units": 48, "width_m": 0.6}
    yield "pdu", {"kind": "pdu", "ports": 8, "kva": rng.choice([1, 30])}


def _with_planes(rng, catalog):
    """NICs of two or four ports, switches that split as far, and modules with two or four links on a connector."""
    planes = rng.choice([2, 2, 4])
    modes = [f"{ports}x{200 // ports}@50" for ports in (1, planes)]
    changes = {name: {"cage_takes": "quad", "ethernet_modes": modes} for name in catalog.nics}
    for name, switch in catalog.switches.items():
        port_modes = [f"{switch.cages * links}x{200 // links}@50" for links in rng.choice([[planes], [1, planes]])]
        changes[name] = {
            "technology": "ethernet",
            "optics": "pluggable",
            "cage_takes": "quad",
            "port_modes": port_modes,
        }
    lanes = {"form_factor": "quad", "port_modes": "1x200;2x100;4x50", "host_lane_gbps": 50, "optical_lane_gbps": 50}
    dr = catalog.modules["dr-1x100"].model_dump(mode="json") | lanes
    modules = {
        f"quad-{count}": Module(**dr | {"id": f"quad-{count}", "connectors": count, "price_usd": rng.randint(40, 250)})
        for count in rng.choice([[1], [1], [1, 2]])
    }
    return edited(catalog, **changes).model_copy(update={"modules": modules}), rng.choice([None, planes, planes])


def with_a_hall(rng, scenario, catalog):
    """Walls, few switches in a rack, bought racks, trunks and planes: one or several of them."""
    extras, keys = rng.sample(["walls", "racks", "trunks", "planes"], rng.choice([1, 2, 3])), {"fabric.tiers": None}
    keys |= {"limits.max_tiers": rng.choice([2, 2, 3]), "cluster.gpus": min(10, scenario.cluster.gpus)}
    if "walls" in extras:
        rows, slots = rng.choice([(1, 14), (2, 5), (3, 4), (4, 4)])
        spots = rng.sample(list(product(range(rows), range(slots))), rng.choice([0, 2, 4]))
        keys |= {"site.rows": rows, "site.racks_per_row": slots}
        keys["site.network_racks"] = [rack_name(*spot) for spot in spots]
    if "racks" in extras:
        keys |= {"site.buy_racks": True, "site.switches_per_rack": rng.choice([1, 2, 16])}
    if "trunks" in extras:
        keys |= {f"site.cabling.{stage}": "structured" for stage in rng.sample(STAGES, rng.choice([1, 2, 3]))}
        keys |= {"site.trunk_fibres": 24, "site.spare_fibres": rng.choice([0, 0.1, 0.5])}
    if "planes" in extras:
        catalog, keys["fabric.planes"] = _with_planes(rng, catalog)
        keys["limits.max_tiers"] = 2
    fittings = {name: Fitting(id=name, price_usd=rng.randint(5, 150), **row) for name, row in _fittings(rng)}
    budget = LossBudget(id="dim", optic="DR", lane_gbps=100, reach_m=100, loss_db=rng.choice([0.72, 3]), db_per_km=1)
    return changed(scenario, keys), catalog.model_copy(update={"fittings": fittings, "budgets": {"dim": budget}})


def floor_sheet(path, rows, kw):
    """Writes a hall that has a letter for each position, and ``kw`` by row and slot where the power is not the site's."""
    words = {"C": "compute", "N": "network", "B": "blocked"}
    lines = ["Row," + ",".join(str(slot + 1) for slot in range(len(rows[0])))]
    for row, kinds in enumerate(rows):
        cells = [chr(ord("A") + row)]
        for slot, kind in enumerate(kinds):
            has_power = (row, slot) in kw and kind != "B"
            cells.append(f"{words[kind]} {kw[row, slot]} kW" if has_power else words[kind])
        lines.append(",".join(cells))
    path.write_text("\n".join(lines))
    return str(path)


def with_uneven_power(rng, scenario, catalog, path):
    """A small hall in which some positions carry only one or two of the switches."""
    rows, slots = rng.choice([(1, 14), (3, 4), (4, 4)])
    spots = list(product(range(rows), range(slots)))
    network = rng.sample(spots, rng.choice([0, 3, 4]))
    kinds = ["".join("N" if (row, slot) in network else "C" for slot in range(slots)) for row in range(rows)]
    kw = {spot: rng.choice([0.2, 0.9, 1.8]) for spot in spots if rng.random() < (0.7 if spot in network else 0.15)}
    keys = {"site.floor": floor_sheet(path, kinds, kw), "cluster.gpus": min(8, scenario.cluster.gpus)}
    return changed(scenario, keys | {"fabric.tiers": None, "limits.max_tiers": rng.choice([2, 2, 3])}), catalog


def toy_offers(rng, catalog):
    """Two or three suppliers for about half the parts, with every kind of term."""
    offers = []
    for part in catalog.parts.values():
        for supplier in "XYZ"[: rng.choice([0, 0, 0, 1, 2, 3])]:
            first = rng.choice([1, 1, 1, 3])
            prices = {first: round(part.price_usd * rng.uniform(0.5, 1.4))}
            for _ in range(rng.choice([0, 1, 2])):
                prices[max(prices) + rng.randint(1, 12)] = round(min(prices.values()) * rng.uniform(0.3, 1.05))
            terms = {
                "incremental": rng.random() < 0.3,
                "pack_size": rng.choice([None, None, 2, 5]),
                "stock": rng.choice([None, None, rng.randint(0, 20)]),
            }
            offers.append(offer(part.id, supplier, prices, **terms))
    return offers
