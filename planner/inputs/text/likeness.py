"""Whether a name that was typed can have meant a known one."""

import re

# Units and kinds of quantity, which names of quite different things share.
_GENERIC = {"rate", "price", "max", "min", "power", "share", "factor", "per", "year", "years", "time", "count"}
_GENERIC |= {"size", "type", "kind", "value", "number", "name", "of", "in", "total", "usd", "kw", "w", "m", "gbps"}
_SYNONYMS = {"cost": "price", "minimum": "min"} | dict.fromkeys(("maximum", "limit", "budget", "cap"), "max")
_SHORTEST_STEM = 4


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def _is_slip(one: str, other: str) -> bool:
    """A letter wrong, missing or swapped, or about one in five of a long name."""
    from rapidfuzz import fuzz
    from rapidfuzz.distance import OSA

    return (OSA.distance(one, other) == 1 and min(len(one), len(other)) > 2) or fuzz.ratio(one, other) >= 80


def _is_among(word: str, others: list[str]) -> bool:
    if word in others:
        return True
    is_stem = len(word) >= _SHORTEST_STEM and word not in _GENERIC
    return is_stem and any(word in other or (other not in _GENERIC and _is_slip(word, other)) for other in others)


def is_alike(typed: str, known: str) -> bool:
    """A slip of the pen, or the words of one name within the other. A generic word alone joins nothing."""
    one, other = _words(typed), _words(known)
    shared = _GENERIC.intersection(one, other)
    if _is_slip(*("".join(word for word in words if word not in shared) for words in (one, other))):
        return True
    one, other = ([_SYNONYMS.get(word, word) for word in words] for words in (one, other))
    return any(
        not _GENERIC.issuperset(part) and all(_is_among(word, whole) for word in part)
        for part, whole in ((one, other), (other, one))
    )
