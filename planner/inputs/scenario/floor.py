"""The buyer's own hall: what each rack position is for, and where trays cross the aisles."""

import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from planner.inputs.fields import Frozen
from planner.inputs.text.typed import shown, tidy

MAX_SIDE = 500
MAX_POSITIONS = 20_000
COMPUTE, NETWORK, BLOCKED, TAKEN, NO_POSITION = "CNBT-"
# A row, and a slot along it. Both count from 0.
Spot = tuple[int, int]


def rack_name(row: int, slot: int) -> str:
    return f"R{row + 1:02}-{slot + 1:03}"


def rack_spot(name: str, rows: int, slots: int) -> Spot:
    if not (match := re.fullmatch(r"R? ?(\d{1,4}) ?[-\u2010-\u2014] ?(\d{1,4})", tidy(name).upper())):
        raise ValueError(f"network_racks: {shown(name)} is not a position; write row 2, rack 12 as R02-012")
    row, slot = int(match[1]) - 1, int(match[2]) - 1
    if not (0 <= row < rows and 0 <= slot < slots):
        raise ValueError(
            f"network_racks: {shown(name)} is outside the hall, which ends at {rack_name(rows - 1, slots - 1)}"
        )
    return row, slot


class Floor(Frozen):
    kinds: Annotated[tuple[str, ...], Field(min_length=1), "For each row, a letter for each position"]
    names: Annotated[tuple[tuple[str, ...], ...], "For each row, its racks' names"] = ()
    kw: Annotated[tuple[tuple[float, ...], ...], "For each row, its racks' power, or 0 for the site's"] = ()
    crossings: Annotated[tuple[tuple[int, ...], ...], "For each aisle, the slots at which a tray crosses it"] = ()
    occupied: Annotated[tuple[Spot, ...], "The row and slot of each rack of the plan that is extended"] = ()

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        grids = [grid for grid in (self.kinds, self.names, self.kw) if grid]
        is_even = all(len(grid) == self.rows and all(len(row) == self.slots for row in grid) for grid in grids)
        is_crossed = all(own and 0 <= min(own) <= max(own) < self.slots for own in self.crossings)
        if not (is_even and is_crossed and len(self.crossings) in (0, self.rows - 1) and self.slots):
            raise ValueError("is not a hall that the planner wrote; give site.floor")
        return self

    @property
    def rows(self) -> int:
        return len(self.kinds)

    @property
    def slots(self) -> int:
        return len(self.kinds[0])

    @property
    def aisles(self) -> tuple[tuple[int, ...], ...]:
        """The slots at which trays cross each aisle. Where none is drawn, trays cross at both ends of the rows."""
        return self.crossings or ((0, self.slots - 1),) * (self.rows - 1)

    def spots(self, kind: str) -> list[Spot]:
        return [(row, slot) for row, own in enumerate(self.kinds) for slot, each in enumerate(own) if each == kind]

    def free(self, kind: str) -> list[Spot]:
        occupied = set(self.occupied)
        return [spot for spot in self.spots(kind) if spot not in occupied]

    def spots_by_name(self) -> dict[str, Spot]:
        """Every position that can hold a rack, also those that are taken."""
        spots = (spot for kind in (TAKEN, COMPUTE, NETWORK) for spot in self.spots(kind))
        return {name: spot for spot in spots if (name := self.name_of(*spot))}

    def name_of(self, row: int, slot: int) -> str:
        return self.names[row][slot] if self.names else rack_name(row, slot)

    def kw_of(self, row: int, slot: int) -> float:
        return self.kw[row][slot] if self.kw else 0.0


def simple_floor(rows: int, slots: int, network_racks: tuple[str, ...]) -> Floor:
    network = {rack_spot(name, rows, slots) for name in network_racks}
    kinds = ("".join(NETWORK if (row, slot) in network else COMPUTE for slot in range(slots)) for row in range(rows))
    return Floor(kinds=tuple(kinds))


def example_floor() -> Floor:
    """An example floor for a buyer to start from."""
    return simple_floor(4, 24, ("R02-012", "R02-013", "R03-012", "R03-013"))
