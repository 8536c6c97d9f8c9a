import datetime as dt
from pathlib import Path

import openpyxl
import pytest

from planner.errors import InputError
from planner.inputs.fields import squeezed
from planner.inputs.scenario.sheet import _HEADINGS, read_scenario_sheet


@pytest.fixture
def read(tmp_path):
    def scenarios(text):
        (path := tmp_path / "options.csv").write_text(text, encoding="utf-8")
        return [draft.validate() for draft in read_scenario_sheet(path)]

    return scenarios


def test_a_total_is_no_scenario_but_a_scenario_may_be_called_one(read):
    scenarios = read('Name,GPUs\nLab,256\nTotal fabric,1024\nTotal,"1,280"\n')
    assert [scenario.name for scenario in scenarios] == ["Lab", "Total fabric"]


@pytest.mark.parametrize("date", ["31/03/2027", "3/31/2027", "31.03.2027", "2027/03/31", "31 Mar 2027", "46477"])
def test_dates_in_any_spelling(read, date):
    assert read(f"GPUs,Order date\n64,{date}\n")[0].purchasing.order_date == dt.date(2027, 3, 31)


@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [
        ("Need by", "03/04/2027", "day or the month first"),
        ("Discount rate %", "0.08", "a fraction or a percentage"),
        ("Capex budget (€)", "500000", "is in EUR"),
    ],
)
def test_what_reads_two_ways_is_refused(read, heading, cell, cause):
    with pytest.raises(InputError, match=f"cell B2 .*{cause}"):
        read(f"GPUs,{heading}\n64,{cell}\n")


@pytest.mark.parametrize(
    "header",
    [
        "GPUs,Power budget (MW),Discount rate [%],Electricity price ($/kWh)",
        "GPUs,Power budget,Discount rate,Electricity price\n,MW,(%),$",
    ],
)
def test_a_unit_in_or_under_a_heading_holds_for_its_column(read, header):
    first, second = read(f"{header}\n64,1.2,6,0.09\n64,300 kW,7%,0.1\n")
    assert (first.limits.network_power, first.finance.discount_rate, first.finance.electricity_price) == (
        1200,
        0.06,
        0.09,
    )
    assert (second.limits.network_power, second.finance.discount_rate) == (300, 0.07)


def test_a_budget_formatted_in_another_currency_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["GPUs", "Capex budget"])
    book.active.append([64, 500_000])
    book.active["B2"].number_format = '#,##0 "€"'
    book.save(path := tmp_path / "options.xlsx")
    with pytest.raises(InputError, match=r"cell B2 .* is in EUR"):
        read_scenario_sheet(path)[0].validate()


@pytest.mark.parametrize(("rows", "cause"), [(400_000, "larger than 1 MB"), (10_001, "more than 10,000 scenarios")])
def test_a_huge_sheet_is_refused(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read("GPUs\n" + "64\n" * rows)


def test_a_key_that_a_release_knew_by_its_last_step_keeps_that_heading():
    keys = (Path(__file__).parents[1] / "data" / "short_headings.txt").read_text().split()
    known = {squeezed(heading): key for heading, key in _HEADINGS.items()}
    assert [known.get(squeezed(key.rpartition(".")[2])) for key in keys] == keys
