"""What a buyer should know about a plan before ordering it."""

from collections.abc import Iterator

from planner import phrases
from planner.families.space import DesignSpace
from planner.inputs.catalog.parts import NOT_GOODS
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.fabrics import staffing_id
from planner.inputs.scenario.schema import Scenario
from planner.results.award import schedule
from planner.results.design import Design
from planner.results.plan import Line


def cautions(design: Design, lines: tuple[Line, ...], space: DesignSpace) -> Iterator[str]:
    scenario, catalog = space.scenario, space.catalog
    where = f" of {design.name}" if design.site or not design.is_back_end else ""
    switches = [catalog.switches[model] for model in dict.fromkeys(tier.model for tier in design.switches.values())]
    if design.gpus != scenario.cluster.gpus:
        unit = "racks" if space.hardware.system.nodes_per_rack else "nodes"
        yield f"{scenario.cluster.gpus:,} GPUs were rounded up to {design.gpus:,}, to make whole {unit}."
    if design.manager_seat == "none":
        smaller = "" if space.hardware.system.nodes_per_rack else "give up one node, or "
        smaller = "" if design.manager_group < design.groups - 1 else smaller
        yield (
            f"No leaf{where} has a free port for the fabric manager. Its parts are costed, but it cannot be plugged in: "
            f"{smaller}set fabric.spare_leaf_ports."
        )
    if design.manager is None and all(switch.subnet_manager is False for switch in switches):
        yield "These switches have no subnet manager of their own and none is bought, so one must run on a server."

    if scenario.fabric.rail_only:
        system = space.hardware.system
        yield (
            f"Rail-only: no link joins the rails, so traffic between them crosses {system.scale_up or 'the scale-up fabric'} "
            "first. All-to-all traffic is slower, a failed rail cannot be routed round in the network, and the "
            "collectives library must support it."
        )
    if scenario.limits.bandwidth_after_spine_failure and design.tiers == 1:
        yield "This design meets limits.bandwidth_after_spine_failure by having no spine. A switch that fails takes its whole plane."
    staffed = {line.id for line in lines if line.category == "staffing"}
    if design.technology in scenario.finance.staffing and staffing_id(design.technology) not in staffed:
        yield f"{design.name} is {design.technology_name}, but finance.staffing is counted only for the back end's technology."
    if not design.is_back_end:
        yield "Cables of the other networks are sized to allowances, not to the floor plan. Survey their routes before you order."
    lines = tuple({line.id: line for line in lines}.values())
    parts = [catalog.parts[line.id] for line in lines if line.category in ("switch", "nic", "transceiver")]
    if guessed := [part.id for part in parts if "form_factor" in part.estimated_fields and not part.part_number]:
        yield f"No maker's product was confirmed for {phrases.series(guessed)}. Check with a supplier that it can be had."
    if guessed := [part.id for part in parts if "base_w" in part.estimated_fields]:
        yield f"The typical power of {phrases.series(guessed)} is an estimate."
    if old := [f"{line.id} ({status})" for line in lines if (status := catalog.parts[line.id].status) != "current"]:
        yield f"Not every part can be ordered today: {', '.join(old)}."
    if blank := [part.id for part in parts if getattr(part, "max_w", 0) is None]:
        yield f"The maximum power of {phrases.series(blank)} is unknown, so racks and nameplate power use the typical figure."
    if unknown := [part for part, why in space.hardware.not_offered.items() if why.endswith("is unknown")]:
        yield f"Left out for want of a price or a wattage: {', '.join(unknown)}."


def order_cautions(lines: tuple[Line, ...], scenario: Scenario, catalog: Catalog, quotes: Quotes) -> Iterator[str]:
    purchasing, goods = (
        scenario.purchasing,
        [line for line in lines if line.ordered and line.category not in NOT_GOODS],
    )
    for report in quotes.reports:
        if not report.matched:
            yield f"No line of {report.file} gave a price for a catalog part."
    if quotes.offers and (unquoted := [line for line in goods if line.price_evidence != "quoted"]):
        spend = phrases.money(sum(line.total_price for line in unquoted), scenario.finance.currency)
        yield (
            f"No quote covers {phrases.first_few(line.id for line in unquoted)} ({spend}), so built-in prices stand in. "
            "Ask for quotes, or set purchasing.quoted_only."
        )
    hardware = [line for line in goods if line.category != "licence"]
    if scenario.limits.lead_time is not None and (
        unknown := [line for line in hardware if line.lead_time_weeks is None]
    ):
        yield f"The lead time of {phrases.first_few(line.id for line in unknown)} is unknown, so it may break limits.lead_time."
    timing, today = schedule(lines, purchasing.need_by), purchasing.order_date
    if timing and timing.order_by and today and timing.order_by < today:
        yield (
            f"An order on {today} comes too late for {purchasing.need_by}: {timing.line.id} takes "
            f"{timing.weeks:.3g} weeks. Set limits.lead_time to plan with quicker parts."
        )
    elif (
        timing
        and timing.order_by
        and (lapsing := [line for line in goods if "" < line.valid_until < str(timing.order_by)])
    ):
        first = min(lapsing, key=lambda line: line.valid_until)
        yield f"The quote from {first.supplier} ends on {first.valid_until}, before the latest order date."
    used = {line.id for line in lines if line.owned}
    idle = [part for part, units in purchasing.owned.items() if units and part not in used]
    if barred := [part for part in idle if catalog.parts[part].status not in ("current", *scenario.fabric.include)]:
        yield f"These owned parts are not current, so they compete only through fabric.include: {phrases.first_few(barred)}."
    if unused := [part for part in idle if part not in barred]:
        yield f"The best plan has no use for these owned parts: {phrases.first_few(unused)}."
    if extra := [f"{line.surplus:,} x {line.id}" for line in lines if line.surplus >= line.pack_size]:
        yield f"To reach a price break, a minimum order or a second source, the order has more than is needed: {phrases.first_few(extra)}."
