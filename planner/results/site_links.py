"""Every link between sites. Each takes a last cage of a top-tier switch, dealt round that tier."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from planner.inputs.scenario.defaults import NS_PER_METRE
from planner.results.design import Design, SiteLinks
from planner.results.plan import Plan, designs_of
from planner.results.wiring import STAGES


def joined_sites(plan: Plan) -> list[tuple[Design, SiteLinks]]:
    return [(design, design.site_links) for design in designs_of(plan) if design.site_links]


def span_m(plan: Plan) -> float:
    """The fibre from one site's switch to another's."""
    links = joined_sites(plan)[0][1]
    length = plan.parts.cables[links.cable].length_m
    return (plan.scenario.scale_across.distance or 0.0) + 2 * length if links.leased else length


def added_latency_us(plan: Plan) -> float:
    return span_m(plan) * NS_PER_METRE / 1000


def site_link_table(plan: Plan) -> pd.DataFrame:
    """With the columns of a wiring's links, and for each end the ``site`` in whose wiring its device is."""
    if not (sites := joined_sites(plan)):
        return pd.DataFrame(columns=["a_site", "b_site"])
    links, kind, parts = pd.concat(_pairs(plan, sites), ignore_index=True), sites[0][1], sorted(plan.parts.parts)
    module = parts.index(kind.module) if kind.module else -1
    links = links.assign(stage=len(STAGES), gbps=kind.gbps, route_m=plan.scenario.scale_across.distance)
    return links.assign(
        cable=parts.index(kind.cable), label=links.index // kind.links_per_cable, a_module=module, b_module=module
    )


def _pairs(plan: Plan, sites: Sequence[tuple[Design, SiteLinks]]) -> Iterator[pd.DataFrame]:
    for one, other in combinations(range(len(sites)), 2):
        design, links = sites[one]
        plane, cage, lane = (
            axis.ravel() for axis in np.indices((design.planes, links.cages[other], links.links_per_cage))
        )
        columns = {"plane": plane, "a_lane": lane, "b_lane": lane}
        for end, own, far in (("a", one, other), ("b", other, one)):
            design, links = sites[own]
            *lower, top = design.switches.values()
            switch, per_plane = plan.parts.switches[top.model], top.count // design.planes
            turn, index = np.divmod(sum(links.cages[:far]) + cage, per_plane)
            columns[f"{end}_site"] = np.full(len(plane), own)
            columns[f"{end}_device"] = design.nodes + sum(tier.count for tier in lower) + plane * per_plane + index
            columns[f"{end}_cage"] = switch.cages // switch.chips - turn
        yield pd.DataFrame(columns)
