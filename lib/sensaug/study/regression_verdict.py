"""Judging a regression study's fixed choices on its test data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sensaug.augment.recipe import NOTHING, Recipe
from sensaug.data.about import About
from sensaug.data.recordings import Recordings
from sensaug.scoring.intervals import paired_gain
from sensaug.scoring.metrics import METRICS, log_ratio
from sensaug.scoring.verdicts import OTHER_MODEL, Evidence, Verdict, decide, decide_each
from sensaug.study.parameters import RegressionParameters
from sensaug.study.result import objections, verdict_fields
from sensaug.study.search import Arm, Case, Choice, Contest
from sensaug.study.splits import FEWEST_BLOCKS, blockings

EVERY = slice(None)


@dataclass(frozen=True)
class Judge:
    parameters: RegressionParameters
    data: Recordings
    measured: np.ndarray  # by scored test row and target
    scored: np.ndarray  # those rows' positions among all test rows
    predicted: dict[Arm, np.ndarray]  # by repeat and scored test row
    about: About
    unfinished: dict[str, float]  # what twice the steps would bring the networks that had not levelled off

    def truth(self, arm: Arm) -> np.ndarray:
        return self.measured[:, self.data.targets.index(arm[0][1])]

    def score(self, arm: Arm, rows: np.ndarray | slice = EVERY, repeats: np.ndarray | slice = EVERY) -> float:
        """The test error of the repeats' mean prediction."""
        ensemble = self.predicted[arm][repeats].mean(axis=0)
        return METRICS[self.parameters.metric](self.truth(arm)[rows, None], ensemble[rows, None]).item()

    def repeat_scores(self, arm: Arm, metric: str) -> np.ndarray:
        return METRICS[metric](self.truth(arm)[:, None], self.predicted[arm][:, :, None])[:, 0]

    def overall(self, contests: Sequence[Contest], choices: dict[Case, Choice]) -> Verdict:
        evidence, doubts = self.evidence(contests), []
        augmented = [(winner, rival) for winner, rival in contests if winner[1].is_synthetic]
        if any(winner[0] != rival[0] for winner, rival in augmented):
            own = [(winner, (winner[0], choices[winner[0]].cheap)) for winner, _ in augmented]
            if self.evidence(own).gain.low <= 0:
                doubts.append(OTHER_MODEL)
        doubts += [f"it hurts {pair[0][0][1]}" for pair in augmented if self.evidence([pair]).gain.high < 0]
        return decide(replace(evidence, objections=(*evidence.objections, *doubts)), self.parameters.min_gain)

    def each(self, choices: dict[Case, Choice], copies: Recipe) -> pd.DataFrame:
        family = [self.evidence([((case, one.recipe), (case, one.cheap))]) for case, one in choices.items()]
        verdicts = decide_each(family, self.parameters.min_gain)
        return pd.DataFrame(
            {
                "model": case[0],
                "target": case[1],
                "baseline": self.score((case, NOTHING)),
                "copies": self.score((case, copies)),
                "recommended": self.score((case, choice.recipe)),
                **verdict_fields(verdict),
            }
            for (case, choice), verdict in zip(choices.items(), verdicts, strict=True)
        )

    def evidence(self, contests: Sequence[Contest]) -> Evidence:
        """Targets have different units, so their error ratios are combined, by the geometric mean."""
        # Where no synthetic data was chosen, there is no gain to credit to it.
        contests = [(winner if winner[1].is_synthetic else rival, rival) for winner, rival in contests]

        def advantage(rows: np.ndarray, repeats: np.ndarray) -> float:
            errors = np.array([[self.score(arm, rows, repeats) for arm in pair] for pair in contests])
            return float(log_ratio(errors[:, 1], errors[:, 0]).mean())

        differences = np.column_stack([self._losses(rival) - self._losses(winner) for winner, rival in contests])
        cuts = blockings(self.data.test, self.scored, differences, sum(self.parameters.before_and_after) + 1)
        gain = paired_gain(
            advantage, cuts or [np.zeros(len(self.scored))], self.parameters.repeats, lower_is_better=True
        )
        augmented = [(winner, rival) for winner, rival in contests if winner[1].is_synthetic]
        too_little = f"the test data is too short to cut into {FEWEST_BLOCKS} independent blocks"
        doubts = [*objections(self.about), *self._doubts(augmented, gain.estimate)]
        return Evidence(gain, bool(augmented), "" if cuts or not augmented else too_little, tuple(doubts))

    def _doubts(self, contests: Sequence[Contest], gain: float) -> list[str]:
        doubts = []
        for winner, rival in contests:
            truth = self.truth(winner)
            # The test data's own mean is the harder one to beat.
            if self._losses(winner).mean() >= truth.var(dtype=float):
                doubts.append(f"for {winner[0][1]} the model is no better than always predicting the mean")
            for (model, _), _ in (winner, rival):
                if 2 * self.unfinished.get(model, -np.inf) > gain:
                    doubts.append(f"training {model} for longer might bring as much")
        over_plain = [log_ratio(self.score((rival[0], NOTHING)), self.score(winner)) for winner, rival in contests]
        if contests and np.mean(over_plain) <= 0:
            doubts.append("the plain model did as well on the test data")
        return doubts

    def _losses(self, arm: Arm) -> np.ndarray:
        return np.square(self.predicted[arm].mean(axis=0) - self.truth(arm), dtype=float)
