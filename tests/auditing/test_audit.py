"""Audits of bills of materials. Those named after a published design have its quantities; all prices are made up."""

import json
import os
from pathlib import Path
from random import Random

import openpyxl
import pytest

import planner
from planner.auditing.bom import pool_of
from planner.planning.saved import load_verified
from tests import spreadsheets
from tests.spreadsheets import needs_libreoffice, recalculated
from tests.support import ordered, parts_of, scenario, solve

CATALOG = planner.load_catalog()
# 16 leaves and 8 spines for 512 DGX H100 GPUs.
SOUND = {"MQM9700-NS2F": 24, "MMA4Z00-NS": 768, "MMA4Z00-NS-FLT": 256, "MFP7E10-N030": 1024}
FLAGS = "--gpus", "512", "--system", "dgx-h100"


def written(path, units, more=""):
    path.write_text(
        "Part Number,Qty\n" + "".join(f"{number},{count}\n" for number, count in units.items() if count) + more
    )
    return path


@pytest.fixture
def audit(tmp_path):
    def of(units, wanted=None, more=""):
        return planner.audit(written(tmp_path / "bom.csv", units, more), wanted or scenario(512))

    return of


def counted(quantities):
    return {each.id: each.quantity for each in quantities}


def said(result, code):
    return " ".join(each.message for each in result.findings if each.code == code)


def test_the_superpod_list_builds_32_leaves_and_16_spines(audit):
    units = {"920-9B210-00FN-0M0": 48, "980-9I570-00N030": 2040, "980-9I510-00NS00": 1536, "980-9I51A-00NS00": 508}
    result = audit(units, scenario(1016))
    assert (result.verdict, result.missing, result.surplus) == ("buildable", (), ())
    assert (result.design.leaves, result.design.spines) == (32, 16)
    assert said(result, "no-spares") and said(result, "no-manager")
    assert result.best == solve(scenario(1016)).totals


def test_the_basepod_list_has_fibres_for_half_its_links(tmp_path):
    (path := tmp_path / "bom.csv").write_text(
        "Description,Part Number,Qty\nSwitch,MQM9700-NS2F,2\nFibre,MFP7E10-N030,32\nModule,MMA4Z00-NS-FLT,32\n"
        'Module,MMA4Z00-NS,32\n"Copper cable, 2 m",UNKNOWN-2,16\n'
    )
    result = planner.audit(path, scenario(64))
    assert (result.verdict, result.design.leaves, result.design.leaf_leaf_links) == ("incomplete", 2, 32)
    assert counted(result.missing) == {"mfp7e10-30m": 32, "mcp4y10-2m": 16}
    fibre, copper = (each.message for each in result.findings if each.code == "missing")
    assert "32 links have no cable" in fibre and "UNKNOWN-2" not in fibre
    assert "row 6 ('UNKNOWN-2') may be this part" in copper


PADDED = """Part Number,Description,Qty,Unit Price,Amount
MQM9700-NS2F,Switch,22,30000,660000
MQM9700-NS2R,Switch,7,30000,210000
MMA4Z00-NS,Module,1024,1000,1024000
MFP7E10-N030,Fibre,700,200,150000
MMS4X00-NM,Module,40,2900,116000
SVC-1,On-site installation,1,20000,20000
=EVIL(),Thing,1,500,500
"""


def test_every_fault_has_its_line_quantity_and_money(tmp_path):
    (path := tmp_path / "bom.csv").write_text(PADDED)
    result = planner.audit(path, scenario(512))
    assert counted(result.missing) == {"mma4z00-ns-flt": 256, "mfp7e10-30m": 324}
    assert counted(result.surplus) == {"mma4z00-ns": 256, "qm9700": 5, "mms4x00-nm": 40}
    found = {each.code: (each.lines, each.quantity, each.amount) for each in result.findings}
    assert found["does-not-fit"] == (("row 4",), 256, 256_000)
    assert found["does-not-mate"] == (("row 6",), 40, 116_000)
    assert found["surplus"] == (("row 2", "row 3"), 5, 150_000)
    assert found["mixed-airflow"] == (("row 2", "row 3"), 7, 210_000)
    assert found["line-does-not-multiply"] == (("row 5",), 700, 10_000)
    assert found["price-far-off"][:2] == (("row 6",), 40)
    assert (result.set_aside, [line.number for line in result.unmatched]) == (0, ["=EVIL()"])
    assert found["lines-charged"] == (("row 7",), None, 20_000)
    assert [line.verdict for line in result.lines] == [*["surplus"] * 3, "short", "unusable", "charged", "unmatched"]
    running = None
    for step in result.bridge:
        figures = step.capex, step.tco, step.network_power_w
        assert not (step.is_sum and running) or figures == pytest.approx(running, abs=0.1)
        running = figures if step.is_sum else tuple(map(sum, zip(running, figures, strict=True)))
    quoted, corrected, best = result.sums
    assert quoted.capex == 660_000 + 210_000 + 1_024_000 + 700 * 200 + 116_000 + 20_000 + 500
    assert (corrected.tco, best.tco) == pytest.approx((result.corrected.tco, result.best.tco), abs=0.1)


@pytest.mark.slow
def test_too_few_spines_are_a_weaker_fabric(audit):
    result = audit({"MQM9700-NS2F": 16, "MMA4Z00-NS": 520, "MMA4Z00-NS-FLT": 256, "MFP7E10-N030": 776})
    assert (result.verdict, counted(result.missing)["qm9700"]) == ("incomplete", 8)
    assert "16 leaves and 8 spines" in said(result, "missing")
    assert not said(result, "weaker-fabric")
    half = audit({"MQM9700-NS2F": 20, "MMA4Z00-NS": 512, "MMA4Z00-NS-FLT": 256, "MFP7E10-N030": 768})
    assert "this is 2:1, not 1:1" in said(half, "weaker-fabric")


@pytest.mark.parametrize(
    "units",
    [
        SOUND | {"MFP7E10-N030": 0, "MFP7E10-N003": 1024},
        {"MQM9700-NS2F": 24, "MCA4J80-N003-FTF": 256, "MCP4Y10-N002": 256},
    ],
    ids=["fibre", "copper"],
)
@pytest.mark.slow
def test_lengths_give_a_warning_and_no_verdict(audit, units):
    result = audit(units, scenario(512, rail_optimized=False))
    assert (result.verdict, result.missing) == ("buildable", ())
    assert "do not reach" in said(result, "cables-too-short")


def test_equal_parts_stand_in_for_each_other(audit):
    result = audit(
        SOUND
        | {
            "MQM9700-NS2F": 0,
            "sn5610": 12,
            "MMA4Z00-NS": 401,
            "MMA4Z00-NS-T": 367,
            "MFP7E10-N030": 999,
            "MFP7E10-N050": 25,
        }
    )
    assert (result.missing, result.surplus) == ((), ())


@pytest.mark.parametrize(
    ("units", "wanted", "cause"),
    [
        ({"MSN2201-CB2FC": 20}, scenario(512), "no RDMA"),
        ({"MQM8700-HS2F": 40}, scenario(512), "no allowed cable or transceiver joins"),
        (SOUND, scenario(512, technologies=["ethernet"]), "fabric.technologies"),
    ],
)
@pytest.mark.slow
def test_switches_that_no_design_can_use(audit, units, wanted, cause):
    result = audit(units, wanted)
    assert (result.verdict, result.design, result.plan) == ("unusable", None, None)
    assert cause in said(result, "unusable") and result.best


def test_managed_and_unmanaged_switches_make_one_fabric(audit):
    result = audit(SOUND | {"MQM9700-NS2F": 2, "MQM9790-NS2F": 22})
    assert (result.verdict, result.surplus) == ("buildable", ())


def test_a_bom_of_half_the_size_is_short_and_none_of_it_is_blamed(audit):
    result = audit(SOUND, scenario(1024))
    assert (counted(result.missing)["mma4z00-ns"], result.surplus) == (768, ())


def test_an_appliance_with_no_port_and_licences_past_need(audit):
    result = audit(SOUND | {"ufm-appliance": 2})
    assert result.verdict == "buildable" and "Every leaf is full" in said(result, "manager-without-port")
    result = audit(SOUND | {"ufm-appliance": 2, "MMA4Z00-NS400": 2, "ufm-licence": 5000}, scenario(504))
    assert (result.verdict, counted(result.surplus)) == ("buildable", {"ufm-licence": 5000 - 504})


def test_a_cluster_with_no_back_end_gets_none(audit):
    wanted = scenario(72, "gb200-nvl72", networks=["front-end", "management"])
    result = audit({key: count for key, count in ordered(solve(wanted)).items() if key not in CATALOG.services}, wanted)
    assert (result.verdict, result.surplus, result.design.tiers) == ("buildable", (), 0)


def test_free_units_and_a_discount_lower_the_prices_and_the_scenario_does_not(tmp_path):
    (path := tmp_path / "bom.csv").write_text(
        "Part,Qty,Unit Price,Total\nqm9700,20,30000,600000\nqm9700,4,0,0\nmma4z00-ns,768,900,691200\n"
        "mma4z00-ns-flt,256,1000,256000\nmfp7e10-30m,1024,200,204800\nDiscount,,,-175200\n"
    )
    result = planner.audit(path, scenario(512, finance={"unit_prices": {"qm9700": 9000}}))
    assert (result.sums[0].capex, result.set_aside) == (pytest.approx(1_752_000 - 175_200), 0)
    assert "finance.unit_prices" in said(result, "not-applied")


def test_parts_at_the_end_of_their_life_and_a_single_switch(audit):
    result = audit({"MQM8700-HS2F": 1, "MCX653105A-HDAT": 16, "MFS1S00-H010V": 16}, scenario(16, "hgx-h100", 200))
    assert result.verdict == "buildable"
    assert "MQM8700-HS2F" in said(result, "end-of-life") and said(result, "single-point-of-failure")


@pytest.mark.slow
def test_optics_that_the_hosts_maker_does_not_support(audit):
    units = SOUND | {"MMA4Z00-NS": 0, "MMA4Z00-NS-compatible": 768}
    assert "may refuse support" in said(audit(units), "not-supported")
    strict = audit(units, scenario(512, support="vendor-supported"))
    assert "mma4z00-ns" in counted(strict.missing) and counted(strict.surplus)["mma4z00-ns"] == 768
    foreign = audit({"DS5000": 12, "MMA4Z00-NS": 768, "MMA4Z00-NS-FLT": 256, "MFP7E10-N030": 1024})
    assert foreign.verdict == "incomplete" and "(MMA4Z00-NS) cannot be used" in said(foreign, "not-supported")


@pytest.mark.slow
def test_a_budget_that_the_boms_switches_cannot_keep_is_an_error(audit):
    result = audit(SOUND, scenario(512, limits={"network_power": 20, "capex": "1M"}))
    assert result.verdict == "buildable"
    assert "limits.network_power" in said(result, "breaks-limit") and "limits.capex" in said(result, "breaks-limit")


def test_lines_of_other_networks_are_told_apart(audit):
    wanted = scenario(128, switches=["qm9700"], networks=["management"])
    units = {key: count for key, count in ordered(solve(wanted)).items() if key not in CATALOG.services}
    result = audit(units, wanted)
    assert (result.verdict, result.surplus) == ("buildable", ())
    assert {line.networks for line in result.lines if line.id == "qm9700" or line.id.startswith("cat6")} == {
        ("Back end",),
        ("Management",),
    }
    assert "another network" in said(audit(units, scenario(128)), "surplus")


@pytest.mark.slow
def test_sites_are_audited_together(audit):
    wanted = scenario(
        256, sites=[{"name": "A"}, {"name": "B"}], scale_across={"distance": 1500, "bandwidth_per_gpu": 25}
    )
    units = {key: count for key, count in ordered(solve(wanted)).items() if key not in CATALOG.services}
    assert audit(units, wanted).verdict == "buildable"


@pytest.mark.parametrize("seed", range(int(os.environ.get("AUDITS", 4))))
@pytest.mark.slow(but=["0"])
def test_a_plans_own_bom_is_buildable_and_any_change_to_it_is_named(audit, seed):
    rng = Random(seed)
    keys = {"technologies": [rng.choice(["infiniband", "ethernet"])]} if rng.random() < 0.5 else {}
    wanted = scenario(rng.choice([96, 200, 512, 1000]), rng.choice(sorted(CATALOG.systems)), **keys)
    if (plan := solve(wanted)).status == "infeasible":
        plan = solve(wanted := scenario(wanted.cluster.gpus, wanted.cluster.system))
    units = {key: count for key, count in ordered(plan).items() if key not in CATALOG.services}
    own = audit(units, wanted)
    assert (own.verdict, own.missing, own.surplus) == ("buildable", (), ())
    assert own.corrected.capex <= plan.totals.capex * 1.02

    def names(quantities, key):
        return any(pool_of(CATALOG.parts[each.id]) == pool_of(CATALOG.parts[key]) for each in quantities)

    # A line that the spares of its equals can make up for is not beyond the spares.
    spares = {
        pool: sum(line.spares + line.surplus for line in parts_of(plan) if pool_of(CATALOG.parts[line.id]) == pool)
        for pool in map(pool_of, map(CATALOG.parts.get, units))
    }
    lines = [line for line in plan.lines if line.category in ("switch", "transceiver", "cable", "nic")]
    lines = [line for line in lines if line.installed > 2 * spares[pool_of(CATALOG.parts[line.id])] + 2]
    taken, doubled, swapped = (rng.choice(lines) for _ in range(3))
    less = audit(units | {taken.id: units[taken.id] // 3}, wanted)
    assert less.verdict == "incomplete" and names(less.missing, taken.id), taken.id
    assert names(audit(units | {doubled.id: 2 * units[doubled.id]}, wanted).surplus, doubled.id), doubled.id
    stranger = {"switch": "sn2201", "transceiver": "mma1t00-hs", "cable": "cat6-3m", "nic": "cx6-hdr"}[swapped.category]
    other = audit(units | {swapped.id: 0, stranger: units[swapped.id]}, wanted)
    assert other.verdict != "buildable", swapped.id
    assert stranger in counted(other.surplus) or CATALOG.parts[stranger].part_number in said(other, "unusable"), (
        swapped.id
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Part,Price\nqm9700,30000\n", "has no quantities"),
        ("Part,Notes\nqm9700,x\n", "found no header row with a part and a quantity"),
        ("Part,Qty\nCHAIR-1,4\n", "no line is a network part"),
        ("Part,Qty\nqm9700,2\nmma4z00-ns,2.5\n", "row 3: mma4z00-ns has no quantity"),
        ("Part,Qty,Price\nqm9700,2,€30000\n", "finance.exchange_rates"),
    ],
)
def test_a_file_that_is_no_bom_is_refused(cli, text, cause):
    Path("bom.csv").write_text(text)
    code, _, errors = cli("audit", "bom.csv", *FLAGS)
    assert code == 2 and cause in errors


@needs_libreoffice
def test_the_command_writes_an_audit_whose_plan_every_export_takes(cli):
    Path("bom.csv").write_text(PADDED.replace("=EVIL()", "=1+1<b>"))
    Path("cluster.yaml").write_text("cluster: {gpus: 512, system: dgx-h100}")
    code, out, _ = cli("audit", "bom.csv", "cluster.yaml", "--out", "out", "--json")
    assert code == 0 and out == Path("out/audit.json").read_text()
    assert json.loads(out).keys() >= {"verdict", "findings", "missing", "surplus", "unmatched", "design", "best"}
    assert load_verified(Path("out/plan.json")).design.spines == 8
    for form, name in {
        "links": "a.csv",
        "netbox": "n",
        "slurm": "a.conf",
        "dot": "a.dot",
        "p2p": "a.xlsx",
        "rfq": "b.xlsx",
    }.items():
        assert cli("export", "out/plan.json", "--format", form, "--out", name)[0] == 0
    book = openpyxl.load_workbook("out/audit.xlsx")
    assert book.sheetnames == ["Summary", "Findings", "Lines", "Corrected BOM", "Bridge", "Questions"]
    assert [cell.data_type for row in book["Lines"] for cell in row if cell.value == "=1+1<b>"] == ["s"]
    assert "built-in" not in str(list(book["Questions"].values))
    spreadsheets.assert_stored_results_are_true(Path("out/audit.xlsx"), *recalculated(Path("out/audit.xlsx")))
    assert "1+1<b>" not in Path("out/report.html").read_text()


@pytest.mark.slow
def test_a_plans_bom_csv_is_audited_as_it_is(cli):
    cli("plan", "--gpus", "64", "--out", "planned")
    result = json.loads(cli("audit", "planned/bom.csv", "--gpus", "64", "--json")[1])
    assert (result["verdict"], result["surplus"], result["unmatched"]) == ("buildable", [], [])
    assert result["corrected"]["tco"] == pytest.approx(planner.load_plan("planned/plan.json").totals.tco, rel=0.002)


@pytest.mark.slow
def test_several_boms_are_completed_to_one_scope_and_ranked(cli):
    for name, factor, units in (("whole", 1.0, SOUND), ("short", 1.2, SOUND | {"MMA4Z00-NS-FLT": 1})):
        ids = dict(zip(SOUND, ("qm9700", "mma4z00-ns", "mma4z00-ns-flt", "mfp7e10-30m"), strict=True))
        rows = (f"{key},{count},{CATALOG.parts[ids[key]].price_usd * factor:.2f}\n" for key, count in units.items())
        Path(f"{name}.csv").write_text("Part,Qty,Unit Price\n" + "".join(rows))
    written(Path("useless.csv"), {"MSN2201-CB2FC": 20})
    code, out, _ = cli("audit", "useless.csv", "short.csv", "whole.csv", *FLAGS, "--out", "out")
    result = json.loads(Path("out/audit.json").read_text())
    assert code == 0 and "Side by side" in out
    assert [(each["file"], each["verdict"]) for each in result["ranking"]] == [
        ("whole.csv", "buildable"),
        ("short.csv", "incomplete"),
        ("useless.csv", "unusable"),
    ]
    assert any("whole asks" in each["message"] for each in result["audits"][1]["findings"])


def described(tmp_path, lines, header="Part Number,Description,Qty"):
    (path := tmp_path / "bom.csv").write_text("\n".join([header, *lines]))
    return planner.audit(path, scenario(512))


SWITCHES, FIBRES = "MQM9700-NS2F,Switch,24", "MFP7E10-N030,Fibre,1024"
MODULES = "MMA4Z00-NS,Module,768", "MMA4Z00-NS-FLT,Module,256"


@pytest.mark.parametrize(
    "option",
    [
        ["MFP7E10-N050,Fibre (optional),24"],
        ["MFP7E10-N050,Alternative: longer fibre,24"],
        [",Upgrades,", "MFP7E10-N050,Fibre,24"],
        [",Total,,,1000000", "MFP7E10-N050,Fibre,24,300,7200"],
    ],
    ids=["own words", "alternative", "heading", "below the total"],
)
def test_an_option_is_not_ordered(tmp_path, option):
    lines = [f"{SWITCHES},,800000", *MODULES, "MFP7E10-N030,Fibre,1000,200,200000", *option]
    result = described(tmp_path, lines, "Part Number,Description,Qty,Unit Price,Amount")
    assert (result.verdict, sum(counted(result.missing).values())) == ("incomplete", 24)
    assert result.lines[-1].verdict == "optional"
    assert said(result, "lines-optional")


def test_a_title_that_speaks_of_an_upgrade_marks_no_options(tmp_path):
    result = described(tmp_path, [SWITCHES, *MODULES, FIBRES], "Upgrade of the cluster\nPart Number,Description,Qty")
    assert result.verdict == "buildable"


def test_a_model_in_a_description_is_counted_but_not_what_only_goes_with_it(tmp_path):
    lines = [",Quantum-2 QM9700 switch,24", ",Rail kit for QM9700,24", ",QM9700 support 3 years,24", *MODULES, FIBRES]
    result = described(tmp_path, lines)
    assert (result.verdict, result.surplus, result.design.leaves) == ("buildable", (), 16)
    assert said(result, "read-from-description").startswith("Row 2: ")


@pytest.mark.parametrize("fibre", ["MFP7E10-N035,Fibre", ",Fibre MFP7E10-N035", "MFP7E10,Fibre 35 m"])
def test_an_unlisted_length_of_a_known_family_is_a_part(tmp_path, fibre):
    result = described(tmp_path, [SWITCHES, *MODULES, f"{fibre},1024"])
    assert (result.verdict, result.lines[-1].id) == ("buildable", "mfp7e10-35m")
    assert said(result, "length-unlisted")


def test_copper_longer_than_its_family_comes_stays_unmatched(tmp_path):
    result = described(tmp_path, [SWITCHES, *MODULES, FIBRES, "MCP7Y00-N030,Cable,8"])
    assert [line.number for line in result.unmatched] == ["MCP7Y00-N030"]


def test_unread_switches_are_not_replaced_by_another_technology(tmp_path):
    result = described(tmp_path, ["R-77,64-port switch,24", *MODULES, FIBRES])
    assert (result.verdict, result.undecided_on, result.missing, result.design) == ("undecided", ("row 2",), (), None)


@pytest.mark.parametrize("line", ["R-78,Patch cable,1024", "MFP7E10-N030,Fibre,TBD"])
def test_a_line_that_may_be_the_missing_part_leaves_the_verdict_undecided(tmp_path, line):
    result = described(tmp_path, [SWITCHES, *MODULES, line])
    assert (result.verdict, result.undecided_on) == ("undecided", ("row 5",))
    assert not [finding for finding in result.findings if finding.severity == "error"]


def test_one_unknown_item_does_not_excuse_a_thousand_fibres(tmp_path):
    assert described(tmp_path, [SWITCHES, *MODULES, "R-79,Sundries,1"]).verdict == "incomplete"


def test_a_heading_is_no_line_and_a_part_without_a_figure_is_reported(tmp_path):
    result = described(tmp_path, ["MQM9700-NS2F,,", SWITCHES, *MODULES, FIBRES, "MFA7U10-H030,Storage,As required"])
    assert result.verdict == "buildable"
    assert said(result, "lines-uncounted").startswith("Row 7: ")


def test_the_maker_who_may_refuse_support_is_that_of_the_host(audit):
    units = {"N9364E-SG2-O": 12, "OSFPR-800G-DR8": 144, "OSFP-800G-DR8": 432, "MFP7E30-N030": 576}
    result = audit(units, scenario(144, system="gb300-nvl72"))
    assert "but NVIDIA may refuse" in said(result, "not-supported")


def test_a_minus_before_a_dollar_sign_keeps_the_thousands(tmp_path):
    lines = [f'{SWITCHES},"$30,000","$720,000"', ',Discount,1,"-$5,000","-$5,000"', ',Total,,,"$715,000"']
    result = described(tmp_path, lines, "Part Number,Description,Qty,Unit Price,Amount")
    assert not said(result, "total-differs")


def test_an_audit_says_which_columns_it_inferred(tmp_path):
    result = described(tmp_path, [SWITCHES, *MODULES, FIBRES], "Varunummer,Description,Antal")
    assert result.verdict == "buildable"
    assert "'Varunummer' as the part and 'Antal' as the quantity" in said(result, "how-read")


@pytest.mark.parametrize(
    ("left_out", "verdict", "places"),
    [("MFP7E10-N030", "undecided", ("sheet 'More', row 2",)), ("MMA4Z00-NS", "incomplete", ())],
)
def test_a_table_that_is_left_out_may_hold_the_missing_part(tmp_path, left_out, verdict, places):
    book = openpyxl.Workbook()
    for line in ("Part Number,Description,Qty", SWITCHES, *MODULES):
        book.active.append(line.split(","))
    more = book.create_sheet("More")
    for row in (("Vara", "Hall A", "Hall B"), (left_out, 600, 424)):
        more.append(row)
    book.save(path := tmp_path / "bom.xlsx")
    result = planner.audit(path, scenario(512, media=["multimode"]))
    assert (result.verdict, result.undecided_on) == (verdict, places)
    assert "sheet 'More', row 2" in said(result, "tables-unread")


def test_a_line_that_only_the_total_leaves_out_is_asked_about(tmp_path):
    lines = [f"{SWITCHES},30000,720000", *MODULES, f"{FIBRES},200,204800", ",Total,,,720000"]
    result = described(tmp_path, lines, "Part Number,Description,Qty,Unit Price,Amount")
    assert (result.verdict, result.undecided_on) == ("undecided", ("row 5",))
    assert said(result, "option-assumed").startswith("Row 5: ")
    assert not [finding for finding in result.findings if finding.severity == "error"]
