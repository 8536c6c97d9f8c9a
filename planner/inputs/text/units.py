"""Quantities as people type them: ``400G``, ``1.2 MW``, ``$20M``, ``8%``, ``2:1``."""

import datetime as dt
import math
import re
from collections.abc import Mapping

from planner.inputs.text.files import tidy
from planner.inputs.text.numbers import parse_number, reads_two_ways

CURRENCY_SIGNS = {"US$": "USD", "$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
_OTHER_DOLLARS = {"CA$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD"}
_OTHER_DOLLARS |= {"NT$": "TWD", "R$": "BRL", "MX$": "MXN"}
_CURRENCY_WORDS = {"US DOLLAR": "USD", "CANADIAN DOLLAR": "CAD", "AUSTRALIAN DOLLAR": "AUD", "EURO": "EUR"}
_CURRENCY_WORDS |= {"STERLING": "GBP", "SWISS FRANC": "CHF", "YEN": "JPY", "RMB": "CNY", "YUAN": "CNY", "₩": "KRW"}
_CURRENCY_NAMES = CURRENCY_SIGNS | _OTHER_DOLLARS | _CURRENCY_WORDS | {"ZŁ": "PLN", "KČ": "CZK", "₪": "ILS"}
# Among words, only a known code is a currency: NET, EXT and VAT are not.
_CODES = "AED|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KRW|MXN|MYR|NOK|NZD|PHP|PLN|QAR|RON|SAR"
_CODES += "|SEK|SGD|THB|TRY|TWD|USD|VND|ZAR"
NAMED_CURRENCY = re.compile(
    rf"(?<![a-z])(?:({_CODES})|({'|'.join(map(re.escape, _CURRENCY_NAMES))})s?)(?![a-z])|([$€£¥₹])", re.IGNORECASE
)

_QUANTITY = re.compile(r"([+\-\u2212]?[\d.,]+(?:[\s'_\u2019]\d[\d.,]*)*(?:[eE][+-]?\d+)?)\s*(.*)", re.DOTALL)
_PER_SECOND = ("", "b", "be", "bps", "b/s", "bit", "bit/s", "bits/s")
_GBPS = {"": 1.0} | {prefix + rest: size for prefix, size in (("g", 1.0), ("t", 1e3)) for rest in _PER_SECOND}
_KW = {"": 1.0, "w": 1e-3, "kw": 1.0, "mw": 1e3, "gw": 1e6}
_METRES = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 1e-3, "km": 1e3, "ft": 0.3048}
_METRES |= dict.fromkeys(("metre", "metres", "meter", "meters"), 1.0)
_MONEY = {"": 1.0, "k": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_MONEY |= dict.fromkeys(("mil", "mio", "mln"), 1e6)
_YEARS = dict.fromkeys(("", "y", "yr", "yrs", "year", "years"), 1.0)
_WEEKS = dict.fromkeys(("", "w", "wk", "wks", "week", "weeks"), 1.0) | dict.fromkeys(("d", "day", "days"), 1 / 7)
_YES_NO = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(("false", "no", "n", "off", "0"), False)
_CURRENCY = re.compile(r"US\$|[$€£¥₹]|(?<![A-Za-z])(?!mil|mio|mln)[A-Z]{3}(?![A-Za-z])", re.IGNORECASE | re.ASCII)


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


def shown(value: object) -> str:
    """A user's value, short enough to quote in a message."""
    if isinstance(value, list | tuple | dict):
        return "a list" if isinstance(value, list | tuple) else "a section"
    text = str(value)
    return f"'{text[:60]}...'" if len(text) > 60 else f"'{text}'"


def number(value: object) -> float:
    return _scaled(value, {"": 1.0}, "1.3")


def whole(value: object, units: Mapping[str, float] | None = None, example: str = "4096") -> int:
    _refuse_dotted_thousands(value)
    amount = _scaled(value, units or {"": 1.0}, example)
    if amount != int(amount):
        raise ValueError(f"{shown(value)} is not a whole number")
    return int(amount)


def gpu_count(value: object) -> int:
    amount, unit = _split(value, "4096")
    if unit.lower() == "k":
        raise ValueError(f"{shown(value)} could be {amount * 1000:.0f} or {amount * 1024:.0f}; write the number out")
    return whole(value, dict.fromkeys(("", "gpu", "gpus"), 1.0))


def rack_units(value: object) -> int:
    return whole(value, dict.fromkeys(("", "u", "ru"), 1.0), "48U")


def years(value: object) -> int:
    return whole(value, _YEARS, "5 years")


def weeks(value: object) -> float:
    return _scaled(value, _WEEKS, "12 weeks")


def gbps(value: object) -> float:
    if isinstance(value, str) and re.search(r"[GT]B$|[GgTt]B ?(/ ?[sS]|ps)$", tidy(value)):
        raise ValueError(f"{shown(value)} reads as bytes; give bits per second, like 400G or 400 Gb/s")
    return _scaled(value, _GBPS, "400G or 1.6T")


def kilowatts(value: object) -> float:
    if isinstance(value, str) and tidy(value).endswith("mW"):
        raise ValueError(f"{shown(value)} reads as milliwatts; write MW for megawatts")
    return _scaled(value, _KW, "300 kW or 1.2 MW")


def metres(value: object) -> float:
    return _scaled(value, _METRES, "12 m")


def named_currency(text: str) -> str | None:
    """The currency that a heading or a sentence names. A code outranks a sign, as in ``$ (CAD)``."""
    found = NAMED_CURRENCY.findall(text)
    codes = [code.upper() for code, _, _ in found if code]
    return next(iter(codes or [_CURRENCY_NAMES.get((name or sign).upper()) for _, name, sign in found]), None)


def split_currency(text: str) -> tuple[str, str | None]:
    """The text without its currency sign or code, and that currency."""
    if (named := NAMED_CURRENCY.search(text)) and named[2] and named[2].upper() not in CURRENCY_SIGNS:
        return text.replace(named[0], "").strip(), named_currency(named[0])
    match = _CURRENCY.search(text)
    if not match:
        return text, None
    rest = text[: match.start()] + text[match.end() :]
    if match[0].upper() not in CURRENCY_SIGNS:
        return re.sub("[$€£¥₹]", "", rest).strip(), match[0].upper()
    if (code := _CURRENCY.search(rest)) and code[0].isalpha():
        return rest.replace(code[0], "").strip(), code[0].upper()
    return rest.strip(), CURRENCY_SIGNS[match[0].upper()]


def _without_currency(value: object) -> object:
    if isinstance(value, str) and any(character.isdigit() for character in value):
        return split_currency(tidy(value))[0]
    return value


def money(value: object) -> float:
    _refuse_dotted_thousands(amount := _without_currency(value))
    return _scaled(amount, _MONEY, "20M or $250,000")


def without_kwh(text: str) -> str:
    return re.sub(r"(?i)(/|per) *kwh$", "", tidy(text)).strip()


def price_per_kwh(value: object) -> float:
    return _scaled(_without_currency(without_kwh(value) if isinstance(value, str) else value), {"": 1.0}, "0.085")


def share(value: object) -> float:
    amount, unit = _split(value, "8%")
    if not unit and amount > 1:
        raise ValueError(f"{shown(value)} would be {amount:.0%}; write {amount:g}% or {amount / 100:g}")
    return _scaled(value, {"": 1.0, "%": 0.01, "percent": 0.01}, "8%")


def factor(value: object) -> float:
    return _scaled(value, {"": 1.0, "x": 1.0, "%": 0.01}, "1.25 or 125%")


def ratio(value: object) -> float:
    if not isinstance(value, str) or ":" not in tidy(value):
        return _scaled(value, {"": 1.0, "x": 1.0}, "2:1")
    down, _, up = tidy(value).partition(":")
    if number(up) <= 0:
        raise ValueError(f"{shown(value)} has no uplinks; write it like 2:1")
    return number(down) / number(up)


def date(value: object) -> dt.date:
    try:
        return dt.date.fromisoformat(tidy(str(value)))
    except ValueError:
        raise ValueError(f"{shown(value)} is not a date; write it like 2027-03-31") from None


def yes_no(value: object) -> bool:
    answer = _YES_NO.get(tidy(str(value)).lower())
    if answer is None:
        raise ValueError(f"{shown(value)} is neither true nor false")
    return answer


def microseconds(value: object) -> float:
    return _scaled(
        value, {"": 1.0, "us": 1.0, "\u00b5s": 1.0, "\u03bcs": 1.0, "ns": 1e-3, "ms": 1e3}, "3 us or 2500 ns"
    )


def share_or_gbps(value: object) -> float:
    """Up to 1 it is a share, and above that Gb/s."""
    unit = _split(value, "90% or 360G")[1]
    amount = share(value) if unit == "%" else gbps(value)
    if unit and (amount > 1) == (unit == "%"):
        raise ValueError(f"{shown(value)} is out of range: give up to 100%, or more than 1 Gb/s")
    return amount
