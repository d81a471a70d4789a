"""What every method, Copies and Mixture promise as scikit-learn samplers."""

import pickle
from dataclasses import replace

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

from sensaug import InputError, Mixup, Noise, Recombine, TimeWarp
from sensaug.augment.base import Augmentation
from sensaug.augment.copies import Copies
from sensaug.augment.methods import METHODS
from sensaug.augment.mixture import Mixture
from sensaug.data.index import runs
from sensaug.features.window import Window

AXES = {"a": [0, 3], "b": [1]}
SAMPLERS = [
    *(method(axes=AXES, random_state=0) for method in METHODS.values()),
    Copies(random_state=0),
    Mixture({"noise": Noise(), "warp": TimeWarp(), "copies": Copies()}, random_state=0),
]
every_sampler = pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda sampler: type(sampler).__name__)


def recording(rows=600):
    """Two waves and a clock. The target, column 3, is twice the first wave."""
    clock = np.arange(rows) + 0.5
    X = pd.DataFrame(np.c_[np.sin(clock / 9), np.cos(clock / 5), clock])
    return X, (2 * X[0]).rename(3)


@every_sampler
@pytest.mark.parametrize("ratio", [0, 0.3, 2.5])
def test_real_rows_come_first_and_then_exactly_the_amount(sampler, ratio):
    X, y = recording()
    X_all, y_all = clone(sampler).set_params(ratio=ratio).fit_resample(X, y)
    assert len(X_all) == 600 + round(600 * ratio) and X_all.index.equals(y_all.index) and y_all.name == 3
    np.testing.assert_array_equal(X_all[:600], X)
    assert X.equals(recording()[0])


@every_sampler
def test_clones_and_pickles_draw_the_same_rows_and_another_seed_does_not(sampler):
    X, y = (table.to_numpy() for table in recording(2000))
    sampler = clone(sampler).set_params(ratio=0.5)
    first = sampler.fit_resample(X, y)
    assert first[0].shape == (3000, 3) and first[1].shape == (3000,)
    for same in (clone(sampler), pickle.loads(pickle.dumps(sampler))):
        np.testing.assert_array_equal(same.fit_resample(X, y)[0], first[0])
    assert not np.array_equal(sampler.set_params(random_state=1).fit_resample(X, y)[0], first[0])


@every_sampler
@pytest.mark.parametrize("container", [np.asarray, lambda table: table], ids=["array", "frame"])
def test_it_works_in_a_pipeline_and_a_grid_search(sampler, container):
    X, y = map(container, recording())
    pipeline = make_pipeline(sampler, Window(1), Ridge(solver="svd"))
    search = GridSearchCV(pipeline, {f"{pipeline.steps[0][0]}__ratio": [0.5, 1]}, cv=2, error_score="raise").fit(X, y)
    assert search.score(X, y) > 0.9


@every_sampler
@pytest.mark.parametrize("levels", [["run"], ["run", "step"], ["recording"]])
def test_no_window_crosses_between_runs_or_from_real_to_synthetic_rows(sampler, levels):
    X, y = recording()
    where = pd.DataFrame({"run": X.index // 300, "recording": np.repeat(["a", "b"], 300), "step": X.index})
    X[4] = where["run"]
    X.index = y.index = where.set_index(levels).index
    X_all, _ = clone(sampler).set_params(ratio=2.2).fit_resample(X, y)
    stretches = runs(X_all)
    assert [run.start for run in stretches[:3]] == [0, 300, 600] and len(stretches) < 20
    windows = Window(2).transform(X_all)
    assert (windows["4@-2"] == windows["4@+2"]).all()


def test_a_plain_table_gets_a_run_level_at_the_seam():
    X, y = recording()
    X_all, _ = Noise().fit_resample(X, y)
    assert X_all.index.names == [None, "run"] and runs(X_all) == [slice(0, 600), slice(600, 1200)]
    assert X_all.index.get_level_values(0).tolist() == [*X.index, *X.index]


@every_sampler
def test_lab_samples_give_labelled_rows_that_obey_the_law(sampler):
    X, y = recording()
    y = y.where(y.index % 10 == 0)
    X_all, y_all = clone(sampler).set_params(ratio=2).fit_resample(X, y)
    assert y_all.count() == 180 and sampler.suits(X, y)
    if type(sampler).__name__ not in ("Noise", "ChannelGain", "Mixture"):
        assert (y_all - 2 * X_all[0]).abs().max() < 1e-9


def test_a_method_knows_the_data_that_it_does_not_suit():
    X, y = recording()
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(600)
    assert TimeWarp().suits(X, y) and not TimeWarp().suits(X.iloc[shuffled], y.iloc[shuffled])
    assert Noise().suits(X.iloc[shuffled], y.iloc[shuffled])
    assert not Recombine().suits(X, y) and not Mixup().suits(X, None)
    assert not Mixup(random_state=0).suits(X, y.where(rng.random(600) < 0.1))
    with pytest.raises(InputError, match="Too few rows have a target"):
        Noise().draw(X, y * np.nan, 5)


def test_a_sensor_name_covers_its_levels_and_features():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=["a", "a@-1", "b", "tool=mill"])
    new, _ = Noise(categorical=["a"]).augment(X)
    assert (new != X).any().tolist() == [False, False, True, False]
    with pytest.raises(InputError, match="Did you mean 'tool'"):
        Noise(categorical=["tol"]).augment(X)


def test_a_method_defined_in_a_cell_is_an_estimator_that_can_travel_to_a_worker():
    class Offset(Augmentation):
        strength: float = 0.1

        def apply(self, signals, rng):
            return replace(signals, values=signals.values + self.strength * signals.free_inputs)

    X, y = recording()
    sent = clone(pickle.loads(cloudpickle.dumps(Offset(ratio=2))).set_params(strength=3))
    np.testing.assert_allclose(sent.fit_resample(X, y)[0][1200:], X + 3)
    assert repr(Offset(strength=0.2)) == "Offset(strength=0.2)"
