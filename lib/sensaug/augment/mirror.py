from dataclasses import replace
from typing import Any

import numpy as np

from sensaug.augment.base import Augmentation, Signals
from sensaug.augment.rows import as_tables
from sensaug.augment.symmetry import mirrored_channels
from sensaug.features.names import readings


class Mirror(Augmentation):
    """Run an axis the other way: flip the sign of all its channels. `strength` is the chance of that, per segment.

    A channel that the data shows to be a magnitude, such as an absolute current, stays as it is. An axis with any
    other channel that is never negative is left alone.
    """

    label = "Axis mirroring"
    max_strength = 1.0
    needs_axes = 1
    uses_time = False
    strength: float = 0.5
    segment: int | None = 100

    def prepare(self, signals: Signals) -> Signals:
        return replace(signals, axes=tuple(mirrored_channels(signals, axis) for axis in signals.axes))

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        steps = len(signals.values)
        segment = np.arange(steps) // self.segment_length(steps)
        signs = np.ones((segment[-1] + 1, len(signals.fixed)), dtype=signals.values.dtype)
        for axis in signals.axes:
            signs[:, list(axis)] = np.where(rng.random((len(signs), 1)) < self.strength, -1, 1)
        return replace(signals, values=signals.values * signs[segment])

    def suits(self, X: Any, y: Any) -> bool:
        X, y = as_tables(X, y)
        return super().suits(X, y) and any(self.signals(X[readings(X.columns)], y).axes)
