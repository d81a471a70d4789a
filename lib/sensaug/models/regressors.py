"""The regression models, by the names that parameter files use."""

from sensaug.models.base import Model
from sensaug.models.estimators import Estimator
from sensaug.models.networks import Network
from sensaug.models.trees import Trees, forest

PAPER_MODELS = ["forest_simple", "forest_complex", "network_simple", "network_complex"]
FOREST_DEPTHS = {"forest_simple": 3, "forest_complex": 20}

REGRESSORS: dict[str, Model] = {
    "forest_simple": forest("LightGBM forest on binned inputs: 10 trees of depth 3", 10, max_depth=3, num_leaves=8),
    "forest_complex": forest(
        "LightGBM forest on binned inputs: 10 trees of depth 20, at most 384 leaves, 70% of the inputs per tree",
        10,
        max_depth=20,
        num_leaves=384,
        feature_fraction=0.7,
    ),
    "network_simple": Network("2 hidden layers of 64 units", layers=2, units=64),
    "network_complex": Network("7 hidden layers of 128 units", layers=7, units=128),
    "lstm": Network("LSTM of 32 units over the window, then 1 hidden layer", layers=1, units=32, recurrent=True),
    "boosting": Trees(
        "LightGBM gradient boosting: 100 trees of 31 leaves", 100, {"min_data_in_leaf": 5, "feature_fraction": 0.5}
    ),
}


def exact_forest(name: str) -> Model:
    from sklearn.ensemble import RandomForestRegressor

    depth = FOREST_DEPTHS[name]
    return Estimator(
        f"scikit-learn's exact forest: 10 trees of depth {depth}", RandomForestRegressor(10, max_depth=depth)
    )
