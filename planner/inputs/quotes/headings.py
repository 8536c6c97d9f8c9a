"""What suppliers call the columns of a quote, and the labels around them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from planner.inputs.quotes.basis import SCALE, WITH_TAX, WITHOUT_TAX
from planner.inputs.text.currencies import NAMED_CURRENCY
from planner.inputs.text.sheets import Cell
from planner.inputs.text.typed import as_text

# Where a table has two columns of one role, the earlier spelling is read.
_SPELLINGS = {
    "id": "catalog id, catalogue id, planner id",
    "maker_number": "manufacturer part number, manufacturer part, manufacturer number, manufacturer sku, mpn, "
    "maker part number, oem part number",
    "number": "part number, part, pn, ordering part number, opn, part code, part id",
    "vendor_number": "vendor part number, vendor part, vpn, supplier part number",
    # Headed by a manufacturer's or a distributor's name.
    "branded": "branded number",
    "branded_too": "second branded number",
    "item_number": "item name, product number, product id, product code, pid, item code, article number",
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
    "net cost, price after discount, promo price, project price, bid price, deal price, net",
    # A price for one unit, which some suppliers give before the discount.
    "unit": "unit price, price each, price per unit, price unit, price ea, each, unit cost, cost each, cost per unit, "
    "unit rate, price per piece, price per item, price pc",
    "price": "price, cost",
    "list": "unit list price, list unit price, list price, unit list, list, msrp, rrp, retail price, gpl, "
    "commercial list price",
    "extended": "extended net price, extended quote price, extended selling price, total net price, net total, "
    "net amount, extended price, extended cost, extended, line total, total price, total cost, total, amount, subtotal, "
    "total amount, line amount, line value, total value",
    "extended_list": "extended list price, extended list, extended msrp, total list price",
    "discount": "discount, discount off list, discount rate",
    "quantity": "quantity, quantity quoted, order quantity, ordered, units, count, number of units, pieces, quantity required",
    "per": "price per, per, unit of measure, uom, unit of issue, unit",
    "months": "service duration, term, duration, licence term, license term, subscription term, contract term, "
    "subscription period, licence period, license period, years, months",
    "priced_months": "pricing term",
    "min_quantity": "min quantity, from quantity, quantity from, break quantity, quantity break, price break, min",
    "min_order": "moq, min order quantity, min order, min order allowed quantity",
    "break_type": "break type, breaks, break kind, price break type",
    "pack_size": "pack size, pack quantity, pack, units per pack, quantity per pack, order multiple, package quantity",
    "stock": "stock, in stock, available, quantity available, available quantity, stock quantity, quantity in stock, "
    "available stock, on hand, max quantity available",
    "availability": "availability",
    "lead_time": "lead time, estimated lead time, delivery time",
    "freight": "freight, shipping, freight rate, freight amount, shipping cost, freight cost, shipping and handling",
    "duty": "duty, duty rate, import duty, tariff",
    "tax_rate": "vat rate, tax rate, gst rate, vat, gst",
    "compatible": "compatible, third party, compatible part",
    "makers_own": "makers own, oem, original, genuine",
    "substitutes": "substitutes allowed, substitution allowed",
    "exceptions": "exceptions, deviations, conditions, condition",
    "support": "support term and fee, support fee, support term, support",
    "warranty": "warranty",
    "origin": "country of origin, origin, coo",
    "remarks": "remarks, comments, remark, comment",
    "supplier": "supplier, supplier name, seller, reseller, distributor, bidder, quoted by, quote from",
    "vendor": "vendor, vendor name",
    "currency": "currency, currency code, ccy, curr",
    "date": "quote date, quotation date, ingram quote date, estimate date, price date, date",
    "valid_until": "valid until, valid to, valid through, valid thru, valid till, quote valid until, expiry date, expiry, "
    "expires, expires on, expiration date, expiration, quote expiry date, quote expiration date, quote expires, "
    "ingram quote expiry date, good through, validity, quote validity, valid for",
    "whole": "grand total, quote total, total quote amount, order total",
}
# German, French, Spanish, Italian, Dutch, Chinese and Japanese. Accents do not count.
_TRANSLATED = {
    "maker_number": "herstellernummer, hersteller nr, herst nr, hersteller artikelnummer, hersteller art nr, herst art nr, "
    "référence fabricant, réf fabricant, référence constructeur, réf constructeur, 原厂型号, 厂商型号, 原厂料号, メーカー型番",
    "number": "teilenummer, teile nr, référence, réf, referencia, 部件号, 料号, 物料号, 产品型号, "
    r"规格型号, 型号规格, 型号, 型號, 型番, 品番",
    "item_number": "artikelnummer, artikel nr, art nr, produktnummer, bestellnummer, bestell nr, code article, code produit, "
    "référence article, réf article, código, codice, codice articolo, 产品编号, 产品编码, 物料编码, 货号",
    "model": "modell, modèle, modelo, modello",
    "item": "artikel, produkt, produit, producto, artículo, articolo, prodotto",
    "description": "bezeichnung, beschreibung, artikelbezeichnung, produktbezeichnung, désignation, libellé, descripción, "
    "descrizione, omschrijving, 产品描述, 描述, 产品名称, 设备名称, 货物名称, 名称, 品名, 商品名",
    "net": "prix unitaire net, pu net, 折后单价, 成交单价, 优惠单价",
    "selling": "sonderpreis, projektpreis, aktionspreis, angebotspreis, prix remisé, prix spécial, "
    "nettopreis, ihr preis, prix net, precio neto, prezzo netto, 折后价, 成交价",
    "unit": "einzelpreis, e preis, ep, stückpreis, stueckpreis, preis pro stück, preis je stück, preis stk, preis stück, prix unitaire, "
    "prix unit, pu, precio unitario, prezzo unitario, stukprijs, prijs per stuk, 单价, 單價, 単価",
    "price": "preis, prix, precio, prezzo, prijs, 价格, 报价",
    "list": "listenpreis, uvp, prix public, prix catalogue, prix de liste, precio de lista, prezzo di listino, 目录价, 列表价, 定価",
    "extended": "gesamtpreis, g preis, gp, gesamt, gesamtbetrag, summe, betrag, montant, prix total, montant total, importe, "
    "importo, totale, totaal, bedrag, 金额, 金額, 总价, 總價, 小计, 合计",
    "discount": "rabatt, nachlass, remise, descuento, sconto, korting",
    "quantity": "menge, anzahl, anz, stück, stk, stückzahl, quantité, qté, cantidad, cant, quantità, qtà, aantal, 数量, 數量",
    "per": "einheit, me, mengeneinheit, unité, unidad, 单位, 単位",
    "months": "laufzeit, durée",
    "lead_time": "lieferzeit, délai, délai de livraison, plazo de entrega, 货期, 交期",
    "tax_rate": "mwst, ust, mwst satz, tva, taux tva, iva, btw, 税率",
    "warranty": "garantie, garantía, 质保, 保修",
    "remarks": "bemerkung, bemerkungen, remarques, observations, 备注",
    "supplier": "lieferant, anbieter, fournisseur, proveedor, fornitore, leverancier, 供应商, 供货商, 报价单位, 报价方",
    "currency": "währung, devise, monnaie, moneda, valuta, 币种, 货币, 通貨",
    "date": "datum, angebotsdatum, date du devis, fecha, 日期, 报价日期",
    "valid_until": "gültig bis, angebot gültig bis, valable jusquau, validité, válido hasta, 有效期至, 有效期, 报价有效期",
}
KEYS = (
    "id",
    "maker_number",
    "number",
    "vendor_number",
    "branded",
    "branded_too",
    "item_number",
    "sku",
    "model",
    "item",
)
NET_PRICES = ("net", "selling", "unit", "price")
PRICES = (*NET_PRICES, "list", "extended", "extended_list")
CONDITIONS = ("exceptions", "support", "warranty", "origin", "remarks")
_OF_THE_QUOTE = "supplier", "vendor", "currency", "date", "valid_until", "whole"
LABELS = (*_OF_THE_QUOTE, "lead_time", "freight", "duty", "break_type", "tax_rate", "exceptions", "support", "warranty")
_WORDS = re.compile(r"\D{2,60}")

_SHORT_FORMS = {"qty": "quantity", "no": "number", "nr": "number", "num": "number", "ext": "extended"}
_SHORT_FORMS |= {"mfr": "manufacturer", "mfg": "manufacturer", "manuf": "manufacturer", "minimum": "min"}
_SHORT_FORMS |= {"disc": "discount", "desc": "description", "est": "estimated", "avail": "available"}
# What qualifies a heading without changing which column it is.
_QUALIFIER = re.compile(
    rf"{WITH_TAX}|{WITHOUT_TAX}|{SCALE}|\b(in )?(percent|pct|pcs|(business |working |calendar )?(days|weeks|wks|months|years|yrs))\b"
    r"|\b(ddp|dap|exw|fob|fca|cif|cip|cpt)\b|\b(tage|wochen|jahre|monate|jours|semaines|mois)\b"
)
_ASIDE = re.compile(r"[(\[](?![^)\]]*(?:\d|list|total|\bper\b|\bext|month|year|pack|set))[^)\]]*[)\]]")
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
# Short words beside a price that are no currency.
_NO_CURRENCY = re.compile(r"ea|pcs?|st|[ue]/?[pa]|per|pro|je|par|in|en|of|to|at|vat|tax|gst|ext|[台个個件套条根]")
BRANDED = "brandednumber"
_BRANDED = re.compile(
    r"(?!replace|parent|compatible|alt|substitute|old|related|host|for)\w+ (?:\w+ )?"
    r"(part number|pn|p n|opn|sku|ordering number|order number)"
)
_BREAK = re.compile(
    r"(?:quantity|@|at|from|ab|for|>=|≥)? ?(?P<over>>|over|above|more than)? ?(?P<start>\d{1,3}(?:[,.]\d{3})+|\d{1,6}) ?"
    r"(?P<end>\+|(?:-|\u2013|~|to|bis|à) ?\d[\d,.]*|or more|and up)? ?(?:units?|pieces|stk\.?|stück|ea)?"
)


def _plain(words: str) -> str:
    return "".join(sign for sign in unicodedata.normalize("NFD", words) if not "\u0300" <= sign <= "\u036f")


def _spelt(words: str) -> list[str]:
    return [_SHORT_FORMS.get(word, word) for word in re.findall(r"\w+", _plain(words).casefold())]


_RANKED = [
    ("".join(_spelt(spelling)), role)
    for language in (_SPELLINGS, _TRANSLATED)
    for role, spellings in language.items()
    for spelling in spellings.split(",")
]
ROLES = dict(_RANKED)
FOREIGN = {"".join(_spelt(spelling)) for spellings in _TRANSLATED.values() for spelling in spellings.split(",")}


def _without_units(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", heading).replace("#", " number ").casefold()
    return re.sub(r"\b(in|en)\W*$", " ", NAMED_CURRENCY.sub(" ", _QUALIFIER.sub(" ", words)))


@lru_cache(maxsize=4096)
def spelling_of(heading: str) -> str | None:
    """A heading as a key of ``ROLES``, without the unit, the currency or the terms that it names."""
    if len(heading) > 60:
        return None
    words = _without_units(heading)
    # A heading in two languages goes by either.
    forms = (
        words,
        heading,
        _ASIDE.sub(" ", words),
        *(re.split(r"\s/\s|\n|(?<=[一-鿿])\W*(?=[a-z])|(?<=[a-z])\W*(?=[一-鿿])", words)),
    )
    if known := next((each for form in forms if (each := "".join(_spelt(form))) in ROLES), None):
        return known
    return BRANDED if _BRANDED.fullmatch(" ".join(_spelt(_ASIDE.sub(" ", words)))) else None


def unknown_words(heading: str) -> list[str]:
    """What a price's heading has in brackets or as a sign, and is no known currency, unit or term."""
    rest = _without_units(heading)
    signs = [sign for sign in rest if unicodedata.category(sign) == "Sc" or sign == "\ufffd"]
    words = re.findall(r"[^\s\d,.;:/*%+=()<>@&'\u2013\u2014-]+", " ".join(_BRACKETS.findall(rest)))
    return signs + [word for word in words if not (_NO_CURRENCY.fullmatch(word) or spelling_of(word))]


def unknown_currency(heading: str) -> str | None:
    """A sign or code in a price's heading that is where a currency would, such as ``kr`` or a garbled ``€``."""
    for word in unknown_words(heading):
        written = match[0] if (match := re.search(rf"(?i)(?<![a-z]){re.escape(word)}(?![a-z])", heading)) else word
        if re.fullmatch("[A-QS-Za-z]", written):
            continue  # the letter of a column or a footnote; R is the rand
        if len(written) <= 2 or (len(written) == 3 and (written.isupper() or not written.isascii())):
            return written
    return None


def break_start(heading: Cell) -> int | None:
    """The quantity from which a column's prices hold, if it is headed like ``100-499`` or ``Unit price, 500+``."""
    words = re.sub(r"[()\[\]:]|,(?!\d)|\bqty\b\.?", " ", _without_units(as_text(heading))).strip()
    words = re.sub(
        r"(?<=\d)k\b", "000", re.sub(r"(?:\bup to|\bunder|\bbelow|\bbis|<=?|≤) ?(?=\d)(?<!\d bis )", "1-", words)
    )
    digit = re.search(r"[\d@>≥]|\b(from|ab|at|for|over|above|more)\b", words)
    name, rest = (words[: digit.start()], words[digit.start() :]) if digit else ("", "")
    if not (match := _BREAK.fullmatch(" ".join(rest.split()))):
        return None
    if name.strip() and ROLES.get("".join(_spelt(name))) not in (*NET_PRICES, "quantity"):
        return None
    start = int(re.sub(r"\D", "", match["start"]))
    is_year = 2000 < start < 2100 and not match["end"]
    return None if is_year else max(1, start + bool(match["over"]))


def main_headings(cells: Iterable[object]) -> set[str]:
    """The cells that head a part or a price. Nearly all cells of a long list are ruled out at once, by their digits."""
    words = filter(_WORDS.fullmatch, (cell for cell in cells if isinstance(cell, str) and not cell[-1:].isdigit()))
    return {cell for cell in words if ROLES.get(spelling_of(cell) or "") in (*KEYS, "description", *PRICES)}


def columns_by_role(columns: dict[str, int]) -> dict[str, int]:
    return {role: columns[spelling] for spelling, role in reversed(_RANKED) if spelling in columns}
