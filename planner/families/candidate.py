"""A complete design as the MILP sees it: fixed parts, and classes of identical runs with their options."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from planner.costing.bounds import PriceFloors
from planner.costing.lots import lot_of
from planner.costing.metrics import NOTHING, Vector, vector
from planner.families.clos.runs import Load, Option, RunTable, by_phase, options, run_tables
from planner.families.clos.shape import Shape
from planner.families.dominance import needless_parts
from planner.hall.square import Floor, Ints
from planner.hardware.offered import Hardware, Hop
from planner.inputs.scenario.fabrics import BACK_END, staffing_id


class Menu(NamedTuple):
    """The options for one run, and the least figures of each (a row an option)."""

    options: list[Option]
    figures: Vector
    # For each part with an award to decide, how many units each option installs.
    awarded: dict[str, Vector]


class RunClass(NamedTuple):
    """Runs of one stage with the same links and the same stock lengths."""

    count_of_runs: int
    menu: Menu
    table: int
    key: int


@dataclass(frozen=True, eq=False)
class Candidate:
    shape: Shape
    fixed_parts: Counter[str]
    fixed_figures: Vector
    classes: list[RunClass]
    prices: PriceFloors
    # Of the GPUs' waiting, where the objective counts it. It is part of the TCO in ``fixed_figures``.
    idle_cost: float = 0.0

    @cached_property
    def awarded(self) -> list[str]:
        """The parts of its runs that have an award to decide."""
        return _awarded(self.classes)

    def most_installed(self) -> Counter[str]:
        """Of each part with an award to decide."""
        most = self.prices.costs.with_services(self.fixed_parts)
        for run in self.classes:
            most.update({part: run.count_of_runs * int(units.max()) for part, units in run.menu.awarded.items()})
        return most

    @cached_property
    def useful_options(self) -> list[NDArray[np.bool_]]:
        needless = needless_parts([run.menu.options for run in self.classes], self.prices)
        # A part that the border has anyway may use up spares and packs that its twin would have to start.
        needless -= self.fixed_parts.keys()
        return [np.array([needless.isdisjoint(option.part_ids) for option in run.menu.options]) for run in self.classes]

    @cached_property
    def least(self) -> Vector:
        return self.fixed_figures + sum(
            (run.count_of_runs * run.menu.figures.min(axis=0) for run in self.classes), NOTHING
        )


class CandidateBuilder:
    def __init__(self, hardware: Hardware, floor: Floor, prices: PriceFloors) -> None:
        self._hardware, self._floor, self._prices = hardware, floor, prices
        self._lengths: dict[Hop, list[float]] = {}
        self._menus: dict[tuple[Load, int], Menu] = {}

    def build(self, shape: Shape, idle_cost: float = 0.0) -> Candidate | None:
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
        figures = self._fixed_figures(shape, fixed, _awarded(classes)) + vector(tco=idle_cost)
        return Candidate(shape, fixed, figures, classes, self._prices, idle_cost)

    def _fixed_figures(self, shape: Shape, fixed: Counter[str], awarded_in_runs: list[str]) -> Vector:
        prices = self._prices
        figures = sum((prices.rate(part) * count for part, count in fixed.items()), NOTHING)
        # Runs may use these too, so their whole quantity is not known yet.
        shared = set(dict(shape.border.parts)) if shape.border else set()
        for part, count in prices.costs.with_services(fixed).items():
            if part not in awarded_in_runs and (part in prices.costs.awarded or (part in fixed and part not in shared)):
                figures = figures + prices.shortfall(part, count)
        return figures - prices.credit(awarded_in_runs)

    def class_keys(self, table: RunTable) -> Ints:
        steps = np.searchsorted(self._stock_lengths(table.loads[0].hop), table.route_m)
        return steps * len(table.loads) + table.load_index

    def fixed_parts(self, shape: Shape) -> Counter[str]:
        return sum(fixed_parts_by_tier(shape, self._hardware).values(), Counter())

    def _stock_lengths(self, hop: Hop) -> list[float]:
        if hop not in self._lengths:
            self._lengths[hop] = sorted({length for medium in hop.media for length, _ in medium.stock})
        return self._lengths[hop]

    def _menu(self, load: Load, step: int) -> Menu:
        if (load, step) not in self._menus:
            lengths = self._stock_lengths(load.hop)
            found = list(options(load, lengths[step])) if step < len(lengths) else []
            rows = [sum((self._prices.rate(part) * count for part, count in option.parts), NOTHING) for option in found]
            costs = self._prices.costs
            bills = [costs.with_services(dict(option.parts)) for option in found] if costs.awarded else []
            awarded = {
                part: np.array([float(bill[part]) for bill in bills])
                for part in costs.awarded.intersection(part for bill in bills for part in bill)
            }
            self._menus[load, step] = Menu(found, np.array(rows), awarded)
        return self._menus[load, step]


def _awarded(classes: list[RunClass]) -> list[str]:
    return sorted({part for run in classes for part in run.menu.awarded})


def fixed_parts_by_tier(shape: Shape, hardware: Hardware) -> dict[str, Counter[str]]:
    """The lots that a design has however its runs are cabled."""
    phases = shape.phases
    standing: dict[str, list[Counter[str]]] = defaultdict(lambda: [Counter() for _ in phases])
    for index, phase in enumerate(phases):
        for part, count in access_parts(phase, hardware).items():
            is_staff = part == staffing_id(shape.leaf.switch.technology)
            standing["node" if part == shape.access.nic.id else "staff" if is_staff else "manager"][index][part] += (
                count
            )
        for tier, chassis in phase.chassis.items():
            standing[tier][index][phase.hops[tier].switch.id] += chassis
    lots = {tier: by_phase(counts) for tier, counts in standing.items()}
    if shape.early_spines:
        movers = [
            each.id
            for each in hardware.catalog.services.values()
            if "move" in each.installs and each.status != "retired"
        ]
        for index, moves in enumerate(starmap(links_moved, pairwise(phases)), 1):
            lots["spine"] += Counter({lot_of(service, index): moves for service in movers})
    return lots | ({"border": Counter(dict(shape.border.parts))} if shape.border else {})


def links_moved(before: Shape, after: Shape) -> int:
    """Of the uplinks that stand, those whose spine end goes to a new spine."""
    return before.leaves * before.planes * (before.leaf_uplinks - before.spines_per_pod * after.links_per_spine)


def access_parts(shape: Shape, hardware: Hardware) -> Counter[str]:
    """NICs, fabric managers and their licences, and the staff of the back end."""
    access, adapters = shape.access, shape.nodes * hardware.system.nics_per_node
    parts: Counter[str] = Counter()
    whole, staff = hardware.costs.scenario, staffing_id(shape.leaf.switch.technology)
    is_first = hardware.spec.network == BACK_END and hardware.spec.site == (whole.sites[0].name if whole.sites else "")
    if is_first and staff in hardware.catalog.services:
        parts[staff] = 1
    if not hardware.system.nics_included:
        parts[access.nic.id] = adapters
    if access.manager:
        parts[access.manager.id] = access.manager.per_plane * shape.planes
        if access.manager.adapter_licence:
            parts[access.manager.adapter_licence] = adapters
    return parts
