"""Where built-in prices cannot choose a manufacturer, the plan says so and the RFQ asks for a class."""

import datetime as dt
from collections import Counter

import openpyxl
import pytest

import planner
from planner.inputs.scenario.file import changed
from planner.reporting.excel.rfq import write_rfq
from planner.results.plan import units_to_order
from tests.reporting.test_rfq import asked, lines_of, read_back
from tests.support import edited, example, offer, scenario, solve

CATALOG = planner.load_catalog()
WHITE_BOX = "fs-n9600-64od"


def b300(**keys):
    return scenario(1024, "hgx-b300", **keys)


@pytest.fixture(scope="module")
def plan():
    return solve(b300())


def substitutes(plan):
    """Those of the back end, by the model that takes the leaf's place."""
    leaf = plan.design.switches["leaf"].model
    return {substitute.switches[leaf]: substitute for substitute in plan.switch_classes[0].substitutes}


def line_of(path, part):
    line = next(line for line in lines_of(path)[1] if line["Catalog ID"].value == part)
    return {heading: cell.value for heading, cell in line.items()}


def texts(path, sheet):
    return [cell.value for row in openpyxl.load_workbook(path)[sheet] for cell in row if cell.value]


def test_the_white_box_is_a_class_in_the_plan_and_in_the_rfq_of_the_saved_plan(cli, plan, tmp_path):
    (message,) = (finding.message for finding in plan.findings if finding.code == "switch-class")
    assert "FS N9600-64OD represents a class" in message
    assert "do not choose the manufacturer" in message
    (tmp_path / "plan.json").write_text(plan.to_json())
    assert cli("export", "plan.json", "--format", "rfq", "--out", "rfq.xlsx")[0] == 0
    line = line_of("rfq.xlsx", WHITE_BOX)
    assert (line["Maker"], line["Substitutes Allowed"], line["Qty"]) == ("Any", "yes", 49)
    assert "runs 128 x 400G, with adaptive routing" in line["Description"]
    options = asked("rfq.xlsx", "Option")
    for model in ("arista-7060x6-64pe", "cisco-n9364e-sg2", "dell-z9864f", "juniper-qfx5240-64od"):
        assert (options[model], options[f"nos-{model}"]) == (49, 48)
        assert "128 x 400G" in line_of("rfq.xlsx", model)["Specification"]
    # These have other ports, other optics, or are no longer sold.
    assert options.keys().isdisjoint({"arista-7060x6-32pe", "celestica-ds6000", "micas-bailly", "sn5600"})
    listed = texts("rfq.xlsx", "Switch options")
    for model, substitute in substitutes(plan).items():
        own = listed[listed.index(CATALOG.switches[model].name) :]
        assert substitute.ordered[0].keys() & CATALOG.modules.keys()
        for part, units in substitute.ordered[0].items():
            label = own[own.index(f"{units:,} x {CATALOG.parts[part].description}") - 1]
            assert label.startswith(f"Line {line_of('rfq.xlsx', part)['Line']},")


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"support": "vendor-supported", "vendors": ["Arista", "Cisco", "Dell", "Juniper"]},
        {"media": ["linear", "single-mode"]},
    ],
    ids=["any optics", "the manufacturer's optics", "linear optics"],
)
def test_a_substitute_has_the_quantities_of_a_verified_plan_on_its_parts(keys):
    planned = solve(scenario(1024, "hgx-h100", **keys))
    design = planned.design
    shape = {"nodes_per_group": design.nodes_per_group, "tiers": design.tiers, "planes": design.planes}
    assert substitutes(planned)
    for substitute in substitutes(planned).values():
        ordered = substitute.ordered[0]
        catalog = planner.load_catalog()
        cables = {*ordered, *units_to_order(planned.lines)} & catalog.cables.keys()
        families = {catalog.cables[cable].family for cable in cables}
        unused = {key for key, cable in catalog.cables.items() if cable.family not in families}
        unused |= catalog.modules.keys() - ordered.keys()
        catalog = edited(**{part: {"status": "retired"} for part in unused})
        wanted = scenario(1024, "hgx-h100", switches=list(substitute.switches.values()), **keys | shape)
        bought = Counter(units_to_order(solve(wanted, catalog).lines))
        compared = ordered.keys() - catalog.cables.keys()
        assert {part: bought[part] for part in compared} == {part: ordered[part] for part in compared}


def test_a_reply_for_another_model_wins_the_next_plan(plan, tmp_path):
    write_rfq(plan, path := tmp_path / "rfq.xlsx")
    sheet, lines = lines_of(path)
    sheet["C2"] = "North"
    sheet["C3"] = dt.date(2027, 1, 4)
    cisco = substitutes(plan)["cisco-n9364e-sg2"].ordered[0]
    priced = {*cisco, *units_to_order(plan.lines)}
    for line in lines:
        if (part := line["Catalog ID"].value) in priced:
            line["Net Unit Price"].value = 30_000 if part == "cisco-n9364e-sg2" else CATALOG.parts[part].price_usd
    sheet.parent.save(path)
    offers = read_back(path).offers
    assert {each.part for each in offers} == priced
    assert not any(each.compatible for each in offers if each.part == WHITE_BOX)
    again = solve(b300(purchasing={"order_date": "2027-01-10"}), offers=offers)
    assert {tier.model for tier in again.design.switches.values()} == {"cisco-n9364e-sg2"}
    assert not again.switch_classes


def test_another_model_offered_on_the_line_of_the_class_prices_that_model(plan, tmp_path):
    write_rfq(plan, path := tmp_path / "rfq.xlsx")
    sheet, lines = lines_of(path)
    line = next(line for line in lines if line["Catalog ID"].value == WHITE_BOX)
    line["Offered Part"].value = "DCS-7060X6-64PE"
    line["Net Unit Price"].value = 40_000
    sheet.parent.save(path)
    assert [each.part for each in read_back(path).offers] == ["arista-7060x6-64pe"]


@pytest.mark.parametrize(
    "keys",
    [
        {"switches": [WHITE_BOX]},
        {"vendors": ["FS"]},
        {"technologies": ["infiniband"]},
        {"finance": {"unit_prices": {WHITE_BOX: 40_000}}},
        {"purchasing": {"owned": {WHITE_BOX: 10}}},
    ],
    ids=str,
)
def test_a_switch_that_built_in_prices_did_not_choose_is_asked_for_by_name(keys, tmp_path):
    named = solve(b300(**keys))
    assert not named.switch_classes
    write_rfq(named, path := tmp_path / "rfq.xlsx")
    line = line_of(path, named.design.switches["leaf"].model)
    assert line["Substitutes Allowed"] == "no"
    assert f" x {named.design.switches['leaf'].port_gbps}G" in line["Specification"]
    assert not asked(path, "Option")


def test_the_class_follows_the_catalog_and_the_scenario(plan):
    unscaled = edited(**{model: {"price_scaled_from": ""} for model in planner.load_catalog().switches})
    assert not solve(b300(), unscaled).switch_classes
    assert not solve(b300(), offers=[offer(WHITE_BOX, "A", 40_000)]).switch_classes
    changes = {"dell-z9864f": {"routing": "ecmp"}, "cisco-n9364e-sg2": {"port_modes": ["64x800@100"]}}
    assert substitutes(plan).keys() - substitutes(solve(b300(), edited(**changes))).keys() == changes.keys()
    assert {each.vendor for each in substitutes(solve(b300(vendors=["FS", "Dell"]))).values()} == {"Dell"}
    # Its adaptive routing needs the newer NICs.
    assert "sn5610" in substitutes(plan)
    assert "sn5610" not in substitutes(solve(scenario(1024)))


def test_your_own_price_is_not_a_scaled_one(tmp_path):
    (path := tmp_path / "switches.csv").write_text("id,price_usd\ndell-z9864f,50000\n")
    assert planner.load_catalog().switches["dell-z9864f"].price_scaled_from == WHITE_BOX
    assert not planner.load_catalog(path).switches["dell-z9864f"].price_scaled_from


def test_each_phase_and_all_networks_have_their_own_quantities(tmp_path):
    phases = [{"gpus": 512, "year": 0}, {"gpus": 2048, "year": 1}]
    phased = solve(scenario(2048, cluster={"phases": phases}, vendors=["FS", "Dell"]))
    several = solve(b300(networks={"storage": {"speed": 400}}, vendors=["FS", "Dell"]))
    assert len(several.switch_classes) == 2
    for whole, phase in ((phased, 1), (phased, 2), (several, 1)):
        write_rfq(whole, path := tmp_path / "rfq.xlsx", phase=phase)
        assert asked(path, "Option")["dell-z9864f"] == asked(path, "Required")[WHITE_BOX]


def test_the_rfq_says_where_a_port_mode_is_unconfirmed(tmp_path):
    for system, is_unconfirmed in (("hgx-h100", True), ("hgx-b300", False)):
        planned = solve(scenario(256, system, switches=["q3400-ra"], include=["unconfirmed"]))
        write_rfq(planned, path := tmp_path / "rfq.xlsx")
        specification = line_of(path, "q3400-ra")["Specification"]
        assert ("UNCONFIRMED port mode: it must run as 144 x 400G" in specification) == is_unconfirmed
        assert any("port mode is unconfirmed" in str(text) for text in texts(path, "Request")) == is_unconfirmed


@pytest.mark.parametrize("name", ["1536-two-systems", "4096-two-sites", "1024-own-hall"])
def test_blocks_sites_and_trunks_have_substitutes_that_take_the_same_transceivers(name):
    planned = solve(changed(example(name), {"fabric.technologies": ["ethernet"], "fabric.vendors": ["FS", "Dell"]}))
    assert len(planned.switch_classes) == len(planned.fabrics)
    for switch_class in planned.switch_classes:
        (substitute,) = switch_class.substitutes
        lines = [line for line in planned.lines if line.fabric == switch_class.fabric]
        transceivers = units_to_order(line for line in lines if line.category == "transceiver")
        assert transceivers
        assert transceivers.items() <= substitute.ordered[0].items()
