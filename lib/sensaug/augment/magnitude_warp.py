import numpy as np

from sensaug.augment.base import Augmentation, Signals


class MagnitudeWarp(Augmentation):
    """Multiply inputs and targets by one smooth random curve. `strength` is the spread of its logarithm."""

    label = "Magnitude warping"
    other_strengths = (0.05, 0.6)
    strength: float = 0.2

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        curve = self.smooth_curves(len(signals.values), 1, rng, signals.values.dtype)
        return signals.scaled(curve, ~signals.fixed)
