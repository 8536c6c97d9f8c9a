"""What suppliers call the columns of a quote, and the labels around them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from planner.inputs.fields import squeezed
from planner.inputs.text.currencies import NAMED_CURRENCY

# Where a table has two columns of one role, the earlier spelling is read.
_SPELLINGS = {
    "id": "catalog id, catalogue id, planner id",
    "maker_number": "manufacturer part number, manufacturer part, manufacturer number, manufacturer sku, mpn, "
    "maker part number, oem part number, herstellernummer",
    "number": "part number, part, pn, ordering part number, opn, part code, part id",
    "vendor_number": "vendor part number, vendor part, vpn, supplier part number",
    "item_number": "item name, product number, product id, product code, pid, item code, article number, artikelnummer",
    "sku": "sku, item number, id",
    "model": "model number, model",
    "item": "product, item, article, product name",
    "description": "description, product description, item description, part description, name",
    "offered": "offered part, offered part number, substitute part, alternative part number",
    # A net price for one unit.
    "net": "net unit price, unit net price, unit net, net unit, net unit cost, net price each, net each, "
    "net price per unit, discounted unit price, unit price net, unit price after discount, your unit price, "
    "quoted unit price, unit selling price, unit sell price, special unit price",
    # A net price, which some suppliers give for the whole line.
    "selling": "net price, your price, quote price, quoted price, discounted price, special price, selling price, "
    "sell price, sale price, offer price, customer price, reseller price, contract price, our price, your cost, "
    "net cost, price after discount, net, nettopreis",
    # A price for one unit, which some suppliers give before the discount.
    "unit": "unit price, price each, price per unit, price unit, price ea, each, unit cost, cost each, cost per unit, "
    "unit rate, einzelpreis, stückpreis, prix unitaire",
    "price": "price, cost, preis, prix",
    "list": "unit list price, list unit price, list price, unit list, list, msrp, rrp, retail price, gpl, "
    "commercial list price, listenpreis",
    "extended": "extended net price, extended quote price, extended selling price, total net price, net total, "
    "net amount, extended price, extended cost, extended, line total, total price, total cost, total, amount, subtotal, "
    "gesamtpreis",
    "extended_list": "extended list price, extended list, extended msrp, total list price",
    "discount": "discount, discount off list, discount rate, rabatt",
    "quantity": "quantity, quantity quoted, order quantity, units, menge",
    "per": "price per, per, unit of measure, uom, unit of issue, unit",
    "months": "service duration, term, duration",
    "priced_months": "pricing term",
    "min_quantity": "min quantity, from quantity, quantity from, break quantity, quantity break, price break, min",
    "min_order": "moq, min order quantity, min order, min order allowed quantity",
    "break_type": "break type, breaks, break kind, price break type",
    "pack_size": "pack size, pack quantity, pack, units per pack, quantity per pack, order multiple, package quantity",
    "stock": "stock, in stock, available, quantity available, available quantity, stock quantity, quantity in stock, "
    "available stock, on hand, max quantity available",
    "availability": "availability",
    "lead_time": "lead time, estimated lead time, delivery time, lieferzeit",
    "freight": "freight, shipping, freight rate, freight amount, shipping cost, freight cost, shipping and handling",
    "duty": "duty, duty rate, import duty, tariff",
    "compatible": "compatible, third party, compatible part",
    "makers_own": "makers own, oem, original, genuine",
    "supplier": "supplier, supplier name, seller, reseller, distributor, bidder, quoted by, lieferant",
    "vendor": "vendor, vendor name",
    "currency": "currency, currency code, ccy, curr, währung",
    "date": "quote date, quotation date, ingram quote date, estimate date, price date, date, datum",
    "valid_until": "valid until, valid to, valid through, valid thru, valid till, quote valid until, expiry date, expiry, "
    "expires, expires on, expiration date, expiration, quote expiry date, quote expiration date, quote expires, "
    "ingram quote expiry date, good through, validity, quote validity, valid for, gültig bis",
}
KEYS = ("id", "maker_number", "number", "vendor_number", "item_number", "sku", "model", "item")
NET_PRICES = ("net", "selling", "unit", "price")
PRICES = (*NET_PRICES, "list", "extended", "extended_list")
LABELS = ("supplier", "vendor", "currency", "date", "valid_until", "lead_time", "freight", "duty", "break_type")
_WORDS = re.compile(r"\D{2,60}")

_RANKED = [(squeezed(spelling), role) for role, spellings in _SPELLINGS.items() for spelling in spellings.split(",")]
ROLES = dict(_RANKED)
_SHORT_FORMS = {"qty": "quantity", "no": "number", "nr": "number", "num": "number", "ext": "extended"}
_SHORT_FORMS |= {"mfr": "manufacturer", "mfg": "manufacturer", "manuf": "manufacturer", "minimum": "min"}
_SHORT_FORMS |= {"disc": "discount", "desc": "description", "est": "estimated", "avail": "available"}
_UNIT = re.compile(
    r"\b(in )?(percent|pct|pcs|(business |working |calendar )?(days|weeks|wks|months))\b"
    r"|\b(ex|excl|excluding|before|without)\.? (vat|tax|gst)\b|\bin\W*$"
)


@lru_cache(maxsize=4096)
def spelling_of(heading: str) -> str | None:
    """A heading as a key of ``ROLES``, without the unit or the currency that it names."""
    if len(heading) > 60:
        return None
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", heading).replace("#", " number ")
    words = _UNIT.sub(" ", NAMED_CURRENCY.sub(" ", words).casefold())
    spelling = "".join(_SHORT_FORMS.get(word, word) for word in re.findall(r"\w+", words))
    return next((each for each in (spelling, squeezed(heading)) if each in ROLES), None)


def price_headings(cells: Iterable[object]) -> set[str]:
    """The cells that head a price. Nearly all cells of a long list are ruled out at once, by their digits."""
    words = filter(_WORDS.fullmatch, (cell for cell in cells if isinstance(cell, str)))
    return {cell for cell in words if ROLES.get(spelling_of(cell) or "") in PRICES}


def columns_by_role(columns: dict[str, int]) -> dict[str, int]:
    return {role: columns[spelling] for spelling, role in reversed(_RANKED) if spelling in columns}
