import numpy as np

from sensaug.augment.base import Augmentation, Signals


class TimeWarp(Augmentation):
    """Replay the recording at a smoothly varying speed. `strength` is the spread of the speed's logarithm."""

    label = "Time warping"
    other_strengths = (0.05, 0.6)
    strength: float = 0.2

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        steps = len(signals.values)
        travelled = np.cumsum(self.smooth_curves(steps, 1, rng))
        travelled -= travelled[0]
        return signals.at(travelled / (travelled[-1] or 1) * (steps - 1))
