"""How far the estimated wattages and prices can be off before a plan breaks one of its limits."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from planner import phrases
from planner.inputs.catalog.parts import System
from planner.results.design import Design
from planner.results.plan import Line
from planner.review.subject import Subject, finds

# Estimates are seldom closer than this, so a smaller margin is worth a check before ordering.
_THIN_MARGIN = 0.1
_TYPICAL_POWER = {"base_w", "typical_w", "end_a_w", "end_b_w"}


class LimitShare(NamedTuple):
    """What some units of one product add to a limit, in watts or money."""

    product: str
    amount: float
    is_estimate: bool


class Margin(NamedTuple):
    """The ``room`` under one limit, and the ``estimates`` by product that could use it up."""

    limit: str
    figures: str
    room: float
    estimates: Counter[str]
    in_words: Callable[[float], str]

    @property
    def share(self) -> float:
        """How much all the estimates may rise together."""
        return self.room / self.estimates.total()

    @property
    def sentence(self) -> str:
        product, amount = self.estimates.most_common(1)[0]
        text = (
            f"The plan is {self.in_words(self.room)} under {self.limit}, and {self.in_words(self.estimates.total())} of "
            f"its total rests on estimated {self.figures}. The limit breaks if those are over {self.share:,.1%} higher"
        )
        if len(self.estimates) > 1:
            return f"{text}, or the largest alone ({product}) is over {self.room / amount:,.1%} higher."
        return f"{text} ({product})."


def _systems(plan: Subject, designs: Iterable[Design]) -> Iterator[tuple[System, float, float]]:
    """Each GPU system with how many there are, as they are sold, and how many of those are new."""
    for design in designs:
        if not design.is_back_end:
            continue
        for block in design.node_sets:
            system = plan.catalog.systems[block.system]
            yield (
                system,
                block.nodes / system.nodes_per_unit,
                (block.nodes - block.standing_nodes) / system.nodes_per_unit,
            )


def _network_power(plan: Subject, lines: Iterable[Line]) -> Iterator[LimitShare]:
    for line in lines:
        if line.unit_power_w:
            part = plan.catalog.parts[line.id]
            is_estimate = not _TYPICAL_POWER.isdisjoint(part.estimated_fields)
            yield LimitShare(line.id, line.installed * line.unit_power_w, is_estimate)


def _site_power(plan: Subject, designs: Iterable[Design]) -> list[LimitShare]:
    by_name = {design.name: design for design in designs}
    loads = list(_network_power(plan, (line for line in plan.lines if line.fabric in by_name)))
    for system, count, _ in _systems(plan, by_name.values()):
        loads.append(LimitShare(system.id, count * system.max_kw * 1000, "max_kw" in system.estimated_fields))
    return [load._replace(amount=load.amount * plan.scenario.finance.pue) for load in loads]


def _capex(plan: Subject) -> Iterator[LimitShare]:
    for line in plan.lines:
        yield LimitShare(line.id, line.total_price, line.price_evidence == "estimate")


def _cluster_capex(plan: Subject) -> Iterator[LimitShare]:
    yield from _capex(plan)
    for system, _, new in _systems(plan, plan.designs):
        price = (system.price_usd or 0.0) * plan.scenario.finance.dollar
        yield LimitShare(system.id, new * price, system.price_evidence == "estimate")


def _margin(
    limit: str, cap: float, loads: Iterable[LimitShare], figures: str, in_words: Callable[[float], str]
) -> Margin:
    room = cap
    estimates = Counter[str]()
    for load in loads:
        room -= load.amount
        if load.is_estimate:
            estimates[load.product] += round(load.amount)
    return Margin(limit, figures, max(0.0, room), +estimates, in_words)


def margins(plan: Subject) -> list[Margin]:
    """One for each limit on power or money whose use rests on some estimate."""
    limits = plan.scenario.limits
    of_power = partial(_margin, figures="wattages", in_words=phrases.power)
    of_money = partial(
        _margin, figures="prices", in_words=partial(phrases.money, currency=plan.scenario.finance.currency)
    )
    found = []
    if limits.network_power is not None:
        loads = _network_power(plan, plan.lines)
        found.append(of_power("its power budget (limits.network_power)", limits.network_power * 1000, loads))
    if limits.site_power is not None:
        whole = _site_power(plan, plan.designs)
        found.append(of_power("the site's power (limits.site_power)", limits.site_power * 1000, whole))
    for site in plan.scenario.sites:
        if site.power is not None:
            at_site = _site_power(plan, (design for design in plan.designs if design.site == site.name))
            found.append(of_power(f"the power limit of {site.name}", site.power * 1000, at_site))
    if limits.capex is not None:
        found.append(of_money("its capex limit (limits.capex)", limits.capex, _capex(plan)))
    if limits.cluster_capex is not None:
        found.append(
            of_money("the cluster's budget (limits.cluster_capex)", limits.cluster_capex, _cluster_capex(plan))
        )
    return [margin for margin in found if margin.estimates]


@finds("limit-at-risk", "warning")
def _limit_at_risk(plan: Subject) -> Iterator[str]:
    # An alternative has no views. It is not what is ordered, and its margin would only crowd its other findings.
    for margin in margins(plan) if plan.views else ():
        if margin.share < _THIN_MARGIN:
            yield f"{margin.sentence} Get the suppliers' own figures before you rely on it."


@finds("limit-margin", "note")
def _limit_margin(plan: Subject) -> Iterator[str]:
    for margin in margins(plan):
        if margin.share >= _THIN_MARGIN:
            yield margin.sentence
