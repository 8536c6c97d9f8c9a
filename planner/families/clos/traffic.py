"""Which of a job's traffic leaves the scale-up domain, the leaf and the pod. docs/delivery.md has the model."""

import math

from planner.inputs.catalog.parts import System
from planner.inputs.scenario.schema import Scenario
from planner.results.design import Crossing


def crossings(scenario: Scenario, system: System, gpus: int, group: float, pod: float) -> tuple[Crossing, Crossing]:
    """The crossings of all-to-all, and of all other traffic, in a fabric of so many GPUs.

    Neither grows as the group or the pod does.
    """
    workload, domain = scenario.workload, system.scale_up_gpus or 1
    # A job of no stated size is not known to be placed within anything, however small the cluster.
    job = workload.job_gpus or math.inf
    experts = min(job, workload.expert_parallel_gpus or math.inf)
    stage = min(job, gpus) / workload.pipeline_stages
    # With a stage in each pod, only what passes from stage to stage leaves it.
    between_pods = max(scenario.performance.between_pods, 1 - pod / stage) * (job > pod)
    return (
        Crossing(
            float(experts > domain), float(experts > max(domain, group)), float(experts > max(domain, group, pod))
        ),
        Crossing(float(job > domain), float(job > max(domain, group)), between_pods * (job > max(domain, group))),
    )
