"""Extensions of fabrics whose ports follow special rules: scheduled leaves, odd cages, splitters and directors."""

from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import pytest

import planner
from planner.errors import InputError, VerificationError
from planner.inputs.dumps.dump import Dump, DumpDevice, DumpEnd, DumpLink
from planner.inputs.scenario.defaults import resolve
from planner.planning.limits import problem_of
from planner.planning.saved import load_verified
from planner.reporting.exports.installers import label_sheet, pull_list
from planner.verifier import verify
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of
from tests.dumps import nodes_of, write_ibnetdiscover
from tests.families.test_extension_search import every_design
from tests.planning.test_extending_twice import SEEDS, extend_twice
from tests.planning.test_extension import bought, ends, of_blocks, replayed, said
from tests.planning.test_small_extensions import saved
from tests.special_ports import KINDS, special_purchase
from tests.support import counts, edited, link_table, scenario, solve
from tests.verifier.test_register import with_links

SCHEDULED = {"technologies": ["ethernet-scheduled"]}
EIGHT_PLANES = {"switches": ["sn5610"], "planes": 8, "include": ["unconfirmed"]}
HDR = {"switches": ["qm8790"], "manager": False}


def assert_replays(plan):
    inventory = Inventory(plan)
    (before,) = inventory.earlier.links()
    assert replayed(before, moves_of(inventory)) == ends(link_table(plan))


def changed_link(plan, is_wanted, **changes):
    def change(links, _):
        number = next(number for number, link in enumerate(links) if is_wanted(link))
        links[number] = links[number]._replace(**changes)
        return links

    return with_links(plan, "put_in", change)


@pytest.mark.parametrize(
    ("first", "then", "switches"), [(16, 32, (1, 0, 0)), (32, 64, (2, 2, 0)), (256, 1024, (32, 5, 0))]
)
def test_a_scheduled_fabric_grows_with_every_fabric_port_cabled(tmp_path, first, then, switches):
    keys = SCHEDULED | {"rail_optimized": False, "objective": "switches"}
    before = solve(scenario(first, "mi300x", **keys))
    plan = solve(scenario(then, "mi300x", standing=saved(before, tmp_path), **keys))
    links = link_table(plan)
    uplinks = links[links.stage == "leaf_spine"]
    assert not said(before, "cannot-grow") + said(before, "grows-with-outage") + said(plan, "outage-needed")
    assert plan.design.leaves <= switches[0] and plan.design.spines == switches[1]
    assert set(uplinks.a_device.value_counts()) <= {20}
    assert set(uplinks.a_cage.astype(int)) <= set(range(19, 39))
    assert set(links[links.stage == "node_leaf"].b_cage.astype(int)) <= set(range(1, 19))
    assert_replays(plan)


def test_a_saved_plan_brings_its_scheduled_technology(tmp_path):
    path = saved(solve(scenario(32, "mi300x", **SCHEDULED)), tmp_path)
    assert solve(scenario(64, "mi300x", standing=path)).design.technology == "ethernet-scheduled"
    other = solve(scenario(64, "mi300x", standing=path, technologies=["ethernet"]))
    assert any("The existing fabric is ethernet-scheduled" in reason for reason in other.reasons)


def test_a_scheduled_leaf_with_too_few_first_uplinks_is_found(tmp_path):
    before = solve(scenario(32, "mi300x", **SCHEDULED))
    plan = solve(scenario(64, "mi300x", standing=saved(before, tmp_path), **SCHEDULED))
    old = next(number for number, device in enumerate(plan.layout.registry.devices) if device.role == "leaf")

    def without_two(links, _):
        return [link for link in links if (link.a_device, link.a_cage) not in ((old, 37), (old, 38))]

    with pytest.raises(VerificationError, match="cannot be a leaf with 18 uplinks"):
        verify(with_links(plan, "put_in", without_two))


def test_a_scheduled_fabric_with_full_spines_says_that_it_cannot_grow(tmp_path):
    catalog = edited(**{"arista-7720r4-128pe": {"cages": 8, "port_modes": ["8x800@100"]}})
    full = solve(scenario(288, "mi300x", **SCHEDULED), catalog)
    assert "no core switch" in said(full, "cannot-grow")
    assert solve(scenario(296, "mi300x", standing=saved(full, tmp_path), **SCHEDULED), catalog).status == "infeasible"
    assert not said(solve(scenario(280, "mi300x", **SCHEDULED), catalog), "cannot-grow")


@cache
def eight_planes(gpus):
    return solve(scenario(gpus, "dgx-b300", **EIGHT_PLANES))


@pytest.mark.parametrize(("first", "then"), [(64, 128), (144, 160)])
def test_shuffled_leaves_keep_their_even_cages_empty(tmp_path, first, then):
    plan = solve(scenario(then, "dgx-b300", standing=saved(eight_planes(first), tmp_path), **EIGHT_PLANES))
    links = link_table(plan)
    of_nodes, uplinks = links[links.stage == "node_leaf"], links[links.stage == "leaf_spine"]
    assert not said(eight_planes(first), "cannot-grow")
    assert len(of_nodes) == 8 * then and (of_nodes.shuffle_label != "").all()
    assert {int(cage) % 2 for cage in (*of_nodes.b_cage, *uplinks.a_cage)} == {1}
    assert_replays(plan)
    if len(uplinks):
        even = changed_link(plan, lambda link: link.stage == "leaf_spine" and link.a_cage == 63, a_cage=64)
        with pytest.raises(VerificationError, match="needs the even cages empty"):
            verify(even)


@cache
def hdr(gpus, **keys):
    return solve(scenario(gpus, "hgx-h100", "200G", **HDR | keys))


def with_ndr_nodes(files, hdr_gpus, ndr_gpus, **keys):
    wanted = of_blocks(("hgx-h100", hdr_gpus), ("dgx-h100", ndr_gpus), standing=files, **keys)
    first, second = wanted.cluster.blocks
    blocks = first.model_copy(update={"bandwidth_per_gpu": 200}), second
    return solve(wanted.model_copy(update={"cluster": wanted.cluster.model_copy(update={"blocks": blocks})}))


@pytest.fixture(scope="module")
def ndr_under_hdr(tmp_path_factory):
    return with_ndr_nodes(saved(hdr(96), tmp_path_factory.mktemp("hdr")), 96, 64)


def test_ndr_leaves_reach_hdr_spines_through_splitters(ndr_under_hdr):
    plan = ndr_under_hdr
    links = link_table(plan)
    split = links[links.cable.str.startswith("mfa7u10")]
    # 64 links of 400G need 128 uplinks of 200G, two from each cage.
    assert (len(split), split.cable_label.nunique(), set(split.a_model)) == (128, 64, {"qm9790"})
    assert len(split.drop_duplicates(["a_device", "a_cage", "cable_label"])) == 64
    assert sum(bought(plan, cable) for cable in set(split.cable)) == 64
    assert set(split.groupby("cable_label").length_m.nunique()) == {1}
    assert_replays(plan)
    labels = label_sheet(Inventory(plan))
    assert list(labels.end[labels.cable_label == split.cable_label.iloc[0]]) == ["A", "B1", "B2"]
    pulled = pull_list(Inventory(plan))
    assert set(pulled.from_rack[pulled.cable.isin(split.cable)]) == set(split.a_rack)


def test_a_splitter_with_too_many_legs_or_no_plug_is_found(ndr_under_hdr):
    split = [link for link in ndr_under_hdr.layout.registry.put_in if link.cable.startswith("mfa7u10")]
    other = next(link for link in split if link.a[:2] != split[0].a[:2] and link.cable == split[0].cable)
    with pytest.raises(VerificationError, match="share no plug"):
        verify(changed_link(ndr_under_hdr, other.__eq__, label=split[0].label))
    with pytest.raises(VerificationError, match="a port that the device does not have"):
        verify(changed_link(ndr_under_hdr, other.__eq__, a_lane=2))


@pytest.mark.parametrize("as_a_dump", [False, True])
def test_both_legs_of_a_splitter_are_unplugged_together(ndr_under_hdr, tmp_path, as_a_dump):
    plan = with_ndr_nodes(saved(ndr_under_hdr, tmp_path, as_a_dump), 96, 128)
    registry = plan.layout.registry
    gone = Counter(link.label for link in registry.taken_out if link.cable.startswith("mfa7u10"))
    assert set(gone.values()) == {2}
    assert_replays(plan)
    assert not said(plan, "outage-needed")


@pytest.mark.parametrize("as_a_dump", [False, True])
def test_hdr_leaves_under_ndr_spines_get_more_of_both(tmp_path, as_a_dump):
    keys = {"switches": ["qm8790", "qm9790"], "leaf_switch": "qm8790", "spine_switch": "qm9790"}
    before = solve(scenario(128, "hgx-h100", "200G", manager=False, **keys))
    plan = solve(scenario(288, "hgx-h100", "200G", standing=saved(before, tmp_path, as_a_dump), **keys))
    uplinks = link_table(plan).query("stage == 'leaf_spine'")
    assert (len(uplinks), plan.design.spines, set(uplinks.b_model)) == (288, 5, {"qm9790"})
    assert uplinks.groupby(["b_device", "b_cage"]).size().max() == 2
    assert_replays(plan)


def test_ndr_leaves_join_ndr_spines_at_the_speed_of_the_hdr_leaves(tmp_path):
    keys = {"leaf_switch": "qm8790", "spine_switch": "qm9790", "manager": False}
    before = solve(scenario(128, "hgx-h100", "200G", **keys))
    plan = with_ndr_nodes(saved(before, tmp_path), 128, 32, switches=["qm8790", "qm9790"])
    uplinks = link_table(plan).query("stage == 'leaf_spine'")
    in_a_cage = uplinks.groupby(["a_model", "b_device", "b_cage"]).size().groupby("a_model").max()
    assert (set(uplinks.gbps), in_a_cage.to_dict()) == ({200}, {"qm8790": 2, "qm9790": 4})
    assert_replays(plan)


def test_a_single_hdr_switch_takes_ndr_nodes_at_its_own_uplink_speed(tmp_path):
    plan = with_ndr_nodes(saved(hdr(16), tmp_path), 16, 16)
    assert (plan.status, plan.design.switches["leaf"].uplink_gbps) == ("optimal", 200)


def test_a_chassis_spine_takes_more_leaves(tmp_path):
    keys = {"spine_switch": "arista-7816r4", "leaf_switch": "arista-7060x6-32pe"}
    before = solve(scenario(256, **keys))
    plan = solve(scenario(512, standing=saved(before, tmp_path), **keys))
    assert (counts(plan), bought(plan, "arista-7816r4"), plan.design.extension.links_moved) == ((16, 2, 0), 0, 0)


DIRECTOR_ROW = (
    "id,vendor,description,part_number,status,technology,cages,cage_takes,port_modes,modular,rack_units,base_w,max_w,"
    "price_usd\ncs-test,NVIDIA,A made-up director,MCS0000,retired,infiniband,400,QSFP56,400x200@50,yes,20,4000,8000,1\n"
)


def directors(folder, line_chips, spine_chips=2):
    """Two directors of 40-port chips, under which 8 leaves have 4 nodes and 4 uplinks each."""
    devices, links = {}, []
    for director in "AB":
        names = [f"{director}/L{card:02}/U1" for card in range(1, line_chips + 1)]
        spines = [f"{director}/S{card:02}/U1" for card in range(1, spine_chips + 1)]
        devices |= {name: DumpDevice(name, "switch", name, ports=40) for name in (*names, *spines)}
        for chip, name in enumerate(names):
            for port in range(10 * spine_chips):
                inner = DumpEnd(spines[port // 10], str(10 * chip + port % 10 + 1))
                links.append(DumpLink(DumpEnd(name, str(21 + port)), inner, 200))
    for rail in range(8):
        leaf = f"leaf{rail + 1}"
        devices[leaf] = DumpDevice(leaf, "switch", leaf, model="qm8790", ports=40)
        for port in range(4):
            adapter = f"gpu{port + 1} mlx5_{rail}"
            devices[adapter] = DumpDevice(adapter, "adapter", f"mlx5_{rail}", f"gpu{port + 1}")
            links.append(DumpLink(DumpEnd(adapter, "1"), DumpEnd(leaf, str(port + 1)), 200))
            upper = DumpEnd(f"{'AB'[port // 2]}/L01/U1", str(2 * rail + port % 2 + 1))
            links.append(DumpLink(DumpEnd(leaf, str(37 + port)), upper, 200))
    nodes = nodes_of(Dump("made-up", devices, links))
    for node in (node for node in nodes if node.description.startswith(("MF0;A/", "MF0;B/"))):
        name, _, slot = node.description[4:].partition(":")[0].partition("/")
        node.description = f"MF0;{name}:MCS0000/{slot}"
    (folder / "switches.csv").write_text(DIRECTOR_ROW)
    return str(write_ibnetdiscover(nodes, folder / "fabric.txt")), planner.load_catalog(folder / "switches.csv")


def on_directors(gpus, files, catalog):
    return solve(scenario(gpus, "hgx-h100", "200G", standing=files, **HDR), catalog)


def test_a_director_offers_the_ports_of_its_line_cards_and_no_more(tmp_path):
    path, catalog = directors(tmp_path, line_chips=2)
    assert planner.survey(path).switches == 8 + 2 * 4
    plan = on_directors(80, path, catalog)
    assert (counts(plan), plan.design.extension.links_moved) == ((8, 2, 0), 0)
    assert "A (p1-20 = L01/U1 ports 1-20, p21-40 = L02/U1 ports 1-20)" in said(plan, "standing-assumed")
    with pytest.raises(VerificationError, match="a cage that the device does not have"):
        verify(changed_link(plan, lambda link: link.stage == "leaf_spine", b_cage=41))

    def with_every_card(devices, _):
        return [device._replace(fitted_cages=0) for device in devices]

    with pytest.raises(VerificationError, match="other line cards"):
        verify(with_links(plan, "devices", with_every_card), catalog=catalog)

    path = saved(plan, tmp_path)
    assert load_verified(Path(path)).totals == plan.totals
    later = on_directors(96, path, catalog)
    assert later.design.spines == 3
    assert link_table(later).query("b_model == 'cs-test'").b_cage.astype(int).max() <= 40
    assert_replays(later)


def test_a_director_without_all_its_spine_cards_offers_no_free_port(tmp_path):
    plan = on_directors(40, *directors(tmp_path, line_chips=2, spine_chips=1))
    assert plan.design.spines == 3


def test_a_director_that_the_catalog_lacks_is_named(tmp_path):
    path, _ = directors(tmp_path, line_chips=1)
    with pytest.raises(InputError, match="the director A is a MCS0000, which the catalog lacks"):
        on_directors(40, {"files": path, "switch": "qm8790"}, planner.load_catalog())


@pytest.mark.parametrize("seed", SEEDS[1:])
@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_purchase_with_special_ports_is_extended_twice(kind, seed, tmp_path):
    extend_twice(*special_purchase(Random(f"{kind} {seed}"), kind), tmp_path)


SMALL_SWITCHES = {
    "qm8790": {"cages": 8, "port_modes": "8x200@50"},
    "qm9790": {"cages": 6, "port_modes": "12x400@100;24x200@100;12x200@50"},
    "arista-7700r4c-38pe": {"cages": 2, "port_modes": "4x400@100", "min_uplinks": 3}
    | {"uplink_cages": 3, "uplink_modes": "3x800@100"},
    "arista-7720r4-128pe": {"cages": 6, "port_modes": "6x800@100"},
}


@pytest.mark.parametrize(
    ("bandwidth", "first", "then"),
    [
        ("100G", {"leaf_switch": "qm8790", "spine_switch": "qm9790"}, {"switches": ["qm8790", "qm9790"]}),
        ("100G", {"switches": ["qm8790"]}, {"switches": ["qm8790", "qm9790"], "leaf_switch": "qm9790"}),
        ("200G", {"switches": ["qm9790"]}, {"switches": ["qm9790"]}),
        ("200G", SCHEDULED, SCHEDULED),
    ],
    ids=["ndr spines", "ndr leaves", "single switch", "scheduled"],
)
def test_the_lower_bounds_hold_for_every_design(tmp_path, bandwidth, first, then):
    catalog = edited(**SMALL_SWITCHES)
    keys = {"cluster": {"nics_per_node": 2}, "manager": False, "limits": {"max_tiers": 2}}
    keys |= {"media": ["aoc", "multimode"], "purchasing": {"optics": "makers-own"}}
    before = solve(scenario(20, "pcie-4gpu", bandwidth, **keys | first), catalog)
    asked = scenario(28, "pcie-4gpu", bandwidth, standing=saved(before, tmp_path), **keys | then)
    designs = [each for root in problem_of(resolve(asked, catalog), catalog).space.roots for each in every_design(root)]
    assert designs
    for candidate, bounds in designs:
        assert (np.max(bounds, axis=0) <= candidate.least + 0.01).all()
