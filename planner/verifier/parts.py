"""The parts of a fabric, recounted from its network and held against the bill of materials."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from planner.inputs.catalog.parts import Cable, category_of
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.fabrics import staffing_id
from planner.results.network import Ints, Network, is_new
from planner.results.plan import Plan, solved
from planner.results.views import FabricView
from planner.verifier.capacity import Plugs, groups_of
from planner.verifier.listed_plant import existing_plant_parts


def services_beside_wiring(plan: Plan, network: Network) -> Counter[str]:
    """Staff, the lines of the order, and the links that were moved in the phases so far."""
    view = network.view
    design = view.design
    parts = Counter[str]()
    if design.name == solved(plan)[0].name and design.technology in plan.scenario.finance.staffing:
        parts[staffing_id(design.technology)] = 1
    items = {line.lot for line in view.lines if line.id not in plan.parts.services and line.installed > line.standing}
    moved = len(network.unplugged)
    for before, after in pairwise([*view.layout.earlier, design]):
        moved += before.leaf_spine_links - before.leaves * before.spines_per_pod * after.links_per_leaf_and_spine
    for service in plan.parts.services.values():
        if "line" in service.installs:
            parts[service.id] += len(items)
        if "move" in service.installs:
            parts[service.id] += moved
    return parts


def check_parts(network: Network, plugs: Plugs, beside: Counter[str], existing_beside: Counter[str]) -> Iterator[str]:
    """Checks the BOM against the wiring.

    ``beside`` is what the fabric has apart from its devices, and from the cables and transceivers of its links.
    ``existing_beside`` is what it has already of the links to other sites.
    """
    view = network.view
    listed, reused = Counter[str](), Counter[str]()
    for line in view.lines:
        listed[line.id] += line.installed
        reused[line.id] += line.standing

    is_added = is_new(network.devices)
    old_chassis = _chassis(view.parts, network.devices[~is_added])
    new_chassis = _chassis(view.parts, network.devices[is_added])
    within = +reused
    within.subtract(existing_beside)
    yield from _check_reuse(network, within, old_chassis)

    wired = _count(network, plugs.cages["module"].to_numpy(), _cables(network.links))
    wired += old_chassis + new_chassis + beside
    wired += _nics_and_licences(view, new_chassis, wired)
    wired += _labour_for(wired - reused, view.parts)
    for part in sorted(wired.keys() | listed.keys()):
        if wired[part] != listed[part]:
            yield f"the BOM installs {listed[part]} of {part}, but the wiring has {wired[part]}"


def _check_reuse(network: Network, reused: Counter[str], chassis: Counter[str]) -> Iterator[str]:
    """What stays in place or is moved must be reused. A transceiver that comes free may be."""
    links, unplugged = network.links, network.unplugged
    is_added = is_new(links)
    kept = links[~is_added]
    moved = unplugged[unplugged["label"].isin(links["label"][is_added])] if len(unplugged) else unplugged
    least = _count(network, _modules(kept), _cables(kept), _cables(moved)) + chassis + existing_plant_parts(network)
    most = least | _count(network, _modules(network.existing_links()))
    for part in sorted(reused.keys() | least.keys()):
        if not least[part] <= reused[part] <= most[part]:
            yield f"the BOM reuses {reused[part]} of {part}, which is not what is installed"


def _count(network: Network, *parts: Ints) -> Counter[str]:
    numbers = np.concatenate(parts)
    counts = np.bincount(numbers[numbers >= 0], minlength=len(network.part_ids))
    return +Counter(dict(zip(network.part_ids, counts.tolist(), strict=True)))


def _cables(links: pd.DataFrame) -> Ints:
    """The part of each cable of these links."""
    labels = links["label"].to_numpy()
    cables = np.full(labels.max(initial=-1) + 1, -1)
    cables[labels] = links["cable"].to_numpy()
    return cables


def _modules(links: pd.DataFrame) -> Ints:
    """The transceiver in each cage of these links."""
    device, cage, module = (np.append(links[f"a_{key}"], links[f"b_{key}"]) for key in ("device", "cage", "module"))
    return np.asarray(module[groups_of(device, cage).first])


def _chassis(parts: Catalog, devices: pd.DataFrame) -> Counter[str]:
    """Switches and appliances, as they are bought. A chassis holds chips of one tier, in one rack."""
    boxes = devices[devices["model"].isin([*parts.switches, *parts.managers])]
    counts = Counter[str]()
    held = Counter(zip(*(boxes[column].tolist() for column in ("model", "role", "rack")), strict=True))
    for (model, _, _), devices_held in held.items():
        chips = parts.switches[model].chips if model in parts.switches else 1
        counts[model] += -(-devices_held // chips)
    return counts


def _nics_and_licences(view: FabricView, new_chassis: Counter[str], hardware: Counter[str]) -> Counter[str]:
    """The NICs and licences that new switches and new nodes call for."""
    design, parts = view.design, view.parts
    bought = Counter[str]()
    for model, count in new_chassis.items():
        if model in parts.switches and (licence := parts.switches[model].licence):
            bought[licence] += count
    managers = [each for each in parts.managers.values() if hardware[each.id] or each.id == design.manager_software]
    for nodes in design.node_sets:
        existing = nodes.standing_nodes * nodes.nics_per_node
        if ports := view.layout.existing_host_ports:
            existing = sum(port.is_of_server for port in ports) // nodes.nic_ports
        adapters = view.spec.servers_among(nodes.nodes) * nodes.nics_per_node - existing
        if not parts.systems[nodes.system].nics_included:
            bought[nodes.nic] += adapters
        for manager in managers:
            if manager.adapter_licence:
                bought[manager.adapter_licence] += adapters
    return bought


def _labour_for(hardware: Counter[str], parts: Catalog) -> Counter[str]:
    labour = Counter[str]()
    for name in hardware.keys() & parts.parts.keys() - parts.services.keys():
        kind = part.kind if isinstance(part := parts.parts[name], Cable) else category_of(part)
        labour.update({service.id: hardware[name] for service in parts.services.values() if kind in service.installs})
    return labour
