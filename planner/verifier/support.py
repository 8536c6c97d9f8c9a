"""Parts that are sold, in hosts that take them, under a manager that can run the fabric."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from planner.inputs.catalog.parts import Cable, Module, Switch, is_branded, vendor_matches
from planner.results.network import MANAGEMENT_CAGE, Network, is_new
from planner.results.plan import NEEDS_UNCONFIRMED, Plan
from planner.results.views import FabricView
from planner.verifier.capacity import groups_of


def check_support(plan: Plan, network: Network) -> Iterator[str]:
    """A plan that was saved before there were levels of support claims none of this."""
    view = network.view
    if view.design.support is None:
        return
    if view.design.support != view.spec.rules.support:
        yield f"the design is {view.design.support}, but the scenario asks for {view.spec.rules.support}"
    yield from _check_lines(plan, view)
    yield from _check_modes(plan, network)
    yield from _check_hosts(plan, network.with_new_links_only())
    yield from _check_manager(network)
    yield from _check_reference(view)


def _includes_unconfirmed(plan: Plan, view: FabricView) -> bool:
    return "unconfirmed" in view.spec.rules.include or any(each.code == NEEDS_UNCONFIRMED for each in plan.findings)


def _check_lines(plan: Plan, view: FabricView) -> Iterator[str]:
    scenario, rules = plan.scenario, view.spec.rules
    may_guess = _includes_unconfirmed(plan, view)
    known = {*scenario.finance.unit_prices, *scenario.purchasing.owned, *(each.part for each in plan.quotes.offers)}
    makers = scenario.limits.switch_vendors
    for line in (line for line in view.lines if line.installed > line.standing):
        part = plan.parts.parts[line.id]
        if part.availability == "unconfirmed" and line.id not in known:
            if line.availability != "unconfirmed":
                yield f"{line.id} is not marked as unconfirmed"
            if not (may_guess or line.id in rules.named_switches):
                yield f"{line.id} is unconfirmed, and the scenario does not include such parts"
        if rules.support != "orderable" and is_branded(part) and line.ordered and line.price_applies_to != "maker":
            yield f"{line.id} is not at its manufacturer's price"
        if line.category == "switch" and makers and not any(vendor_matches(each, part.vendor) for each in makers):
            yield f"{line.id} breaks limits.switch_vendors"


def _check_modes(plan: Plan, network: Network) -> Iterator[str]:
    """Checks that no new link needs an unconfirmed port mode, unless the existing fabric runs that model at that speed."""
    view = network.view
    if _includes_unconfirmed(plan, view):
        return
    existing = set[tuple[str, int]]()
    old = network.existing_links()
    for side in "ab":
        ends = old[old[f"{side}_cage"] != MANAGEMENT_CAGE]
        existing.update(zip(network.devices["model"].iloc[ends[f"{side}_device"]], ends["gbps"], strict=True))
    new = network.with_new_links_only()
    for switch in view.parts.switches.values():
        if not switch.unconfirmed_modes:
            continue
        for gbps, plug in _plugs_in(new, switch):
            lane_gbps = plug.host_lane_gbps if isinstance(plug, Module) else plug.lane_gbps
            modes = {
                mode
                for mode in (*switch.port_modes, *switch.uplink_modes)
                if mode.gbps == gbps and lane_gbps in (None, mode.lane_gbps)
            }
            if modes and modes <= set(switch.unconfirmed_modes) and (switch.id, gbps) not in existing:
                yield f"{switch.id} runs in the unconfirmed port mode {max(modes)}, and the scenario does not include such parts"


def _plugs_in(network: Network, switch: Switch) -> Iterator[tuple[int, Module | Cable]]:
    """Each kind of transceiver or cable end in the data cages of one model of switch, with its links' speed."""
    view = network.view
    links = network.links
    plugs: dict[str, Module | Cable] = {**view.parts.modules, **view.parts.cables}
    is_model = (network.devices["model"] == switch.id).to_numpy()
    for side in "ab":
        ends = links[is_model[links[f"{side}_device"]] & (links[f"{side}_cage"] != MANAGEMENT_CAGE)]
        for gbps, module, cable in ends[["gbps", f"{side}_module", "cable"]].drop_duplicates().to_numpy().tolist():
            yield gbps, plugs[network.part_ids[module if module >= 0 else cable]]
    if (across := view.design.site_links) and list(view.design.switches.values())[-1].model == switch.id:
        yield across.gbps, plugs[across.module or across.cable]


def _check_hosts(plan: Plan, network: Network) -> Iterator[str]:
    switch_makers = {*plan.switch_makers, *(switch.vendor for switch in plan.parts.switches.values())}
    view, links, parts = network.view, network.links, network.view.parts
    model, models = pd.factorize(network.devices["model"])
    columns = [model[links["a_device"]], model[links["b_device"]]]
    columns += [links[name].to_numpy() for name in ("a_module", "b_module", "cable")]
    one_of_each = groups_of(*columns).first
    kinds = np.transpose([column[one_of_each] for column in columns])
    for a, b, a_module, b_module, cable in kinds:
        for host, far, plugs in ((a, b, (a_module, cable)), (b, a, (b_module, cable))):
            for part in (parts.parts[network.part_ids[plug]] for plug in plugs if plug >= 0):
                if isinstance(part, Module | Cable) and not _is_supported(
                    view, part, models[host], models[far], switch_makers
                ):
                    yield f"{part.id} is not supported in {models[host]}"


def _is_supported(view: FabricView, part: Module | Cable, host: str, far: str, switch_makers: set[str]) -> bool:
    parts = view.parts
    is_strict = view.design.support != "orderable"
    listers = {part.vendor, *part.listed_by} - {"", "Generic"}
    is_merchant = part.vendor not in listers & switch_makers
    if not is_branded(part):
        return True
    if switch := parts.switches.get(host):
        return switch.vendor in listers or (is_merchant and not is_strict)
    nics = parts.managers[host].adapters if host in parts.managers else [view.design.block_of(host).nic]
    makers = {parts.nics[nic].vendor for nic in nics}
    makers &= set(part.nic_vendors or makers)
    sellers = {maker for each in parts.modules.values() for maker in (each.vendor, *each.listed_by)} - {"", "Generic"}
    by_switch = parts.switches[far].vendor in listers
    return any(
        maker in listers or (by_switch and maker not in sellers if is_strict else by_switch or is_merchant)
        for maker in makers
    )


def _check_manager(network: Network) -> Iterator[str]:
    view = network.view
    design, wanted = view.design, view.spec.rules.manager
    if not (manager := view.parts.managers.get(design.manager or design.manager_software or "")):
        return
    if manager.kind != design.manager_kind or wanted not in (True, manager.kind):
        yield f"{manager.id} is not the kind of manager that the plan states and the scenario asks for"
    if design.node_leaf_links // design.planes > (manager.max_adapters or np.inf):
        yield f"{manager.id} manages at most {manager.max_adapters} adapters"
    switches = (view.parts.switches[line.id] for line in view.lines if line.category == "switch")
    links = network.links_of("manager")
    for model in network.devices["model"].iloc[links["b_device"][is_new(links)]].unique():
        leaf = view.parts.switches[model]
        if max(mode.lane_gbps or 0 for mode in leaf.port_modes) > (manager.max_lane_gbps or np.inf):
            yield f"{manager.id} is of an older generation than {leaf.id}"
    if manager.kind == "embedded" and not any(switch.subnet_manager for switch in switches):
        yield "no switch has an embedded subnet manager"


def _check_reference(view: FabricView) -> Iterator[str]:
    design = view.design
    if design.support != "reference" or not design.tiers:
        return
    reference = view.parts.references.get(design.reference or "")
    if reference is None or design.system not in reference.systems:
        yield f"the design follows none that is published for {design.system}"
        return
    kits = [kit for kit in view.layout.kits if kit.stage != "manager"]
    modules = {module for kit in kits for module in (kit.lower_module, kit.upper_module) if module}
    families = {cable.family for kit in kits if not (cable := view.parts.cables[kit.cable]).is_fibre}
    if not (
        {tier.model for tier in design.switches.values()} <= set(reference.switches)
        and modules <= set(reference.modules)
        and families <= set(reference.cable_families)
        and (design.nodes_per_group, design.rails_per_leaf, design.nic_ports)
        == (reference.nodes_per_group, 1, reference.planes)
    ):
        yield f"the design departs from {reference.id}"
