"""Findings on the parts of a plan: whether they are sold, and how well they are known."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from planner import phrases
from planner.inputs.catalog.parts import Part
from planner.review.subject import Subject, finds


def _unconfirmed(plan: Subject) -> list[Part]:
    ids = dict.fromkeys(line.id for line in plan.new_lines if line.availability == "unconfirmed")
    return [plan.catalog.parts[part] for part in ids]


def in_words(parts: Iterable[Part]) -> str:
    return phrases.first_few((f"{part.name} ({part.id})" for part in parts), most=3)


@finds("part-unconfirmed", "warning")
def _part_unconfirmed(plan: Subject) -> Iterator[str]:
    if guessed := _unconfirmed(plan):
        yield f"No manufacturer is known to sell {in_words(guessed)}. Ask a supplier: a quote confirms a part."


@finds("manager-generation", "warning")
def _manager_generation(plan: Subject) -> Iterator[str]:
    for design in plan.designs:
        if manager := plan.catalog.managers.get(design.manager or ""):
            switches = (plan.catalog.switches[tier.model] for tier in design.switches.values())
            if newer := [switch for switch in switches if not manager.manages(switch)]:
                yield (
                    f"The {manager.name} is not known to manage {in_words(newer)}, which is of a newer generation. "
                    "Ask the supplier whether the fabric needs a newer appliance."
                )


@finds("nics-may-count-twice", "warning")
def _nics_may_count_twice(plan: Subject) -> Iterator[str]:
    # An alternative has no views. The question is about the servers, so it is asked once, of the plan.
    bought = defaultdict[str, float](float)
    for design in plan.designs if plan.views else ():
        for block in design.node_sets if design.is_back_end else ():
            lines = [line for line in plan.new_lines if (line.fabric, line.id) == (design.name, block.nic)]
            # Spares do not come with a server, and owned NICs are not bought again.
            units = [max(0, line.installed - line.owned) for line in lines]
            cost = sum(count * line.unit_price for count, line in zip(units, lines, strict=True))
            # Other systems may have the same NIC.
            in_new_nodes = (block.nodes - block.standing_nodes) * block.nics_per_node
            bought[block.system] += cost * min(1, in_new_nodes / sum(units)) if cost else 0.0
    for name, price in bought.items():
        system = plan.catalog.systems[name]
        if system.price_may_hold_nics and system.price_usd and price:
            amount = phrases.money(price, plan.scenario.finance.currency)
            yield (
                f"The price of the {system.name} may already include its NICs, so the whole cluster's capex may count "
                f"up to {amount} twice. Ask the server's supplier, and list NICs that come with it as owned (purchasing.owned)."
            )


@finds("part-not-current", "warning")
def _part_not_current(plan: Subject) -> Iterator[str]:
    parts = [plan.catalog.parts[part] for part in dict.fromkeys(line.id for line in plan.new_lines)]
    if old := [f"{part.name} ({part.id}, {part.status})" for part in parts if part.status != "current"]:
        yield (
            f"Not every part can be ordered today: {phrases.first_few(old)}. Have a supplier confirm delivery, or "
            "allow only current parts (fabric.include)."
        )


@finds("routing-not-adaptive", "warning")
def _routing_not_adaptive(plan: Subject) -> Iterator[str]:
    for design in (each for each in plan.designs if each.is_back_end and (each.tiers > 1 or each.leaf_leaf_links)):
        switches = [plan.catalog.switches[tier.model] for tier in design.switches.values()]
        speeds = [tier.port_gbps for tier in design.switches.values()]
        for switch in (each for each in switches if not each.routes_well(design.nic, switches, speeds)):
            nics = phrases.series((plan.catalog.nics[nic].name for nic in switch.routing_nics), "or")
            needs = [f"{switch.vendor} switches throughout", f"NICs such as the {nics}"] * bool(nics)
            needs += [f"links of {phrases.series(map(phrases.speed, switch.routing_gbps), 'or')}"] * bool(
                switch.routing_gbps
            )
            yield (
                f"The {switch.name} counts as plain ECMP here: its adaptive routing needs {phrases.series(needs)}. "
                "Accept more congestion, or choose such parts."
            )


@finds("power-estimated", "note")
def _power_estimated(plan: Subject) -> Iterator[str]:
    if guessed := [part for part in plan.devices if "base_w" in part.estimated_fields]:
        yield f"The typical power of {in_words(guessed)} is an estimate."


@finds("maximum-power-unknown", "note")
def _maximum_power_unknown(plan: Subject) -> Iterator[str]:
    if blank := [part for part in plan.devices if getattr(part, "max_w", 0) is None]:
        yield f"The maximum power of {in_words(blank)} is unknown, so racks and nameplate power use the typical figure."


@finds("parts-left-out", "note")
def _parts_left_out(plan: Subject) -> Iterator[str]:
    for reasons in plan.not_offered:
        if unknown := [part for part, why in reasons.items() if why.endswith("is unknown")]:
            yield f"These parts were not considered, as their price or wattage is missing: {', '.join(unknown)}."
