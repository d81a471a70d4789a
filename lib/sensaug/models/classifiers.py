"""The failure detectors, by the names that parameter files use."""

from collections.abc import Iterable
from dataclasses import dataclass

from sensaug.models.base import Model, Predictor, TrainingSet
from sensaug.models.estimators import Estimator
from sensaug.models.trees import Trees, forest

FOREST_TREES = 50


@dataclass(frozen=True)
class Logistic:
    """Its own class only so that checking parameters need not import scikit-learn."""

    description: str = "scikit-learn's, on standardised inputs, with C = 0.1"

    def fit(self, repeats: Iterable[TrainingSet]) -> list[list[Predictor]]:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        pipeline = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=300))
        return Estimator(self.description, pipeline).fit(repeats)


CLASSIFIERS: dict[str, Model] = {
    "logistic": Logistic(),
    "forest": forest(
        f"LightGBM forest on binned inputs: {FOREST_TREES} trees of at most 128 leaves",
        FOREST_TREES,
        bins=126,
        num_leaves=128,
        min_data_in_leaf=3,
        feature_fraction_bynode=0.13,
    ),
    "boosting": Trees(
        "LightGBM gradient boosting: 150 trees of 8 leaves",
        150,
        {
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
        },
    ),
}


def exact_classifier_forest() -> Model:
    from sklearn.ensemble import RandomForestClassifier

    return Estimator(f"scikit-learn's exact forest: {FOREST_TREES} trees", RandomForestClassifier(FOREST_TREES))
