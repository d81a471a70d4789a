import json

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from sensaug import IMSDA, InputError, failure_study, load_model, save_model
from sensaug.augment.methods import OVERSAMPLERS
from sensaug.data.failures import failure_rows
from sensaug.data.simulated import simulated_fleet, simulated_line
from sensaug.report import answers, detection
from sensaug.selection.arms import CHEAP
from sensaug.selection.choice import RECOMMENDED, choose
from sensaug.selection.comparison import PLAIN
from sensaug.selection.search import alone

pytestmark = pytest.mark.filterwarnings("ignore::sensaug.DataWarning")
QUICK = {"models": "logistic", "learners": [], "methods": [], "features": "differences", "tune": False, "repeats": 1}


def line(rows=2000, failures=60):
    return simulated_line(0, rows, failures)["data"]["simulated line"]


def study(data, **parameters):
    return failure_study(**QUICK | {"data": data, "label": "failure", "group": "grade", "workers": 1} | parameters)


def fleet_study(**parameters):
    return failure_study(**QUICK | simulated_fleet(machines=5, rows=900) | {"workers": 1} | parameters)


def alarms_of(found):
    return detection.alarms_on_test(found, failure_rows(found.data, found.parameters.horizon))


@pytest.mark.parametrize("horizon", [None, 2])
def test_the_test_block_steers_nothing(horizon):
    data, other = line(), line()
    other.iloc[1600:, :10] = np.random.default_rng(0).normal(50, 9, (400, 10))
    other.loc[1600:, "failure"], other.loc[1700:, "grade"] = 1 * (np.arange(400) % 30 == 0), "new"
    settings = {"models": None, "learners": ["logistic", "boosting"], "methods": "imsda", "horizon": horizon}
    first, second = (study(one, **settings) for one in (data, other))
    assert first.recipe == second.recipe
    assert first.tested.predict(data, plain=True).equals(second.tested.predict(data, plain=True))
    assert (first.results["baseline"] != second.results["baseline"]).all()


def test_with_each_block_as_test_no_round_sees_its_own_and_no_score_collapses():
    data, other = line(), line()
    other.iloc[800:1200, :10] *= -3
    first, second = (study(one, test_blocks="each").comparison for one in (data, other))
    assert first.rounds[2].choices["score"].equals(second.rounds[2].choices["score"])
    assert not first.rounds[0].choices["score"].equals(second.rounds[0].choices["score"])
    assert first.rows.tolist() == list(range(2000))
    predicted = first.predicted(PLAIN)
    miscalibrated = predicted + 100 * (first.round_of_row == 1)[:, None]
    assert first.scores(miscalibrated).item() == pytest.approx(first.scores(predicted).item())


@pytest.mark.parametrize("method", OVERSAMPLERS)
def test_no_synthetic_row_descends_from_a_test_row(method):
    data = line()
    data.iloc[1600:, :10] += 1e6
    validation = study(data).comparison.rounds[-1].validation
    [recipe] = alone({method: OVERSAMPLERS[method]()}, 3.5, validation).values()
    X, y = recipe.fit_resample(validation.table, validation.y)
    assert y["failure"].sum() == round(4.5 * validation.y["failure"].sum()) and X.abs().max(axis=None) < 100


def test_one_failures_rows_stay_on_one_side():
    data = line()
    data.loc[1570:1610, "failure"] = 1
    assert study(data).comparison.rounds[-1].train.max() < 1570


@pytest.mark.parametrize(("lead", "chosen"), [(1.02, "none"), (1.2, "class_weights")])
def test_a_cheap_arm_must_clearly_beat_doing_nothing(lead, chosen):
    validation = study(line()).comparison.rounds[-1].validation
    arms = [("none", "plain", 1), ("class_weights", "cheap", lead)]
    scores = pd.DataFrame(
        {"model": "m", "arm": arm, "kind": kind, "target": "failure", "fold": fold, "score": factor * score}
        for arm, kind, factor in arms
        for fold, score in enumerate([0.4, 0.5, 0.6])
    )
    choices = choose(scores, validation, 0.05)
    assert set(choices["arm"][choices["role"].isin([CHEAP, RECOMMENDED])]) == {chosen}


def test_too_few_failures_is_unclear_with_the_count():
    data = line()
    data.loc[1600:, "failure"] = 1 * (np.arange(400) % 70 == 5)
    verdict = study(data).verdict
    assert verdict.word == "unclear" and "only 6 failures" in verdict.reason


@pytest.mark.parametrize("rows", [[100, 900, 1900], [100, 130, 900]])
def test_a_handful_of_failures_runs_with_the_defaults(rows):
    data = line().assign(failure=lambda table: table.index.isin(rows))
    found = study(data, methods=None, models=None, learners=None, features=None)
    assert json.loads(json.dumps(found.summary, allow_nan=False))["verdict"] == "unclear"


def test_failures_in_one_block_only_are_refused_with_the_reason():
    with pytest.raises(InputError, match="failures in at least two"):
        study(line().assign(failure=lambda table: table.index.isin([10, 50])))


def test_label_spellings_give_one_result():
    data = line()
    spellings = [(0, 1), (False, True), ("OK", "NOK")]
    results = [
        study(data.assign(failure=np.where(data["failure"], failed, normal))).results for normal, failed in spellings
    ]
    assert all(one.equals(results[0]) for one in results)


@pytest.mark.parametrize("leak", [lambda table: table["failure"], lambda table: table["failure"].cumsum()])
def test_a_column_that_gives_the_label_away_is_the_first_finding(leak):
    found = study(line().assign(lamp=leak), methods="smote")
    assert "'lamp' gives the label away" in found.findings["text"].iloc[0] and found.verdict.word != "helps"


@pytest.mark.parametrize("horizon", ["10min", 2])
def test_a_horizon_asks_for_the_rows_before_a_failure(horizon):
    data = line()
    comparison = study(data, horizon=horizon).comparison
    onsets = data.index[(data["failure"] == 1) & (data.index > 1601)]
    assert comparison.rows[comparison.failure >= 0].tolist() == sorted([*onsets - 2, *onsets - 1])
    assert not np.isin(comparison.rows, onsets).any()


def test_a_budget_of_false_alarms_is_kept_on_new_data():
    data, rates = line(30_000, 500), []
    for budget in (0.5, 8):
        found = study(data, false_alarms_per_day=budget, test_blocks="last", blocks=3)
        rates.append(detection.alarm_row(found, alarms_of(found))["False alarms per day"])
        assert 0.5 * budget < rates[-1] < 1.3 * budget


def test_a_budget_that_leaves_the_detector_silent_says_what_a_catch_would_cost():
    data = line().assign(failure=lambda table: np.roll(table["failure"], 7))
    found = study(data, false_alarms_per_day=0)
    assert "silent" in (said := detection.how_good_a_detector(found, alarms_of(found))) and "unusable" in said


def test_an_unclear_verdict_has_a_plan_even_if_the_detector_is_of_no_use():
    data = line(failures=25).assign(failure=lambda table: np.roll(table["failure"], 7))
    said = answers.what_next(study(data, test_blocks="last"))
    assert said.startswith("Do not") and "more test failure" in said


@pytest.mark.parametrize(
    "models",
    [
        {"models": None, "learners": None, "features": None},
        {"models": "boosting", "repeats": 2},
        {"models": KNeighborsClassifier()},
        {"models": make_pipeline(SMOTE(k_neighbors=2), LogisticRegression()), "methods": [SMOTE(), IMSDA()]},
    ],
    ids=["blend", "boosting", "neighbours", "pipeline"],
)
def test_a_saved_detector_raises_the_alarms_that_the_study_scored_on_any_assets(models, tmp_path):
    found = fleet_study(test=["pump 4", "pump 5"], **models)
    save_model(found.tested, tmp_path)
    [data], scored = simulated_fleet(machines=5, rows=900)["data"].values(), alarms_of(found)
    loaded = load_model(tmp_path, trust=["imblearn.over_sampling._smote.base.SMOTE", "collections.OrderedDict"])
    for assets in (["pump 5"], ["pump 4", "pump 5"]):
        new = data[data["machine"].isin(assets)]
        predicted = loaded.predict(new, plain=True).loc[new.sort_values(["machine", "time"]).index]
        wanted = scored[scored.index.isin(assets, level="asset")]
        np.testing.assert_allclose(predicted["chance"], wanted["chance"], atol=1e-6)
        np.testing.assert_array_equal(predicted["alarm"], wanted["alarm"])


def test_a_fleet_is_tested_on_whole_assets_with_results_per_asset_and_type():
    found = fleet_study(test_blocks="each")
    for one in found.comparison.rounds:
        assets = [set(found.data.index[rows].get_level_values("asset")) for rows in (one.train, one.rows)]
        assert len(assets[1]) == 1 and not assets[0] & assets[1]
    [log], alarms = simulated_fleet(machines=5, rows=900)["events"].values(), alarms_of(found)
    for what, column in [("asset", "machine"), ("type", "cause")]:
        assert detection.alarms_per(found, alarms, what)["Failures"].to_dict() == log[column].value_counts().to_dict()


def test_episodes_name_the_asset_and_the_sensors_and_follow_the_threshold():
    example = simulated_fleet()
    [data], [log], model = (
        example["data"].values(),
        example["events"].values(),
        fleet_study(**example, models="boosting").model,
    )
    episodes = model.episodes(data)
    met = episodes.merge(log, left_on="asset", right_on="machine").query("start <= time <= end")
    assert len(met) > len(log) / 2
    leading = met["sensors"].str.split(", ").str[0].groupby(met["cause"]).agg(lambda names: names.mode()[0])
    assert leading["bearing"] == "vibration" and leading["seal"] in ("pressure", "flow")
    assert len(model.episodes(data, threshold=0.01)) > len(episodes) > len(model.episodes(data, threshold=1)) == 0
    predicted = model.predict(data, threshold=0.3)
    assert predicted["alarm"].equals(predicted["chance"] >= 0.3)


def test_run_to_failure_histories_need_no_label_and_leads_are_not_capped():
    rng = np.random.default_rng(0)
    lives = [np.arange(-rng.integers(80, 140), 0) for _ in range(30)]
    data = pd.concat(
        pd.DataFrame({"engine": number, "wear": 5.0 * (left > -rng.integers(10, 20)) + rng.normal(size=len(left))})
        for number, left in enumerate(lives)
    )
    found = failure_study(
        **QUICK | {"features": "rows"}, data=data, asset="engine", run_to_failure=True, horizon=12, workers=1
    )
    leads, unit = detection.warning_leads(found, alarms_of(found))
    assert (len(leads), unit) == (6, "rows") and leads["lead"].max() > 12


def test_history_drops_out_on_rows_that_have_no_order():
    found = study(
        line().drop(columns="time").sample(frac=1, random_state=0), features=None, models=None, learners="logistic"
    )
    assert [member["model"] for member in found.recipe["members"]] == ["logistic/rows"]


def test_test_files_can_be_given():
    data = line()
    found = study(data[:1200], test=data[1500:])
    assert found.comparison.measured.index.get_level_values("time").tolist() == data["time"][1500:].tolist()
