"""The workbooks on paper: the decision page, the contents, the page counts and the smallest font."""

from collections import Counter
from itertools import accumulate

import pytest

import planner
from planner.accounting.comparison import Comparison, Option
from planner.inputs.scenario.file import changed
from planner.reporting.content.assumptions import price_evidence
from planner.reporting.content.comparison_decision import comparison_decision
from planner.reporting.content.diff_decision import diff_decision
from planner.reporting.content.plan_decision import plan_decision
from planner.reporting.excel.book import open_book
from planner.reporting.excel.comparison_workbook import write_comparison_workbook
from planner.reporting.excel.diff_workbook import write_diff_workbook
from planner.reporting.excel.paper import LANDSCAPE, PORTRAIT
from planner.reporting.excel.plan_workbook import write_plan_workbook
from tests.spreadsheets import needs_libreoffice, printed_pages, text_of, values
from tests.support import scenario, solve
from tests.whole_orders import with_every_term

PLAIN = scenario(256, switches=["qm9700"])
MOST_PAGES = {"plain": 16, "purchase": 30, "comparison": 17, "diff": 4}


@pytest.fixture(scope="module")
def subjects():
    """What each workbook is about, what writes it, and what gives its first page."""
    plain = solve(PLAIN)
    leased = solve(
        changed(PLAIN, {"finance.lease": {"years": 3, "rate": 0.09}, "finance.tax_rate": 0.2, "networks": ["storage"]})
    )
    compared = Comparison("Two", [Option("Bought", plain), Option("Leased", leased)])
    return {
        "plain": (plain, write_plan_workbook, plan_decision),
        "purchase": (with_every_term(), write_plan_workbook, plan_decision),
        "comparison": (compared, write_comparison_workbook, comparison_decision),
        "diff": (planner.diff(plain, leased), write_diff_workbook, diff_decision),
    }


@pytest.fixture(scope="module")
def paths(subjects, tmp_path_factory):
    folder = tmp_path_factory.mktemp("printing")
    for name, (subject, write, _) in subjects.items():
        write(subject, folder / f"{name}.xlsx")
    return {name: folder / f"{name}.xlsx" for name in subjects}


@pytest.fixture(scope="module")
def books(paths):
    return {name: values(path) for name, path in paths.items()}


@needs_libreoffice
@pytest.mark.slow
def test_each_workbook_prints_on_few_pages_with_nothing_under_8_points(paths):
    for name, pages in zip(paths, printed_pages(*paths.values()), strict=True):
        assert not [(name, sheet, size) for sheet, size in pages if size < 8]
        assert len(pages) <= MOST_PAGES[name], name
        assert pages[0][0] == "Summary"
        assert Counter(sheet for sheet, _ in pages)["Summary"] == 1


def test_every_sheet_is_one_page_across(books):
    assert {sheet.page_setup.fitToWidth or 1 for book in books.values() for sheet in book} == {1}


def test_the_summary_has_every_word_of_the_decision(subjects, books):
    for name, (subject, _, decide) in subjects.items():
        shown = " ".join(text_of(books[name].worksheets[0]).split())
        assert " ".join(decide(subject).text().split()) in shown.replace("Approved by Signature Date ", "")


@pytest.mark.parametrize("name", ["plain", "purchase", "comparison"])
def test_the_contents_link_to_every_other_sheet_in_order(books, name):
    links = [cell.hyperlink.location for cell in books[name]["Contents"]["A"] if cell.hyperlink]
    sheets = [sheet for sheet in books[name].sheetnames if sheet != "Contents"]
    assert [link.removesuffix("!A1").strip("'") for link in links] == sheets


def test_finance_reads_first(books):
    in_order = ["Summary", "Award", "Order", "Cash flow", "Cost", "Why", "Topology", "Assumptions"]
    assert [name for name in books["purchase"].sheetnames if name in in_order] == in_order


@pytest.mark.parametrize("sheet", ["Order", "BOM"])
def test_each_kind_of_price_is_explained_where_it_shows(subjects, books, sheet):
    for name in ("plain", "purchase"):
        kinds = price_evidence(subjects[name][0]).rows
        assert kinds and all(f"{kind}: {meaning}" in text_of(books[name][sheet]) for kind, meaning in kinds)


def test_a_sheet_too_wide_to_read_takes_more_pages_across():
    assert [LANDSCAPE.pages_across([20, *[14] * count]) for count in (8, 9, 16, 17)] == [1, 2, 2, 3]


def test_no_page_break_cuts_a_block():
    heights = [15] * 120
    breaks = PORTRAIT.breaks([50], heights, {40: 44, 43: 60})
    assert breaks[0] == 40
    tops = list(accumulate(heights, initial=0))
    assert all(
        tops[end] - tops[start] <= PORTRAIT.height for start, end in zip([0, *breaks], [*breaks, 120], strict=True)
    )


def test_a_column_widens_for_a_large_amount(tmp_path):
    with open_book(path := tmp_path / "a.xlsx", "Large", "JPY") as book:
        book.bare_sheet("Sheet", [9, 5]).put(0, 0, 123_456_789_012, "money")
    assert values(path)["Sheet"].column_dimensions["A"].width > len("123,456,789,012")
