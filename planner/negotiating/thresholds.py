"""The prices at which the best plan changes hands. docs/negotiating.md says how they are found.

Each is worked out exactly on the designs that are known. A search of the whole space then proves that no other design
does better at that price, or it adds one to those that are known.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from planner.costing.metrics import tolerance
from planner.errors import OutOfTimeError
from planner.negotiating.repricing import Factors, Repricer, Trial

# A bisection finds a discount in so many steps of the price, and the least price that is tried is one step.
_STEPS = 1000
_LEAST_FACTOR = 1 / _STEPS
# No larger discount is looked for on a whole line or a whole quote. With nearly free parts, a solve takes long.
_MOST_STEPS_OFF = 900
_HALF_OFF = 500
# Newton's method aims at a price that saves this much money, which the solver can still tell from nothing.
_AIMED_SAVING = 0.03
# It starts this far below the price that wins another offer the same part.
_HEAD_START = 0.9


class Win(NamedTuple):
    """The highest factor on some prices at which they win, and the plan just below it."""

    factor: float
    trial: Trial


def _least_steps_off(wins: Callable[[int], bool], most: int) -> int | None:
    steps = 1 + bisect_left(range(1, most + 1), True, key=wins)
    return steps if steps <= most else None


def _factor(steps_off: int) -> float:
    return 1 - steps_off / _STEPS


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
        """If no design wins with several prices cut at once, none does with one of them, unless a cut can cost money."""
        costs = self._today.costs
        if costs.scenario.limits.supplier_share is not None or (costs.market.discounting and not self._repricer.gap):
            return [[number] for number in numbers]
        winning = [number for number in numbers if self._so_far[number]]
        return [winning, [number for number in numbers if number not in winning]]

    def _prove(self, group: list[int]) -> None:
        while group:
            parts = list(dict.fromkeys(self._offers[number].part for number in group))
            factors = {number: self._just_losing(number) for number in group}
            found = self._repricer.better_than(self._today.value, factors, is_rough=len(parts) > 1)
            if found and len(group) == 1 and not found.awards(group[0]):
                # A lower price can save money without an order, as it sets the upkeep of parts that are owned.
                known = self._repricer.on_designs(self._known[parts[0]], factors) or self._today
                found = self._repricer.better_than(known.value, factors)
            if found and len(parts) > 1:
                used = [part for part in parts if self._takes_any(found, part, group)]
                for part in used or parts:
                    self._prove([number for number in group if self._offers[number].part == part])
                group = [number for number in group if number not in self.wins]
            elif found and _add_design(self._known[parts[0]], found, factors, self._repricer):
                for number in group:
                    self._so_far[number] = self._on_known_designs(number)
            elif found and len(group) > 1:
                for number in group:
                    self._prove([number])
                return
            else:
                self.wins |= {number: self._so_far[number] for number in group}
                return

    def _takes_any(self, trial: Trial, part: str, group: list[int]) -> bool:
        return any(trial.spend_on(number) for number in group if self._offers[number].part == part)

    def _just_losing(self, number: int) -> float:
        win = self._so_far[number]
        return win.factor if win else _LEAST_FACTOR

    def _winning_plan(self, number: int, factor: float) -> Trial | None:
        value, known = self._today.value, self._known[self._offers[number].part]
        trial = self._repricer.on_designs(known, {number: factor}, value - tolerance(value))
        return trial if trial and trial.awards(number) else None

    def _on_known_designs(self, number: int) -> Win | None:
        """A plan's cost is a line in the offer's price. Each step goes to where the best plan's line meets today's cost."""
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
        plan_at = cache(lambda steps: self._winning_plan(number, loses * _factor(steps)))
        most = int((1 - wins.factor / loses) * _STEPS)
        steps = _least_steps_off(lambda steps: plan_at(steps) is not None, most)
        if steps and (trial := plan_at(steps)):
            return Win(loses * _factor(steps), trial)
        return wins


def _add_design(known: list[Trial], found: Trial, factors: Factors, repricer: Repricer) -> bool:
    """Adds a plan to those that are known, and says whether its designs are new."""

    def is_new(trial: Trial) -> bool:
        return all(trial.designs != other.designs for other in known)

    if is_new(found) and (settled := repricer.settled(found, factors)) and is_new(settled):
        known.append(settled)
        return True
    return False


def parts_lost(trial: Trial, numbers: Sequence[int]) -> list[str]:
    """The parts of these offers that others supply, beyond a pack's remainder and what stock or a second source forces."""
    by_part: dict[str, list[int]] = defaultdict(list)
    for number in numbers:
        by_part[trial.costs.quotes.offers[number].part].append(number)
    return [part for part, own in by_part.items() if _is_lost(trial, part, own)]


def _is_lost(trial: Trial, part: str, numbers: list[int]) -> bool:
    costs = trial.costs
    offers = [costs.quotes.offers[number] for number in numbers]
    bought = [(lot, source, units) for lot, source, _, units in trial.bought(part) if source.supplier]
    pack = max((source.pack_size for _, source, _ in bought), default=1)
    won = sum(units for _, source, units in bought if source.offer in offers)
    stock = sum(math.inf if offer.stock is None else offer.stock for offer in offers)
    if won and won + pack > stock:
        return False
    for lot in {lot for lot, _, _ in bought}:
        sources = costs.market.sources(costs.part(lot), lot.phase)[0]
        if any(source.supplier and source.offer in offers for source in sources):
            total = sum(units for bought_lot, _, units in bought if bought_lot == lot)
            own = sum(trial.awards(number)[lot.phase] for number in numbers)
            if not own or total - own >= costs.terms(lot).second_source_share * total + pack:
                return True
    return False


def wins_all(trial: Trial, numbers: Sequence[int]) -> bool:
    return any(map(trial.awards, numbers)) and not parts_lost(trial, numbers)


def discount_to_win_all(repricer: Repricer, numbers: Sequence[int]) -> tuple[Win | None, list[str]]:
    """The factor on all these offers at which they win all their parts, and the parts that are lost just above it."""
    if wins_all(repricer.today, numbers):
        return Win(1.0, repricer.today), []
    known = [repricer.today]
    plans: dict[int, Trial | None] = {0: repricer.today}

    def factors_at(steps: int) -> Factors:
        return dict.fromkeys(numbers, _factor(steps))

    def wins_at(steps: int) -> bool:
        trial = plans[steps] = repricer.on_designs(known, factors_at(steps))
        return trial is not None and wins_all(trial, numbers)

    def finds_a_design(steps: int) -> bool:
        trial = repricer.on_designs(known, factors_at(steps)) if steps == _HALF_OFF else plans[steps]
        found = repricer.better_than((trial or repricer.today).value, factors_at(steps)) if steps else None
        return found is not None and _add_design(known, found, factors_at(steps), repricer)

    def to_search(steps: int | None) -> list[int]:
        if steps:
            return [steps, steps - 1]
        # Only a supplier with no order at all is worth the long search at the deepest discount.
        deepest = plans[_MOST_STEPS_OFF]
        has_order = deepest is not None and any(map(deepest.awards, numbers))
        return [_HALF_OFF] if has_order else [_HALF_OFF, _MOST_STEPS_OFF]

    while True:
        steps = _least_steps_off(wins_at, _MOST_STEPS_OFF)
        if not any(map(finds_a_design, to_search(steps))):
            break
    if steps and (winning := plans[steps]):
        return Win(_factor(steps), winning), parts_lost(plans[steps - 1] or repricer.today, numbers)
    return None, parts_lost(plans[_MOST_STEPS_OFF] or repricer.today, numbers)
