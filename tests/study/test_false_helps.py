"""A small seeded part of benchmarks/verdicts.py."""

import pytest
from verdicts import NOTHING_TO_GAIN, PLANTED_GAIN, verdict


@pytest.mark.parametrize("simulation", NOTHING_TO_GAIN)
def test_nothing_to_gain_is_not_helps(simulation):
    assert "helps" not in {verdict(simulation, seed, tune=False, repeats=1) for seed in range(3)}


@pytest.mark.parametrize("simulation", PLANTED_GAIN)
def test_a_planted_gain_is_helps(simulation):
    assert verdict(simulation, 0) == "helps"
