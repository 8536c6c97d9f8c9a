"""Wires a plan link by link and recounts it. It shares no counting code with the model."""

from collections.abc import Iterator

import pandas as pd

from planner.errors import VerificationError
from planner.inputs.catalog.tables import Catalog
from planner.results.network import Network, is_new
from planner.results.plan import Plan, designs_of
from planner.results.views import fabric_views, phase_views
from planner.verifier.accounts import check_totals
from planner.verifier.bandwidth import check_bandwidth
from planner.verifier.capacity import Plugs, check_cables, check_cages, plugs_of
from planner.verifier.change import check_change
from planner.verifier.existing import check_existing
from planner.verifier.fit import check_fit
from planner.verifier.graph import check_graph
from planner.verifier.nodes import check_no_back_end, check_nodes
from planner.verifier.order_terms import check_order_terms
from planner.verifier.orders import check_orders
from planner.verifier.parts import check_parts, services_beside_wiring
from planner.verifier.plant import check_plant, plant_parts
from planner.verifier.ports import check_ports
from planner.verifier.racks import check_racks, racks_and_pdus
from planner.verifier.redundancy import check_redundancy
from planner.verifier.replay import check_moves
from planner.verifier.shared_hall import check_shared_hall
from planner.verifier.sites import check_sites, existing_site_parts, site_parts
from planner.verifier.support import check_support
from planner.verifier.support_terms import check_support_terms
from planner.wiring.channels import channels_of
from planner.wiring.networks import site_link_table, wire
from planner.wiring.rack_loads import rack_loads


def verify(plan: Plan, is_saved: bool = False, catalog: Catalog | None = None) -> None:
    """Raises ``VerificationError`` with all that is wrong with it. One that ``is_saved`` may be an earlier release's.

    With the whole ``catalog`` that it was planned from, its existing fabric is also compared with the files that
    describe that. A saved plan is verified without them, as they may have moved or changed since.
    """
    try:
        networks = [wire(view) for view in fabric_views(plan)]
        faults = faults_in(plan, *networks, is_saved=is_saved)
    except (ValueError, LookupError, ArithmeticError) as error:
        raise VerificationError([f"the plan cannot be wired: {error}"]) from error
    if catalog and plan.scenario.standing.files:
        # It brings networkx, which is slow to import.
        from planner.verifier.dump import check_all_against_files

        faults += check_all_against_files(plan, networks, catalog)
    if faults:
        raise VerificationError(faults)


def faults_in(plan: Plan, *networks: Network, is_saved: bool = False) -> list[str]:
    """Takes a network for each fabric."""
    across, plugs, faults = site_link_table(plan), list(map(plugs_of, networks)), list[str]()
    for design, network, own in zip(designs_of(plan), networks, plugs, strict=True):
        where = f"{design.name}: " if len(networks) > 1 else ""
        for earlier in map(wire, phase_views(network.view)[:-1]):
            found = _fabric_faults(plan, across, earlier, plugs_of(earlier), is_saved)
            faults += [f"{where}phase {earlier.view.phase}: {fault}" for fault in found]
        found = _fabric_faults(plan, across, network, own, is_saved)
        faults += [where + fault for fault in (*found, *check_support(plan, network))]
    faults += [
        *check_sites(plan, across, networks, plugs),
        *check_ports(plan, networks),
        *check_orders(plan),
        *check_totals(plan),
    ]
    faults += [*check_order_terms(plan, is_saved), *check_support_terms(plan, is_saved)]
    faults += check_change(plan)
    # The work can be put in order only for a wiring that is sound.
    return list(dict.fromkeys([*faults, *check_shared_hall(plan)])) or list(check_moves(plan))


def _fabric_faults(plan: Plan, across: pd.DataFrame, network: Network, plugs: Plugs, is_saved: bool) -> Iterator[str]:
    if (network.links["cable"].to_numpy()[is_new(network.links)] < 0).any():
        yield "a new link has no cable"
        return
    loads, traced = rack_loads(network), list(channels_of(network))
    if not network.view.design.tiers:
        yield from (*check_no_back_end(network, plan.scenario.cluster), *check_racks(network, loads))
        return
    yield from check_cages(network, plugs, is_saved)
    # What exists is assumed to work, so only new links must fit and reach.
    new = network.with_new_links_only()
    yield from check_cables(new)
    yield from check_fit(new, plugs if new is network else plugs_of(new))
    yield from check_existing(network)
    yield from check_nodes(network, plan.scenario)
    yield from check_graph(network)
    yield from check_bandwidth(network, plan.scenario, is_saved)
    yield from check_redundancy(network)
    yield from check_racks(network, loads)
    yield from check_plant(network, traced)
    beside = site_parts(plan, across, network.view.design) + services_beside_wiring(plan, network)
    beside += plant_parts(network, traced) + racks_and_pdus(network, loads)
    yield from check_parts(network, plugs, beside, existing_site_parts(plan, across, network.view.design))
