"""Times each feature besides planning, at a small and a large size: ``python -m tests.benchmark_features [GROUP ...]``."""

import argparse
import compileall
import csv
import gzip
import json
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

import planner
from planner.inputs.scenario.floor import rack_name
from planner.reporting.exports.formats import FILE_NAMES
from tests import purchases
from tests.benchmark import FLOOR, measure, row, table, write_quotes

BAD_INPUT = 2
SWEEP_POINTS = 10, 30


class Bench:
    """Runs commands in a folder, and sets their times against a floor that is measured for each table."""

    def __init__(self, folder):
        self.folder = folder
        self.floor = None

    def start_table(self, subject, *sizes):
        self.floor = measure("-c", FLOOR)[0]
        table(f"{subject}: seconds / x floor / peak MB", *sizes)

    def cell(self, seconds, memory):
        return f"{seconds:.2f} / {seconds / self.floor:.1f} / {memory:,.0f}"

    def run(self, *command, name="", status=0):
        """Gives seconds and peak MB. Each command writes into a new folder, so that it has nothing to replace."""
        out = Path(tempfile.mkdtemp(dir=self.folder), name)
        return measure("-m", "planner", *command, "--out", out, allowed=(status,), repeats=1)

    def timed(self, *command, name="", status=0):
        return self.cell(*self.run(*command, name=name, status=status))

    def plan(self, gpus, *flags):
        """The path of a saved plan, which is made once."""
        out = self.folder / "-".join(["plan", str(gpus), *flags])
        if not out.exists():
            measure("-m", "planner", "plan", "--gpus", gpus, *flags, "--out", out, repeats=1)
        return out / "plan.json"


def in_gpus(sizes):
    return [f"{gpus:,} GPUs" for gpus in sizes]


def comparisons(bench):
    sizes = 512, 16_384
    bench.start_table("`compare`", *in_gpus(sizes))
    row("By technology", *(bench.timed("compare", "--gpus", gpus, "--by", "technology") for gpus in sizes))
    pairs = [(bench.plan(gpus), bench.plan(gpus, "--set", "objective=power")) for gpus in sizes]
    row("Two saved plans", *(bench.timed("compare", *pair) for pair in pairs))
    row("`diff` of the same two", *(bench.timed("diff", *pair) for pair in pairs))


def negotiations(bench):
    """The target for three quotes at 1,024 GPUs is 15 times the floor."""
    sizes = 1024, 16_384
    examples = sorted((Path(__file__).parent.parent / "scenarios" / "quotes").glob("*.csv"))
    flags = [word for path in examples for word in ("--prices", path)]
    bench.start_table("`negotiate`", *in_gpus(sizes))
    row("The three example quotes", *(bench.timed("negotiate", "--gpus", gpus, *flags) for gpus in sizes))
    cells = []
    for gpus in sizes:
        saved = bench.plan(gpus)
        names = purchases.write_quotes(Random(gpus), planner.load_plan(saved), saved.parent)
        flags = [word for name in names for word in ("--prices", saved.parent / name)]
        cells.append(bench.timed("negotiate", "--gpus", gpus, *flags))
    row("Three quotes with breaks, packs and stock, for the alternatives too", *cells)


def write_faulty_bom(bom):
    """Writes a BOM again, with a third of its commonest module and too many switches."""
    with bom.open(newline="", encoding="utf-8-sig") as file:
        lines = list(csv.DictReader(file))
    module = max((line for line in lines if line["category"] == "transceiver"), key=lambda line: int(line["ordered"]))
    module["ordered"] = int(module["ordered"]) // 3
    for line in lines:
        del line["total_price"]
        if line["category"] == "switch":
            line["ordered"] = int(line["ordered"]) + 20
    faulty = bom.with_name("faulty.csv")
    with faulty.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, lines[0])
        writer.writeheader()
        writer.writerows(lines)
    return faulty


def audits(bench):
    sizes = 4096, 131_072
    boms = {gpus: bench.plan(gpus).with_name("bom.csv") for gpus in sizes}
    faulty = {gpus: write_faulty_bom(bom) for gpus, bom in boms.items()}
    bench.start_table("`audit`", *in_gpus(sizes))
    for name, paths in (("A plan's own BOM", boms), ("Short of modules, with padding", faulty)):
        row(name, *(bench.timed("audit", path, "--gpus", gpus) for gpus, path in paths.items()))


def extensions(bench):
    sizes = 512, 4096
    standing = {gpus: f"standing={bench.plan(gpus)}" for gpus in sizes}
    bench.start_table("Extension of", *in_gpus(sizes))
    for name, factor in (("By a quarter", 1.25), ("To twice the size", 2)):
        row(name, *(bench.timed("plan", "--gpus", round(gpus * factor), "--set", standing[gpus]) for gpus in sizes))


def full_switch(bench):
    bench.start_table("Extension of one full switch", "64 to 72 GPUs")
    row("Some nodes move", bench.timed("plan", "--gpus", 72, "--set", f"standing={bench.plan(64)}"))


def existing_fabrics(bench):
    """Sizes an existing fabric with half as much power again, and audits the order that doubles it."""
    sizes = 512, 2048
    bench.start_table("Existing fabric of", *in_gpus(sizes))
    sized, audited = [], []
    for gpus in sizes:
        standing = f"standing={bench.plan(gpus)}"
        watts = json.loads(bench.plan(gpus).read_text(encoding="utf-8"))["totals"]["site_power_w"]
        sized.append(bench.timed("size", "--site-power", f"{watts * 1.5:.0f} W", "--set", standing))
        order = bench.folder / f"doubled-{gpus}"
        measure("-m", "planner", "plan", "--gpus", 2 * gpus, "--set", standing, "--out", order, repeats=1)
        audited.append(bench.timed("audit", order / "bom.csv", "--gpus", 2 * gpus, "--set", standing))
    row("`size`, with half as much power again", *sized)
    row("`audit` of the order that doubles it", *audited)


def whole_extension(bench):
    """Doubles a purchase that has its own hall and three other networks. The target is 12 times the floor."""
    network_racks = [rack_name(row, slot) for row in range(10) for slot in range(10, 14)]
    first = {
        "cluster": {"system": "hgx-b300", "gpus": 1024},
        "networks": ["front-end", "storage", "management"],
        "site": {"rows": 10, "racks_per_row": 28, "network_racks": network_racks},
    }
    scenario = bench.folder / "whole-purchase.yaml"
    scenario.write_text(json.dumps(first))
    saved = bench.folder / "whole-purchase"
    measure("-m", "planner", "plan", scenario, "--out", saved, repeats=1)
    bench.start_table("Extension of a whole purchase", "1,024 to 2,048 GPUs")
    flags = "--gpus", 2048, "--system", "hgx-b300", "--set", f"standing={saved / 'plan.json'}"
    row("In its hall, with three other networks", bench.timed("plan", *flags))


def site_halls(bench):
    """Plans two sites, each in its own hall and with three other networks."""
    sizes = 512, 2048
    bench.start_table("Two sites, each of", *in_gpus(sizes))
    cells = []
    for gpus in sizes:
        rows = 2 + gpus // 512
        network_racks = [rack_name(row, slot) for row in range(rows) for slot in range(12, 17)]
        hall = {"gpus": gpus, "rows": rows, "racks_per_row": 28, "network_racks": network_racks}
        values = {
            "cluster": {"system": "dgx-h100"},
            "networks": ["front-end", "storage", "management"],
            "sites": [{"name": name} | hall for name in ("North", "South")],
            "scale_across": {"distance": 400, "bandwidth_per_gpu": 25},
        }
        scenario = bench.folder / f"site-halls-{gpus}.yaml"
        scenario.write_text(json.dumps(values))
        cells.append(bench.timed("plan", scenario))
    row("In their own halls, with three other networks", *cells)


def write_gzipped_log(path):
    """Writes 190 MB of text, which is just under the most that is read."""
    line = "Jan  2 11:24:07 node017 kernel: [8123.412] mlx5_core 0000:3b:00.0: port module event, cable plugged\n"
    with gzip.open(path, "wt", compresslevel=1) as file:
        for _ in range(190):
            file.write(line * (1_000_000 // len(line)))
    return path


def refusals(bench):
    log = write_gzipped_log(bench.folder / "log.gz")
    bench.start_table("Refusal", "Whole command")
    row("To survey a gzipped log of 190 MB", bench.timed("survey", log, status=BAD_INPUT))


def sweep_of(points):
    prices = ",".join(f"{0.05 + point / 1000:.3f}" for point in range(points))
    return "sweep", "--vary", f"finance.electricity_price={prices}"


def studies(bench):
    sizes = 256, 4096
    fewer, more = SWEEP_POINTS
    bench.start_table("Study", *in_gpus(sizes))
    row("`frontier`, 6 points", *(bench.timed("frontier", "--points", 6, "--gpus", gpus) for gpus in sizes))
    row("`sensitivity`", *(bench.timed("sensitivity", "--gpus", gpus) for gpus in sizes))
    for name, workers in (("one core", 1), ("every core", os.cpu_count())):
        short = [bench.run(*sweep_of(fewer), "--gpus", gpus, "--workers", workers) for gpus in sizes]
        long = [bench.run(*sweep_of(more), "--gpus", gpus, "--workers", workers) for gpus in sizes]
        row(f"`sweep`, {more} points on {name}", *(bench.cell(*run) for run in long))
        row(
            f"One more point on {name}",
            *(
                bench.cell((seconds - short_seconds) / (more - fewer), memory)
                for (short_seconds, _), (seconds, memory) in zip(short, long, strict=True)
            ),
        )


def links_in(plan):
    design = json.loads(plan.read_text(encoding="utf-8"))["design"]
    return design["node_leaf_links"] + design["leaf_spine_links"] + design["spine_core_links"]


def exports(bench):
    sizes = 4096, 131_072
    plans = [bench.plan(gpus) for gpus in sizes]
    # Slurm's blocks are scale-up domains, which only a rack-scale system has.
    rack_scale = [bench.plan(gpus, "--system", "gb300-nvl72") for gpus in sizes]
    bench.start_table("Export", *(f"{links_in(plan):,} links" for plan in plans))
    for kind, name in FILE_NAMES.items():
        exported = rack_scale if kind == "slurm-block" else plans
        row(f"`{kind}`", *(bench.timed("export", plan, "--format", kind, name=name) for plan in exported))
    quoted = []
    for gpus, plan in zip(sizes, plans, strict=True):
        out = plan.parent / "quoted"
        flags = write_quotes(planner.load_plan(plan), plan.parent)
        measure("-m", "planner", "plan", "--gpus", gpus, *flags, "--out", out, repeats=1)
        quoted.append(out / "plan.json")
    row("`orders`, to three suppliers", *(bench.timed("export", plan, "--format", "orders") for plan in quoted))


def page(bench):
    from tests.benchmark_page import time_requests

    sizes = 512, 131_072
    bench.start_table("Request to the page", *in_gpus(sizes))
    columns = []
    for gpus in sizes:
        # Each size has a process of its own, which starts as cold as a server does.
        with ProcessPoolExecutor(1) as pool:
            columns.append(pool.submit(time_requests, gpus, bench.folder / f"workspace-{gpus}").result())
    for request in columns[0]:
        row(request, *(bench.cell(*column[request]) for column in columns))


GROUPS = {
    "compare": comparisons,
    "negotiate": negotiations,
    "audit": audits,
    "extension": extensions,
    "full-switch": full_switch,
    "existing": existing_fabrics,
    "whole-extension": whole_extension,
    "site-halls": site_halls,
    "refusals": refusals,
    "studies": studies,
    "exports": exports,
    "page": page,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; by default all")
    names = parser.parse_args().groups or list(GROUPS)
    if unknown := [name for name in names if name not in GROUPS]:
        parser.error(f"there is no group {unknown[0]}; choose from {', '.join(GROUPS)}")
    compileall.compile_dir(Path(planner.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for name in names:
            GROUPS[name](bench)


if __name__ == "__main__":
    main()
