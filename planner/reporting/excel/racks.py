"""The Racks and Elevations sheets: the floor plan, and what is in which unit, for each kind of rack and for each rack."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from planner import phrases
from planner.reporting.content.blocks import Column
from planner.reporting.excel.book import Book, LiveTable
from planner.reporting.pictures.floor_plan import floor_plan
from planner.results.network import ROLES
from planner.results.plan import Plan
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import Mount, NamedFabric, RackLayout

MOST_LISTED_DEVICES = 1000
_MOST_NAMED_RACKS = 100
_PRINTED = "Racks with network equipment come first. Those with nodes alone are not printed."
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
_KIND_COLUMNS = {
    "units": Column("Units"),
    "count": Column("Count", "count"),
    "device": Column("Device", "wrap"),
    "model": Column("Model", "wrap"),
    "height": Column("Height, U", "count"),
    "watts": Column("Watts", "count"),
}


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
    sheet = book.sheet("Racks", [12, 8, 30, 28, 10, 10], title="Floor plan and racks")
    views = [fabric.view for fabric in inventory.fabrics]
    for view in views:
        if view.design.is_back_end:
            if view.design.site:
                sheet.heading(view.design.site)
            sheet.picture(floor_plan(view, views, sheet.width_px))
    sheet.heading("Each kind of rack")
    sheet.paragraph(f"{_NAMEPLATE} {names}", "note")
    table = sheet.table(_KIND_COLUMNS)
    for fabric in inventory.fabrics:
        design = fabric.design
        for layout in _with_plant(fabric):
            where = f"{design.name}: " * (len(inventory.fabrics) > 1)
            roles = phrases.series(dict.fromkeys(mount.role for mount in layout.mounts if mount.role in ROLES))
            _write_layout(table, where + phrases.count(len(layout.racks), f"{roles} rack"), layout)
        if fabric.back_end and (others := inventory.plan.scenario.networks[design.network].other_hosts):
            sheet.paragraph(f"{design.name}: no rack is planned for {phrases.count(others, 'other host')}.", "note")


def _write_layout(table: LiveTable, title: str, layout: RackLayout) -> None:
    """Like devices in neighbouring units share a row."""
    height = sum(mount.height for mount in layout.mounts if mount.unit)
    table.ruled("band", units=title, height=height, watts=sum(mount.watts for mount in layout.mounts))
    table.sheet.paragraph(phrases.first_few(_in_ranges(layout.racks), _MOST_NAMED_RACKS), "note")
    from_the_top = sorted(layout.mounts, key=attrgetter("unit"), reverse=True)
    for (what, model), alike in groupby(from_the_top, lambda mount: (_what(mount), mount.model)):
        mounts = list(alike)
        lowest, highest = mounts[-1].unit, mounts[0].unit + mounts[0].height - 1
        units = f"U{lowest}" if lowest == highest else f"U{lowest} to U{highest}"
        sums = sum(mount.height for mount in mounts), sum(mount.watts for mount in mounts)
        table.add(units if lowest else None, len(mounts), what, model, *sums)


def _in_ranges(racks: Sequence[str]) -> Iterator[str]:
    """Names whose numbers follow each other are given by the first and the last, as in "R01-001 to R01-008"."""

    def range_of(placed: tuple[int, str]) -> tuple[str, int]:
        place, name = placed
        stem = name.rstrip("0123456789")
        return stem, int(name.removeprefix(stem) or 0) - place

    for _, members in groupby(enumerate(sorted(racks)), range_of):
        names = [name for _, name in members]
        yield from names if len(names) < 3 else [f"{names[0]} to {names[-1]}"]


def _write_elevations(book: Book, inventory: Inventory) -> None:
    sheet = book.sheet("Elevations", [16, 6, 8, 34, 25, 9], f"{_NAMEPLATE} {_PRINTED}")
    table = sheet.table({"rack": Column("Rack")} | _MOUNT_COLUMNS)
    racks = [rack for fabric in inventory.fabrics for rack in _contents(fabric)]
    for has_network in (True, False):
        for rack, held in racks:
            if any(mount.role != "node" for mount, _ in held) == has_network:
                rows = (
                    (rack, mount.unit or None, mount.height, name, mount.model, mount.watts) for mount, name in held
                )
                table.add_plainly(rows)
        sheet.printed_rows = sheet.printed_rows or sheet.row
    table.as_list()


def _contents(fabric: NamedFabric) -> Iterator[tuple[str, list[tuple[Mount, str]]]]:
    """Each rack, with its devices and their names from the top down."""
    for rack, held in groupby(sorted(fabric.mounted(), key=attrgetter("rack")), attrgetter("rack")):
        rows = [(mount, _what(mount)) for mount in fabric.housings.get(rack, ())]
        for _, name, mount, names in held:
            if mount.is_enclosure:
                name += f" ({names[0]} to {names[-1]})" if len(names) > 1 else f" ({names[0]})"
            rows.append((mount, name))
        yield rack, sorted(rows, key=lambda row: -row[0].unit)
