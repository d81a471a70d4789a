"""More failure rows for a stream's training data, from one method or a recipe's mixture of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sensaug.augment.recipe import CLASS_WEIGHTS, COPIES, Recipe
from sensaug.data.windows import Windows

NEIGHBOURS = 5

# New feature rows, and for each the position of the real row that it descends from.
Drawn = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class LabelledRows:
    """Training rows, both as features and as the windows that `to_features` turns into them."""

    features: np.ndarray
    failed: np.ndarray
    groups: np.ndarray
    windows: Windows
    fixed: np.ndarray  # per channel of a window; these channels are also the last features
    to_features: Callable[[np.ndarray], np.ndarray]

    @property
    def failures(self) -> np.ndarray:
        return np.flatnonzero(self.failed)

    @property
    def fixed_features(self) -> np.ndarray:
        return np.arange(self.features.shape[1]) >= self.features.shape[1] - self.fixed.sum()


def copies(rows: LabelledRows, count: int, strength: float | None, seed: int) -> Drawn:
    source = np.resize(np.random.default_rng(seed).permutation(rows.failures), count)
    return rows.features[source], source


def interpolated(rows: LabelledRows, count: int, strength: float | None, seed: int, *, adaptive: bool) -> Drawn:
    """SMOTE or ADASYN on standardised sensors. A new row takes its categories from the nearest real failure."""
    from imblearn.over_sampling import ADASYN, SMOTE
    from sklearn.metrics import pairwise_distances_argmin

    failures = rows.failures
    free = ~rows.fixed_features & (np.ptp(rows.features[failures], axis=0) > 0)
    if not free.any():
        return copies(rows, count, strength, seed)
    # SMOTE never looks at normal rows, so one will do.
    used = np.arange(len(rows.failed)) if adaptive else np.append(failures, np.argmin(rows.failed))
    sensors = rows.features.compress(free, axis=1)
    centre, scale = sensors.mean(axis=0), sensors.std(axis=0)
    sensors = (sensors[used] - centre) / scale
    neighbours = min(NEIGHBOURS, len(failures) - 1)
    # ADASYN rounds its amount per failure, so it is asked for plenty.
    wanted = {1: len(failures) + (2 * (count + len(failures)) if adaptive else count)}
    sampler = ADASYN(n_neighbors=neighbours) if adaptive else SMOTE(k_neighbors=neighbours)
    try:
        made = sampler.set_params(sampling_strategy=wanted, random_state=seed).fit_resample(
            sensors, 1 * rows.failed[used]
        )
    except RuntimeError:  # No failure has a normal neighbour. ADASYN then favours none, which is SMOTE.
        return interpolated(rows, count, strength, seed, adaptive=False)
    new = made[0][len(used) :]
    new = new[np.resize(np.random.default_rng(seed).permutation(len(new)), count)]
    source = failures[pairwise_distances_argmin(new, sensors[rows.failed[used]])]
    features = rows.features[source]
    features[:, free] = new * scale + centre
    return features, source


def low_rank(rows: LabelledRows, count: int, strength: float | None, seed: int, *, on_windows: bool) -> Drawn:
    """IMSDA per group, with `strength` as its similarity threshold. On windows it keeps the course of a failure."""
    from sensaug.augment.imsda import IMSDA, MIN_FAILURES

    # IMSDA never looks at normal rows either.
    used = np.append(rows.failures, np.argmin(rows.failed))
    table = rows.windows[used] if on_windows else rows.features[used]
    fixed = np.tile(rows.fixed, rows.windows.width) if on_windows else rows.fixed_features
    by_group = np.bincount(rows.groups[rows.failures]).max() >= MIN_FAILURES
    sampler = IMSDA(
        sampling_strategy={1: len(rows.failures) + count},
        threshold=strength or 0.5,
        group=table.shape[1] if by_group else None,
        categorical=[*np.flatnonzero(fixed).tolist(), table.shape[1]],
        random_state=seed,
    )
    made = sampler.fit_resample(np.column_stack([table, rows.groups[used].astype(np.float32)]), 1 * rows.failed[used])
    new = made[0][len(used) :, :-1]
    return rows.to_features(new) if on_windows else new, used[sampler.origin_["row"]]


@dataclass(frozen=True)
class Oversampler:
    label: str
    draw: Callable[[LabelledRows, int, float | None, int], Drawn]
    min_failures: int
    strength: float | None = None
    other_strengths: tuple[float, ...] = ()


OVERSAMPLERS = {
    "smote": Oversampler("SMOTE", partial(interpolated, adaptive=False), 2),
    "adasyn": Oversampler("ADASYN", partial(interpolated, adaptive=True), 2),
    "imsda": Oversampler("IMSDA", partial(low_rank, on_windows=False), 3, 0.5, (0.2, 0.8)),
    "imsda_windows": Oversampler("IMSDA on windows", partial(low_rank, on_windows=True), 3, 0.5, (0.2, 0.8)),
}


def added_rows(rows: LabelledRows, recipe: Recipe, seed: int) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Per ingredient: its method, its new rows and their sources. A method with too few failures gives copies."""
    added = []
    for ingredient, count in zip(recipe.ingredients, recipe.counts(len(rows.failures)), strict=True):
        step = ingredient.steps[0]
        if count and step.method != CLASS_WEIGHTS:
            usable = step.method != COPIES and len(rows.failures) >= OVERSAMPLERS[step.method].min_failures
            name, draw = (step.method, OVERSAMPLERS[step.method].draw) if usable else (COPIES, copies)
            added.append((name, *draw(rows, count, step.strength, seed)))
    return added


def row_weights(failed: np.ndarray, recipe: Recipe) -> np.ndarray | None:
    """Under class weights, failures count as much in all as normal rows do."""
    if any(ingredient.name == CLASS_WEIGHTS for ingredient in recipe.ingredients):
        return np.where(failed, (~failed).sum() / failed.sum(), 1.0)
    return None
