import builtins

import numpy as np
import pandas as pd
import pytest
import skops.io
import torch
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor

from sensaug.features.memory import Memory
from sensaug.features.window import Window
from sensaug.messages import InputError
from sensaug.models import layers, sparse_network
from sensaug.models.corrected import Corrected
from sensaug.models.regressors import LEARNERS, REGRESSORS, SCOUT
from sensaug.models.trees import BINNING_ROWS, FOREST, TreeClassifier

READINGS = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"])
X = Window([1, 0]).transform(READINGS)
Y = np.column_stack([100 + 10 * READINGS["a"], READINGS["b"].abs()])
MODELS = REGRESSORS | LEARNERS | {"scout": SCOUT}
SPARSE = ["ridge", "network_sparse"]


def short(name, **settings):
    model = clone(MODELS[name]).set_params(random_state=0)
    if name in LEARNERS:
        return model.set_params(smooth__steps=settings.get("steps", 200))
    return model.set_params(**{"steps": 200} | settings) if "steps" in model.get_params() else model


@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_each_target_and_is_stored_without_pickle(name):
    model = short(name).fit(X, Y)
    predicted = model.predict(X)
    assert (((predicted - Y) ** 2).mean(axis=0) < 0.4 * Y.var(axis=0)).all()
    stored = skops.io.dumps(model)
    types = skops.io.get_untrusted_types(data=stored)
    assert all(kind.startswith("sensaug.models.") for kind in types)
    np.testing.assert_array_equal(skops.io.loads(stored, trusted=types).predict(X), predicted)


@pytest.mark.parametrize("name", MODELS)
def test_a_target_gets_the_model_that_it_would_get_alone(name):
    together, alone = (short(name, steps=20).fit(X, y).predict(X) for y in (Y, Y[:, 1]))
    np.testing.assert_allclose(together[:, 1], alone, atol=1e-3)


@pytest.mark.parametrize("name", ["forest_complex", "network_simple", "network_sparse"])
def test_the_seed_matters(name):
    one, other = (short(name, steps=20).set_params(random_state=seed).fit(X, Y).predict(X) for seed in (0, 1))
    assert not np.allclose(one, other, atol=1e-3)


@pytest.mark.parametrize("name", ["forest_simple", "forest_complex", "boosting", *SPARSE])
@pytest.mark.parametrize("rows", [3, 600])
@pytest.mark.filterwarnings("error")
def test_a_constant_target_is_predicted(name, rows):
    table = X.assign(stuck=1.0)
    np.testing.assert_allclose(short(name).fit(table[:rows], np.full(rows, 230.0)).predict(table), 230, atol=0.02)


@pytest.mark.parametrize("name", SPARSE)
def test_sparse_learners_ignore_idle_channels_and_a_glitch(name):
    readings = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 8)), columns=list("abcdefgh"))
    y = 2 * readings["a"] + np.sign(readings["b"])
    readings.loc[5, "a"] = 1e6
    model = short(name, steps=600).fit(Memory().transform(readings[:1500]), y[:1500])
    drifted = readings[1500:].assign(g=readings["g"] + 5, h=1e9)
    assert ((model.predict(Memory().transform(drifted)) - y[1500:]) ** 2).mean() < 0.03 * y.var()


@pytest.mark.parametrize("name", SPARSE)
def test_sparse_learners_extrapolate_but_not_without_end(name):
    x = np.random.default_rng(0).uniform(0, 1, (500, 1))
    beyond, absurd = short(name, steps=600).fit(x, x[:, 0]).predict([[1.4], [1e9]])
    assert beyond == pytest.approx(1.4, abs=0.15) and absurd < 2.5


def test_trees_add_what_the_smooth_model_misses_and_keep_its_reach():
    load = np.random.default_rng(0).uniform(0, 1, 3000) * np.repeat([1, 1.4], [2000, 1000])
    table = Memory([1, 0]).transform(pd.DataFrame({"load": load}))
    y = 10 * table["load"] + 2 * ((table["load"] - table["load@-1"]).abs() < 0.1)
    smooth, trees = short("ridge"), LEARNERS["network_and_trees"].trees
    errors = [
        ((clone(model).fit(table[:2000], y[:2000]).predict(table[2000:]) - y[2000:]) ** 2).mean()
        for model in (Corrected(smooth, trees, random_state=0), smooth, trees)
    ]
    assert errors[0] < 0.3 * min(errors[1:])


def test_ridge_finds_the_channel_that_matters_in_a_wide_table():
    x = np.random.default_rng(0).normal(size=(700, 100))
    assert short("ridge").fit(x[:500], x[:500, 90]).score(x[500:], x[500:, 90]) > 0.98


def test_the_sparse_networks_gradients_equal_torchs():
    model = short("network_sparse", steps=5).fit(X, Y)
    inputs, targets = model.basis_.transform(X), np.float32((Y - Y.mean(axis=0)) / Y.std(axis=0))
    weights = [torch.tensor(values, requires_grad=True) for values in model.weights_]
    rows = torch.tensor(inputs)
    for layer in (0, 2):
        rows = torch.nn.functional.silu(1.7 * (rows @ weights[layer] + weights[layer + 1])) / 1.7
    outputs = (rows @ weights[4] + weights[5])[:, :, 0].T
    loss = torch.nn.functional.huber_loss(outputs, torch.tensor(targets), "sum", sparse_network.LARGEST_ERROR)
    (2 * loss / len(inputs)).backward()
    for ours, theirs in zip(model._gradients(inputs, targets), weights, strict=True):
        np.testing.assert_allclose(ours, theirs.grad, atol=1e-5)


def test_the_lstm_equals_torchs_and_reads_the_window_step_by_step():
    fitted = short("lstm", steps=1, units=4).fit(Window(1).transform(READINGS), Y[:, 0]).weights_
    weight, bias = torch.tensor(fitted["weight_lstm"]), torch.tensor(fitted["bias_lstm"])
    forget, write, show, candidate = weight[0].T.chunk(4)
    stacked, biases = torch.cat([write, forget, candidate, show]), bias[0, 0].chunk(4)
    reference = torch.nn.LSTM(2, 4, batch_first=True).requires_grad_(False)
    reference.weight_ih_l0[:], reference.weight_hh_l0[:] = stacked[:, :2], stacked[:, 2:]
    reference.bias_ih_l0[:], reference.bias_hh_l0[:] = torch.cat([biases[at] for at in (1, 0, 3, 2)]), 0
    rows = torch.randn(5, 6, generator=torch.Generator().manual_seed(0))
    ours = layers._last_lstm_state(weight, bias, rows[None])[0]
    torch.testing.assert_close(ours, reference(rows.reshape(5, 3, 2))[0][:, -1])


def test_a_full_batch_in_pieces_is_a_full_batch(monkeypatch):
    whole = short("network_simple", steps=10, batch_size=None).fit(X, Y).predict(X)
    monkeypatch.setattr(layers, "PIECE_ROWS", 250)
    np.testing.assert_allclose(
        short("network_simple", steps=10, batch_size=None).fit(X, Y).predict(X), whole, atol=1e-3
    )


@pytest.mark.skipif(torch.cuda.is_available(), reason="this computer has a GPU")
def test_asking_for_a_missing_gpu_is_a_clear_error():
    with pytest.raises(InputError, match="device: auto"):
        short("network_simple", device="cuda").fit(X, Y)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_agrees_with_the_processor():
    cpu, gpu = (short("network_simple", steps=50, device=device).fit(X, Y).predict(X) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(cpu, gpu, atol=0.02)


def test_the_fast_forest_keeps_rare_spikes_apart():
    x = np.append(np.random.default_rng(0).normal(size=20_000), np.tile(np.linspace(20, 200, 10), 4))[:, None]
    ours, exact = short("forest_complex").fit(x, x[:, 0]), RandomForestRegressor(3, random_state=0).fit(x, x[:, 0])
    np.testing.assert_allclose(ours.predict(x[-10:]), exact.predict(x[-10:]), atol=21)


@pytest.mark.parametrize("period", [60, 20_000])
def test_trees_see_an_input_that_is_rarely_on(period):
    x = 1.0 * (np.arange(3 * BINNING_ROWS) % period == 1)[:, None]
    np.testing.assert_allclose(short("forest_simple").fit(x, x[:, 0]).predict([[0], [1]]), [0, 1], atol=0.01)


@pytest.mark.parametrize("settings", [FOREST | {"num_leaves": 2}, {"objective": "binary"}])
def test_the_classifier_gives_chances_that_follow_the_weights(settings):
    x, y = np.repeat([0.0, 1.0], 400)[:, None], np.append(np.zeros(400), np.arange(400) % 2)
    chances = TreeClassifier(50, settings).fit(x, y, sample_weight=1 + 2 * y).predict_proba([[0], [1]])
    np.testing.assert_allclose(chances, [[1, 0], [0.25, 0.75]], atol=0.03)


def test_a_missing_openmp_library_is_a_clear_error(monkeypatch):
    real = builtins.__import__

    def without_openmp(name, *args, **keywords):
        if name == "lightgbm":
            raise OSError("libgomp.so.1: cannot open shared object file")
        return real(name, *args, **keywords)

    monkeypatch.setattr(builtins, "__import__", without_openmp)
    with pytest.raises(InputError, match="brew install libomp"):
        short("boosting").fit(X, Y)
