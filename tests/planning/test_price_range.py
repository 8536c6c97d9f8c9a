"""The likely range of a plan's totals, and the chance that another plan costs less."""

import json
import math
import random
import statistics
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import planner
from planner.accounting.accounts import Account, costs_that_follow_price
from planner.accounting.comparison import Comparison, Option
from planner.accounting.price_risk import PriceRisk, gap_between, risk_of
from planner.inputs.scenario.file import changed
from planner.inputs.scenario.schema import Uncertainty
from planner.reporting.content.price_range import range_facts
from planner.reporting.files import plan_files
from planner.reporting.output import write_files
from planner.studies.sensitivity import _factors
from tests.support import edited, offer, parts_of, scenario, solve

CATALOG = planner.load_catalog()
DATA = Path(__file__).parents[1] / "data"
SMALL = scenario(256, switches=["qm9700"], manager=False)
GROWING = {"phases": [{"gpus": 128, "year": 0}, {"gpus": 256, "year": 1}]}


@pytest.fixture(scope="module")
def plan():
    return solve(SMALL)


def one_switch(price=1000, wanted=None, offers=None, **finance):
    """Only the switch has a price, which is reported. Support is a tenth of it a year."""
    free = {part: {"price_usd": 0} for part in CATALOG.parts}
    catalog = edited(**free | {"qm9700": {"price_usd": price}})
    finance = {"years": 2, "discount_rate": 0, "electricity_price": 0} | finance
    wanted = scenario(32, switches=["qm9700"], manager=False, finance=finance, **wanted or {})
    return solve(wanted, catalog, offers=offers)


def ends(likely):
    return likely.p10, likely.p50, likely.p90


def width(likely):
    return likely.p90 - likely.p10


def bill(plan, **amounts):
    """Lines of reported prices, each of one unit."""
    line = parts_of(plan)[0].model_copy(update={"price_evidence": "reported", "ordered": 1})
    lines = [
        line.model_copy(update={"id": part, "unit_price": amount, "total_price": amount})
        for part, amount in amounts.items()
    ]
    return PriceRisk(lines, plan.scenario, CATALOG.parts)


def quoting(parts, **terms):
    return [offer(part, "Acme", CATALOG.parts[part].price_usd, **terms) for part in parts]


def test_one_price_by_hand():
    # 1,000 at 40% is 714.29 to 1,400. Two years of support add a fifth to each.
    totals = one_switch().totals
    assert ends(totals.capex_range) == (714.29, 1000, 1400)
    assert ends(totals.tco_range) == (857.14, 1200, 1680)
    assert totals.contingency == 400
    assert [(each.parts, each.p10, each.p90) for each in totals.prices_to_quote] == [(("qm9700",), 714.29, 1400)]


def test_two_independent_prices_agree_with_an_integral(plan):
    # A factor is below x with the chance 1 / (1 + x^-k), where 1.4^k = 9.
    k = math.log(9) / math.log(1.4)
    top = np.sort(1500 + bill(plan, qm9700=1000, sn5600=500).changes("capex"))[1799]
    shares = (np.arange(100_000) + 0.5) / 100_000
    left_for_second = np.maximum(top - 1000 * (shares / (1 - shares)) ** (1 / k), 1e-9) / 500
    assert np.mean(1 / (1 + left_for_second**-k)) == pytest.approx(0.9, abs=0.015)


@pytest.mark.parametrize(
    ("one", "other", "together"),
    [
        ("mfp7e10-3m", "mfp7e10-50m", True),
        ("dell-z9864f", "arista-7060x6-64pe", True),
        ("nos-dell-z9864f", "fs-n9600-64od", True),
        ("arista-osfp-800g-2fr4", "g800-osfp-2fr4", True),
        ("arista-a-o800-o800-5m", "aoc-800g-30m", True),
        ("trunk-32f-smf-20m", "trunk-144f-smf-300m", True),
        ("install-switch", "install-fibre", True),
        ("qm9700", "sn5600", False),
        ("mfp7e10-3m", "cat6-3m", False),
    ],
)
def test_prices_from_one_source_move_together(plan, one, other, together):
    top = np.sort(bill(plan, **{one: 500, other: 500}).changes("capex"))[1799]
    assert top == pytest.approx(400) if together else 250 < top < 340


def test_the_order_of_lines_changes_no_draw(plan):
    shuffled = random.Random(1).sample(plan.lines, len(plan.lines))
    risk = PriceRisk(shuffled, plan.scenario, CATALOG.parts)
    assert np.array_equal(risk.changes("tco"), risk_of(plan).changes("tco"))
    assert risk.prices_to_quote() == plan.totals.prices_to_quote


def test_the_range_shrinks_to_nothing_as_quotes_cover_the_order(plan):
    parts = list(dict.fromkeys(line.id for line in sorted(parts_of(plan), key=lambda line: -line.total_price)))
    widths = [width(plan.totals.capex_range)]
    for count in (1, 3, len(parts)):
        totals = solve(SMALL, offers=quoting(parts[:count])).totals
        widths.append(width(totals.capex_range))
        assert not {part for price in totals.prices_to_quote for part in price.parts} & set(parts[:count])
    assert widths == sorted(set(widths), reverse=True)
    assert ends(totals.capex_range) == (totals.capex,) * 3 and ends(totals.tco_range) == (totals.tco,) * 3
    assert (totals.contingency, totals.prices_to_quote) == (0, ())
    assert range_facts(totals, "USD").rows == [("Likely range", "Capex is firm.")]


@pytest.mark.parametrize(("valid_until", "contingency"), [("2027-03-01", 0), ("", 0), ("2027-02-28", 360)])
def test_a_quote_is_firm_until_it_ends(valid_until, contingency):
    offers = [offer("qm9700", "Acme", 900, valid_until=valid_until)]
    quoted = one_switch(wanted={"purchasing": {"order_date": "2027-03-01"}}, offers=offers)
    assert quoted.totals.contingency == contingency


@pytest.mark.parametrize(("valid_until", "is_firm"), [("2028-03-01", True), ("2027-06-01", False), ("", False)])
def test_a_later_phase_is_firm_only_if_its_quote_says_so(valid_until, is_firm):
    wanted = scenario(256, switches=["qm9700"], manager=False, cluster=GROWING, purchasing={"order_date": "2027-03-01"})
    priced = [part.id for part in CATALOG.parts.values() if part.price_usd]
    grown = solve(wanted, offers=quoting(priced, valid_until=valid_until))
    assert (grown.totals.contingency == 0) == is_firm == (not grown.totals.prices_to_quote)
    for price in grown.totals.prices_to_quote:
        later = sum(line.total_price for line in grown.lines if line.phase == 2 and line.id in price.parts)
        assert (price.capex, price.p90) == pytest.approx((later, 1.4 * later), abs=0.01)


def test_unquoted_support_of_quoted_equipment_is_in_doubt():
    totals = one_switch(offers=[offer("qm9700", "Acme", 900)], prepaid_years=2).totals
    assert (totals.capex, totals.contingency) == (1080, 108)


def test_the_tco_that_follows_a_price_is_what_the_accounts_add_when_it_doubles():
    finance = {"tax_rate": "25%", "residual_value": "20%", "lease": {"years": 3, "rate": "12%"}, "prepaid_years": 2}
    grown = solve(scenario(256, switches=["qm9700"], cluster=GROWING, finance=finance, purchasing={"freight": "2%"}))
    finance = grown.scenario.finance
    for line, cost in zip(grown.lines, costs_that_follow_price(grown.lines, finance), strict=True):
        doubled = {key: 2 * getattr(line, key) for key in ("unit_price", "total_price", "yearly_price")}
        added = Account([line.model_copy(update=doubled)], finance).tco - Account([line], finance).tco
        assert cost == pytest.approx(added), line.id


def test_shared_spend_cancels_out_of_a_gap(plan):
    # The other costs 1,400 for certain, and this one costs more than that one time in ten.
    own = 1e6 + 1000 + bill(plan, sn5600=1e6, qm9700=1000).changes("capex")
    other = 1e6 + 1400 + bill(plan, sn5600=1e6).changes("capex")
    assert gap_between(other, own) == (0.1, pytest.approx((1400 - 714.29) / 2, abs=0.01))
    assert gap_between(own, own) == (0, 0)


@pytest.mark.parametrize(("quote", "chance", "is_close"), [(1400, 0.1, False), (1000.01, 0.5, True)])
def test_a_comparison_gives_each_option_its_chance(quote, chance, is_close):
    options = [Option("listed", one_switch()), Option("quoted", one_switch(offers=[offer("qm9700", "Acme", quote)]))]
    compared = Comparison("", options)
    assert compared.chances == pytest.approx({"listed": 1 - chance, "quoted": chance}, abs=0.001)
    assert bool(list(compared.too_close())) == is_close


def test_an_alternative_has_the_chance_that_a_comparison_gives_it():
    wanted = scenario(256, manager=False, switches=["qm9700", "sn5600"])
    best = planner.plan(wanted)
    alternative = next(each for each in best.rivals if each.kind == "technology" and each.tco)
    loser = next(switch for switch in wanted.fabric.switches if switch in alternative.ordered)
    other = solve(changed(wanted, {"fabric.switches": [loser]}))
    chances = Comparison("", [Option("best", best), Option("other", other)]).chances
    assert 0 < alternative.chance_cheaper == pytest.approx(chances["other"], abs=0.002)


def test_the_tornado_moves_no_quoted_price():
    offers = [offer("qm9700", "Acme", 30000)]
    quoted = solve(SMALL, offers=offers)
    cases = dict(_factors(quoted.scenario, quoted))
    for _, case in cases["Switch prices without a quote"]:
        assert solve(case, offers=offers).totals.tco == quoted.totals.tco
    low, high = (solve(case, offers=offers).totals.tco for _, case in cases["Transceiver prices without a quote"])
    assert low < quoted.totals.tco < high


def test_the_default_spreads_rest_on_the_catalog():
    reported = [part for part in CATALOG.parts.values() if part.price_evidence == "reported"]
    pairs = {(part.price_usd, other) for part in reported for other in (part.price_low_usd, part.price_high_usd)}
    ratios = [max(pair) / min(pair) for pair in pairs if pair[1] and pair[0] != pair[1]]
    spreads = Uncertainty()
    assert statistics.median(ratios) == pytest.approx(1 + spreads.reported, abs=0.05)
    assert (1 + spreads.reported) ** math.sqrt(2) == pytest.approx(1 + spreads.estimate, abs=0.02)


def test_old_plans_get_a_range_when_opened():
    chances = []
    for path in [DATA / "format-1" / "plan.json", *sorted(DATA.glob("released-*/*/results/*/plan.json"))]:
        assert "capex_range" not in json.loads(path.read_text())["totals"]
        saved = planner.load_plan(path)
        totals = saved.totals
        assert totals.capex_range.p10 < totals.capex < totals.capex_range.p90
        assert totals.tco_range.p10 < totals.tco < totals.tco_range.p90
        chances += [(each.chance_cheaper, each.tco < totals.tco) for each in saved.rivals if each.uncertainty]
    assert chances
    assert all((chance > 0.5) == is_cheaper for chance, is_cheaper in chances)


def test_every_report_shows_the_range(tmp_path, cli):
    write_files(plan_files(one_switch(), tmp_path))
    cells = [str(cell) for row in openpyxl.load_workbook(tmp_path / "plan.xlsx")["Cost"].values for cell in row]
    for text in " ".join(cells), (tmp_path / "report.html").read_text(encoding="utf-8"):
        assert "Capex $714 to $1.4k" in text and "$400 (40.0%)" in text
    assert "is likely to be" in cli("plan", "--gpus", "32")[1]
