from dataclasses import replace

import numpy as np

from sensaug.augment.base import Augmentation, Signals


class Recombine(Augmentation):
    """Let each axis, with its channels and its target, play a piece from another moment of the recording.

    `strength` is the chance of that, per axis and segment. It teaches a model that the axes are independent.
    """

    label = "Axis recombination"
    max_strength = 1.0
    needs_axes = 2
    uses_time = False
    strength: float = 1.0
    segment: int | None = 100

    def apply(self, signals: Signals, rng: np.random.Generator) -> Signals:
        steps = len(signals.values)
        segment = np.arange(steps) // self.segment_length(steps)
        count = segment[-1] + 1
        values = signals.values.copy()
        for axis in signals.axes:
            # Whole segments trade places, so that every moment, rare ones too, still occurs.
            order = np.arange(count)
            moving = np.flatnonzero(rng.random(count) < self.strength)
            order[moving] = rng.permutation(moving)
            rows = np.argsort(order[segment], kind="stable")
            values[:, axis] = signals.values[:, axis][np.roll(rows, rng.integers(steps) if count == 1 else 0)]
        return replace(signals, values=values)
