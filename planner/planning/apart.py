"""The alternative of separate fabrics: for the new nodes and the existing ones, or for each system."""

from collections import Counter
from collections.abc import Iterator

from planner.accounting.accounts import Account
from planner.costing.metrics import NOTHING, Metric, Vector
from planner.families.starting_point import carried
from planner.inputs.scenario.room import floor_of, with_hall
from planner.inputs.scenario.schema import Finance
from planner.optimise.best import minimise
from planner.optimise.problem import Problem, SolveOptions
from planner.planning.alternative_finder import AlternativeFinder
from planner.planning.bill import bill_of_materials
from planner.planning.limits import varied, within
from planner.results.plan import OUT_OF_TIME, Alternative, Line, switches_of, units_to_order

SHAPE_PINS = "tiers", "nodes_per_group", "groups_per_pod", "spines_per_pod", "rails_per_leaf", "uplink_speed"
_APART = (
    "It gives up one fabric: no job can span {}, and each fabric needs its own management. No live link is touched."
)


def separate_fabrics(finder: AlternativeFinder) -> Iterator[Alternative]:
    designs = (build.design for build in finder.winner.builds)
    if not all(design.has_alike_nodes for design in designs if design.is_back_end):
        yield apart(finder.problem, finder.solve_options, finder)


def apart(problem: Problem, solve_options: SolveOptions, finder: AlternativeFinder | None = None) -> Alternative:
    """The alternative with each block's new nodes on a fabric of their own, whatever the budgets.

    What exists goes on costing what it does.
    """
    costs = problem.space.costs
    back_ends = [space for space in problem.spaces if space.spec.is_back_end]
    is_extension = bool(problem.space.starting_point.nodes.total())
    label = "A second fabric beside the first" if is_extension else "A fabric for each system"
    starts = (space.starting_point for space in back_ends)
    figures = sum((carried(costs, existing.boxes, existing.plant, existing.cabling) for existing in starts), NOTHING)
    lines, designs, owned = list[Line](), list[str](), Counter(costs.scenario.purchasing.owned)
    # The other networks are extended as in the plan.
    bill = finder.bill if finder else ()
    lines += (line for line in bill if line.fabric in {space.spec.name for space in problem.spaces[len(back_ends) :]})
    figures = figures + _figures_of(lines, costs.finance)
    leased = 0.0
    floors = {space.spec.site: floor_of(space.spec.room) for space in back_ends}
    no_sites = costs.scenario.model_copy(update={"sites": ()})
    for spec, new_nodes in (block for space in back_ends for block in space.new_nodes):
        if not new_nodes:
            continue
        cluster = {"system": spec.host.id, "gpus": new_nodes * spec.host.gpus_per_node}
        cluster |= {"bandwidth_per_gpu": spec.node_gbps / spec.host.gpus_per_node, "nics_per_node": spec.nics_per_node}
        changes = dict.fromkeys(f"fabric.{key}" for key in SHAPE_PINS) | {"purchasing.owned": dict(+owned)}
        if floor := floors[spec.site]:
            changes |= with_hall(no_sites, "", floor)
        changes |= {"standing": None, "networks": None, "sites": None, "cluster": cluster}
        alone = within(varied(problem, changes), [])
        solve_options.progress(f"Comparing: {label}")
        found = minimise(alone, solve_options).solution if solve_options.seconds_left > 0 else None
        if not found or solve_options.seconds_left <= 0:
            note = (
                f"No allowed design serves the new {spec.host.id} by themselves."
                if solve_options.seconds_left > 0
                else OUT_OF_TIME
            )
            return Alternative(kind="apart", label=label, note=note)
        lines += (own := bill_of_materials(found, alone.spaces))
        if floor:
            # The next system has what this one leaves of the hall.
            taken = [(rack.row, rack.slot) for rack in found.builds[0].candidate.any_layout.racks]
            floors[spec.site] = floor.model_copy(update={"occupied": (*floor.occupied, *taken)})
        owned.subtract({line.id: line.owned for line in own if line.owned})
        # Where the objective counts idle time, the figures hold that too.
        leased += found.purchase.lease_cost - found.builds[0].candidate.idle_cost
        figures, designs = figures + found.figures, [*designs, found.builds[0].design.label]
    note = _APART.format("the old nodes and the new" if is_extension else "two systems")
    if costs.scenario.sites:
        note += " The new fabrics have no links to other sites."
    alternative = Alternative(
        kind="apart",
        label=label,
        design="; ".join(dict.fromkeys(designs)),
        capex=round(figures[Metric.CAPEX], 2),
        tco=round(figures[Metric.TCO] + leased, 2),
        network_power_w=round(figures[Metric.POWER], 3),
        switches=round(figures[Metric.SWITCHES]),
        ordered=units_to_order(lines),
        note=note,
    )
    return finder.with_chance(alternative, lines) if finder else alternative


def _figures_of(lines: list[Line], finance: Finance) -> Vector:
    account = Account(lines, finance)
    figures = NOTHING.copy()
    figures[Metric.CAPEX] = account.capex
    figures[Metric.TCO] = account.tco
    figures[Metric.POWER] = account.watts
    figures[Metric.SWITCHES] = switches_of(lines)
    return figures
