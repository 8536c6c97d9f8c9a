"""Requests for one plan: the best for a scenario, or the largest within its limits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from planner.inputs.scenario.file import Draft
from planner.inputs.scenario.schema import MAX_GPUS
from planner.requests.reading import Inputs, read_scenario
from planner.requests.running import Caller, Outcome, Request, Solving, ran_out_of_time
from planner.results.plan import Plan

if TYPE_CHECKING:
    from planner.optimise.milp.variables import Milp
    from planner.reporting.output import Writer


@dataclass(frozen=True, kw_only=True)
class PlanOutcome(Outcome[Plan]):
    milp: "Milp | None" = None

    def _reports(self, folder: Path) -> "dict[Path, Writer]":
        from planner.reporting.files import plan_files

        return plan_files(self.result, folder)

    def headline(self) -> str:
        from planner.reporting.content import narrative

        return narrative.headline(self.result) if self.has_answer else "No design meets this scenario."

    def reasons(self) -> list[str]:
        return list(self.result.reasons)


def _is_cut_short(plan: Plan) -> bool:
    if plan.sizing and not (plan.sizing.proven and all(system.proven for system in plan.sizing.systems)):
        return True
    return ran_out_of_time(plan.findings)


def _outcome(plan: Plan, files: Sequence[Path]) -> PlanOutcome:
    return PlanOutcome(
        result=plan,
        inputs=files,
        names=[plan.scenario.name],
        has_answer=plan.status != "infeasible",
        is_cut_short=_is_cut_short(plan),
    )


@dataclass(frozen=True)
class PlanRequest(Request[PlanOutcome]):
    """With the key ``baseline``, in the scenario or as an override, the plan is a change to that approved plan."""

    inputs: Inputs
    solving: Solving = field(default_factory=Solving)

    def carry_out(self, caller: Caller) -> PlanOutcome:
        scenario, catalog, files = read_scenario(self.inputs)
        # Bad input is reported before the solvers are imported.
        from planner.planning.planning import make_plan

        planned = make_plan(scenario, catalog, self.solving.options(caller, "planner.reporting.files"))
        return replace(_outcome(planned.plan, files), milp=planned.milp)


@dataclass
class _AnySize:
    """Lets a scenario go without a GPU count."""

    gave_gpus: bool = False

    def __call__(self, draft: Draft) -> None:
        draft.values.setdefault("name", "Largest cluster")
        if isinstance(cluster := draft.values.get("cluster", {}), dict):
            self.gave_gpus = "gpus" in cluster
            if not (self.gave_gpus or cluster.get("phases") or cluster.get("blocks") or _sites_count(draft)):
                draft.set("cluster.gpus", MAX_GPUS, draft.source)


def _sites_count(draft: Draft) -> bool:
    sites = draft.values.get("sites")
    return isinstance(sites, list) and bool(sites) and all(isinstance(site, dict) and "gpus" in site for site in sites)


@dataclass(frozen=True)
class SizeRequest(Request[PlanOutcome]):
    """The scenario's own system is planned, and those ``beside`` it are only sized."""

    inputs: Inputs
    solving: Solving = field(default_factory=Solving)
    beside: Sequence[str] = ()

    def carry_out(self, caller: Caller) -> PlanOutcome:
        scenario, catalog, files = read_scenario(self.inputs, any_size := _AnySize())
        from planner.planning.sizing.size import make_sized_plan

        options = self.solving.options(caller)
        return _outcome(make_sized_plan(scenario, catalog, options, self.beside, gave_gpus=any_size.gave_gpus), files)
