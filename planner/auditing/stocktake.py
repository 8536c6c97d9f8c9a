"""A design's parts, counted against those that a bill of materials holds."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from planner.auditing.bom import Bom, pool_of
from planner.inputs.catalog.parts import Cable, category_of
from planner.optimise.problem import Problem
from planner.optimise.solution import Solution

_NEEDED_TO_BUILD = "switch", "transceiver", "cable", "nic", "trunk", "panel", "shuffle"


class Stocktake:
    """A part that is short is made up from its equals, and a cable from those of another length.

    Where the routes are known, a shorter cable does not do.
    """

    def __init__(self, bom: Bom, stock: Counter[str], problem: Problem, solution: Solution, knows_routes: bool) -> None:
        catalog = bom.catalog
        self.installed: Counter[str] = Counter()
        for lot, units in (item for build in solution.builds for item in build.installed.items()):
            # Later phases are other orders.
            if lot.phase == 0 and lot.part in catalog.parts and lot.part not in catalog.services:
                self.installed[lot.part] += units
        self.installed = +self.installed
        # What the design leaves of the stock, and what it lacks.
        self.left, lacking = stock - self.installed, self.installed - stock
        # Cables that stand in for longer ones.
        self.too_short: Counter[tuple[str, str]] = Counter()
        self.usable = set().union(*(space.hardware.parts for space in problem.spaces))

        def length(key: str) -> float:
            return part.length_m if isinstance(part := catalog.parts[key], Cable) else 0.0

        equals: dict[Hashable, list[str]] = defaultdict(list)
        for key in sorted(self.left, key=length):
            equals[pool_of(catalog.parts[key])] += [key] * (key in self.usable or key in catalog.cables)
        for must_reach in (True,) if knows_routes else (True, False):
            for key in sorted(lacking, key=length, reverse=True):
                for other in equals[pool_of(catalog.parts[key])][:: 1 if must_reach else -1]:
                    if (length(other) >= length(key)) == must_reach and (units := min(lacking[key], self.left[other])):
                        lacking[key] -= units
                        self.left[other] -= units
                        self.too_short[other, key] += units * (not must_reach)
        self.left, self.too_short, self.lacking = +self.left, +self.too_short, +lacking
        self.missing = Counter(
            {key: units for key, units in self.lacking.items() if category_of(catalog.parts[key]) in _NEEDED_TO_BUILD}
        )
        self.cost = sum(bom.price_of(key) * units for key, units in self.missing.items())
