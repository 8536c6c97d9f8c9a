"""What the wiring of a dump says that its devices are."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from planner.inputs.dumps.dump import Dump

Tier = Literal["leaf", "spine", "core", "other"]


class Group(NamedTuple):
    """The leaves of one plane that serve the same nodes, in the order of their rails. An absent leaf is ``None``."""

    plane: int
    leaves: tuple[str | None, ...]


@dataclass(frozen=True)
class Structure:
    """Switches go by their keys in the dump, in the natural order of their names."""

    dump: Dump
    tiers: dict[str, Tier]
    # The separate fabric of each switch, counted from 0.
    planes: dict[str, int]
    # Catalog ids, for the switches whose model can be identified.
    models: dict[str, str]
    # Every leaf is in one. Groups of different planes that serve the same nodes come in the same order.
    groups: list[Group]
    # The hosts that are wired like GPU nodes. Other named hosts are for storage, management or services.
    nodes: list[str]
    # The links that a whole node usually has in one plane.
    rails: int
    # The switches of which only the chip is known, so that their model is assumed.
    assumed_models: frozenset[str] = frozenset()
