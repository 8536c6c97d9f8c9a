"""No back end: the one design of a cluster whose GPUs all reach each other without it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from planner.costing.bounds import PriceBounds
from planner.families.candidate import Candidate, RunCounts
from planner.families.interface import Branch, Family
from planner.hall.interface import Blocks, Hall, Siting, row_and_slot
from planner.hardware.offered import Hardware
from planner.inputs.catalog.parts import Switch
from planner.results.design import Design, Layout, Rack


class _NoSwitches:
    tiers = 0
    switches: tuple[Switch, ...] = ()
    rank: tuple[Any, ...] = ()


class StandaloneFamily(Family):
    def __init__(self, hardware: Hardware, hall: Hall, prices: PriceBounds) -> None:
        self._spec, self._hall, self._prices = hardware.spec, hall, prices

    def roots(self) -> Iterator[Branch]:
        if self._hall.racks.nodes_per_rack and np.isfinite(self._siting().pods[0][0].node_routes).all():
            candidate = Candidate(self, _NoSwitches(), {}, [], self._prices)
            yield Branch(candidate.shape, candidate.least, candidate=candidate)

    def describe(self, _: object) -> Design:
        spec = self._spec
        counts = (name for name, field in Design.model_fields.items() if field.annotation in (int, float))
        return Design.model_validate(
            dict.fromkeys(counts, 0)
            | {"name": spec.name, "network": spec.network, "site": spec.site, "system": spec.host.id}
            | {"nodes": spec.nodes, "gpus": spec.nodes * spec.host.gpus_per_node, "nodes_per_group": spec.nodes}
            | {"groups": 1, "pods": 1, "groups_per_pod": 1, "leaf_placement": "top-of-rack", "switches": {}}
            | {"technology": "", "technology_name": "", "nic": "", "manager": None, "manager_seat": None}
            | {"nics_per_node": 0, "support": spec.rules.support, "redundant": True}
        )

    def _siting(self) -> Siting:
        return self._hall.place(Blocks(self._spec.nodes, self._spec.nodes, 1, "middle-of-group", 0, 0))

    def lay_out(self, candidate: Candidate, runs: RunCounts) -> Layout:
        held = Counter(self._siting().places(0).nodes.tolist())
        return Layout(
            kits=(), stretches=(), racks=tuple(Rack(*row_and_slot(spot), count) for spot, count in held.items())
        )
