"""``planner.negotiate``: from a scenario with quotes to what each supplier would have to offer."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from planner.cores import side_by_side
from planner.errors import InputError, OutOfTimeError, advising
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.defaults import named
from planner.inputs.scenario.schema import Scenario
from planner.negotiating.offers import Findings, Ledger
from planner.negotiating.repricing import Repricer
from planner.negotiating.thresholds import PricesToWin
from planner.negotiating.walking_away import new_design, walk_away
from planner.negotiating.winning_all import discount_to_win_all
from planner.optimise.problem import Problem, SolveOptions
from planner.planning.planning import make_plan, prepare_problem
from planner.planning.quoted_first import answer
from planner.results.negotiation import Negotiation

# Without a time limit, the plan and all that follows may take this long.
_USUAL_SECONDS = 300
# So may each plan without one supplier.
_USUAL_WALK_SECONDS = 30.0
# The losing offers go in so many batches, whatever the number of cores, so that every machine gives the same figures.
_BATCHES = 4
# A part with this share of the awarded money is a large line.
_LARGE_SHARE = 0.05
# The cores take their searches from a list of at most so many.
_MOST_SEARCHES = 256


def make_negotiation(
    scenario: Scenario, catalog: Catalog, solve_options: SolveOptions, quotes: Quotes | None = None
) -> Negotiation:
    """``quotes`` take the place of the scenario's files."""
    scenario = named(scenario)
    if not (scenario.prices or quotes):
        raise InputError(
            advising("prices", f"{scenario.name}: there is no quote to negotiate on; give each supplier's")
        )
    _, _, quotes, asked = prepare_problem(scenario, catalog, quotes)
    if not quotes.offers:
        raise InputError(
            advising(
                "quote_lines", f"{scenario.name}: no line of a quote gives a price for a part; see how each is read"
            )
        )
    longest_walk = math.inf
    if solve_options.deadline == math.inf:
        longest_walk = _USUAL_WALK_SECONDS
        solve_options = replace(solve_options, deadline=time.monotonic() + _USUAL_SECONDS)
    problem, proof = answer(asked, replace(solve_options, deadline=solve_options.halfway))
    plan = make_plan(scenario, catalog, solve_options, False, quotes, (problem, proof)).plan
    heading = Negotiation(name=scenario.name, status=plan.status, currency=plan.scenario.finance.currency, plan=plan)
    if not (proof.solution and plan.totals and plan.design):
        return heading.model_copy(update={"reasons": plan.reasons})

    repricer = Repricer(problem, proof.solution, solve_options)
    ledger = Ledger(repricer.today)
    shared = solve_options.for_sharing()
    searches: list[Callable[[], Findings]] = [
        # These say most, and must not be the ones that a time limit cuts off.
        *(partial(_whole_quote, name, ledger, repricer, shared) for name in quotes.suppliers),
        *(partial(_prices_to_win, batch, ledger, repricer, shared) for batch in _batches(ledger)),
        *(partial(_whole_line, number, repricer) for number in _on_large_lines(ledger)),
        # These come last, as a plan on unquoted parts can take longer than all the rest.
        *(partial(_walk_away, name, asked, repricer, shared, longest_walk) for name in quotes.suppliers),
    ]
    findings: Findings = defaultdict(dict)
    for start in range(0, len(searches), _MOST_SEARCHES):
        for found in side_by_side(searches[start : start + _MOST_SEARCHES], shared.cores, shared.meanwhile):
            for subject, fields in found.items():
                findings[subject] |= fields
    suppliers = [ledger.supplier(name, plan.orders, findings) for name in quotes.suppliers]
    figures = {
        "capex": plan.totals.capex,
        "tco": plan.totals.tco,
        "design": plan.design.label,
        "gap": repricer.gap,
        "parts": ledger.parts(findings),
        "suppliers": tuple(sorted(suppliers, key=lambda supplier: -supplier.awarded)),
    }
    return heading.model_copy(update=figures)


def _batches(ledger: Ledger) -> list[list[int]]:
    """The losing offers. Those for one part stay together, and each batch starts with its largest."""
    losing = [[number for number in numbers if ledger.is_losing(number)] for numbers in ledger.by_part.values()]
    losing = [numbers for numbers in losing if numbers]
    return [[number for numbers in losing[start::_BATCHES] for number in numbers] for start in range(_BATCHES)]


def _on_large_lines(ledger: Ledger) -> list[int]:
    least = _LARGE_SHARE * sum(map(ledger.at_stake, ledger.by_part))
    large = (numbers for part, numbers in ledger.by_part.items() if ledger.at_stake(part) > least)
    return [number for numbers in large for number in numbers if not ledger.why_not_usable(number)]


def _prices_to_win(numbers: Sequence[int], ledger: Ledger, repricer: Repricer, solve_options: SolveOptions) -> Findings:
    solve_options.progress("Finding the prices to win")
    return {number: ledger.with_win(number, win) for number, win in PricesToWin(repricer, numbers).wins.items()}


def _whole_line(number: int, repricer: Repricer) -> Findings:
    try:
        win, _ = discount_to_win_all(repricer, [number])
    except OutOfTimeError:
        return {}
    return {number: {"discount_to_win_all": round(1 - win.factor, 3)}} if win else {}


def _whole_quote(name: str, ledger: Ledger, repricer: Repricer, solve_options: SolveOptions) -> Findings:
    solve_options.progress(f"Finding the discount at which {name} wins all")
    if not (usable := [number for number in ledger.offers_of(name) if not ledger.why_not_usable(number)]):
        return {name: {"outcome": "not usable"}}
    try:
        win, last_parts = discount_to_win_all(repricer, usable)
    except OutOfTimeError:
        return {name: {"outcome": "out of time"}}
    if win is None:
        return {name: {"outcome": "cannot win", "last_parts": last_parts}}
    orders = [order for order in win.trial.solution.purchase.orders if order.supplier == name]
    net_value = sum(order.net_value * (1 - (order.discount.rate if order.discount else 0.0)) for order in orders)
    fields: dict[str, object] = {
        "outcome": "can win" if win.factor < 1 else "awarded",
        "discount_to_win_all": round(1 - win.factor, 3),
        "order_at_discount": round(net_value, 2),
        "new_design": new_design(win.trial, repricer.today),
        "last_parts": last_parts,
    }
    return {name: fields}


def _walk_away(name: str, asked: Problem, repricer: Repricer, solve_options: SolveOptions, seconds: float) -> Findings:
    """Prices the plan without one supplier. It leaves half of the time to the suppliers after it."""
    solve_options.progress(f"Planning without {name}")
    deadline = min(solve_options.halfway, time.monotonic() + seconds)
    own_options = replace(solve_options, deadline=deadline, progress=lambda _: None)
    return {name: {"walk_away": walk_away(name, asked, repricer.today, own_options)}}
