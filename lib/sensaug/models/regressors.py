"""The regression models, by the names that parameter files use, and the members of the blend."""

from typing import Any

lazy from sklearn.ensemble import RandomForestRegressor

from sensaug.features.names import WINDOW
from sensaug.models.corrected import Corrected
from sensaug.models.networks import Network
from sensaug.models.ridge import SparseRidge
from sensaug.models.sparse_network import SparseNetwork
from sensaug.models.trees import FOREST, TreeRegressor

FOREST_DEPTHS = {"forest_simple": 3, "forest_complex": 20}

REGRESSORS: dict[str, Any] = {
    "forest_simple": TreeRegressor(10, FOREST | {"max_depth": 3, "num_leaves": 8}),
    "forest_complex": TreeRegressor(10, FOREST | {"max_depth": 20, "num_leaves": 384, "feature_fraction": 0.7}),
    "network_simple": Network(layers=2, units=64),
    "network_complex": Network(layers=7, units=128),
    "lstm": Network(layers=1, units=32, recurrent=True),
    "boosting": TreeRegressor(100, {"min_data_in_leaf": 5, "feature_fraction": 0.5}),
    "ridge": SparseRidge(),
    "network_sparse": SparseNetwork(),
}

CORRECTION = TreeRegressor(
    40, {"num_leaves": 16, "learning_rate": 0.15, "feature_fraction": 0.3, "min_data_in_leaf": 10}, bins=63
)
# How many channels matter differs from task to task, so validation weighs a lenient penalty against a strict one.
LEARNERS: dict[str, Any] = {
    "network_and_trees": Corrected(SparseNetwork(), CORRECTION),
    "sparser_network_and_trees": Corrected(SparseNetwork(penalty=0.008), CORRECTION),
}
FEATURE_SETS = {"window": WINDOW, "memory": ["*"]}
SCOUT = TreeRegressor(25, {"num_leaves": 16, "learning_rate": 0.25, "feature_fraction": 0.3}, bins=63)


def exact_forest(name: str) -> Any:
    """scikit-learn's forest, as in the paper. `OnFeatures` gives it one target at a time."""
    return RandomForestRegressor(10, max_depth=FOREST_DEPTHS[name])
