"""Scenarios in a spreadsheet: a column for each key, and a row for each scenario."""

import contextlib
import datetime as dt
import re
from collections import Counter
from pathlib import Path
from typing import get_origin

from planner.errors import InputError, advising
from planner.inputs.fields import class_within, squeezed, suggestion
from planner.inputs.scenario.file import KEYS, MAX_SCENARIO_BYTES, Draft, read_draft
from planner.inputs.text.numbers import parse_number, reads_two_ways
from planner.inputs.text.sheet_files import read_sheets
from planner.inputs.text.sheets import Cell, CurrencyAmount, cell_text
from planner.inputs.text.tables import OVERFLOW, Table, find_table, is_words, names_a_total
from planner.inputs.text.typed import as_text
from planner.inputs.text.units import gpu_count

SHEET_SUFFIXES = (".xlsx", ".csv", ".tsv")
_MAX_SCENARIOS = 10_000
_FRIENDLY = {
    "Scenario": "name",
    "Option": "name",
    "GPU count": "cluster.gpus",
    "Bandwidth": "cluster.bandwidth_per_gpu",
    "Technology": "fabric.technologies",
    "Vendor": "fabric.vendors",
    "Oversubscription": "fabric.max_oversubscription",
    "Power budget": "limits.network_power",
    "Capex budget": "limits.capex",
    # These went by their last step before another key shared it.
    "Years": "finance.years",
    "Switch": "finance.spares.switch",
    "Suppliers": "purchasing.suppliers",
    "Cabling": "site.cabling",
    "site.cabling": "site.cabling",
    "node_leaf": "site.route.node_leaf",
    "leaf_spine": "site.route.leaf_spine",
    "spine_core": "site.route.spine_core",
}
_TEXTS = "name", "baseline", "prices", "site.floor", "site.network_racks"
_REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks", "description")
_MAPPINGS = tuple(f"{key}." for key, kind in KEYS.items() if get_origin(kind) is dict)
_DATES = [key for key, kind in KEYS.items() if class_within(kind, dt.date)]
# A key goes by its whole name, and by its last step where no other key shares that.
_USES = Counter(key.rpartition(".")[2] for key in KEYS)
_SHORT = {last: key for key in KEYS if _USES[last := key.rpartition(".")[2]] == 1}
_HEADINGS = _SHORT | {key: key for key in KEYS} | _FRIENDLY
_WITH_UNIT = re.compile(r"(.+?) *(?:[(\[](.+)[)\]]|([%$€£¥₹]))")
_LEADING_NUMBER = re.compile(r"(\D{0,4}?)(\d[\d.,]*)(.*)")


def read_drafts(path: Path) -> list[Draft]:
    """The scenarios of a sheet, or the one of a YAML or JSON file."""
    return read_scenario_sheet(path) if path.suffix.lower() in SHEET_SUFFIXES else [read_draft(path)]


def read_scenario_sheet(path: Path) -> list[Draft]:
    numeric = set(_HEADINGS.values()) - {*_TEXTS, *_DATES}
    for sheet in (sheet for sheet in read_sheets(path, MAX_SCENARIO_BYTES) if not sheet.hidden):
        if table := find_table(sheet, _HEADINGS, lambda found: "cluster.gpus" in found, numeric, ["cluster.gpus"]):
            return _drafts(table, _add_other_columns(table))
    raise InputError(
        advising("scenario_template", f"{path}: found no header row with a 'GPUs' column; start from the template")
    )


def _add_other_columns(table: Table) -> dict[str, str]:
    """Returns the units that headings such as ``Power budget (MW)`` give their keys."""
    keys = {squeezed(heading): key for heading, key in _HEADINGS.items()}
    problems = []
    for column, heading in table.other_headings.items():
        split = _WITH_UNIT.fullmatch(heading)
        if heading.lower().startswith(_MAPPINGS):
            table.columns[heading.lower()] = column
        elif split and (key := keys.get(squeezed(split[1]))) and key not in table.columns:
            table.columns[key] = column
        elif squeezed(heading) not in _REMARKS:
            hint = suggestion(heading, KEYS)
            problems.append(f"{table.sheet.place(table.header_row, column)}: unknown column '{heading}'{hint}")
    if problems:
        raise InputError(problems)
    splits = {key: _WITH_UNIT.fullmatch(table.heading(key)) for key in table.columns if key in table.numeric}
    return {key: split[2] or split[3] for key, split in splits.items() if split}


def _is_total(record: dict[str, Cell], drafts: list[Draft]) -> bool:
    """A scenario may be called 'Total fabric', but it does not also add up the GPUs of those above it."""
    if drafts and any(map(names_a_total, record.values())):
        with contextlib.suppress(ValueError, KeyError):
            return gpu_count(re.sub(r"[.,](?=\d{3})", "", str(record["cluster.gpus"]))) == sum(
                gpu_count(draft.values["cluster"]["gpus"]) for draft in drafts
            )
    return False


def _with_unit(value: object, unit: str) -> object:
    """A column's unit holds for the numbers that have none of their own."""
    text = f"{value:.10f}" if isinstance(value, float) else str(value)
    if not unit or not re.fullmatch(r"[\d., ]+", text):
        return value
    if unit == "%" and re.fullmatch(r"0?[.,]0*[1-9]\d*", text):
        raise ValueError(f"'{value}' could be a fraction or a percentage; write it with a % sign")
    return f"{text} {unit}"


def _drafts(table: Table, units: dict[str, str]) -> list[Draft]:
    drafts: list[Draft] = []
    for index, record in table.records():
        if not record or table.is_note(index) or _is_total(record, drafts):
            continue
        if index == table.header_row + 1 and "name" not in record and is_words(*record.values()):
            units = units | {key: str(cell).strip("[]()") for key, cell in record.items()}
            continue
        if len(drafts) == _MAX_SCENARIOS:
            raise InputError(
                f"{table.sheet.path}: holds more than {_MAX_SCENARIOS:,} scenarios, the most that are read"
            )
        draft = Draft(table.place(index), {"name": f"{table.sheet.path.stem}, row {index + 1}"})
        if table.overflows(index):
            draft.problems.append(f"{draft.source}: {OVERFLOW}")
        for key, cell in record.items():
            try:
                value = table.date(cell) if key in _DATES else _with_unit(_value(table, key, cell), units.get(key, ""))
                draft.set(key, value, table.place(index, key))
            except ValueError as error:
                draft.problems.append(f"{table.place(index, key)}: {error}")
        draft.find_files(table.sheet.path.parent)
        drafts.append(draft)
    if not drafts:
        raise InputError(f"{table.sheet.place(table.header_row)}: has no scenario under its header")
    return drafts


def _value(table: Table, key: str, cell: Cell) -> object:
    """A scenario reads ``1.234`` with a decimal point, so a sheet that writes numbers otherwise is settled here."""
    if isinstance(cell, CurrencyAmount) and cell.currency != "USD":
        return f"{cell:.6f} {cell.currency}"
    if key in _TEXTS and isinstance(cell, float):
        return as_text(cell)
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, float) else cell_text(cell)
    match = _LEADING_NUMBER.fullmatch(cell)
    if key in _TEXTS or not match or not reads_two_ways(match[2]):
        return cell
    if key == "cluster.gpus":
        return match[1] + re.sub("[.,]", "", match[2]) + match[3]
    mark = table.decimal_mark or ("." if match[1].strip() in ("$", "£") else None)
    return f"{match[1]}{parse_number(match[2], mark):.6f}{match[3]}"
