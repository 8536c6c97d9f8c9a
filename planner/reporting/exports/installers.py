"""What those who pull the cables work from: a label for each end, and the cables of each route."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from planner.results.inventory import Inventory


class _End(NamedTuple):
    device: str
    cage: str
    rack: str
    unit: int


class _Cable(NamedTuple):
    """``ports`` are by end, on side a and on side b. A splitter has an end for each leg."""

    network: str
    part: str
    length_m: float
    routes_m: list[float]
    ports: tuple[dict[_End, list[str]], dict[_End, list[str]]]


class _Piece(NamedTuple):
    """One link's way through one cable."""

    label: str
    part: str
    route_m: float
    a: tuple[_End, str]
    b: tuple[_End, str]


def _pieces(link: dict[str, Any], a: tuple[_End, str], b: tuple[_End, str]) -> Iterator[_Piece]:
    """A panel goes by its trunk."""
    route, trunk, shuffle = link["route_m"], link.get("trunk_label"), link.get("shuffle_label")
    if not (trunk or shuffle):
        yield _Piece(link["cable_label"], link["cable"], route, a, b)
        return
    leg = f"leg {link['trunk_leg']}"
    near, far = (_End(f"panel of {trunk}", "", rack, 0) for rack in (a[0].rack, link["via_rack"]))
    into = out_of = far, leg
    if shuffle:
        box = _End(f"shuffle {shuffle}", "", link["via_rack"], 0)
        into, out_of = (box, f"in {link['shuffle_input']}"), (box, f"out {link['shuffle_output']}")
    yield _Piece(link["cable_label"], link["cable"], 0.0 if trunk else route, a, (near, leg) if trunk else into)
    if trunk:
        yield _Piece(trunk, link["trunk"], route, (near, ""), (into[0], f"{into[1]} ({leg})" if shuffle else ""))
    yield _Piece(link["patch_label"], link["patch"], 0.0, out_of, b)


def _cables(inventory: Inventory) -> dict[str, _Cable]:
    cables, parts = dict[str, _Cable](), inventory.plan.parts.parts
    for links in filter(len, inventory.links(only_new=True)):
        sides = []
        for side in "ab":
            columns = (links[f"{side}_{name}"].tolist() for name in ("device", "cage", "rack"))
            ends = map(_End, *columns, inventory.devices_at(links, side)["unit"].tolist())
            sides.append(zip(ends, links[f"{side}_port"].tolist(), strict=True))
        facts = [name for name in links if not str(name).startswith(("a_", "b_"))]
        for values, a, b in zip(zip(*(links[name].tolist() for name in facts), strict=True), *sides, strict=True):
            link: dict[str, Any] = dict(zip(map(str, facts), values, strict=True))
            for label, part, route, *own_ends in _pieces(link, a, b):
                length = link["length_m"] if label == link["cable_label"] else getattr(parts[part], "length_m", 0.0)
                cable = cables.setdefault(label, _Cable(link["network"], part, length, [], ({}, {})))
                cable.routes_m.append(route)
                for ports, (end, port) in zip(cable.ports, own_ends, strict=True):
                    if port not in (known := ports.setdefault(end, [])):
                        known.append(port)
    return dict(sorted(cables.items()))


def _place(end: _End, ports: list[str]) -> str:
    return " ".join(filter(None, (end.rack, f"U{end.unit}" * bool(end.unit), end.device, "+".join(ports))))


def _labels(label: str, cable: _Cable) -> Iterator[tuple[str, str, str, str, str, float]]:
    lower, upper = ([_place(*end) for end in side.items()] for side in cable.ports)
    for letter, here, there in (("A", lower, upper), ("B", upper, lower)):
        for leg, place in enumerate(here, 1):
            yield (
                label,
                f"{letter}{leg}" if len(here) > 1 else letter,
                place,
                " | ".join(there),
                cable.part,
                cable.length_m,
            )


def label_sheet(inventory: Inventory) -> pd.DataFrame:
    rows = (row for label, cable in _cables(inventory).items() for row in _labels(label, cable))
    return pd.DataFrame(rows, columns=["cable_label", "end", "here", "there", "cable", "length_m"])


def pull_list(inventory: Inventory) -> pd.DataFrame:
    """From the upper end, where a splitter has its one plug."""
    routes = defaultdict[tuple[str, str, str, str, float], list[tuple[str, float]]](list)
    for label, cable in _cables(inventory).items():
        lower, upper = (" ".join(sorted({end.rack for end in side})) for side in cable.ports)
        routes[upper, lower, cable.network, cable.part, cable.length_m].append((label, max(cable.routes_m)))
    rows = (
        (*route, max(metres for _, metres in own) or None, len(own), " ".join(label for label, _ in own))
        for route, own in sorted(routes.items())
    )
    columns = ["from_rack", "to_rack", "network", "cable", "length_m", "route_m", "cables", "cable_labels"]
    return pd.DataFrame(rows, columns=columns)
