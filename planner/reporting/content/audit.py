"""What the reports say of an audit, and of several side by side."""

from functools import partial

from planner import phrases
from planner.reporting.content import bill
from planner.reporting.content.blocks import Column, Entry, Facts, Highlights, Listing, Notice
from planner.reporting.content.price_range import range_in_words
from planner.reporting.content.scope import WHOLE_CLUSTER, scope_sentence
from planner.results.audit import Audit, Levelling
from planner.results.plan import back_ends_of


def headline(audit: Audit) -> str:
    money = partial(phrases.money, currency=audit.currency)
    if audit.verdict == "unusable":
        return "Unusable: no design for this cluster can use its switches."
    if audit.verdict == "undecided":
        places = phrases.first_few(audit.undecided_on, 3)
        return f"Undecided: what seems missing may be in {places}, which could not be read or counted."
    lacking, padding = (sum(each.amount for each in parts) for parts in (audit.missing, audit.surplus))
    verdict = (
        f"Incomplete: parts worth {money(lacking)} are missing."
        if audit.missing
        else "Buildable: no switch, transceiver, cable or NIC is missing."
    )
    if audit.undecided_on:
        verdict += f" Some may be in {phrases.first_few(audit.undecided_on, 3)}."
    unread = f" {phrases.count(len(audit.unmatched), 'line')} could not be matched." * bool(audit.unmatched)
    return verdict + f" Parts worth {money(padding)} are surplus or cannot be used." * bool(audit.surplus) + unread


def designs(audit: Audit) -> Facts:
    back_ends = back_ends_of(audit.plan) if audit.plan else ()
    rows = [(f"At {design.site}" if design.site else "Design", design.sentence) for design in back_ends]
    if existing := sum(design.before.gpus for design in back_ends):
        rows.append(
            (
                "Existing",
                f"{existing:,} GPUs. The BOM is checked against what is added to their fabric. Each TCO and "
                "power includes the parts that exist.",
            )
        )
    if totals := audit.corrected or audit.best:
        whose = " for the corrected BOM" if audit.corrected else " for the best design"
        rows.insert(0, ("Scope", scope_sentence([totals.cluster_capex], audit.currency, whose)))
    if audit.corrected and audit.corrected.contingency and (likely := audit.corrected.capex_range):
        words = range_in_words(likely, audit.currency)
        rows.append(("Likely range", f"Capex of the corrected BOM is {words}, as some of its prices are not firm."))
    if audit.best_design and audit.best:
        share = f" {audit.best.estimated_share:.0%} of its capex rests on estimated prices."
        if audit.design and audit.design.technology != audit.best_design.technology:
            share += f" To hold it to {audit.design.technology_name}, name that (fabric.technologies)."
        site = audit.best_design.site
        rows.append((f"Best at {site}" if site else "Best", audit.best_design.sentence + share))
    if not any(line.unit_price for line in audit.lines):
        rows.append(("Prices", "The BOM has none, so all money is at built-in prices."))
    return Facts(rows)


def main_figures(audit: Audit) -> Highlights:
    money = partial(phrases.money, currency=audit.currency)
    return Highlights(
        [
            (each.label, money(each.capex), f"capex; {money(each.tco)} TCO; {phrases.power(each.network_power_w)}")
            for each in audit.sums
        ]
    )


def notices(audit: Audit) -> list[Notice]:
    return [Notice(each.severity, each.message) for each in audit.findings]


def bridge(audit: Audit) -> Listing:
    columns = [Column("", "wrap"), Column("Capex", "money"), Column("TCO", "money"), Column("Network kW", "decimal")]
    rows: list[list[Entry]] = [
        [each.label if each.is_sum else f"\u2003{each.label}", each.capex, each.tco, each.network_power_w / 1000]
        for each in audit.bridge
    ]
    return Listing("From the BOM to the best design", columns, rows, audit.currency)


def lines(audit: Audit) -> Listing:
    has_networks = bool(audit.plan and len(audit.plan.fabrics) > 1)
    columns = [
        Column("Where"),
        Column("Number", "wrap"),
        Column("Description", "wrap"),
        Column("Qty", "count"),
        Column("Unit price", "amount"),
        Column("Amount", "money"),
    ]
    columns += [Column("Verdict"), *[Column("Network", "wrap")] * has_networks, Column("Remarks", "wrap")]
    rows: list[list[Entry]] = []
    for line in audit.lines:
        hint = f"; did you mean {phrases.series(line.suggestions, 'or')}?" if line.suggestions else ""
        figures = line.quantity, line.unit_price, line.amount
        rows.append(
            [
                line.where,
                line.number,
                line.description,
                *figures,
                line.verdict,
                *[", ".join(line.networks)] * has_networks,
                line.remark + hint,
            ]
        )
    return Listing("The supplier's lines", columns, rows, audit.currency)


def corrected(audit: Audit) -> Listing:
    """Each part that the supplier listed or the design needs."""
    planned = [line for line in audit.plan.lines if line.phase == 1] if audit.plan else []
    ordered_lines = [line for line in audit.lines if line.verdict != "optional"]
    counts = [Column(heading, "count") for heading in ("On the BOM", "Installed", "To order", "Change")]
    columns = [
        Column("Part", "wrap"),
        Column("Number", "wrap"),
        *counts,
        Column("Unit price", "amount"),
        Column("Total", "money"),
        Column("Price is", "wrap"),
    ]
    rows: list[list[Entry]] = []
    # A part that only exists already is no part of the order.
    needed = [line.id for line in planned if line.ordered or line.installed > line.standing]
    on_the_bom = [line.id for line in ordered_lines if line.id]
    for key in dict.fromkeys([*needed, *on_the_bom]) if planned else ():
        own, listed = [line for line in planned if line.id == key], [line for line in ordered_lines if line.id == key]
        had, ordered = sum(line.quantity or 0 for line in listed), sum(line.ordered for line in own)
        names = (
            [own[0].description, bill.part_number(own[0]) or key] if own else [listed[0].description, listed[0].number]
        )
        prices: list[Entry] = (
            [
                own[0].unit_price,
                sum(line.total_price for line in own),
                own[0].evidence + ", third-party" * own[0].is_third_party + ", yearly" * own[0].billed_yearly,
            ]
            if own
            else [None, 0, ""]
        )
        rows.append([*names, had, sum(line.installed - line.standing for line in own), ordered, ordered - had, *prices])
    return Listing("The corrected BOM", columns, rows, audit.currency)


def problems(audit: Audit) -> Listing:
    """The problems to send to the supplier, which name no other price."""
    asked = [each for each in audit.findings if each.question]
    rows: list[list[Entry]] = [[number, ", ".join(each.lines), each.question] for number, each in enumerate(asked, 1)]
    return Listing(
        "Questions to send back",
        [Column("No.", "count left"), Column("Lines", "wrap"), Column("Question", "wrap")],
        rows,
    )


def levelling_lead(levelling: Levelling) -> str:
    wholes = (each.cluster_capex for each in levelling.ranking if each.capex is not None)
    return f"{levelling.note} {scope_sentence(wholes, levelling.audits[0].currency)}"


def ranking(levelling: Levelling) -> Listing:
    money = [Column(heading, "money") for heading in ("As quoted", "Levelled capex", WHOLE_CLUSTER, "Levelled TCO")]
    columns = [
        Column("BOM", "wrap"),
        Column("Verdict"),
        *money,
        Column("Network kW", "decimal"),
        Column("Design", "wrap"),
    ]
    rows: list[list[Entry]] = [
        [
            each.file,
            each.verdict,
            each.quoted or None,
            each.capex,
            each.cluster_capex,
            each.tco,
            each.network_power_w and each.network_power_w / 1000,
            each.design,
        ]
        for each in levelling.ranking
    ]
    return Listing("Side by side", columns, rows, levelling.audits[0].currency)
