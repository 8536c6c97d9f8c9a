"""Numbers as people write them, with a decimal point or a decimal comma."""

import math
import re
from typing import Literal

from planner.inputs.text.typed import shown

DecimalMark = Literal[".", ","]

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_SPACED_GROUPS = re.compile(r"(?<=\d)[ '_\u00a0\u2009\u202f\u2019](?=\d{3}(?!\d))")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_WITH_POINT = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?", re.ASCII)
_WITH_COMMA = re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+(,\d*)?|\d*,\d+([eE][+-]?\d{1,3})?)", re.ASCII)


def decimal_mark_of(text: str) -> DecimalMark | None:
    """The decimal mark that this number proves its writer uses, if it proves one."""
    if ("," not in text and "." not in text) or _EITHER.fullmatch(text):
        return None
    text = _SPACED_GROUPS.sub("", text)
    if _PLAIN.fullmatch(text) or (_WITH_POINT.fullmatch(text) and (text.count(",") > 1 or "." in text)):
        return "."
    return "," if _WITH_COMMA.fullmatch(text) else None


def reads_two_ways(text: str) -> bool:
    """Whether the mark in a number could be a decimal mark or a thousands mark, as in ``1.234``."""
    return bool(_EITHER.fullmatch(text))


def parse_number(text: str, mark: DecimalMark | None, source: object = None) -> float:
    """``mark`` settles only what the text leaves open, such as ``1,234``. ``source`` is what the text was cut from."""
    text = text.strip().replace("\u2212", "-")
    if _EITHER.fullmatch(text) and mark is None:
        whole, rest = re.split("[.,]", text)
        raise ValueError(f"'{text}' could be {whole}{rest} or a decimal; write {whole}{rest} or {whole}.{rest}0")
    mark = decimal_mark_of(text) or mark
    digits = _SPACED_GROUPS.sub("", text)
    if mark == "," and _WITH_COMMA.fullmatch(digits):
        digits = digits.replace(".", "").replace(",", ".")
    elif _WITH_POINT.fullmatch(digits):
        digits = digits.replace(",", "")
    if not _PLAIN.fullmatch(digits) or not math.isfinite(number := float(digits)):
        raise ValueError(f"{shown(source or text)} is not a number")
    return number
