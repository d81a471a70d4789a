from dataclasses import dataclass

import numpy as np

from sensaug.augment.base import Augmentation, Signals


@dataclass(frozen=True, kw_only=True)
class Mirror(Augmentation):
    """Run an axis the other way: flip the sign of all its channels. `strength` is the chance of that, per segment.

    A channel that is never negative is a magnitude, such as an absolute current, and stays as it is.
    """

    label = "Axis mirroring"
    max_strength = 1.0
    needs_axes = 1
    uses_time = False
    strength: float = 0.5
    segment: int | None = 100

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        steps = len(signals.values)
        segment = np.arange(steps) // self.segment_length(steps)
        signs = np.ones((segment[-1] + 1, len(signals.fixed)), dtype=signals.values.dtype)
        for axis in signals.axes:
            signs[:, axis] = np.where(rng.random((len(signs), 1)) < self.strength, -1, 1)
        return signals.scaled(signs[segment], (signals.values < 0).any(axis=0) & ~signals.fixed)
