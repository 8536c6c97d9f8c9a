"""Settings as people say them. Messages, reports and the form all take a setting's one name from here.

Messages give a scenario key in brackets, for those who will change it.
"""

import re

from planner.errors import SettingProblem

# The sections whose keys are clear without them.
_PLAIN_SECTION = re.compile(r"^(cluster|finance|purchasing(\.suppliers)?|site)\.")
_NAMES = {
    "name": "the name of the option",
    "objective": "the objective",
    "prices": "the quotes",
    "baseline": "the approved plan",
    "cluster.system": "the GPU system",
    "fabric.include": "the kinds of part to also consider",
    "purchasing.owned": "the parts already owned",
    "purchasing.suppliers": "the suppliers' terms",
    "site.floor": "the floor sheet",
    "standing.files": "the files of the existing fabric",
    "standing.switch": "the model of the existing switches",
    "standing.speed": "the speed of the existing links",
    "workload.kind": "the kind of workload",
    "cluster.gpus": "the GPU count",
    "cluster.bandwidth_per_gpu": "the bandwidth for each GPU",
    "cluster.nics_per_node": "the number of NICs in a node",
    "fabric.technologies": "the choice of technologies",
    "fabric.optics": "the choice of optics",
    "fabric.media": "the choice of cables",
    "fabric.vendors": "the choice of back-end manufacturers",
    "fabric.switches": "the choice of switches",
    "fabric.support": "the level of support",
    "fabric.redundant": "the demand for redundancy",
    "fabric.mix_vendors": "the mixing of manufacturers",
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
    "limits.switch_vendors": "the choice of switch manufacturers",
    "limits.latency": "the latency limit",
    "limits.bandwidth_after_spine_failure": "the bandwidth to keep when a spine fails",
    "limits.lead_time": "the longest lead time",
    "limits.supplier_share": "the cap on one supplier's share",
    "limits.second_source": "the demand for a second source",
    "limits.suppliers": "the limit on the number of suppliers",
    "purchasing.need_by": "the day that the parts are needed",
    "purchasing.award_to": "the choice of suppliers",
    "purchasing.quoted_only": "the rule of quoted parts only",
    "purchasing.optics": "the rule of manufacturers' own optics",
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
SECTIONS = {
    "cluster": "Cluster, growth and blocks",
    "fabric": "Back-end fabric",
    "limits": "Limits",
    "networks": "Other networks",
    "site": "Hall and racks",
    "standing": "Existing fabric",
    "purchasing": "Purchasing",
    "finance": "Finance",
    "workload": "Workload",
    "performance": "Network performance",
    "sites": "Several sites",
    "scale_across": "Links between sites",
}
# The settings of a request that are no scenario key, and what a problem may point to. Any other is called by its words.
_REQUEST_TITLES = {
    "by": "Compare by",
    "name": "Your own names",
    "port_names": "Name ports as",
    "rivals": "The alternatives' parts",
    "whole": "What is quoted already",
    "prices": "Quotes",
    "quote_lines": "Quotes",
}
_SPELT = {"gpu": "GPU", "gpus": "GPUs", "nic": "NIC", "nics": "NICs", "pue": "PUE", "pdus": "PDUs", "ecmp": "ECMP"}
_SPELT |= {word: word.upper() for word in ("dac", "acc", "aec", "aoc", "pdu")}
_SPELT |= {
    "max": "most",
    "min": "fewest",
    "node_leaf": "node to leaf",
    "leaf_spine": "leaf to spine",
    "spine_core": "spine to core",
}


def words(step: str) -> str:
    return _SPELT.get(step) or " ".join(_SPELT.get(word, word) for word in step.split("_"))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def title(key: str) -> str:
    """A key's name as the label of its field. One that has no name is called by its steps within its section."""
    if key in _NAMES:
        return _capitalised(_NAMES[key].removeprefix("the "))
    section, *steps = key.split(".")
    if not steps:
        return SECTIONS.get(key, key)
    return _capitalised(": ".join(map(words, steps[1:] if section == "networks" and steps[1:] else steps)))


def title_of_value(word: str) -> str:
    """One of a setting's fixed choices, or a column of its rows."""
    return _capitalised(words(word))


def with_its_title(problem: str) -> str:
    if isinstance(problem, SettingProblem):
        return problem.calling_it(_REQUEST_TITLES.get(problem.setting) or _capitalised(words(problem.setting)))
    return problem


def in_words(key: str) -> str:
    """A key's name without the key, to start a sentence or a row. One that has no name is called by its steps."""
    steps = re.sub(r"s\.(\d+)\.", r" \1.", _PLAIN_SECTION.sub("", key)).split(".")  # phases.2 is phase 2
    return _capitalised(_NAMES.get(key) or ": ".join(map(words, steps)))


def named(key: str) -> str:
    return f"{_NAMES[key]} ({key})" if key in _NAMES else key


def opening(key: str) -> str:
    """A setting's name as it is written at the start of a sentence."""
    return _capitalised(named(key)) if key in _NAMES else key
