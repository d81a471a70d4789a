"""What workers do for a regression study. Each function depends on its arguments alone, so it can be cached."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sensaug.augment.base import Signals
from sensaug.augment.faults import FAULTS
from sensaug.augment.mixture import Mixture, mixture, windowed
from sensaug.augment.recipe import NOTHING, Recipe
from sensaug.models.base import Model, Predictor, TrainingSet, predict_each
from sensaug.models.networks import Network
from sensaug.scoring.metrics import METRICS
from sensaug.study.cache import remembered

# Gap-free stretches, as first and past-the-last row among recordings laid end to end.
Spans = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Arm:
    """What to train on: a recipe, for some of the targets, with one repeat per seed."""

    recipe: Recipe
    targets: tuple[int, ...]
    seeds: tuple[int, ...]
    window: tuple[int, int]
    keep: bool = False  # whether other jobs will want the same models


def runs(signals: Signals, spans: Spans) -> list[Signals]:
    return [replace(signals, values=signals.values[a:b], source=signals.source[a:b]) for a, b in spans]


def fit(train: Signals, spans: Spans, model: Model, arm: Arm) -> list[list[Predictor]]:
    """A predictor per seed and target. No held-out row comes near this function."""
    if arm.keep:
        return remembered(partial(fit, train, spans, model, replace(arm, keep=False)))
    return model.fit(_training_set(train, spans, arm, seed) for seed in arm.seeds)


def predictions(train: Signals, spans: Spans, model: Model, arm: Arm, held: Signals, held_spans: Spans) -> np.ndarray:
    """By seed, held-out row and target."""
    return _predict(fit(train, spans, model, arm), windowed(runs(held, held_spans), arm.window))


def errors(train: Signals, spans: Spans, model: Model, arm: Arm, held: Signals, held_spans: Spans) -> dict:
    """Each metric per target, averaged over the seeds."""
    ensemble = fit(train, spans, model, arm)
    rows = windowed(runs(held, held_spans), arm.window)
    measured, predicted = rows.targets[:, arm.targets], _predict(ensemble, rows)
    return {name: metric(measured, predicted).mean(axis=0) for name, metric in METRICS.items()}


def errors_under_faults(train: Signals, spans: Spans, model: Model, arm: Arm, held: Signals, held_spans: Spans) -> dict:
    """The ensemble's error per target, by metric and kind of sensor fault."""
    ensemble = fit(train, spans, model, arm)
    spread = train.values[:, : train.n_inputs].std(axis=0, dtype=float) * ~train.fixed[: train.n_inputs]
    found: dict[str, dict[str, np.ndarray]] = {name: {} for name in METRICS}
    for fault, damage in FAULTS.items():
        damaged = held.values.copy()
        damaged[:, : held.n_inputs] = damage(damaged[:, : held.n_inputs], spread, np.random.default_rng(arm.seeds[0]))
        rows = windowed(runs(replace(held, values=damaged), held_spans), arm.window)
        predicted = _predict(ensemble, rows).mean(axis=0)
        for name, metric in METRICS.items():
            found[name][fault] = metric(rows.targets[:, arm.targets], predicted)
    return found


def learning_curve(
    train: Signals, spans: Spans, model: Network, arm: Arm, held: Signals, held_spans: Spans, steps: list[int]
) -> np.ndarray:
    """The plain network's mean squared error, by number of steps and target."""
    rows = windowed(runs(held, held_spans), arm.window)
    snapshots = model.snapshots([_training_set(train, spans, replace(arm, recipe=NOTHING), arm.seeds[0])], steps)
    return np.concatenate([METRICS["mse"](rows.targets[:, arm.targets], _predict(one, rows)) for one in snapshots])


def _training_set(train: Signals, spans: Spans, arm: Arm, seed: int) -> TrainingSet:
    rows = mixture(runs(train, spans), arm.window, arm.recipe, seed)
    return TrainingSet(rows.inputs, rows.targets[:, arm.targets], seed, rows.real_rows)


def _predict(ensemble: list[list[Predictor]], rows: Mixture) -> np.ndarray:
    return np.stack([predict_each(predictors, rows.inputs) for predictors in ensemble])
