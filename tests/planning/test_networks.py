"""The other networks, and several sites."""

import pandas as pd
import pytest

from planner.errors import InputError, VerificationError
from planner.inputs.scenario.file import changed
from planner.results.accounts import account_of
from planner.results.inventory import Inventory
from planner.results.plan import designs_of
from planner.results.wiring import added_latency_us
from planner.verifier import verify
from tests.support import example, link_table, offer, scenario, solve


def by_fabric(plan):
    accounts = {design.name: account_of(plan).having("fabric", design.name) for design in designs_of(plan)}
    figures = [(own.capex, own.watts, own.tco) for own in accounts.values()]
    return pd.DataFrame(figures, index=list(accounts), columns=["capex", "watts", "tco"])


@pytest.fixture(scope="module")
def plan():
    return solve(example("1024-all-networks"))


def test_each_network_has_its_own_ports_speed_and_redundancy(plan):
    links = link_table(plan).query("stage == 'node_leaf' and a_device == 'gpu001'")
    found = {name: (len(own), own.gbps.max(), own.b_device.nunique()) for name, own in links.groupby("network")}
    assert found == {"back-end": (8, 400, 8), "front-end": (2, 200, 2), "storage": (2, 400, 2), "management": (1, 1, 1)}
    assert links.a_port.is_unique and links.a_rack.nunique() == 1
    assert Inventory(plan).devices.role.value_counts()[["node", "host"]].tolist() == [128, 16]


def test_the_back_end_is_as_it_would_be_alone_and_the_fabrics_add_up(plan):
    sums = by_fabric(plan)
    assert sums.tco["Back end"] == pytest.approx(solve(scenario(1024, "hgx-b200")).totals.tco, abs=0.01)
    assert sums.sum().tolist() == pytest.approx(
        [plan.totals.capex, plan.totals.network_power_w, plan.totals.tco], abs=0.01
    )


def test_one_budget_covers_all_fabrics(plan):
    tight = solve(changed(plan.scenario, {"limits.network_power": 61}))
    assert tight.totals.network_power_w <= 61_000 < plan.totals.network_power_w
    assert (by_fabric(tight).watts < by_fabric(plan).watts).sum() >= 2
    assert "the least network power is 60" in solve(changed(plan.scenario, {"limits.network_power": 58})).reasons[0]


def test_fabrics_draw_on_one_stock():
    wanted = scenario(
        256, switches=["sn5600"], networks={"storage": {"switches": ["sn5600"]}}, purchasing={"owned": {"sn5600": 2}}
    )
    lines = solve(wanted, offers=[offer("sn5600", "A", 100, stock=3), offer("sn5600", "B", 50_000)]).lines
    switches = [line for line in lines if line.id == "sn5600"]
    assert len({line.fabric for line in switches}) == 2
    assert (sum(line.owned for line in switches), sum(line.ordered for line in switches if line.supplier == "A")) == (
        2,
        3,
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"technologies": ["plain-ethernet"]}, "cannot be the back end: Plain Ethernet has no RDMA"),
        ({"leaf_switch": "sn2201"}, "'sn2201' cannot be the back end"),
        ({"networks": ["storge"]}, "no network 'storge'; did you mean 'storage'"),
        ({"networks": {"storage": {"speed": "25G"}}}, "networks.storage: none of .* has 25G ports"),
        ({"networks": {"storage": {"ports_per_node": 3, "redundancy": 2}}}, "3 ports do not share out over 2 planes"),
    ],
)
def test_a_network_that_cannot_be_is_refused_with_the_reason(keys, message):
    with pytest.raises(InputError, match=message):
        solve(scenario(64, **keys))


def test_a_setting_keeps_the_other_listed_networks():
    wanted = changed(scenario(64, networks=["storage", "management"]), {"networks.storage.speed": "100G"})
    assert [design.switches["leaf"].port_gbps for design in designs_of(solve(wanted))] == [400, 100, 1]


def on_sites(distance, *sites, **across):
    sites = sites or [{"name": "A", "gpus": 256}, {"name": "B", "gpus": 256}]
    across = {"distance": distance, "bandwidth_per_gpu": 50} | across
    return scenario(
        sum(site["gpus"] for site in sites), switches=["celestica-ds5000"], sites=sites, scale_across=across
    )


@pytest.mark.parametrize(
    ("distance", "optic", "leased"), [("300 m", "DR", False), ("1500 m", "FR", False), ("60 km", "ZR", True)]
)
def test_optics_between_sites_follow_the_distance(distance, optic, leased):
    plan = solve(on_sites(distance))
    links = plan.design.site_links
    assert (plan.parts.modules[links.module].optic, links.leased) == (optic, leased)


def test_leased_fibre_and_latency_by_hand():
    plan = solve(on_sites("60 km"))
    bought = {(line.fabric[0], line.id): line.installed for line in plan.lines}
    # 256 x 50G is 16 links of 800G, which share one fibre pair.
    assert [bought[site, part] for site in "AB" for part in ("g800-osfp-zr", "dwdm-terminal")] == [16, 1, 16, 1]
    assert plan.totals.yearly.leases == 60 * 1200
    assert added_latency_us(plan) == pytest.approx(60_100 * 0.005)


def test_links_between_sites_take_ports_of_their_own():
    plan = solve(on_sites("300 m", {"name": "A", "gpus": 512}, {"name": "B", "gpus": 64}, {"name": "C", "gpus": 128}))
    links = link_table(plan)
    ends = [*zip(links.a_device, links.a_port, strict=True), *zip(links.b_device, links.b_port, strict=True)]
    across = links.query("stage == 'site_site'")
    assert len(set(ends)) == len(ends)
    for site, gpus in (("a-", 512), ("b-", 64), ("c-", 128)):
        assert (
            across[across.a_device.str.startswith(site) | across.b_device.str.startswith(site)].gbps.sum() >= 50 * gpus
        )
    for change, fault in (
        ({"bandwidth_per_gpu": 400}, "give less than"),
        ({"distance": 900}, "shorter than their distance"),
    ):
        asked = changed(plan.scenario, {f"scale_across.{key}": value for key, value in change.items()})
        with pytest.raises(VerificationError, match=fault):
            verify(plan.model_copy(update={"scenario": asked}))


def test_each_site_keeps_to_its_own_power():
    def with_power(kilowatts):
        return solve(on_sites("300 m", {"name": "A", "gpus": 1024, "power": kilowatts}, {"name": "B", "gpus": 1024}))

    watts = by_fabric(with_power(None)).watts
    site_kw = (128 * 10.2 + watts.iloc[0] / 1000) * 1.3
    limited = by_fabric(with_power(site_kw - 0.1)).watts
    assert limited.iloc[0] < watts.iloc[0] - 100 / 1.3
    assert with_power(425).reasons[0].startswith("The power of A is 425.0 kW, but the least power of that site is")


def test_sites_too_far_apart_name_the_reach():
    assert "the farthest that the allowed optics reach is 119,900 m" in solve(on_sites("200 km")).reasons[0]


def test_sites_without_a_count_share_the_gpus_by_power():
    assert [design.gpus for design in designs_of(solve(example("4096-two-sites")))] == [2560, 1536]


@pytest.mark.parametrize(
    "terms",
    [{"price": {262: 1200}}, {"price": {1: 1600, 270: 1200}}, {"price": {1: 1400, 101: 1000}, "incremental": True}],
)
def test_sites_reach_a_price_break_together(terms):
    sites = [{"name": "A", "gpus": 128}, {"name": "B", "gpus": 128}]
    wanted = changed(on_sites("300 m", *sites), {"cluster.system": "hgx-h100"})
    lines = solve(wanted, offers=[offer("cx7-400-osfp", "S", **terms)]).lines
    spend = sum(line.total_price for line in lines if line.supplier)
    assert spend == pytest.approx(100 * 1400 + 162 * 1000 if "incremental" in terms else max(terms["price"]) * 1200)


def test_scheduled_spines_cannot_join_sites():
    wanted = changed(on_sites("300 m"), {"fabric.switches": [], "fabric.technologies": ["ethernet-scheduled"]})
    assert any("its ports carry only its own fabric's cells" in reason for reason in solve(wanted).reasons)


def test_a_site_with_little_power_gets_what_fits():
    sites = [{"name": "A", "power": 200}, {"name": "B"}]
    plan = solve(scenario(256, "hgx-b200", sites=sites, scale_across={"distance": 300, "bandwidth_per_gpu": 25}))
    assert [design.gpus for design in designs_of(plan)] == [72, 184]
