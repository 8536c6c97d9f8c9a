"""The same purchase with some offers at lower prices: on designs that are known, or over the whole design space."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from planner.costing.bounds import MONEY, PriceBounds
from planner.costing.commitments import as_an_addition
from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.costing.metrics import Metric, tolerance
from planner.costing.sources import Source
from planner.costing.terms import Terms, Weight
from planner.errors import OutOfTimeError
from planner.families.candidate import Candidate, Menus
from planner.families.space import DesignSpace, spaces_on
from planner.families.starting_point import carried
from planner.inputs.quotes.offers import Charge, Offer, PriceBreak, Quotes
from planner.inputs.scenario.reservations import Reservations
from planner.optimise.best import minimise, priced
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.share_prices import with_share_prices
from planner.optimise.solution import Solution
from planner.planning.reserved_capacity import needs_reserved_capacity
from planner.planning.solving import solve

# By an offer's place among the quotes' offers, the factor on all its price breaks.
Factors = Mapping[int, float]


def is_from(source: Source, *offers: Offer) -> bool:
    """Whether a source sells at one of these offers' prices. What a baseline has ordered keeps its own."""
    own = source.offer
    if own is None or source.commitment:
        return False
    return any(
        (own.part, own.supplier, own.compatible) == (each.part, each.supplier, each.compatible) for each in offers
    )


def repriced_quotes(quotes: Quotes, factors: Factors) -> Quotes:
    """The quotes as their suppliers would send them again. Fees and support at a fixed price stay as they are."""
    offers = list(quotes.offers)
    for number, factor in factors.items():
        breaks = tuple(PriceBreak(quantity, price * factor) for quantity, price in offers[number].breaks)
        offers[number] = offers[number].model_copy(update={"breaks": breaks})
    charges = tuple(_on_the_lower_sum(charge, quotes, factors) for charge in quotes.charges)
    return quotes.model_copy(update={"offers": tuple(offers), "charges": charges})


def _on_the_lower_sum(charge: Charge, quotes: Quotes, factors: Factors) -> Charge:
    """A quote's own discount keeps its rate, and is still earned by ordering the whole quote."""
    if charge.kind != "discount" or not charge.subtotal:
        return charge
    offers = {number: quotes.offers[number] for number in factors}
    cuts = {offer.part: 1 - factors[number] for number, offer in offers.items() if offer.supplier == charge.supplier}
    lines = (line for report in quotes.reports for line in report.lines if line.supplier == charge.supplier)
    cut = sum(
        (line.amount or 0.0) * cuts.get(line.part, 0.0)
        for line in lines
        if line.fate == "matched" and not line.is_optional
    )
    share = max(0.0, 1 - cut / charge.subtotal)
    return charge.model_copy(update={"amount": charge.amount * share, "subtotal": charge.subtotal * share})


class _RepricedCosts(CostModel):
    """A cost model that works out only the parts whose offers have changed."""

    def __init__(self, costs: CostModel, factors: Factors, reservations: Reservations | None = None) -> None:
        self._before = costs
        self._changed = {costs.quotes.offers[number].part for number in factors}
        quotes = repriced_quotes(costs.quotes, factors)
        super().__init__(costs.scenario, costs.catalog, quotes, reservations=reservations or costs.reservations)
        self.fits = costs.fits

    def _work_out(self, lot: Lot) -> Terms:
        return super()._work_out(lot) if lot.part in self._changed else self._before.terms(lot)


@dataclass(frozen=True)
class PricedPlan:
    """A plan, and the problem that it answers."""

    problem: Problem
    solution: Solution
    # What its other networks are sized for, if that is not as it is today.
    reservations: Reservations | None = None

    @property
    def costs(self) -> CostModel:
        return self.problem.space.costs

    @property
    def value(self) -> float:
        return float(self.solution.figures[self.problem.objective])

    @cached_property
    def designs(self) -> list[object]:
        """What tells its designs from others, also if those come from another search."""
        return [(build.candidate.shape.rank, build.candidate.fixed_lots) for build in self.solution.builds]

    def bought(self, part: str) -> Iterator[tuple[Lot, Source, Weight, int]]:
        """The units of a part that are ordered from each source, in each phase."""
        for lot in self.costs.lots(part):
            if award := self.solution.purchase.awards.get(lot):
                terms = self.costs.terms(lot)
                for source, weight, units in zip(terms.sources, terms.weights, award.ordered, strict=True):
                    if units:
                        yield lot, source, weight, units

    def on_sale(self, number: int) -> Offer:
        """An offer for the units that are not yet ordered. Those of a baseline count towards its breaks and stock."""
        offer, baseline = self.costs.quotes.offers[number], self.costs.quotes.baseline
        return as_an_addition(offer, baseline, phase=0) if baseline else offer

    def awards(self, number: int) -> Counter[int]:
        """An offer's units by phase. A forecast from a quote that has ended is no order."""
        offer = self.costs.quotes.offers[number]
        own = (each for each in self.bought(offer.part) if each[1].supplier and is_from(each[1], offer))
        return Counter({lot.phase: units for lot, source, _, units in own})

    def spend_on(self, number: int) -> float:
        """How much of the plan's value moves with an offer's prices."""
        offer, objective = self.costs.quotes.offers[number], self.problem.objective
        rates = {(order.supplier, order.phase): order.discount for order in self.solution.purchase.orders}
        total = 0.0
        for lot, source, weight, units in self.bought(offer.part):
            if is_from(source, offer):
                per_money = weight.per_money
                if discount := rates.get((source.supplier, lot.phase)):
                    saved = discount.rate * weight.net_per_money
                    per_money = per_money - self.costs.discount_figures(lot.phase) * saved
                total += float(per_money[objective]) * source.spend(units)
        return total


class Repricer:
    """Solves today's problem again at other prices. Its methods raise ``OutOfTimeError`` once time is up."""

    def __init__(self, answered: Problem, solution: Solution, solve_options: SolveOptions) -> None:
        problem = replace(answered, gap=0.0)
        if problem.objective not in MONEY:
            # Prices only decide between the plans that are level in power or in switches.
            caps = {**problem.caps, problem.objective: float(solution.figures[problem.objective])}
            problem = replace(problem, objective=Metric.TCO, caps=caps)
        self.today = PricedPlan(problem, solution)
        self.gap = solve_options.gap if problem.is_slow_to_close else 0.0
        self._solve_options = replace(solve_options, progress=lambda _: None)

    def on_designs(self, known: list[PricedPlan], factors: Factors, ceiling: float = math.inf) -> PricedPlan | None:
        """The very best cabling and award below the ceiling, on the designs of any known plan."""
        self._check_time()
        costs = _RepricedCosts(self.today.costs, factors)
        prices = PriceBounds(costs, costs.catalog.parts, None, 0)
        menus, best = Menus(prices), None
        for trial in known:
            designs = [_at_prices(build.candidate, menus, costs) for build in trial.solution.builds]
            if ceiling < math.inf and not _may_order(designs, factors, costs):
                continue
            spaces = tuple(_on_costs(space, prices) for space in trial.problem.spaces)
            problem = replace(self.today.problem, spaces=spaces, ceiling=ceiling)
            found = priced(problem, designs, self._solve_options)
            if found and (value := float(found.figures[problem.objective])) < ceiling:
                best, ceiling = PricedPlan(problem, found, trial.reservations), value - tolerance(value)
        self._check_time()
        return best

    def better_than(
        self, value: float, factors: Factors, like: PricedPlan | None = None, is_rough: bool = False
    ) -> PricedPlan | None:
        """A plan of any design that saves more than the gap, with the other networks sized as today or ``like`` a plan.

        One that ``is_rough`` is the first that was found, and only shows that there is some.
        """
        self._check_time()
        ceiling = value - max(4 * tolerance(value), self.gap * value)
        whole = self._whole(factors, like.reservations if like else None)
        problem = replace(whole, ceiling=ceiling, measured_from=value, gap=float(is_rough))
        problem = with_share_prices(problem, self._solve_options.deadline)
        found = minimise(problem, self._solve_options).solution
        self._check_time()
        return PricedPlan(problem, found) if found and found.figures[problem.objective] <= ceiling else None

    def settled(self, trial: PricedPlan, factors: Factors) -> PricedPlan | None:
        """Another design may need other management ports and routes, so it is planned in full."""
        if trial.designs == self.today.designs or not needs_reserved_capacity(trial.costs.scenario):
            return trial
        problem, proof = solve(self._whole(factors), self._solve_options)
        self._check_time()
        return PricedPlan(problem, proof.solution, problem.space.costs.reservations) if proof.solution else None

    def _whole(self, factors: Factors, reservations: Reservations | None = None) -> Problem:
        return replace(self.today.problem, spaces=spaces_on(_RepricedCosts(self.today.costs, factors, reservations)))

    def _check_time(self) -> None:
        if self._solve_options.seconds_left <= 0:
            raise OutOfTimeError("the time limit passed")


def _at_prices(design: Candidate, menus: Menus, costs: CostModel) -> Candidate:
    # The upkeep of existing parts follows the least price on offer.
    return replace(menus.repriced(design), carried=carried(costs, design.standing))


def _may_order(designs: list[Candidate], factors: Factors, costs: CostModel) -> bool:
    """Whether the designs, with any cabling, have a part whose price has changed."""
    lots: set[Lot] = set()
    for design in designs:
        lots.update(design.fixed_lots, *(run.menu.lots for run in design.classes))
    parts = {lot.part for lot in costs.with_services(Counter(lots)) + costs.line_items(lots)}
    parts.update(*(existing for design in designs for existing in design.standing.values()))
    return any(costs.quotes.offers[number].part in parts for number in factors)


def _on_costs(space: DesignSpace, prices: PriceBounds) -> DesignSpace:
    """The space for a MILP alone. Its trees still have the old prices, and must not be searched."""
    repriced = copy(space)
    repriced.prices = prices
    repriced.costs = prices.costs
    return repriced
