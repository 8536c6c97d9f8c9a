"""An extension keeps the requirements, the room and the accounting of its saved plan, unless it gives its own."""

from operator import attrgetter

import pytest

import planner
from planner.errors import InputError
from planner.inputs.scenario.schema import Scenario
from planner.planning.planning import prepare_problem
from planner.reporting.content.diff import notices
from planner.reporting.content.plan_decision import plan_decision
from tests.support import scenario, solve

QM9700 = {"switches": ["qm9700"], "manager": False}
IN_EUROS = {"currency": "EUR", "exchange_rates": {"USD": 0.9}, "electricity_price": 0.3, "pue": 1.1}


@pytest.fixture
def save(tmp_path):
    def saved(plan):
        path = tmp_path / f"plan-{len(list(tmp_path.iterdir()))}.json"
        path.write_text(plan.to_json())
        return str(path)

    return saved


def resolved(**sections):
    return prepare_problem(Scenario(**sections), planner.load_catalog()).scenario


def test_an_oversubscribed_fabric_grows_at_its_own_ratio(save):
    first = save(solve(scenario(384, max_oversubscription=3, **QM9700)))
    kept = solve(scenario(768, standing=first, **QM9700))
    tighter = solve(scenario(768, standing=first, max_oversubscription=1, **QM9700))
    assert (kept.design.leaf_spine_links, tighter.design.leaf_spine_links) == (256, 128 + 384)


def test_the_currency_and_its_amounts_are_kept(save):
    first = save(solve(scenario(64, finance=IN_EUROS, **QM9700)))
    finance = resolved(cluster={"gpus": 128}, standing=first).finance
    assert (finance.currency, finance.dollar, finance.electricity_price, finance.pue) == ("EUR", 0.9, 0.3, 1.1)
    finance = resolved(cluster={"gpus": 128}, standing=first, finance={"exchange_rates": {"USD": 0.8}}).finance
    assert (finance.currency, finance.dollar) == ("EUR", 0.8)
    finance = resolved(cluster={"gpus": 128}, standing=first, finance={"currency": "USD"}).finance
    assert (finance.currency, finance.dollar, finance.electricity_price, finance.pue) == ("USD", 1, 0.085, 1.1)


@pytest.mark.parametrize(
    ("key", "value", "default"),
    [
        ("fabric.redundant", True, False),
        ("fabric.rail_optimized", False, True),
        ("fabric.support", "vendor-supported", "orderable"),
        ("purchasing.optics", "makers-own", "any"),
        ("cluster.nics_per_node", 4, 8),
        ("site.rack_power", 25, 45),
        ("site.liquid_cooling", True, False),
        ("site.buy_racks", True, False),
        ("finance.years", 3, 5),
    ],
)
def test_a_setting_is_kept_unless_it_is_given_even_as_its_default(key, value, default, save):
    section, name = key.split(".")

    def sections(gpus, given):
        values = {"cluster": {"gpus": gpus, "system": "hgx-h200"}, "fabric": {"switches": ["qm9700"]}}
        return values | {section: values.get(section, {}) | given}

    first = save(solve(Scenario(**sections(64, {name: value}))))
    assert attrgetter(key)(resolved(standing=first, **sections(128, {}))) == value
    assert attrgetter(key)(resolved(standing=first, **sections(128, {name: default}))) == default


def test_a_new_system_gets_its_own_racks_in_a_hall_that_was_made_up(save):
    first = save(solve(scenario(64, **QM9700)))
    blocks = [{"system": "dgx-h100", "gpus": 64}, {"system": "gb200-nvl72", "gpus": 72}]
    site = resolved(cluster={"blocks": blocks}, standing=first).site
    assert site.liquid_cooling
    assert site.rack_power >= 130


def test_python_keeps_the_settings_when_it_sizes(save):
    first = save(solve(scenario(64, finance=IN_EUROS, **QM9700)))
    sized = planner.size(Scenario(cluster={"gpus": 72}, standing=first), site_power=120)
    assert sized.scenario.finance.currency == "EUR"


def test_new_links_may_be_cabled_without_the_trunks_of_the_saved_plan(save):
    first = save(solve(scenario(256, site={"cabling": {"leaf_spine": "structured"}}, **QM9700)))
    plan = solve(scenario(512, standing=first, site={"cabling": "point-to-point"}, **QM9700))
    trunks = [line for line in plan.lines if line.category == "trunk"]
    assert trunks
    assert not any(line.ordered for line in trunks)


def test_an_extension_is_changed_in_the_currency_that_it_took_over(save):
    first = save(solve(scenario(32, finance=IN_EUROS, **QM9700)))
    extension = solve(scenario(48, standing=first, **QM9700))
    same = solve(scenario(48, standing=first, baseline=save(extension), **QM9700))
    assert (same.scenario.finance.currency, same.change.capex.difference) == ("EUR", 0)


def test_a_change_must_start_from_the_fabric_that_its_baseline_did(save):
    first = save(solve(scenario(64, **QM9700)))
    second = save(solve(scenario(128, standing=first, **QM9700)))
    with pytest.raises(InputError, match="standing: is required, as the baseline extends a fabric of 64 GPUs"):
        solve(scenario(136, baseline=second, **QM9700))
    # Their orders are installed, so they cannot supply the new nodes too.
    for built in (first, second):
        with pytest.raises(InputError, match="are not for an extension of the existing fabric"):
            solve(scenario(136, standing=built, baseline=built, **QM9700))
    change = solve(scenario(136, standing=first, baseline=second, **QM9700))
    assert "more to extend the network from 64 to 136 GPUs" in plan_decision(change).answer


def test_a_diff_warns_that_an_extension_is_another_purchase(save):
    first = solve(scenario(64, **QM9700))
    second = solve(scenario(128, standing=save(first), **QM9700))
    (warning,) = notices(planner.diff(first, second))
    assert "The old plan builds a new network, and the new one extends a network of 64 GPUs" in warning.message
    assert not list(notices(planner.diff(second, second)))
