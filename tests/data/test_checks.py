import numpy as np
import pandas as pd
import pytest

from sensaug.data.checks import check_data, discrete_columns
from sensaug.data.recordings import read_recordings
from sensaug.data.simulated import simulated_fleet, simulated_line, simulated_mill
from sensaug.data.streams import read_stream
from sensaug.messages import InputError
from sensaug.selection.splits import HoldOut, validation_for

NOISE = np.random.default_rng(0).normal(size=(3, 2000))
ROW = np.arange(2000)
FAILED = ROW % 50 == 7


def blocking(data, **settings):
    findings = check_data(data, **settings)
    return findings["text"][findings["blocks_helps"]].tolist()


def recording(leak, **reading):
    table = pd.DataFrame({"leak": leak, "cause": NOISE[0] + NOISE[2], "stuck": 1.0, "text": "a", "current": NOISE[0]})
    return read_recordings(table, targets="current", **reading)


def stream(leak, **reading):
    table = pd.DataFrame({"leak": leak, "symptom": 2 * FAILED + NOISE[1], "stuck": 1.0, "stop": FAILED})
    return read_stream(table, label="stop", **reading)


def split_and_check(data):
    train, test = next(HoldOut().split(data))
    return blocking(data, train=train, test=test, cv=validation_for(data, test))


def test_codes_flags_and_text_are_discrete_but_counts_are_not():
    table = pd.DataFrame(
        {
            "grade": np.repeat([84.0, 112, 96, 84], 500),
            "flag": (NOISE[0] > 0) * 1.0,
            "text": "a",
            "counts": (2 * NOISE[0]).round(),
            "slow_counts": (4 * np.sin(np.arange(2000) / 100)).round(),
            "stuck": 1.0,
            "forced": NOISE[1],
        }
    )
    assert discrete_columns(table, ["Forced"]) == ["grade", "flag", "text", "forced"]


@pytest.mark.parametrize(
    ("copy", "how"),
    [
        (7 - 3 * NOISE[0], "away:"),
        (NOISE[0] + 0.3 * NOISE[1], "away:"),
        (np.roll(NOISE[0], 64), "64 steps late"),
        (np.roll(NOISE[0], -23), "23 steps early"),
        (NOISE[0].cumsum(), "by its changes"),
    ],
)
def test_a_copy_of_the_target_is_found(copy, how):
    (text,) = blocking(recording(copy))
    assert "'leak'" in text
    assert how in text
    assert blocking(recording(copy, trusted=["LEAK"])) == []


def test_a_copy_that_moves_on_every_sixtieth_row_is_found_in_long_data():
    row = np.arange(120_000)
    spikes = (row % 60 == 1) * np.random.default_rng(0).uniform(1, 2, len(row))
    assert len(blocking(pd.DataFrame({"leak": spikes, "y": 2 * spikes}), targets="y")) == 1


@pytest.mark.parametrize(
    "copy",
    [
        5 - 2.0 * FAILED,
        FAILED + 0.2 * NOISE[0],
        FAILED & (ROW < 300),
        np.where(FAILED, "tear", "fine"),
        np.where(FAILED, np.nan, NOISE[0]),
        np.where(FAILED & (ROW < 300), 77, ROW // 3 % 5),
        np.roll(FAILED, -7),
        FAILED.cumsum(),
    ],
)
def test_a_copy_of_the_label_is_found(copy):
    (text,) = blocking(stream(copy), window=(8, 0))
    assert "'leak'" in text
    assert blocking(stream(copy, trusted="leak"), window=(8, 0)) == []


def test_a_late_copy_of_the_label_counts_only_within_the_window():
    assert [len(blocking(stream(np.roll(FAILED, 2)), window=window)) for window in [(8, 0), (2, 2)]] == [0, 1]


def test_no_shift_crosses_from_one_run_into_another():
    index = pd.MultiIndex.from_arrays([ROW // 10, ROW], names=["run", "step"])
    far = pd.DataFrame({"leak": np.roll(NOISE[0], 10), "y": NOISE[0]})
    assert [len(blocking(table, targets="y")) for table in (far, far.set_axis(index))] == [1, 0]
    early = pd.DataFrame({"leak": ROW % 50 == 49, "y": ROW % 50 == 0})
    assert [len(blocking(table, targets="y", failures=True)) for table in (early, early.set_axis(index))] == [1, 0]


def test_an_integer_sensor_whose_highest_value_occurs_only_in_a_few_failures_is_not_accused():
    assert blocking(stream(np.where(FAILED & (ROW < 250), 5, NOISE[0].round().clip(-3, 3)))) == []


def test_only_training_rows_are_searched():
    data = recording(np.where(ROW < 1000, NOISE[1], NOISE[0]))
    assert blocking(data, train=ROW[:1000], test=ROW[1000:]) == []
    assert len(blocking(data, train=ROW[1000:], test=ROW[:1000])) == 1


def test_blocking_findings_come_before_those_of_reading():
    findings = check_data(recording(np.where(ROW == 5, -9999, NOISE[0])))
    assert findings["blocks_helps"].tolist() == [True] + [False] * (len(findings) - 1)
    assert len(findings) > 1


@pytest.mark.parametrize("order", ["abC", "aAb", "abA"])
def test_a_copied_file_is_refused_wherever_the_split_parts_it_from_its_original(order):
    rng = np.random.default_rng(0)
    tables = {name: pd.DataFrame(rng.normal(size=(300, 3)), columns=["position", "x", "y"]) for name in "abc"}
    files = {f"file {at}": tables[name.lower()].round(2 if name.isupper() else 3) for at, name in enumerate(order)}
    data = read_recordings(
        {name: one.assign(time=ROW[:300]) for name, one in files.items()}, targets="y", derive="position"
    )
    if "A" in order:
        with pytest.raises(InputError, match=f"file 0 .* file {order.index('A')}"):
            split_and_check(data)
    else:
        assert split_and_check(data) == []


def test_the_simulated_examples_are_clean():
    mill = {name: value for name, value in simulated_mill().items() if name != "axes"}
    assert split_and_check(read_recordings(**mill)) == []
    assert blocking(read_stream(**simulated_line())) == blocking(read_stream(**simulated_fleet())) == []
