"""Dumps of a plan, or of any ``Dump``, as the operators' tools print them."""

import csv
import json
from collections import defaultdict
from dataclasses import dataclass, field

import planner
from planner.inputs.dumps.dump import Dump, DumpDevice, DumpEnd, DumpLink
from planner.inputs.dumps.infiniband import LANE_GBPS
from planner.results.survey import Survey
from planner.surveying.back_end import dump_of_plan
from planner.surveying.order import natural
from planner.surveying.ports import seat_of

PLANES_OF_A_CHASSIS = 4
SIGNALLING = {"FDR": 14.0625, "EDR": 25.78125, "HDR": 53.125, "NDR": 106.25, "XDR": 212.5}


@dataclass
class Node:
    guid: int
    is_switch: bool
    description: str
    ports: int = 1
    chip: str = "1021"
    system: int = 0
    # By port: the far node, its port, the width and the rate.
    links: dict = field(default_factory=dict, repr=False)

    @property
    def lid(self):
        return self.guid // 16 % 49_151 + 1

    @property
    def name(self):
        return f'"{"S" if self.is_switch else "H"}-{self.guid:016x}"'


def as_dump(source):
    return source if isinstance(source, Dump) else dump_of_plan(source)


def _rate(gbps, width):
    """The width and the name of the lanes. Unless the width is given, it is the widest that has a name."""
    names = {lane: name for name, lane in LANE_GBPS.items() if name != "FDR10"}
    return next((each, names[gbps / each]) for each in ([width] if width else [4, 2, 1]) if gbps / each in names)


def nodes_of(source):
    """InfiniBand's view: numbered ports, adapters named mlx5_0 and up, planarized chips and aggregation nodes."""
    dump, catalog = as_dump(source), planner.load_catalog() if isinstance(source, Dump) else source.parts
    ends = defaultdict(list)
    for link in dump.links:
        for end in (link.a, link.b):
            ends[end.device].append((end.port, link.gbps or 400))
    nodes, chips, numbers, cards = [], {}, {}, defaultdict(int)

    def add(*facts, **more):
        nodes.append(Node(0xA088C20300000000 + 16 * len(nodes), *facts, **more))
        return nodes[-1]

    for key, device in sorted(dump.devices.items(), key=lambda item: (natural(item[1].host), natural(item[1].name))):
        if device.kind == "adapter":
            name = f"mlx5_{cards[device.host]}" if dump.format == "plan" else device.name
            cards[device.host] += 1
            chips[key] = [
                add(False, f"{device.host} {name}" if device.host else "MT4129 ConnectX7 Mellanox Technologies")
            ]
            numbers[key] = {port: number for number, (port, _) in enumerate(ends[key], 1)}
            continue
        switch = catalog.switches.get(device.model)
        numbers[key], ports = _port_numbers(device, switch, ends[key])
        model, chip = device.model, device.chip or "0"
        if switch:
            is_numbered = switch.part_number.startswith("M")
            model = switch.part_number.partition("-")[0] if is_numbered else switch.id.upper().replace("-", "_")
            chip = switch.device_ids[0] if switch.device_ids else "0"
        count = PLANES_OF_A_CHASSIS if switch and switch.planarized else 1
        extra = 5 if count > 1 else 1
        chips[key] = [add(True, f"MF0;{device.name}:{model}/U{at + 1}", ports + extra, chip) for at in range(count)]
        for each in chips[key]:
            each.system = chips[key][0].guid
            _join(each, each.ports, add(False, "Mellanox Technologies Aggregation Node", chip="cf09"), 1, (4, "NDR"))
    for link in dump.links:
        (lower, a), (upper, b) = ((chips[end.device], numbers[end.device].get(end.port)) for end in (link.a, link.b))
        if a is None or b is None:
            continue  # a manager for which the plan has no port
        lanes = max(len(lower), len(upper)) if len(lower) == len(upper) or not lower[0].is_switch else 1
        for lane in range(lanes):
            rate = _rate((link.gbps or 400) / lanes, 1 if lanes > 1 else None)
            port = a if lower[0].is_switch else a + lane
            _join(lower[lane % len(lower)], port, upper[lane], b, rate)
    return [node for node in nodes if node.links]


def _port_numbers(device, switch, ends):
    if all(port.isdecimal() for port, _ in ends):
        ports = device.ports or max(64, *(int(port) for port, _ in ends), 0)
        return {port: int(port) for port, _ in ends}, ports
    seats = {port: (seat, gbps) for port, gbps in ends if (seat := seat_of(port, device, switch, gbps))}
    sizes = sorted({mode.ports // switch.cages for mode in switch.port_modes})
    places = defaultdict(int)
    for (cage, place), gbps in seats.values():
        places[gbps] = max(places[gbps], (place + 1) * bool(cage))
    holds = {
        gbps: min(
            (
                mode.ports // switch.cages
                for mode in switch.port_modes
                if mode.gbps == gbps and mode.ports // switch.cages >= most
            ),
            default=sizes[0],
        )
        for gbps, most in places.items()
    }
    per_cage = max(sizes[0], *holds.values())
    ports = per_cage * (switch.cages // switch.chips + switch.uplink_cages)
    return {
        port: (cage - 1) * per_cage + place * per_cage // holds[gbps] + 1 if cage else ports + place + 1
        for port, ((cage, place), gbps) in seats.items()
    }, ports


def _join(one, port, other, far_port, rate):
    one.links[port], other.links[far_port] = (other, far_port, *rate), (one, port, *rate)
    one.ports, other.ports = max(one.ports, port), max(other.ports, far_port)


def _write(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_ibnetdiscover(source, path):
    """``source`` is a plan, a ``Dump`` or the list that ``nodes_of`` gives, here as in the other writers."""
    lines = ["#", "# Topology file: generated on Mon Jan  5 09:00:00 2026", "#"]
    for node in sorted(_nodes(source), key=lambda node: not node.is_switch):
        lines += ["", "vendid=0x2c9", f"devid=0x{node.chip}", f"sysimgguid={node.system or node.guid:#x}"]
        if node.is_switch:
            lines += [
                f"switchguid={node.guid:#x}({node.guid:x})",
                f'Switch\t{node.ports} {node.name}\t\t# "{node.description}" enhanced port 0 lid {node.lid} lmc 0',
            ]
        else:
            lines += [f"caguid={node.guid:#x}", f'Ca\t{node.ports} {node.name}\t\t# "{node.description}"']
        for port, (far, far_port, width, rate) in sorted(node.links.items()):
            near_guid, far_guid = ("" if each.is_switch else f"({each.guid:x}) " for each in (node, far))
            own = "" if node.is_switch else f"lid {node.lid} lmc 0 "
            lines.append(
                f'[{port}]{near_guid}\t{far.name}[{far_port}]{far_guid}\t\t# {own}"{far.description}" lid {far.lid} {width}x{rate}'
            )
    return _write(path, lines)


def _nodes(source):
    return source if isinstance(source, list) else nodes_of(source)


def _port_guid(node, port):
    return f"{node.guid + (0 if node.is_switch else port - 1):#018x}"


def write_ports(source, path):
    """As ``ibnetdiscover -p``."""

    def end(node, port):
        return f"{'SW' if node.is_switch else 'CA'} {node.lid:5} {port:2} {_port_guid(node, port)}"

    lines = []
    for node in _nodes(source):
        for port in range(node.ports, 0, -1):
            if port in node.links:
                far, far_port, width, rate = node.links[port]
                lines.append(
                    f"{end(node, port)} {width}x {rate} - {end(far, far_port)} ( '{node.description}' - '{far.description}' )"
                )
            else:
                lines.append(f"{end(node, port)} 4x SDR{'':36}'{node.description}'")
    return _write(path, lines)


def write_iblinkinfo(source, path, one_a_line=False):
    lines = []
    for node in _nodes(source):
        if not one_a_line:
            lines.append(
                f"Switch: {node.guid:#018x} {node.description}:" if node.is_switch else f"CA: {node.description}:"
            )
        for port in range(1, node.ports + 1):
            guid = _port_guid(node, port)
            start = f'{guid} "{node.description:>30}"' if one_a_line else "     " if node.is_switch else f"      {guid}"
            rest = f'{"Down/ Polling":>29})==>             [  ] "" ( )'
            if port in node.links:
                far, far_port, width, rate = node.links[port]
                far_guid = f"{_port_guid(far, far_port)} " * one_a_line
                rest = (
                    f" {width}X {SIGNALLING.get(rate, LANE_GBPS[rate]):13} Gbps Active/  LinkUp)==>  "
                    f'{far_guid}{far.lid:6} {far_port:4}[  ] "{far.description}" ( )'
                )
            lines.append(f"{start} {node.lid:6} {port:4}[  ] ==({rest}")
    return _write(path, lines)


def write_ibdiagnet(source, path):
    nodes = _nodes(source)
    widths, rates = {1: 1, 2: 16, 4: 2}, {"FDR": 256, "EDR": 512, "HDR": 1024, "NDR": 2048, "XDR": 1 << 24}
    ends = [(node, port, *link) for node in nodes for port, link in node.links.items()]
    sections = {
        "NODES": ["NodeDesc,NumPorts,NodeType,SystemImageGUID,NodeGUID,DeviceID"]
        + [
            f'"{node.description}",{node.ports},{1 + node.is_switch},{node.system or node.guid:#x},{node.guid:#x},{int(node.chip, 16)}'
            for node in nodes
        ],
        "PORTS": ["NodeGuid,PortNum,LinkWidthActv,LinkSpeedActv"]
        + [f"{node.guid:#x},{port},{widths[width]},{rates[rate]}" for node, port, _, _, width, rate in ends],
        "NODES_INFO": ["NodeGUID,FWInfo_PSID", f"{nodes[0].guid:#x},N/A"],
        "LINKS": ["NodeGuid1,PortNum1,NodeGuid2,PortNum2"]
        + [
            f"{node.guid:#x},{port},{far.guid:#x},{far_port}"
            for node, port, far, far_port, *_ in ends
            if node.guid < far.guid
        ],
    }
    lines = [line for name, rows in sections.items() for line in (f"START_{name}", *rows, f"END_{name}", "")]
    return _write(path, ["# This database file was generated by ibdiagnet", *lines])


def write_ufm(source, path):
    """The systems go beside the links, so ``path`` should have "links" in its name."""
    nodes = _nodes(source)
    links = [
        {
            "source_guid": f"{node.guid:#x}",
            "source_port": str(port),
            "destination_guid": f"{far.guid:#x}",
            "destination_port": str(far_port),
        }
        for node in nodes
        for port, (far, far_port, *_) in node.links.items()
        if (node.guid, port) < (far.guid, far_port)
    ]
    systems = [
        {"guid": f"{node.guid:x}", "type": "switch" if node.is_switch else "host", "system_name": node.description}
        for node in nodes
    ]
    _write(path.with_name(path.name.replace("links", "systems")), [json.dumps(systems, indent=1)])
    return _write(path, [json.dumps(links, indent=1)])


def _owner(dump, end):
    device = dump.devices[end.device]
    return device.host or device.name


def write_netq(source, path):
    dump = as_dump(source)
    kinds = {each.host or each.name: "discovered_via_lldp" if each.host else "switch" for each in dump.devices.values()}
    nodes = [{"id": f"id-{name}", "name": name, "device_type": kind} for name, kind in kinds.items()]
    links = [
        {"interfaces": [{"node": f"id-{_owner(dump, end)}", "interface": end.port} for end in (link.b, link.a)]}
        for link in dump.links
    ]
    graph = {"nodes": [{"id": "tier", "compounded_nodes": nodes}], "links": [{"compounded_links": links}]}
    return _write(path, [json.dumps([graph], indent=1)])


def write_netbox_export(source, path):
    """As NetBox exports its table of cables."""
    dump = as_dump(source)
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(
            [
                "ID",
                "Label",
                "Device A",
                "Termination A",
                "Device B",
                "Termination B",
                "Rack A",
                "Rack B",
                "Length",
                "Description",
            ]
        )
        for number, link in enumerate(dump.links, 1):
            ends = [text for end in (link.a, link.b) for text in (_owner(dump, end), end.port)]
            racks = [dump.devices[end.device].rack for end in (link.a, link.b)]
            rows.writerow(
                [number, link.label, *ends, *racks, f"{link.length_m:g} m" if link.length_m else "", link.cable]
            )
    return path


def two_tiers(rails=(4, 4, 4), nodes=6, spines=3, links=2, model="qm9700"):
    """A regular fabric with a group for each of ``rails``: leaf2-3 has rail 3 of the hosts gpu2-1 and up."""
    devices, wires = {}, []
    for spine in range(1, spines + 1):
        devices[f"spine{spine}"] = DumpDevice(f"spine{spine}", "switch", f"spine{spine}", model=model, ports=64)
    leaves = [(group, rail) for group, width in enumerate(rails, 1) for rail in range(1, width + 1)]
    for index, (group, rail) in enumerate(leaves):
        leaf = f"leaf{group}-{rail}"
        devices[leaf] = DumpDevice(leaf, "switch", leaf, model=model, ports=64)
        for node in range(1, nodes + 1):
            key = f"gpu{group}-{node} mlx5_{rail - 1}"
            devices[key] = DumpDevice(key, "adapter", f"mlx5_{rail - 1}", f"gpu{group}-{node}")
            wires.append(DumpLink(DumpEnd(key, "1"), DumpEnd(leaf, str(node)), 400))
        for up in range(spines * links):
            upper = DumpEnd(f"spine{up // links + 1}", str(index * links + up % links + 1))
            wires.append(DumpLink(DumpEnd(leaf, str(33 + up)), upper, 400))
    return Dump("generated", devices, wires)


def ethernet_links(hosts=4):
    """Two leaves and two spines as rows of device, port, device and port. Each host has a link to each leaf."""
    down = [
        (f"gpu{host}", f"ens{leaf}np0", f"leaf{leaf}", f"swp{host}") for host in range(1, hosts + 1) for leaf in (1, 2)
    ]
    up = [
        (f"leaf{leaf}", f"swp{33 + link}", f"spine{link // 2 + 1}", f"swp{2 * leaf - 1 + link % 2}")
        for leaf in (1, 2)
        for link in range(4)
    ]
    return down + up


def wiring(links):
    """Rows, or the links of a survey, in a form that compares equal however they are turned or ordered."""
    if isinstance(links, Survey):
        dump = links.dump
        links = [[name for end in link[:2] for name in (_owner(dump, end), end.port)] for link in dump.links]
    return sorted(sorted((tuple(link[:2]), tuple(link[2:4]))) for link in links)


def subjects(survey):
    """What the findings are about, but for the models, which few lists of cables give."""
    return {each.code: list(each.subjects) for each in survey.findings if each.code != "model-unknown"}
