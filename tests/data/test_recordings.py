from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sensaug.data.about import about
from sensaug.data.index import LEVELS, run_starts
from sensaug.data.recordings import read_recordings
from sensaug.messages import InputError


def load(**options):
    return read_recordings(**{"targets": "current"} | options)


def recordings(table):
    return table.index.to_frame()[["role", "recording", "part"]].drop_duplicates().to_numpy().tolist()


def said(loaded):
    return " ".join(finding.text for finding in about(loaded).findings)


def test_files_patterns_and_parts(make_run):
    for seed, name in enumerate(["a_2", "a_10", "b_1"]):
        make_run(seed).to_csv(f"{name}.csv", index=False)
    loaded = load(train=["a_*.csv", "a_2.csv"], test=Path("b_1.csv").resolve(), part={"bracket": "a_*"})
    assert recordings(loaded) == [
        ["train", "a_2.csv", "bracket"],
        ["train", "a_10.csv", "bracket"],
        ["test", "b_1.csv", "b_1.csv"],
    ]
    assert loaded.index.names == LEVELS
    schema = about(loaded).schema
    assert (schema.inputs, schema.targets, schema.step_seconds) == (["speed", "force"], ["current"], 0.5)
    assert list(about(loaded).checksums) == ["a_2.csv", "a_10.csv", "b_1.csv"]


def test_files_of_one_name_in_two_folders(make_run):
    for seed, folder in enumerate(["old", "new"]):
        Path(folder).mkdir()
        make_run(seed).to_csv(f"{folder}/run.csv", index=False)
    assert list(about(load(train="old/run.csv", test="new/run.csv")).checksums) == ["old/run.csv", "new/run.csv"]


def test_a_recording_column_splits_and_holds_out(make_run):
    table = pd.concat([make_run(run).assign(run=run, shape="AAB"[run]) for run in range(3)])
    loaded = load(train=table, recording="run", part="shape", test=2)
    assert recordings(loaded) == [["train", "0", "A"], ["train", "1", "A"], ["test", "2", "B"]]
    assert loaded.index.get_level_values("row")[80] == 80
    assert list(loaded) == ["speed", "force", "current"]
    with pytest.raises(InputError, match="Set `recording`"):
        load(train=table)


def test_a_frame_is_not_changed(make_run):
    frame = make_run().set_axis([7] * 40).iloc[::-1]
    before = frame.copy()
    assert load(train=frame, missing=frame["force"].iloc[0]).index.get_level_values("row").tolist() == list(
        range(39, -1, -1)
    )
    pd.testing.assert_frame_equal(frame, before)


def test_a_date_index_is_the_time(make_run):
    frame = make_run().drop(columns="time").set_axis(pd.date_range("2024-01-01", periods=40, freq="2s"))
    loaded = load(train=frame)
    assert about(loaded).schema.step_seconds == 2
    assert loaded.index.get_level_values("time").tolist() == frame.index.tolist()


def test_a_literal_name_wins_over_a_pattern(make_run):
    frame = make_run().rename(columns={"speed": "F [N]", "force": "F N"})
    assert list(load(train=frame, inputs=" f [n]")) == ["F [N]", "current"]


@pytest.mark.parametrize(
    "parameter", ["inputs", "exclude", "categorical", "trusted", "derive", "time", "recording", "asset", "quality"]
)
def test_a_misspelt_column_offers_the_nearest(parameter, make_run):
    with pytest.raises(InputError, match=f"`{parameter}`.*Did you mean 'force'"):
        load(train=make_run(), **{parameter: "froce"})


def test_columns_must_agree_between_recordings(make_run):
    with pytest.raises(InputError, match=r"test, column 'force'.*'high'"):
        load(train=make_run(), test=make_run(1).assign(force="high"))
    assert "'extra' of test" in said(load(train=make_run(), test=make_run(1).assign(extra=1)))
    codes = load(train=make_run().assign(force=84), test=make_run(1).assign(force="B"), categorical="force")
    assert codes["force"].iloc[0] == "84"


def test_empty_targets_and_dead_columns_are_counted(make_run):
    run = make_run().assign(stuck=1, dead=np.nan)
    run.loc[[3, 4], "current"] = [np.nan, np.inf]
    loaded = load(train=run)
    assert loaded["current"].isna().sum() == 2
    for words in ["scored on: 2 in train", "never change: 'stuck'", "no values at all: 'dead'"]:
        assert words in said(loaded)


@pytest.mark.parametrize(("causal", "empty"), [(False, []), (True, [0, 20])])
def test_derive_stays_within_a_run(causal, empty, make_run):
    run = make_run().assign(x=lambda run: 3 * run["time"])
    run.loc[20:, ["time", "x"]] += 100
    recording = load(train=run, derive="x", causal=causal)
    velocity = recording["x_velocity"]
    assert run_starts(recording).tolist() == [0, 20]
    assert np.flatnonzero(velocity.isna()).tolist() == empty
    assert set(velocity.dropna()) == {3}
    assert set(recording["x_acceleration"].dropna()) == {0}


@pytest.mark.parametrize("clock", ["dates", "seconds", "none"])
def test_cumulative_exports_count_once(clock, make_run):
    run = make_run(rows=90)
    if clock == "dates":
        run["time"] = pd.date_range("2024-01-01", periods=90, freq="h")
    run = run.drop(columns="time") if clock == "none" else run
    loaded = load(train=[run[:30], run[:60], run[45:]])
    assert loaded["force"].tolist() == run["force"].tolist()
    assert run_starts(loaded).tolist() == [0, 30, 60]


def test_a_later_export_fills_in_lab_values(make_run):
    run = make_run()
    early = run[:30].assign(current=run["current"][:10])
    assert load(train=[early, run])["current"].tolist() == run["current"].tolist()


def test_other_roles_rounded_copies_and_rest_are_not_merged(make_run):
    assert len(load(train=make_run(), test=make_run())) == 80
    assert len(load(train=[make_run(), make_run().round(1)])) == 80
    runs = [make_run(seed) for seed in range(2)]
    for run in runs:
        run.loc[:25, ["speed", "force", "current"]] = 0.0
    assert len(load(train=runs)) == len(load(train=[run.drop(columns="time") for run in runs])) == 80


@pytest.mark.parametrize("code", [-9999, -999.9, 99999, -32768, 65535, -3.4028235e38, 9.9e37])
def test_logger_codes_are_missing_but_spikes_stay(code, make_run):
    run = make_run(rows=400)
    run.loc[[3, 4], ["force", "current"]] = code
    run.loc[5, ["force", "current"]] = 431.7
    loaded = load(
        train=run.astype("float32"), test=make_run(1).assign(speed=lambda run: run["speed"].mask(run.index == 0, -9999))
    )
    assert loaded.isna().sum().tolist() == [1, 2, 2]
    assert loaded["current"].max() == pytest.approx(431.7)
    assert "2 in 'force'" in said(loaded)


def test_a_code_among_the_readings_is_a_reading(make_run):
    run = make_run(rows=400).assign(switch=[0, 65535] * 200)
    run.loc[0, "speed"], run.loc[[1, 2], "force"] = 999, [-999, -1003]
    assert load(train=run).notna().all(axis=None)


def test_missing_lists_more(make_run):
    run = make_run().astype({"force": object})
    run.loc[[1, 2, 3], "force"] = [-1.0, "E01", "e01"]
    run.to_csv("run.csv", index=False)
    assert np.flatnonzero(load(train="run.csv", missing=[-1, "E01"])["force"].isna()).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("good", "bad", "named"),
    [
        ("Good", "Bad", []),
        ("GOOD", "Uncertain", []),
        ("Good", "BadNotConnected", []),
        (192, 0, "flag"),
        (0, 2**31, "flag"),
    ],
)
def test_quality_in_long_format(good, bad, named, make_run):
    rows = make_run().melt("time", var_name="tag").assign(flag=good)
    wrong = rows.index % 9 == 4
    flagged = rows.assign(value=rows["value"].mask(wrong, 0), flag=rows["flag"].mask(wrong, bad))
    loaded, clean = (load(train=one, tag="tag", value="value", quality=named) for one in (flagged, rows[~wrong]))
    np.testing.assert_array_equal(loaded.sort_index(axis=1), clean.sort_index(axis=1))
    assert "13 by 'flag'" in said(loaded)


@pytest.mark.parametrize(
    ("name", "empty"), [("force_quality", [0, 1, 0]), ("Q.Force", [0, 1, 0]), ("Status", [1, 1, 1])]
)
def test_quality_in_wide_format(name, empty, make_run):
    loaded = load(train=make_run().assign(**{name: ["Bad"] + ["Good"] * 39}))
    assert loaded.isna().sum().tolist() == empty


def test_lab_samples_stay_sparse(make_run):
    run = make_run().assign(current=lambda run: run["current"][::10])
    assert load(train=run)["current"].count() == load(train=run, resample="250ms")["current"].count() == 4


def test_assets_on_one_clock(make_run):
    fleet = pd.concat([make_run(seed).assign(mill=f"M{seed}") for seed in range(3)]).sort_values("time", kind="stable")
    with pytest.raises(InputError, match="`asset: mill`"):
        load(train=fleet)
    loaded = load(train=fleet, asset="mill", validation="m0", test="M1", derive="speed")
    assert [(role, part) for role, _, part in recordings(loaded)] == [
        ("train", "M2"),
        ("validation", "M0"),
        ("test", "M1"),
    ]
    np.testing.assert_array_equal(loaded[80:], load(train=make_run(1), derive="speed"))


def test_a_table_may_be_read_again_and_stays_simulated(make_run):
    run = make_run().drop(columns="time")
    run.attrs["simulated"] = True
    loaded = load(train=run, test=make_run(1).drop(columns="time"))
    again = load(train=loaded.iloc[np.r_[:10, 20:80]])
    assert (recordings(again), run_starts(again).tolist()) == (recordings(loaded), [0, 10, 30])
    assert about(again).simulated


@pytest.mark.parametrize("resample", [None, "10min"])
def test_a_tag_keeps_its_value_from_one_file_to_the_next(resample, line):
    rows = line.assign(current=line["speed"] ** 2, y=line["speed"][[0, 30]]).melt("time", var_name="tag").dropna()
    files = [rows[rows["time"] < line["time"][20]], rows[rows["time"] >= line["time"][20]]]
    assert load(train=files, tag="tag", value="value", resample=resample)["y"].tolist() == [0] * 30 + [30] * 10
