import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from sensaug.data.printed import printed
from sensaug.data.simulated import wandering
from sensaug.scoring.blocks import failure_blockings, memory_steps, regression_blockings
from sensaug.scoring.intervals import Gain, more_data_needed, paired_gain, pooled_score
from sensaug.scoring.metrics import METRICS
from sensaug.scoring.ranks import rank_test, wins
from sensaug.scoring.verdicts import ONE_OF_MANY, Evidence, decide, decide_each, holm

MSE, DEV, PRECISION = METRICS["mse"], METRICS["dev"], METRICS["average_precision"]


def rows_of(count, **levels):
    """Rows whose levels each take so many values, in equal stretches."""
    columns = {level: np.arange(count) * values // count for level, values in {**levels, "step": count}.items()}
    return pd.DataFrame({"y": 0.0, **columns}).set_index(list(columns))


def word(gain):
    return decide(Evidence(gain, augmented=True), 0.05).word


def error_gain(seed, share, rows=1200):
    """Two arms with slowly wandering errors, of which the new one has `share` of the old one's MSE."""
    errors = wandering(rows, 2, np.random.default_rng(seed), 0.8) * [np.sqrt(share), 1]
    return paired_gain(np.zeros(rows), *errors.T, MSE)


def paper(experiment):
    rows = printed("milling_table_3")
    rows = rows[rows["experiment"].str.startswith(experiment)]
    table = rows.pivot(index=["experiment", "metric", "model"], columns="arm", values="mean")
    return table[["original", "highest", "quadratic", "linear"]]


@pytest.mark.parametrize(
    ("experiment", "friedman", "ranks", "quadratic"),
    [
        ("1", (2.2683, 0.5186), [2.6562, 2.3750, 2.7500, 2.2188], [6, 7, 3]),
        ("2", (10.7647, 0.0131), [3.3438, 2.4062, 1.9375, 2.3125], [2, 13, 1]),
    ],
)
def test_rank_statistics_of_the_papers_table_3(experiment, friedman, ranks, quadratic):
    test = rank_test(paper(experiment))
    assert (test.statistic, test.p_value) == pytest.approx(friedman, abs=1e-4)
    assert test.mean_ranks.tolist() == pytest.approx(ranks, abs=1e-4)
    assert test.critical_distance == pytest.approx(1.1726, abs=1e-4)
    assert wins(paper(experiment), "original").loc["quadratic", ["worse", "better", "level"]].tolist() == quadratic


def test_only_quadratic_weighting_differs_from_the_original():
    p_values = rank_test(paper("2")).pairwise["original"]
    assert p_values[p_values < 0.05].to_dict() == {"quadratic": pytest.approx(0.0111, abs=1e-4)}
    errors = paper("2").xs("mse", level="metric")
    assert np.exp(np.log(errors["quadratic"] / errors["original"]).mean()) == pytest.approx(0.779, abs=1e-3)


@pytest.mark.parametrize("errors", [[[1, 2], [2, 1]], [[1, 2, 3]], [[1, 1, 1], [2, 2, 2]]])
def test_a_rank_test_that_does_not_apply_says_so(errors):
    assert "does not apply" in rank_test(pd.DataFrame(errors))


def test_regression_errors():
    assert MSE([1, -3], [2, 1]) == metrics.mean_squared_error([1, -3], [2, 1])
    assert DEV([1, -3], [2, 1]) == 25


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_and_its_jackknife_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    failed = np.arange(960) % 20 == 10
    new, old = np.round(rng.normal(size=(2, 960)) + np.outer([2, 1], failed), 1)
    assert PRECISION(failed, new) == pytest.approx(metrics.average_precision_score(failed, new))

    def advantage(rows):
        return np.log(np.divide(*(metrics.average_precision_score(failed[rows], arm[rows]) for arm in (new, old))))

    block = np.maximum(np.arange(960) - 10, 0) // 80
    margin = 2.200985 * np.sqrt(11 * np.var([advantage(block != one) for one in range(12)]))
    gain = paired_gain(failed, new, old, PRECISION)
    assert np.log1p([gain.estimate, gain.high]) == pytest.approx(advantage(block >= 0) + np.array([0, margin]))


def test_separate_calibrations_cannot_collapse_a_pooled_score():
    failed, rounds = np.arange(600) % 20 == 0, np.arange(600) // 200
    scores = failed + 10.0 * rounds
    assert PRECISION(failed, scores) < 0.5
    assert pooled_score(PRECISION, failed, scores, rounds) == 1
    assert paired_gain(failed, failed, scores, PRECISION, rounds=rounds).high == pytest.approx(0)
    assert pooled_score(PRECISION, [1, 1, 1, 0, 1], [1, 1, 1, 1, 0], [0, 0, 0, 1, 1]) == (3 * 1 + 0.5) / 4


def test_the_interval_covers_95_percent_on_autocorrelated_errors():
    assert 0.92 <= np.mean([gain.low <= 0.2 <= gain.high for gain in (error_gain(s, 0.8) for s in range(300))]) <= 0.98


@pytest.mark.parametrize("bias", [0, 1])
def test_the_interval_for_dev_rejects_a_true_null_one_time_in_twenty(bias):
    arms = (10 + bias + wandering(1200, 2, np.random.default_rng(seed), 0.8).T for seed in range(300))
    assert 0.025 <= np.mean([paired_gain(np.full(1200, 10), *pair, DEV).p_value < 0.05 for pair in arms]) <= 0.08


def test_a_worse_arm_hurts_and_a_better_one_helps():
    assert [word(error_gain(0, share)) for share in (3, 0.3)] == ["hurts", "helps"]
    measured = 10 + wandering(1200, 1, np.random.default_rng(0))
    assert [word(paired_gain(measured, measured + bias, measured + 1, DEV)) for bias in (2, 0.5)] == ["hurts", "helps"]


def test_targets_combine_by_the_geometric_mean():
    old = np.random.default_rng(0).normal(size=(1, 500, 2)) * [1, 1000]
    assert paired_gain(np.zeros((500, 2)), old * [0.5, 1], old, MSE).estimate == pytest.approx(0.5)


def test_repeats_never_narrow_the_interval():
    new, old = 1 + 0.3 * np.random.default_rng(0).normal(size=(2, 500))

    def width(offsets):
        gain = paired_gain(np.zeros(500), np.add.outer(offsets, new), np.tile(old, (len(offsets), 1)), MSE)
        return gain.high - gain.low

    assert width(np.zeros(50)) == pytest.approx(width(np.zeros(1)))
    assert width(np.array([-0.3, 0.3])) > 2 * width(np.zeros(1))


@pytest.mark.parametrize(
    ("rows", "memory", "width", "levels", "blocks"),
    [
        (1200, 0, 1, {}, [12]),
        (39, 0, 1, {}, []),
        (1200, 0, 100, {}, [6]),
        (1200, 0.999, 1, {}, []),
        (1200, 0, 1, {"part": 2, "recording": 2}, [12]),
        (1200, 0, 1, {"part": 3, "recording": 6}, [12, 3]),
        (1200, 0, 1, {"part": 20, "recording": 20}, [20]),
        (1200, 0, 1, {"asset": 600}, [48]),
        (100, 0, 1, {"asset": 5}, [5]),
        (1200, 0, 1, {"recording": 60}, []),
    ],
)
def test_regression_blocks(rows, memory, width, levels, blocks):
    differences = wandering(rows, 1, np.random.default_rng(0), memory)
    assert [len(set(one)) for one in regression_blockings(rows_of(rows, **levels), differences, width)] == blocks


def test_repeats_of_a_part_add_no_evidence():
    errors = np.random.default_rng(0).normal(size=(2, 600))
    once = paired_gain(rows_of(600), *errors, MSE)
    repeated = paired_gain(rows_of(3000, recording=5), *np.tile(errors, 5), MSE)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_a_gain_on_one_of_four_parts_is_not_enough():
    old = np.random.default_rng(0).normal(size=2400)
    new = np.where(np.arange(2400) < 600, 0, old)
    assert paired_gain(rows_of(2400, recording=4), new, old, MSE).low > 0
    assert paired_gain(rows_of(2400, part=4, recording=4), new, old, MSE).low < 0


def test_blocks_keep_failures_and_assets_whole():
    row = np.arange(2400)
    failure = np.where(row % 100 >= 70, row // 100, -1)
    (block,) = failure_blockings(rows_of(2400), failure)
    assert block[failure >= 0].tolist() == np.repeat(range(12), 60).tolist()
    (block,) = failure_blockings(rows_of(2400, asset=24), np.where(row < 1200, failure, -1))
    assert block.tolist() == np.tile(np.repeat(range(12), 100), 2).tolist()
    assert [len(set(one)) for one in failure_blockings(rows_of(2400, asset=4), failure)] == [12, 4]


def test_too_little_test_data_settles_nothing():
    short = paired_gain(np.zeros(30), np.ones(30), np.full(30, 9), MSE)
    failed = np.arange(900) % 100 < 20
    few = paired_gain(failed, failed, np.zeros(900), PRECISION)
    assert (word(short), word(few), more_data_needed(few, 0.05)) == ("unclear", "unclear", None)
    assert "only 9 failures" in few.too_little
    assert paired_gain(np.zeros(50), np.ones(50), np.ones(50), PRECISION).estimate == 0


def test_as_much_more_data_as_asked_for_usually_settles_the_verdict():
    settled = []
    for seed, share in enumerate(np.linspace(0.6, 1.3, 100)):
        if factor := more_data_needed(error_gain(seed, share), 0.05):
            settled.append(word(error_gain(1000 + seed, share, 1200 * factor)) != "unclear")
    assert len(settled) > 40
    assert 0.65 <= np.mean(settled) <= 0.92
    assert more_data_needed(Gain(0.3, 0.2, 0.4, 0.001, 12), 0.05) is None


def test_a_reason_shows_why_a_figure_that_rounds_to_the_least_gain_falls_short():
    assert "is 4.96%, short of 5%" in decide(Evidence(Gain(0.0496, 0.01, 0.09, 0.01, 12), True), 0.05).reason
    assert "at 2%, short of 2.5%" in decide(Evidence(Gain(0.01, 0.0, 0.024, 0.06, 12), True), 0.025).reason


def test_memory_is_the_autocorrelation_time():
    assert 15 <= memory_steps(wandering(50_000, 1, np.random.default_rng(0), 0.95)) <= 25


@pytest.mark.parametrize(
    ("gain", "more", "word"),
    [
        ((0.2, 0.1, 0.3, 0.001), {}, "helps"),
        ((0.04, 0.01, 0.07, 0.01), {}, "unclear"),
        ((0.2, -0.1, 0.4, 0.2), {}, "unclear"),
        ((0.02, 0.01, 0.03, 0.001), {}, "no_gain"),
        ((-0.2, -0.3, -0.1, 0.001), {}, "hurts"),
        ((0.2, 0.1, 0.3, 0.001), {"augmented": False}, "no_gain"),
        ((0.2, 0.1, 0.3, 0.001), {"objections": ("a leak",)}, "unclear"),
        ((0.2, 0.1, 0.3, 0.001), {"too_little": "six failures"}, "unclear"),
    ],
)
def test_verdict_rules(gain, more, word):
    assert decide(Evidence(Gain(*gain, 12), **{"augmented": True, **more}), 0.05).word == word


def test_several_verdicts_are_holm_adjusted():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    family = [Evidence(Gain(0.2, 0.01, 0.4, p_value, 12), True) for p_value in (0.001, 0.03, 0.04)]
    assert [verdict.word for verdict in decide_each(family, 0.05)] == ["helps", "unclear", "unclear"]
    assert decide_each(family, 0.05)[1].reason == ONE_OF_MANY
