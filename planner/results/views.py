"""One fabric, or one phase of it, as a plan of its own that can be wired, verified and drawn."""

import numpy as np

from planner.inputs.scenario.fabrics import fabrics_of
from planner.results.design import BuiltFabric, Rack
from planner.results.plan import Plan, solved


def fabric_views(plan: Plan) -> list[Plan]:
    design, _, layout = solved(plan)
    built = [BuiltFabric.model_construct(design=design, layout=layout), *plan.other_fabrics]
    return [
        plan.model_copy(
            update={
                "design": fabric.design,
                "layout": fabric.layout,
                "scenario": spec.scenario,
                "lines": tuple(line for line in plan.lines if line.fabric == fabric.design.name),
                "other_fabrics": (),
            }
        )
        for fabric, spec in zip(built, fabrics_of(plan.scenario, plan.parts), strict=True)
    ]


def phase_views(view: Plan) -> list[Plan]:
    """The phases before the last. Each holds the lines of all phases so far, and the first devices in the racks."""
    layout, cluster = solved(view)[2], view.scenario.cluster
    racks, views = np.array(layout.racks), []
    for number, (design, phase) in enumerate(zip(layout.earlier, cluster.phases[:-1], strict=True), 1):
        counts = [design.nodes, design.leaves, design.spines, design.cores, racks[:, -1].sum()]
        held = np.diff(np.minimum(racks[:, 2:].cumsum(axis=0), counts), axis=0, prepend=0)
        standing = tuple(map(Rack._make, np.hstack([racks[:, :2], held]).tolist()))
        update = {
            "design": design,
            "layout": layout.model_copy(update={"racks": standing, "earlier": ()}),
            "scenario": view.scenario.model_copy(update={"cluster": cluster.model_copy(update={"gpus": phase.gpus})}),
            "lines": tuple(line for line in view.lines if line.phase <= number),
        }
        views.append(view.model_copy(update=update))
    return views
