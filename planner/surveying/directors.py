"""A dump shows a director as its chips. No link between those has a cable, so an extension sees it as one switch."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from planner.inputs.dumps.dump import Dump, DumpDevice, DumpEnd, DumpLink, Remark
from planner.surveying.order import natural

# The end of a chip's name: its line card or spine card, and its place on that.
SLOT = re.compile(r"/([LS])\d+(/U\d+)?$")
NUMBERED = "director-numbered"


def with_whole_directors(dump: Dump) -> Dump:
    """The dump with one switch for each director, whose ports are those of the line cards that it has."""
    by_chassis = defaultdict[str, list[DumpDevice]](list)
    for chip in sorted((device for device in dump.devices.values() if device.chassis), key=lambda c: natural(c.name)):
        if chip.kind == "switch" and SLOT.search(chip.name):
            by_chassis[chip.chassis].append(chip)
    for chips in by_chassis.values():
        dump = _merged(dump, chips)
    return dump


def _merged(dump: Dump, chips: Sequence[DumpDevice]) -> Dump:
    keys = {chip.key for chip in chips}
    inside = [link for link in dump.links if {link.a.device, link.b.device} <= keys]
    outside = [link for link in dump.links if not {link.a.device, link.b.device} <= keys]
    cabled = set(_ports_of(outside, keys))
    ports = _front_ports(chips, set(_ports_of(inside, keys)), cabled)
    first = chips[0]
    director = first._replace(name=SLOT.sub("", first.name), ports=None, chassis="", chip="", fitted_cages=len(ports))
    cages = {port: cage for cage, port in enumerate(ports, 1)}

    def on_director(end: DumpEnd) -> DumpEnd:
        if end.device not in keys:
            return end
        return end._replace(device=director.key, port=f"p{cages[end.device, end.port]}s1")

    devices = {key: device for key, device in dump.devices.items() if key not in keys} | {director.key: director}
    links = [link._replace(a=on_director(link.a), b=on_director(link.b)) for link in outside]
    remark = Remark(NUMBERED, f"{director.name} ({_numbering(chips, ports)})")
    return replace(dump, devices=devices, links=links, remarks=(*dump.remarks, remark))


def _ports_of(links: Sequence[DumpLink], chips: set[str]) -> Iterator[tuple[str, str]]:
    return ((end.device, end.port) for link in links for end in (link.a, link.b) if end.device in chips)


def _front_ports(
    chips: Sequence[DumpDevice], internal: set[tuple[str, str]], cabled: set[tuple[str, str]]
) -> list[tuple[str, str]]:
    """The chips' ports that take cables, in order.

    Half the ports of a line chip lead to the spine cards. If fewer do, a dump does not tell the free ports on the front
    from those that lead to an empty slot, so only the cabled ones count.
    """
    line_chips = {chip.key for chip in chips if (slot := SLOT.search(chip.name)) and slot[1] == "L"}
    inward = {port for chip, port in internal if chip in line_chips}
    seen = [int(port) for _, port in internal | cabled if port.isdecimal()]
    count = chips[0].ports or max(seen, default=0)
    outward = {str(number) for number in range(1, count + 1)} - inward
    ports = set(cabled)
    if len(outward) <= len(inward):
        ports.update((chip, port) for chip in line_chips for port in outward)
    order = {chip.key: number for number, chip in enumerate(chips)}
    return sorted(ports, key=lambda port: (order[port[0]], natural(port[1])))


def _numbering(chips: Sequence[DumpDevice], ports: Sequence[tuple[str, str]]) -> str:
    """Says which chips' ports the cage numbers stand for, run by run."""
    slots = {chip.key: chip.name.removeprefix(SLOT.sub("", chip.name) + "/") for chip in chips}
    runs: list[list[tuple[int, str, str]]] = []
    for cage, (chip, port) in enumerate(ports, 1):
        follows = runs and port.isdecimal() and runs[-1][-1][1:] == (chip, str(int(port) - 1))
        if not follows:
            runs.append([])
        runs[-1].append((cage, chip, port))
    texts = []
    for (cage, chip, port), *others in runs:
        if others:
            texts.append(f"p{cage}-{others[-1][0]} = {slots[chip]} ports {port}-{others[-1][2]}")
        else:
            texts.append(f"p{cage} = {slots[chip]} port {port}")
    return ", ".join(texts)
