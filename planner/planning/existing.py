"""What the commands that take an existing fabric need to know of it before they plan."""

from typing import TYPE_CHECKING

from planner.families.space import DesignSpace
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.schema import Scenario

if TYPE_CHECKING:
    from planner.families.extension.family import ExtensionFamily


def with_earlier_purchase(scenario: Scenario, catalog: Catalog) -> tuple[Scenario, Catalog]:
    """The scenario with the hall and networks of the plan that it extends, and the catalog at the prices last paid."""
    if not scenario.standing.files:
        return scenario, catalog
    from planner.planning.inheriting import as_it_was_planned
    from planner.planning.last_prices import with_last_prices

    scenario = as_it_was_planned(named(scenario))
    return scenario, with_last_prices(catalog, scenario)


def extension_family(space: DesignSpace) -> "ExtensionFamily":
    """The one family of a fabric that is planned link by link. It holds what exists."""
    from planner.families.extension.family import ExtensionFamily

    (family,) = space.families
    assert isinstance(family, ExtensionFamily)
    return family
