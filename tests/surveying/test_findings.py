"""Each fault of a fabric is a finding, and leaves the rest of its structure as it was."""

import json
import random
from dataclasses import replace

import openpyxl
import pytest

import planner
from planner.inputs.dumps.dump import Dump, DumpDevice, DumpEnd, DumpLink
from tests.dumps import nodes_of, two_tiers, write_ibnetdiscover

REGULAR = two_tiers()


def found(survey):
    return {each.code: list(each.subjects) for each in survey.findings}


def without(dump, *keys):
    links = [link for link in dump.links if not {link.a.device, link.b.device} & set(keys)]
    return replace(dump, devices={key: each for key, each in dump.devices.items() if key not in keys}, links=links)


def with_more(dump, *links, devices=()):
    return replace(dump, devices=dump.devices | {each.key: each for each in devices}, links=[*dump.links, *links])


def relinked(dump, changes):
    """``changes`` are by end ``a``: the link's new fields, or None to cut it."""
    own = ((link, changes.get(link.a[:2], {})) for link in dump.links)
    return replace(dump, links=[link._replace(**change) for link, change in own if change is not None])


def redescribed(nodes, describe):
    for node in nodes:
        node.description = describe(node.description)
    return nodes


def leaves_of(survey):
    return [[leaf and survey.graph.nodes[leaf]["name"] for leaf in group.leaves] for group in survey.groups]


def test_a_regular_fabric_has_no_finding(surveyed):
    survey = surveyed(REGULAR)
    assert (survey.leaves, survey.spines, survey.hosts, survey.host_links, survey.switch_links) == (12, 3, 18, 72, 72)
    assert (survey.rails, survey.oversubscription, survey.free_ports) == (4, 1, 15 * 64 - 3 * 72)
    assert not survey.findings


def test_missing_links_and_an_absent_leaf_keep_their_spine_ports(surveyed):
    survey = surveyed(relinked(without(REGULAR, "leaf2-2"), {("leaf1-1", "33"): None}))
    assert found(survey) == {"absent-leaf": ["rail 2 of the group of leaf2-1"], "missing-links": ["leaf1-1 to spine1"]}
    assert leaves_of(survey)[1] == ["leaf2-1", None, "leaf2-3", "leaf2-4"]
    spines = survey.tiers[1]
    assert (survey.rails, spines.unlinked_ports, spines.free_ports) == (4, 120 + 7, 120)


def test_uneven_wiring_lacks_nothing(surveyed):
    """Each leaf has one link fewer to one of the spines, in turn."""
    leaves = [key for key in REGULAR.devices if key.startswith("leaf")]
    assert not surveyed(
        relinked(REGULAR, {(leaf, str(33 + at % 3 * 2)): None for at, leaf in enumerate(leaves)})
    ).findings


def test_miscabled_and_missing_rails_do_not_join_groups(surveyed):
    changes = {
        ("gpu1-1 mlx5_0", "1"): {"b": DumpEnd("leaf1-2", "1")},
        ("gpu1-1 mlx5_1", "1"): {"b": DumpEnd("leaf1-1", "1")},
        ("gpu2-1 mlx5_3", "1"): {"b": DumpEnd("leaf3-4", "20")},
        ("gpu3-2 mlx5_2", "1"): None,
    }
    survey = surveyed(relinked(REGULAR, changes))
    assert leaves_of(survey) == leaves_of(surveyed(REGULAR))
    assert found(survey) == {
        "missing-host-links": ["gpu3-2 to leaf3-3"],
        "miscabled-rails": [
            "gpu1-1 mlx5_0 on leaf1-2 instead of leaf1-1",
            "gpu1-1 mlx5_1 on leaf1-1 instead of leaf1-2",
            "gpu2-1 mlx5_3 on leaf3-4 instead of leaf2-4",
        ],
    }


def test_a_rail_may_have_two_names(surveyed):
    def describe(text):
        return f"{text[:6]} HCA-{int(text[-1]) + 1}" if text.startswith(("gpu1-1", "gpu2")) else text

    survey = surveyed(redescribed(nodes_of(REGULAR), describe))
    assert (survey.rails, len(survey.groups), survey.findings) == (4, 3, ())


def test_a_leaf_of_unnamed_adapters_stays_in_its_group(surveyed):
    unnamed = {
        key: each._replace(host="")
        for key, each in REGULAR.devices.items()
        if key.startswith("gpu2") and key[-1] == "1"
    }
    survey = surveyed(with_more(REGULAR, devices=unnamed.values()))
    assert leaves_of(survey) == leaves_of(surveyed(REGULAR))
    assert found(survey) == {"unnamed-adapters": [f"leaf2-2 port {port}" for port in range(1, 7)]}


def test_blocks_of_different_systems_share_a_fabric(surveyed):
    survey = surveyed(two_tiers(rails=(8, 8, 4)))
    assert ([len(group.leaves) for group in survey.groups], survey.nodes, survey.findings) == ([8, 8, 4], 18, ())


def test_odd_links_and_hosts(surveyed):
    others = [DumpDevice("store", "adapter", "mlx5_0", "store1"), DumpDevice("ufm", "adapter", "mlx5_0", "ufm1")]
    dump = with_more(
        relinked(REGULAR, {("leaf1-1", "34"): {"gbps": 200}}),
        DumpLink(DumpEnd("store", "1"), DumpEnd("leaf1-1", "20")),
        DumpLink(DumpEnd("ufm", "1"), DumpEnd("spine1", "60")),
        DumpLink(DumpEnd("leaf1-2", "60"), DumpEnd("leaf1-2", "61")),
        DumpLink(DumpEnd("leaf2-1", "60"), DumpEnd("leaf2-2", "60")),
        devices=others,
    )
    assert found(surveyed(dump)) == {
        "slow-links": ["leaf1-1 port 34 to spine1 port 2 (200G among 400G)"],
        "loops": ["leaf1-2 port 60 to leaf1-2 port 61"],
        "links-within-a-tier": ["leaf2-1 port 60 to leaf2-2 port 60"],
        "service-hosts": ["store1 (1 link)", "ufm1 (1 link)"],
        "hosts-on-spines": ["ufm1 on spine1 port 60"],
    }


def test_empty_leaves_are_leaves(surveyed):
    survey = surveyed(without(REGULAR, *(key for key in REGULAR.devices if key.startswith("gpu3"))))
    assert (survey.leaves, survey.cores) == (12, 0)
    assert found(survey) == {"half-filled-leaves": [f"leaf3-{rail} (0 of the usual 6)" for rail in range(1, 5)]}


def test_a_director_is_many_chips_of_no_assumed_model(surveyed):
    def describe(text):
        name = text[4:].partition(":")[0]
        return (
            f"MF0;big:MCS8500/{name[0].upper()}{name.strip('leafspin').replace('-', '')}/U1" if "MF0" in text else text
        )

    survey = surveyed(redescribed(nodes_of(REGULAR), describe))
    assert (survey.switches, survey.models) == (15, {"MCS8500": 15})
    assert found(survey)["directors"] == ["big (15 chips, 72 internal links)"]


@pytest.mark.parametrize(
    ("description", "model", "is_assumed"),
    [
        ("MF0;{}:MQM9701/U1", "qm9700", False),
        ("MF0;{}:MQM9790/U1", "qm9790", False),
        ("Quantum-2 Mellanox Technologies", "qm9790", True),
    ],
)
def test_the_model_comes_from_the_description_or_the_chip(description, model, is_assumed, surveyed):
    survey = surveyed(
        redescribed(nodes_of(REGULAR), lambda text: description.format(text[4:11]) if "MF0" in text else text)
    )
    assert (survey.models, "model-assumed" in found(survey)) == ({model: 15}, is_assumed)


def test_a_planarized_port_with_three_lanes_is_degraded(surveyed):
    dump = two_tiers(model="q3400-ra")
    wide = {key: each._replace(ports=144) for key, each in dump.devices.items()}
    nodes = nodes_of(replace(dump, devices=wide, links=[link._replace(gbps=800) for link in dump.links]))
    chip, port, *_ = next(node for node in nodes if node.description == "gpu1-1 mlx5_0").links.pop(4)
    del chip.links[port]
    survey = surveyed(nodes)
    assert (survey.switches, survey.adapters, survey.speeds) == (15, 72, {800: 143, 600: 1})
    assert found(survey)["missing-lanes"] == ["gpu1-1 mlx5_0 to leaf1-1 port 1 (3 of 4)"]


def test_an_inventory_informs_links_and_its_other_rows_are_a_finding(surveyed, tmp_path):
    (path := tmp_path / "cables.csv").write_text(
        "Device A,Termination A,Device B,Termination B,Length,Label\n"
        "LEAF1-1,1/1/2,gpu1-2.example.org,ib0,10 ft,A7\n"
        "leaf1-1,1/1/1,gpu3-3,ib0,3 m,A8\n"
        "leaf9,1/1/1,gpu1-1,ib0,3 m,A9\n"
    )
    survey = surveyed(REGULAR, path)
    assert [(survey.dump.describe(link), link.length_m) for link in survey.dump.links if link.label] == [
        ("gpu1-2 mlx5_0 to leaf1-1 port 2", 3.048)
    ]
    assert found(survey) == {"inventory-unmatched": ["leaf1-1 1/1/1 to gpu3-3 ib0", "leaf9 1/1/1 to gpu1-1 ib0"]}


def test_the_command_writes_reports_in_which_names_stay_text(cli, tmp_path):
    name = "=1+<b>[red]"
    nodes = redescribed(
        nodes_of(relinked(REGULAR, {("leaf1-1", "33"): None})), lambda text: text.replace("leaf1-1", name)
    )
    dump = write_ibnetdiscover(nodes, tmp_path / "fabric.txt")
    code, printed, _ = cli("survey", dump, "--out", "out")
    assert code == 0
    assert f"{name} to spine1" in printed
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<svg" in page and "=1+&lt;b&gt;[red]" in page and name not in page
    cell = openpyxl.load_workbook(tmp_path / "out" / "survey.xlsx")["Findings"]["C3"]
    assert (cell.value, cell.data_type) == (f"{name} to spine1", "s")
    assert json.loads(cli("survey", dump, "--json")[1]) == json.loads((tmp_path / "out" / "survey.json").read_text())


def test_the_list_of_links_is_read_back_as_an_inventory(cli, tmp_path):
    nodes = redescribed(nodes_of(REGULAR), lambda text: "Quantum-2 Mellanox Technologies" if "spine" in text else text)
    dump = write_ibnetdiscover(nodes, tmp_path / "fabric.txt")
    assert cli("survey", dump, "--out", "out")[0] == 0
    assert list(found(planner.survey(dump, "out/survey-links.csv"))) == ["model-assumed"]


@pytest.mark.parametrize("seed", range(12))
def test_any_tangle_is_counted_and_reported(seed, cli, tmp_path):
    chance = random.Random(seed)
    devices = [
        DumpDevice(f"s{at}", "switch", f"s{at % 9}", model=chance.choice(["qm9700", "odd"]), ports=64)
        for at in range(chance.randint(1, 12))
    ]
    ports = [DumpEnd(each.key, str(port)) for each in devices for port in range(1, 65)]
    chance.shuffle(ports)
    between, hosts = chance.randint(1, 15), chance.choice([0, 3, 30])
    links = [DumpLink(ports.pop(), ports.pop(), chance.choice([100, 400])) for _ in range(between)]
    for at in range(hosts):
        devices.append(DumpDevice(f"a{at}", "adapter", f"mlx5_{at % 4}", chance.choice(["", *"abcdef"])))
        links.append(DumpLink(DumpEnd(f"a{at}", "1"), ports.pop()))
    dump = write_ibnetdiscover(Dump("generated", {each.key: each for each in devices}, links), tmp_path / "dump")
    survey = json.loads(cli("survey", dump, "--json")[1])
    assert (survey["host_links"], survey["switch_links"]) == (hosts, between)
    assert sum(leaf is not None for group in survey["groups"] for leaf in group["leaves"]) == survey["leaves"]
