"""Lots: what is bought, and when."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple


class Lot(NamedTuple):
    """A part as bought in one phase, counted from 0. All fabrics draw on the same lots."""

    part: str
    phase: int = 0


def by_phase(standing: Sequence[Mapping[str, int]]) -> Counter[Lot]:
    """The lots to buy, given what is installed in each phase."""
    lots = Counter[Lot]()
    for phase, (before, now) in enumerate(pairwise([{}, *standing])):
        for part, count in now.items():
            if count > before.get(part, 0):
                lots[Lot(part, phase)] = count - before.get(part, 0)
    return lots
