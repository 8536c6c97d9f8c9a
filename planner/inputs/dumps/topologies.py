"""Files that draw a fabric: Graphviz's DOT for PTM and NVIDIA Air, Air's JSON, and containerlab's YAML."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from planner.errors import InputError
from planner.inputs.dumps.cable_rows import CableList, CableRow, Kind, joined
from planner.inputs.dumps.dump import Remark
from planner.inputs.dumps.roles import kind_named

DOT = re.compile(r'^[ \t]*(?:strict\s+)?((?:di)?graph\b\s*(?:"[^"\n]*"|[\w.]+)?\s*\{)', re.MULTILINE | re.IGNORECASE)
CONTAINERLAB = re.compile(r"^[ \t-]+endpoints:", re.MULTILINE)
# In place of a node, these lead to the machine that runs the lab.
_OUTSIDE_THE_LAB = frozenset({"host", "mgmt-net", "macvlan"})


def read_dot(text: str, path: Path) -> CableList:
    """Each graph is read without the word ``strict``, which would merge the links between two devices."""
    starts = [found.start(1) for found in DOT.finditer(text)]
    return joined([_graph(text, start, end, path) for start, end in pairwise([*starts, len(text)])])


def _graph(text: str, start: int, end: int, path: Path) -> CableList:
    import pygraphviz

    body, brace, rest = text[start:end].rpartition("}")
    line = text.count("\n", 0, start) + 1
    if not brace or re.search(r"\w\"?\s*-[->]\s*\"?\w", rest):
        last = text[:end].rstrip().count("\n") + 1
        raise InputError(f"{path}, line {last}: the graph is cut short, or has an edge after its closing brace")
    try:
        # Graphviz prints the line of an error itself, so the lines keep their numbers.
        graph = pygraphviz.AGraph().from_string("\n" * (line - 1) + body + brace)
    except pygraphviz.DotError:
        raise InputError(
            f"{path}, line {line}: the graph that starts here is cut short or is not valid DOT. Write each link as "
            '"leaf01":"swp1" -- "spine01":"swp1"'
        ) from None
    kinds: dict[str, Kind] = {}
    for node in graph.nodes_iter():
        if node.startswith(("-", ".")):
            raise InputError(f"{path}: DOT cuts a name in two before '{node}'; put names and ports in quotation marks")
        if kind := kind_named(node.attr.get("function") or ""):
            kinds[str(node)] = kind
    rows, remarks = [], []
    for edge in graph.edges_iter():
        row = CableRow(*_end(edge[0], edge.attr.get("tailport")), *_end(edge[1], edge.attr.get("headport")))
        if row.a_port and row.b_port:
            rows.append(row)
        else:
            remarks.append(Remark("rows-left-out", f"{path.name}, {edge[0]} to {edge[1]}"))
    if remarks and not rows:
        raise InputError(f'{path}, line {line}: no edge names its ports, as in "leaf01":"swp1" -- "spine01":"swp1"')
    return CableList("dot", rows, tuple(remarks), kinds)


def _end(node: str, port: str | None) -> tuple[str, str]:
    """Some files have the port inside the device's quotation marks."""
    device, _, own = str(node).partition(":")
    return (str(node), port) if port else (device, own)


def read_air(topology: Mapping[str, Any]) -> CableList:
    """A port with nothing at its far end is paired with a word, such as ``unconnected``."""
    pairs = (pair for pair in topology["links"] if not any(isinstance(end, str) for end in pair))
    rows = [CableRow(str(a["node"]), str(a["interface"]), str(b["node"]), str(b["interface"])) for a, b in pairs]
    return CableList("air-json", rows)


def read_containerlab(text: str, path: Path) -> CableList:
    try:
        links = yaml.load(text, yaml.BaseLoader)["topology"]["links"]
        ends = [tuple(_endpoints(link)) for link in links]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: is cut short, or is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise InputError(f"{path}, line 1: is no topology of containerlab, whose links each have endpoints") from None
    rows = [CableRow(*names) for names in ends if len(names) == 4]
    short = (number for number, names in enumerate(ends, 1) if len(names) != 4)
    return CableList("containerlab", rows, tuple(Remark("rows-left-out", f"{path.name}, link {at}") for at in short))


def _endpoints(link: Mapping[str, Any]) -> Iterator[Any]:
    for end in link.get("endpoints", ()):
        device, port = end.split(":", 1) if isinstance(end, str) else (end["node"], end["interface"])
        if device.strip() not in _OUTSIDE_THE_LAB:
            yield from (device.strip(), port.strip())
