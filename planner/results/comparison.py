"""Options side by side: which wins, by how much, and where they are not alike."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from planner.inputs.scenario.schema import Objective
from planner.results.accounts import Account, account_of, price_swings, spread
from planner.results.plan import Plan, solved
from planner.results.points import BreakEven
from planner.results.unlike import differences


def is_too_close(objective: str, lead: float, lead_in_tco: float, uncertainty: float) -> bool:
    """Whether prices that are off could turn a lead. They cannot move watts or switches, only the TCO that settles a tie."""
    if objective in ("power", "switches"):
        return abs(lead) < 0.005 and abs(lead_in_tco) < uncertainty
    return abs(lead) < uncertainty


class Option(NamedTuple):
    name: str
    plan: Plan


class Excluded(NamedTuple):
    """An option with no plan."""

    name: str
    reason: str


@dataclass(frozen=True)
class Comparison:
    """Money is in the currency of the first option that has a plan."""

    title: str
    entries: list[Option | Excluded]
    break_evens: list[BreakEven] = field(default_factory=list)

    @cached_property
    def options(self) -> list[Option]:
        return [entry for entry in self.entries if isinstance(entry, Option)]

    @property
    def excluded(self) -> list[Excluded]:
        return [entry for entry in self.entries if isinstance(entry, Excluded)]

    @property
    def currency(self) -> str:
        return self.options[0].plan.scenario.finance.currency

    @property
    def objective(self) -> Objective:
        objectives = {option.plan.scenario.objective for option in self.options}
        return objectives.pop() if len(objectives) == 1 else "tco"

    def exchange_rate(self, option: Option) -> float:
        """Every plan states the worth of a dollar, so any two currencies meet there."""
        ours, theirs = (each.plan.scenario.finance for each in (self.options[0], option))
        return 1.0 if ours.currency == theirs.currency else ours.dollar / theirs.dollar

    def account(self, option: Option) -> Account:
        return account_of(option.plan, self.exchange_rate(option))

    def tco(self, option: Option) -> float:
        return solved(option.plan)[1].tco * self.exchange_rate(option)

    def cluster_capex(self, option: Option) -> float | None:
        whole = solved(option.plan)[1].with_systems
        return whole and whole * self.exchange_rate(option)

    def idle_cost(self, option: Option) -> float | None:
        idle = solved(option.plan)[1].idle_cost
        return idle and idle * self.exchange_rate(option)

    def score(self, option: Option) -> float:
        if self.objective == "tco":
            return self.tco(option)
        is_money = self.objective not in ("power", "switches")
        return (option.plan.solver.objective or 0.0) * (self.exchange_rate(option) if is_money else 1.0)

    @cached_property
    def ranking(self) -> list[Option]:
        return sorted(self.options, key=lambda option: (round(self.score(option), 2), self.tco(option)))

    @property
    def winner(self) -> Option:
        return self.ranking[0]

    def too_close(self) -> Iterator[tuple[Option, float]]:
        """The options whose gap to the winner is smaller than its uncertainty, each with that uncertainty."""
        swings = [
            price_swings(each.plan.lines, each.plan.scenario.finance, self.objective, self.exchange_rate(each))
            for each in self.ranking
        ]
        for option, own in zip(self.ranking, swings, strict=True):
            lead, in_tco = (figure(option) - figure(self.winner) for figure in (self.score, self.tco))
            if is_too_close(self.objective, lead, in_tco, uncertainty := spread(swings[0], own)):
                yield option, uncertainty

    @cached_property
    def differences(self) -> dict[str, list[str]]:
        return differences(dict(self.options), self.currency) if self.options else {}

    def flags(self) -> Iterator[str]:
        for sentences in self.differences.values():
            yield from sentences
        for option in self.options:
            if option.plan.status != "optimal":
                yield f"{option.name} is not proven optimal."
