"""The trunks, shuffles and panels of a fabric that is stored link by link.

A rack goes by the number of a device in it.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from planner.inputs.fields import Frozen

# ``other`` is what an extension leaves alone: a host on a spine, a switch of no tier, a loop.
Stage = Literal["node_leaf", "leaf_spine", "spine_core", "manager", "leaf_leaf", "other"]
NONE = -1


class Trunk(NamedTuple):
    """One trunk. It has a ``panel`` at each end, unless its upper legs are plugged straight into shuffles."""

    label: str
    stage: Stage
    part: str
    panel: str
    lower_rack: int
    upper_rack: int
    ends_at_shuffles: bool
    is_new: bool

    @property
    def panel_racks(self) -> tuple[int, ...]:
        return (self.lower_rack,) if self.ends_at_shuffles else (self.lower_rack, self.upper_rack)


class Cassette(NamedTuple):
    label: str
    stage: Stage
    part: str
    rack: int
    is_new: bool


class RackFitting(NamedTuple):
    """Panels, enclosures or shuffle boxes in one rack. Of the housings, some may be mounted ``above`` it."""

    stage: Stage
    part: str
    rack: int
    count_of: int
    above: int
    is_new: bool


class Passage(NamedTuple):
    """A link's way from the end of its own cable to its upper port, which the ``patch`` cord is plugged into.

    ``trunk`` and ``cassette`` count those of the plant. Legs, inputs and outputs count from 0.
    """

    patch: str
    patch_label: str
    trunk: int = NONE
    leg: int = NONE
    cassette: int = NONE
    input: int = NONE
    output: int = NONE


class ListedPlant(Frozen):
    """What exists comes first in each list. It stays in place, even if no link passes it any more."""

    trunks: tuple[Trunk, ...] = ()
    cassettes: tuple[Cassette, ...] = ()
    fittings: tuple[RackFitting, ...] = ()

    def existing(self) -> "ListedPlant":
        return ListedPlant.model_construct(
            trunks=tuple(trunk for trunk in self.trunks if not trunk.is_new),
            cassettes=tuple(cassette for cassette in self.cassettes if not cassette.is_new),
            fittings=tuple(fitting for fitting in self.fittings if not fitting.is_new),
        )

    def counts(self) -> Iterator[tuple[Stage, str, int]]:
        """Each stage with each of its parts, and how many there are."""
        counts = Counter((trunk.stage, trunk.part) for trunk in self.trunks)
        counts.update((cassette.stage, cassette.part) for cassette in self.cassettes)
        for fitting in self.fittings:
            counts[fitting.stage, fitting.part] += fitting.count_of
        return ((stage, part, count) for (stage, part), count in counts.items())
