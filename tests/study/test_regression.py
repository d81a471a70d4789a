import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sensaug import InputError, load_model, regression_study, save_model
from sensaug.augment.methods import METHODS
from sensaug.augment.recipe import NOTHING
from sensaug.data.simulated import wandering

QUICK = {"targets": "y", "models": "forest_simple", "tune": False, "repeats": 2, "workers": 1}


def recording(seed, rows=300, load=1.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(load * np.tanh(2 * wandering(rows, 2, rng, 0.8)), columns=["a", "b"])
    return table.assign(y=table["a"] + table["b"] + rng.normal(0, 0.3, rows))


def growing():
    return {"train": [recording(load, load=load) for load in (1, 2, 4)], "test": recording(9, 1000, load=8)}


PLANTED = {"models": "boosting", "tune": True, "methods": "magnitude_warp", "repeats": 1}


def study(**parameters):
    return regression_study(**QUICK | parameters)


@pytest.mark.parametrize("validation", [None, recording(7)], ids=["rotating", "given"])
def test_replacing_the_test_recordings_leaves_the_recipe_and_model_unchanged(validation):
    settings = {"train": growing()["train"], "validation": validation, "tune": True, "repeats": 1, "steps": 20}
    settings |= {"models": ["forest_simple", "network_simple"], "methods": ["magnitude_warp", "noise"]}
    first = study(**settings, test=recording(5, load=8))
    second = study(**settings, test=[recording(6, 200, 0.1).mask(lambda table: table > 0.09), recording(8) * -50])
    assert first.recipe == second.recipe and first.search.known == second.search.known
    assert first.model.predict(recording(3)).equals(second.model.predict(recording(3)))
    assert (first.results["baseline"] != second.results["baseline"]).all()


def test_the_paper_protocol_chooses_on_test_data_and_never_says_helps():
    far, near = (
        study(**growing() | {"test": test}, **PLANTED, protocol="paper") for test in (growing()["test"], recording(5))
    )
    assert far.recipe != near.recipe
    assert far.verdict.gain.low > 0 and far.verdict.word == "unclear" and "protocol: paper" in far.verdict.reason


def test_a_planted_gain_helps_and_the_summary_holds_it():
    summary = json.loads(json.dumps(study(**growing(), **PLANTED).summary, allow_nan=False))
    assert (summary["format"], summary["metric"], summary["verdict"]) == (1, "mse", "helps")
    [row] = summary["results"]
    assert (row["model"], row["target"], row["verdict"]) == ("boosting", "y", "helps")
    assert row["recommended"] < 0.8 * row["baseline"]


def test_no_helps_rests_on_a_column_that_gives_the_target_away():
    data = growing()
    leaky = {"train": [one.assign(power=3 * one["y"]) for one in data["train"]]}
    leaky |= {"test": data["test"].assign(power=3 * data["test"]["y"]), **PLANTED}
    found = study(**leaky)
    assert "'power'" in found.record.about.findings[0].text
    assert "helps" not in {found.verdict.word, *found.results["verdict"]}
    assert study(**leaky, trusted="power").verdict.word == "helps"


def test_beating_the_plain_model_is_not_enough_without_beating_the_mean():
    data = growing()
    data["test"]["y"] += 30
    found = study(**data, **PLANTED, min_gain=0)
    assert found.verdict.word != "helps"
    assert "predicting the mean" in found.judge.evidence(list(found.contests.values())).objections[0]


@pytest.mark.parametrize(
    ("parts", "said", "folds"),
    [
        ({"p": ["r0", "r1"], "q": "r2", "s": "r3"}, "held out r3 as test data. Choices were made in 2 rounds", 2),
        ({"p": "r*"}, "withheld whole training recordings", 3),
        ({"p": ["r0", "r1"], "q": ["r2", "r3"]}, "only approximates a new part", 3),
    ],
)
def test_validation_imitates_the_test(parts, said, folds):
    found = study(train={f"r{seed}": recording(seed) for seed in range(4)}, part=parts, methods="noise")
    assert said in found.split and len(found.fits.folds) == folds


def test_rotating_stretches_keep_a_gap_in_every_repeat():
    found = study(
        train={"r0": recording(0), "r1": recording(1, 600)}, test={"t": recording(2)}, part={"p": "r?"}, window=5
    )
    middle = found.fits.folds[1]
    assert middle.held_out == ((100, 200), (500, 700))
    assert middle.train == ((0, 86), (214, 300), (300, 486), (714, 900))


def test_one_recording_gives_up_its_last_block():
    found = study(train=recording(0, 500), methods="noise")
    assert "the last 20%" in found.split
    assert found.data.train[0].rows[-1] + 4 < found.data.test[0].rows[0] == 400


def test_validation_may_not_borrow_the_test_part():
    files = {role: {role: recording(seed)} for seed, role in enumerate(["train", "validation", "test"])}
    with pytest.raises(InputError, match="repeats the test part"):
        study(**files, part={"old": "train", "new": ["validation", "test"]})


def test_the_same_recording_under_train_and_test_is_refused(tmp_path):
    for name in ("first.csv", "second.csv"):
        recording(0).to_csv(tmp_path / name, index=False)
    with pytest.raises(InputError, match=r"(?s)first\.csv.*second\.csv|second\.csv.*first\.csv"):
        study(train=tmp_path / "first.csv", test=tmp_path / "second.csv")


def messy(seed):
    table = recording(seed).assign(grade=np.repeat([96, 82, 96], 100), tool=np.repeat(["drill", "mill"], 150))
    table = table.assign(stuck=2.5, empty=np.nan).set_axis(pd.date_range("2026-01-01", periods=300, freq="s"))
    table.iloc[[0, 50], 0], table.iloc[60, 1], table.iloc[70, 2] = np.nan, np.inf, np.nan
    return table


def test_messy_columns_run_through_every_method_and_model():
    axes = {"one": ["a", "y"], "two": "b"}
    found = study(train=messy(0), test=messy(1), axes=axes, models=["lstm", "boosting"], steps=20, repeats=1, folds=2)
    assert [single.ingredients[0].name for single in found.singles] == list(METHODS)
    assert np.isfinite(found.results[["baseline", "recommended"]]).all(axis=None) and found.record.warned == {}


def test_the_training_set_traces_each_row_and_keeps_levels():
    train = [messy(load).assign(a=lambda t, k=load: t["a"] * k, y=lambda t, k=load: t["y"] * k) for load in (1, 3, 9)]
    found = study(train=train, test=messy(2), methods="magnitude_warp", tune=True, window=[1, 0])
    rows = found.training_set()
    synthetic = rows[rows["origin_method"] == "magnitude_warp"]
    assert len(synthetic) == round(found.recipe["targets"]["y"]["ratio"] * 897) > 0
    assert set(rows["grade"]) == {82, 96} and set(rows["tool[-1]"]) == {"drill", "mill"} and set(rows["stuck"]) == {2.5}
    assert (rows.index == messy(0).index[rows["origin_row"]]).all()
    assert set(found.model.augment(messy(5))["origin_method"]) == {"real", "magnitude_warp"}


def test_a_plain_table_gets_the_row_wise_methods():
    found = study(train=recording(0).sample(frac=1, random_state=0), window=0)
    assert [single.ingredients[0].name for single in found.singles] == ["noise", "channel_gain", "mixup"]


def test_a_backward_window_ignores_the_future():
    model, data = study(train=recording(0), window=[4, 0], derive="a", methods="noise").model, recording(1)
    changed = pd.concat([data[:100], -data[100:]])
    assert model.predict(data)[:100].equals(model.predict(changed)[:100])


@pytest.mark.parametrize(
    "model", ["forest_simple", "network_simple", Ridge(), {"class": "sklearn.svm.SVR", "settings": {"C": "1e-1"}}]
)
def test_a_saved_model_predicts_what_the_study_scored(model, tmp_path):
    data = growing()
    found = study(**data, models=model, methods="magnitude_warp", steps=30)
    save_model(found.model, tmp_path)
    data["test"].drop(columns="y")[["b", "a"]].to_csv(tmp_path / "new.csv", index=False)
    (case, recipe), _ = found.contests["y"]
    for plain, arm in [(False, recipe), (True, NOTHING)]:
        predicted = load_model(tmp_path).predict(tmp_path / "new.csv", plain=plain)["y"]
        np.testing.assert_allclose(predicted, found.judge.predicted[case, arm].mean(axis=0), rtol=1e-5, atol=1e-6)


def test_predictions_come_back_in_the_order_given():
    model, data = study(train=messy(0), methods="noise").model, messy(1)
    shuffled = data.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(model.predict(shuffled), model.predict(data).loc[shuffled.index], check_freq=False)


def doubled(values):
    return 2 * values


def test_a_users_own_code_is_neither_cached_nor_loaded_unasked(tmp_path):
    model = make_pipeline(FunctionTransformer(doubled), Ridge())
    first, second = (study(train=recording(0), models=model, methods="noise") for _ in range(2))
    assert second.record.jobs_computed == first.record.jobs_computed > 0
    save_model(first.model, tmp_path)
    with pytest.raises(InputError, match="doubled, which could run code"):
        load_model(tmp_path)


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    save_model(study(train=recording(0), methods="noise").model, tmp_path)
    (tmp_path / "models/predictor_1.txt").write_text("tree")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path)
    (tmp_path / "models/model.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer sensaug"):
        load_model(tmp_path)


def test_steps_double_until_the_plain_network_levels_off(monkeypatch):
    monkeypatch.setattr("sensaug.study.regression_fits.FIRST_STEPS", 10)
    settings = {"train": recording(0, 600), "models": "network_simple", "methods": [], "repeats": 1, "folds": 2}
    assert 10 < study(**settings).recipe["steps"]["network_simple"] < 1000
    assert "had not finished learning" in study(**settings, steps=10).record.about.findings[-1].text


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"repets": 2}, "Did you mean 'repeats'"),
        ({"methods": "nois"}, "Did you mean 'noise'"),
        ({"models": "forrest_simple"}, "Did you mean 'forest_simple'"),
        ({"targets": "yy"}, "Did you mean 'y'"),
        ({"repeats": 0}, "`repeats`: should be greater than or equal to 1, not 0"),
        ({"methods": "mirror"}, "`axes`"),
        ({"models": "os.system"}, "not a scikit-learn estimator"),
        ({"models": "sklearn.svm.SVC"}, "not a scikit-learn regressor"),
        ({"train": recording(0, 20)}, "too few"),
        (
            {
                "train": pd.concat([recording(0).add_suffix(f"_{n}") for n in range(40)], axis=1),
                "targets": "y*",
                "repeats": 100,
                "tune": True,
            },
            "limit is 100,000",
        ),
    ],
)
def test_mistakes_stop_the_study_before_any_training(mistake, message, monkeypatch):
    monkeypatch.delattr("sensaug.study.runner.Runner._run")
    with pytest.raises(InputError, match=message):
        study(**{"train": recording(0)} | mistake)


def test_parameters_are_read_as_people_type_them():
    given = study(train=recording(0), min_gain="1e-3", tune="false", methods="noise", window="[4, 0]").parameters
    assert (given.min_gain, given.tune, given.methods, given.window) == (0.001, False, ["noise"], [4, 0])


def test_a_gain_from_switching_models_is_not_credited_to_synthetic_data():
    found = study(**growing(), **PLANTED | {"models": ["boosting", "forest_simple"]})
    judge, case, other = found.judge, ("boosting", "y"), ("forest_simple", "y")
    winner = (case, found.choices[case].recipe)
    assert judge.overall([(winner, (other, NOTHING))], found.choices).word == "helps"
    judge.predicted[case, found.choices[case].cheap] = judge.predicted[winner]
    assert "choice of model" in judge.overall([(winner, (other, NOTHING))], found.choices).reason


def test_a_late_copy_of_the_target_gives_it_away_too():
    found = study(train=recording(0).assign(echo=lambda table: table["y"].shift(2)), methods=[])
    assert "'echo' gives the target" in found.record.about.findings[0].text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[::5], "a row every 5 s"),
        (lambda table: table.reset_index(drop=True), "a time column"),
        (lambda table: table.assign(b=np.nan), "no values for b"),
    ],
)
def test_new_data_unlike_the_training_data_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        study(train=messy(0), derive="a", methods=[]).model.predict(change(messy(1)))


def test_text_levels_that_look_like_flags_or_numbers_keep_their_meaning():
    table = recording(0).assign(mode=np.resize(["true", "false", "7", "maybe"], 300))
    model = study(train=table.assign(y=5 * (np.arange(300) % 4)), methods=[], window=0, trusted="mode").model
    for rows in (np.arange(300) % 4 < 2, np.arange(300) % 4 == 2):
        pd.testing.assert_frame_equal(model.predict(table[rows]), model.predict(table)[rows])
