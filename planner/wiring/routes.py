"""The route of each link of a fabric, measured from the racks of its ends."""

import numpy as np
import pandas as pd

from planner.inputs.scenario.schema import Site
from planner.results.network import STAGES, Ints, spots_of
from planner.wiring.route_lengths import Metres, RouteLengths

# So few that the arrays of one batch stay in the processor's cache.
_ROUTES_AT_A_TIME = 30_000


def routes_of(
    site: Site, devices: pd.DataFrame, stage: Ints, lower: Ints, upper: Ints, allowance_m: float | None = None
) -> Metres:
    """A route that the scenario states comes first. ``allowance_m`` is for a link to a device that has no place."""
    spots = spots_of(devices)
    route_lengths = RouteLengths(site)
    routes = np.empty(len(stage))
    for start in range(0, len(stage), _ROUTES_AT_A_TIME):
        links = slice(start, start + _ROUTES_AT_A_TIME)
        routes[links] = route_lengths.between(spots.take(lower[links], axis=1), spots.take(upper[links], axis=1))
    if allowance_m is not None:
        routes[(spots[0, lower] < 0) | (spots[0, upper] < 0)] = allowance_m
    for index, name in enumerate(STAGES):
        if stated := getattr(site.route, "node_leaf" if name == "manager" else name, None):
            routes[stage == index] = stated
    return routes
