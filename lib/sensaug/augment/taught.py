"""Rows recombined from real ones, and labelled by a better model."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from sensaug.augment.base import Sampler
from sensaug.augment.columns import fixed_columns
from sensaug.augment.rows import as_tables, is_labelled
from sensaug.cache import remembered
from sensaug.features.names import channel_of, sensor_of
from sensaug.messages import InputError

POOL_ROWS = 12_000


class Taught(Sampler):
    """Copies a real row, swaps each sensor's features for another row's with chance `strength`, and asks `teacher`.

    That breaks the chance correlations between the sensors of a short recording. Two random factors then widen its
    range: one per sensor stretches it about its median, and one per row makes all sensors change faster or slower.
    Their logarithms have the standard deviation `spread`.

    A clone of the teacher learns from the given rows only. A `FrozenEstimator` is used as it is, and needs no targets.
    """

    label = "Taught rows"

    def __init__(
        self,
        teacher: Any = None,
        ratio: float = 1.0,
        strength: float = 0.25,
        spread: float = 0.5,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        self.teacher = teacher
        self.ratio = ratio
        self.strength = strength
        self.spread = spread
        self.random_state = random_state

    def draw(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        X, y = as_tables(X, y)
        if self.teacher is None or (y.empty and not isinstance(self.teacher, FrozenEstimator)):
            raise InputError("Taught needs a `teacher`: a regressor and targets to fit it on, or a FrozenEstimator.")
        if not (0 <= self.strength <= 1 and 0 <= self.spread <= 1):
            raise InputError(f"Taught takes a strength and spread from 0 to 1, not {self.strength} and {self.spread}.")
        labelled = is_labelled(y)
        X, y = X[labelled], y[labelled]
        seed = int(np.random.default_rng(self.random_state).integers(2**31))
        source, values, labels = remembered(_labelled_pool, self.teacher, X, y, self.strength, self.spread, seed)
        rows = np.arange(count) % POOL_ROWS
        index = X.index[source[rows]]
        return pd.DataFrame(values[rows], index, X.columns), pd.DataFrame(
            labels[rows], index, None if y.empty else y.columns
        )


def _labelled_pool(
    teacher: Any, X: pd.DataFrame, y: pd.DataFrame, chance: float, spread: float, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The real row behind each new one, its features, and its labels."""
    rng = np.random.default_rng(seed)
    sensors, names = pd.factorize(X.columns.map(sensor_of))
    source = np.resize(rng.permutation(len(X)), POOL_ROWS)
    swapped = rng.random((POOL_ROWS, len(names))) < chance
    donors = np.where(swapped, rng.integers(len(X), size=swapped.shape), source[:, None])
    values = np.take_along_axis(X.to_numpy(), donors[:, sensors], axis=0)
    gains, paces = rng.lognormal(0, spread, swapped.shape)[:, sensors], rng.lognormal(0, spread, (POOL_ROWS, 1))
    values = _stretched(values, X, gains, paces)
    fitted = teacher if isinstance(teacher, FrozenEstimator) else remembered(_fitted, teacher, X, y)
    return source, values, np.asarray(fitted.predict(pd.DataFrame(values, columns=X.columns))).reshape(POOL_ROWS, -1)


def _stretched(values: np.ndarray, X: pd.DataFrame, gains: np.ndarray, paces: np.ndarray) -> np.ndarray:
    """Flags and codes keep their values, and a sensor that was never negative stays so."""
    place = {str(name): at for at, name in enumerate(X.columns)}
    current, own = np.unique([place.get(channel_of(name), at) for name, at in place.items()], return_inverse=True)
    real = X.to_numpy()[:, current]
    centres, floors = np.median(real, axis=0)[own], np.where(real.min(axis=0) >= 0, 0, -np.inf)[own]
    now = values[:, current[own]]
    stretched = np.maximum(centres + gains * (now - centres + paces * (values - now)), np.minimum(floors, values))
    return np.where(fixed_columns(X), values, stretched).astype(np.result_type(values, np.float32))


def _fitted(teacher: Any, X: pd.DataFrame, y: pd.DataFrame) -> Any:
    return clone(teacher).fit(X, y)
