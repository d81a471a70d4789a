"""What the studies need of a model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from sensaug.data.windows import Windows


@dataclass(frozen=True)
class TrainingSet:
    """One repeat's rows. `targets` has a column per model to fit; the real rows come first."""

    inputs: Windows
    targets: np.ndarray
    seed: int
    real_rows: int
    weights: np.ndarray | None = None


class Predictor(Protocol):
    """One fitted model for one target. A classifier predicts the chance of a failure."""

    def predict(self, rows: np.ndarray) -> np.ndarray: ...

    def save(self, stem: Path) -> Path: ...


class Model(Protocol):
    @property
    def description(self) -> str: ...

    def fit(self, repeats: Iterable[TrainingSet]) -> list[list[Predictor]]:
        """A predictor per repeat and target."""


def predict_each(predictors: Sequence[Predictor], inputs: Windows) -> np.ndarray:
    """Predictions with a column per predictor."""
    batches = [np.column_stack([predictor.predict(rows) for predictor in predictors]) for rows in inputs.batches()]
    return np.concatenate(batches, dtype=np.float32)
