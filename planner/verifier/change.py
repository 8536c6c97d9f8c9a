"""A change against the approved orders that the plan carries: what is kept, what is cancelled, and what must stay."""

from collections.abc import Iterator

from planner.inputs.quotes.offers import Baseline, Commitment
from planner.results.plan import Line, Plan, designs_of, solved

_CENT = 0.011


def check_change(plan: Plan) -> Iterator[str]:
    baseline = plan.quotes.baseline
    if baseline is None:
        if plan.scenario.baseline or plan.change or any(line.approved_line or line.cancels for line in plan.lines):
            yield "the plan is a change, but holds no approved orders"
        return
    if any(not 0 <= line.approved_line <= len(baseline.commitments) for line in plan.lines):
        yield "a line is of an approved order that the plan does not hold"
        return
    for number, commitment in enumerate(baseline.commitments, 1):
        yield from _check_commitment(plan, commitment, [line for line in plan.lines if line.approved_line == number])
    yield from _check_earlier_cancellations(plan, baseline)
    yield from _check_replacements(plan)
    yield from _check_suppliers(plan, baseline)
    yield from _check_designs(plan, baseline)
    if baseline.reopened and not baseline.obstacles:
        yield "the plan departs from the approved one without a reason"
    capex = plan.change.capex if plan.change else None
    if not capex or max(abs(capex.old - baseline.capex), abs(capex.new - solved(plan)[1].capex)) > _CENT:
        yield "the change does not lead from the approved capex to the plan's"


def _check_commitment(plan: Plan, commitment: Commitment, lines: list[Line]) -> Iterator[str]:
    offer = commitment.offer
    approved = offer.part, offer.supplier, 1, offer.breaks[0].price, commitment.discount, offer.freight, offer.duty
    for line in (line for line in lines if not line.cancels):
        if (line.id, line.supplier, line.phase, line.list_price, line.discount, line.freight, line.duty) != approved:
            yield f"{line.id}: units on order are not on the terms that were approved"
    if (units := sum(line.ordered for line in lines)) != commitment.units:
        yield f"{offer.part}: {commitment.units} units are on order, but {units} are kept or cancelled"
    for line in (line for line in lines if line.cancels):
        due = plan.scenario.purchasing.cancellation * commitment.net_price * line.ordered
        if (line.cancels, line.supplier) != (offer.part, offer.supplier) or abs(line.total_price - due) > _CENT:
            yield f"{offer.part}: cancelling {line.ordered} units costs {due:,.2f}, and not {line.total_price:,.2f}"


def _check_earlier_cancellations(plan: Plan, baseline: Baseline) -> Iterator[str]:
    listed = [line for line in plan.lines if line.cancels and not line.approved_line]
    due = sorted((each.supplier, each.part, round(each.charge * each.units, 2)) for each in baseline.cancellations)
    if sorted((line.supplier, line.cancels, round(line.total_price, 2)) for line in listed) != due:
        yield "the charges for earlier cancellations are not those that were approved"


def _check_replacements(plan: Plan) -> Iterator[str]:
    """A line that is cancelled whole may have been ruled out by the scenario. Any other could have served."""
    kept = {line.approved_line for line in plan.lines if line.is_part and line.ordered}
    reduced = {line.cancels for line in plan.lines if line.cancels and line.approved_line in kept - {0}}
    for line in plan.lines:
        if line.id in reduced and line.phase == 1 and line.ordered and not line.approved_line:
            yield f"{line.id}: units on order are cancelled and bought again"


def _check_suppliers(plan: Plan, baseline: Baseline) -> Iterator[str]:
    approved = {*baseline.terms, *(name for names in baseline.suppliers.values() for name in names)}
    if "suppliers" in baseline.reopened or not approved:
        return
    for line in plan.lines:
        seller = line.supplier or line.forecast_from
        if not (seller and line.is_part and line.ordered) or line.id in baseline.newly_quoted:
            continue
        if seller not in approved:
            yield f"{line.id} is ordered from {seller}, which has no approved order"
        elif "award" not in baseline.reopened and seller not in baseline.suppliers.get(line.id, (seller,)):
            yield f"{line.id} has moved to {seller} from its approved supplier"


def _check_designs(plan: Plan, baseline: Baseline) -> Iterator[str]:
    parts = plan.parts
    for design in designs_of(plan):
        if not (design.tiers and (approved := baseline.fabrics.get(design.name))):
            continue
        installed = {line.id for line in plan.lines if line.fabric == design.name and line.installed}
        families = {parts.cables[part].family for part in installed if part in parts.cables}
        new = {
            "technology": {design.technology} - {approved.technology},
            "switches": (installed & parts.switches.keys()) - set(approved.switches),
            "cabling": {*(installed & parts.modules.keys()), *families}
            - {*approved.transceivers, *approved.cable_families},
        }
        if approved.nics:
            new["cabling"] |= (installed & parts.nics.keys()) - set(approved.nics)
        reopened = baseline.reopened if design.name in baseline.reopened_fabrics else ()
        for choice, names in new.items():
            if names and choice not in reopened:
                yield f"{design.name} has {', '.join(sorted(names))}, which the approved plan has not"
