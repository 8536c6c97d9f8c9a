"""The functions of ``planner.__all__`` that plan. Each builds a request, runs it, and writes no file.

Each imports its own request, so that a program loads only what it calls.
"""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from planner.errors import InputError, OutOfTimeError
from planner.gaps import DEFAULT_GAP
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.schema import Scenario
from planner.requests.reading import Inputs, Override
from planner.requests.running import Solving, run
from planner.results.plan import Plan

if TYPE_CHECKING:
    from planner.optimise.problem import SolverName
    from planner.results.audit import Audit
    from planner.results.comparison_result import ComparisonResult
    from planner.results.diff import Diff
    from planner.results.negotiation import Negotiation
    from planner.results.survey import Survey

File = str | PathLike[str]
Source = Scenario | Plan | File


def plan(
    scenario: Scenario,
    catalog: Catalog | None = None,
    *,
    solver: "SolverName" = "auto",
    time_limit: float | None = None,
    gap: float = DEFAULT_GAP,
) -> Plan:
    """The best plan for a scenario, verified. If there is none, its status is ``infeasible`` and it has ``reasons``.

    ``gap`` is the share of the optimum that a slow proof under quotes may leave open. With 0, every proof is exact.

    Raises ``InputError`` for a name that the catalog lacks, and ``OutOfTimeError`` if ``time_limit`` seconds pass
    before any plan is found.
    """
    from planner.requests.plans import PlanRequest

    return run(PlanRequest(Inputs([scenario], catalogs=catalog or ()), Solving(solver, time_limit, gap))).result


def size(
    scenario: Scenario,
    catalog: Catalog | None = None,
    *,
    site_power: float | str | None = None,
    budget: float | str | None = None,
    beside: Sequence[str] = (),
    solver: "SolverName" = "auto",
    time_limit: float | None = None,
    gap: float = DEFAULT_GAP,
) -> Plan:
    """The plan of the largest cluster within a scenario's limits, whatever its ``cluster.gpus``.

    ``site_power`` (kW, or "10MW") and ``budget`` set ``limits.site_power`` and ``limits.cluster_capex``. ``beside``
    names other systems to size too. If not even one node fits, the status is ``infeasible``. With ``standing``, the
    plan is the largest extension of that fabric.
    """
    from planner.requests.plans import SizeRequest

    limits = Override("limits.site_power", site_power, "site_power"), Override("limits.cluster_capex", budget, "budget")
    inputs = Inputs([scenario], [limit for limit in limits if limit.value is not None], catalogs=catalog or ())
    return run(SizeRequest(inputs, Solving(solver, time_limit, gap), beside)).result


def audit(
    bom: File,
    scenario: Scenario,
    catalog: Catalog | None = None,
    *,
    solver: "SolverName" = "auto",
    time_limit: float | None = None,
    gap: float = DEFAULT_GAP,
) -> "Audit":
    """Whether a supplier's bill of materials can be built for a scenario, what it lacks, and what the best design costs."""
    from planner.requests.audits import AuditRequest

    inputs = Inputs([scenario], catalogs=catalog or ())
    return run(AuditRequest([Path(bom)], inputs, Solving(solver, time_limit, gap))).result[0]


def survey(dump: File, *more: File, catalog: Catalog | None = None) -> "Survey":
    """What an existing fabric is, and what is wrong with it. ``more`` are UFM's systems, or inventories of cables."""
    from planner.requests.surveys import SurveyRequest

    return run(SurveyRequest(Path(dump), [Path(file) for file in more], catalog or ())).result


def negotiate(
    scenario: Scenario,
    catalog: Catalog | None = None,
    *,
    solver: "SolverName" = "auto",
    time_limit: float | None = None,
    gap: float = DEFAULT_GAP,
) -> "Negotiation":
    """Sets the offers of the scenario's ``prices`` side by side, each with what it would take to win.

    If there is no plan, the status is ``infeasible``. Raises ``InputError`` for bad input or if nothing is quoted, and
    ``OutOfTimeError`` if ``time_limit`` seconds pass before any plan is found.
    """
    from planner.requests.negotiations import NegotiateRequest

    return run(NegotiateRequest(Inputs([scenario], catalogs=catalog or ()), Solving(solver, time_limit, gap))).result


def diff(old: Plan | File, new: Plan | File) -> "Diff":
    """Says what changed from one plan to another, and why. A path stands for its saved plan.

    Raises ``InputError`` for a file that is no plan, and for a plan that is infeasible.
    """
    from planner.requests.diffs import DiffRequest

    return run(DiffRequest(*(Path(each) if isinstance(each, str | PathLike) else each for each in (old, new)))).result


def compare(
    *options: Source | Iterable[Source] | Catalog | None,
    catalog: Catalog | None = None,
    by: str | None = None,
    break_even: bool = True,
    solver: "SolverName" = "auto",
    time_limit: float | None = None,
    gap: float = DEFAULT_GAP,
) -> "ComparisonResult":
    """Sets scenarios and plans side by side, or splits one scenario ``by`` an aspect.

    The options may be several arguments or a list, and a path stands for its scenarios or saved plan. The catalog may
    follow them, as it does in ``plan``. ``time_limit`` is for each solve.

    Raises ``InputError`` for bad input, and ``OutOfTimeError`` if the time limit leaves no option with a plan.
    """
    from planner.reporting.content.comparison import result_of
    from planner.requests.comparisons import CompareRequest

    given = list(options)
    if given and (given[-1] is None or isinstance(given[-1], Catalog)):
        last = given.pop()
        if isinstance(last, Catalog):
            catalog = catalog or last
    inputs = Inputs(list(_sources(given)), catalogs=catalog or ())
    aspect = None if by is None else str(by).lower()
    outcome = run(CompareRequest(inputs, Solving(solver, time_limit, gap), aspect, break_even))
    if isinstance(outcome.failure, OutOfTimeError):
        raise outcome.failure
    return result_of(outcome.result)


def _sources(given: Iterable[object]) -> Iterator[Scenario | Plan | Path]:
    for source in given:
        if isinstance(source, Plan | Scenario):
            yield source
        elif isinstance(source, str | PathLike):
            yield Path(source)
        elif isinstance(source, Iterable) and not isinstance(source, dict | bytes | Catalog):
            yield from _sources(source)
        else:
            raise InputError(f"an option must be a scenario, a plan or the path of one, not {type(source).__name__}")
