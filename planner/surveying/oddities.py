"""What is irregular in a fabric. Each remark is one subject of a finding."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from planner import phrases
from planner.inputs.dumps.dump import Remark
from planner.surveying.groups import Links, usual
from planner.surveying.loads import SwitchLoad
from planner.surveying.rails import Rails
from planner.surveying.structure import Structure
from planner.surveying.uplinks import Uplinks


def of_wiring(structure: Structure, uplinks: Uplinks, rails: Rails) -> Iterator[Remark]:
    names = structure.dump.names
    for code, gaps in (("missing-links", uplinks.missing), ("stray-links", uplinks.stray)):
        for lower, upper, links in gaps:
            yield from [Remark(code, f"{names[lower]} to {names[upper] if upper else 'the tier above'}")] * links
    for host, leaf in rails.missing:
        yield Remark("missing-host-links", f"{host} to {names[leaf]}")
    for host, adapter, switch, right in rails.misplaced:
        instead = f" instead of {names[right]}" if right else ""
        yield Remark("miscabled-rails", f"{host} {adapter} on {names[switch]}{instead}")
    for group in structure.groups:
        for rail in (rail for rail, leaf in enumerate(group.leaves, 1) if leaf is None):
            yield Remark("absent-leaf", f"rail {rail} of the group of {names[next(filter(None, group.leaves))]}")


def of_links(structure: Structure, loads: Mapping[str, SwitchLoad]) -> Iterator[Remark]:
    dump, tiers = structure.dump, structure.tiers
    for key, load in loads.items():
        # A link is held against its own switch's, since another block may be slower by design.
        for peers in (load.hosts, load.up, [link for link in load.other if link.a.device == key != link.b.device]):
            normal = usual((link.gbps for link in peers if link.gbps), 0)
            for link in peers:
                if link.gbps and link.gbps < normal:
                    speeds = f"{phrases.speed(link.gbps)} among {phrases.speed(normal)}"
                    yield Remark("slow-links", f"{dump.describe(link)} ({speeds})")
    for link in dump.links:
        if link.a.device == link.b.device:
            yield Remark("loops", dump.describe(link))
        elif tiers.get(link.a.device) == tiers[link.b.device] != "other":
            yield Remark("links-within-a-tier", dump.describe(link))


def of_switches(structure: Structure, loads: Mapping[str, SwitchLoad]) -> Iterator[Remark]:
    dump, tiers = structure.dump, structure.tiers
    filled = {key: len(loads[key].hosts) for key, tier in tiers.items() if tier == "leaf"}
    normal = usual((links for links in filled.values() for _ in range(links)), 0)
    for key, links in filled.items():
        if 2 * links <= normal:
            yield Remark("half-filled-leaves", f"{dump.names[key]} ({links} of the usual {normal})")
    for key, tier in tiers.items():
        if tier == "other":
            yield Remark("other-switches", dump.names[key])
        if key in structure.assumed_models:
            yield Remark("model-assumed", f"{dump.names[key]} as {structure.models[key]}")
        elif key not in structure.models:
            model = dump.devices[key].model
            yield Remark("model-unknown", dump.names[key] + f" ({model})" * (model not in dump.names[key]))
    firsts = {plane: key for key, plane in reversed(structure.planes.items())}
    for plane, switches in sorted(Counter(structure.planes.values()).items()) if len(firsts) > 1 else ():
        yield Remark(
            "separate-fabrics", f"that of {dump.names[firsts[plane]]} ({phrases.count(switches, 'switch', 'switches')})"
        )
    yield from _directors(structure)


def _directors(structure: Structure) -> Iterator[Remark]:
    """Chips that share a chassis with no link between them are separate switches."""
    devices, chips, inside = structure.dump.devices, defaultdict(list), Counter[str]()
    for key in structure.tiers:
        chips[devices[key].chassis].append(key)
    for link in structure.dump.links:
        if link.a.device != link.b.device and (chassis := devices[link.a.device].chassis):
            inside[chassis] += chassis == devices[link.b.device].chassis
    for chassis, links in (+inside).items():
        name = devices[chips[chassis][0]].name.partition("/")[0]
        yield Remark("directors", f"{name} ({len(chips[chassis])} chips, {phrases.count(links, 'internal link')})")


def of_hosts(structure: Structure, hosts: Mapping[str, Links]) -> Iterator[Remark]:
    dump, nodes = structure.dump, set(structure.nodes)
    for host, links in hosts.items():
        if host not in nodes:
            yield Remark("service-hosts", f"{host} ({phrases.count(len(links), 'link')})")
    for link in dump.links:
        if (adapter := dump.devices[link.a.device]).kind == "adapter":
            place = f"{dump.names[link.b.device]} port {link.b.port}"
            if not adapter.host:
                yield Remark("unnamed-adapters", place)
            if structure.tiers[link.b.device] == "spine":
                yield Remark("hosts-on-spines", f"{adapter.host or 'an unnamed adapter'} on {place}")
