"""Building blocks of the input schemas, and their errors as sentences."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from planner.inputs.text import units
from planner.inputs.text.likeness import is_alike
from planner.inputs.text.typed import as_text, shown, tidy

Place = tuple[str | int, ...]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def nearest(word: str, known: Iterable[str], cutoff: int = 65) -> str | None:
    from rapidfuzz import fuzz, process, utils

    names = list(known)
    # A slip of the pen comes before a longer name that merely holds the word.
    for scorer, least in ((fuzz.ratio, max(cutoff, 80)), (fuzz.WRatio, cutoff)):
        found = process.extract(
            word, names, scorer=scorer, processor=utils.default_process, score_cutoff=least, limit=None
        )
        if match := next((name for name, _, _ in found if is_alike(word, name)), None):
            return match
    return None


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    names = list(known)
    if match := nearest(word, names):
        return f"; did you mean '{match}'?"
    return f"; use one of {', '.join(names)}" if 0 < len(names) <= 20 else ""


def squeezed(text: object) -> str:
    """A name without its case, spaces and punctuation."""
    return _squeezed(str(text))


@lru_cache(maxsize=4096)
def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", tidy(text).casefold())


def one_of(literal: Any) -> BeforeValidator:
    """Accepts the words of a ``Literal`` in any case, with or without their hyphens."""
    words = {squeezed(word): word for word in get_args(literal)}

    def choose(value: object) -> object:
        if not isinstance(value, str) or squeezed(value) not in words:
            raise ValueError(f"{shown(value)} is not a choice here{suggestion(str(value), words.values())}")
        return words[squeezed(value)]

    return BeforeValidator(choose)


def listed(value: object) -> object:
    """The items of a list that is written as one text."""
    if isinstance(value, str):
        return [item.strip() for item in re.split(r"[;,|\n]", value) if item.strip()]
    return value


def _text(value: object) -> object:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return as_text(value)
    return value.strip() if isinstance(value, str) else value


@dataclass(frozen=True)
class Range:
    """Reads a quantity, which must lie within two limits."""

    parse: Callable[[object], float]
    low: float
    high: float
    unit: str

    def __call__(self, value: object) -> float:
        amount = self.parse(value)
        if not self.low <= amount <= self.high:
            side, limit = ("least", self.low) if amount < self.low else ("most", self.high)
            limit_text = f"{limit:.0%}" if self.unit == "%" else f"{limit:,.15g}{self.unit}"
            raise ValueError(f"{shown(value)} is out of range: it must be at {side} {limit_text}")
        return amount


def between(parse: Callable[[object], float], low: float, high: float, unit: str = "") -> BeforeValidator:
    return BeforeValidator(Range(parse, low, high, unit))


Listed = BeforeValidator(listed)
Text = Annotated[str, BeforeValidator(_text)]
Id = Annotated[Text, AfterValidator(lambda text: tidy(text).lower())]
YesNo = Annotated[bool, BeforeValidator(units.yes_no)]
Count = Annotated[int, between(units.whole, 1, 1_000_000)]
Gbps = Annotated[float, between(units.gbps, 1, 1e6, " Gb/s")]
Share = Annotated[float, between(units.share, 0, 1, "%")]

_PLAIN_WORDS = {
    "missing": "is required",
    "model_type": "must be a section of keys and values",
    "dict_type": "must be a section of keys and values",
    "tuple_type": "must be a list",
    "string_type": "must be text",
    "too_short": "must not be empty",
    "string_too_short": "must not be empty",
}


def class_within(annotation: Any, *kinds: type) -> Any:
    """The first class of these kinds in an annotation, however it is wrapped, or ``None``."""
    if isinstance(annotation, type) and issubclass(annotation, kinds):
        return annotation
    return next(filter(None, (class_within(inner, *kinds) for inner in get_args(annotation))), None)


def dotted_keys(schema: type[BaseModel]) -> dict[str, Any]:
    """Every key that takes a value, with its sections as in ``cluster.gpus``, and the type of that value."""
    keys: dict[str, Any] = {}
    for name, field in schema.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys |= {f"{name}.{key}": kind for key, kind in dotted_keys(field.annotation).items()}
        else:
            keys[name] = field.annotation
    return keys


def _unknown_key(schema: type[BaseModel], place: Place) -> str:
    homes = [key for key in dotted_keys(schema) if key.rpartition(".")[2] == place[-1]]
    if homes:
        return f"unknown key; did you mean '{homes[0]}'?"
    for step in place[:-1]:
        if step in schema.model_fields:
            schema = class_within(schema.model_fields[str(step)].annotation, BaseModel) or schema
    return f"unknown key{suggestion(str(place[-1]), schema.model_fields)}"


def explain(error: ValidationError, schema: type[BaseModel]) -> Iterator[tuple[Place, str]]:
    """Each fault of a failed validation, as its place and its cause."""
    faults = error.errors(include_url=False)
    parents = {fault["loc"][:-1] for fault in faults}
    for fault in faults:
        place = fault["loc"]
        # A list that is short only because its items were refused is already explained.
        if place in parents and fault["type"] == "too_short":
            continue
        if fault["type"] == "extra_forbidden":
            yield place, _unknown_key(schema, place)
        else:
            yield place, _PLAIN_WORDS.get(fault["type"], fault["msg"].removeprefix("Value error, "))
