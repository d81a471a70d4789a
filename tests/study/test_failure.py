import json

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from sensaug import InputError, failure_study, load_model, save_model
from sensaug.augment.oversampling import OVERSAMPLERS, added_rows
from sensaug.augment.recipe import Recipe, Step
from sensaug.data.simulated import simulated_line
from sensaug.study import failure_jobs

QUICK = {"label": "failure", "models": "logistic", "tune": False, "repeats": 1, "workers": 1, "methods": "imsda"}


def line(rows=2000, failures=60):
    return simulated_line(0, rows, failures)["data"]["simulated line"]


def study(data, **parameters):
    return failure_study(**QUICK | {"data": data, "group": "grade"} | parameters)


@pytest.mark.parametrize("horizon", [None, 2])
def test_the_test_block_steers_nothing(horizon):
    data, other = line(), line()
    other.iloc[1600:, :10] = np.random.default_rng(0).normal(50, 9, (400, 10))
    other.loc[1600:, "failure"], other.loc[1700:, "grade"] = 1 * (np.arange(400) % 30 == 0), "new"
    first, second = (
        study(one, models=["logistic", "forest"], horizon=horizon, features="differences") for one in (data, other)
    )
    assert first.recipe == second.recipe
    assert first.model.predict(data).equals(second.model.predict(data))
    assert (first.results["baseline"] != second.results["baseline"]).all()


def test_with_each_block_as_test_no_round_sees_its_own():
    data, other = line(), line()
    other.iloc[800:1200, :10] *= -3
    first, second = (study(one, test_blocks="each") for one in (data, other))
    assert first.rounds[2].search.known == second.rounds[2].search.known
    assert first.rounds[0].search.known != second.rounds[0].search.known
    assert first.test_rows["row"].tolist() == list(range(2000))


@pytest.mark.parametrize("method", ["copies", *OVERSAMPLERS])
def test_no_synthetic_row_descends_from_a_test_row(method):
    data = line().assign(
        stuck=1.5, code=np.arange(2000) // 250 % 3 * 7, valve=lambda t: t["sensor_1"].mask(t["failure"] == 1, 4)
    )
    data.iloc[800:1200, :10] += 1e6
    middle = study(data, test_blocks="each", methods=[], features="rows").rounds[2]
    encoder, rows, positions = failure_jobs.training_rows(middle.template, middle.train)
    [(name, new, source)] = added_rows(rows, Recipe.of(Step(method), ratio=3.5), 0)
    assert name == method and len(new) == round(3.5 * rows.failed.sum()) and rows.failed[source].all()
    assert not ((positions >= 792) & (positions < 1208)).any()
    assert np.abs(new).max() < 100
    order = np.argsort(rows.fixed, kind="stable")
    table = pd.DataFrame(new, columns=np.array(encoder.names)[order])
    assert set(table["code"]) <= {0, 7, 14} and set(table["stuck"]) == {1.5} and set(table["valve"]) == {4}
    assert set(table["grade=heavy"] + table["grade=light"]) == {1}


def test_one_failures_rows_stay_on_one_side():
    data = line()
    data.loc[1570:1610, "failure"] = 1
    assert study(data).training_set()["origin_row"].max() < 1570


def test_too_few_failures_is_unclear_with_the_count():
    data = line()
    data.loc[1600:, "failure"] = 1 * (np.arange(400) % 70 == 5)
    verdict = study(data).verdict
    assert verdict.word == "unclear" and "only 6 failures" in verdict.reason


@pytest.mark.parametrize("rows", [[100, 900, 1900], [100, 130, 900], [100, 500, 900, 1300]])
def test_blocks_and_groups_without_failures_are_named(rows):
    data = line().assign(failure=lambda table: table.index.isin(rows))
    found = study(data, methods=list(OVERSAMPLERS), models=["logistic", "forest", "boosting"], features="differences")
    said = " ".join(finding.text for finding in found.record.about.findings)
    assert "where 3 rows are needed: heavy" in said and ("left out block" in said) == (len(rows) == 3)
    assert json.loads(json.dumps(found.summary, allow_nan=False))["verdict"] == "unclear"


def test_failures_in_one_block_only_are_refused_with_the_reason():
    with pytest.raises(InputError, match="failures in at least two"):
        study(line().assign(failure=lambda table: table.index.isin([10, 50])))


def test_label_spellings_give_one_result():
    data, results = line(), []
    for normal, failed in [(0, 1), (-1, 1), (False, True), ("OK", "NOK")]:
        found = study(data.assign(failure=np.where(data["failure"], failed, normal)), features="rows")
        assert found.stream.failure_value.lower() == str(failed).lower()
        results.append(found.results)
    assert all(one.equals(results[0]) for one in results)


def test_a_continuous_label_points_to_the_regression_study():
    with pytest.raises(InputError, match="regression_study"):
        study(line(), label="sensor_1")


def test_a_column_that_gives_the_label_away_is_the_first_finding():
    found = study(line().assign(alarm_lamp=lambda table: table["failure"]))
    assert "'alarm_lamp'" in found.record.about.findings[0].text and found.verdict.word != "helps"


@pytest.mark.parametrize("horizon", ["10min", 2])
def test_a_horizon_asks_for_the_rows_before_a_failure(horizon):
    data = line()
    found = study(data, horizon=horizon)
    onsets = data.index[(data["failure"] == 1) & (data.index > 1601)]
    rows = found.test_rows
    assert rows["row"][rows["failure"] >= 0].tolist() == sorted([*onsets - 2, *onsets - 1])
    assert not rows["row"].isin(onsets).any()
    assert found.measures(found.clock)["lead"] in (300, 450, 600)


def test_a_budget_of_false_alarms_sets_the_threshold():
    strict, loose = (study(line(), false_alarms_per_day=budget).summary for budget in (0.5, 20))
    assert strict["recipe"]["threshold"] > loose["recipe"]["threshold"]
    assert strict["chosen"]["false_alarm_rate"] < 3 and 10 < loose["chosen"]["false_alarm_rate"] < 35


@pytest.mark.parametrize("model", ["logistic", "boosting", KNeighborsClassifier()])
def test_a_saved_detector_raises_the_alarms_that_the_study_scored(model, tmp_path):
    data = line().assign(grade=lambda table: table["grade"].map({"heavy": 96, "light": 82}))
    found = study(data, models=model, repeats=2)
    save_model(found.model, tmp_path)
    data[1600:].drop(columns="failure").to_csv(tmp_path / "new.csv", index=False)
    loaded = load_model(tmp_path)
    predicted = loaded.predict(tmp_path / "new.csv")
    np.testing.assert_allclose(predicted["chance"], found.winner["recommended"].chances.mean(axis=0), atol=1e-6)
    np.testing.assert_array_equal(predicted["alarm"], found.winner["recommended"].alarm)
    assert (loaded.augment(data)["origin_method"] == "real").sum() >= 1990


def test_a_flickering_label_is_one_failure():
    data = line().astype({"failure": float})
    data.loc[1600:, "failure"] = 0
    data.loc[1700:1799, "failure"] = np.resize([1, 0, 1, np.nan], 100)
    assert "only 1 failure," in study(data).verdict.reason


def test_a_counter_of_failures_gives_them_away():
    found = study(line().assign(total=lambda table: table["failure"].cumsum()))
    assert "'total' gives the label away" in found.record.about.findings[0].text
