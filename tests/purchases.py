"""Seeded whole purchases: the buyer's hall, the other networks and three quotes, with growth, trunks or order terms.

``python -m tests.purchases SEED FOLDER`` writes one. The suppliers and their prices are made up.
"""

import csv
import json
import math
import sys
from collections import Counter
from itertools import accumulate
from pathlib import Path
from random import Random

import planner
from planner.inputs.scenario.floor import rack_name
from planner.inputs.scenario.schema import Scenario

# The GPUs that a rack holds at the usual power.
_SYSTEMS = {"hgx-h200": 32, "dgx-h100": 32, "hgx-b200": 24, "dgx-b200": 24, "hgx-b300": 16, "gb300-nvl72": 72}
# The share of the parts that each supplier quotes.
_SUPPLIERS = {"A": 1.0, "B": 0.85, "C": 0.55}


def _hall(rng, racks):
    """With room for half as many racks again, and four network positions in the middle of each row."""
    slots = rng.choice([20, 24, 28])
    rows = max(3, math.ceil(racks * rng.uniform(1.3, 1.9) / (slots - 4)))
    network = [rack_name(row, slot) for row in range(rows) for slot in range(slots // 2 - 2, slots // 2 + 2)]
    return {"rows": rows, "racks_per_row": slots, "network_racks": network}


def scenario_of(rng):
    system = rng.choice(sorted(_SYSTEMS))
    is_racks = system == "gb300-nvl72"
    gpus = 576 * rng.choice([2, 4, 8, 16]) if is_racks else 128 * rng.choice([3, 4, 6, 8, 12, 16, 24, 32])
    keys = {
        "cluster": {"system": system, "gpus": gpus},
        "networks": ["converged", "management"] if is_racks else ["front-end", "storage", "management"],
        "site": _hall(rng, gpus / _SYSTEMS[system]),
    }
    if rng.random() < 0.4:
        keys["cluster"]["phases"] = [{"gpus": gpus // 2, "year": 0}, {"gpus": gpus, "year": 1}]
    elif rng.random() < 0.4:
        keys["site"] |= {"cabling": {"leaf_spine": "structured"}, "buy_racks": True}
    if rng.random() < 0.3:
        keys["workload"] = "training"
    return keys


def small_purchase(rng):
    """The keys of a first purchase, and two later sizes that its hall has room for."""
    system = rng.choice(sorted(_SYSTEMS))
    is_racks = system == "gb300-nvl72"
    unit = 72 if is_racks else 32
    gpus = unit * rng.randint(3, 7)
    second = gpus + unit * rng.randint(1, 4)
    third = second + unit * rng.randint(1, 4)
    beside = ["converged"] if is_racks else rng.sample(["front-end", "storage"], rng.randint(0, 2))
    keys = {
        "cluster": {"system": system, "gpus": gpus},
        "fabric": {"tiers": 2, "technologies": [rng.choice(["infiniband", "ethernet"])]},
        "networks": [*beside, "management"],
        "site": _hall(rng, 4 + third / _SYSTEMS[system]) | {"buy_racks": rng.random() < 0.4},
    }
    if rng.random() < 0.5:
        keys["site"]["cabling"] = rng.choice(["structured", {"leaf_spine": "structured"}, {"node_leaf": "structured"}])
    if system in ("hgx-b300", "gb300-nvl72") and keys["fabric"]["technologies"] == ["ethernet"]:
        # Four planes pass shuffles.
        keys["fabric"]["planes"] = rng.choice([2, 4, 4])
    return keys, (second, third)


def placed_purchase(rng):
    """The keys of a first purchase with its leaves pinned, and two later clusters. Most have two systems that grow."""
    systems = rng.sample(["dgx-h100", "dgx-b200", "hgx-h200"], rng.choice([1, 2, 2]))
    placement = rng.choice(["top-of-rack", "middle-of-group", "beside-spines", "network-racks"])
    sizes = [list(accumulate(8 * rng.randint(3, 9) for _ in range(3))) for _ in systems]
    clusters = [
        {"blocks": [{"system": system, "gpus": gpus} for system, gpus in zip(systems, step, strict=True)]}
        for step in zip(*sizes, strict=True)
    ]
    management = {"nic": "bmc-1g", "pdus_per_node_rack": 3}
    management |= {"buy_nics": rng.random() < 0.5, "redundancy": rng.choice([1, 2, 3])}
    keys = {
        "cluster": clusters[0],
        "fabric": {"tiers": 2, "technologies": ["infiniband"], "rail_optimized": False, "leaf_placement": placement},
        "networks": {"management": management},
        "site": _hall(rng, 60) | {"buy_racks": rng.random() < 0.4},
    }
    if rng.random() < 0.5:
        keys["site"]["cabling"] = rng.choice(["structured", {"leaf_spine": "structured"}, {"node_leaf": "structured"}])
    return keys, clusters[1:]


def purchase_on_sites(rng):
    """The keys of a first purchase on two sites, and the sites that each of two extensions lists. One may be new."""
    system = rng.choice(["dgx-h100", "hgx-h200", "hgx-b300"])
    gpus = {name: 32 * rng.randint(2, 5) for name in ("North", "South")}
    halls = {name: _hall(rng, 40) if rng.random() < 0.7 else {} for name in (*gpus, "East")}
    technology = rng.choice(["infiniband", "ethernet"])
    distance = rng.choice([300, 1500, "40 km"]) if technology == "ethernet" else 300
    keys = {
        "cluster": {"system": system},
        "fabric": {"tiers": 2, "technologies": [technology]},
        "networks": [*rng.sample(["front-end", "storage"], rng.randint(0, 1)), "management"],
        "sites": [{"name": name, "gpus": count} | halls[name] for name, count in gpus.items()],
        "scale_across": {"distance": distance, "bandwidth_per_gpu": rng.choice([10, 50])},
        "site": {"cabling": rng.choice(["point-to-point", "structured"]), "buy_racks": rng.random() < 0.3},
    }
    later = []
    for _ in range(2):
        listed = []
        for name in rng.sample(sorted(halls), rng.randint(1, 2)):
            hall = {} if name in gpus else halls[name]
            gpus[name] = gpus.get(name, 32) + 32 * rng.randint(1, 3)
            listed.append({"name": name, "gpus": gpus[name]} | hall)
        later.append(listed)
    return keys, later


def write_quotes(rng, plan, folder):
    """For the parts of a plan and of its alternatives, with breaks, packs and limited stock. Gives the files' names."""
    needs = Counter()
    for line in plan.lines:
        if line.is_part and line.category != "installation":
            needs[line.id] += line.ordered
    needs = {part: units for alternative in plan.rivals for part, units in alternative.ordered.items()} | needs
    for supplier, coverage in _SUPPLIERS.items():
        rows = [["Supplier", "Catalog ID", "Min Qty", "Unit Price", "Pack Size", "Stock"]]
        for part, units in needs.items():
            if rng.random() < coverage:
                price = plan.parts.parts[part].price_usd * rng.uniform(0.8, 1.1)
                pack = 1 if part in plan.parts.switches or part in plan.parts.services else rng.choice([1, 1, 4, 10])
                stock = round(units * rng.uniform(0.3, 1.2)) if supplier == "C" else ""
                rows.append([supplier, part, 1, f"{price:.2f}", pack, stock])
                rows.append(
                    [supplier, part, 2 + round(units * rng.uniform(0.2, 1.1)), f"{price * 0.93:.2f}", pack, stock]
                )
        with Path(folder, f"{supplier}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return [f"{supplier}.csv" for supplier in _SUPPLIERS]


def order_terms(rng, capex):
    suppliers = {name: {"fees": {"Freight": round(capex * rng.uniform(0.001, 0.01))}} for name in _SUPPLIERS}
    suppliers[rng.choice("AB")]["order_discount"] = {"rate": "4%", "above": round(capex * rng.uniform(0.2, 0.7))}
    return {"purchasing": {"suppliers": suppliers}, "limits": {"suppliers": rng.choice([2, 3])}}


def write_purchase(seed, folder):
    """Gives the scenario's path. One in three has fees, a discount and a limit on suppliers."""
    rng = Random(seed)
    keys = scenario_of(rng)
    first = planner.plan(Scenario(**keys))
    keys["prices"] = write_quotes(rng, first, folder)
    if seed % 3 == 0:
        keys |= order_terms(rng, first.totals.capex)
    (path := Path(folder, "scenario.yaml")).write_text(json.dumps(keys))
    return path


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    print(write_purchase(int(sys.argv[1]), sys.argv[2]))
