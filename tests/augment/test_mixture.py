import numpy as np
import pandas as pd
import pytest
from imblearn import FunctionSampler
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler

from sensaug import IMSDA, InputError, Mixup, Noise, RandomDeletion, TimeWarp, mixture_weights
from sensaug.augment.copies import Copies, FailureCopies
from sensaug.augment.methods import METHODS, OVERSAMPLERS
from sensaug.augment.mixture import Mixture
from sensaug.augment.oversampling import ImsdaRows, ImsdaWindows, Smote
from sensaug.features.memory import Memory
from sensaug.features.window import Window
from sensaug.saved.format_1_recipes import recipe_from

SCORES = {"noise": 3, "time_warp": 1, "window_warp": 0, "magnitude_warp": -2}
AXES = {"a": ["a"], "b": ["b", "y"]}
WINDOW = Window([3, 2])


def clocks(*lengths):
    """Windows over runs whose readings and target count up from 0.5, 1000.5 and so on."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    clock = np.concatenate([np.arange(rows) for rows in lengths]) + 1000 * run + 0.5
    table = pd.DataFrame({"a": clock, "b": clock, "y": clock}, pd.Index(run, name="run"), dtype=np.float32)
    return WINDOW.transform(table[["a", "b"]]), table[["y"]]


def stream(failures=12):
    """Grade B reads 100 higher than grade A. Every 25th row fails."""
    grade = np.arange(400) >= 200
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)) + 100 * grade[:, None], columns=list("abcd"))
    table["grade=A"], table["grade=B"] = 1.0 * ~grade, 1.0 * grade
    y = pd.DataFrame({"failure": np.isin(np.arange(400), 25 * np.arange(failures) + 3) * 1.0})
    y.iloc[4] = np.nan
    return Window([2, 0]).transform(table), y


def test_the_three_weightings_are_one_rule():
    assert mixture_weights(SCORES, "quadratic") == mixture_weights(SCORES, 2) == {"noise": 0.9, "time_warp": 0.1}
    assert mixture_weights(SCORES, "linear") == {"noise": 0.75, "time_warp": 0.25}
    assert mixture_weights(SCORES, "highest") == {"noise": 1}
    assert mixture_weights({"noise": 0, "time_warp": -1}, "linear") == {}
    assert mixture_weights({"a": 3e-200, "b": 1e-200}, "quadratic") == {"a": 0.9, "b": 0.1}
    with pytest.raises(InputError, match="Did you mean 'quadratic'"):
        mixture_weights(SCORES, "quadratik")


@pytest.mark.parametrize("seed", range(6))
def test_row_counts_are_exact(seed):
    rng = np.random.default_rng(seed)
    X, y = clocks(*rng.integers(1, 200, 3))
    shares, ratio = dict(zip(METHODS, rng.dirichlet(np.ones(len(METHODS))), strict=True)), rng.uniform(0.1, 12)
    samplers = {name: method(axes=AXES) for name, method in METHODS.items()}
    recipe = Mixture(samplers, shares, ratio, [WINDOW, None][seed % 2], seed)
    X_all, y_all = recipe.fit_resample(X, y)
    assert len(X_all) == len(y_all) == len(recipe.origin_) == len(X) + round(ratio * len(X))
    counts = recipe.origin_["method"].value_counts()
    assert all(abs(counts.get(name, 0) - share * ratio * len(X)) < 1.5 for name, share in shares.items())


@pytest.mark.parametrize("sampler", [TimeWarp(), METHODS["window_warp"](), RandomDeletion(), Copies()])
def test_features_are_made_afresh_within_each_run_and_rows_are_traced(sampler):
    X, y = clocks(100, 100)
    recipe = Mixture({"one": sampler}, ratio=2.5, features=WINDOW, random_state=0)
    X_all, y_all = recipe.fit_resample(X, y)
    assert np.ptp(X_all, axis=1).max() < 50
    np.testing.assert_array_equal(X_all["a"], y_all["y"])
    assert np.abs(y.to_numpy()[recipe.origin_["source"]] - y_all.to_numpy()).max() <= 0.5


def test_noise_is_on_the_signal_and_not_on_each_feature():
    X, y = clocks(100)
    new = Mixture({"noise": Noise()}, features=WINDOW, random_state=0).fit_resample(X, y)[0][100:]
    np.testing.assert_array_equal(new["a@-1"][1:], new["a"][:-1])
    assert (new["a"].to_numpy() != X["a"].to_numpy()).all()


def test_a_small_amount_comes_from_many_runs_without_augmenting_all():
    class Counting(Noise):
        def apply(self, signals, rng):
            calls.append(1)
            return super().apply(signals, rng)

    calls, (X, y) = [], clocks(*[10] * 1500)
    _, y_all = Mixture({"noise": Counting()}, ratio=0.004, features=WINDOW, random_state=0).fit_resample(X, y)
    assert len(calls) < 100 and (y_all["y"][len(y) :] // 1000).nunique() > 20


def test_unlabelled_data_is_augmented_where_the_methods_allow():
    X, _ = clocks(50)
    X_all, y_all = Mixture({"warp": TimeWarp(), "copies": Copies()}, ratio=2, features=WINDOW).fit_resample(X)
    assert len(X_all) == 150 and y_all is None
    with pytest.raises(InputError, match="Mixup needs the targets"):
        Mixture({"mixup": Mixup()}).fit_resample(X)
    with pytest.raises(InputError, match="1 for a failure"):
        Mixture({"smote": Smote()}).fit_resample(X)


def test_an_empty_recipe_adds_nothing_and_bad_ones_name_the_cause():
    X, y = clocks(50)
    assert len(Mixture({"noise": Noise()}, {}).fit_resample(X, y)[0]) == 50
    for recipe, message in [
        (Mixture({"noise": Noise()}, {"noice": 1}), "Did you mean 'noise'"),
        (Mixture({"noise": Noise}), "not a sampler"),
        (Mixture({"noise": Noise()}, features=Window(1)), "the table that `features` makes"),
        (Mixture({"half": FunctionSampler(func=lambda X, y: (X[:9], y[:9]), validate=False)}), "the real rows"),
    ]:
        with pytest.raises(InputError, match=message):
            recipe.fit_resample(X, y)


FOREIGN = [SMOTE(), ADASYN(), RandomOverSampler(), IMSDA(beta=0.5)]


@pytest.mark.parametrize("sampler", [*(kind() for kind in OVERSAMPLERS.values()), FailureCopies(), *FOREIGN], ids=repr)
@pytest.mark.parametrize("ratio", [0.25, 5])
def test_oversamplers_count_per_failure(sampler, ratio):
    X, y = stream()
    recipe = Mixture({"one": sampler}, ratio=ratio, features=Window([2, 0]), random_state=0)
    X_all, y_all = recipe.fit_resample(X, y)
    assert y_all["failure"][400:].tolist() == [1] * round(12 * ratio) and y_all["failure"].isna().sum() == 1
    assert (y.iloc[recipe.origin_["source"][400:]] == 1).all(axis=None)
    assert (X_all.dtypes == np.float32).all()


@pytest.mark.parametrize("sampler", [Smote(), ImsdaRows(group="grade"), ImsdaWindows(group="grade")], ids=repr)
def test_new_failures_are_new_and_keep_their_category(sampler):
    X, y = stream()
    new = Mixture({"one": sampler}, ratio=3, features=Window([2, 0]), random_state=0).fit_resample(X, y)[0][400:]
    assert set(new["grade=B"]) == {0, 1} and ((new["a"] > 50) == new["grade=B"]).mean() > 0.9
    assert len(pd.concat([X, new]).drop_duplicates()) > 400 + 24
    if isinstance(sampler, ImsdaRows):
        assert (new["a"] - 100 * new["grade=B"]).abs().max() < 5


def test_rebuilt_windows_keep_the_long_memory_of_their_real_failure():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)) + np.arange(400)[:, None], columns=list("abc"))
    features = Memory([2, 0], scales=[128])
    X, y = features.transform(table), pd.Series(table.index % 25 == 24).astype(float)
    recipe = Mixture({"one": ImsdaWindows()}, ratio=3, features=features, random_state=0)
    new = recipe.fit_resample(X, y)[0][400:]
    real = X.iloc[recipe.origin_["source"][400:]]
    lags = [(rows["a"] - rows["a@mean128"]).to_numpy() for rows in (new, real)]
    assert 0 < np.abs(lags[0] - lags[1]).mean() < 0.1 * lags[1].mean()


@pytest.mark.parametrize("kind", OVERSAMPLERS.values())
def test_too_few_failures_give_copies(kind):
    X, y = stream(failures=1)
    recipe = Mixture({"one": kind()}, ratio=3, features=Window([2, 0]))
    np.testing.assert_array_equal(recipe.fit_resample(X, y)[0][400:], X.iloc[[3, 3, 3]])
    assert set(recipe.origin_["method"]) == {"real", "copies"}
    assert not kind().suits(X, y) and kind().suits(*stream())


def test_any_object_with_fit_resample_is_an_ingredient():
    class Shifted:
        def fit_resample(self, X, y):
            return np.r_[X, X + 0.25], np.r_[y, y]

    X, y = clocks(40)
    recipe = Mixture({"shifted": Shifted()}, ratio=2.5, random_state=0)
    X_all, y_all = recipe.fit_resample(X, y)
    np.testing.assert_array_equal(X_all[40:], X.iloc[recipe.origin_["source"][40:]] + 0.25)
    assert len(y_all) == 140


def stored(*ingredients, ratio=3.0, focus=0.0):
    parts = [[{"method": name, "strength": None, "segment": None} for name in chain] for chain in ingredients]
    return {"ingredients": [{"steps": steps, "share": 1.0} for steps in parts], "ratio": ratio, "focus": focus}


def test_a_stored_chain_applies_each_method_and_focus_favours_unusual_targets():
    X, y = clocks(400)
    y = y.where(y > 360, 0.5)
    shares = []
    for focus in (0, 2):
        recipe = recipe_from(stored(["magnitude_warp", "noise"], focus=focus), WINDOW, axes=AXES, seed=0)
        X_all, y_all = recipe.fit_resample(X, y)
        assert len(X_all) == 1600 and (X_all["a"] != X_all["b"])[400:].all() and (y_all["y"][400:] != 0.5).all()
        shares.append((y_all["y"][400:] > 50).mean())
    assert shares[0] == 0.1 and shares[1] > 0.5


def test_stored_failure_recipes_apply():
    X, y = stream()
    settings = {"group": "grade", "failures": True, "seed": 0}
    recipe = recipe_from(stored(["imsda_windows"], ["smote"], ["copies"]), Window([2, 0]), **settings)
    assert recipe.fit_resample(X, y)[1]["failure"].sum() == 48 and recipe.samplers["imsda_windows"].group == "grade"
    assert len(recipe_from(stored(["class_weights"], ratio=0), None, **settings).fit_resample(X, y)[0]) == 400
