"""Quantities as a buyer reads them."""

import itertools
import math
from collections.abc import Callable, Iterable

_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}


def currency_sign(currency: str) -> str:
    return _SIGNS.get(currency, f"{currency} ")


def money(amount: float, currency: str, signed: bool = False) -> str:
    sign = "-" if round(amount) < 0 else "+" if signed else ""
    return f"{sign}{currency_sign(currency)}{abs(amount):,.0f}"


def unit_money(amount: float, currency: str, places: int = 2) -> str:
    sign = "-" if round(amount, places) < 0 else ""
    return f"{sign}{currency_sign(currency)}{abs(amount):,.{places}f}"


def short_money(amount: float, currency: str) -> str:
    size, suffix = next(
        ((size, mark) for size, mark in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if abs(amount) >= size), (1, "")
    )
    return f"{'-' if amount < 0 else ''}{currency_sign(currency)}{abs(amount) / size:,.3g}{suffix}".replace(
        "1e+03", "1,000"
    )


def power(watts: float, signed: bool = False) -> str:
    return f"{watts / 1000:{'+' if signed else ''},.1f} kW"


def power_limit(watts: float) -> str:
    """Rounded up, so that the figure works when it is typed in as a limit."""
    places = 2 if watts < 10_000 else 1
    return f"{math.ceil(round(watts / 1000 * 10**places, 6)) / 10**places:,.{places}f} kW"


def speed(gbps: float) -> str:
    return f"{gbps / 1000:g}T" if gbps >= 1000 else f"{gbps:g}G"


def count(number: float, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def series(items: Iterable[str], connection: str = "and") -> str:
    *rest, last = list(items) or [""]
    return f"{', '.join(rest)} {connection} {last}" if rest else last


def first_few(items: Iterable[str], most: int = 5) -> str:
    names = list(dict.fromkeys(items))
    return series(names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"])


def untaken(name: str, is_taken: Callable[[str], bool], numbered: str = "{} {}") -> str:
    """The name, or else the first of its numbered forms that is free."""
    forms = itertools.chain([name], (numbered.format(name, number) for number in itertools.count(2)))
    return next(itertools.filterfalse(is_taken, forms))
