"""From bills of materials to their audits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from planner import phrases
from planner.auditing.bom import Bom, read_boms
from planner.auditing.completion import BUDGETS, Completer, Completion
from planner.auditing.corrected import bridge, corrected_plan
from planner.auditing.design_findings import BomComparison
from planner.auditing.line_findings import called, finding, line_findings
from planner.auditing.scope import existing_parts, for_one_order, is_a_later_phase
from planner.auditing.suspects import possible_switches, unread_places
from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Offer, Quotes, ReadLine
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.key_names import named as key_named
from planner.optimise.problem import SolveOptions
from planner.planning.existing import with_earlier_purchase
from planner.planning.planning import make_plan
from planner.planning.quoting import quotes_of
from planner.results.audit import Audit, AuditedLine, AuditFinding, LineVerdict, Quantity
from planner.results.plan import Plan, Severity

# An audit is of one supplier's order, so these cannot apply.
_ABOUT_AN_AWARD: dict[str, object] = {
    "limits.supplier_share": None,
    "limits.second_source": (),
    "purchasing.award_to": (),
}


def audits(paths: Sequence[Path], scenario: Scenario, catalog: Catalog, solve_options: SolveOptions) -> list[Audit]:
    """The scenario's own quotes, and the other BOMs, are what each one's prices are held against."""
    if scenario.baseline:
        raise InputError("baseline: an audit checks a whole bill of materials against the cluster; leave this key out")
    is_later = is_a_later_phase(scenario)
    scenario, catalog = with_earlier_purchase(for_one_order(named(scenario)), catalog)
    existing = existing_parts(scenario, catalog)
    # The saved plan may put a later phase's racks elsewhere than an extension does.
    knows_routes = scenario.has_own_hall and not is_later
    quotes = quotes_of(scenario, catalog)
    with_matches = [*paths, *map(Path, quotes.match_files)]
    if not (boms := read_boms(with_matches, scenario, catalog)):
        raise InputError(f"{paths[0]}: holds matches, and no bill of materials")
    return [
        _audit(
            Completer(bom, scenario, solve_options, existing, knows_routes),
            [*quotes.offers, *(offer for other in boms if other is not bom for offer in other.offers)],
        )
        for bom in boms
    ]


def _audit(completer: Completer, others: Sequence[Offer]) -> Audit:
    bom, asked, solve_options = completer.bom, completer.asked, completer.solve_options
    solve_options.progress(f"Completing {bom.report.file}")
    # The switches set the technology. If they may be on a line that was not read, any design would be a guess.
    switches = possible_switches(bom, or_nameless=completer.lacks_a_back_end)
    unread = [*(line.where for line in switches), *unread_places(bom, "switch")]
    found = None if unread and completer.lacks_a_back_end else completer.complete()
    best = _best(bom, asked, solve_options, completer)
    findings = [*line_findings(bom, others), *_about_the_scenario(bom, asked, best)]
    results: dict[str, Any] = {"verdict": "unusable", "best": best.totals, "best_design": best.design}
    if found is None and unread:
        message = "the switches may be here, so no design is tried. Match or count them, and audit again."
        text = f"{phrases.first_few(unread, 3)}: {message}"
        undecided = AuditFinding(
            code="undecided", severity="warning", message=text[0].upper() + text[1:], lines=tuple(unread)
        )
        results |= {"verdict": "undecided", "undecided_on": tuple(unread)}
        return _assembled(bom, asked, None, [undecided, *findings], results)
    if found is None:
        return _assembled(bom, asked, None, [_unusable(completer), *findings], results)

    completer, found = completer.without_its_appliance(found) or (completer, found)
    plan, costs = corrected_plan(bom, found, completer.barred)
    only_lengths = bool(found.stocktake.missing) and completer.ignoring_lengths(found)
    compared = BomComparison(bom, found, plan, Counter() if only_lengths else found.stocktake.missing, completer.barred)
    results |= {
        "verdict": compared.verdict,
        "undecided_on": compared.undecided_on,
        "missing": _quantities(bom, compared.missing),
        "surplus": _quantities(bom, compared.surplus),
        "design": plan.design,
        "corrected": plan.totals,
        "bridge": tuple(bridge(bom, found, costs, plan, best if best.totals else None, compared.surplus)),
        "plan": plan,
    }
    findings = [*_shortfalls(completer, compared), *compared.findings(), *findings]
    return _assembled(bom, asked, compared, findings, results)


def _best(bom: Bom, asked: Scenario, solve_options: SolveOptions, completer: Completer) -> Plan:
    """The best plan at the supplier's prices, and at built-in ones for what it does not offer."""
    kept = ("prices", "purchasing.suppliers", "finance.discounts", "finance.unit_prices", "purchasing.quoted_only")
    wanted = changed(asked, _ABOUT_AN_AWARD | {key: completer.rules[key] for key in kept})
    quotes = bom.as_quotes(completer.barred)
    return make_plan(wanted, bom.catalog, solve_options, with_alternatives=False, quotes=quotes).plan


def _about_the_scenario(bom: Bom, asked: Scenario, best: Plan) -> Iterator[AuditFinding]:
    given = asked.model_dump()
    if idle := [key for key in _ABOUT_AN_AWARD if given[key.partition(".")[0]][key.partition(".")[2]]]:
        yield finding(
            bom,
            "not-applied",
            "note",
            f"an audit is of one supplier, so it leaves out {phrases.series(map(key_named, idle))}",
            "",
        )
    if phases := asked.cluster.phases:
        message = (
            f"the BOM is assumed to be the first phase's order, for {phases[0].gpus:,} GPUs of a fabric that grows to "
            f"{phases[-1].gpus:,}. The corrected and the best design are for all phases. To audit a later order, give "
            "the saved plan (standing) and the last phase that was built (standing.phase)."
        )
        yield finding(bom, "first-phase", "note", message, "")
    if both := [key for key in asked.finance.unit_prices if key in bom.prices]:
        message = (
            f"the BOM's own prices are used for {phrases.first_few(both)}, and not the scenario's (finance.unit_prices)"
        )
        yield finding(bom, "not-applied", "note", message, "")
    if best.status == "infeasible":
        yield finding(bom, "no-best", "warning", f"no design at all meets the scenario. {' '.join(best.reasons)}", "")
    elif best.status == "feasible":
        yield finding(
            bom,
            "time-limit",
            "warning",
            f"the time limit passed, so the best design may be up to {best.solver.gap or 0:.2%} better",
            "",
        )


def _unusable(completer: Completer) -> AuditFinding:
    bom = completer.bom
    own = [key for key in bom.hardware if key in bom.catalog.switches]
    if completer.switches:
        scenario = changed(completer.asked, completer.rules)
        why = " ".join(
            make_plan(
                scenario, bom.catalog, completer.solve_options, with_alternatives=False, quotes=Quotes()
            ).plan.reasons
        )
    else:
        why = "They have no RDMA, or are not among the scenario's switches (fabric.switches)." if own else ""
    names = phrases.series(called(bom, key) for key in own) or "these parts"
    amount = sum(bom.units[key] * bom.price_of(key) for key in own)
    message = f"no design for this cluster can use {names}. {why}".strip()
    return finding(
        bom,
        "unusable",
        "error",
        message,
        "Which design are these switches meant for?",
        bom.lines_of(*own),
        sum(bom.units[key] for key in own),
        amount,
    )


def _shortfalls(completer: Completer, compared: BomComparison) -> Iterator[AuditFinding]:
    """The findings where the BOM is for less than the scenario asks."""
    bom, asked, found, totals = completer.bom, completer.asked, compared.found, compared.plan.totals
    if (
        compared.missing
        and not compared.undecided
        and (weaker := completer.weaker(found))
        and (words := _weaker_words(weaker, found))
    ):
        problem = "We asked for a stronger fabric than this builds. Please quote that."
        yield finding(
            bom,
            "weaker-fabric",
            "error",
            f"as quoted, the BOM builds a weaker fabric than was asked for: {words}",
            problem,
        )
    broken = [
        key
        for key in BUDGETS
        if getattr(asked.limits, name := key.partition(".")[2]) != getattr(found.scenario.limits, name)
    ]
    if broken:
        yield finding(
            bom,
            "breaks-limit",
            "error",
            f"no design on these switches keeps to {phrases.series(map(key_named, broken))}",
            "",
        )
    for name in ("capex", "cluster_capex") if totals else ():
        spent, limit = getattr(totals, name), getattr(asked.limits, name)
        if None not in (spent, limit) and spent > limit:
            message = f"the corrected BOM passes {key_named(f'limits.{name}')}"
            yield finding(bom, "breaks-limit", "error", message, "", amount=spent - limit)
    slow = [
        line.id
        for line in compared.plan.lines
        if asked.limits.lead_time is not None and (line.lead_time_weeks or 0) > asked.limits.lead_time
    ]
    if slow:
        message = f"by the catalog's estimates, {phrases.first_few(slow)} may pass {key_named('limits.lead_time')}"
        yield finding(bom, "breaks-limit", "warning", message, "What are the lead times?")
    if asked.fabric.manager == "appliance" and found.design.manager_software:
        message = (
            "the scenario asks for an appliance (fabric.manager), which the best design has and the corrected BOM lacks"
        )
        yield finding(bom, "not-applied", "warning", message, "")
    if not found.is_proven:
        yield finding(
            bom,
            "time-limit",
            "warning",
            "the search was stopped, so the BOM may be completed for less than is shown",
            "",
        )


def _weaker_words(weaker: Completion, found: Completion) -> str:
    design, wanted = weaker.design, found.scenario
    if design.gbps_per_gpu < (wanted.cluster.bandwidth_per_gpu or 0):
        return f"this is {phrases.speed(design.gbps_per_gpu)} for each GPU, not {phrases.speed(wanted.cluster.bandwidth_per_gpu or 0)}"
    ratio = design.switches["leaf"].oversubscription or 1.0
    return f"this is {ratio:.3g}:1, not {wanted.fabric.max_oversubscription:.3g}:1" * (
        ratio > wanted.fabric.max_oversubscription
    )


def _quantities(bom: Bom, units: Counter[str]) -> tuple[Quantity, ...]:
    each = (
        Quantity(
            id=key, quantity=count, description=bom.catalog.parts[key].name, amount=round(count * bom.price_of(key), 2)
        )
        for key, count in units.items()
    )
    return tuple(sorted(each, key=lambda one: -one.amount))


def _assembled(
    bom: Bom, asked: Scenario, compared: BomComparison | None, findings: list[AuditFinding], results: dict[str, Any]
) -> Audit:
    findings.sort(
        key=lambda each: (get_args(Severity).index(each.severity), each.code != "weaker-fabric", -abs(each.amount or 0))
    )
    is_undecided = results["verdict"] == "undecided"
    lines = tuple(_audited(bom, line, compared, findings, is_undecided) for line in bom.rows)
    return Audit(
        file=bom.report.file,
        name=asked.name,
        currency=asked.finance.currency,
        findings=tuple(findings),
        unmatched=tuple(line for line in lines if line.verdict == "unmatched"),
        set_aside=round(sum(line.amount or 0 for line in bom.set_aside), 2),
        lines=lines,
        **results,
    )


def _audited(
    bom: Bom, line: ReadLine, compared: BomComparison | None, findings: list[AuditFinding], is_undecided: bool
) -> AuditedLine:
    codes = list(dict.fromkeys(each.code for each in findings if line.where in each.lines and each.severity != "note"))
    key, verdict = line.part * (not line.doubt), _verdict(bom, line, compared, codes)
    if is_undecided and verdict in ("unusable", "short"):
        verdict = "undecided"
    networks = dict.fromkeys(each.fabric for each in compared.plan.lines if each.id == key) if compared else {}
    remarks = [code.replace("-", " ") for code in codes if code not in ("surplus", "missing")]
    for units, words in ((compared.missing, "missing"), (compared.surplus, "left over")) if compared else ():
        remarks[:0] = [f"{units[key]:,} {words}"] * (key in units)
    if verdict == "unmatched":
        remarks = [line.doubt or line.remark]
    elif verdict == "optional":
        remarks = ["not counted"]
    return AuditedLine(
        where=line.where,
        number=line.number,
        description=line.description,
        quantity=line.quantity,
        unit_price=line.price,
        amount=line.amount,
        id=key,
        networks=tuple(networks),
        verdict=verdict,
        remark="; ".join(remarks),
        suggestions=line.suggestions,
    )


def _verdict(bom: Bom, line: ReadLine, compared: BomComparison | None, codes: list[str]) -> LineVerdict:
    if line.is_optional:
        return "optional"
    if line in bom.uncounted:
        return "undecided"
    if line in bom.charged:
        return "charged"
    if line.doubt or not line.part:
        return "unmatched" if line in bom.unmatched else "set aside"
    if compared is None or (line.part in compared.surplus and "surplus" not in codes and not compared.used(line.part)):
        return "unusable"
    return "surplus" if line.part in compared.surplus else "short" if line.part in compared.missing else "needed"
