"""The quotes that a scenario names."""

import datetime as dt
from pathlib import Path

from planner.costing.market import check_supplier_names
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.schema import Scenario


def quotes_of(scenario: Scenario, catalog: Catalog) -> Quotes:
    quotes = Quotes()
    if scenario.prices:
        from planner.inputs.quotes.reader import read_quotes

        files = [Path(name) for name in dict.fromkeys(scenario.prices)]
        quotes = read_quotes(files, catalog, scenario.finance, scenario.purchasing.order_date or dt.date.today())
    return quotes


def check_quotes(scenario: Scenario, quotes: Quotes) -> None:
    suppliers = {name for report in quotes.reports for name in report.suppliers}
    check_supplier_names(scenario, sorted(suppliers.union(offer.supplier for offer in quotes.offers)))
