"""The failure detectors and their feature sets, by the names that parameter files use."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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

CLASSIFIERS: dict[str, Any] = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=300)),
    "forest": TreeClassifier(
        FOREST_TREES, FOREST | {"num_leaves": 128, "min_data_in_leaf": 3, "feature_fraction_bynode": 0.13}, bins=126
    ),
    "boosting": TreeClassifier(150, BOOSTING),
}
LEARNERS: dict[str, Any] = {"boosting": CLASSIFIERS["boosting"]}
SCOUT = TreeClassifier(40, BOOSTING | {"learning_rate": 0.15}, bins=30)
DESCRIPTIONS = {
    "logistic": "logistic regression on standardised inputs",
    "forest": f"a random forest of {FOREST_TREES} trees on binned inputs",
    "boosting": "gradient boosting: 150 trees of 8 leaves",
}

FEATURE_SETS = {
    "rows": [""],
    "differences": ["", "change_*", "surprise_*"],
    "changes": ["change_*", "departure", "scatter", "surprise_*"],
    "history": ["?*"],
    "all": ["*"],
}
BLEND_SETS = ["rows", "history", "all"]


def exact_forest() -> RandomForestClassifier:
    return RandomForestClassifier(FOREST_TREES)
