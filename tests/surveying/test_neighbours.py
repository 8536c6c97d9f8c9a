"""LLDP neighbours in each system's forms, and files that draw a topology."""

import json

import pytest

import planner
from tests.dumps import ethernet_links, subjects, wiring

CATALOG = planner.load_catalog()
LINKS = ethernet_links()
SWITCHES = "leaf1", "leaf2", "spine1", "spine2"


def seen_by(switch, links=LINKS):
    """Each port of a switch, with the device and the port at its far end."""
    return [row[1:] for link in links for row in (link, link[2:] + link[:2]) if row[0] == switch]


def table(headings, rows):
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    lines = [headings, ["-" * width for width in widths], *rows]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def sonic(seen):
    rows = [(*row[:3], "BR", row[-1]) for row in seen]
    body = table(("LocalPort", "RemoteDevice", "RemotePortID", "Capability", "RemotePortDescr"), rows)
    return f"Capability codes: (R) Router, (B) Bridge\n{body}{'-' * 50}\nTotal entries displayed:  {len(rows)}\n"


def nvue(seen):
    rows = [(port, "400G", "swp", device, far) for port, device, far in seen] + [("swp60", "", "swp", "", "")]
    return table(("Interface", "Speed", "Type", "Remote Host", "Remote Port"), rows)


def eos(seen):
    rows = "".join(f"{port.replace('Ethernet', 'Et'):14}{device:25}{far:20}120\n" for port, device, far in seen)
    header = "Port          Neighbor Device ID       Neighbor Port ID    TTL"
    return f"Number of table drops    : 0\n\n{header}\n{'-' * 10} {'-' * 24} {'-' * 22} ---\n{rows}"


def lldpctl(seen):
    record = "Interface:    {}, via: LLDP, RID: 1\n  Chassis:\n    SysName:      {}\n  Port:\n    PortID:       ifname {}\n-----\n"
    return "-----\nLLDP neighbors:\n-----\n" + "".join(record.format(*row) for row in seen)


def eos_detail(seen):
    record = 'Interface {0} detected 1 LLDP neighbors:\n  - Port ID type: Name\n    Port ID     : "{2}"\n  - System Name: "{1}"\n\n'
    return "".join(record.format(*row) for row in seen)


def lldpd_json(seen):
    ports = [{port: {"chassis": {device: {"id": {}}}, "port": {"id": {"value": far}}}} for port, device, far in seen]
    return {"lldp": {"interface": ports}}


def lldpd_json0(seen):
    ports = [
        {"name": port, "chassis": [{"id": [], "name": [{"value": device}]}], "port": [{"id": [{"value": far}]}]}
        for port, device, far in seen
    ]
    return {"lldp": [{"interface": ports}]}


def eos_detail_json(seen):
    return {
        "lldpNeighbors": {
            port: {"lldpNeighborInfo": [{"systemName": device, "neighborInterfaceInfo": {"interfaceId": f'"{far}"'}}]}
            for port, device, far in seen
        }
    }


JSONS = {
    "lldpd": lldpd_json,
    "lldpd's json0": lldpd_json0,
    "NVUE": lambda seen: {port: {"lldp": {"neighbor": {name: {"port": {"name": far}}}}} for port, name, far in seen},
    "EOS": lambda seen: {
        "lldpNeighbors": [dict(zip(("port", "neighborDevice", "neighborPort"), row, strict=True)) for row in seen]
    },
    "EOS in detail": eos_detail_json,
}
FORMS = {form.__name__: form for form in (sonic, nvue, eos, lldpctl, eos_detail)}
FORMS |= {
    "nclu": lambda seen: table(
        ("LocalPort", "Speed", "Mode", "RemoteHost", "RemotePort"),
        [(row[0], "400G", "Default", *row[1:]) for row in seen],
    )
}
FORMS |= {
    f"JSON of {name}": lambda seen, form=form: json.dumps(form(seen), indent=1) + "\n" for name, form in JSONS.items()
}
JOINED = {
    "Linux prompt": "cumulus@{0}:mgmt:~$ sudo lldpctl\n{1}".format,
    "EOS prompt": "{0}#sh lldp neighbors\n{1}{0}#\n".format,
    "ssh": "me@jump:~$ ssh -o BatchMode=yes admin@{0} show lldp table\n{1}".format,
    "banner": "=== {0} ===\n{1}\n".format,
    "head": "==> lldp/{0}.txt <==\n{1}\n".format,
    "Ansible": "{0} | CHANGED | rc=0 >>\n{1}".format,
    "pdsh": lambda name, text: "".join(f"{name}: {line}\n" for line in text.splitlines()),
}


@pytest.fixture
def saved(tmp_path):
    def survey(**texts):
        for name, text in texts.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return planner.survey(*(tmp_path / name for name in texts), catalog=CATALOG)

    return survey


def with_prompts(form, links=LINKS, seen=seen_by):
    return "".join(JOINED["Linux prompt"](name, form(seen(name, links))) for name in SWITCHES)


@pytest.mark.parametrize("form", FORMS)
def test_neighbours_give_the_links_in_one_file_or_in_many(form, saved):
    texts = {name: FORMS[form](seen_by(name)) for name in SWITCHES}
    for way, join in JOINED.items():
        survey = saved(all="".join(join(*each) for each in texts.items()))
        assert (wiring(survey), survey.leaves, survey.spines, subjects(survey)) == (wiring(LINKS), 2, 2, {}), way
    survey = saved(**{f"hall2_{name}-lldp.txt": text for name, text in texts.items()})
    assert (wiring(survey), list(subjects(survey))) == (wiring(LINKS), ["named-after-file"])


@pytest.mark.parametrize("form", JSONS)
def test_one_json_may_have_the_neighbours_under_each_switchs_name(form, saved):
    text = json.dumps({name: {"result": [JSONS[form](seen_by(name))]} for name in SWITCHES})
    assert wiring(saved(all=text)) == wiring(LINKS)


def test_short_port_names_and_domains_are_the_same_ports_and_switches(saved):
    links = [tuple(name.replace("swp", "Ethernet") for name in link) for link in LINKS]

    def seen(switch, links):
        own = [
            (port, f"{name.upper()}.hall.example" if name in SWITCHES else name, far)
            for port, name, far in seen_by(switch, links)
        ]
        return [*own, ("Ma1", "sw9", f"Ethernet{SWITCHES.index(switch) + 1}")]

    survey = saved(all=with_prompts(eos, links, seen))
    assert (wiring(survey), list(subjects(survey))) == (wiring(links), ["management-links"])


@pytest.mark.parametrize("has_descriptions", [True, False])
def test_sonics_aliases_do_not_double_the_links(has_descriptions, saved):
    def seen(switch, links):
        rows = seen_by(switch, links)
        return [
            (port, name, far.replace("swp", "etp"), far if has_descriptions else "to a peer")
            for port, name, far in rows
        ]

    assert wiring(saved(all=with_prompts(sonic, seen=seen))) == wiring(LINKS)


def test_hosts_that_give_addresses_or_no_name_of_their_own(saved):
    addresses = [
        (a, f"b8:3f:d2:00:00:{at * 37 % 99:02}" if a[0] == "g" else near, b, far)
        for at, (a, near, b, far) in enumerate(LINKS)
    ]
    survey = saved(all=with_prompts(nvue, addresses))
    assert (survey.nodes, survey.rails, survey.speeds, list(subjects(survey))) == (
        4,
        2,
        {400: 16},
        ["adapters-by-address"],
    )
    survey = saved(all=with_prompts(sonic).replace("gpu1  ", "ubuntu").replace("gpu2  ", "ubuntu"))
    assert (survey.nodes, survey.host_links, list(subjects(survey))) == (2, 8, ["shared-hostnames", "unnamed-adapters"])


def test_pasted_text_may_have_no_break_spaces(saved):
    assert wiring(saved(all=with_prompts(sonic).replace(" ", "\u00a0"))) == wiring(LINKS)


def test_a_switch_without_its_table_is_a_warning(saved):
    survey = saved(leaf1=sonic(seen_by("leaf1")), leaf2=sonic(seen_by("leaf2")))
    assert (wiring(survey), subjects(survey)["no-neighbour-table"]) == (wiring(LINKS), ["spine1", "spine2"])


EDGES = "".join('  "{}":"{}" -- "{}":"{}" // a link\n'.format(*link) for link in LINKS)
DRAWN = {
    "DOT": f"graph hall {{\n{EDGES}}}\n",
    "strict": f'/* PTM */\nstrict graph "hall 2"\n{{\n  graph [hostnametype="hostname"]\n  "spine2" [function="spine"]\n{EDGES}}}\n$ ',
    "bare names": "digraph { " + "; ".join("{}:{} -> {}:{} [color=red]".format(*link) for link in LINKS) + " }",
    "two graphs": "".join('graph {{ "{}:{}" -- "{}:{}" }}\n'.format(*link) for link in LINKS),
    "containerlab": "topology:\n  links:\n"
    + "".join('    - endpoints: ["{}:{}", "{}:{}"]\n'.format(*link) for link in LINKS),
    "Air": json.dumps(
        {"nodes": {}, "links": [[{"node": link[at], "interface": link[at + 1]} for at in (0, 2)] for link in LINKS]}
    ),
}


@pytest.mark.parametrize("form", DRAWN)
def test_a_drawn_topology_gives_the_links(form, saved):
    survey = saved(topology=DRAWN[form])
    assert (wiring(survey), survey.leaves, survey.spines, subjects(survey)) == (wiring(LINKS), 2, 2, {})


def test_a_labs_links_to_its_own_machine_are_left_out(saved):
    outside = """    - endpoints: ["leaf1:swp40", "host:veth1"]
    - endpoints: ["macvlan:eno1", "leaf2:swp40"]
    - {type: veth, endpoints: [{node: spine1, interface: swp40}, {node: mgmt-net, interface: veth2}]}
    - {type: dummy, endpoint: {node: spine2, interface: swp40}}
"""
    survey = saved(topology=DRAWN["containerlab"] + outside)
    assert (wiring(survey), len(subjects(survey)["rows-left-out"])) == (wiring(LINKS), 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (sonic(seen_by("leaf1")) + sonic(seen_by("leaf2")), "line 15: there are several tables .* does not say whose"),
        (sonic(seen_by("leaf1")).replace("displayed:  8", "displayed:  9"), "cut short: it should have 9"),
        (eos(seen_by("leaf1"))[:-30], "line 12: is not a whole row"),
        (lldpctl(seen_by("leaf1"))[:-40], "the neighbour on swp36 has no port"),
        (FORMS["JSON of lldpd"](seen_by("leaf1"))[:300], r"line \d\d: is cut short"),
        ('{"lldpNeighbors": [{"port": 1}]}', "is not the JSON of neighbours"),
        (DRAWN["DOT"][:-30], "line 17: the graph is cut short"),
        ('graph {\n "a":"1" -- -- }', "line 1: .* not valid DOT"),
        ("graph { leaf-1:swp1 -- spine:swp1 }", "put names and ports in quotation marks"),
        ("graph { a -- b }", "no edge names its ports"),
        (DRAWN["containerlab"][:-9], "is cut short, or is not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_cut_or_unclear_is_refused(text, message, saved):
    with pytest.raises(planner.InputError, match=message):
        saved(leaf1=text)
