"""Lengths of the catalog's families of cable that a bill of materials has and the catalog does not list."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from planner.inputs.catalog.parts import Cable
from planner.inputs.catalog.tables import SCHEMAS, Catalog
from planner.inputs.quotes.matching import key_of, length_in
from planner.inputs.quotes.offers import ReadLine

_WORD = re.compile(r"[a-z0-9][a-z0-9.-]*[a-z0-9]")
_FIGURE = re.compile(r"\d+(?:\.\d+)?")
# NVIDIA writes half a metre as an A in place of the last digit: N01A is 1.5 m.
_AND_A_HALF = re.compile(r"(?<=[a-z])(\d\d)a")


def with_lengths_of(lines: Iterable[ReadLine], catalog: Catalog) -> Catalog:
    """The catalog with a cable for each unlisted length on these lines. It is the same object if there is none."""
    families: dict[str, list[Cable]] = defaultdict(list)
    for cable in sorted(catalog.cables.values(), key=lambda cable: cable.length_m):
        families[cable.family].append(cable)
    patterns = _number_patterns(catalog.cables.values())
    changed: dict[str, Cable] = {}
    for line in lines:
        text = f"{line.number} {line.description}"
        for word in _WORD.findall(key_of(text)):
            if not (named := _family_and_length(word, patterns, length_in(text))):
                continue
            family, metres = named
            if found := _of_length(families[family], metres):
                changed[found.id] = _also_called(changed.get(found.id, found), word)
                if word == family:  # it names every length, and a line's words choose among them
                    for other in families[family]:
                        changed[other.id] = _also_called(changed.get(other.id, other), word)
    if all(catalog.cables.get(key) == cable for key, cable in changed.items()):
        return catalog
    tables = {name: catalog.table(name) for name in SCHEMAS}
    return Catalog.model_validate(tables | {"cables": catalog.cables | changed})


def _lengths_in(number: str) -> list[tuple[re.Match[str], float]]:
    """Each piece of a part number that may be its length, with the metres that it would mean."""
    whole = [(figure, float(figure[0])) for figure in _FIGURE.finditer(number)]
    return whole + [(figure, int(figure[1]) + 0.5) for figure in _AND_A_HALF.finditer(number)]


def _number_patterns(cables: Iterable[Cable]) -> dict[tuple[str, str], set[str]]:
    """The families by what comes before and after the length in their numbers. A family's name has no length."""
    patterns: dict[tuple[str, str], set[str]] = defaultdict(set)
    for cable in cables:
        patterns[cable.family, ""].add(cable.family)
        for number in map(key_of, (cable.part_number, *cable.aliases)):
            figures = [figure for figure, metres in _lengths_in(number) if metres == cable.length_m]
            # A figure before the first dash is part of the family's name.
            if figures and "-" in (before := number[: figures[-1].start()]):
                patterns[before, number[figures[-1].end() :]].add(cable.family)
    return patterns


def _family_and_length(
    word: str, patterns: dict[tuple[str, str], set[str]], stated: float | None
) -> tuple[str, float] | None:
    if word in patterns.get((word, ""), ()):
        return (word, stated) if stated else None
    for figure, metres in _lengths_in(word):
        families = patterns.get((word[: figure.start()], word[figure.end() :]), set())
        if len(families) == 1 and metres > 0 and stated in (None, metres):
            return min(families), metres
    return None


def _also_called(cable: Cable, word: str) -> Cable:
    if word in map(key_of, (cable.part_number, *cable.aliases)):
        return cable
    if cable.part_number or word == cable.family:
        return cable.model_copy(update={"aliases": (*cable.aliases, word.upper())})
    return cable.model_copy(update={"part_number": word.upper()})


def _of_length(family: list[Cable], metres: float) -> Cable | None:
    """The family's cable of a length. Only passive fibre is assumed to come longer than the longest that is listed."""
    nearest = min(family, key=lambda cable: abs(cable.length_m - metres))
    if nearest.length_m == metres:
        return nearest
    if metres > family[-1].length_m and not nearest.is_fibre:
        return None
    prices = {cable.length_m: cable.price_usd for cable in family if cable.price_usd}
    price = None
    if prices:
        price = round(float(np.interp(metres, list(prices), list(prices.values()))) * max(1, metres / max(prices)), 2)
    described = re.sub(rf",? {nearest.length_m:g} ?m\b", "", nearest.description)
    return nearest.model_copy(
        update={
            "id": f"{nearest.family}-{metres:g}m",
            "description": f"{described}, {metres:g} m",
            "length_m": metres,
            "part_number": "",
            "aliases": (),
            "compatible_numbers": (),
            "price_usd": price,
            "price_low_usd": None,
            "price_high_usd": None,
            "maker_price_usd": None,
            "price_evidence": "estimate",
            "price_source": "Estimate: from the prices of the family's other lengths",
        }
    )
