"""Reading a scenario from YAML, changing its keys, and checking it against a catalog."""

import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from planner.errors import InputError
from planner.inputs.catalog.parts import Part
from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import Place, explain, listed, squeezed, suggestion
from planner.inputs.scenario.schema import SWITCH_KEYS, Scenario, by_name, file_names
from planner.inputs.text.currencies import also_meant_by, currency_code, split_currency
from planner.inputs.text.files import read_text
from planner.inputs.text.typed import tidy
from planner.inputs.text.units import without_kwh

MAX_SCENARIO_BYTES = 1_000_000
_MAX_VALUES = 20_000
_MAX_DEPTH = 10
_MONEY_KEYS = (
    ("limits", "capex"),
    ("finance", "electricity_price"),
    ("finance", "rack_space_price"),
    ("workload", "gpu_hour_price"),
)


@dataclass
class Draft:
    """A scenario before validation, with the place that each value came from."""

    source: str = "scenario"
    values: dict[str, Any] = field(default_factory=dict)
    places: dict[Place, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def set(self, key: str, value: object, place: str) -> None:
        """Sets ``cluster.gpus`` and the like. ``None`` restores the default."""
        # The last step may hold a dot of its own, as the part id in finance.unit_prices.mcp7y00-1.5m does.
        *sections, last = key.split(".", 2)
        section = self.values
        for name in sections:
            if not isinstance(section.get(name), dict):
                section[name] = _as_section(name, section.get(name))
            section = section[name]
        section.pop(last, None)
        if value is not None:
            section[last] = value
        self.places[(*sections, last)] = place

    def add_prices(self, files: object, folder: Path, place: str | None = None) -> None:
        """Names quote files, as seen from a folder. What is not a list of names is left for validation to refuse."""
        names = file_names(files)
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            # A scenario written on Windows must open elsewhere.
            names = [
                *self.values.get("prices", ()),
                *((folder / name.strip().replace("\\", "/")).as_posix() for name in names),
            ]
        self.values["prices"] = names
        self.places |= {("prices",): place} if place else {}

    def problem(self, place: Place, cause: str) -> str:
        known = next((place[:size] for size in range(len(place), 0, -1) if place[:size] in self.places), None)
        key = ".".join(str(step) for step in place if isinstance(step, str) and step != "[key]")
        return f"{self.places[known] if known else self.source}: {key + ': ' if key else ''}{cause}"

    def validate(self, catalog: Catalog | None = None) -> Scenario:
        """The scenario, or all its problems at once. Names are checked if a catalog is given."""
        faults = list(_foreign_money(self.values))
        if catalog is not None:
            faults += [*_unknown_names(self.values, catalog), *_unfit_choices(self.values, catalog)]
        try:
            scenario = Scenario.model_validate({"cluster": {}} | self.values)
        except ValidationError as error:
            faults = [*explain(error, Scenario), *faults]
        if faults or self.problems:
            raise InputError([*self.problems, *(self.problem(place, cause) for place, cause in faults)])
        return scenario


def _as_section(name: str, value: object) -> object:
    """Keeps what a short form said, when one of its keys is set."""
    short = by_name(value) if name == "networks" else {"kind": value} if name == "workload" and value else None
    return short if isinstance(short, dict) else {}


def load_scenario(path: str | PathLike[str]) -> Scenario:
    """Reads a YAML or JSON scenario. Catalog ids in it are checked when it is planned."""
    return read_draft(Path(path)).validate()


def changed(scenario: Scenario, changes: Mapping[str, object], catalog: Catalog | None = None) -> Scenario:
    """A copy with other values for some dotted keys."""
    draft = draft_of(scenario)
    for key, value in changes.items():
        draft.set(key, copy.deepcopy(value), draft.source)
    return draft.validate(catalog)


def draft_of(scenario: Scenario) -> Draft:
    return Draft(scenario.name or "scenario", scenario.model_dump(mode="json", exclude_none=True))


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
    draft.add_prices(draft.values.pop("prices", []), path.parent)
    return draft


def typed_value(text: str, place: str) -> object:
    """A value from the command line. One in brackets or braces is a YAML list or section."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return text or None
    try:
        return yaml.load(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        raise InputError(f"{place}: '{text}' is not a YAML list or section") from None


def _as_yaml(text: str) -> str:
    """YAML refuses tabs and code fences, and takes no-break spaces, as pasted from a page, for part of a key."""
    text = re.sub(r"(?m)^```\w*$", "", text.replace("\u00a0", " "))
    # Among lines indented with spaces, a tab stands for one level of theirs.
    level = min(map(len, re.findall(r"(?m)^ +(?=[^\s#])", text)), default=2)
    return text.expandtabs(min(level, 8))


def _key(node: yaml.Node, place: Place) -> str:
    key = tidy(node.value) if isinstance(node, yaml.ScalarNode) else "?"
    # Part ids and currency codes have no case, so two spellings are one key repeated.
    if place in (("finance", "unit_prices"), ("purchasing", "owned")):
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
    return {key: value for key, value in values.items() if value is not None or not _is_known((*place, key))}


def _is_known(place: Place) -> bool:
    schema: Any = Scenario
    for step in place:
        if step not in getattr(schema, "model_fields", {}):
            return False
        schema = schema.model_fields[step].annotation
    return True


def _at(values: Any, *place: str) -> Any:
    for step in place:
        values = values.get(step) if isinstance(values, dict) else None
    return values


def _foreign_money(values: dict[str, Any]) -> Iterator[tuple[Place, str]]:
    try:
        currency = currency_code(_at(values, "finance", "currency") or "USD")
    except ValueError:
        return  # the field reports it
    prices = {name: _at(values, "finance", name) for name in ("unit_prices", "staffing")}
    priced = [("finance", name, key) for name, keys in prices.items() if isinstance(keys, dict) for key in keys]
    for place in (*_MONEY_KEYS, *priced):
        text = str(_at(values, *place) or "")
        named = split_currency(without_kwh(text))[1]
        if named not in (None, currency) and currency not in also_meant_by(text, named):
            yield place, f"'{text}' is in {named}, but finance.currency is {currency}"


def vendor_matches(wanted: str, vendor: str) -> bool:
    """``juniper`` names HPE Juniper."""
    return squeezed(wanted) in (squeezed(vendor), *map(squeezed, vendor.split()))


def _unknown_names(values: dict[str, Any], catalog: Catalog) -> Iterator[tuple[Place, str]]:
    ids: dict[tuple[str, ...], tuple[str, Mapping[str, object]]] = {
        ("cluster", "system"): ("system", catalog.systems),
        ("fabric", "technologies"): ("technology", catalog.technologies),
        ("finance", "unit_prices"): ("part", catalog.parts),
        ("purchasing", "owned"): ("part", catalog.parts),
        ("finance", "staffing"): ("technology", catalog.technologies),
        ("performance", "efficiency"): ("technology", catalog.technologies),
        ("networks",): ("network", catalog.networks),
    }
    listed_networks = by_name(values.get("networks"))
    networks: dict[str, Any] = listed_networks if isinstance(listed_networks, dict) else {}
    values = values | {"networks": networks}
    for network in networks:
        ids["networks", network, "technologies"] = "technology", catalog.technologies
        ids["networks", network, "switches"] = "switch", catalog.switches
        ids["networks", network, "nic"] = "NIC", catalog.nics
    for key in SWITCH_KEYS:
        ids["fabric", key] = "switch", catalog.switches
    for place, (kind, known) in ids.items():
        for name in _names(_at(values, *place)):
            if name.lower() not in known:
                yield place, f"the catalog has no {kind} '{name}'{suggestion(name, known)}"

    discounts = _at(values, "finance", "discounts")
    discounted = [_at(rule, "vendor") for rule in discounts] if isinstance(discounts, list) else []
    choices: list[tuple[Place, object, Mapping[str, Part]]] = [
        (("fabric", "vendors"), _at(values, "fabric", "vendors"), catalog.switches),
        (("finance", "discounts"), discounted, catalog.parts),
    ]
    choices += [(("networks", name, "vendors"), _at(networks, name, "vendors"), catalog.switches) for name in networks]
    for key_place, wanted, parts in choices:
        vendors = sorted({part.vendor for part in parts.values() if part.vendor})
        for name in _names(wanted):
            if not any(vendor_matches(name, vendor) for vendor in vendors):
                yield key_place, f"the catalog has no vendor '{name}'{suggestion(name, vendors)}"


def _unfit_choices(values: dict[str, Any], catalog: Catalog) -> Iterator[tuple[Place, str]]:
    system = catalog.systems.get(str(_at(values, "cluster", "system") or "").strip().lower())
    if system and system.status == "retired":
        yield ("cluster", "system"), f"the catalog has retired '{system.id}'"
    for key in ("technologies", *SWITCH_KEYS):
        for name in map(str.lower, _names(_at(values, "fabric", key))):
            technology = catalog.technologies.get(
                catalog.switches[name].technology if name in catalog.switches else name
            )
            if technology and not technology.rdma:
                cause = "has no RDMA, so GPUs could not reach each other's memory over it. Use it under 'networks'"
                yield ("fabric", key), f"'{name}' cannot be the back end: {technology.name} {cause}"


def _names(value: object) -> list[str]:
    value = listed(value)
    items = value if isinstance(value, list | tuple | dict) else []
    return [tidy(item) for item in items if isinstance(item, str) and item.strip()]
