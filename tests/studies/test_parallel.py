"""Sweeps on several processes and on a Dask cluster on loopback, and sweeps that are interrupted."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import loky
import psutil
import pytest
from distributed import Client, LocalCluster

import planner
from planner.studies import executors, runner
from planner.studies.journal import Journal
from planner.studies.runner import Runner
from planner.studies.sweep import sweep
from tests.support import scenario

GRID = {"cluster.gpus": ["64", "300", "1024", "2000"], "limits.network_power": ["", "30"], "finance.years": ["3", "5"]}
ONE_SWITCH = "--set", "fabric.switches=qm9700"
sends_ctrl_c = pytest.mark.skipif(os.name == "nt", reason="sends a signal to a process group")
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


def swept(**options):
    with Runner(planner.load_catalog(), **options) as each:
        return sweep(scenario(8, "hgx-b200", switches=["qm9700"]), GRID, each).points


@pytest.fixture(scope="module")
def serial():
    points = swept()
    assert {point.status for _, point in points} == {"optimal", "infeasible"}
    return points


def workers_of(process):
    return [each for each in psutil.Process(process.pid).children() if "LokyProcess" in " ".join(each.cmdline())]


def after_two_points(action):
    return lambda step: action() if step.endswith(": 2 of 16") else None


@pytest.mark.slow
def test_local_workers_give_the_serial_results_also_when_one_is_killed(serial):
    killed = []

    def kill_a_worker():
        killed.append(workers_of(psutil.Process())[0])
        killed[0].kill()

    assert swept(workers=2, progress=after_two_points(kill_a_worker)) == serial
    assert len(killed) == 1


@pytest.mark.slow
def test_every_core_is_used_once_the_work_is_worth_it(serial, monkeypatch):
    started = []
    monkeypatch.setattr(runner, "_WORTH_WORKERS_SECONDS", 0)
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    monkeypatch.setattr(
        runner, "local_executor", lambda count: started.append(count) or executors.local_executor(count)
    )
    assert swept(workers=None) == serial
    assert started == [2]


@pytest.mark.slow
def test_a_dask_cluster_gives_the_serial_results_also_when_a_worker_is_killed(serial):
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster, set_as_default=False) as client:
        victim = min(client.run(os.getpid).values())
        points = swept(scheduler=cluster.scheduler_address, progress=after_two_points(lambda: os.kill(victim, KILL)))
        assert victim not in client.run(os.getpid, on_error="ignore").values()
    assert points == serial


CLUSTER = """
import sys
from distributed import LocalCluster
options = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize(
    ("command", "is_killed"),
    [(("sweep", "--vary", "cluster.gpus=" + ",".join(map(str, range(8, 200, 8)))), False), (("sensitivity",), True)],
    ids=["closed in a sweep", "killed in a sensitivity study"],
)
@pytest.mark.slow
def test_a_lost_scheduler_is_a_fault_and_the_study_resumes(cli, monkeypatch, command, is_killed):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 2)
    command, add = (*command, "--gpus", 16, *ONE_SWITCH, "--out", "out"), Journal.add
    with subprocess.Popen([sys.executable, "-c", CLUSTER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cluster:

        def add_and_lose(journal, key, point):
            add(journal, key, point)
            cluster.kill() if is_killed else cluster.stdin.close()
            cluster.wait()

        monkeypatch.setattr(Journal, "add", add_and_lose)
        code, _, errors = cli(*command, "--scheduler", cluster.stdout.readline().decode().strip())
    assert code == 1
    assert "was lost" in errors and "Run the same command again" in errors
    code, _, errors = cli(*command, "--workers", 1)
    assert (code, "Resuming" in errors) == (0, True)
    assert not list(Path("out").glob("unfinished-*"))


@contextmanager
def long_sweep(folder):
    sizes = ",".join(map(str, range(1000, 200_000, 1000)))
    command = [sys.executable, "-m", "planner", "sweep", "--vary", f"cluster.gpus={sizes}", "--workers", "2"]
    # A shell that starts the tests in the background has them ignore Ctrl+C.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*command, *ONE_SWITCH, "--out", folder], stderr=subprocess.PIPE, start_new_session=True, preexec_fn=heed
    ) as study:
        yield study


@sends_ctrl_c
def test_ctrl_c_stops_a_study_and_its_workers(tmp_path):
    journal = tmp_path / "unfinished-sweep.txt"
    with long_sweep(tmp_path) as study:
        while not journal.exists() and study.poll() is None:
            time.sleep(0.05)
        workers = workers_of(study)
        os.killpg(study.pid, signal.SIGINT)
        assert study.wait() == 130
        assert [worker.is_running() for worker in workers] == [False, False]
        errors = study.stderr.read().decode()
    assert "Run the same command again" in errors and "Traceback" not in errors
    assert list(tmp_path.iterdir()) == [journal]


@sends_ctrl_c
@pytest.mark.slow
def test_ctrl_c_is_quiet_while_the_workers_are_starting(tmp_path):
    with long_sweep(tmp_path) as study:
        # Once a worker has used this much time, it is in the midst of its imports.
        while not any(worker.cpu_times().user > 0.05 for worker in workers_of(study)) and study.poll() is None:
            time.sleep(0.01)
        os.killpg(study.pid, signal.SIGINT)
        assert (study.communicate()[1], study.returncode) == (b"", 130)


def test_without_dask_the_advice_installs_this_project_from_its_clone(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    code, _, errors = cli("sweep", "--vary", "cluster.gpus=8", "--scheduler", "127.0.0.1:0")
    assert (code, 'pip install ".[dask]"' in errors) == (2, True)


def test_a_scheduler_that_does_not_answer_is_bad_input(cli, monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        code, _, errors = cli(
            "sweep", "--vary", "cluster.gpus=8,16", "--scheduler", f"127.0.0.1:{closed.getsockname()[1]}"
        )
    assert (code, "no Dask scheduler answers" in errors) == (2, True)


def test_an_interrupted_sweep_resumes_without_solving_finished_points_again(cli, monkeypatch):
    solved, solve_job = [], runner.solve_job

    def counted(job):
        solved.append(job.key)
        if len(solved) == 3:
            raise KeyboardInterrupt
        return solve_job(job)

    monkeypatch.setattr(runner, "solve_job", counted)
    command = "sweep", "--vary", "cluster.gpus=8,16,24,32", *ONE_SWITCH, "--workers", 1, "--out", "out"
    code, _, errors = cli(*command)
    assert (code, "Run the same command again" in errors) == (130, True)
    (journal,) = Path("out").iterdir()
    journal.write_bytes(journal.read_bytes() + b'\n0123 {"status": "opt')

    code, resumed, errors = cli(*command)
    assert (code, len(solved), len(set(solved))) == (0, 5, 4)
    assert "finished 2 points" in errors
    assert not journal.exists()
    assert cli(*command)[1] == resumed


def test_a_point_is_solved_again_when_its_inputs_differ(tmp_path):
    def tco(**finance):
        each = Runner(planner.load_catalog(), journal=Journal(tmp_path / "journal"))
        return each.points([scenario(8, switches=["qm9700"], finance=finance)], "")[0].tco

    assert tco(years=3) < tco(years=5)
