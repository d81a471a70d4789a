"""Build a regression training set from real recordings and a recipe."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sensaug.augment.base import Signals
from sensaug.augment.methods import METHODS
from sensaug.augment.recipe import COPIES, Ingredient, Recipe
from sensaug.data.windows import Windows
from sensaug.messages import InputError

FOCUS_SEGMENT = 20
MAX_EMPTY_DRAWS = 20


@dataclass(frozen=True)
class Mixture:
    """Windowed rows with their targets, and for each the real row that it descends from."""

    inputs: Windows
    targets: np.ndarray
    source: np.ndarray
    real_rows: int = 0  # how many rows at the top are real, once synthetic ones follow

    def only(self, rows: np.ndarray) -> "Mixture":
        return Mixture(self.inputs.only(rows), self.targets[rows], self.source[rows])


def windowed(runs: Sequence[Signals], window: tuple[int, int]) -> Mixture:
    """A row per step whose targets are all known."""
    inputs = Windows.over([run.values[:, : run.n_inputs] for run in runs], *window)
    targets = np.concatenate([run.values[:, run.n_inputs :] for run in runs])
    rows = Mixture(inputs, targets, np.concatenate([run.source for run in runs]))
    return rows.only(np.flatnonzero(~np.isnan(targets).any(axis=1)))


def mixture(runs: Sequence[Signals], window: tuple[int, int], recipe: Recipe, seed: int) -> Mixture:
    """The real rows, and then each ingredient's: exactly `recipe.counts(real rows)` of them."""
    parts = [windowed(runs, window)]
    for ingredient, missing in zip(recipe.ingredients, recipe.counts(len(parts[0].source)), strict=True):
        # A method's draw depends on the seed alone, so it is the same in every mixture it is part of.
        rng = np.random.default_rng([seed, zlib.crc32(ingredient.name.encode())])
        empty_draws = 0
        while missing:
            drawn = windowed([_synthetic(run, ingredient, rng) for run in runs], window)
            available = len(drawn.source)
            empty_draws += available == 0
            if empty_draws > MAX_EMPTY_DRAWS:
                raise InputError(
                    f"Too few consecutive rows have a target for {ingredient.name}. Leave it out of `methods`."
                )
            if available:
                parts.append(drawn.only(_pick(drawn.targets, min(missing, available), recipe.focus, rng)))
                missing -= len(parts[-1].source)
    return Mixture(
        Windows.joined([part.inputs for part in parts]),
        np.concatenate([part.targets for part in parts]),
        np.concatenate([part.source for part in parts]),
        len(parts[0].source),
    )


def _synthetic(run: Signals, ingredient: Ingredient, rng: np.random.Generator) -> Signals:
    for step in ingredient.steps:
        if step.method != COPIES:
            given = {"strength": step.strength, "segment": step.segment}
            settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
            run = METHODS[step.method](**settings).apply(run, rng)
    return run


def _pick(targets: np.ndarray, count: int, focus: float, rng: np.random.Generator) -> np.ndarray:
    if not focus:
        return np.sort(rng.permutation(len(targets))[:count])
    unusual = (((targets - np.median(targets, axis=0)) / (targets.std(axis=0) + 1e-12)) ** 2).mean(axis=1)
    segment = np.arange(len(targets)) // FOCUS_SEGMENT
    chance = (1 + np.bincount(segment, unusual) / np.bincount(segment))[segment] ** focus
    return np.sort(rng.choice(len(targets), count, p=chance / chance.sum()))
