"""What the benchmark measures inside a process: the stages of a command, and the search with no pruning."""

import gc
import json
import math
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

STARTED = time.perf_counter()


def stages(*arguments):
    """Seconds in each stage, and the peak memory in MB by its end."""
    gc.set_threshold(1_000_000, 50, 50)
    from planner.cli.main import run
    from planner.planning import planning
    from planner.reporting import files, output
    from planner.reporting.terminal import plans as terminal

    found = {}

    def note(stage, since):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        found[stage] = found.get(stage, [0])[0] + time.perf_counter() - since, peak

    def timed(module, name, stage):
        function = getattr(module, name)

        def call(*values, **keys):
            if "start" not in found:
                note("start", STARTED)
            since, result = time.perf_counter(), function(*values, **keys)
            result = list(result) if isinstance(result, Iterator) else result
            note(stage, since)
            return result

        setattr(module, name, call)

    for stage, module, names in (
        ("search", planning, ("problem_of", "answer", "why_infeasible", "solved_plan")),
        ("rivals", planning, ("alternatives",)),
        ("verify", planning, ("verify",)),
        ("reports", files, ("plan_files",)),
        ("reports", output, ("write_files",)),
    ):
        for name in names:
            timed(module, name, stage)
    terminal.show_plan = lambda plan, _: found.update(status=plan.status)
    with suppress(SystemExit):
        run(list(arguments))
    return found


def baseline(gpus, switch, seconds):
    """Every design of the tree is built and priced. Those within a tenth of the cheapest go to the MILP."""
    import planner
    from planner.costing.metrics import Metric
    from planner.inputs.scenario.defaults import resolve
    from planner.optimise.best import optimise
    from planner.optimise.milp.formulation import formulate
    from planner.optimise.milp.solver import solve
    from planner.optimise.milp.variables import CandidateSet, Contender
    from planner.optimise.problem import SolveOptions
    from planner.planning.limits import problem_of
    from tests.support import scenario

    def designs(branches):
        for branch in branches:
            yield from [branch.candidate] if branch.candidate else designs(branch.children)
            vars(branch).pop("children", None)  # or the whole tree stays in memory

    catalog = planner.load_catalog()
    wanted = resolve(scenario(int(gpus), "hgx-b200", switches=switch), catalog)
    since = time.perf_counter()
    tco = optimise(problem_of(wanted, catalog), SolveOptions()).solution.figures[Metric.TCO]
    found, since = {"pruned": time.perf_counter() - since, "designs": 0, "same": None}, time.perf_counter()
    problem, kept, best = problem_of(wanted, catalog), [], math.inf
    for candidate in designs(problem.space.roots):
        found["designs"] += 1
        best = min(best, least := candidate.least[Metric.TCO])
        kept += [candidate] if least <= best * 1.1 else []
        if time.perf_counter() - since > float(seconds):
            return found
    columns = [Contender.whole(candidate) for candidate in kept if candidate.least[Metric.TCO] <= best * 1.1]
    least = solve(formulate([CandidateSet(columns)], problem).problem, "highs").bound
    return found | {"seconds": time.perf_counter() - since, "same": bool(abs(least - tco) < 0.02)}


if __name__ == "__main__":
    print(json.dumps({"stages": stages, "baseline": baseline}[sys.argv[1]](*sys.argv[2:])))
