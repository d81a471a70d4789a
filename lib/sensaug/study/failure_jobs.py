"""What workers do for a failure study. Each function depends on its arguments alone, so it can be cached."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from sensaug.augment.base import fixed_columns
from sensaug.augment.oversampling import LabelledRows, added_rows, row_weights
from sensaug.augment.recipe import Recipe
from sensaug.data.encoding import Encoder
from sensaug.data.windows import Windows
from sensaug.models.base import Model, Predictor, TrainingSet, predict_each
from sensaug.models.features import LOOKBACK, features_of
from sensaug.study.cache import remembered


@dataclass(frozen=True)
class Block:
    """A consecutive piece of a stream. The table's index counts the stream's rows; the arrays have an entry per row."""

    number: int
    table: pd.DataFrame
    starts: np.ndarray
    failure: np.ndarray  # which failure a row is to raise the alarm for, counted from 0; -1 on normal rows
    usable: np.ndarray
    lead: np.ndarray  # time until that failure
    since_failure: np.ndarray


@dataclass(frozen=True)
class Arm:
    """What to train on: a feature set and a recipe, with one repeat per seed."""

    features: str
    recipe: Recipe
    seeds: tuple[int, ...]
    gap: int
    group: str | None
    categorical: tuple[str, ...]
    keep: bool = False  # whether other jobs will want the same models


@dataclass(frozen=True)
class Detector:
    encoder: Encoder
    fixed: np.ndarray
    features: str
    predictors: list[Predictor]

    def scores(self, table: pd.DataFrame, starts: np.ndarray) -> np.ndarray:
        """By repeat and row."""
        windows = _windows([self.encoder.encode(table, starts)], [starts])
        rows = (Windows.of_rows(features_of(batch, self.features, self.fixed)) for batch in windows.batches())
        return np.concatenate([predict_each(self.predictors, batch) for batch in rows]).T


def trainable(blocks: Sequence[Block], gap: int) -> list[np.ndarray]:
    """Per block, the rows to train on: not those near a held-out block, nor any row of a failure that has one there."""
    numbers, masks = {block.number for block in blocks}, []
    for block in blocks:
        near = np.zeros(len(block.usable), dtype=bool)
        near[:gap] = block.number > 0 and block.number - 1 not in numbers
        near[len(near) - gap :] |= block.number + 1 not in numbers
        touched = np.isin(block.failure, block.failure[near]) & (block.failure >= 0)
        masks.append(block.usable & ~near & ~touched)
    return masks


def training_rows(arm: Arm, blocks: Sequence[Block]) -> tuple[Encoder, LabelledRows, np.ndarray]:
    """The encoder, the real training rows, and their positions in the stream."""
    table = pd.concat([block.table for block in blocks])
    encoder = Encoder.fit(table)
    values = [encoder.encode(block.table, block.starts) for block in blocks]
    fixed = fixed_columns(np.concatenate(values)) | np.isin(encoder.origins, [*arm.categorical, *encoder.levels])
    kept = np.flatnonzero(np.concatenate(trainable(blocks, arm.gap)))
    windows = _windows(values, [block.starts for block in blocks]).only(kept)
    to_features = partial(features_of, name=arm.features, fixed=fixed)
    features = np.concatenate([to_features(batch) for batch in windows.batches()])
    failed = np.concatenate([block.failure >= 0 for block in blocks])[kept]
    groups = pd.factorize(table[arm.group], use_na_sentinel=False)[0] if arm.group else np.zeros(len(table), dtype=int)
    rows = LabelledRows(features, failed, groups[kept], windows, fixed, to_features)
    return encoder, rows, table.index.to_numpy()[kept]


def fit(model: Model, arm: Arm, *blocks: Block) -> Detector:
    """No held-out row comes near this function."""
    if arm.keep:
        return remembered(partial(fit, model, replace(arm, keep=False), *blocks))
    encoder, rows, _ = training_rows(arm, blocks)
    repeats = model.fit(_training_set(rows, arm.recipe, seed) for seed in arm.seeds)
    return Detector(encoder, rows.fixed, arm.features, [predictors[0] for predictors in repeats])


def scores(model: Model, arm: Arm, training_blocks: int, *blocks: Block) -> dict[int, np.ndarray]:
    """Train on the first blocks given, and score the usable rows of each other one: by repeat and row."""
    detector = fit(model, arm, *blocks[:training_blocks])
    return {one.number: detector.scores(one.table, one.starts)[:, one.usable] for one in blocks[training_blocks:]}


def _training_set(rows: LabelledRows, recipe: Recipe, seed: int) -> TrainingSet:
    features = np.concatenate([rows.features, *(new for _, new, _ in added_rows(rows, recipe, seed))])
    failed = np.append(rows.failed, np.ones(len(features) - len(rows.failed), dtype=bool))
    targets = failed[:, None].astype(np.float32)
    return TrainingSet(Windows.of_rows(features), targets, seed, len(rows.failed), row_weights(failed, recipe))


def _windows(values: Sequence[np.ndarray], starts: Sequence[np.ndarray]) -> Windows:
    runs = [run for block, cuts in zip(values, starts, strict=True) for run in np.split(block, cuts[1:])]
    return Windows.over(runs, LOOKBACK, 0)
