"""Options side by side: which wins, by how much, and where they are not alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from planner.accounting.accounts import Account, account_of
from planner.accounting.draws import Draws
from planner.accounting.price_risk import chances_of_cheapest, cost_for, figure_for, gap_between, is_too_close, risk_of
from planner.accounting.unlike import differences
from planner.inputs.scenario.schema import Objective
from planner.results.plan import Line, Plan, solved
from planner.results.points import BreakEven


class Option(NamedTuple):
    name: str
    plan: Plan


class Excluded(NamedTuple):
    """An option with no plan."""

    name: str
    reason: str
    status: Literal["infeasible", "out of time"] = "infeasible"


class Caveat(NamedTuple):
    """Why an option cannot win, whatever it costs.

    An ``incomplete`` sole award lacks the ``lines``. An ``unconfirmed`` option needs them, and the scenario does not
    let them in. A sole award with ``lock-in`` is priced without the scenario's ``limits``.
    """

    kind: Literal["incomplete", "unconfirmed", "lock-in"]
    lines: tuple[Line, ...] = ()
    limits: tuple[str, ...] = ()

    @property
    def parts(self) -> tuple[str, ...]:
        """The ids of its lines, the most money first."""
        return tuple(dict.fromkeys(line.id for line in sorted(self.lines, key=lambda line: -line.total_price)))


_MARKS = {"incomplete": "incomplete", "unconfirmed": "unconfirmed parts", "lock-in": "limits lifted"}


@dataclass(frozen=True)
class Comparison:
    """Money is in the currency of the first option that has a plan."""

    title: str
    entries: list[Option | Excluded]
    break_evens: list[BreakEven] = field(default_factory=list)
    # These three are by the options' names. An option is set only against those of its own group.
    caveats: Mapping[str, Caveat] = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)
    titles: Mapping[str, str] = field(default_factory=dict)
    # Among awards, the hardware that nobody has quoted, and that is held against no supplier.
    unquoted: tuple[Line, ...] = ()

    def title_of(self, name: str) -> str:
        """What a sentence calls an option."""
        return self.titles.get(name, name)

    def label(self, name: str) -> str:
        """What a table or a chart calls an option. Its caveat goes wherever its figures do."""
        if name in self.caveats:
            return f"{self.title_of(name)} ({_MARKS[self.caveats[name].kind]})"
        return self.title_of(name)

    def is_complete(self, name: str) -> bool:
        return name not in self.caveats or self.caveats[name].kind != "incomplete"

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
        whole = solved(option.plan)[1].cluster_capex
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
        """The best option comes first. Those that cannot win follow all that can, and incomplete ones come last."""

        def place(option: Option) -> tuple[bool, bool, float, float]:
            has_caveat = option.name in self.caveats
            return has_caveat, not self.is_complete(option.name), round(self.score(option), 2), self.tco(option)

        return sorted(self.options, key=place)

    @property
    def contenders(self) -> list[Option]:
        """The options that can win. They are the first of the ranking."""
        return [option for option in self.ranking if option.name not in self.caveats]

    @property
    def winner(self) -> Option:
        """The first of the ranking. It has won only if there are contenders."""
        return self.ranking[0]

    @cached_property
    def by_group(self) -> dict[str, list[Option]]:
        """The ranking within each group. Options that have no group are one, with an empty name."""
        groups: dict[str, list[Option]] = {}
        for option in self.ranking:
            groups.setdefault(self.groups.get(option.name, ""), []).append(option)
        return groups

    def baseline(self, option: Option) -> Option:
        """The option that this one is measured against: the best of its group."""
        return self.by_group[self.groups.get(option.name, "")][0]

    @cached_property
    def _drawn_costs(self) -> dict[str, Draws]:
        """By name, what each contender costs in each draw of the prices that are not firm."""
        costs = {}
        for option in self.contenders:
            totals = solved(option.plan)[1]
            planned = cost_for(self.objective, totals.capex, totals.tco, totals.idle_cost)
            changes = risk_of(option.plan).changes(figure_for(self.objective))
            costs[option.name] = (planned + changes) * self.exchange_rate(option)
        return costs

    @cached_property
    def chances(self) -> dict[str, float]:
        """The chance that each contender, by name, costs least in its group. An option that is alone has none."""
        chances: dict[str, float] = {}
        for options in self.by_group.values():
            names = [option.name for option in options if option.name in self._drawn_costs]
            if len(names) > 1:
                chances.update(
                    zip(names, chances_of_cheapest([self._drawn_costs[name] for name in names]), strict=True)
                )
        return chances

    def too_close(self) -> Iterator[tuple[Option, float]]:
        """The contenders that could well cost less than their baseline, each with the chance of that."""
        for option in self.contenders:
            best = self.baseline(option)
            chance = gap_between(self._drawn_costs[option.name], self._drawn_costs[best.name]).chance_cheaper
            if is_too_close(self.objective, self.score(option) - self.score(best), chance):
                yield option, chance

    @cached_property
    def differences(self) -> dict[str, list[str]]:
        """The ways in which the options differ. An incomplete one is left out, as it is set against nothing."""
        plans = {self.title_of(name): plan for name, plan in self.options if self.is_complete(name)}
        return differences(plans, self.currency) if plans else {}

    def flags(self) -> Iterator[str]:
        for sentences in self.differences.values():
            yield from sentences
        for option in self.options:
            if option.plan.status != "optimal":
                yield f"{self.title_of(option.name)} is not proven optimal."
