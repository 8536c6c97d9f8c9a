"""Wires a plan link by link and recounts it. It shares no counting code with the model."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from planner.errors import InputError, VerificationError
from planner.results.plan import Plan, load_plan
from planner.results.site_links import site_link_table
from planner.results.views import FabricView, fabric_views, phase_views
from planner.results.wiring import Wiring, wire
from planner.verifier.accounts import check_parts, check_totals, services_beside_wiring
from planner.verifier.fit import check_fit
from planner.verifier.graph import check_graph
from planner.verifier.orders import check_orders
from planner.verifier.ports import Plugs, check_cables, check_cages, plugs_of
from planner.verifier.racks import check_racks
from planner.verifier.sites import check_sites, site_parts


def verify(plan: Plan) -> None:
    """Raises ``VerificationError`` with all that is wrong with it."""
    try:
        faults = faults_in(plan, *map(wire, fabric_views(plan)))
    except (ValueError, LookupError, ArithmeticError) as error:
        raise VerificationError([f"the plan cannot be wired: {error}"]) from error
    if faults:
        raise VerificationError(faults)


def load_verified(path: Path) -> Plan:
    """A saved plan may have been edited, so a fault in it is bad input."""
    plan = load_plan(path)
    try:
        if plan.status != "infeasible":
            verify(plan)
    except VerificationError as error:
        raise InputError(f"{path}: does not add up: {fault}" for fault in error.faults) from None
    return plan


def faults_in(plan: Plan, *wirings: Wiring) -> list[str]:
    """Takes a wiring for each fabric."""
    views, across, faults = fabric_views(plan), site_link_table(plan), []
    plugs = [plugs_of(wiring) for wiring in wirings]
    for view, wiring, own in zip(views, wirings, plugs, strict=True):
        where = f"{view.design.name}: " if len(views) > 1 else ""
        for earlier in phase_views(view)[:-1]:
            wired = wire(earlier)
            found = _fabric_faults(plan, across, earlier, wired, plugs_of(wired))
            faults += [f"{where}phase {earlier.phase}: {fault}" for fault in found]
        faults += [where + fault for fault in _fabric_faults(plan, across, view, wiring, own)]
    faults += [*check_sites(plan, across, views, plugs), *check_orders(plan), *check_totals(plan)]
    return list(dict.fromkeys(faults))


def _fabric_faults(plan: Plan, across: pd.DataFrame, view: FabricView, wiring: Wiring, plugs: Plugs) -> Iterator[str]:
    yield from check_cages(view, wiring, plugs)
    yield from check_cables(view, wiring)
    yield from check_fit(view, wiring, plugs)
    yield from check_graph(view, wiring, plan.scenario.cluster)
    yield from check_racks(view, wiring)
    beside = site_parts(plan, across, view.design) + services_beside_wiring(plan, view)
    yield from check_parts(view, wiring, plugs, beside)
