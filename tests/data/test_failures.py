import numpy as np
import pandas as pd
import pytest

from sensaug.data.about import about
from sensaug.data.failures import failure_rows, horizon_rows
from sensaug.data.simulated import simulated_fleet
from sensaug.data.streams import read_stream
from sensaug.messages import InputError


def line(*failures, rows=100, late=0):
    """A row every 10 s. From row 51 on, the rows come `late` seconds later."""
    row = np.arange(rows)
    time = pd.Timestamp("2025-01-01") + pd.to_timedelta(10 * row + late * (row > 50), unit="s")
    sensor = np.random.default_rng(sum(failures)).normal(size=rows)
    return pd.DataFrame({"time": time, "x": sensor, "stop": np.isin(row, failures).astype(float)})


def rows_of(table, horizon=None, **reading):
    return failure_rows(read_stream(table, label="stop", **reading), horizon).reset_index(drop=True)


def fleet(*tables):
    return pd.concat([table.assign(machine=f"m{number}") for number, table in enumerate(tables)])


def where(flags):
    return np.flatnonzero(flags).tolist()


def test_a_flickering_or_partly_unknown_label_is_one_failure():
    table = line(10, 18, 27, 60, 80)
    table.loc[61:79, "stop"] = np.nan
    found = rows_of(table)
    assert found["failure"][[10, 18, 27, 60, 80]].tolist() == [0, 0, 1, 2, 2]
    assert where(found["y"].isna()) == list(range(61, 80))


@pytest.mark.parametrize(("late", "failures"), [(10, 1), (50, 1), (3600, 2)])
def test_a_late_sample_splits_no_failure_but_a_long_pause_does(late, failures):
    assert rows_of(line(49, 50, 51, 52, late=late))["failure"].max() + 1 == failures


@pytest.mark.parametrize("horizon", [3, "30s", 30.0])
def test_a_horizon_asks_for_the_rows_before_a_failure(horizon):
    found = rows_of(line(20, 21, 70), horizon)
    assert where(found["y"] == 1) == [17, 18, 19, 67, 68, 69]
    assert where(found["y"].isna()) == [20, 21, 70, 97, 98, 99]
    assert found["failure"][[16, 17, 20, 69]].tolist() == [-1, 0, -1, 1]
    assert found["lead"][[0, 19, 20, 22]].tolist() == [200, 10, 0, 480]
    assert found["since_failure"][[5, 25]].tolist() == [50, 40]


def test_a_horizon_does_not_reach_over_a_long_pause():
    for horizon in (3, "30s"):
        assert where(rows_of(line(52, late=3600), horizon)["y"] == 1) == [51]


@pytest.mark.parametrize("horizon", [3, "30s"])
def test_nothing_crosses_from_one_asset_into_another(horizon):
    assert rows_of(fleet(line(99), line(0)), asset="machine")["failure"].max() == 1
    found = rows_of(fleet(line(50), line(1)), horizon, asset="machine")
    assert where(found["y"] == 1) == [47, 48, 49, 100]
    assert found["lead"][51:100].isna().all()
    assert found["since_failure"][100] == 0


def test_the_rows_before_the_end_of_a_run_to_failure_history_are_positives():
    table = fleet(line(1, rows=40), line(2, rows=60)).drop(columns=["time", "stop"])
    found = failure_rows(read_stream(table, asset="machine", run_to_failure=True), 2)
    assert where(found["y"] == 1) == [37, 38, 97, 98]
    assert found["lead"].iloc[[0, 40]].tolist() == [39, 59]


@pytest.mark.parametrize(("horizon", "rows"), [(None, [20, 70]), (1, [19, 69])])
def test_each_failure_has_its_type(horizon, rows):
    table = line().assign(stop="fine")
    table.loc[[20, 70], "stop"] = ["tear", "jam"]
    types = rows_of(table, horizon, failure=["jam", "tear"])["type"]
    assert types[types != ""].to_dict() == dict(zip(rows, ["tear", "jam"], strict=True))


def test_a_horizon_in_time_needs_times_and_at_least_one_step():
    data = read_stream(line(20), label="stop")
    assert horizon_rows(data, "25s") == 3
    with pytest.raises(InputError, match="shorter than one step"):
        failure_rows(data, "5s")
    with pytest.raises(InputError, match="needs a time column"):
        rows_of(line(20).drop(columns="time"), "1min")


def test_the_simulated_fleet_has_the_failures_of_its_log():
    example = simulated_fleet()
    data = read_stream(**example)
    found = failure_rows(data, "30min").query("y == 1").drop_duplicates("failure").reset_index()
    log = example["events"]["simulated log"]
    assert found["asset"].value_counts().to_dict() == log["machine"].value_counts().to_dict()
    assert about(data).simulated
