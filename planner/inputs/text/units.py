"""Quantities as people type them: ``400G``, ``1.2 MW``, ``$20M``, ``8%``, ``2:1``."""

import math
import re
from collections.abc import Mapping
from functools import partial

from planner.inputs.text.currencies import split_currency
from planner.inputs.text.numbers import parse_number, reads_two_ways
from planner.inputs.text.typed import shown, tidy

_QUANTITY = re.compile(r"([+\-\u2212]?[\d.,]+(?:[\s'_\u2019]\d[\d.,]*)*(?:[eE][+-]?\d+)?)\s*(.*)", re.DOTALL)
_NO_UNIT = {"": 1.0}
_PER_SECOND = ("", "b", "be", "bps", "b/s", "bit", "bit/s", "bits/s")
_GBPS = {"": 1.0} | {prefix + rest: size for prefix, size in (("g", 1.0), ("t", 1e3)) for rest in _PER_SECOND}
_KW = {"": 1.0, "w": 1e-3, "kw": 1.0, "mw": 1e3, "gw": 1e6}
_METRES = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 1e-3, "km": 1e3, "ft": 0.3048}
_METRES |= dict.fromkeys(("metre", "metres", "meter", "meters"), 1.0)
_MONEY = {"": 1.0, "k": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_MONEY |= dict.fromkeys(("mil", "mio", "mln"), 1e6)
_YEARS = dict.fromkeys(("", "y", "yr", "yrs", "year", "years"), 1.0)
_WEEKS = dict.fromkeys(("", "w", "wk", "wks", "week", "weeks"), 1.0) | dict.fromkeys(("d", "day", "days"), 1 / 7)
_MICROSECONDS = dict.fromkeys(("", "us", "\u00b5s", "\u03bcs"), 1.0) | {"ns": 1e-3, "ms": 1e3}
_YES_NO = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(("false", "no", "n", "off", "0"), False)


def _split(value: object, example: str) -> tuple[float, str]:
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300:
        return float(value), ""
    match = _QUANTITY.fullmatch(tidy(value)) if isinstance(value, str) else None
    if not match:
        raise ValueError(f"{shown(value)} is not a number; write it like {example}")
    return parse_number(match[1], "."), match[2]


def _scaled(value: object, units: Mapping[str, float], example: str) -> float:
    number, unit = _split(value, example)
    size = units.get(unit.lower().replace(" ", ""))
    if size is None:
        raise ValueError(f"{shown(value)} has an unknown unit; write it like {example}")
    if not math.isfinite(number * size):
        raise ValueError(f"{shown(value)} is too large")
    # 1.1 MW is 1100 kW, not 1100.0000000000002.
    return float(f"{number * size:.15g}")


def _refuse_dotted_thousands(value: object) -> None:
    """Much of Europe writes 8000 as 8.000, and nobody gives a count or a budget to three decimals."""
    match = _QUANTITY.fullmatch(tidy(value)) if isinstance(value, str) else None
    if match and "." in match[1] and reads_two_ways(match[1]) and _MONEY.get(match[2].lower(), 1.0) == 1:
        parse_number(match[1], None)


def whole(value: object, units: Mapping[str, float] = _NO_UNIT, example: str = "4096") -> int:
    _refuse_dotted_thousands(value)
    amount = _scaled(value, units, example)
    if amount != int(amount):
        raise ValueError(f"{shown(value)} is not a whole number")
    return int(amount)


number = partial(_scaled, units=_NO_UNIT, example="1.3")
factor = partial(_scaled, units={"": 1.0, "x": 1.0, "%": 0.01}, example="1.25 or 125%")
metres = partial(_scaled, units=_METRES, example="12 m")
microseconds = partial(_scaled, units=_MICROSECONDS, example="3 us or 2500 ns")
weeks = partial(_scaled, units=_WEEKS, example="12 weeks")
years = partial(whole, units=_YEARS, example="5 years")
rack_units = partial(whole, units=dict.fromkeys(("", "u", "ru"), 1.0), example="48U")


def gpu_count(value: object) -> int:
    amount, unit = _split(value, "4096")
    if unit.lower() == "k":
        raise ValueError(f"{shown(value)} could be {amount * 1000:.0f} or {amount * 1024:.0f}; write the number out")
    return whole(value, dict.fromkeys(("", "gpu", "gpus"), 1.0))


def gbps(value: object) -> float:
    if isinstance(value, str) and re.search(r"[GT]B$|[GgTt]B ?(/ ?[sS]|ps)$", tidy(value)):
        raise ValueError(f"{shown(value)} reads as bytes; give bits per second, like 400G or 400 Gb/s")
    return _scaled(value, _GBPS, "400G or 1.6T")


def kilowatts(value: object) -> float:
    if isinstance(value, str) and tidy(value).endswith("mW"):
        raise ValueError(f"{shown(value)} reads as milliwatts; write MW for megawatts")
    return _scaled(value, _KW, "300 kW or 1.2 MW")


def _without_currency(value: object) -> object:
    return split_currency(tidy(value))[0] if isinstance(value, str) else value


def money(value: object) -> float:
    _refuse_dotted_thousands(amount := _without_currency(value))
    return _scaled(amount, _MONEY, "20M or $250,000")


def without_kwh(text: str) -> str:
    return re.sub(r"(?i)(/|per) *kwh$", "", tidy(text)).strip()


def price_per_kwh(value: object) -> float:
    return _scaled(_without_currency(without_kwh(value) if isinstance(value, str) else value), _NO_UNIT, "0.085")


def share(value: object) -> float:
    amount, unit = _split(value, "8%")
    if not unit and amount > 1:
        raise ValueError(f"{shown(value)} would be {amount:.0%}; write {amount:g}% or {amount / 100:g}")
    return _scaled(value, {"": 1.0, "%": 0.01, "percent": 0.01}, "8%")


def ratio(value: object) -> float:
    if not isinstance(value, str) or ":" not in tidy(value):
        return _scaled(value, {"": 1.0, "x": 1.0}, "2:1")
    down, _, up = tidy(value).partition(":")
    if number(up) <= 0:
        raise ValueError(f"{shown(value)} has no uplinks; write it like 2:1")
    return number(down) / number(up)


def yes_no(value: object) -> bool:
    answer = _YES_NO.get(tidy(str(value)).lower())
    if answer is None:
        raise ValueError(f"{shown(value)} is neither true nor false")
    return answer


def share_or_gbps(value: object) -> float:
    """Up to 1 it is a share, and above that Gb/s."""
    unit = _split(value, "90% or 360G")[1]
    amount = share(value) if unit == "%" else gbps(value)
    if unit and (amount > 1) == (unit == "%"):
        raise ValueError(f"{shown(value)} is out of range: give up to 100%, or more than 1 Gb/s")
    return amount
