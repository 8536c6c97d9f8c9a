"""An alternative's figures against the plan's, with what the plan minimised first."""

from typing import NamedTuple

from planner import phrases
from planner.accounting.price_risk import is_too_close
from planner.reporting.content.price_range import chance_in_words
from planner.results.plan import Alternative, Plan, solved, switches_of

_NOUNS = {"tco": "TCO", "capex": "capex", "power": "network power", "delivered": "TCO with idle GPU time"}


class _Gap(NamedTuple):
    """The alternative's figure less the plan's ``own``."""

    extra: float
    own: float


def _gaps(plan: Plan, alternative: Alternative) -> dict[str, _Gap]:
    """The gaps between the plan and an alternative, by objective, where both state it."""
    totals = solved(plan)[1]
    pairs: dict[str, tuple[float | None, float]] = {
        "tco": (alternative.tco, totals.tco),
        "capex": (alternative.capex, totals.capex),
        "power": (alternative.network_power_w, totals.network_power_w),
        "switches": (alternative.switches, switches_of(plan.lines)),
    }
    if alternative.idle_cost is not None and totals.idle_cost is not None:
        pairs["delivered"] = (alternative.tco or 0) + alternative.idle_cost, totals.tco + totals.idle_cost
    return {key: _Gap(theirs - own, own) for key, (theirs, own) in pairs.items() if theirs is not None}


def _signed(key: str, extra: float, currency: str) -> str:
    if key == "switches":
        return f"{extra:+,.0f} {'switch' if abs(extra) == 1 else 'switches'}"
    if key == "power":
        return phrases.power(extra, signed=True)
    return f"{phrases.money(extra, currency, signed=True)} {_NOUNS[key]}"


def alternative_figures(plan: Plan, alternative: Alternative, is_brief: bool) -> str:
    gaps, currency = _gaps(plan, alternative), plan.scenario.finance.currency
    goal = plan.scenario.objective if plan.scenario.objective in gaps else "tco"
    (extra, own), extra_tco = gaps[goal], gaps["tco"].extra
    if alternative.kind == "objective" and abs(extra_tco) < 0.5:
        return "This design also has the least TCO."
    share = f"{extra / (own or 1):+.1%}"
    rest = ", ".join(_signed(key, gaps[key].extra, currency) for key in ("tco", "capex", "power") if key != goal)
    verdict = f"{alternative.design}: {_signed(goal, extra, currency)} ({share}), {rest}."
    if alternative.kind == "support":
        costs = f"{alternative.label} {'cost' if alternative.label.endswith('s') else 'costs'}"
        if max(abs(extra), abs(extra_tco)) < 0.5:
            return f"{costs} no more: {alternative.design}."
        gap = f"{phrases.money(abs(extra), currency)} {'more' if extra >= 0 else 'less'}"
        verdict = f"{costs} {gap} in {_NOUNS.get(goal)} ({share}), {rest}: {alternative.design}."
        if goal in ("power", "switches"):
            verdict = f"{alternative.label}: {_signed(goal, extra, currency)} ({share}), {rest}: {alternative.design}."
    if "delivered" in gaps and round(idle := gaps["delivered"].extra - extra_tco):
        in_all = f", so {phrases.money(extra_tco + idle, currency, signed=True)} in all" * (goal != "delivered")
        verdict += f" Idle GPU time: {phrases.money(idle, currency, signed=True)}{in_all}."
    # An alternative on idle time is not an alternative on cost alone.
    is_comparable = goal == plan.scenario.objective and alternative.kind != "idle"
    chance = alternative.chance_cheaper
    # A lease is a way to pay for the same bill, and a gap that no price moves needs no odds.
    if not is_comparable or chance is None or not alternative.uncertainty or alternative.kind == "lease":
        return verdict
    odds = f"chance that it costs less: {chance_in_words(chance)}."
    if is_too_close(goal, extra, chance):
        return f"{verdict} Too close to call; {odds}" + ("" if is_brief else " Get quotes for both.")
    return f"{verdict} {odds.capitalize()}"
