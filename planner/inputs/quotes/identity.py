"""Which catalog part a line is for, judged as a buyer would: by its numbers first, and then by its words."""

import re
from typing import NamedTuple

from planner.inputs.catalog.parts import Cable, Part, Service, category_of
from planner.inputs.quotes.matching import Mention, PartIndex, is_third_partys, key_of, length_in, other_airflow
from planner.inputs.quotes.offers import BUYERS_MATCH, LEFT_OUT
from planner.inputs.quotes.own_matches import OwnMatches
from planner.inputs.quotes.words import NOT_THE_PART, is_bundle, kind_of, leads_with, names_support, says_compatible
from planner.inputs.text.typed import shown

_GOES_WITH = re.compile(r"(?:\b(?:for|für|pour|fits|replaces|instead of|like)|用于|适用于?)\W*(?:[\w-]+\W+){0,3}$")
_WORKS_LIKE = re.compile(r"\b(?:compatible|equivalent|alternative) (?:with|to|of|for)\W*(?:[\w-]+\W+){0,2}$")
_SPARE = re.compile(r"\b(?:spares?|ersatz\w*|rechange|replacement|refurb\w*|used|rma)\b|备件", re.IGNORECASE)
_TIMES = re.compile(r"(?<![\w.])(?:[2-9]|\d{2,}) ?(?:x|pcs?\.?) ?(?:[a-z]+ )?$")
_TERM = re.compile(r"(?i)\b\d\d?[ -]?(?:y|yrs?|years?|jahren?|ans|años|months?|monate|mois)\b|年")
_TIMES_AFTER = re.compile(r"(?i)\sx ?(?:[2-9]|\d{2,})$")
_ASKS_FOR_COMPATIBLE = re.compile(r"(?i)\bcompatible\)?$")
_ITEMISE = "is a bundle; ask the supplier for a price for each part"


class Identity(NamedTuple):
    """The catalog part that a line names.

    With no ``part``, the ``remark`` says why. A ``doubt`` holds the line back until the buyer confirms it.
    """

    part: Part | None
    number: str = ""
    compatible: bool = False
    remark: str = ""
    doubt: str = ""


class ClashError(ValueError):
    def __init__(self, role: str, cause: str) -> None:
        super().__init__(cause)
        self.role = role


class Identifier:
    def __init__(self, index: PartIndex, own: OwnMatches, reads_models: bool = False) -> None:
        """A model's name is enough to count a part by, but not to order it at a price."""
        self._reads_models = reads_models
        self.index, self._own, self.knows_matches = index, own, bool(own)
        self._sure: dict[str, Identity] = {}

    def by_the_buyer(self, supplier: str, *names: str) -> Identity | None:
        if not (match := self._own.of(supplier, names)):
            return None
        if not match.part:
            return Identity(None, remark=f"{LEFT_OUT} {match.where} says")
        number = names[0] if " " not in names[0] else ""
        return Identity(self.index.parts[match.part], number, match.compatible, f"{BUYERS_MATCH} {match.where} says")

    def by_number(self, names: dict[str, str], description: str) -> Identity | None:
        """``names`` are the cells of the columns that name a part, by role, the surest first."""
        first = next(iter(names.values()), "")
        if len(names) == 1 and (sure := self._sure.get(first)) and sure.part:  # as in a long list of breaks
            return sure._replace(doubt=fault) if (fault := _contradiction(sure.part, description, True)) else sure
        ids: frozenset[str] = frozenset()
        known: list[str] = []
        for role, name in names.items():
            if found := self.index.find(name):
                if ids and not ids & found:
                    raise ClashError(role, f"'{name}' and '{known[0]}' are different parts of the catalog; correct one")
                ids, known = ids & found or found, [*known, name]
        if not ids:
            return None
        is_one = len(ids) == len(names) == 1
        if len(ids := self.index.likeliest(ids, description)) > 1:
            return Identity(None, remark=f"is the number of {', '.join(sorted(ids))}; put the right one in its place")
        part = self.index.parts[min(ids)]
        number = next((name for name in known if key_of(name) != part.id), "")
        fault = _contradiction(part, description, is_own_number=known[0] == first)
        if is_one:
            self._sure[first] = _found(part, number)
        if known[0] == first:
            # So the request for quotation asks for a third party's part.
            if len(names) > 1 and any(_ASKS_FOR_COMPATIBLE.search(name) for name in names.values()):
                return Identity(part, compatible=True, doubt=fault)
            return _found(part, number, doubt=fault)
        if fault := fault or _is_variant(first, known[0]) or _is_spare(part, description):
            return Identity(None, remark=fault)
        return _found(part, number, f"{shown(first)} is unknown, and is assumed to be '{known[0]}'")

    def by_mention(self, names: dict[str, str], description: str) -> Identity | None:
        first = next(iter(names.values()), "")
        for name in names.values():
            if mentions := self.index.mentions(name):
                return self._mentioned(mentions, name, "name", first, description)
        if numbers := [each for each in self.index.mentions(description) if self.index.is_a_number(each.number)]:
            return self._mentioned(numbers, description, "description", first, description)
        return self._by_model([*names.values(), description], first) if self._reads_models else None

    def _by_model(self, texts: list[str], first: str) -> Identity | None:
        words = ", ".join(filter(None, texts))
        if not (models := self.index.models_named(words)):
            return None
        if not frozenset.intersection(*(model.ids for model in models)):
            return Identity(None, remark="names several models")
        found = self._mentioned(models, words, "description", first, words)
        if found.part is None or found.compatible:
            return Identity(None, remark=found.remark if found.part is None else f"only mentions {models[0].number}")
        return Identity(found.part, remark=f"the model {models[0].number} is read from the description")

    def _mentioned(self, mentions: list[Mention], text: str, place: str, first: str, description: str) -> Identity:
        mention, words = mentions[0], text if place == "description" else f"{text}, {description}"
        ids = self.index.likeliest(frozenset.intersection(*(each.ids for each in mentions)), words)
        if not ids or _TIMES.search(mention.before) or (place == "name" and _TIMES_AFTER.search(text)):
            return Identity(None, remark=_ITEMISE)
        if len(ids) > 1:
            return Identity(None, remark=f"names the family of {', '.join(sorted(ids))}, and no length of it")
        part, kind = self.index.parts[min(ids)], kind_of(words)
        works_like = bool(_WORKS_LIKE.search(mention.before))
        is_other = kind not in (None, category_of(part)) or (works_like and kind is None)
        variant = "" if first.upper().endswith("-C") and says_compatible(words) else _is_variant(first, mention.number)
        if fault := _contradiction(part, words) or _is_spare(part, words) or variant:
            return Identity(None, remark=fault)
        if is_other or (_GOES_WITH.search(mention.before) and not works_like):
            return Identity(None, remark=f"only mentions {mention.number}")
        if mention.compatible or works_like:
            number = first if first and (place == "name" or " " not in first) else f"{mention.number} compatible"
            return Identity(
                part, number, True, "is a third party's equivalent, so it does not count as the manufacturer's own part"
            )
        number = mention.number if self.index.is_a_number(mention.number) else ""
        return _found(part, number, f"the manufacturer's number is read from the {place}")


def _found(part: Part, number: str, remark: str = "", doubt: str = "") -> Identity:
    if not number or number == part.part_number:
        return Identity(part, "", False, remark, doubt)
    if is_third_partys(number, part):
        return Identity(
            part,
            number,
            True,
            "the number is a third party's, so it does not count as the manufacturer's own part",
            doubt,
        )
    if airflow := other_airflow(number, part):
        remark = f"{number} has the reverse airflow ({airflow}) of {part.part_number}; check that it suits the hall"
    return Identity(part, number if key_of(number) != key_of(part.part_number) else "", False, remark, doubt)


def _contradiction(part: Part, description: str, is_own_number: bool = False) -> str:
    if not description or description == part.description or isinstance(part, Service):
        return ""
    kind = kind_of(description)
    if not is_own_number and (names_support(description) or (kind is None and _TERM.search(description))):
        kind = "support"
    is_its_own = (kind == "licence" and category_of(part) == "appliance") or (
        is_own_number and kind == "accessory" and not leads_with(description, kind)
    )
    if kind in NOT_THE_PART and not is_its_own:
        return f"is described as {NOT_THE_PART[kind]}, and not as the {part.name} itself"
    if is_bundle(description):
        return _ITEMISE
    if isinstance(part, Cable) and (metres := length_in(description)) not in (None, part.length_m):
        return f"is described as {metres:g} m long, but {part.id} is {part.length_m:g} m"
    return ""


def _is_spare(part: Part, description: str) -> str:
    return f"is a spare or replacement that only mentions {part.id}" if _SPARE.search(description) else ""


def _is_variant(own: str, known: str) -> str:
    """A number that is a known one with another ending is a relative of that part, such as a flat-top one."""
    own, known = key_of(own), key_of(known)
    stem = known.rpartition("-")[0] or known
    is_relative = " " not in own and own.startswith(f"{stem}-") and not re.search("compat|equiv", own) and own != known
    return f"looks like a variant of {known.upper()} that the catalog lacks" if is_relative else ""
