import json

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline as with_samplers
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit

from sensaug import InputError, MagnitudeWarp, Noise, load_model, regression_study, save_model
from sensaug.augment.methods import METHODS
from sensaug.data.simulated import wandering
from sensaug.selection.choice import CHEAP, WINNER
from sensaug.selection.comparison import AUGMENTED, PLAIN, Comparison

pytestmark = pytest.mark.filterwarnings("ignore::sensaug.DataWarning")
QUICK = {"targets": "y", "models": "forest_simple", "learners": [], "methods": [], "tune": False, "repeats": 1}
BLEND = {"models": None, "learners": ["boosting", "ridge"]}
PLANTED = {"models": "boosting", "tune": True, "methods": "magnitude_warp", "features": "window"}


def recording(seed, rows=300, load=1.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(load * np.tanh(2 * wandering(rows, 2, rng, 0.8)), columns=["a", "b"])
    return table.assign(y=table["a"] + table["b"] + rng.normal(0, 0.3, rows))


def growing():
    return {"train": [recording(load, load=load) for load in (1, 2, 4)], "test": recording(9, 1000, load=8)}


def late(seed, rows=600, lag=12):
    rng = np.random.default_rng(seed)
    force = rng.normal(size=rows + lag)
    return pd.DataFrame({"a": force[:rows], "b": rng.normal(size=rows), "y": force[lag:] + rng.normal(0, 0.5, rows)})


def study(**parameters):
    return regression_study(**QUICK | {"workers": 1} | parameters)


@pytest.fixture(scope="module")
def helped():
    return study(**growing(), **PLANTED)


@pytest.mark.parametrize("validation", [None, late(7)], ids=["rotating", "given"])
def test_replacing_the_test_data_changes_no_lag_weight_teacher_or_recipe(validation):
    settings = {"train": late(0), "validation": validation, "methods": ["taught", "noise"], "tune": True} | BLEND
    first = study(**settings, test=late(1))
    second = study(**settings, test=[late(2, 900, lag=30) * -50, late(3).mask(lambda table: table > 1)])
    assert first.recipe == second.recipe and first.recipe["lags"] == {"a": 12}
    one, other = (found.comparison.rounds[-1] for found in (first, second))
    # These hold the validation scores of the taught arms too, which any change in a teacher would move.
    assert one.choices["score"].equals(other.choices["score"])
    table = one.validation.table
    for key in one.ensembles:
        np.testing.assert_array_equal(one.ensembles[key].raw(table), other.ensembles[key].raw(table))
        np.testing.assert_array_equal(one.ensembles[key].band, other.ensembles[key].band)
    assert (first.results["baseline"] != second.results["baseline"]).all()


def test_with_each_block_as_test_no_round_sees_its_own():
    data, other = recording(0, 1000), recording(0, 1000)
    other[400:600] = recording(5, 200, load=9).to_numpy()
    first, second = (study(train=one, test_blocks="each", methods="noise").comparison for one in (data, other))
    assert first.rounds[2].choices["score"].equals(second.rounds[2].choices["score"])
    assert not first.rounds[0].choices["score"].equals(second.rounds[0].choices["score"])
    assert first.rows.tolist() == list(range(998))


def test_a_late_input_is_found_shifted_and_reported():
    found, unaligned = (study(train=late(0), test=late(1), align=align, **BLEND) for align in (True, False))
    assert found.quality.loc["y", "rmse"] < 0.56 and unaligned.quality.loc["y", "rmse"] > 1
    assert "a show 12 steps after" in found.findings["text"].iloc[0]
    assert found.model.predict(late(2))["y"].isna().tolist() == [False] * 586 + [True] * 14


def test_memory_is_chosen_where_the_target_trails_slowly():
    def heated(seed):
        table = recording(seed, 1500)
        return table.assign(y=table["a"].ewm(alpha=1 / 32, adjust=False).mean() + table["y"] / 100)

    found = study(train=heated(0), test=heated(1), models="ridge")
    assert found.recipe["models"][0]["model"] == "ridge/memory" and found.quality.loc["y", "r2"] > 0.95


def test_a_backward_window_keeps_everything_backward():
    train = late(0).assign(c=lambda table: table["y"].shift(-9) + late(4)["b"] / 2)
    found = study(train=train, window=[4, 0], derive="b", **BLEND)
    assert found.recipe["lags"] == {"c": -9}
    changed = pd.concat([train[:100], -train[100:]])
    assert found.model.predict(train)[:100]["y"].equals(found.model.predict(changed)[:100]["y"])


@pytest.mark.parametrize("delay", [8, "8s"])
def test_feedback_uses_no_measurement_before_it_has_come(delay):
    data = recording(0, 1500).assign(time=np.arange(1500))
    data["y"] += 5 * wandering(1500, 1, np.random.default_rng(1), 0.999)[:, 0]
    found, without = (study(train=data, models="ridge", feedback=given) for given in (delay, None))
    assert found.quality.loc["y", "rmse"] < 0.7 * without.quality.loc["y", "rmse"]
    changed = data.assign(y=data["y"].where(data.index < 500, data["y"] + 1))
    moved = (found.model.predict(changed)["y"] - found.model.predict(data)["y"]).abs() > 0
    assert moved.argmax() == 508
    with pytest.raises(InputError, match="earlier measurements of 'y'"):
        found.model.predict(data.drop(columns="y"))


def test_the_delivered_model_has_learnt_from_the_test_data_too():
    found = study(**growing(), models="boosting")
    new = recording(11, load=8)
    errors = [((model.predict(new)["y"] - new["y"]) ** 2).mean() for model in (found.model, found.tested)]
    assert errors[0] < errors[1] / 10


def test_the_band_holds_about_nine_in_ten_measurements():
    found, new = study(train=recording(0, 3000), models="ridge"), recording(1, 3000)
    band = found.model.predict(new, intervals=True).dropna()
    inside = new["y"][band.index].between(band["y_low"], band["y_high"]).mean()
    assert inside == pytest.approx(0.9, abs=0.03) and found.quality.loc["y", "band_coverage"] == pytest.approx(
        0.9, abs=0.04
    )


def test_the_paper_protocol_chooses_on_test_data_and_never_says_helps():
    heavy = growing()["test"]
    far, saturated = (
        study(**growing() | {"test": test}, **PLANTED, protocol="paper")
        for test in (heavy, heavy.assign(y=heavy["y"].clip(-4, 4)))
    )
    assert far.recipe != saturated.recipe
    assert far.verdict.gain.low > 0 and far.verdict.word == "unclear" and "protocol: paper" in far.verdict.reason


def test_a_planted_gain_helps_and_the_summary_holds_it(helped):
    summary = json.loads(json.dumps(helped.summary, allow_nan=False))
    assert (summary["format"], summary["metric"], summary["verdict"]) == (2, "mse", "helps")
    [row] = summary["results"]
    assert (row["model"], row["target"], row["verdict"]) == ("boosting", "y", "helps")
    assert row["recommended"] < 0.8 * row["baseline"] and summary["delivered"]["synthetic_data"]


def test_the_headline_scores_the_same_arm_whichever_wins_the_test(helped):
    levelling = growing()["test"].assign(y=lambda table: table["y"].clip(-6, 6))
    hurt = study(**growing() | {"test": levelling}, **PLANTED)
    assert (helped.verdict.word, hurt.verdict.word) == ("helps", "hurts")
    for found in (helped, hurt):
        assert found.quality.loc["y", "rmse"] ** 2 == pytest.approx(found.results["baseline"].item())
    assert helped.tested.predict(levelling).equals(hurt.tested.predict(levelling))


def test_the_saved_band_is_widened_where_the_test_found_it_too_narrow():
    test, new = (recording(seed, 2000) for seed in (1, 2))
    for seed, table in enumerate([test, new]):
        table["y"] += np.random.default_rng(seed + 10).normal(0, 0.6, len(table))
    found = study(train=recording(0, 2000), test=test, models="ridge")
    band = found.model.predict(new, intervals=True).dropna()
    assert found.quality.loc["y", "band_coverage"] < 0.7
    assert new["y"][band.index].between(band["y_low"], band["y_high"]).mean() == pytest.approx(0.9, abs=0.03)


def test_a_recipe_that_fails_the_test_hurts_and_predict_uses_the_plain_model():
    # Training suggests that the target keeps growing with the load, but in the test it levels off.
    test = recording(9, 1000, load=8).assign(y=lambda table: table["y"].clip(-6, 6))
    found = study(**growing() | {"test": test}, **PLANTED)
    assert found.verdict.word == "hurts" and found.recipe["targets"]["y"]["ingredients"]
    assert found.model.predict(test).equals(found.model.predict(test, plain=True))


def test_the_deviation_of_the_integral_can_be_the_metric():
    def one_way(table):
        return table.abs().assign(y=table["a"].abs() + table["b"].abs())

    data = {"train": list(map(one_way, growing()["train"])), "test": one_way(growing()["test"])}
    found = study(**data, **PLANTED, metric="dev", trusted=["a", "b"])
    predicted, measured = found.tested.predict(data["test"], plain=True)["y"].dropna(), data["test"]["y"][:-2]
    assert found.results["baseline"].item() == pytest.approx(100 * abs(predicted.sum() / measured.sum() - 1), rel=1e-4)
    assert (found.summary["metric"], found.verdict.word) == ("dev", "helps")


def test_no_helps_rests_on_a_column_that_gives_the_target_away():
    data = growing()
    leaky = {"train": [one.assign(power=3 * one["y"]) for one in data["train"]]}
    leaky |= {"test": data["test"].assign(power=3 * data["test"]["y"]), **PLANTED}
    found = study(**leaky)
    assert "'power'" in found.findings["text"].iloc[0]
    assert "helps" not in {found.verdict.word, *found.results["verdict"]}
    assert study(**leaky, trusted="power").verdict.word == "helps"


def test_a_model_that_does_not_beat_the_mean_is_unusable_and_gets_no_helps():
    data = growing()
    data["test"]["y"] += 12
    found = study(**data, **PLANTED, min_gain=0)
    assert found.verdict.word != "helps" and not found.quality.loc["y", "usable"]


def judged_with(helped, changes):
    last = helped.comparison.rounds[-1]
    changed = type(last)(**vars(last) | {"predicted": last.predicted | changes})
    return Comparison([changed], helped.data[["y"]], helped.findings).verdict


def test_no_gain_is_claimed_that_the_plain_model_matches(helped):
    verdict = judged_with(helped, {PLAIN: helped.comparison.rounds[-1].predicted[AUGMENTED]})
    assert verdict.word == "no_gain" and verdict.gain.estimate == 0


def test_a_gain_from_switching_models_is_not_credited_to_synthetic_data(helped):
    verdict = judged_with(helped, {(WINNER, CHEAP): helped.comparison.rounds[-1].predicted[AUGMENTED]})
    assert verdict.word == "unclear" and "choice of model" in verdict.reason


def test_a_rare_input_earns_no_false_gain():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"a": rng.normal(size=120_000), "pulse": (np.arange(120_000) % 60 == 7) * rng.uniform(1, 2, 120_000)}
    )
    table["y"] = table["a"] / 10 + 5 * table["pulse"] + rng.normal(0, 0.1, 120_000)
    found = study(train=table, models="boosting", methods="random_deletion", window=0, trusted="pulse", folds=2)
    assert found.verdict.word == "no_gain" and found.quality.loc["y", "rmse"] < 0.11


def messy(seed):
    table = recording(seed).assign(grade=np.repeat([96, 82, 96], 100), tool=np.repeat(["drill", "mill"], 150))
    table = table.assign(stuck=2.5, empty=np.nan).set_axis(pd.date_range("2026-01-01", periods=300, freq="s"))
    table.iloc[[0, 50], 0], table.iloc[60, 1], table.iloc[70, 2] = np.nan, np.inf, np.nan
    return table


def test_messy_columns_run_through_every_method_and_kind_of_model():
    settings = {"axes": {"one": ["a", "y"], "two": "b"}, "methods": [*METHODS, "taught"], "learners": "ridge"}
    found = study(train=messy(0), test=messy(1), models=["lstm", "forest_simple"], steps=20, folds=2, **settings)
    assert np.isfinite(found.results[["baseline", "recommended"]]).all(axis=None)


def test_a_target_on_every_tenth_row_runs_with_the_methods_that_suit_it():
    data = recording(0, 1500).assign(y=lambda table: table["y"].where(table.index % 10 == 0))
    found = study(train=data, methods=None, **BLEND)
    assert len(found.comparison.measured) == 30 and found.quality.loc["y", "r2"] > 0.8


def test_objects_stand_wherever_names_do():
    class Halved(MagnitudeWarp):
        pass

    models = [with_samplers(Noise(), Ridge()), {"mine": Ridge(alpha=3)}]
    methods = [Noise(strength=0.3), Halved(), {"class": "sensaug.TimeWarp", "settings": {"strength": "1e-1"}}]
    found = study(train=recording(0), models=models, methods=methods, cv=TimeSeriesSplit(2))
    assert found.results["model"].tolist() == ["Pipeline", "mine"]
    assert [len(held) for _, held in found.comparison.rounds[-1].validation.folds] == [77, 77]


def test_the_training_set_traces_each_row_and_lightgbm_accepts_it(helped):
    import lightgbm

    rows, recipe = helped.training_set(), helped.recipe["targets"]["y"]
    assert rows["origin_method"].value_counts()["magnitude_warp"] == recipe["ratio"] * 1900
    lightgbm.LGBMRegressor(n_estimators=1, verbose=-1).fit(rows.filter(regex="^[ab]"), rows["y"])
    new = recording(5).set_axis(range(1000, 1300))
    applied = helped.model.augment(new)
    assert (applied.index == new.index[applied["origin_row"]]).all()
    unlabelled = [helped.model.augment(new.drop(columns="y"), seed=seed) for seed in (1, 1, 2)]
    assert unlabelled[0].equals(unlabelled[1]) and not unlabelled[0].equals(unlabelled[2]) and "y" not in unlabelled[0]


def test_taught_rows_help_a_small_model_and_label_data_without_targets(tmp_path):
    def part(seed, together):
        rng = np.random.default_rng(seed)
        values = wandering(1200, 4, rng, 0.99 if together else 0.8)
        return pd.DataFrame(values).add_prefix("s").assign(y=values.sum(axis=1) + rng.normal(0, 0.2, 1200))

    found = study(train=part(0, True), test=part(1, False), models="boosting", learners="ridge", methods="taught")
    assert found.verdict.word == "helps"
    save_model(found.model, tmp_path)
    rows = load_model(tmp_path).augment(part(2, False).drop(columns="y"))
    assert set(rows["origin_method"]) == {"real", "taught"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("column", ["recording", "asset"])
def test_predict_gives_the_studys_own_test_predictions_for_any_subset(column, seed, tmp_path):
    rng = np.random.default_rng(seed)
    fleet = pd.concat(
        late(10 * seed + unit, int(rng.integers(150, 300))).assign(
            unit=f"u{unit}", time=lambda table: table.index * 2.0
        )
        for unit in range(7)
    )
    fleet = fleet.assign(
        tool=rng.choice(["430F", "304L", "7"], len(fleet)), b=fleet["b"].mask(rng.random(len(fleet)) < 0.05)
    )
    models = [BLEND, {"models": "network_simple", "steps": 20, "repeats": 2}, {"models": Ridge()}, {}][seed]
    found = study(train=fleet, test=["u3", "u4", "u5", "u6"], **{column: "unit"}, **models)
    save_model(found.tested, tmp_path)
    subset = rng.choice(["u3", "u4", "u5", "u6"], rng.integers(1, 4), replace=False)
    new = fleet[fleet["unit"].isin(subset)].drop(columns="y")
    (new.sort_values("time", kind="stable") if column == "asset" else new).to_csv(tmp_path / "new.csv", index=False)
    predicted = load_model(tmp_path).predict(tmp_path / "new.csv").dropna(subset="y")
    predicted = predicted.sort_values(column, kind="stable") if column in predicted else predicted
    wanted = found.comparison.measured.index.isin(subset, level=column)
    scored = found.comparison.predicted(AUGMENTED).mean(axis=0)[wanted, 0]
    np.testing.assert_allclose(predicted["y"], scored, rtol=1e-4, atol=1e-5)


def test_predictions_come_back_in_the_order_given():
    model, data = study(train=messy(0)).model, messy(1)
    shuffled = data.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(model.predict(shuffled), model.predict(data).loc[shuffled.index], check_freq=False)


def test_doubtful_rows_are_marked_and_counted():
    model, data = study(train=messy(0), window=[5, 0]).model, messy(1)
    assert "note" not in model.predict(data)
    data.iloc[10, 0], data.iloc[20, 4] = 50, "saw"
    with pytest.warns(UserWarning, match=r"marked under `note`.*\(1 row\)"):
        notes = model.predict(data)["note"]
    assert notes[notes != ""].tolist() == ["a is far outside the training range", "tool is an unknown level"]
    assert set(model.predict(data[:4])["note"]) == {"too little history"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[::5], "a row every 5 s"),
        (lambda table: table.reset_index(drop=True), "time column"),
        (lambda table: table.assign(b=np.nan), "no values for 'b'"),
    ],
)
def test_new_data_unlike_the_training_data_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        study(train=messy(0), derive="a").model.predict(change(messy(1)))


def test_steps_double_until_the_plain_network_levels_off(monkeypatch):
    from sensaug.models.regressors import REGRESSORS

    monkeypatch.setattr(REGRESSORS["network_simple"], "steps", 10)
    found = study(train=recording(0, 600), models="network_simple", features="window", folds=2)
    assert 10 < found.recipe["targets"]["y"]["members"][0]["steps"] < 1000


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"repets": 2}, "Did you mean 'repeats'"),
        ({"methods": "nois"}, "Did you mean 'noise'"),
        ({"models": "forrest_simple"}, "Did you mean 'forest_simple'"),
        ({"features": "memroy"}, "Did you mean 'memory'"),
        ({"targets": "yy"}, "Did you mean 'y'"),
        ({"repeats": 0}, "`repeats`: should be greater than or equal to 1, not 0"),
        ({"methods": "mirror"}, "`axes`"),
        ({"methods": Ridge()}, "`fit_resample`"),
        ({"models": "os.system"}, "not a scikit-learn estimator"),
        ({"models": "sklearn.svm.SVC"}, "not a scikit-learn regressor"),
        ({"models": None}, "no blend"),
        ({"cv": "kfold"}, "`cv`"),
        ({"feedback": "20min"}, "needs a time column"),
        ({"train": recording(0, 20)}, "too few"),
        ({"train": [recording(0), recording(0).round(2)]}, "train_1.*train_2|train_2.*train_1"),
        (
            {
                "train": pd.concat([recording(n).add_suffix(f"_{n}") for n in range(40)], axis=1),
                "targets": "y*",
                "repeats": 100,
                "methods": None,
                "tune": True,
            },
            "limit is 100,000",
        ),
    ],
)
def test_mistakes_stop_the_study_before_any_training(mistake, message, monkeypatch):
    monkeypatch.delattr("sensaug.selection.jobs._finished")
    with pytest.raises(InputError, match=message):
        study(**{"train": recording(0)} | mistake)


def test_parameters_are_read_as_people_type_them():
    given = study(train=recording(0), min_gain="1e-3", tune="false", methods="noise", window="[4, 0]").parameters
    assert (given.min_gain, given.tune, given.methods, given.window) == (0.001, False, ["noise"], [4, 0])
