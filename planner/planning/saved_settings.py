"""The settings of a saved plan that still hold when it is extended. Its prices, terms, limits and pins do not."""

from collections.abc import Iterator
from operator import attrgetter
from typing import TypeVar

from pydantic import BaseModel

from planner.inputs.scenario.fabrics import blocks_of
from planner.inputs.scenario.schema import Cabling, Fabric, Routes, Scenario
from planner.results.plan import Plan, solved

_REQUIREMENTS = (
    "fabric.max_oversubscription",
    "fabric.max_core_oversubscription",
    "fabric.min_spines",
    "fabric.redundant",
    "fabric.rail_optimized",
    "fabric.rail_only",
    "fabric.leaf_placement",
    "fabric.mix_vendors",
    "fabric.include",
    "purchasing.optics",
)
_ROOM = (
    *(f"site.{key}" for key in ("rack_width", "row_pitch", "tray_height", "slack", "airflow", "buy_racks")),
    *(f"site.route.{stage}" for stage in Routes.model_fields),
    *(f"site.cabling.{stage}" for stage in Cabling.model_fields),
    "site.trunk_fibres",
    "site.spare_fibres",
)
_RACKS = tuple(
    f"site.{key}" for key in ("rack_power", "rack_units", "switches_per_rack", "copper_per_rack", "cable_management")
)
_NODES = "cluster.bandwidth_per_gpu", "cluster.nics_per_node"
_ACCOUNTING = (
    *(f"finance.{key}" for key in ("years", "discount_rate", "tax_rate", "depreciation_years", "residual_value")),
    *(f"finance.{key}" for key in ("pue", "support_rate", "failure_rate", "spares", "grid_carbon", "utilisation")),
)
_AMOUNTS = "finance.electricity_price", "finance.rack_space_price", "finance.staffing"

_Section = TypeVar("_Section", bound=BaseModel)


def with_lasting_settings(scenario: Scenario, plan: Plan) -> Scenario:
    """The scenario with the saved plan's value for each of these settings that it does not give."""
    saved = plan.scenario
    values = {key: attrgetter(key)(saved) for key in _lasting_keys(scenario, saved)}
    # No published design covers an extension, but its parts can be as well supported.
    values["fabric.support"] = "vendor-supported" if saved.fabric.support == "reference" else saved.fabric.support
    usual = Fabric().technologies
    design = solved(plan)[0]
    if design.tiers and design.technology not in usual:
        values["fabric.technologies"] = (*usual, design.technology)
    for key, value in values.items():
        if not _is_given(scenario, key):
            scenario = _with(scenario, key, value)
    if scenario.finance.currency != saved.finance.currency:
        return scenario
    return _with(scenario, "finance.exchange_rates", saved.finance.exchange_rates | scenario.finance.exchange_rates)


def _lasting_keys(scenario: Scenario, saved: Scenario) -> Iterator[str]:
    yield from (*_REQUIREMENTS, *_ROOM, *_ACCOUNTING)
    if scenario.finance.currency == saved.finance.currency or not _is_given(scenario, "finance.currency"):
        yield from ("finance.currency", *_AMOUNTS)
    # In a hall that the planner made up, the racks and the cooling follow the GPU systems.
    has_new_system = not _systems(scenario) <= _systems(saved)
    if saved.has_own_hall or not has_new_system:
        yield from _RACKS
    if has_new_system:
        return
    yield "site.liquid_cooling"
    # Each of these two follows from the other, and a block has its own.
    if not (scenario.cluster.blocks or any(_is_given(scenario, key) for key in _NODES)):
        yield from _NODES


def _systems(scenario: Scenario) -> set[str]:
    return {block.system for block in blocks_of(scenario)}


def _is_given(section: BaseModel, key: str) -> bool:
    name, _, rest = key.partition(".")
    value = getattr(section, name)
    return _is_given(value, rest) if rest else name in section.model_fields_set and value is not None


def _with(section: _Section, key: str, value: object) -> _Section:
    """Unlike ``changed``, this leaves all other keys as not given."""
    name, _, rest = key.partition(".")
    return section.model_copy(update={name: _with(getattr(section, name), rest, value) if rest else value})
