"""Slurm's ``topology.conf`` for the back end, as a tree or as blocks.

In a tree, Slurm warns of a node under several leaves. So one switch stands for all the leaves of a group, one
for the spines of a pod and one for the cores, over every rail and plane.
"""

import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from planner.errors import InputError, about
from planner.wiring.inventory import Inventory
from planner.wiring.named_fabric import NamedFabric

_HEADER = "# For TopologyPlugin=topology/tree. Each switch stands for the leaves of a group, or for a tier above them."
_BLOCK_HEADER = "# For TopologyPlugin=topology/block. Each block is the nodes of one scale-up domain."
_GUESSED = (
    "# The racks of some nodes are unknown. Their domains are assumed to follow their names in each group: check that."
)


def write_slurm(inventory: Inventory, path: Path) -> None:
    sites = [dict(_switches(fabric)) for fabric in inventory.fabrics if fabric.design.is_back_end]
    switches = {name: below for site in sites for name, below in site.items()}
    if len(sites) > 1:
        switches["sites"] = "Switches=" + ",".join(list(site)[-1] for site in sites)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{_HEADER}\n")
        file.writelines(f"SwitchName={name} {below}\n" for name, below in switches.items())


def _switches(fabric: NamedFabric) -> Iterator[tuple[str, str]]:
    """Each switch and what is under it, with the root last."""
    pods = fabric.node_groups()
    sizes = [[len(group) for pod in pods for group in pod], list(map(len, pods)), [len(pods)]]
    children = [node for pod in pods for group in pod for node in group]
    for stem, own in list(zip(("group", "pod", "core"), sizes, strict=True))[: fabric.design.tiers or 1]:
        digits, below = max(2, len(str(len(own)))), iter(children)
        children = [f"{fabric.site_prefix}{stem}{number:0{digits}}" for number in range(1, len(own) + 1)]
        for name, size in zip(children, own, strict=True):
            yield name, f"{'Nodes' if stem == 'group' else 'Switches'}={_range(list(islice(below, size)))}"


def write_slurm_blocks(inventory: Inventory, path: Path) -> None:
    """A block for each scale-up domain, in the order of the network, as Slurm pairs neighbours up."""
    fabrics = [fabric for fabric in inventory.fabrics if fabric.design.is_back_end]
    system = inventory.plan.parts.systems[fabrics[0].design.system]
    if not all(fabric.design.has_alike_nodes and fabric.design.system == system.id for fabric in fabrics):
        path.write_text("".join(f"{line}\n" for line in _blocks_by_group(fabrics)), encoding="utf-8", newline="\n")
        return
    if (size := (system.scale_up_gpus or 0) // system.gpus_per_node) < 2:
        raise InputError(
            about(
                "format",
                f"slurm-block does not apply, as no {system.name} shares a scale-up domain with another node; use slurm",
            )
        )
    lines, sizes = [_BLOCK_HEADER], [size]
    for fabric in fabrics:
        nodes = fabric.own_devices["node"]
        for number, start in enumerate(range(0, len(nodes), size), 1):
            name = nodes[start].rack if size == system.nodes_per_rack else f"{fabric.site_prefix}block{number:02}"
            lines.append(f"BlockName={name} Nodes={_range([node.name for node in nodes[start : start + size]])}")
    # With several sites, a larger block could span two of them.
    if len(fabrics) == 1:
        design = fabrics[0].design
        for level in sorted({design.nodes_per_group, design.nodes_per_group * design.groups_per_pod}):
            is_doubled = level % size == 0 and (level // size).bit_count() == 1
            sizes += [level] if is_doubled and size < level <= design.nodes else []
    lines.append(f"BlockSizes={','.join(map(str, sizes))}")
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


def _blocks_by_group(fabrics: Sequence[NamedFabric]) -> list[str]:
    """The blocks of an existing fabric, or of one with several systems.

    Nodes whose domain is one node are in no block.
    """
    systems = fabrics[0].view.parts.systems
    sizes = {}
    for block in (block for fabric in fabrics for block in fabric.design.node_sets):
        if (size := (systems[block.system].scale_up_gpus or 0) // systems[block.system].gpus_per_node) > 1:
            sizes[block.system] = size
    if not sizes:
        raise InputError(
            about("format", "slurm-block does not apply, as no node shares a scale-up domain with another; use slurm")
        )
    devices = (row for fabric in fabrics for row in fabric.devices[["name", "model", "rack"]].to_numpy().tolist())
    places = {name: (model, rack) for name, model, rack in devices}
    lines, blocks = [_BLOCK_HEADER], list[str]()
    for group in (group for fabric in fabrics for pod in fabric.node_groups() for group in pod):
        names_by_place = defaultdict(list)
        for name in group:
            if places[name][0] in sizes:
                names_by_place[places[name]].append(name)
        for (system, rack), names in names_by_place.items():
            size = sizes[system]
            is_its_rack = rack and len(names) <= size == systems[system].nodes_per_rack
            if not rack and len(names) % size:
                raise InputError(
                    about(
                        "format",
                        f"slurm-block does not apply, as the files do not give the racks of {_range(names)}, "
                        f"and those are not whole domains of {size} nodes; "
                        "add an inventory with their racks (standing.files), or use slurm",
                    )
                )
            if not rack and len(names) > size and _GUESSED not in lines:
                lines.append(_GUESSED)
            for start in range(0, len(names), size):
                name = rack if is_its_rack else f"block{len(blocks) + 1:02}"
                blocks.append(f"BlockName={name} Nodes={_range(names[start : start + size])}")
    return [*lines, *blocks, f"BlockSizes={min(sizes.values())}"]


def _range(names: list[str]) -> str:
    """Slurm's list of hosts, with those that are numbered in a row as one range."""
    runs: list[list[str]] = []
    for name in names:
        stem = name.rstrip(string.digits)
        number = name[len(stem) :]
        if runs and runs[-1][0] == stem and (last := runs[-1][2]) and number == f"{int(last) + 1:0{len(runs[-1][1])}}":
            runs[-1][2] = number
        else:
            runs.append([stem, number, number])
    return ",".join(stem + first if first == last else f"{stem}[{first}-{last}]" for stem, first, last in runs)
