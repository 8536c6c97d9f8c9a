"""The first page of a plan, be it a new network, the largest that fits, an extension or a change."""

import math
from collections.abc import Iterator

from planner import phrases
from planner.accounting.price_risk import is_too_close
from planner.inputs.scenario.defaults import default_name
from planner.key_names import in_words
from planner.reporting.content.blocks import Column, Listing, Notice
from planner.reporting.content.costs import share_in_words
from planner.reporting.content.decision import TOO_CLOSE, Decision, Rounding, kilowatts, stamp, table, years_in_words
from planner.reporting.content.diff_decision import causes_in_words, changed_orders, more_or_less
from planner.reporting.content.price_range import chance_in_words
from planner.reporting.content.purchase import purchase_table
from planner.reporting.content.to_settle import to_settle
from planner.results.design import Design
from planner.results.plan import (
    NEEDS_UNCONFIRMED,
    OUT_OF_TIME,
    Alternative,
    Plan,
    Totals,
    back_ends_of,
    designs_of,
    gpus_of,
    new_gpus_of,
    solved,
    switches_of,
)
from planner.results.sizing import Sizing

_MOST_ALTERNATIVES = 4
# These kinds need a supplier's word before they are a choice at all.
_NOT_ON_OFFER = "unconfirmed", "estimates"
_WORTH_KNOWING = {
    "unconfirmed": "Not known to be on sale",
    "estimates": "Worth asking for quotes",
    "late": "Misses the delivery date",
    "afresh": "Before cancellation charges",
    "idle": "GPUs wait less",
    "hall": "Needs other rack positions",
    "growth": "Can be extended",
    "rails": "More traffic crosses the spines",
    "outage": "Less bandwidth between leaves",
    "redundant": "Survives any one switch failure",
    "support": "Stricter manufacturer support",
    "apart": "No job can span both",
}


def plan_decision(plan: Plan) -> Decision:
    made = stamp(plan.planner_version, prices_in_words(plan))
    if plan.status == "infeasible":
        answer = "Infeasible: no design meets this scenario."
        return Decision(_title(plan), answer, made, certainty="There is nothing to approve. The reasons follow.")
    money = rounding_of(plan)
    purchase = purchase_table(plan, money)
    context = [network_in_words(plan), _running_cost(plan, money), _missing_alternatives(plan)]
    if plan.change:
        purchase = changed_orders(plan.change, money)
        context.insert(0, causes_in_words(plan.change, money))
    alternatives = _alternatives(plan, money)
    if plan.sizing and (sizes := _other_sizes(plan.sizing)).rows:
        alternatives = sizes
    return Decision(
        title=_title(plan),
        answer=_answer(plan, money),
        stamp=made,
        alerts=list(alerts(plan)),
        verdict=_verdict(plan),
        certainty=certainty(solved(plan)[1], money),
        purchase=purchase,
        context=context,
        alternatives=alternatives,
        to_settle=to_settle(plan, money),
        is_signed=bool(plan.change.lines if plan.change else plan.lines),
    )


def rounding_of(plan: Plan) -> Rounding:
    totals = solved(plan)[1]
    return Rounding(totals.capex, plan.scenario.finance.currency, is_firm=totals.quoted_share > 1 - 1e-9)


def prices_in_words(*plans: Plan) -> str:
    suppliers = {name for plan in plans for report in plan.quotes.reports for name in report.suppliers}
    suppliers |= {order.supplier for plan in plans for order in plan.orders if order.supplier}
    return f"the quotes of {phrases.first_few(sorted(suppliers), 3)}" if suppliers else "planning prices"


def alerts(plan: Plan) -> Iterator[Notice]:
    """What limits the answer itself."""
    for finding in plan.findings:
        if finding.code == NEEDS_UNCONFIRMED:
            yield Notice(finding.severity, finding.message, leads=True)
    if plan.status == "feasible":
        message = "Not proven the best: a better plan may exist."
        if plan.solver.gap:
            most = math.ceil(plan.solver.gap * 1000) / 1000
            message = f"Not proven the best: the search ran out of time, and a plan up to {most:.1%} better may exist."
        yield Notice("warning", message, leads=True)
    if plan.sizing and not plan.sizing.proven:
        yield Notice("warning", f"Not proven the largest: up to {plan.sizing.bound_gpus:,} GPUs may fit.", leads=True)


def _title(plan: Plan) -> str:
    """A name that nobody gave is made of catalog ids, which mean nothing to the reader."""
    return "Network purchase" if plan.scenario.name == default_name(plan.scenario) else plan.scenario.name


def _answer(plan: Plan, money: Rounding) -> str:
    totals = solved(plan)[1]
    gpus = phrases.count(gpus_of(plan), "GPU")
    existing = gpus_of(plan) - new_gpus_of(plan)
    purpose = f"to extend the network from {existing:,} to {gpus}" if existing else f"for the network of {gpus}"
    if plan.change:
        capex = plan.change.capex
        if not plan.change.lines:
            return f"Nothing new to approve: the approved {money(capex.old)} still holds."
        if not round(capex.difference):
            return f"Approve changed orders for {gpus}. The total stays at {money(capex.new)}."
        step = more_or_less(plan.change, money)
        return f"Approve {step} {purpose}, which makes {money(capex.new)} in all."
    approve = f"Approve {money(totals.capex)}" if totals.quoted_share else f"Approve a budget of {money(totals.capex)}"
    if plan.sizing:
        purchase = f"{approve} for their network." if plan.lines else "They need no network."
        return f"{_what_fits(plan.sizing)} {purchase}"
    if not plan.lines:
        return f"There is nothing to buy for {gpus}."
    if len(plan.scenario.cluster.phases) > 1:
        now = sum(order.total for order in plan.orders if order.phase == 1)
        first = plan.scenario.cluster.phases[0].gpus
        return f"{approve} {purpose}, with {money(now)} now for the first {first:,}."
    return f"{approve} {purpose}."


def _what_fits(sizing: Sizing) -> str:
    fits = f"{sizing.gpus - sizing.existing_gpus:,} {'more GPUs' if sizing.existing_gpus else 'GPUs'} fit"
    names = [
        "Your hall" if limit.unit == "positions" else in_words(limit.key) for limit in sizing.limits if limit.binds
    ]
    within = phrases.series(dict.fromkeys(name[0].lower() + name[1:] for name in names))
    return f"{fits} within {within}." if within else f"{fits}."


def certainty(totals: Totals, money: Rounding) -> str:
    """How sure a sum is: its range, and how much of it suppliers have quoted."""
    if not totals.capex:
        return ""
    if totals.quoted_share > 1 - 1e-9:
        return "The sum is firm: all of it is quoted."
    quoted = "None of it is quoted yet."
    if totals.quoted_share:
        quoted = f"{share_in_words(totals.quoted_share)} of it is quoted."
    likely = totals.capex_range
    if likely is None or money(likely.p10) == money(likely.p90):
        return quoted
    return f"The total is likely to be {money(likely.p10)} to {money(likely.p90)} (8 chances in 10). {quoted}"


def _oversubscription(design: Design) -> str:
    ratio = 1.0
    for tier in design.switches.values():
        ratio *= 1.0 if design.leaf_leaf_links else tier.oversubscription or 1.0
    if design.delivered:
        ratio = design.delivered.taper
    return f"oversubscribed {ratio:.3g}:1" if ratio > 1.005 else "with no oversubscription"


def technology_in_words(plan: Plan) -> str:
    """The back end's technology, and who makes its switches."""
    design = solved(plan)[0]
    if not design.tiers:
        return "No GPU network"
    switches = (line for line in plan.lines if line.category == "switch" and line.fabric == design.name)
    manufacturers = phrases.first_few((line.vendor for line in switches if line.installed), 2)
    optics = "" if design.optics == "pluggable" else " with co-packaged optics"
    return f"{design.technology_name} on {manufacturers} switches{optics}"


def _growth_of_site(design: Design) -> str:
    if not design.before.gpus:
        return f"{design.site} is new with {design.gpus:,} GPUs"
    if not design.new_gpus:
        return f"{design.site} stays at {design.gpus:,} GPUs"
    return f"{design.site} grows from {design.before.gpus:,} to {design.gpus:,} GPUs"


def network_in_words(plan: Plan) -> str:
    design = solved(plan)[0]
    blocks = (block for back_end in back_ends_of(plan) for block in back_end.node_sets)
    systems = phrases.series(dict.fromkeys(plan.parts.systems[block.system].name for block in blocks))
    sentences = [f"The {systems} needs no switches between its GPUs."]
    if design.tiers:
        sites = f" at {len(plan.scenario.sites)} sites" if plan.scenario.sites else ""
        rails = " within each rail" if plan.scenario.fabric.rail_only else ""
        how = f"{technology_in_words(plan)}, {_oversubscription(design)}{rails}"
        sentences = [f"{how}, joins the {systems} systems{sites}."]
    if design.site and design.before.nodes:
        sentences.append(f"{phrases.series(map(_growth_of_site, back_ends_of(plan)))}.")
    others = dict.fromkeys(each.network for each in designs_of(plan) if not each.is_back_end)
    if others:
        verb = "network is" if len(others) == 1 else "networks are"
        sentences.append(f"The {phrases.series(others)} {verb} included.")
    else:
        sentences.append("Storage and management networks are not included.")
    if any(fabric.before.nodes for fabric in designs_of(plan)):
        moved = sum(fabric.work.links_moved for fabric in designs_of(plan))
        sentences.append(
            f"The work moves {phrases.count(moved, 'existing link')}." if moved else "No existing link moves."
        )
    return " ".join(sentences)


def _running_cost(plan: Plan, money: Rounding) -> str:
    totals, limit = solved(plan)[1], plan.scenario.limits.network_power
    if not plan.lines:
        return ""
    # Running costs are estimates, however firm the order is.
    about = money._replace(is_firm=False)
    power = kilowatts(totals.network_power_w)
    if limit is not None:
        power += f" of the {kilowatts(limit * 1000)} allowed"
    subject = "The network" if totals.existing_tco is None else "With what exists, the network"
    years = years_in_words(plan.scenario.finance.years)
    existing = f"Of that, {about(totals.existing_tco)} is to run what exists. " if totals.existing_tco else ""
    systems = f", at about {about(totals.systems_price)}" if totals.systems_price else ""
    return (
        f"{subject} draws {power}, and costs {about(totals.tco)} to buy and run over {years}, at present value. "
        f"{existing}The GPU systems are extra{systems}."
    )


def _is_close(plan: Plan, alternative: Alternative) -> bool:
    totals, objective = solved(plan)[1], plan.scenario.objective
    if alternative.chance_cheaper is None or not alternative.uncertainty:
        return False
    if alternative.kind in ("idle", "lease", "objective"):
        return False
    lead = 0.0
    if objective == "power":
        lead = (alternative.network_power_w or 0.0) - totals.network_power_w
    elif objective == "switches":
        lead = (alternative.switches or 0) - switches_of(plan.lines)
    return is_too_close(objective, lead, alternative.chance_cheaper)


def _name(alternative: Alternative) -> str:
    if alternative.kind == "optics":
        return f"{alternative.label.removeprefix('All ').capitalize()} optics"
    return "With unquoted parts" if alternative.kind == "estimates" else alternative.label


def _main_alternatives(plan: Plan) -> list[Alternative]:
    """The cheapest comes first. If there are too many, close calls and other technologies are kept."""
    totals = solved(plan)[1]
    priced = [each for each in plan.rivals if each.tco is not None and abs(each.tco - totals.tco) >= 0.5]
    priced.sort(key=lambda each: (not _is_close(plan, each), each.kind not in ("technology", "optics"), each.tco))
    return sorted(priced[:_MOST_ALTERNATIVES], key=lambda each: each.tco or 0.0)


def _missing_alternatives(plan: Plan) -> str:
    """Says why the table lacks a row that a reader would look for."""
    unpriced = [each for each in plan.rivals if each.tco is None]
    sentences = []
    if names := [each.label for each in unpriced if each.kind == "technology" and each.note != OUT_OF_TIME]:
        sentences.append(f"No {phrases.series(names, 'or')} design meets the same requirements.")
    if any(each.note == OUT_OF_TIME for each in unpriced):
        sentences.append("Time ran out before every alternative was priced.")
    return " ".join(sentences)


def _verdict(plan: Plan) -> str:
    close = [each for each in _main_alternatives(plan) if _is_close(plan, each) and each.kind not in _NOT_ON_OFFER]
    if not close:
        return ""
    names = phrases.series(each.label if each.kind == "technology" else f"“{_name(each)}”" for each in close)
    return f"{TOO_CLOSE}: {names} may cost less once prices are firm. Get quotes before you choose."


def _worth_knowing(plan: Plan, alternative: Alternative) -> str:
    remarks = [TOO_CLOSE] if _is_close(plan, alternative) else []
    if alternative.kind in _WORTH_KNOWING:
        remarks.append(_WORTH_KNOWING[alternative.kind])
    if alternative.unquoted and alternative.kind not in _NOT_ON_OFFER:
        remarks.append("Not fully quoted")
    if not remarks and alternative.chance_cheaper is not None and alternative.uncertainty:
        remarks.append(f"{chance_in_words(alternative.chance_cheaper).capitalize()} chance of costing less")
    return ". ".join(remarks)


def _alternatives(plan: Plan, money: Rounding) -> Listing:
    totals, about = solved(plan)[1], money._replace(is_firm=False)
    rows = [
        [
            _name(each),
            "" if each.capex is None else about(each.capex - totals.capex, signed=True),
            about((each.tco or 0.0) - totals.tco, signed=True),
            "" if each.network_power_w is None else kilowatts(each.network_power_w - totals.network_power_w, True),
            _worth_knowing(plan, each),
        ]
        for each in _main_alternatives(plan)
    ]
    figures = "To buy", f"Over {years_in_words(plan.scenario.finance.years)}", "Power"
    columns = [Column("Alternative", "wrap"), *(Column(heading, "right") for heading in figures)]
    return table("Alternatives, against this plan", [*columns, Column("Worth knowing", "wrap")], rows)


def _other_sizes(sizing: Sizing) -> Listing:
    """The sizes with other networks, where another size fits."""
    largest = sorted(
        (other for other in sizing.networks if other.gpus and other.more_gpus), key=lambda other: -other.gpus
    )
    rows = [
        [other.label, f"{other.gpus:,}", f"{other.more_gpus:+,}", "" if other.proven else "More may fit"]
        for other in largest[:_MOST_ALTERNATIVES]
    ]
    figures = Column("GPUs that fit", "right"), Column("Against this plan", "right")
    return table("Alternatives", [Column("Network", "wrap"), *figures, Column("Worth knowing", "wrap")], rows)
