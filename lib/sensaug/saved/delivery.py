"""From a finished comparison to the model that the user gets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from sensaug.augment.mixture import Mixture
from sensaug.data.about import Schema
from sensaug.features.encode import Encode
from sensaug.models.blend import Blend
from sensaug.models.ensemble import Ensemble
from sensaug.models.influence import Influence
from sensaug.saved.model import FailureModel, RegressionModel
from sensaug.selection.arms import members_for
from sensaug.selection.comparison import AUGMENTED, PLAIN, Comparison
from sensaug.selection.testing import BAND, Key, as_blend, fit_blends
from sensaug.selection.validation import Validation


def tested_model(comparison: Comparison, schema: Schema, **options: Any) -> Any:
    """The two sides as validation chose them and the test scored them: with the recipe, and with no rows added."""
    last = comparison.rounds[-1]
    sides = last.ensembles[AUGMENTED], last.ensembles[PLAIN]
    return _model(last.validation, *sides, chosen_recipes(comparison), schema, options)


def final_model(
    comparison: Comparison, X: pd.DataFrame, y: pd.DataFrame, schema: Schema, seeds: Sequence[int], **options: Any
) -> Any:
    """The recommended procedure, fitted again on all the data. Weights and thresholds stay as they were."""
    last, recipes = comparison.rounds[-1], chosen_recipes(comparison)
    features = clone(last.validation.features)
    # The members were chosen for these kinds of feature, so more data must not change them.
    features.steps[-1] = features.steps[-1][0], FrozenEstimator(last.validation.features[-1])
    everything = Validation(features, X, y, metric=comparison.metric.name, seed=seeds[0])
    blends = {key: as_blend(last.chosen(key), list(y)) for key in (comparison.delivered, PLAIN)}
    teachers = [
        one.teacher
        for recipe in recipes.values()
        for one in getattr(recipe, "samplers", {}).values()
        if isinstance(getattr(one, "teacher", None), Blend)
    ]
    wanted: dict[Any, Blend] = {**blends, "teacher": teachers[0]} if teachers else blends
    fitted = fit_blends(
        wanted, {**dict.fromkeys(blends, seeds), "teacher": seeds[:1]}, everything, "Fitting on all data"
    )
    if teachers:
        recipes = {target: _with_teacher(recipe, fitted["teacher"][0]) for target, recipe in recipes.items()}
    recommended, plain = (
        replace(last.ensembles[key], repeats=fitted[key], band=_band(comparison, key))
        for key in (comparison.delivered, PLAIN)
    )
    return _model(everything, recommended, plain, recipes, schema, options)


def chosen_recipes(comparison: Comparison) -> dict[str, Any]:
    """Per target, the recipe that validation chose. In a blend, that of the weightiest member that has one."""
    winner = as_blend(comparison.rounds[-1].chosen(AUGMENTED), comparison.targets)
    recipes = {}
    for place, target in enumerate(comparison.targets):
        recipes[target] = next((one.recipe for one in members_for(winner, place) if one.recipe is not None), None)
    return recipes


def _band(comparison: Comparison, key: Key) -> np.ndarray | None:
    """Validation's band, widened wherever the test data showed it too narrow."""
    if (band := comparison.rounds[-1].ensembles[key].band) is None:
        return None
    low, high = np.quantile(comparison.measured - comparison.predicted(key).mean(axis=0), BAND, axis=0)
    return np.array([np.minimum(band[0], low), np.maximum(band[1], high)])


def _with_teacher(recipe: Any, teacher: Blend) -> Any:
    """A fitted teacher lets the recipe label rows of data that has no targets."""
    if not isinstance(recipe, Mixture):
        return recipe
    samplers = {
        name: clone(one).set_params(teacher=FrozenEstimator(teacher))
        if isinstance(getattr(one, "teacher", None), Blend)
        else one
        for name, one in recipe.samplers.items()
    }
    return clone(recipe).set_params(samplers=samplers)


def _model(
    validation: Validation,
    recommended: Ensemble,
    plain: Ensemble,
    recipes: Any,
    schema: Schema,
    options: dict[str, Any],
) -> Any:
    names = next((step.sensors_ for _, step in validation.features.steps if isinstance(step, Encode)), {})
    return (RegressionModel if validation.metric.lower_is_better else FailureModel)(
        schema=schema,
        features=validation.features,
        recommended=recommended,
        plain=plain,
        recipes=recipes,
        influence=Influence(validation.table, validation.y, names),
        options=options,
    )
