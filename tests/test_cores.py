"""Every front end must leave the process free to fork, or its plans get one core."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="searches are forked only on Linux"
)
ON_A_TERMINAL = """
from planner.cli.common import progress
from planner.cores import usable_cores
with progress() as report:
    report("Solving [for] tco")
    cores = usable_cores()
print(cores)
"""
IN_THE_PAGES_WORKER = """
import multiprocessing, sys, time
from pathlib import Path
from planner.cores import usable_cores
from planner.workspace import signals, worker

def work(folder):
    print(usable_cores(), flush=True)
    multiprocessing.get_context("fork").Process(target=time.sleep, args=[600], daemon=True).start()
    (folder / signals.CANCEL).touch()
    time.sleep(600)

worker.work = work
worker.main(Path(sys.argv[1]))
"""


def test_the_progress_line_of_a_terminal_leaves_all_cores():
    terminal = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}
    ended = subprocess.run([sys.executable, "-c", ON_A_TERMINAL], capture_output=True, text=True, env=terminal)
    assert "Solving [for] tco..." in ended.stderr
    assert int(ended.stdout) > 1


def test_the_pages_worker_has_all_cores_and_a_cancelled_one_leaves_no_process(tmp_path):
    (folder := tmp_path / "project" / "runs" / "1").mkdir(parents=True)
    # The pipe closes only once the forked process has gone too.
    ended = subprocess.run([sys.executable, "-c", IN_THE_PAGES_WORKER, folder], capture_output=True, timeout=60)
    assert int(ended.stdout) > 1
