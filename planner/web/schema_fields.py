"""A field for every key of the scenario, made from its schema, so that the form cannot fall behind."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from planner.inputs.catalog.tables import Catalog
from planner.inputs.fields import class_within
from planner.inputs.scenario.networks import NetworkSettings
from planner.inputs.scenario.schema import Scenario
from planner.key_names import title, title_of_value
from planner.reporting.content.narrative import OBJECTIVE_NAMES
from planner.web.fields import ChoiceField, Field, Lines, PairsField, Rows, Ticks, Wiring
from planner.workspace.documents import revisions_on
from planner.workspace.options import FILE_KEYS
from planner.workspace.project import Project

_YES_NO = {"true": "Yes", "false": "No"}


def _literals(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [word for inner in get_args(annotation) for word in _literals(inner)]


class SchemaFields:
    def __init__(self, project: Project, catalog: Catalog) -> None:
        self._project, self._catalog = project, catalog

    def of_the_scenario(self) -> Iterator[Field]:
        return self._of(Scenario, "")

    def of_a_network(self, name: str) -> Iterator[Field]:
        return self._of(NetworkSettings, f"networks.{name}.")

    def _of(self, model: type[BaseModel], prefix: str) -> Iterator[Field]:
        for name, info in model.model_fields.items():
            if isinstance(info.annotation, type) and issubclass(info.annotation, BaseModel):
                yield from self._of(info.annotation, f"{prefix}{name}.")
            elif prefix + name not in ("format", "networks") and _is_a_setting(info):
                yield self._field(prefix + name, info)

    def _choices(self, key: str, annotation: Any) -> dict[str, str]:
        catalog, last = self._catalog, key.rpartition(".")[2]
        if key == "prices":
            quotes = sorted(revisions_on(self._project, "quotes"), key=lambda quote: quote.name.casefold())
            return {quote.file: quote.title for quote in quotes}
        if key in FILE_KEYS:
            return {name: name.partition("/")[2] for name in self._project.files(FILE_KEYS[key])}
        if last == "technologies":
            return {
                name: each.name
                for name, each in catalog.technologies.items()
                if each.rdma or key.startswith("networks.")
            }
        if last in ("vendors", "switch_vendors"):
            return {vendor: vendor for vendor in sorted({each.vendor for each in catalog.switches.values()} - {""})}
        tables = {"system": "systems", "nic": "nics", "switches": "switches"}
        if class_within(annotation, str) and (table := "switches" if last.endswith("switch") else tables.get(last)):
            return {
                name: row.name for name, row in catalog.table(table).items() if getattr(row, "status", "") != "retired"
            }
        phrases = OBJECTIVE_NAMES if key == "objective" else {}
        words_of = {word: title_of_value(phrases.get(word, word)) for word in _literals(annotation)}
        return (_YES_NO if class_within(annotation, bool) else {}) | words_of

    def _field(self, key: str, info: FieldInfo) -> Field:
        annotation, origin = info.annotation, get_origin(info.annotation)
        told = key, title(key), _meaning(info)
        if class_within(annotation, BaseModel) is annotation:
            # A section inside a row, such as a supplier's discount, is typed as its keys and values.
            return PairsField(*told, default="\n".join(f"{name}: ..." for name in annotation.model_fields))
        if model := class_within(annotation, BaseModel):
            settings = {name: own for name, own in model.model_fields.items() if _is_a_setting(own)}
            columns = [self._field(f"{key}.{name}", own) for name, own in settings.items()]
            for column, name in zip(columns, settings, strict=True):
                column.key, column.label = name, title_of_value(name)
            return Rows(*told, columns=[*[Field("name", "Name")] * (origin is dict), *columns], is_named=origin is dict)
        if origin is dict:
            return PairsField(*told)
        choices = self._choices(key, annotation)
        if key == "standing.files":
            return Wiring(*told, choices=choices)
        is_chosen = choices or key in FILE_KEYS
        kind = (Ticks if is_chosen else Lines) if origin is tuple else ChoiceField if is_chosen else Field
        return kind(*told, _default(info, choices), choices)


def _meaning(info: FieldInfo) -> str:
    return next(note for note in info.metadata if isinstance(note, str))


def _is_a_setting(info: FieldInfo) -> bool:
    return not _meaning(info).startswith("Not a setting")


def _default(info: FieldInfo, choices: dict[str, str]) -> str:
    values = info.default if isinstance(info.default, tuple) else [info.default]
    if isinstance(info.default, float) and _is_a_share(info):
        return f"{info.default * 100:g}%"
    texts = (
        str(each).lower() if isinstance(each, bool) else f"{each:g}" if isinstance(each, float) else str(each)
        for each in values
        if isinstance(each, str | int | float)
    )
    return ", ".join(choices.get(text, text) for text in texts)


def _is_a_share(info: FieldInfo) -> bool:
    """Whether its reader takes a percentage."""
    try:
        return bool(next(note.func for note in info.metadata if hasattr(note, "func"))("10%") == 0.1)
    except (ValueError, StopIteration):
        return False
