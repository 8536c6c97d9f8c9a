"""The cabling graph for the Prescriptive Topology Manager: an undirected Graphviz graph with an edge for each link."""

from pathlib import Path

from planner.wiring.inventory import Inventory


def write_dot(inventory: Inventory, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("graph plan {\n")
        for links in inventory.links():
            ends = (links[name].tolist() for name in ("a_device", "a_port", "b_device", "b_port"))
            # Names hold no quote or backslash, so nothing needs escaping.
            file.writelines('  "{}":"{}" -- "{}":"{}"\n'.format(*edge) for edge in zip(*ends, strict=True))
        file.write("}\n")
