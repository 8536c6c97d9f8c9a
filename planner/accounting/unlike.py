"""Where the options of a comparison are not alike: in size, in scope, in prices and in finance terms."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import attrgetter

from planner import phrases
from planner.inputs.scenario.fabrics import blocks_of
from planner.inputs.scenario.schema import Finance
from planner.results.plan import Plan, gpus_of, new_gpus_of, solved

_SIZES: dict[str, Callable[[Plan], object]] = {
    "GPUs": lambda plan: f"{gpus_of(plan):,}",
    "existing GPUs": lambda plan: f"{gpus_of(plan) - new_gpus_of(plan):,}",
}
_SCOPE: dict[str, Callable[[Plan], object]] = {
    "GPU system": lambda plan: " + ".join(block.system for block in blocks_of(plan.scenario)),
    "Gb/s asked for each GPU": lambda plan: f"{plan.scenario.cluster.bandwidth_per_gpu or 0:g}",
    "other networks": lambda plan: ", ".join(plan.scenario.networks) or "none",
    "sites": lambda plan: len(plan.scenario.sites) or 1,
    "phases": lambda plan: (
        ", ".join(f"{each.gpus:,} in year {each.year}" for each in plan.scenario.cluster.phases) or "none"
    ),
    "workload": lambda plan: plan.scenario.workload.kind or "none",
    "years": lambda plan: plan.scenario.finance.years,
    "currency": lambda plan: plan.scenario.finance.currency,
    "objective": lambda plan: plan.scenario.objective,
}
_PRICE_KEYS = (
    *(f"finance.{key}" for key in ("discounts", "unit_prices", "price_factors", "catalog_price_factors")),
    *(f"purchasing.{key}" for key in ("freight", "duty", "optics", "makers_own_factor")),
)
# Every other key of ``finance`` is a term that the options should share.
_NO_TERMS = {"currency", "exchange_rates", "years", "uncertainty", "grid_carbon"}
# Smaller differences come of rounding, and of one design's needing a few more unquoted parts.
_PRICE_GAP, _QUOTED_GAP = 0.005, 0.2

Plans = Mapping[str, Plan]


def _each(plans: Plans, read: Callable[[Plan], object]) -> str:
    return "; ".join(f"{name}: {read(plan)}" for name, plan in plans.items())


def _differ(plans: Plans, read: Callable[[Plan], object]) -> bool:
    first, *others = map(read, plans.values())
    return any(other != first for other in others)


def _unlike(plans: Plans, aspects: Mapping[str, Callable[[Plan], object]], currency: str = "") -> Iterator[str]:
    for noun, read in aspects.items():
        if _differ(plans, read):
            converted = f" Amounts are converted to {currency}." * (noun == "currency")
            yield f"Not like for like: the options differ in {noun} ({_each(plans, read)}).{converted}"


def _quoted_share(plan: Plan) -> float:
    return solved(plan)[1].quoted_share


def _parts_priced_apart(plans: Plans) -> list[str]:
    """The catalog parts that several options buy at different unit prices. Fees and discounts are no parts."""
    dollars: dict[str, list[float]] = {}
    for plan in plans.values():
        for part in dict.fromkeys(line.id for line in plan.lines if line.ordered and line.id in plan.parts.parts):
            own = [line for line in plan.lines if line.id == part]
            spend = sum(line.ordered * (line.unit_price + line.yearly_price) for line in own)
            dollars.setdefault(part, []).append(
                spend / sum(line.ordered for line in own) / plan.scenario.finance.dollar
            )
    return [part for part, prices in dollars.items() if max(prices) > min(prices) * (1 + _PRICE_GAP)]


def _prices(plans: Plans) -> Iterator[str]:
    shares = list(map(_quoted_share, plans.values()))
    causes = []
    if max(shares) - min(shares) > _QUOTED_GAP or _differ(plans, lambda plan: bool(plan.quotes.offers)):
        causes.append(f"Quoted share of capex: {_each(plans, lambda plan: f'{_quoted_share(plan):.0%}')}.")
    if keys := [key for key in _PRICE_KEYS if _differ(plans, attrgetter(f"scenario.{key}"))]:
        causes.append(f"They differ in {phrases.series(keys)}.")
    if _differ(plans, attrgetter("scenario.finance.dollar")) and not _differ(plans, _SCOPE["currency"]):
        causes.append("They differ in finance.exchange_rates.")
    if parts := _parts_priced_apart(plans):
        causes.append(f"They pay different unit prices for {phrases.first_few(parts, 3)}.")
    if causes:
        yield f"The options rest on different prices. {' '.join(causes)}"


def _term(key: str, plan: Plan) -> object:
    """A price is in dollars, as the plans' currencies may differ."""
    value = attrgetter(f"scenario.{key}")(plan)
    return round(value / plan.scenario.finance.dollar, 6) if key.endswith("_price") and value else value


def _terms(plans: Plans) -> Iterator[str]:
    keys = (f"finance.{key}" for key in Finance.model_fields if key not in _NO_TERMS)
    if terms := [key for key in keys if key not in _PRICE_KEYS and _differ(plans, partial(_term, key))]:
        yield f"The options do not share these assumptions, and each keeps its own: {', '.join(terms)}."


def differences(plans: Plans, currency: str) -> dict[str, list[str]]:
    """Sentences, by what the plans differ in. ``currency`` is the one that they are compared in."""
    if len(plans) < 2:
        return {}
    found = {
        "size": list(_unlike(plans, _SIZES)),
        "scope": list(_unlike(plans, _SCOPE, currency)),
        "prices": list(_prices(plans)),
        "finance terms": list(_terms(plans)),
    }
    return {aspect: sentences for aspect, sentences in found.items() if sentences}
