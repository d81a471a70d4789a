"""Which channels of a machine axis change sign when it runs the other way."""

import numpy as np

from sensaug.augment.signals import Signals

# A magnitude follows the sizes of the other channels, and with at most this share of the error that their values leave.
CLEARLY = 0.9


def mirrored_channels(signals: Signals, axis: tuple[int, ...]) -> tuple[int, ...]:
    """The axis without its magnitudes, or no channel at all where the data cannot tell.

    A channel that is never negative may be a magnitude, or a signed one that happened to move one way only. Flipping
    the first or keeping the second would break the axis's law, and a magnitude alone can be recognised.
    """
    values = signals.values[:, list(axis)].astype(float)
    signed = (values < 0).any(axis=0)
    values = values[np.isfinite(values).all(axis=1)]
    for levels in map(np.unique, values.T[signed & signals.fixed[list(axis)]]):
        if not np.array_equal(levels, -levels[::-1]):  # a code whose mirror image does not exist
            return ()
    sizes = np.abs(values)
    for channel in np.flatnonzero(~signed & values.any(axis=0)).tolist():
        if not _unexplained(sizes, channel) < CLEARLY * _unexplained(values, channel):
            return ()
    return tuple(np.array(axis)[signed].tolist())


def _unexplained(values: np.ndarray, channel: int) -> float:
    """The share of a channel's variance that a straight line through the other channels leaves."""
    centred = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)
    others, own = np.delete(centred, channel, axis=1), centred[:, channel]
    # The constant makes two perfect fits a tie.
    return float(np.mean((own - others @ np.linalg.lstsq(others, own)[0]) ** 2)) + 1e-6
