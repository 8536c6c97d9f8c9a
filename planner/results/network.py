"""A built fabric as tables of devices, links and racks, whether the plan stores it as counts or link by link."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from planner.inputs.catalog.parts import Switch
from planner.results.design import Tier
from planner.results.link_inventory import Stage
from planner.results.listed_plant import ListedPlant
from planner.results.views import FabricView

if TYPE_CHECKING:
    import pandas as pd

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

STAGES: tuple[Stage, ...] = ("node_leaf", "leaf_spine", "spine_core", "manager", "leaf_leaf", "other")
ROLES = {"node": "nodes", "leaf": "leaves", "spine": "spines", "core": "cores", "manager": "managers"}
TIERS = "leaf", "spine", "core"
# Cage numbers start at 1. These two stand for what is not a data cage.
MANAGEMENT_CAGE = 0
FIRST_MISSING_CAGE = -1_000_000
# The phase that added what was there before the plan. The plan's own phases count from 1.
EXISTING = 0


@dataclass
class Network:
    """One fabric in one phase. The tables refer to each other, and to ``part_ids``, by position, and -1 is none.

    A device has a ``name``, ``role``, ``model``, ``rack``, ``row`` and ``slot``, and the phase that it is ``added_in``.
    A node also has a ``group`` and a ``pod``. ``racks`` are those that the plan fills, so an existing device has a
    ``rack`` of -1 and a ``rack_name``, and a ``row`` of -1 if its place is not known.

    A link has a ``plane``, ``stage``, ``gbps``, ``cable``, ``label``, ``route_m`` and ``added_in``. Each end has a
    ``device``, ``cage``, ``lane`` (its place in the cage), ``lanes`` (how many the cage is split into) and ``module``.
    End ``a`` is the lower tier. Links have the same ``b_label`` if they share a plug at end b, which is their
    ``label`` unless they pass a shuffle.
    """

    view: FabricView
    devices: pd.DataFrame
    links: pd.DataFrame
    racks: pd.DataFrame
    part_ids: list[str]
    # The existing links that the plan takes out. A cable that is moved is also among the links, under the same label.
    unplugged: pd.DataFrame
    # The text of each label, if the plan states them. Otherwise cables are numbered across all of its fabrics.
    labels: tuple[str, ...] = ()
    # The route of a link that has an end with no place, and the length of an existing cable that is not known.
    allowance_m: float = 0.0

    @property
    def plant(self) -> ListedPlant:
        """What the ``passage`` of a link refers to. It is empty where the layout counts its plant, stage by stage."""
        return self.view.layout.listed_plant

    def links_of(self, *stages: Stage) -> pd.DataFrame:
        return self.links[is_of(self.links, *stages)]

    def has_role(self, *roles: str) -> Flags:
        """For each device, whether it has one of these roles."""
        return self.devices["role"].isin(roles).to_numpy()

    def name_of(self, device: Any) -> str:
        return str(self.devices["name"].iloc[int(device)])

    def with_new_links_only(self) -> Network:
        """This network itself, if it keeps no existing link."""
        is_added = is_new(self.links)
        if is_added.all():
            return self
        return replace(self, links=self.links[is_added].reset_index(drop=True))

    def existing_links(self) -> pd.DataFrame:
        """The links that were there before the plan, with those that it takes out."""
        import pandas as pd

        is_added = is_new(self.links)
        if is_added.all():
            return self.unplugged
        return pd.concat([self.links[~is_added], self.unplugged], ignore_index=True)


def is_new(table: pd.DataFrame) -> Flags:
    """For each device or link of a table, whether the plan adds it."""
    return np.asarray(table["added_in"].to_numpy() != EXISTING)


def is_of(links: pd.DataFrame, *stages: Stage) -> Flags:
    """For each link, whether it is of one of these stages."""
    numbers = links["stage"].to_numpy()
    is_wanted = np.zeros(len(numbers), dtype=bool)
    for stage in stages:
        is_wanted |= numbers == STAGES.index(stage)
    return is_wanted


@lru_cache(maxsize=32)
def names_of(role: str, count: int) -> tuple[str, ...]:
    stem = {"node": "gpu", "manager": "mgr"}.get(role, role)
    digits = max(2, len(str(count)))
    return tuple(stem + str(number).zfill(digits) for number in range(1, count + 1))


def spots_of(table: pd.DataFrame) -> Ints:
    """The rows and the slots of some racks or devices."""
    return np.array([table["row"], table["slot"]], dtype=np.int64)


def cages_of(switch: Switch) -> int:
    """The cages of one chip, which the plan counts as a switch."""
    return switch.cages // switch.chips + switch.uplink_cages


def cage_step(switch: Switch, tier: Tier) -> int:
    """How far apart the cages in use are: 2 for a tier whose radix lies in the odd cages alone."""
    return 2 if switch.odd_cage_modes and 2 * tier.cages == cages_of(switch) else 1
