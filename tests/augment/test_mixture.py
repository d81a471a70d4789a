import numpy as np
import pytest

from sensaug import InputError, mixture_weights
from sensaug.augment.base import Signals
from sensaug.augment.methods import METHODS
from sensaug.augment.mixture import mixture
from sensaug.augment.recipe import Ingredient, Recipe, Step

SCORES = {"noise": 3, "time_warp": 1, "window_warp": 0, "magnitude_warp": -2}


def run(first, rows):
    clock = np.arange(first, first + rows, dtype=np.float32)
    return Signals(np.column_stack([clock] * 3), 2, np.zeros(3, bool), np.arange(first, first + rows), ((0,), (1, 2)))


def test_the_three_weightings_are_one_rule():
    assert mixture_weights(SCORES, "quadratic") == mixture_weights(SCORES, 2) == {"noise": 0.9, "time_warp": 0.1}
    assert mixture_weights(SCORES, "linear") == {"noise": 0.75, "time_warp": 0.25}
    assert mixture_weights(SCORES, "highest") == {"noise": 1}
    assert mixture_weights({"noise": 0, "time_warp": -1}, "linear") == {}
    assert mixture_weights({"a": 3e-200, "b": 1e-200}, "quadratic") == {"a": 0.9, "b": 0.1}
    with pytest.raises(InputError, match="Did you mean 'quadratic'"):
        mixture_weights(SCORES, "quadratik")


@pytest.mark.parametrize("seed", range(25))
def test_row_counts_are_exact(seed):
    rng = np.random.default_rng(seed)
    runs = [run(1000 * number, int(rng.integers(1, 200))) for number in range(3)]
    real, shares = sum(len(one.values) for one in runs), rng.dirichlet(np.ones(len(METHODS)))
    ingredients = tuple(Ingredient((Step(name),), share) for name, share in zip(METHODS, shares, strict=True))
    recipe = Recipe(ingredients, rng.uniform(0.1, 12), focus=seed % 2)
    rows = mixture(runs, (2, 1), recipe, seed)
    assert rows.real_rows == real
    assert len(rows.inputs) == len(rows.targets) == len(rows.source) == real + round(recipe.ratio * real)
    assert np.abs(recipe.counts(real) - shares * recipe.ratio * real).max() < 1.5


@pytest.mark.parametrize("method", ["time_warp", "window_warp", "random_deletion", "copies"])
def test_no_window_or_warp_crosses_between_recordings(method):
    rows = mixture([run(0, 100), run(1000, 100)], (3, 2), Recipe.of(Step(method), ratio=2), 0)
    windows = rows.inputs[:]
    assert np.ptp(windows, axis=1).max() < 50
    np.testing.assert_array_equal(windows[:, 6], rows.targets[:, 0])
    assert np.abs(rows.source - rows.targets[:, 0]).max() <= 0.5


def test_rows_without_a_target_serve_only_as_history():
    signals = run(0, 50)
    signals.values[10, 2] = np.nan
    rows = mixture([signals], (1, 0), Recipe.of(Step("time_warp"), ratio=1), 0)
    assert len(rows.targets) == 98 and np.isfinite(rows.targets).all()
    assert rows.inputs[:][10].tolist() == [10, 10, 11, 11]
