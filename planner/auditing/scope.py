"""Which order a bill of materials is, and what exists before it."""

from collections import Counter

from planner import phrases
from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.planning.limits import problem_of


def for_one_order(scenario: Scenario) -> Scenario:
    """A later phase is audited as the extension of what was built before it."""
    phases, built = scenario.cluster.phases, scenario.standing.phase
    if not is_a_later_phase(scenario):
        return scenario
    if not built:
        raise InputError(
            f"{scenario.name}: standing.phase: is required; give the last phase that was built, and the BOM is audited as the next"
        )
    if built >= len(phases):
        raise InputError(
            f"{scenario.name}: standing.phase: is {built}, so none of the {phrases.count(len(phases), 'phase')} is left to order"
        )
    return changed(scenario, {"cluster.phases": None, "cluster.move_cables": None, "cluster.gpus": phases[built].gpus})


def is_a_later_phase(scenario: Scenario) -> bool:
    return bool(scenario.cluster.phases and scenario.standing.files)


def existing_parts(scenario: Scenario, catalog: Catalog) -> dict[str, Counter[str]]:
    """The switches, appliances, transceivers and cables that exist already, by network."""
    if not scenario.standing.files:
        return {}
    parts: dict[str, Counter[str]] = {}
    for space in problem_of(resolve(scenario, catalog), catalog).spaces:
        existing = space.starting_point
        by_tier = *existing.boxes.values(), *existing.cabling_in_place.values()
        parts[space.spec.network] = sum(by_tier, parts.get(space.spec.network, Counter[str]()))
    return parts
