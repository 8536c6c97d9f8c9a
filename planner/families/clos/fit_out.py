"""A whole Clos in its hall: its runs under the limit on copper, and the plant, racks and PDUs that it needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from planner.costing.lots import Lot, by_phase
from planner.counting import ceil_div
from planner.families.clos.copper import CopperLimit
from planner.families.clos.plant import Counted, PlantCounter
from planner.families.clos.racking import ROLES, Racking, racking_of
from planner.families.clos.room import FEEDS
from planner.families.clos.shape import Clos
from planner.families.runs import RunTable
from planner.hall.interface import Hall, Metres, row_and_slot
from planner.hardware.offered import Hardware
from planner.hardware.plant import Plant
from planner.inputs.catalog.parts import Manager, Switch, nameplate_watts
from planner.results.design import Housed, StagePlant, Trunks
from planner.results.link_inventory import Stage

_STAGES: dict[str, Stage] = {"leaf": "node_leaf", "spine": "leaf_spine", "core": "spine_core"}


def _whole_pdus(loads: NDArray[np.float64]) -> int:
    return int(np.maximum(1, np.ceil(loads - 1e-9)).sum())


class FitOut:
    def __init__(self, shape: Clos, tables: Sequence[RunTable], hardware: Hardware, hall: Hall) -> None:
        self._shape, self._tables, self._hardware, self._hall = shape, tables, hardware, hall
        self._plants = {tier: link_type.plant for tier, link_type in shape.link_types.items() if link_type.plant}

    @cached_property
    def racking(self) -> Racking:
        return racking_of(self._shape, self._hall)

    @property
    def is_possible(self) -> bool:
        fits = all(np.isfinite(table.route_m).all() for table in self._tables)
        return fits and all(all(own) for own in self._counted.values())

    def _routes(self, tier: str) -> Metres:
        siting = self._shape.sited(self._hall)
        if tier == "core":
            return siting.spine_routes(self._shape.core_racks(self._hall))
        pods = [np.tile(pod.node_routes if tier == "leaf" else pod.leaf_routes, count) for pod, count in siting.pods]
        return np.concatenate(pods)

    def _count(self, tier: str, plant: Plant, phase: Racking) -> Counted | None:
        meeting, nothing = phase.meeting(_STAGES[tier]), Counted(Counter(), Counter(), Counter(), 0.0)
        return PlantCounter(meeting, plant, self._hall).count(self._routes(tier)) if meeting else nothing

    @cached_property
    def _counted(self) -> dict[str, list[Counted | None]]:
        """What is installed in each phase, by the tier above it."""
        plants = self._plants.items()
        return {tier: [self._count(tier, plant, phase) for phase in self.racking.phases] for tier, plant in plants}

    def _standing(self, tier: str) -> list[Counted]:
        return list(filter(None, self._counted[tier]))

    def run_tables(self, copper: CopperLimit) -> list[RunTable]:
        patches = {_STAGES[tier]: self._standing(tier)[-1].longest_patch_m for tier in self._plants}
        tables = [
            table._replace(loads=[load._replace(patch_m=patches[table.stage]) for load in table.loads])
            if table.stage in patches
            else table
            for table in self._tables
        ]
        return copper.applied(tables, self.racking) if copper.may_bind(tables) else tables

    def with_lots(self, fixed: dict[str, Counter[Lot]]) -> dict[str, Counter[Lot]]:
        own = {tier: fixed[tier] + by_phase([each.parts for each in self._standing(tier)]) for tier in self._plants}
        if self._hardware.rack_and_pdu:
            own["racks"] = by_phase(list(map(self._racks_and_pdus, self.racking.phases)))
        return fixed | own

    @property
    def has_parts_to_save(self) -> bool:
        """Whether emptier racks might need fewer of the parts that are rounded up in each: trunks and PDUs."""
        if any(plant.trunking for plant in self._plants.values()):
            return True
        if not self._hardware.rack_and_pdu:
            return False
        loads = self._pdu_loads(self.racking)
        return bool(_whole_pdus(loads) > max(len(loads), np.ceil(loads.sum() - 1e-9)))

    def _taken(self, racking: Racking) -> NDArray[np.float64]:
        """A row for each rack: the units and the watts of its switches and appliances."""
        counts, shape = racking.held[1], self._shape
        taken = np.zeros((len(counts), 2))
        boxes: dict[str, Switch | Manager] = {tier: link_type.switch for tier, link_type in shape.link_types.items()}
        boxes |= {"manager": shape.access.manager} if shape.access.manager else {}
        for role, box in boxes.items():
            holds = box.chips if isinstance(box, Switch) else 1
            taken += np.outer(ceil_div(counts[:, ROLES.index(role)], holds), [box.rack_units, nameplate_watts(box)])
        return taken

    def _pdu_loads(self, racking: Racking) -> NDArray[np.float64]:
        """What each rack without nodes draws, as a multiple of what one PDU carries."""
        assert self._hardware.rack_and_pdu
        _, pdu = self._hardware.rack_and_pdu
        watts: NDArray[np.float64] = self._taken(racking)[racking.held[1][:, 0] == 0, 1]
        return watts / 1000 / pdu.kva

    def _racks_and_pdus(self, racking: Racking) -> Counter[str]:
        assert self._hardware.rack_and_pdu
        rack, pdu = self._hardware.rack_and_pdu
        loads = self._pdu_loads(racking)
        return +Counter({rack.id: len(loads), pdu.id: FEEDS * _whole_pdus(loads)})

    def plant(self) -> Iterator[StagePlant]:
        """Housings take the units that their rack has free, and the rest are mounted above it."""
        if not self._plants:
            return
        (spots, counts), system, room = self.racking.held, self._hardware.system, self._hardware.spec.room
        of_nodes = ceil_div(counts[:, 0], system.nodes_per_unit) * system.rack_units
        units = (
            np.where(of_nodes, room.rack_units - of_nodes, self._hall.racks.switch_units)
            - self._taken(self.racking)[:, 0]
        )
        free = defaultdict(int, zip(spots.tolist(), units.astype(np.int64).tolist(), strict=True))
        for tier, plant in self._plants.items():
            trunks, housings = list[Trunks](), list[Housed]()
            nothing = Counted(Counter(), Counter(), Counter(), 0.0)
            for phase, (before, now) in enumerate(pairwise([nothing, *self._standing(tier)]), 1):
                for (lower, upper, part), count in (now.trunks - before.trunks).items():
                    trunks.append(Trunks(*row_and_slot(lower), *row_and_slot(upper), part, count, phase))
                for (spot, part), count in (now.housings - before.housings).items():
                    height = self._hardware.catalog.fittings[part].rack_units
                    inside = min(count, free[spot] // height)
                    free[spot] -= inside * height
                    housings.append(Housed(*row_and_slot(spot), part, inside, count - inside, phase))
            bought = self._standing(tier)[-1].parts
            yield StagePlant(
                stage=_STAGES[tier],
                cords=tuple(cord for _, cord in plant.cords if bought[cord]),
                panel=plant.trunking.panel.id if plant.trunking else None,
                cassette=plant.shuffling.cassette.id if plant.shuffling else None,
                trunks=tuple(trunks),
                housings=tuple(housings),
            )
