"""The process that carries out one run."""

import multiprocessing
import os
import sys
import threading
import time
import traceback
from contextlib import chdir, suppress
from itertools import cycle
from pathlib import Path

from filelock import FileLock, Timeout

from planner.cores import LOCK_FREE_THREAD
from planner.workspace.signals import ALIVE, CANCEL, PROGRESS

_POLL_SECONDS = 0.2


def _stop_when_cancelled(folder: Path) -> None:
    """A solver cannot be interrupted, so the whole process goes. It also goes if its project is deleted."""
    while folder.exists() and not (folder / CANCEL).exists():
        time.sleep(_POLL_SECONDS)
    for helper in multiprocessing.active_children():
        helper.kill()
    os._exit(0)


def _a_turn(workspace: Path) -> FileLock:
    """As many run at once as there are cores."""
    for turn in cycle(FileLock(workspace / f".turn-{number}") for number in range(os.cpu_count() or 1)):
        with suppress(Timeout):
            turn.acquire(timeout=_POLL_SECONDS)
            break
    return turn


def work(folder: Path) -> None:
    from planner.errors import InputError, OutOfTimeError
    from planner.key_names import with_its_title
    from planner.workspace import runs, storage
    from planner.workspace.jobs import carry_out

    def report(step: str) -> None:
        with suppress(OSError):
            (folder / PROGRESS).write_text(step, encoding="utf-8")

    try:
        with chdir(folder / runs.INPUTS):
            outcome = carry_out(
                runs.StoredJob.model_validate_json((folder / runs.REQUEST).read_bytes()), folder, report
            )
    except InputError as error:
        outcome = runs.StoredOutcome(state="failed", problems=list(map(with_its_title, error.problems)))
    except OutOfTimeError as error:
        outcome = runs.StoredOutcome(
            state="failed", problems=[f"{str(error).capitalize()}. Allow it longer."], hit_time_limit=True
        )
    except Exception as error:
        traceback.print_exc()
        outcome = runs.StoredOutcome(
            state="failed", problems=[f"The planner has a fault here, and your files are unchanged: {error!r}"]
        )
    storage.write(folder / runs.OUTCOME, outcome.model_dump_json(indent=2, exclude_defaults=True))


def main(folder: Path) -> None:
    # Before the slow imports, so that the page sees it at once and can cancel it.
    (alive := FileLock(folder / ALIVE)).acquire()
    (folder / PROGRESS).write_text("Waiting for its turn", encoding="utf-8")
    threading.Thread(target=_stop_when_cancelled, args=[folder], name=LOCK_FREE_THREAD, daemon=True).start()
    turn = _a_turn(folder.parents[2])
    (folder / PROGRESS).write_text("Starting", encoding="utf-8")
    work(folder)
    turn.release()
    alive.release()
    # A solver that ran out of time may still be at work.
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
