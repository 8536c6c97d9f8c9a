"""What a survey's findings say."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from planner import phrases
from planner.inputs.dumps.dump import Remark
from planner.results.plan import Severity
from planner.results.survey import SurveyFinding


class Wording(NamedTuple):
    """What is so of one subject and of many, and what to do."""

    severity: Severity
    one: str
    many: str
    advice: str


# In the order in which they are said.
WORDINGS = {
    "absent-leaf": Wording(
        "warning",
        "leaf is absent",
        "leaves are absent",
        "Its nodes lack that rail. Check the switch's power and uplinks, and keep its spine ports for it.",
    ),
    "missing-links": Wording(
        "warning",
        "link between switches is missing",
        "links between switches are missing",
        "Switches that are wired alike have them. Check those cables and transceivers, and do not count their ports as free.",
    ),
    "missing-host-links": Wording(
        "warning",
        "link of a node is missing",
        "links of nodes are missing",
        "The other nodes of the group have them. Check those adapters and cables.",
    ),
    "miscabled-rails": Wording(
        "warning",
        "adapter is on the wrong leaf",
        "adapters are on the wrong leaf",
        "Traffic within a rail then crosses the spines. Move each cable to the leaf of its rail.",
    ),
    "stray-links": Wording(
        "warning",
        "uplink goes astray",
        "uplinks go astray",
        "Switches that are wired alike have no link there. Check the cabling plan, and move the upper end.",
    ),
    "slow-links": Wording(
        "warning",
        "link is slower than its peers",
        "links are slower than their peers",
        "A job runs at the pace of its slowest link. Reseat or replace the cable, unless the device is an older one.",
    ),
    "missing-lanes": Wording(
        "warning",
        "planarized port lacks a lane",
        "planarized ports lack lanes",
        "Clean and reseat the fibre, or replace the transceiver.",
    ),
    "could-be-faster": Wording(
        "warning",
        "link could be faster, says iblinkinfo",
        "links could be faster, says iblinkinfo",
        "Both ends can do more, so check the cable and the ports' settings.",
    ),
    "loops": Wording(
        "warning",
        "link loops back into its switch",
        "links loop back into their switches",
        "A loop carries no traffic. Unplug it to free two ports.",
    ),
    "port-used-twice": Wording(
        "warning",
        "link is left out, as its port has another",
        "links are left out, as their ports have others",
        "The first link of a port counts. Correct the list, or give one dump at a time.",
    ),
    "far-end-guessed": Wording(
        "warning",
        "link has a far end that is guessed",
        "links have far ends that are guessed",
        "Several nodes have the same LID and description. Run ibnetdiscover or iblinkinfo -l, which give GUIDs.",
    ),
    "unknown-systems": Wording(
        "warning",
        "device is not among UFM's systems",
        "devices are not among UFM's systems",
        "Their roles were inferred from their links. Give the JSON of /ufmRest/resources/systems as a second file.",
    ),
    "inventory-unmatched": Wording(
        "warning",
        "row of the inventory matches no link",
        "rows of the inventory match no link",
        "The link is down, is cabled otherwise, or goes by other names. Correct the row or the cable.",
    ),
    "rows-left-out": Wording(
        "warning",
        "row is left out",
        "rows are left out",
        "A link needs a device and an interface at each end. Several at one end must pair up with those at the other.",
    ),
    "far-end-unknown": Wording(
        "warning",
        "port is up but has no known far end",
        "ports are up but have no known far end",
        "Its peer did not answer, so the port only looks free. Check that device, and dump again.",
    ),
    "no-neighbour-table": Wording(
        "warning",
        "switch has no table of neighbours",
        "switches have no table of neighbours",
        "Only their links to the other switches are known. Add their tables, and check the names that the files give.",
    ),
    "shared-hostnames": Wording(
        "warning",
        "hostname has the same adapter several times",
        "hostnames have the same adapter several times",
        "Several hosts share such a name, so their adapters count as unnamed. Give each host its own name, and dump again.",
    ),
    "ends-at-a-panel": Wording(
        "warning",
        "path ends at a patch panel and is left out",
        "paths end at patch panels and are left out",
        "No cable goes on from that place, or the list does not say which. List such a link as one row.",
    ),
    "status-unknown": Wording(
        "warning",
        "cable has a status that is not known",
        "cables have a status that is not known",
        "They count as connected. Write Planned for a cable that is not laid.",
    ),
    "cells-unread": Wording(
        "warning",
        "cell is no speed or length",
        "cells are no speeds or lengths",
        "The links count without them. Write them like 400G and 3 m.",
    ),
    "unnamed-adapters": Wording(
        "warning",
        "adapter names no host",
        "adapters name no host",
        "Their hosts are not counted, and their rails are not checked. Set the node descriptions (rdma-ndd does), and dump again.",
    ),
    "planned-cables": Wording(
        "note",
        "planned cable is left out",
        "planned cables are left out",
        "Their status says that they are not connected. Change it for those that are.",
    ),
    "all-planned": Wording(
        "note",
        "list has only planned cables",
        "lists have only planned cables",
        "They are surveyed as if they were laid.",
    ),
    "management-links": Wording(
        "note",
        "management link is left out",
        "management links are left out",
        "They end at a BMC, a management or console port, or a switch that serves those.",
    ),
    "power-cords": Wording(
        "note",
        "power cord is left out",
        "power cords are left out",
        "Their type or their ports' names say what they are.",
    ),
    "other-links": Wording(
        "note",
        "NVLink cable is left out",
        "NVLink cables are left out",
        "A survey is of the network between nodes.",
    ),
    "sheets-left-out": Wording(
        "note",
        "sheet is left out",
        "sheets are left out",
        "If one lists cables, show it and head its columns a_device, a_port, b_device and b_port.",
    ),
    "panels": Wording(
        "note",
        "patch panel is passed through",
        "patch panels are passed through",
        "A front port is assumed to lead to the rear port of its number, or straight across a trunk.",
    ),
    "breakouts": Wording(
        "note",
        "cable is split into its legs",
        "cables are split into their legs",
        "The legs are paired in the order of the list, so check it before you move one.",
    ),
    "adapters-by-address": Wording(
        "note",
        "host gives only its adapters' addresses",
        "hosts give only their adapters' addresses",
        "Their rails cannot be checked. Have LLDP send the ports' names, or add the hosts' own tables.",
    ),
    "named-after-file": Wording(
        "note",
        "device is named after its file",
        "devices are named after their files",
        "The file does not say whose neighbours it lists. Rename it if that name is wrong.",
    ),
    "only-moves": Wording(
        "note",
        "file lists only the links that are touched",
        "files list only the links that are touched",
        "Existing links that stay are not in it. For the whole fabric, survey the plan.",
    ),
    "links-within-a-tier": Wording(
        "note",
        "link joins two switches of one tier",
        "links join switches of one tier",
        "Two joined switches are built so. In a larger fabric, check that the routing uses them.",
    ),
    "host-to-host": Wording(
        "note",
        "link between two hosts is left out",
        "links between hosts are left out",
        "If one end is a switch, give the planner's own columns, with a stage for each link.",
    ),
    "half-filled-leaves": Wording(
        "note",
        "leaf is at most half filled",
        "leaves are at most half filled",
        "A host that is off is not in a dump, so check before you plan on those ports.",
    ),
    "service-hosts": Wording(
        "note",
        "host is not wired like a GPU node",
        "hosts are not wired like GPU nodes",
        "They are assumed to be storage, management or service hosts. If one is a node, check its links.",
    ),
    "hosts-on-spines": Wording(
        "note",
        "host link is on a spine",
        "host links are on spines",
        "Move them to leaves before you add leaves that need those ports.",
    ),
    "other-switches": Wording(
        "note",
        "switch is in no tier",
        "switches are in no tier",
        "Such switches often serve management or storage. Check what they are for.",
    ),
    "directors": Wording(
        "note",
        "director is counted by its chips",
        "directors are counted by their chips",
        "Internal links have no cable, so plan no move of them.",
    ),
    "planarized": Wording(
        "note",
        "planarized switch is counted as one",
        "planarized switches are each counted as one",
        "The dump shows a chip for each lane of a port, so expect its own counts to be higher.",
    ),
    "separate-fabrics": Wording(
        "note",
        "fabric is separate",
        "fabrics have no link between their switches",
        "Planes and rail-only designs are built so. Otherwise, look for the links that should join them.",
    ),
    "model-assumed": Wording(
        "note",
        "switch's model is assumed from its chip",
        "switches' models are assumed from their chips",
        "The externally managed model is assumed, where there is one. An inventory with models overrides that.",
    ),
    "model-unknown": Wording(
        "note",
        "switch is of no model in the catalog",
        "switches are of no model in the catalog",
        "Give their models in an inventory, or add them in a catalog of your own.",
    ),
    "other-networks": Wording(
        "note",
        "part of the plan is left out",
        "parts of the plan are left out",
        "A survey is of the back end at the first site. For another part, give a list of only its links.",
    ),
    "systems-beside": Wording(
        "note",
        "file of UFM's systems was read from beside the links",
        "files of UFM's systems were read",
        "To use another, give it as a second file.",
    ),
}
_NAMED = 3


def findings_of(remarks: Iterable[Remark]) -> tuple[SurveyFinding, ...]:
    subjects = defaultdict[str, Counter[str]](Counter)
    for code, subject in remarks:
        subjects[code][subject] += 1
    return tuple(_finding(code, subjects[code]) for code in WORDINGS if code in subjects)


def _finding(code: str, counts: Counter[str]) -> SurveyFinding:
    severity, one, many, advice = WORDINGS[code]
    subjects = tuple(subject + f" ({count} links)" * (count > 1) for subject, count in counts.items())
    message = f"{phrases.count(counts.total(), one, many)}: {phrases.first_few(subjects, _NAMED)}. {advice}"
    return SurveyFinding(code=code, severity=severity, message=message, subjects=subjects)
