"""A quick slice of the random scenarios."""

from collections import Counter

import pytest

from tests import stress


@pytest.mark.slow(but=["12"])
@pytest.mark.parametrize("seeds", [12, 30])
def test_random_scenarios_end_in_a_plan_a_reason_or_an_input_error(seeds, monkeypatch):
    """A verified plan that is stopped at its time limit counts, as that depends on the machine."""
    monkeypatch.setattr(stress, "SECONDS", 20)
    endings = Counter(stress.ending(seed, largest=1000) for seed in range(seeds))
    assert set(endings) - {"feasible"} == {"optimal", "infeasible", "input error"}
