import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import average_precision_score

from sensaug.models.classifiers import CLASSIFIERS, LEARNERS, SCOUT
from sensaug.models.focused import Focused
from sensaug.models.kernel import KernelClassifier


def rare(rows, columns=5, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)
    return X, (X[:, -1] > 1.8).astype(int)


class Recorder(BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y, sample_weight=None):
        self.X_, self.y_, self.weights_ = X, y, sample_weight
        return self


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_detector_learns_repeats_and_is_stored_without_pickle(name):
    (X, y), (X_new, y_new) = rare(600), rare(600, seed=1)
    X[:, 0] = 7
    model = clone(CLASSIFIERS[name]).fit(X, y)
    chance = model.predict_proba(X_new)
    assert average_precision_score(y_new, chance[:, 1]) > 0.85
    np.testing.assert_array_equal(clone(model).fit(X, y).predict_proba(X_new), chance)
    stored = skops.io.dumps(model)
    own = skops.io.get_untrusted_types(data=stored)
    assert all(kind.startswith("sensaug.") for kind in own)
    np.testing.assert_array_equal(skops.io.loads(stored, trusted=own).predict_proba(X_new), chance)


@pytest.mark.parametrize("name", LEARNERS)
def test_weights_raise_the_chance_of_a_failure(name):
    X, y = rare(300)[0], rare(300, seed=1)[1]
    plain, weighted = (clone(LEARNERS[name]).fit(X, y, weights) for weights in (None, 1 + 20 * y))
    assert weighted.predict_proba(X)[:, 1].mean() > 1.2 * plain.predict_proba(X)[:, 1].mean()


@pytest.mark.parametrize("name", LEARNERS)
def test_one_failure_and_stuck_sensors_still_give_chances(name):
    X, y = np.ones((30, 1)), np.arange(30) == 3
    assert np.isfinite(clone(LEARNERS[name]).fit(X, y * 1).predict_proba(X)).all()


def test_focus_keeps_all_failures_the_near_misses_and_the_telling_column():
    X, y = rare(6000, columns=30)
    model = Focused(Recorder(), SCOUT, rows=1000, columns=1).fit(X, y, np.where(y, (y == 0).sum() / y.sum(), 1))
    seen = model.estimator_
    assert (model.columns_.tolist(), seen.y_.sum(), (seen.y_ == 0).sum()) == ([29], y.sum(), 1000)
    near_misses = X[(X[:, -1] > 1.7) & (y == 0), -1]
    assert np.isin(near_misses, seen.X_).mean() > 0.6  # a sixth by chance
    assert seen.weights_[seen.y_ == 1].sum() == pytest.approx(seen.weights_[seen.y_ == 0].sum())


def test_the_kernel_sees_two_sensors_part_ways():
    rng = np.random.default_rng(0)
    common, apart = rng.normal(size=(2, 2000))
    X, y = np.column_stack([common, 1000 * (common + 0.2 * apart)]), (np.abs(apart) > 2) * 1
    model = KernelClassifier().fit(X[:1000], y[:1000])
    assert average_precision_score(y[1000:], model.predict_proba(X[1000:])[:, 1]) > 0.8


def test_readings_only_leaves_out_history_unless_there_is_nothing_else():
    X, y = rare(200, columns=3)
    table, model = pd.DataFrame(X, columns=["a@drift16", "@surprise_85", "a"]), clone(LEARNERS["boosting_on_readings"])
    assert model.fit(table, y).columns_.tolist() == [2]
    assert average_precision_score(y, model.predict_proba(table)[:, 1]) > 0.5
    assert model.fit(table.iloc[:, :2], y).columns_.tolist() == [0, 1]
