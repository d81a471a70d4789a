"""Finding each model's best synthetic data. Most fits cannot change the answer, so cheap ones decide which to make."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from sensaug.augment.copies import Copies, FailureCopies
from sensaug.augment.mixture import Mixture
from sensaug.augment.taught import Taught
from sensaug.augment.weights import mixture_weights
from sensaug.models import classifiers, regressors
from sensaug.models.augmented import CLASS_WEIGHTS
from sensaug.models.blend import Blend
from sensaug.models.subsets import OnFeatures
from sensaug.models.trees import TreeRegressor
from sensaug.selection.arms import NOTHING, SYNTHETIC, score_arms, sensitivities
from sensaug.selection.budget import steps_of
from sensaug.selection.validation import Validation

SHORTLIST = 2
LEAST_PROMISE = 0.03
LARGER_AMOUNT = 3
# Taught rows cover a wider space than the real ones, so they start at more.
TAUGHT_AMOUNT = 2


def alone(
    samplers: Mapping[str, Any], ratio: float, validation: Validation, teacher: Blend | None = None
) -> dict[str, Mixture]:
    """A recipe of each sampler on its own, if it suits the data. `teacher` labels taught rows."""
    recipes = {}
    for name, sampler in samplers.items():
        if isinstance(sampler, Taught) and sampler.teacher is None:
            if teacher is None:
                continue
            sampler = clone(sampler).set_params(teacher=teacher)
        if not hasattr(sampler, "suits") or sampler.suits(validation.table, validation.y):
            amount = ratio * (TAUGHT_AMOUNT if isinstance(sampler, Taught) else 1)
            recipes[name] = Mixture({name: sampler}, {name: 1.0}, amount, FrozenEstimator(validation.features[-1]))
    return recipes


def quick_judges(models: Mapping[str, Any], validation: Validation, *, listed: bool) -> dict[str, Any]:
    """The models to screen methods on. A cheap scout stands in for the blend's, and for our trees and networks."""
    slow = [
        name for name, one in models.items() if not listed or steps_of(one) or isinstance(one.estimator, TreeRegressor)
    ]
    scout = (regressors if validation.metric.lower_is_better else classifiers).SCOUT
    judges = {name: model for name, model in models.items() if name not in slow}
    return judges | ({"scout": OnFeatures(scout, models[slow[0]].kinds)} if slow else {})


def screen(judges: Mapping[str, Any], recipes: Mapping[str, Mixture], validation: Validation, *, tune: bool) -> Any:
    """Each method's scores on some cheap models. With `tune`, the best ones also get their other strengths."""
    ratio = min((recipe.ratio for recipe in recipes.values()), default=0)
    arms = {NOTHING: None, **(cheap_arms(ratio, validation) if recipes else {}), **recipes}
    scores = score_arms(judges, arms, validation, "Screening the methods")
    variants = {}
    for name in _promise(scores, validation).index[: SHORTLIST + 1] if tune else []:
        sampler = recipes[name].samplers[name]
        for strength in getattr(sampler, "other_strengths", ()):
            stronger = clone(sampler).set_params(strength=strength)
            variants[f"{name} at {strength:g}"] = clone(recipes[name]).set_params(samplers={name: stronger})
    return also(scores, judges, variants, validation)


def shortlist(screening: pd.DataFrame, validation: Validation, *, keep_all: bool = False) -> dict[str, Mixture]:
    """The most promising methods, each at its best strength.

    Taught rows always stay in: what they bring depends on the student more than on the data.
    """
    recipes: dict[str, Mixture] = {}
    promising = 0
    for arm, gain in _promise(screening, validation).items():
        recipe = recipe_of(screening[screening["arm"] == arm])
        [(name, sampler)] = recipe.samplers.items()
        is_taught = isinstance(sampler, Taught)
        if name not in recipes and (keep_all or is_taught or (gain >= LEAST_PROMISE and promising < SHORTLIST)):
            recipes[name] = recipe
            promising += not is_taught
    return recipes


def mixtures(scores: pd.DataFrame, validation: Validation, weighting: str | float) -> dict[tuple[str, str], Mixture]:
    """The paper's mixture for each model: the methods that help it share the rows, the better ones taking more."""
    gains = _synthetic_gains(scores, validation)
    found = {}
    for model, own in gains.groupby("model", sort=False):
        shares = mixture_weights(own.groupby("arm", sort=False)["gain"].mean().to_dict(), weighting)
        if len(shares) > 1:
            singles = [recipe_of(scores[(scores["model"] == model) & (scores["arm"] == arm)]) for arm in shares]
            samplers = {arm: next(iter(single.samplers.values())) for arm, single in zip(shares, singles, strict=True)}
            ratio = max(single.ratio for single in singles)
            found[str(model), "mixture"] = clone(singles[0]).set_params(samplers=samplers, weights=shares, ratio=ratio)
    return found


def larger_amounts(scores: pd.DataFrame, validation: Validation, min_gain: float) -> dict[tuple[str, str], Mixture]:
    """More of each model's best recipe, where that clearly gains."""
    found = {}
    for (model, arm), recipe in _leaders(scores, validation, min_gain, per_target=False).items():
        if not any(isinstance(sampler, Taught) for sampler in recipe.samplers.values()):
            found[model, f"more {arm}"] = clone(recipe).set_params(ratio=LARGER_AMOUNT * recipe.ratio)
    return found


def cheap_rivals(scores: pd.DataFrame, validation: Validation, min_gain: float) -> dict[Any, Any]:
    """Wherever synthetic rows lead: as many plain copies, and class weights. Was it the method or merely the amount?"""
    copies, found = Copies() if validation.metric.lower_is_better else FailureCopies(), {}
    for (model, _), recipe in _leaders(scores, validation, min_gain, per_target=True).items():
        copied = clone(recipe).set_params(samplers={"copies": copies}, weights={"copies": 1.0})
        found[model, f"{recipe.ratio:g} copies"] = copied
        if not validation.metric.lower_is_better:
            found[model, CLASS_WEIGHTS] = CLASS_WEIGHTS
    return found


def recipe_of(rows: pd.DataFrame) -> Any:
    """The recipe behind rows of one arm."""
    [member] = rows["estimator"].iloc[0].members.values()
    return member.recipe


def cheap_arms(ratio: float, validation: Validation) -> dict[str, Any]:
    """What often does as much for a detector as synthetic failures do."""
    if validation.metric.lower_is_better:
        return {}
    copies = alone({"copies": FailureCopies()}, ratio, validation)["copies"]
    return {CLASS_WEIGHTS: CLASS_WEIGHTS, f"{ratio:g} copies": copies}


def also(scores: pd.DataFrame, models: Mapping[str, Any], recipes: Mapping[Any, Any], validation: Validation) -> Any:
    """The table with those of these arms added that it lacks."""
    known = set(zip(scores["model"], scores["arm"], strict=True))
    new = {key: recipe for key, recipe in recipes.items() if key not in known}
    return pd.concat([scores, score_arms(models, new, validation)], ignore_index=True) if new else scores


def _synthetic_gains(scores: pd.DataFrame, validation: Validation) -> pd.DataFrame:
    gains = sensitivities(scores, validation)
    return gains[gains["kind"] == SYNTHETIC]


def _promise(scores: pd.DataFrame, validation: Validation) -> pd.Series:
    """Each synthetic arm's sure gain for the model that it helps most, the best first."""
    gains = _synthetic_gains(scores, validation)
    by_model = gains.groupby(["arm", "model"], sort=False)["sure"].mean()
    return by_model.groupby("arm", sort=False).max().sort_values(ascending=False, kind="stable")


def _leaders(scores: pd.DataFrame, validation: Validation, min_gain: float, *, per_target: bool) -> dict[Any, Mixture]:
    gains = _synthetic_gains(scores, validation)
    if not per_target:
        gains = gains.groupby(["model", "arm"], sort=False)[["gain", "sure"]].mean().reset_index().assign(target="")
    best = gains.loc[gains.groupby(["model", "target"], sort=False)["sure"].idxmax()]
    clear = best[(best["sure"] > 0) & (best["gain"] >= np.log1p(min_gain))]
    return {
        (model, arm): recipe_of(scores[(scores["model"] == model) & (scores["arm"] == arm)])
        for model, arm in zip(clear["model"], clear["arm"], strict=True)
    }
