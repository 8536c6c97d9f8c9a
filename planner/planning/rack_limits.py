"""The default limits on racks, which always hold, and the designs that lie beyond them."""

from collections.abc import Iterator

from planner.inputs.catalog.parts import COPPER
from planner.inputs.scenario.defaults import RACK_LIMITS
from planner.inputs.scenario.schema import Site
from planner.optimise.problem import Problem
from planner.optimise.solution import Solution
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.limits import varied
from planner.results.plan import LimitUse
from planner.results.views import FabricView
from planner.review.rack_limits import past_usual_limits


def price_of_rack_defaults(finder: AlternativeFinder) -> Iterator[LimitUse]:
    """Asks once what the plan would save without all the defaults that can bind.

    Those that cost nothing are not listed.
    """
    problem, winner = finder.answered, finder.winner
    defaults = default_rack_limits(problem.space.costs.scenario.site)
    if not (keys := [key for key, value in defaults.items() if _can_bind(key, value, problem, winner)]):
        return
    freer = varied(problem, dict.fromkeys(keys))
    if solution := finder.better(freer, "Fuller racks"):
        settings = rack_settings_for(freer, solution)
        key = next(iter(settings), keys[0])
        saving = float(winner.figures[problem.objective] - solution.figures[problem.objective])
        yield LimitUse(key=key, limit=defaults[key], cost=round(saving, 2), needs=settings)


def _can_bind(key: str, value: int, problem: Problem, winner: Solution) -> bool:
    """Whether some fabric is large enough to reach a limit, even if all of it were in one rack."""
    for space, build in zip(problem.spaces, winner.builds, strict=True):
        if key == "site.copper_per_rack":
            for access in space.hardware.accesses:
                # A leaf's rack has the links of its nodes, and as many uplinks at most.
                cables = 2 * space.spec.nodes * access.rails * access.planes
                if cables > value and not set(COPPER).isdisjoint(space.spec.rules.media):
                    return True
        elif tiers := build.design.switches.values():
            chassis = sum(tier.chassis for tier in tiers)
            if any(chassis > space.hall.racks.room_for(space.costs.catalog.switches[tier.model]) for tier in tiers):
                return True
    return False


def default_rack_limits(site: Site) -> dict[str, int]:
    """Gives each limit of a resolved scenario that is at its default, by its key."""
    defaults = {key: default(site.rack_units) for key, default in RACK_LIMITS.items()}
    return {f"site.{key}": value for key, value in defaults.items() if getattr(site, key) == value}


def rack_settings_for(freer: Problem, solution: Solution) -> dict[str, int]:
    """Gives the settings that the fullest racks of a solution need, for the limits that its problem lifts."""
    settings: dict[str, int] = {}
    for space, build in zip(freer.spaces, solution.builds, strict=True):
        layout = build.candidate.family.lay_out(build.candidate, build.runs)
        view = FabricView(space.costs.catalog, space.spec, build.design, layout, ())
        for key, figure in past_usual_limits(view).items():
            looser = min if key == "cable_management" else max
            settings[f"site.{key}"] = looser(figure, settings.get(f"site.{key}", figure))
    # Copper is named first, as it is what costs most.
    return dict(sorted(settings.items(), key=lambda item: item[0] != "site.copper_per_rack"))
