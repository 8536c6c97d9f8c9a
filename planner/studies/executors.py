"""Where jobs run: on this machine's cores or on a Dask cluster, behind one ``concurrent.futures`` interface."""

import gc
import logging
import signal
from collections.abc import Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from itertools import islice
from multiprocessing import resource_tracker

import loky

from planner.errors import InputError, about
from planner.resources import require_extra
from planner.results.points import Point
from planner.studies.jobs import Job, failed, solve_job

_MOST_IN_FLIGHT = 512
_CONNECT_SECONDS = 10
# So that workers do not outlive a command that was killed.
_IDLE_SECONDS = 30


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command stops its workers itself
    gc.set_threshold(1_000_000, 50, 50)


@contextmanager
def local_executor(workers: int) -> Iterator[Executor]:
    executor = loky.ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS, initializer=_prepare_worker)
    try:
        if hasattr(signal, "pthread_sigmask"):
            # The first job starts the workers. They inherit their starter's deafness to Ctrl+C, from their first import.
            resource_tracker.ensure_running()  # which would undo that
            with ThreadPoolExecutor(1) as starter:
                starter.submit(signal.pthread_sigmask, signal.SIG_BLOCK, [signal.SIGINT])
                starter.submit(executor.submit, int)
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    require_extra("dask", "distributed", "a Dask scheduler")
    from distributed import Client
    from distributed.utils import silence_logging_cmgr

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(about("scheduler", f"no Dask scheduler answers at '{address}': {error}")) from None
    # Or a lost scheduler would bring tracebacks from Dask's attempts to reconnect.
    with silence_logging_cmgr(logging.CRITICAL), client:
        if not client.nthreads():
            raise InputError(about("scheduler", f"the Dask cluster at '{address}' has no workers"))
        yield client.get_executor(pure=False)


def as_solved(executor: Executor, jobs: dict[str, Job]) -> Iterator[tuple[str, Point]]:
    """Takes jobs out as they finish, and gives key and point. Raises ``BrokenExecutor`` if the executor is lost."""
    waiting = iter(list(jobs.items()))
    running: dict[Future[Point], str] = {}
    while jobs:
        for key, job in islice(waiting, _MOST_IN_FLIGHT - len(running)):
            try:
                running[executor.submit(solve_job, job)] = key
            except Exception as error:  # Dask has no one type for a client that lost its scheduler
                raise BrokenExecutor from error
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            try:
                point = future.result()
            except (BrokenExecutor, CancelledError) as error:  # Dask cancels what a lost scheduler had
                raise BrokenExecutor from error
            except Exception as error:  # whatever went wrong on a worker, the other points are kept
                point = failed(f"{type(error).__name__}: {error}")
            del jobs[running[future]]
            yield running.pop(future), point
