from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestRegressor

from sensaug import InputError
from sensaug.data.options import RecordingOptions
from sensaug.data.recordings import load_recordings
from sensaug.data.windows import Windows
from sensaug.models import layers
from sensaug.models.base import TrainingSet, predict_each
from sensaug.models.features import FEATURES, LOOKBACK, feature_names, features_of
from sensaug.models.files import load_predictor
from sensaug.models.regressors import REGRESSORS, exact_forest

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 2)).astype(np.float32)
Y = np.column_stack([100 + 10 * X[:, 0], np.abs(X[:, 1])])
INPUTS = Windows.over([X], 1, 0)


def short(name, **settings):
    model = REGRESSORS[name]
    return replace(model, **{"steps": 300, **settings}) if hasattr(model, "steps") else model


@pytest.mark.parametrize("model", [*map(short, REGRESSORS), exact_forest("forest_complex")], ids=[*REGRESSORS, "exact"])
def test_every_model_learns_each_target_and_survives_saving(model, tmp_path):
    [predictors] = model.fit([TrainingSet(INPUTS, Y, 0, len(X))])
    predicted = predict_each(predictors, INPUTS)
    assert (((predicted - Y) ** 2).mean(axis=0) < 0.4 * Y.var(axis=0)).all()
    loaded = [load_predictor(one.save(tmp_path / f"model_{at}"), []) for at, one in enumerate(predictors)]
    np.testing.assert_array_equal(predict_each(loaded, INPUTS), predicted)


def test_a_stack_trains_each_network_as_it_would_be_trained_alone():
    model = short("network_simple", steps=50)
    stack = model.fit([TrainingSet(INPUTS, Y, seed, len(X)) for seed in (0, 1)])
    [[alone]] = model.fit([TrainingSet(INPUTS, Y[:, 1:], 1, len(X))])
    np.testing.assert_allclose(stack[1][1].predict(INPUTS[:]), alone.predict(INPUTS[:]), atol=1e-4)
    assert not np.allclose(stack[0][1].predict(INPUTS[:]), alone.predict(INPUTS[:]), atol=1e-3)


def test_a_snapshot_is_the_model_that_its_budget_gives():
    data = [TrainingSet(INPUTS, Y, 0, len(X))]
    early, _ = short("network_simple").snapshots(data, [40, 80])
    np.testing.assert_array_equal(
        predict_each(early[0], INPUTS), predict_each(short("network_simple", steps=40).fit(data)[0], INPUTS)
    )


def test_the_lstm_equals_torchs():
    weights = {name: torch.tensor(values)[None] for name, values in layers.initial_weights(6, 3, 1, 4, True, 0).items()}
    forget, write, show, candidate = weights["weight_lstm"][0].T.chunk(4)
    stacked, biases = torch.cat([write, forget, candidate, show]), weights["bias_lstm"][0, 0].chunk(4)
    reference = torch.nn.LSTM(2, 4, batch_first=True).requires_grad_(False)
    reference.weight_ih_l0[:], reference.weight_hh_l0[:] = stacked[:, :2], stacked[:, 2:]
    reference.bias_ih_l0[:], reference.bias_hh_l0[:] = torch.cat([biases[at] for at in (1, 0, 3, 2)]), 0
    rows = torch.randn(5, 6, generator=torch.Generator().manual_seed(0))
    ours = layers._last_lstm_state(weights["weight_lstm"], weights["bias_lstm"], rows[None])[0]
    torch.testing.assert_close(ours, reference(rows.reshape(5, 3, 2))[0][:, -1])


@pytest.mark.skipif(torch.cuda.is_available(), reason="this computer has a GPU")
def test_asking_for_a_missing_gpu_is_a_clear_error():
    with pytest.raises(InputError, match="device: auto"):
        short("network_simple", device="cuda").fit([TrainingSet(INPUTS, Y, 0, len(X))])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_agrees_with_the_processor():
    data = [TrainingSet(INPUTS, Y, 0, len(X))]
    cpu, gpu = (short("network_simple", steps=50, device=device).fit(data)[0] for device in ("cpu", "cuda"))
    np.testing.assert_allclose(predict_each(cpu, INPUTS), predict_each(gpu, INPUTS), atol=0.02)


def test_the_fast_forest_keeps_rare_spikes_apart():
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=20_000), np.tile(np.linspace(20, 200, 10), 4)).astype(np.float32)[:, None]
    [[ours]] = REGRESSORS["forest_complex"].fit([TrainingSet(Windows.of_rows(x), x, 0, len(x))])
    exact = RandomForestRegressor(3, random_state=0).fit(x, x[:, 0])
    np.testing.assert_allclose(ours.predict(x[-10:]), exact.predict(x[-10:]), atol=21)


@pytest.mark.parametrize(("machine", "known", "unseen"), [("CMX", 0.515, 0.404), ("I40", 0.801, 0.796)])
def test_the_exact_forest_matches_the_reference_run(real_data, machine, known, unseen):
    files = [f"dataset:kit-milling/{machine}_St_{name}" for name in ("Tr_Mat_3", "Tr_Mat_2", "Val_Mat_2")]
    data = load_recordings(RecordingOptions(train=files[0], test=files[1:], targets="current_*"))
    # The reference run leaves out the rows whose window is incomplete.
    train, *tests = (
        (
            Windows.of_rows(Windows.over([one.table[data.inputs].to_numpy()], 2, 2)[2:-2]),
            one.table[data.targets].to_numpy()[2:-2],
        )
        for one in data.train + data.test
    )
    [predictors] = exact_forest("forest_simple").fit([TrainingSet(*train, 0, len(train[1]))])
    errors = [((predict_each(predictors, inputs) - measured) ** 2).mean() for inputs, measured in tests]
    assert train[0].columns == 65
    assert errors == pytest.approx([known, unseen], rel=0.05)


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.filterwarnings("error")
def test_features_look_backward_only_and_have_names(name):
    values, fixed = np.column_stack([X, np.ones(600), np.arange(600) % 2]), np.array([False, False, False, True])
    changed = values.copy()
    changed[300:] += 1
    before, after = (features_of(Windows.over([one], LOOKBACK, 0)[:], name, fixed) for one in (values, changed))
    np.testing.assert_array_equal(before[:300], after[:300])
    assert (before[300] != after[300]).any() and np.isfinite(before).all()
    assert len(set(feature_names(list("abcd"), name, fixed))) == before.shape[1]
