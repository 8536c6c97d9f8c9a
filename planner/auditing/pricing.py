"""The prices under which the planner's own search finds what a bill of materials lacks."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from planner.auditing.bom import Bom, pool_of
from planner.auditing.stocktake import Stocktake
from planner.costing.cost_model import CostModel
from planner.costing.metrics import Metric, Vector
from planner.costing.sources import Source
from planner.costing.terms import Weight
from planner.families.space import spaces_on
from planner.inputs.catalog.parts import Cable, Manager, Module, Part, Service
from planner.inputs.catalog.tables import SCHEMAS, Catalog
from planner.inputs.scenario.fabrics import with_own_rows
from planner.inputs.scenario.schema import Finance, Purchasing, Scenario, Spares
from planner.optimise.problem import Problem
from planner.optimise.solution import Solution
from planner.planning.limits import budgets_of, within

# What a completion may add, beside more of the BOM's own parts. The manufacturers are those of its transceivers.
Buys = Literal["nothing", "own makers", "anything"]
# What the BOM's parts cost in the first guess, and its fibre always, as a share of their price.
_PREFERRED = 0.02
# A lot is scarce if it serves fewer of the nodes' links than this.
_SCARCE = 1 / 8
# What the parts of later phases cost, as a share of their price.
_LATER = 1e-5


class _FirstOrderCosts(CostModel):
    """Later phases are other orders, so what they buy only settles ties."""

    def _weight(self, source: Source, phase: int, per_money: Vector, invoiced: float, paid_years: float) -> Weight:
        return super()._weight(source, phase, per_money * (_LATER if phase else 1.0), invoiced, paid_years)


class Pricing:
    def __init__(self, bom: Bom, stock: Counter[str], existing: Counter[str]) -> None:
        self._existing = existing
        self._bom, self._stock, parts = bom, stock, [bom.catalog.parts[key] for key in stock]
        fibres = sorted(
            (each for each in parts if isinstance(each, Cable) and each.is_fibre), key=lambda each: each.length_m
        )
        self._longest = {pool_of(each): each.length_m for each in fibres}
        self._makers = {each.vendor for each in parts if isinstance(each, Module)}
        # A run has one length of cable, and a BOM need not. So its fibre is nearly free, and is counted afterwards.
        self._counted = {each.id: stock[each.id] for each in parts if each not in fibres}

    def guess(self, scenario: Scenario, buys: Buys) -> Problem:
        return self._problem(CostModel, scenario, self._catalog(buys, _PREFERRED), {}, {})

    def count(self, scenario: Scenario, buys: Buys, guess: Solution, stocktake: Stocktake, most: float) -> Problem:
        """The problem with the BOM's parts as owned, for a design that lacks less than ``most`` and needs no more
        switches.
        """
        installed, catalog = stocktake.installed, self._bom.catalog
        few = _SCARCE * guess.builds[0].design.node_leaf_links
        # The bounds are tightest if they price a part in full where it is short or scarce, and else at nothing.
        usual = {
            key: units + 1 if installed[key] > units or (units < few and key not in catalog.switches) else 0
            for key, units in self._counted.items()
        }
        problem = self._problem(_FirstOrderCosts, scenario, self._catalog(buys, 1.0), self._counted, usual)
        at_hand = sum(self._stock[key] + self._existing[key] for key in catalog.switches)
        switches = max(at_hand, float(guess.figures[Metric.SWITCHES]))
        fibre = sum(self._bom.price_of(key) * units for key, units in installed.items() if key in catalog.cables)
        lots = (item for build in guess.builds for item in build.installed.items())
        later = sum(
            self._bom.price_of(lot.part) * units for lot, units in lots if lot.phase and lot.part in catalog.parts
        )
        ceiling = most + 2 * _PREFERRED * fibre + 2 * _LATER * later + 10
        return replace(problem, caps={**problem.caps, Metric.SWITCHES: switches}, measured_from=0.0, ceiling=ceiling)

    def _problem(
        self,
        costs: type[CostModel],
        scenario: Scenario,
        catalog: Catalog,
        owned: Mapping[str, int],
        usual: Mapping[str, float],
    ) -> Problem:
        """The problem in which only what must be bought counts.

        A trace of energy settles which of the owned parts are used.
        """
        own = scenario.finance
        finance = Finance(
            electricity_price=1e-6,
            support_rate=0,
            failure_rate=0,
            spares=Spares(switch=0, transceiver=0, cable=0, nic=0),
            staffing=dict.fromkeys(own.staffing, 0),
            **{key: getattr(own, key) for key in ("years", "discount_rate", "pue", "utilisation")},
        )
        bare = scenario.model_copy(update={"finance": finance, "purchasing": Purchasing(owned=dict(owned))})
        spaces = spaces_on(costs(bare, with_own_rows(catalog, bare)), usual=usual)
        return within(Problem(spaces), budgets_of(spaces))

    def _catalog(self, buys: Buys, share: float) -> Catalog:
        """The catalog at the supplier's prices, of which the BOM's own parts cost a ``share``."""
        catalog, parts = self._bom.catalog, {}
        for key, part in catalog.parts.items():
            factor = self._factor(part, buys, share)
            changes: dict[str, object] = {"status": "retired"}
            if factor is not None:
                changes = {
                    "price_usd": self._bom.price_of(key) * factor,
                    "pack_size": 1,
                    "maker_price_usd": None,
                    "price_applies_to": "maker",
                }
                changes |= {"availability": "product"} if key in self._stock else {}
            parts[key] = part.model_copy(update=changes)
        tables = {name: {key: parts.get(key, row) for key, row in catalog.table(name).items()} for name in SCHEMAS}
        return Catalog.model_construct(None, **tables)

    def _factor(self, part: Part, buys: Buys, share: float) -> float | None:
        """``None`` for a part that may not be used."""
        if part.price_usd is None and part.id not in self._bom.prices:
            return None
        if isinstance(part, Service | Manager):
            return 0.0
        if isinstance(part, Cable) and (longest := self._longest.get(pool_of(part))):
            return _PREFERRED if part.id in self._stock or part.length_m > longest else None
        if part.id in self._stock:
            return share
        if part.id in self._existing:
            return 1.0
        is_foreign = isinstance(part, Module) and bool(self._makers) and part.vendor not in self._makers
        return None if buys == "nothing" or (is_foreign and buys == "own makers") else 1.0
