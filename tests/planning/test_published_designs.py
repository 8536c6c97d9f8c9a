import csv
from pathlib import Path

import pytest

import planner
from tests.support import OPTICAL, counts, fewest_switches, installed, scenario, solve

with (Path(__file__).parents[1] / "data" / "published_designs.csv").open() as file:
    DESIGNS = list(csv.DictReader(file))
CATALOG = planner.load_catalog()


@pytest.mark.parametrize("row", DESIGNS, ids=lambda row: row["id"])
def test_published_design(row):
    pins = dict(pin.split("=") for pin in row["pins"].split(";") if pin)
    plan = fewest_switches(row["gpus"], row["switch"], row["system"], **pins)
    assert plan.status == "optimal"
    assert counts(plan) == (int(row["leaves"]), int(row["spines"]), int(row["cores"]))


def test_nvidias_bom_for_127_dgx_h100():
    plan = solve(scenario(127 * 8, switches=["qm9700"], media=OPTICAL, manager=False))
    assert installed(plan, "switches") == 48
    assert installed(plan, "cables", is_fibre=True) == 2040
    assert installed(plan, "modules", form_factor="OSFP-finned", connectors=2) == 1536
    assert installed(plan, "modules", form_factor="OSFP-flat", connectors=2) == 508


@pytest.mark.parametrize("system", CATALOG.systems)
def test_every_system_has_a_plan(system):
    plan = solve(scenario(576, system))
    assert (plan.status, plan.design.gpus) == ("optimal", 576)


@pytest.mark.parametrize("switch", CATALOG.switches.values(), ids=lambda switch: switch.id)
def test_every_switch_makes_a_two_tier_fabric(switch):
    fastest = max(switch.port_modes, key=lambda mode: mode.gbps)
    system, bandwidth = ("vr-nvl72", None) if fastest.lane_gbps == 200 else ("hgx-h100", min(fastest.gbps, 400))
    plan = solve(scenario(288, system, bandwidth, switches=[switch.id], tiers=2))
    assert {tier.model for tier in plan.design.switches.values()} == {switch.id}
