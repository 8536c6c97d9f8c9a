"""Times whole commands against a process that only imports the libraries. ``make bench`` prints docs/performance.md's tables."""

import compileall
import json
import os
import platform
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pandas as pd

import planner
from planner.cli.common import ExitCode
from planner.results.plan import OUT_OF_TIME
from tests.purchases import write_purchase

FLOOR = "import pulp, pandas, networkx, pydantic, xlsxwriter; from ortools.math_opt.python import mathopt"
REPEATS = 3
SIZES = 64, 4096, 32_768, 131_072, 500_000
# A command is not repeated once it has taken this long in all.
LONG_SECONDS = 15
BASELINE_SECONDS = 60
QUOTE_SETS = 81, 82, 83, 84
# Tune on other seeds than these.
PURCHASES = range(901, 913)
SHORT_LIMIT = 6
BUDGET_LIMIT = 12
NETWORKS = {"networks": ["front-end", "storage", "management"]}
PHASES = {"phases": [{"gpus": 1024, "year": 0}, {"gpus": 4096, "year": 1}], "move_cables": True}
# The most that each may take under quotes, as a multiple of the floor, and its scenario.
PROOFS = {
    "4,096 GPUs": (2.5, {"cluster": {"gpus": 4096}}),
    "131,072 GPUs": (5, {"cluster": {"gpus": 131_072}}),
    "500,000 GPUs": (12, {"cluster": {"gpus": 500_000}}),
    "4,096 GPUs with the three other networks": (5, {"cluster": {"gpus": 4096}} | NETWORKS),
    "The same in two phases": (8, {"cluster": PHASES} | NETWORKS),
}
STAGES = "start", "search", "rivals", "verify", "reports"


def measure(*arguments, allowed=(0,), repeats=REPEATS):
    """Median seconds, and peak memory in MB."""
    times, peak = [], 0
    while len(times) < repeats and sum(times) < LONG_SECONDS:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
        if os.waitstatus_to_exitcode(status) not in allowed:
            raise SystemExit(f"failed: {' '.join(map(str, arguments))}")
    return statistics.median(times), peak


def probe(*arguments):
    """What ``tests.benchmark_probes`` prints last."""
    command = [sys.executable, "-m", "tests.benchmark_probes", *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1])


def table(*headings):
    print(f"\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def write_quotes(plan, folder, seed=1):
    """Three suppliers for every part of a plan and its alternatives, with breaks, packs and limited stock. Gives the flags."""
    rng, needs = random.Random(seed), Counter()
    for line in plan.lines:
        needs.update({line.id: line.ordered} if line.is_part and line.category != "installation" else {})
    needs = {part: units for alternative in plan.rivals for part, units in alternative.ordered.items()} | needs
    flags = []
    for supplier in "abc":
        rows = []
        for part, units in needs.items():
            price = round(plan.parts.parts[part].price_usd * rng.uniform(0.8, 1.1), 2)
            pack = rng.choice([1, 10, 24]) if part in plan.parts.modules or part in plan.parts.cables else 1
            stock = round(units * rng.uniform(0.2, 1.2)) if supplier == "a" else None
            rows.append((part, 1, price, pack, stock))
            if rng.random() < 0.6:
                rows.append((part, 2 + round(units * rng.uniform(0.3, 1.3)), round(price * 0.9, 2), pack, stock))
        columns = "Part Number", "Min Qty", "Unit Price", "Pack Size", "Stock"
        pd.DataFrame(rows, columns=columns).astype({"Stock": "Int64"}).to_csv(
            path := folder / f"{supplier}.csv", index=False
        )
        flags += ["--prices", path]
    return flags


def proofs(folder):
    """Each case against a floor that is measured just before it, as the machine's speed drifts."""
    table("Case", "At most", "No quotes", *(f"Quotes {seed}" for seed in QUOTE_SETS))
    for name, (most, keys) in PROOFS.items():
        (folder / "scenario.yaml").write_text(json.dumps(keys))
        floor, cells = measure("-c", FLOOR, repeats=5)[0], []
        for seed in (0, *QUOTE_SETS):
            quotes = write_quotes(planner.load_plan(folder / "0" / "plan.json"), folder, seed) if seed else []
            seconds, _ = measure(
                "-m", "planner", "plan", folder / "scenario.yaml", "--out", folder / str(seed), *quotes
            )
            plan = planner.load_plan(folder / str(seed) / "plan.json")
            cells.append(multiple(seconds, floor, plan))
        row(name, most, *cells)


def multiple(seconds, floor, plan):
    is_whole = plan.status == "optimal" and OUT_OF_TIME not in (alternative.note for alternative in plan.rivals)
    return f"{seconds / floor:.1f}" + ("" if is_whole else f", {plan.status}, out of time")


def purchases(folder, seeds=PURCHASES):
    """Each has a hall, other networks and three quotes."""
    table("Seed", "GPUs", "With", "x floor", "Gap", "Peak MB", f"Limit of {SHORT_LIMIT} floors: x floor", "Gap")
    for seed in seeds:
        path, out = write_purchase(seed, folder), folder / "purchase"
        floor = measure("-c", FLOOR, repeats=5)[0]
        command = "-m", "planner", "plan", path, "--out", out
        seconds, memory = measure(*command)
        plan = planner.load_plan(out / "plan.json")
        short_seconds, _ = measure(*command, "--time-limit", SHORT_LIMIT * floor, repeats=1)
        short, scenario = planner.load_plan(out / "plan.json"), plan.scenario
        features = {
            "growth": scenario.cluster.phases,
            "trunks": scenario.site.cabling.structured,
            "fees": scenario.purchasing.suppliers,
            "workload": scenario.workload.kind,
        }
        row(
            seed,
            f"{scenario.cluster.gpus:,}",
            ", ".join(name for name, is_there in features.items() if is_there),
            multiple(seconds, floor, plan),
            f"{plan.solver.gap:.3%}",
            f"{memory:,.0f}",
            f"{short_seconds / floor:.1f}",
            f"{short.solver.gap:.3%}",
        )


def budgets(folder, seeds=PURCHASES[:6]):
    """Whole purchases with a power budget 5% below what their cheapest plan draws."""
    table("Seed", "GPUs", "Status", "x floor", "Peak MB", f"Limit of {BUDGET_LIMIT} floors: gap")
    for seed in seeds:
        path, out = write_purchase(seed, folder), folder / "purchase"
        floor = measure("-c", FLOOR, repeats=5)[0]
        command = "-m", "planner", "plan", path, "--out", out
        measure(*command, "--gap", "1%", repeats=1)
        kw = 0.95 * planner.load_plan(out / "plan.json").totals.network_power_w / 1000
        command += "--power-budget", f"{kw:.1f}kW"
        seconds, memory = measure(*command, allowed=(0, ExitCode.INFEASIBLE), repeats=1)
        plan = planner.load_plan(out / "plan.json")
        gap = ""
        if plan.totals:
            (out / "plan.json").unlink()
            measure(*command, "--time-limit", BUDGET_LIMIT * floor, allowed=(0, ExitCode.OUT_OF_TIME), repeats=1)
            gap = "no plan"
            if (out / "plan.json").exists():
                gap = f"{planner.load_plan(out / 'plan.json').solver.gap:.3%}"
        row(seed, f"{plan.scenario.cluster.gpus:,}", plan.status, f"{seconds / floor:.1f}", f"{memory:,.0f}", gap)


def halls(folder):
    """With six network positions in the middle of each row."""
    table("A hall of 2,000 racks", "Seconds", "x floor")
    network = [f"R{row}-{slot}" for row in range(1, 41) for slot in range(23, 29)]
    site, floor = {"rows": 40, "racks_per_row": 50, "network_racks": network}, measure("-c", FLOOR, repeats=5)[0]
    for name, keys in {
        "48,000 H100": {"cluster": {"gpus": 48_000, "system": "dgx-h100"}, "site": site},
        "32,768 B200": {"cluster": {"gpus": 32_768}, "site": site},
        "73,728 GB300": {"cluster": {"gpus": 73_728, "system": "gb300-nvl72"}, "site": site},
    }.items():
        (folder / "scenario.yaml").write_text(json.dumps(keys))
        seconds = measure("-m", "planner", "plan", folder / "scenario.yaml", "--out", folder / "hall")[0]
        row(name, f"{seconds:.2f}", f"{seconds / floor:.1f}")


def sizes(folder):
    table("The largest cluster", "Seconds", "x floor")
    floor = measure("-c", FLOOR, repeats=5)[0]

    def timed(name, *arguments):
        seconds = measure("-m", "planner", "size", *arguments, "--out", folder / "size")[0]
        plan = planner.load_plan(folder / "size" / "plan.json")
        is_proven = all(each.proven for each in plan.sizing.networks)
        row(name, f"{seconds:.2f}", multiple(seconds, floor, plan) + ("" if is_proven else ", unproven"))
        return plan

    timed("`planner size --site-power 10MW`", "--site-power", "10MW")
    (path := folder / "scenario.yaml").write_text(json.dumps(NETWORKS | {"site": {"rows": 6, "racks_per_row": 20}}))
    plan = timed("2 MW, with a hall and three other networks", path, "--site-power", "2MW")
    timed("The same with quotes", path, "--site-power", "2MW", *write_quotes(plan, folder, QUOTE_SETS[0]))


def plans(folder):
    floor = measure("-c", FLOOR, repeats=5)[0]
    table(
        "GPUs",
        "Case",
        "Status",
        "Seconds",
        "x floor",
        "Peak MB",
        *(f"{stage.capitalize()}, s / MB" for stage in STAGES),
    )
    for gpus in SIZES:
        command = "plan", "--gpus", gpus, "--out"
        measure("-m", "planner", *command, folder / "least", "--set", "objective=power", repeats=1)
        measure("-m", "planner", *command, folder / str(gpus), repeats=1)
        least_kw = planner.load_plan(folder / "least" / "plan.json").totals.network_power_w / 1000
        cases = {
            "No budget": [],
            "Least power + 5%": ["--power-budget", f"{least_kw * 1.05:.2f}kW"],
            "Three quotes": write_quotes(planner.load_plan(folder / str(gpus) / "plan.json"), folder),
            "Least power - 5%": ["--power-budget", f"{least_kw * 0.95:.2f}kW"],
        }
        for name, flags in cases.items():
            seconds, memory = measure(
                "-m", "planner", *command, folder / "out", *flags, allowed=(0, ExitCode.INFEASIBLE)
            )
            found = probe("stages", *command, folder / "out", *flags)
            stages = (f"{found[stage][0]:.2f} / {found[stage][1]:,.0f}" if stage in found else "" for stage in STAGES)
            row(
                f"{gpus:,}",
                name,
                found["status"],
                f"{seconds:.2f}",
                f"{seconds / floor:.1f}",
                f"{memory:,.0f}",
                *stages,
            )


def baselines(_):
    table("Switches", "GPUs", "Designs", "No pruning, s", "Pruned, s", "Same TCO")
    for switch, sizes in (("", [16]), ("qm9700", [8, 64, 512, 4096])):
        for gpus in sizes:
            found = probe("baseline", gpus, switch, BASELINE_SECONDS)
            ended = found["same"] is not None
            designs, seconds = (
                f"{'' if ended else 'over '}{found['designs']:,}",
                f"{found['seconds']:.1f}" if ended else "did not end",
            )
            same = {True: "yes", False: "NO", None: ""}[found["same"]]
            row(switch or "all", f"{gpus:,}", designs, seconds, f"{found['pruned']:.2f}", same)
            if not ended:
                break


def headlines(folder):
    floor, memory = measure("-c", FLOOR, repeats=7)
    table("Case", "Seconds", "x floor", "Peak MB")
    row("Floor", f"{floor:.2f}", "1.0", f"{memory:,.0f}")
    main_job = "plan --gpus 4096 --bandwidth 400G --power-budget 300kW"
    for command, flags in (("--help", ()), (main_job, ("--out", folder / "out"))):
        seconds, memory = measure("-m", "planner", *command.split(), *flags, repeats=7)
        row(f"`planner {command}`", f"{seconds:.2f}", f"{seconds / floor:.2f}", f"{memory:,.0f}")


def main(names):
    """Prints the tables that are named, or all."""
    # As an installation does. The libraries have their bytecode too.
    compileall.compile_dir(Path(planner.__file__).parent, quiet=1)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    tables = {each.__name__: each for each in (headlines, purchases, budgets, proofs, sizes, halls, plans, baselines)}
    for name in names or tables:
        with tempfile.TemporaryDirectory() as folder:
            tables[name](Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
