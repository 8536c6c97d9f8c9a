"""Solves a PuLP model with HiGHS or SCIP, both of which ship inside OR-Tools.

It speaks MathOpt's protocol buffers. The Python classes around those cannot read the result of a solve with a cutoff.
"""

import datetime as dt
import math
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from enum import Enum, auto
from typing import Any, NamedTuple

import pulp
from ortools.math_opt import callback_pb2, model_parameters_pb2, model_pb2, parameters_pb2, result_pb2, solution_pb2
from ortools.math_opt.core.python import solver as math_opt

from planner.errors import SolverError
from planner.optimise.problem import SolverName

_SOLVERS = {"highs": parameters_pb2.SOLVER_TYPE_HIGHS, "scip": parameters_pb2.SOLVER_TYPE_GSCIP}
_ABSOLUTE_GAP = 1e-3
# How long past its time limit a solver may take to hand over what it has.
_GRACE_SECONDS = 0.25
_SCIP = {
    # Its mixed-integer rounding cuts make proofs look quick, but they cut off the optimum of ordinary purchases.
    "separating/aggregation/freq": -1,
    "separating/cmir/freq": -1,
    # On these models, each of the following costs more time than it saves.
    "presolving/maxrestarts": 0,
    "propagating/probing/maxprerounds": 0,
    "misc/usesymmetry": 0,
}
# SCIP settles nearly every model within these nodes. The rest turn on the rounding of packs and spares, where it can
# take a hundred times as many, and the cuts of HiGHS mostly need few. Nodes are counted so that every run is alike.
_SCIP_NODES = 3000
_HIGHS_NODES = 2000
# The best solution is nearly always found within these. The rest of the time goes on its proof.
_BRIEF_NODES = 200
# Where only a better plan is looked for, fractional quantities have to point the way only to within this share.
_ROUGH_SHARE = 0.001
_NONE_EXISTS = result_pb2.TERMINATION_REASON_INFEASIBLE, result_pb2.TERMINATION_REASON_INFEASIBLE_OR_UNBOUNDED
_ANSWERED = (
    result_pb2.TERMINATION_REASON_OPTIMAL,
    result_pb2.TERMINATION_REASON_FEASIBLE,
    result_pb2.TERMINATION_REASON_NO_SOLUTION_FOUND,
)


class Solved(NamedTuple):
    """A solver's result.

    ``values`` is by variable name, and is empty if no solution was found. An infeasible model has no finite bound.
    """

    values: dict[str, int]
    bound: float


class Hints(NamedTuple):
    """What the formulation knows that saves the solver time."""

    # Values that a good solution has.
    likely: Sequence[tuple[pulp.LpVariable, int]] = ()
    # The variables to branch on before all others.
    decisive: Sequence[pulp.LpVariable] = ()
    # If one of these is 1 in the best solution without whole quantities, that is all that is wanted, and all it gives.
    sufficient: Sequence[pulp.LpVariable] = ()


_NO_HINTS = Hints()


class Effort(Enum):
    """How far SCIP goes. The bound holds in any case."""

    PROOF = auto()
    # It stops at the first solution below the ceiling.
    UNTIL_BETTER = auto()
    # It stops after a few nodes, if it has a solution to start from.
    BRIEF = auto()


class _Goal(NamedTuple):
    solver: SolverName
    deadline: float
    allowed_gap: float = 0.0
    ceiling: float = math.inf
    # The columns to branch on before all others.
    decisive: Sequence[int] = ()
    most_nodes: int | None = None
    # Whether any solution below the ceiling will do.
    takes_the_first: bool = False


def solve(
    problem: pulp.LpProblem,
    solver: SolverName,
    seconds: float = math.inf,
    ceiling: float = math.inf,
    allowed_gap: float = 0.0,
    hints: Hints = _NO_HINTS,
    effort: Effort = Effort.PROOF,
) -> Solved:
    """Solutions above the ``ceiling`` need not be looked for, nor a saving within the ``allowed_gap``."""
    deadline = time.monotonic() + seconds
    model, names = _copy(problem)
    goal = _Goal(solver, deadline, allowed_gap, ceiling, sorted(names[variable.name] for variable in hints.decisive))
    if solver != "scip":
        return _solved(model, goal, names)

    goal = goal._replace(most_nodes=_SCIP_NODES)
    # SCIP spends most of its time on the rounding of poor designs, unless it starts from a good one.
    if hints.likely:
        likely = {names[variable.name]: value for variable, value in hints.likely}
        return _solved(model, goal, names, _completed(model, goal, likely))
    rough_gap = _ROUGH_SHARE * abs(ceiling) if effort is Effort.UNTIL_BETTER else 0.0
    binaries, least = _binaries_of_the_relaxation(model, goal._replace(allowed_gap=max(rough_gap, allowed_gap / 2)))
    if least >= ceiling:
        return Solved({}, ceiling)
    if sufficient := {each.name: 1 for each in hints.sufficient if binaries.get(names[each.name])}:
        return Solved(sufficient, least)
    start = _completed(model, goal, binaries) if binaries else None
    if not start or start.objective_value >= ceiling:
        return _solved(model, goal._replace(takes_the_first=effort is Effort.UNTIL_BETTER), names, least=least)
    if start.objective_value - least <= allowed_gap or effort is Effort.UNTIL_BETTER:
        return Solved(_values(start, names), least)
    return _solved(model, goal, names, start, least, is_brief=effort is Effort.BRIEF)


def _completed(model: Any, goal: _Goal, values: Mapping[int, int]) -> Any:
    """A good solution with these values, if there is one."""
    return _primal(_run(_fixed(model, values), goal._replace(ceiling=math.inf, allowed_gap=goal.allowed_gap / 4)))


def _solved(
    model: Any, goal: _Goal, names: Iterable[str], start: Any = None, least: float = -math.inf, is_brief: bool = False
) -> Solved:
    """Solves the whole model. ``least`` is a bound that is known already."""
    turns = [goal, goal._replace(solver="highs", most_nodes=_HIGHS_NODES), goal._replace(most_nodes=None)]
    for turn in [goal._replace(most_nodes=_BRIEF_NODES)] if is_brief else turns:
        result = _run(model, turn._replace(ceiling=math.inf), start) if start else _run_below_the_ceiling(model, turn)
        if result is None:
            return Solved(_values(start, names), least)
        if result.termination.limit != result_pb2.LIMIT_NODE:
            break
        least = max(least, min(goal.ceiling, result.termination.objective_bounds.dual_bound))
        if (found := _primal(result)) and found.objective_value < goal.ceiling:
            start = found

    stop = result.termination
    if _has_no_solution(result):
        return Solved(_values(start, names), -math.inf if start else goal.ceiling)
    if stop.reason not in _ANSWERED:
        reason = result_pb2.TerminationReasonProto.Name(stop.reason).removeprefix("TERMINATION_REASON_")
        raise SolverError(turn.solver, f"{reason.lower().replace('_', ' ')} {stop.detail}".strip())
    bound = min(goal.ceiling, stop.objective_bounds.dual_bound)
    return Solved(_values(_primal(result) or start, names), max(least, bound))


def shadow_prices(problem: pulp.LpProblem, names: Iterable[str]) -> list[float] | None:
    """What the LP relaxation would save for each unit by which these upper limits rose, unless it is infeasible."""
    model, rows = _copy(problem, relaxed=True)[0], [row.name for row in problem.constraints()]
    result = _run(model, _Goal("highs", math.inf))
    if result.termination.reason != result_pb2.TERMINATION_REASON_OPTIMAL:
        return None
    duals = result.solutions[0].dual_solution.dual_values.values
    return [max(0.0, -duals[rows.index(name)]) for name in names]


def _primal(result: Any) -> Any:
    """The best solution of a result, if it has one."""
    best = result.solutions[0].primal_solution if result and result.solutions else None
    return best if best and best.feasibility_status == solution_pb2.SOLUTION_STATUS_FEASIBLE else None


def _values(primal: Any, names: Iterable[str]) -> dict[str, int]:
    return dict(zip(names, map(round, primal.variable_values.values), strict=True)) if primal else {}


def _fixed(model: Any, values: Mapping[int, int]) -> Any:
    fixed = deepcopy(model)
    for column, value in values.items():
        fixed.variables.lower_bounds[column] = fixed.variables.upper_bounds[column] = value
    return fixed


def _binaries_of_the_relaxation(model: Any, goal: _Goal) -> tuple[dict[int, int], float]:
    """The best values of the binary variables if quantities need not be whole, and the lower bound that this gives."""
    relaxed = deepcopy(model)
    variables = relaxed.variables
    binary = [at for at, most in enumerate(variables.upper_bounds) if most == 1 and variables.integers[at]]
    variables.integers[:] = [False] * len(variables.integers)
    for column in binary:
        variables.integers[column] = True
    result = _run_below_the_ceiling(relaxed, goal)
    if found := _primal(result):
        values = {column: round(found.variable_values.values[column]) for column in binary}
        return values, min(goal.ceiling, result.termination.objective_bounds.dual_bound)
    return {}, goal.ceiling if result and _has_no_solution(result) else -math.inf


def _has_no_solution(result: Any) -> bool:
    """Whether the solver has shown that there is none, or none below its cutoff."""
    return result.termination.reason in _NONE_EXISTS or result.termination.limit == result_pb2.LIMIT_CUTOFF


def _parameters(goal: _Goal, seconds: float, has_start: bool) -> Any:
    # A relative gap would leave ties to chance, so the caller says in money how near is near enough.
    parameters = parameters_pb2.SolveParametersProto(
        relative_gap_tolerance=0.0, absolute_gap_tolerance=max(_ABSOLUTE_GAP, goal.allowed_gap)
    )
    if goal.most_nodes:
        parameters.node_limit = goal.most_nodes
    if seconds < 1e9:
        parameters.time_limit.FromTimedelta(dt.timedelta(seconds=seconds))
    if goal.solver == "scip":
        parameters.gscip.int_params.update(_SCIP)
        parameters.gscip.real_params["branching/relpscost/maxreliable"] = 1.0
        parameters.heuristics = parameters_pb2.EMPHASIS_OFF if has_start else parameters_pb2.EMPHASIS_LOW
        if goal.decisive:
            parameters.heuristics = parameters_pb2.EMPHASIS_MEDIUM
        if goal.ceiling < math.inf:
            parameters.cutoff_limit = goal.ceiling
            if goal.takes_the_first:
                parameters.solution_limit = 1
    return parameters


def _run_below_the_ceiling(model: Any, goal: _Goal) -> Any:
    """Runs the solver with a ceiling on the objective.

    A cutoff is far quicker than a row. But HiGHS takes none, and MathOpt refuses an optimum that lies right on one.
    """
    if goal.ceiling == math.inf:
        return _run(model, goal)
    if goal.solver == "scip":
        with suppress(SolverError):
            return _run(model, goal)
    return _run(_below(model, goal.ceiling), goal._replace(ceiling=math.inf))


def _run(model: Any, goal: _Goal, start: Any = None) -> Any:
    """Runs the solver in a thread, as HiGHS hears neither Ctrl+C nor, for long stretches, its time limit.

    ``None`` if it is late.
    """
    if (seconds := goal.deadline - time.monotonic()) <= 0:
        return None
    hints = model_parameters_pb2.ModelSolveParametersProto()
    if start:
        hints.solution_hints.add().variable_values.CopyFrom(start.variable_values)
    if goal.solver == "scip":
        hints.branching_priorities.ids.extend(goal.decisive)
        hints.branching_priorities.values.extend([1] * len(goal.decisive))
    arguments = parameters_pb2.SolverInitializerProto(), _parameters(goal, seconds, bool(start)), hints
    no_callbacks = None, callback_pb2.CallbackRegistrationProto(), None, None
    results = list[Any]()

    def work() -> None:
        try:
            results.append(math_opt.solve(model, _SOLVERS[goal.solver], *arguments, *no_callbacks))
        except Exception as error:
            results.append(SolverError(goal.solver, str(error)))

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    while thread.is_alive() and time.monotonic() < goal.deadline + _GRACE_SECONDS:
        thread.join(0.1)  # on Windows, Ctrl+C is heard only between waits
    if results and isinstance(results[0], SolverError):
        raise results[0]
    return results[0] if results else None


def _below(model: Any, ceiling: float) -> Any:
    """The model with a row that caps its objective."""
    capped = deepcopy(model)
    rows, matrix, costs = (
        capped.linear_constraints,
        capped.linear_constraint_matrix,
        model.objective.linear_coefficients,
    )
    matrix.row_ids.extend([len(rows.ids)] * len(costs.ids))
    matrix.column_ids.extend(costs.ids)
    matrix.coefficients.extend(costs.values)
    rows.ids.append(len(rows.ids))
    rows.lower_bounds.append(-math.inf)
    rows.upper_bounds.append(ceiling - model.objective.offset)
    return capped


def _copy(problem: pulp.LpProblem, relaxed: bool = False) -> tuple[Any, dict[str, int]]:
    """The model, and each variable's column by its name. In memory: an MPS file would cut coefficients to 13 digits."""
    variables, constraints, proto = problem.variables(), problem.constraints(), model_pb2.ModelProto()
    number = {variable.name: index for index, variable in enumerate(variables)}

    def terms(expression: Any) -> list[tuple[int, float]]:
        return sorted([(number[variable.name], value) for variable, value in expression.items() if value])

    proto.variables.ids.extend(range(len(variables)))
    proto.variables.lower_bounds.extend([variable.lowBound for variable in variables])
    proto.variables.upper_bounds.extend([_or(variable.upBound, math.inf) for variable in variables])
    proto.variables.integers.extend([variable.cat == pulp.LpInteger and not relaxed for variable in variables])
    proto.linear_constraints.ids.extend(range(len(constraints)))
    proto.linear_constraints.lower_bounds.extend([_or(row.getLb(), -math.inf) for row in constraints])
    proto.linear_constraints.upper_bounds.extend([_or(row.getUb(), math.inf) for row in constraints])
    entries = [(row, *term) for row, constraint in enumerate(constraints) for term in terms(constraint)]
    matrix = proto.linear_constraint_matrix
    for field, values in zip(
        (matrix.row_ids, matrix.column_ids, matrix.coefficients), zip(*entries, strict=True), strict=False
    ):
        field.extend(values)
    for column, value in terms(problem.objective):
        proto.objective.linear_coefficients.ids.append(column)
        proto.objective.linear_coefficients.values.append(value)
    proto.objective.offset = problem.objective.constant
    return proto, number


def _or(limit: float | None, infinity: float) -> float:
    return infinity if limit is None else limit
