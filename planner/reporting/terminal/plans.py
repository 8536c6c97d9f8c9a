"""A plan, a comparison and a study at a glance."""

from rich.console import Console
from rich.text import Text

from planner.accounting.comparison import Comparison
from planner.reporting.content import award, change, comparison, costs, fabrics, financing, narrative, quotes, sizing
from planner.reporting.content.blocks import Facts, Paragraph
from planner.reporting.content.price_range import range_facts
from planner.reporting.content.study import Study
from planner.reporting.terminal.screen import show
from planner.results.plan import Plan, solved

_GAP = Paragraph("")


def show_plan(plan: Plan, console: Console) -> None:
    leading, notices = narrative.leading_and_rest(narrative.plan_notices(plan))
    show(console, *leading, Paragraph(plan.scenario.name, "heading"))
    for report in plan.quotes.reports:
        console.print(Text.assemble((f"{report.file}  ", "bold"), quotes.summary(report)), soft_wrap=True)
        for kind, sentence in quotes.details(report, most=3):
            console.print(Text(f"  {kind}: {sentence}", style="dim"), soft_wrap=True)
    if plan.quotes.reports:
        show(console, _GAP)
    if plan.status == "infeasible":
        console.print(Text("Infeasible: no design meets this scenario.", style="bold red"))
        show(console, *map(Paragraph, plan.reasons), *notices)
        return
    show(console, sizing.facts(plan), *sizing.listings(plan))
    delivery = fabrics.delivery_facts(plan).rows if fabrics.asks_about_delivery(plan) else []
    show(console, Paragraph(narrative.headline(plan), "lead"), Paragraph(narrative.system_line(plan)))
    show(console, *map(Paragraph, fabrics.assurance_line(plan)), _GAP)
    show(console, change.facts(plan))
    show(console, fabrics.switches(solved(plan)[0]), *fabrics.listings(plan))
    show(console, costs.main_figures(plan), range_facts(solved(plan)[1], plan.scenario.finance.currency))
    show(console, award.order_facts(plan), Facts([*fabrics.growth_facts(plan), *delivery]))
    show(console, *financing.lease_or_buy(plan), narrative.reasons_why(plan, is_brief=True), *notices)
    show(console, Paragraph(narrative.proof(plan), "good" if plan.status == "optimal" else "doubtful"))


def show_comparison(compared: Comparison, console: Console) -> None:
    leading, notices = narrative.leading_and_rest(comparison.notices(compared))
    show(console, *leading, Paragraph(compared.title, "heading"), Paragraph(comparison.verdict(compared), "lead"))
    if compared.options:
        show(console, Paragraph(comparison.scope(compared)))
    show(console, _GAP, comparison.overview(compared), comparison.likely_ranges(compared))
    has_workload = any(option.plan.scenario.workload.kind for option in compared.options)
    if has_workload and (beyond := comparison.beyond_cost(compared)):
        show(console, beyond)
    show(console, comparison.awards(compared), comparison.break_evens(compared), *notices)


def show_study(study: Study, console: Console) -> None:
    leading, notices = narrative.leading_and_rest(study.notices)
    show(console, *leading, Paragraph(study.title, "heading"), Paragraph(study.lead, "lead"))
    show(console, Paragraph(study.scope), _GAP, study.listing, study.facts, *notices)
