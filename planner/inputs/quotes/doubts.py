"""Prices that cannot be true, judged by the catalog's, with the likeliest cause."""

import math

from planner import phrases
from planner.inputs.catalog.parts import Part, Plug, Service

FAR = 5.0
# A subscription with no term, at this many times its yearly price, is likely for several years.
_SEVERAL_YEARS = 2.4
# A price that the buyer has confirmed vouches for those of the same part within this factor.
_NEAR = 2.0


def times_usual(part: Part, price: float, dollar: float) -> float:
    """The ratio of a price, in the plan's currency, to the usual one.

    A manufacturer's own optics cost several times a third party's.
    """
    if not part.price_usd:
        return 1.0
    least, most = (
        part.price_usd * dollar,
        max(part.price_usd, vars(part).get("maker_price_usd") or 0) * dollar,
    )
    return price / least if price < least else max(1.0, price / most)


def is_usual(ratio: float) -> bool:
    return 1 / _NEAR <= ratio <= _NEAR


def is_far(ratio: float) -> bool:
    return not 1 / FAR <= ratio <= FAR


def is_confirmed(price: float, confirmed: float | None) -> bool:
    return confirmed is not None and confirmed / _NEAR <= price <= confirmed * _NEAR


def likely_cause(part: Part, ratio: float, quantity: int | None, has_term: bool, is_wary: bool) -> str:
    """The likely cause of an odd price, or nothing for a price that may well be true.

    A line is read more warily if its words leave room for another thing.
    """
    if is_wary and 1 / FAR <= ratio < 1 / _NEAR and not isinstance(part, Plug | Service):
        return "it may be for support or an accessory"
    if _SEVERAL_YEARS <= ratio <= 12 and not has_term and isinstance(part, Service) and part.billing == "yearly":
        return "it may be for several years; state its term"
    if not is_far(ratio):
        return ""

    def is_about(factor: float) -> bool:
        return abs(math.log(ratio / factor)) < math.log(2)

    causes = {
        "a thousands mark may have been read as a decimal point, or prices are in thousands": is_about(1e-3),
        "prices may be in units of ten thousand": is_about(1e-4),
        "it may be the price of the whole line": bool(quantity and quantity > FAR and is_about(quantity)),
        "the decimal point may have slipped": any(map(is_about, (0.01, 100, 1000))),
        "it may be for support or an accessory, or a digit is missing": ratio < 1,
        "it may be for a pack or a bundle, or in another currency": True,
    }
    return next(cause for cause, holds in causes.items() if holds)


def doubt_sentence(part: Part, price: float, dollar: float, currency: str, cause: str) -> str:
    usual = (
        f", and the built-in price is {phrases.unit_money(part.price_usd * dollar, currency)}" if part.price_usd else ""
    )
    return (
        f"{part.id} is quoted at {phrases.unit_money(price, currency)}{usual}: {cause}. "
        f"If it is right, confirm it (purchasing.confirmed_prices.{part.id}: {price:.2f})"
    )
