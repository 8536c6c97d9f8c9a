"""A scenario as it is written: read from YAML, changed key by key, and validated."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from planner.errors import InputError, about
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import Place, dotted_keys, explain, squeezed
from planner.inputs.scenario.checks import catalog_faults, foreign_money
from planner.inputs.scenario.networks import by_name
from planner.inputs.scenario.schema import Scenario, Supplier, by_files, by_kind, file_names, for_all_stages
from planner.inputs.text.files import read_text
from planner.inputs.text.typed import tidy
from planner.key_names import title

MAX_SCENARIO_BYTES = 1_000_000
_MAX_VALUES = 20_000
_MAX_DEPTH = 10
_SHORT_FORMS = {"networks": by_name, "workload": by_kind, "cabling": for_all_stages, "standing": by_files}
_SUPPLIER_TERM = re.compile(
    rf"purchasing\.suppliers\.(?P<supplier>.+?)\.(?P<rest>(?:{'|'.join(Supplier.model_fields)})(?:\..+)?)"
)
KEYS = dotted_keys(Scenario)
_PLACES = {tuple(key.split(".")[:depth]) for key in KEYS for depth in range(1, _MAX_DEPTH)}


@dataclass
class Draft:
    """A scenario before validation, with the place that each value came from."""

    source: str = "scenario"
    values: dict[str, Any] = field(default_factory=dict)
    places: dict[Place, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def set(self, key: str, value: object, place: str) -> None:
        """Sets ``cluster.gpus`` and the like. ``None`` restores the default."""
        *sections, last = self._steps(key)
        section = self.values
        for name in sections:
            if not isinstance(section.get(name), dict):
                section[name] = _as_section(name, section.get(name))
            section = section[name]
        section.pop(last, None)
        if value is not None:
            section[last] = value
        self.places[(*sections, last)] = place

    def _steps(self, key: str) -> list[str]:
        """A name may hold a dot of its own, as the part id in finance.unit_prices.mcp7y00-1.5m does."""
        if not (term := _SUPPLIER_TERM.fullmatch(key)):
            return key.split(".", 2)
        purchasing = self.values.get("purchasing")
        known = purchasing.get("suppliers") if isinstance(purchasing, dict) else None
        spellings = {squeezed(name): name for name in known} if isinstance(known, dict) else {}
        supplier = spellings.get(squeezed(term["supplier"])) or str(term["supplier"])
        return ["purchasing", "suppliers", supplier, *term["rest"].split(".", 1)]

    def add_prices(self, files: object, folder: Path, place: str | None = None) -> None:
        """Names quote files, as seen from a folder. What is not a list of names is left for validation to refuse."""
        names = file_names(files)
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            names = [*self.values.get("prices", ()), *(_seen_from(folder, name) for name in names)]
        self.values["prices"] = names
        self.places |= {("prices",): place} if place else {}

    def find_files(self, folder: Path) -> None:
        """The files that a scenario names are relative to its own folder."""
        self.add_prices(self.values.pop("prices", []), folder)
        sites = self.values.get("sites")
        for site in (self.values.get("site"), *(sites if isinstance(sites, list) else ())):
            if isinstance(site, dict) and isinstance(floor := site.get("floor"), str) and floor.strip():
                site["floor"] = _seen_from(folder, floor)
        if isinstance(baseline := self.values.get("baseline"), str) and baseline.strip():
            self.values["baseline"] = _seen_from(folder, baseline)
        standing = by_files(self.values.get("standing"))
        if isinstance(standing, dict) and isinstance(names := file_names(standing.get("files")), list):
            seen = [_seen_from(folder, name) if isinstance(name, str) else name for name in names]
            self.values["standing"] = standing | {"files": seen}

    def problem(self, place: Place, cause: str) -> str:
        known = next((place[:size] for size in range(len(place), 0, -1) if place[:size] in self.places), None)
        key = ".".join(str(step) for step in place if isinstance(step, str) and step != "[key]")
        return f"{self.places[known] if known else self.source}: {key + ': ' if key else ''}{cause}"

    def validate(self, catalog: Catalog | None = None) -> Scenario:
        """The scenario, or all its problems at once. Names are checked if a catalog is given."""
        faults = [*foreign_money(self.values), *(catalog_faults(self.values, catalog) if catalog else ())]
        try:
            scenario = Scenario.model_validate({"cluster": {}} | self.values)
        except ValidationError as error:
            faults = [*explain(error, Scenario), *faults]
        if faults or self.problems:
            raise InputError([*self.problems, *(self.problem(place, cause) for place, cause in faults)])
        return scenario


def _seen_from(folder: Path, name: str) -> str:
    """A scenario written on Windows must open elsewhere."""
    return (folder / name.strip().replace("\\", "/")).as_posix()


def _as_section(name: str, value: object) -> object:
    """Keeps what a short form said, when one of its keys is set."""
    short = _SHORT_FORMS[name](value) if value and name in _SHORT_FORMS else None
    return short if isinstance(short, dict) else {}


def spelt_out(values: dict[str, Any]) -> dict[str, Any]:
    """The values with each short form, such as ``workload: training``, as the section that it stands for."""
    longer: dict[str, Any] = {
        name: _SHORT_FORMS.get(name, lambda value: value)(value) if value else value for name, value in values.items()
    }
    return longer | ({"site": spelt_out(longer["site"])} if isinstance(longer.get("site"), dict) else {})


def load_scenario(path: str | PathLike[str]) -> Scenario:
    """Reads a YAML or JSON scenario. Catalog ids in it are checked when it is planned."""
    return read_draft(Path(path)).validate()


def changed(scenario: Scenario, changes: Mapping[str, Any], catalog: Catalog | None = None, by: str = "") -> Scenario:
    """A copy with other values for some dotted keys. Errors in those name what they were changed ``by``."""
    draft = Draft(scenario.name or "scenario", scenario.model_dump(mode="json", exclude_none=True))
    for key, value in changes.items():
        draft.set(key, copy.deepcopy(value), by or draft.source)
    return draft.validate(catalog)


def read_draft(path: Path) -> Draft:
    text = read_text(path, MAX_SCENARIO_BYTES)
    try:
        # Every scalar stays text until its field reads it, so 2:1 is not 121 and NO is not false.
        root = yaml.compose(_as_yaml(text), Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:  # the last two from bad escapes
        raise InputError(f"{path}: is not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: holds no scenario; the least is 'cluster: {{gpus: 4096}}'")
    draft = Draft(str(path))
    draft.values = {"name": path.stem} | _plain(root, (), draft)
    draft.find_files(path.parent)
    return draft


def typed_value(text: str, place: str) -> object:
    """A value from the command line. One in brackets or braces is a YAML list or section."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return text or None
    try:
        return yaml.load(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        raise InputError(f"{place}: '{text}' is not a YAML list or section") from None


def assignment(text: str, setting: str) -> tuple[str, str]:
    key, sign, value = text.partition("=")
    if not (sign and key.strip()):
        raise InputError(about(setting, f"'{text}' is not KEY=VALUE, such as cluster.gpus=4096"))
    return key.strip(), value.strip()


def _key_called(name: str) -> str:
    """A title such as "Power budget", or a last step such as "gpus", stands for its key if no other key has it."""
    if "." in name or name in Scenario.model_fields:
        return name
    keys = [key for key in KEYS if squeezed(name) in (squeezed(title(key)), squeezed(key.rpartition(".")[2]))]
    if len(keys) > 1:
        raise InputError(about("vary", f"'{name}' may be any of {', '.join(keys)}; give the whole key"))
    return keys[0] if keys else name


def grid_of(assignments: list[str]) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for name, text in (assignment(each, "vary") for each in assignments):
        if (key := _key_called(name)) in grid:
            raise InputError(about("vary", f"{key} is given twice"))
        if ";" not in text and re.search(r"(?<![\d.])\d{1,3},0\d\d(?![\d.])", text):
            raise InputError(
                about(
                    "vary",
                    f"commas separate the values of '{text}'; leave out thousands marks, or use ; between values",
                )
            )
        grid[key] = list(dict.fromkeys(value.strip() for value in text.strip(",;").split(";" if ";" in text else ",")))
    return grid


def _as_yaml(text: str) -> str:
    """YAML refuses tabs and code fences, and takes no-break spaces, as pasted from a page, for part of a key."""
    text = re.sub(r"(?m)^```\w*$", "", text.replace("\u00a0", " "))
    # Among lines indented with spaces, a tab stands for one level of theirs.
    level = min(map(len, re.findall(r"(?m)^ +(?=[^\s#])", text)), default=2)
    return text.expandtabs(min(level, 8))


def _key(node: yaml.Node, place: Place) -> str:
    key = tidy(node.value) if isinstance(node, yaml.ScalarNode) else "?"
    # Part ids and currency codes have no case, so two spellings are one key repeated.
    if place in (("finance", "unit_prices"), ("purchasing", "owned"), ("purchasing", "confirmed_prices")):
        return key.lower()
    return key.upper() if place == ("finance", "exchange_rates") else key


def _plain(node: yaml.Node, place: Place, draft: Draft) -> Any:
    if len(draft.places) > _MAX_VALUES or len(place) > _MAX_DEPTH:
        raise InputError(f"{draft.source}: is too large or too deeply nested to be a scenario")
    if isinstance(node, yaml.ScalarNode):
        is_null = not node.style and node.value in ("", "~", "null", "Null", "NULL")
        return None if is_null else node.value
    is_list = isinstance(node, yaml.SequenceNode)
    values: dict[str | int, Any] = {}
    for index, item in enumerate(node.value):
        marker, child = (item, item) if is_list else item
        key = index if is_list else _key(marker, place)
        line = f"{draft.source}, line {marker.start_mark.line + 1}"
        if key in values:
            first = draft.places[(*place, key)].rpartition(", ")[2]
            draft.problems.append(f"{line}: {'.'.join(map(str, (*place, key)))}: is repeated; it is also on {first}")
        draft.places[(*place, key)] = line
        values[key] = _plain(child, (*place, key), draft)
    if is_list:
        return list(values.values())
    # A key left empty takes its default, but a misspelt one must still be reported.
    return {key: value for key, value in values.items() if value is not None or (*place, key) not in _PLACES}
