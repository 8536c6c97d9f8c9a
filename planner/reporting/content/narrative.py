"""The sentences about a plan that the terminal, the workbook and the page share."""

from collections.abc import Iterator

from planner import phrases
from planner.results.design import Design, Tier
from planner.results.plan import OUT_OF_TIME, LimitUse, Plan, Rival, gpus_of, solved
from planner.results.views import FabricView

OBJECTIVE_NAMES = {
    "tco": "total cost of ownership",
    "capex": "capex",
    "power": "network power",
    "switches": "switch count",
    "delivered": "cost with idle GPU time",
}


def objective_amount(amount: float, objective: str, currency: str) -> str:
    amounts = {"power": phrases.power(amount), "switches": f"{amount:,.0f}"}
    return amounts.get(objective, phrases.money(amount, currency))


def proof(plan: Plan) -> str:
    goal, solver = OBJECTIVE_NAMES[plan.scenario.objective], {"highs": "HiGHS", "scip": "SCIP"}[plan.solver.name]
    if plan.status == "optimal":
        return f"Proven the least {goal} of all designs considered ({solver}), and verified link by link."
    return f"Stopped at the time limit, within {plan.solver.gap or 0:.4%} of the least {goal} ({solver}). Verified link by link."


def ports(tier: Tier) -> str:
    down = f"{tier.downlinks} x {phrases.speed(tier.port_gbps)} down"
    return down + (f", {tier.uplinks} x {phrases.speed(tier.uplink_gbps)} up" if tier.uplink_gbps else "")


def ratio(tier: Tier) -> str:
    return "" if tier.oversubscription is None else f"{tier.oversubscription:.3g}:1"


def system_line(plan: Plan) -> str:
    design = solved(plan)[0]
    system, nic = plan.parts.systems[design.system], plan.parts.nics[design.nic]
    source = "included" if system.nics_included else "bought with the network"
    units = gpus_of(plan) // system.gpus_per_node // system.nodes_per_unit
    return f"{units:,} x {system.name}; each node has {system.nics_per_node} x {nic.name} ({source})."


def headline(plan: Plan) -> str:
    design = solved(plan)[0]
    sites = len(plan.scenario.sites)
    return f"{gpus_of(plan):,} GPUs on {sites} sites. At {design.site}: {design.sentence}" if sites else design.sentence


def shape_facts(view: FabricView) -> dict[str, str | int]:
    design, layout = view.design, view.layout
    system = view.parts.systems[design.system]
    facts: dict[str, str | int] = {
        "Technology": design.technology_name,
        **({"GPUs": design.gpus, "Nodes": design.nodes} if design.is_back_end else {"Hosts": design.nodes}),
        "Rails": design.rails,
        "Planes": design.planes,
        "Groups": design.groups,
        "Nodes in a full group": design.nodes_per_group,
        "Rails on a leaf": design.rails_per_leaf,
        "Leaves stand": design.leaf_placement.replace("-", " "),
        "Node to leaf links": design.node_leaf_links,
    }
    facts |= _upper_facts(design)
    if design.is_back_end:
        facts["Racks"] = f"{len(layout.racks):,} in {phrases.count(len({rack.row for rack in layout.racks}), 'row')}"
    if system.scale_up and system.scale_up_gpus:
        facts["Scale-up fabric (comes with the system)"] = (
            f"{system.scale_up}, {phrases.count(system.scale_up_gpus, 'GPU')}"
        )
    if design.manager_seat:
        facts["Fabric manager's port"] = design.manager_seat.replace("-", " ")
    return facts


def _upper_facts(design: Design) -> dict[str, str | int]:
    facts: dict[str, str | int] = {}
    if design.tiers > 1:
        facts["Links from each leaf to each spine"] = design.links_per_leaf_and_spine
        facts["Leaf to spine links"] = design.leaf_spine_links
    if design.tiers > 2:
        facts["Pods"] = design.pods
        facts["Groups in a full pod"] = design.groups_per_pod
        facts["Spines in a pod, per plane"] = design.spines_per_pod
        facts["Spines in a set"] = design.spines_per_set
        facts["Cores for each set"] = design.cores_per_set
        facts["Links from each spine to each of its cores"] = design.links_per_spine_and_core
        facts["Spine to core links"] = design.spine_core_links
    return facts


def too_close(lead: float, uncertainty: float, currency: str) -> str:
    if abs(lead) >= uncertainty:
        return ""
    return f"Too close to call: unquoted prices could move this gap by {phrases.short_money(uncertainty, currency)}. Get quotes for both."


def rival_verdict(plan: Plan, rival: Rival) -> str:
    totals, currency = solved(plan)[1], plan.scenario.finance.currency
    if rival.tco is None or rival.capex is None or rival.network_power_w is None:
        return rival.note if rival.note == OUT_OF_TIME else f"None. {rival.note}"
    extra = rival.tco - totals.tco
    verdict = (
        f"{rival.design}: {phrases.money(extra, currency, signed=True)} TCO ({extra / (totals.tco or 1):+.1%}), "
        f"{phrases.money(rival.capex - totals.capex, currency, signed=True)} capex, "
        f"{phrases.power(rival.network_power_w - totals.network_power_w, signed=True)}."
    )
    if rival.idle_cost is not None and totals.idle_cost is not None:
        idle = rival.idle_cost - totals.idle_cost
        if round(idle):
            more, in_all = (phrases.money(amount, currency, signed=True) for amount in (idle, extra + idle))
            verdict += f" Idle GPU time: {more}, so {in_all} in all."
        extra += idle * (plan.scenario.objective == "delivered")
    is_the_same = rival.kind == "objective" and abs(rival.tco - totals.tco) < 0.5
    return (
        "This design also has the least TCO."
        if is_the_same
        else f"{verdict} {too_close(extra, rival.uncertainty or 0, currency)}".strip()
    )


def limit_verdict(plan: Plan, use: LimitUse) -> str:
    currency, objective = plan.scenario.finance.currency, plan.scenario.objective
    amounts = [
        phrases.money(each, currency) if use.key == "limits.capex" else phrases.power(each)
        for each in (use.used, use.limit)
        if each is not None
    ]
    uses = f"Uses {' of '.join(amounts)}. " if amounts else ""
    if not use.cost:
        return uses + ("The time limit passed before its cost was found." if use.cost is None else "It does not bind.")
    return f"{uses}It binds, and adds {objective_amount(use.cost, objective, currency)} to the {OBJECTIVE_NAMES[objective]}."


def reasons_why(plan: Plan) -> Iterator[tuple[str, str]]:
    """The rivals and the limits, each with a label."""
    yield from ((rival.label, rival_verdict(plan, rival)) for rival in plan.rivals)
    yield from ((use.key, limit_verdict(plan, use)) for use in plan.limits)
