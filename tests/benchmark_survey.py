"""Times ``planner survey`` with its reports, against the import floor: ``python -m tests.benchmark_survey``."""

import compileall
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import planner
from tests.benchmark import FLOOR, measure, row, table

# The first has as many links as NVIDIA's Selene.
SIZES = 4096, 40_960


def write_dumps(gpus, folder):
    from tests import dumps
    from tests.support import fewest_switches

    plan = fewest_switches(gpus, "qm9700")
    nodes, design = dumps.nodes_of(plan), plan.design
    paths = {
        "ibnetdiscover": dumps.write_ibnetdiscover(nodes, folder / "records.txt"),
        "iblinkinfo": dumps.write_iblinkinfo(nodes, folder / "ports.txt"),
    }
    return design.node_leaf_links + design.leaf_spine_links + design.spine_core_links, paths


def main():
    compileall.compile_dir(Path(planner.__file__).parent, quiet=1)
    table("Survey of", "Links", "Seconds", "x floor", "Peak MB")
    with tempfile.TemporaryDirectory() as name:
        for gpus in SIZES:
            # In a process of its own, since a command inherits the peak memory of this one.
            with ProcessPoolExecutor(1) as pool:
                links, paths = pool.submit(write_dumps, gpus, Path(name)).result()
            floor = measure("-c", FLOOR, repeats=5)[0]
            for tool, path in paths.items():
                seconds, memory = measure("-m", "planner", "survey", path, "--out", Path(name, "out"))
                row(f"`{tool}`", f"{links:,}", f"{seconds:.2f}", f"{seconds / floor:.1f}", f"{memory:,.0f}")


if __name__ == "__main__":
    main()
