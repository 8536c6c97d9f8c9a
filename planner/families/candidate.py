"""A complete design as the MILP sees it: fixed lots, and classes of identical runs with the ways to cable them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from planner.costing.bounds import PriceBounds
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Vector, vector
from planner.families.dominance import needless_parts
from planner.families.runs import RunCabling, RunLoad, RunTable, cablings
from planner.inputs.catalog.parts import Plug, Switch
from planner.results.design import CableAssembly, Design, Layout, Stretch
from planner.results.link_inventory import Stage

# For each class of a design's runs, how many take each cabling of its menu.
RunCounts = list[dict[int, int]]


class Shape(Protocol):
    """A family's own account of a design, or of the decisions that a branch has made so far."""

    @property
    def tiers(self) -> int: ...

    @property
    def switches(self) -> Sequence[Switch]:
        """The switches chosen so far, from the leaf up."""

    @property
    def rank(self) -> tuple[Any, ...]:
        """Settles ties: the number of chassis, then sourced prices and the switches' ids, then whatever tells any two
        designs apart.
        """


@dataclass(frozen=True, eq=False)
class Menu:
    """The ways to cable one run, with a row of least figures for each."""

    load: RunLoad
    cablings: list[RunCabling]
    figures: Vector
    # For each lot with an award to decide, how many units each cabling installs.
    awarded: dict[Lot, Vector]
    # Which of its link type's stock lengths is the shortest that reaches.
    step: int

    @cached_property
    def lots(self) -> set[Lot]:
        return {lot for cabling in self.cablings for lot, _ in cabling.lots}


class RunClass(NamedTuple):
    """Runs of one stage with the same links and the same stock lengths."""

    count_of_runs: int
    menu: Menu
    stage: Stage
    key: int


class Builder(Protocol):
    """The part of a family that turns a whole design into what a plan stores. It is handed only shapes of its own."""

    def describe(self, shape: Any) -> Design: ...

    def lay_out(self, candidate: "Candidate", runs: RunCounts) -> Layout: ...


@dataclass(frozen=True, eq=False)
class Candidate:
    family: Builder
    shape: Shape
    # The lots that it has however its runs are cabled.
    fixed_by_tier: Mapping[str, Counter[Lot]]
    classes: list[RunClass]
    prices: PriceBounds
    # The cost of idle GPU time, where the objective counts it. It is part of the TCO in ``fixed_figures``.
    idle_cost: float = 0.0
    site_link: str = ""
    # By tier, the parts that are there already and stay, and what they go on costing.
    standing: Mapping[str, Counter[str]] = field(default_factory=dict)
    carried: Vector = field(default_factory=vector)
    # The transceivers in nodes that none of its runs has. A switch's nameplate does not cover them.
    in_hosts: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def unbought(self) -> Vector:
        """The figures that no order changes."""
        return self.carried + vector(tco=self.idle_cost)

    @cached_property
    def fixed_lots(self) -> Counter[Lot]:
        return sum(self.fixed_by_tier.values(), Counter())

    @cached_property
    def fixed_figures(self) -> Vector:
        prices, fixed = self.prices, self.fixed_lots
        figures = prices.rates(fixed.items())
        for lot, count in prices.costs.with_services(fixed).items():
            # Runs may use the same transceivers and cables, so their whole quantity is not known yet.
            is_whole = lot in fixed and not isinstance(prices.costs.part(lot), Plug)
            if lot not in self.awarded and (lot in prices.costs.awarded or is_whole):
                figures = figures + prices.shortfall(lot, count)
        return figures - prices.credit(self.awarded) + self.unbought

    @cached_property
    def least(self) -> Vector:
        runs = (run.count_of_runs * run.menu.figures.min(axis=0) for run in self.classes)
        return self.fixed_figures + sum(runs, NOTHING)

    @cached_property
    def awarded(self) -> list[Lot]:
        """The lots of its runs that have an award to decide."""
        return sorted({lot for run in self.classes for lot in run.menu.awarded})

    @cached_property
    def most_installed(self) -> Counter[Lot]:
        """The most units installed of each lot with an award to decide."""
        most = self.prices.costs.with_services(self.fixed_lots)
        for run in self.classes:
            most.update({lot: run.count_of_runs * int(units.max()) for lot, units in run.menu.awarded.items()})
        return most + self.prices.costs.line_items(
            {*self.fixed_lots, *(lot for run in self.classes for lot in run.menu.lots)}
        )

    @cached_property
    def useful_cablings(self) -> list[NDArray[np.bool_]]:
        needless = needless_parts([run.menu.cablings for run in self.classes], self.prices)
        # A part that the border has anyway may use up spares and packs that its twin would have to start.
        needless -= {lot.part for lot in self.fixed_lots}
        return [np.array([needless.isdisjoint(each.part_ids) for each in run.menu.cablings]) for run in self.classes]

    @cached_property
    def as_bought(self) -> Hashable:
        """Designs for which this is the same differ in nothing that the MILP sees."""
        runs = frozenset((run.menu, run.stage, run.key, run.count_of_runs) for run in self.classes)
        return frozenset(self.fixed_lots.items()), runs, self.site_link, self.unbought.tobytes()

    @cached_property
    def any_layout(self) -> Layout:
        """The layout with the first cabling of every run. The racks are the same however the runs are cabled."""
        return self.family.lay_out(self, [{0: run.count_of_runs} for run in self.classes])

    def cabled(self, runs: RunCounts) -> list[tuple[RunClass, RunCabling, int]]:
        pairs = zip(self.classes, runs, strict=True)
        return [(run, run.menu.cablings[at], count) for run, taken in pairs for at, count in taken.items() if count]

    def cabled_lots(self, runs: RunCounts) -> Counter[Lot]:
        """The design's fixed lots, and those of its runs with this cabling."""
        lots = Counter(self.fixed_lots)
        for _, cabling, count in self.cabled(runs):
            lots.update({lot: count * each for lot, each in cabling.lots})
        return lots

    def installed(self, runs: RunCounts) -> Counter[Lot]:
        lots = self.cabled_lots(runs)
        return lots + self.prices.costs.line_items(+lots)


class Menus:
    """Sorts the runs of one fabric's designs into classes. Designs with the same runs share a menu."""

    def __init__(self, prices: PriceBounds) -> None:
        self._prices, self._menu = prices, prices.shared(self._find_menu)

    def classes(self, tables: Iterable[RunTable]) -> list[RunClass] | None:
        """The classes of runs, or ``None`` if some run has no medium that reaches."""
        classes = []
        for table in tables:
            counts = np.bincount(table.class_keys())
            for key in np.flatnonzero(counts).tolist():
                step, load = divmod(key, len(table.loads))
                if not (menu := self._menu(table.loads[load], step)).cablings:
                    return None
                classes.append(RunClass(int(counts[key]), menu, table.stage, key))
        return classes

    def repriced(self, design: Candidate) -> Candidate:
        """A design that was found at other prices, with the cablings that these prices bring."""
        classes = [run._replace(menu=self._menu(run.menu.load, run.menu.step)) for run in design.classes]
        return replace(design, classes=classes, prices=self._prices)

    def _find_menu(self, load: RunLoad, step: int) -> Menu:
        costs, lengths = self._prices.costs, load.link_type.stock_lengths
        found = list(cablings(load, lengths[step], costs)) if step < len(lengths) else []
        bills = [costs.with_services(dict(each.lots)) for each in found] if costs.awarded else []
        awarded = {
            lot: np.array([float(bill[lot]) for bill in bills])
            for lot in costs.awarded.intersection(lot for bill in bills for lot in bill)
        }
        return Menu(load, found, np.array([self._prices.rates(each.lots) for each in found]), awarded, step)


def assemblies_and_stretches(
    candidate: Candidate, runs: RunCounts, tables: Iterable[RunTable]
) -> tuple[tuple[CableAssembly, ...], tuple[Stretch, ...]]:
    """The cabling in the form that a plan stores."""
    kits: dict[CableAssembly, int] = {}
    numbers: dict[tuple[Stage, int], list[int]] = {}
    for run, (medium, cable, guest_module, _), count in candidate.cabled(runs):
        kit = CableAssembly(
            stage=run.stage,
            medium=medium.kind,
            cable=cable,
            links_per_cable=medium.links_per_cable,
            lower_module=medium.lower_module,
            upper_module=medium.upper_module,
            manager_module=guest_module,
        )
        numbers.setdefault((run.stage, run.key), []).extend([kits.setdefault(kit, len(kits))] * count)
    stretches: list[Stretch] = []
    for table in tables:
        keys = table.class_keys()
        assembly_of_run = np.zeros(len(keys), dtype=np.int64)
        for key in np.unique(keys).tolist():
            assembly_of_run[keys == key] = numbers[table.stage, key]
        starts = np.flatnonzero(np.diff(assembly_of_run, prepend=-1))
        columns = assembly_of_run[starts], table.first_unit[starts], np.add.reduceat(table.units, starts)
        stretches += map(Stretch._make, np.stack(columns, axis=1).tolist())
    return tuple(kits), tuple(stretches)
