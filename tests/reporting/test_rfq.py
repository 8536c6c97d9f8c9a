import datetime as dt
import re
import zipfile

import openpyxl
import pytest

import planner
from planner.inputs.quotes.lines import Buyer
from planner.inputs.quotes.reader import read_quotes
from planner.inputs.scenario.schema import Finance
from planner.reporting.excel.rfq import write_rfq
from planner.results.plan import units_to_order
from tests.support import UNPRICED, edited, scenario


@pytest.fixture(scope="module")
def plan():
    return planner.plan(scenario(256, name="Secret project", limits={"capex": 98_765_432}))


def lines_of(path):
    sheet = openpyxl.load_workbook(path)["Lines"]
    header = next(row for row in sheet.iter_rows() if row[0].value == "Line")
    rows = sheet.iter_rows(min_row=header[0].row + 1)
    return sheet, [{heading.value: cell for heading, cell in zip(header, row, strict=True)} for row in rows]


def asked(path, scope):
    return {line["Catalog ID"].value: line["Qty"].value for line in lines_of(path)[1] if line["Scope"].value == scope}


def substitutes_of(plan):
    """The parts that only other models of the plan's class of switch need."""
    return {part for each in plan.switch_classes for part in each.part_ids} - units_to_order(plan.lines).keys()


def read_back(path):
    return read_quotes([path], UNPRICED, Buyer(Finance(exchange_rates={"EUR": 1.1}), dt.date(2027, 1, 10)))


def test_asks_for_the_plan_and_on_request_for_its_rivals(cli, plan, tmp_path):
    (tmp_path / "plan.json").write_text(plan.to_json())
    assert cli("export", "plan.json", "--format", "rfq", "--out", "own.xlsx")[0] == 0
    assert cli("export", "plan.json", "--format", "rfq", "--rivals", "--out", "all.xlsx")[0] == 0
    required, options = units_to_order(plan.lines), asked("all.xlsx", "Option")
    assert asked("own.xlsx", "Required") == asked("all.xlsx", "Required") == required
    assert asked("own.xlsx", "Option").keys() == substitutes_of(plan)
    assert options.keys() > substitutes_of(plan)

    def parts_of(*kinds):
        return {
            key for alternative in plan.rivals if alternative.kind in kinds for key in alternative.ordered
        } - required.keys()

    doubtful = {key for key in parts_of("unconfirmed") if plan.parts.parts[key].availability == "unconfirmed"}
    assert options.keys() == parts_of("technology", "optics", "tiers") | doubtful | substitutes_of(plan)
    assert parts_of("support") - options.keys()


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (("links", "--rivals", "--out", "a.csv"), "--rivals: goes only with an RFQ"),
        (("rfq", "--out", "a.csv"), ".xlsx"),
    ],
)
def test_options_that_do_not_fit_the_format_are_refused(cli, arguments, told):
    code, _, errors = cli("export", "plan.json", "--format", *arguments)
    assert code == 2
    assert told in errors


def members(plan, path):
    write_rfq(plan, path, rivals=True)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_no_member_of_the_file_holds_a_price_or_anything_internal(plan, tmp_path):
    private = {"price_usd": 7654321, "price_source": "Secret", "notes": "Secret", "spec_source": "Secret"}
    parts = edited(plan.parts, **dict.fromkeys(plan.parts.parts, private))
    others = edited(plan.substitute_parts, **dict.fromkeys(plan.substitute_parts.parts, private))
    content = members(plan.model_copy(update={"parts": parts, "substitute_parts": others}), tmp_path / "rfq.xlsx")
    figures = [7654321, 98765432, plan.totals.capex, plan.totals.tco]
    figures += [money for alternative in plan.rivals for money in (alternative.capex, alternative.tco) if money]
    for name, text in content.items():
        assert not re.search(r'Secret|hidden="1"|state="(very)?[hH]idden', text), name
        assert not [figure for figure in figures if str(int(figure)) in text.replace(",", "")], name
    sheet, lines = lines_of(tmp_path / "rfq.xlsx")
    numbers = {cell for each in sheet.parent for row in each for cell in row if isinstance(cell.value, int | float)}
    assert numbers == {line[heading] for line in lines if line["Line"].value for heading in ("Line", "Qty")}


def test_users_text_stays_text(plan, tmp_path):
    key = next(iter(units_to_order(plan.lines)))
    parts = edited(plan.parts, **{key: {"description": "=1+1", "part_number": "00123"}})
    write_rfq(plan.model_copy(update={"parts": parts, "switch_classes": ()}), path := tmp_path / "rfq.xlsx")
    line = lines_of(path)[1][0]
    assert [(line[name].value, line[name].data_type) for name in ("Description", "Part Number")] == [
        ("=1+1", "s"),
        ("00123", "s"),
    ]


def test_unanswered_lines_are_missing(plan, tmp_path):
    write_rfq(plan, path := tmp_path / "rfq.xlsx")
    quotes = read_back(path)
    assert not quotes.offers
    assert quotes.reports[0].model_dump(exclude_defaults=True, exclude={"missing_lines"}) == {
        "file": "rfq.xlsx",
        "suppliers": (),
        "matched": 0,
        "missing": len(units_to_order(plan.lines)) + len(substitutes_of(plan)),
    }


def test_filled_in_it_reads_back_with_its_breaks(plan, tmp_path):
    write_rfq(plan, path := tmp_path / "rfq.xlsx", rivals=True)
    sheet, rows = lines_of(path)
    rows.sort(key=lambda row: row["Substitutes Allowed"].value != "yes")
    lines, spare = [row for row in rows if row["Line"].value], [row for row in rows if not row["Line"].value]
    ids = [line["Catalog ID"].value for line in lines]

    def fill(line, answers):
        for heading, value in answers.items():
            line[heading].value = value

    sheet["C2"], sheet["C3"], sheet["C4"], sheet["C5"] = "North", dt.date(2027, 1, 4), "30 days", "EUR"
    for number, line in enumerate(lines):
        fill(line, {"Net Unit Price": 100.5 + number})
    terms = {"Min Qty": 24, "Pack Size": 12, "Max Qty Available": 5000, "Lead Time (Weeks)": "4 to 6", "Duty %": 0.05}
    fill(
        lines[0], terms | {"Break Type": "incremental", "Offered Part": "N-1", "Compatible": "yes", "Freight %": 0.005}
    )
    fill(spare[0], {"Catalog ID": ids[0], "Min Qty": 1000, "List Price": 200, "Discount %": 0.55})
    sheet.parent.save(path)

    quotes = read_back(path)
    assert {offer.part: offer.breaks[0].price for offer in quotes.offers} == {
        key: 100.5 + at for at, key in enumerate(ids)
    }
    assert next(each for each in quotes.offers if each.part == ids[0]).model_dump(exclude={"part", "source"}) == {
        "sku": "",
        "number": "N-1",
        "conditions": "",
        "support": None,
        "term_years": 0,
        "supplier": "North",
        "breaks": ((24, 100.5), (1000, 90)),
        "currency": "EUR",
        "incremental": True,
        "pack_size": 12,
        "stock": 5000,
        "lead_time_weeks": 6,
        "compatible": True,
        "freight": 0.005,
        "duty": 0.05,
        "date": "2027-01-04",
        "valid_until": "2027-02-03",
    }
    assert len(quotes.offers) == len(ids)


@pytest.mark.parametrize(
    ("offered", "parts", "fate"), [("MQM9790-NS2F", ["qm9790"], "missing"), ("N-1", [], "unmatched")]
)
def test_a_substitute_never_prices_the_part_that_was_asked_for(tmp_path, offered, parts, fate):
    (path := tmp_path / "reply.csv").write_text(f"Catalog ID,Offered Part,Net Unit Price\nqm9700,{offered},5\n")
    quotes = read_back(path)
    assert [offer.part for offer in quotes.offers] == parts
    assert "qm9700" in getattr(quotes.reports[0], f"{fate}_lines")[0]
