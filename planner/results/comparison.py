"""Options side by side: which wins, by how much, and where they are not alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from planner.inputs.scenario.fabrics import blocks_of
from planner.inputs.scenario.schema import Objective
from planner.results.accounts import Account, account_of, price_swings, spread
from planner.results.plan import Plan, gpus_of, solved
from planner.results.points import BreakEven

_RATES = ("discount_rate", "electricity_price", "pue", "support_rate", "failure_rate", "rack_space_price", "spares")
_SCOPE: dict[str, Callable[[Plan], object]] = {
    "GPUs": lambda plan: f"{gpus_of(plan):,}",
    "GPU system": lambda plan: " + ".join(block.system for block in blocks_of(plan.scenario)),
    "Gb/s asked for each GPU": lambda plan: f"{plan.scenario.cluster.bandwidth_per_gpu or 0:g}",
    "other networks": lambda plan: ", ".join(plan.scenario.networks) or "none",
    "phases": lambda plan: (
        ", ".join(f"{each.gpus:,} in year {each.year}" for each in plan.scenario.cluster.phases) or "none"
    ),
    "workload": lambda plan: plan.scenario.workload.kind or "none",
    "years": lambda plan: plan.scenario.finance.years,
    "currency": lambda plan: plan.scenario.finance.currency,
    "objective": lambda plan: plan.scenario.objective,
}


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
        cost = self.score if self.objective == "delivered" else self.tco
        swings = [
            price_swings(each.plan.lines, each.plan.scenario.finance, self.exchange_rate(each)) for each in self.ranking
        ]
        for option, own in zip(self.ranking, swings, strict=True):
            if abs(cost(option) - cost(self.winner)) < (uncertainty := spread(swings[0], own)):
                yield option, uncertainty

    def flags(self) -> Iterator[str]:
        for noun, read in _SCOPE.items():
            if len({read(option.plan) for option in self.options}) > 1:
                values = "; ".join(f"{option.name}: {read(option.plan)}" for option in self.options)
                converted = f" Amounts are converted to {self.currency}." if noun == "currency" else ""
                yield f"Not like for like: the options differ in {noun} ({values}).{converted}"
        finances = [option.plan.scenario.finance for option in self.options]
        if rates := [f"finance.{key}" for key in _RATES if len({getattr(each, key) for each in finances}) > 1]:
            yield f"The options do not share these assumptions, and each keeps its own: {', '.join(rates)}."
        for option in self.options:
            if option.plan.status != "optimal":
                yield f"{option.name} is not proven optimal."
