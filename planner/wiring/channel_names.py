"""The columns that a cable list gains where links pass plant, with a label for each trunk, shuffle and patch cord."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from planner.results.network import Network
from planner.wiring.channels import NONE, channels_of

COLUMNS = [
    *("trunk_label", "trunk", "trunk_leg", "via_rack"),
    *("shuffle_label", "shuffle", "shuffle_input", "shuffle_output"),
    *("patch_label", "patch", "channel_m", "loss_db"),
]
_DIGITS = 5


class _Fabric(Protocol):
    @property
    def network(self) -> Network: ...

    @property
    def devices(self) -> pd.DataFrame: ...


def label_of(letter: str, number: int) -> str:
    return f"{letter}{number:0{_DIGITS}}"


class ChannelNames:
    def __init__(self, fabrics: Sequence[_Fabric]) -> None:
        self._used = dict.fromkeys("TSP", 0)
        tables = {index: list(self._tables(fabric)) for index, fabric in enumerate(fabrics)}
        self._by_fabric = {index: pd.concat(own) for index, own in tables.items() if own}

    def _labels(self, letter: str, numbers: "pd.Series[int]", made: int | None = None) -> "pd.Series[str]":
        """``made`` counts those too that no link passes."""
        first = self._used[letter] + 1
        self._used[letter] += int(numbers.max()) + 1 if made is None else made
        return (letter + (numbers + first).astype(str).str.zfill(_DIGITS)).where(numbers != NONE, "")

    def _tables(self, fabric: _Fabric) -> list[pd.DataFrame]:
        parts = np.array([*fabric.network.part_ids, ""])
        tables = []
        for plant, links in channels_of(fabric.network):
            leg, into, out_of = (
                (links[name] + 1).astype(object).where(links[name] != NONE, "") for name in ("leg", "input", "output")
            )
            if "patch_label" not in links:
                links = links.assign(
                    trunk_label=self._labels("T", links["trunk"], sum(each.count_of for each in plant.trunks)),
                    shuffle_label=self._labels("S", links["cassette"]),
                    patch_label=self._labels("P", pd.Series(pd.factorize(links["b_label"])[0], links.index)),
                )
            via_racks = fabric.devices["rack"].to_numpy()[links["via_device"]]
            columns = (
                *(links["trunk_label"], parts[links["trunk_part"]], leg, via_racks),
                *(links["shuffle_label"], plant.cassette or "", into, out_of),
                *(links["patch_label"], parts[links["patch"]], links["channel_m"], links["loss_db"].round(2)),
            )
            tables.append(pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)), links.index))
        return tables

    def added_to(self, named: pd.DataFrame, fabric: int | None, links: "pd.Index[int]") -> pd.DataFrame:
        """A plan with no plant has none of these columns."""
        if not self._by_fabric:
            return named
        own = self._by_fabric.get(-1 if fabric is None else fabric, pd.DataFrame(columns=COLUMNS))
        return named.join(own.reindex(links).astype(object).fillna("").set_axis(named.index))
