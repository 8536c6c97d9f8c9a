"""From a list of all cables to the installed links, and from those to a dump."""

from planner.inputs.dumps.assembly import assemble
from planner.inputs.dumps.breakouts import with_legs_apart
from planner.inputs.dumps.cable_rows import CableList
from planner.inputs.dumps.dump import Dump, DumpDevice, DumpEnd, DumpLink, Remark
from planner.inputs.dumps.panels import through_panels
from planner.inputs.dumps.roles import hosts_of


def links_of(cables: CableList) -> CableList:
    """A list in which every cable is planned is of a fabric to come, and is read whole."""
    if cables.rows:
        remarks = [Remark("planned-cables", row.describe()) for row in cables.planned]
    else:
        remarks = [Remark("all-planned", f"{len(cables.planned):,} in all")] if cables.planned else []
    laid = cables._replace(rows=cables.rows or list(cables.planned), remarks=(*cables.remarks, *remarks), planned=())
    return with_legs_apart(through_panels(laid))


def dump_of(cables: CableList) -> Dump:
    hosts, devices = hosts_of(cables), dict[str, DumpDevice]()

    def end(name: str, port: str, model: str, rack: str, module: str) -> DumpEnd:
        key = f"{name} {port}" if name in hosts else name
        if name in hosts:
            host = "" if cables.kinds.get(name) == "unnamed" else name
            devices[key] = DumpDevice(key, "adapter", port, host, model, rack=rack)
        elif key not in devices:
            devices[key] = DumpDevice(key, "switch", name, model=model, rack=rack)
        return DumpEnd(key, port, module)

    links = [
        DumpLink(
            end(row.a_device, row.a_port, row.a_model, row.a_rack, row.a_module),
            end(row.b_device, row.b_port, row.b_model, row.b_rack, row.b_module),
            row.gbps,
            row.cable,
            row.length_m,
            row.cable_label,
        )
        for row in cables.rows
    ]
    return assemble(cables.format, devices, links, cables.remarks)
