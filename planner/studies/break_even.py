"""The prices at which two kinds of design cost the same. Both are solved again at every trial price."""

from collections.abc import Callable, Iterator, Mapping
from typing import get_args

from planner import phrases
from planner.inputs.catalog.parts import NOT_GOODS, Category
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.results.points import BreakEven, Point
from planner.studies.runner import Runner
from planner.studies.variants import by_technology, optics_technologies, with_unconfirmed_parts

# Not down to zero: where parts are free, countless designs tie.
_PRICE_FACTORS = 0.05, 10.0
_ELECTRICITY_USD = 0.0, 5.0
_DEEPEST_DISCOUNT = 0.95
_LEAST_EFFICIENCY = 0.2
_MOST_TRIALS = 30
_OPTICS = "co-packaged", "pluggable"
_TECHNOLOGY_STEP = "Break-even of the technologies"


class _NoPlanError(Exception):
    """One side has no proven plan."""


def by_cost(scenario: Scenario, runner: Runner) -> Scenario:
    """The scenario with its defaults filled in, judged by its whole cost: no price moves a count of watts or switches."""
    objective = "delivered" if scenario.objective == "delivered" else "tco"
    return changed(resolve(scenario, runner.catalog), {"objective": objective})


def scaled(scenario: Scenario, factors: Mapping[Category, float]) -> Scenario:
    own = scenario.finance.price_factors
    return changed(scenario, {f"finance.price_factors.{kind}": own.get(kind, 1.0) * by for kind, by in factors.items()})


def _gap(runner: Runner, step: str, *sides: Scenario) -> float:
    """How much more the first side costs than the second. Each goes by its scenario's name."""
    one, other = points = runner.points(sides, step)
    for side, point in zip(sides, points, strict=True):
        if point.status != "optimal":
            raise _NoPlanError(f"{side.name} has no proven plan to compare. {point.note}")
    return (one.objective or 0.0) - (other.objective or 0.0)


def _crossing(gap: Callable[[float], float], today: tuple[float, float], *ends: float) -> float | None:
    """The value at which the gap changes sign, between today's value and one of the ends.

    The gap is straight while neither design changes, so false position lands on it within a few solves.
    """
    near, near_gap = today
    if abs(near_gap) < 1:
        return near
    trials = ((end, gap(end)) for end in ends)
    if not (found := next((trial for trial in trials if trial[1] * near_gap <= 0), None)):
        return None
    far, far_gap = found
    for _ in range(_MOST_TRIALS):
        value = far - far_gap * (far - near) / (far_gap - near_gap)
        if abs(value_gap := gap(value)) < 1 or abs(far - near) < 1e-6:
            break
        # Halving the end that stays keeps a kink from slowing it down.
        near, near_gap = (far, far_gap) if value_gap * far_gap < 0 else (near, near_gap / 2)
        far, far_gap = value, value_gap
    return value


def _side(scenario: Scenario, runner: Runner, step: str) -> tuple[Scenario, Point]:
    """Solves one side at today's prices. Unconfirmed parts are let in if it has no plan without them."""
    (point,) = runner.points([scenario], step)
    if point.status == "infeasible" and "unconfirmed" not in scenario.fabric.include:
        wider = with_unconfirmed_parts(scenario)
        (wider_point,) = runner.points([wider], step)
        if wider_point.design:
            return wider, wider_point
    return scenario, point


def _unconfirmed_note(*sides: tuple[Scenario, Point]) -> str:
    return "".join(
        f" {side.name} is priced with unconfirmed parts: {phrases.first_few(point.unconfirmed, 3)}."
        for side, point in sides
        if point.unconfirmed
    )


def optics_break_evens(scenario: Scenario, runner: Runner) -> Iterator[BreakEven]:
    """Sets every tier co-packaged against every tier pluggable, within each technology."""
    scenario = by_cost(scenario, runner)
    if not scenario.cluster.bandwidth_per_gpu:  # it has no back end
        return
    technologies = optics_technologies(scenario, runner.catalog)
    for technology in technologies:
        for found in _optics_break_evens(changed(scenario, {"fabric.technologies": [technology]}), runner):
            if len(technologies) > 1:
                yield found._replace(label=f"{found.label}, {runner.catalog.technologies[technology].name}")
            else:
                yield found


def _optics_break_evens(scenario: Scenario, runner: Runner) -> Iterator[BreakEven]:
    finance = scenario.finance
    step = "Break-even of co-packaged optics"
    sides = [_side(changed(scenario, {"name": f"All {kind}", "fabric.optics": kind}), runner, step) for kind in _OPTICS]
    note = _unconfirmed_note(*sides)

    def find(
        label: str,
        vary: Callable[[Scenario, float], Scenario],
        today: float,
        ends: list[float],
        shown: Callable[[float], str],
    ) -> BreakEven:
        def gap(trial: float) -> float:
            return _gap(runner, step, *(vary(side, trial) for side, _ in sides))

        value = _crossing(gap, (today, gap_today), *(ends if gap_today < 0 else ends[::-1]))
        verb = "win" if gap_today < 0 else "lose"
        if value is None:
            elsewhere = " and at ".join(map(shown, ends))
            return BreakEven(label, None, f"Co-packaged optics {verb} today, and also at {elsewhere}.{note}")
        where = "above" if (value < today) == (gap_today < 0) else "below"
        return BreakEven(label, value, f"Co-packaged optics win {where} {shown(value)}. They {verb} today.{note}")

    try:
        gap_today = _gap(runner, step, *(side for side, _ in sides))
        yield find(
            "Transceiver price",
            lambda side, factor: scaled(side, {"transceiver": factor}),
            1.0,
            list(_PRICE_FACTORS),
            lambda factor: f"{factor:.1%} of today's transceiver prices",
        )
        yield find(
            "Electricity price",
            lambda side, price: changed(side, {"finance.electricity_price": price}),
            finance.electricity_price or 0.0,
            [price * finance.dollar for price in _ELECTRICITY_USD],
            lambda price: f"{phrases.unit_money(price, finance.currency, 3)} per kWh",
        )
    except _NoPlanError as error:
        yield BreakEven("Co-packaged optics", None, str(error))


def technology_break_evens(scenario: Scenario, runner: Runner) -> Iterator[BreakEven]:
    """Finds the discount at which each option of ``--by technology`` matches the cheapest."""
    scenario = by_cost(scenario, runner)
    options = list(by_technology(scenario, runner.catalog))
    if len(options) < 2 or not scenario.cluster.bandwidth_per_gpu:
        return
    sides = []
    for option in options:
        side, point = _side(
            changed(option.of(scenario), {"name": option.title or option.name}), runner, _TECHNOLOGY_STEP
        )
        if point.status == "optimal":
            sides.append((side, point))
        else:
            yield BreakEven(f"{side.name} discount", None, f"{side.name} has no proven plan to compare. {point.note}")
    sides.sort(key=lambda side: side[1].objective or 0.0)
    for costlier in sides[1:]:
        yield _matching_discount(costlier, sides[0], runner)
    planned = dict.fromkeys(side.fabric.technologies[0] for side, _ in sides)
    pair = [technology for technology in scenario.fabric.technologies if technology in planned][:2]
    if scenario.workload.kind and len(pair) == 2:
        # Efficiency is a setting of a whole technology, whoever makes its switches.
        whole = (
            {"name": runner.catalog.technologies[key].name, "fabric.technologies": [key], "objective": "delivered"}
            for key in pair
        )
        yield _efficiency_break_even([changed(scenario, changes) for changes in whole], runner)


def _matching_discount(costlier: tuple[Scenario, Point], cheapest: tuple[Scenario, Point], runner: Runner) -> BreakEven:
    """The discount is on the whole order, installation aside."""
    side, point = costlier
    alternative, alternative_point = cheapest
    label = f"{side.name} discount"

    def gap(discount: float) -> float:
        factors = {kind: 1 - discount for kind in get_args(Category) if kind not in NOT_GOODS}
        return _gap(runner, _TECHNOLOGY_STEP, scaled(side, factors), alternative)

    try:
        value = _crossing(gap, (0.0, point.trade_against(alternative_point)[0]), _DEEPEST_DISCOUNT)
    except _NoPlanError as error:
        return BreakEven(label, None, str(error))
    order = "its hardware and licences"
    if value is None:
        sentence = f"{side.name} costs more than {alternative.name} even at {_DEEPEST_DISCOUNT:.0%} off {order}."
    else:
        sentence = f"{side.name} matches {alternative.name} at a further {value:.1%} off {order}."
    return BreakEven(label, value, sentence + _unconfirmed_note(costlier, cheapest))


def _efficiency_break_even(sides: list[Scenario], runner: Runner) -> BreakEven:
    """With idle GPU time counted, how well Ethernet must be tuned to match the other technology."""
    other, tuned = sorted(sides, key=lambda side: side.fabric.technologies == ("ethernet",))
    key, label = f"performance.efficiency.{tuned.fabric.technologies[0]}", f"{tuned.name} efficiency"

    def gap(efficiency: float) -> float:
        return _gap(runner, "Break-even of the efficiency", changed(tuned, {key: efficiency}), other)

    try:
        at_best = gap(1.0)
        value = _crossing(gap, (1.0, at_best), _LEAST_EFFICIENCY)
    except _NoPlanError as error:
        return BreakEven(label, None, str(error))
    if value is not None:
        verdict = f"wins above {value:.1%}"
    elif abs(at_best - gap(_LEAST_EFFICIENCY)) < 1:
        return BreakEven(label, None, f"The best {tuned.name} design is one switch, which has no paths to tune.")
    else:
        verdict = "loses even at 100%" if at_best > 0 else f"wins even at {_LEAST_EFFICIENCY:.0%}"
    return BreakEven(label, value, f"With idle GPU time counted, {tuned.name} {verdict} efficiency.")
