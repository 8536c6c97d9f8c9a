"""Which cages and lanes of a switch are in use, and what for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from planner.families.extension.cage_modes import CageModes
from planner.inputs.catalog.tables import Catalog
from planner.results.link_inventory import Link, Stage, Unit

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


def idle_legs(
    devices: Sequence[Unit], links: Iterable[Link], modes: CageModes, catalog: Catalog
) -> frozenset[tuple[int, int, int]]:
    """The ports on the spare legs of fibre splitters. No new link takes one, as it may not reach that far."""
    splitters = {cable.id: cable.legs for cable in catalog.cables.values() if cable.legs > 1}
    on_legs, used = set[tuple[int, int, int]](), set[tuple[int, int, int]]()
    for link in (link for link in links if link.cable in splitters):
        legs = splitters[link.cable]
        for device, cage, lane, module in (link.a, link.b):
            switch = catalog.switches.get(devices[device].model)
            if switch and module:
                per_connector = modes.links(switch, link.gbps, link.stage) // catalog.modules[module].connectors
                if per_connector >= legs:
                    first = lane // legs * legs
                    on_legs.update((device, cage, other) for other in range(first, first + legs))
                    used.add((device, cage, lane))
    return frozenset(on_legs - used)
