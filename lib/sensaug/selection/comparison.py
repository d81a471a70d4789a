"""Judging the fixed choices on the test data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sensaug.messages import listed
from sensaug.scoring.intervals import Gain, paired_gain, pooled_score
from sensaug.scoring.verdicts import OTHER_MODEL, Evidence, Verdict, decide, decide_each
from sensaug.selection.arms import CHEAP, SYNTHETIC, members_for
from sensaug.selection.blending import BLEND, learner_of
from sensaug.selection.budget import gain_from_doubling
from sensaug.selection.choice import BASELINE, BESIDE, RECOMMENDED, RIVAL, WINNER
from sensaug.selection.testing import Key, Round

AUGMENTED, WITHOUT, PLAIN = (WINNER, RECOMMENDED), (RIVAL, CHEAP), (RIVAL, BASELINE)


class Comparison:
    """The first use of the test targets: `verdict`, `results` per model and target, and the arm that is `delivered`.

    `findings` are those of `check_data`. `failure` numbers the failure rows of `y`, if it marks failures.
    """

    def __init__(
        self,
        rounds: Sequence[Round],
        y: pd.DataFrame,
        findings: pd.DataFrame,
        min_gain: float = 0.05,
        failure: np.ndarray | None = None,
    ) -> None:
        self.rounds, self.min_gain, self.metric = list(rounds), min_gain, rounds[-1].validation.metric
        rows = np.concatenate([one.rows for one in rounds])
        self._known = y.iloc[rows].notna().all(axis=1).to_numpy()
        self.rows, self.targets = rows[self._known], list(y)
        self.measured = y.iloc[self.rows]
        self.failure = None if failure is None else failure[self.rows]
        self.round_of_row = np.repeat(np.arange(len(rounds)), [len(one.rows) for one in rounds])[self._known]
        blocking = [text.rstrip(".") for text in findings["text"][findings["blocks_helps"].astype(bool)]]
        self._objections = [listed([text[0].lower() + text[1:] for text in blocking], 2)] if blocking else []
        self.verdict = self._verdict()
        self.results = self._results()
        self.delivered = self._delivered()

    def predicted(self, key: Key) -> np.ndarray:
        """By repeat, scored row and target."""
        return self.joined([one.predicted[key] for one in self.rounds])

    def joined(self, by_round: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate(by_round, axis=1)[:, self._known]

    def scores(self, predicted: np.ndarray) -> pd.Series:
        """Each target's test score of the repeats' mean prediction."""
        pairs = zip(self.targets, predicted.mean(axis=0).T, strict=True)
        return pd.Series(
            {name: pooled_score(self.metric, self.measured[name], mean, self.round_of_row) for name, mean in pairs}
        )

    def gain(self, new: np.ndarray, old: np.ndarray, targets: Sequence[str] | None = None) -> Gain:
        places = [self.targets.index(name) for name in targets or self.targets]
        width = sum(getattr(self.rounds[-1].validation.features[-1], "reach", (0, 0))) + 1
        return paired_gain(
            self.measured.iloc[:, places],
            new[:, :, places],
            old[:, :, places],
            self.metric,
            width=width,
            failure=self.failure,
            rounds=self.round_of_row,
        )

    def unusable(self, predicted: np.ndarray) -> list[str]:
        """The targets on which these predictions do not beat guessing. The test data's own mean is the best guess."""
        if self.failure is not None:
            return [] if self.gain(predicted, np.zeros_like(predicted)).low > 0 else self.targets
        errors = np.square(predicted.mean(axis=0) - self.measured).mean()
        return list(errors.index[errors >= self.measured.var(ddof=0)])

    def augmented(self, key: Key) -> list[str]:
        """The targets for which validation chose synthetic data in some round."""
        rows = pd.concat([one.chosen(key) for one in self.rounds])
        return [name for name in self.targets if name in set(rows["target"][rows["kind"] == SYNTHETIC])]

    def adds(self, kind: str) -> bool:
        """Whether validation chose synthetic rows, or else copies or weights (`cheap`), in some round."""
        key = AUGMENTED if kind == SYNTHETIC else WITHOUT
        return any(kind in set(one.chosen(key)["kind"]) for one in self.rounds)

    def _evidence(self, new: Key, cheap: Key, plain: Key, targets: Sequence[str]) -> Evidence:
        """The gain is the smaller of those over the best arm without synthetic data and over the plain model."""
        predicted, rival = self.predicted(new), self.predicted(cheap)
        if not (augmented := [name for name in self.augmented(new) if name in targets]):
            return Evidence(
                gain := self.gain(rival, rival, targets), False, gain.too_little * (self.failure is not None)
            )
        # Where no synthetic data was chosen, there is no gain to credit to it.
        others = (np.where(np.isin(self.targets, augmented), old, predicted) for old in (rival, self.predicted(plain)))
        gains = [self.gain(predicted, old, targets) for old in others]
        gain, doubts = min(gains, key=lambda one: one.estimate), list(self._objections)
        if gain.low > 0:
            doubts += ["a model without synthetic data may be as good"] * any(one.low <= 0 for one in gains)
            doubts += [self._guessing(name) for name in self.unusable(predicted) if name in augmented]
            doubts += self._unfinished([new, cheap], augmented, gain)
        return Evidence(gain, True, objections=tuple(doubts))

    def _verdict(self) -> Verdict:
        evidence, doubts = self._evidence(AUGMENTED, WITHOUT, PLAIN, self.targets), []
        if evidence.gain.low > 0:
            predicted, targets = self.predicted(AUGMENTED), self.augmented(AUGMENTED)
            if self.gain(predicted, self.predicted((WINNER, CHEAP)), targets).low <= 0:
                doubts.append(OTHER_MODEL)
            doubts += [
                f"it hurts {one}" for one in targets if self.gain(predicted, self.predicted(WITHOUT), [one]).high < 0
            ]
            if SYNTHETIC not in set(self.rounds[-1].chosen(AUGMENTED)["kind"]):
                doubts.append("the last round, which gives the recipe, chose none")
        return decide(replace(evidence, objections=(*evidence.objections, *doubts)), self.min_gain)

    def _results(self) -> pd.DataFrame:
        names = [name for name in self.rounds[-1].choices["name"].unique() if name not in (WINNER, RIVAL, BESIDE)]
        rows, family = [], []
        for name in names:
            scores = {role: self.scores(self.predicted((name, role))) for role in (BASELINE, CHEAP, RECOMMENDED)}
            for target in self.targets:
                rows.append({"model": name, "target": target, **{role: one[target] for role, one in scores.items()}})
                family.append(self._evidence((name, RECOMMENDED), (name, CHEAP), (name, BASELINE), [target]))
        verdicts = decide_each(family, self.min_gain)
        return pd.DataFrame([row | verdict_fields(verdict) for row, verdict in zip(rows, verdicts, strict=True)])

    def _delivered(self) -> Key:
        """Added rows of any kind go into the user's model only once the test has confirmed them."""
        if self.verdict.word == "helps":
            return AUGMENTED
        gain = self.gain(self.predicted(WITHOUT), self.predicted(PLAIN))
        return WITHOUT if gain.low > 0 and gain.estimate >= self.min_gain and not gain.too_little else PLAIN

    def _guessing(self, target: str) -> str:
        if self.failure is not None:
            return "the model cannot be told from guessing at the base rate"
        return f"for {target} the model is no better than always predicting the mean"

    def _unfinished(self, keys: Sequence[Key], targets: Sequence[str], gain: Gain) -> list[str]:
        last, doubts = self.rounds[-1], []
        rows = pd.concat([last.chosen(key) for key in keys])
        for row in rows[rows["target"].isin(targets) & (rows["model"] != BLEND)].drop_duplicates("model").itertuples():
            longer = gain_from_doubling(members_for(row.estimator, 0)[0].model, last.validation)
            if longer >= self.min_gain and 2 * longer > gain.estimate:
                doubts.append(f"training {learner_of(row.model)} for longer might bring as much")
        return doubts


def verdict_fields(verdict: Verdict) -> dict[str, Any]:
    gain = verdict.gain
    return {
        "gain": gain.estimate,
        "low": gain.low,
        "high": gain.high,
        "verdict": verdict.word,
        "reason": verdict.reason,
    }
