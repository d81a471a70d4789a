"""From a detector's scores to chances and alarms."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import BaseEstimator

from sensaug.data.index import run_bounds
from sensaug.messages import InputError
from sensaug.models.blend import log_odds
from sensaug.scoring.alarms import DAY_SECONDS, alarm_curve, alarm_scores, at_or_above, false_alarms_at
from sensaug.scoring.metrics import average_precision

PERSISTENCES = (1, 3, 5, 9, 15)
# Waiting delays every alarm, so a longer persistence must raise the merit, which runs from 0 to 1, by this much.
CLEARLY_BETTER = 0.03


class Alarm(BaseEstimator):
    """Calibrates scores, takes their backward median over `persistence_` rows, and compares that with `threshold_`.

    The threshold gives the best F1, or keeps within `false_alarms_per_day`. Also fitted: `slope_` and `intercept_` of
    the calibration; `silent_`, whether no validation failure is caught; and `first_catch_per_day_`, the false alarms
    that catching one would cost, or None without `step_seconds`. The persistence is chosen unless it is given.
    """

    def __init__(
        self,
        false_alarms_per_day: float | None = None,
        step_seconds: float | None = None,
        persistence: int | None = None,
    ) -> None:
        self.false_alarms_per_day = false_alarms_per_day
        self.step_seconds = step_seconds
        self.persistence = persistence

    def fit(self, scores: Any, failure: Any) -> Self:
        """`scores` are out-of-fold chances in time order. `failure` numbers each failure's rows, with -1 elsewhere."""
        failure = np.asarray(failure)
        if (failure >= 0).all() or (failure < 0).all():
            raise InputError("Setting an alarm takes validation rows with and without a failure. Give more data.")
        if self.false_alarms_per_day is not None and not self.step_seconds:
            raise InputError(
                "`false_alarms_per_day` needs a time column in order. Set `time`, or leave the budget out."
            )
        self.slope_, self.intercept_ = _platt(log_odds(scores), failure >= 0)
        best = -np.inf
        # A longer median would erase the usual failure, and could only score by an alarm that is nearly always on.
        longest = 2 * np.median(np.unique(failure[failure >= 0], return_counts=True)[1]) - 1
        ranking = average_precision(failure >= 0, np.asarray(scores))
        for persistence in (
            [self.persistence] if self.persistence else (rows for rows in PERSISTENCES if rows <= longest)
        ):
            chance = self._chance(scores, persistence)
            if best > -np.inf and average_precision(failure >= 0, chance.to_numpy()) < ranking:
                continue  # the delay costs more than the calm is worth
            threshold = self._threshold(failure, chance)
            if (merit := _merit(failure, chance >= threshold)) > best + CLEARLY_BETTER:
                best, self.persistence_, self.threshold_ = merit, persistence, threshold
        first_catch = alarm_curve(failure, self._chance(scores, self.persistence_), self.step_seconds).iloc[0]
        self.silent_ = bool(first_catch["threshold"] < self.threshold_)
        self.first_catch_per_day_ = float(first_catch["false_alarms_per_day"]) if self.step_seconds else None
        return self

    def predict(self, scores: Any, threshold: float | None = None) -> pd.DataFrame:
        chance = self._chance(scores, self.persistence_)
        return pd.DataFrame(
            {"chance": chance, "alarm": chance >= (self.threshold_ if threshold is None else threshold)}
        )

    def _chance(self, scores: Any, persistence: int) -> pd.Series:
        scores = pd.Series(scores)
        chance = pd.Series(expit(self.slope_ * log_odds(scores) + self.intercept_), scores.index)
        return chance if persistence == 1 else backward_median(chance, persistence)

    def _threshold(self, failure: np.ndarray, chance: pd.Series) -> float:
        if self.false_alarms_per_day is None or self.step_seconds is None:
            return _best_f1_threshold(failure >= 0, chance.to_numpy())
        return _budget_threshold(
            failure, chance, self.false_alarms_per_day * len(chance) * self.step_seconds / DAY_SECONDS
        )


def backward_median(values: pd.Series, rows: int) -> pd.Series:
    """The median of the last `rows` values. A run begins as if 0 had come before, so its first row cannot alarm alone.

    >>> backward_median(pd.Series([9.0, 1.0, 8.0, 7.0, 2.0]), 3).tolist()
    [0.0, 1.0, 8.0, 7.0, 7.0]
    """
    place = np.arange(len(values))
    place += np.cumsum(run_bounds(values)[0] == place) * (rows - 1)
    apart = np.zeros(place.max(initial=0) + 1)
    apart[place] = values
    return pd.Series(pd.Series(apart).rolling(rows).median().to_numpy()[place], values.index)


def _platt(odds: np.ndarray, failed: np.ndarray) -> list[float]:
    """The line that turns log-odds into true ones. Its slope is positive, so the order of the scores stays."""

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = line[0] * odds + line[1]
        miss = expit(fitted) - failed
        return np.mean(np.logaddexp(0, fitted) - failed * fitted), np.array([(miss * odds).mean(), miss.mean()])

    return minimize(loss, [1.0, 0.0], jac=True, bounds=[(0.05, 10), (-50, 50)], tol=1e-10).x.tolist()


def _best_f1_threshold(failed: np.ndarray, chance: np.ndarray) -> float:
    """Halfway between the best level and the next one down."""
    levels = np.unique(chance)[::-1]
    best = np.argmax(at_or_above(levels, chance[failed]) / (at_or_above(levels, chance) + failed.sum()))
    return float(levels[best : best + 2].mean())


def _budget_threshold(failure: np.ndarray, chance: pd.Series, allowed: float) -> float:
    """The threshold reached by lowering it until one more step would risk more than `allowed` false alarms."""
    levels = np.unique(chance.to_numpy()[failure < 0])[::-1]
    alarms = false_alarms_at(levels, failure, chance)
    # A count that just fits would be exceeded on half of all new data, so one standard error is kept in hand.
    too_many = np.flatnonzero(alarms + np.sqrt(alarms) > allowed)
    # A budget that nothing exceeds must still not mean one alarm that never ends.
    return float(np.nextafter(levels[too_many[0] if len(too_many) else np.argmax(alarms)], np.inf))


def _merit(failure: np.ndarray, alarm: pd.Series) -> float:
    """The mean of the F1 by rows and the F1 by events, in which every flicker of a false alarm counts."""
    scores, failures = alarm_scores(failure, alarm), len(np.unique(failure[failure >= 0]))
    return (scores["f1"] + 2 * scores["caught"] / (scores["caught"] + scores["false_alarms"] + failures)) / 2
