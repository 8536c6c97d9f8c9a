"""A planarized switch is several chips, each with a lane of every port. It is bought and cabled as one."""

import re
from collections import Counter
from dataclasses import replace

from planner.inputs.catalog.tables import Catalog
from planner.inputs.dumps.dump import Dump, DumpDevice, DumpEnd, DumpLink, Remark
from planner.surveying.models import models_of, ports_of
from planner.surveying.order import natural


def merged(dump: Dump, catalog: Catalog) -> Dump:
    models, _ = models_of(dump, catalog)
    chips = [dump.devices[key] for key, model in models.items() if catalog.switches[model].planarized]
    firsts: dict[str, DumpDevice] = {}
    system_of = {
        chip.key: firsts.setdefault(chip.chassis, chip).key
        for chip in sorted(chips, key=lambda chip: (natural(chip.name), chip.key))
        if chip.chassis
    }
    if not system_of:
        return dump
    systems = {
        chip.key: chip._replace(
            name=re.sub(r"/U\d+$", "", chip.name), ports=ports_of(catalog.switches[models[chip.key]]), chassis=""
        )
        for chip in firsts.values()
    }
    lanes: dict[DumpEnd, list[DumpLink]] = {}
    for link in dump.links:
        a, b = (end._replace(device=system_of.get(end.device, end.device)) for end in (link.a, link.b))
        if a.device in systems and (b.device not in systems or a[:2] > b[:2]):
            a, b = b, a
        if b.device not in systems or not _is_internal(a, b, systems[b.device], dump):
            lanes.setdefault(b, []).append(link._replace(a=a, b=b))
    links = [
        min(own)._replace(gbps=sum(lane.gbps or 0 for lane in own) or None) if own[1:] else own[0]
        for own in lanes.values()
    ]
    linked = {link.a.device for link in links}
    devices = {
        key: systems.get(key, device)
        for key, device in dump.devices.items()
        if system_of.get(key, key) == key and (device.kind == "switch" or key in linked)
    }
    whole, planes = replace(dump, devices=devices, links=links), Counter(system_of.values())
    remarks = [Remark("planarized", whole.names[key]) for key in systems]
    remarks += [
        Remark("missing-lanes", f"{whole.describe(link)} ({len(own)} of {planes[link.b.device]})")
        for link, own in zip(links, lanes.values(), strict=True)
        if len(own) < planes[link.b.device] and _is_data_port(link.b, systems[link.b.device])
    ]
    return replace(whole, remarks=(*dump.remarks, *remarks))


def _is_data_port(end: DumpEnd, system: DumpDevice) -> bool:
    return not end.port.isdecimal() or int(end.port) <= (system.ports or 0)


def _is_internal(other: DumpEnd, own: DumpEnd, system: DumpDevice, dump: Dump) -> bool:
    """Past the data ports, only a link to another machine is real: that of a fabric manager."""
    far = dump.devices[other.device]
    return not _is_data_port(own, system) and (
        other.device == own.device or (far.kind == "adapter" and far.host in ("", system.name))
    )
