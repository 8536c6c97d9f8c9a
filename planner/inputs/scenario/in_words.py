"""A scenario's settings as people say them, each with its unit."""

from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, BeforeValidator

from planner import key_names, phrases
from planner.inputs.fields import Range
from planner.inputs.scenario.floor import Floor
from planner.inputs.scenario.schema import Scenario
from planner.inputs.text import units

NOT_GIVEN = "not given"
_FILES = "prices", "standing.files", "site.floor"


class Setting(NamedTuple):
    """The ``value`` tells two settings apart where their ``text`` only sums them up."""

    name: str
    text: str
    value: object = None


def settings_of(scenario: Scenario) -> dict[str, Setting]:
    """The scenario's settings, by dotted key.

    A section that holds an entry for each part or supplier gives a setting for each.
    """
    settings = dict(_of_section(scenario, "", scenario.finance.currency))
    return settings | {"networks": Setting("The other networks", ", ".join(sorted(scenario.networks)) or "none")}


def _of_section(section: BaseModel, prefix: str, currency: str) -> Iterator[tuple[str, Setting]]:
    for name, field in type(section).model_fields.items():
        quantity = _range_in([*field.metadata, field.annotation])
        yield from _of_value(prefix + name, getattr(section, name), quantity, currency)


def _of_value(key: str, value: object, quantity: Range | None, currency: str) -> Iterator[tuple[str, Setting]]:
    if isinstance(value, Floor):
        yield key, Setting("The hall's rack positions", "a floor sheet", value)
    elif isinstance(value, BaseModel):
        yield from _of_section(value, f"{key}.", currency)
    elif isinstance(value, dict):
        for name, entry in value.items():
            yield from _of_value(f"{key}.{name}", entry, quantity, currency)
    elif isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
        for number, entry in enumerate(value, 1):
            yield from _of_section(entry, f"{key}.{number}.", currency)
    elif value not in (None, ()):
        entries = value if isinstance(value, tuple) else (value,)
        if key in _FILES:  # the same file has another path in each folder that it is planned from
            entries = tuple(PureWindowsPath(str(entry)).name for entry in entries)
        yield key, Setting(key_names.in_words(key), ", ".join(_text(entry, quantity, currency) for entry in entries))


def _range_in(notes: Iterable[Any]) -> Range | None:
    """The first range in a field's annotation, however it is wrapped."""
    for note in notes:
        if isinstance(note, BeforeValidator) and isinstance(note.func, Range):
            return note.func
        if found := _range_in(get_args(note)):
            return found
    return None


def _text(value: object, quantity: Range | None, currency: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, int | float):
        return str(value)
    unit = quantity.unit if quantity else ""
    if unit == "%":
        return f"{value * 100:.10g}%"
    if quantity and quantity.parse in (units.money, units.price_per_kwh):
        unit_price = f"{value:,.2f}" if round(value, 2) == value != round(value) else f"{value:,.12g}"
        return phrases.currency_sign(currency) + unit_price
    return f"{value:,.10g}{unit}"
