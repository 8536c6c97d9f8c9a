"""A plan, written as a dump in any format, surveys to its own design."""

import gzip
import random
from functools import cache, partial

import networkx as nx
import pytest

import planner
from planner.inputs.dumps.dump import DumpDevice
from planner.surveying.ports import seat_of
from planner.surveying.reading import read_standing
from tests import dumps
from tests.support import counts, example, fewest_switches, link_table, scenario, solve

CATALOG = planner.load_catalog()
OF_INFINIBAND = {
    "ibnetdiscover": dumps.write_ibnetdiscover,
    "ibnetdiscover-p": dumps.write_ports,
    "iblinkinfo": dumps.write_iblinkinfo,
    "iblinkinfo-l": partial(dumps.write_iblinkinfo, one_a_line=True),
    "ibdiagnet": dumps.write_ibdiagnet,
    "ufm-json": dumps.write_ufm,
}
OF_ANY = {"netq-json": dumps.write_netq, "netbox-cables": dumps.write_netbox_export}
SHAPES = {
    "one switch": lambda: fewest_switches(32, "qm9700"),
    "two joined switches": lambda: fewest_switches(80, "qm9700", max_oversubscription=2),
    "a last group of one node": lambda: fewest_switches(264, "qm9700", manager="appliance"),
    "planarized": lambda: fewest_switches(320, "q3400-ra", "dgx-b300", manager="appliance"),
    "two chips to a chassis": lambda: fewest_switches(160, "q3200-ra", "dgx-b300"),
    "split ports": lambda: fewest_switches(320, "qm9700", "hgx-h100", bandwidth="200G"),
    "planes": lambda: solve(scenario(576, "dgx-b300", planes=2, switches=["sn5610"])),
    "a last pod of one node": lambda: fewest_switches(2056, "qm9700"),
    "rail-only": lambda: solve(example("1024-rail-only")),
}


@cache
def plan_of(shape):
    return SHAPES[shape]()


def saved(plan, folder):
    (path := folder / "plan.json").write_text(plan.to_json())
    return path


def check_every_format(plan, folder):
    design, links, dump = plan.design, link_table(plan), dumps.as_dump(plan)
    links.to_csv(folder / "list.txt", index=False)
    files = {"plan": saved(plan, folder), "links-csv": folder / "list.txt"}
    files |= {name: write(dump, folder / f"{name}-links") for name, write in OF_ANY.items()}
    if design.technology == "infiniband":
        nodes = dumps.nodes_of(plan)
        files |= {name: write(nodes, folder / f"{name}-links") for name, write in OF_INFINIBAND.items()}
    for name, path in files.items():
        survey = planner.survey(path)
        assert (survey.dump_format, survey.leaves, survey.spines, survey.cores) == (name, *counts(plan))
        assert (survey.nodes, survey.other_switches) == (design.nodes, 0), name
        assert survey.host_links + survey.switch_links == len(links), name
        assert survey.rails * survey.planes == design.rails * design.planes, name
        if survey.planes == design.planes:
            assert len(survey.groups) == design.groups * design.planes, name
            assert {len(group.leaves) for group in survey.groups} == {design.rails // design.rails_per_leaf}, name
        assert name in OF_ANY or set(survey.models) == {tier.model for tier in design.switches.values()}
        assert not [each.message for each in survey.findings if each.severity != "note"], name


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.slow(but=["one switch", "two joined switches", "a last group of one node", "planarized"])
def test_each_shape_surveys_to_its_design(shape, tmp_path):
    check_every_format(plan_of(shape), tmp_path)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow(but=["0", "1"])
def test_a_random_plan_surveys_to_its_design(seed, tmp_path):
    chance = random.Random(seed)
    system, switch = chance.choice(
        [("dgx-h100", "qm9700"), ("gb200-nvl72", "qm9790"), ("pcie-4gpu", "qm9700"), ("mi300x", "sn5610")]
    )
    keys = {"switches": [switch], "max_oversubscription": chance.choice([1, 2, 3])}
    check_every_format(solve(scenario(8 * chance.randint(10, 60 if seed < 2 else 300), system, **keys)), tmp_path)


def test_a_plan_and_its_list_give_the_same_links_and_devices(tmp_path):
    plan = plan_of("a last group of one node")
    (tmp_path / "list").write_bytes(gzip.compress(link_table(plan).to_csv(index=False).encode()))
    one, other = (read_standing([path], CATALOG).dump for path in (saved(plan, tmp_path), tmp_path / "list"))
    assert (one.links, one.devices) == (other.links, other.devices)
    assert all(link.cable and link.length_m and link.label for link in one.links)


def test_an_export_with_the_systems_port_names_informs_a_dump(cli, tmp_path):
    plan = plan_of("a last group of one node")
    assert (
        cli("export", saved(plan, tmp_path), "--format", "links", "--port-names", "mlnx-os", "--out", "own.csv")[0] == 0
    )
    dump = read_standing([dumps.write_ibnetdiscover(plan, tmp_path / "dump"), tmp_path / "own.csv"], CATALOG).dump

    def facts(of):
        return sorted(
            (of.names[link.b.device], link.b.module, of.devices[link.a.device].rack, *link[2:]) for link in of.links
        )

    assert facts(dump) == facts(dumps.as_dump(plan))
    assert not dump.remarks


EXPORTS = {"links": "l.csv", "p2p": "p.xlsx", "dot": "t.dot", "netbox": "netbox", "labels": "b.csv", "moves": "m.csv"}
EXPORTED = {
    "twin cables": lambda: plan_of("a last group of one node"),
    "splitters": lambda: plan_of("split ports"),
    "two joined switches": lambda: plan_of("two joined switches"),
    "planes": lambda: plan_of("planes"),
    "trunks": lambda: solve(example("1024-own-hall")),
    "other networks": lambda: solve(example("1024-all-networks")),
    "sites": lambda: solve(example("4096-two-sites")),
}


@pytest.mark.parametrize("shape", EXPORTED)
@pytest.mark.slow(but=["twin cables", "two joined switches"])
def test_each_export_that_holds_links_surveys_to_the_same_fabric(shape, cli, tmp_path):
    path = saved(EXPORTED[shape](), tmp_path)
    whole = planner.survey(path)
    for export_format, out in EXPORTS.items():
        assert cli("export", path, "--format", export_format, "--out", out)[0] == 0
        survey = planner.survey(*(sorted(tmp_path.glob("netbox/8-cables*")) if out == "netbox" else [out]))
        # The validation tool has its own names for ports.
        if export_format == "p2p":
            assert nx.utils.graphs_equal(survey.graph, whole.graph)
        else:
            assert dumps.wiring(survey) == dumps.wiring(whole), export_format
        assert (survey.leaves, survey.spines, survey.nodes, survey.hosts) == (
            whole.leaves,
            whole.spines,
            whole.nodes,
            whole.hosts,
        )
        assert not [each.message for each in survey.findings if each.severity != "note"], export_format
        assert survey.free_ports in (whole.free_ports, None), export_format
    assert cli("export", path, "--format", "pull-list", "--out", "pull.csv")[0] == 0
    with pytest.raises(planner.InputError, match="A pull list names only racks"):
        planner.survey("pull.csv")


@pytest.mark.parametrize("shape", ["planes", "split ports"])
@pytest.mark.slow(but=["planes"])
def test_the_names_of_ports_show_their_split_where_no_speed_is_told(shape, cli, tmp_path):
    path = saved(plan_of(shape), tmp_path)
    assert cli("export", path, "--format", "p2p", "--out", "p.xlsx")[0] == 0
    survey = planner.survey("p.xlsx")
    assert not survey.speeds and survey.free_ports == planner.survey(path).free_ports > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["1024-all-networks", "4096-two-sites"])
def test_only_the_back_end_at_the_first_site_is_surveyed(name, cli, tmp_path):
    plan = solve(example(name))
    for export_format, out in (("links", "list.csv"), ("netbox", "netbox")):
        assert cli("export", saved(plan, tmp_path), "--format", export_format, "--out", out)[0] == 0
    for files in (["plan.json"], ["list.csv"], sorted(tmp_path.glob("netbox/8-cables*"))):
        survey = planner.survey(*files)
        assert (survey.leaves, survey.spines, survey.cores, survey.nodes) == (*counts(plan), plan.design.nodes)
        assert "other-networks" in [each.code for each in survey.findings]


@pytest.mark.parametrize(
    ("port", "model", "ports", "gbps", "seat"),
    [
        ("24", "qm9700", 64, 400, (12, 1)),
        ("47", "qm9700", 128, 400, (12, 1)),
        ("48", "qm9700", 128, 200, (12, 3)),
        ("24", "qm9700", 64, 200, (12, 1)),
        ("24", "qm8700", 80, 100, (12, 1)),
        ("146", "q3400-ra", 144, 400, (0, 1)),
        ("65", "qm9700", 64, 400, None),
        ("p12s2", "qm9700", None, 400, (12, 1)),
        ("pmgmts1", "q3400-ra", None, 400, (0, 0)),
        ("pnone1s1", "qm9700", None, 400, None),
        ("1/12/2", "qm9700", None, 400, (12, 1)),
        ("swB12p2", "q3200-ra", None, 800, (12, 1)),
        ("swp12s1", "sn5600", None, 400, (12, 1)),
        ("Ethernet92", "sn5600", None, 400, (12, 1)),
        ("Ethernet12/5", "arista-7060x6-64pe", None, 400, (12, 1)),
        ("Ethernet1/12/2", "cisco-n9364e-sg2", None, 400, (12, 1)),
        ("et-0/0/11:1", "juniper-qfx5240-64od", None, 400, (12, 1)),
        ("eth0", "sn5600", None, 400, None),
    ],
)
def test_a_port_has_its_seat(port, model, ports, gbps, seat):
    assert seat_of(port, DumpDevice("key", "switch", "name", ports=ports), CATALOG.switches[model], gbps) == seat
