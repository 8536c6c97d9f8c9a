"""Solves a PuLP model with HiGHS or SCIP, both of which ship inside OR-Tools."""

import datetime as dt
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import pulp
from ortools.math_opt.python import mathopt

SolverName = Literal["highs", "scip"]

_SOLVERS = {"highs": mathopt.SolverType.HIGHS, "scip": mathopt.SolverType.GSCIP}
_ABSOLUTE_GAP = 1e-3


@dataclass(frozen=True)
class Effort:
    solver: SolverName = "highs"
    deadline: float = math.inf
    progress: Callable[[str], None] = lambda _: None

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


@dataclass(frozen=True)
class Answer:
    """``values`` is by variable name, and is empty if no solution was found. An infeasible model has no finite bound."""

    values: dict[str, int]
    bound: float


def _copy(problem: pulp.LpProblem, relaxed: bool = False) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """The model, its variables and its rows. In memory: an MPS file would cut the coefficients to 13 digits."""
    model = mathopt.Model()
    copies = {
        variable.name: model.add_variable(
            lb=variable.lowBound,
            ub=_or_infinite(variable.upBound),
            is_integer=variable.cat == pulp.LpInteger and not relaxed,
        )
        for variable in problem.variables()
    }
    rows = {}
    for constraint in problem.constraints():
        low, high = constraint.getLb(), constraint.getUb()
        row = rows[constraint.name] = model.add_linear_constraint(
            lb=-math.inf if low is None else low, ub=_or_infinite(high)
        )
        for variable, coefficient in constraint.items():
            row.set_coefficient(copies[variable.name], coefficient)
    for variable, coefficient in problem.objective.items():
        model.objective.set_linear_coefficient(copies[variable.name], coefficient)
    model.objective.offset = problem.objective.constant
    return model, copies, rows


def solve(problem: pulp.LpProblem, solver: SolverName, seconds: float = math.inf, ceiling: float = math.inf) -> Answer:
    """Solutions above the ``ceiling`` are not looked for."""
    model, copies, _ = _copy(problem)
    if ceiling < math.inf:
        model.add_linear_constraint(model.objective.as_linear_expression() <= ceiling)
    # The solvers' default gap of 0.01% is $10,000 on a $100M order, and would leave ties to chance.
    parameters = mathopt.SolveParameters(relative_gap_tolerance=0.0, absolute_gap_tolerance=_ABSOLUTE_GAP)
    # With its mixed-integer rounding cuts, SCIP cuts off the optimum of some models that cap a supplier's share.
    parameters.gscip.int_params.update({"separating/aggregation/freq": -1, "separating/cmir/freq": -1})
    if seconds < 1e9:
        parameters.time_limit = dt.timedelta(seconds=max(seconds, 0.001))
    result = mathopt.solve(model, _SOLVERS[solver], params=parameters)

    reason, reasons = result.termination.reason, mathopt.TerminationReason
    if reason in (reasons.INFEASIBLE, reasons.INFEASIBLE_OR_UNBOUNDED):
        return Answer({}, ceiling)
    if reason not in (reasons.OPTIMAL, reasons.FEASIBLE, reasons.NO_SOLUTION_FOUND):
        raise RuntimeError(f"{solver} stopped without an answer: {result.termination}")
    found = result.variable_values() if result.has_primal_feasible_solution() else {}
    values = {name: round(found[copy]) for name, copy in copies.items()} if found else {}
    return Answer(values, result.termination.objective_bounds.dual_bound)


def shadow_prices(problem: pulp.LpProblem, names: Iterable[str]) -> list[float] | None:
    """What the LP relaxation would save for each unit by which these upper limits rose, unless it is infeasible."""
    model, _, rows = _copy(problem, relaxed=True)
    result = mathopt.solve(model, mathopt.SolverType.HIGHS)
    if result.termination.reason != mathopt.TerminationReason.OPTIMAL:
        return None
    return [max(0.0, -result.dual_values(rows[name])) for name in names]


def _or_infinite(limit: float | None) -> float:
    return math.inf if limit is None else limit
