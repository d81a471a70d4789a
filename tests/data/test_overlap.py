import numpy as np
import pandas as pd
import pytest

from sensaug.data.overlap import TEST, check_overlap
from sensaug.data.simulated import wandering
from sensaug.messages import InputError


def recording(seed=0, rows=600, memory=0.9):
    values = wandering(rows, 4, np.random.default_rng(seed), memory) * [1, 30, 1, 1] + [0, 500, 0, 0]
    return pd.DataFrame(values, pd.Index(np.arange(rows) / 10, name="time"), ["a", "b", "c", "y"])


def check(*recordings, sides=None):
    """The last recording is the test, unless `sides` says otherwise."""
    table = pd.concat({f"file {number}": one for number, one in enumerate(recordings)}, names=["recording"])
    sides = sides or [*range(len(recordings) - 1), TEST]
    return check_overlap(table, np.repeat(sides, [len(one) for one in recordings]))


COPIES = {
    "exact": lambda one: one,
    "rounded": lambda one: one.round(1),
    "cut off": lambda one: np.floor(one * 100) / 100,
    "three digits": lambda one: one.map(lambda value: float(f"{value:.3g}")),
    "single precision": lambda one: one.astype(np.float32),
    "other times": lambda one: one.round(2).set_axis(one.index * 1000 + 7),
    "excerpt": lambda one: one.iloc[205:240].round(2).set_axis(one.index[:35]),
    "rows missing": lambda one: one.sample(frac=0.4, random_state=0).sort_index().round(2),
    "cells missing": lambda one: one.round(2).mask(np.random.default_rng(1).random(one.shape) < 0.02),
}


@pytest.mark.parametrize("memory", [0, 0.995])
@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_refused_naming_both(kind, memory):
    first, other = recording(0, memory=memory).round(3), recording(1, memory=memory)
    with pytest.raises(InputError, match="file 0 in the training data and file 2 in the test data"):
        check(first, other, COPIES[kind](first))


def test_a_copy_in_training_matters_only_across_validation_rounds():
    files = recording(0), recording(0).round(2), recording(1)
    assert check(*files, sides=[1, 1, TEST]) == []
    with pytest.raises(InputError, match="file 0 in the training data and file 1 in the training data"):
        check(*files, sides=[1, 2, TEST])


def test_partly_shared_rows_block_a_verdict():
    (finding,) = check(recording().iloc[:330], recording().iloc[280:])
    assert finding.blocks_helps


def test_a_stream_whose_end_repeats_earlier_rows_blocks_a_verdict():
    stream = pd.concat([recording(), recording().iloc[:150]], ignore_index=True)
    (finding,) = check_overlap(stream, np.repeat([0, TEST], [600, 150]))
    assert finding.blocks_helps


@pytest.mark.parametrize("every", [1, 20])
def test_repeats_that_differ_only_in_a_little_noise_on_the_target_are_no_copies(every):
    commanded, rng = recording(), np.random.default_rng(1)
    commanded.iloc[np.arange(600) % every > 0, -1] = np.nan
    assert check(*(commanded.assign(y=commanded["y"] + rng.normal(0, 0.05, 600)).round(2) for _ in range(4))) == []


def test_machines_at_rest_and_their_counters_are_no_copies():
    rng = np.random.default_rng(0)
    idle = (recording().assign(a=np.arange(600), b=20, c=0, y=rng.random(600) < 0.004).astype(float) for _ in range(6))
    assert check(*idle) == []


def test_one_copy_is_found_in_a_fleet_on_one_clock():
    fleet = [recording(seed, rows=40) for seed in range(300)]
    assert check(*fleet) == []
    with pytest.raises(InputError, match=r"file 123 .* file 300"):
        check(*fleet, fleet[123].round(2))
