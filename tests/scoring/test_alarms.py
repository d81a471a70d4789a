import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from sensaug.scoring.alarms import alarm_curve, alarm_scores, episodes, lead_times

NAN = np.nan


def on_assets(values, assets, **levels):
    index = pd.DataFrame({"asset": list(assets), **levels})
    return pd.Series(values, pd.MultiIndex.from_frame(index))


def test_scores_by_row_are_scikit_learns():
    rng = np.random.default_rng(0)
    failed, alarm = rng.random((2, 500)) < 0.2
    found = alarm_scores(np.where(failed, np.arange(500), -1), alarm)
    for name in ("f1", "precision", "recall", "accuracy"):
        assert found[name] == pytest.approx(getattr(metrics, f"{name}_score")(failed, alarm))


def test_a_lasting_alarm_or_failure_counts_once():
    found = alarm_scores([-1, -1, -1, 0, 0, -1, -1, 1], [1, 1, 0, 1, 1, 1, 0, 0])
    assert (found["caught"], found["false_alarms"], found["normal_time_in_alarm"]) == (1, 1, 0.6)


@pytest.mark.parametrize("seed", range(10))
def test_only_an_alarm_that_meets_no_failure_is_false(seed):
    rng = np.random.default_rng(seed)
    on, failed = rng.random((2, 200)) < [[0.6], [seed / 40]]
    episode = np.cumsum(np.diff(on.astype(int), prepend=0) == 1)
    expected = len(set(episode[on]) - set(episode[on & failed]))
    assert alarm_scores(np.where(failed, 0, -1), on)["false_alarms"] == expected


def test_an_alarm_on_the_next_asset_is_another_one():
    assert alarm_scores([-1] * 4, on_assets([True] * 4, "aabb"))["false_alarms"] == 2


def test_the_curve_agrees_with_the_scores_at_every_threshold():
    rng = np.random.default_rng(0)
    failure = np.where(np.arange(600) % 50 < 3, np.arange(600) // 50, -1)
    chance = on_assets(rng.random(600).round(2), np.arange(600) // 70)
    curve = alarm_curve(failure, chance, step_seconds=144)
    assert curve["share_caught"].iloc[-1] == 1
    for row in curve.itertuples():
        found = alarm_scores(failure, chance >= row.threshold)
        assert (row.caught, row.false_alarms) == (found["caught"], found["false_alarms"])
        assert row.false_alarms_per_day == pytest.approx(row.false_alarms)
        assert row.normal_time_in_alarm == pytest.approx(found["normal_time_in_alarm"])
    np.testing.assert_allclose(alarm_curve(failure, chance)["false_alarms_per_1000_rows"], curve["false_alarms"] / 0.6)
    assert alarm_curve([-1, -1], [0.1, 0.2]).empty


def test_episodes_end_with_their_asset_and_carry_times_or_else_rows():
    values, times = [0.1, 0.6, 0.9, 0.8, 0.2, 0.7], pd.date_range("2024-01-01", periods=6, freq="h")
    chance = on_assets(values, "aaabbb", row=range(10, 16), time=times)
    found = episodes(pd.DataFrame({"chance": chance, "alarm": chance >= 0.5}))
    assert found.to_dict("list") == {
        "asset": ["a", "b", "b"],
        "start": list(times[[1, 3, 5]]),
        "end": list(times[[2, 3, 5]]),
        "rows": [2, 1, 1],
        "peak_chance": [0.9, 0.8, 0.7],
        "peak_row": [2, 3, 5],
    }
    chance = on_assets(values, "aaaaaa", recording=list("xxxyyy"), row=range(10, 16), time=NAN)
    found = episodes(pd.DataFrame({"chance": chance, "alarm": chance >= 0.5}))
    assert (found["start"].tolist(), found["recording"].tolist()) == ([11, 13, 15], ["x", "y", "y"])
    silent = episodes(pd.DataFrame({"chance": chance, "alarm": False}))
    assert silent.empty
    assert list(silent) == list(found)


@pytest.mark.parametrize(
    ("alarm", "expected"),
    [
        ([0, 1, 1, 1, 1, 0, 0, 0, 0, 0], [4, NAN]),  # begins before the horizon
        ([1, 1, 0, 0, 1, 0, 0, 0, 0, 0], [1, NAN]),  # the earlier alarm ended
        ([1, 1, 1, 0, 0, 0, 0, 0, 0, 1], [NAN, 0]),  # only on the onset
        ([1, 1, 1, 1, 1, 1, 1, 1, 1, 1], [5, 3]),  # not from before the previous failure
    ],
)
def test_lead_time_counts_from_the_start_of_the_alarm_that_reaches_the_failure(alarm, expected):
    failure, lead = [-1, -1, -1, 0, 0, -1, -1, 1, 1, -1], [5, 4, 3, 2, 1, 0, 3, 2, 1, 0]
    found = lead_times(failure, alarm, lead)
    np.testing.assert_array_equal(found["lead"], expected)
    np.testing.assert_array_equal(found["warned"], ~np.isnan(expected))


def test_a_late_alarm_has_a_negative_lead_and_another_assets_alarm_gives_none():
    alarm = on_assets([False, False, True, True, True, True], "aaabcc")
    found = lead_times([-1, 0, 0, -1, -1, 1], alarm, [1, 0, -1, 2, 1, 0])
    assert (found["asset"].tolist(), found["lead"].tolist()) == (["a", "c"], [-1, 1])
