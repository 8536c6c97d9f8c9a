"""The best cheap lower bound on one whole design: its limits and its parts' supply, priced in as multipliers."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from planner.costing.bounds import MONEY
from planner.costing.metrics import Caps, Metric, Vector, tolerance
from planner.costing.supply import lower_hull, slope
from planner.families.candidate import Candidate

_PRICE_STEPS = np.linspace(0, 1, 17)
_ROUNDS = 3


class Relaxation(NamedTuple):
    """A lower bound on a design's objective, and by class how much each cabling adds to that bound."""

    bound: float
    surcharges: list[Vector]


class _Costs(NamedTuple):
    fixed: float
    cablings: list[Vector]


def relax(candidate: Candidate, objective: Metric, caps: Caps) -> Relaxation:
    """The best Lagrangian bound that any one limit gives. Valid for any multiplier."""
    costs = _Costs(candidate.fixed_figures[objective], [run.menu.figures[:, objective] for run in candidate.classes])
    if candidate.awarded and objective in MONEY:
        costs = _at_own_quantities(candidate, objective, costs)
    trials = [_priced(candidate, costs, metric, cap) for metric, cap in caps.items() if metric != Metric.SWITCHES]
    return max(trials or [_at(candidate, costs, objective, 0.0, 0.0)], key=lambda trial: trial.bound)


def _at_own_quantities(candidate: Candidate, objective: Metric, costs: _Costs) -> _Costs:
    """Reprices each lot for what this design can take of it: a break may be out of reach, and stock may run out."""
    pricing, lots, classes = candidate.prices, candidate.awarded, candidate.classes
    starts = np.cumsum([0, *(len(each) for each in costs.cablings)])
    runs = np.array([run.count_of_runs for run in classes])
    fixed_lots, most = pricing.costs.with_services(candidate.fixed_lots), candidate.most_installed
    shares = np.array([pricing.terms(lot).need_per_installed for lot in lots])
    fixed_needs = np.array([fixed_lots[lot] for lot in lots]) * shares
    needs = np.zeros((len(lots), starts[-1]))
    for run, start in zip(classes, starts, strict=False):
        for lot, units in run.menu.awarded.items():
            needs[lots.index(lot), start : start + len(units)] = units
    needs *= shares[:, None]

    supplies = [pricing.supply(lot, objective, most[lot] * share) for lot, share in zip(lots, shares, strict=True)]
    rates = np.array([pricing.unit_price(lot)[objective] for lot in lots])
    prices = np.array([supply.prices[0] for supply in supplies])
    values = np.concatenate(costs.cablings) + (prices - rates) @ needs
    scarce = [at for at, supply in enumerate(supplies) if supply.runs_out or supply.prices[-1] > supply.prices[0]]
    for at in scarce * min(_ROUNDS, len(scarce)):
        supply = supplies[at]
        trials = supply.prices[0] + (supply.prices[-1] - supply.prices[0]) * _PRICE_STEPS
        if supply.runs_out:
            trials = np.append(trials, trials[-1] + (trials[-1] + 1) * np.geomspace(0.01, 1000, 24))
        trials = np.concatenate([prices[at : at + 1], trials, supply.prices])
        moved = values + np.multiply.outer(trials - prices[at], needs[at])
        bounds = (
            np.minimum.reduceat(moved, starts[:-1], axis=1) @ runs + trials * fixed_needs[at] - supply.credit(trials)
        )
        best = int(bounds.argmax())
        prices[at], values = trials[best], moved[best]

    credit = sum(float(supply.credit(price)) for supply, price in zip(supplies, prices, strict=True))
    fixed = costs.fixed + pricing.credit(lots)[objective] - credit + (prices - rates) @ fixed_needs
    return _Costs(fixed, np.split(values, starts[1:-1]))


def _at(candidate: Candidate, costs: _Costs, limited: Metric, cap: float, multiplier: float) -> Relaxation:
    bound = costs.fixed + multiplier * (candidate.fixed_figures[limited] - cap - tolerance(cap))
    surcharges = []
    for run, own in zip(candidate.classes, costs.cablings, strict=True):
        values = own + multiplier * run.menu.figures[:, limited]
        bound += run.count_of_runs * values.min()
        surcharges.append(values - values.min())
    return Relaxation(float(bound), surcharges)


def _priced(candidate: Candidate, costs: _Costs, limited: Metric, cap: float) -> Relaxation:
    """Makes the cheapest swaps until the limit is met; the last swap's price is the multiplier."""
    excess, swaps = candidate.fixed_figures[limited] - cap - tolerance(cap), []
    for run, own in zip(candidate.classes, costs.cablings, strict=True):
        # The cablings worth swapping to lie between the one that uses least and the cheapest.
        hull = lower_hull(zip(run.menu.figures[:, limited].tolist(), own.tolist(), strict=True))
        savings = [(-slope(one, other), run.count_of_runs * (other[0] - one[0])) for one, other in pairwise(hull)]
        swaps += [swap for swap in savings if swap[0] > 0]
        excess += run.count_of_runs * hull[0][0]
    excess += sum(saving for _, saving in swaps)
    multiplier = 0.0
    for price, saving in sorted(swaps):
        if excess <= 0:
            break
        multiplier, excess = price, excess - saving
    return _at(candidate, costs, limited, cap, multiplier)
