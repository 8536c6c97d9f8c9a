"""What the words of a line say that it is: goods of some kind, something that only goes with them, or a sum."""

import re
from functools import lru_cache

from planner.inputs.quotes.offers import Fate

# The first three never price a part, whatever number they mention.
_KINDS = {
    "accessory": r"power suppl(?:y|ies)|psus?|(?:power|ac|dc|console|auxiliary) (?:cord|cable|kit)s?"
    r"|fans?(?![ -]?out)(?: (?:module|tray|unit)s?)?"
    r"|power modules?|(?:rail|mount(?:ing)?|rack[ -]?mount|accessory|cleaning) kits?|rails"
    r"|heat ?sinks?|brackets?|bezels?|air ducts?|dust caps?"
    r"|cable (?:manage\w+|trays?|guides?)|netzteile?|lüfter\w*|schienen\w*|alimentations?|ventilateurs?|电源\w{0,2}|风扇|导轨",
    "support": r"support(?! for \d)|warranty|maintenance|smartnet|sntc|care ?pack|(?:\d+x\d+x?)?nbd|garantie\w*|wartung\w*"
    r"|soporte|garantía|assistenza|维保|保修|质保|技术支持|保守",
    "service": r"\w*services?|installation|training|consulting|deployment|dienstleistung|montage|服务|安装",
    "licence": r"licen[cs]es?|subscriptions?|software|lizenz\w*|abonnement|许可|授权",
    "switch": r"switch(?:es)?(?![ -]side)|commutateurs?|交换机",
    "transceiver": r"transceivers?|modules?|optics?|\w*modul|émetteurs?-récepteurs?|模块",
    "cable": r"cables?|fib(?:re|er)s?|dacs?|aocs?|acc|aec|splitters?|patch cords?|jumpers?|\w*kabel|câbles?|线缆|跳线|光纤|铜缆",
    "nic": r"adapters?|(?:super|smart)?nics?|hcas?|dpus?|network cards?|netzwerkkarten?|cartes? réseau|网卡",
    "appliance": r"appliances?",
    "other": r"servers?(?![ -]side)|gpus?|racks?|cabinets?|pdus?|ssds?|drives?|storage arrays?|服务器|机柜",
}
NOT_THE_PART = {"accessory": "an accessory", "support": "support", "service": "a service", "licence": "a licence"}
_KIND = re.compile("|".join(rf"(?<![a-z])(?P<{kind}>{words})(?![a-z])" for kind, words in _KINDS.items()))
_BUNDLE = re.compile(
    r"\bbundle|\bpaket\b|套装|\b\d+[ -]?pack\b|\b(?:pack|box|tray|set) of \d"
    r"|(?:\bwith|\bw/|\bincl\w*\.?|\band|\bplus|\+|\bmit|\bavec) ?\d+ ?x? (?!power|ac |console)(?:(?!ports?\b|cages\b)[\w.-]+ ){0,5}"
    r"(?<!power )(?:cables|modules|transceivers|optics|dacs|aocs|adapters|nics|switches)\b"
)
_SAYS_COMPATIBLE = re.compile(
    r"(?i)(?<!backward )(?<!backwards )\b(compatib(i?)le\b(?! with (?!.*\bbrand\b))|kompatibel|equivalent|coded)"
    r"|\b(third|3rd)[- ]party\b|兼容|互換"
)
_INCLUDED = re.compile(r"(?:\b(?:with|w/|incl\w*|inkl\w*|mit|avec|plus)\W|\+|含).{0,30}$")
OPTION = r"(?:option(?:s|en|al\w*|nel\w*)?|opcional\w*|opzional\w*|facultati\w+|可选\w*|选配)(?![a-z])"
# It must be said of the line, and not of something that goes with it, as in 'switch with optional rails'.
_SAYS_OPTIONAL = re.compile(
    rf"(?i)^\W*{OPTION}(?! (?:card|module|kit)\b)"
    rf"|(?:[(\[,;:\u2013]|\s-)\s*(?:{OPTION}(?: (?:item|extra|service))?|if (?:required|needed|desired)|on request)\s*(?:$|[)\],;.])"
    r"|^(?:(?!with )[^,;])*(?<!not)(?<!non) (?:optional|as an option)\W*$"
)
_SUMS: dict[Fate, str] = {
    "total": r"(?:[\w.]+ ){0,3}(?:(?:sub-? ?|grand )?total(?:s|e|es)?|\w*summe|gesamt\w*|\w*betrag|totaal)\b"
    r"|sum\b|(?:amount|balance) (?:due|payable)|net (?:amount|à payer)|zu zahlen|montant|\w{0,4}[合总小]计",
    "discount": r"(?:[\w%.]+ ){0,3}(?:discount|rebate|credit|rabatt|nachlass|skonto|remise|descuento|sconto)\b|\w{0,4}(?:折扣|优惠)",
    "tax": r"(?:(?:estimated|plus|sales|zzgl\.?|of which|davon|darin|enthaltene|dont|\+|[\d.,]+ ?%) ?){0,2}"
    r"(?:tax(?:es)?|vat|gst|mwst|ust|mehrwertsteuer|umsatzsteuer|tva|iva|btw)\b(?!-)|\w{0,3}税",
    "freight": r"(?:estimated |import )?(?:freight|shipping|delivery|handling|duty|customs|carriage"
    r"|fracht\w*|versand\w*|zoll|transport|frais de (?:port|transport)|livraison)\b|运费",
}
_SUM = re.compile("|".join(f"(?P<{fate}>{words})" for fate, words in _SUMS.items()), re.IGNORECASE)
_CHARGE = (
    r"(?:discounts?|rebates?|rabatt|nachlass|remises?|tax(?:es)?|vat|gst|mwst|tva|iva"
    r"|freight|shipping|delivery|handling|duty|customs|fracht|versand)(?: (?:and|&) handling| costs?| charges?| amount)?"
)
_TOTAL_OF_A_CHARGE = re.compile(
    rf"(?i)(?:(?:sub-? ?)?total |summe |gesamt ?)(?P<after>{_CHARGE})(?=\s*(?:$|[:(@\d-]))"
    rf"|(?P<before>{_CHARGE}) (?:total|gesamt)\W*$"
)


@lru_cache(maxsize=4096)
def kind_of(text: str) -> str | None:
    """The kind of thing that a text names, by its first noun or, of a compound such as 'switch rail kit', by its last.

    What follows only adds to it.
    """
    text, kind, end = text.casefold(), None, 0
    for noun in _KIND.finditer(text):
        if kind and (text[end : noun.start()].strip() or noun.lastgroup == "other"):
            break
        kind, end = noun.lastgroup, noun.end()
    return kind


def kinds_in(text: str) -> set[str]:
    """The kinds of all its nouns."""
    return {noun.lastgroup for noun in _KIND.finditer(text.casefold()) if noun.lastgroup}


def says_optional(text: str) -> bool:
    return bool(_SAYS_OPTIONAL.search(text))


def leads_with(text: str, kind: str) -> bool:
    """Whether one of its first few words is of that kind. Further on, a power supply is often what a switch has."""
    return kind_of(" ".join(text.split()[:3])) == kind or bool(
        re.search(r"(?i)\b(for|für|pour)\b", text) and kind_of(text) == kind
    )


@lru_cache(maxsize=4096)
def names_support(text: str) -> bool:
    """Anywhere, but not as something that comes with the part."""
    text = text.casefold()
    nouns = (noun for noun in _KIND.finditer(text) if noun.lastgroup in ("support", "service"))
    return any(not _INCLUDED.search(text[: noun.start()]) for noun in nouns)


@lru_cache(maxsize=4096)
def is_bundle(text: str) -> bool:
    return bool(_BUNDLE.search(text.casefold()))


@lru_cache(maxsize=4096)
def says_compatible(text: str) -> bool:
    return bool(_SAYS_COMPATIBLE.search(text))


def totals_a_charge(text: str) -> bool:
    """Whether it reads like 'Total discount' or 'Shipping total', which is not the quote's total."""
    return bool(_TOTAL_OF_A_CHARGE.match(text))


def sum_named(text: str) -> Fate | None:
    """What a row that starts with these words is, if it is a total or a charge on the whole quote."""
    if total := _TOTAL_OF_A_CHARGE.match(text):
        text = re.sub(r"(?i)(?<=discount)s|(?<=rebate)s|(?<=remise)s", "", total["after"] or total["before"])
    match = _SUM.match(text)
    return next((fate for fate in _SUMS if match[fate]), None) if match else None
