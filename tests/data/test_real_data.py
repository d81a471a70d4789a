"""The public data sets go in by parameters alone."""

import pytest

from sensaug.data.about import about
from sensaug.data.index import run_starts
from sensaug.data.recordings import read_recordings
from sensaug.data.streams import read_stream
from sensaug.messages import InputError

UR10E = {"header_row": 0, "time": "column_1", "targets": "column_1[4-9]"}


@pytest.mark.parametrize("machine", ["CMX", "I40"])
def test_kit_milling(machine, real_data):
    if not (real_data / "kit-milling").is_dir():
        pytest.skip("needs kit-milling")
    table = read_recordings(f"dataset:kit-milling/{machine}", targets="current_*")
    schema = about(table).schema
    assert set(table.index.unique("part")) == {"Tr", "Val"}
    assert (len(schema.inputs), len(schema.targets), schema.step_seconds) == (13, 4, 0.02)
    assert (table[schema.targets] >= 0).all(axis=None)


def test_umich_mill(real_data):
    table = read_recordings(
        real_data / "umich-mill/experiment_0[1-3].csv",
        test=real_data / "umich-mill/experiment_04.csv",
        inputs=["*_ActualVelocity", "*_ActualAcceleration"],
        targets="[XYS]1_CurrentFeedback",
    )
    assert (run_starts(table).tolist(), table.shape[1]) == ([0, 1055, 2723, 4244], 11)


def test_ur10e(real_data):
    table = read_recordings([real_data / "ur10e/*sec_*harm.csv", real_data / "ur10e/*ptp*.csv"], **UR10E)
    assert (len(run_starts(table)), about(table).schema.step_seconds) == (4, 0.01)
    with pytest.raises(InputError, match=r"50secLoad.csv.*rows 2, 3, 4, 5, 6, 7, 8, 9 and 10"):
        read_recordings(real_data / "ur10e/*Load.csv", **UR10E)


def test_bosch_engine(real_data):
    table = read_recordings("dataset:bosch-engine/raw_000010", targets="NOx")
    assert (table.shape[1], table.columns[0], about(table).schema.step_seconds) == (13, "speed", 0.1)


def test_paper_mill(real_data):
    stream = read_stream(real_data / "paper-mill/data.zip", label="y", group="x28")
    assert (stream.shape, stream["y"].sum(), len(run_starts(stream))) == ((18_398, 62), 124, 108)
    assert (stream["x28"].nunique(), about(stream).schema.step_seconds) == (8, 120)


def test_secom(real_data):
    stream = read_stream(real_data / "secom/uci-secom.csv.zip", label="Pass/Fail", order="file")
    assert (stream.shape, stream["Pass/Fail"].sum(), stream.isna().sum().sum()) == ((1567, 591), 104, 41_951)


def test_ur3_stops(real_data):
    label = "Robot_ProtectiveStop"
    stream = read_stream(real_data / "ur3-stops/dataset.xlsx", label=label, exclude=["Num", "cycle", "grip_lost"])
    assert (stream.shape, stream[label].sum(), stream[label].isna().sum()) == ((7409, 20), 278, 54)


def test_cmapss_by_name_and_as_a_plain_file(real_data):
    fleet = {"asset": "engine", "run_to_failure": True}
    named = read_stream("dataset:cmapss", **fleet)
    plain = read_stream(real_data / "cmapss/train_FD001.txt", header_row=0, column_names=["engine", "cycle"], **fleet)
    assert (named.shape, named["failure"].sum(), about(named).simulated) == ((20_631, 26), 100, True)
    assert (named.to_numpy() == plain.to_numpy()).all()
