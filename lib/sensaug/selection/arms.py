"""Scoring arms on validation data. An arm is a model with a recipe, and its scores are a long table."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from sensaug.augment.copies import Copies, FailureCopies
from sensaug.messages import InputError
from sensaug.models.augmented import CLASS_WEIGHTS, Augmented, takes_weights
from sensaug.models.blend import Blend, predictions
from sensaug.selection.jobs import run_jobs
from sensaug.selection.validation import Validation

PLAIN, CHEAP, SYNTHETIC = "plain", "cheap", "synthetic"
NOTHING = "none"
# A gain is ranked less this many standard errors, which favours steady ones.
CAUTION = 0.5


def score_arms(
    models: Mapping[str, Any], recipes: Mapping[Any, Any], validation: Validation, stage: str = "Trying"
) -> pd.DataFrame:
    """Fit each model with each recipe in every fold. A recipe under the key (model, name) is for that model alone.

    The table has a row per model, arm, target and fold: its `kind` (plain, cheap or synthetic), its `score`, the
    `estimator` and what it `predicted` for the fold's held-out rows.
    """
    arms = {}
    for key, recipe in recipes.items():
        for model, name in [key] if isinstance(key, tuple) else [(model, key) for model in models]:
            if recipe != CLASS_WEIGHTS or takes_weights(getattr(models[model], "estimator", models[model])):
                arms[model, name] = Augmented(models[model], recipe, validation.seed)
    jobs = [
        partial(_held_out_predictions, arm, validation.table, validation.y, *fold)
        for arm in arms.values()
        for fold in validation.folds
    ]
    found = iter(run_jobs(jobs, stage))
    tables = [
        scored(model, name, Blend({f"{model}+{name}": arm}), [next(found) for _ in validation.folds], validation)
        for (model, name), arm in arms.items()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def scored(model: str, arm: str, estimator: Blend, predicted: list[np.ndarray], validation: Validation) -> pd.DataFrame:
    """An arm's rows of the table, from its predictions by fold, row and target."""
    rows = []
    for fold, ((_, held), values) in enumerate(zip(validation.folds, predicted, strict=True)):
        known = validation.known(held)
        for place, target in enumerate(validation.y):
            if not np.isfinite(values[known, place]).all():
                raise InputError(f"{model} predicts no numbers for {target!r}. Look for absurdly large values.")
            score = validation.metric(validation.y[target].to_numpy()[held][known], values[known, place])
            kind = max(
                (_kind(one.recipe) for one in members_for(estimator, place)), key=[PLAIN, CHEAP, SYNTHETIC].index
            )
            rows.append((model, arm, target, fold, kind, score, estimator, values[:, place]))
    return pd.DataFrame(rows, columns=["model", "arm", "target", "fold", "kind", "score", "estimator", "predicted"])


def members_for(blend: Blend, place: int) -> list[Augmented]:
    """The members that have a say in one target, the weightiest first."""
    weights = {name: blend.weights[name][place] if blend.weights else 1 for name in blend.members}
    return [blend.members[name] for name in sorted(weights, key=lambda name: -weights[name]) if weights[name]]


def sensitivities(scores: pd.DataFrame, validation: Validation) -> pd.DataFrame:
    """Per model, arm and target: the gain over that model with nothing added, as the logarithm of a ratio.

    `gain` is its mean over the folds, and `sure` is that less half a standard error.
    """
    keys = ["model", "target", "fold"]
    plain = scores[scores["arm"] == NOTHING].set_index(keys)["score"].rename("plain")
    paired = scores.join(plain, on=keys)
    gains = paired.assign(gain=validation.metric.advantage(paired["score"], paired["plain"]))
    summed_up = gains.groupby(["model", "arm", "target", "kind"], sort=False)["gain"].agg(gain="mean", sure=sure_gain)
    return summed_up.reset_index()


def sure_gain(by_fold: Any) -> float:
    error = np.std(by_fold, ddof=1) / np.sqrt(len(by_fold)) if len(by_fold) > 1 else 0.0
    return float(np.mean(by_fold) - CAUTION * error)


def _kind(recipe: Any) -> str:
    if recipe is None:
        return PLAIN
    samplers = getattr(recipe, "samplers", {"": recipe}).values()
    return (
        CHEAP if recipe == CLASS_WEIGHTS or all(type(one) in (Copies, FailureCopies) for one in samplers) else SYNTHETIC
    )


def _held_out_predictions(arm: Augmented, X: pd.DataFrame, y: pd.DataFrame, train: np.ndarray, held: np.ndarray) -> Any:
    return predictions(clone(arm).fit(X.iloc[train], y.iloc[train]), X.iloc[held]).astype(np.float32)
