"""Parts that a design never needs, because another part does all their jobs for no more.

Rounding up spares and packs is subadditive, so moving the whole quantity of one part to a no-dearer part never adds
cost. Leaving such twins in would make the solver try every way to split an order between them.
"""

from itertools import permutations

from planner.costing.bounds import PriceFloors
from planner.families.clos.runs import Option

_Roles = tuple[str | None, ...]


def _roles(option: Option) -> _Roles:
    medium = option.medium
    return option.cable, medium.upper_module, medium.lower_module, option.guest_module, str(medium.links_per_cable)


def needless_parts(menus: list[list[Option]], floors: PriceFloors) -> set[str]:
    jobs: dict[str, list[tuple[_Roles, set[_Roles]]]] = {}
    for menu in menus:
        offered = set(map(_roles, menu))
        for option in menu:
            for part in option.part_ids:
                jobs.setdefault(part, []).append((_roles(option), offered))

    def does_every_job(substitute: str, part: str) -> bool:
        return all(
            tuple(substitute if role == part else role for role in roles) in offered for roles, offered in jobs[part]
        )

    return {
        part
        for substitute, part in permutations(jobs, 2)
        if does_every_job(substitute, part) and floors.beats(substitute, part)
    }
