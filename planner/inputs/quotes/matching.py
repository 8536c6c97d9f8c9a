"""The catalog's parts by every number that they go by."""

import re
from functools import cached_property, lru_cache
from itertools import filterfalse
from typing import NamedTuple

from planner.inputs.catalog.parts import Cable, Nic, Part, Plug, Switch
from planner.inputs.catalog.tables import Catalog

_DASHES = str.maketrans("\u2012\u2013\u2014\u2212", "----")
_NUMBER = re.compile(r"[a-z0-9][a-z0-9.+-]{4,}")
_LENGTH = re.compile(r"(?i)(?<![\w.,])(\d{1,4}(?:[.,]\d\d?)?)[ -]?(?:m|met(?:er|re)s?|米)(?![a-z0-9])")
_COMPATIBLE = re.compile(r"[- (]*(?:compatible|compat|kompatibel|equivalent)\)?$")
_MODEL = re.compile(r"\d{4}")
_NOTHING: frozenset[str] = frozenset()


class Mention(NamedTuple):
    """A known number within other words, and those before it."""

    number: str
    ids: frozenset[str]
    before: str
    compatible: bool


def key_of(name: str) -> str:
    """Case, the kind of dash, a spreadsheet's leading apostrophe and the ``=`` of a Cisco spare do not count."""
    return (name if name.isascii() else name.translate(_DASHES)).lower().lstrip("'").rstrip("=")


@lru_cache(maxsize=4096)
def length_in(text: str) -> float | None:
    lengths = {float(metres.replace(",", ".")) for metres in _LENGTH.findall(text)}
    return lengths.pop() if len(lengths) == 1 else None


def _compatible_numbers(part: Part) -> tuple[str, ...]:
    return part.compatible_numbers if isinstance(part, Plug) else ()


def _airflow_numbers(part: Part) -> dict[str, str]:
    if not isinstance(part, Switch):
        return {}
    return {part.port_side_exhaust_number: "port-side exhaust", part.port_side_intake_number: "port-side intake"}


def is_third_partys(number: str, part: Part) -> bool:
    return key_of(number) in map(key_of, _compatible_numbers(part))


def other_airflow(number: str, part: Part) -> str | None:
    """Which it has, if the number is that of the switch with its fans the other way round."""
    airflows = {key_of(each): airflow for each, airflow in _airflow_numbers(part).items() if each}
    is_reverse = key_of(part.part_number) in airflows and key_of(number) != key_of(part.part_number)
    return airflows.get(key_of(number)) if is_reverse else None


class PartIndex:
    def __init__(self, catalog: Catalog) -> None:
        self.parts = catalog.parts
        self._ids: dict[str, frozenset[str]] = {}
        self.names: list[str] = []
        for part in self.parts.values():
            for name in filter(
                None, (part.part_number, *part.aliases, *_compatible_numbers(part), *_airflow_numbers(part))
            ):
                self._ids[key_of(name)] = self._ids.get(key_of(name), _NOTHING) | {part.id}
                self.names.append(name)
        self._numbers = set(self._ids)
        self._without_gaps: dict[str, frozenset[str]] = {}
        for key, ids in self._ids.items():
            self._without_gaps[_joined(key)] = self._without_gaps.get(_joined(key), _NOTHING) | ids
        self._ids |= {key_of(key): frozenset({key}) for key in self.parts}
        self.names += self.parts

    def find(self, name: str) -> frozenset[str]:
        """The ids of the parts with this id, part number or alias."""
        key = key_of(name)
        return self._ids.get(key) or self._without_gaps.get(_joined(key), _NOTHING)

    def is_a_number(self, name: str) -> bool:
        """Whether a name is a part number, as against an id, which is often no more than the name of a range."""
        return key_of(name) in self._numbers

    def may_know(self, number: str) -> bool:
        """Never false where ``find`` or ``mentions`` would give something for one word of ASCII."""
        key = number.lower()
        joined = key.replace("-", "")
        return (
            key in self._ids
            or joined in self._without_gaps
            or not joined.isalnum()
            or "compat" in key
            or "equiv" in key
        )

    def mentions(self, text: str) -> list[Mention]:
        """The parts that a text mentions, as whole words: a known number with another ending is another part."""
        lowered, found = key_of(text), []
        for word in filterfalse(str.isalpha, _NUMBER.findall(lowered)):
            key = word if word[-1].isdigit() else _COMPATIBLE.sub("", word).rstrip(".-")
            if key in self._ids:
                start = lowered.index(key)
                is_compatible = bool(_COMPATIBLE.match(lowered[start + len(key) :])) or len(word) > len(key) + 2
                found.append(Mention(key.upper(), self._ids[key], lowered[:start], is_compatible))
        return found

    @cached_property
    def _models(self) -> dict[str, frozenset[str]]:
        """Switches and NICs by the model in their descriptions, such as QM9700 or Q3400-RA, and by its stem."""
        models: dict[str, frozenset[str]] = {}
        stems: dict[str, frozenset[str]] = {}
        for part in self.parts.values():
            if not isinstance(part, Switch | Nic):
                continue
            for word in _NUMBER.findall(key_of(part.description)):
                if _MODEL.search(word) and _joined(word) in _joined(key_of(f"{part.id}/{part.part_number}")):
                    stem = word.partition("-")[0]
                    models[word] = models.get(word, _NOTHING) | {part.id}
                    stems[stem] = stems.get(stem, _NOTHING) | {part.id}
        return {stem: ids for stem, ids in stems.items() if len(ids) == 1} | models

    def models_named(self, text: str) -> list[Mention]:
        lowered = key_of(text)
        words = ((match[0].rstrip(".-"), match.start()) for match in _NUMBER.finditer(lowered))
        return [
            Mention(word.upper(), self._models[word], lowered[:start], False)
            for word, start in words
            if word in self._models
        ]

    def likeliest(self, ids: frozenset[str], description: str = "") -> frozenset[str]:
        """A manufacturer's number means that manufacturer's part rather than a commodity, and a family's the length
        that is stated.
        """
        if len(ids) < 2:
            return ids
        if (metres := length_in(description)) is not None:
            cables = {key: part for key in ids if isinstance(part := self.parts[key], Cable)}
            ids = frozenset(key for key, cable in cables.items() if cable.length_m == metres) or ids
        return frozenset(key for key in ids if self.parts[key].availability != "commodity") or ids


def _joined(key: str) -> str:
    return key.replace("-", "").replace(" ", "")
