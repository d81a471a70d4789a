from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sensaug.data.options import RecordingOptions
from sensaug.data.recordings import load_inputs, load_recordings
from sensaug.messages import InputError


def load(causal=False, **options):
    return load_recordings(RecordingOptions(**{"targets": "current"} | options), causal=causal)


def said(loaded):
    return " ".join(finding.text for finding in loaded.about.findings)


def test_files_patterns_and_parts(make_run):
    for seed, name in enumerate(["a_2", "a_10", "b_1"]):
        make_run(seed).to_csv(f"{name}.csv", index=False)
    loaded = load(train=["a_*.csv", "a_2.csv"], test=Path("b_1.csv").resolve(), part={"bracket": "a_*"})
    assert [(one.name, one.part) for one in loaded.train] == [("a_2.csv", "bracket"), ("a_10.csv", "bracket")]
    assert loaded.test[0].part == "b_1.csv"
    assert (loaded.inputs, loaded.targets, loaded.step_seconds) == (["speed", "force"], ["current"], 0.5)
    assert list(loaded.about.checksums) == ["a_2.csv", "a_10.csv", "b_1.csv"]


def test_files_of_one_name_in_two_folders(make_run):
    for seed, folder in enumerate(["old", "new"]):
        Path(folder).mkdir()
        make_run(seed).to_csv(f"{folder}/run.csv", index=False)
    assert list(load(train="old/run.csv", test="new/run.csv").about.checksums) == ["old/run.csv", "new/run.csv"]


def test_a_recording_column_splits_and_holds_out(make_run):
    table = pd.concat([make_run(run).assign(run=run, shape="AAB"[run]) for run in range(3)])
    loaded = load(train=table, recording="run", part="shape", test=2)
    assert [(one.name, one.part) for one in loaded.train + loaded.test] == [("0", "A"), ("1", "A"), ("2", "B")]
    assert loaded.test[0].rows[0] == 80
    assert loaded.inputs == ["speed", "force"]
    with pytest.raises(InputError, match="Set `recording`"):
        load(train=table)


def test_a_frame_keeps_its_index_and_is_not_changed(make_run):
    frame = make_run().set_axis([7] * 40).iloc[::-1]
    before = frame.copy()
    recording = load(train=frame).train[0]
    assert recording.table.index.tolist() == [7] * 40
    assert recording.rows.tolist() == list(range(39, -1, -1))
    pd.testing.assert_frame_equal(frame, before)


def test_a_date_index_is_the_time(make_run):
    frame = make_run().drop(columns="time").set_axis(pd.date_range("2024-01-01", periods=40, freq="2s"))
    loaded = load(train=frame)
    assert loaded.step_seconds == 2
    assert loaded.train[0].table.index.equals(frame.index)


def test_a_literal_name_wins_over_a_pattern(make_run):
    frame = make_run().rename(columns={"speed": "F [N]", "force": "F N"})
    assert load(train=frame, inputs=" f [n]").inputs == ["F [N]"]


@pytest.mark.parametrize("parameter", ["inputs", "exclude", "categorical", "trusted", "derive", "time", "recording"])
def test_a_misspelt_column_offers_the_nearest(parameter, make_run):
    with pytest.raises(InputError, match=f"`{parameter}`.*Did you mean 'force'"):
        load(train=make_run(), **{parameter: "froce"})


def test_one_recording_under_two_roles_is_refused(make_run):
    make_run().to_csv("a.csv", index=False)
    make_run().iloc[5:30].assign(time=range(25)).to_excel("b.xlsx", index=False)
    for test in ["a.csv", "b.xlsx"]:
        with pytest.raises(InputError, match=f"a.csv under `train` and {test} under `test`"):
            load(train="a.csv", test=test)


def test_partly_shared_rows_block_a_verdict(make_run):
    run = make_run(rows=400)
    (finding,) = load(train=run[:230], test=run[180:]).about.findings
    assert finding.blocks_helps


def test_columns_must_agree_between_recordings(make_run):
    with pytest.raises(InputError, match="numbers in train but text in test"):
        load(train=make_run(), test=make_run(1).assign(force="high"))
    assert "'extra' of test" in said(load(train=make_run(), test=make_run(1).assign(extra=1)))
    codes = load(train=make_run().assign(force=84), test=make_run(1).assign(force="B"), categorical="force")
    assert codes.train[0].table["force"].iloc[0] == "84"


def test_empty_targets_and_dead_columns_are_counted(make_run):
    run = make_run().assign(stuck=1, dead=np.nan)
    run.loc[[3, 4], "current"] = [np.nan, np.inf]
    loaded = load(train=run)
    assert loaded.train[0].table["current"].isna().sum() == 2
    for words in ["scored on: 2 in train", "never change: 'stuck'", "no values at all: 'dead'"]:
        assert words in said(loaded)


@pytest.mark.parametrize(("causal", "empty"), [(False, []), (True, [0, 20])])
def test_derive_stays_within_a_run(causal, empty, make_run):
    run = make_run().assign(x=lambda run: 3 * run["time"])
    run.loc[20:, ["time", "x"]] += 100
    recording = load(train=run, derive="x", causal=causal).train[0]
    velocity = recording.table["x_velocity"]
    assert recording.starts.tolist() == [0, 20]
    assert np.flatnonzero(velocity.isna()).tolist() == empty
    assert set(velocity.dropna()) == {3}
    assert set(recording.table["x_acceleration"].dropna()) == {0}


def test_new_data_is_read_like_the_training_data(make_run):
    options = RecordingOptions(train=make_run(), targets="current", derive="speed", exclude="speed", resample="1s")
    loaded = load_recordings(options)
    new = make_run().drop(columns="current").rename(columns=str.upper)
    (recording,) = load_inputs(new, options.file_options(), loaded.inputs, causal=False)
    pd.testing.assert_frame_equal(recording.table, loaded.train[0].table[loaded.inputs], check_names=False)
    with pytest.raises(InputError, match="lacks 'force'"):
        load_inputs(new.drop(columns="FORCE"), options.file_options(), loaded.inputs, causal=False)
