"""Parts that a design never needs, because another part does all their jobs for no more.

Rounding up spares and packs is subadditive, so moving the whole quantity of one part to a part that costs no more never
adds cost. Leaving such twins in would make the solver try every way to split an order between them.
"""

from collections import defaultdict
from itertools import permutations

from planner.costing.bounds import PriceBounds
from planner.families.runs import RunCabling

_Roles = tuple[str | None, ...]


def _roles(cabling: RunCabling) -> _Roles:
    medium = cabling.medium
    return cabling.cable, medium.upper_module, medium.lower_module, cabling.guest_module, str(medium.links_per_cable)


def needless_parts(menus: list[list[RunCabling]], prices: PriceBounds) -> set[str]:
    jobs: dict[str, list[tuple[_Roles, set[_Roles]]]] = {}
    for menu in menus:
        offered = set(map(_roles, menu))
        for cabling in menu:
            job = _roles(cabling), offered
            for lot, _ in cabling.lots:
                jobs.setdefault(lot.part, []).append(job)

    def does_every_job(substitute: str, part: str) -> bool:
        return all(
            tuple(substitute if role == part else role for role in roles) in offered for roles, offered in jobs[part]
        )

    alike: dict[object, list[str]] = defaultdict(list)
    for part in jobs:
        if kind := prices.rounding_of(part):
            alike[kind].append(part)
    return {
        part
        for parts in alike.values()
        for substitute, part in permutations(parts, 2)
        if prices.beats(substitute, part) and does_every_job(substitute, part)
    }
