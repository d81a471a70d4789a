"""Features of a stream. Each looks backward only, over a window of shape (row, step, sensor) that ends now.

A feature set maps a suffix to a value per sensor, or a name to one value for all sensors.
"""

from collections.abc import Callable

import numpy as np

LOOKBACK = 8


def rows(window: np.ndarray) -> dict[str, np.ndarray]:
    """The current readings."""
    return {"": window[:, -1]}


def differences(window: np.ndarray) -> dict[str, np.ndarray]:
    """The readings, their changes over one and two steps, and how unusual those are across all sensors."""
    return {"": window[:, -1], **_steps(window), **_surprise(*_rolling(window))}


def changes(window: np.ndarray) -> dict[str, np.ndarray]:
    """Changes and rolling statistics without the readings, whose slow drift can mislead a model."""
    departure, scatter = _rolling(window)
    return {**_steps(window), "_departure": departure, "_scatter": scatter, **_surprise(departure, scatter)}


FEATURES: dict[str, Callable[[np.ndarray], dict[str, np.ndarray]]] = {
    "rows": rows,
    "differences": differences,
    "changes": changes,
}


def features_of(windows: np.ndarray, name: str, fixed: np.ndarray) -> np.ndarray:
    """A feature set of the sensors in flat `windows`, and then the current value of each `fixed` column."""
    steps = windows.reshape(len(windows), LOOKBACK + 1, len(fixed))
    sensors = FEATURES[name](steps.compress(~fixed, axis=2)) if not fixed.all() else {}
    return np.column_stack([*sensors.values(), steps[:, -1, fixed]]).astype(np.float32, copy=False)


def feature_names(columns: list[str], name: str, fixed: np.ndarray) -> list[str]:
    sensors = [column for column, is_fixed in zip(columns, fixed, strict=True) if not is_fixed]
    found = FEATURES[name](np.zeros((1, LOOKBACK + 1, len(sensors)))) if sensors else {}
    names = [sensor + suffix for suffix, values in found.items() for sensor in (sensors if values.ndim == 2 else [""])]
    return names + [column for column in columns if column not in sensors]


def _steps(window: np.ndarray) -> dict[str, np.ndarray]:
    return {f"_change_{steps}": window[:, -1] - window[:, -1 - steps] for steps in (1, 2)}


def _rolling(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each reading is from the mean of those before it, and their standard deviation."""
    earlier = window[:, :-1] - window[:, -1:]
    return -earlier.mean(axis=1), earlier.std(axis=1)


def _surprise(departure: np.ndarray, scatter: np.ndarray) -> dict[str, np.ndarray]:
    """The mean and three high quantiles, over the sensors, of a unit-free score from 0 (as usual) to 1."""
    size = np.abs(departure)
    score = np.sort(size / np.maximum(size + 3 * scatter, 1e-30), axis=1)
    quantiles = {f"surprise_{percent}": score[:, (score.shape[1] - 1) * percent // 100] for percent in (85, 95, 100)}
    return {"surprise_mean": score.mean(axis=1), **quantiles}
