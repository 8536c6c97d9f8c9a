"""What those who pull the cables work from: a label for each end, and the cables of each route."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby, repeat
from operator import attrgetter
from typing import NamedTuple

import pandas as pd

from planner.wiring.inventory import Inventory


class _LabelledEnd(NamedTuple):
    """``place`` is the rack, the unit and the device as a label shows them."""

    place: str
    rack: str
    cage: str
    port: str


class _LabelledLink(NamedTuple):
    """The fields after its ends are columns of the list of links. Only a plan with plant has those with defaults."""

    a: _LabelledEnd
    b: _LabelledEnd
    network: str
    cable_label: str
    cable: str
    length_m: float
    route_m: float
    via_rack: str = ""
    trunk_label: str = ""
    trunk: str = ""
    trunk_leg: str = ""
    shuffle_label: str = ""
    shuffle_input: str = ""
    shuffle_output: str = ""
    patch_label: str = ""
    patch: str = ""


class _Piece(NamedTuple):
    """One link's way through one cable."""

    label: str
    network: str
    part: str
    length_m: float
    route_m: float
    a: _LabelledEnd
    b: _LabelledEnd


def _place(rack: str, unit: int, device: str) -> str:
    return " ".join(filter(None, (rack, f"U{unit}" if unit else "", device)))


def _links(inventory: Inventory, only_new: bool = True) -> Iterator[_LabelledLink]:
    units = inventory.devices["unit"].to_dict()
    place = cache(lambda rack, device: _place(rack, units[device], device))

    def ends(links: pd.DataFrame, side: str) -> Iterator[_LabelledEnd]:
        device, rack, cage, port = (links[f"{side}_{name}"].tolist() for name in ("device", "rack", "cage", "port"))
        # All links are held at once, and few names of cages and ports differ.
        return map(_LabelledEnd, map(place, rack, device), rack, map(sys.intern, cage), map(sys.intern, port))

    for links in inventory.links(only_new):
        facts = (links[name].tolist() if name in links else repeat("") for name in _LabelledLink._fields[2:])
        yield from map(_LabelledLink, ends(links, "a"), ends(links, "b"), *facts)


def _pieces(link: _LabelledLink, parts: Mapping[str, object]) -> list[_Piece]:
    """A panel goes by its trunk."""
    trunk = link.trunk_label
    shuffle = link.shuffle_label
    whole = _Piece(link.cable_label, link.network, link.cable, link.length_m, link.route_m, link.a, link.b)
    if not (trunk or shuffle):
        return [whole]

    def piece(label: str, part: str, route_m: float, a: _LabelledEnd, b: _LabelledEnd) -> _Piece:
        length_m = link.length_m if label == link.cable_label else getattr(parts[part], "length_m", 0.0)
        return _Piece(label, link.network, part, length_m, route_m, a, b)

    leg = f"leg {link.trunk_leg}"
    near, far = (
        _LabelledEnd(_place(rack, 0, f"panel of {trunk}"), rack, "", leg) for rack in (link.a.rack, link.via_rack)
    )
    into = out_of = far
    if shuffle:
        into = _LabelledEnd(
            _place(link.via_rack, 0, f"shuffle {shuffle}"), link.via_rack, "", f"in {link.shuffle_input}"
        )
        out_of = into._replace(port=f"out {link.shuffle_output}")
    patch = piece(link.patch_label, link.patch, 0.0, out_of, link.b)
    if not trunk:
        return [whole._replace(b=into), patch]
    trunk_end = into._replace(port=f"{into.port} ({leg})" if shuffle else "")
    return [
        whole._replace(route_m=0.0, b=near),
        piece(trunk, link.trunk, link.route_m, near._replace(port=""), trunk_end),
        patch,
    ]


def _cables(inventory: Inventory) -> Iterator[list[_Piece]]:
    """The pieces of each cable, in the order of the labels."""
    parts = inventory.plan.parts.parts
    label = attrgetter("label")
    pieces = sorted((piece for link in _links(inventory) for piece in _pieces(link, parts)), key=label)
    extended = [fabric for fabric in inventory.fabrics if fabric.design.before.nodes and fabric.view.layout.has_plant]
    if extended and inventory.earlier:
        # A new or moved link may pass a trunk, or a cord, that lies there already.
        old = (piece for link in _links(inventory.earlier, only_new=False) for piece in _pieces(link, parts))
        cords = set(map(_where, old))
        trunks = {trunk.label for fabric in extended for trunk in fabric.network.plant.existing().trunks}
        pieces = [piece for piece in pieces if piece.label not in trunks and _where(piece) not in cords]
    return (list(cable) for _, cable in groupby(pieces, label))


def _where(piece: _Piece) -> tuple[str, ...]:
    """A cord and where its plugs are: in a cage, or at a port of a panel or a shuffle."""
    return piece.label, piece.a.place, piece.a.cage or piece.a.port, piece.b.place, piece.b.cage or piece.b.port


def _plugs(ends: list[_LabelledEnd]) -> list[str]:
    """The place and the ports of each plug on one side of a cable. A splitter has a plug for each leg."""
    ports: dict[tuple[str, str], list[str]] = {}
    for end in dict.fromkeys(ends):
        ports.setdefault((end.place, end.cage), []).append(end.port)
    return [f"{place} {'+'.join(names)}" if names != [""] else place for (place, _), names in ports.items()]


def _labels(cable: list[_Piece]) -> Iterator[tuple[str, str, str, str, str, float]]:
    first = cable[0]
    lower = _plugs([piece.a for piece in cable])
    upper = _plugs([piece.b for piece in cable])
    for letter, here, there in (("A", lower, upper), ("B", upper, lower)):
        for leg, place in enumerate(here, 1):
            end = f"{letter}{leg}" if len(here) > 1 else letter
            yield first.label, end, place, " | ".join(there), first.part, first.length_m


def label_sheet(inventory: Inventory) -> pd.DataFrame:
    rows = (row for cable in _cables(inventory) for row in _labels(cable))
    return pd.DataFrame(rows, columns=["cable_label", "end", "here", "there", "cable", "length_m"])


def pull_list(inventory: Inventory) -> pd.DataFrame:
    """The list of cables to pull, each from the upper end, or from a splitter's one plug."""
    routes = defaultdict[tuple[str, str, str, str, float], list[tuple[str, float]]](list)
    for cable in _cables(inventory):
        first = cable[0]
        lower = " ".join(sorted({piece.a.rack for piece in cable}))
        upper = " ".join(sorted({piece.b.rack for piece in cable}))
        if len(cable) > 1 and len(_plugs([piece.b for piece in cable])) > 1 and cable[0].b.cage:
            upper, lower = lower, upper
        longest_m = max(piece.route_m for piece in cable)
        routes[upper, lower, first.network, first.part, first.length_m].append((first.label, longest_m))
    rows = (
        (*route, max(metres for _, metres in own) or None, len(own), " ".join(label for label, _ in own))
        for route, own in sorted(routes.items())
    )
    columns = ["from_rack", "to_rack", "network", "cable", "length_m", "route_m", "cables", "cable_labels"]
    return pd.DataFrame(rows, columns=columns)
