"""The report of a negotiation."""

from collections.abc import Iterable, Iterator
from functools import partial

from planner import phrases
from planner.reporting.content import negotiation as negotiation_content
from planner.reporting.content.blocks import (
    Paragraph,
)
from planner.reporting.content.negotiation_decision import negotiation_decision
from planner.reporting.outline.report import ASSUMPTIONS, REASONS, Block, Report, assembled, decisions, notes
from planner.results.negotiation import Negotiation

_MOST_PARTS_IN_BRIEF = 8


def negotiation_report(negotiation: Negotiation, is_brief: bool = False) -> Report:
    content, decision = negotiation_content, negotiation_decision(negotiation)
    if negotiation.status == "infeasible":
        return assembled(decision, [(REASONS, map(Paragraph, negotiation.reasons))])
    notices = content.notices(negotiation)
    calls: list[Block] = [content.talking_points(negotiation), *decisions(notices)]
    sections: list[tuple[str, Iterable[Block]]] = [
        ("The calls", calls if is_brief else [content.suppliers(negotiation), *calls]),
        ("The offers", _offers(negotiation, is_brief)),
        (ASSUMPTIONS, notes(notices) if is_brief else [*notes(notices), content.meanings(negotiation)]),
    ]
    return assembled(decision, sections)


def _offers(negotiation: Negotiation, is_brief: bool) -> Iterator[Block]:
    content, bought = negotiation_content, negotiation_content.parts_in_plan(negotiation)
    if is_brief:
        largest = bought[:_MOST_PARTS_IN_BRIEF]
        yield content.offer_list(largest, negotiation.currency, names_once=True)
        if rest := len(negotiation.parts) - len(largest):
            yield Paragraph(f"The workbook has {phrases.count(rest, 'more part')}.")
        return
    by_part = partial(content.offers_by_part, currency=negotiation.currency)
    yield by_part("Offers, the most money first", bought)
    yield by_part("Parts that the plan does not buy", content.parts_that_could_enter(negotiation))
