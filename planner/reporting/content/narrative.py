"""The sentences about a plan that the terminal, the workbook and the page share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from planner import phrases
from planner.gaps import OPTIMALITY_GAP
from planner.inputs.catalog.parts import Cable
from planner.inputs.scenario.defaults import RACK_LIMITS
from planner.key_names import opening
from planner.reporting.content.alternatives import alternative_figures
from planner.reporting.content.blocks import Facts, Notice
from planner.results.design import Design, Tier
from planner.results.link_inventory import BlockDesign
from planner.results.plan import (
    NEEDS_UNCONFIRMED,
    OUT_OF_TIME,
    Finding,
    LimitUse,
    Plan,
    Severity,
    back_ends_of,
    gpus_of,
    solved,
)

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
    if not plan.lines:
        return "There is nothing to buy."
    if plan.status == "optimal":
        gap = plan.solver.gap or 0.0
        how_near = f"within {gap:.4%} of the" if gap > OPTIMALITY_GAP else "the"
        proven = f"Proven {how_near} least {goal} of all designs considered ({solver}), and verified link by link."
        if plan.scenario.standing.files:
            proven += " Those keep every device in place, and move the fewest links that leave the wiring even."
        if plan.reservations:
            proven += " All were compared with this plan's management ports and cable routes for the other networks."
        if plan.scenario.has_own_hall:
            proven += " Each design was placed in your hall by one rule, and other placements were not searched."
        return proven
    return f"Stopped at the time limit, within {plan.solver.gap or 0:.4%} of the least {goal} ({solver}). Verified link by link."


def ports(tier: Tier, design: Design) -> str:
    down, way = f"{tier.downlinks} x {phrases.speed(tier.port_gbps)} down", "across" if design.leaf_leaf_links else "up"
    return (
        down
        + (f", {tier.uplinks} x {phrases.speed(tier.uplink_gbps)} {way}" if tier.uplink_gbps else "")
        + " on each chip" * tier.shares_chassis
    )


def ratio(tier: Tier) -> str:
    return "" if tier.oversubscription is None else f"{tier.oversubscription:.3g}:1"


def cable_ends(cable: Cable) -> str:
    return f"{cable.end_a} to " + f"{cable.legs} x " * (cable.legs > 1) + cable.end_b


def system_line(plan: Plan) -> str:
    # A block states the NICs of its new nodes, so one that has any speaks for its system.
    blocks: dict[str, BlockDesign] = {}
    for block in (block for design in back_ends_of(plan) for block in design.node_sets):
        if block.system not in blocks or blocks[block.system].nodes == blocks[block.system].standing_nodes:
            blocks[block.system] = block
    return " ".join(_block_line(plan, block) for block in blocks.values())


def _block_line(plan: Plan, block: BlockDesign) -> str:
    """Counts the system's servers or racks at all sites."""
    system = plan.parts.systems[block.system]
    at_sites = [nodes for design in back_ends_of(plan) for nodes in design.node_sets if nodes.system == system.id]
    units = sum(nodes.nodes for nodes in at_sites) // system.nodes_per_unit
    new = units - sum(nodes.standing_nodes for nodes in at_sites) // system.nodes_per_unit
    if not new:
        return f"{units:,} x {system.name}, all existing."
    if not block.nic:
        return f"{units:,} x {system.name}."
    source = "included" if system.nics_included else "bought with the network"
    nics = f"{block.nics_per_node} x {plan.parts.nics[block.nic].name} ({source})"
    if new < units:
        return f"{units:,} x {system.name}, {new:,} of them new; each new node has {nics}."
    return f"{units:,} x {system.name}; each node has {nics}."


def headline(plan: Plan) -> str:
    """Of several sites, it describes the first that gets GPUs."""
    design = next((design for design in back_ends_of(plan) if design.new_gpus), solved(plan)[0])
    sites = len(plan.scenario.sites)
    return f"{gpus_of(plan):,} GPUs on {sites} sites. At {design.site}: {design.sentence}" if sites else design.sentence


def _alternative_rows(plan: Plan, is_brief: bool) -> Iterator[tuple[str, str]]:
    """The rows of the alternatives.

    In brief, a finding is one sentence, is spelt out once, and is left out if the plan has its like.
    """
    first_with, own_codes = dict[Finding, str](), {finding.code for finding in plan.findings}
    # A level of support has its long name in its sentence, and the levels go under one label.
    support_labels = iter(["Stricter support"])
    for alternative in plan.rivals:
        if alternative.tco is None:
            yield (
                alternative.label,
                alternative.note if alternative.note == OUT_OF_TIME else f"Not available. {alternative.note}",
            )
            continue
        label = next(support_labels, "") if alternative.kind == "support" else alternative.label
        sentences = [alternative_figures(plan, alternative, is_brief), alternative.note]
        for finding in (each for each in alternative.findings if not (is_brief and each.code in own_codes)):
            message = re.split(r"(?<=\.) (?=[A-Z])", finding.message)[0] if is_brief else finding.message
            if is_brief and first_with.setdefault(finding, alternative.label) != alternative.label:
                message = f"as for {first_with[finding]}."
            sentences.append(f"With this alternative: {message}")
        yield label, " ".join(dict.fromkeys(filter(None, sentences)))


def limit_verdict(plan: Plan, use: LimitUse) -> str:
    currency, objective = plan.scenario.finance.currency, plan.scenario.objective
    if use.key.removeprefix("site.") in RACK_LIMITS:
        cost = objective_amount(use.cost or 0.0, objective, currency)
        verdict = f"The default limits on racks bind, and add {cost} to the {OBJECTIVE_NAMES[objective]}."
        needs = phrases.series(f"{key}: {value}" for key, value in use.needs.items())
        return f"{verdict} The better plan's fullest racks need {needs}." if needs else verdict
    amounts = [
        phrases.money(each, currency) if use.key.endswith("capex") else phrases.power(each)
        for each in (use.used, use.limit)
        if each is not None
    ]
    uses = f"Uses {' of '.join(amounts)}. " if amounts else ""
    if not use.cost:
        return uses + ("The time limit passed before its cost was found." if use.cost is None else "It does not bind.")
    return f"{uses}It binds, and adds {objective_amount(use.cost, objective, currency)} to the {OBJECTIVE_NAMES[objective]}."


def gravest_first(notices: list[Notice]) -> list[Notice]:
    return sorted(notices, key=lambda notice: get_args(Severity).index(notice.severity))


def _notice(finding: Finding, whose: str = "") -> Notice:
    return Notice(finding.severity, whose + finding.message, leads=finding.code == NEEDS_UNCONFIRMED)


def plan_notices(plan: Plan) -> list[Notice]:
    return gravest_first(list(map(_notice, plan.findings)))


def shared_notices(findings: Mapping[str, Iterable[Finding]], noun: str) -> list[Notice]:
    """Each finding once, after the names of the plans that have it. ``noun`` is what one of those plans is."""
    holders: dict[Finding, list[str]] = defaultdict(list)
    for name, own in findings.items():
        for finding in dict.fromkeys(own):
            holders[finding].append(name)
    return [
        _notice(finding, f"For {f'every {noun}' if 1 < len(names) == len(findings) else phrases.first_few(names, 7)}: ")
        for finding, names in holders.items()
    ]


def leading_and_rest(notices: list[Notice]) -> tuple[list[Notice], list[Notice]]:
    return [each for each in notices if each.leads], [each for each in notices if not each.leads]


def limit_costs(plan: Plan) -> Facts:
    return Facts([(opening(use.key), limit_verdict(plan, use)) for use in plan.limits])


def reasons_why(plan: Plan, is_brief: bool = False) -> Facts:
    return Facts([*_alternative_rows(plan, is_brief), *limit_costs(plan).rows], "Why this design")
