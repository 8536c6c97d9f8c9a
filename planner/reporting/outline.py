"""What each report holds, and in what order. The terminal shows it in brief, and the page in full."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from planner import phrases
from planner.accounting.comparison import Comparison
from planner.reporting.content import (
    assumptions,
    award,
    bill,
    change,
    comparison,
    costs,
    fabrics,
    failures,
    financing,
    narrative,
    quotes,
    sizing,
)
from planner.reporting.content import audit as audit_content
from planner.reporting.content import diff as diff_content
from planner.reporting.content import negotiation as negotiation_content
from planner.reporting.content.audit_decision import audit_decision, levelling_decision
from planner.reporting.content.blocks import (
    Bars,
    Bridge,
    Curves,
    Facts,
    Highlights,
    Listing,
    Notice,
    Paragraph,
    Tornado,
)
from planner.reporting.content.comparison_decision import MOST_OPTIONS, comparison_decision
from planner.reporting.content.decision import Decision
from planner.reporting.content.diff_decision import diff_decision
from planner.reporting.content.negotiation_decision import negotiation_decision
from planner.reporting.content.plan_decision import plan_decision
from planner.reporting.content.price_range import range_facts
from planner.reporting.pictures import drawings
from planner.reporting.pictures.floor_plan import floor_plan
from planner.reporting.pictures.scene import Drawing, Scene
from planner.results.audit import Audit, Levelling
from planner.results.diff import Diff
from planner.results.negotiation import Negotiation
from planner.results.plan import Plan, solved
from planner.results.views import fabric_views

Block = Paragraph | Notice | Facts | Highlights | Listing | Bars | Bridge | Curves | Tornado | Drawing | Scene

ORDER, REASONS, ENGINEERING, ASSUMPTIONS = "The order", "The reasons", "The engineering", "The assumptions"
TO_DECIDE = "To decide"
# These assumptions are about what the user gave, so even a brief report has them.
_OF_THE_INPUTS = "gpus-rounded", "gpus-replaced", "owned-parts-unused", "no-back-end", "structured-back-end-only"
_MOST_ROWS_IN_BRIEF = 12
_MOST_PARTS_IN_BRIEF = 8
_MOST_CHANGED_LINES = 25


class Section(NamedTuple):
    title: str
    blocks: list[Block]


class Report(NamedTuple):
    """A first page, and then the detail."""

    decision: Decision
    sections: list[Section]


def _report(decision: Decision, sections: Iterable[tuple[str, Iterable[Block]]]) -> Report:
    """Leaves out the tables that have no rows, and the sections that are then empty."""
    kept = (Section(title, [block for block in blocks if getattr(block, "rows", True)]) for title, blocks in sections)
    return Report(decision, [section for section in kept if section.blocks])


def _decisions(notices: Iterable[Notice]) -> list[Block]:
    """Errors and warnings are for the buyer to decide, apart from those that open the first page."""
    return [notice for notice in notices if notice.severity != "note" and not notice.leads]


def _notes(notices: Iterable[Notice], in_brief: Callable[[Notice], bool] | None = None) -> Iterator[Block]:
    """With ``in_brief``, gives the notes that it accepts and counts the rest."""
    notes = [notice for notice in notices if notice.severity == "note"]
    shown = list(filter(in_brief, notes))
    yield from shown
    if rest := len(notes) - len(shown):
        yield Paragraph(f"The report lists {phrases.count(rest, 'more assumption' if shown else 'assumption')}.")


def plan_report(plan: Plan, is_brief: bool = False) -> Report:
    decision = plan_decision(plan)
    if plan.status == "infeasible":
        why: list[Block] = [*map(Paragraph, plan.reasons)]
        why += (notice for notice in narrative.plan_notices(plan) if not notice.leads)
        return _report(decision, [(REASONS, why), ("The quotes", _quotes_read(plan))])
    parts = {
        ORDER: _order,
        TO_DECIDE: _to_decide,
        REASONS: _reasons,
        ENGINEERING: _engineering,
        ASSUMPTIONS: _assumptions,
    }
    return _report(decision, ((title, blocks(plan, is_brief)) for title, blocks in parts.items()))


def _quotes_read(plan: Plan) -> Iterator[Block]:
    for report in plan.quotes.reports:
        yield Paragraph(f"{report.file}  {quotes.summary(report)}")
        yield from (Paragraph(f"  {kind}: {sentence}") for kind, sentence in quotes.details(report, most=3))


def _order(plan: Plan, is_brief: bool) -> Iterator[Block]:
    figures = costs.main_figures(plan)
    yield Highlights(figures.rows[:3]) if is_brief else figures
    yield change.facts(plan)
    if is_brief:
        yield from _quotes_read(plan)
        return
    yield from award.orders(plan)
    yield award.order_facts(plan)._replace(title="Award and timing")
    yield range_facts(solved(plan)[1], plan.scenario.finance.currency)._replace(title="How sure the sum is")
    yield award.conditions(plan)
    yield from quotes.facts(plan.quotes.reports, most=20)
    yield assumptions.price_evidence(plan)
    yield bill.bill(plan)


def _to_decide(plan: Plan, is_brief: bool) -> Iterator[Block]:
    yield from _decisions(narrative.plan_notices(plan))


def _reasons(plan: Plan, is_brief: bool) -> Iterator[Block]:
    yield Paragraph(narrative.proof(plan), "good" if plan.status == "optimal" else "doubtful")
    yield sizing.facts(plan)
    yield from sizing.listings(plan)
    yield narrative.limit_costs(plan) if is_brief else narrative.reasons_why(plan)
    yield Facts(list(fabrics.growth_facts(plan)))
    if plan.lines and not is_brief:
        yield Paragraph("Cost and power", "heading")
        yield from costs.breakdowns(plan)
    yield from financing.lease_or_buy(plan)


def _engineering(plan: Plan, is_brief: bool) -> Iterator[Block]:
    yield Paragraph(narrative.headline(plan))
    yield Paragraph(narrative.system_line(plan))
    if not is_brief or fabrics.asks_about_delivery(plan):
        yield fabrics.delivery_facts(plan)
    if is_brief:
        return
    yield fabrics.switches(solved(plan)[0])
    yield from fabrics.listings(plan)
    for view in (views := fabric_views(plan)):
        name, site = view.design.name, view.design.site
        yield Paragraph(f"Topology: {name}" if len(views) > 1 else "Topology", "heading")
        yield Drawing.of(drawings.topology, view)
        yield Facts(list(fabrics.assurance_facts(view).items()))
        if view.design.is_back_end:
            yield Paragraph(f"Floor plan: {site}" if site else "Floor plan", "heading")
            yield Drawing.of(floor_plan, view, views[1:])
    yield from failures.listings(plan)


def _assumptions(plan: Plan, is_brief: bool) -> Iterator[Block]:
    notices = narrative.plan_notices(plan)
    if is_brief:
        of_the_inputs = {finding.message for finding in plan.findings if finding.code in _OF_THE_INPUTS}
        yield from _notes(notices, lambda notice: notice.message in of_the_inputs)
    else:
        yield from _notes(notices)
        yield assumptions.terms(plan)


def comparison_report(compared: Comparison, is_brief: bool = False) -> Report:
    notices = comparison.notices(compared)
    sections: list[tuple[str, Iterable[Block]]] = [
        (ORDER, [comparison.awards(compared)]),
        (TO_DECIDE, _decisions(notices)),
        (REASONS, _comparison_reasons(compared, is_brief)),
        (ENGINEERING, () if is_brief else _options_engineering(compared)),
        (ASSUMPTIONS, _notes(notices, (lambda _: False) if is_brief else None)),
    ]
    return _report(comparison_decision(compared), sections)


def _comparison_reasons(compared: Comparison, is_brief: bool) -> Iterator[Block]:
    if compared.options:
        yield Paragraph(comparison.verdict(compared))
        yield Paragraph(comparison.scope(compared))
    if is_brief and len(compared.options) <= MOST_OPTIONS:
        yield Facts(
            [(compared.label(entry.name), comparison.design_or_reason(compared, entry)) for entry in compared.excluded]
        )
    else:
        yield comparison.overview(compared)
    yield comparison.break_evens(compared)
    has_workload = any(option.plan.scenario.workload.kind for option in compared.options)
    if (has_workload or not is_brief) and (beyond := comparison.beyond_cost(compared)):
        yield beyond
    if is_brief or not compared.options:
        return
    yield comparison.likely_ranges(compared)
    if bridges := list(comparison.bridges(compared)):
        yield Paragraph("Where the difference comes from", "heading")
        yield from bridges
    yield Paragraph("Year by year", "heading")
    yield comparison.cumulative_cost(compared)
    yield comparison.bom_differences(compared)


def _options_engineering(compared: Comparison) -> Iterator[Block]:
    for rank, (name, plan) in enumerate(compared.ranking, 1):
        back_end, *beside = fabric_views(plan)
        yield Paragraph(compared.label(name), "heading", rank)
        yield Paragraph(narrative.headline(plan))
        yield from (listing._replace(title="") for listing in fabrics.listings(plan))
        assurances = list(fabrics.assurance_facts(back_end).items())
        yield Facts(assurances + fabrics.delivery_facts(plan).rows + award.order_facts(plan).rows)
        yield Drawing.of(drawings.topology, back_end)
        yield Drawing.of(floor_plan, back_end, beside)


def _audit_sections(audit: Audit) -> list[tuple[str, list[Block]]]:
    notices = audit_content.notices(audit)
    return [
        (ORDER, [Paragraph(audit_content.headline(audit))]),
        (TO_DECIDE, _decisions(notices)),
        (REASONS, [audit_content.bridge(audit)]),
        (ENGINEERING, [audit_content.designs(audit)]),
        (ASSUMPTIONS, list(_notes(notices))),
    ]


def audit_report(audit: Audit) -> Report:
    return _report(audit_decision(audit), _audit_sections(audit))


def levelling_report(levelling: Levelling) -> Report:
    ranking: list[Block] = [Paragraph(audit_content.levelling_lead(levelling)), audit_content.ranking(levelling)]
    sections = [("The ranking", ranking)]
    for audit in levelling.audits:
        sections.append((audit.file, [block for _, blocks in _audit_sections(audit) for block in blocks]))
    return _report(levelling_decision(levelling), sections)


def diff_report(diff: Diff, is_brief: bool = False) -> Report:
    lines = diff_content.lines(diff, _MOST_ROWS_IN_BRIEF if is_brief else _MOST_CHANGED_LINES)
    order: list[Block] = [Paragraph(diff_content.headline(diff)), lines]
    reasons: list[Block] = [*map(Paragraph, diff_content.explanation(diff))]
    if diff.lines and not is_brief:
        order.insert(1, diff_content.orders(diff))
        reasons += diff_content.bridge_table(diff), diff_content.bridge_chart(diff)
    inputs = diff_content.inputs(diff)
    if is_brief and (more := len(inputs.rows) - _MOST_ROWS_IN_BRIEF) > 1:
        rest = f"{more:,} more, in the workbook"
        inputs = inputs._replace(rows=[*inputs.rows[:_MOST_ROWS_IN_BRIEF], [rest, "", "", ""]])
    reasons.append(inputs)
    engineering: list[Block] = [diff_content.other_figures(diff)]
    return _report(diff_decision(diff), [(ORDER, order), (REASONS, reasons), (ENGINEERING, engineering)])


def negotiation_report(negotiation: Negotiation, is_brief: bool = False) -> Report:
    content, decision = negotiation_content, negotiation_decision(negotiation)
    if negotiation.status == "infeasible":
        return _report(decision, [(REASONS, map(Paragraph, negotiation.reasons))])
    notices = content.notices(negotiation)
    calls: list[Block] = [content.talking_points(negotiation), *_decisions(notices)]
    sections: list[tuple[str, Iterable[Block]]] = [
        ("The calls", calls if is_brief else [content.suppliers(negotiation), *calls]),
        ("The offers", _offers(negotiation, is_brief)),
        (ASSUMPTIONS, _notes(notices) if is_brief else [*_notes(notices), content.meanings(negotiation)]),
    ]
    return _report(decision, sections)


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
