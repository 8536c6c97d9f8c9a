"""Leaves each of the other networks one or two designs, so that an alternative has only the back end to search."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

from planner.families.candidate import Candidate
from planner.families.interface import Branch
from planner.families.space import DesignSpace
from planner.inputs.scenario.fabrics import FabricSpec
from planner.optimise.best import first_design
from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.solution import Build, Solution

# A network that stays as it is planned is one heap of parts, which stands in for its tiers.
_WHOLE = "whole"


def holding(
    problem: Problem, answered: Problem, winner: Solution, solve_options: SolveOptions, is_looser: bool
) -> Problem:
    """The problem with the other networks held fixed.

    A network stays as the ``winner`` has it or, if something else is asked of it, takes its own best design.

    Where the problem ``is_looser`` than the one that was ``answered``, it may take either. All still share their
    orders. Thousands of their designs can be nearly level, so together they may miss their best by the problem's gap.
    """
    objective = problem.objective
    of_others = sum(float(each.candidate.least[objective]) for each in winner.builds if not each.design.is_back_end)
    share = problem.gap * float(winner.figures[objective]) / of_others if of_others > 0 else 0.0

    def designs(space: DesignSpace, before: DesignSpace, build: Build) -> Iterator[Candidate]:
        is_same = _demands(space.spec) == _demands(before.spec)
        if is_same or is_looser:
            yield _as_cabled(build, space)
        if is_looser or not is_same:
            near = share * max(0.0, float(build.candidate.least[objective]))
            own = first_design(Problem((space,), objective), solve_options, near=near)
            yield from [own] if own else ()

    spaces = []
    for space, before, build in zip(problem.spaces, answered.spaces, winner.builds, strict=True):
        is_searched = space.spec.is_back_end
        spaces.append(space if is_searched else _with_only(list(designs(space, before, build)), space))
    return replace(problem, spaces=tuple(spaces))


def _demands(spec: FabricSpec) -> FabricSpec:
    """What is asked of a network, leaving out its manager: those alternatives are about the back end's."""
    return replace(spec, rules=spec.rules.model_copy(update={"manager": True}))


def _as_cabled(build: Build, space: DesignSpace) -> Candidate:
    lots = build.candidate.cabled_lots(build.runs)
    return replace(build.candidate, fixed_by_tier={_WHOLE: lots}, classes=[], prices=space.prices)


def _with_only(designs: list[Candidate], space: DesignSpace) -> DesignSpace:
    held = copy(space)
    held.known_bounds = {}
    held.roots = [Branch(design.shape, design.least, candidate=design) for design in designs]
    return held


def with_runs_of(winner: Solution, solution: Solution) -> Solution:
    """Gives the networks that stayed their runs back, which a bill of materials lists by stage."""
    pairs = zip(solution.builds, winner.builds, strict=True)
    return replace(solution, builds=[kept if _WHOLE in own.candidate.fixed_by_tier else own for own, kept in pairs])
