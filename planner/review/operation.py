"""Findings on running the fabric: who manages it, what one failure does, and how long GPUs wait."""

from collections.abc import Iterator

from planner import phrases
from planner.results.design import Design
from planner.review.subject import Subject, finds

# Idle time is an estimate, so it must outweigh the TCO that it costs by this factor.
_FAR_MORE = 2


def _called(design: Design) -> str:
    return design.name if design.site or not design.is_back_end else "The back end"


@finds("single-point-of-failure", "warning")
def _single_point_of_failure(plan: Subject) -> Iterator[str]:
    for design in (each for each in plan.designs if each.is_back_end and each.tiers and each.redundant is False):
        is_alone = sum(tier.chassis for tier in design.switches.values()) == 1
        loss = f"all {design.gpus:,} GPUs depend on one switch" if is_alone else "one switch that fails cuts nodes off"
        yield f"{_called(design)} has a single point of failure: {loss}. Ask for redundancy (fabric.redundant) to remove it."


@finds("manager-on-nodes", "note")
def _manager_on_nodes(plan: Subject) -> Iterator[str]:
    for design in plan.designs:
        software = plan.catalog.managers.get(design.manager_software or "")
        if software and software.kind == "host" and software.adapter_licence:
            yield (
                f"{_called(design)} is managed by {software.name}. The plan buys its licences, but no server. Ask the "
                "manufacturer whether it may share those nodes, or ask for the appliance (fabric.manager: appliance)."
            )


@finds("manager-limits", "warning")
def _manager_limits(plan: Subject) -> Iterator[str]:
    for design in plan.designs:
        manager = plan.catalog.managers.get(design.manager or design.manager_software or "")
        if manager and not manager.full_featured:
            yield (
                f"{manager.name}: it sets up neither adaptive routing nor in-network reduction. If your jobs need "
                "those, choose another manager (fabric.manager)."
            )


@finds("no-subnet-manager", "warning")
def _no_subnet_manager(plan: Subject) -> Iterator[str]:
    for design in plan.designs:
        # An existing fabric keeps the manager that it has.
        if design.manager_kind or design.before.leaves or not design.tiers:
            continue
        if all(plan.catalog.switches[tier.model].subnet_manager is False for tier in design.switches.values()):
            yield (
                "These switches have no subnet manager of their own and none is planned (fabric.manager), so one must "
                "run on a server. Set one aside, or plan a manager."
            )


@finds("idle-cost-avoidable", "warning")
def _idle_cost_avoidable(plan: Subject) -> Iterator[str]:
    for alternative in plan.rivals:
        if alternative.kind != "idle" or alternative.tco is None or alternative.idle_cost is None or not plan.totals:
            continue
        saved = (plan.totals.idle_cost or 0.0) - alternative.idle_cost
        added = alternative.tco - plan.totals.tco
        if saved > _FAR_MORE * added:
            currency = plan.scenario.finance.currency
            price = f"for {phrases.short_money(added, currency)} more TCO" if added > 0 else "at no more TCO"
            yield (
                f"Another design saves {phrases.short_money(saved, currency)} of idle GPU time {price}: {alternative.design}. "
                "To get it, count idle time in the objective (objective: delivered)."
            )


@finds("rail-only", "warning")
def _rail_only(plan: Subject) -> Iterator[str]:
    if plan.scenario.fabric.rail_only:
        scale_up = plan.catalog.systems[plan.scenario.cluster.system].scale_up or "the scale-up fabric"
        yield (
            f"Rail-only (fabric.rail_only): no link joins the rails, so traffic between them crosses {scale_up} first. All-to-all traffic "
            "is slower, a failed rail cannot be routed round in the network, and the collectives library must support it. "
            "Check that your jobs allow that."
        )


@finds("no-spine-to-lose", "warning")
def _no_spine_to_lose(plan: Subject) -> Iterator[str]:
    if plan.scenario.limits.bandwidth_after_spine_failure and any(d.tiers == 1 and d.is_back_end for d in plan.designs):
        yield (
            "This design keeps its bandwidth when a spine fails (limits.bandwidth_after_spine_failure) only by having "
            "no spine. A switch that fails takes all its links. Accept that, or ask for two tiers (fabric.tiers)."
        )
