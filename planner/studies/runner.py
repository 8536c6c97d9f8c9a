"""Solves many scenarios, so that one that fails does not lose the others."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Self

import loky

from planner.gaps import DEFAULT_GAP
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.schema import Scenario
from planner.optimise.problem import SolverName
from planner.planning.planning import make_plan, solve_options_for
from planner.planning.quoting import quotes_of
from planner.results.plan import Plan
from planner.results.points import Point
from planner.studies.executors import as_solved, dask_executor, local_executor
from planner.studies.jobs import Job, failed, packed, solve_job
from planner.studies.journal import Journal

# A worker takes about a second to start, so less work than this is quicker without any.
_WORTH_WORKERS_SECONDS = 3.0
_MOST_RESTARTS = 2
_WORKERS_LOST = "the workers kept stopping, perhaps for want of memory; try one worker"


@dataclass
class Runner:
    """``time_limit`` is for each solve. With ``workers`` of ``None``, every core is used once the work is worth it."""

    catalog: Catalog
    solver: SolverName = "auto"
    time_limit: float | None = None
    gap: float = DEFAULT_GAP
    progress: Callable[[str], None] = lambda _: None
    workers: int | None = 1
    scheduler: str | None = None
    journal: Journal = field(default_factory=Journal)

    def __post_init__(self) -> None:
        solve_options_for(self.solver, self.time_limit, self.gap)
        # Every point so far, whatever came of it.
        self.tried: list[Point] = []
        self._catalog = packed(self.catalog)
        self._quotes: dict[str, Quotes] = {}
        self._executor: Executor | None = None
        self._resources = ExitStack()
        self._seconds_alone: list[float] = []

    def __enter__(self) -> Self:
        if self.scheduler:
            self._executor = self._resources.enter_context(dask_executor(self.scheduler))
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()
        self._executor = None

    def quotes(self, scenario: Scenario) -> Quotes:
        """Read once for all the scenarios that share them."""
        finance, purchasing = scenario.finance, scenario.purchasing
        key = repr(
            (
                scenario.prices,
                scenario.baseline and (scenario.baseline, purchasing.quoted_only),
                finance.currency,
                finance.exchange_rates,
                purchasing.order_date,
                purchasing.confirmed_prices,
                finance.years,
            )
        )
        if key not in self._quotes:
            self._quotes[key] = quotes_of(scenario, self.catalog)
        return self._quotes[key]

    def plan(self, scenario: Scenario, with_alternatives: bool = False) -> Plan:
        quotes = self.quotes(scenario)
        return make_plan(
            scenario, self.catalog, solve_options_for(self.solver, self.time_limit, self.gap), with_alternatives, quotes
        ).plan

    def points(self, scenarios: Sequence[Scenario], step: str) -> list[Point]:
        inputs = ((scenario.model_dump_json(), self.quotes(scenario).model_dump_json()) for scenario in scenarios)
        asked = [
            Job(scenario, self._catalog, quotes, self.solver, self.time_limit, self.gap) for scenario, quotes in inputs
        ]
        keys = [job.key for job in asked]
        points = {key: self.journal.points[key] for key in keys if key in self.journal.points}
        jobs = {key: job for key, job in zip(keys, asked, strict=True) if key not in points}
        total = len(points) + len(jobs)
        self.progress(f"{step}: {len(points)} of {total}")
        for key, point in self._solved(jobs):
            points[key] = point
            self.journal.add(key, point)
            self.progress(f"{step}: {len(points)} of {total}")
        self.tried += points.values()
        return [points[key] for key in keys]

    def _solved(self, jobs: dict[str, Job]) -> Iterator[tuple[str, Point]]:
        while jobs and not (self._executor or self.scheduler or self._is_worth_workers(len(jobs))):
            key, started = next(iter(jobs)), time.monotonic()
            point = solve_job(jobs.pop(key))
            self._seconds_alone.append(time.monotonic() - started)
            yield key, point
        for _ in range(1 + _MOST_RESTARTS):
            if jobs and not (self._executor or self.scheduler):
                self._executor = self._resources.enter_context(local_executor(self.workers or loky.cpu_count()))
            try:
                yield from as_solved(self._executor, jobs) if self._executor else ()
            except BrokenExecutor:
                self.__exit__()
        cause = f"the Dask scheduler at '{self.scheduler}' was lost" if self.scheduler else _WORKERS_LOST
        yield from ((key, failed(cause)) for key in jobs)

    def _is_worth_workers(self, jobs: int) -> bool:
        if self.workers is not None:
            return self.workers > 1
        spent = self._seconds_alone
        return jobs > 1 and sum(spent) + jobs * sum(spent[-1:]) > _WORTH_WORKERS_SECONDS and loky.cpu_count() > 1
