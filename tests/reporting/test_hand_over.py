import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import planner
from planner.errors import InputError
from planner.reporting.exports.installers import label_sheet, pull_list
from planner.reporting.exports.slurm import write_slurm
from planner.wiring.house_names import HouseNames, patterns_from
from planner.wiring.inventory import Inventory
from planner.wiring.port_names import namings_for, port_name, switches_of
from tests import tools
from tests.reporting.test_exports import CASES, complaints, links_of, netbox_tables, planned
from tests.support import scenario, solve

NAMINGS = list(planner.load_catalog().namings.values())


def named(plan, *patterns, phase=None):
    """With the ports of every switch that has a system."""
    ports = {switch.id: row for switch in switches_of(plan) for row in NAMINGS[::-1] if row.covers(switch)}
    return Inventory(plan, phase, HouseNames(patterns_from(patterns), ports))


def exported(cli, case, export_format, out, *flags):
    Path("plan.json").write_text(planned(case).to_json())
    return cli("export", "plan.json", "--format", export_format, "--out", out, *flags)


@pytest.mark.parametrize(
    ("system", "switch", "chip", "cage", "link", "links_per_cage", "name"),
    [
        ("mlnx-os", "qm8700", 0, 12, 0, 1, "1/12"),
        ("mlnx-os", "qm8700", 0, 12, 1, 2, "1/12/2"),
        ("mlnx-os", "qm9700", 0, 12, 1, 2, "1/12/2"),
        ("mlnx-os", "qm9700", 0, 12, 2, 4, "1/12/2/1"),
        ("nvos", "q3400-ra", 0, 12, 1, 2, "sw12p2"),
        ("nvos", "q3400-ra", 0, 12, 1, 4, None),
        ("nvos", "q3200-ra", 1, 12, 1, 2, "swB12p2"),
        ("cumulus", "sn5610", 0, 12, 0, 1, "swp12"),
        ("cumulus", "sn5610", 0, 12, 1, 2, "swp12s1"),
        ("sonic", "sn5600", 0, 12, 1, 2, "Ethernet92"),
        ("sonic", "sn5600", 0, 1, 3, 4, "Ethernet6"),
        ("sonic", "sn3700c", 0, 3, 0, 1, "Ethernet8"),
        ("sonic", "sn2201", 0, 50, 0, 1, "Ethernet52"),
        ("eos", "arista-7060x6-64pe", 0, 12, 0, 1, "Ethernet12/1"),
        ("eos", "arista-7060x6-64pe", 0, 12, 1, 2, "Ethernet12/5"),
        ("nx-os", "cisco-n9364e-sg2", 0, 12, 0, 1, "Ethernet1/12"),
        ("nx-os", "cisco-n9364e-sg2", 0, 12, 1, 2, "Ethernet1/12/2"),
        ("junos", "juniper-qfx5240-64od", 0, 12, 0, 1, "et-0/0/11"),
        ("junos", "juniper-qfx5240-64od", 0, 12, 1, 2, "et-0/0/11:1"),
    ],
)
def test_a_port_has_the_name_that_its_system_reports(system, switch, chip, cage, link, links_per_cage, name):
    switch = planner.load_catalog().switches[switch]
    assert (
        port_name(namings_for([switch], [system], NAMINGS)[switch.id], switch, chip, cage, link, links_per_cage) == name
    )


@pytest.mark.parametrize("switch", ["arista-7816r4", "arista-7700r4c-38pe", "sn5610", "qm9700"])
def test_a_system_is_refused_for_switches_whose_names_it_does_not_know(switch):
    with pytest.raises(InputError, match=f"known to run eos.*{switch}"):
        namings_for([planner.load_catalog().switches[switch]], ["eos"], NAMINGS)


@pytest.mark.parametrize("case", CASES)
def test_other_names_rename_one_to_one(case):
    plan, before = planned(case), links_of(case)
    inventory = named(plan, "node={rack}-n{in_rack:02}", "leaf=lf{number-1}", "node-port=rail{number}")
    after = pd.concat(inventory.links(), ignore_index=True)
    assert after[["cable_label", "cable", "a_rack", "b_rack"]].equals(
        before[["cable_label", "cable", "a_rack", "b_rack"]]
    )
    old, new = (
        [end for side in "ab" for end in zip(each[f"{side}_device"], each[f"{side}_port"], strict=True)]
        for each in (before, after)
    )
    assert len(set(new)) == len(new)
    devices = {(one[0], other[0]) for one, other in zip(old, new, strict=True)}
    assert len(devices) == len(dict(devices)) == len({name for _, name in devices})
    nodes = after[inventory.devices_at(after, "a").role == "node"]
    assert all(name.startswith(f"{rack}-n") for name, rack in zip(nodes.a_device, nodes.a_rack, strict=True))
    assert nodes.a_port.str.fullmatch(r"([a-z-]+-)?rail\d+").all()
    kept = after[after.b_model.isin(inventory.names.ports) & after.b_port.str.startswith("p")]
    assert set(zip(kept.b_model, kept.b_port, strict=True)) == inventory.unnamed_ports
    assert set(kept.stage) <= {"manager"}


def test_both_chips_of_a_chassis_have_their_letter():
    links = pd.concat(named(planned("chips")).links()).query("stage == 'node_leaf'")
    letters = links.groupby("b_device").b_port.agg(lambda ports: "".join(set(ports.str[:3])))
    assert letters.tolist()[:2] == ["swA", "swB"]


def test_a_device_keeps_its_own_name_from_phase_to_phase():
    plan = solve(
        scenario(256, switches=["qm9700"], cluster={"phases": [{"gpus": 64, "year": 0}, {"gpus": 256, "year": 1}]})
    )
    patterns = [f"{role}={{rack}}-{role}{{in_rack}}-{{number}}" for role in ("node", "leaf", "spine")]
    first, last = (
        dict(zip(Inventory(plan, phase).devices.name, named(plan, *patterns, phase=phase).devices.name, strict=True))
        for phase in (1, 2)
    )
    assert first.items() < last.items()


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--name", "node=dgx"], "two devices would be named dgx"),
        (["--name", "node=LEAF{number:02}"], "two devices would be named leaf01"),
        (["--name", "node=dgx{numbr}"], "is no field"),
        (["--name", "node=dgx{rack.__class__}"], "may hold only"),
        (["--name", "node==1+{number}"], "must start with"),
        (["--name", "node=a{rack:03}"], "is no number"),
        (["--name", "node={site}{number}"], "has no sites"),
        (["--name", "node=" + "n" * 63 + "{number}"], "63 characters"),
        (["--name", "nodes=a{number}"], "for one of node, leaf"),
        (["--name", "node=a{number}", "--name", "node=b{number}"], "given twice"),
        (["--name", "node-port=eth"], "needs {number}"),
        (["--port-names", "cumulus"], "qm9700 runs mlnx-os"),
        (["--port-names", "cumulos"], "is none of"),
        (["--catalog", "mine.csv"], "names them (--port-names)"),
    ],
)
def test_names_that_cannot_work_are_refused(cli, flags, told):
    code, _, errors = exported(cli, "splitters", "links", "links.csv", *flags)
    assert (code, Path("links.csv").exists()) == (2, False)
    assert told in " ".join(errors.split())


def test_a_buyers_own_rule_wins_and_a_switch_without_one_is_named(cli):
    Path("namings.csv").write_text("id,os,switches,whole,split\nmine,cumulus,sn2201,port{cage},\n")
    code, _, errors = exported(
        cli, "networks", "links", "links.csv", "--port-names", "Cumulus", "--catalog", "namings.csv"
    )
    links = pd.read_csv("links.csv")
    assert code == 0
    assert set(links.query("b_model == 'sn2201'").b_port.str.rstrip("0123456789")) == {"port"}
    left = set(links.b_model[links.b_port.str.match(r"p\d")])
    assert left
    assert all(model in errors for model in left)


def test_p2p_has_the_tools_own_port_names_and_a_profile_for_each_infiniband_port(cli):
    code, printed, _ = exported(cli, "joined", "p2p", "p2p.xlsx")
    sheets = pd.read_excel("p2p.xlsx", None, dtype=str, keep_default_na=False)
    links, nodes, profiles = sheets["Links"], sheets["Nodes"].set_index("NodeName"), sheets["Server Profile"]
    assert (code, "NVIDIA switches only" in printed, set(links.Protocol)) == (0, True, {"ib"})
    assert links["Z-Port"].str.fullmatch(r"\d+/[12]").all()
    hosts = links[links["A-Node"].map(nodes.NodeType) == "host"]
    used = set(zip(hosts["A-Node"].map(nodes.ServerProfile), hosts["A-Port"], strict=True))
    assert used == set(zip(profiles.ServerProfile, profiles.CustomNICName, strict=True))
    assert set(sheets["DC Floor Layout"].Rack) == set(nodes.Rack)


def test_a_block_is_a_rack_of_one_nvlink_domain(cli):
    assert exported(cli, "rack-scale", "slurm-block", "topology.conf")[0] == 0
    *blocks, sizes = Path("topology.conf").read_text().splitlines()[1:]
    racks = Inventory(planned("rack-scale")).devices.query("role == 'node'").rack.unique()
    nodes = "01-18", "19-36", "37-54", "55-72"
    assert blocks == [f"BlockName={rack} Nodes=gpu[{own}]" for rack, own in zip(racks, nodes, strict=True)]
    assert re.fullmatch("BlockSizes=18(,36)?(,72)?", sizes)
    code, _, errors = exported(cli, "one tier", "slurm-block", "other.conf")
    assert (code, "use slurm" in errors) == (2, True)


@tools.needs_slurm
def test_slurm_finds_every_node_under_names_that_are_not_in_one_row(tmp_path):
    inventory = named(planned("splitters"), "node={rack}-n{in_rack}")
    write_slurm(inventory, tmp_path / "topology.conf")
    nodes = inventory.devices.query("role == 'node'").name
    log = tools.slurm_log(tmp_path / "slurm", (tmp_path / "topology.conf").read_text(), nodes)
    assert ("Running as primary" in log, complaints(log)) == (True, [])


@pytest.mark.parametrize("case", CASES)
def test_every_plug_has_a_label_and_every_cable_is_pulled_once(case):
    plan, links = planned(case), links_of(case)
    labels, pulls = label_sheet(Inventory(plan)), pull_list(Inventory(plan))
    labelled = Counter(
        (label, here.split()[-2], port)
        for label, here in zip(labels.cable_label, labels.here, strict=True)
        for port in here.split()[-1].split("+")
    )
    ends = (zip(links.cable_label, links[f"{side}_device"], links[f"{side}_port"], strict=True) for side in "ab")
    assert labelled == Counter(end for side in ends for end in side)
    most = (
        labels.drop_duplicates("cable_label")
        .set_index("cable_label")
        .cable.map(lambda key: plan.parts.cables[key].legs + 1)
    )
    assert labels.groupby("cable_label").size().between(2, most).all()
    assert sorted(" ".join(pulls.cable_labels).split()) == sorted(set(links.cable_label))
    assert pulls.groupby("cable").cables.sum().to_dict() == Counter(links.drop_duplicates("cable_label").cable)
    assert (pulls.route_m <= pulls.length_m).all()


def test_netbox_has_a_type_for_half_an_ndr_port_and_for_twisted_pair(tmp_path):
    split = solve(scenario(128, "hgx-h100", "200G", cluster={"nics_per_node": 8}, switches=["qm9700"], tiers=1))
    halves = netbox_tables(split, tmp_path / "one")["interfaces"].query("speed == '200000000'")
    assert set(halves.type) == {"infiniband-ndr"}
    slow = netbox_tables(planned("sites"), tmp_path / "two")["interfaces"].query("speed == '1000000'")
    assert set(slow.type) == {"1000base-t"}
