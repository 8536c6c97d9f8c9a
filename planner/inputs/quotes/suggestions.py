"""The catalog parts that a line with no known number may be, from what its words say of it."""

import math
import re
from collections.abc import Set
from functools import cached_property

from planner.inputs.catalog.parts import Cable, Module, Nic, Part, Switch, category_of
from planner.inputs.fields import nearest, squeezed
from planner.inputs.quotes.matching import PartIndex, length_in
from planner.inputs.quotes.words import kind_of

_MOST = 3
# For each trait, the values that a line or a part has. Two of them conflict if they share none.
Traits = dict[str, Set[object]]

_WORDS: dict[str, dict[object, str]] = {
    "top": {
        "finned": r"finned|\bihs\b|switch[ -]side|kühlrippen|ailettes",
        "flat": r"\bflat|\bflt\b|\brhs\b|flach|\bplat\b|平顶",
    },
    "medium": {
        "multimode": r"multi-?mode|\bom[345]\b|\bmmf?\b|多模",
        "single-mode": r"single[ -]?mode|monomode|\bos2\b|\bsmf?\b|单模",
        "dac": r"\bdac\b|(?<!active )copper|direct attach",
        "acc": r"\bacc\b|active copper",
        "aec": r"\baec\b|active electrical",
        "aoc": r"\baoc\b|active optical",
        "twisted-pair": r"\bcat ?[56]",
    },
    "optic": {
        "SR": r"(?<![a-z])(?:v?sr|vr)\d?\b",
        **{each: rf"(?<![a-z])[xe]?{each}\d?\b" for each in ("DR", "FR", "LR", "ZR")},
    },
    "twin": {True: r"twin|\b2 ?x ?\d{3} ?g|\b2x?(?:v?sr|vr|[xe]?dr|fr|lr)4", False: r"single[ -]port"},
    "linear": {True: r"\blpo\b|\blinear"},
    "protocol": {"infiniband": r"infiniband|\bib\b", "ethernet": r"ethernet|\d ?gbe\b"},
}
_PATTERNS = {
    trait: {value: re.compile(words, re.IGNORECASE) for value, words in values.items()}
    for trait, values in _WORDS.items()
}
_FORM = re.compile(r"(?i)(?<![a-z])(osfp|qsfp[ -]?dd|qdd|qsfp\d\d\d?|mpo[ -]?\d\d|mmc|lc(?![a-z]))")
_SPEED = re.compile(r"(?i)(?<![\d.])(?:(\d) ?x ?)?(\d{2,4}|1\.6) ?(?:g|t)(?:be?|b/s|bps)?(?![a-z])")
_SPLITS = re.compile(r"(?i)split|break-?out|fan-?out|\bto [24] ?x|\b1:[24]\b")
_LOOK_ALIKES = str.maketrans("oil", "011")


def _forms(text: str) -> set[object]:
    return {squeezed(form).replace("qdd", "qsfpdd") for form in _FORM.findall(text)}


def traits_in(text: str) -> Traits:
    traits: Traits = {
        trait: {value for value, words in values.items() if words.search(text)} for trait, values in _PATTERNS.items()
    }
    speeds = [int(ports or 1) * (1600 if rate == "1.6" else int(rate)) for ports, rate in _SPEED.findall(text)]
    traits |= {"form": _forms(text), "speed": {max(speeds, default=0)} - {0}, "length": {length_in(text)} - {None}}
    return {trait: values for trait, values in traits.items() if values}


def _traits_of(part: Part) -> Traits:
    if isinstance(part, Module):
        mode = part.port_modes[0]
        return {
            "top": {top for top in _WORDS["top"] if str(top) in part.form_factor},
            "form": _forms(f"{part.form_factor} {part.connector}"),
            "speed": {mode.ports * mode.gbps},
            "optic": {part.optic},
            "medium": {part.fibre},
            "twin": {mode.ports > 1},
            "linear": {part.linear},
            "protocol": set(part.protocols),
        }
    if isinstance(part, Cable):
        ends = f"{part.end_a} {part.end_b}"
        tops = {top for top in _WORDS["top"] if str(top) in ends}
        return {
            "top": tops,
            "form": _forms(ends),
            "speed": {part.gbps} - {None},
            "medium": {part.kind},
            "length": {part.length_m},
        }
    if isinstance(part, Switch):
        speeds = {speed for mode in part.port_modes for speed in (mode.gbps, mode.ports * mode.gbps // part.cages)}
        return {"form": _forms(" ".join(part.cage_takes)), "speed": {*speeds}, "protocol": {part.technology}}
    if isinstance(part, Nic):
        modes = *part.ethernet_modes, *part.infiniband_modes
        return {"form": _forms(" ".join(part.cage_takes)), "speed": {mode.ports * mode.gbps for mode in modes}}
    return {}


class Suggester:
    def __init__(self, index: PartIndex) -> None:
        self._index = index

    @cached_property
    def _traits(self) -> dict[str, Traits]:
        return {key: _traits_of(part) for key, part in self._index.parts.items() if part.status != "retired"}

    @cached_property
    def _numbers(self) -> dict[str, str]:
        return {
            name: min(ids)
            for name in self._index.names
            if len(ids := self._index.likeliest(self._index.find(name))) == 1
        }

    @cached_property
    def _misprints(self) -> dict[str, str]:
        return {squeezed(name).translate(_LOOK_ALIKES): part for name, part in self._numbers.items()}

    def suggest(self, number: str, description: str, usd: float | None) -> tuple[str, ...]:
        """Suggests parts that the line does not contradict in kind, shape, optic or length.

        ``usd`` only ranks equals.
        """
        text = f"{number} {description}"
        kind, said = kind_of(description) or kind_of(number), traits_in(text)
        named = [*self._near(number), *(min(each.ids) for each in self._index.mentions(text) if len(each.ids) == 1)]
        if not (named or said):
            return ()
        words, scores = set(re.findall(r"[\w-]+", text.casefold())), {}
        for key, traits in self._traits.items():
            part = self._index.parts[key]
            shared = [bool(values & traits[trait]) for trait, values in said.items() if traits.get(trait)]
            if kind not in (None, category_of(part)) or not all(shared):
                continue
            if (
                isinstance(part, Cable)
                and key not in named
                and ("length" not in said or (part.legs > 1) != bool(_SPLITS.search(text)))
            ):
                continue
            if key in named or len(shared) >= (2 if kind else 3):
                is_brand = not words.isdisjoint(part.vendor.casefold().split())
                distance = abs(math.log(usd / part.price_usd)) if usd and usd > 0 and part.price_usd else 0.0
                is_sold = part.availability != "unconfirmed"
                scores[key] = key in named, len(shared), is_brand, is_sold, part.vendor == "Generic", -distance
        return tuple(sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST])

    def _near(self, number: str) -> list[str]:
        """A slip in a number. Among transceivers and cables, another ending is another length or shape."""
        if misprint := self._misprints.get(squeezed(number).translate(_LOOK_ALIKES)):
            return [misprint]
        alike = [name for name in self._numbers if name[:2].upper() == number[:2].upper()]
        if not (match := 5 <= len(number) < 40 and alike and nearest(number, alike, cutoff=90)):
            return []
        part, last = self._index.parts[self._numbers[match]], number.upper().rpartition("-")[2]
        is_other = isinstance(part, Cable) or (isinstance(part, Module) and last != match.upper().rpartition("-")[2])
        return [] if is_other else [part.id]
