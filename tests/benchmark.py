"""Times whole commands against a process that only imports the libraries. Run it with ``make bench``."""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time

FLOOR = "import pulp, pandas, networkx, pydantic, xlsxwriter; from ortools.math_opt.python import mathopt"
REPEATS = 3


def measure(*arguments, allowed=(0,)):
    """Median seconds, and peak memory in MB."""
    times, peak = [], 0
    for _ in range(REPEATS):
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
        if os.waitstatus_to_exitcode(status) not in allowed:
            raise SystemExit(f"failed: {' '.join(arguments)}")
    return statistics.median(times), peak


def main():
    floor, memory = measure("-c", FLOOR)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}; median of {REPEATS}\n")
    print("| Case | Seconds | x floor | Peak MB |\n|---|--:|--:|--:|")
    print(f"| Floor: imports alone | {floor:.2f} | 1.0 | {memory:,.0f} |")
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            "`planner --help`": ["--help"],
            "4,096 GPUs in 300 kW": [
                "plan",
                "--gpus",
                "4096",
                "--bandwidth",
                "400G",
                "--power-budget",
                "300kW",
                "--out",
                folder,
            ],
            "131,072 GPUs": ["plan", "--gpus", "131072", "--out", folder],
            "500,000 GPUs": ["plan", "--gpus", "500000", "--out", folder],
        }
        for name, arguments in cases.items():
            seconds, memory = measure("-m", "planner", *arguments)
            print(f"| {name} | {seconds:.2f} | {seconds / floor:.1f} | {memory:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
