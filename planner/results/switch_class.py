"""Switches that a plan chose on prices which cannot rank manufacturers, and the other models that would do."""

from planner.inputs.fields import Frozen


class Substitute(Frozen):
    """One manufacturer's ``switches``, by the planned model that each replaces, on the same topology.

    ``ordered`` has, for each phase, the units to order with spares: those switches, their licences, all the
    transceivers of the fabric's links, and any cables that differ from the plan's.
    """

    vendor: str
    switches: dict[str, str]
    ordered: tuple[dict[str, int], ...]


class SwitchClass(Frozen):
    """The classes of switch for one fabric.

    ``speeds`` has each planned model that stands for a class, with the Gb/s that its ports run at.
    """

    fabric: str
    speeds: dict[str, tuple[int, ...]]
    substitutes: tuple[Substitute, ...]

    @property
    def part_ids(self) -> set[str]:
        """Every part that its substitutes need."""
        return {part for substitute in self.substitutes for phase in substitute.ordered for part in phase}
