"""Other people's samplers, such as imbalanced-learn's, made to give an exact number of rows."""

from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import pairwise_distances_argmin

from sensaug.augment.base import Oversampler, Sampler, failure_positions
from sensaug.augment.columns import as_numbers
from sensaug.augment.rows import as_tables, is_labelled
from sensaug.messages import InputError


class Foreign(Sampler):
    """Any object whose `fit_resample` returns the rows it was given and then new ones. It sees labelled rows only."""

    sampler: Any

    def draw(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        X, y = (table[is_labelled(y)] for table in (X, y))
        rng, parts = np.random.default_rng(self.random_state), []
        missing = count
        while missing:
            sampler = self._set_up(clone(self.sampler, safe=False), y, missing)
            if hasattr(sampler, "random_state"):
                sampler.random_state = int(rng.integers(2**31))
            X_new, y_new = _added_by(sampler, X, y)
            kept = np.sort(rng.permutation(len(X_new))[:missing])
            parts.append((X_new.iloc[kept], y_new.iloc[kept]))
            missing -= len(kept)
        return pd.concat([X[:0], *(part[0] for part in parts)]), pd.concat([y[:0], *(part[1] for part in parts)])

    def _set_up(self, sampler: Any, y: pd.DataFrame, count: int) -> Any:
        return sampler


class ForeignOversampler(Oversampler, Foreign):
    """One whose amount is set by `sampling_strategy`, as in imbalanced-learn."""

    sampler: Any

    def new_failures(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        return Foreign.draw(self, X, y, count)

    def _set_up(self, sampler: Any, y: pd.DataFrame, count: int) -> Any:
        failures = len(failure_positions(y))
        # ADASYN rounds its amount per failure, so a small one would come out as none.
        sampler.sampling_strategy = {1: failures + max(count, failures)}
        for other_amount in {"beta", "passes"} & vars(sampler).keys():  # IMSDA's
            setattr(sampler, other_amount, None)
        return sampler


def as_sampler(sampler: Any) -> Sampler:
    """One of ours as it is, and any other object with `fit_resample` wrapped as one."""
    if isinstance(sampler, Sampler):
        return sampler
    if isinstance(sampler, type) or not hasattr(sampler, "fit_resample"):
        raise InputError(f"{sampler!r} is not a sampler. Give an object with `fit_resample`, such as Noise().")
    return (ForeignOversampler if _adds_failures(sampler) else Foreign)(sampler=sampler)


def _adds_failures(sampler: Any) -> bool:
    return "sampling_strategy" in signature(type(sampler)).parameters


def _added_by(sampler: Any, X: pd.DataFrame, y: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The new rows, each under the label of the real row that it is closest to."""
    targets = y.reset_index(drop=True).squeeze(axis=1) if y.shape[1] else None
    X_all, y_all = as_tables(*sampler.fit_resample(X.reset_index(drop=True), targets))
    real, returned = np.nan_to_num(as_numbers(X)), np.nan_to_num(as_numbers(X_all))
    if len(returned) <= len(real) or not np.allclose(returned[: len(real)], real):
        raise InputError(
            f"{type(sampler).__name__} must return the real rows and then new ones to be part of a recipe. "
            "A sampler that drops or changes rows can go in a Pipeline under `models`."
        )
    candidates = failure_positions(y) if _adds_failures(sampler) else np.arange(len(X))
    centre, spread = real.mean(axis=0), real.std(axis=0) + 1e-12
    closest = pairwise_distances_argmin((returned[len(X) :] - centre) / spread, (real[candidates] - centre) / spread)
    index = X.index[candidates[closest]]
    return (
        X_all.iloc[len(X) :].set_axis(X.columns, axis=1).set_axis(index),
        y_all.iloc[len(X) :].set_axis(y.columns, axis=1).set_axis(index),
    )
