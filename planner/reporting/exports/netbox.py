"""NetBox's bulk import: CSV files whose names sort in the order in which they must be imported."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from planner import phrases
from planner.inputs.catalog.parts import Manager, Switch, System
from planner.reporting.exports.netbox_types import CABLE_TYPES, ROLE_COLOURS, interface_type
from planner.reporting.output import CsvRow, SeriesWriter, Writer, csv_rows, write_csv_rows, write_series
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import MISSING_CAGE

# In import order. NetBox takes a file in one web request, and a cable takes it three times as long as an interface.
ROWS_PER_FILE = {
    "sites": 1000,
    "manufacturers": 1000,
    "device-roles": 1000,
    "device-types": 1000,
    "racks": 1000,
    "devices": 500,
    "interfaces": 1000,
    "cables": 200,
}
_STEMS = {kind: f"{step}-{kind}" for step, kind in enumerate(ROWS_PER_FILE, 1)}
# Of NetBox's 100, this leaves room for a number and for the apostrophe that keeps text from being a formula.
_NAME_LENGTH = 90
_DESCRIPTION_LENGTH = 199
_LONGEST_IN_METRES = 100_000
_STATUS = "planned"


def write_netbox(inventory: Inventory, folder: Path, write: SeriesWriter = write_series) -> list[Path]:
    return write(_files(_Tables(inventory), folder))


def _files(tables: "_Tables", folder: Path) -> Iterator[tuple[Path, Writer]]:
    for kind, slices in tables.by_kind().items():
        pieces = (piece for table in slices for piece in _pieces(table, ROWS_PER_FILE[kind]))
        for number, piece in enumerate(pieces, 1):
            yield folder / f"{_STEMS[kind]}-{number:05}.csv", partial(write_csv_rows, [piece])


def _pieces(table: pd.DataFrame, size: int) -> Iterator[list[CsvRow]]:
    """A table's rows, so many at a time, each time under its header."""
    header, *rows = csv_rows(table)
    for start in range(0, len(rows), size):
        yield [header, *rows[start : start + size]]


def _named(texts: Iterable[str], fallback: str) -> pd.DataFrame:
    """A ``name`` and a ``slug`` by text, each short enough and unlike the others."""
    names: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        name = " ".join(text.split() or fallback.split())[:_NAME_LENGTH].strip()
        names[text] = phrases.untaken(name, lambda name: _slug(name) in map(_slug, names.values()))
    return pd.DataFrame({"name": names.values(), "slug": map(_slug, names.values())}, index=list(names))


def _slug(name: str) -> str:
    """A name with no Latin letter or digit gives its bytes in hexadecimal."""
    return re.sub("[^a-z0-9]+", "-", name.lower()).strip("-") or name.encode(errors="replace").hex()[:_NAME_LENGTH]


class _Tables:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory, self.plan = inventory, inventory.plan
        parts, scenario = self.plan.parts, self.plan.scenario
        self.products: dict[str, System | Switch | Manager] = {**parts.systems, **parts.switches, **parts.managers}
        self.sites = _named([site.name for site in scenario.sites] or [""], scenario.name.strip() or "Site")
        self.devices = pd.concat([self._enclosures(), self._cabled_devices()], ignore_index=True)
        self.types = self.devices.drop_duplicates("type").set_index("type")[["model", "height"]]
        self.makers = _named(map(self._maker, self.types["model"]), "Generic")
        self.types["manufacturer"] = self.types["model"].map(self._maker).map(self.makers["name"])
        self.types = self.types.join(_named(self.types.index, "Device"))

    def by_kind(self) -> dict[str, Iterable[pd.DataFrame]]:
        roles = self.devices["role"].unique().tolist()
        return {
            "sites": [self.sites.assign(status=_STATUS)],
            "manufacturers": [self.makers],
            "device-roles": [pd.DataFrame({"name": roles, "slug": roles, "color": map(ROLE_COLOURS.get, roles)})],
            "device-types": [self._device_types()],
            "racks": [self._racks()],
            "devices": [self._device_rows()],
            "interfaces": (
                self._interfaces(links, side) for links in filter(len, self.inventory.links()) for side in "ab"
            ),
            "cables": map(self._cables, filter(len, self.inventory.links())),
        }

    def _name(self, model: str) -> str:
        return self.products[model].name if model in self.products else "Cabled, but not bought, by the plan"

    def _maker(self, model: str) -> str:
        return (model in self.products and self.products[model].vendor) or "Generic"

    def _enclosures(self) -> pd.DataFrame | None:
        rows = [
            (name, mount.model, f"{mount.model} enclosure", mount.height, fabric.design.site, rack, mount.unit)
            for fabric in self.inventory.fabrics
            for rack, name, mount, _ in fabric.mounted()
            if mount.is_enclosure
        ]
        columns = ["name", "model", "type", "height", "site", "rack", "unit"]
        return pd.DataFrame(rows, columns=columns).assign(role="enclosure", enclosure="") if rows else None

    def _cabled_devices(self) -> pd.DataFrame:
        """An enclosure takes the units, so what it holds has no height and no position."""
        devices = self.inventory.devices
        heights = devices["model"].map({key: product.rack_units for key, product in self.products.items()})
        # What the plan cables but does not buy, such as a PDU, takes no units.
        heights = heights.fillna(0).astype(int)
        is_free = devices["enclosure"] == ""
        return devices.assign(type=devices["model"], height=heights * is_free, unit=devices["unit"] * is_free)

    def _device_types(self) -> pd.DataFrame:
        types = self.types
        names = [self._name(model)[:_DESCRIPTION_LENGTH] for model in types["model"]]
        columns = {"manufacturer": types["manufacturer"], "model": types["name"], "slug": types["slug"]}
        return pd.DataFrame(columns | {"u_height": types["height"]}).assign(is_full_depth="true", description=names)

    def _racks(self) -> pd.DataFrame:
        sites = self.sites["name"].to_dict()
        rows = [(sites[fabric.design.site], rack) for fabric in self.inventory.fabrics for rack in fabric.racks]
        # Those of an existing fabric are known only from its devices.
        held = zip(self.devices["site"].map(sites).tolist(), self.devices["rack"].tolist(), strict=True)
        rows = list(dict.fromkeys([*rows, *(row for row in held if row[1])]))
        height = self.plan.scenario.site.rack_units
        return pd.DataFrame(rows, columns=["site", "name"]).assign(status=_STATUS, width=19, u_height=height)

    def _device_rows(self) -> pd.DataFrame:
        devices = self.devices
        has_unit = devices["unit"] > 0
        return devices[["name", "role"]].assign(
            manufacturer=devices["type"].map(self.types["manufacturer"]),
            device_type=devices["type"].map(self.types["name"]),
            status=_STATUS,
            site=devices["site"].map(self.sites["name"]),
            rack=devices["rack"],
            position=devices["unit"].where(has_unit),
            face=np.where(has_unit, "front", ""),
            description=("In " + devices["enclosure"]).where(devices["enclosure"] != "", ""),
        )

    def _interfaces(self, links: pd.DataFrame, side: str) -> pd.DataFrame:
        protocol = self.inventory.devices_at(links.iloc[:1], "b")["protocol"].iloc[0]
        plugs = list(zip(*(links[key].tolist() for key in (f"{side}_module", "cable", "b_model", "gbps")), strict=True))
        types = {
            (module, cable, upper, gbps): interface_type(
                protocol, self._form_factor(module, cable, upper, side), gbps, self._lane_gbps(module, cable, upper)
            )
            if cable and upper in self.plan.parts.switches
            else "other"
            for module, cable, upper, gbps in set(plugs)
        }
        cages = links[f"{side}_cage"]
        is_missing = cages.isin([cage for cage in cages.unique() if re.fullmatch(rf"{MISSING_CAGE}\d+", cage)])
        return pd.DataFrame({"device": links[f"{side}_device"], "name": links[f"{side}_port"]}).assign(
            type=np.where(is_missing, "other", [types[plug] for plug in plugs]),
            speed=links["gbps"].astype(np.int64) * 1_000_000,
            description=np.where(is_missing, "The switch has no free port for this link", links[f"{side}_module"]),
        )

    def _lane_gbps(self, module: str, cable: str, upper: str) -> int | None:
        """A co-packaged end has neither a module nor a cable with a rate."""
        parts = self.plan.parts
        if module:
            return parts.modules[module].host_lane_gbps
        return parts.cables[cable].lane_gbps or parts.switches[upper].port_modes[0].lane_gbps

    def _form_factor(self, module: str, cable_id: str, upper: str, side: str) -> str:
        """The form factor of what is plugged into the cage.

        A cable's end A is at the upper switch, if it fits there.
        """
        if module:
            return self.plan.parts.modules[module].form_factor
        cable, switch = self.plan.parts.cables[cable_id], self.plan.parts.switches[upper]
        is_turned = cable.end_a not in (*switch.cage_takes, switch.manager_cage)
        return cable.end_a if (side == "b") != is_turned else cable.end_b

    def _cables(self, links: pd.DataFrame) -> pd.DataFrame:
        """A row has one end a side, so a splitter is a row for each leg, under one label."""
        ends: dict[str, pd.Series[str] | str] = {}
        for side in "ab":
            ends |= {
                f"side_{side}_site": self.inventory.devices_at(links, side)["site"].map(self.sites["name"]),
                f"side_{side}_device": links[f"{side}_device"],
                f"side_{side}_type": "dcim.interface",
                f"side_{side}_name": links[f"{side}_port"],
            }
        types = {key: CABLE_TYPES.get(cable.kind, "") for key, cable in self.plan.parts.cables.items()}
        in_metres = links["length_m"] <= _LONGEST_IN_METRES
        return pd.DataFrame(ends).assign(
            type=links["cable"].map(types | {"": ""}),
            status=_STATUS,
            label=links["cable_label"],
            length=links["length_m"].where(in_metres, links["length_m"] / 1000).round(2),
            length_unit=np.where(in_metres, "m", "km"),
            description=links["cable"].str[:_DESCRIPTION_LENGTH],
        )
