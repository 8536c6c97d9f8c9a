"""The scenario's JSON Schema, for completion and checks in editors."""

import re
from typing import Any

from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.schema import Scenario
from planner.resources import data_folder

Schema = dict[str, Any]
# Quantities may carry a unit, and lists may be one text.
_ALSO_TEXT = ("integer", "number", "boolean", "array")


def scenario_schema(catalog: Catalog) -> Schema:
    plain = Scenario.model_json_schema()
    back_ends = [name for name, technology in catalog.technologies.items() if technology.rdma]
    names = {"system": catalog.systems, "technologies": back_ends, "nic": catalog.nics}
    names |= dict.fromkeys(("switches", "leaf_switch", "spine_switch", "core_switch"), catalog.switches)
    schema = _Loosener(plain["$defs"], {key: list(ids) for key, ids in names.items()}).loosened(plain, "")

    keys = schema["properties"]
    # Phases or sites can give the GPUs instead.
    del schema["required"], keys["cluster"]["required"]
    network = keys["networks"].pop("additionalProperties")
    keys["networks"] |= {"type": ["object", "array", "string", "null"], "items": {"examples": list(catalog.networks)}}
    keys["networks"] |= {"properties": dict.fromkeys(catalog.networks, network), "additionalProperties": network}
    keys["workload"] = {"anyOf": [keys["workload"]["properties"]["kind"], keys["workload"]]}
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": "fabric-planner scenario"} | schema


def _documented() -> dict[str, str]:
    """Each key's meaning, from the tables of the manual."""
    meanings: dict[str, str] = {}
    for row in re.findall(r"(?m)^\| (`.*)\|$", (data_folder("docs") / "scenarios.md").read_text(encoding="utf-8")):
        keys, *default, meaning = (cell.strip() for cell in re.sub(r"\[(.*?)]\(.*?\)", r"\1", row).split("|"))
        text = ". ".join(filter(None, (meaning, *(f"Default: {each}" for each in default if each))))
        meanings |= dict.fromkeys(re.findall("`(.*?)`", keys), text.replace("`", ""))
    return meanings


class _Loosener:
    """Pydantic describes the values that a scenario holds once it is read. An editor needs those that people type."""

    def __init__(self, definitions: Schema, names: dict[str, list[str]]) -> None:
        self._definitions, self._names, self._meanings = definitions, names, _documented()

    def loosened(self, plain: Schema, key: str, is_item: bool = False) -> Schema:
        plain = next((each for each in plain.get("anyOf", ()) if each.get("type") != "null"), plain)
        plain = self._definitions[plain["$ref"].rpartition("/")[2]] if "$ref" in plain else plain
        kind, blank = plain["type"], [] if is_item and plain["type"] != "object" else ["null"]
        # YAML reads a name such as 2027 as a number.
        kinds = [kind, "string"] if kind in _ALSO_TEXT else [kind, "number"] if kind == "string" else [kind]
        schema: Schema = (
            {"enum": [*plain["enum"], *[None] * len(blank)]} if "enum" in plain else {"type": kinds + blank}
        )
        if not is_item and key in self._meanings:
            schema["description"] = self._meanings[key]
        if kind == "string" and (names := self._names.get(key.rpartition(".")[2])):
            schema["examples"] = names
        if "properties" in plain:
            inner = {
                name: self.loosened(each, f"{key}.{name}".lstrip(".")) for name, each in plain["properties"].items()
            }
            schema |= {"properties": inner, "additionalProperties": False}
            schema |= {"required": plain["required"]} if "required" in plain else {}
        for slot in ("items", "additionalProperties"):
            if isinstance(plain.get(slot), dict):
                schema[slot] = self.loosened(plain[slot], key, is_item=True)
        return schema
