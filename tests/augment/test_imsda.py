import doctest

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.utils.estimator_checks import estimator_checks_generator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from sensaug.augment import imsda, low_rank
from sensaug.augment.imsda import IMSDA, VARIANTS, SkippedGroupWarning
from sensaug.augment.low_rank import reconstruct, similarity_table
from sensaug.messages import InputError

both_variants = pytest.mark.parametrize("variant", VARIANTS)
no_warnings = pytest.mark.filterwarnings("error")


def stream(failures=20, sensors=30, normal=200):
    """Correlated sensors; the failures are shifted and come last."""
    random = np.random.default_rng(0)
    y = np.repeat([0, 1], [normal, failures])
    shared = random.normal(size=(len(y), 2)) @ random.normal(size=(2, sensors))
    return shared + random.normal(size=(len(y), sensors)) + 2 * y[:, None], y


def repeats(rows):
    return len(rows) - len(np.unique(rows.round(7), axis=0))


@both_variants
def test_imbalanced_learn_estimator_checks(variant):
    checks = list(estimator_checks_generator(IMSDA(variant=variant)))
    assert checks
    for estimator, check in checks:
        check(estimator)


@pytest.mark.parametrize("module", [imsda, low_rank])
def test_docstring_examples(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed


def test_grid_search_over_a_pipeline():
    grid = {"imsda__threshold": [0.5, 0.9], "imsda__sampling_strategy": [0.3, 1.0]}
    search = GridSearchCV(make_pipeline(IMSDA(), LogisticRegression()), grid, cv=2, scoring="f1", error_score="raise")
    assert search.fit(*stream()).best_score_ > 0.8


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize("shape", [(6, 10), (15, 4)])
def test_similarity_is_the_correlation_with_the_reconstruction(shape, standardise):
    block = pd.DataFrame(np.random.default_rng(0).normal(size=shape) * np.geomspace(0.01, 100, shape[1]) + 500)
    table = similarity_table(block, standardise=standardise)
    for rank in table:
        expected = block.corrwith(reconstruct(block, rank, standardise=standardise))
        np.testing.assert_allclose(table[rank], expected, atol=1e-6)


def test_reconstruction_is_the_truncated_svd():
    block = np.random.default_rng(0).normal(size=(6, 10))
    left, strengths, right = np.linalg.svd(block)
    np.testing.assert_allclose(reconstruct(block, 2), left[:, :2] * strengths[:2] @ right[:2])
    with pytest.raises(InputError, match="ranks 1 to 6"):
        reconstruct(block, 7)


@both_variants
@pytest.mark.parametrize(
    ("setting", "added"),
    [({}, 180), ({"sampling_strategy": 0.5}, 80), ({"beta": 0.25}, 45), ({"sampling_strategy": {1: 27}}, 7)],
)
def test_amount_is_met_exactly_after_the_real_rows(variant, setting, added):
    X, y = stream()
    sampler = IMSDA(variant=variant, **setting)
    X_all, y_all = sampler.fit_resample(X, y)
    np.testing.assert_array_equal(X_all[: len(X)], X)
    assert y_all.tolist() == [*y, *[1] * added]
    assert sampler.sampling_strategy_ == {1: added}
    assert (sampler.imbalance_, sampler.imbalance_after_) == (0.1, (20 + added) / 200)
    assert sampler.n_copies_ == repeats(X_all)


def test_a_ratio_adds_as_many_rows_as_in_smote():
    X, y = stream()
    assert len(IMSDA(sampling_strategy=0.333).fit_resample(X, y)[0]) == len(
        SMOTE(sampling_strategy=0.333).fit_resample(X, y)[0]
    )


def test_nothing_is_added_to_data_that_is_balanced_enough():
    X, y = stream()
    sampler = IMSDA(sampling_strategy=0.05)
    np.testing.assert_array_equal(sampler.fit_resample(X, y)[0], X)
    assert sampler.origin_.empty


@both_variants
def test_further_passes_add_new_rows(variant):
    X, y = stream()
    sampler = IMSDA(variant=variant, passes=4)
    X_all, _ = sampler.fit_resample(X, y)
    assert sampler.origin_["pass"].max() == 4
    assert repeats(X_all) == (19 if variant == "published" else 0)


def test_part_of_a_pass_is_spread_over_failures_and_ranks():
    origin = IMSDA(sampling_strategy={1: 70}).fit(*stream()).origin_
    assert origin["row"].value_counts().value_counts().to_dict() == {2: 10, 3: 10}
    assert origin["rank"].nunique() > 5


def test_a_published_row_is_its_real_row_rebuilt_at_its_rank():
    X, y = stream()
    sampler = IMSDA(variant="published", passes=1, threshold=0.7)
    synthetic = sampler.fit_resample(X, y)[0][len(X) :]
    assert set(sampler.origin_["row"]) == set(range(201, 220))
    for rank, rows in sampler.origin_.groupby("rank"):
        np.testing.assert_allclose(synthetic[rows.index], reconstruct(X[201:], rank).loc[rows["row"] - 201])
    weakest = sampler.similarity_tables_[None][0].min()
    lowest = sampler.origin_["rank"].min()
    assert weakest.loc[lowest - 1] < 0.7 <= weakest.loc[lowest:].min()


def test_a_default_row_takes_half_of_the_passing_sensors_from_its_rank():
    X, y = stream(failures=12, sensors=200)
    block = X[200:]
    sampler = IMSDA(passes=1, threshold=0.7)
    synthetic = sampler.fit_resample(X, y)[0][len(X) :]
    assert set(sampler.origin_["row"]) == set(range(200, 212))
    assert set(sampler.origin_["rank"]) == set(range(1, 11))
    passing = similarity_table(block, standardise=True) >= 0.7
    assert 0 < passing[1].sum() < 200
    for rank, rows in sampler.origin_.groupby("rank"):
        rebuilt = reconstruct(block, rank, standardise=True).to_numpy().clip(block.min(axis=0), block.max(axis=0))
        new, changed = synthetic[rows.index], synthetic[rows.index] != X[rows["row"]]
        np.testing.assert_allclose(new[changed], rebuilt[rows["row"] - 200][changed])
        assert not changed[:, ~passing[rank]].any()
        assert 0.35 < changed[:, passing[rank]].mean() < 0.6


def test_default_stays_within_the_range_of_neighbouring_failures():
    X, y = stream(failures=100, normal=3000)
    X[y == 1] += np.arange(100)[:, None]
    sampler = IMSDA()
    synthetic = sampler.fit_resample(X, y)[0][len(X) :]
    assert sampler.origin_["pass"].max() > 1
    for row, rows in sampler.origin_.groupby("row"):
        near = X[3000:].take(np.arange(-15, 16) + row - 3000, axis=0, mode="wrap")
        assert ((near.min(axis=0) <= synthetic[rows.index]) & (synthetic[rows.index] <= near.max(axis=0))).all()


@pytest.mark.parametrize("threshold", [0.5, 0.95])
@pytest.mark.parametrize(("failures", "sensors"), [(3, 3), (3, 600), (100, 3), (100, 600), (10_000, 3), (10_000, 20)])
def test_new_rows_at_every_size(failures, sensors, threshold):
    X, y = stream(failures, sensors, normal=2 * failures)
    sampler = IMSDA(threshold=threshold)
    X_all, y_all = sampler.fit_resample(X, y)
    assert y_all.sum() == 2 * failures
    assert sampler.n_copies_ == repeats(X_all) == 0


def test_sensors_below_the_threshold_stay_real_when_no_rank_passes():
    X, y = stream(failures=3, sensors=600)
    synthetic = IMSDA(passes=1, threshold=0.8).fit_resample(X, y)[0][len(X) :]
    assert pd.DataFrame(synthetic).corrwith(pd.DataFrame(X[-3:])).min() >= 0.8
    assert 0 < (synthetic == X[-3:]).all(axis=0).sum() < 600


def test_copies_make_up_what_the_data_cannot_give():
    sampler = IMSDA()
    X_all, y_all = sampler.fit_resample(*stream(failures=3, sensors=3))
    assert y_all.sum() == 200
    assert sampler.n_copies_ == repeats(X_all) == 191


def test_identical_failures_give_only_copies():
    X, y = stream()
    X[y == 1] = X[-1]
    assert IMSDA().fit(X, y).n_copies_ == 180


def test_default_ignores_units_and_zero_points():
    X, y = stream()
    factor, offset = np.geomspace(1e-4, 1e4, 30), np.arange(30) * 10
    converted = IMSDA(passes=3).fit_resample(X * factor + offset, y)[0]
    np.testing.assert_allclose((converted - offset) / factor, IMSDA(passes=3).fit_resample(X, y)[0], atol=1e-6)


def test_results_repeat_without_a_seed_and_change_with_one():
    X, y = stream()
    first, again, other = (IMSDA(random_state=seed).fit_resample(X, y)[0] for seed in (None, None, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@no_warnings
@both_variants
def test_stuck_sensors_and_empty_cells_are_carried_over(variant):
    X, y = stream()
    X[:, 0], X[y == 1, 1], X[:, 2], X[205, 3], X[206, 4] = 0.1, 0.7, np.nan, np.nan, np.inf
    sampler = IMSDA(variant=variant)
    synthetic = sampler.fit_resample(X, y)[0][len(X) :]
    real = X[sampler.origin_["row"]]
    np.testing.assert_array_equal(synthetic[:, :3], real[:, :3])
    np.testing.assert_array_equal(np.isfinite(synthetic), np.isfinite(real))
    assert sampler.n_copies_ < 20


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, lambda X: pd.DataFrame(X, dtype="Int64")])
def test_integer_counts_are_not_truncated(container):
    X, y = stream()
    counts = (10 * X).round()
    X_all, _ = IMSDA().fit_resample(container(counts.astype(int)), y)
    np.testing.assert_allclose(X_all, IMSDA().fit_resample(counts, y)[0])


@no_warnings
@pytest.mark.parametrize("index", [pd.date_range("2024-01-01", periods=220, freq="min"), pd.Index([7, 8] * 110)])
def test_a_mixed_table_keeps_its_levels_types_and_index(index):
    X, y = stream(sensors=6)
    steps = np.arange(len(X))
    carried = {
        "shift": np.array(["day", "night"])[steps % 2],
        "line": pd.Categorical(steps % 4),
        "code": steps % 3 * 14 + 82,
        "valve": (steps % 5 == 0).astype(int),
        "open": steps % 3 == 0,
        "time": pd.date_range("2024-01-01", periods=len(X), tz="UTC"),
    }
    table = pd.DataFrame(X, dtype="float32").add_prefix("x").assign(**carried).set_axis(index)
    labels = pd.Series(np.where(y, "NOK", "OK"), index=index, name="state")
    sampler = IMSDA(categorical="code")
    table_all, labels_all = sampler.fit_resample(table, labels)
    rows = [*steps, *sampler.origin_["row"]]
    pd.testing.assert_frame_equal(table_all[: len(table)], table, check_freq=False)
    pd.testing.assert_frame_equal(table_all[list(carried)], table[list(carried)].iloc[rows])
    pd.testing.assert_series_equal(labels_all, labels.iloc[rows])
    assert len(table_all) == 400 and not table_all.duplicated().any()


def test_a_plain_index_counts_on():
    X, y = stream()
    table, labels = IMSDA().fit_resample(pd.DataFrame(X), pd.Series(y))
    assert table.index.tolist() == labels.index.tolist() == list(range(400))


def test_groups_run_apart_and_small_ones_are_named():
    X, y = stream(failures=33)
    grade = np.repeat([9, 1, 2, 3, 4], [200, 20, 10, 2, 1])
    X = np.column_stack([X + 1000 * grade[:, None], grade])
    sampler = IMSDA(group=-1, sampling_strategy={1: 123})
    with pytest.warns(SkippedGroupWarning, match=r"at least 3 .* group 9.0 \(0 failures\), group 3.0 \(2 failures\)"):
        synthetic = sampler.fit_resample(X, y)[0][len(X) :]
    assert sampler.skipped_groups_ == {9: 0, 3: 2, 4: 1}
    assert sampler.origin_["group"].value_counts().to_dict() == {1: 60, 2: 30}
    np.testing.assert_array_equal(synthetic[:, -1], sampler.origin_["group"])
    assert np.abs(synthetic[:, :-1] - 1000 * synthetic[:, -1:]).max() < 20


def test_too_few_failures_leave_the_data_as_it_is():
    X, y = stream(failures=2)
    with pytest.warns(SkippedGroupWarning, match=r"the data \(2 failures\)"):
        X_all, _ = IMSDA().fit_resample(X, y)
    np.testing.assert_array_equal(X_all, X)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"variant": "publishd"}, "Did you mean 'published'"),
        ({"group": "sensr_1"}, "Did you mean 'sensor_1'"),
        ({"categorical": [99]}, "position from 0 to 29"),
        ({"threshold": 50}, "threshold must be"),
        ({"beta": 0}, "beta must be"),
        ({"sampling_strategy": 2}, "sampling_strategy must be"),
        ({"passes": 1.5}, "whole number"),
        ({"beta": 0.5, "passes": 1}, "only one"),
    ],
)
def test_mistakes_are_explained(setting, message):
    X, y = stream()
    with pytest.raises(InputError, match=message):
        IMSDA(**setting).fit_resample(pd.DataFrame(X).add_prefix("sensor_"), y)
