"""The quotes that a scenario names."""

import datetime as dt
from pathlib import Path

from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import squeezed, suggestion
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.order_terms import unclear_fees
from planner.inputs.scenario.schema import Scenario


def quotes_of(scenario: Scenario, catalog: Catalog, only_looks: bool = False) -> Quotes:
    quotes = _read(scenario, catalog, only_looks)
    return quotes if only_looks else with_approved_orders(quotes, scenario)


def with_approved_orders(quotes: Quotes, scenario: Scenario) -> Quotes:
    """The quotes with the orders of the scenario's baseline, if it has one."""
    if quotes.baseline or not scenario.baseline:
        return quotes
    from planner.planning.baseline import with_baseline

    return with_baseline(quotes, scenario)


def _read(scenario: Scenario, catalog: Catalog, only_looks: bool) -> Quotes:
    if not scenario.prices:
        return Quotes()
    from planner.inputs.quotes.lines import Buyer
    from planner.inputs.quotes.reader import read_quotes

    purchasing = scenario.purchasing
    buyer = Buyer(scenario.finance, purchasing.order_date or dt.date.today(), purchasing.confirmed_prices, only_looks)
    return read_quotes([Path(name) for name in scenario.prices], catalog, buyer)


def check_quotes(scenario: Scenario, quotes: Quotes) -> None:
    reported = {name for report in quotes.reports for name in report.suppliers}
    suppliers = sorted(reported.union(quotes.suppliers))
    named = {
        "purchasing.award_to": scenario.purchasing.award_to,
        "purchasing.suppliers": tuple(scenario.purchasing.suppliers),
        "finance.discounts": tuple(rule.supplier for rule in scenario.finance.discounts if rule.supplier),
    }
    known = set(map(squeezed, suppliers))
    problems = [
        f"{scenario.name}: {key}: no quote is from '{name}'{suggestion(name, suppliers)}"
        for key, names in named.items()
        for name in names
        if squeezed(name) not in known
    ]
    problems += [f"{scenario.name}: {problem}" for problem in unclear_fees(scenario, quotes)]
    purchasing = scenario.purchasing
    if purchasing.weeks_to_deliver < 0:
        cause = f"{purchasing.need_by} is before the order date, {purchasing.order_date} (purchasing.order_date)"
        problems.append(f"{scenario.name}: purchasing.need_by: {cause}")
    if problems:
        raise InputError(problems)
