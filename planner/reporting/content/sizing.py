"""What the reports say of the largest size: which limit sets it, what is left, and what others would give."""

from planner import phrases
from planner.key_names import named, opening
from planner.reporting.content.blocks import Column, Entry, Facts, Listing
from planner.results.plan import Plan
from planner.results.sizing import Headroom, OtherNetwork, Sizing

_HALL = "your hall"


def _amount(amount: float, limit: Headroom, currency: str) -> str:
    amounts = {"watts": phrases.power(amount), "money": phrases.money(amount, currency)}
    return amounts.get(limit.unit, phrases.count(round(amount), "position"))


def _needed(amount: float, limit: Headroom, currency: str) -> str:
    """Rounded up, so that it can be typed in as the limit."""
    return phrases.power_limit(amount) if limit.unit == "watts" else phrases.money(-(-amount // 1), currency)


def _name(limit: Headroom) -> str:
    return f"{_HALL} ({limit.key})" if limit.unit == "positions" else named(limit.key)


def _verdict(sizing: Sizing) -> str:
    size = f"{sizing.gpus:,} GPUs in {phrases.count(sizing.gpus // sizing.gpus_per_unit, sizing.unit)}"
    if sizing.existing_gpus:
        more = sizing.gpus - sizing.existing_gpus
        size = f"{more:,} more GPUs beside the {sizing.existing_gpus:,} that exist ({sizing.gpus:,} in all)"
    if not (sizing.proven or sizing.ruled_out_gpus):
        return f"{size} fit. This is not proven the largest: time ran out, and up to {sizing.bound_gpus:,} may fit."
    binding = phrases.series(_name(each) for each in sizing.limits if each.binds)
    if binding:
        size += f", set by {binding}"
    if not sizing.proven:
        return (
            f"{size}. No larger size up to {sizing.ruled_out_gpus:,} fits. This is not proven the largest: "
            f"the sizes from there to {sizing.bound_gpus:,} were not tried."
        )
    if sizing.existing_gpus:
        return f"{size}. It is proven that no larger extension fits, of those that keep every device in place."
    return f"{size}. It is proven that no larger size fits."


def _next_unit(sizing: Sizing, currency: str) -> str:
    needs = [
        f"{_needed(each.next_needs, each, currency)}, which is {_needed(each.next_needs - each.limit, each, currency)} "
        f"over {named(each.key).partition(' (')[0]}"
        for each in sizing.limits
        if each.next_needs is not None and each.next_needs > each.limit
    ]
    gpus = sizing.gpus + sizing.gpus_per_unit
    return " ".join([*([f"{gpus:,} GPUs need at least {'; and '.join(needs)}."] if needs else []), *sizing.obstacles])


def _co_packaged_case(sizing: Sizing) -> str:
    optics = [each for each in sizing.networks if each.kind == "optics" and each.gpus and each.proven]
    if len(optics) < 2:
        return ""
    fewer, more = sorted(optics, key=lambda each: each.gpus)
    gain = more.gpus - fewer.gpus
    amount = f"{gain:,} GPUs more ({gain / fewer.gpus:.1%}) than" if gain else "as many GPUs as"
    return f"Within these limits, {more.label.lower()} gives {amount} {fewer.label.lower()}."


def facts(plan: Plan) -> Facts:
    if not (sizing := plan.sizing):
        return Facts([])
    currency = plan.scenario.finance.currency
    left = (f"{_amount(each.left, each, currency)} of {_name(each)}" for each in sizing.limits if not each.binds)
    spare = phrases.series(left)
    rows = {
        "What fits": _verdict(sizing),
        f"One more {sizing.unit}": _next_unit(sizing, currency),
        "Left over": spare and f"{spare}.",
        "Optics": _co_packaged_case(sizing),
    }
    return Facts([(label, text) for label, text in rows.items() if text], "Size")


def _limits(sizing: Sizing, currency: str) -> Listing:
    headings = "Allows", "Used", "Left", f"One more {sizing.unit} needs at least", "Sets the size"
    rows: list[list[Entry]] = [
        [
            _name(each).capitalize() if each.unit == "positions" else opening(each.key),
            *(_amount(amount, each, currency) for amount in (each.limit, each.used, each.left)),
            None if each.next_needs is None else _needed(each.next_needs, each, currency),
            "yes" if each.binds else "no" if sizing.proven or sizing.ruled_out_gpus else None,
        ]
        for each in sizing.limits
    ]
    return Listing("Limits", [Column("Limit", "wrap"), *(Column(each, "right") for each in headings)], rows)


def _remark(gpus: int, is_proven: bool, note: str) -> str:
    return f"At least: time ran out. {note}".strip() if gpus and not is_proven else note


def _network_row(other: OtherNetwork) -> list[Entry]:
    difference = f"{other.more_gpus:+,}" if other.more_gpus else "same"
    return [
        other.label,
        other.gpus or None,
        difference if other.gpus else None,
        _remark(other.gpus, other.proven, other.note),
    ]


def _networks(sizing: Sizing) -> Listing:
    columns = [
        Column("Network", "wrap"),
        Column("GPUs", "count"),
        Column("Against this plan", "right"),
        Column("", "wrap"),
    ]
    return Listing("Other networks within the same limits", columns, list(map(_network_row, sizing.networks)))


def _systems(sizing: Sizing, currency: str) -> Listing:
    columns = [Column("GPUs", "count"), Column("Site power, kW", "decimal"), Column("Cluster capex", "money")]
    rows: list[list[Entry]] = [
        [
            *(each.name, each.gpus, each.site_power_w and each.site_power_w / 1000, each.cluster_capex),
            _remark(each.gpus, each.proven, each.note),
        ]
        for each in sizing.systems
    ]
    return Listing(
        "Systems side by side", [Column("System", "wrap"), *columns, Column("Back end", "wrap")], rows, currency
    )


def listings(plan: Plan) -> list[Listing]:
    if not (sizing := plan.sizing):
        return []
    currency = plan.scenario.finance.currency
    return [each for each in (_limits(sizing, currency), _systems(sizing, currency), _networks(sizing)) if each.rows]
