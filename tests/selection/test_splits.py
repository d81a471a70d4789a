import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score

from sensaug.data.index import LEVELS
from sensaug.messages import InputError
from sensaug.selection.splits import HoldOut, RecordingSplit, validation_for


def table(*recordings):
    """Each recording is a dict of its levels, with `rows` and the time of its `start` if they matter."""
    columns = {level: [] for level in LEVELS}
    for run, given in enumerate(recordings):
        rows, name = given.get("rows", 100), given.get("recording", "log")
        levels = {
            "role": "train",
            "asset": "",
            "recording": name,
            "part": given.get("asset", name),
            **given,
            "run": run,
        }
        for level in LEVELS[:5]:
            columns[level] += [levels[level]] * rows
        columns["row"] += range(rows)
        columns["time"] += [given.get("start", 0.0) + row for row in range(rows)]
    columns["step"] = range(len(columns["row"]))
    return pd.DataFrame({"x": 0.0, **columns}).set_index(LEVELS)


def files(names, **more):
    return [{"recording": name, **more} for name in names]


def held(splitter, data, level, y=None):
    return [list(data.index.get_level_values(level)[rows].unique()) for _, rows in splitter.split(data, y)]


def label(length, *failures):
    return np.isin(np.arange(length), failures).astype(float)


def validation(data, y=None, **settings):
    train, test = next(HoldOut(**settings).split(data, y))
    return validation_for(data, test, **settings), data.iloc[train]


def test_the_last_fifth_of_the_parts_is_the_test_and_validation_withholds_parts():
    data = table(*({"recording": f"{part}{repeat}", "part": part} for part in "jihgfedcba" for repeat in (1, 2)))
    assert held(HoldOut(), data, "part") == [["b", "a"]]
    assert "b1, b2, a1 and a2" in HoldOut().describe(data)
    cv, train = validation(data)
    assert held(cv, train, "part") == [list("jih"), list("gf"), list("edc")]


def test_repeats_of_one_part_are_withheld_whole_if_the_test_is_of_that_part():
    data = table(*files("abcd", part="p"))
    assert held(HoldOut(), data, "recording") == [["d"]]
    assert held(*validation(data), "recording") == [["a"], ["b"], ["c"]]


def test_a_new_part_is_imitated_by_the_same_stretch_of_every_repeat():
    cv, train = validation(table(*files("ab", part="p", rows=90), *files("c", role="test")))
    kept, withheld = list(cv.split(train))[1]
    assert withheld.tolist() == [*range(30, 60), *range(120, 150)]
    assert kept.tolist() == [*range(22), *range(68, 112), *range(158, 180)]
    assert "only approximates a new part" in cv.describe(train)


def test_given_roles_are_kept():
    data = table(*files("a"), *files("b", role="validation"), *files("c", role="test"))
    assert held(HoldOut(each=True), data, "recording") == [["c"]]
    cv, train = validation(data)
    ((kept, withheld),) = cv.split(train)
    assert (kept.tolist(), withheld.tolist()) == (list(range(100)), list(range(100, 200)))
    assert cv.describe(train) == "Choices were made on b."


def test_validation_may_not_repeat_a_test_part_that_training_lacks():
    others = [*files("b", role="validation", part="q"), *files("c", role="test", part="q")]
    with pytest.raises(InputError, match="repeats the test part q"):
        validation(table(*files("a", part="p"), *others))
    validation(table(*files("a", part="q"), *others))


@pytest.mark.parametrize("failures", [False, True])
def test_each_block_is_the_test_once_and_the_default_comes_last(failures):
    splits = list(HoldOut(each=True, failures=failures).split(np.zeros((500, 1)), np.zeros(500)))
    assert [(test[0], test[-1]) for _, test in splits] == [(first, first + 99) for first in range(0, 500, 100)]
    assert splits[1][0].tolist() == [*range(92), *range(208, 500)]


def test_the_gap_counts_steps_and_not_positions():
    data = table({"rows": 300}).iloc[np.r_[0:100, 200:300]]
    assert [len(train) for train, _ in RecordingSplit(2).split(data)] == [100, 100]


def test_the_files_of_a_stream_are_one_stream():
    data = table(*files("abc", rows=200))
    _, test = next(HoldOut(failures=True).split(data, label(600, 5)))
    assert test.tolist() == list(range(480, 600))


def test_a_failure_that_reaches_into_the_gap_is_dropped_whole():
    y = label(500, 100, 380, 386, 393)
    y[381:386] = np.nan
    train, _ = next(HoldOut(failures=True).split(np.zeros((500, 1)), y))
    assert sorted(set(range(392)) - set(train)) == [380, 386]


def test_labels_in_the_test_block_move_no_row():
    splits = [next(HoldOut(failures=True).split(table({"rows": 500}), label(500, 391, *at))) for at in ([400], [499])]
    for one, other in zip(*splits, strict=True):
        np.testing.assert_array_equal(one, other)


def test_rounds_without_failures_are_left_out():
    X, cv = np.zeros((400, 1)), RecordingSplit(4, failures=True)
    assert [rows[0] for _, rows in cv.split(X, label(400, 50, 350))] == [0, 300]
    assert "2 more rounds" in cv.describe(X, label(400, 50, 350))
    with pytest.raises(InputError, match="hold 2 failures"):
        list(cv.split(X, label(400, 20, 50)))


def test_the_few_failing_assets_of_a_large_fleet_reach_every_side():
    data = table(*({"asset": f"drive {number}", "rows": 6} for number in range(1500)))
    y = label(len(data), *range(5, 60, 6))
    train, test = next(HoldOut(failures=True).split(data, y))
    assert (len(train), len(test), y[test].sum()) == (7200, 1800, 2)
    folds = list(validation_for(data, test, 4, failures=True).split(data.iloc[train], y[train]))
    assert [(len(kept), len(rows), y[train][rows].sum()) for kept, rows in folds] == [(5400, 1800, 2)] * 4
    assets = data.index.get_level_values("asset")
    assert not set(assets[train]) & set(assets[test])


@pytest.mark.parametrize("failures", [False, True])
def test_two_assets_on_one_clock_lose_the_same_stretch_of_time(failures):
    data = table({"asset": "a", "rows": 600}, {"asset": "b", "rows": 400, "start": 200.0})
    y, times = label(1000, *range(20, 1000, 40)), data.index.get_level_values("time")
    train, test = next(HoldOut(failures=failures).split(data, y))
    assert (times[train].max(), times[test].min(), len(test)) == (491, 500, 200)
    for kept, rows in validation_for(data, test, failures=failures).split(data.iloc[train], y[train]):
        assert np.abs(np.subtract.outer(times[train][kept].to_numpy(), times[train][rows].to_numpy())).min() > 8


def test_three_assets_are_withheld_whole():
    data = table(*({"asset": name} for name in "abc"))
    assert "the asset c" in HoldOut().describe(data)
    assert held(*validation(data), "asset") == [["a"], ["b"]]


def test_too_little_data_is_refused():
    with pytest.raises(InputError, match="too few to train, choose and test on"):
        next(HoldOut().split(table({"rows": 40})))
    with pytest.raises(InputError, match="too few to cut into 5 `blocks`"):
        next(HoldOut(failures=True).split(table({"rows": 150}), np.zeros(150)))
    with pytest.raises(InputError, match="no labelled row to test on"):
        next(HoldOut(failures=True).split(table({"rows": 500}), np.where(np.arange(500) < 400, 0, np.nan)))
    with pytest.raises(InputError, match="Only 20 training rows"):
        next(RecordingSplit().split(table({"rows": 300}), np.where(np.arange(300) < 20, 0, np.nan)))


def test_they_are_scikit_learn_splitters():
    X = np.random.default_rng(0).normal(size=(600, 2))
    assert cross_val_score(Ridge(), X, X[:, 0], cv=HoldOut(each=True)).shape == (5,)
    cv = clone(RecordingSplit(4, failures=True))
    assert GridSearchCV(LogisticRegression(), {"C": [1, 10]}, cv=cv).fit(X, X[:, 0] > 1.8).n_splits_ == 4
    groups = np.arange(600) % 3
    assert [set(groups[rows]) for _, rows in RecordingSplit().split(X, groups=groups)] == [{0}, {1}, {2}]
