"""The alternatives that the winning design's own family offers."""

from collections.abc import Iterator
from dataclasses import replace

from planner.families.interface import Family, Looser, Narrower
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.limits import varied
from planner.results.plan import OUT_OF_TIME, Alternative


def variants(finder: AlternativeFinder) -> Iterator[Alternative]:
    """Each kind is priced once, however many sites offer it."""
    offered: dict[str, Narrower | Looser] = {}
    for build in (build for build in finder.winner.builds if build.design.is_back_end):
        family = build.candidate.family
        assert isinstance(family, Family)
        for variant in family.variants(build.candidate.shape, build.design):
            offered.setdefault(variant.kind, variant)
    for variant in offered.values():
        if isinstance(variant, Narrower):
            yield _narrower(finder, variant)
        else:
            yield from _looser(finder, variant)


def _narrower(finder: AlternativeFinder, variant: Narrower) -> Alternative:
    if not variant.admits:
        return Alternative(kind=variant.kind, label=variant.label, note=variant.if_none)
    return finder.best(variant.kind, variant.label, replace(finder.problem, admits=variant.admits), variant.if_none)


def _looser(finder: AlternativeFinder, variant: Looser) -> Iterator[Alternative]:
    problem = varied(finder.answered, variant.changes)
    if solution := finder.better(problem, variant.label):
        yield finder.alternative(variant.kind, variant.label, problem, solution, variant.note)
    elif finder.solve_options.seconds_left <= 0:
        yield Alternative(kind=variant.kind, label=variant.label, note=OUT_OF_TIME)
