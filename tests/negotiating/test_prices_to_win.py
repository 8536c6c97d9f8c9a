"""Each figure is checked by planning again, on quotes that the test changes itself."""

from collections import Counter
from pathlib import Path
from random import Random

import pytest

import planner
from planner.inputs.quotes.offers import Charge, PriceBreak, Quotes
from planner.inputs.scenario.file import changed
from planner.negotiating.negotiation import make_negotiation
from planner.negotiating.repricing import Repricer, repriced_quotes
from planner.optimise.problem import SolveOptions
from planner.planning.planning import prepare_problem
from planner.reporting.content.negotiation import notices
from tests.support import offer, scenario, solve
from tests.toys import toy_catalog, toy_offers, toy_scenario

CATALOG = planner.load_catalog()


def negotiated(wanted, offers, catalog=CATALOG, gap=0.0):
    return make_negotiation(wanted, catalog, SolveOptions(gap=gap), Quotes(offers=offers))


def scaled(offers, supplier, factor, part=None):
    def cut(each):
        breaks = tuple(PriceBreak(quantity, price * factor) for quantity, price in each.breaks)
        return each.model_copy(update={"breaks": breaks})

    return [cut(each) if each.supplier == supplier and part in (None, each.part) else each for each in offers]


def units_by_supplier(plan, part):
    units = Counter()
    for line in plan.lines:
        if line.id == part and line.supplier:
            units[line.supplier] += line.ordered
    return units


def check_prices_to_win(result, wanted, offers, catalog=CATALOG, most=99):
    """Gives the offers that it checked."""

    def units_at(part, losing, factor):
        plan = solve(wanted, catalog, offers=scaled(offers, losing.supplier, factor, part.id))
        return units_by_supplier(plan, part.id)[losing.supplier]

    losers = [(part, each) for part in result.parts for each in part.offers if not each.awarded][:most]
    for part, losing in losers:
        assert losing.outcome != "out of time"
        if losing.price_to_win is None:
            assert not units_at(part, losing, 0.002), (part.id, losing)
            continue
        assert units_at(part, losing, (losing.price_to_win * 0.998) / losing.unit_price), (part.id, losing)
        over = (losing.price_to_win * 1.002 + 0.01) / losing.unit_price
        assert not units_at(part, losing, min(1.0, over)), (part.id, losing)
    return [losing for _, losing in losers]


def toy(seed):
    """A toy that has a plan, on one of several kinds of term."""
    rng = Random(seed)
    while True:
        catalog, wanted = toy_catalog(rng), toy_scenario(rng)
        offers = toy_offers(rng, catalog)
        if {each.supplier for each in offers} == set("XYZ") and solve(wanted, catalog, offers=offers).totals:
            break
    terms = [
        {},
        {
            "purchasing.suppliers": {
                "X": {"fees": {"Freight": 300}},
                "Y": {"order_discount": {"rate": 0.1, "above": 900}},
            }
        },
        {"limits.suppliers": 2},
        {"purchasing.owned": {each.part: 2 for each in offers[::3]}},
    ]
    return changed(wanted, terms[seed % len(terms)]), offers, catalog


@pytest.mark.parametrize("seed", range(4))
def test_a_price_just_under_wins_and_one_just_over_does_not(seed):
    wanted, offers, catalog = toy(seed)
    checked = check_prices_to_win(negotiated(wanted, offers, catalog), wanted, offers, catalog, most=8)
    assert any(each.price_to_win for each in checked)


def level_offers(plan, **factors):
    """Each supplier quotes all the hardware of a plan, at a factor on its prices."""
    prices = {line.id: line.unit_price for line in plan.lines if line.is_part and line.id not in CATALOG.services}
    return [offer(part, name, price * factor) for part, price in prices.items() for name, factor in factors.items()]


def test_a_fee_is_part_of_every_figure():
    wanted = scenario(64, "hgx-h200")
    offers = level_offers(solve(wanted), X=1.0, Y=1.25)
    wanted = changed(wanted, {"purchasing.suppliers": {"Y": {"fees": {"Freight": 1000}}}})
    result = negotiated(wanted, offers)
    adapters = next(part for part in result.parts if part.id in CATALOG.nics)
    winner, loser = adapters.offers
    assert loser.price_to_win == pytest.approx(winner.unit_price - 1000 / winner.awarded, abs=0.011)
    assert [part.at_stake for part in result.parts] == sorted((part.at_stake for part in result.parts), reverse=True)

    first, second = result.suppliers
    assert (first.name, first.discount_to_win_all, second.walk_away.tco) == ("X", 0.0, 0.0)
    without = solve(wanted, offers=[each for each in offers if each.supplier == "Y"])
    assert first.walk_away.capex == pytest.approx(without.totals.capex - result.capex, abs=0.02)
    assert first.walk_away.tco == pytest.approx(without.totals.tco - result.tco, abs=0.02)

    def suppliers_at(discount):
        return {order.supplier for order in solve(wanted, offers=scaled(offers, "Y", 1 - discount)).orders} - {""}

    assert 0.2 <= second.discount_to_win_all < 0.25
    assert suppliers_at(second.discount_to_win_all) == {"Y"}
    assert "X" in suppliers_at(second.discount_to_win_all - 0.002)


def test_a_price_can_change_the_technology():
    wanted = scenario(64, "hgx-h200")
    ethernet = level_offers(solve(changed(wanted, {"fabric.technologies": ["ethernet"]})), X=1.0)
    infiniband = level_offers(solve(changed(wanted, {"fabric.technologies": ["infiniband"]})), Y=1.0)
    offers = scaled(ethernet, "X", 1.3) + infiniband
    result = negotiated(wanted, offers)
    checked = check_prices_to_win(result, wanted, offers)
    assert any(each.new_design and each.price_to_win for each in checked)
    assert result.suppliers[0].walk_away.capex


@pytest.mark.parametrize("kind", ["phases", "hall", "extension"])
def test_whole_purchases(kind, tmp_path):
    fabric = {"technologies": ["infiniband"], "switches": ["qm9700"], "tiers": 2}
    if kind == "phases":
        wanted = scenario(128, cluster={"phases": [{"year": 0, "gpus": 64}, {"year": 1, "gpus": 128}]}, **fabric)
    elif kind == "hall":
        wanted = scenario(64, networks=["management"], site={"rows": 2, "racks_per_row": 10}, **fabric)
    else:
        (saved := tmp_path / "plan.json").write_text(solve(scenario(64, **fabric)).to_json())
        wanted = scenario(96, standing=str(saved))
    offers = level_offers(solve(wanted), X=1.0)
    offers += [offer(each.part, "Y", each.breaks[0].price * 1.1) for each in offers[:2]]
    checked = check_prices_to_win(negotiated(wanted, offers), wanted, offers)
    assert len([each for each in checked if each.price_to_win]) >= 2


def test_a_subscription_shows_its_quoted_price_and_a_quotes_discount_keeps_its_rate():
    quote = str(Path(__file__).parents[2] / "scenarios" / "quotes" / "reseller-a.csv")
    wanted = scenario(64, "hgx-b200", prices=[quote], switches=["fs-n9600-64od"])
    (licence,) = next(part.offers for part in planner.negotiate(wanted).parts if part.id == "nos-white-box")
    assert (licence.quoted_price, licence.term_years) == (5400, 3)

    quotes = prepare_problem(wanted, CATALOG).quotes
    discount = Charge(supplier="Reseller A", kind="discount", description="", amount=4e5, subtotal=4e6, currency="USD")
    switch = next(number for number, each in enumerate(quotes.offers) if each.part == "fs-n9600-64od")
    (lower,) = repriced_quotes(quotes.model_copy(update={"charges": (discount,)}), {switch: 0.5}).charges
    assert lower.subtotal == pytest.approx(4e6 - 957_600 / 2)
    assert lower.amount == pytest.approx(lower.subtotal / 10)


def test_what_time_cuts_short_has_no_figure(monkeypatch):
    def late(*_, **__):
        raise planner.OutOfTimeError

    wanted = scenario(64, "hgx-h200")
    offers = level_offers(solve(wanted), X=1.0, Y=1.25)
    monkeypatch.setattr(Repricer, "better_than", late)
    result = negotiated(wanted, offers)
    losers = {(each.outcome, each.price_to_win) for part in result.parts for each in part.offers[1:]}
    assert losers == {("out of time", None)}
    assert (result.suppliers[1].outcome, result.suppliers[1].discount_to_win_all) == ("out of time", None)
    assert "raise the time limit" in notices(result)[0].message


def test_a_change_is_negotiated_on_the_units_that_it_adds(tmp_path):
    fabric = {"technologies": ["infiniband"], "switches": ["qm9700"], "tiers": 2}
    offers = level_offers(solve(scenario(64, "hgx-h200", **fabric)), X=1.0, Y=1.25)
    approved = solve(scenario(64, "hgx-h200", **fabric), offers=offers)
    (saved := tmp_path / "plan.json").write_text(approved.to_json())
    wanted = scenario(72, "hgx-h200", baseline=str(saved), **fabric)
    result = negotiated(wanted, offers)
    adapters = next(part for part in result.parts if part.id in CATALOG.nics)
    added = units_by_supplier(result.plan, adapters.id)["X"] - units_by_supplier(approved, adapters.id)["X"]
    approved_supplier, other = adapters.offers
    assert approved_supplier.awarded == added > 0
    assert (other.outcome, "baseline" in other.note) == ("not usable", True)


def test_no_price_helps_an_offer_that_comes_too_late():
    wanted = scenario(64, "hgx-h200")
    offers = level_offers(solve(wanted), X=1.0)
    late = offer(offers[0].part, "Y", 1, lead_time_weeks=90)
    result = negotiated(changed(wanted, {"limits.lead_time": 60}), [*offers, late])
    (found,) = (each for part in result.parts for each in part.offers if each.supplier == "Y")
    assert (found.outcome, found.price_to_win) == ("not usable", None)
    assert "limits.lead_time" in found.note
