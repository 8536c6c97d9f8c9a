"""What it costs to do without a supplier."""

from planner.costing.metrics import Metric
from planner.inputs.fields import squeezed
from planner.inputs.scenario.file import changed
from planner.negotiating.repricing import PricedPlan
from planner.optimise.problem import Problem, SolveOptions
from planner.planning.bill import bill_of_materials
from planner.planning.limits import problem_of
from planner.planning.quoted_first import answer
from planner.results.negotiation import WalkAway
from planner.results.plan import unquoted_hardware


def new_design(trial: PricedPlan, today: PricedPlan) -> str | None:
    """Names the fabrics whose switches differ from today's."""
    pairs = zip(trial.solution.builds, today.solution.builds, strict=True)
    designs = [build.design for build, before in pairs if build.design.label != before.design.label]
    is_one_fabric = len(today.solution.builds) == 1
    return "; ".join(design.label if is_one_fabric else f"{design.name}: {design.label}" for design in designs) or None


def walk_away(supplier: str, asked: Problem, today: PricedPlan, solve_options: SolveOptions) -> WalkAway:
    """Plans again as if the supplier had not quoted."""
    costs = asked.space.costs
    offers = costs.quotes.offers
    has_order = any(order.supplier == supplier for order in today.solution.purchase.orders)
    if not (has_order or any(today.spend_on(at) for at, offer in enumerate(offers) if offer.supplier == supplier)):
        return WalkAway(status="optimal", capex=0.0, tco=0.0)
    if solve_options.seconds_left <= 0:
        return WalkAway(status="out of time")

    others = {
        "offers": tuple(offer for offer in offers if offer.supplier != supplier),
        "charges": tuple(charge for charge in costs.quotes.charges if charge.supplier != supplier),
    }
    scenario = costs.scenario
    if award_to := scenario.purchasing.award_to:
        rest = [name for name in award_to if squeezed(name) != squeezed(supplier)]
        scenario = changed(scenario, {"purchasing.award_to": rest})
    problem, proof = answer(problem_of(scenario, costs.catalog, costs.quotes.model_copy(update=others)), solve_options)
    if proof.solution is None:
        return WalkAway(status="infeasible" if proof.is_infeasible else "out of time")
    without = PricedPlan(problem, proof.solution)
    already = set(_unquoted(today, set()))
    own_parts = {offer.part for offer in offers if offer.supplier == supplier}
    return WalkAway(
        status="optimal" if proof.is_finished else "feasible",
        capex=round(float(without.solution.figures[Metric.CAPEX] - today.solution.figures[Metric.CAPEX]), 2),
        tco=round(without.solution.tco - today.solution.tco, 2),
        new_design=new_design(without, today),
        unquoted=tuple(part for part in _unquoted(without, own_parts) if part not in already),
    )


def _unquoted(trial: PricedPlan, services: set[str]) -> list[str]:
    """The hardware that a plan buys at built-in prices, and any of these services that it buys so."""
    lines = bill_of_materials(trial.solution, trial.problem.spaces)
    guessed = [line for line in lines if line.id in services and line.price_evidence not in ("quoted", "forecast")]
    return list(dict.fromkeys(line.id for line in (*unquoted_hardware(lines), *guessed)))
