"""The user's inventory, laid over the links of a dump."""

from collections.abc import Iterator
from dataclasses import replace

from planner.inputs.catalog.tables import Catalog
from planner.inputs.dumps.cable_rows import CableList, CableRow
from planner.inputs.dumps.dump import Dump, DumpDevice, DumpEnd, DumpLink, Remark
from planner.surveying.models import models_of
from planner.surveying.ports import seat_of


def overlaid(dump: Dump, cables: CableList, catalog: Catalog) -> Dump:
    """A row must name a switch's port, in any of its spellings, and must not have another device at the far end."""
    finder = _Finder(dump, catalog)
    links, remarks = list(dump.links), [*dump.remarks, *cables.remarks]
    facts: dict[str, dict[str, str]] = {}
    for listed in cables.rows:
        if not (found := finder.link_of(listed)):
            remarks.append(Remark("inventory-unmatched", listed.describe()))
            continue
        index, row = found
        link = links[index]
        links[index] = DumpLink(
            link.a._replace(module=row.a_module or link.a.module),
            link.b._replace(module=row.b_module or link.b.module),
            link.gbps or row.gbps,
            row.cable or link.cable,
            row.length_m or link.length_m,
            row.cable_label or link.label,
        )
        for end, model, rack in ((link.a, row.a_model, row.a_rack), (link.b, row.b_model, row.b_rack)):
            told = {name: text for name, text in (("model", model), ("rack", rack)) if text}
            facts.setdefault(dump.devices[end.device].host or end.device, {}).update(told)

    def informed(device: DumpDevice) -> DumpDevice:
        told = facts.get(device.host or device.key, {})
        return device._replace(model=told.get("model", device.model), rack=told.get("rack", device.rack))

    return replace(
        dump, devices={key: informed(each) for key, each in dump.devices.items()}, links=links, remarks=tuple(remarks)
    )


def _short(name: str) -> str:
    """One list may have a name with its domain, and the other without."""
    return name.casefold() if name[:1].isdigit() else name.casefold().partition(".")[0]


class _Finder:
    def __init__(self, dump: Dump, catalog: Catalog) -> None:
        self.dump = dump
        self.switches = {key: catalog.switches[model] for key, model in models_of(dump, catalog)[0].items()}
        self.keys: dict[str, list[str]] = {}
        for key, device in dump.devices.items():
            for name in {_short(device.name), key.casefold()} if device.kind == "switch" else ():
                self.keys.setdefault(name, []).append(key)
        self.ends: dict[tuple[str, object], tuple[int, bool]] = {}
        self.speeds: dict[str, set[int]] = {}
        for index, link in enumerate(dump.links):
            for is_b, end in ((False, link.a), (True, link.b)):
                self.speeds.setdefault(end.device, set()).add(link.gbps or 0)
                for spelling in self._spellings(end, link.gbps or 0):
                    self.ends[end.device, spelling] = index, is_b

    def _spellings(self, end: DumpEnd, gbps: int) -> Iterator[object]:
        yield end.port.casefold()
        switch = self.switches.get(end.device)
        if switch and (seat := seat_of(end.port, self.dump.devices[end.device], switch, gbps)):
            yield seat, gbps

    def link_of(self, listed: CableRow) -> tuple[int, CableRow] | None:
        """The link's index, and the row turned as the link is."""
        for row in (listed, listed.turned()):
            for index, is_b in self._links_at(row.b_device, row.b_port):
                link = self.dump.links[index]
                if self._may_be(row.a_device, self.dump.devices[(link.a if is_b else link.b).device]):
                    return index, row if is_b else row.turned()
        return None

    def _links_at(self, name: str, port: str) -> Iterator[tuple[int, bool]]:
        if len(keys := self.keys.get(_short(name), [])) == 1:
            for gbps in sorted(self.speeds.get(keys[0], ())):
                spellings = self._spellings(DumpEnd(keys[0], port), gbps)
                yield from filter(None, (self.ends.get((keys[0], spelling)) for spelling in spellings))

    def _may_be(self, name: str, device: DumpDevice) -> bool:
        """A name that the dump does not have may be that of an unnamed adapter, or of a switch with a factory name."""
        short, own = _short(name), _short(device.host if device.kind == "adapter" else device.name)
        is_nameless = not own or len(self.keys.get(own, ())) > 1
        return short in (own, device.key.casefold()) or (is_nameless and short not in self.keys)
