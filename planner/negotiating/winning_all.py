"""The discount at which a supplier wins a whole line, or all that it bid on."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from planner.negotiating.repricing import Factors, PricedPlan, Repricer, is_from
from planner.negotiating.thresholds import STEPS, Win, add_design, factor_after

# The discounts that are tried first, in steps. No larger one is looked for, as a solve with nearly free parts takes long.
_HALF_OFF, _MOST_OFF = 500, 900
# After so many tries where two plans cost the same, the range is halved instead.
_MOST_CROSSINGS = 8


def parts_lost(trial: PricedPlan, numbers: Sequence[int]) -> list[str]:
    """The parts of these offers that others supply, beyond a pack's remainder and what stock or a second source forces."""
    by_part: dict[str, list[int]] = defaultdict(list)
    for number in numbers:
        by_part[trial.costs.quotes.offers[number].part].append(number)
    return [part for part, own in by_part.items() if _is_lost(trial, part, own)]


def _is_lost(trial: PricedPlan, part: str, numbers: list[int]) -> bool:
    costs = trial.costs
    offers = [trial.on_sale(number) for number in numbers]
    bought = [(lot, source, units) for lot, source, _, units in trial.bought(part) if source.supplier]
    bought = [(lot, source, units) for lot, source, units in bought if not source.commitment]
    pack = max((source.pack_size for _, source, _ in bought), default=1)
    won = sum(units for _, source, units in bought if is_from(source, *offers))
    stock = sum(math.inf if offer.stock is None else offer.stock for offer in offers)
    if won and won + pack > stock:
        return False
    for lot in {lot for lot, _, _ in bought}:
        sources = costs.market.sources(costs.part(lot), lot.phase)[0]
        if any(source.supplier and is_from(source, *offers) for source in sources):
            total = sum(units for bought_lot, _, units in bought if bought_lot == lot)
            own = sum(trial.awards(number)[lot.phase] for number in numbers)
            if not own or total - own >= costs.terms(lot).second_source_share * total + pack:
                return True
    return False


def wins_all(trial: PricedPlan, numbers: Sequence[int]) -> bool:
    return any(map(trial.awards, numbers)) and not parts_lost(trial, numbers)


class _Discounts:
    """The best plans on the known designs, by the steps that come off some offers' prices."""

    def __init__(self, repricer: Repricer, numbers: Sequence[int], known: list[PricedPlan]) -> None:
        self._repricer = repricer
        self._numbers = numbers
        self._known = known
        self._plans = {0: repricer.today}

    def factors(self, steps: int) -> Factors:
        return dict.fromkeys(self._numbers, factor_after(steps))

    def plan(self, steps: int) -> PricedPlan:
        """A cap on shares can leave no plan at a discount. Today's plan is used instead, as it does not win either."""
        if steps not in self._plans:
            self._plans[steps] = self._repricer.on_designs(self._known, self.factors(steps)) or self._repricer.today
        return self._plans[steps]

    def least_that_wins(self) -> int | None:
        losing = 0
        for winning in _HALF_OFF, _MOST_OFF:
            if wins_all(self.plan(winning), self._numbers):
                break
            losing = winning
        else:
            return None
        tries = count()
        while winning - losing > 1:
            steps = self._crossing(losing, winning) if next(tries) < _MOST_CROSSINGS else (losing + winning) // 2
            if wins_all(self.plan(steps), self._numbers):
                winning = steps
            else:
                losing = steps
        return winning

    def _crossing(self, losing: int, winning: int) -> int:
        """The step between two others from which the winning plan costs less than the losing one."""
        before, after = self._saving_per_step(losing), self._saving_per_step(winning)
        if after <= before:
            return (losing + winning) // 2
        behind = self.plan(winning).value + after * (winning - losing) - self.plan(losing).value
        return min(max(losing + math.ceil(behind / (after - before)), losing + 1), winning - 1)

    def _saving_per_step(self, steps: int) -> float:
        return sum(map(self.plan(steps).spend_on, self._numbers)) / (STEPS - steps)

    def finds_a_design(self, steps: int) -> bool:
        best = self.plan(steps)
        found = self._repricer.better_than(best.value, self.factors(steps), best) if steps else None
        return found is not None and add_design(self._known, found, self.factors(steps), self._repricer)


def discount_to_win_all(repricer: Repricer, numbers: Sequence[int]) -> tuple[Win | None, list[str]]:
    """The factor on all these offers at which they win all their parts, and the parts that are lost just above it."""
    if wins_all(repricer.today, numbers):
        return Win(1.0, repricer.today), []
    known = [repricer.today]
    while True:
        discounts = _Discounts(repricer, numbers, known)
        if steps := discounts.least_that_wins():
            to_search = [steps, steps - 1]
        elif any(map(discounts.plan(_MOST_OFF).awards, numbers)):
            to_search = [_HALF_OFF]
        else:
            # Only a supplier with no order at all is worth the long search at the deepest discount.
            to_search = [_HALF_OFF, _MOST_OFF]
        if not any(map(discounts.finds_a_design, to_search)):
            break
    if steps:
        return Win(factor_after(steps), discounts.plan(steps)), parts_lost(discounts.plan(steps - 1), numbers)
    return None, parts_lost(discounts.plan(_MOST_OFF), numbers)
