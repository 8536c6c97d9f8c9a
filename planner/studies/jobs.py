"""One solve, packed so that any process or machine can do it."""

import hashlib
import zlib
from functools import lru_cache
from typing import NamedTuple

import planner
from planner.errors import InputError, OutOfTimeError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.quotes.offers import Quotes
from planner.inputs.scenario.schema import Scenario
from planner.optimise.problem import SolverName
from planner.planning.planning import make_plan, solve_options_for
from planner.results.points import Failure, Point, point_of

_FAILURES: dict[type[Exception], Failure] = {InputError: "bad input", OutOfTimeError: "out of time"}


class Job(NamedTuple):
    """The inputs are JSON, and the catalog is compressed too. A worker reads no file."""

    scenario: str
    catalog: bytes
    quotes: str
    solver: SolverName
    time_limit: float | None
    gap: float
    version: str = planner.__version__

    @property
    def key(self) -> str:
        """The same for jobs that must give the same answer."""
        return hashlib.sha256(repr(self._replace(catalog=b"")).encode() + self.catalog).hexdigest()


def packed(catalog: Catalog) -> bytes:
    return zlib.compress(catalog.model_dump_json().encode(), 1)


@lru_cache(maxsize=2)
def _unpacked(catalog: bytes) -> Catalog:
    return Catalog.model_validate_json(zlib.decompress(catalog))


def solve_job(job: Job) -> Point:
    if job.version != planner.__version__:
        return failed(f"the worker has fabric-planner {planner.__version__}, not {job.version}")
    scenario, quotes = Scenario.model_validate_json(job.scenario), Quotes.model_validate_json(job.quotes)
    try:
        solve_options = solve_options_for(job.solver, job.time_limit, job.gap)
        return point_of(make_plan(scenario, _unpacked(job.catalog), solve_options, False, quotes).plan)
    except (InputError, OutOfTimeError, RuntimeError) as error:
        return failed(error)


def failed(cause: object) -> Point:
    failure: Failure = next((kind for error, kind in _FAILURES.items() if isinstance(cause, error)), "fault")
    return Point(status="failed", failure=failure, note=" ".join(str(cause).split()))
