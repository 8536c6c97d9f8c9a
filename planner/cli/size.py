"""``planner size``."""

import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import typer

from planner.cli import common
from planner.cli.flags import Out, ScenarioFile, ScenarioFlags, SolveFlags, system_ids, with_shared_flags
from planner.cli.plan import AsJson, present

if TYPE_CHECKING:
    from planner.inputs.scenario.file import Draft


def _sites_count(draft: "Draft") -> bool:
    sites = draft.values.get("sites")
    return isinstance(sites, list) and bool(sites) and all(isinstance(site, dict) and "gpus" in site for site in sites)


@dataclass
class _Limits:
    """Puts the flags' limits into a scenario, and lets it go without a GPU count."""

    site_power: str | None
    budget: str | None
    gave_gpus: bool = False

    def __call__(self, draft: "Draft") -> "Draft":
        flags = (
            ("limits.site_power", self.site_power, "--site-power"),
            ("limits.cluster_capex", self.budget, "--budget"),
        )
        for key, value, flag in flags:
            if value is not None:
                draft.set(key, value, flag)
        if "name" not in draft.values:
            draft.values["name"] = "Largest cluster"
        if isinstance(cluster := draft.values.get("cluster", {}), dict):
            self.gave_gpus = "gpus" in cluster
            if not (self.gave_gpus or cluster.get("phases") or cluster.get("blocks") or _sites_count(draft)):
                from planner.inputs.scenario.schema import MAX_GPUS

                draft.set("cluster.gpus", MAX_GPUS, draft.source)
        return draft


@with_shared_flags
def size(
    scenario_file: ScenarioFile = None,
    *,
    site_power: Annotated[
        str | None, typer.Option(metavar="10MW", help="Most power of nodes and networks, times PUE.")
    ] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="400M", help="Most money for the GPU systems and all networks.")
    ] = None,
    given: ScenarioFlags,
    gpus: Annotated[str | None, typer.Option(hidden=True)] = None,
    system: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="GPU system. Repeat it to set others beside the first.", autocompletion=system_ids
        ),
    ] = None,
    solve: SolveFlags,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Find the largest cluster that a site's power, a budget or a hall allows, and write its plan.

    With --set standing=FILE, find how many more GPUs an existing fabric can take.
    """
    started = time.monotonic()
    from planner.cli.sources import read_scenario

    systems, limits = system or [], _Limits(site_power, budget)
    first = given._replace(gpus=gpus, system=systems[0] if systems else None)
    scenario, catalog, inputs = read_scenario(scenario_file, first, limits)

    from planner.cli.out_folder import report_folder, write_run
    from planner.planning.planning import solve_options_for
    from planner.planning.sizing.size import make_sized_plan
    from planner.reporting.files import plan_files

    solve_options = solve_options_for(*solve, since=started)
    with common.progress() as report:
        solve_options = replace(solve_options, progress=report)
        result = make_sized_plan(scenario, catalog, solve_options, systems[1:], gave_gpus=limits.gave_gpus)
        folder = report_folder(out, result.scenario.name)
        report("Writing the reports")
        files = {} if result.status == "infeasible" else plan_files(result, folder)
        write_run("plan", files, folder, inputs)
    present(result, files, as_json)
