"""The networks' settings and fitted weights. torch is imported only once one is trained or asked to predict."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sensaug.models.base import Predictor, TrainingSet


@dataclass(frozen=True)
class NetworkPredictor:
    weights: dict[str, np.ndarray]  # the layers, and the centres and scales of inputs and target

    def predict(self, rows: np.ndarray) -> np.ndarray:
        from sensaug.models.layers import predict

        return predict(self.weights, rows)

    def save(self, stem: Path) -> Path:
        from safetensors.numpy import save_file

        path = stem.with_suffix(".safetensors")
        save_file(self.weights, path)
        return path


@dataclass(frozen=True)
class Network:
    """`layers` ReLU layers of `units` each; if `recurrent`, an LSTM reads the window first."""

    description: str
    layers: int
    units: int
    recurrent: bool = False
    steps: int = 1000
    batch_size: int | None = 256  # None: all rows in every step
    device: str = "auto"
    precision: str = "auto"

    def fit(self, repeats: Iterable[TrainingSet]) -> list[list[Predictor]]:
        return self.snapshots(repeats, [self.steps])[0]

    def snapshots(self, repeats: Iterable[TrainingSet], steps: list[int]) -> list[list[list[Predictor]]]:
        """What `fit` would return for each of several budgets, from one training run."""
        from sensaug.models.training import train

        return [
            [[NetworkPredictor(weights) for weights in repeat] for repeat in snapshot]
            for snapshot in train(self, repeats, steps)
        ]
