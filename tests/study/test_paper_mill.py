import doctest
import pickle

import numpy as np
import pandas as pd
import pytest

from sensaug.augment.imsda import IMSDA, SkippedGroupWarning
from sensaug.messages import InputError
from sensaug.study import paper_mill
from sensaug.study.paper_mill import AFTER_SPLIT, BEFORE_SPLIT, COPIES, NOTHING, SENSORS


def run(jobs):
    return [job() for job in jobs]


@pytest.fixture(scope="module")
def mill(real_data):
    return pd.read_csv(real_data / "paper-mill" / "data.zip")


@pytest.fixture(scope="module")
def noise():
    """One grade whose sensors say nothing about its 20 breaks, after 10 rows of another."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(310, len(SENSORS))), columns=SENSORS)
    return table.assign(x28=np.repeat([82, 139], [10, 300]), y=(table.index % 15 == 14).astype(int))


def test_docstring_example():
    result = doctest.testmod(paper_mill)
    assert result.attempted and not result.failed


def test_table_2_is_as_printed(mill):
    table = paper_mill.table_2(mill).round(4)
    assert len(table) == 5
    for column in ("normal", "failures", "imbalance"):
        assert table[column].tolist() == table[f"printed_{column}"].tolist()


def test_table_3_is_as_printed_except_for_one_more_rank_in_grade_82(mill):
    table = paper_mill.table_3(mill).set_index("grade").round(4)
    for column in ("lowest_rank", "highest_rank", "failures", "imbalance"):
        assert table[column].drop(82).tolist() == table[f"printed_{column}"].drop(82).tolist()
    assert table.loc[82, ["lowest_rank", "highest_rank", "failures"]].tolist() == [13, 17, 103]
    assert table["copies"].to_dict() == {96: 70, 82: 17, 118: 14, 139: 9, 112: 4}


def test_table_4_is_as_printed(mill):
    table = paper_mill.table_4(mill).round(4)
    assert len(table) == 36
    assert table["similarity"].tolist() == table["printed_similarity"].tolist()


def test_one_grouped_sampler_gives_tables_3_and_4(mill):
    sampler = IMSDA(variant="published", passes=1, group="x28")
    with pytest.warns(SkippedGroupWarning):
        X_all, y_all = sampler.fit_resample(mill.drop(columns="y"), mill["y"])
    failures = y_all.groupby(X_all["x28"]).sum().to_dict()
    assert failures == {96: 1332, 82: 103, 118: 85, 139: 46, 112: 9, 84: 2, 93: 1, 51: 1}
    assert sampler.skipped_groups_ == {84: 2, 93: 1, 51: 1}
    assert sampler.similarity_tables_[139][0].loc["x3", 5] == pytest.approx(0.4966, abs=5e-5)


def test_figure_2_curves_have_the_similarity_they_are_labelled_with(noise):
    curves = paper_mill.figure_2(noise).groupby(["sensor", "rank"])
    assert len(curves) == 6
    for _, curve in curves:
        assert curve["failure"].tolist() == list(range(2, 21))
        assert curve["real"].corr(curve["synthetic"]) == pytest.approx(curve["similarity"].iloc[0])


def test_the_validation_set_of_grade_118_has_the_five_failures_that_the_paper_counts(mill):
    table = paper_mill.table_7(mill, run, grades=[118])
    assert table["failures"].tolist() == [5, 5, 5]
    assert table["printed_f1"].tolist() == [0, 0.909, 0.909]


def test_table_9_sets_the_printed_row_beside_both_orders(noise):
    table = paper_mill.table_9(noise, run, grades=[139]).set_index("arm")
    assert table["printed_precision"].to_dict() == {NOTHING: 1, AFTER_SPLIT: 0.43, BEFORE_SPLIT: 0.43}
    assert table["failures"].nunique() == 1


def test_augmenting_before_the_split_finds_breaks_in_pure_noise(noise):
    summary = paper_mill.summarise(paper_mill.shuffled_fold_scores(noise, run, grades=[139]))
    forest = summary[summary["detector"] == "forest"].set_index("arm")["average_precision"]
    assert forest[BEFORE_SPLIT] > 0.8
    assert forest[[NOTHING, AFTER_SPLIT]].max() < 0.25


def test_time_blocks_score_every_row_once_with_jobs_that_survive_pickling(noise):
    scores = paper_mill.time_block_scores(noise, lambda jobs: run(pickle.loads(pickle.dumps(jobs))), grades=[139])
    arms = scores.groupby(["detector", "arm"])
    assert len(arms) == 6
    for _, arm in arms:
        assert arm["row"].tolist() == list(range(10, 310))
        assert arm["block"].tolist() == np.repeat(range(5), 60).tolist()
        assert arm["y"].tolist() == noise["y"][10:].tolist()


@pytest.mark.parametrize(("arm", "leaks"), [(AFTER_SPLIT, False), (COPIES, False), (BEFORE_SPLIT, True)])
def test_only_augmenting_before_the_split_depends_on_test_rows(noise, arm, leaks):
    X, y, train = noise[SENSORS].to_numpy(), noise["y"].to_numpy(), np.arange(200)
    changed = np.vstack([X[:200], -X[200:]])
    added, added_after_change = (paper_mill.added_failures(rows, y, train, arm) for rows in (X, changed))
    assert len(added) > 0
    assert np.array_equal(added, added_after_change) != leaks


def test_plain_copies_are_real_failures_and_as_many_as_imsda_adds(noise):
    X, y, train = noise[SENSORS].to_numpy(), noise["y"].to_numpy(), np.arange(310)
    copies = paper_mill.added_failures(X, y, train, COPIES)
    assert len(copies) == len(paper_mill.added_failures(X, y, train, AFTER_SPLIT))
    np.testing.assert_array_equal(np.unique(copies, axis=0), np.unique(X[y == 1], axis=0))


@pytest.mark.parametrize("training_rows", [10, 20], ids=["no failure", "one failure"])
def test_a_fold_with_hardly_any_failures_still_gives_scores(noise, training_rows):
    X, y = noise[SENSORS].to_numpy(), noise["y"].to_numpy()
    scores = paper_mill.fit_and_score(X, y, np.arange(training_rows), np.arange(300, 310), "logistic", NOTHING, 5)
    assert scores.shape == (10,) and np.isfinite(scores).all()


def test_summary_counts():
    scores = pd.DataFrame({"arm": NOTHING, "y": [1, 0, 1, 0], "score": [0.9, 0.8, 0.3, 0.1]})
    summary = paper_mill.summarise(scores, by=["arm"]).iloc[0]
    assert summary[["failures", "caught", "false_alarms", "f1"]].tolist() == [2, 1, 1, 0.5]
    assert summary["average_precision"] == pytest.approx((1 + 2 / 3) / 2)


def test_an_absent_grade_is_named(noise):
    with pytest.raises(InputError, match=r"grade 96\. The grades are 82 and 139"):
        paper_mill.table_2(noise)
