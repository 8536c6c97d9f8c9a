"""Seeded purchases whose switches' ports follow special rules, each with two later clusters."""

from itertools import accumulate

KINDS = "scheduled", "odd cages", "ndr spines", "ndr leaves", "single switch"
_HDR_NODES = {"system": "hgx-h100", "bandwidth_per_gpu": "200G"}


def special_fabric(rng, kind):
    """The keys of the cluster without its size, and those of the fabric."""
    if kind == "scheduled":
        return {"system": rng.choice(["mi300x", "hgx-h200"])}, {"technologies": ["ethernet-scheduled"]}
    if kind == "odd cages":
        return {"system": "hgx-b300"}, {"switches": ["sn5610"], "planes": 8, "include": ["unconfirmed"]}
    if kind == "ndr spines":
        return _HDR_NODES, {"switches": ["qm8790", "qm9790"], "leaf_switch": "qm8790", "spine_switch": "qm9790"}
    if kind == "ndr leaves":
        return _HDR_NODES, {"switches": ["qm8790", "qm9790"], "spine_switch": "qm8790"}
    system = rng.choice(["dgx-h100", "hgx-h200", "hgx-b300"])
    fabric = {"switches": [rng.choice(["qm9790", "sn5610"])]}
    if system == "hgx-b300" and fabric["switches"] == ["sn5610"]:
        fabric["planes"] = rng.choice([2, 4])
    return {"system": system}, fabric


def special_purchase(rng, kind):
    cluster, fabric = special_fabric(rng, kind)
    fabric |= {"rail_optimized": rng.random() < 0.3, "max_oversubscription": rng.choice([1, 1, 2])}
    fabric["leaf_placement"] = "middle-of-group"
    first = rng.randint(5, 8) if kind == "single switch" else rng.randint(3, 20)
    sizes = list(accumulate([8 * first, 8 * rng.randint(2, 12), 8 * rng.randint(2, 12)]))
    clusters = [cluster | {"gpus": gpus} for gpus in sizes]
    networks = [*rng.sample(["front-end", "storage"], rng.randint(0, 1)), "management"]
    site = {"rows": 5, "racks_per_row": 14, "buy_racks": rng.random() < 0.4}
    site["network_racks"] = [f"R0{row}-00{slot}" for row in range(1, 6) for slot in (6, 7, 8, 9)]
    if kind == "ndr leaves":
        added = ({"system": "dgx-h100", "gpus": gpus - sizes[0]} for gpus in sizes[1:])
        clusters[1:] = [{"blocks": [clusters[0], block]} for block in added]
    # The catalog has nothing for scheduled uplinks, or for HDR links, that can pass a panel.
    stages = ["node_leaf", "leaf_spine"] if kind in ("odd cages", "single switch") else ["node_leaf"]
    if not kind.startswith("ndr") and rng.random() < 0.5:
        site["cabling"] = dict.fromkeys(rng.sample(stages, rng.randint(1, len(stages))), "structured")
    return {"cluster": clusters[0], "fabric": fabric, "networks": networks, "site": site}, clusters[1:]
