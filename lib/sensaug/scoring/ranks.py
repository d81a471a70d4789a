"""Friedman and Nemenyi tests on a table of errors, with a row per case and a column per arm."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
lazy import scikit_posthocs

ALPHA = 0.05


@dataclass(frozen=True)
class RankTest:
    mean_ranks: pd.Series
    statistic: float
    p_value: float
    critical_distance: float
    pairwise: pd.DataFrame  # Nemenyi p-values


def rank_test(errors: pd.DataFrame) -> RankTest | str:
    """The tests, or a sentence saying why they do not apply."""
    cases, arms = errors.shape
    if arms < 3:
        return "The Friedman test does not apply: it needs three or more arms."
    if cases < 2:
        return "The Friedman test does not apply: it needs two or more cases."
    if (errors.nunique(axis=1) == 1).all():
        return "The Friedman test does not apply: all arms tie in every case."
    statistic, p_value = stats.friedmanchisquare(*errors.to_numpy().T)
    distance = stats.studentized_range.ppf(1 - ALPHA, arms, np.inf) * np.sqrt(arms * (arms + 1) / (12 * cases))
    pairwise = scikit_posthocs.posthoc_nemenyi_friedman(errors.to_numpy())
    pairwise.index = pairwise.columns = errors.columns
    return RankTest(errors.rank(axis=1).mean(), float(statistic), float(p_value), float(distance), pairwise)


def wins(errors: pd.DataFrame, reference: str) -> pd.DataFrame:
    """In how many cases each arm is better than, worse than or level with `reference`, and best of all (ties too)."""
    difference = errors.sub(errors[reference], axis=0)
    best = errors.eq(errors.min(axis=1), axis=0)
    counts = {"better": difference < 0, "worse": difference > 0, "level": difference == 0, "best": best}
    return pd.DataFrame({name: cases.sum() for name, cases in counts.items()})
