"""Names with fields in braces: ``gpu{number:03}`` pads to three digits, and ``swp{cage}s{part-1}`` counts from 0.

``{number+16}`` goes on from 17.
"""

import re
from collections.abc import Mapping, Sequence

from planner.inputs.text.typed import shown

_FIELD = re.compile(r"\{([a-z_]+)(-1|\+[0-9]{1,6})?(?::0?([1-9]))?\}")


def checked_pattern(pattern: str, numbers: Sequence[str], texts: Sequence[str] = (), marks: str = "-_.") -> str:
    """Beside its fields it may hold letters, digits and ``marks``, so that no format has to escape a name."""
    known = ", ".join(f"{{{name}}}" for name in (*numbers, *texts))
    for field in _FIELD.finditer(pattern):
        if field[1] not in (*numbers, *texts):
            raise ValueError(f"{shown(field[0])} is no field; the fields are {known}")
        if field[1] in texts and (field[2] or field[3]):
            raise ValueError(f"{{{field[1]}}} is no number, so it cannot be padded or counted from another start")
    plain = _FIELD.sub("a", pattern)
    if not re.fullmatch(f"[A-Za-z0-9][A-Za-z0-9{re.escape(marks)}]*", plain):
        raise ValueError(
            f"{shown(pattern)} must start with a letter, a digit or a field, and may hold only those and "
            f"{' '.join(marks)} (the fields are {known})"
        )
    return pattern


def fields_in(pattern: str) -> set[str]:
    return {field[1] for field in _FIELD.finditer(pattern)}


def filled(pattern: str, values: Mapping[str, int | str]) -> str:
    def text(field: re.Match[str]) -> str:
        value = values[field[1]]
        return value if isinstance(value, str) else str(value + int(field[2] or 0)).zfill(int(field[3] or 0))

    return _FIELD.sub(text, pattern)
