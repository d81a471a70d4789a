import numpy as np
import pandas as pd
import pytest

from sensaug.data.options import StreamOptions
from sensaug.data.streams import load_stream
from sensaug.messages import InputError


def load(data, **options):
    return load_stream(StreamOptions(data=data, **({} if "events" in options else {"label": "y"}) | options))


def saved(table, name="line.csv", **how):
    table.to_csv(name, index=False, **how)
    return name


def failures(stream):
    return np.flatnonzero(stream.failed).tolist()


@pytest.mark.parametrize(("normal", "failure"), [(0, 1), (1, -1), (False, True), ("OK", "NOK"), (0.0, 1.0)])
def test_the_rarer_label_is_the_failure(normal, failure, line):
    stream = load(saved(line.assign(y=line["y"].map({0: normal, 1: failure}))))
    assert failures(stream) == [10, 25, 26]
    assert f"is {stream.failure_value} on 3 of 40" in stream.about.findings[0].text
    assert load("line.csv", failure=normal).failed.sum() == 37


@pytest.mark.parametrize(
    ("labels", "message"),
    [(np.linspace(0, 1, 40), "regression_study"), (0, "holds '0'"), (["a", "a", "b", "c"] * 10, "Set `failure`")],
)
def test_unusable_labels(labels, message, line):
    with pytest.raises(InputError, match=message):
        load(line.assign(y=labels))


@pytest.mark.parametrize("length", ["20min", 2])
def test_empty_labels_and_downtime_are_not_known(length, line):
    stream = load(line.assign(y=line["y"].mask(line.index == 3)), ignore_after=length)
    assert np.flatnonzero(~stream.known).tolist() == [3, 11, 12, 27, 28]


def test_the_group_is_not_an_input(line):
    stream = load(line.assign(grade=[84.0] * 39 + [np.nan]), group="Grade")
    assert list(stream.table) == ["speed"]
    assert (stream.group_column, set(stream.group)) == ("grade", {"84", "(none)"})


@pytest.mark.parametrize(
    "spelling",
    [
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d-%b-%Y %H:%M",
        "%Y/%m/%d %H:%M",
        "'%Y-%m-%dT%H:%M'",
    ],
)
def test_spellings_of_dates(spelling, line):
    assert load(saved(line, date_format=spelling)).table.index.tolist() == line["time"].tolist()


def test_day_and_month_are_never_guessed(line):
    saved(line[:12], date_format="%d/%m/%Y %H:%M")
    with pytest.raises(InputError, match=r"'12/03/2024 22:00'.*`date_format`"):
        load("line.csv")
    for date_format, month in [("day_first", 3), ("month_first", 12), ("%d/%m/%Y %H:%M", 3)]:
        assert load("line.csv", date_format=date_format).table.index[0].month == month


def test_dates_with_day_and_month_swapped_in_part(line):
    days = pd.date_range("2024-07-20", periods=40)
    line["time"] = [day.strftime("%Y-%d-%m" if day.day <= 12 else "%Y-%m-%d") for day in days]
    with pytest.raises(InputError, match="`order: file`"):
        load(line)
    stream = load(line, order="file")
    assert (failures(stream), stream.seconds) == ([10, 25, 26], None)


def test_date_and_clock_in_two_columns_or_a_clock_alone(line):
    split = line.assign(Date=line["time"].dt.date, time=line["time"].dt.time)
    assert load(saved(split)).table.index.tolist() == line["time"].tolist()
    assert load(saved(split.drop(columns="Date"))).seconds.tolist() == list(range(0, 24_000, 600))


def test_large_numbers_need_a_time_unit(line):
    line["time"] = 1.7e12 + 250 * np.arange(40)
    with pytest.raises(InputError, match="`time_unit`"):
        load(line)
    assert load(line, time_unit="ms").step_seconds == 0.25


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"])
def test_a_clock_change_leaves_the_order_alone(spelling, line):
    line["time"] = pd.date_range("2024-10-27", periods=40, freq="10min", tz="Europe/Berlin")
    stream = load(saved(line, date_format=spelling), timezone="Europe/Berlin")
    assert stream.seconds.tolist() == list(range(0, 24_000, 600))
    assert stream.rows.tolist() == list(range(40))


def test_unsorted_repeated_and_missing_times(line):
    stream = load(line.iloc[[1, 0, 2, 2, *range(3, 15), *range(20, 40)]])
    assert stream.table["speed"].is_monotonic_increasing
    assert stream.starts.tolist() == [0, 16]
    texts = " ".join(finding.text for finding in stream.about.findings)
    assert all(words in texts for words in ["sorted by time", "gaps in time", "repeat a time"])
    assert load(line.drop(range(15, 20)), max_gap="1h").starts.tolist() == [0]


def test_files_are_joined_in_time_order(line):
    stream = load([saved(line[20:], "a.csv"), saved(line[:20], "b.csv")])
    assert (failures(stream), stream.starts.tolist()) == ([10, 25, 26], [0])
    with pytest.raises(InputError, match="overlap in time"):
        load([saved(line, "c.csv"), "a.csv"])
    assert load(["c.csv", "a.csv"], order="file").starts.tolist() == [0, 40]


@pytest.mark.parametrize(("how", "speeds"), [("last", [0, 3, 6]), ("mean", [0, 2, 5])])
def test_resampling_looks_backward_and_keeps_failures(how, speeds, line):
    stream = load(line, resample="30min", resample_by=how)
    assert stream.table["speed"].tolist()[:3] == speeds
    assert (failures(stream), stream.step_seconds) == ([4, 9], 1800)


def test_later_rows_never_change_earlier_ones(line):
    changed = line.assign(speed=line["speed"].where(line.index <= 20, -99))
    first, second = (load(data, resample="20min", resample_by="mean", derive="speed") for data in (line, changed))
    until = line["time"][20]
    pd.testing.assert_frame_equal(first.table[:until], second.table[:until])


def test_long_format_with_mixed_rates_and_a_failure_log(line):
    fast = pd.DataFrame({"tag": "speed", "time": line["time"], "value": line["speed"]})
    slow = pd.DataFrame({"tag": "heat", "time": line["time"][::4], "value": [*range(9), "Bad"]})
    log = pd.DataFrame({"stopped": ["2024-03-12 23:44", "2020-01-01 00:00"], "cause": "tear"})
    stream = load(
        saved(pd.concat([fast, slow])),
        tag="tag",
        value="value",
        resample="10min",
        events=saved(log, "log.csv"),
        event_time="stopped",
    )
    assert stream.table["heat"].tolist()[:6] == [0, 0, 0, 0, 1, 1]
    assert stream.table["speed"].tolist() == line["speed"].tolist()
    assert failures(stream) == [10]
    assert any("1 of 2 in log.csv" in finding.text for finding in stream.about.findings)


def test_a_label_logged_on_change_holds_until_the_next_change(line):
    readings = pd.DataFrame({"tag": "speed", "time": line["time"], "value": line["speed"]})
    changes = pd.DataFrame({"tag": "y", "time": line["time"], "value": line["y"]})[line["y"].diff() != 0]
    stream = load(pd.concat([readings, changes]), tag="tag", value="value")
    assert failures(stream) == [10, 25, 26]
    assert stream.known.all()


def test_events_in_another_zone_need_a_timezone(line):
    stream, log = line.drop(columns="y"), pd.DataFrame({"time": ["2024-03-12T22:40:00Z"]})
    with pytest.raises(InputError, match="`timezone`"):
        load(stream, events=log)
    assert failures(load(stream, events=log, timezone="Europe/Berlin")) == [10]
