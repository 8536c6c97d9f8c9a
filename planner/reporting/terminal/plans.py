"""A plan at a glance. All text goes in as ``Text``, so that a user's brackets are never read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from planner import phrases
from planner.reporting.content import award as award_view
from planner.reporting.content import comparison as comparison_view
from planner.reporting.content import fabrics as fabric_view
from planner.reporting.content import narrative
from planner.reporting.content.listing import Listing, Study
from planner.results.comparison import Comparison
from planner.results.plan import Plan, gpus_of, solved


def grid(headings: Sequence[str], rows: Iterable[Sequence[object]], numeric: Iterable[int] = ()) -> Table:
    table, right = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False), set(numeric)
    rows = list(rows)
    for index, heading in enumerate(headings):
        # A number is never folded, however narrow the screen.
        least = max((len(str(row[index])) for row in rows), default=0) if index in right else None
        table.add_column(Text(heading), justify="right" if index in right else "left", overflow="fold", min_width=least)
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    return table


def pairs(rows: Iterable[tuple[str, object]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold")
    table.add_column(overflow="fold")
    for label, value in rows:
        table.add_row(Text(label), Text(str(value)))
    return table


def show_plan(plan: Plan, console: Console) -> None:
    console.print(Text(plan.scenario.name, style="bold underline"))
    _show_quotes(plan, console)
    if plan.status == "infeasible":
        console.print(Text("Infeasible: no design meets this scenario.", style="bold red"))
        for reason in plan.reasons:
            console.print(Text(reason), soft_wrap=True)
        return
    design = solved(plan)[0]
    console.print(Text(narrative.headline(plan), style="bold"), soft_wrap=True)
    console.print(Text(narrative.system_line(plan)), end="\n\n", soft_wrap=True)
    tiers = (
        (name, f"{tier.count:,}", tier.name, f"{tier.radix} x {phrases.speed(tier.port_gbps)}", narrative.ports(tier))
        for name, tier in design.switches.items()
    )
    console.print(grid(("Tier", "Count", "Switch", "Radix", "Ports used"), tiers, numeric=[1]), "")
    for listing in fabric_view.listings(plan):
        console.print(grid(listing.headings, listing.texts(), listing.numeric), "")
    console.print(pairs((headline_figures(plan) | award_view.order_facts(plan)).items()), "")
    delivery = fabric_view.delivery_facts(plan) if fabric_view.asks_about_delivery(plan) else ()
    _show_remarks([*fabric_view.growth_facts(plan), *fabric_view.site_facts(plan), *delivery], (), console)
    _show_remarks(list(narrative.reasons_why(plan)), plan.warnings, console)
    console.print(Text(narrative.proof(plan), style="green" if plan.status == "optimal" else "yellow"))


def _show_quotes(plan: Plan, console: Console) -> None:
    for report in plan.quotes.reports:
        console.print(Text.assemble((f"{report.file}  ", "bold"), award_view.quote_summary(report)), soft_wrap=True)
        for kind, sentence in award_view.quote_details(report, most=3):
            console.print(Text(f"  {kind}: {sentence}", style="dim"), soft_wrap=True)
    if plan.quotes.reports:
        console.print()


def _show_remarks(findings: list[tuple[str, str]], warnings: Iterable[str], console: Console) -> None:
    if findings:
        console.print(pairs(findings), "")
    for warning in warnings:
        console.print(Text.assemble(("Warning: ", "bold yellow"), warning), soft_wrap=True)


def _show_listing(title: str, lead: str, listing: Listing, console: Console) -> None:
    console.print(Text(title, style="bold underline"))
    console.print(Text(lead, style="bold"), end="\n\n", soft_wrap=True)
    console.print(grid(listing.headings, listing.texts(), listing.numeric), "")


def show_study(study: Study, console: Console) -> None:
    _show_listing(study.title, study.lead, study.listing.brief(), console)
    _show_remarks(study.findings, study.warnings, console)


def show_comparison(comparison: Comparison, console: Console) -> None:
    _show_listing(comparison.title, comparison_view.verdict(comparison), comparison_view.overview(comparison), console)
    if any(option.plan.scenario.workload.kind for option in comparison.options) and (
        beyond := comparison_view.beyond_cost(comparison)
    ):
        console.print(grid(beyond.headings, beyond.texts()), "")
    _show_remarks(comparison_view.findings(comparison), comparison_view.cautions(comparison), console)


def headline_figures(plan: Plan) -> dict[str, str]:
    totals, finance = solved(plan)[1], plan.scenario.finance
    capex, per_gpu, tco = (
        phrases.money(each, finance.currency) for each in (totals.capex, totals.capex / gpus_of(plan), totals.tco)
    )
    third_party = any(line.price_applies_to == "third-party" and not line.supplier for line in plan.lines)
    return {
        "Capex": f"{capex} ({per_gpu} per GPU)",
        f"TCO, {phrases.count(finance.years, 'year')}": tco,
        "Network power": f"{phrases.power(totals.network_power_w)} typical, {phrases.power(totals.nameplate_power_w)} nameplate",
        "Site power": f"{phrases.power(totals.site_power_w)} with the nodes, at PUE {finance.pue:g}",
        "Estimates": f"{totals.estimated_share:.0%} of capex rests on estimated prices"
        + ("; optics and cables are at third-party prices" if third_party else ""),
    }
