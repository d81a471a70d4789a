import numpy as np

from sensaug.augment.base import Augmentation, Signals


class ChannelGain(Augmentation):
    """Give each input its own smooth random gain, and leave the targets. `strength` is the spread of its logarithm."""

    label = "Channel gain"
    other_strengths = (0.1, 1.0)
    uses_time = False
    strength: float = 0.4
    segment: int | None = 100

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        steps, columns = signals.values.shape
        return signals.scaled(self.smooth_curves(steps, columns, rng, signals.values.dtype), signals.free_inputs)
