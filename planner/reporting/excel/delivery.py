"""The Delivery sheet: from a fabric's bandwidth to idle GPU time and its cost, as live formulas."""

from planner.reporting.excel.assumptions import Rates
from planner.reporting.excel.book import Book, LiveSheet, LiveTable
from planner.reporting.excel.formula import SUMPRODUCT, Formula, total_of
from planner.results.design import Delivered, Design
from planner.results.plan import Plan, designs_of, gpus_of

_NOTE = (
    "Idle time is the share of each step that GPUs wait for the scale-out network. Its cost is shown beside the TCO, and "
    "is not cash. The workload's inputs are on the Assumptions sheet."
)


def write_delivery(book: Book, name: str, plan: Plan, discounted: LiveTable, rates: Rates) -> Formula:
    """Gives the cost of idle time over all sites."""
    if not (sheet := book.sheets.get("Delivery")):
        sheet = book.sheet("Delivery", [44, 15, 41], _NOTE, title="What the fabric delivers", landscape=False)
    sheet.currency, costs = plan.scenario.finance.currency, []
    for design in designs_of(plan):
        if design.delivered:
            sheet.heading(": ".join(filter(None, (name, design.name))))
            costs.append(_write_fabric(sheet, plan, design, design.delivered, discounted, rates))
    return total_of(costs)


def _efficiency_source(plan: Plan, design: Design) -> str:
    if design.tiers == 1 and not design.leaf_leaf_links:
        return "One switch has no paths to balance"
    if design.technology in plan.scenario.performance.efficiency:
        return "From the scenario"
    return "By routing. Defaults are second-hand: 95% adaptive (a vendor's), 60% static ECMP"


def _write_fabric(
    sheet: LiveSheet, plan: Plan, design: Design, given: Delivered, discounted: LiveTable, rates: Rates
) -> Formula:
    line, usual_gbps = sheet.labelled, plan.parts.systems[design.system].usual_gbps_per_gpu
    links = line("Link bandwidth for each GPU, Gb/s", design.gbps_per_gpu, "count")
    taper = line("Oversubscription", given.taper, "factor", "Node bandwidth over that of the narrowest stage")
    at_leaf = line("Oversubscription at the leaf", given.leaf_taper, "factor")
    efficiency = line("Efficiency", given.efficiency, "percent input", _efficiency_source(plan, design))
    line(
        "Effective bandwidth for each GPU, Gb/s",
        links * efficiency / taper,
        "decimal",
        "If all traffic crossed the top tier",
    )
    slowings = []
    for kind, crossing in (("All-to-all", given.all_to_all), ("Other traffic", given.other_traffic)):
        places = zip(("scale-up domain", "leaf", "pod"), crossing, strict=True)
        domain, leaf, pod = (line(f"{kind} that leaves the {place}", part, "percent input") for place, part in places)
        slowings.append(domain + leaf * (at_leaf - 1) + pod * (taper - at_leaf))
    slowing = rates["all_to_all_share"] * slowings[0] + (1 - rates["all_to_all_share"]) * slowings[1]
    slowing = line("Time on the fabric, against a non-blocking one", slowing, "factor")
    usual = line("The system's usual bandwidth, Gb/s", usual_gbps, "count", "The workload's share is at this")
    reduces = line("In-network reduction (1 or 0)", int(given.in_network_reduction), "count")
    rail_only = line("Rail-only (1 or 0)", int(plan.scenario.fabric.rail_only), "count")
    saved = 1 - rates["all_reduce_share"] * rates["reduction_saving"] * reduces
    slowed = 1 + rates["all_to_all_share"] * rates["rail_only_slowdown"] * rail_only
    traffic = line("Traffic, against the usual", saved * slowed, "factor")
    share = rates["communication_share"]
    waiting = line("Waiting, in usual steps", share * traffic * slowing * usual / (links * efficiency), "factor")
    idle = line("Idle GPU time", waiting / (1 - share + waiting), "percent bold")
    own = line("Share of the cluster's GPUs", design.gpus / gpus_of(plan), "percent")
    gpu_years = SUMPRODUCT(discounted.column("gpus"), discounted.column("factor"))
    hours = line("GPU-hours, discounted", gpu_years * own * rates["hours_per_year"] * rates["utilisation"], "count")
    worth = rates["gpu_hour_price"] * (1 - rates["tax_rate"]) if "tax_rate" in rates else rates["gpu_hour_price"]
    return line("Cost of idle time, at present value", idle * hours * worth, "money total")
