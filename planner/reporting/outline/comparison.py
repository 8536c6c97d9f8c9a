"""The report of a comparison."""

from collections.abc import Iterable, Iterator

from planner.accounting.comparison import Comparison
from planner.reporting.content import (
    award,
    comparison,
    fabrics,
    narrative,
)
from planner.reporting.content.blocks import (
    Facts,
    Paragraph,
)
from planner.reporting.content.comparison_decision import MOST_OPTIONS, comparison_decision
from planner.reporting.outline.report import (
    ASSUMPTIONS,
    ENGINEERING,
    ORDER,
    REASONS,
    TO_DECIDE,
    Block,
    Report,
    assembled,
    decisions,
    notes,
)
from planner.reporting.pictures import drawings
from planner.reporting.pictures.floor_plan import floor_plan
from planner.reporting.pictures.scene import Drawing
from planner.results.views import fabric_views


def comparison_report(compared: Comparison, is_brief: bool = False) -> Report:
    notices = comparison.notices(compared)
    sections: list[tuple[str, Iterable[Block]]] = [
        (ORDER, [comparison.awards(compared)]),
        (TO_DECIDE, decisions(notices)),
        (REASONS, _comparison_reasons(compared, is_brief)),
        (ENGINEERING, () if is_brief else _options_engineering(compared)),
        (ASSUMPTIONS, notes(notices, (lambda _: False) if is_brief else None)),
    ]
    return assembled(comparison_decision(compared), sections)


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
