"""What the reports say of cost and power: the names of their kinds, the main figures and the charts."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from planner import phrases
from planner.accounting.accounts import OWN_COSTS, Account, account_of, by_tier
from planner.reporting.content.blocks import Bars, Highlights
from planner.results.plan import Line, Plan, designs_of, new_gpus_of, solved

UNCONFIRMED = "UNCONFIRMED"
KINDS = {
    "switch": "Switches",
    "transceiver": "Transceivers",
    "cable": "Cables",
    "trunk": "Trunks",
    "panel": "Panels",
    "shuffle": "Shuffles",
    "nic": "NICs",
    "appliance": "Fabric managers",
    "rack": "Racks",
    "pdu": "PDUs",
    "line-system": "DWDM line systems",
    "licence": "Licences",
    "installation": "Installation",
    "support": "Support contracts",
    "fee": "Fees",
    "discount": "Order discounts",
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
    "racks": "Racks and PDUs",
    "staff": "Staff",
    "support": "Support contracts",
    "order": "Fees and discounts",
}
RECURRING = {
    "energy": "Energy",
    "support": "Support",
    "licences": "Subscriptions",
    "replacement": "Failed parts",
    "rack_space": "Rack space",
    "leases": "Leased fibre",
    "staffing": "Staffing",
}

ADJUSTMENTS = {"lease": "Lease, against buying", "residual": "Residual value", "tax": "Tax saved"}


def capex_kinds(*plans: Plan) -> dict[str, str]:
    bought = {line.category for plan in plans for line in plan.lines if line.is_capex}
    return {kind: label for kind, label in KINDS.items() if kind in bought}


def recurring_kinds(*plans: Plan) -> dict[str, str]:
    present = {line.category for plan in plans for line in plan.lines}
    absent = {cost for kind, cost in OWN_COSTS.items() if kind not in present}
    return {cost: label for cost, label in RECURRING.items() if cost not in absent}


def tco_by_kind(account: Account) -> dict[str, float]:
    """Capex by kind of part, then each recurring cost and each adjustment, at present value."""
    capex = {label: account.having("category", kind).present_capex for kind, label in KINDS.items()}
    return capex | {label: account.present_cost(cost) for cost, label in (RECURRING | ADJUSTMENTS).items()}


def gpu_noun(plan: Plan) -> str:
    """What its capex is shared over."""
    return "new GPU" if plan.scenario.standing.files else "GPU"


def share_in_words(share: float) -> str:
    """Rounding never says all or nothing of a share that is neither."""
    if 0.995 <= share < 1 - 1e-9:
        return ">99%"
    return "<1%" if 1e-9 < share <= 0.005 else f"{share:.0%}"


def _unquoted_shares(plan: Plan) -> str:
    whole = account_of(plan)
    kinds = {"forecast": "is a forecast from quotes that will have ended", "reported": "is at reported prices"}
    kinds["estimate"] = "rests on estimates"
    amounts = {words: whole.having("evidence", kind).capex for kind, words in kinds.items()}
    shares = [f"{share_in_words(amount / whole.capex)} {words}" for words, amount in amounts.items() if amount]
    return phrases.series(shares) or "none is at built-in prices"


def main_figures(plan: Plan) -> Highlights:
    totals, finance = solved(plan)[1], plan.scenario.finance
    money, power = partial(phrases.money, currency=finance.currency), phrases.power
    listed = {line.category for line in plan.lines if line.is_third_party and not line.supplier}
    kinds = phrases.series(name for kind, name in (("transceiver", "optics"), ("cable", "cables")) if kind in listed)
    basis = f"of capex; {_unquoted_shares(plan)}" + f"; {kinds} are at third-party prices" * bool(kinds)
    per_gpu = f"({money(totals.capex / new_gpus_of(plan))} per {gpu_noun(plan)})"
    whole = "unknown", "without a price for the GPU systems"
    if totals.cluster_capex is not None:
        whole = (
            money(totals.cluster_capex),
            f"capex, with an estimated {money(totals.systems_price or 0)} of {gpu_noun(plan)} systems",
        )
    of_tco = "of the network, at present value"
    of_power = f"typical, {power(totals.nameplate_power_w)} nameplate"
    if totals.existing_tco is not None and totals.existing_power_w is not None:
        purchase = money(totals.tco - totals.existing_tco)
        of_tco = f"at present value: {purchase} for this purchase, and {money(totals.existing_tco)} to run what exists"
        of_power += f"; what is bought draws {power(totals.network_power_w - totals.existing_power_w)}"
    rows = [
        ("Capex", money(totals.capex), f"{per_gpu}; leaves out the GPU systems"),
        ("Whole cluster", *whole),
        (f"TCO, {phrases.count(finance.years, 'year')}", money(totals.tco), of_tco),
        ("Network power", power(totals.network_power_w), of_power),
        ("Site power", power(totals.site_power_w), f"with the nodes, at PUE {finance.pue:g}"),
        ("Quoted", share_in_words(totals.quoted_share), basis),
    ]
    return Highlights(rows)


def breakdowns(plan: Plan) -> Iterator[Bars]:
    """The cost breakdowns of the whole plan, then of each fabric if there are several."""
    whole, money = account_of(plan), partial(phrases.short_money, currency=plan.scenario.finance.currency)

    def tiers(figure: Literal["capex", "watts"]) -> dict[str, float]:
        return {TIERS[tier]: amount for tier, amount in by_tier(plan, figure).items()}

    def watts_by_kind(account: Account) -> dict[str, float]:
        return {label: account.having("category", kind).watts for kind, label in KINDS.items()}

    if not plan.lines:
        return
    yield Bars("TCO by kind of cost", tco_by_kind(whole), money)
    yield Bars("Capex by tier", tiers("capex"), money)
    yield Bars("Power by kind of part", watts_by_kind(whole), phrases.power)
    yield Bars("Power by tier", tiers("watts"), phrases.power)
    for design in designs_of(plan) if len(plan.fabrics) > 1 else ():
        if (own := whole.having("fabric", design.name)).lines:
            yield Bars(f"{design.name}: TCO", tco_by_kind(own), money)
            yield Bars(f"{design.name}: power", watts_by_kind(own), phrases.power)


def availability(line: Line) -> str:
    if not line.is_part:
        return ""
    return UNCONFIRMED if line.availability == "unconfirmed" else line.availability
