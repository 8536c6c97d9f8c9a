"""The catalog: built-in tables, with the user's own laid over them."""

import csv
import re
from collections.abc import Iterator
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from planner.errors import InputError, noting
from planner.inputs.catalog.namings import Naming
from planner.inputs.catalog.networks import NetworkKind, Ports, host_id
from planner.inputs.catalog.parts import (
    Cable,
    Fitting,
    LossBudget,
    Manager,
    Module,
    Nic,
    Part,
    Reference,
    Row,
    Service,
    Switch,
    System,
    Technology,
)
from planner.inputs.catalog.rows import CATALOG_FORMAT, OTHER_FORMAT, numeric_fields, read_row
from planner.inputs.fields import Frozen, nearest, squeezed, suggestion
from planner.inputs.text.sheet_files import read_sheets
from planner.inputs.text.sheets import Sheet, Unreadable
from planner.inputs.text.tables import OVERFLOW, Table, find_table
from planner.resources import data_folder

FORMAT_LABEL = "Catalog format"
# The columns that hold ids, and the table that has those ids.
REFERENCES = {
    "technology": "technologies",
    "technologies": "technologies",
    "protocol": "technologies",
    "protocols": "technologies",
    "line_system": "services",
    "nic": "nics",
    "nics": "nics",
    "adapters": "nics",
    "routing_nics": "nics",
    "systems": "systems",
    "networks": "networks",
    "serves": "networks",
    "switches": "switches",
    "modules": "modules",
    "licence": "services",
    "adapter_licence": "services",
}
# The columns whose free text is compared between rows.
_MAKERS = "vendor", "listed_by", "nic_vendors"
_MATCHED = (*_MAKERS, "cage_takes", "manager_cage", "form_factor", "connector", "end_a", "end_b", "optic")
_SUFFIXES = (".csv", ".tsv", ".xlsx")


class Catalog(Frozen):
    technologies: dict[str, Technology] = {}
    systems: dict[str, System] = {}
    switches: dict[str, Switch] = {}
    nics: dict[str, Nic] = {}
    modules: dict[str, Module] = {}
    cables: dict[str, Cable] = {}
    managers: dict[str, Manager] = {}
    services: dict[str, Service] = {}
    networks: dict[str, NetworkKind] = {}
    ports: dict[str, Ports] = {}
    references: dict[str, Reference] = {}
    namings: dict[str, Naming] = {}
    fittings: dict[str, Fitting] = {}
    budgets: dict[str, LossBudget] = {}

    @cached_property
    def parts(self) -> dict[str, Part]:
        """Everything that can appear on a bill of materials."""
        goods: dict[str, Part] = {**self.switches, **self.nics, **self.modules, **self.cables, **self.managers}
        return {**goods, **self.fittings, **self.services}

    @property
    def rows(self) -> dict[str, Row]:
        """The rows of all tables, by id."""
        return {key: row for name in SCHEMAS for key, row in self.table(name).items()}

    def table(self, name: str) -> dict[str, Row]:
        rows: dict[str, Row] = getattr(self, name)
        return rows

    def references_for(self, system: str) -> list[Reference]:
        return [each for each in self.references.values() if system in each.systems]

    def budget_for(self, optic: str, lane_gbps: int | None, reach_m: float) -> LossBudget | None:
        """That of the longest class that the optics reach. Of equals the last, so that a user's own comes first."""
        rows = (row for row in reversed(self.budgets.values()) if (row.optic, row.lane_gbps) == (optic, lane_gbps))
        return max((row for row in rows if row.reach_m <= reach_m), key=lambda row: row.reach_m, default=None)

    def ports_of(self, system: str, network: str) -> Ports | None:
        """The last row that names both, so that a user's own comes before a built-in one."""
        rows = reversed(self.ports.values())
        return next((row for row in rows if system in row.systems and network in row.networks), None)

    def subset(self, ids: set[str]) -> "Catalog":
        """The host of a network brings what the systems have for that network."""
        own = (row for row in self.ports.values() if ids.intersection(row.systems))
        ids = ids | {row.id for row in own if ids.intersection(map(host_id, row.networks))}
        kept = {name: {key: row for key, row in self.table(name).items() if key in ids} for name in SCHEMAS}
        return Catalog.model_validate(kept)


SCHEMAS: dict[str, type[Row]] = {name: get_args(field.annotation)[1] for name, field in Catalog.model_fields.items()}


def load_catalog(*paths: str | PathLike[str]) -> Catalog:
    """The built-in catalog, with each workbook, CSV file or folder of them laid over it in turn."""
    return _overlay(_built_in(), [Path(path) for path in paths]) if paths else _built_in()


@cache
def _built_in() -> Catalog:
    """These tables are known to be clean, and the tolerant reader would take a twentieth of a plan's time."""
    tables = {}
    for name in SCHEMAS:
        with (data_folder("catalogs") / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            records = ({field: cell for field, cell in record.items() if cell} for record in csv.DictReader(file))
            tables[name] = {record["id"]: record for record in records}
    return Catalog.model_validate(tables)


def _overlay(base: Catalog, paths: list[Path]) -> Catalog:
    tables: dict[str, Any] = {name: dict(base.table(name)) for name in SCHEMAS}
    places: dict[str, str] = {}
    problems: list[str] = []
    for path in paths:
        with noting(problems):
            for file in _files(path):
                seen: dict[tuple[str, str], str] = {}
                for names, table in _tables(file):
                    problems += _merge(table, names, tables, places, seen)
    catalog = Catalog(**_spelt_alike(tables, base))
    if problems := problems or list(_broken_references(catalog, places)):
        raise InputError(problems)
    return catalog


def _spelt_alike(tables: dict[str, dict[str, Row]], base: Catalog) -> dict[str, Any]:
    """Gives each name its first spelling, so that a switch of 'nvidia' with 'osfp finned' cages fits the others."""
    spellings: dict[tuple[bool, str], str] = {}

    def usual(field: str, text: str) -> str:
        return spellings.setdefault((field in _MAKERS, re.sub(r"[\s_-]", "", text.casefold())), text)

    def respelt(row: Row) -> Row:
        typed = {field: value for field in _MATCHED if (value := vars(row).get(field))}
        spelt = {
            field: usual(field, value) if isinstance(value, str) else tuple(usual(field, each) for each in value)
            for field, value in typed.items()
        }
        return row if spelt == typed else row.model_copy(update=spelt)

    for row in base.rows.values():
        respelt(row)  # the spellings of the base come first
    return {name: {key: respelt(row) for key, row in rows.items()} for name, rows in tables.items()}


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Names that start with a dot or ~$ are the lock files and metadata of Office and macOS.
    files = [file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES and file.name[0] not in ".~"]
    if not files:
        raise InputError(f"{path}: holds no catalog table, such as switches.csv")
    return sorted(files)


def _table_in(sheet: Sheet, name: str) -> Table | None:
    headings = {field: field for field in (*SCHEMAS[name].model_fields, "format")}
    numeric = numeric_fields(SCHEMAS[name])
    return find_table(sheet, headings, lambda found: "id" in found and len(found) > 1, numeric, keys=["id"])


def _identify(sheet: Sheet) -> tuple[list[str], Table] | None:
    """Which table a sheet holds: by its name, or else by its columns. A plain price list fits several."""
    labels = squeezed(sheet.title), squeezed(sheet.path.stem)
    named = [name for name in SCHEMAS if name == labels[0]] or [name for name in SCHEMAS if name == labels[1]]
    found = {name: table for name in named or SCHEMAS if (table := _table_in(sheet, name))}
    widest = max((len(table.columns) for table in found.values()), default=0)
    best = [name for name, table in found.items() if len(table.columns) == widest]
    best = [name for name in best if any(name in label for label in labels)] or best
    if any(found[name].columns != found[best[0]].columns for name in best):
        raise InputError(f"{sheet.place(0)}: name the file or sheet after its table: {', '.join(SCHEMAS)}")
    return (best, found[best[0]]) if best else None


def _check_format(sheet: Sheet) -> None:
    """A workbook states its format beside a label, on a sheet that is not one of the tables."""
    if not sheet.title or squeezed(sheet.title) in SCHEMAS:
        return
    for index, row in enumerate(sheet.rows):
        label, stated, *_ = *(cell for cell in row if cell != ""), "", ""
        if squeezed(label) == squeezed(FORMAT_LABEL) and stated not in (CATALOG_FORMAT, str(CATALOG_FORMAT)):
            raise InputError(f"{sheet.place(index)}: {OTHER_FORMAT}")


def _tables(file: Path) -> list[tuple[list[str], Table]]:
    tables = []
    for sheet in read_sheets(file):
        _check_format(sheet)
        if sheet.hidden:
            continue  # often an old copy, which would override what the user sees
        if found := _identify(sheet):
            tables.append(found)
            if not sheet.title:
                break
        elif squeezed(sheet.title) in SCHEMAS and any(cell != "" for row in sheet.rows for cell in row):
            raise InputError(f"{sheet.place(0)}: found no header row with an 'id' column")
    if not tables:
        raise InputError(f"{file}: found no header row with 'id' and another catalog column")
    return tables


def _merge(
    table: Table,
    names: list[str],
    tables: dict[str, dict[str, Row]],
    places: dict[str, str],
    seen: dict[tuple[str, str], str],
) -> Iterator[str]:
    """Adds the table's rows, or changes the given columns of rows that exist. Yields its problems."""
    unused = sorted({field for name in names for field in SCHEMAS[name].model_fields} - set(table.columns))
    for column, heading in table.other_headings.items():
        if match := nearest(heading, unused, cutoff=80):
            yield f"{table.sheet.place(table.header_row, column)}: unknown column '{heading}'; did you mean '{match}'?"
    for index, record in table.records():
        if not record or table.is_note(index):
            continue
        key = str(record.get("id", "")).lower()
        name = next((name for name in names if key in tables[name]), names[0])
        if isinstance(unread := record.get("id"), Unreadable):
            yield f"{table.place(index, 'id')}: {unread.cause}"
        elif table.overflows(index):
            yield f"{table.place(index)}: {OVERFLOW}"
        elif key and (name, key) in seen:
            yield f"{table.place(index, 'id')}: '{key}' is already in {seen[name, key]}"
        elif key and key not in tables[name] and len(names) > 1:
            hint = suggestion(key, [known for name in names for known in tables[name]])
            yield f"{table.place(index, 'id')}: '{key}' is not in the catalog, and only a file or sheet named after a table adds rows{hint}"
        else:
            seen[name, key] = f"row {index + 1}" + (f" of sheet '{table.sheet.title}'" if table.sheet.title else "")
            try:
                row = read_row(table, index, record, SCHEMAS[name], tables[name])
            except InputError as error:
                yield from error.problems
            else:
                tables[name][row.id], places[row.id] = row, table.place(index)


def _broken_references(catalog: Catalog, places: dict[str, str]) -> Iterator[str]:
    homes: dict[str, str] = {}
    for name in SCHEMAS:
        for row in catalog.table(name).values():
            place = places.get(row.id, f"built-in {name}")
            if homes.setdefault(row.id, name) != name:
                yield f"{place}: the id '{row.id}' is in both {homes[row.id]} and {name}"
            for field, target in REFERENCES.items():
                value = vars(row).get(field, "")
                for wanted in [value] if isinstance(value, str) else value:
                    if wanted and wanted not in catalog.table(target):
                        yield f"{place} ({field}): '{wanted}' is not in {target}{suggestion(wanted, catalog.table(target))}"
    for part in catalog.parts.values():
        if (wanted := part.price_scaled_from) and wanted not in catalog.parts:
            place = places.get(part.id, f"built-in {homes[part.id]}")
            yield f"{place} (price_scaled_from): '{wanted}' is not a part{suggestion(wanted, catalog.parts)}"
    yield from _mixed_families(catalog, places)


def _mixed_families(catalog: Catalog, places: dict[str, str]) -> Iterator[str]:
    firsts: dict[str, Cable] = {}
    for cable in catalog.cables.values():
        first = firsts.setdefault(cable.family, cable)
        for field in ("kind", "end_a", "end_b", "legs", "gbps", "lane_gbps"):
            if getattr(cable, field) != getattr(first, field):
                place = places.get(cable.id) or places[first.id]
                yield f"{place} ({field}): '{cable.id}' and '{first.id}' differ, so they cannot be one family"
