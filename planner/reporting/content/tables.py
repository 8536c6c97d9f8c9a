"""A plan's figures as tables, for the terminal and the page."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from planner.inputs.scenario.defaults import HOURS_PER_YEAR
from planner.results.plan import Plan

KINDS = {
    "switch": "Switches",
    "transceiver": "Transceivers",
    "cable": "Cables",
    "nic": "NICs",
    "appliance": "Fabric managers",
    "line-system": "DWDM line systems",
    "licence": "Licences",
    "installation": "Installation",
    "lease": "Leases",
    "staffing": "Staff",
}
TIERS = {
    "node": "Nodes",
    "leaf": "Leaf tier",
    "spine": "Spine tier",
    "core": "Core tier",
    "manager": "Fabric manager",
    "border": "Between sites",
    "staff": "Staff",
}
RECURRING = {
    "energy": "Energy",
    "support": "Support",
    "licences": "Subscriptions",
    "replacement": "Failed parts",
    "rack_space": "Rack space",
    "lease": "Leased fibre",
    "staffing": "Staffing",
}
# Kinds of part that are also a recurring cost of their own.
OWN_COSTS = "lease", "staffing"


def _present(labels: dict[str, str], optional: Iterable[str], plans: Iterable[Plan]) -> dict[str, str]:
    absent = set(optional) - {line.category for plan in plans for line in plan.lines}
    return {key: label for key, label in labels.items() if key not in absent}


def capex_kinds(*plans: Plan) -> dict[str, str]:
    return {key: label for key, label in _present(KINDS, ["line-system"], plans).items() if key not in OWN_COSTS}


def recurring_kinds(*plans: Plan) -> dict[str, str]:
    return _present(RECURRING, OWN_COSTS, plans)


def line_costs(plan: Plan) -> pd.DataFrame:
    """The BOM with each line's ``watts``, its yearly costs, its ``present`` price, and its ``tco``.

    ``annuity`` turns a yearly cost into its present value.
    """
    finance, bom = plan.scenario.finance, plan.bom
    factors = (1 + finance.discount_rate) ** -np.arange(finance.years + 1.0)
    watts, subscription = bom.installed * bom.unit_power_w, bom.ordered * bom.yearly_price
    upkeep_base, year = np.array([line.upkeep_base for line in plan.lines]), bom.year.to_numpy(dtype=int)
    costs = bom.assign(
        watts=watts,
        energy=watts / 1000 * finance.pue * HOURS_PER_YEAR * (finance.electricity_price or 0.0),
        support=upkeep_base * bom.supported * finance.support_rate,
        licences=subscription * ~bom.category.isin(OWN_COSTS),
        replacement=upkeep_base * bom.wears_out * finance.failure_rate,
        rack_space=watts / 1000 * 12 * finance.rack_space_price,
        **{kind: subscription * (bom.category == kind) for kind in OWN_COSTS},
        present=bom.total_price * factors[year],
        annuity=factors.sum() - factors.cumsum()[year],
    )
    return costs.assign(tco=costs.present + costs[list(RECURRING)].sum(axis=1) * costs.annuity)


def _summed(plan: Plan, key: str) -> pd.DataFrame:
    sums = line_costs(plan).groupby(key, sort=False)[["total_price", "watts", "tco"]].sum()
    return sums.rename(columns={"total_price": "capex"})


def by_kind(plan: Plan) -> pd.DataFrame:
    """Capex, watts and TCO for each kind of part."""
    return _summed(plan, "category").rename(index=KINDS)


def by_fabric(plan: Plan) -> pd.DataFrame:
    return _summed(plan, "fabric")


def by_phase(plan: Plan) -> pd.DataFrame:
    """What each phase adds. One that rounds up to the nodes of the phase before adds nothing."""
    return _summed(plan, "phase").reindex(range(1, max(1, len(plan.scenario.cluster.phases)) + 1), fill_value=0.0)


def by_tier(plan: Plan) -> pd.DataFrame:
    """Capex and watts for each tier. A part's spares are shared out as its installed units are."""
    lot = ["fabric", "phase", "id"]
    parts = plan.bom.groupby(lot).agg(
        spend=("total_price", "sum"), units=("installed", "sum"), each=("unit_power_w", "first")
    )
    usage = pd.DataFrame([use.model_dump() for use in plan.usage]).join(parts, on=lot)
    usage = usage.assign(capex=usage.installed * usage.spend / usage.units, watts=usage.installed * usage.each)
    return usage.groupby("tier", sort=False)[["capex", "watts"]].sum().rename(index=TIERS)


def cumulative_cost(plan: Plan) -> list[float]:
    """Present value spent by the end of each year, from day one."""
    costs, finance = line_costs(plan), plan.scenario.finance
    yearly = costs[list(RECURRING)].sum(axis=1)
    flows = [
        (costs.total_price[costs.year == year].sum() + yearly[costs.year < year].sum())
        / (1 + finance.discount_rate) ** year
        for year in range(finance.years + 1)
    ]
    return list(np.cumsum(flows).tolist())


def tco_by_kind(plan: Plan, *alongside: Plan) -> dict[str, float]:
    """Capex by kind of part, then each recurring cost, at present value. Kinds that the other plans have are 0."""
    costs = line_costs(plan)
    capex = {
        label: costs.present[costs.category == kind].sum() for kind, label in capex_kinds(plan, *alongside).items()
    }
    recurring = {
        label: (costs[kind] * costs.annuity).sum() for kind, label in recurring_kinds(plan, *alongside).items()
    }
    return {label: float(amount) for label, amount in (capex | recurring).items()}


def labelled(column: "pd.Series[float]") -> dict[str, float]:
    return {str(label): float(value) for label, value in column.items()}
