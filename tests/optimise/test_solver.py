"""The solvers' turns at a model that neither settles at once."""

import math
from unittest import mock

import numpy as np
import pulp
import pytest

from planner.optimise.milp import solver

ITEMS = 10


def nearest_fit():
    """Up to two of each item are taken, to meet three totals. Gives the model, and its optimum by brute force."""
    weights = np.random.default_rng(1).integers(1, 100, (3, ITEMS))
    targets = weights.sum(axis=1) + 37
    model = pulp.LpProblem()
    taken = [model.add_variable(f"taken{item}", 0, 2, pulp.LpInteger) for item in range(ITEMS)]
    misses = [model.add_variable(f"miss{row}", 0, None, pulp.LpInteger) for row in range(len(targets))]
    model += pulp.lpSum(misses)
    for row, target, miss in zip(weights.tolist(), targets.tolist(), misses, strict=True):
        model += pulp.lpDot(row, taken) - target <= miss
        model += target - pulp.lpDot(row, taken) <= miss
    choices = np.indices([3] * ITEMS).reshape(ITEMS, -1).T
    return model, np.abs(choices @ weights.T - targets).sum(axis=1).min()


@pytest.mark.parametrize("above_the_optimum", [math.inf, 0.5, -0.5])
def test_solvers_that_run_out_of_nodes_hand_over_and_lose_nothing(above_the_optimum, monkeypatch):
    model, least = nearest_fit()
    ceiling = least + above_the_optimum
    monkeypatch.setattr(solver, "_SCIP_NODES", 1)
    monkeypatch.setattr(solver, "_HIGHS_NODES", 1)
    with mock.patch.object(solver, "_run", wraps=solver._run) as run:
        values, bound = solver.solve(model, "scip", ceiling=ceiling)
    turns = [(call.args[1].solver, call.args[1].most_nodes) for call in run.call_args_list]
    assert turns[-3:] == [("scip", 1), ("highs", 1), ("scip", None)]
    assert bound == pytest.approx(min(least, ceiling))
    if ceiling > least:
        assert sum(value for name, value in values.items() if name.startswith("miss")) == least
