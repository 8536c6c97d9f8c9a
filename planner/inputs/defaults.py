"""The scenario defaults that depend on the GPU system, or on the day."""

import datetime as dt

from planner.inputs.catalog import Catalog
from planner.inputs.scenario import Scenario
from planner.inputs.scenario_file import draft_of

AIR_COOLED_RACK_KW = 45.0
LIQUID_COOLED_RACK_KW = 130.0
ELECTRICITY_USD_PER_KWH = 0.085


def named(scenario: Scenario) -> Scenario:
    return scenario.model_copy(update={"name": scenario.name or f"{scenario.cluster.gpus}-{scenario.cluster.system}"})


def resolve(scenario: Scenario, catalog: Catalog) -> Scenario:
    """The scenario, checked against the catalog and with every default filled in."""
    draft = draft_of(named(scenario))
    draft.validate(catalog)
    system = catalog.systems[scenario.cluster.system]
    liquid = system.cooling == "liquid"
    usual_rack = LIQUID_COOLED_RACK_KW if liquid else AIR_COOLED_RACK_KW
    defaults: dict[str, object] = {
        "cluster.bandwidth_per_gpu": system.nics_per_node * system.usual_nic_gbps / system.gpus_per_node,
        "site.rack_power": max(usual_rack, system.max_kw),
        "site.liquid_cooling": liquid,
        "finance.electricity_price": ELECTRICITY_USD_PER_KWH * (scenario.finance.rate_of("USD") or 1.0),
    }
    if scenario.prices or scenario.purchasing.need_by:
        defaults["purchasing.order_date"] = dt.date.today().isoformat()
    for key, value in defaults.items():
        section, _, name = key.rpartition(".")
        if (draft.values[section] if section else draft.values).get(name) in (None, ""):
            draft.set(key, value, draft.source)
    return draft.validate()
