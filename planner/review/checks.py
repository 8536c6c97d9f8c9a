"""What a buyer should know about a plan before ordering it. docs/findings.md lists the codes."""

from collections.abc import Iterator
from typing import get_args

from planner import phrases
from planner.inputs.scenario.fabrics import blocks_of, staffing_id
from planner.results.plan import Finding, Severity
from planner.review import (  # noqa: F401  (they list their checks)
    airflow,
    change,
    extension,
    growth,
    hall,
    last_prices,
    margins,
    networks,
    operation,
    orders,
    parts,
    port_modes,
    rack_limits,
    small,
    spares,
    switch_classes,
)
from planner.review.subject import CHECKS, Subject, finds


def review(plan: Subject) -> tuple[Finding, ...]:
    """The graver findings come before the lighter."""
    findings = (
        Finding(code=code, severity=severity, message=message)
        for code, (severity, check) in CHECKS.items()
        for message in dict.fromkeys(check(plan))
    )
    return tuple(sorted(findings, key=lambda each: get_args(Severity).index(each.severity)))


@finds("time-limit", "warning")
def _time_limit(plan: Subject) -> Iterator[str]:
    if plan.gap:
        yield f"The time limit passed. A better plan may exist, by at most {plan.gap:.4%}. Raise the time limit to settle that."
    elif plan.ran_out_of_time:
        yield "The time limit passed before ties between equally good plans were settled. Raise the time limit to settle them."


@finds("gpus-rounded", "note")
def _gpus_rounded(plan: Subject) -> Iterator[str]:
    cluster, gpus = plan.scenario.cluster, sum(design.gpus for design in plan.designs if design.is_back_end)
    if gpus != cluster.gpus:
        systems = (plan.catalog.systems[block.system] for block in blocks_of(plan.scenario))
        unit = "racks" if any(system.nodes_per_rack for system in systems) else "nodes"
        yield f"{cluster.gpus:,} GPUs were rounded up to {gpus:,}, to make whole {unit}."


@finds("staffing-not-counted", "note")
def _staffing_not_counted(plan: Subject) -> Iterator[str]:
    bought = {line.id for line in plan.lines}
    for design in plan.designs:
        if design.technology in plan.scenario.finance.staffing and staffing_id(design.technology) not in bought:
            yield f"{design.name} is {design.technology_name}, but staff (finance.staffing) are counted only for the back end's technology."


@finds("owned-parts-unused", "note")
def _owned_parts_unused(plan: Subject) -> Iterator[str]:
    used, statuses = (
        {line.id for line in plan.lines if line.owned > line.standing},
        ("current", *plan.scenario.fabric.include),
    )
    idle = [part for part, units in plan.scenario.purchasing.owned.items() if units and part not in used]
    if barred := [part for part in idle if plan.catalog.parts[part].status not in statuses]:
        yield f"These owned parts are not current, so they are considered only on request (fabric.include): {phrases.first_few(barred)}."
    if unused := [part for part in idle if part not in barred]:
        yield f"The best plan has no use for these owned parts (purchasing.owned): {phrases.first_few(unused)}."


@finds("surplus-ordered", "note")
def _surplus_ordered(plan: Subject) -> Iterator[str]:
    if extra := [
        f"{line.surplus:,} x {line.id}"
        for line in plan.lines
        if line.surplus >= line.pack_size and not line.approved_line
    ]:
        aims = "a price break, a discount, a minimum order or a second source"
        yield f"To reach {aims}, the order has more than is needed: {phrases.first_few(extra)}."
