"""A complete design as the MILP sees it: fixed parts, and classes of identical runs with their options."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from planner.costing.cost_model import CostModel
from planner.costing.metrics import NOTHING, Caps, Metric, Vector, tolerance
from planner.topology.dominance import needless_parts
from planner.topology.floor import Floor, Ints
from planner.topology.hardware import Hardware, Hop
from planner.topology.runs import Load, Option, RunTable, options, run_tables
from planner.topology.shape import Shape


class Menu(NamedTuple):
    """The options for one run, and the least figures of each (a row an option)."""

    options: list[Option]
    figures: Vector


class RunClass(NamedTuple):
    """Runs of one stage with the same links and the same stock lengths."""

    count_of_runs: int
    menu: Menu
    table: int
    key: int


class Relaxation(NamedTuple):
    """A lower bound on a design's objective, and by class how much each option adds to that bound."""

    bound: float
    surcharges: list[Vector]


@dataclass(frozen=True, eq=False)
class Candidate:
    shape: Shape
    fixed_parts: Counter[str]
    fixed_figures: Vector
    classes: list[RunClass]
    costs: CostModel

    @cached_property
    def useful_options(self) -> list[NDArray[np.bool_]]:
        needless = needless_parts([run.menu.options for run in self.classes], self.costs)
        return [
            np.array([needless.isdisjoint(dict(option.parts)) for option in run.menu.options]) for run in self.classes
        ]

    @cached_property
    def least(self) -> Vector:
        return self.fixed_figures + sum(
            (run.count_of_runs * run.menu.figures.min(axis=0) for run in self.classes), NOTHING
        )

    def relax(self, objective: Metric, caps: Caps) -> Relaxation:
        """The best Lagrangian bound that any one limit gives. Valid for any multiplier, and exact but for rounding."""
        trials = [self._priced(objective, metric, cap) for metric, cap in caps.items() if metric != Metric.SWITCHES]
        return max(trials or [self._at(objective, objective, 0.0, 0.0)], key=lambda trial: trial.bound)

    def _at(self, objective: Metric, limited: Metric, cap: float, multiplier: float) -> Relaxation:
        bound = self.fixed_figures[objective] + multiplier * (self.fixed_figures[limited] - cap - tolerance(cap))
        surcharges = []
        for run in self.classes:
            values = run.menu.figures[:, objective] + multiplier * run.menu.figures[:, limited]
            bound += run.count_of_runs * values.min()
            surcharges.append(values - values.min())
        return Relaxation(float(bound), surcharges)

    def _priced(self, objective: Metric, limited: Metric, cap: float) -> Relaxation:
        """Makes the cheapest swaps until the limit is met; the last swap's price is the multiplier."""
        excess, swaps = self.fixed_figures[limited] - cap - tolerance(cap), []
        for run in self.classes:
            hull = _lower_hull(run.menu.figures[:, objective], run.menu.figures[:, limited])
            excess += run.count_of_runs * hull[0][1]
            for (cost, use), (dearer, less) in pairwise(hull):
                swaps.append(((dearer - cost) / (use - less), run.count_of_runs * (use - less)))
        multiplier = 0.0
        for price, saving in sorted(swaps):
            if excess <= 0:
                break
            multiplier, excess = price, excess - saving
        return self._at(objective, limited, cap, multiplier)


def _lower_hull(costs: Vector, uses: Vector) -> list[tuple[float, float]]:
    """The options worth swapping to, from the cheapest to the one that uses least."""
    hull: list[tuple[float, float]] = []
    for cost, use in sorted(zip(costs.tolist(), uses.tolist(), strict=True)):
        if hull and use >= hull[-1][1] - 1e-9:
            continue
        while len(hull) > 1:
            (cost_0, use_0), (cost_1, use_1) = hull[-2:]
            if (cost_1 - cost_0) * (use_1 - use) < (cost - cost_1) * (use_0 - use_1):
                break
            hull.pop()
        hull.append((cost, use))
    return hull


class CandidateBuilder:
    def __init__(self, hardware: Hardware, floor: Floor, costs: CostModel) -> None:
        self._hardware, self._floor, self._costs = hardware, floor, costs
        self._lengths: dict[Hop, list[float]] = {}
        self._menus: dict[tuple[Load, int], Menu] = {}

    def build(self, shape: Shape) -> Candidate | None:
        """The candidate, unless some run has no medium that reaches."""
        classes = []
        for index, table in enumerate(run_tables(shape, self._floor)):
            counts = np.bincount(self.class_keys(table))
            for key in np.flatnonzero(counts).tolist():
                step, load = divmod(key, len(table.loads))
                menu = self._menu(table.loads[load], step)
                if not menu.options:
                    return None
                classes.append(RunClass(int(counts[key]), menu, index, key))
        fixed = self.fixed_parts(shape)
        costs = self._costs
        figures = sum(
            (costs.rate(part) * count + costs.rounding(part, count) for part, count in fixed.items()), NOTHING
        )
        return Candidate(shape, fixed, figures, classes, costs)

    def class_keys(self, table: RunTable) -> Ints:
        steps = np.searchsorted(self._stock_lengths(table.loads[0].hop), table.route_m)
        return steps * len(table.loads) + table.load_index

    def fixed_parts(self, shape: Shape) -> Counter[str]:
        parts = access_parts(shape, self._hardware)
        for tier, chassis in shape.chassis.items():
            parts[shape.hops[tier].switch.id] += chassis
        return parts

    def _stock_lengths(self, hop: Hop) -> list[float]:
        if hop not in self._lengths:
            self._lengths[hop] = sorted({length for medium in hop.media for length, _ in medium.stock})
        return self._lengths[hop]

    def _menu(self, load: Load, step: int) -> Menu:
        if (load, step) not in self._menus:
            lengths = self._stock_lengths(load.hop)
            found = list(options(load, lengths[step])) if step < len(lengths) else []
            rows = [sum((self._costs.rate(part) * count for part, count in option.parts), NOTHING) for option in found]
            self._menus[load, step] = Menu(found, np.array(rows))
        return self._menus[load, step]


def access_parts(shape: Shape, hardware: Hardware) -> Counter[str]:
    """NICs, fabric managers and their licences."""
    access, adapters = shape.access, shape.nodes * shape.rails
    parts: Counter[str] = Counter()
    if not hardware.system.nics_included:
        parts[access.nic.id] = adapters
    if access.manager:
        parts[access.manager.id] = access.manager.per_plane * shape.planes
        if access.manager.adapter_licence:
            parts[access.manager.adapter_licence] = adapters
    return parts
