import numpy as np
import pandas as pd
import pytest

from sensaug.features.feedback import Feedback
from sensaug.features.memory import Memory
from sensaug.features.window import Window
from sensaug.messages import InputError


def signals(*lengths):
    values = np.random.default_rng(0).normal(size=(sum(lengths), 2)).astype(np.float32)
    return pd.DataFrame(values, pd.Index(np.repeat(range(len(lengths)), lengths), name="run"), ["a", "b"])


def test_the_window_holds_the_neighbours_oldest_first():
    table = Window([1, 2]).transform(pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}))
    assert list(table) == ["a@-1", "b@-1", "a", "b", "a@+1", "b@+1", "a@+2", "b@+2"]
    assert table.iloc[1].tolist() == [1, 4, 2, 5, 3, 6, 3, 6]


def test_memory_is_the_exponential_mean():
    X = signals(300)
    expected = X["b"].ewm(alpha=1 / 32, adjust=False).mean()
    np.testing.assert_allclose(Memory().transform(X)["b@mean32"], expected, atol=1e-6)


@pytest.mark.parametrize("features", [Window(), Memory(), Feedback(["a"], 3)])
def test_each_run_gets_the_features_that_it_would_get_alone(features):
    X = signals(50, 1, 70)
    pd.testing.assert_frame_equal(
        features.transform(X), pd.concat(features.transform(run) for _, run in X.groupby("run"))
    )


def test_a_backward_window_keeps_memory_backward():
    X, memory = signals(100), Memory([2, 0])
    pd.testing.assert_frame_equal(memory.transform(X).iloc[:60], memory.transform(X.iloc[:60]))
    assert memory.reach == (2, 0)


def test_the_distant_past_is_forgotten():
    X = signals(9000)
    np.testing.assert_allclose(Memory().transform(X).iloc[-1], Memory().transform(X.iloc[-8192:]).iloc[-1], atol=1e-6)


def test_unrelated_rows_get_no_memory():
    assert list(Memory(0).transform(signals(20))) == ["a", "b"]


def test_feedback_delays_its_columns_only():
    X = signals(10)
    delayed = Feedback(["a"], 3).fit_transform(X)
    np.testing.assert_array_equal(delayed["a"], [np.nan] * 3 + X["a"].tolist()[:-3])
    assert delayed["b"].equals(X["b"]) and X.equals(signals(10))
    with pytest.raises(InputError, match="its own target"):
        Feedback(["a"], 0).transform(X)
