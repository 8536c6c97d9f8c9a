"""From the devices and links that a reader found to a dump."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from planner.inputs.dumps.dump import Dump, DumpDevice, DumpLink, Remark


def assemble(
    dump_format: str,
    devices: Mapping[str, DumpDevice | None],
    links: Iterable[DumpLink],
    remarks: Iterable[Remark] = (),
) -> Dump:
    """A device of ``None`` is left out with its links. A link may come twice, and either way round."""
    kept = {key: device for key, device in devices.items() if device}
    far_ends: dict[tuple[str, str], tuple[str, str]] = {}
    once: list[DumpLink] = []
    odd: list[tuple[str, DumpLink]] = []
    for link in links:
        near, far = link.a[:2], link.b[:2]
        if far_ends.get(near) == far or near[0] not in kept or far[0] not in kept:
            continue
        if near in far_ends or far in far_ends:
            odd.append(("port-used-twice", link))
            continue
        far_ends[near], far_ends[far] = far, near
        if kept[far[0]].kind == "switch":
            once.append(link)
        elif kept[near[0]].kind == "switch":
            once.append(DumpLink(link.b, link.a, *link[2:]))
        else:
            odd.append(("host-to-host", link))
    dump = Dump(dump_format, kept, once)
    left_out = {frozenset((link.a, link.b)): Remark(code, dump.describe(link)) for code, link in odd}
    return replace(dump, remarks=(*remarks, *left_out.values()))
