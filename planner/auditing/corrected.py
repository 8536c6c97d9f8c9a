"""A completion as a verified plan at the supplier's prices, and the bridge from the BOM to it and on to the best."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from planner.accounting.accounts import Account, account_of
from planner.auditing.bom import Bom
from planner.auditing.completion import Completion
from planner.costing.cost_model import CostModel
from planner.costing.lots import Lot
from planner.costing.metrics import NOTHING, Metric, Vector, vector
from planner.costing.purchase import purchase_of
from planner.costing.terms import Award, Terms
from planner.counting import ceil_div
from planner.inputs.catalog.parts import Category
from planner.optimise.proof import Proof
from planner.optimise.solution import Build, Solution
from planner.planning.alternatives import Alternatives
from planner.planning.assembly import solved_plan
from planner.planning.limits import problem_of
from planner.results.audit import Figures
from planner.results.plan import OrderCategory, Plan
from planner.verifier import verify

# Of a plan's findings, these speak of a search or of quotes, and the audit has its own words for both.
_NOT_OF_THE_BOM = "time-limit", "not-quoted", "part-not-current", "quote-unused", "manager-limits"
# In place of a part, for the sums that belong to the whole order.
_FEES = "fees"
_STEPS: dict[str, tuple[Category | OrderCategory, ...]] = {
    "Other switches": ("switch",),
    "Other optics": ("transceiver", "line-system"),
    "Other cables": ("cable", "trunk", "panel", "shuffle"),
    "Racks and PDUs": ("rack", "pdu"),
    "Other NICs": ("nic",),
    "Fabric manager and licences": ("appliance", "licence"),
    "Installation and services": ("installation", "lease", "staffing", "support", "fee", "discount"),
}


def corrected_plan(bom: Bom, found: Completion, barred: Collection[str]) -> tuple[Plan, CostModel]:
    """The corrected BOM as a plan, with the scenario's spares and services.

    It claims no optimum, so it has no bound.
    """
    scenario = found.scenario.model_copy(
        update={"networks": found.problem.space.costs.scenario.networks, "name": f"{bom.report.file}, corrected"}
    )
    if any(
        bom.catalog.parts[key].availability == "unconfirmed" and key not in bom.prices
        for key in found.stocktake.installed
    ):
        fabric = scenario.fabric.model_copy(update={"include": (*scenario.fabric.include, "unconfirmed")})
        scenario = scenario.model_copy(update={"fabric": fabric})
    quotes = bom.as_quotes(barred)
    problem = problem_of(scenario, bom.catalog, quotes, reservations=found.problem.space.costs.reservations)
    solution = _repriced(found.solution, problem.space.costs)
    plan = solved_plan(
        problem, "highs", quotes, Proof(solution, 0.0, is_finished=False), False, Alternatives(), scenario
    )
    findings = tuple(each for each in plan.findings if each.code not in _NOT_OF_THE_BOM)
    unproven = {"status": "feasible", "solver": plan.solver.model_copy(update={"bound": None, "gap": None})}
    plan = plan.model_copy(update=unproven | {"findings": findings})
    verify(plan, catalog=bom.catalog)
    return plan, problem.space.costs


def _repriced(found: Solution, costs: CostModel) -> Solution:
    """The same designs at the BOM's prices, with what the buyer owns used first."""
    needed: Counter[Lot] = Counter()
    for build in found.builds:
        needed.update({lot: costs.terms(lot).needed(n) for lot, n in costs.with_services(build.installed).items()})
    awards = {}
    stock = Counter(costs.scenario.purchasing.owned)
    for lot in sorted(needed, key=lambda lot: lot.phase):
        owned = min(stock[lot.part], needed[lot])
        stock[lot.part] -= owned
        awards[lot] = _cheapest_award(costs.terms(lot), needed[lot] - owned)._replace(owned=owned)
    builds = [
        replace(build, running=costs.running(build.installed) + sum(_upkeep(costs, build).values(), NOTHING))
        for build in found.builds
    ]
    return Solution(builds, purchase_of(costs, awards))


def _cheapest_award(terms: Terms, units: int) -> Award:
    """All from one source. Labour has two where a fee includes it."""
    awards = []
    for chosen in terms.sources:
        packs = ceil_div(units, chosen.pack_size) * chosen.pack_size
        awards.append(Award(0, tuple(packs if source is chosen else 0 for source in terms.sources)))
    return min(awards, key=lambda award: terms.cost(award)[Metric.TCO])


def _upkeep(costs: CostModel, build: Build) -> dict[str, Vector]:
    """What each existing part that stays in a fabric goes on costing."""
    existing = sum(build.candidate.standing.values(), Counter[str]())
    terms = {key: costs.terms(Lot(key)) for key in existing}
    return {key: (terms[key].per_installed + terms[key].per_owned) * units for key, units in existing.items()}


def bridge(
    bom: Bom, found: Completion, costs: CostModel, corrected: Plan, best: Plan | None, surplus: Collection[str]
) -> Iterator[Figures]:
    """Each step is the difference between two accounts of the same parts, so the steps add up."""
    whole, stocktake = account_of(corrected), found.stocktake
    quoted = {key: _as_quoted(costs, key, units, units - stocktake.left[key]) for key, units in bom.units.items()}
    for build in found.solution.builds:
        for key, upkeep in _upkeep(costs, build).items():
            quoted[key] = quoted.get(key, NOTHING) + upkeep
    quoted[_FEES] = costs.fee_figures(0) * sum(fee.amount for fee in bom.fees)
    order = whole.having("phase", 1)
    unread = sum(line.amount or 0.0 for line in bom.unmatched)
    yield _figures("BOM as quoted", sum(quoted.values(), vector(unread, unread)), is_sum=True)

    steps = {"Lines that could not be matched": vector(-unread, -unread)}
    for key in dict.fromkeys([*surplus, *stocktake.missing, *quoted, *(line.part_id for line in corrected.lines)]):
        is_service = key in bom.catalog.managers or key in bom.catalog.services or key not in bom.catalog.parts
        label = "Installation, licences and services" if is_service else "Spares, and other cable lengths"
        label = (
            "Surplus and unusable parts"
            if key in surplus
            else "Missing parts, with their spares"
            if key in stocktake.missing
            else label
        )
        steps[label] = steps.get(label, NOTHING) + _sum(order.having("part_id", key)) - quoted.get(key, NOTHING)
    steps["Later phases"] = _sum(whole) - _sum(order)
    yield from (_figures(label, step) for label, step in steps.items() if abs(step).max() >= 0.005)
    yield _figures("BOM corrected", _sum(whole), is_sum=True)
    if best:
        least = account_of(best)
        changes = {
            label: _sum(least.having("category", *kinds)) - _sum(whole.having("category", *kinds))
            for label, kinds in _STEPS.items()
        }
        yield from (_figures(label, step) for label, step in changes.items() if abs(step).max() >= 0.005)
        yield _figures("Best design", _sum(least), is_sum=True)


def _as_quoted(costs: CostModel, key: str, units: int, used: int) -> Vector:
    terms = costs.terms(Lot(key))
    return (terms.cost(_all_from_the_first(terms, units)) if terms.sources else NOTHING) + terms.per_installed * max(
        0, used
    )


def _all_from_the_first(terms: Terms, units: int) -> Award:
    return Award(0, (units,) + (0,) * (len(terms.sources) - 1))


def _sum(account: Account) -> Vector:
    return vector(account.tco, account.capex, account.watts)


def _figures(label: str, figures: Vector, is_sum: bool = False) -> Figures:
    capex, tco, watts = (round(float(figures[metric]), 2) for metric in (Metric.CAPEX, Metric.TCO, Metric.POWER))
    return Figures(label=label, capex=capex, tco=tco, network_power_w=watts, is_sum=is_sum)
