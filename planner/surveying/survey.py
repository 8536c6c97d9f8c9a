"""A survey: the structure of a standing fabric, counted and checked."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import get_args

from planner.inputs.catalog.tables import Catalog, load_catalog
from planner.results.survey import Survey, SurveyedGroup, SurveyedHost, SurveyedSwitch, SurveyedTier
from planner.surveying import oddities
from planner.surveying.findings import findings_of
from planner.surveying.graph import switch_graph, switches_by_host
from planner.surveying.loads import SwitchLoad, loads_of, oversubscription, unlinked_ports
from planner.surveying.rails import Rails, rails_of
from planner.surveying.reading import read_dump, structure_of
from planner.surveying.structure import Structure, Tier
from planner.surveying.uplinks import Uplinks, uplinks_of


def survey(dump: str | PathLike[str], *more: str | PathLike[str], catalog: Catalog | None = None) -> Survey:
    """What a standing fabric is, and what is wrong with it. ``more`` are UFM's systems, or inventories of cables."""
    catalog = catalog or load_catalog()
    structure = structure_of(read_dump([Path(path) for path in (dump, *more)], catalog), catalog)
    return survey_of(structure, catalog, Path(dump).name)


def survey_of(structure: Structure, catalog: Catalog, file: str) -> Survey:
    dump = structure.dump
    graph, hosts, loads = switch_graph(dump), switches_by_host(dump), loads_of(structure, catalog)
    uplinks, rails = uplinks_of(structure, graph), rails_of(structure, hosts)
    switches = tuple(_switches(structure, catalog, loads, uplinks, rails))
    for switch in switches:
        graph.nodes[switch.key].update(name=switch.name, tier=switch.tier, model=switch.model)
    counts, nodes = Counter(structure.tiers.values()), set(structure.nodes)
    tiers = {
        tier: _tier(tier, [each for each in switches if each.tier == tier], loads)
        for tier in get_args(Tier)
        if counts[tier]
    }
    host_links = sum(link.a.device not in graph for link in dump.links)
    remarks = chain(
        dump.remarks,
        oddities.of_wiring(structure, uplinks, rails),
        oddities.of_links(structure, loads),
        oddities.of_switches(structure, loads),
        oddities.of_hosts(structure, hosts),
    )
    return Survey(
        file=file,
        dump_format=dump.format,
        switches=len(switches),
        leaves=counts["leaf"],
        spines=counts["spine"],
        cores=counts["core"],
        other_switches=counts["other"],
        hosts=len(hosts),
        adapters=len(dump.devices) - len(switches),
        host_links=host_links,
        switch_links=len(dump.links) - host_links,
        nodes=len(nodes),
        planes=len(set(structure.planes.values())),
        rails=structure.rails,
        models=_models(switches),
        speeds=dict(Counter(link.gbps for link in dump.links if link.gbps).most_common()),
        free_ports=_sum_of_known(each.free_ports for each in switches),
        oversubscription=tiers["leaf"].oversubscription if "leaf" in tiers else None,
        tiers=tuple(tiers.values()),
        findings=findings_of(remarks),
        groups=tuple(
            SurveyedGroup(plane=group.plane + 1, leaves=group.leaves, nodes=count)
            for group, count in zip(structure.groups, rails.node_counts, strict=True)
        ),
        switch_list=switches,
        host_list=tuple(
            SurveyedHost(
                name=host,
                is_node=host in nodes,
                links=len(own),
                switches=tuple(dict.fromkeys(dump.names[key] for _, key in own)),
            )
            for host, own in hosts.items()
        ),
        graph=graph,
        dump=dump,
    )


def _switches(
    structure: Structure, catalog: Catalog, loads: Mapping[str, SwitchLoad], uplinks: Uplinks, rails: Rails
) -> Iterator[SurveyedSwitch]:
    seats = {
        leaf: (number, rail)
        for number, group in enumerate(structure.groups, 1)
        for rail, leaf in enumerate(group.leaves, 1)
    }
    missing = Counter[str | None](leaf for _, leaf in rails.missing)
    for lower, upper, links in uplinks.missing:
        missing.update({lower: links, upper: links})
    for key, load in loads.items():
        device, model = structure.dump.devices[key], structure.models.get(key)
        unlinked = unlinked_ports(load, device, catalog.switches.get(model or ""))
        group, rail = seats.get(key, (None, None))
        yield SurveyedSwitch(
            key=key,
            name=structure.dump.names[key],
            tier=structure.tiers[key],
            model=model or device.model,
            plane=structure.planes[key] + 1,
            group=group,
            rail=rail,
            rack=device.rack,
            host_links=len(load.hosts),
            downlinks=len(load.down),
            uplinks=len(load.up),
            other_links=len(load.other),
            missing_links=missing[key],
            unlinked_ports=unlinked,
            free_ports=unlinked and max(0, unlinked - missing[key] - uplinks.awaited[key]),
            oversubscription=oversubscription([load]),
        )


def _tier(tier: str, switches: Sequence[SurveyedSwitch], loads: Mapping[str, SwitchLoad]) -> SurveyedTier:
    overall = oversubscription(loads[each.key] for each in switches)
    # A switch with no uplink has no ratio of its own, but is in the tier's.
    ratios = [ratio for ratio in (overall, *(each.oversubscription for each in switches)) if ratio is not None]
    return SurveyedTier(
        tier=tier,
        switches=len(switches),
        models=_models(switches),
        downlinks=sum(each.host_links + each.downlinks for each in switches),
        uplinks=sum(each.uplinks for each in switches),
        unlinked_ports=_sum_of_known(each.unlinked_ports for each in switches),
        free_ports=_sum_of_known(each.free_ports for each in switches),
        oversubscription=overall,
        worst_oversubscription=max(ratios, default=None),
    )


def _models(switches: Iterable[SurveyedSwitch]) -> dict[str, int]:
    return dict(Counter(each.model or "unknown" for each in switches).most_common())


def _sum_of_known(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
