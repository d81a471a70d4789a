"""Judging a failure study's fixed choices on its test rows."""

import numpy as np

from sensaug.messages import counted
from sensaug.scoring.alarms import average_precision
from sensaug.scoring.intervals import Gain, paired_gain
from sensaug.scoring.metrics import log_ratio
from sensaug.scoring.verdicts import Evidence

FEWEST_FAILURES = 10
MOST_BLOCKS = 12


def failure_blocks(failure: np.ndarray) -> np.ndarray:
    """Consecutive blocks with equally many whole failures, at least two each. `failure` is -1 on normal rows."""
    total = len(np.unique(failure[failure >= 0]))
    seen = np.searchsorted(np.unique(failure[failure >= 0]), np.maximum.accumulate(failure))
    return seen * min(MOST_BLOCKS, total // 2) // max(total, 1)


def precision_gain(failure: np.ndarray, chances: np.ndarray, over: np.ndarray) -> Gain:
    """The relative gain in average precision of one ensemble over another, both by repeat and row."""

    def advantage(rows: np.ndarray, repeats: np.ndarray) -> float:
        new, old = (average_precision(failure[rows] >= 0, arm[repeats].mean(axis=0)[rows]) for arm in (chances, over))
        return float(log_ratio(new, old))

    return paired_gain(advantage, [failure_blocks(failure)], len(chances), lower_is_better=False)


def beats_guessing(failure: np.ndarray, chances: np.ndarray) -> bool:
    return precision_gain(failure, chances, np.zeros_like(chances)).low > 0


def evidence(
    failure: np.ndarray,
    chances: np.ndarray,
    cheap: np.ndarray,
    plain: np.ndarray,
    augmented: bool,
    doubts: tuple[str, ...],
) -> Evidence:
    count = len(np.unique(failure[failure >= 0]))
    too_few = f"the test data holds only {counted(count, 'failure')}, and a verdict needs {FEWEST_FAILURES}"
    if augmented:
        if not beats_guessing(failure, chances):
            doubts += ("the model cannot be told from guessing at the base rate",)
        if precision_gain(failure, chances, plain).estimate <= 0:
            doubts += ("the plain model did as well on the test data",)
    return Evidence(
        precision_gain(failure, chances, cheap), augmented, too_few if count < FEWEST_FAILURES else "", doubts
    )
