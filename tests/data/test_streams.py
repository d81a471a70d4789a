import numpy as np
import pandas as pd
import pytest

from sensaug.data.about import about
from sensaug.data.index import run_starts
from sensaug.data.streams import read_stream
from sensaug.messages import InputError


def load(data, **options):
    return read_stream(data, **({} if {"events", "run_to_failure"} & set(options) else {"label": "y"}) | options)


def saved(table, name="line.csv", **how):
    table.to_csv(name, index=False, **how)
    return name


def failures(stream):
    return np.flatnonzero(stream.iloc[:, -1] > 0).tolist()


def unknown(stream):
    return np.flatnonzero(stream.iloc[:, -1].isna()).tolist()


def times(stream):
    return stream.index.get_level_values("time").tolist()


def starts(stream):
    return run_starts(stream).tolist()


def said(stream):
    return " ".join(finding.text for finding in about(stream).findings)


def long(table, *keys):
    return table.melt(["time", *keys], var_name="tag").sort_values("time", kind="stable")


LONG = {"tag": "tag", "value": "value"}


@pytest.mark.parametrize(("normal", "failure"), [(0, 1), (1, -1), (False, True), ("OK", "NOK"), (0.0, 1.0)])
def test_the_rarer_label_is_the_failure(normal, failure, line):
    stream = load(saved(line.assign(y=line["y"].map({0: normal, 1: failure}))))
    assert failures(stream) == [10, 25, 26]
    assert f"is {about(stream).schema.failure_types[0]} on 3 of 40" in said(stream)
    assert len(failures(load("line.csv", failure=normal))) == 37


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
    assert unknown(stream) == [3, 11, 12, 27, 28]


def test_the_group_is_a_category(line):
    stream = load(line.assign(grade=[84.0] * 39 + [np.nan]), group="Grade")
    assert list(stream) == ["speed", "grade", "y"]
    assert (about(stream).schema.group, list(stream["grade"].cat.categories)) == ("grade", ["84"])


@pytest.mark.parametrize(
    "spelling",
    [
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d-%b-%Y %H:%M",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M:%S,000",
        "%d.%m.%Y-%H:%M:%S",
        "%B %d, %Y %I:%M %p",
        "%a %d/%m/%Y %H:%M",
        "'%Y-%m-%dT%H:%M'",
    ],
)
def test_spellings_of_dates(spelling, line):
    assert times(load(saved(line, date_format=spelling))) == line["time"].tolist()


def test_day_and_month_are_never_guessed(line):
    saved(line[:12], date_format="%d/%m/%Y %H:%M")
    with pytest.raises(InputError, match=r"'12/03/2024 22:00'.*`date_format`"):
        load("line.csv")
    for date_format, month in [("day_first", 3), ("month_first", 12), ("%d/%m/%Y %H:%M", 3)]:
        assert times(load("line.csv", date_format=date_format))[0].month == month


def test_dates_with_day_and_month_swapped_in_part(line):
    days = pd.date_range("2024-07-20", periods=40)
    line["time"] = [day.strftime("%Y-%d-%m" if day.day <= 12 else "%Y-%m-%d") for day in days]
    with pytest.raises(InputError, match="`order: file`"):
        load(line)
    stream = load(line, order="file")
    assert failures(stream) == [10, 25, 26]
    assert np.isnan(times(stream)).all()


def test_date_and_clock_in_two_columns_or_a_clock_alone(line):
    split = line.assign(Date=line["time"].dt.date, time=line["time"].dt.time)
    assert times(load(saved(split))) == line["time"].tolist()
    assert times(load(saved(split.drop(columns="Date")))) == list(range(79_200, 103_200, 600))


def test_large_numbers_need_a_time_unit(line):
    line["time"] = 1.7e12 + 250 * np.arange(40)
    with pytest.raises(InputError, match="`time_unit`"):
        load(line)
    assert about(load(line, time_unit="ms")).schema.step_seconds == 0.25


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"])
def test_a_clock_change_leaves_the_order_alone(spelling, line):
    line["time"] = pd.date_range("2024-10-27", periods=40, freq="10min", tz="Europe/Berlin")
    stream = load(saved(line, date_format=spelling), timezone="Europe/Berlin")
    assert times(stream) == line["time"].tolist()
    assert stream.index.get_level_values("row").tolist() == list(range(40))


def test_unsorted_repeated_and_missing_times(line):
    stream = load(line.iloc[[1, 0, 2, 2, *range(3, 15), *range(20, 40)]])
    assert stream["speed"].is_monotonic_increasing
    assert starts(stream) == [0, 16]
    assert all(words in said(stream) for words in ["sorted by time", "gaps in time", "repeat a time"])
    assert starts(load(line.drop(range(15, 20)), max_gap="1h")) == [0]


def test_files_are_joined_in_time_order(line):
    stream = load([saved(line[20:], "a.csv"), saved(line[:20], "b.csv")])
    assert (failures(stream), starts(stream)) == ([10, 25, 26], [0])
    with pytest.raises(InputError, match="overlap in time"):
        load([saved(line.assign(speed=-line["speed"]), "c.csv"), "a.csv"])
    assert starts(load(["c.csv", "a.csv"], order="file")) == [0, 40]


@pytest.mark.parametrize(("how", "speeds"), [("last", [0, 3, 6]), ("mean", [0, 2, 5])])
def test_resampling_looks_backward_and_keeps_failures(how, speeds, line):
    stream = load(line, resample="30min", resample_by=how)
    assert stream["speed"].tolist()[:3] == speeds
    assert (failures(stream), about(stream).schema.step_seconds) == ([4, 9], 1800)


def test_later_rows_never_change_earlier_ones(line):
    changed = line.assign(speed=line["speed"].where(line.index <= 20, -99))
    first, second = (load(data, resample="20min", resample_by="mean", derive="speed") for data in (line, changed))
    pd.testing.assert_frame_equal(first[:11], second[:11])
    assert times(first)[10] == line["time"][20]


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
    assert stream["heat"].tolist()[:6] == [0, 0, 0, 0, 1, 1]
    assert stream["speed"].tolist() == line["speed"].tolist()
    assert failures(stream) == [10]
    assert "1 of 2 in log.csv" in said(stream)


def test_a_label_logged_on_change_holds_until_the_next_change(line):
    readings = pd.DataFrame({"tag": "speed", "time": line["time"], "value": line["speed"]})
    changes = pd.DataFrame({"tag": "y", "time": line["time"], "value": line["y"]})[line["y"].diff() != 0]
    stream = load(pd.concat([readings, changes]), tag="tag", value="value")
    assert failures(stream) == [10, 25, 26]
    assert unknown(stream) == []


def test_events_in_another_zone_need_a_timezone(line):
    stream, log = line.drop(columns="y"), pd.DataFrame({"time": ["2024-03-12T22:40:00Z"]})
    with pytest.raises(InputError, match="`timezone`"):
        load(stream, events=log)
    assert failures(load(stream, events=log, timezone="Europe/Berlin")) == [10]


@pytest.mark.parametrize(("normal", "failure"), [(0, 1), (False, True), ("no", "yes")])
def test_a_label_that_is_mostly_one_needs_failure(normal, failure, line):
    saved(line.assign(y=line["y"].map({1: normal, 0: failure})))
    with pytest.raises(InputError, match=r"mostly.*Set `failure`"):
        load("line.csv")
    assert failures(load("line.csv", failure=normal)) == [10, 25, 26]


@pytest.mark.parametrize(("normal", "failure"), [("0", "1"), ("running", "shutdown")])
@pytest.mark.parametrize("named", [False, True])
def test_a_status_word_in_the_label_is_unknown(normal, failure, named, line):
    labels = line["y"].map({0: normal, 1: failure}).mask(line.index == 3, "Bad").mask(line.index == 4, "I/O Timeout")
    stream = load(saved(line.assign(y=labels)), failure=failure if named else None)
    assert (failures(stream), unknown(stream)) == ([10, 25, 26], [3, 4])


def test_a_label_of_good_and_bad_is_no_quality_flag(line):
    stream = load(saved(line.assign(y=line["y"].map({0: "Good", 1: "Bad"}))))
    assert (failures(stream), stream["speed"].count()) == ([10, 25, 26], 40)


def test_failure_types_and_test_files(line):
    line["y"] = ["none"] * 36 + ["Jam", "tear", "cleaning", "jam"]
    later = line.assign(time=line["time"] + pd.Timedelta("1D"), y=["none"] * 38 + ["TEAR", "setup"])
    stream = load(line, test=later, failure=["tear", "jam"])
    assert about(stream).schema.failure_types == ["tear", "Jam"]
    assert stream["y"].tolist()[36:40] + stream["y"].tolist()[-2:] == [2, 1, 0, 2, 1, 0]
    assert stream.index.get_level_values("role").tolist() == ["train"] * 40 + ["test"] * 40


@pytest.mark.parametrize("resample", [None, "10min"])
def test_a_state_logged_off_the_clock_adds_no_rows_and_outlasts_files_and_pauses(resample, line):
    changes = line.loc[[0, 10, 11, 15, 30, 33, 33], ["time"]].assign(tag="y", value=[0, 1, 0, 1, 0, 1, 0])
    changes["time"] += pd.to_timedelta([-1, -3, -3, -3, -3, 2, 4], unit="min")
    rows = pd.concat([long(line.drop(columns="y").drop(range(20, 26))), changes]).sort_values("time")
    files = [saved(rows[:20], "a.csv"), saved(rows[20:26], "b.csv"), saved(rows[26:], "c.csv")]
    stream = load(files, resample=resample, **LONG)
    assert len(stream) == 34
    assert stream["speed"][stream["y"] == 1].tolist() == [10, 15, 16, 17, 18, 19, 26, 27, 28, 29, 33]


def test_each_tag_may_have_a_file_of_its_own(line):
    rows = long(line.assign(heat=-line["speed"]))
    stream = load([saved(tag_rows, f"{tag}.csv") for tag, tag_rows in rows.groupby("tag")], **LONG)
    np.testing.assert_array_equal(
        stream[["speed", "heat", "y"]], line.assign(heat=-line["speed"])[["speed", "heat", "y"]]
    )


@pytest.mark.parametrize("share", [0.002, 0.05, 0.2])
def test_a_late_or_dropped_sample_is_no_gap(share):
    steps = 1 + (np.random.default_rng(0).random(2000) < share)
    steps[1000] = 30
    table = pd.DataFrame({"time": steps.cumsum(), "a": np.sin(np.arange(2000)), "y": np.arange(2000) % 500 > 400})
    assert starts(load(table)) == [0, 1000]


def test_short_pauses_are_gaps_where_they_follow_failures():
    failed = np.arange(400) % 100 == 50
    table = pd.DataFrame({"time": (1 + np.roll(failed, 1)).cumsum(), "a": np.sin(np.arange(400)), "y": failed})
    assert starts(load(table)) == [0, 51, 151, 251, 351]


@pytest.mark.parametrize(
    ("spelling", "hours"),
    [
        ("%m/%d/%Y %I:%M:%S %p +01:00", 1),
        ("%d.%m.%Y %H:%M +0530", 5.5),
        ("%Y-%m-%d %H:%M:%S EST", -5),
        ("%Y-%m-%d %H:%M:%S CET", 1),
        ("%d %b %Y %H:%M GMT+2", 2),
        ("%Y-%m-%d %H:%M (UTC-03:00)", -3),
        ("%a %b %d %H:%M:%S PST %Y", -8),
        ("%Y%m%dT%H%M%SZ", 0),
        ("%Y-%m-%d %H:%M Z+1", 1),
        ("%Y%m%dT%H%M%S+05:30", 5.5),
        ("%Y-%m-%d %H:%M:%S +0200 (CEST)", 2),
    ],
)
def test_spellings_of_zones(spelling, hours, line):
    expected = (line["time"] - pd.Timedelta(hours=hours)).dt.tz_localize("UTC")
    assert times(load(saved(line, date_format=spelling), timezone="Europe/Berlin")) == expected.tolist()


@pytest.mark.parametrize("ending", [" Asia/Tokyo", "+01:00[Europe/Paris]", " CET+1", " +25:00", ":012", " local"])
def test_other_endings_are_refused(ending, line):
    with pytest.raises(InputError, match=r"row.*`(date_format|timezone)`"):
        load(saved(line, date_format=f"%Y-%m-%d %H:%M:%S{ending}"), timezone="Europe/Berlin")


def test_a_zone_in_full_goes_into_the_format(line):
    spelling = "%Y-%m-%d %H:%M Asia/Tokyo"
    stream = load(saved(line, date_format=spelling), date_format=spelling, timezone="Asia/Tokyo")
    assert times(stream) == line["time"].dt.tz_localize("Asia/Tokyo").tolist()


def test_a_date_in_the_other_order_is_refused(line):
    with pytest.raises(InputError, match=r"no usable time.*'13/03/2024 00:00'"):
        load(saved(line, date_format="%d/%m/%Y %H:%M"), date_format="month_first")


def test_a_name_that_several_zones_have_needs_a_timezone(line):
    saved(line, date_format="%Y-%m-%d %H:%M IST")
    with pytest.raises(InputError, match="'IST' names no one time zone"):
        load("line.csv")
    assert times(load("line.csv", timezone="Asia/Kolkata")) == line["time"].dt.tz_localize("Asia/Kolkata").tolist()


@pytest.mark.parametrize("date", ["9999-12-31", "31/12/9999 23:59", "0001-01-01 00:00:00", "31 Dec 9999"])
def test_a_date_that_stands_for_never_is_named(date, line):
    line["time"] = line["time"].astype(str).mask(line.index == 7, date)
    with pytest.raises(InputError, match="no usable time in row 9"):
        load(saved(line))


@pytest.mark.parametrize("dtype", [object, str, "period[min]", "timestamp[us][pyarrow]", "datetime64[s]", "category"])
def test_an_index_of_times_is_sorted_whatever_its_dtype(dtype, line):
    frame = line.drop(columns="time").set_axis(pd.Index(line["time"].to_numpy()).astype(dtype))[::-1]
    assert times(load(frame)) == line["time"].tolist()


@pytest.mark.parametrize("order", ["by time", "newest first", "by tag", "by clock"])
def test_a_clock_change_in_long_format(order, line):
    line["time"] = pd.date_range("2024-10-27", periods=40, freq="10min", tz="Europe/Berlin")
    rows = long(line)
    rows["time"] = rows["time"].dt.tz_localize(None)
    by = {"by tag": "tag", "by clock": "time"}.get(order)
    rows = rows.sort_values(by, kind="stable") if by else rows[::-1] if order == "newest first" else rows
    stream = load(saved(rows), timezone="Europe/Berlin", **LONG)
    assert (times(stream), stream["speed"].tolist()) == (line["time"].tolist(), line["speed"].tolist())
    assert "twice" not in said(stream)


def test_only_an_event_in_the_repeated_hour_is_named(line):
    line["time"] = pd.date_range("2024-10-27", periods=40, freq="10min", tz="Europe/Berlin")
    log = pd.DataFrame({"time": ["2024-10-27 02:30", "2024-10-27 04:00"]})
    stream = load(line.drop(columns="y"), events=log, timezone="Europe/Berlin")
    assert failures(stream) == [15, 30]
    assert "taken as the earlier: 2024-10-27 02:30:00" in said(stream)


@pytest.mark.parametrize("order", ["time", "file"])
@pytest.mark.parametrize(
    "cuts", [[(0, 30), (20, 40)], [(0, 15), (0, 30), (0, 40)], [(0, 40), (12, 28)], [(0, 22), (20, 40)]]
)
def test_overlapping_exports_count_once(order, cuts, line):
    exports = [line[start:stop] for start, stop in cuts]
    for data in (exports, pd.concat(exports)):
        stream = load(data, order=order)
        assert (stream["speed"].tolist(), starts(stream)) == (line["speed"].tolist(), [0])
        assert "count once" in said(stream)


@pytest.fixture
def fleet(line):
    machines = [line.assign(line=name, speed=line["speed"] + 100 * number) for number, name in enumerate(["010", "NO"])]
    return pd.concat(machines).sort_values("time", kind="stable").drop(columns="y")


@pytest.mark.parametrize("how", [{}, {"order": "file"}, {"exclude": "line"}, {"resample": "10min"}, LONG])
def test_a_fleet_without_asset_names_the_column(how, fleet):
    with pytest.raises(InputError, match="`asset: line`"):
        load(saved(long(fleet, "line") if "tag" in how else fleet), run_to_failure=True, **how)


def test_machines_on_staggered_clocks_are_noticed(fleet):
    fleet["time"] += pd.to_timedelta((fleet["line"] == "NO").astype(int), unit="s")
    with pytest.raises(InputError, match="`asset: Machine`"):
        load(fleet.rename(columns={"line": "Machine"}), run_to_failure=True)


@pytest.mark.parametrize("how", [{}, {"resample": "10min"}, LONG])
@pytest.mark.parametrize("column", ["line", "Equipment"])
def test_nothing_crosses_from_one_asset_to_another(how, column, fleet, line):
    log = saved(pd.DataFrame({"time": line["time"][[39, 5]], column: ["010", "no"]}), "log.csv")
    data = saved(long(fleet, "line") if "tag" in how else fleet)
    stream = load(data, events=log, asset="line", derive="speed", ignore_after="20min", **how)
    assert stream.index.get_level_values("asset").tolist() == ["010"] * 40 + ["NO"] * 40
    assert stream.index.get_level_values("part").tolist() == ["010"] * 40 + ["NO"] * 40
    assert (failures(stream), unknown(stream), starts(stream)) == ([39, 45], [46, 47], [0, 40])
    np.testing.assert_allclose(stream["speed_velocity"], ([np.nan] + [1 / 600] * 39) * 2)


def test_the_log_of_a_fleet_must_name_the_asset(fleet, line):
    with pytest.raises(InputError, match="no column 'line' that says which asset"):
        load(fleet, asset="line", events=line[["time"]][:2])


def test_run_to_failure_and_an_asset_as_the_test(fleet):
    stream = load(fleet.drop(columns="time").set_index("line"), asset="line", run_to_failure=True, test="010")
    assert failures(stream) == [39, 79]
    assert [stream.index[row][:2] for row in (0, 40)] == [("train", "NO"), ("test", "010")]


def test_a_stream_may_be_read_again(fleet, line):
    log = pd.DataFrame({"time": line["time"][[30, 5]], "line": ["010", "NO"]})
    stream = load(fleet, events=log, asset="line", test="NO", ignore_after=2)
    stream.to_parquet("stream.parquet")
    again = read_stream(pd.read_parquet("stream.parquet"))
    pd.testing.assert_frame_equal(again.droplevel("row"), stream.droplevel("row"))


def test_an_asset_may_be_the_group_and_be_spelt_otherwise_in_a_later_file(fleet):
    later = fleet[40:].assign(line=fleet["line"][40:].str.lower())
    stream = load([fleet[:40], later], asset="line", group="line", run_to_failure=True)
    assert (starts(stream), stream["line"].tolist()) == ([0, 40], ["010"] * 40 + ["NO"] * 40)


def test_a_logger_code_in_the_label_is_unknown(line):
    assert unknown(load(line.assign(y=line["y"].mask(line.index == 3, -9999)))) == [3]


def test_machines_in_an_index_level_or_in_files_of_their_own_are_noticed(fleet):
    for data in (fleet.set_index(["line", "time"]), [rows for _, rows in fleet.groupby("line")]):
        with pytest.raises(InputError, match="`asset: line`"):
            load(data, run_to_failure=True)
    assert "which machine a row is from: 'machine'" in said(
        load(fleet[["speed"]].assign(machine=1), run_to_failure=True)
    )


def test_a_label_of_bad_quality_is_unknown(line):
    rows = long(line).assign(quality="Good")
    rows.loc[(rows["tag"] == "y") & (rows["time"] == line["time"][10]), "quality"] = "Bad"
    stream = load(rows, **LONG)
    assert (failures(stream), unknown(stream)) == ([25, 26], [10])


def test_failure_types_come_from_the_log(line):
    log = pd.DataFrame({"time": line["time"][[5, 9, 20, 30]], "cause": ["Seal", "planned", "bearing", None], "by": "A"})
    stream = load(line.drop(columns="y"), events=[log[1:2], log.drop(9)], failure=["bearing", "seal"])
    assert (failures(stream), stream["failure"].iloc[[5, 20]].tolist()) == ([5, 20], [2, 1])
    assert about(stream).schema.failure_types == ["bearing", "seal"]
    assert "no failures: 2 of 4 ('planned'" in said(stream)
    for events, failure, message in [
        (log, "jam", "No column holds 'jam'"),
        (log, ["seal", "jam"], "`failure` is 'jam'"),
        (log.assign(by="seal"), "seal", "'cause' and 'by' each hold"),
    ]:
        with pytest.raises(InputError, match=message):
            load(line.drop(columns="y"), events=events, failure=failure)


@pytest.mark.parametrize("seconds", [1, 10, 600, 3600])
def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds(seconds, line):
    days = line.assign(time=45_363 + np.arange(40) * seconds / 86_400)
    with pytest.raises(InputError, match="day numbers"):
        read_stream(days, label="y")
    assert about(read_stream(days, label="y", time_unit="d")).schema.step_seconds == pytest.approx(seconds)
    assert about(read_stream(line.assign(time=45_363 + np.arange(40) / 50), label="y")).schema.step_seconds == 0.02
