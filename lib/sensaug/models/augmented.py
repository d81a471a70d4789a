"""A model that learns from real rows and the rows of a recipe."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from sensaug.cache import remembered

CLASS_WEIGHTS = "class_weights"


class Augmented(BaseEstimator):
    """`model`, fitted on what `recipe` makes of the training rows. Rows without a target serve only as history.

    `recipe` is a sampler, "class_weights" or None. `random_state` seeds both the model and the recipe.
    """

    def __init__(self, model: Any, recipe: Any = None, random_state: int = 0) -> None:
        self.model = model
        self.recipe = recipe
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: pd.DataFrame) -> Self:
        if hasattr(self.recipe, "fit_resample"):
            X, y = clone(self.recipe).set_params(random_state=self.random_state).fit_resample(X, y)
        if not (known := pd.DataFrame(y).notna().all(axis=1).to_numpy()).all():
            X, y = X[known], y[known]
        X, y = pd.DataFrame(X).reset_index(drop=True), pd.DataFrame(y).reset_index(drop=True)
        model = clone(self.model)
        model.set_params(**{name: self.random_state for name in model.get_params() if name.endswith("random_state")})
        if is_classifier(model):
            y = np.ravel(y).astype(int)
            self.classes_ = np.array([0, 1])
        if self.recipe is None:
            # The blend's members are wanted again as teachers, so these fits are kept.
            self.model_ = remembered(_fitted, model, X, y)
        elif self.recipe == CLASS_WEIGHTS:
            self.model_ = model.fit(X, y, sample_weight=class_weights(y))
        else:
            self.model_ = model.fit(X, y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict(X)

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict_proba(X)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.model)


def class_weights(y: np.ndarray) -> np.ndarray:
    """Failures count as much in all as normal rows do."""
    return np.where(y == 1, (y == 0).sum() / max((y == 1).sum(), 1), 1.0)


def takes_weights(model: Any) -> bool:
    """A Pipeline with a sampler does not: its last step sees other rows than the weights are for."""
    *earlier, (_, last) = model.steps if isinstance(model, Pipeline) else [("", model)]
    return has_fit_parameter(last, "sample_weight") and not any(hasattr(step, "fit_resample") for _, step in earlier)


def _fitted(model: Any, X: pd.DataFrame, y: Any) -> Any:
    return model.fit(X, y)
