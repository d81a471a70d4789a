"""Fitting the chosen arms on all training data, and predicting the test data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from sensaug.data.groups import steps
from sensaug.features.pieces import has_later_steps, in_pieces
from sensaug.models.augmented import Augmented
from sensaug.models.blend import Blend, predictions
from sensaug.models.ensemble import Ensemble
from sensaug.selection.choice import BASELINE, BESIDE, RIVAL
from sensaug.selection.jobs import run_jobs
from sensaug.selection.validation import Validation

BAND = (0.05, 0.95)

Key = tuple[str, str]  # a name and a role among the choices


@dataclass(repr=False)
class Round:
    """One split's choices, and what they predict for the test rows at the positions `rows`."""

    validation: Validation
    choices: pd.DataFrame
    train: np.ndarray
    rows: np.ndarray
    ensembles: dict[Key, Ensemble]
    predicted: dict[Key, np.ndarray]  # by repeat, row and target

    def chosen(self, key: Key) -> pd.DataFrame:
        """The rows of the choices for one arm: a row per target and fold."""
        return self.choices[(self.choices["name"] == key[0]) & (self.choices["role"] == key[1])]

    def alarmed(self, key: Key) -> np.ndarray:
        """Whether a detector raises an alarm, by test row."""
        return self.predicted[key].mean(axis=0)[:, 0] >= self.ensembles[key].alarm.threshold_


def predict_test(
    choices: pd.DataFrame,
    validation: Validation,
    X: pd.DataFrame,
    split: tuple[np.ndarray, np.ndarray],
    seeds: Sequence[int],
    alarm: Any = None,
    failure: np.ndarray | None = None,
) -> Round:
    """The first use of the test inputs. Their targets are not needed here.

    For detectors, `alarm` is fitted on each arm's validation scores, and `failure` numbers the failure rows of X.
    """
    train, test = split
    chosen = dict(list(choices.groupby(["name", "role"], sort=False)))
    blends = {key: as_blend(rows, list(validation.y)) for key, rows in chosen.items()}
    own_seeds = {key: seeds[:1] if key[0] == BESIDE else seeds for key in chosen}
    fitted = fit_blends(blends, own_seeds, validation, "Fitting the chosen models")
    raw = predict_blends(fitted, validation, X, test)
    complete = has_later_steps(validation.features, X)[test]
    if alarm is not None:
        # All arms share the plain model's persistence, which must not pass for a gain from synthetic data.
        plain = _ensemble([], chosen[RIVAL, BASELINE], validation, alarm, failure)
        alarm = clone(alarm).set_params(persistence=plain.alarm.persistence_)
    ensembles, predicted = {}, {}
    # Many roles fall to the same arm.
    known: dict[Any, Ensemble] = {}
    for key, rows in chosen.items():
        arm = tuple(map(id, rows["predicted"]))
        if arm not in known:
            known[arm] = _ensemble(fitted[key], rows, validation, alarm, failure)
        ensembles[key] = known[arm]
        predicted[key] = ensembles[key].calibrated(raw[key], X.index[test])[:, complete]
    return Round(validation, choices, train, test[complete], ensembles, predicted)


def as_blend(rows: pd.DataFrame, targets: list[str]) -> Blend:
    """One model for all targets, from rows of the scores that name an arm for each."""
    members, weights = {}, {}  # type: ignore[var-annotated]
    for target, blend in rows.drop_duplicates("target")[["target", "estimator"]].to_numpy():
        place = targets.index(target)
        for name, member in blend.members.items():
            if weight := blend.weights[name][place] if blend.weights else 1.0:
                members[name] = member
                weights.setdefault(name, [0.0] * len(targets))[place] = weight
    return Blend(members, weights)


def fit_blends(
    blends: Mapping[Any, Blend], seeds: Mapping[Any, Sequence[int]], validation: Validation, stage: str
) -> dict[Any, list[Blend]]:
    """Each blend once per seed. A member that several share is fitted once."""
    wanted = {(id(one), seed): one for key in blends for one in blends[key].members.values() for seed in seeds[key]}
    # Teachers are made of the plain members, so those go first.
    order = sorted(wanted, key=lambda key: wanted[key].recipe is not None)
    X, y = validation.table, validation.y
    if len(validation.own_rows) < len(X):
        X, y = X.iloc[validation.own_rows], y.iloc[validation.own_rows]
    fitted = dict(
        zip(order, run_jobs([partial(_fitted, wanted[key], key[1], X, y) for key in order], stage), strict=True)
    )
    return {
        key: [
            Blend(blend.members, blend.weights).of_fitted(
                {name: fitted[id(one), seed] for name, one in blend.members.items()}, y.shape[1:]
            )
            for seed in seeds[key]
        ]
        for key, blend in blends.items()
    }


def predict_blends(
    fitted: Mapping[Any, list[Blend]], validation: Validation, X: pd.DataFrame, rows: np.ndarray
) -> dict[Any, np.ndarray]:
    """By repeat, row and target. The rows have their history in X, as they would in service."""
    members = {id(one): one for repeats in fitted.values() for blend in repeats for one in blend.fitted_.values()}
    pieces = [
        run_jobs([partial(predictions, member, piece) for member in members.values()], "Testing")
        for piece in in_pieces(validation.features, X, rows)
    ]
    found = dict(zip(members, map(np.concatenate, zip(*pieces, strict=True)), strict=True))
    return {
        key: np.stack(
            [blend.combine({name: found[id(one)] for name, one in blend.fitted_.items()}) for blend in repeats]
        )
        for key, repeats in fitted.items()
    }


def predict_reference(model: Any, features: Any, X: pd.DataFrame, y: pd.DataFrame, one: Round) -> np.ndarray:
    """What a model that takes no part in any choice predicts for a round's test rows, on other features."""
    given, validation = one.validation, one.validation
    if features is not given.features:
        validation = Validation(features, X.iloc[one.train], y.iloc[one.train], given.cv, given.metric.name, given.seed)
    fitted = fit_blends({"": Blend({"": Augmented(model)})}, {"": [given.seed]}, validation, "Fitting a reference")
    return predict_blends(fitted, validation, X, one.rows)[""]


def _ensemble(
    repeats: list[Blend], rows: pd.DataFrame, validation: Validation, alarm: Any, failure: np.ndarray | None
) -> Ensemble:
    held = np.concatenate([held for _, held in validation.folds])
    measured = validation.y.iloc[held]
    predicted = np.column_stack(
        [np.concatenate(rows["predicted"][rows["target"] == name].tolist()) for name in measured]
    )
    if alarm is None or failure is None:
        return Ensemble(repeats, band=np.nanquantile(measured.to_numpy() - predicted, BAND, axis=0))
    known = validation.known(held)
    scores = pd.Series(predicted[:, 0], measured.index)[known]
    return Ensemble(repeats, clone(alarm).fit(scores, failure[steps(scores)]))


def _fitted(member: Augmented, seed: int, X: pd.DataFrame, y: pd.DataFrame) -> Augmented:
    return clone(member).set_params(random_state=seed).fit(X, y)
