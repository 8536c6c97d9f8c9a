"""Extensions of a plan with several sites, and several systems at several sites."""

import numpy as np
import pytest

import planner
from planner.errors import InputError, VerificationError
from planner.inputs.scenario.defaults import resolve
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Scenario
from planner.planning.existing import with_earlier_purchase
from planner.planning.limits import problem_of
from planner.planning.saved import load_verified
from planner.reporting.content.audit import designs
from planner.reporting.content.extension import work
from planner.reporting.content.narrative import headline
from planner.reporting.content.plan_decision import network_in_words
from planner.reporting.exports.slurm import write_slurm
from planner.results.plan import back_ends_of
from planner.verifier import verify
from planner.wiring.inventory import Inventory
from planner.wiring.moves import moves_of
from tests.dumps import write_ibnetdiscover
from tests.families.test_extension_search import every_design
from tests.planning.test_extension import ends, replayed
from tests.support import edited, link_table, scenario, solve

QM9700 = {"switches": ["qm9700"], "media": ["multimode", "single-mode"], "manager": False}
NEAR = {"distance": 400, "bandwidth_per_gpu": 25}
NORTH, SOUTH = {"name": "North", "gpus": 128}, {"name": "South", "gpus": 256}


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    def saved(plan):
        assert plan.design, plan.reasons
        (path := tmp_path_factory.mktemp("plans") / "plan.json").write_text(plan.to_json())
        return str(path)

    return saved


def on_sites(*sites, across=NEAR, catalog=None, **keys):
    gpus = sum(site["gpus"] for site in sites)
    return solve(scenario(gpus, sites=sites, scale_across=across, **QM9700 | keys), catalog)


def extension(path, *sites, cluster=None, fabric=QM9700, **keys):
    return Scenario(cluster=cluster or {}, sites=sites, standing=path, fabric=fabric, **keys)


def between_sites(plan):
    return link_table(plan).query("stage == 'site_site'")


def sizes(plan):
    return {design.site: design.gpus for design in back_ends_of(plan)}


def assert_it_extends(before, plan):
    """Nothing is renamed or moved to another rack, the links between sites stay, and the moves lead to the plan."""
    assert plan.design, plan.reasons
    old, new = link_table(before), link_table(plan)
    assert replayed(old, moves_of(Inventory(plan))) == ends(new)
    assert Inventory(before).devices["rack"].to_dict().items() <= Inventory(plan).devices["rack"].to_dict().items()
    kept = ["cable_label", "a_device", "a_port", "b_device", "b_port"]
    assert len(between_sites(before).merge(between_sites(plan), on=kept)) == len(between_sites(before))


@pytest.fixture(scope="module")
def first():
    return on_sites(NORTH, SOUTH, networks=["management"])


@pytest.fixture(scope="module")
def path(first, save):
    return save(first)


@pytest.fixture(scope="module")
def grown(path):
    return solve(extension(path, {"name": "north", "gpus": 512}))


def test_one_site_grows_and_the_other_gets_only_its_ends_of_the_new_links(first, grown):
    assert_it_extends(first, grown)
    assert sizes(grown) == {"North": 512, "South": 256}
    # The larger site sets the links: 256 x 25G is 16 of 400G, and 512 x 25G is 32.
    assert (len(between_sites(first)), len(between_sites(grown))) == (16, 32)
    module = grown.design.site_links.module
    (south,) = (line for line in grown.lines if (line.fabric, line.id) == ("South: Back end", module))
    assert (south.installed, south.standing) == (16, 8)
    assert "North grows from 128 to 512 GPUs and South stays at 256 GPUs" in network_in_words(grown)
    assert dict(work(grown).rows)["Between sites"] == "Add 16 links. The 16 that exist stay as they are."


def test_a_site_that_stays_states_the_nics_that_it_was_built_with(save):
    before = on_sites(NORTH, SOUTH, cluster={"system": "hgx-b200"}, switches=["fs-n9600-64od"])
    plan = solve(extension(save(before), NORTH | {"gpus": 256}, fabric={"switches": ["fs-n9600-64od"]}))
    assert back_ends_of(plan)[1].nic == back_ends_of(before)[1].nic == "cx7-400-qsfp112"


def test_only_new_links_between_sites_are_laid(grown, save, tmp_path):
    inventory = Inventory(load_verified(save(grown)))
    assert sum((links["stage"] == "site_site").sum() for links in inventory.links(only_new=True)) == 16
    write_slurm(inventory, tmp_path / "topology.conf")
    assert "Nodes=north-gpu[01-16]" in (text := (tmp_path / "topology.conf").read_text())
    assert text.endswith("SwitchName=sites Switches=north-pod01,south-pod01\n")


@pytest.mark.parametrize(
    ("gpus", "sites", "expected"),
    [
        (448, [], [192, 256]),
        (640, [], [320, 320]),
        (640, [{"name": "South", "gpus": 256}], [384, 256]),
        (448, [{"name": "East"}], [128, 256, 64]),
    ],
)
def test_sites_without_a_count_share_the_gpus_but_none_shrinks(path, gpus, sites, expected):
    asked = extension(path, *sites, cluster={"gpus": gpus, "system": "dgx-h100"})
    inherited, _ = with_earlier_purchase(asked, planner.load_catalog())
    assert [site.gpus for site in inherited.sites] == expected
    assert with_earlier_purchase(inherited, planner.load_catalog())[0] == inherited


def test_a_new_site_joins_with_the_same_optics_and_its_own_networks(grown, save):
    plan = solve(extension(save(grown), {"name": "East", "gpus": 64}))
    assert_it_extends(grown, plan)
    assert sizes(plan) == {"North": 512, "South": 256, "East": 64}
    assert set(between_sites(plan)["b_module"]) == {grown.design.site_links.module}
    managed = link_table(plan).query("network == 'management' and a_device.str.startswith('east-gpu')")
    assert len(managed) == 8 and managed["b_device"].str.startswith("east-management-").all()
    assert "site-new" in {finding.code for finding in plan.findings}


def test_a_new_site_may_be_one_switch_in_each_plane_with_shuffles(save):
    fabric = {"switches": ["sn5600"], "planes": 4}
    before = on_sites(NORTH, SOUTH | {"gpus": 128}, cluster={"system": "hgx-b300"}, **fabric)
    plan = solve(extension(save(before), {"name": "East", "gpus": 128}, fabric=fabric))
    assert_it_extends(before, plan)
    assert [design.leaves + design.spines for design in back_ends_of(plan)] == [4, 4, 4]
    assert (link_table(plan).query("a_device.str.startswith('east-gpu')")["shuffle_label"] != "").all()


@pytest.mark.parametrize("as_a_dump", [False, True])
def test_a_second_site_joins_a_fabric_that_had_none(save, tmp_path, as_a_dump):
    before = solve(scenario(128, **QM9700))
    path = str(write_ibnetdiscover(before, tmp_path / "dump")) if as_a_dump else save(before)
    sites = {"name": "Old", "gpus": 128}, {"name": "New", "gpus": 128}
    plan = solve(extension(path, *sites, cluster={"system": "dgx-h100"}, scale_across=NEAR))
    links = between_sites(plan)
    assert len(links) == 8 and links["b_device"].str.startswith("new-").all()
    assert not links["a_device"].str.startswith("old-").any()
    assert_it_extends(plan, solve(extension(save(plan), {"name": "Old", "gpus": 256})))


def test_a_site_with_a_full_hall_stays_while_another_grows_in_its_own(save):
    south = SOUTH | {"rows": 2, "racks_per_row": 16}
    roomy = on_sites(NORTH | {"rows": 1, "racks_per_row": 12}, south, networks=["management"])
    racks = {
        rack[:2] for each in roomy.fabrics if each.design.site == "North" for rack in each.layout.racks if rack.row >= 0
    }
    full = on_sites(NORTH | {"rows": 1, "racks_per_row": len(racks)}, south, networks=["management"])
    path = save(full)
    plan = solve(extension(path, {"name": "South", "gpus": 320}))
    assert_it_extends(full, plan)
    assert set(Inventory(plan).devices.query("site == 'South'")["rack"].str[:9]) <= {"south-R01", "south-R02"}
    (reason, *_) = solve(extension(path, {"name": "North", "gpus": 160})).reasons
    assert reason.startswith("North: The hall has 0 compute positions and 0 network positions free")


def test_a_network_that_is_added_is_built_only_where_there_are_new_nodes(path, save):
    plan = solve(extension(path, {"name": "South", "gpus": 320}, networks=["front-end"]))
    assert [fabric.design.site for fabric in plan.fabrics if fabric.design.network == "front-end"] == ["South"]
    later = solve(extension(save(plan), {"name": "North", "gpus": 160}))
    assert_it_extends(plan, later)
    hosts = link_table(later).query("network == 'front-end' and a_device.str.contains('gpu')")["a_device"]
    assert hosts.drop_duplicates().str[:5].value_counts().to_dict() == {"south": 8, "north": 4}


def test_only_added_fibre_pairs_are_leased_and_lit(save):
    fabric = {"switches": ["celestica-ds5000"]}
    sites = [{"name": name, "gpus": 256} for name in "AB"]
    before = solve(scenario(512, sites=sites, scale_across={"distance": "60 km", "bandwidth_per_gpu": 50}, **fabric))
    path = save(before)
    # A fibre pair carries 32 wavelengths, of which 16 are in use. 640 x 50G needs 40.
    for gpus, pairs in ((384, 0), (640, 1)):
        plan = solve(extension(path, {"name": "A", "gpus": gpus}, fabric=fabric))
        assert plan.totals.yearly.leases == pairs * 60 * 1200
        terminals = [(line.standing, line.ordered) for line in plan.lines if line.id == "dwdm-terminal"]
        assert terminals == [(1, pairs)] * 2


def test_trunks_of_two_sites_keep_their_labels_and_share_none(save):
    before = on_sites(NORTH, SOUTH, site={"cabling": "structured"})
    plan = solve(extension(save(before), cluster={"gpus": 768}))
    assert_it_extends(before, plan)
    old, new = (link_table(each).query("trunk_label != ''") for each in (before, plan))
    for column in ("trunk_label", "patch_label"):
        assert (new.groupby(column)["a_device"].agg(lambda names: names.str[0].nunique()) == 1).all()
    assert set(zip(old["trunk_label"], old["via_rack"], strict=True)) <= set(
        zip(new["trunk_label"], new["via_rack"], strict=True)
    )


TOY = {"cages": 6, "port_modes": "12x400@100"}
TOY_KEYS = {
    "cluster": {"system": "pcie-4gpu", "nics_per_node": 2},
    "across": {"distance": 400, "bandwidth_per_gpu": 10},
}


@pytest.mark.parametrize(("gpus", "tiers"), [(32, 2), (200, 3)])
def test_links_between_sites_stay_when_a_tier_is_added_and_the_bounds_hold(save, gpus, tiers):
    catalog = edited(qm9700=TOY)
    before = on_sites(
        {"name": "A", "gpus": 8 if tiers == 2 else 48}, {"name": "B", "gpus": 48}, catalog=catalog, **TOY_KEYS
    )
    asked = extension(
        save(before), {"name": "A", "gpus": gpus}, cluster=TOY_KEYS["cluster"], fabric=QM9700 | {"tiers": None}
    )
    plan = solve(asked, catalog)
    assert_it_extends(before, plan)
    assert (before.design.tiers, plan.design.tiers) == (tiers - 1, tiers)
    assert "site-links-below-top" in {finding.code for finding in plan.findings}

    problem = problem_of(resolve(with_earlier_purchase(asked, catalog)[0], catalog), catalog)
    least = 0.0
    for space in problem.spaces:
        designs = [each for root in space.roots for each in every_design(root)]
        assert all((np.max(bounds, axis=0) <= candidate.least + 0.01).all() for candidate, bounds in designs)
        least += min(candidate.least[problem.objective] for candidate, _ in designs)
    # The sites share their spares' rounding and nothing else.
    assert least <= plan.solver.objective <= 1.02 * least


def test_full_spines_get_another_for_the_links_between_sites(save):
    before = solve(scenario(256, **QM9700))
    sites = {"name": "Old", "gpus": 256}, {"name": "New", "gpus": 64}
    plan = solve(extension(save(before), *sites, scale_across=NEAR))
    assert (before.design.spines, plan.design.spines) == (4, 5)
    assert plan.design.work.links_moved


def blocks(*listed):
    return {"blocks": [{"system": system, "gpus": gpus, "site": site} for system, gpus, site in listed]}


def test_each_site_has_its_own_systems_and_one_may_gain_another(save):
    cluster = blocks(("dgx-h100", 64, "North"), ("dgx-b200", 64, "North"), ("dgx-b200", 128, "South"))
    before = solve(
        Scenario(cluster=cluster, sites=[{"name": "North"}, {"name": "South"}], scale_across=NEAR, fabric=QM9700)
    )
    plan = solve(extension(save(before), cluster=blocks(("dgx-b200", 128, "South"), ("dgx-h100", 64, "South"))))
    assert_it_extends(before, plan)
    nodes = Inventory(plan).devices.query("role == 'node'").groupby(["site", "model"]).size()
    assert nodes.tolist() == [8, 8, 16, 8]
    assert plan.totals.systems_price == 8 * plan.parts.systems["dgx-h100"].price_usd


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"cluster": {"gpus": 384}}, "the sites have 384 GPUs already"),
        ({"sites": [NORTH | {"gpus": 512}, SOUTH | {"gpus": 64}]}, "South: has 32 nodes already"),
        ({"cluster": {"gpus": 600}, "sites": [NORTH | {"gpus": 512}]}, "they hold 768 GPUs, but cluster.gpus is 600"),
        ({"cluster": {"gpus": 512}, "scale_across": {"distance": 900}}, "were built with 400 m"),
        ({"cluster": {"gpus": 512}, "site": {"rows": 9, "racks_per_row": 9}}, "cannot share one hall"),
        ({"cluster": blocks(("dgx-b200", 64, "West"))}, "give one of North, South"),
        ({"sites": [NORTH | {"gpus": 512, "rows": 9, "racks_per_row": 9}]}, "does not place it in your hall at North"),
    ],
)
def test_what_contradicts_the_saved_sites_is_refused(path, keys, cause):
    with pytest.raises(InputError, match=cause):
        solve(Scenario(**{"cluster": {}} | keys, standing=path))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"cluster": blocks(("dgx-h100", 64, None), ("dgx-b200", 64, "B"))}, "for dgx-h100, give one of A, B"),
        ({"cluster": blocks(("dgx-h100", 64, "B"), ("dgx-b200", 64, "B"))}, "none of cluster.blocks is at A"),
        ({"sites": [{"name": "A", "gpus": 32}, {"name": "B"}]}, "its blocks hold 64"),
        ({"sites": None}, "none, as there are no sites"),
    ],
)
def test_blocks_must_match_the_sites(changes, cause):
    cluster = blocks(("dgx-h100", 64, "A"), ("dgx-h100", 64, "B"))
    with pytest.raises(InputError, match=cause):
        changed(Scenario(cluster=cluster, sites=[{"name": "A"}, {"name": "B"}], scale_across=NEAR), changes)


def test_a_site_that_cannot_have_the_existing_optics_is_named(path):
    plan = solve(extension(path, {"name": "North", "gpus": 512}, fabric=QM9700 | {"media": ["multimode"]}))
    assert plan.reasons[0].startswith("North: New links between the sites must be like the existing ones: 400G")


def test_the_alternatives_cover_every_site_that_grows(path):
    plan = planner.plan(extension(path, NORTH | {"gpus": 256}, SOUTH | {"gpus": 264}))
    rivals = {rival.kind: rival for rival in plan.rivals}
    assert rivals["rails"].capex < plan.totals.capex
    assert rivals["apart"].ordered["qm9700"] >= 3 and "no links to other sites" in rivals["apart"].note


def test_several_sites_are_not_sized(path):
    with pytest.raises(InputError, match="plan the extension with a count for each"):
        planner.size(Scenario(cluster={"gpus": 8}, standing=path), site_power=5000)


def with_site_ends(plan, change, sites=(0,)):
    fabrics = list(plan.fabrics)
    for site in sites:
        layout = fabrics[site].layout
        site_ends = tuple(change(list(layout.registry.site_ends), layout.registry))
        layout = layout.model_copy(update={"registry": layout.registry.model_copy(update={"site_ends": site_ends})})
        fabrics[site] = fabrics[site].model_copy(update={"layout": layout})
    return plan.model_copy(update={"layout": fabrics[0].layout, "other_fabrics": tuple(fabrics[1:])})


def last_changed(**fields):
    return lambda ends, listed: [
        *ends[:-1],
        ends[-1]._replace(**{name: value(ends, listed) for name, value in fields.items()}),
    ]


def uplink(listed):
    return next(link for link in listed.put_in if link.stage == "leaf_spine")


@pytest.mark.parametrize(
    ("change", "sites", "fault"),
    [
        (lambda ends, _: ends[:-2], (0,), "do not list the same links"),
        (lambda ends, _: ends[:-2], (0, 1), "give less than scale_across"),
        (lambda ends, _: ends[:-2], (0, 1), "not those that the design states"),
        (last_changed(device=lambda _, listed: uplink(listed).a_device), (0,), "not on the top tier"),
        (
            last_changed(
                device=lambda _, listed: uplink(listed).b_device, cage=lambda _, listed: uplink(listed).b_cage
            ),
            (0,),
            "too few free cages",
        ),
        (
            last_changed(device=lambda ends, _: ends[1].device, cage=lambda ends, _: ends[1].cage),
            (0,),
            "too few free cages",
        ),
        (last_changed(cage=lambda *_: 33), (0,), "too few free cages"),
        (last_changed(plane=lambda *_: 1), (0, 1), "on a switch of another plane"),
        (last_changed(label=lambda ends, _: ends[0].label), (0, 1), "have one label"),
        (lambda ends, _: [end._replace(is_new=True) for end in ends], (0, 1), "which is not what is installed"),
        (
            lambda ends, _: [ends[1]._replace(label=ends[0].label), ends[0]._replace(label=ends[1].label), *ends[2:]],
            (0,),
            "is not kept as the saved plan has it",
        ),
    ],
)
def test_the_verifier_finds_a_fault_in_the_links_between_sites(grown, change, sites, fault):
    with pytest.raises(VerificationError, match=fault):
        verify(with_site_ends(grown, change, sites), catalog=planner.load_catalog())


@pytest.mark.parametrize("name", ["first", "grown"])
def test_a_change_with_the_same_inputs_keeps_the_cable_between_the_sites(name, save, request):
    approved = request.getfixturevalue(name)
    same = solve(changed(approved.scenario, {"baseline": save(approved)}))
    assert not same.change.lines
    assert "baseline-departure" not in {finding.code for finding in same.findings}


def test_a_change_may_give_a_site_the_nics_that_another_site_was_approved(save):
    path = save(on_sites(NORTH, SOUTH, system="hgx-h200"))
    north = {"name": "North", "gpus": 136}
    approved = solve(extension(path, north))
    change = solve(extension(path, north, {"name": "South", "gpus": 264}, baseline=save(approved)))
    nics = {design.node_sets[0].nic for design in back_ends_of(change)}
    assert nics == {approved.design.nic}
    assert not any(approved.design.nic in finding.message for finding in change.findings if "baseline" in finding.code)


def test_the_headline_describes_a_site_that_grows(path):
    assert "At South:" in headline(solve(extension(path, {"name": "South", "gpus": 264})))


def test_an_audit_describes_every_site(path, grown, tmp_path):
    bom = tmp_path / "bom.csv"
    parts = (line for line in grown.lines if line.ordered and line.is_part and line.id not in grown.parts.services)
    bom.write_text("Catalog ID,Quantity\n" + "".join(f"{line.id},{line.ordered}\n" for line in parts))
    audit = planner.audit(bom, extension(path, {"name": "North", "gpus": 512}))
    facts = dict(designs(audit).rows)
    assert audit.verdict == "buildable"
    assert facts["Existing"].startswith("384 GPUs.")
    assert {"At North", "At South"} <= facts.keys()
