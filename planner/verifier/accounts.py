"""Power and money, recounted from the bill of materials and held against the totals and the limits."""

import math
from collections.abc import Iterator

from planner.inputs.catalog.parts import typical_watts
from planner.inputs.scenario.schema import Finance
from planner.results.plan import Line, Plan, designs_of, solved


def _present_cost(finance: Finance, line: Line, yearly: float, prepaid: float, is_sold: bool) -> float:
    """The present cost of a line, worked out as in the accounts: tax falls on what each year's profit loses or gains.

    ``prepaid`` is yearly once it runs out.
    """
    price = booked = line.total_price
    present = price * (1 + _lease_premium(finance, line.year)) / (1 + finance.discount_rate) ** line.year
    paid_ahead = line.paid_years
    for year in range(line.year + 1, finance.years + 1):
        is_last = year == finance.years
        written_off = booked if is_last else min(booked, price / finance.depreciation_years, key=abs)
        booked -= written_off
        used_up = min(1.0, paid_ahead)
        paid_ahead -= used_up
        spent = yearly + prepaid * (1 - used_up) - price * finance.residual_value * is_sold * is_last
        present += (spent - finance.tax_rate * (spent + written_off)) / (1 + finance.discount_rate) ** year
    return present


def _lease_premium(finance: Finance, bought: int) -> float:
    """The loan that a lease's payments could repay after tax, less the one unit of price that the lessor lends."""
    if not (term := finance.lease.years):
        return 0.0
    rate, debt, loan = finance.lease.rate or 0.0, 1.0, 0.0
    instalment = rate / (1 - (1 + rate) ** -term) if rate else 1 / term
    for age in range(1, finance.years - bought + 1):
        interest = debt * rate
        repaid = debt if bought + age == finance.years or age >= term else instalment - interest
        debt -= repaid
        loan += (repaid + interest * (1 - finance.tax_rate)) / (
            1 + finance.cost_of_debt * (1 - finance.tax_rate)
        ) ** age
    return loan - 1


def check_totals(plan: Plan) -> Iterator[str]:
    """Checks the totals against the lines, which have been checked against the wiring."""
    totals, scenario, designs = solved(plan)[1], plan.scenario, designs_of(plan)
    finance, limits = scenario.finance, scenario.limits
    sites = {design.name: design.site for design in designs}
    years = [each.year for each in scenario.cluster.phases] or [0]
    per_watt = (finance.pue * 24 * 365 * (finance.electricity_price or 0) + 12 * finance.rack_space_price) / 1000
    at_site, watts, tco = dict.fromkeys(sites.values(), 0.0), 0.0, 0.0
    existing_watts = existing_tco = 0.0
    for line in plan.lines:
        if line.is_part:
            drawn = line.installed * (typical_watts(plan.parts.parts[line.id]) or 0)
            support, failures = finance.support_rate * line.supported, finance.failure_rate * line.wears_out
            yearly = line.ordered * line.unit_price * failures + line.owned * line.owned_value * (support + failures)
            prepaid = line.ordered * (line.unit_price * support + line.yearly_price)
            is_sold = line.id not in plan.parts.services
            tco += _present_cost(finance, line, yearly + drawn * per_watt, prepaid, is_sold)
            at_site[sites[line.fabric]] += drawn
            watts += drawn
            if line.standing:
                unit_watts = typical_watts(plan.parts.parts[line.id]) or 0
                upkeep = line.standing * (line.owned_value * (support + failures) + unit_watts * per_watt)
                unpaid = line.model_copy(update={"total_price": 0.0})
                existing_tco += _present_cost(finance, unpaid, upkeep, 0.0, is_sold=False)
                existing_watts += line.standing * unit_watts
        else:
            # Yearly support is counted with its equipment.
            tco += _present_cost(finance, line, 0.0, 0.0, is_sold=line.category == "discount" or bool(line.cancels))
        if line.year != years[line.phase - 1]:
            yield f"{line.id} is not bought in the year of its phase"
    systems_price = 0.0
    for design in (each for each in designs if each.is_back_end):
        for block in design.node_sets:
            system = plan.parts.systems[block.system]
            at_site[design.site] += block.nodes / system.nodes_per_unit * system.max_kw * 1000
            if new := block.nodes - block.standing_nodes:
                price = math.inf if system.price_usd is None else system.price_usd * finance.dollar
                systems_price += math.ceil(new / system.nodes_per_unit) * price
    site_watts, capex = sum(at_site.values()) * finance.pue, sum(line.total_price for line in plan.lines)

    recounts = {"capex": capex, "tco": tco, "network_power_w": watts, "site_power_w": site_watts}
    if totals.existing_tco is not None and totals.existing_power_w is not None:
        recounts |= {"existing_tco": existing_tco, "existing_power_w": existing_watts}
    for name, recounted in recounts.items():
        if abs(getattr(totals, name) - recounted) > 0.5:
            yield f"{name} is stated as {getattr(totals, name):,.0f}, but the recount gives {recounted:,.0f}"
    for name, used, scale in (
        ("network_power", watts, 1000),
        ("site_power", site_watts, 1000),
        ("capex", capex, 1),
        ("cluster_capex", capex + systems_price, 1),
        ("max_tiers", max(design.tiers for design in designs if design.is_back_end), 1),
    ):
        if (limit := getattr(limits, name)) is not None and used > limit * scale + 0.1:
            yield f"the plan breaks limits.{name}"
    for site in scenario.sites:
        if site.power is not None and at_site[site.name] * finance.pue > site.power * 1000 + 0.1:
            yield f"the plan breaks the power limit of {site.name}"
