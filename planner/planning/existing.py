"""What the commands that take an existing fabric need to know of it before they plan."""

from planner import phrases
from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.schema import Scenario


def with_saved_settings(scenario: Scenario) -> Scenario:
    """The scenario with what it leaves to its baseline, or to the plan that it extends.

    Call this before ``changed``, after which every key counts as given.
    """
    if scenario.baseline:
        from planner.planning.baseline import approved_plan, refuse_another_currency

        approved = approved_plan(scenario).scenario
        # The baseline's quotes need its exchange rates.
        rates = approved.finance.exchange_rates | scenario.finance.exchange_rates
        finance = scenario.finance.model_copy(update={"exchange_rates": rates})
        scenario = _with_system_of(approved, scenario).model_copy(update={"finance": finance})
    if scenario.standing.files:
        from planner.planning.saved_settings import with_lasting_settings
        from planner.surveying.purchase import earlier_purchase

        if purchase := earlier_purchase(scenario):
            scenario = with_lasting_settings(_with_system_of(purchase.plan.scenario, scenario), purchase.plan)
    if scenario.baseline:
        # Only now is the currency known, as an extension takes it from its saved plan.
        refuse_another_currency(scenario)
    return scenario


def _with_system_of(saved: Scenario, scenario: Scenario) -> Scenario:
    cluster = scenario.cluster
    if "system" in cluster.model_fields_set or cluster.blocks:
        return scenario
    if saved.cluster.blocks:
        systems = phrases.series(dict.fromkeys(block.system for block in saved.cluster.blocks))
        raise InputError(f"cluster.blocks: is required, as the saved plan has several GPU systems: {systems}")
    return scenario.model_copy(update={"cluster": cluster.model_copy(update={"system": saved.cluster.system})})


def has_sites(scenario: Scenario) -> bool:
    """Whether the scenario has several sites, or the plan that it extends has."""
    if scenario.sites or not scenario.standing.files:
        return bool(scenario.sites)
    from planner.surveying.purchase import earlier_purchase

    purchase = earlier_purchase(scenario)
    return bool(purchase and purchase.site)


def with_earlier_purchase(scenario: Scenario, catalog: Catalog) -> tuple[Scenario, Catalog]:
    """The scenario with the hall and networks of the plan that it extends, and the catalog at the prices last paid."""
    if not scenario.standing.files:
        return scenario, catalog
    from planner.planning.inheriting import as_it_was_planned
    from planner.planning.last_prices import with_last_prices

    # The default name gives the size, which the saved plan's sites may add to.
    scenario = named(as_it_was_planned(named(scenario), catalog).model_copy(update={"name": scenario.name}))
    return scenario, with_last_prices(catalog, scenario)
