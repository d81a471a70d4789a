"""Sensor faults, put on test inputs to see how much a model's error grows. `spread` is each sensor's in training."""

import numpy as np

NOISE = 0.1
DRIFT = 0.2
DROPOUT_SHARE = 0.05
DROPOUT_STEPS = 20


def noise(inputs: np.ndarray, spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return inputs + NOISE * spread * rng.standard_normal(inputs.shape)


def drift(inputs: np.ndarray, spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return inputs + np.linspace(0, DRIFT, len(inputs))[:, None] * spread * rng.choice([-1, 1], len(spread))


def dropout(inputs: np.ndarray, spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Now and then a sensor freezes at its last value."""
    row = np.arange(len(inputs))[:, None]
    frozen = rng.random((len(inputs) // DROPOUT_STEPS + 1, len(spread))) < DROPOUT_SHARE * (spread > 0)
    return np.take_along_axis(inputs, np.where(frozen[row[:, 0] // DROPOUT_STEPS], row - row % DROPOUT_STEPS, row), 0)


FAULTS = {"noise": noise, "drift": drift, "dropout": dropout}
