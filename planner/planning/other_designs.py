"""The best back ends of other kinds than the plan's: another technology, other optics, a tier fewer, plain cabling."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from planner.families.interface import Branch
from planner.families.space import DesignSpace
from planner.inputs.catalog.parts import Switch
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.limits import varied
from planner.planning.obstacles import address_shortfall
from planner.planning.unconfirmed import on_unconfirmed_parts
from planner.results.plan import Alternative


def other_designs(finder: AlternativeFinder) -> Iterator[Iterator[Alternative]]:
    """Gives a search for each."""
    chosen, space = finder.winner.builds[0].design, finder.problem.space
    fabric = space.spec.rules
    or_reach = ", with optics that reach the other sites" if space.spec.joins_sites else ""
    yield _least_tco(finder)
    for technology in fabric.technologies:
        if technology != chosen.technology:
            label = space.costs.catalog.technologies[technology].name
            none = (
                address_shortfall(space, technology)
                or _left_out(space, technology)
                or f"No {label} design fits the system and the scenario's switches{or_reach}."
            )
            yield _best(finder, "technology", label, _all_switches(technology), none)
    for optics in fabric.optics:
        if optics != chosen.optics:
            none = (
                _left_out(space, chosen.technology, optics)
                or f"No {chosen.technology_name} design of this size has such switches in every tier{or_reach}."
            )
            yield _best(finder, "optics", f"All {optics}", _all_switches(chosen.technology, optics), none)
    if chosen.tiers > 1 + (len(chosen.node_sets) > 1) and fabric.tiers is None:
        none = "No allowed switch has the ports for that."
        yield _best(finder, "tiers", "One tier fewer", lambda branch: branch.shape.tiers == chosen.tiers - 1, none)
    yield _point_to_point(finder)


def _best(
    finder: AlternativeFinder, kind: str, label: str, admits: Callable[[Branch], bool], if_none: str
) -> Iterator[Alternative]:
    alternative = finder.best(kind, label, replace(finder.problem, admits=admits), if_none)
    if alternative.note == if_none and finder.wider:
        alternative = on_unconfirmed_parts(finder, alternative, replace(finder.wider, admits=admits))
    yield alternative


def _least_tco(finder: AlternativeFinder) -> Iterator[Alternative]:
    if finder.problem.space.costs.scenario.objective == "delivered":
        yield finder.best("objective", "Least TCO", varied(finder.problem, {"objective": "tco"}), "")


def _point_to_point(finder: AlternativeFinder) -> Iterator[Alternative]:
    if finder.problem.space.spec.room.cabling.structured:
        direct = varied(finder.problem, {"site.cabling": None})
        note = "The difference is what structured cabling adds, installed."
        yield finder.priced("cabling", "Point-to-point cabling", direct, "No cord is made long enough.", note)


def _is_of_kind(switch: Switch, technology: str, optics: str | None) -> bool:
    return switch.technology == technology and optics in (None, switch.optics)


def _left_out(space: DesignSpace, technology: str, optics: str | None = None) -> str:
    """Names a switch of this kind that purchasing alone keeps out or, if none is considered, any that is kept out."""
    switches = [switch for switch in space.costs.catalog.switches.values() if _is_of_kind(switch, technology, optics)]
    reasons = {switch.id: space.hardware.not_offered.get(switch.id) for switch in switches}
    left_out = [switch for switch in switches if reasons[switch.id]]
    named = [switch for switch in left_out if reasons[switch.id] == space.costs.why_not(switch)]
    if not any(switch in switches for switch in space.hardware.for_tier("leaf")):
        named += [switch for switch in left_out if switch.status == "current"]
    return f"{named[0].id} is left out: {reasons[named[0].id]}." if named else ""


def _all_switches(technology: str, optics: str | None = None) -> Callable[[Branch], bool]:
    return lambda branch: all(_is_of_kind(switch, technology, optics) for switch in branch.shape.switches)
