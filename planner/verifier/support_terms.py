"""Support and subscriptions, recounted so that each year of each is paid for exactly once."""

from collections.abc import Iterator, Sequence

from planner.inputs.quotes.offers import Offer
from planner.inputs.scenario.order_terms import order_terms
from planner.results.plan import Line, Plan


def offers_behind(plan: Plan, line: Line) -> list[Offer]:
    """The offers of the line's supplier for its part, or of the supplier whose quote is its forecast."""
    if line.approved_line and plan.quotes.baseline:
        return [plan.quotes.baseline.commitments[line.approved_line - 1].offer]
    wanted = line.id, line.supplier or line.forecast_from, line.is_third_party
    return [offer for offer in plan.quotes.offers if (offer.part, offer.supplier, offer.compatible) == wanted]


def check_support_terms(plan: Plan, is_saved: bool) -> Iterator[str]:
    """A plan that ``is_saved`` may be from a release that did not list the yearly support."""
    groups: list[list[Line]] = []
    for line in plan.lines:
        if line.support_kind and groups:
            groups[-1].append(line)
        else:
            groups.append([line])
    is_listed = not is_saved or any(line.support_kind for line in plan.lines)
    lump_sums = {
        supplier: max((fee.years for fee in terms.fees if fee.kind == "support"), default=0.0)
        for supplier, terms in order_terms(plan.scenario, plan.quotes).items()
    }
    for equipment, *support in groups:
        if equipment.is_part:
            covered = lump_sums.get(equipment.supplier, 0.0) if equipment.phase == 1 else 0.0
            yield from _check(plan, equipment, support, covered, is_listed)
        elif support or equipment.support_kind:
            yield f"{equipment.id}: support does not follow its equipment"


def _check(plan: Plan, line: Line, support: Sequence[Line], covered: float, is_listed: bool) -> Iterator[str]:
    finance = plan.scenario.finance
    offer = next(iter(offers_behind(plan, line)), None)
    # By kind of support: what is paid with the order, and what is paid each year.
    due: dict[str, tuple[float, float]] = {}
    if offer and offer.support:
        price = offer.support.price * (finance.rate_of(offer.currency) or 0)
        price += offer.support.share * line.list_price * (1 - line.discount)
        due["quoted"] = line.ordered * price, 0.0
        covered = max(covered, offer.support.years)
    paid_years = 0.0
    if line.billed_yearly:
        paid_years = max(offer.term_years if offer else 0, finance.prepaid_years if line.category == "licence" else 0)
    elif line.supported:
        paid_years = max(covered, finance.prepaid_years)
        yearly = finance.support_rate * line.ordered * line.unit_price
        due["prepaid"] = yearly * (paid_years - covered), 0.0
        if is_listed:
            due["yearly"] = 0.0, yearly if line.year + paid_years < finance.years else 0.0
            due["owned"] = 0.0, finance.support_rate * line.owned * line.owned_value
    if line.ordered and abs(line.paid_years - paid_years) > 1e-9:
        yield f"{line.id} has {line.paid_years:g} years paid with the order, but {paid_years:g} are bought"
    for kind in ("quoted", "prepaid", "yearly", "owned"):
        own = [each for each in support if each.support_kind == kind]
        listed = sum(each.total_price for each in own), sum(each.ordered * each.yearly_price for each in own)
        if any(abs(one - other) > 0.01 for one, other in zip(listed, due.get(kind, (0.0, 0.0)), strict=True)):
            yield f"{line.id}: its {kind} support is not what is due"
        if any(each.supplier != (line.supplier if kind == "quoted" else "") for each in own):
            yield f"{line.id}: its {kind} support is on another supplier's order"
