"""A plan's figures as tables, for the terminal and the page."""

import pandas as pd

from planner.results.plan import Plan, solved
from planner.results.wiring import FIRST_MISSING_CAGE, MANAGEMENT_CAGE, STAGES, wire

KINDS = {
    "switch": "Switches",
    "transceiver": "Transceivers",
    "cable": "Cables",
    "nic": "NICs",
    "appliance": "Fabric managers",
    "licence": "Licences",
    "installation": "Installation",
}
TIERS = {"node": "Nodes", "leaf": "Leaf tier", "spine": "Spine tier", "core": "Core tier", "manager": "Fabric manager"}
RECURRING = {
    "energy": "Energy",
    "support": "Support",
    "licences": "Subscriptions",
    "replacement": "Failed parts",
    "rack_space": "Rack space",
}


def by_kind(plan: Plan) -> pd.DataFrame:
    """Capex and watts for each kind of part."""
    bom = plan.bom.assign(capex=lambda bom: bom.total_price, watts=lambda bom: bom.installed * bom.unit_power_w)
    return bom.groupby("category", sort=False)[["capex", "watts"]].sum().rename(index=KINDS)


def by_tier(plan: Plan) -> pd.DataFrame:
    """Capex and watts for each tier. A part's spares are shared out as its installed units are."""
    parts = plan.bom.groupby("id").agg(
        spend=("total_price", "sum"), units=("installed", "sum"), each=("unit_power_w", "first")
    )
    usage = pd.DataFrame([use.model_dump() for use in plan.usage]).join(parts, on="id")
    usage = usage.assign(capex=usage.installed * usage.spend / usage.units, watts=usage.installed * usage.each)
    return usage.groupby("tier", sort=False)[["capex", "watts"]].sum().rename(index=TIERS)


def cumulative_cost(plan: Plan) -> list[float]:
    """Present value spent by the end of each year, from day one."""
    totals, finance = solved(plan)[1], plan.scenario.finance
    years = pd.Series(range(1, finance.years + 1))
    return [totals.capex, *(totals.capex + (totals.yearly.total / (1 + finance.discount_rate) ** years).cumsum())]


def tco_by_kind(plan: Plan) -> dict[str, float]:
    """Capex by kind of part, then each recurring cost at its present value."""
    totals, capex = solved(plan)[1], by_kind(plan)["capex"]
    annuity = (totals.tco - totals.capex) / totals.yearly.total if totals.yearly.total else 0.0
    recurring = {label: getattr(totals.yearly, name) * annuity for name, label in RECURRING.items()}
    return {label: float(capex.get(label, 0.0)) for label in KINDS.values()} | recurring


def link_table(plan: Plan) -> pd.DataFrame:
    """A row for each link, by name. End ``a`` is the lower tier."""
    wiring = wire(plan)
    links, devices = wiring.links, wiring.devices
    parts = pd.Series([*wiring.part_ids, ""]).to_numpy()
    lengths = pd.Series({part: cable.length_m for part, cable in plan.parts.cables.items()}).reindex(parts).to_numpy()
    digits = len(str(links["label"].max() + 1))
    table = pd.DataFrame(
        {
            "plane": links["plane"] + 1,
            "stage": pd.Categorical.from_codes(links["stage"].to_numpy(), pd.Index(STAGES)),
            "gbps": links["gbps"],
            "cable_label": [f"C{label + 1:0{digits}}" for label in links["label"].tolist()],
            "cable": parts[links["cable"]],
            "route_m": links["route_m"],
            "length_m": lengths[links["cable"]],
        }
    )
    for end in ("a", "b"):
        device, cage = links[f"{end}_device"].to_numpy(), links[f"{end}_cage"]
        table[f"{end}_device"] = wiring.device_names[device]
        table[f"{end}_model"] = devices["model"].to_numpy()[device]
        table[f"{end}_rack"] = wiring.rack_names[devices["rack"].to_numpy()[device]]
        table[f"{end}_cage"] = cage.map({number: _cage_name(number) for number in cage.unique().tolist()})
        # Not 12/1, which a spreadsheet turns into a date.
        table[f"{end}_port"] = "p" + table[f"{end}_cage"] + "s" + (links[f"{end}_lane"] + 1).astype(str)
        table[f"{end}_module"] = parts[links[f"{end}_module"]]
    return table


def _cage_name(number: int) -> str:
    if number == MANAGEMENT_CAGE:
        return "mgmt"
    return str(number) if number > 0 else f"none{number - FIRST_MISSING_CAGE + 1}"


def labelled(column: "pd.Series[float]") -> dict[str, float]:
    return {str(label): float(value) for label, value in column.items()}
