"""The public data sets go in as plain files, by parameters alone."""

import pandas as pd
import pytest

from sensaug.data.checks import label_giveaways, target_giveaways
from sensaug.data.options import RecordingOptions, StreamOptions
from sensaug.data.recordings import load_recordings
from sensaug.data.streams import load_stream
from sensaug.messages import InputError

UR10E = {"header_row": 0, "time": "column_1", "targets": "column_1[4-9]"}


def giveaways(stream):
    return [finding.text for finding in label_giveaways(stream.table[stream.known], stream.failed[stream.known])]


@pytest.mark.parametrize("machine", ["CMX", "I40"])
def test_kit_milling(machine, real_data):
    if not (real_data / "kit-milling").is_dir():
        pytest.skip("needs kit-milling")
    loaded = load_recordings(RecordingOptions(train=f"dataset:kit-milling/{machine}", targets="current_*"))
    table = pd.concat([recording.table for recording in loaded.train])
    assert {recording.part for recording in loaded.train} == {"Tr", "Val"}
    assert (len(loaded.inputs), len(loaded.targets), loaded.step_seconds) == (13, 4, 0.02)
    assert (table[loaded.targets] >= 0).all(axis=None)
    assert target_giveaways(table[loaded.inputs], table[loaded.targets]) == []


def test_umich_mill(real_data):
    options = RecordingOptions(
        train=real_data / "umich-mill/experiment_0[1-3].csv",
        test=real_data / "umich-mill/experiment_04.csv",
        inputs=["*_ActualVelocity", "*_ActualAcceleration"],
        targets="[XYS]1_CurrentFeedback",
    )
    assert [recording.table.shape for recording in load_recordings(options).train] == [
        (1055, 11),
        (1668, 11),
        (1521, 11),
    ]


def test_ur10e(real_data):
    files = [real_data / "ur10e/*sec_*harm.csv", real_data / "ur10e/*ptp*.csv"]
    loaded = load_recordings(RecordingOptions(train=files, **UR10E))
    assert [len(recording.starts) for recording in loaded.train] == [1, 1, 1, 1]
    assert loaded.step_seconds == 0.01
    with pytest.raises(InputError, match=r"50secLoad.csv.*rows 2, 3, 4, 5, 6, 7, 8, 9 and 10"):
        load_recordings(RecordingOptions(train=real_data / "ur10e/*Load.csv", **UR10E))


def test_paper_mill(real_data):
    stream = load_stream(StreamOptions(data=real_data / "paper-mill/data.zip", label="y", group="x28"))
    assert (stream.table.shape, stream.failed.sum(), len(stream.starts)) == ((18_398, 60), 124, 108)
    assert (len(set(stream.group)), stream.step_seconds) == (8, 120)
    (text,) = giveaways(stream)
    assert "'x61'" in text


def test_secom(real_data):
    stream = load_stream(StreamOptions(data=real_data / "secom/uci-secom.csv.zip", label="Pass/Fail", order="file"))
    assert (stream.table.shape, stream.failed.sum(), stream.table.isna().sum().sum()) == ((1567, 590), 104, 41_951)
    assert giveaways(stream) == []


def test_ur3_stops(real_data):
    options = StreamOptions(
        data=real_data / "ur3-stops/dataset.xlsx", label="Robot_ProtectiveStop", exclude=["Num", "cycle", "grip_lost"]
    )
    stream = load_stream(options)
    assert (stream.table.shape, stream.failed.sum(), (~stream.known).sum()) == ((7409, 19), 278, 54)
    assert giveaways(stream) == []
