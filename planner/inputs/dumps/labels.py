"""The links in the planner's sheet of cable labels, which has a row for each plug."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from planner.inputs.dumps.cable_rows import CableRow

_PLUG = re.compile(r"(?:(.*?) )??(?:U\d+ )?(\S+) (\S+)")
_PANEL = re.compile(r"(?:.* )?panel of (\S+)(?: (leg .*))?")
_SHUFFLE = re.compile(r"(?:.* )?shuffle \S+ (in|out) ")


class Label(NamedTuple):
    """``end`` starts with A for the lower tier, and ``here`` reads like ``R01-005 U48 leaf01 p12s1+p12s2``."""

    cable_label: str
    end: str
    here: str
    cable: str
    length_m: float | None


class _Plug(NamedTuple):
    """One end of a cable. At a panel, the device is the trunk and the port is its leg."""

    device: str
    port: str
    rack: str
    is_panel: bool = False


def links_of_labels(labels: Iterable[Label]) -> list[CableRow]:
    """A ``ValueError`` says why the labels do not give the links."""
    cables = defaultdict[str, list[Label]](list)
    for label in dict.fromkeys(labels):
        cables[label.cable_label].append(label)
    rows = []
    cords, patches = defaultdict[_Plug, list[tuple[_Plug, Label]]](list), defaultdict[_Plug, list[_Plug]](list)
    for name, own in cables.items():
        own.sort(key=lambda label: (len(label.end), label.end))
        lower, upper = ([end for label in own if label.end[0] == side for end in _ends(label.here)] for side in "AB")
        if not lower and not upper:
            continue  # a trunk
        if len(lower) == 1 and lower[0].is_panel:
            lower *= len(upper)
        elif len(upper) == 1 and upper[0].is_panel:
            upper *= len(lower)
        if len(lower) != len(upper):
            raise ValueError(f"the ends of cable {name} do not pair up; the file is cut short or was changed")
        for a, b in zip(lower, upper, strict=True):
            if b.is_panel:
                cords[b].append((a, own[0]))
            elif a.is_panel:
                patches[a].append(b)
            else:
                rows.append(_row(a, b, own[0]))
    for leg in {**cords, **patches}:
        if len(cords[leg]) != len(patches[leg]):
            raise ValueError(f"the cords at {leg.port} of trunk {leg.device} do not pair up; give the export `links`")
        rows += [_row(a, b, label) for (a, label), b in zip(cords[leg], patches[leg], strict=True)]
    return rows


def _ends(here: str) -> list[_Plug]:
    if _SHUFFLE.match(here):
        raise ValueError("labels do not give the path of a link through a shuffle; give the export `links`")
    if panel := _PANEL.fullmatch(here):
        return [_Plug(panel[1], leg, "", True) for leg in panel[2].split("+")] if panel[2] else []
    if not (plug := _PLUG.fullmatch(here)):
        raise ValueError(f"'{here}' does not name a device and its port")
    return [_Plug(plug[2], port, plug[1] or "") for port in plug[3].split("+")]


def _row(a: _Plug, b: _Plug, label: Label) -> CableRow:
    row = CableRow(a.device, a.port, b.device, b.port, a_rack=a.rack, b_rack=b.rack)
    return row._replace(cable=label.cable, length_m=label.length_m, cable_label=label.cable_label)
