import numpy as np
import pandas as pd
import pytest

from sensaug.data.checks import discrete_columns, label_giveaways, target_giveaways

NOISE = np.random.default_rng(0).normal(size=(3, 2000))
FAILED = np.arange(2000) % 50 == 7


def test_codes_flags_and_text_are_discrete_but_counts_are_not():
    table = pd.DataFrame(
        {
            "grade": np.repeat([84.0, 112, 96, 84], 500),
            "flag": (NOISE[0] > 0) * 1.0,
            "text": "a",
            "counts": (2 * NOISE[0]).round(),
            "slow_counts": (4 * np.sin(np.arange(2000) / 100)).round(),
            "stuck": 1.0,
            "forced": NOISE[1],
        }
    )
    assert discrete_columns(table, ["Forced"]) == ["grade", "flag", "text", "forced"]


@pytest.mark.parametrize("copy", [NOISE[0], 7 - 3 * NOISE[0], NOISE[0] + 0.3 * NOISE[1]])
def test_a_copy_of_the_target_is_found(copy):
    inputs = pd.DataFrame({"leak": copy, "cause": NOISE[0] + NOISE[2], "stuck": 1.0, "dead": np.nan, "text": "a"})
    targets = pd.DataFrame({"current": NOISE[0]})
    (finding,) = target_giveaways(inputs, targets)
    assert "'leak'" in finding.text
    assert finding.blocks_helps
    assert target_giveaways(inputs, targets, trusted=["LEAK"]) == []


@pytest.mark.parametrize(
    "copy",
    [
        5 - 2.0 * FAILED,
        FAILED + 0.2 * NOISE[0],
        FAILED & (np.arange(2000) < 300),
        np.where(FAILED, "tear", "fine"),
        np.where(FAILED, np.nan, NOISE[0]),
    ],
)
def test_a_copy_of_the_label_is_found(copy):
    inputs = pd.DataFrame({"leak": copy, "symptom": 2 * FAILED + NOISE[1], "stuck": 1.0, "dead": np.nan})
    (finding,) = label_giveaways(inputs, FAILED)
    assert "'leak'" in finding.text
    assert finding.blocks_helps
    assert label_giveaways(inputs, FAILED, trusted=["leak"]) == []
