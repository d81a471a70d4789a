"""The failure detectors and their feature sets, by the names that parameter files use."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sensaug.models.focused import Focused, WideTrees
from sensaug.models.kernel import KernelClassifier
from sensaug.models.trees import FOREST, TreeClassifier

FOREST_TREES = 50
BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 8,
    "feature_fraction": 0.3,
    # With few failures, unbounded leaves overshoot wildly.
    "min_data_in_leaf": 10,
    "lambda_l2": 5,
    "max_delta_step": 2,
    "bagging_freq": 1,
    "neg_bagging_fraction": 0.3,
}

DEEPER = {"num_leaves": 12, "feature_fraction": 0.6, "lambda_l2": 2, "neg_bagging_fraction": 0.6}
EXTRA_TREES = {
    "extra_trees": True,
    "num_leaves": 128,
    "min_data_in_leaf": 2,
    "bagging_fraction": 0.9,
    "feature_fraction_bynode": 0.5,
}

SCOUT = WideTrees(40, BOOSTING | {"learning_rate": 0.15}, bins=30)
LEARNERS: dict[str, Any] = {
    "focused_boosting": Focused(WideTrees(150, BOOSTING | DEEPER, bins=126), SCOUT),
    "extra_trees": Focused(WideTrees(100, FOREST | EXTRA_TREES, bins=62), SCOUT),
    "kernel": Focused(KernelClassifier(), SCOUT, columns=20),
    # Where history is mostly noise, it drowns the readings for the others.
    "boosting_on_readings": Focused(WideTrees(150, BOOSTING, bins=62), SCOUT, readings_only=True),
}
CLASSIFIERS: dict[str, Any] = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=300)),
    "forest": TreeClassifier(
        FOREST_TREES, FOREST | {"num_leaves": 128, "min_data_in_leaf": 3, "feature_fraction_bynode": 0.13}, bins=126
    ),
    "boosting": TreeClassifier(150, BOOSTING),
    **LEARNERS,
}

FEATURE_SETS = {
    "rows": [""],
    "differences": ["", "change_*", "surprise_*"],
    "changes": ["change_*", "departure", "scatter", "surprise_*"],
    "all": ["*"],
}
BLEND_SETS = ["all"]


def exact_forest() -> RandomForestClassifier:
    return RandomForestClassifier(FOREST_TREES)
