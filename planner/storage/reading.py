"""Reads a saved plan without the cost model, so that the verifier may read the one that is extended."""

import json
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from planner.errors import InputError
from planner.inputs.fields import explain
from planner.inputs.text.files import decode, read_bytes
from planner.results.plan import PLAN_FORMAT, Plan
from planner.storage.migrations import with_missing_figures, with_missing_keys

# An extension lists every link, in about 150 bytes each.
MAX_PLAN_BYTES = 1_000_000_000
_HEAD_BYTES = 1024
_MARK = '"planner_version"'


def is_saved_plan(path: Path) -> bool:
    """Whether a user's file is a plan, even a damaged one or one under another name, such as ``plan.json.bak``."""
    if path.suffix.lower() != ".json" and not _starts_as_json(path):
        return False
    content = read_bytes(path, MAX_PLAN_BYTES)
    try:
        return _MARK.encode() in content or _MARK in decode(content, path)
    except InputError:
        return False  # it may be a packed dump


def _starts_as_json(path: Path) -> bool:
    if not path.is_file():
        return False  # a pipe can be read only once
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return False  # its reader says what is wrong with it
    return head.decode(json.detect_encoding(head), "ignore").lstrip().startswith("{")


def read_plan(path: str | PathLike[str]) -> Plan:
    """An old plan still lacks its likely range, which ``load_plan`` adds."""
    try:
        saved = json.loads(read_bytes(Path(path), MAX_PLAN_BYTES))
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not Unicode text, as a plan is; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: is too deeply nested to be a plan") from None
    if not isinstance(saved, dict) or not {"format", "status"} <= saved.keys():
        raise InputError(f"{path}: is not a plan; 'planner plan' writes one as plan.json")
    if str(saved["format"]) not in (f"{PLAN_FORMAT}", f"{PLAN_FORMAT}.0"):
        raise InputError(
            f"{path}: has format {saved['format']}, and this release reads {PLAN_FORMAT}; upgrade fabric-planner"
        )
    try:
        plan = Plan.model_validate(with_missing_keys(saved))
    except ValidationError as error:
        faults = explain(error, Plan)
        raise InputError(f"{path}: {'.'.join(map(str, place))}: {cause}" for place, cause in faults) from None
    phases = range(1, (len(plan.scenario.cluster.phases) or 1) + 1)
    if any(line.phase not in phases for line in plan.lines):
        raise InputError(f"{path}: bom: has a line in a phase that its scenario lacks")
    return with_missing_figures(plan)
