import numpy as np
import pandas as pd
import pytest

from sensaug.features.align import Align


def in_runs(table, length):
    return table.set_axis(pd.Index(np.arange(len(table)) // length, name="run"))


def machine(seed=0, rows=3000, **lags):
    """Channels that jump now and then, logged `lags` steps late, and a target that follows them all at once."""
    rng = np.random.default_rng(seed)
    true = np.cumsum(rng.normal(size=(rows, len(lags))) * (rng.random((rows, len(lags))) < 0.05), axis=0)
    logged = pd.DataFrame({name: np.roll(true[:, at], lag) for at, (name, lag) in enumerate(lags.items())})
    return logged, true.sum(axis=1) + rng.normal(0, 0.02, rows)


def test_planted_lags_are_found_and_undone():
    X, y = machine(late=23, early=-11, prompt=0)
    align = Align().fit(X, y)
    assert (align.lags_, align.reach) == ({"late": 23, "early": -11}, (11, 23))
    np.testing.assert_allclose(align.transform(X).sum(axis=1)[11:-23], y[11:-23], atol=0.1)
    pd.testing.assert_frame_equal(X, machine(late=23, early=-11, prompt=0)[0])


def test_channels_with_nearly_one_lag_share_it():
    assert len(set(Align().fit(*machine(a=20, b=22)).lags_.values())) == 1


@pytest.mark.parametrize("rows", [3, 40, 150, 3000])
@pytest.mark.filterwarnings("error")
def test_nothing_is_shifted_without_a_lag(rows):
    for seed in range(5):
        X, y = machine(seed, rows, a=0, b=1, c=-2)
        unrelated, _ = machine(seed + 100, rows, d=0, e=0)
        assert Align().fit(X.join(unrelated).assign(stuck=1.0), y).lags_ == {}


def test_one_coincidence_is_no_lag():
    steps = np.arange(2000)
    assert Align().fit(pd.DataFrame({"valve": 1.0 * (steps > 500)}), 1.0 * (steps > 530)).lags_ == {}


def test_a_glitch_and_missing_targets_hide_no_lag():
    X, y = machine(late=23)
    X.loc[700, "late"], y[1000:1800] = 1e6, np.nan
    assert Align().fit(X, y).lags_ == {"late": 23}


def test_backward_only_and_skip_leave_channels_alone():
    X, y = machine(late=23, early=-11)
    assert Align(backward_only=True).fit(X, y).lags_ == {"early": -11}
    assert Align(skip=["early"]).fit(X, y).lags_ == {"late": 23}


def test_no_shift_and_no_evidence_crosses_runs():
    X, y = machine(late=23, early=-11)
    runs = in_runs(pd.DataFrame({"late": np.arange(90) // 30, "early": np.arange(90) // 30}), 30)
    pd.testing.assert_frame_equal(Align().fit(X, y).transform(runs), runs)
    assert Align().fit(in_runs(X, 10), y).lags_ == {}
