"""What the reports say of a plan's other networks, its sites, its phases and what it delivers."""

from collections.abc import Iterator

from planner import phrases
from planner.reporting.content import tables
from planner.reporting.content.listing import Column, Entry, Listing
from planner.results.design import Design
from planner.results.plan import Plan, designs_of, solved
from planner.results.site_links import added_latency_us, joined_sites


def is_phased(plan: Plan) -> bool:
    return len(plan.scenario.cluster.phases) > 1


def asks_about_delivery(plan: Plan) -> bool:
    limits = plan.scenario.limits
    return any((plan.scenario.workload.kind, limits.latency, limits.bandwidth_after_spine_failure, plan.scenario.sites))


def fabrics(plan: Plan) -> Listing:
    sums = tables.by_fabric(plan).reindex([design.name for design in designs_of(plan)], fill_value=0.0)
    rows: list[list[Entry]] = [
        [design.name, capex, tco, watts / 1000, design.sentence]
        for design, (capex, watts, tco) in zip(designs_of(plan), sums.to_numpy().tolist(), strict=True)
    ]
    columns = [
        Column("Fabric"),
        Column("Capex", "money"),
        Column("TCO", "money"),
        Column("kW", "decimal"),
        Column("Design", "wrap"),
    ]
    return Listing("Fabrics", columns, rows, plan.scenario.finance.currency)


def phases(plan: Plan) -> Listing:
    """Counts are what stands in the back end by then. Capex and moves are the phase's own, over all fabrics."""
    design, _, layout = solved(plan)
    sums, rows = tables.by_phase(plan), list[list[Entry]]()
    movers = {service.id for service in plan.parts.services.values() if "move" in service.installs}
    figures = zip(
        plan.scenario.cluster.phases, [*layout.earlier, design], sums["capex"], sums["watts"].cumsum(), strict=True
    )
    for number, (phase, built, capex, watts) in enumerate(figures, 1):
        moves = max(
            (
                sum(line.installed for line in plan.lines if (line.id, line.phase) == (mover, number))
                for mover in movers
            ),
            default=0,
        )
        rows.append(
            [str(number), phase.year, built.gpus, built.leaves, built.spines, built.cores, moves, capex, watts / 1000]
        )
    counts = (Column(heading, "count") for heading in ("Year", "GPUs", "Leaves", "Spines", "Cores", "Links moved"))
    columns = [Column("Phase"), *counts, Column("Capex", "money"), Column("Network kW", "decimal")]
    return Listing("Phases", columns, rows, plan.scenario.finance.currency)


def listings(plan: Plan) -> list[Listing]:
    return [*([fabrics(plan)] if plan.other_fabrics else []), *([phases(plan)] if is_phased(plan) else [])]


def growth_facts(plan: Plan) -> Iterator[tuple[str, str]]:
    if not plan.growth:
        return
    currency, day_one = plan.scenario.finance.currency, sum(line.total_price for line in plan.lines if line.phase == 1)
    for label, other, noun in (
        ("Day-one saving", plan.growth.all_at_once, "the best plan that buys it all at once"),
        ("Premium for growth", plan.growth.cannot_grow, "the best plan that cannot grow"),
    ):
        if other is not None:
            gap, side = phrases.money(abs(day_one - other), currency), "more" if day_one > other else "less"
            amounts = f"{phrases.money(day_one, currency)} against {phrases.money(other, currency)}"
            yield label, f"The first phase costs {gap} {side} than {noun} ({amounts})."


def site_facts(plan: Plan) -> Iterator[tuple[str, str]]:
    if not (sites := joined_sites(plan)):
        return
    (first, kind), distance = sites[0], plan.scenario.scale_across.distance or 0.0
    links = sum(sum(own.cages) for _, own in sites) * kind.links_per_cage * first.planes // 2
    optic = plan.parts.modules[kind.module].description if kind.module else plan.parts.cables[kind.cable].description
    way = f"{distance / 1000:g} km" if distance >= 1000 else f"{distance:g} m"
    yield (
        "Between sites",
        f"{links:,} x {phrases.speed(kind.gbps)} over {way} of {'leased' if kind.leased else 'own'} fibre ({optic}).",
    )
    ups = [design.delivered.latency_up_us for design, _ in sites if design.delivered]
    worst = (
        f", for {sum(sorted(filter(None, ups))[-2:]) + added_latency_us(plan):,.1f} us from GPU to GPU"
        if all(ups)
        else ""
    )
    yield "Added latency", f"{added_latency_us(plan):,.1f} us one way{worst}."


def delivered_facts(design: Design, currency: str) -> dict[str, str]:
    if not (given := design.delivered):
        return {}
    facts = {
        "Worst-case latency": "unknown"
        if given.latency_us is None
        else f"{given.latency_us:,.2f} us one way, in switches and cables",
        "Bisection bandwidth": f"{given.bisection_gbps / 1000:,.1f} Tb/s",
        "Effective bandwidth": f"{given.effective_gbps_per_gpu:,.0f} Gb/s a GPU, at {given.terms}",
    }
    if design.tiers > 1:
        facts["After a spine fails"] = (
            f"{given.gbps_per_gpu_after_spine_failure:,.0f} of {design.gbps_per_gpu:,.0f} Gb/s a GPU"
        )
    if given.idle_share is not None:
        facts["Idle GPU time"] = f"{given.idle_share:.1%}, worth {phrases.money(given.idle_cost or 0, currency)}"
    return facts


def delivery_facts(plan: Plan) -> Iterator[tuple[str, str]]:
    """For each back end, under its site's name if it has one."""
    for design in designs_of(plan):
        for label, text in delivered_facts(design, plan.scenario.finance.currency).items():
            yield f"{design.site}: {label.lower()}" if design.site else label, text
