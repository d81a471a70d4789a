"""What `augment` does, for every method and for each."""

import numpy as np
import pandas as pd
import pytest

from sensaug import (
    ChannelGain,
    InputError,
    MagnitudeWarp,
    Mirror,
    Mixup,
    Noise,
    RandomDeletion,
    Recombine,
    TimeWarp,
    WindowWarp,
)
from sensaug.augment.methods import METHODS

every_method = pytest.mark.parametrize("method", METHODS.values())
time_methods = pytest.mark.parametrize("method", [TimeWarp, WindowWarp, RandomDeletion])
AXES = {"a": ["speed", "y"], "b": ["counts"]}


def recording(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "speed": np.sin(np.arange(rows) / 9) + rng.normal(0, 0.1, rows),
            "counts": rng.integers(-500, 500, rows),
            "grade": np.repeat([96, 82, 139, 82], rows // 4),
            "on": np.arange(rows) // 30 % 2,
            "running": np.arange(rows) // 50 % 2 == 0,
            "tool": np.repeat(["drill", "mill"], rows // 2),
            "stuck": 3.7,
        },
        index=pd.date_range("2026-01-01", periods=rows, freq="s"),
    )
    return table, table["speed"].rename("y")


@every_method
def test_the_seed_alone_decides_and_the_input_is_untouched(method):
    X, y = recording()
    first, again, *others = (method(axes=AXES, random_state=seed).augment(X, y)[0] for seed in (1, 1, 2, 3, 4))
    assert first.equals(again)
    assert not all(first.equals(other) for other in others)
    assert X.equals(recording()[0])


@every_method
@pytest.mark.filterwarnings("error")
def test_categories_keep_their_levels_and_stuck_sensors_their_value(method):
    X, y = recording()
    X_new, y_new = method(axes=AXES, random_state=0).augment(X, y)
    assert list(X_new.columns) == list(X.columns) and y_new.name == "y"
    assert X_new.index.isin(X.index).all() and X_new.index.equals(y_new.index)
    for name in ["grade", "on", "running", "tool", "stuck"]:
        assert set(X_new[name]) <= set(X[name])
    assert not X_new.isna().any(axis=None)


@pytest.mark.parametrize("method", [MagnitudeWarp, Noise, TimeWarp, WindowWarp, ChannelGain, Mixup])
def test_integer_counts_are_not_truncated(method):
    counts = np.random.default_rng(0).integers(0, 1000, (400, 2))
    assert any((method(random_state=seed).augment(counts, counts[:, 0])[0] % 1).any() for seed in range(5))


@time_methods
@pytest.mark.parametrize("seed", range(20))
def test_time_runs_forward_and_targets_stay_aligned(method, seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(2, 500))
    X = np.column_stack([np.arange(rows) + 0.5, rng.normal(size=rows)])
    settings = {"strength": rng.uniform(0, min(3, method.max_strength)), "segment": [None, 7, 100][seed % 3]}
    X_new, y_new = method(**settings, random_state=seed).augment(X, X[:, 1])
    assert (np.diff(X_new[:, 0]) >= 0).all() and X_new[0, 0] >= 0.5 and X_new[-1, 0] <= rows - 0.5
    np.testing.assert_array_equal(X_new[:, 1], y_new)
    np.testing.assert_allclose(y_new, np.interp(X_new[:, 0], X[:, 0], X[:, 1]), atol=1e-9)


def test_magnitude_warping_scales_inputs_and_target_by_one_smooth_curve():
    X = np.random.default_rng(0).uniform(1, 2, (1000, 2))
    X_new, y_new = MagnitudeWarp(random_state=0).augment(X, X.sum(axis=1))
    curve = X_new[:, 0] / X[:, 0]
    np.testing.assert_allclose(y_new, curve * X.sum(axis=1))
    assert np.abs(np.diff(curve)).max() < 0.01 < np.ptp(curve)


def test_noise_is_gaussian_independent_relative_and_spares_the_target():
    from scipy.stats import kstest

    X = np.random.default_rng(0).normal(size=(20_000, 2)) * [1, 1000]
    X_new, y_new = Noise(strength=0.1, random_state=0).augment(X, X[:, 0])
    noise = (X_new - X) / X.std(axis=0) / 0.1
    assert kstest(noise.ravel(), "norm").pvalue > 0.01
    assert abs(np.corrcoef(noise.T)[0, 1]) < 0.03
    np.testing.assert_array_equal(y_new, X[:, 0])


def test_window_warping_halves_or_doubles_a_tenth():
    X = np.random.default_rng(0).normal(size=(1001, 1))
    assert {len(WindowWarp(random_state=seed).augment(X, X)[0]) for seed in range(10)} == {951, 1101}
    assert len(RandomDeletion(strength=0.25).augment(X[:1000], X[:1000])[0]) == 750


def test_mirroring_flips_an_axis_together_but_not_a_magnitude():
    X = np.random.default_rng(0).normal(size=(500, 2))
    y = np.column_stack([2 * X[:, 0], np.abs(X[:, 0])])
    X_new, y_new = Mirror(axes={"x": [0, 2, 3]}, segment=10, random_state=0).augment(X, y)
    assert set(X_new[:, 0] / X[:, 0]) == {-1, 1}
    np.testing.assert_array_equal(y_new, np.column_stack([2 * X_new[:, 0], y[:, 1]]))
    np.testing.assert_array_equal(X_new[:, 1], X[:, 1])


@pytest.mark.parametrize("feed", ["varying", "constant"])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("push", [0.02, 1])
def test_mirroring_keeps_the_law_of_a_cut_that_moves_one_way(feed, direction, push):
    rng = np.random.default_rng(0)
    v = direction * (rng.uniform(1, 3, 600) if feed == "varying" else np.full(600, 2.0))
    a = rng.normal(0, push, 600)
    mirror = Mirror(axes={"x": [0, 1, 2]}, random_state=0)
    X_new, current = mirror.augment(np.c_[v, a], v + 5 * a)
    np.testing.assert_allclose(current, X_new @ [1, 5])
    X_new, absolute = mirror.augment(np.c_[v, a], np.abs(v + 5 * a))
    np.testing.assert_allclose(absolute, np.abs(X_new @ [1, 5]))


def test_mirroring_recognises_an_absolute_current_on_an_axis_that_moves_both_ways():
    X = np.random.default_rng(0).normal(size=(600, 2))
    mirror = Mirror(axes={"x": [0, 1, 2]}, random_state=0)
    X_new, current = mirror.augment(X, np.abs(X @ [1, 5]))
    assert set((X_new / X).ravel()) == {-1, 1}
    np.testing.assert_allclose(current, np.abs(X_new @ [1, 5]))
    assert mirror.suits(X, np.abs(X @ [1, 5])) and not mirror.suits(np.add(X, [9, 0]), X @ [1, 5] + 9)


def test_noise_sees_a_sensor_that_fires_at_a_fixed_period():
    X = np.zeros((120_000, 1))
    X[1::60, 0] = np.random.default_rng(0).normal(size=2000)
    assert (Noise(strength=1, random_state=0).augment(X)[0] - X).std() == pytest.approx(X.std(), rel=0.02)


def test_recombining_keeps_each_axis_law_and_breaks_the_link_between_axes():
    X = np.random.default_rng(0).normal(size=(2005, 1)).repeat(2, axis=1)
    X_new, y_new = Recombine(axes={"x": [0, 2], "y": [1, 3]}, segment=20, random_state=0).augment(X, X**3)
    np.testing.assert_array_equal(y_new, X_new**3)
    np.testing.assert_array_equal(np.sort(X_new, axis=0), np.sort(X, axis=0))
    assert abs(np.corrcoef(X_new.T)[0, 1]) < 0.1


def test_mixup_blends_rows_with_close_targets():
    X = np.random.default_rng(0).uniform(size=(2000, 2))
    X_new, y_new = Mixup(segment=1, random_state=0).augment(X, X[:, 0])
    assert np.abs(y_new - X[:, 0]).max() < 0.02 < np.abs(X_new[:, 1] - X[:, 1]).mean()


@pytest.mark.parametrize(
    ("method", "rows", "message"),
    [(Noise(), 9, "same number of rows"), (RandomDeletion(strength=1), 10, "strength"), (Mirror(), 10, "`axes`")],
)
def test_bad_input_names_the_cause(method, rows, message):
    with pytest.raises(InputError, match=message):
        method.augment(np.ones((10, 2)), np.ones(rows))
