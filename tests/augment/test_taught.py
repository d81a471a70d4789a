import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge

from sensaug.augment import taught
from sensaug.augment.taught import Taught
from sensaug.features.window import Window
from sensaug.messages import InputError

RNG = np.random.default_rng(0)
SPEED = RNG.normal(size=400)
READINGS = pd.DataFrame({"speed": SPEED, "twin": SPEED + RNG.normal(0, 0.01, 400), "tool=a": 1.0 * (SPEED > 0)})
X = Window([1, 0]).transform(READINGS.assign(**{"tool=b": 1 - READINGS["tool=a"]}))
Y = pd.DataFrame({"current": 3.0 * X["speed"]})


def test_rows_follow_the_teacher_and_loosen_a_chance_correlation():
    X_new, y_new = Taught(LinearRegression(), random_state=0).draw(X, Y, 1000)
    assert len(X_new) == 1000 and list(y_new) == ["current"] and X_new.index.equals(y_new.index)
    np.testing.assert_allclose(y_new["current"], 3 * X_new["speed"], atol=0.01)
    assert X_new["speed"].corr(X_new["twin"]) < 0.7


def test_a_sensors_features_stay_together():
    X_new, _ = Taught(LinearRegression(), strength=1, spread=0, random_state=0).draw(X, Y, 500)
    real_steps = np.sort(X["speed"] - X["speed@-1"])
    assert np.abs((X_new["speed"] - X_new["speed@-1"]).to_numpy()[:, None] - real_steps).min(axis=1).max() < 1e-5
    assert set(X_new["tool=a"]) == {0, 1} and (X_new["tool=a"] + X_new["tool=b"] == 1).all()


def test_ranges_widen_but_levels_and_signs_stay():
    table = X.assign(load=np.abs(SPEED), valve=1.0 * (SPEED > 1))
    X_new, _ = Taught(LinearRegression(), random_state=0).draw(table, Y, 2000)
    assert X_new["load"].min() >= 0 and X_new["load"].max() > 1.3 * table["load"].max()
    assert all(set(X_new[name]) == {0, 1} for name in ("valve", "tool=a", "tool=a@-1"))


def test_a_student_that_cannot_tell_twins_apart_learns_to():
    apart = X.assign(twin=X["twin"].to_numpy()[::-1])
    plain, helped = (
        Ridge(10).fit(*rows).score(apart, Y)
        for rows in [(X, Y), Taught(LinearRegression(), ratio=10, random_state=0).fit_resample(X, Y)]
    )
    assert 1 - helped < 0.3 * (1 - plain)


def test_smaller_counts_share_one_pool_that_larger_ones_repeat(monkeypatch):
    monkeypatch.setattr(taught, "POOL_ROWS", 300)
    few, many, other = (
        Taught(LinearRegression(), random_state=seed).draw(X, Y, count)[0]
        for seed, count in [(0, 50), (0, 650), (1, 50)]
    )
    assert few.equals(many.iloc[:50]) and few.equals(many.iloc[600:]) and not few.equals(other)


def test_rows_without_a_target_teach_nothing():
    X_new, y_new = Taught(LinearRegression(), random_state=0).draw(X, Y.where(X["speed"] > 0), 500)
    assert y_new.notna().all(axis=None) and (X_new["tool=a"] == 1).all()


def test_a_frozen_teacher_is_not_refitted_and_needs_no_targets():
    teacher = FrozenEstimator(LinearRegression().fit(X, -Y))
    for y in (Y, None):
        X_new, y_new = Taught(teacher, random_state=0).draw(X, y, 100)
        np.testing.assert_allclose(y_new.iloc[:, 0], -3 * X_new["speed"], atol=0.01)


@pytest.mark.parametrize(("sampler", "y"), [(Taught(), Y), (Taught(LinearRegression()), None)])
def test_a_missing_teacher_is_a_clear_error(sampler, y):
    with pytest.raises(InputError, match="needs a `teacher`"):
        sampler.draw(X, y, 10)
