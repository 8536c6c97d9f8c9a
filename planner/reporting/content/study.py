"""What the reports of a sweep, a frontier and a sensitivity study say."""

from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from planner import phrases
from planner.inputs.text.numbers import parse_number
from planner.reporting.content import narrative
from planner.reporting.content.blocks import Column, Curves, Entry, Facts, Listing, Notice, Tornado
from planner.reporting.content.scope import NETWORK_ONLY, WHOLE_CLUSTER, scope_sentence
from planner.results.plan import solved
from planner.results.points import Frontier, Point, Sensitivity, Sweep

_MOST_LINES = 8


class Study(NamedTuple):
    """``stem`` names its files."""

    stem: str
    title: str
    lead: str
    listing: Listing
    charts: list[Curves | Tornado]
    facts: Facts
    notices: list[Notice]
    scope: str = NETWORK_ONLY


def _numbers(texts: list[str]) -> list[Entry]:
    """Numbers if all are, so that a chart draws them to scale."""
    try:
        return [parse_number(text, ".") for text in texts]
    except ValueError:
        return [text or "default" for text in texts]


def _with_findings(notices: list[Notice], points: Iterable[tuple[str, Point]]) -> list[Notice]:
    findings = {name: point.findings for name, point in points if point.design}
    return narrative.gravest_first(notices + narrative.shared_notices(findings, "plan"))


def sweep_study(sweep: Sweep) -> Study:
    keys, points = len(sweep.keys), [point for _, point in sweep.points]
    settings = [_numbers([values[index] for values, _ in sweep.points]) for index in range(keys)]
    rows = []
    for *values, point in zip(*settings, points, strict=True):
        figures = point.tco, point.capex, point.cluster_capex, point.capex_per_gpu, point.kilowatts, point.switches
        rows.append([*values, *figures, point.status, " ".join(filter(None, (point.design, point.note)))])
    currencies = {point.currency for point in points if point.currency} or {sweep.scenario.finance.currency}
    money = "money" if len(currencies) == 1 else "count"
    columns = [
        *(Column(key, "number right") for key in sweep.keys),
        *(Column(heading, money) for heading in ("TCO", "Capex")),
        Column(WHOLE_CLUSTER, money, is_detail=True),
        Column("Capex per GPU", money, is_detail=True),
        Column("Network kW", "decimal"),
        Column("Switches", "count", is_detail=True),
        Column("Status", is_detail=True),
        Column("Design, or why there is none", "wrap"),
    ]
    listing = Listing("Points", columns, rows, min(currencies))

    series: dict[str, range] = {}
    for others, members in groupby(enumerate(sweep.points), lambda member: member[1][0][1:]):
        indices = [index for index, _ in members]
        if any(points[index].design for index in indices):
            name = ", ".join(f"{key} = {value}" for key, value in zip(sweep.keys[1:], others, strict=True))
            series[name] = range(indices[0], indices[-1] + 1)
    drawn = list(series.items())[:_MOST_LINES]
    charts: list[Curves | Tornado] = [
        Curves(columns[column].heading, listing, {name: (column, own) for name, own in drawn})
        for column in (keys, keys + 3, keys + 4)
        if drawn
    ]
    warnings = [f"The charts show {len(drawn)} of {len(series)} lines."] * (len(series) > len(drawn))
    warnings += ["Each row is in its own currency."] * (len(currencies) > 1)
    if missed := sum(not point.design for point in points):
        warnings.append(f"{missed} of {len(points)} points have no plan. The table says why.")
    lead = f"The best design at each of {phrases.count(len(points), 'point')} of {phrases.series(sweep.keys)}."
    named = (
        (" with ".join(f"{key} = {value or 'default'}" for key, value in zip(sweep.keys, values, strict=True)), point)
        for values, point in sweep.points
    )
    notices = _with_findings([Notice("warning", warning) for warning in warnings], named)
    scope = scope_sentence((point.cluster_capex for point in points if point.design), listing.currency)
    scope = scope if len(currencies) == 1 else f"{NETWORK_ONLY} The workbook has each point's whole cluster."
    return Study("sweep", f"{sweep.scenario.name}: sweep", lead, listing, charts, Facts([]), notices, scope)


def frontier_study(frontier: Frontier) -> Study:
    points, scenario = frontier.points, frontier.scenario
    currency, cost = scenario.finance.currency, "Capex" if scenario.objective == "capex" else "TCO"
    steps = [
        extra / saved for extra, saved in (costlier.trade_against(cheaper) for cheaper, costlier in pairwise(points))
    ]
    rows: list[list[Entry]] = [
        [
            point.kilowatts,
            point.tco,
            point.capex,
            point.cluster_capex,
            point.trade_against(points[0])[0],
            step,
            point.design,
        ]
        for point, step in zip(points, [None, *steps], strict=True)
    ]
    columns = [
        Column("Network kW", "decimal"),
        *(Column(heading, "money") for heading in ("TCO", "Capex")),
        Column(WHOLE_CLUSTER, "money", is_detail=True),
        *(Column(heading, "money") for heading in (f"Extra {cost}", "Per kW saved on the row above")),
        Column("Design", "wrap"),
    ]
    listing = Listing("The cheapest plan at each power", columns, rows, currency)
    chart = Curves(f"{cost} against network power", listing, {cost: (1 + (cost == "Capex"), range(len(rows)))})
    extra, saved = points[-1].trade_against(points[0])
    trade = f"{phrases.power(saved * 1000)} is saved for {phrases.money(extra, currency)} more {cost}"
    lead = f"From the cheapest plan to the least power, {trade}."
    if not steps:
        lead = "The cheapest plan also draws the least power."
    facts, places = Facts([]), 1 if len({round(point.kilowatts or 0, 1) for point in points}) == len(points) else 3
    if budget := scenario.limits.network_power:
        within = next((point for point in points if (point.kilowatts or 0) <= budget + 1e-5), None)
        verdict = f"The cheapest plan within it draws {within.kilowatts:,.1f} kW." if within else "No plan meets it."
        facts.rows.append((f"Budget of {phrases.power(budget * 1000)}", verdict))
    missed = [Notice("warning", point.note) for point in frontier.missed if point.note]
    notices = _with_findings(missed, ((f"{point.kilowatts:,.{places}f} kW", point) for point in points))
    scope = scope_sentence((point.cluster_capex for point in points), currency)
    return Study("frontier", f"{scenario.name}: cost against power", lead, listing, [chart], facts, notices, scope)


def sensitivity_study(found: Sensitivity) -> Study:
    plan, (design, totals, _) = found.plan, solved(found.plan)
    base, currency = plan.solver.objective or 0.0, plan.scenario.finance.currency
    rows: list[list[Entry]] = []
    flips, codes, new_findings = [], {finding.code for finding in plan.findings}, {}
    for factor, settings, (low, high) in found.swings:
        flipped = low.design != design.choice, high.design != design.choice
        changes = [
            f"At {setting}: {case.design or case.note}"
            for setting, case, differs in zip(settings, (low, high), flipped, strict=True)
            if differs
        ]
        swings = [None if case.objective is None else case.objective - base for case in (low, high)]
        rows.append([f"{factor}, {' to '.join(settings)}{' ◆' * any(flipped)}", *swings, ". ".join(changes)])
        flips.append(flipped)
        # A case of the same design repeats the plan's findings, with other amounts in them.
        for setting, case, differs in zip(settings, (low, high), flipped, strict=True):
            own = [each for each in case.findings if (each not in plan.findings if differs else each.code not in codes)]
            new_findings[f"{factor} at {setting}"] = own
    goal = narrative.OBJECTIVE_NAMES[plan.scenario.objective]
    columns = [Column("Assumption"), Column("Low case", "money"), Column("High case", "money")]
    listing = Listing(f"Change in {goal}", [*columns, Column("◆ The choice flips", "wrap")], rows, currency)
    chart = Tornado(f"Change in {goal} (◆ the choice flips)", listing, flips)
    lead = f"The best design is {design.choice}, at a {goal} of {phrases.money(base, currency)}. Every case is solved again."
    facts = Facts([(each.label, each.sentence) for each in found.break_evens] + narrative.reasons_why(plan).rows)
    title = f"{plan.scenario.name}: sensitivity"
    notices = narrative.gravest_first(narrative.plan_notices(plan) + narrative.shared_notices(new_findings, "case"))
    scope = scope_sentence([totals.cluster_capex], currency)
    return Study("sensitivity", title, lead, listing, [chart], facts, notices, scope)
