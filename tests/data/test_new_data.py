"""Later files are read by the schema of the training files, whether they come to `predict` or under `test`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sensaug.data.about import Column, Schema, about
from sensaug.data.index import run_starts
from sensaug.data.new_data import as_given, read_new, row_notes
from sensaug.data.options import FileOptions
from sensaug.data.recordings import read_recordings
from sensaug.data.streams import read_stream
from sensaug.messages import InputError


def saved(content, name):
    Path(name).write_text(content if isinstance(content, str) else content.to_csv(index=False), "utf-8")
    return name


def schema_of(train, **options):
    schema = about(read_recordings(train, targets="current", **options)).schema
    return Schema.model_validate_json(schema.model_dump_json())


@pytest.fixture(params=["predict", "validation", "test"])
def read_later(request):
    def read(train, later, **options):
        train, later = saved(train, "train.csv"), saved(later, "later.csv")
        if request.param == "predict":
            return read_new(later, schema_of(train, **options))
        table = read_recordings(train, targets="current", **{request.param: later}, **options)
        return table[table.index.get_level_values("role") == request.param]

    return read


@pytest.mark.parametrize(("written", "level"), [("430F", "430F"), ("430f", "430F"), ("010", "010"), ("10", "010")])
def test_a_level_is_read_as_in_training(written, level, read_later, make_run):
    table = read_later(make_run().assign(grade=["304L", "430F", "NO", "010"] * 10), make_run(1).assign(grade=written))
    assert set(table["grade"]) == {level}
    assert not row_notes(table, about(table).schema).any()


def test_one_grade_is_no_number_with_a_unit(make_run):
    assert schema_of(make_run().assign(grade="430F")).columns["grade"].levels == ["430F"]


def test_unknown_levels_and_far_readings_are_counted_and_marked(read_later, make_run):
    later = make_run(1).assign(grade=["C"] * 2 + ["A"] * 38)
    later.loc[1:2, "force"] = 50
    table = read_later(make_run().assign(grade=["A", "B"] * 20), later)
    assert row_notes(table, about(table).schema).tolist()[:4] == [
        "grade is an unknown level",
        "force is far outside the training range; grade is an unknown level",
        "force is far outside the training range",
        "",
    ]
    assert "'grade' is an unknown level on 2 rows ('C')" in about(table).findings[-1].text


IN_UNIT = {
    "cells": lambda run, unit: run.assign(force=run["force"].astype(str) + f" {unit}"),
    "row": lambda run, unit: run.to_csv(index=False).replace("\n", f"\ns,mm/s,{unit},A\n", 1),
    "header": lambda run, unit: run.rename(columns={"force": f"force [{unit}]"}),
}


@pytest.mark.parametrize("then", IN_UNIT)
@pytest.mark.parametrize("first", IN_UNIT)
def test_another_unit_is_refused(first, then, read_later, make_run):
    train = IN_UNIT[first](make_run(), "bar")
    assert read_later(train, IN_UNIT[then](make_run(1), "Bar")).iloc[:, 1].tolist() == make_run(1)["force"].tolist()
    with pytest.raises(InputError, match="in kPa, but training had it in bar"):
        read_later(train, IN_UNIT[then](make_run(1), "kPa"))


def test_another_unit_of_a_tag_is_refused(read_later, make_run):
    rows = make_run().melt("time", var_name="tag")
    with pytest.raises(InputError, match="in kPa, but training had it in bar"):
        read_later(rows.assign(Unit="bar"), rows.assign(Unit="kPa"), tag="tag", value="value")


@pytest.mark.parametrize("dead", [np.nan, "Bad", -9999, 0])
def test_a_dead_sensor_is_refused_unless_training_had_one(dead, read_later, make_run):
    fleet = pd.concat([make_run(seed).assign(mill=seed) for seed in range(2)], ignore_index=True)
    later = make_run(2).assign(mill=2, force=dead)
    with pytest.raises(InputError, match=r"later.csv, 2 has .* for 'force'"):
        read_later(fleet, later, asset="mill")
    assert len(read_later(fleet, later, asset="mill", trusted="force")) == 40
    assert len(read_later(pd.concat([fleet, make_run(3).assign(mill=3, force=dead)]), later, asset="mill")) == 40


def test_an_axis_at_rest_is_only_marked(read_later, make_run):
    table = read_later(make_run(), make_run(1).assign(speed=1500, force=0))
    assert set(row_notes(table, about(table).schema)) == {"speed is stuck; force is stuck"}


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
def test_the_date_order_comes_from_training(spelling, read_later, make_run):
    days = pd.date_range("2024-03-01", periods=40)
    table = read_later(
        make_run().assign(time=days.strftime(spelling)), make_run(1).assign(time=days.strftime(spelling))[:9]
    )
    assert table.index.get_level_values("time").tolist() == days[:9].tolist()


def test_the_decimal_mark_comes_from_training(read_later):
    assert read_later("a;current\n1,5;1\n2,5;2\n", "a;current\n1,250;1\n1.375;2\n")["a"].tolist() == [1.25, 1375]


def test_new_data_goes_through_the_same_steps(make_run):
    table = read_recordings(make_run(), targets="current", derive="speed", exclude="speed", resample="1s")
    schema, new = about(table).schema, make_run().rename(columns=str.upper)
    np.testing.assert_array_equal(read_new(new, schema), table[schema.inputs])
    np.testing.assert_array_equal(read_new(new, schema, labelled=True), table)
    np.testing.assert_array_equal(read_new(table, schema, labelled=True), table)
    assert list(read_new(new.drop(columns="CURRENT"), schema, labelled=True)) == schema.inputs
    with pytest.raises(InputError, match="lacks 'force'"):
        read_new(new.drop(columns="FORCE"), schema)


def test_another_rate_is_refused(make_run):
    slow = make_run(1).assign(time=np.arange(40) * 2.0)
    with pytest.raises(InputError, match=r"a row every 2 s.*every 0.5 s"):
        read_new(slow, schema_of(make_run()))
    assert len(read_new(slow, schema_of(make_run()), resample="500ms")) == 157


def test_a_schema_may_say_little(make_run):
    schema = Schema(
        reading=FileOptions(), inputs=["force", "grade"], columns={"grade": Column(type="text", levels=["7"])}
    )
    table = read_new(make_run().assign(grade=7.0), schema)
    assert (list(table), set(table["grade"])) == (["force", "grade"], {"7"})


def test_any_subset_of_a_fleet_is_read_as_the_study_read_it():
    random = np.random.default_rng(0)
    machines = []
    for name in "ABCDEF":
        seconds = random.choice([10, 20, 90], 60, p=[0.9, 0.05, 0.05]).cumsum()
        readings = {"a": random.normal(size=60), "mode": random.choice(["x", "y"], 60), "y": random.random(60) < 0.1}
        machines.append(pd.DataFrame({"time": pd.to_datetime(seconds, unit="s"), "unit": name, **readings}))
    fleet = pd.concat(machines).sort_values("time")
    table = read_stream(fleet, label="y", asset="unit", test=list("DEF"), derive="a")
    for names in ("D", "E", "DF"):
        new = read_new(fleet[fleet["unit"].isin(list(names))], about(table).schema, labelled=True)
        for name in names:
            then, now = (one[one.index.get_level_values("asset") == name] for one in (table, new))
            pd.testing.assert_frame_equal(now.reset_index(drop=True), then.reset_index(drop=True))
            assert run_starts(now).tolist() == run_starts(then).tolist()


def test_results_return_under_the_index_of_a_frame(make_run):
    frames = [make_run(seed).set_axis([f"{seed}-{row}" for row in range(40)])[::-1] for seed in (1, 2)]
    for source in (frames[0], frames):
        table = read_new(source, schema_of(make_run()))
        result, given = as_given(table, table, source), pd.concat(frames) if source is frames else source
        pd.testing.assert_series_equal(result["force"], given["force"])
        assert ("recording" in result) == (source is frames)


def test_results_of_files_keep_their_order_and_name_the_asset(line):
    fleet = pd.concat([line.assign(unit=name, speed=line["speed"] + ord(name)) for name in "AB"]).sort_values("time")
    schema = about(read_stream(fleet, label="y", asset="unit")).schema
    files = [saved(fleet[40:], "late.csv"), saved(fleet[:40], "early.csv")]
    table = read_new(files, schema)
    result, given = as_given(table, table, files), pd.concat([fleet[40:], fleet[:40]])
    assert run_starts(table).tolist() == [0, 40]
    assert result.reset_index().to_numpy().tolist() == given[["time", "unit", "speed"]].to_numpy().tolist()


@pytest.mark.parametrize(("first", "then"), [("t (inlet)", "t (outlet)"), ("t", "t (outlet)"), ("t (inlet)", "t")])
def test_parentheses_tell_sensors_apart(first, then, read_later, make_run):
    with pytest.raises(InputError, match="lacks 't"):
        read_later(make_run().rename(columns={"force": first}), make_run(1).rename(columns={"force": then}))
