import pytest

from planner.inputs.fields import nearest

KNOWN = [
    "discount_rate",
    "support_rate",
    "electricity_price",
    "max_oversubscription",
    "network_power",
    "rack_power",
    "pue",
]


@pytest.mark.parametrize("typed", ["tax_rate", "rate", "gpu_price", "max_hops", "cooling_power", "rack_weight"])
def test_a_shared_generic_word_suggests_nothing(typed):
    assert nearest(typed, KNOWN) is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("dicsount_rate", "discount_rate"),
        ("discount_rtae", "discount_rate"),
        ("rate_discount", "discount_rate"),
        ("electricity_cost", "electricity_price"),
        ("oversubscription", "max_oversubscription"),
        ("peu", "pue"),
    ],
)
def test_a_slip_or_a_part_of_the_name_does(typed, meant):
    assert nearest(typed, KNOWN) == meant
