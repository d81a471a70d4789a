"""A seeded part of benchmarks/verdicts.py."""

import numpy as np
import pytest
from verdicts import PLANTED_GAIN, right_detector, right_model, verdict

from sensaug import regression_study
from sensaug.data.simulated import wandering
from sensaug.selection.comparison import AUGMENTED, Comparison


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("simulation", [right_model, right_detector])
def test_with_signal_and_the_search_on_nothing_to_gain_is_not_helps(simulation, seed):
    assert verdict(simulation, seed, repeats=1) != "helps"


@pytest.mark.parametrize("simulation", PLANTED_GAIN)
def test_a_planted_gain_is_helps(simulation):
    assert verdict(simulation, 0, repeats=1) == "helps"


def test_when_validation_is_fooled_the_test_rarely_is():
    """Validation has chosen synthetic data. Both arms then get equally large, slowly changing errors, 200 times."""
    _, parameters = PLANTED_GAIN[0](np.random.default_rng(0))
    study = regression_study(**parameters, methods="magnitude_warp", repeats=1, workers=1)
    [last], y, words = study.comparison.rounds, study.data[["y"]], []
    assert study.comparison.augmented(AUGMENTED)
    for seed in range(200):
        errors = wandering(len(last.rows), 2, np.random.default_rng(seed), 0.9).T[:, None, :, None]
        new, old = y.to_numpy()[last.rows] + errors
        last.predicted = {key: new if key[1] == "recommended" else old for key in last.predicted}
        words.append(Comparison([last], y, study.findings).verdict.word)
    assert 0 < words.count("helps") <= 10 and 0 < words.count("hurts") <= 10
