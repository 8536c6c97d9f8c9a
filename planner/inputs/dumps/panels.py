"""Follows cables through patch panels, so that a link runs from device to device."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from planner.inputs.dumps.cable_rows import CableList, CableRow
from planner.inputs.dumps.dump import Remark
from planner.inputs.dumps.roles import OWN_PORT, kind_named, port_kind

_FACE = re.compile(r"(?<![a-z])(?:(front|fp|f)|rear|back|rp|r|b)(?![a-z])", re.IGNORECASE)
_FACE_IN_FULL = re.compile(r"(?<![a-z])(front|rear|back)(?![a-z])", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,9}")
# A panel and a place on it, which is the same from the front and from the rear.
_Position = tuple[str, tuple[int, ...] | str]


def through_panels(cables: CableList) -> CableList:
    """A path that ends at a panel is left out with a remark."""
    panels = _panels(cables)
    if not panels:
        return cables
    direct = [row for row in cables.rows if row.a_device not in panels and row.b_device not in panels]
    cords = _once(row for row in cables.rows if row.a_device in panels or row.b_device in panels)
    ways = _Ways(cords, panels)
    links, remarks, done = [], [], set[CableRow]()
    for cord in (turned for row in cords for turned in (row, row.turned())):
        if cord.a_device in panels or cord in done:
            continue
        path = ways.path_from(cord)
        if path[-1].b_device in panels:
            remarks.append(Remark("ends-at-a-panel", _link(path).describe()))
        else:
            done.add(path[-1].turned())
            links.append(_link(path))
    remarks += [Remark("panels", name) for name in panels]
    return cables._replace(rows=direct + links, remarks=(*cables.remarks, *remarks))


def _once(rows: Iterable[CableRow]) -> list[CableRow]:
    """Some lists have each cable from both of its ends."""
    return list({frozenset(row.ends): row for row in rows}.values())


def _panels(cables: CableList) -> dict[str, None]:
    """A panel is said to be one, has a front and a rear, or has two cables at most of its ports."""
    if all(row.stage for row in cables.rows):
        return {}
    ports = defaultdict[str, list[str]](list)
    for row in _once(cables.rows):
        ports[row.a_device].append(row.a_port)
        ports[row.b_device].append(row.b_port)

    def is_panel(name: str) -> bool:
        own = ports[name]
        if name in cables.kinds:
            return cables.kinds[name] == "panel"
        if any(port_kind(port) == "host" or OWN_PORT.search(port) for port in own):
            return False
        if kind := kind_named(name):
            return kind == "panel" and not any(port_kind(port) == "switch" and port[0].isalpha() for port in own)
        if any(map(port_kind, own)):
            return False
        passages = Counter(_position(name, port) for port in own)
        is_passed = 2 * list(passages.values()).count(2) > len(passages) > 1
        return is_passed or all(map(_FACE_IN_FULL.search, own))

    return dict.fromkeys(filter(is_panel, ports))


def _position(panel: str, port: str) -> _Position:
    place = _FACE.sub("", port)
    return panel, tuple(map(int, _NUMBER.findall(place))) or place.strip().casefold()


def _is_rear(port: str) -> bool:
    return bool((face := _FACE.search(port)) and not face[1])


class _Ways:
    """The cables at each place of each panel, turned so that they lead away from it."""

    def __init__(self, cords: Sequence[CableRow], panels: Mapping[str, None]) -> None:
        self._panels = panels
        self._at = defaultdict[_Position, list[CableRow]](list)
        leaving = defaultdict[str, list[CableRow]](list)
        for cord in (turned for row in cords for turned in (row, row.turned())):
            if cord.a_device in panels:
                leaving[cord.a_device].append(cord)
        # The cassettes, whose rear ports each carry several front ones, with their trunks.
        self._trunks: dict[str, list[CableRow]] = {}
        for panel, own in leaving.items():
            rear = [cord for cord in own if _is_rear(cord.a_port)]
            if rear and len(own) - len(rear) >= 2 * len(rear) and all(cord.b_device in panels for cord in rear):
                self._trunks[panel] = rear
            for cord in own:
                self._at[_position(panel, cord.a_port)].append(cord)

    def path_from(self, cord: CableRow) -> list[CableRow]:
        path = [cord]
        while path[-1].b_device in self._panels and (more := self._onward(path[-1])) and more[-1] not in path:
            path += more
        return path

    def _onward(self, cord: CableRow) -> list[CableRow]:
        panel, place = _position(cord.b_device, cord.b_port)
        if not (trunks := self._trunks.get(panel)):
            others = [other for other in self._at[panel, place] if other != cord.turned()]
            return others if len(others) == 1 else []
        # A list does not say which trunk carries which front port. That does not matter where all run straight across.
        far = trunks[0].b_device
        if _is_rear(cord.b_port) or any(_position(far, each.a_port) != _position(*each.ends[1]) for each in trunks):
            return []
        others = [other for other in self._at[far, place] if not _is_rear(other.a_port)]
        return [trunks[0], *others] if len(others) == 1 else []


def _link(path: Sequence[CableRow]) -> CableRow:
    """The link has the length of the whole path, and so is of no one part."""
    first, last = path[0], path[-1]
    lengths = [cord.length_m for cord in path if cord.length_m]
    return first._replace(
        b_device=last.b_device,
        b_port=last.b_port,
        b_model=last.b_model,
        b_rack=last.b_rack,
        b_module=last.b_module,
        gbps=first.gbps or last.gbps,
        cable="",
        length_m=round(sum(lengths), 3) if len(lengths) == len(path) else None,
        stage=next((cord.stage for cord in path if cord.stage), ""),
    )
