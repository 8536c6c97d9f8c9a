"""Comparisons change one thing, and an option that cannot be bought never wins."""

import json
from pathlib import Path

import openpyxl
import pytest

import planner
from planner.accounting.comparison import Comparison, Option
from planner.errors import InputError, OutOfTimeError
from planner.inputs.scenario.file import changed
from planner.reporting.content import comparison as content
from planner.results.plan import Finding
from planner.studies.break_even import optics_break_evens
from planner.studies.compare import compare_by
from planner.studies.runner import Runner
from planner.verifier import verify
from tests import spreadsheets
from tests.spreadsheets import named, needs_libreoffice, recalculated, under
from tests.support import edited, scenario, solve

SWITCHES = {"sn5610": 51480}
OPTICS = {"g800-osfp-2dr4": 545, "g800-osfp-flat-2dr4": 610, "mfp7e30-30m": 55}
TWO_SWITCHES = ["sn5610", "fs-n9600-64od"]
NVIDIA_OPTICS = ["q3400-ra", "q3450-ld", "sn5610", "sn6810-ld"]


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture
def quoted(tmp_path):
    """Makes a scenario with a quote from each supplier, given as its prices by part."""

    def make(suppliers, **keys):
        rows = [f"{name},{part},{price}" for name, prices in suppliers.items() for part, price in prices.items()]
        path = tmp_path / "quotes.csv"
        path.write_text("\n".join(["Supplier,Catalog ID,Net Unit Price", *rows]))
        return scenario(256, "hgx-b300", **{"switches": TWO_SWITCHES, "prices": [str(path)]} | keys)

    return make


def saved(wanted):
    Path("scenario.json").write_text(wanted.model_dump_json(exclude_defaults=True))
    return "scenario.json"


def by_name(result):
    return {option.name: option for option in result.options}


def test_a_supplier_that_quotes_no_switch_is_incomplete_and_wins_nowhere(cli, quoted):
    path = saved(quoted({"Switches Inc": SWITCHES, "Optics Inc": OPTICS}))
    code, printed, _ = cli("compare", path, "--by", "supplier", "--json", "--out", "out")
    result = json.loads(printed)
    split, optics, switches = result["options"]
    assert (code, result["winner"], split["name"], split["complete"]) == (0, "Best split", "Best split", True)
    assert optics["totals"]["tco"] < split["totals"]["tco"]
    assert (optics["name"], optics["complete"], optics["lacks"]) == ("Only Optics Inc", False, ["fs-n9600-64od"])
    assert not switches["complete"] and "transceivers" in switches["note"]

    book = spreadsheets.values("out/comparison.xlsx")
    assert named(book, "least_tco").value == "Best split"
    assert under(book["Options"], "Only Optics Inc (incomplete)", "Extra TCO").value == "incomplete"
    for shown in (Path("out/report.html").read_text(), cli("compare", path, "--by", "supplier", "--out", "out")[1]):
        assert "Best split is the only option that can win" in shown
        assert "does not quote the switches (fs-n9600-64od)" in shown

    again = planner.compare(sorted(Path("out").glob("*.json"), reverse=True))
    assert [(option.name, option.complete) for option in again.options] == [
        (option["name"], option["complete"]) for option in result["options"]
    ]


@needs_libreoffice
@pytest.mark.slow
def test_no_price_in_the_workbook_makes_an_incomplete_award_the_least(cli, quoted):
    cli("compare", saved(quoted({"Switches Inc": SWITCHES, "Optics Inc": OPTICS})), "--by", "supplier", "--out", "out")
    path = Path("out/comparison.xlsx")
    book = openpyxl.load_workbook(path)
    under(book["BOM 2"], "List price", "fs-n9600-64od").value = 1
    book.save("out/changed.xlsx")
    fresh, cheaper = recalculated(path, Path("out/changed.xlsx"))
    spreadsheets.assert_stored_results_are_true(path, fresh)
    assert named(cheaper, "tco_2").value < named(fresh, "tco_2").value < named(cheaper, "tco_1").value
    assert named(cheaper, "least_tco").value == "Best split"


def test_a_supplier_that_quotes_a_whole_design_is_complete_and_costs_no_less_than_the_split(quoted):
    whole = SWITCHES | {part: price * 1.2 for part, price in OPTICS.items()}
    result = planner.compare(quoted({"Whole": whole, "Optics Inc": OPTICS}), by="supplier")
    assert [(option.name, option.can_win) for option in result.options] == [
        ("Best split", True),
        ("Only Whole", True),
        ("Only Optics Inc", False),
    ]
    assert result.options[0].totals.tco < result.options[1].totals.tco


def test_what_nobody_quotes_counts_against_no_supplier_and_is_named(quoted):
    result = planner.compare(quoted({"A": {"sn5610": 30000}, "B": {"sn5610": 31000}}), by="supplier")
    assert [(option.name, option.complete) for option in result.options] == [
        ("Best split", True),
        ("Only A", True),
        ("Only B", True),
    ]
    assert any(text.startswith("Nobody has quoted some transceivers") for text in result.warnings)


def test_a_quote_that_the_best_split_does_not_use_leaves_its_only_supplier_complete(quoted):
    result = planner.compare(quoted({"A": {"sn5610": 30000}, "B": {"mfp7e10-10m": 98}}), by="supplier")
    options = by_name(result)
    assert options["Only A"].totals == options["Best split"].totals
    assert (result.winner, options["Only A"].complete, options["Only B"].complete) == ("Best split", True, False)


def test_a_sole_award_with_no_plan_says_what_it_lacks(quoted):
    result = planner.compare(
        quoted({"Switches Inc": SWITCHES, "Optics Inc": OPTICS}, switches=["sn5610"]), by="supplier"
    )
    optics = by_name(result)["Only Optics Inc"]
    assert (optics.status, optics.complete, optics.lacks, optics.totals) == ("infeasible", False, ("sn5610",), None)


def test_a_sole_award_does_not_win_by_leaving_out_the_limits_on_lock_in(quoted):
    suppliers = {"A": SWITCHES | OPTICS, "B": {"sn5610": 60000}}
    result = planner.compare(quoted(suppliers, limits={"second_source": ["switch"]}), by="supplier")
    split, alone = result.options[:2]
    assert (result.winner, alone.name, alone.complete, alone.can_win) == ("Best split", "Only A", True, False)
    assert alone.totals.tco < split.totals.tco
    assert "limits.second_source" in alone.note


def test_a_split_that_a_time_limit_left_worse_than_a_sole_award_becomes_that_award(quoted):
    class Hurried(Runner):
        def plan(self, scenario, with_alternatives=False):
            if scenario.purchasing.award_to:
                return super().plan(scenario)
            found = super().plan(changed(scenario, {"purchasing.award_to": ["B"]}))
            stopped = Finding(code="time-limit", severity="warning", message="The time limit passed.")
            unasked = changed(found.scenario, {"purchasing.award_to": None})
            return found.model_copy(update={"status": "feasible", "findings": (stopped,), "scenario": unasked})

    wanted = quoted({"A": SWITCHES | OPTICS, "B": {"sn5610": 60000} | OPTICS})
    split, alone, _ = compare_by(wanted, "supplier", Hurried(planner.load_catalog())).ranking
    assert (split.name, alone.name, split.plan.status) == ("Best split", "Only A", "feasible")
    assert split.plan.totals == alone.plan.totals
    assert "time-limit" in {finding.code for finding in split.plan.findings}
    verify(split.plan)


def test_optics_are_compared_within_each_technology(cli):
    wanted = scenario(2304, "gb300-nvl72", switches=NVIDIA_OPTICS)
    result = planner.compare(wanted, by="optics", break_even=False)
    options = by_name(result)
    for technology in ("InfiniBand", "Ethernet"):
        pair = [options[f"{kind} {technology}"] for kind in ("Pluggable", "Co-packaged")]
        assert [option.plan.design.optics for option in pair] == ["pluggable", "co-packaged"]
        assert {option.plan.design.technology for option in pair} == {technology.lower()}
        sentence = next(text for text in result.verdict.split(". ") if text.startswith(f"Within {technology},"))
        assert f"${abs(pair[0].totals.tco - pair[1].totals.tco):,.0f}" in sentence

    guessed = options["Co-packaged Ethernet"]
    assert guessed.needs_unconfirmed and not guessed.can_win
    assert "Co-packaged Ethernet needs unconfirmed parts" in result.verdict
    let_in = planner.compare(changed(wanted, {"fabric.include": ["unconfirmed"]}), by="optics", break_even=False)
    assert by_name(let_in)["Co-packaged Ethernet"].can_win
    assert by_name(let_in)["Co-packaged Ethernet"].totals.tco == guessed.totals.tco


@needs_libreoffice
@pytest.mark.slow
def test_the_workbook_measures_optics_within_each_technology(cli):
    path = saved(scenario(2304, "gb300-nvl72", switches=NVIDIA_OPTICS))
    result = json.loads(cli("compare", path, "--by", "optics", "--no-break-even", "--json", "--out", "out")[1])
    (fresh,) = recalculated(Path("out/comparison.xlsx"))
    spreadsheets.assert_stored_results_are_true(Path("out/comparison.xlsx"), fresh)
    for option in result["options"]:
        best = next(other for other in result["options"] if other["group"] == option["group"])
        extra = under(fresh["Options"], option["label"], "Extra TCO, same technology").value
        assert extra == pytest.approx(option["totals"]["tco"] - best["totals"]["tco"], abs=0.5)


def test_an_option_is_priced_with_unconfirmed_parts_when_the_planner_refuses_it():
    class Strict(Runner):
        def plan(self, scenario, with_alternatives=False):
            found = super().plan(scenario)
            if "unconfirmed" in scenario.fabric.include or all(
                line.availability != "unconfirmed" for line in found.lines
            ):
                return found
            return found.model_copy(update={"status": "infeasible", "reasons": ("It needs an unconfirmed part.",)})

    wanted = scenario(2304, "gb300-nvl72", switches=["sn5610", "sn6810-ld"])
    compared = compare_by(wanted, "optics", Strict(planner.load_catalog()), with_break_evens=False)
    assert [compared.label(option.name) for option in compared.ranking] == [
        "Pluggable",
        "Co-packaged (unconfirmed parts)",
    ]


@pytest.mark.slow
def test_the_break_even_of_optics_is_found_within_each_technology():
    runner = Runner(planner.load_catalog())
    both = list(optics_break_evens(scenario(1152, "gb300-nvl72", switches=NVIDIA_OPTICS), runner))
    alone = list(optics_break_evens(scenario(1152, "gb300-nvl72", switches=NVIDIA_OPTICS[:2]), runner))
    found = {break_even.label: break_even for break_even in both}
    assert found["Transceiver price, InfiniBand"].value == pytest.approx(alone[0].value)
    assert "unconfirmed" not in found["Transceiver price, InfiniBand"].sentence
    assert "is priced with unconfirmed parts" in found["Transceiver price, Ethernet"].sentence


def switch_vendors(option):
    return {line.vendor for line in option.plan.lines if line.category == "switch"}


def test_technologies_are_three_columns():
    result = planner.compare(scenario(256, "hgx-b300", switches=["q3400-ra", *TWO_SWITCHES]), by="technology")
    assert {option.name: (option.label, switch_vendors(option)) for option in result.options} == {
        "InfiniBand": ("InfiniBand", {"NVIDIA"}),
        "NVIDIA Ethernet": ("NVIDIA Ethernet", {"NVIDIA"}),
        "Ethernet": ("Merchant Ethernet", {"FS"}),
    }
    assert [found.label for found in result.break_evens] == [
        f"{option.label} discount" for option in result.options[1:]
    ]


def test_the_catalog_says_which_vendor_sells_a_platform():
    catalog = edited(**{"sn5610": {"routing_nics": []}, "fs-n9600-64od": {"routing_nics": ["cx8-c8180"]}})
    wanted = scenario(256, "hgx-b300", switches=TWO_SWITCHES, technologies=["ethernet"])
    result = planner.compare(wanted, catalog, by="technology", break_even=False)
    assert {option.label: switch_vendors(option) for option in result.options} == {
        "FS Ethernet": {"FS"},
        "Merchant Ethernet": {"NVIDIA"},
    }


def test_json_is_one_object_also_when_no_option_has_a_plan(cli):
    flags = "compare", "--gpus", 256, "--set", "fabric.switches=qm9700,sn5610", "--by", "technology", "--json"
    for limit, exit_code, status in (
        ("--power-budget=1kW", 3, "infeasible"),
        ("--time-limit=0.000001", 4, "out of time"),
    ):
        code, printed, _ = cli(*flags, limit)
        result = json.loads(printed)
        assert (code, result["winner"]) == (exit_code, None)
        assert [(option["status"], option["totals"]) for option in result["options"]] == [(status, None)] * 2


def test_python_takes_options_in_any_form_and_agrees_with_the_command(cli):
    small = scenario(64, name="Small", switches=["qm9700"])
    large = solve(scenario(128, name="Large", switches=["qm9700"]))
    Path("large.json").write_text(large.to_json())
    result = planner.compare(large, small)
    assert [option.name for option in result.options] == ["Small", "Large"]
    assert result.options[1].totals == large.totals
    printed = cli("compare", "large.json", saved(small), "--json")[1]
    for same in (
        result,
        planner.compare([large, small], planner.load_catalog()),
        planner.compare((source for source in (large, small)), None, solver="auto", time_limit=60),
        planner.compare("large.json", Path("scenario.json"), catalog=planner.load_catalog()),
    ):
        assert same.to_json() == printed
    assert json.loads(printed)["options"][1]["totals"] == json.loads(large.to_json())["totals"]


def test_python_refuses_what_cannot_be_compared():
    small = scenario(64, switches=["qm9700"])
    for options, keys, told in (
        ([small], {}, "two or more"),
        ([small, small], {"by": "optics"}, "splits one scenario"),
        ([small], {"by": "colour"}, "is not one of technology"),
        ([small, 64], {}, "not int"),
        ([small], {"by": "supplier"}, "needs quotes"),
    ):
        with pytest.raises(InputError, match=told):
            planner.compare(*options, **keys)
    with pytest.raises(OutOfTimeError):
        planner.compare(small, small, time_limit=1e-6)


def test_the_quoted_share_is_shown_and_tells_options_apart():
    plan = solve(scenario(64, switches=["qm9700"]))
    on_quotes = plan.model_copy(update={"totals": plan.totals.model_copy(update={"quoted_share": 0.8})})
    compared = Comparison("Two", [Option("List", plan), Option("Quoted", on_quotes)])
    table = content.overview(compared)
    assert [row[table.headings.index("Quoted")] for row in table.rows] == [0, 0.8]
    assert "List: 0%; Quoted: 80%" in compared.differences["prices"][0]
