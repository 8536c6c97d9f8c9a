"""Where a fabric's racks pass the usual limits."""

from collections.abc import Iterator

from planner.inputs.scenario.defaults import RACK_LIMITS
from planner.key_names import named
from planner.results.views import FabricView
from planner.review.subject import Subject, finds

_WORDS = {
    "switches_per_rack": "holds {:,} switches",
    "copper_per_rack": "has {:,} copper cables",
    "cable_management": "has {:,}U free",
}


def past_usual_limits(view: FabricView) -> dict[str, int]:
    """For each lifted limit whose usual value a rack passes, gives the figure of the fullest rack."""
    site = view.spec.room
    usual = {key: default(site.rack_units) for key, default in RACK_LIMITS.items() if getattr(site, key) is None}
    if not (usual and view.design.tiers):
        return {}
    from planner.wiring.networks import wire
    from planner.wiring.rack_loads import rack_loads

    loads = rack_loads(wire(view))
    is_of_switches = (loads["nodes"] == 0) & (loads["chassis"] > 0)
    fullest = {
        "switches_per_rack": round(loads["chassis"].max()),
        "copper_per_rack": round(loads["copper"].max()),
        "cable_management": int(site.rack_units - loads["units"][is_of_switches].to_numpy().max(initial=0)),
    }
    # The room for cable management is a minimum, and the others are maxima.
    return {
        key: fullest[key]
        for key, limit in usual.items()
        if (fullest[key] < limit if key == "cable_management" else fullest[key] > limit)
    }


@finds("racks-crowded", "warning")
def _racks_crowded(plan: Subject) -> Iterator[str]:
    """Reports crowded racks. Only an audit lifts the limits, as a supplier's design is judged as it is."""
    for view in plan.views:
        for key, figure in past_usual_limits(view).items():
            usual = RACK_LIMITS[key](plan.scenario.site.rack_units)
            yield (
                f"{view.design.name}: a rack {_WORDS[key].format(figure)}, where {named(f'site.{key}')} is usually "
                f"{usual}. Have your installer confirm that it can be built, or set that key to hold the plan to it."
            )
