"""The blend's members and weights, from predictions on validation data."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from sensaug.features.names import WINDOW, kind_of
from sensaug.models.blend import Blend
from sensaug.models.subsets import OnFeatures
from sensaug.selection.arms import NOTHING, scored
from sensaug.selection.validation import Validation

BLEND = "blend"
OWN_AXIS = "own_axis"
POWER = 3


def on_features(
    models: Mapping[str, Any],
    feature_sets: Mapping[str, Sequence[str]],
    validation: Validation,
    axes: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, OnFeatures]:
    """Each model on each feature set, named MODEL/SET. Sets that are empty or repeat another are left out."""
    kinds = {kind_of(name) for name in validation.table}
    distinct: dict[frozenset[str], str] = {}
    for name, patterns in feature_sets.items():
        distinct.setdefault(frozenset(kind for kind in kinds if any(fnmatchcase(kind, one) for one in patterns)), name)
    sets = {name: feature_sets[name] for found, name in distinct.items() if found and len(kinds) > 1} or {"rows": [""]}
    candidates: dict[str, OnFeatures] = {}
    for model, estimator in models.items():
        # A recurrent network reads its columns as consecutive steps.
        usable = {"window": WINDOW} if getattr(estimator, "recurrent", False) else sets
        candidates |= {f"{model}/{name}": OnFeatures(estimator, patterns) for name, patterns in usable.items()}
        if axes and any(target in names for names in axes.values() for target in validation.y):
            candidates[f"{model}/{OWN_AXIS}"] = OnFeatures(estimator, list(usable.values())[-1], axes)
    return candidates


def learner_of(model: str) -> str:
    return model.rpartition("/")[0] or model


def best_features(candidates: Mapping[str, Any], scores: pd.DataFrame, validation: Validation) -> dict[str, Any]:
    """Each model on the feature set that does best without synthetic data, which thus gets no credit for it."""
    merit = validation.metric.advantage(scores["score"].to_numpy(), 1)
    by_model = pd.Series(merit).groupby(scores["model"].to_numpy(), sort=False).mean()
    return {name: candidates[name] for name in by_model.groupby(learner_of, sort=False).idxmax()}


def blend_weights(scores: pd.DataFrame, validation: Validation) -> pd.DataFrame:
    """A weight per model (rows) and target (columns), from a table with one arm for each.

    Detectors count alike: a few failures cannot say which is better, and unequal weights gained nothing.
    """
    # The geometric mean, so that one hard fold does not decide.
    logs = (
        scores.assign(score=np.log(scores["score"] + 1e-300)).groupby(["model", "target"], sort=False)["score"].mean()
    )
    errors = logs.unstack(sort=False)[list(validation.y)]
    powers = np.exp((errors.min() - errors) * POWER * validation.metric.lower_is_better)
    return powers / powers.sum()


def blended(scores: pd.DataFrame, validation: Validation, arm: str = NOTHING) -> pd.DataFrame:
    """The blend's own rows of the table of scores. It fits nothing, as its members' predictions are there already."""
    weights, targets = blend_weights(scores, validation), list(validation.y)
    members: dict[str, Any] = {}
    shares: dict[str, list[float]] = {}
    predicted: list[dict[str, np.ndarray]] = [{} for _ in validation.folds]
    for row in scores.itertuples():
        [(name, member)], place = row.estimator.members.items(), targets.index(row.target)
        members[name] = member
        shares.setdefault(name, [0.0] * len(targets))[place] = float(weights.loc[row.model, row.target])
        predicted[row.fold].setdefault(name, np.zeros((len(row.predicted), len(targets))))[:, place] = row.predicted
    blend = Blend(members, shares)
    return scored(BLEND, arm, blend, [blend.combine(fold) for fold in predicted], validation)


def blend_of(members: pd.DataFrame, validation: Validation) -> Blend | None:
    """The unfitted blend of the members that have these scores, if there are any."""
    return blended(members, validation)["estimator"].iloc[0] if len(members) else None
