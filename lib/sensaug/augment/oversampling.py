"""The failure study's ways to add failure rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from imblearn.over_sampling import ADASYN, SMOTE
from sklearn.metrics import pairwise_distances_argmin

from sensaug.augment.base import Oversampler, failure_positions
from sensaug.augment.columns import as_numbers, fixed_columns, from_numbers, named
from sensaug.augment.imsda import IMSDA
from sensaug.augment.imsda_passes import MIN_FAILURES
from sensaug.augment.rows import Rows, is_labelled
from sensaug.data.index import run_bounds
from sensaug.features.names import kind_of

NEIGHBOURS = 5
HISTORY = 8


class Smote(Oversampler):
    """imbalanced-learn's SMOTE on standardised features. Categories come from the nearest real failure."""

    label = "SMOTE"
    min_failures = 2
    categorical: Sequence[str | int] = ()

    def new_failures(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        rng, values, failures = np.random.default_rng(self.random_state), as_numbers(X), failure_positions(y)
        free = ~fixed_columns(X, self.categorical) & np.isfinite(values).all(axis=0)
        free &= np.ptp(values[failures], axis=0) > 0
        if not free.any():
            return self.copies(X, y, count)
        sensors = values.compress(free, axis=1)
        centre, scale = sensors.mean(axis=0), sensors.std(axis=0)
        sensors = (sensors - centre) / scale
        normal = np.setdiff1d(np.flatnonzero(is_labelled(y)), failures)
        new = self._between(sensors[failures], sensors[normal], count, int(rng.integers(2**31)))
        new = new[np.resize(rng.permutation(len(new)), count)]
        source = failures[pairwise_distances_argmin(new, sensors[failures])]
        made = values[source]
        made[:, free] = new * scale + centre
        return from_numbers(made, X, source), y.iloc[source]

    def _between(self, failed: np.ndarray, normal: np.ndarray, count: int, seed: int) -> np.ndarray:
        # SMOTE never looks at normal rows, so any one row will do as such.
        sampler = SMOTE(k_neighbors=min(NEIGHBOURS, len(failed) - 1), random_state=seed)
        return _added(sampler, failed, failed[:1], count)


class Adasyn(Smote):
    """As `Smote`, but failures among normal rows get more of the new ones."""

    label = "ADASYN"

    def _between(self, failed: np.ndarray, normal: np.ndarray, count: int, seed: int) -> np.ndarray:
        sampler = ADASYN(n_neighbors=min(NEIGHBOURS, len(failed) - 1), random_state=seed)
        try:
            # ADASYN rounds its amount per failure, so it is asked for plenty.
            return _added(sampler, failed, normal, 2 * (count + len(failed)))
        except RuntimeError:  # No failure has a normal neighbour. ADASYN then favours none, which is SMOTE.
            return super()._between(failed, normal, count, seed)


class ImsdaRows(Oversampler):
    """IMSDA on the rows, with `strength` as its similarity threshold. It works per value of the sensor `group`."""

    label = "IMSDA"
    other_strengths = (0.2, 0.8)
    min_failures = MIN_FAILURES
    strength: float = 0.5
    group: str | int | None = None
    categorical: Sequence[str | int] = ()

    def new_failures(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        windows = self._windows(X, failure_positions(y))
        values, width = as_numbers(X), windows.shape[1]
        grouping = (
            [] if self.group is None else [at for at in named([self.group], X.columns) if not kind_of(X.columns[at])]
        )
        fixed = fixed_columns(X, self.categorical)
        fixed[grouping] = True
        groups = np.unique(values[windows[:, -1]][:, grouping], axis=0, return_inverse=True)[1].ravel()
        # Groups with too few failures get no new ones, unless all are that small.
        usable = np.bincount(groups)[groups] >= MIN_FAILURES
        windows, groups = (windows[usable], groups[usable]) if usable.any() else (windows, 0 * groups)
        table = np.column_stack([values[windows].reshape(len(windows), -1), groups.astype(values.dtype)])
        sampler = IMSDA(
            threshold=self.strength,
            group=-1,
            categorical=np.flatnonzero(np.tile(fixed, width)).tolist(),
            random_state=int(np.random.default_rng(self.random_state).integers(2**31)),
        )
        # IMSDA never looks at normal rows either.
        new = _added(sampler, table, table[:1], count)[:, :-1].reshape(-1, X.shape[1])
        source = windows[sampler.origin_["row"]].ravel()
        is_last = np.arange(len(source)) % width == width - 1
        return from_numbers(new, X, source), y.iloc[source].where(np.c_[is_last])

    def _windows(self, X: pd.DataFrame, failures: np.ndarray) -> np.ndarray:
        return failures[:, None]


class ImsdaWindows(ImsdaRows):
    """IMSDA on each failure with its history, which keeps its course. Only the last row of each new run is labelled."""

    label = "IMSDA on windows"
    on_signals = True

    def _windows(self, X: pd.DataFrame, failures: np.ndarray) -> np.ndarray:
        return np.maximum(failures[:, None] + np.arange(-HISTORY, 1), run_bounds(X)[0][failures, None])

    def _at_least(self, X: pd.DataFrame, y: pd.DataFrame, count: int, rng: np.random.Generator) -> Rows:
        X_new, y_new = self.draw(X, y, count)
        labelled = is_labelled(y_new)
        return Rows(X_new, y_new, np.cumsum(labelled) - labelled)

    def _as_features(self, rows: Rows, X: pd.DataFrame, features: Any) -> Rows:
        # A long mean would give a short run away. It gets back what the same cut takes from the real failure's.
        real = X.iloc[rows.source]
        cut = super()._as_features(rows._replace(X=real[rows.X.columns]), X, features)
        new = super()._as_features(rows, X, features)
        return new._replace(X=new.X + (real.to_numpy() - cut.X.to_numpy()))


def _added(sampler: SMOTE | ADASYN | IMSDA, failed: np.ndarray, normal: np.ndarray, count: int) -> np.ndarray:
    rows, labels = np.concatenate([failed, normal]), np.repeat([1, 0], [len(failed), len(normal)])
    return sampler.set_params(sampling_strategy={1: len(failed) + count}).fit_resample(rows, labels)[0][len(rows) :]
