"""Leaves the out-of-band network out of a list of all cables."""

from collections import Counter, defaultdict

from planner.inputs.dumps.cable_rows import CableList, CableRow
from planner.inputs.dumps.dump import Remark
from planner.inputs.dumps.roles import MANAGEMENT, hosts_of, port_kind

# A switch's own computer has the port names of any other.
_OF_A_SWITCHS_COMPUTER = "eth0", "em0"


def without_management(cables: CableList) -> CableList:
    """A management link ends at a management port, or at a switch that is there for such links."""
    if all(row.stage for row in cables.rows):
        return cables
    named = cables._replace(rows=[row for row in cables.rows if not _has_management_port(row)])
    hosts = hosts_of(named)
    switches = {name for row in named.rows for name, _ in row.ends} - hosts
    links, managed = Counter[str](), defaultdict[str, list[str]](list)
    neighbours = defaultdict[str, set[str]](set)

    def is_management(name: str, port: str) -> bool:
        return port_kind(port) == "management" or (port in _OF_A_SWITCHS_COMPUTER and name in switches)

    for row in cables.rows:
        for near, far in (row.ends, row.ends[::-1]):
            links[near[0]] += 1
            if is_management(*near):
                continue
            if is_management(*far):
                managed[near[0]].append(far[0])
            elif far[0] in switches:
                neighbours[near[0]].add(far[0])

    def is_out_of_band(name: str) -> bool:
        if 3 * len(managed[name]) >= links[name] or MANAGEMENT.search(name):
            return True
        # A leaf that takes a management cable is still joined to the switches around it.
        own = switches.intersection(managed[name])
        return len(own) > 1 and not neighbours[name] & own.union(*(neighbours[each] for each in own))

    out_of_band = set(filter(is_out_of_band, list(managed)))
    rows, remarks = [], list(cables.remarks)
    for row in cables.rows:
        if any(name in out_of_band or is_management(name, port) for name, port in row.ends):
            remarks.append(Remark("management-links", row.describe()))
        else:
            rows.append(row)
    return cables._replace(rows=rows, remarks=tuple(remarks))


def _has_management_port(row: CableRow) -> bool:
    return "management" in (port_kind(row.a_port), port_kind(row.b_port))
