"""Findings on the smallest clusters."""

from collections.abc import Iterator

from planner import phrases
from planner.inputs.scenario.schema import Fabric, Scenario
from planner.key_names import named
from planner.review.subject import Subject, finds

# These keys of ``fabric`` hold for the other networks too.
_SHARED = "optics", "media", "include", "support", "manager", "spare_leaf_ports"


def _idle_keys(scenario: Scenario) -> Iterator[str]:
    """The keys that the scenario sets, and that have nothing to act on without a back end."""
    for key, usual in Fabric():
        if getattr(scenario.fabric, key) != usual and not (scenario.networks and key in _SHARED):
            yield f"fabric.{key}"
    settings = {
        "limits.switch_vendors": not scenario.networks and scenario.limits.switch_vendors,
        "limits.latency": scenario.limits.latency,
        "limits.bandwidth_after_spine_failure": scenario.limits.bandwidth_after_spine_failure,
        "cluster.move_cables": scenario.cluster.move_cables,
        "site.route": any(metres for _, metres in scenario.site.route),
        "finance.staffing": scenario.finance.staffing,
        "workload": scenario.workload.kind,
        "performance": scenario.performance != type(scenario.performance)(),
    }
    yield from (key for key, is_set in settings.items() if is_set)


@finds("no-back-end", "note")
def _no_back_end(plan: Subject) -> Iterator[str]:
    if (design := plan.designs[0]).tiers:
        return
    system = plan.catalog.systems[design.system]
    where = "are in one server" if design.nodes == 1 else f"share one {system.scale_up or 'scale-up'} domain"
    idle = phrases.series(map(named, _idle_keys(plan.scenario)))
    yield (
        f"All {design.gpus:,} GPUs {where}, so no back end is bought. To get one, name a bandwidth "
        "(cluster.bandwidth_per_gpu), a switch (fabric.switches) or growth (cluster.phases)."
        + f" Until then, nothing comes of {idle}."
        * bool(idle)
    )
