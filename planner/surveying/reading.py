"""From a user's files to the structure of the fabric that they describe."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from planner.errors import InputError
from planner.inputs.catalog.tables import Catalog
from planner.inputs.dumps.cable_lists import dump_of, links_of
from planner.inputs.dumps.cable_rows import NETBOX, CableList, joined
from planner.inputs.dumps.dump import Dump, Remark
from planner.inputs.dumps.files import JsonFile, read_file
from planner.inputs.dumps.managers import read_netq, read_ufm
from planner.inputs.dumps.neighbours import NeighbourFile, cables_of
from planner.inputs.dumps.topologies import read_air
from planner.results.plan import solved
from planner.storage.reading import read_plan
from planner.surveying.back_end import back_end_of, dump_of_plan
from planner.surveying.directors import with_whole_directors
from planner.surveying.findings import findings_of
from planner.surveying.graph import planes_of, switch_graph, switches_by_host
from planner.surveying.groups import grouping_of
from planner.surveying.hostnames import with_shared_names_dropped
from planner.surveying.models import models_of
from planner.surveying.overlay import overlaid
from planner.surveying.planarized import merged
from planner.surveying.structure import Structure
from planner.surveying.tiers import tiers_of


def read_standing(paths: Sequence[Path], catalog: Catalog, saved: Dump | None = None) -> Structure:
    """The fabric as an extension sees it, with each director as one switch."""
    return structure_of(with_whole_directors(read_dump(paths, catalog, saved)), catalog)


def read_dump(paths: Sequence[Path], catalog: Catalog, saved: Dump | None = None) -> Dump:
    """The first file gives the wiring. If it is a plan that is open already, ``saved`` is the part to read of it.

    The others are more of its kind, UFM's systems, or inventories of cables.
    """
    if not paths:
        raise InputError("give a dump of the fabric")
    contents = [saved or read_file(paths[0]), *map(read_file, paths[1:])]
    files = sorted(zip(paths, contents, strict=True), key=lambda file: _is_systems(file[1]))
    (path, first), rest = files[0], files[1:]
    systems = [file for _, file in rest if isinstance(file, JsonFile) and _is_systems(file)]
    inventories = [file for _, file in rest if isinstance(file, CableList)]
    for other, file in rest:
        goes_with_links = _is_systems(file) and isinstance(first, JsonFile) and first.kind == "ufm-links"
        is_more_neighbours = isinstance(file, NeighbourFile) and isinstance(first, NeighbourFile)
        if not (isinstance(file, CableList) or goes_with_links or is_more_neighbours):
            raise InputError(
                f"{other}: only the first file gives the wiring. The others may be lists of links or cables, more LLDP "
                "neighbours, or the systems that go with UFM's links"
            )
    if isinstance(first, NeighbourFile):
        tables = [table for _, file in files if isinstance(file, NeighbourFile) for table in file.tables]
        dump = dump_of(back_end_of(cables_of(tables)))
    elif isinstance(first, CableList):
        cables, inventories = _with_its_parts(first, inventories)
        dump = dump_of(back_end_of(cables))
    elif isinstance(first, JsonFile):
        dump = _from_json(path, first, systems)
    else:
        dump = first
    if not dump.links:
        causes = "".join(f". {finding.message}".rstrip(".") for finding in findings_of(dump.remarks)[:2])
        raise InputError(
            f"{path}, line 1: has no link to a switch; it is cut short, or there is no fabric to survey{causes}"
        )
    dump = with_shared_names_dropped(merged(dump, catalog))
    for cables in inventories:
        # A saved plan knows its own links, at whichever site, and takes no others.
        dump = overlaid(dump, links_of(cables) if saved else back_end_of(cables), catalog)
    return dump


def _with_its_parts(first: CableList, others: Sequence[CableList]) -> tuple[CableList, list[CableList]]:
    """The whole list of cables, and the inventories.

    A list of the same format that shares no port is more of the first.

    NetBox imports a few cables at a time, so the planner writes them in several files.
    """
    parts, inventories = [first], []
    ends = {end for row in first.rows for end in row.ends} if others else set()
    for cables in others:
        own = {end for row in cables.rows for end in row.ends}
        if cables.format == first.format and (first.format == NETBOX or own.isdisjoint(ends)):
            parts.append(cables)
            ends |= own
        else:
            inventories.append(cables)
    return joined(parts), inventories


def structure_of(dump: Dump, catalog: Catalog) -> Structure:
    graph, hosts = switch_graph(dump), switches_by_host(dump)
    planes = planes_of(graph)
    known = {
        device.host: device.model in catalog.systems
        for device in dump.devices.values()
        if device.model in catalog.systems or device.model in catalog.managers
    }
    tiers = tiers_of(graph, planes, hosts, known_nodes=(host for host, is_node in known.items() if is_node))
    leaves = [key for key, tier in tiers.items() if tier == "leaf"]
    with_names = {switch for links in hosts.values() for _, switch in links}
    unnamed = [key for key in leaves if graph.nodes[key]["host_links"] and key not in with_names]
    models, assumed = models_of(dump, catalog)
    groups, nodes, rails = grouping_of(leaves, planes, hosts, known, unnamed)
    return Structure(
        dump, tiers, planes, {key: models[key] for key in graph if key in models}, groups, nodes, rails, assumed
    )


def systems_beside(links: Path) -> Path:
    """The path where UFM's systems are looked for if only its links are given."""
    return links.with_name("systems".join(links.name.rsplit("links", 1)))


def _is_systems(file: object) -> bool:
    return isinstance(file, JsonFile) and file.kind == "ufm-systems"


def _from_json(path: Path, file: JsonFile, systems: list[JsonFile]) -> Dump:
    if file.kind == "plan":
        if file.is_packed:
            raise InputError(f"{path}: is a gzipped plan; unpack it first")
        plan = read_plan(path)
        solved(plan)
        with _as_json_of("planner plan", path):
            return dump_of_plan(plan)
    if file.kind == "ufm-systems":
        raise InputError(
            f"{path}, line 1: has UFM's systems but no link; give the JSON of /ufmRest/resources/links too"
        )
    if file.kind == "air":
        with _as_json_of("NVIDIA Air", path):
            cables = read_air(file.entries[0])
        return dump_of(back_end_of(cables))
    if file.kind == "netq":
        with _as_json_of("NetQ", path):
            return read_netq(file.entries)
    beside, remarks = systems_beside(path), []
    if (
        not systems
        and beside != path
        and beside.is_file()
        and isinstance(found := read_file(beside), JsonFile)
        and _is_systems(found)
    ):
        systems, remarks = [found], [Remark("systems-beside", beside.name)]
    with _as_json_of("UFM", path):
        dump = read_ufm(file.entries, [entry for each in systems for entry in each.entries])
    return replace(dump, remarks=(*remarks, *dump.remarks))


@contextmanager
def _as_json_of(tool: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = f"an entry lacks {error}" if isinstance(error, KeyError) else "an entry is of another form"
        raise InputError(f"{path}, line 1: is not the JSON that {tool} gives: {cause}") from None
