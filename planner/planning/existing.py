"""What the commands that take an existing fabric need to know of it before they plan."""

from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.schema import Scenario


def with_earlier_purchase(scenario: Scenario, catalog: Catalog) -> tuple[Scenario, Catalog]:
    """The scenario with the hall and networks of the plan that it extends, and the catalog at the prices last paid."""
    if not scenario.standing.files:
        return scenario, catalog
    from planner.planning.inheriting import as_it_was_planned
    from planner.planning.last_prices import with_last_prices

    scenario = as_it_was_planned(named(scenario), catalog)
    return scenario, with_last_prices(catalog, scenario)
