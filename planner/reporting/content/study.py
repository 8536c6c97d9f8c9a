"""What the reports of a sweep, a frontier and a sensitivity study say."""

from itertools import groupby, pairwise

from planner import phrases
from planner.inputs.text.numbers import parse_number
from planner.reporting.content import narrative
from planner.reporting.content.listing import Column, Curves, Entry, Listing, Study, Tornado
from planner.results.plan import solved
from planner.results.points import Frontier, Point, Sensitivity, Sweep

_MOST_LINES = 8


def _kilowatts(point: Point) -> float | None:
    return None if point.network_power_w is None else point.network_power_w / 1000


def _numbers(texts: list[str]) -> list[Entry]:
    """Numbers if all are, so that a chart draws them to scale."""
    try:
        return [parse_number(text, ".") for text in texts]
    except ValueError:
        return [text or "default" for text in texts]


def sweep_study(sweep: Sweep) -> Study:
    keys, points = len(sweep.keys), [point for _, point in sweep.points]
    settings = [_numbers([values[index] for values, _ in sweep.points]) for index in range(keys)]
    rows = [
        [
            *values,
            point.tco,
            point.capex,
            point.capex and point.gpus and point.capex / point.gpus,
            _kilowatts(point),
            point.switches,
            point.status,
            " ".join(filter(None, (point.design, point.note))),
        ]
        for *values, point in zip(*settings, points, strict=True)
    ]
    currencies = {point.currency for point in points if point.currency} or {sweep.scenario.finance.currency}
    money = "money" if len(currencies) == 1 else "count"
    columns = [
        *(Column(key, "number right") for key in sweep.keys),
        *(Column(heading, money) for heading in ("TCO", "Capex")),
        Column("Capex per GPU", money, is_detail=True),
        Column("Network kW", "decimal"),
        Column("Switches", "count", is_detail=True),
        Column("Status", is_detail=True),
        Column("Design, or why there is none", "wrap"),
    ]

    series: dict[str, range] = {}
    for others, members in groupby(enumerate(sweep.points), lambda member: member[1][0][1:]):
        indices = [index for index, _ in members]
        if any(points[index].design for index in indices):
            name = ", ".join(f"{key} = {value}" for key, value in zip(sweep.keys[1:], others, strict=True))
            series[name] = range(indices[0], indices[-1] + 1)
    drawn = dict(list(series.items())[:_MOST_LINES])
    warnings = [f"The charts show {len(drawn)} of {len(series)} lines."] * (len(series) > len(drawn))
    warnings += ["Each row is in its own currency."] * (len(currencies) > 1)
    if missed := sum(not point.design for point in points):
        warnings.append(f"{missed} of {len(points)} points have no plan. The table says why.")
    return Study(
        "sweep",
        f"{sweep.scenario.name}: sweep",
        f"The best design at each of {phrases.count(len(points), 'point')} of {phrases.series(sweep.keys)}.",
        Listing("Points", columns, rows, min(currencies)),
        [Curves(columns[keys + at].heading, 0, keys + at, drawn) for at in (0, 2, 3) if drawn],
        warnings=warnings,
    )


def frontier_study(frontier: Frontier) -> Study:
    points, scenario = frontier.points, frontier.scenario
    currency, cost = scenario.finance.currency, "Capex" if scenario.objective == "capex" else "TCO"
    steps = [
        ((dearer.objective or 0) - (cheaper.objective or 0)) / ((_kilowatts(cheaper) or 0) - (_kilowatts(dearer) or 0))
        for cheaper, dearer in pairwise(points)
    ]
    rows: list[list[Entry]] = [
        [
            _kilowatts(point),
            point.tco,
            point.capex,
            (point.objective or 0) - (points[0].objective or 0),
            step,
            point.design,
        ]
        for point, step in zip(points, [None, *steps], strict=True)
    ]
    columns = [
        Column("Network kW", "decimal"),
        *(Column(heading, "money") for heading in ("TCO", "Capex", f"Extra {cost}", "Per kW saved on the row above")),
        Column("Design", "wrap"),
    ]
    saved = (points[0].network_power_w or 0) - (points[-1].network_power_w or 0)
    extra = phrases.money((points[-1].objective or 0) - (points[0].objective or 0), currency)
    lead = f"From the cheapest plan to the least power, {phrases.power(saved)} is saved for {extra} more {cost}."
    findings = []
    if budget := scenario.limits.network_power:
        within = next((point for point in points if (_kilowatts(point) or 0) <= budget + 1e-5), None)
        verdict = f"The cheapest plan within it draws {_kilowatts(within):,.1f} kW." if within else "No plan meets it."
        findings.append((f"Budget of {phrases.power(budget * 1000)}", verdict))
    return Study(
        "frontier",
        f"{scenario.name}: cost against power",
        lead if len(points) > 1 else "The cheapest plan also draws the least power.",
        Listing("The cheapest plan at each power", columns, rows, currency),
        [Curves(f"{cost} against network power", 0, 1 + (cost == "Capex"), {cost: range(len(rows))})],
        findings,
        [point.note for point in (*points, *frontier.missed) if point.note],
    )


def sensitivity_study(found: Sensitivity) -> Study:
    plan, (design, _, _) = found.plan, solved(found.plan)
    base, currency = plan.solver.objective or 0.0, plan.scenario.finance.currency
    rows: list[list[Entry]] = []
    flips = []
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
    goal = narrative.OBJECTIVE_NAMES[plan.scenario.objective]
    columns = [Column("Assumption"), Column("Low case", "money"), Column("High case", "money")]
    return Study(
        "sensitivity",
        f"{plan.scenario.name}: sensitivity",
        f"The best design is {design.choice}, at a {goal} of {phrases.money(base, currency)}. Every case is solved again.",
        Listing(f"Change in {goal}", [*columns, Column("◆ The choice flips", "wrap")], rows, currency),
        [Tornado(f"Change in {goal} (◆ the choice flips)", 0, (1, 2), flips)],
        [*((each.label, each.sentence) for each in found.break_evens), *narrative.reasons_why(plan)],
    )
