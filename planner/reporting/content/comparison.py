"""What the terminal and the page say of a comparison."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from planner import phrases
from planner.reporting.content import award as award_view
from planner.reporting.content import fabrics as fabric_view
from planner.reporting.content import narrative, tables
from planner.reporting.content.listing import Column, Entry, Listing
from planner.reporting.html.page import Page
from planner.reporting.pictures import charts, drawings
from planner.results.comparison import Comparison, Option
from planner.results.plan import solved
from planner.results.views import fabric_views


def verdict(comparison: Comparison) -> str:
    if not comparison.options:
        return "No option has a plan."
    winner, *others = comparison.ranking
    if not others:
        return f"{winner.name} is the only option with a plan."
    lead, goal = comparison.score(others[0]) - comparison.score(winner), narrative.OBJECTIVE_NAMES[comparison.objective]
    if lead < 0.005:
        return f"{winner.name} and {others[0].name} are level on {goal}."
    amount = narrative.objective_amount(lead, comparison.objective, comparison.currency)
    return f"{winner.name} has the least {goal}: {amount} ({lead / comparison.score(others[0]):.1%}) below {others[0].name}."


def cautions(comparison: Comparison) -> Iterator[str]:
    yield from comparison.flags()
    cost = comparison.score if comparison.objective == "delivered" else comparison.tco
    close = [
        f"{option.name} ({phrases.short_money(spread, comparison.currency)})"
        for option in comparison.ranking[1:]
        if abs(cost(option) - cost(comparison.winner)) < (spread := comparison.uncertainty(option))
    ]
    if close:
        yield (
            f"Too close to call: the lead of {comparison.winner.name} is smaller than what unquoted prices could move "
            f"against {phrases.series(close)}. Get quotes before you choose."
        )


def findings(comparison: Comparison) -> list[tuple[str, str]]:
    awards = [
        (each.name, award_view.award_sentence(each.plan))
        for each in comparison.ranking
        if award_view.has_award(each.plan)
    ]
    return [*awards, *((each.label, each.sentence) for each in comparison.break_evens)]


def overview(comparison: Comparison) -> Listing:
    rows: list[list[Entry]] = []
    with_idle = any(comparison.idle_cost(option) is not None for option in comparison.options)
    for entry in comparison.ranking:
        (design, totals, _), tco = solved(entry.plan), comparison.tco(entry)
        capex, extra = totals.capex * comparison.exchange_rate(entry), tco - comparison.tco(comparison.winner)
        idle = comparison.idle_cost(entry)
        amounts = [tco, extra, *([idle, None if idle is None else tco + idle] if with_idle else []), capex]
        rows.append([entry.name, *amounts, totals.network_power_w / 1000, totals.estimated_share, design.choice])
    money = ["TCO", "Extra TCO", *(["Idle GPU time", "With idle time"] if with_idle else []), "Capex"]
    rows += [[entry.name, *[None] * (len(money) + 2), entry.reason] for entry in comparison.excluded]
    columns = [
        Column("Option"),
        *(Column(heading, "money") for heading in money),
        Column("Network kW", "decimal"),
        Column("Estimated", "percent"),
        Column("Design, or why there is none", "wrap"),
    ]
    return Listing("Options", columns, rows, comparison.currency if comparison.options else "USD")


def beyond_cost(comparison: Comparison) -> Listing | None:
    """What the catalog says of each technology, where the options differ in it."""
    chosen = (option.plan.parts.technologies[solved(option.plan)[0].technology] for option in comparison.ranking)
    if len(technologies := list(dict.fromkeys(chosen))) < 2:
        return None
    aspects = {
        "lock_in": "Lock-in",
        "skills": "Skills",
        "isolation": "Tenant isolation",
        "support_terms": "DGX support terms",
    }
    rows: list[list[Entry]] = [
        [label, *(getattr(each, key) for each in technologies)] for key, label in aspects.items()
    ]
    columns = [Column("Not in the figures"), *(Column(each.name, "wrap") for each in technologies)]
    return Listing("What money does not capture", columns, rows, comparison.currency)


def _bridge(comparison: Comparison, option: Option) -> dict[str, float]:
    own, best = (
        pd.Series(tables.tco_by_kind(each.plan, option.plan, comparison.winner.plan)) * comparison.exchange_rate(each)
        for each in (option, comparison.winner)
    )
    return tables.labelled(own - best)


def parts_compared(comparison: Comparison) -> dict[str, str]:
    """Every part that some option buys, with its description, by kind."""
    lines = [line for option in comparison.ranking for line in option.plan.lines]
    lines.sort(key=lambda line: list(tables.KINDS).index(line.category))
    return {line.id: line.description for line in lines}


def _bom_differences(comparison: Comparison) -> Listing:
    ordered = [option.plan.bom.groupby("id")["ordered"].sum() for option in comparison.ranking]
    rows: list[list[Entry]] = [
        [description, *(int(each.get(part, 0)) for each in ordered)]
        for part, description in parts_compared(comparison).items()
    ]
    columns = [Column("Part"), *(Column(option.name, "count") for option in comparison.ranking)]
    differing = [row for row in rows if len(set(row[1:])) > 1]
    return Listing("Units ordered, where the options differ", columns, differing, comparison.currency)


def comparison_page(comparison: Comparison) -> Page:
    page, short = (
        Page(comparison.title, verdict(comparison)),
        partial(phrases.short_money, currency=comparison.currency),
    )
    page.warnings(cautions(comparison))
    page.listing(overview(comparison))
    if comparison.break_evens:
        page.heading("Break-even")
        page.table((), [(each.label, each.sentence) for each in comparison.break_evens])
    if beyond := beyond_cost(comparison):
        page.listing(beyond)
    winner, *others = comparison.ranking
    if others:
        page.heading("Where the difference comes from")
        page.pictures(
            *(charts.bars(f"{each.name} less {winner.name}", _bridge(comparison, each), short) for each in others)
        )
    page.heading("Cumulative cost, at present value")
    series = {
        option.name: [
            (year, cost * comparison.exchange_rate(option))
            for year, cost in enumerate(tables.cumulative_cost(option.plan))
        ]
        for option in comparison.ranking
    }
    years = range(max(map(len, series.values())))
    page.pictures(charts.lines("Cumulative cost", series, ("Year", "{:g}".format), short, years), captions=False)
    if others:
        page.listing(_bom_differences(comparison))
    for option in comparison.ranking:
        page.heading(option.name)
        page.text(narrative.headline(option.plan))
        for listing in fabric_view.listings(option.plan):
            page.table(listing.headings, listing.texts(), listing.numeric)
        page.table((), [*fabric_view.delivery_facts(option.plan), *fabric_view.site_facts(option.plan)])
        if facts := award_view.order_facts(option.plan):
            page.table((), facts.items())
        page.warnings(option.plan.warnings)
        back_end = fabric_views(option.plan)[0]
        page.pictures(drawings.topology(back_end), captions=False)
        page.pictures(drawings.floor_plan(back_end), captions=False)
    return page
