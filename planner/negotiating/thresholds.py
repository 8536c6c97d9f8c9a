"""The price at which each losing offer gets an order. docs/formulation.md says how they are found.

Each is worked out exactly on the designs that are known. A search of the whole space then proves that no other design
does better at that price, or it adds one to those that are known.
"""

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from planner.costing.metrics import tolerance
from planner.errors import OutOfTimeError
from planner.negotiating.repricing import Factors, PricedPlan, Repricer

# A bisection finds a discount in so many steps of the price, and the least price that is tried is one step.
STEPS = 1000
_LEAST_FACTOR = 1 / STEPS
# Newton's method aims at a price that saves this much money, which the solver can still tell from nothing.
_AIMED_SAVING = 0.03
# It starts this far below the price that wins another offer the same part.
_HEAD_START = 0.9


class Win(NamedTuple):
    """The highest factor on some prices at which they win, and the plan just below it."""

    factor: float
    trial: PricedPlan


def factor_after(steps_off: int) -> float:
    return 1 - steps_off / STEPS


class PricesToWin:
    """The prices below which losing offers get an order. Those that time cut short are missing from ``wins``."""

    def __init__(self, repricer: Repricer, numbers: Sequence[int]) -> None:
        self.wins: dict[int, Win | None] = {}
        self._repricer = repricer
        self._today = repricer.today
        self._offers = self._today.costs.quotes.offers
        self._known = {self._offers[number].part: [self._today] for number in numbers}
        self._so_far: dict[int, Win | None] = {}
        with suppress(OutOfTimeError):
            for number in numbers:
                self._so_far[number] = self._on_known_designs(number)
            for group in self._groups(numbers):
                self._prove(group)

    def _groups(self, numbers: Sequence[int]) -> list[list[int]]:
        """Groups the offers to try together.

        If no design wins with several prices cut at once, none does with one of them, unless a cut can cost money.
        """
        costs = self._today.costs
        if costs.scenario.limits.supplier_share is not None or (costs.market.discounting and not self._repricer.gap):
            return [[number] for number in numbers]
        winning = [number for number in numbers if self._so_far[number]]
        return [winning, [number for number in numbers if number not in winning]]

    def _prove(self, group: list[int]) -> None:
        """One search settles a whole group, unless it finds a better plan. Then the offers in that go one by one."""
        while len(group) > 1:
            factors = {number: self._just_losing(number) for number in group}
            if not (found := self._repricer.better_than(self._today.value, factors, is_rough=True)):
                self.wins |= {number: self._so_far[number] for number in group}
                return
            for number in [number for number in group if found.spend_on(number)] or group:
                self._prove_one(number)
            for number in group:
                # Another design has its own management ports and routes, which the group's search would not use.
                if number not in self.wins and (win := self._so_far[number]) and win.trial.reservations:
                    self._prove_one(number)
            group = [number for number in group if number not in self.wins]
        for number in group:
            self._prove_one(number)

    def _prove_one(self, number: int) -> None:
        part = self._offers[number].part
        known = self._known[part]
        while True:
            factors = {number: self._just_losing(number)}
            win = self._so_far[number]
            like = win.trial if win else None
            found = self._repricer.better_than(self._today.value, factors, like)
            if found and not found.awards(number):
                # A lower price can save money without an order, as it sets the upkeep of parts that are owned.
                best_known = self._repricer.on_designs(known, factors) or self._today
                found = self._repricer.better_than(best_known.value, factors, like)
            if not (found and add_design(known, found, factors, self._repricer)):
                break
            for other in self._so_far.keys() - self.wins.keys():
                if self._offers[other].part == part:
                    self._so_far[other] = self._on_known_designs(other)
        self.wins[number] = self._so_far[number]

    def _just_losing(self, number: int) -> float:
        win = self._so_far[number]
        return win.factor if win else _LEAST_FACTOR

    def _winning_plan(self, number: int, factor: float) -> PricedPlan | None:
        value, known = self._today.value, self._known[self._offers[number].part]
        trial = self._repricer.on_designs(known, {number: factor}, value - tolerance(value))
        return trial if trial and trial.awards(number) else None

    def _on_known_designs(self, number: int) -> Win | None:
        """A plan's cost is a line in the offer's price.

        Each step goes to where the best plan's line meets today's cost.
        """
        for factor in self._starts(number):
            if trial := self._winning_plan(number, factor):
                break
        else:
            return None
        while slope := trial.spend_on(number) / factor:
            level = min(1.0, factor + (self._today.value - trial.value) / slope)
            aim = level - _AIMED_SAVING / slope
            if (aim - factor) * slope < _AIMED_SAVING / 2:
                return Win(level, trial)
            if not (nearer := self._winning_plan(number, aim)):
                return self._by_bisection(number, Win(factor, trial), aim)
            factor, trial = aim, nearer
        return Win(factor, trial)

    def _starts(self, number: int) -> list[float]:
        """A start near the answer saves steps."""
        offer = self._offers[number]
        prices = [source.offer.breaks[-1].price for _, source, *_ in self._today.bought(offer.part) if source.offer]
        for other, win in self._so_far.items():
            if win and self._offers[other].part == offer.part:
                prices.append(self._offers[other].breaks[-1].price * win.factor)
        if not (prices and offer.breaks[0].price):
            return [_LEAST_FACTOR]
        return [max(_LEAST_FACTOR, _HEAD_START * min(1.0, min(prices) / offer.breaks[0].price)), _LEAST_FACTOR]

    def _by_bisection(self, number: int, wins: Win, loses: float) -> Win:
        """The line can end early: at a limit on money, or where a longer cable is no longer considered."""
        plan_at = cache(lambda steps: self._winning_plan(number, loses * factor_after(steps)))
        most = int((1 - wins.factor / loses) * STEPS)
        steps = 1 + bisect_left(range(1, most + 1), True, key=lambda steps: plan_at(steps) is not None)
        if steps <= most and (trial := plan_at(steps)):
            return Win(loses * factor_after(steps), trial)
        return wins


def add_design(known: list[PricedPlan], found: PricedPlan, factors: Factors, repricer: Repricer) -> bool:
    """Adds a plan to those that are known, and says whether its designs are new."""

    def is_new(trial: PricedPlan) -> bool:
        return all(trial.designs != other.designs for other in known)

    if is_new(found) and (settled := repricer.settled(found, factors)) and is_new(settled):
        known.append(settled)
        return True
    return False
