"""The first page of an audit: whether a supplier's bill of materials can be signed as it is."""

import planner
from planner import phrases
from planner.reporting.content import plan_decision
from planner.reporting.content.blocks import Column, Listing, Notice
from planner.reporting.content.decision import Decision, Rounding, kilowatts, stamp, table, years_in_words
from planner.results.audit import Audit, Levelling

_MOST_CORRECTIONS = 3
# By code, the most pressing first.
_IN_BRIEF = {
    "missing": "Have the supplier add the missing parts, and quote again.",
    "unusable": "Ask the supplier which design its switches are meant for.",
    "weaker-fabric": "As quoted, the network is slower than the one asked for. Accept that, or have it corrected.",
    "breaks-limit": "The design breaks one of your limits. Raise the limit, or ask for another design.",
    "does-not-fit": "Some parts fit nothing else on the list. Have them replaced.",
    "does-not-mate": "Some transceivers and fibres do not match. Have them replaced.",
    "cables-too-short": "Some cables may be too short. Measure the routes.",
    "total-differs": "The lines do not add up to the total. Ask the supplier which is right.",
    "line-does-not-multiply": "A line's amount is not its quantity times its price. Ask the supplier which is right.",
    "lines-unmatched": "Some lines could not be identified. Ask the supplier what they are.",
    "surplus": "Have the supplier strike the surplus parts.",
    "prices-expired": "The prices have expired. Have them renewed.",
    "price-far-off": "Some prices are far from the usual ones. Query them.",
    "not-supported": "Some parts are not supported by the manufacturer of their host. Ask who supports them.",
    "no-manager": "No network manager is on the list. Add one, or provide your own.",
    "no-licence": "A licence that the switches need is not on the list. Have it added.",
    "end-of-life": "Some parts are discontinued. Ask for current ones.",
    "mixed-airflow": "The switches do not all blow air the same way. Choose one direction.",
    "no-spares": "The list has no spares. Add some, or contract for quick replacement.",
}


def audit_decision(audit: Audit) -> Decision:
    money = Rounding(max((each.capex for each in audit.sums), default=0.0), audit.currency)
    codes = {finding.code for finding in audit.findings if finding.severity != "note"}
    stopped = Notice("warning", "Not proven: a search ran out of time, so a better design may exist.", leads=True)
    return Decision(
        title=f"Audit of {audit.file}",
        answer=_answer(audit, money),
        stamp=stamp(planner.__version__),
        alerts=[stopped] if any(finding.code == "time-limit" for finding in audit.findings) else [],
        certainty=_cost(audit, money),
        purchase=_corrections(audit, money),
        context=[plan_decision.network_in_words(audit.plan)] if audit.plan else [],
        alternatives=_sums(audit, money),
        to_settle=[sentence for code, sentence in _IN_BRIEF.items() if code in codes],
        is_signed=audit.verdict == "buildable",
    )


def _answer(audit: Audit, money: Rounding) -> str:
    if audit.verdict == "unusable":
        return "Unusable: no design for this cluster can use its switches. Do not sign it."
    if audit.verdict == "undecided":
        return "Undecided: what seems missing may be on lines that could not be read. Do not sign it yet."
    answer = "Buildable: no switch, transceiver, cable or network adapter is missing."
    if audit.missing:
        lacking = money(sum(part.amount for part in audit.missing))
        answer = f"Incomplete: parts worth {lacking} are missing."
    if audit.surplus:
        answer += f" Parts worth {money(sum(part.amount for part in audit.surplus))} are surplus or cannot be used."
    return f"{answer} Do not sign it yet." if audit.missing else answer


def _cost(audit: Audit, money: Rounding) -> str:
    if not audit.corrected:
        return ""
    corrected = f"Corrected and installed, it costs {money(audit.corrected.capex)}."
    return f"{corrected} {plan_decision.certainty(audit.corrected, money)}"


def _corrections(audit: Audit, money: Rounding) -> Listing:
    rows = []
    for action, parts, sign in (("Add", audit.missing, 1), ("Strike", audit.surplus, -1)):
        ranked = sorted(parts, key=lambda part: -part.amount)
        named = ranked if len(ranked) <= _MOST_CORRECTIONS else ranked[: _MOST_CORRECTIONS - 1]
        for part in named:
            rows.append([action, f"{part.quantity:,} x {part.description}", money(sign * part.amount, signed=True)])
        if rest := ranked[len(named) :]:
            amount = money(sign * sum(part.amount for part in rest), signed=True)
            rows.append([action, phrases.count(len(rest), "other part"), amount])
    return table("What to correct", [Column("Action"), Column("What", "wrap"), Column("Amount", "right")], rows)


def _figure_columns(audit: Audit) -> list[Column]:
    period = years_in_words(audit.plan.scenario.finance.years) if audit.plan else "its life"
    return [Column(heading, "right") for heading in ("To buy", f"Over {period}", "Power")]


def _sums(audit: Audit, money: Rounding) -> Listing:
    rows = [
        [
            each.label.removeprefix("BOM ").capitalize(),
            money(each.capex),
            money(each.tco),
            kilowatts(each.network_power_w),
        ]
        for each in audit.sums
    ]
    return table("What it costs", [Column("Bill of materials", "wrap"), *_figure_columns(audit)], rows)


def levelling_decision(levelling: Levelling) -> Decision:
    """Several bills of materials, each completed to the same scope."""
    first, audit = levelling.ranking[0], levelling.audits[0]
    money = Rounding(first.capex or first.quoted, audit.currency)
    rows = [
        [
            each.file,
            money(each.quoted) if each.quoted else "",
            *("" if amount is None else money(amount) for amount in (each.capex, each.tco)),
            "" if each.network_power_w is None else kilowatts(each.network_power_w),
            each.verdict.capitalize(),
        ]
        for each in levelling.ranking
    ]
    columns = [Column("Bill of materials", "wrap"), Column("As quoted", "right"), *_figure_columns(audit)]
    best = audit_decision(next(each for each in levelling.audits if each.file == first.file))
    answer = "None of them can be completed. Do not sign any."
    if first.capex is not None:
        answer = f"{first.file} ranks first once each is completed to the same scope."
    return best._replace(
        title=f"Audit of {len(levelling.audits)} bills of materials",
        answer=answer,
        alerts=list(dict.fromkeys(alert for each in levelling.audits for alert in audit_decision(each).alerts)),
        certainty=f"{best.answer} {best.certainty}",
        alternatives=table("Side by side", [*columns, Column("Verdict", "wrap")], rows),
    )
