"""Scenario keys as people say them. Messages give the key in brackets, for those who will change it."""

import re

# The sections whose keys are clear without them.
_PLAIN_SECTION = re.compile(r"^(cluster|finance|purchasing(\.suppliers)?|site)\.")
_NAMES = {
    "cluster.gpus": "the GPU count",
    "cluster.bandwidth_per_gpu": "the bandwidth for each GPU",
    "cluster.nics_per_node": "the number of NICs in a node",
    "fabric.technologies": "the choice of technologies",
    "fabric.optics": "the choice of optics",
    "fabric.media": "the choice of cables",
    "fabric.vendors": "the choice of back-end makers",
    "fabric.switches": "the choice of switches",
    "fabric.support": "the level of support",
    "fabric.redundant": "the demand for redundancy",
    "fabric.mix_vendors": "the mixing of makers",
    "fabric.rail_optimized": "the rule of one rail on a leaf",
    "fabric.min_spines": "the least number of spines",
    "fabric.spare_leaf_ports": "the number of spare leaf ports",
    "fabric.manager": "the fabric manager",
    "fabric.tiers": "the number of tiers",
    "fabric.planes": "the number of planes",
    "fabric.nodes_per_group": "the size of a group",
    "fabric.rails_per_leaf": "the number of rails on a leaf",
    "fabric.groups_per_pod": "the size of a pod",
    "fabric.spines_per_pod": "the number of spines in a pod",
    "fabric.leaf_switch": "the leaf switch",
    "fabric.spine_switch": "the spine switch",
    "fabric.core_switch": "the core switch",
    "fabric.leaf_placement": "the place of the leaves",
    "fabric.uplink_speed": "the uplink speed",
    "limits.network_power": "the power budget",
    "limits.site_power": "the site's power limit",
    "limits.capex": "the capex budget",
    "limits.cluster_capex": "the cluster's budget",
    "limits.max_tiers": "the limit on tiers",
    "limits.switch_vendors": "the choice of switch makers",
    "limits.latency": "the latency limit",
    "limits.bandwidth_after_spine_failure": "the bandwidth to keep when a spine fails",
    "limits.lead_time": "the longest lead time",
    "limits.supplier_share": "the cap on one supplier's share",
    "limits.second_source": "the demand for a second source",
    "limits.suppliers": "the limit on the number of suppliers",
    "purchasing.need_by": "the day that the parts are needed",
    "purchasing.award_to": "the choice of suppliers",
    "purchasing.quoted_only": "the rule of quoted parts only",
    "purchasing.optics": "the rule of makers' own optics",
    "scale_across.distance": "the distance between sites",
    "scale_across.bandwidth_per_gpu": "the bandwidth between sites",
    "scale_across.leased": "the leasing of the span",
    "site.rack_power": "a rack's power",
    "site.rack_units": "a rack's height",
    "site.liquid_cooling": "liquid cooling",
    "site.airflow": "airflow",
    "site.switches_per_rack": "the limit on switches in a rack",
    "site.copper_per_rack": "the limit on copper cables in a rack",
    "site.cable_management": "the room for cable management",
    "site.buy_racks": "the buying of racks",
    "site.trunk_fibres": "the size of a trunk",
    "site.cabling.node_leaf": "the cabling from node to leaf",
    "site.cabling.leaf_spine": "the cabling from leaf to spine",
    "site.cabling.spine_core": "the cabling from spine to core",
    "site.route.node_leaf": "the route from node to leaf",
    "site.route.leaf_spine": "the route from leaf to spine",
    "site.route.spine_core": "the route from spine to core",
}
_SPELT = {"gpu": "GPU", "gpus": "GPUs", "nic": "NIC", "nics": "NICs", "pue": "PUE", "pdus": "PDUs", "ecmp": "ECMP"}
_SPELT |= {
    "max": "most",
    "min": "fewest",
    "node_leaf": "node to leaf",
    "leaf_spine": "leaf to spine",
    "spine_core": "spine to core",
}


def words(step: str) -> str:
    return _SPELT.get(step) or " ".join(_SPELT.get(word, word) for word in step.split("_"))


def in_words(key: str) -> str:
    """A key's name without the key, to start a sentence or a row. One that has no name is called by its steps."""
    steps = re.sub(r"s\.(\d+)\.", r" \1.", _PLAIN_SECTION.sub("", key)).split(".")  # phases.2 is phase 2
    text = _NAMES.get(key) or ": ".join(map(words, steps))
    return text[0].upper() + text[1:]


def named(key: str) -> str:
    return f"{_NAMES[key]} ({key})" if key in _NAMES else key


def opening(key: str) -> str:
    """At the start of a sentence."""
    words = named(key)
    return words[0].upper() + words[1:] if key in _NAMES else key
