from collections import Counter
from functools import cache
from random import Random

import pandas as pd
import pytest

import planner
from planner.errors import InputError
from planner.inputs.dumps.dump import DumpEnd, DumpLink
from planner.inputs.scenario.file import changed
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of
from tests.dumps import as_dump, write_ibnetdiscover
from tests.spreadsheets import values
from tests.support import OPTICAL, counts, installed, link_table, offer, ordered, scenario, solve

QM9700 = {"switches": ["qm9700"], "manager": False}


@cache
def standing(gpus, media=("multimode",), **keys):
    return solve(scenario(gpus, media=media, **QM9700 | keys))


@pytest.fixture
def saved(tmp_path):
    def save(source, as_a_dump=False):
        path = tmp_path / ("fabric.txt" if as_a_dump else "plan.json")
        write_ibnetdiscover(source, path) if as_a_dump else path.write_text(source.to_json())
        return str(path)

    return save


def extended(gpus, files, **keys):
    return solve(scenario(gpus, standing=files, **QM9700 | keys))


def bought(plan, part):
    return sum(line.installed - line.standing for line in plan.lines if line.id == part)


def said(plan, code):
    return " ".join(finding.message for finding in plan.findings if finding.code == code)


def ends(links, when=""):
    return set(zip(*(links[when + name] for name in ("a_device", "a_port", "b_device", "b_port")), strict=True))


def replayed(before, moves):
    """Row by row: no port is ever used twice."""
    live = ends(before)
    ports = {port for link in live for port in (link[:2], link[2:])}
    for row in moves.itertuples():
        if row.action != "add":
            live.remove(old := (row.before_a_device, row.before_a_port, row.before_b_device, row.before_b_port))
            ports -= {old[:2], old[2:]}
        if row.action != "remove":
            live.add(new := (row.after_a_device, row.after_a_port, row.after_b_device, row.after_b_port))
            assert ports.isdisjoint([new[:2], new[2:]])
            ports |= {new[:2], new[2:]}
    return live


@pytest.mark.parametrize("as_a_dump", [False, True])
def test_doubling_1024_gpus_adds_48_switches_and_moves_512_links(saved, as_a_dump):
    plan = extended(2048, saved(standing(1024), as_a_dump), media=["multimode"])
    assert counts(plan) == (64, 32, 0)
    assert (installed(plan, "switches"), bought(plan, "qm9700"), ordered(plan)["qm9700"]) == (96, 48, 49)
    assert (bought(plan, "mma4z00-ns"), bought(plan, "move-link"), bought(plan, "install-switch")) == (48 * 32, 512, 48)
    moves = moves_of(Inventory(plan))
    assert moves.action.value_counts().to_dict() == {"add": 2048, "move": 512}
    assert moves[moves.action == "move"].groupby("step").size().tolist() == [32] * 16
    assert moves.bandwidth_left.min() == round(31 / 32, 4)
    # The plan's 5 m fibres do not reach the next row. Those of a dump are taken to reach, and that is said.
    assert plan.design.extension.links_recabled == (0 if as_a_dump else 512)
    assert ("20 m long" in said(plan, "standing-assumed")) == as_a_dump


@pytest.mark.slow
def test_twin_cables_must_all_go_when_each_leaf_must_reach_twice_the_spines(saved):
    dump = saved(standing(256), as_a_dump=True)
    few = extended(512, {"files": dump, "cables": {"leaf_spine": "acc"}})
    assert (few.design.extension.links_moved, few.design.extension.links_recabled) == (128, 128)
    plan = extended(2048, {"files": saved(standing(1024), True), "cables": {"leaf_spine": "acc"}}, media=["multimode"])
    assert (plan.design.extension.links_moved, plan.design.extension.links_recabled) == (512, 1024)
    assert bought(plan, "mma4z00-ns") == 48 * 32 + 1024
    assert not installed(plan, "cables", kind="acc")


@pytest.mark.parametrize(("pin", "spines", "moved"), [(None, 12, 160), (16, 16, 256)])
def test_512_to_768_gpus(saved, pin, spines, moved):
    plan = extended(768, saved(standing(512), as_a_dump=True), spines_per_pod=pin)
    assert (*counts(plan), plan.design.extension.links_moved) == (24, spines, 0, moved)
    assert bool(said(plan, "wiring-uneven")) == (pin is None)
    # With 16 spines, the old ones free 64 modules for the new.
    assert bought(plan, "mma4z00-ns") + 24 * 32 == installed(plan, "modules", id="mma4z00-ns")


@pytest.mark.slow
def test_2048_to_4096_gpus_adds_a_tier(saved):
    plan = extended(4096, saved(standing(2048), as_a_dump=True))
    assert (*counts(plan), bought(plan, "qm9700"), plan.design.extension.links_moved) == (128, 128, 64, 224, 1024)
    added = moves_of(Inventory(plan)).query("action == 'add'").stage.value_counts().to_dict()
    assert added == {"node_leaf": 2048, "leaf_spine": 2048, "spine_core": 4096}
    assert not said(plan, "outage-needed")


@pytest.mark.slow
def test_spines_with_two_links_to_each_leaf_get_whole_cages_for_their_uplinks(saved):
    plan = extended(3072, saved(standing(1024), as_a_dump=True), media=["multimode"])
    assert (*counts(plan), plan.design.extension.links_moved) == (96, 96, 48, 512 + 256)
    assert moves_of(Inventory(plan)).bandwidth_left.min() > 0.9


@pytest.mark.slow
def test_modules_that_can_no_longer_be_matched_are_replaced_where_their_lanes_are_needed(saved):
    plan = extended(2048, saved(standing(1024)), media=["single-mode"])
    assert (plan.design.extension.links_moved, plan.design.extension.links_recabled) == (512, 1024)


def test_a_saved_plan_brings_its_routes(saved):
    far = solve(scenario(256, site={"route": {"leaf_spine": 40}}, nodes_per_group=32, **QM9700))
    assert set(link_table(extended(320, saved(far))).query("stage == 'leaf_spine'").length_m) == {50}


def test_a_dump_with_a_whole_inventory_is_extended_as_its_plan_is(saved, tmp_path):
    link_table(standing(256)).to_csv(tmp_path / "cables.csv", index=False)
    told = extended(
        384, {"files": [saved(standing(256), True), str(tmp_path / "cables.csv")], "cables": {"leaf_spine": "acc"}}
    )
    assert told.totals == extended(384, saved(standing(256))).totals
    assert "standing.cables.leaf_spine has no effect" in said(told, "standing-assumed")


def test_links_that_share_a_label_are_assumed_to_share_a_cable(tmp_path):
    first = solve(scenario(256, "dgx-h100", switches=["sn5610"]))
    links = link_table(first)
    assert links.cable_label.duplicated().any()
    links.drop(columns=["cable", "length_m"]).to_csv(tmp_path / "cables.csv", index=False)
    plan = solve(changed(scenario(512, "dgx-h100"), {"standing": str(tmp_path / "cables.csv")}))
    assert plan.status == "optimal"


def test_new_leaves_may_have_as_many_rails_as_those_that_stand(saved):
    path = saved(standing(128, rails_per_leaf=2, rail_optimized=False))
    plan = extended(192, path, objective="switches", rail_optimized=True)
    assert plan.design.leaves == 4 + 4


def test_free_ports_are_filled_before_anything_is_bought(saved):
    plan = extended(512, saved(standing(400, nodes_per_group=32)))
    assert (plan.design.blocks[0].filled_nodes, bought(plan, "qm9700"), plan.design.extension.links_moved) == (14, 0, 0)
    assert plan.totals.systems_price == 14 * plan.parts.systems["dgx-h100"].price_usd


def without(dump, unwanted):
    return type(dump)(dump.format, dump.devices, [link for link in dump.links if not unwanted(link)])


def test_a_missing_uplink_is_bought_and_a_missing_host_link_keeps_its_port(saved):
    dump = as_dump(standing(400, nodes_per_group=32))
    gone = {("leaf01", "p32s1"), ("gpu50 p1s1", "p1s1")}
    plan = extended(512, saved(without(dump, lambda link: link.a[:2] in gone), as_a_dump=True))
    links = link_table(plan)
    assert (links.a_device == "leaf01").sum() == 32
    assert (links.b_device == "leaf09").sum() == 31
    assert "gpu50" in said(plan, "standing-flawed")


def test_an_inventory_says_which_cables_do_not_reach(saved, tmp_path):
    links = link_table(standing(256))
    short = links[(links.stage == "leaf_spine") & (links.a_device == "leaf01")].assign(cable="mfp7e10-3m", length_m=3)
    short.to_csv(tmp_path / "cables.csv", index=False)
    plan = extended(512, [saved(standing(256), as_a_dump=True), str(tmp_path / "cables.csv")], media=["multimode"])
    moves = moves_of(Inventory(plan)).query("action == 'move' and before_cable != after_cable")
    assert (len(moves), set(moves.before_a_device)) == (16, {"leaf01"})


def test_a_link_within_a_tier_is_too_irregular_and_a_second_fabric_is_priced(saved):
    dump = as_dump(standing(400, nodes_per_group=32))
    across = DumpLink(DumpEnd("leaf09", "p14s1"), DumpEnd("leaf10", "p14s1"), 400)
    plan = extended(800, saved(type(dump)(dump.format, dump.devices, [*dump.links, across]), as_a_dump=True))
    assert plan.status == "infeasible"
    assert "too irregular" in plan.reasons[0]
    assert "leaf09 port 27 to leaf10 port 27" in plan.reasons[0]
    assert "A second fabric beside the first would have a capex of" in plan.reasons[1]


def test_a_pin_that_stands_in_the_way_is_named(saved):
    assert "(fabric.spines_per_pod)" in extended(512, saved(standing(256)), spines_per_pod=4).reasons[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cluster.gpus": 256}, "has 32 nodes already, with 256 GPUs as dgx-h100"),
        ({"cluster.system": "dgx-b200"}, "has nodes of dgx-h100, which the cluster lacks"),
        ({"cluster.gpus": 2_000_008}, "2,000,000"),
        ({"standing.cables.leaf_spine": "fibre"}, "standing.cables.leaf_spine: the catalog has no cable"),
        ({"standing.files": None, "standing.switch": "qm9700"}, "needs files"),
        ({"cluster.blocks": [{"system": "dgx-h100", "gpus": 8}]}, "but the blocks hold 8"),
    ],
)
def test_what_cannot_be_extended_is_refused(saved, changes, message):
    with pytest.raises(InputError, match=message):
        solve(changed(scenario(512, standing=saved(standing(256))), changes))


def test_quotes_and_owned_parts_serve_only_the_difference(saved):
    asked = scenario(512, standing=saved(standing(256)), purchasing={"owned": {"qm9700": 5}}, **QM9700)
    plan = solve(asked, offers=[offer("qm9700", "X", 20_000)])
    (line,) = (line for line in plan.lines if line.id == "qm9700")
    assert (line.installed, line.standing, line.owned, line.ordered, line.total_price) == (24, 12, 17, 7, 140_000)


def of_blocks(*blocks, **keys):
    return changed(
        scenario(8, **keys), {"cluster": {"blocks": [{"system": system, "gpus": gpus} for system, gpus in blocks]}}
    )


def test_each_block_has_its_own_leaves_under_shared_spines(saved):
    plan = solve(of_blocks(("dgx-h100", 256), ("dgx-b200", 512), **QM9700))
    links = link_table(plan)
    assert counts(plan) == (24, 12, 0)
    assert links[links.stage == "node_leaf"].groupby("b_device").a_model.nunique().max() == 1
    assert set(links[links.stage == "leaf_spine"].groupby("a_device").b_device.nunique()) == {12}
    assert "missing-links" not in {
        each.code
        for each in planner.survey(saved(solve(of_blocks(("dgx-h100", 256), ("dgx-b200", 160), **QM9700)))).findings
    }
    assert plan.totals.node_power_w == pytest.approx(32 * 10_200 + 64 * 14_300)
    assert solve(of_blocks(("dgx-h100", 256), **QM9700)).totals == solve(scenario(256, **QM9700)).totals


@pytest.mark.slow
def test_xdr_nodes_join_ndr_spines_only_through_a_switch_that_is_known_to(saved):
    both = of_blocks(("dgx-h100", 256), ("dgx-b300", 96), standing=saved(standing(256)))
    plan = solve(both)
    assert plan.design.blocks[1].leaf == "q3200-ra"
    assert "one flow between leaves runs at 400G" in said(plan, "uplinks-slower")
    assert solve(changed(both, {"fabric.leaf_switch": "q3400-ra"})).status == "infeasible"


def test_the_command_shows_before_and_after_and_exports_the_work(cli, tmp_path):
    (tmp_path / "site").mkdir()
    write_ibnetdiscover(standing(256), tmp_path / "site" / "fabric.txt")
    (tmp_path / "site" / "next.yaml").write_text(
        "cluster: {gpus: 384, system: dgx-h100}\nstanding: fabric.txt\nfabric: {switches: qm9700}"
    )
    code, printed, _ = cli("plan", "site/next.yaml", "--out", "next")
    assert code == 0
    assert all(words in printed for words in ("to extend the network from", "A second fabric", "per new GPU"))
    page = (tmp_path / "next" / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Before and after", "No link moved"))
    assert ["Leaves", 8, 16, 8] in [list(row[:4]) for row in values(tmp_path / "next" / "plan.xlsx")["Topology"].values]
    for kind in ("moves", "links", "labels", "pull-list", "slurm", "dot", "netbox", "p2p", "rfq"):
        out = kind + {"p2p": ".xlsx", "rfq": ".xlsx"}.get(kind, ".csv")
        assert cli("export", "next/plan.json", "--format", kind, "--out", out)[0] == 0
    moves, labels = pd.read_csv("moves.csv"), pd.read_csv("labels.csv")
    assert set(labels.cable_label) == set(moves.after_cable_label)
    assert "Nodes=gpu[01-32]" in (tmp_path / "slurm.csv").read_text()


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.slow(but=["0", "1", "2", "3"])
def test_a_plan_is_surveyed_extended_and_replayed(seed, saved):
    rng = Random(seed)
    system, first = rng.choice(["dgx-h100", "hgx-h100", "gb200-nvl72", "pcie-4gpu"]), rng.randint(150, 500)
    keys = {
        "switches": [rng.choice(["qm9700", "qm9790"])],
        "rail_optimized": rng.random() < 0.7,
        "manager": rng.random() < 0.3,
    }
    keys |= {"max_oversubscription": rng.choice([1, 1, 2]), "media": rng.choice([OPTICAL, [*OPTICAL, "dac", "acc"]])}
    tall = {"tiers": 3, "nodes_per_group": 18, "groups_per_pod": 1} if rng.random() < 0.25 else {}
    before = solve(scenario(first, system, **keys | tall))
    survey = planner.survey(path := saved(before, as_a_dump=True))
    assert (survey.leaves, survey.spines, survey.cores) == counts(before)

    path = path if rng.random() < 0.5 else saved(before)
    nics = {"nics_per_node": before.design.nics_per_node}
    after = solve(scenario(before.design.gpus + rng.randint(1, 600), system, standing=path, cluster=nics, **keys))
    inventory, extension = Inventory(after), after.design.extension
    old, moves = pd.concat(inventory.earlier.links()), moves_of(inventory)
    assert len(old) == len(link_table(before))
    assert replayed(old, moves) == ends(link_table(after))
    assert (moves.action != "add").sum() == bought(after, "move-link") >= extension.links_moved
    assert moves.bandwidth_left.min() > 0
    again = planner.survey(saved(after, as_a_dump=True))
    assert (again.leaves, again.spines, again.cores) == counts(after)


def growing(*gpus, system="dgx-h100", **keys):
    phases = [{"gpus": count, "year": year} for year, count in enumerate(gpus)]
    return scenario(
        gpus[-1], system, cluster={"phases": phases, "move_cables": True}, finance={"discount_rate": "30%"}, **keys
    )


@pytest.mark.parametrize(
    "wanted",
    [
        growing(256, 512, 1024, media=["multimode"], **QM9700),
        growing(256, 1024, system="dgx-b300", switches=["sn5610"], planes=2, networks=["storage", "management"]),
        growing(40, 104, 200, 400, rail_optimized=False, media=OPTICAL, **QM9700),
        changed(
            growing(128, 512, site={"cabling": {"node_leaf": "structured"}}, **QM9700), {"cluster.move_cables": False}
        ),
    ],
)
@pytest.mark.slow(but=["wanted0"])
def test_ports_and_labels_stay_from_phase_to_phase_unless_they_are_moved(wanted):
    plan = solve(wanted)
    for phase in range(2, len(wanted.cluster.phases) + 1):
        before, after = (pd.concat(Inventory(plan, each).links()) for each in (phase - 1, phase))
        priced = sum(line.installed for line in plan.lines if (line.id, line.phase) == ("move-link", phase))
        facts = [name for name in after if name.endswith(("_label", "_device", "_port", "_leg"))]
        assert len(set(before[facts].itertuples(index=False)) - set(after[facts].itertuples(index=False))) == priced
        moves = moves_of(Inventory(plan, phase))
        assert Counter(moves.action) == Counter(move=priced, add=len(after) - len(before))
        assert replayed(before, moves) == ends(after)
    assert bought(plan, "move-link") or not wanted.cluster.move_cables


@pytest.mark.parametrize("as_a_dump", [False, True])
def test_a_full_switch_gives_half_its_nodes_to_a_new_leaf(saved, as_a_dump):
    full = standing(64)
    assert counts(full) == (1, 0, 0)
    plan = extended(72, saved(full, as_a_dump))
    assert (*counts(plan), plan.design.extension.links_moved, plan.design.delivered.taper) == (3, 2, 0, 32, 1)
    assert "4 hosts must move" in said(plan, "outage-needed")


def test_a_full_switch_has_no_alternative_that_moves_nothing_but_a_second_fabric(saved):
    rivals = {
        alternative.kind: alternative
        for alternative in planner.plan(scenario(72, standing=saved(standing(64)), **QM9700)).rivals
    }
    assert rivals["moves"].capex is None and "is full" in rivals["moves"].note
    assert rivals["apart"].capex is not None
