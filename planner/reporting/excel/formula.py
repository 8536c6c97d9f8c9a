"""Spreadsheet formulas that carry their own result, so that the stored value cannot drift from the text."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from planner.accounting.ordering import in_cents

_COMPARE, _ADD, _MULTIPLY, _POWER, _ATOM = range(5)


def _operator(sign: str, binding: int, apply: Callable[[Any, Any], Any]) -> Callable[["Formula", "Term"], "Formula"]:
    def join(one: "Formula", term: "Term") -> "Formula":
        other = as_formula(term)
        left = one.text if one.binding >= binding else f"({one.text})"
        right = other.text if other.binding > binding else f"({other.text})"
        return Formula(f"{left}{sign}{right}", apply(one.value, other.value), binding)

    return join


@dataclass(frozen=True)
class Formula:
    """``value`` is a list if the formula is a range."""

    text: str
    value: Any
    binding: int = _ATOM

    __add__ = _operator("+", _ADD, operator.add)
    __sub__ = _operator("-", _ADD, operator.sub)
    __mul__ = _operator("*", _MULTIPLY, operator.mul)
    __truediv__ = _operator("/", _MULTIPLY, lambda top, bottom: top / bottom if bottom else math.nan)
    __pow__ = _operator("^", _POWER, operator.pow)
    equals = _operator("=", _COMPARE, operator.eq)
    at_most = _operator("<=", _COMPARE, operator.le)

    def __radd__(self, other: float) -> "Formula":
        return as_formula(other) + self

    def __rsub__(self, other: float) -> "Formula":
        return as_formula(other) - self

    def __rtruediv__(self, other: float) -> "Formula":
        return as_formula(other) / self


Term = Formula | float | str


def as_formula(term: Term) -> Formula:
    if isinstance(term, Formula):
        return term
    return Formula('"' + term.replace('"', '""') + '"' if isinstance(term, str) else f"{term:g}", term)


def _function(name: str, apply: Callable[..., Any]) -> Callable[..., Formula]:
    def call(*terms: Term) -> Formula:
        arguments = [as_formula(term) for term in terms or (0,)]
        texts, values = (each.text for each in arguments), (each.value for each in arguments)
        return Formula(f"{name}({','.join(texts)})", apply(*values))

    return call


def _numbers(*values: Any) -> list[float]:
    flat = (each for value in values for each in (value if isinstance(value, list) else [value]))
    return [each for each in flat if isinstance(each, int | float)]


def _sum_if(keys: list[Any], key: Any, amounts: list[Any]) -> float:
    return sum(_numbers([amount for each, amount in zip(keys, amounts, strict=True) if each == key]))


SUM = _function("SUM", lambda *values: sum(_numbers(*values)))
SUMPRODUCT = _function("SUMPRODUCT", lambda *ranges: sum((a or 0) * (b or 0) for a, b in zip(*ranges, strict=True)))
MAX = _function("MAX", lambda *values: max(_numbers(*values)))
MIN = _function("MIN", lambda *values: min(_numbers(*values)))
ABS = _function("ABS", abs)
SUMIF = _function("SUMIF", _sum_if)
COUNTIF = _function("COUNTIF", list.count)
INDEX = _function("INDEX", lambda values, place: values[place - 1])
MATCH = _function("MATCH", lambda value, values, _: values.index(value) + 1)
ROWS = _function("ROWS", len)
IF = _function("IF", lambda condition, yes, no: yes if condition else no)
# Spreadsheets ignore the last bits of a float when they round, and they round halves up.
ROUNDUP = _function("ROUNDUP", lambda value, _: math.ceil(round(value, 9)))
ROUND = _function("ROUND", lambda value, _: math.floor(round(value, 9) + 0.5))


def total_of(terms: list[Formula]) -> Formula:
    return terms[0] if len(terms) == 1 else SUM(*terms)


def to_the_cent(amount: Formula) -> Formula:
    """The inner rounding drops the last bits of a long sum, which would decide half a cent."""
    return Formula(f"ROUND(ROUND({amount.text},6),2)", in_cents(amount.value))


def share(part: Formula, whole: Formula) -> Formula:
    return IF(whole.equals(0), 0, part / whole)
