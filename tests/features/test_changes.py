import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from sensaug.features.changes import Changes


def walks(lengths, seed=0):
    values = np.random.default_rng(seed).normal(size=(sum(lengths), 3)).cumsum(axis=0).astype(np.float32)
    index = pd.Index(np.repeat(np.arange(len(lengths)), lengths), name="run")
    return pd.DataFrame(values, index, ["force", "speed", "heat"])


def test_features_are_those_of_a_window_that_ends_now():
    table = walks([60])
    padded = np.pad(table.to_numpy(), [(8, 0), (0, 0)], mode="edge")
    window = np.ascontiguousarray([padded[at : at + 9] for at in range(60)])
    earlier = window[:, :-1] - window[:, -1:]
    departure, scatter = -earlier.mean(axis=1), earlier.std(axis=1)
    score = np.abs(departure) / np.maximum(np.abs(departure) + 3 * scatter, 1e-30)
    expected = {
        "speed": window[:, -1, 1],
        "speed@change_1": window[:, -1, 1] - window[:, -2, 1],
        "speed@change_2": window[:, -1, 1] - window[:, -3, 1],
        "speed@departure": departure[:, 1],
        "speed@scatter": scatter[:, 1],
        "@surprise_85": np.median(score, axis=1),
        "@surprise_100": score.max(axis=1),
    }
    found = Changes().fit_transform(table)
    # Saved trees split on these values, so they must not move by a bit.
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], values, err_msg=name)
    np.testing.assert_allclose(found["@surprise_mean"], score.mean(axis=1), rtol=1e-6)
    drift = table["speed"] - table["speed"].ewm(alpha=1 / 16, adjust=False).mean()
    np.testing.assert_allclose(found["speed@drift16"], drift, atol=1e-5)


def test_no_feature_looks_forward_or_into_another_run():
    table = walks([40, 1, 50])
    changes = Changes().fit(table)
    found = changes.transform(table)
    pd.testing.assert_frame_equal(changes.transform(table.iloc[:70]), found.iloc[:70])
    pd.testing.assert_frame_equal(changes.transform(table.iloc[41:]), found.iloc[41:])


def test_history_drops_out_on_shuffled_rows_unless_it_is_forced():
    shuffled = walks([500]).sample(frac=1, random_state=0)
    changes = Changes().fit(shuffled)
    assert (changes.reach, list(changes.transform(shuffled))) == ((0, 0), ["force", "speed", "heat"])
    assert Changes(history=True).fit(shuffled).reach == (8, 0)
    assert list(Changes(history=False).fit_transform(walks([500]))) == ["force", "speed", "heat"]


@pytest.mark.parametrize("signal", [np.arange(200.0), np.tile([0, 1, 0, -1], 50), np.tile([1, -1], 100)])
def test_one_ordered_channel_among_noise_keeps_history(signal):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 20))).assign(signal=signal, stuck=1.0)
    assert Changes().fit(table).history_
    assert not Changes().fit(table.drop(columns="signal")).history_


def test_assets_of_one_row_have_no_history():
    assert not Changes().fit(walks([1] * 100)).history_


def test_levels_and_named_columns_keep_only_their_reading():
    table = walks([50]).assign(**{"grade=A": 1.0})
    found = clone(Changes(without_history=["heat"])).fit_transform(table)
    assert [name for name in found if name.startswith(("heat", "grade"))] == ["heat", "grade=A"]
    pd.testing.assert_series_equal(
        found["@surprise_mean"], Changes().fit_transform(table[["force", "speed"]])["@surprise_mean"]
    )
    assert list(Changes(history=True).fit_transform(table[["grade=A"]])) == ["grade=A"]
