import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sensaug import IMSDA, InputError
from sensaug.augment.imsda import SkippedGroupWarning

NOTEBOOK = "paper_mill_breaks"


@pytest.fixture(scope="module")
def mill(real_data, run_cells):
    return run_cells(NOTEBOOK, until="paper_table_7", grades=[118])


@pytest.fixture(scope="module")
def noise_file(tmp_path_factory):
    """One grade whose sensors say nothing about its 20 breaks."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 60)), columns=[f"x{n}" for n in range(1, 61)])
    time = pd.date_range("2026-01-01", periods=300, freq="2min")
    path = tmp_path_factory.mktemp("mill") / "noise.csv"
    table.assign(time=time, x28=139, y=(table.index % 15 == 14).astype(int)).to_csv(path, index=False)
    return str(path)


@pytest.fixture(scope="module")
def noise(noise_file, run_cells):
    return run_cells(NOTEBOOK, data=noise_file, grades=[139])


def arrays(noise):
    return noise.mill[noise.sensors].to_numpy(), noise.mill["y"].to_numpy()


def test_table_2_is_as_printed(mill):
    table = mill.table_2.round(4)
    assert len(table) == 5
    for column in ("normal", "failures", "imbalance"):
        assert table[column].tolist() == table[f"printed_{column}"].tolist()


def test_table_3_is_as_printed_except_for_one_more_rank_in_grade_82(mill):
    table = mill.table_3.set_index("grade").round(4)
    for column in ("lowest_rank", "highest_rank", "failures", "imbalance"):
        assert table[column].drop(82).tolist() == table[f"printed_{column}"].drop(82).tolist()
    assert table.loc[82, ["lowest_rank", "highest_rank", "failures"]].tolist() == [13, 17, 103]
    assert table["copies"].to_dict() == {96: 70, 82: 17, 118: 14, 139: 9, 112: 4}


def test_table_4_is_as_printed(mill):
    table = mill.table_4.round(4)
    assert len(table) == mill.equal == 36
    assert table["similarity"].tolist() == table["printed_similarity"].tolist()


def test_the_validation_set_of_grade_118_has_the_five_failures_that_the_paper_counts(mill):
    assert mill.table_7["failures"].tolist() == [5, 5, 5]
    assert mill.table_7["printed_f1"].tolist() == [0, 0.909, 0.909]


def test_one_grouped_sampler_gives_tables_3_and_4(real_data):
    table = pd.read_csv(real_data / "paper-mill" / "data.zip")
    sampler = IMSDA(variant="published", passes=1, group="x28")
    with pytest.warns(SkippedGroupWarning):
        X_all, y_all = sampler.fit_resample(table.drop(columns="y"), table["y"])
    failures = y_all.groupby(X_all["x28"]).sum().to_dict()
    assert failures == {96: 1332, 82: 103, 118: 85, 139: 46, 112: 9, 84: 2, 93: 1, 51: 1}
    assert sampler.skipped_groups_ == {84: 2, 93: 1, 51: 1}
    assert sampler.similarity_tables_[139][0].loc["x3", 5] == pytest.approx(0.4966, abs=5e-5)


def test_only_augmenting_before_the_split_finds_breaks_in_pure_noise(noise):
    worth = pd.read_csv(Path(noise.out, "tables/worth.csv")).query("detector == 'forest'")
    leaks = worth["arm"] == noise.BEFORE_SPLIT
    assert worth["average_precision"][leaks].item() > 0.8 and worth["average_precision"][~leaks].max() < 0.3
    assert json.loads(Path(noise.out, "summary.json").read_text())["verdict"] in ("unclear", "no_gain")


@pytest.mark.parametrize(("arm", "leaks"), [("AFTER_SPLIT", False), ("COPIES", False), ("BEFORE_SPLIT", True)])
def test_only_augmenting_before_the_split_depends_on_test_rows(noise, arm, leaks):
    X, y = arrays(noise)
    changed = np.vstack([X[:200], -X[200:]])
    added, after_change = (noise.added_failures(rows, y, np.arange(200), getattr(noise, arm)) for rows in (X, changed))
    assert len(added) > 0
    assert np.array_equal(added, after_change) != leaks


def test_plain_copies_are_real_failures_and_as_many_as_imsda_adds(noise):
    (X, y), train = arrays(noise), np.arange(300)
    copies = noise.added_failures(X, y, train, noise.COPIES)
    assert len(copies) == len(noise.added_failures(X, y, train, noise.AFTER_SPLIT))
    np.testing.assert_array_equal(np.unique(copies, axis=0), np.unique(X[y == 1], axis=0))


def test_time_blocks_score_every_row_once(noise):
    arms = noise.in_blocks.groupby(["detector", "arm"])
    assert len(arms) == 6
    for _, arm in arms:
        assert arm.index.get_level_values("row").tolist() == list(range(300))
        assert pd.factorize(arm["fit"])[0].tolist() == np.repeat(range(5), 60).tolist()


def test_table_9_sets_the_printed_row_beside_both_orders(noise):
    assert noise.table_9["printed_precision"].tolist() == [1, 0.43, 0.43]
    assert noise.table_9["failures"].nunique() == 1


@pytest.mark.parametrize("training_rows", [10, 20], ids=["no failure", "one failure"])
def test_a_fold_with_hardly_any_failures_still_gives_scores(noise, training_rows):
    X, y = arrays(noise)
    model = noise.fitting(noise.logistic, X[:training_rows], y[:training_rows])()
    assert np.isfinite(model.predict_proba(X)).all()


def test_an_absent_grade_is_named(noise_file, run_cells):
    with pytest.raises(InputError, match=r"grade 96\. The grades are 139"):
        run_cells(NOTEBOOK, data=noise_file, grades=[96])
