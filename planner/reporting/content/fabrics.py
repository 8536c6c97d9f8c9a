"""What the reports say of a plan's fabrics: their switches, their shape, their phases and what they deliver."""

from collections.abc import Iterator

from planner import phrases
from planner.accounting.accounts import account_of
from planner.reporting.content import extension, failures
from planner.reporting.content.blocks import Column, Entry, Facts, Listing
from planner.reporting.content.narrative import ports, ratio
from planner.results.design import Design
from planner.results.plan import WHOLE_ORDER, Plan, designs_of, solved
from planner.results.views import FabricView, fabric_views
from planner.wiring.networks import added_latency_us, joined_sites

_SUPPORT = {
    "orderable": "orderable (the parts fit and are sold)",
    "vendor-supported": "vendor-supported (each host's manufacturer lists its optics)",
    "reference": "reference (the system manufacturer's published design)",
}
_MANAGERS = {"appliance": "appliance", "host": "subnet manager on hosts", "embedded": "embedded in a switch"}


def is_phased(plan: Plan) -> bool:
    return len(plan.scenario.cluster.phases) > 1


def asks_about_delivery(plan: Plan) -> bool:
    limits = plan.scenario.limits
    return any((plan.scenario.workload.kind, limits.latency, limits.bandwidth_after_spine_failure, plan.scenario.sites))


def switches(design: Design) -> Listing:
    rows: list[list[Entry]] = []
    for name, tier in design.switches.items():
        radix = f"{tier.radix} x {phrases.speed(tier.port_gbps)}" + " a chip" * tier.shares_chassis
        model = tier.name + f" ({tier.count:,} chips in all)" * tier.shares_chassis
        rows.append([name, tier.chassis, model, radix, ports(tier, design), tier.optics, ratio(tier)])
    columns = [Column("Tier"), Column("Count", "count"), Column("Switch", "wrap"), Column("Radix", "wrap")]
    details = Column("Optics", is_detail=True), Column("Down:up", is_detail=True)
    return Listing("Switches", [*columns, Column("Ports used on a full switch", "wrap"), *details], rows)


def shape_facts(view: FabricView) -> dict[str, str | int]:
    design, racks = view.design, view.layout.racks
    system = view.parts.systems[design.system]
    # The wiring is between chips.
    with_chips = {role for role, tier in design.switches.items() if tier.shares_chassis}
    leaf, spine, core = (role + " chip" * (role in with_chips) for role in ("leaf", "spine", "core"))
    facts: dict[str, str | int] = {"Technology": design.technology_name} if design.tiers else {}
    facts |= {"GPUs": design.gpus, "Nodes": design.nodes} if design.is_back_end else {"Hosts": design.nodes}
    if design.tiers:
        facts["Rails"] = design.rails
        facts["Planes"] = design.planes
        facts["Groups"] = design.groups
        facts["Nodes in a full group"] = design.nodes_per_group
        facts[f"Rails on a {leaf}"] = design.rails_per_leaf
        facts["Leaf placement"] = design.leaf_placement.replace("-", " ")
        facts["Node to leaf links"] = design.node_leaf_links
    if design.leaf_leaf_links:
        facts[f"Links between the joined {'chips' if with_chips else 'switches'}"] = design.leaf_leaf_links
    if design.tiers > 1:
        facts[f"Links from each {leaf} to each {spine}" + ("" if design.has_alike_leaves else ", at least")] = (
            design.links_per_leaf_and_spine
        )
        facts["Leaf to spine links"] = design.leaf_spine_links
    if design.tiers > 2:
        facts["Pods"] = design.pods
        facts["Groups in a full pod"] = design.groups_per_pod
        facts[f"{spine.capitalize()}s in a pod, per plane"] = design.spines_per_pod
        if design.spines_per_set:
            facts[f"{spine.capitalize()}s in a set"] = design.spines_per_set
            facts[f"{core.capitalize()}s for each set"] = design.cores_per_set
            facts[f"Links from each {spine} to each of its {core}s"] = design.links_per_spine_and_core
        facts["Spine to core links"] = design.spine_core_links
    if design.is_back_end:
        rows = phrases.count(len({rack.row for rack in racks}), "row")
        facts["New racks" if design.before.nodes else "Racks"] = f"{len(racks):,} in {rows}" if racks else "none"
    if system.scale_up and system.scale_up_gpus and len(design.node_sets) < 2:
        domain = phrases.count(system.scale_up_gpus, "GPU")
        facts["Scale-up fabric (comes with the system)"] = f"{system.scale_up}, {domain}"
    facts |= assurance_facts(view)
    if design.manager_seat:
        facts["Fabric manager's port"] = design.manager_seat.replace("-", " ")
    return facts


def assurance_facts(view: FabricView) -> dict[str, str]:
    """The assurance facts, without those that a plan of an earlier release does not state."""
    design, parts = view.design, view.parts
    if not design.tiers:
        return {}
    manager = design.manager_kind or ("appliance" if design.manager else None)
    nics = design.nics_per_node or parts.systems[design.system].nics_per_node
    software = parts.managers.get(design.manager_software or "")
    support = design.support and _SUPPORT[design.support]
    has_unconfirmed_parts = any(line.availability == "unconfirmed" for line in view.lines)
    if design.support == "orderable" and (has_unconfirmed_parts or "unconfirmed" in view.spec.rules.include):
        support = "orderable (the parts fit; unconfirmed parts and port modes are allowed)"
    facts = {
        "NICs in a node": f"{nics} x {parts.nics[design.nic].name}" * (len(design.node_sets) < 2),
        "Support": support,
        "Fabric manager": software.name if software and software.adapter_licence else manager and _MANAGERS[manager],
        "Survives any one switch": None if design.redundant is None else "yes" if design.redundant else "no",
    }
    return {label: text for label, text in facts.items() if text} | failures.outage_facts(design)


def assurance_line(plan: Plan) -> list[str]:
    """The assurance line of the back end, if there is anything to say."""
    facts = assurance_facts(fabric_views(plan)[0])
    line = " ".join(f"{label}: {facts[label]}." for label in ("Support", "Fabric manager") if label in facts)
    return [line] if line else []


def fabrics(plan: Plan) -> Listing:
    rows: list[list[Entry]] = []
    for design in designs_of(plan):
        own = account_of(plan).having("fabric", design.name)
        rows.append([design.name, own.capex, own.tco, own.watts / 1000, design.sentence])
    if (shared := account_of(plan).having("fabric", WHOLE_ORDER)).lines:
        rows.append([WHOLE_ORDER, shared.capex, shared.tco, None, "Suppliers' fees and discounts."])
    figures = Column("Capex", "money"), Column("TCO", "money"), Column("kW", "decimal")
    columns = [Column("Fabric"), *figures, Column("Design", "wrap")]
    return Listing("Fabrics", columns, rows, plan.scenario.finance.currency)


def phases(plan: Plan) -> Listing:
    """Counts are what is installed in the back end by then. Capex and moves are the phase's own, over all fabrics."""
    (design, _, layout), whole, rows = solved(plan), account_of(plan), list[list[Entry]]()
    movers = [service.id for service in plan.parts.services.values() if "move" in service.installs]
    stages = zip(plan.scenario.cluster.phases, [*layout.earlier, design], strict=True)
    for number, (phase, built) in enumerate(stages, 1):
        own, so_far = whole.having("phase", number), whole.having("phase", *range(number + 1))
        moves = max((sum(line.installed for line in own.having("id", mover).lines) for mover in movers), default=0)
        standing = built.gpus, *map(built.chassis, ("leaf", "spine", "core"))
        rows.append([str(number), phase.year, *standing, moves, own.capex, so_far.watts / 1000])
    counts = (Column(heading, "count") for heading in ("Year", "GPUs", "Leaves", "Spines", "Cores", "Links moved"))
    columns = [Column("Phase"), *counts, Column("Capex", "money"), Column("Network kW", "decimal")]
    return Listing("Phases", columns, rows, plan.scenario.finance.currency)


def listings(plan: Plan) -> list[Listing]:
    several = [*([fabrics(plan)] if len(plan.fabrics) > 1 else []), *([phases(plan)] if is_phased(plan) else [])]
    return [*several, *extension.listings(plan)]


def growth_facts(plan: Plan) -> Iterator[tuple[str, str]]:
    yield from extension.work(plan).rows
    if not plan.growth:
        return
    currency, day_one = plan.scenario.finance.currency, account_of(plan).having("phase", 1).capex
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
    fibre = "leased" if kind.leased else "own"
    yield "Between sites", f"{links:,} x {phrases.speed(kind.gbps)} over {way} of {fibre} fibre ({optic})."
    ups = [design.delivered.latency_up_us for design, _ in sites if design.delivered]
    longest = sum(sorted(filter(None, ups))[-2:]) + added_latency_us(plan)
    worst = f", for {longest:,.1f} us from GPU to GPU" if all(ups) else ""
    yield "Added latency", f"{added_latency_us(plan):,.1f} us one way{worst}."


def delivered_facts(design: Design, currency: str) -> dict[str, str]:
    if not (given := design.delivered):
        return {}
    latency = "unknown" if given.latency_us is None else f"{given.latency_us:,.2f} us one way, in switches and cables"
    facts = {
        "Worst-case latency": latency,
        "Bisection bandwidth": f"{given.bisection_gbps / 1000:,.1f} Tb/s",
        "Effective bandwidth": f"{given.effective_gbps_per_gpu:,.0f} Gb/s a GPU, at {given.terms}",
    }
    if design.tiers > 1:
        left = given.gbps_per_gpu_after_spine_failure
        facts[f"After a spine{' chip' * design.switches['spine'].shares_chassis} fails"] = (
            f"{left:,.0f} of {design.gbps_per_gpu:,.0f} Gb/s a GPU"
        )
    if given.idle_share is not None and given.taper > given.leaf_taper:
        facts["Traffic between pods"] = f"{given.other_traffic.pod:.0%}, and {given.all_to_all.pod:.0%} of all-to-all"
    if given.idle_share is not None:
        facts["Idle GPU time"] = f"{given.idle_share:.1%}, worth {phrases.money(given.idle_cost or 0, currency)}"
    return facts


def delivery_facts(plan: Plan) -> Facts:
    """The delivery facts for each back end, under its site's name if it has one, and then for the links between them."""
    rows = [
        (f"{design.site}: {label.lower()}" if design.site else label, text)
        for design in designs_of(plan)
        for label, text in delivered_facts(design, plan.scenario.finance.currency).items()
    ]
    return Facts([*rows, *site_facts(plan)], "What it delivers")
