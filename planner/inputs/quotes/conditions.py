"""A supplier's conditions on a line: its own words, and any support fee that must be paid with the part."""

import re
from functools import lru_cache
from typing import NamedTuple

from planner.inputs.quotes import cells
from planner.inputs.quotes.offers import SupportTerm
from planner.inputs.quotes.services import speaks_of_support
from planner.inputs.quotes.table import QuoteTable
from planner.inputs.text.currencies import NAMED_CURRENCY, also_meant_by, named_currency
from planner.inputs.text.numbers import parse_number
from planner.inputs.text.typed import shown

_MANDATORY = re.compile(r"(?i)\b(mandatory|required|compulsory|obligator\w+|must|\w*pflicht\w*|obligatoire)\b|必须")
_WAIVED = re.compile(r"(?i)\b(no|not|non|optional|nicht|kein\w*|facultati\w+)\b(?! charge)")
_FIGURE = re.compile(r"\d[\d,.']*\d|\d")
YEARLY = re.compile(
    r"(?i)(?:per|a|each|pro|par|/) ?(?:\w+ (?:and|per|a) )?(?:year|yr|annum|jahr|an\b)|jährlich|annual|yearly|\bp\.?a\b"
)
_MONTHLY = re.compile(r"(?i)(?:per|a|each|/) ?(?:\w+ (?:and|per|a) )?mo(?:nth)?\b|monthly")
_FOR_ALL = re.compile(r"(?i)\b(in all|total|lump|flat|(per|for the) (order|line|lot))\b")
# Figures that are no money: a term, and hours of cover.
_NO_MONEY = re.compile(
    r"(?i)\d+[ -]?(?:y|yrs?|years?|jahren?|ans?|monate|mois|mos?|months?|h|hrs?|hours?|days?)\b|\d+ ?[x/] ?\d+(?:[x/]\d+)?"
)
_FREE = re.compile(r"(?i)\b(included|inclusive|free|no (extra )?(charge|cost)|inklusive|inclus)\b|\bin[ck]l\b")
_COMES_WITH = re.compile(r"(?i)\b(with|w/|includ\w+|in[ck]l|mit|avec)\b")
_LATER = re.compile(r"(?i)\b(then|after\w*|thereafter|renew\w*|exten\w+|further|optional)\b.*")
_NOT_INCLUDED = re.compile(r"(?i)\b(not|nicht|non|without|excl\w*|optional|no(?! (extra )?(charge|cost)))\b")


class Fee(NamedTuple):
    """A mandatory fee, and what was assumed about its term."""

    term: SupportTerm
    assumption: str = ""


@lru_cache(maxsize=4096)
def included_support(support: str, description: str) -> SupportTerm | None:
    """A term of support that comes at no charge, as a line's support cell or its description says."""
    first = re.split(r";|\. (?=[A-Z])", support)[0]
    stated = _LATER.sub("", first) if _FREE.search(_LATER.sub("", first)) else first
    is_warranty = bool(re.search(r"(?i)warrant|garant", stated)) and not speaks_of_support(stated)
    clauses = [stated] if _FREE.search(stated) and not is_warranty else []
    for clause in re.split(r"[,;()]", description):
        if speaks_of_support(clause) and (marker := _COMES_WITH.search(clause)):
            # What comes before 'with' is the part itself.
            clauses.append(clause if marker[0].lower() == "included" else clause[marker.start() :])
    for clause in clauses:
        months = cells.term_in(clause)
        if months and not _NOT_INCLUDED.search(clause) and not _FIGURE.search(_NO_MONEY.sub(" ", clause)):
            return SupportTerm(years=months / 12)
    return None


def support_fee(
    table: QuoteTable, support: str, others: str, quantity: int | None, years: int, currency: str
) -> Fee | None:
    """``None`` unless the supplier says that it is mandatory. A fee by the year with no term runs for ``years``."""
    own = [each for each in re.split(r";|\. ", support) if not _WAIVED.search(each)]
    beside = [
        each
        for each in re.split(r";|\. ", others)
        if re.search(r"(?i)support|maintenance", each) and not _WAIVED.search(each)
    ]
    if not any(map(_MANDATORY.search, (*own, *beside))):
        return None
    text = "; ".join(own if any(own) else beside)
    if (named := named_currency(text)) not in (None, currency) and currency not in also_meant_by(text, named):
        raise ValueError(
            f"{shown(text)} is in {named}, but the line's price is in {currency}; give both in one currency"
        )
    rest = _NO_MONEY.sub(" ", text)
    if not (figures := _FIGURE.findall(rest)) and re.search(r"(?i)\b(included|free|no charge)\b", text):
        return None
    if len(figures) != 1 or re.search(r"(?i)\d ?[km]\b", rest):
        raise ValueError(
            f"{shown(text)} is mandatory, but has no one fee; write it like 'mandatory, 3 years, 900 a year'"
        )
    months = cells.term_in(text)
    assumption = ""
    # Either way the buyer is not promised more cover, or a smaller bill, than the quote may mean.
    if not months and (YEARLY.search(text) or _MONTHLY.search(text)):
        months = 12 * years
        assumption = "a recurring support fee with no term is assumed to be due for all of finance.years"
    elif not months:
        months = 12
        assumption = "support with no term is assumed to cover one year"
    times = months / 12 if YEARLY.search(text) else months if _MONTHLY.search(text) else 1
    if "%" in rest:
        return Fee(
            SupportTerm(years=months / 12, share=round(parse_number(figures[0], ".") / 100 * times, 12)), assumption
        )
    is_english = (
        "," in figures[0] and (NAMED_CURRENCY.search(text) or _MANDATORY.search(text)) and table.decimal_mark != ","
    )
    amount = parse_number(figures[0], "." if is_english else table.decimal_mark) * times
    if _FOR_ALL.search(text) and not quantity:
        raise ValueError(f"{shown(text)} is for the whole line, which has no quantity; give the fee for one unit")
    if _FOR_ALL.search(text):
        amount /= quantity or 1
    return Fee(SupportTerm(years=months / 12, price=amount), assumption)
