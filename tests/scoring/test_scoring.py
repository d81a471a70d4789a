import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from sensaug.data.simulated import wandering
from sensaug.scoring import alarms
from sensaug.scoring.intervals import Gain, memory_steps, paired_gain
from sensaug.scoring.metrics import dev, mse
from sensaug.scoring.ranks import rank_test, wins
from sensaug.scoring.verdicts import Evidence, decide, decide_each, holm
from sensaug.study.milling_printed import TABLE_3


def printed(experiment):
    rows = TABLE_3[TABLE_3["experiment"].str.startswith(experiment)]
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
    test = rank_test(printed(experiment))
    assert (test.statistic, test.p_value) == pytest.approx(friedman, abs=1e-4)
    assert test.mean_ranks.tolist() == pytest.approx(ranks, abs=1e-4)
    assert test.critical_distance == pytest.approx(1.1726, abs=1e-4)
    assert wins(printed(experiment), "original").loc["quadratic", ["worse", "better", "level"]].tolist() == quadratic


def test_only_quadratic_weighting_differs_from_the_original():
    p_values = rank_test(printed("2")).pairwise["original"]
    assert p_values[p_values < 0.05].to_dict() == {"quadratic": pytest.approx(0.0111, abs=1e-4)}
    errors = printed("2").xs("mse", level="metric")
    assert np.exp(np.log(errors["quadratic"] / errors["original"]).mean()) == pytest.approx(0.779, abs=1e-3)


@pytest.mark.parametrize("errors", [[[1, 2], [2, 1]], [[1, 2, 3]], [[1, 1, 1], [2, 2, 2]]])
def test_a_rank_test_that_does_not_apply_says_so(errors):
    assert "does not apply" in rank_test(pd.DataFrame(errors))


def test_regression_errors():
    measured, predicted = np.array([[1.0], [-3.0]]), np.array([[2.0], [1.0]])
    assert mse(measured, predicted).item() == metrics.mean_squared_error(measured, predicted)
    assert dev(measured, predicted).item() == 25


@pytest.mark.parametrize("seed", range(5))
def test_detection_scores_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    failed = rng.random(500) < 0.1
    scores = np.round(rng.normal(size=500) + failed, 1)
    assert alarms.average_precision(failed, scores) == pytest.approx(metrics.average_precision_score(failed, scores))
    best = alarms.alarm_scores(alarms.run_numbers(failed), scores >= alarms.best_f1_threshold(failed, scores))
    assert best["f1"] == pytest.approx(max(metrics.f1_score(failed, scores >= level) for level in set(scores)))
    threshold = alarms.budget_threshold(failed, scores, 12)
    counts = [
        alarms.alarm_scores(alarms.run_numbers(failed), scores >= level) for level in (threshold, threshold - 0.01)
    ]
    assert counts[0]["false_alarms"] <= 12 < counts[1]["false_alarms"]


def test_a_lasting_alarm_or_failure_counts_once():
    found = alarms.alarm_scores(np.array([-1, -1, -1, 0, 0, -1, 1]), np.array([1, 1, 0, 1, 1, 0, 0], dtype=bool))
    assert (found["caught"], found["false_alarms"], found["precision"]) == (1, 1, 0.5)


def test_calibration_undoes_an_inflated_base_rate():
    rng = np.random.default_rng(0)
    chance = rng.uniform(0.001, 0.2, 20_000)
    inflated = 10 * chance / (1 + 9 * chance)
    np.testing.assert_allclose(
        alarms.Calibration.fit(rng.random(20_000) < chance, inflated)(inflated), chance, atol=0.02
    )


def test_the_interval_covers_95_percent_on_autocorrelated_errors():
    covered = 0
    for seed in range(300):
        losses = wandering(1200, 2, np.random.default_rng(seed), 0.9) ** 2 * [1, 0.8]
        gain = paired_gain(
            lambda rows, _, losses=losses: np.log(losses[rows, 0].mean() / losses[rows, 1].mean()),
            [np.arange(1200) // 100],
            1,
            lower_is_better=True,
        )
        covered += gain.low <= 0.2 <= gain.high
    assert 0.92 <= covered / 300 <= 0.98


def test_repeats_never_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=100)

    def interval(offsets):
        def advantage(rows, repeats):
            return values[rows].mean() + offsets[repeats].mean()

        gain = paired_gain(advantage, [np.arange(100) // 10], len(offsets), lower_is_better=False)
        return gain.high - gain.low

    assert interval(np.zeros(50)) == pytest.approx(interval(np.zeros(1)))
    assert interval(np.array([-0.3, 0.3])) > 2 * interval(np.zeros(1))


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
