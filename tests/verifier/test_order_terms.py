"""A plan with one fault in the terms of its orders must not pass."""

import pytest

from planner.errors import VerificationError
from planner.inputs.scenario.file import changed
from planner.planning.saved import load_verified
from planner.verifier import verify
from tests.whole_orders import with_every_term


def with_line(plan, wanted, **fields):
    """The first line with these values, changed or, with no fields, left out."""
    lines = list(plan.lines)
    at = next(at for at, line in enumerate(lines) if all(getattr(line, key) == value for key, value in wanted.items()))
    lines[at : at + 1] = [lines[at].model_copy(update=fields)] if fields else []
    return plan.model_copy(update={"lines": tuple(lines)})


def test_the_sound_plan_has_every_kind_of_line_and_opens_again(tmp_path):
    plan = with_every_term()
    assert {line.support_kind for line in plan.lines} == {"", "quoted", "prepaid", "yearly", "owned"}
    assert {"fee", "discount"} <= {line.category for line in plan.lines}
    assert any(line.forecast_from for line in plan.lines)
    assert any(line.ordered % line.pack_size for line in plan.lines)
    (tmp_path / "plan.json").write_text(plan.to_json())
    assert load_verified(tmp_path / "plan.json").orders == plan.orders


@pytest.mark.parametrize(
    ("wanted", "fields", "expected"),
    [
        ({"id": "fee-freight"}, {}, "has fees of 7,000.01, but 8,234.57 are due"),
        ({"id": "fee-freight"}, {"phase": 2, "year": 1}, "in phase 2 has fees of 1,234.56, but 0.00 are due"),
        ({"category": "discount"}, {}, "has a discount of -?0.00, but earns"),
        ({"support_kind": "quoted"}, {}, "its quoted support is not what is due"),
        ({"support_kind": "prepaid"}, {}, "its prepaid support is not what is due"),
        ({"support_kind": "yearly"}, {}, "its yearly support is not what is due"),
        ({"support_kind": "prepaid"}, {"supplier": "North"}, "on another supplier's order"),
        ({"id": "qm9700", "supplier": "North"}, {"paid_years": 0}, "has 0 years paid with the order, but 3 are bought"),
        ({"id": "ufm-licence", "supplier": "North"}, {"paid_years": 3}, "but 4 are bought"),
        ({"id": "install-fibre"}, {"supplier": "North", "list_price": 0}, "is free, but no fee"),
        (
            {"id": "mma4z00-ns", "fabric": "Storage"},
            {"ordered": 1},
            "is not the installed and the spare units in whole",
        ),
        ({"forecast_from": "South"}, {"supplier": "South"}, "a forecast is not marked as one, or is part of an award"),
        (
            {"forecast_from": "South"},
            {"supplier": "South", "forecast_from": "", "price_evidence": "quoted", "valid_until": "2040-06-30"},
            "is ordered on 2041-01-02, on a quote that ends on 2040-06-30",
        ),
    ],
)
def test_a_fault_in_a_line_is_found(wanted, fields, expected):
    with pytest.raises(VerificationError, match=expected):
        verify(with_line(with_every_term(), wanted, **fields))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"limits.suppliers": 1}, "breaks limits.suppliers"),
        ({"purchasing.need_by": "2040-05-01"}, "qm9700 arrives after purchasing.need_by"),
        ({"purchasing.suppliers.North.order_discount.above": 9e6}, "but earns 0.00"),
        ({"purchasing.suppliers.North.deposit": 0.5}, "has another deposit"),
        ({"purchasing.suppliers.South.fees": {"Handling": 50}}, "but 50.00 are due"),
        ({"finance.prepaid_years": 2}, "but 2 are bought"),
        ({"finance.borrowing_rate": 0.2}, "tco is stated as"),
    ],
)
def test_a_plan_for_other_terms_is_found(changes, expected):
    plan = with_every_term()
    with pytest.raises(VerificationError, match=expected):
        verify(plan.model_copy(update={"scenario": changed(plan.scenario, changes)}))


def test_orders_that_do_not_add_up_are_found():
    plan = with_every_term()
    first, *rest = plan.orders
    for orders in (rest, [first.model_copy(update={"total": first.total + 0.05}), *rest]):
        with pytest.raises(VerificationError, match="is not the sum of its lines"):
            verify(plan.model_copy(update={"orders": tuple(orders)}))
    with pytest.raises(VerificationError, match="the quoted share of capex"):
        verify(plan.model_copy(update={"totals": plan.totals.model_copy(update={"quoted_share": 1.0})}))
