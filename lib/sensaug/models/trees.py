"""Fast forests and gradient boosting, on LightGBM."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sensaug.data.windows import Windows
from sensaug.models.base import Predictor, TrainingSet

# The share of distinct rows in a bootstrap sample, which LightGBM can only imitate by drawing without replacement.
BOOTSTRAP_SHARE = 0.632
BINNING_ROWS = 50_000
COMMON = {
    "verbose": -1,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "enable_bundle": False,
    "use_missing": False,
}


@dataclass(frozen=True)
class TreePredictor:
    text: str  # LightGBM's own model format

    def predict(self, rows: np.ndarray) -> np.ndarray:
        import lightgbm

        return np.asarray(lightgbm.Booster(model_str=self.text).predict(rows, num_threads=1))

    def save(self, stem: Path) -> Path:
        path = stem.with_suffix(".txt")
        path.write_bytes(self.text.encode())
        return path


@dataclass(frozen=True)
class Trees:
    description: str
    trees: int
    settings: dict[str, Any]
    bins: int = 254

    def fit(self, repeats: Iterable[TrainingSet]) -> list[list[Predictor]]:
        return [self._fit_targets(repeat) for repeat in repeats]

    def _fit_targets(self, data: TrainingSet) -> list[Predictor]:
        import lightgbm

        settings = {**COMMON, **self.settings, "seed": data.seed}
        if len(data.inputs) < 10:
            settings["bagging_fraction"] = 0.99
        edges = lightgbm.Dataset(bin_centres(data.inputs, self.bins), params=settings)
        targets = np.ascontiguousarray(data.targets.T)
        binned = lightgbm.Dataset(
            _batched(data.inputs), targets[0], weight=data.weights, reference=edges, params=settings
        ).construct()
        return [
            TreePredictor(lightgbm.train(settings, binned.set_label(target), self.trees).model_to_string())
            for target in targets
        ]


def forest(description: str, trees: int, bins: int = 254, **settings: Any) -> Trees:
    bagging = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": BOOTSTRAP_SHARE, "min_data_in_leaf": 1}
    return Trees(description, trees, bagging | settings, bins)


def bin_centres(inputs: Windows, bins: int) -> np.ndarray:
    """Values per column for LightGBM to make one bin each of.

    Its own equal-count bins lump a signal's rare spikes together. Equal steps in the cube root of the gaps between
    sorted values lie between equal counts and equal widths, and keep the spikes apart.
    """
    ordered = np.sort(inputs[:: -(-len(inputs) // BINNING_ROWS)].T, axis=1)
    travelled = np.cumsum(np.cbrt(np.diff(ordered, axis=1, prepend=ordered[:, :1])), axis=1, dtype=float)
    marks = np.linspace(0, 1, bins)
    return np.column_stack(
        [column[np.searchsorted(way, marks * way[-1])] for column, way in zip(ordered, travelled, strict=True)]
    )


def _batched(inputs: Windows) -> Any:
    """Hand LightGBM the windows a batch at a time, so that they never all exist as floats."""
    import lightgbm

    class Batches(lightgbm.Sequence):
        def __len__(self) -> int:
            return len(inputs)

        def __getitem__(self, rows: Any) -> np.ndarray:
            return inputs[rows]

    return Batches()
