"""The kinds of field in the form. Each shows a scenario's value as texts, and reads those back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Any

from planner.errors import InputError
from planner.inputs.fields import listed, squeezed
from planner.inputs.scenario.file import typed_value
from planner.inputs.text import units
from planner.inputs.text.typed import as_text

# By the names of inputs, as a browser sends them.
Texts = Mapping[str, list[str]]


def _is_plain(value: object) -> bool:
    return value is None or isinstance(value, str | int | float)


def _text(value: object) -> str:
    return "" if value is None else as_text(value)


@dataclass
class Field:
    """One line of text. Its ``widget`` names the macro that draws it."""

    key: str
    label: str
    help: str = ""
    default: str = ""
    # Labels by value.
    choices: dict[str, str] = field(default_factory=dict)
    widget = "text"

    def can_show(self, value: object) -> bool:
        return _is_plain(value) and "\n" not in _text(value)

    def show(self, value: Any, name: str) -> dict[str, list[str]]:
        return {name: [_text(value)]}

    def read(self, texts: Texts, name: str) -> object:
        return "".join(texts.get(name, [])[:1]).strip() or None

    def offered(self, chosen: Sequence[str]) -> dict[str, str]:
        """What a file says is shown, also if it is not among the choices."""
        return self.choices | {
            value: f"{value} (not available)" for value in chosen if value and value not in self.choices
        }

    def _spelt(self, value: object) -> str:
        text = _text(value)
        return (
            text
            if text in self.choices
            else next((each for each in self.choices if squeezed(each) == squeezed(text)), text)
        )


class ChoiceField(Field):
    widget = "choice"

    def show(self, value: Any, name: str) -> dict[str, list[str]]:
        with suppress(ValueError):
            value = str(units.yes_no(value)).lower() if "true" in self.choices and value else value
        return {name: [self._spelt(value)]}


class Lines(Field):
    """A list. One line may hold it all, with commas."""

    widget = "lines"

    def can_show(self, value: object) -> bool:
        return _is_plain(value) or (isinstance(value, list) and all(map(_is_plain, value)))

    def show(self, value: Any, name: str) -> dict[str, list[str]]:
        return {name: ["\n".join(map(_text, value)) if isinstance(value, list) else _text(value)]}

    def read(self, texts: Texts, name: str) -> object:
        lines = [line.strip() for text in texts.get(name, []) for line in text.splitlines() if line.strip()]
        text = " ".join(lines)
        if text.startswith("[") and text.endswith("]"):
            return typed_value(text, self.key) or None
        return lines if len(lines) > 1 else text or None


class Ticks(Lines):
    widget = "ticks"

    def show(self, value: Any, name: str) -> dict[str, list[str]]:
        items: Any = listed(_text(value)) if _is_plain(value) else value
        return {name: list(map(self._spelt, items))}

    def read(self, texts: Texts, name: str) -> object:
        return list(filter(None, texts.get(name, []))) or None

    def offered(self, chosen: Sequence[str]) -> dict[str, str]:
        """Those that are ticked keep their order, which matters among files."""
        offered = super().offered(chosen)
        return {value: offered[value] for value in (*chosen, *offered)} if "/" in "".join(offered) else offered


class Wiring(Ticks):
    """The files of an existing fabric. The first is the wiring, which the user chooses apart from the others."""

    widget = "wiring"

    def show(self, value: Any, name: str) -> dict[str, list[str]]:
        files = super().show(value, name)[name]
        return {f"{name}.wiring": files[:1], name: files[1:]}

    def read(self, texts: Texts, name: str) -> object:
        wiring = "".join(texts.get(f"{name}.wiring", [])[:1])
        files = list(dict.fromkeys(filter(None, (wiring, *texts.get(name, [])))))
        if files and not wiring:
            raise InputError(f"{self.key}: say which file is the wiring, or untick the others too")
        return files or None


class PairsField(Field):
    """A value for each name, a line each."""

    widget = "pairs"

    def can_show(self, value: object) -> bool:
        return value is None or (isinstance(value, dict) and all(map(_is_plain, value.values())))

    def show(self, value: Any, name: str) -> dict[str, list[str]]:
        return {name: ["\n".join(f"{key}: {_text(each)}" for key, each in (value or {}).items())]}

    def read(self, texts: Texts, name: str) -> object:
        lines = [line for text in texts.get(name, []) for line in text.splitlines() if line.strip()]
        text = " ".join(lines).strip()
        if text.startswith("{") and text.endswith("}"):
            return typed_value(text, self.key) or None
        pairs = [
            [part.strip() for part in line.replace("=", ":", ":" not in line).partition(":")[::2]] for line in lines
        ]
        return _once_each(self, [(key, value) for key, value in pairs]) or None


def _once_each(owner: Field, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [name.casefold() for name, _ in pairs]
    if twice := [name for name, _ in pairs if names.count(name.casefold()) > 1]:
        raise InputError(f"{owner.key}: has '{twice[0]}' twice; keep one")
    return dict(pairs)


@dataclass
class Rows(Field):
    """A list of sections or, if ``is_named``, a section for each name in the first column."""

    columns: list[Field] = field(default_factory=list)
    is_named: bool = False
    widget = "rows"

    def _rows(self, value: Any) -> Any:
        if not (self.is_named and isinstance(value, dict)):
            return value or []
        return [{self.columns[0].key: name} | own if isinstance(own, dict) else own for name, own in value.items()]

    def can_show(self, value: object) -> bool:
        columns, rows = {column.key: column for column in self.columns}, self._rows(value)
        return isinstance(rows, list) and all(
            isinstance(row, dict) and all(key in columns and columns[key].can_show(each) for key, each in row.items())
            for row in rows
        )

    def show(self, value: Any, name: str) -> dict[str, list[str]]:
        cells = ((number, row, column) for number, row in enumerate(self._rows(value)) for column in self.columns)
        return {
            key: own
            for number, row, column in cells
            for key, own in column.show(row.get(column.key), f"{name}.{number}.{column.key}").items()
        }

    def _cell(self, column: Field, texts: Texts, name: str, number: int) -> object:
        try:
            return column.read(texts, f"{name}.{number}.{column.key}")
        except InputError as error:
            raise InputError(f"{self.key}: in row {number + 1}, {problem}" for problem in error.problems) from None

    def numbers(self, texts: Texts, name: str) -> Iterator[int]:
        return takewhile(lambda number: f"{name}.{number}.{self.columns[0].key}" in texts, count())

    def read(self, texts: Texts, name: str) -> object:
        cells = (
            {each.key: self._cell(each, texts, name, number) for each in self.columns}
            for number in self.numbers(texts, name)
        )
        rows = list(filter(None, ({key: value for key, value in row.items() if value} for row in cells)))
        if self.is_named and not all(self.columns[0].key in row for row in rows):
            raise InputError(f"{self.key}: a row has no name; give it one, or clear the row")
        named = (
            _once_each(self, [(str(row.pop(self.columns[0].key, "")), row) for row in rows]) if self.is_named else rows
        )
        return named or None


class Anything(Field):
    """For a key that the planner does not know, or a value of a form that its own field cannot hold."""

    def can_show(self, value: object) -> bool:
        return True

    def show(self, value: Any, name: str) -> dict[str, list[str]]:
        return {name: [_text(value) if _is_plain(value) else json.dumps(value, ensure_ascii=False, default=str)]}

    def read(self, texts: Texts, name: str) -> object:
        return typed_value(str(super().read(texts, name) or ""), self.key)
