"""A quote never loses to a guess: the best design that the quotes can supply whole."""

from dataclasses import replace

from planner.optimise.problem import Problem, SolveOptions
from planner.optimise.proof import Proof
from planner.planning.limits import varied
from planner.planning.solving import solve


def answer(problem: Problem, solve_options: SolveOptions) -> tuple[Problem, Proof]:
    """Gives the proof, and the problem as it was answered."""
    if problem.space.costs.quotes.baseline:
        from planner.planning.changing import answer_a_change

        return answer_a_change(problem, solve_options, _on_quotes_first)
    return _on_quotes_first(problem, solve_options)


def _on_quotes_first(problem: Problem, solve_options: SolveOptions) -> tuple[Problem, Proof]:
    return on_quotes_alone(problem, solve_options) or solve(problem, solve_options)


def on_quotes_alone(problem: Problem, solve_options: SolveOptions) -> tuple[Problem, Proof] | None:
    """Unless the scenario says otherwise, or the quotes cannot supply a design that meets it."""
    costs = problem.space.costs
    if not costs.quotes.offers or costs.scenario.purchasing.quoted_only is not None:
        return None
    quoted = replace(varied(problem, {"purchasing.quoted_only": True}), admits=problem.admits)
    if not all(space.roots for space in quoted.spaces):
        return None
    # If that search finds nothing, the one among all parts needs time too.
    answered, proof = solve(quoted, replace(solve_options, patience=solve_options.halfway))
    return (answered, proof) if proof.solution else None


def with_estimates(problem: Problem) -> Problem:
    """Alternatives may rest on parts that nobody has quoted yet."""
    is_strict = problem.space.costs.scenario.purchasing.quoted_only
    return varied(problem, {"purchasing.quoted_only": False}) if is_strict else problem
