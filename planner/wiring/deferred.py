"""Where a spine takes its links while other spines are still to come. A link that stays keeps its port."""

from collections import Counter
from collections.abc import Sequence
from itertools import count, islice
from math import gcd

import numpy as np
from numpy.typing import NDArray

from planner.results.design import Design


def seats_on_a_spine(phases: Sequence[Design]) -> NDArray[np.int64]:
    """The seats on a spine in the first of these phases, by leaf, by turn and by link.

    Each turn is one spine of the last phase.
    """
    design, last = phases[0], phases[-1]
    leaves, links = design.leaves // design.planes, last.links_per_leaf_and_spine
    if len(phases) == 1:
        return np.arange(leaves * links).reshape(leaves, 1, links)
    following, step = seats_on_a_spine(phases[1:]), phases[1].spines_per_pod // design.spines_per_pod
    seats = np.full((leaves, following.shape[1] * step, links), -1)
    seats[:, ::step] = following[:leaves]
    per_cage, per_group = design.switches["spine"].links_per_down_cage, leaves // design.groups
    in_use = set((following[:leaves] // per_cage).ravel().tolist())
    free = (cage for cage in count() if cage not in in_use)
    # The fewest leaves that fill whole cages share a medium, and so have cages of their own.
    run = per_group * per_cage // gcd(per_cage, per_group * links)
    for own in (seats[first : first + run] for first in range(0, leaves, run)):
        cages = [cage for cage, _ in Counter((own[own >= 0] // per_cage).tolist()).most_common()]
        cages += islice(free, max(0, -(-own.size // per_cage) - len(cages)))
        ports = (np.array(cages)[:, None] * per_cage + np.arange(per_cage)).ravel()[: own.size]
        own[~np.isin(own, ports)] = ports[~np.isin(ports, own)]
    return seats
