"""What the network positions of the buyer's own hall cost, where they are few or one is weak."""

from collections.abc import Iterator

from planner.inputs.scenario.fabrics import FabricSpec
from planner.inputs.scenario.floor import COMPUTE, NETWORK
from planner.inputs.scenario.room import floor_of, kw_at, with_hall
from planner.optimise.solution import Build
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.limits import varied
from planner.results.plan import Alternative

# With more to spare than this, and than half of those in use, asking is not worth another search.
_FEW = 4


def with_freer_positions(finder: AlternativeFinder) -> Iterator[Alternative]:
    for space, build in zip(finder.problem.spaces, finder.winner.builds, strict=True):
        if space.spec.is_back_end:
            yield from _in_one_hall(finder, space.spec, build)


def _in_one_hall(finder: AlternativeFinder, spec: FabricSpec, build: Build) -> Iterator[Alternative]:
    floor = floor_of(spec.room)
    if not (floor and (network := floor.spots(NETWORK))) or spec.rules.leaf_placement == "network-racks":
        return
    racks = build.candidate.family.lay_out(build.candidate, build.runs).racks
    used = len({rack[:2] for rack in racks}.intersection(network))
    if len(network) - used > max(_FEW, used // 2) and len({kw_at(spec.room, spot) for spot in network}) == 1:
        return
    unmarked = floor.model_copy(update={"kinds": tuple(row.replace(NETWORK, COMPUTE) for row in floor.kinds)})
    problem = varied(finder.problem, with_hall(finder.problem.space.costs.scenario, spec.site, unmarked))
    label = f"Spines in any position at {spec.site}" if spec.site else "Spines in any position"
    if solution := finder.better(problem, label):
        note = "Mark more network positions, or stronger ones, to allow it."
        yield finder.alternative("hall", label, problem, solution, note)
