import numpy as np

from sensaug.augment.base import Augmentation, Signals


class WindowWarp(Augmentation):
    """Halve or double the length of one random stretch. `strength` is that stretch's share of the recording."""

    label = "Window warping"
    other_strengths = (0.5,)
    max_strength = 1.0
    strength: float = 0.1

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        last = len(signals.values) - 1
        length = self.segment_length(last)
        width, count = int(self.strength * length), last // max(length, 1)
        if width == 0:
            return signals
        starts = length * np.arange(count) + rng.integers(0, length - width + 1, count)
        real = np.concatenate([[0], np.column_stack([starts, starts + width]).ravel(), [last]])
        durations = np.diff(real)
        durations[1::2] = rng.choice([max(1, width // 2), 2 * width], count)
        warped = np.concatenate([[0], np.cumsum(durations)])
        return signals.at(np.interp(np.arange(warped[-1] + 1), warped, real))
