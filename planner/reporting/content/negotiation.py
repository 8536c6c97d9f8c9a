"""What the reports say of a negotiation to the buyer."""

from collections.abc import Iterator

from planner import phrases
from planner.reporting.content import quotes
from planner.reporting.content.blocks import Column, Entry, Facts, Listing, Notice
from planner.results.negotiation import Negotiation, OfferResult, PartResult, SupplierResult
from planner.results.plan import unquoted_hardware

FOR_THE_BUYER = (
    "For the buyer only: this holds every supplier's prices. Send each supplier only its own feedback sheet."
)
_OFFER_COLUMNS = [
    Column("Supplier", "wrap"),
    Column("Unit price", "price"),
    Column("Awarded", "count"),
    Column("Price to win", "price"),
    Column("Cut", "percent"),
    Column("Wins units", "count"),
    Column("Cut for whole line", "percent"),
    Column("Lead weeks", "number", is_detail=True),
    Column("Remark", "wrap"),
]


def title(negotiation: Negotiation) -> str:
    return f"Negotiating: {negotiation.name}"


def headline(negotiation: Negotiation) -> str:
    if negotiation.capex is None:
        return "No plan meets the scenario, so there is nothing to negotiate."
    currency = negotiation.currency
    winners = [supplier for supplier in negotiation.suppliers if supplier.awarded]
    shares = [f"{phrases.short_money(each.awarded, currency)} to {each.name}" for each in winners]
    if unquoted := sum(order.total for order in negotiation.plan.orders if not order.supplier):
        shares.append(f"about {phrases.short_money(unquoted, currency)} not yet quoted")
    total = phrases.money(negotiation.capex, currency)
    sentences = [f"At today's prices the order is {total}, with {phrases.series(shares) or 'nothing to buy'}."]
    sentences += already_ordered(negotiation)
    if winners and (largest := negotiation.parts[0]).at_stake:
        money = phrases.short_money(largest.at_stake, currency)
        sentences.append(f"The most money, {money}, is on {largest.description or largest.id}.")
        sentences += _nearest_challenger(largest, currency)
    close = [supplier for supplier in negotiation.suppliers if supplier.discount_to_win_all]
    if close:
        nearest = min(close, key=lambda supplier: supplier.discount_to_win_all or 0.0)
        sentences.append(f"{nearest.name} would win all that it bid on at {nearest.discount_to_win_all:.1%} off.")
    return " ".join(sentences)


def already_ordered(negotiation: Negotiation) -> Iterator[str]:
    if change := negotiation.plan.change:
        approved = phrases.money(change.capex.old, negotiation.currency)
        yield f"The approved plan already orders {approved}, so discounts and walking away apply only to what is added."


def nearest_challenger(part: PartResult) -> OfferResult | None:
    """The offer that would take the whole line at the smallest discount."""
    stocked = (offer for offer in part.offers[1:] if offer.stock is None or offer.stock >= part.ordered)
    challengers = [offer for offer in stocked if offer.discount_to_win_all]
    return min(challengers, key=lambda offer: offer.discount_to_win_all or 0.0, default=None)


def _nearest_challenger(part: PartResult, currency: str) -> Iterator[str]:
    if offer := nearest_challenger(part):
        price = phrases.unit_money(offer.unit_price, currency)
        yield f"{offer.supplier} would take that line at {offer.discount_to_win_all:.1%} below its {price}."


def notices(negotiation: Negotiation) -> list[Notice]:
    found = []
    if negotiation.status == "feasible":
        message = "The time limit passed before today's plan was proven best, and every figure is measured from it."
        found.append(Notice("warning", message))
    if guessed := [line.id for line in unquoted_hardware(negotiation.plan.lines)]:
        parts = phrases.first_few(guessed)
        message = f"Today's plan has {parts} at built-in prices. Figures that depend on those are estimates."
        found.append(Notice("warning", message))
    offers = sum(offer.outcome == "out of time" for part in negotiation.parts for offer in part.offers)
    suppliers = sum("out of time" in (each.outcome, each.walk_away.status) for each in negotiation.suppliers)
    if offers or suppliers:
        missing = f"{phrases.count(offers, 'offer')} and {phrases.count(suppliers, 'supplier')}"
        found.append(Notice("warning", f"The time limit passed with {missing} not worked out; raise the time limit."))
    for report in negotiation.plan.quotes.reports:
        if unused := report.held + report.unmatched + report.missing + report.expired:
            lines = phrases.count(unused, "line")
            message = f"{report.file} has {lines} that this leaves out. {quotes.summary(report)}"
            found.append(Notice("warning" if report.held or report.expired else "note", message))
    return found


def suppliers(negotiation: Negotiation) -> Listing:
    columns = [
        Column("Supplier", "wrap"),
        Column("Awarded", "money"),
        Column("Parts won", "right"),
        Column("Discount to win all", "percent"),
        Column("Its order then", "money"),
        Column("Walking away: capex", "money"),
        Column("Walking away: TCO", "money"),
        Column("Rests on"),
    ]
    rows: list[list[Entry]] = [
        [
            supplier.name,
            supplier.awarded,
            f"{supplier.parts_awarded:,} of {supplier.parts_quoted:,}",
            supplier.discount_to_win_all,
            supplier.order_at_discount,
            supplier.walk_away.capex,
            supplier.walk_away.tco,
            None if supplier.walk_away.tco is None else "Estimates" if supplier.walk_away.unquoted else "Quotes",
        ]
        for supplier in negotiation.suppliers
    ]
    return Listing("Suppliers", columns, rows, negotiation.currency)


def talking_points(negotiation: Negotiation) -> Facts:
    rows = [(each.name, f"{_winning(each)} {_leaving(each, negotiation.currency)}") for each in negotiation.suppliers]
    return Facts(rows, "For each call")


def _winning(supplier: SupplierResult) -> str:
    if supplier.outcome == "cannot win" and supplier.last_parts:
        return f"Even at a deep discount, others keep some of {phrases.first_few(supplier.last_parts, 3)}."
    if supplier.outcome != "can win":
        return {
            "awarded": "It wins all that it bid on and the plan needs.",
            "cannot win": "Even at a deep discount it gets no order.",
            "not usable": "It has no offer for a part that can be used.",
            "out of time": "The time limit passed before its discount was worked out.",
        }[supplier.outcome]
    sentence = (
        f"At {supplier.discount_to_win_all:.1%} off its unit prices it wins all that it bid on and the plan needs"
    )
    if supplier.new_design:
        sentence += f", and the design becomes {supplier.new_design}"
    if supplier.last_parts:
        sentence += f". It wins {phrases.first_few(supplier.last_parts, 3)} last"
    return f"{sentence}."


def _leaving(supplier: SupplierResult, currency: str) -> str:
    away = supplier.walk_away
    if away.tco is None:
        is_infeasible = away.status == "infeasible"
        return (
            "No plan exists without it."
            if is_infeasible
            else "The time limit passed before a plan without it was found."
        )
    if not (away.tco or away.capex):
        return "Walking away costs nothing."
    about = "about " if away.unquoted or away.status == "feasible" else ""
    amount = phrases.short_money(abs(away.tco), currency) if about else phrases.money(abs(away.tco), currency)
    sentence = f"Walking away {'adds' if away.tco >= 0 else 'seems to save'} {about}{amount} in TCO"
    if away.new_design:
        sentence += f", and the design becomes {away.new_design}"
    if away.unquoted:
        sentence += f". That is an estimate: get another quote for {phrases.first_few(away.unquoted, 3)}"
    if away.status == "feasible":
        sentence += ". The time limit passed before that plan was proven best"
    return f"{sentence}."


def _remark(offer: OfferResult, part: PartResult) -> str:
    remarks = {
        "cannot win": ["No price wins"],
        "not usable": [f"Not usable: {offer.note}"],
        "out of time": ["Not worked out in time"],
    }.get(offer.outcome, [])
    if offer.new_design:
        remarks.append(f"Changes the design to {offer.new_design}")
    if offer.stock is not None and offer.stock < max(part.ordered, 1) + (offer.units_to_win or 0):
        remarks.append(f"{offer.stock:,} in stock")
    if offer.term_years:
        remarks.append(f"For {offer.term_years:g} years" if offer.term_years != 1 else "For a year")
    if offer.compatible:
        remarks.append("Third party")
    return ". ".join(remarks)


def _offer_row(offer: OfferResult, part: PartResult) -> list[Entry]:
    cut = None if offer.price_to_win is None or not offer.unit_price else 1 - offer.price_to_win / offer.unit_price
    return [
        offer.supplier,
        offer.unit_price,
        offer.awarded or None,
        offer.price_to_win,
        cut,
        offer.units_to_win,
        offer.discount_to_win_all or None,
        offer.lead_time_weeks,
        _remark(offer, part),
    ]


def offers_by_part(heading: str, parts: list[PartResult], currency: str) -> Listing:
    """Each part is a heading, with its offers below."""
    rows: list[list[Entry]] = []
    tones = []
    for part in parts:
        name = f"{part.description} ({part.id})" if part.description else part.id
        if part.at_stake:
            name += f": {phrases.money(part.at_stake, currency)} for {phrases.count(part.ordered, 'unit')}"
        rows.append([name, *[None] * (len(_OFFER_COLUMNS) - 1)])
        rows += (_offer_row(offer, part) for offer in part.offers)
        tones += ["heading", *[""] * len(part.offers)]
    return Listing(heading, _OFFER_COLUMNS, rows, currency, tones)


def offer_list(parts: list[PartResult], currency: str, names_once: bool = False) -> Listing:
    """A row for each offer, which can be sorted and filtered. With ``names_once``, a part is named on its first row."""
    columns = [Column("Part"), Column("Description", "wrap", is_detail=True), Column("At stake", "money")]
    rows: list[list[Entry]] = []
    for part in parts:
        for place, offer in enumerate(part.offers):
            names = ["", ""] if place and names_once else [part.id, part.description]
            rows.append([*names, None if place else part.at_stake or None, *_offer_row(offer, part)])
    return Listing("Offers", [*columns, *_OFFER_COLUMNS], rows, currency)


def parts_in_plan(negotiation: Negotiation) -> list[PartResult]:
    return [part for part in negotiation.parts if part.ordered]


def parts_that_could_enter(negotiation: Negotiation) -> list[PartResult]:
    others = (part for part in negotiation.parts if not part.ordered)
    return [part for part in others if any(offer.outcome != "cannot win" for offer in part.offers)]


def meanings(negotiation: Negotiation) -> Facts:
    design = "Any design is considered."
    if negotiation.gap:
        design = f"Another design counts if it saves more than {negotiation.gap * 100:g}% of the plan's cost."
    rows = [
        (
            "Price to win",
            "Below it the offer gets an order, if no other price changes. All its breaks fall by the same cut.",
        ),
        ("Wins units", "What it gets just below that price. It may be only the remainder of another supplier's packs."),
        (
            "Cut for whole line",
            "At this cut it gets all of the part, as far as its stock goes. Only large lines have it.",
        ),
        (
            "Walking away",
            "The best plan without the supplier's quote, less today's plan. "
            "Prepaid support that goes with it leaves capex, but stays in the TCO.",
        ),
        ("Solved again", f"The figures count breaks, packs, stock, fees, discounts and running costs. {design}"),
    ]
    shown = {part.id for part in (*parts_in_plan(negotiation), *parts_that_could_enter(negotiation))}
    if hopeless := [part.id for part in negotiation.parts if part.id not in shown]:
        rows.append(("No price wins", f"The plan would not take {phrases.first_few(hopeless)} at any price."))
    return Facts(rows, "How to read this")
