"""Scoring a failure detector: ranking, thresholds, calibration and alarms. Rows are in time order."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

SMALLEST_CHANCE = 1e-4


def precision_recall(failed: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precision and recall with an alarm at or above each distinct score, from the highest score down."""
    order = np.argsort(-scores, kind="stable")
    last = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    hits = np.cumsum(failed[order])[last]
    return hits / (last + 1), hits / max(hits[-1], 1), scores[order][last]


def average_precision(failed: np.ndarray, scores: np.ndarray) -> float:
    precision, recall, _ = precision_recall(failed, scores)
    return float(precision @ np.diff(recall, prepend=0))


def best_f1_threshold(failed: np.ndarray, scores: np.ndarray) -> float:
    precision, recall, levels = precision_recall(failed, scores)
    return _just_below(levels, int(np.argmax(precision * recall / np.maximum(precision + recall, 1e-12))))


def budget_threshold(failed: np.ndarray, scores: np.ndarray, allowed: float) -> float:
    """The threshold reached by lowering it until one more step would give more than `allowed` false alarms."""
    normal = scores[~failed]
    levels = np.unique(normal)[::-1]
    # An alarm that carries on from the row before is not a new one.
    continued = np.minimum(normal[1:], normal[:-1])
    rows_above = len(normal) - np.searchsorted(np.sort(normal), levels)
    alarms = rows_above - (len(continued) - np.searchsorted(np.sort(continued), levels))
    too_many = np.flatnonzero(alarms > allowed)
    # A budget that nothing exceeds must still not mean one alarm that never ends.
    return float(np.nextafter(levels[too_many[0] if len(too_many) else np.argmax(alarms)], np.inf))


def run_numbers(flags: np.ndarray) -> np.ndarray:
    """Numbers each unbroken run of True from 0, and gives -1 elsewhere."""
    return np.where(flags, np.cumsum(np.diff(flags.astype(int), prepend=0) == 1) - 1, -1)


def alarm_scores(failure: np.ndarray, alarm: np.ndarray) -> dict[str, float]:
    """`failure` numbers the rows of each failure, and is -1 on normal rows. A lasting false alarm counts once."""
    failed = failure >= 0
    hits = int((failed & alarm).sum())
    return {
        "f1": 2 * hits / max(int(failed.sum() + alarm.sum()), 1),
        "precision": hits / max(int(alarm.sum()), 1),
        "recall": hits / max(int(failed.sum()), 1),
        "accuracy": float((failed == alarm).mean()),
        "normal_time_in_alarm": float(alarm[~failed].sum() / max((~failed).sum(), 1)),
        "caught": len(np.unique(failure[failed & alarm])),
        "false_alarms": int(run_numbers(alarm[~failed]).max(initial=-1)) + 1,
    }


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: turns scores into chances without changing their order. Oversampling inflates raw scores."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, failed: np.ndarray, scores: np.ndarray) -> "Calibration":
        from scipy.optimize import minimize

        odds = _log_odds(scores)

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            fitted = line[0] * odds + line[1]
            miss = expit(fitted) - failed
            return np.mean(np.logaddexp(0, fitted) - failed * fitted), np.array([(miss * odds).mean(), miss.mean()])

        return cls(*minimize(loss, [1.0, 0.0], jac=True, bounds=[(0.05, 10), (-50, 50)], tol=1e-10).x.tolist())

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.slope * _log_odds(scores) + self.intercept)


def _log_odds(scores: np.ndarray) -> np.ndarray:
    return logit(SMALLEST_CHANCE + (1 - 2 * SMALLEST_CHANCE) * np.clip(scores.astype(float), 0, 1))


def _just_below(levels: np.ndarray, place: int) -> float:
    return float(levels[place : place + 2].mean())
