import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from sensaug.features.memory import Memory
from sensaug.models.regressors import FEATURE_SETS, SCOUT
from sensaug.models.subsets import OnFeatures

READINGS = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=["x_force", "y_force", "tool=mill"])
X = Memory([1, 0], scales=[8]).transform(READINGS)
Y = pd.DataFrame({"x": 2 * X["x_force"], "y": X["y_force@-1"], "other": X["tool=mill"]})


def test_kinds_pick_the_columns_and_our_learners_take_all_targets_at_once():
    model = OnFeatures(SCOUT, FEATURE_SETS["window"]).fit(X, Y)
    [(columns, positions, _)] = model.parts_
    assert columns == [name for name in X if "mean" not in name] and positions == [0, 1, 2]
    assert is_regressor(model)


def test_a_target_sees_its_own_axis_or_else_everything():
    model = OnFeatures(SCOUT, [""], {"x": ["x force", "tool", "x"], "y": ["y_force", "y"]}).fit(X, Y)
    assert [part[:2] for part in model.parts_] == [
        (["x_force", "tool=mill"], [0]),
        (["y_force"], [1]),
        (list(READINGS), [2]),
    ]


def test_a_foreign_estimator_gets_arrays_and_one_target_at_a_time():
    model = OnFeatures(LinearRegression()).fit(X, Y)
    np.testing.assert_allclose(model.predict(X), Y, atol=1e-4)
    assert [hasattr(fitted, "feature_names_in_") for _, _, fitted in model.parts_] == [False] * 3
    assert OnFeatures(LinearRegression()).fit(X, Y["x"]).predict(X).shape == (len(X),)


def test_weights_reach_the_end_of_a_pipeline():
    model = OnFeatures(make_pipeline(StandardScaler(), DummyRegressor()))
    np.testing.assert_allclose(model.fit(X, Y["x"], sample_weight=np.eye(len(X))[7]).predict(X), Y["x"][7])


def test_a_decision_function_becomes_chances():
    model = OnFeatures(LinearSVC(), [""]).fit(X, 1.0 * (Y[["x"]] > 0))
    chances = model.predict_proba(X)
    assert is_classifier(model) and ((chances[:, 1] > 0.5) == (Y["x"] > 0)).mean() > 0.95
    np.testing.assert_allclose(chances.sum(axis=1), 1)
