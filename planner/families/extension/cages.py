"""Which cages and lanes of a switch are in use, and what for."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from planner.results.link_inventory import Link, Stage

Port = tuple[int, int]


class CageUse(NamedTuple):
    """What a cage is used for. Only links of one use share a cage."""

    stage: Stage
    gbps: int
    module: str


class UsedCages(NamedTuple):
    uses: dict[int, CageUse]
    ports: set[Port]


def used_cages(links: Iterable[Link]) -> dict[int, UsedCages]:
    """The cages in use, by device. The ports of nodes are left out."""
    used = defaultdict[int, UsedCages](lambda: UsedCages({}, set()))

    def occupy(device: int, cage: int, lane: int, stage: Stage, gbps: int, module: str) -> None:
        uses, ports = used[device]
        ports.add((cage, lane))
        if cage not in uses:
            uses[cage] = CageUse(stage, gbps, module)

    for link in links:
        stage = "node_leaf" if link.stage == "manager" else link.stage
        if stage != "node_leaf":
            occupy(link.a_device, link.a_cage, link.a_lane, stage, link.gbps, link.a_module)
        occupy(link.b_device, link.b_cage, link.b_lane, stage, link.gbps, link.b_module)
    return dict(used)
