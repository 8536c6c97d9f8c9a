"""The Racks and Elevations sheets: what stands in which unit, for each kind of rack and for each rack."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from planner import phrases
from planner.reporting.content.blocks import Column
from planner.reporting.excel.book import Book, LiveSheet
from planner.results.network import ROLES
from planner.results.plan import Plan
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import Mount, NamedFabric, RackLayout

MOST_LISTED_DEVICES = 1000
_MOST_NAMED_RACKS = 100
_NAMEPLATE = (
    "Unit 1 is at the floor. Watts are the nameplate figures that the racks were filled by, not the typical draw."
)
_MOUNT_COLUMNS = {
    "unit": Column("Unit", "count"),
    "height": Column("Height, U", "count"),
    "device": Column("Device"),
    "model": Column("Model"),
    "watts": Column("Watts", "count"),
}
_MOUNT_WIDTHS = [8, 11, 44, 28, 12]


def add_rack_sheets(book: Book, plan: Plan) -> None:
    inventory = Inventory(plan)
    layouts = [layout for fabric in inventory.fabrics for layout in fabric.layouts.values()]
    is_listed = sum(len(layout.mounts) * len(layout.racks) for layout in layouts) <= MOST_LISTED_DEVICES
    _write_layouts(book, inventory, is_listed)
    if is_listed:
        _write_elevations(book, inventory)


def _with_plant(fabric: NamedFabric) -> Iterator[RackLayout]:
    for layout in fabric.layouts.values():
        alike = defaultdict(list)
        for rack in layout.racks:
            alike[fabric.housings.get(rack, ())].append(rack)
        yield from (RackLayout(layout.mounts + housings, racks) for housings, racks in alike.items())


def _what(mount: Mount) -> str:
    if mount.is_enclosure:
        is_switch = mount.role != "node"
        return f"{mount.role}, with {mount.devices} chips" if is_switch else f"enclosure of {mount.devices} x node"
    return mount.role + ", above the rack" * (not mount.unit)


def _write_layouts(book: Book, inventory: Inventory, is_listed: bool) -> None:
    names = (
        "The Elevations sheet names the device in each unit."
        if is_listed
        else f"Above {MOST_LISTED_DEVICES:,} devices, only the netbox and p2p exports name the device in each unit."
    )
    sheet = book.sheet("Racks", _MOUNT_WIDTHS, f"Each kind of rack, once. {names}", _NAMEPLATE, landscape=False)
    for fabric in inventory.fabrics:
        design = fabric.design
        for layout in _with_plant(fabric):
            where = f"{design.name}: " * (len(inventory.fabrics) > 1)
            roles = phrases.series(dict.fromkeys(mount.role for mount in layout.mounts if mount.role in ROLES))
            sheet.heading(where + phrases.count(len(layout.racks), f"{roles} rack"))
            _write_layout(sheet, layout)
        if fabric.back_end and (others := inventory.plan.scenario.networks[design.network].other_hosts):
            sheet.paragraph(f"{design.name}: no rack is planned for {phrases.count(others, 'other host')}.", "note")


def _write_layout(sheet: LiveSheet, layout: RackLayout) -> None:
    sheet.paragraph(phrases.first_few(layout.racks, _MOST_NAMED_RACKS), "note")
    table = sheet.table(_MOUNT_COLUMNS)
    for mount in sorted(layout.mounts, key=attrgetter("unit"), reverse=True):
        table.add(mount.unit or None, mount.height, _what(mount), mount.model, mount.watts)
    height, watts = (
        sum(mount.height for mount in layout.mounts if mount.unit),
        sum(mount.watts for mount in layout.mounts),
    )
    table.total(device="Each rack", height=height, watts=watts)


def _write_elevations(book: Book, inventory: Inventory) -> None:
    sheet = book.sheet("Elevations", [24, *_MOUNT_WIDTHS], _NAMEPLATE, landscape=False)
    table = sheet.table({"rack": Column("Rack")} | _MOUNT_COLUMNS)
    for fabric in inventory.fabrics:
        for rack, held in groupby(sorted(fabric.mounted(), key=attrgetter("rack")), attrgetter("rack")):
            rows = [(mount, _what(mount)) for mount in fabric.housings.get(rack, ())]
            for _, name, mount, names in held:
                inside = f" ({names[0]}" + f" to {names[-1]}" * (len(names) > 1) + ")"
                rows.append((mount, name + inside * mount.is_enclosure))
            for mount, name in sorted(rows, key=lambda row: -row[0].unit):
                table.add(rack, mount.unit or None, mount.height, name, mount.model, mount.watts)
    table.as_list()
