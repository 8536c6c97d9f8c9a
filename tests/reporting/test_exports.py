import codecs
import re
from collections import Counter
from functools import cache, partial
from itertools import product
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from planner.cli.out_folder import write_netbox_folder
from planner.errors import InputError
from planner.planning.saved import load_verified
from planner.reporting.excel import racks
from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.reporting.exports import netbox, p2p
from planner.reporting.exports.dot import write_dot
from planner.reporting.exports.slurm import write_slurm
from planner.reporting.manifest import MANIFEST
from planner.reporting.output import text_writer, write_csv_slices, write_series
from planner.results.plan import designs_of
from planner.wiring import inventory, named_fabric
from planner.wiring.inventory import Inventory
from tests import netbox_rules, spreadsheets, tools
from tests.support import example, fewest_switches, link_table, scenario, solve

ENDS = ["a_device", "a_port", "b_device", "b_port"]


def at_sites(*names):
    sites, across = [{"name": name} for name in names], {"distance": "40 km", "bandwidth_per_gpu": "25G"}
    return solve(scenario(128 * len(names), sites=sites, scale_across=across, networks={"management": {}}))


# Each with what it is here for.
CASES = {
    "one tier": (lambda: solve(example("32-lab")), lambda plan: plan.design.tiers == 1),
    "three tiers": (lambda: fewest_switches(1024, "sn4700"), lambda plan: plan.design.pods > 1),
    "rail-only": (lambda: solve(example("1024-rail-only")), lambda plan: plan.design.planes == 8),
    "networks": (lambda: solve(example("1024-all-networks")), lambda plan: len(plan.other_fabrics) == 3),
    "sites": (
        lambda: at_sites("=Nörth " + "x" * 95, "東京", "=Nörth " + "x" * 96),
        lambda plan: plan.design.site_links,
    ),
    "splitters": (
        lambda: solve(scenario(256, bandwidth="200G", switches=["qm9700"])),
        lambda plan: link_table(plan).cable_label.duplicated().any(),
    ),
    "rack-scale": (lambda: solve(scenario(288, "gb300-nvl72", planes=2)), lambda plan: plan.design.planes == 2),
    "chips": (
        lambda: fewest_switches(128, "q3200-ra", "dgx-b300"),
        lambda plan: plan.design.switches["leaf"].chassis < plan.design.leaves,
    ),
    "joined": (
        lambda: solve(scenario(32, switches=["qm9700"], redundant=True, manager="appliance")),
        lambda plan: plan.design.leaf_leaf_links and plan.design.manager,
    ),
    "no manager port": (
        # As an earlier release saved it.
        lambda: load_verified(Path(__file__).parents[1] / "data" / "no-manager-port.json"),
        lambda plan: plan.design.manager_seat == "none",
    ),
}


@cache
def planned(case):
    make, is_what_it_is_for = CASES[case]
    plan = make()
    assert is_what_it_is_for(plan)
    return plan


@cache
def links_of(case):
    return link_table(planned(case))


@pytest.fixture(params=CASES)
def case(request, monkeypatch):
    monkeypatch.setattr(inventory, "_LINKS_AT_A_TIME", 700)
    return request.param


@pytest.fixture
def plan(case):
    return planned(case)


@pytest.fixture
def links(case):
    return links_of(case)


def rows(table, columns):
    return sorted(map(tuple, table[columns].to_numpy().tolist()))


def netbox_tables(plan, folder):
    netbox.write_netbox(Inventory(plan), folder)
    return netbox_rules.imported(folder)


def p2p_table(plan, path):
    p2p.write_p2p(Inventory(plan), path)
    sheets = pd.read_excel(path, None, dtype=str, keep_default_na=False, engine="openpyxl")
    links, nodes = (pd.concat(sheets[name] for name in sheets if name.startswith(kind)) for kind in ("Links", "Nodes"))
    links, nodes = links.iloc[:, :4].set_axis(ENDS, axis=1), nodes.set_index("NodeName")
    assert nodes.index.is_unique
    for side, column in product("ab", ("Rack", "Unit")):
        links[f"{side}_{column.lower()}"] = nodes.loc[links[f"{side}_device"], column].to_numpy()
    return links


def test_the_links_file_has_every_link_that_the_designs_count(plan, links, tmp_path):
    write_csv_slices(Inventory(plan).links(), tmp_path / "links.csv")
    read = pd.read_csv(tmp_path / "links.csv", keep_default_na=False)
    assert list(read) == list(links)
    assert rows(read, [*ENDS, "cable_label"]) == rows(links, [*ENDS, "cable_label"])
    for stage in ("node_leaf", "leaf_spine", "spine_core", "leaf_leaf"):
        assert (read.stage == stage).sum() == sum(getattr(design, f"{stage}_links") for design in designs_of(plan))


def test_devices_stand_in_the_racks_that_the_wiring_measures_from(plan):
    for fabric in Inventory(plan).fabrics:
        named, wired = fabric.devices, fabric.network.devices
        if fabric.back_end:  # its hosts stand in the back end's racks
            named, wired = (each.tail(len(wired) - fabric.design.nodes) for each in (named, wired))
        assert rows(named, ["role", "model"]) == rows(wired, ["role", "model"])
        assert pd.factorize(named.rack)[0].tolist() == pd.factorize(wired.rack)[0].tolist()


@tools.needs_graphviz
def test_graphviz_reads_exactly_the_links(plan, links, tmp_path):
    write_dot(Inventory(plan), tmp_path / "topology.dot")
    assert sorted(tools.graphviz_edges(tmp_path / "topology.dot")) == rows(links, ENDS)


@pytest.mark.slow(but=["networks"])
def test_netbox_and_p2p_have_exactly_the_links_and_agree_with_the_workbook_on_units(plan, links, tmp_path):
    tables, sheets = netbox_tables(plan, tmp_path / "netbox"), p2p_table(plan, tmp_path / "p2p.xlsx")
    devices = tables["devices"].set_index("name")
    cable_ends = ["side_a_device", "side_a_name", "side_b_device", "side_b_name", "label"]
    assert rows(tables["cables"], cable_ends) == rows(links, [*ENDS, "cable_label"])
    assert rows(sheets, [*ENDS, "a_rack", "b_rack"]) == rows(links, [*ENDS, "a_rack", "b_rack"])
    assert len(tables["interfaces"]) == 2 * len(links)

    for side in "ab":
        for name, rack, unit in set(rows(sheets, [f"{side}_device", f"{side}_rack", f"{side}_unit"])):
            device = devices.loc[name]
            is_chip = device.description and device.role != "node"
            housing = devices.loc[device.description.removeprefix("In ")] if is_chip else device
            assert (rack, unit) == (device.rack, housing.position)

    write_plan_workbook(plan, tmp_path / "plan.xlsx")
    with pd.ExcelFile(tmp_path / "plan.xlsx", engine="openpyxl") as book:
        listed = pd.read_excel(book, "Elevations", header=2, dtype=str)
        cables = pd.read_excel(book, "Cables", header=2).dropna(subset="Catalog id")
    listed["Device"] = listed["Device"].str.split().str[0]
    placed = tables["devices"].query("position != ''")
    assert rows(listed, ["Device", "Rack", "Unit"]) == rows(placed, ["name", "rack", "position"])
    assert listed["Watts"].astype(float).groupby(listed["Rack"]).sum().max() <= plan.scenario.site.rack_power * 1000

    # A leased link has a patch cable at each end.
    laid = links.drop_duplicates("cable_label")
    wired = Counter(laid.cable) + Counter(laid.query("stage == 'site_site'").cable)
    assert cables.set_index("Catalog id")["Installed"].to_dict() == wired


def test_an_enclosure_takes_the_units_and_the_watts_of_what_it_holds():
    plan = planned("rack-scale")
    system = plan.parts.systems["gb300-nvl72"]
    mounts = [each.mount for each in Inventory(plan).fabrics[0].mounted() if each.mount.role == "node"]
    assert [(mount.height, mount.watts, mount.devices) for mount in mounts] == [(48, system.max_kw * 1000, 18)] * 4
    plan = planned("chips")
    leaves = [each for each in Inventory(plan).fabrics[0].mounted() if each.mount.role == "leaf"]
    assert len(leaves) == plan.design.switches["leaf"].chassis


def test_a_large_plan_lists_each_kind_of_rack_once_and_wires_nothing(tmp_path, monkeypatch):
    plan = planned("networks")
    names = set(Inventory(plan).devices.rack) - {""}
    monkeypatch.setattr(racks, "MOST_LISTED_DEVICES", 10)
    monkeypatch.setattr(named_fabric, "wire", None)
    write_plan_workbook(plan, tmp_path / "plan.xlsx")
    book = spreadsheets.values(tmp_path / "plan.xlsx")
    text = "\n".join(str(cell.value) for cell in book["Racks"]["A"])
    assert "Elevations" not in book.sheetnames
    assert sum(map(int, re.findall(r"(?m): (\d+) .* racks?$", text))) == len(names)
    ranges = re.findall(r"(\S+) to ([^\s,]+)", text)
    in_a_range = {name for name in names for first, last in ranges if first <= name <= last and last in names}
    assert names <= in_a_range | set(re.split(r"[\s,]+", text))
    assert "no rack is planned for 16 other hosts" in text


def test_sites_and_networks_never_spell_the_same_name():
    fabrics = Inventory(at_sites("Hall", "Hall management")).fabrics
    names = [name for fabric in fabrics for own in fabric.own_names.values() for name in own]
    assert len(set(names)) == len(names)


def test_p2p_goes_on_in_another_sheet_when_one_is_full(tmp_path, monkeypatch):
    plan = planned("splitters")
    monkeypatch.setattr(p2p, "ROWS_PER_SHEET", 100)
    assert rows(p2p_table(plan, tmp_path / "p2p.xlsx"), ENDS) == rows(link_table(plan), ENDS)
    book = openpyxl.load_workbook(tmp_path / "p2p.xlsx")
    assert book.sheetnames[:2] == ["Links", "Links 2"]
    assert max(sheet.max_row for sheet in book) == 101


def topology_of(plan, tmp_path):
    write_slurm(Inventory(plan), tmp_path / "topology.conf")
    return (tmp_path / "topology.conf").read_text(), Inventory(plan).devices.query("role == 'node'").name.tolist()


def complaints(log):
    return re.findall(r"(?im)^(?=.*\b(?:error|warning|fatal)\b).*(?:topology|switch).*$", log)


def test_a_slurm_group_is_the_nodes_that_share_their_leaves(plan, links, tmp_path):
    links = links.query("stage == 'node_leaf' and network == 'back-end'")
    leaves = links.groupby("a_device").b_device.agg(lambda names: " ".join(sorted(set(names))))
    ranges = re.findall(r"Nodes=(\S+?)\[?(\d+)(?:-(\d+)\])?\n", topology_of(plan, tmp_path)[0])
    groups = [
        [f"{stem}{number:0{len(first)}}" for number in range(int(first), int(last or first) + 1)]
        for stem, first, last in ranges
    ]
    assert sorted(groups) == sorted(list(nodes) for nodes in leaves.groupby(leaves).groups.values())


@tools.needs_slurm
def test_slurm_loads_the_topology_without_a_warning(plan, tmp_path):
    topology, nodes = topology_of(plan, tmp_path)
    log = tools.slurm_log(tmp_path / "slurm", topology, nodes)
    assert "Running as primary" in log
    assert complaints(log) == []
    assert set(re.findall(r"Switch level:\d name:(\S+)", log)) == set(re.findall(r"SwitchName=(\S+)", topology))


@tools.needs_slurm
@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (lambda text: text.replace("[001-", "[002-"), "lack access"),
        (lambda text: text.replace("gpu[001-", "gpu[000-"), "invalid hostnames"),
        (lambda text: text[: text.rindex("SwitchName")], "no switch can reach all nodes"),
    ],
)
def test_slurm_does_warn_of_a_wrong_topology(tmp_path, spoil, told):
    topology, nodes = topology_of(planned("three tiers"), tmp_path)
    assert told in "".join(complaints(tools.slurm_log(tmp_path / "slurm", spoil(topology), nodes))).lower()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_smaller_netbox_export_removes_its_stale_files_and_no_others(tmp_path):
    used, fresh = tmp_path / "used", tmp_path / "fresh"

    def export(name, folder):
        return netbox.write_netbox(Inventory(planned(name)), folder, partial(write_netbox_folder, folder))

    larger = export("three tiers", used)
    mine = {"notes.csv": b"mine", "8-cables-00002-fixed.csv": b"mine", "9-power-00001.csv": b"mine"}
    for name, content in mine.items():
        (used / name).write_bytes(content)
    for folder in (used, fresh):
        assert len(export("one tier", folder)) < len(larger)
    assert contents(used) == contents(fresh) | mine


@pytest.mark.parametrize("step", ["write_text", "replace"])
def test_a_series_that_fails_leaves_the_earlier_one(tmp_path, monkeypatch, step):
    earlier = write_series([(tmp_path / name, text_writer("old")) for name in "134"], list)
    before, real = contents(tmp_path), getattr(Path, step)

    def fail_on_one(path, *arguments, **keys):
        if path.name == "3" and path.parent.name == "new":
            raise OSError("disk full")
        return real(path, *arguments, **keys)

    monkeypatch.setattr(Path, step, fail_on_one)
    with pytest.raises(InputError, match="disk full"):
        write_series([(tmp_path / name, text_writer("new")) for name in "123"], lambda: earlier)
    assert contents(tmp_path) == before


def test_text_in_a_later_slice_stays_text(tmp_path):
    write_csv_slices([pd.DataFrame({"name": [text]}) for text in ("plain", "=Nörth")], tmp_path / "names.csv")
    assert (tmp_path / "names.csv").read_bytes() == codecs.BOM_UTF8 + "name\nplain\n'=Nörth\n".encode()


@pytest.mark.parametrize("name", ["links", "netbox", "slurm", "dot", "p2p"])
def test_the_command_writes_each_format_and_warns_of_a_missing_port(cli, name):
    Path("plan.json").write_text(planned("no manager port").to_json())
    out = Path("made", "p2p.xlsx" if name == "p2p" else name)
    code, _, errors = cli("export", "plan.json", "--format", name, "--out", out)
    assert (code, set(out.parent.iterdir()) - {out.parent / MANIFEST}) == (0, {out})
    assert ("fabric manager" in errors) == (name != "slurm")


@pytest.mark.parametrize(
    ("name", "out", "told"),
    [("netbox", "taken", "is a file"), ("p2p", "p2p.csv", ".xlsx"), ("dot", ".", "is a folder")],
)
def test_the_wrong_kind_of_target_is_refused(cli, name, out, told):
    Path("plan.json").write_text(planned("one tier").to_json())
    Path("taken").write_text("mine")
    code, _, errors = cli("export", "plan.json", "--format", name, "--out", out)
    assert (code, sorted(contents(Path()))) == (2, ["plan.json", "taken"])
    assert told in errors
