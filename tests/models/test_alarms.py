import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from sensaug.messages import InputError
from sensaug.models.alarms import Alarm, backward_median
from sensaug.scoring.alarms import alarm_scores

DAY = 100  # rows


def stream(length, signal=2.0, rows=4000, seed=0):
    """Noisy scores, with a failure of `length` rows in every 200."""
    failure = np.where(np.arange(rows) % 200 >= 200 - length, np.arange(rows) // 200, -1)
    odds = np.random.default_rng(seed).normal(size=rows) + signal * (failure >= 0) - 3
    return pd.Series(expit(odds)), failure


def budgeted(per_day):
    return Alarm(per_day, step_seconds=86_400 / DAY)


def test_calibration_is_logistic_regression_on_the_log_odds():
    scores, failure = stream(1)
    alarm = Alarm().fit(scores, failure)
    odds = logit(1e-4 + (1 - 2e-4) * scores.to_numpy())[:, None]
    expected = LogisticRegression(C=1e9, tol=1e-10).fit(odds, failure >= 0).predict_proba(odds)[:, 1]
    np.testing.assert_allclose(alarm.predict(scores)["chance"], expected, atol=1e-3)


def test_the_threshold_gives_the_best_f1():
    scores, failure = stream(1, signal=3, rows=1000)
    scores = scores.round(2)
    best = max(f1_score(failure >= 0, scores >= level) for level in set(scores))
    assert f1_score(failure >= 0, Alarm().fit(scores, failure).predict(scores)["alarm"]) == pytest.approx(best)


def test_persistence_is_chosen_for_lasting_failures_only():
    assert Alarm().fit(*stream(1, signal=3)).persistence_ == 1
    assert Alarm().fit(*stream(1, signal=0)).persistence_ == 1
    assert Alarm().fit(*stream(30, signal=12)).persistence_ == 1
    alarm = Alarm().fit(*stream(30))
    assert alarm.persistence_ > 1
    scores, failure = stream(30, seed=1)
    found = alarm.predict(scores)
    assert (found["alarm"] == (found["chance"] >= alarm.threshold_)).all()
    as_sensitive = scores >= scores[failure >= 0].quantile(1 - found["alarm"][failure >= 0].mean())
    assert (
        alarm_scores(failure, found["alarm"])["false_alarms"] < alarm_scores(failure, as_sensitive)["false_alarms"] / 5
    )
    assert alarm.predict(scores, threshold=0)["alarm"].all()


def test_the_median_looks_neither_forward_nor_into_another_run():
    values = pd.Series(np.random.default_rng(0).random(30), pd.Index([0] * 12 + [1] * 18, name="run"))
    whole = backward_median(values, 5)
    pd.testing.assert_series_equal(backward_median(values.iloc[12:25], 5), whole.iloc[12:25])
    assert whole.iloc[20] == values.iloc[16:21].median()


@pytest.mark.parametrize("length", [1, 30])
def test_the_budget_is_kept_on_validation_data_and_on_average_on_new_data(length):
    counts = []
    for seed in range(20):
        scores, failure = stream(length, seed=seed)
        alarm = budgeted(0.5).fit(scores, failure)
        assert alarm_scores(failure, alarm.predict(scores)["alarm"])["false_alarms"] <= 20
        counts.append(alarm_scores(failure, alarm.predict(stream(length, seed=100 + seed)[0])["alarm"])["false_alarms"])
    assert 10 < np.mean(counts) <= 20


def test_a_huge_budget_is_not_one_endless_alarm():
    scores, failure = stream(1)
    assert budgeted(1e6).fit(scores, failure).predict(scores)["alarm"].mean() < 0.8


def test_a_budget_that_silences_the_detector_says_what_the_first_catch_costs():
    scores, failure = stream(1, signal=6)
    scores[[50, 450, 850, 1250]] = 1.0
    alarm = budgeted(0.01).fit(scores, failure)
    assert alarm.silent_
    assert not alarm.predict(scores)["alarm"].any()
    assert alarm.first_catch_per_day_ == pytest.approx(4 / 40)
    assert not budgeted(0.2).fit(scores, failure).silent_


def test_bad_input_is_named():
    with pytest.raises(InputError, match="time column"):
        Alarm(1).fit(*stream(1))
    with pytest.raises(InputError, match="with and without"):
        Alarm().fit(*stream(0))
