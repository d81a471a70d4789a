"""One round of a failure study: choose everything on some blocks, then score one other block."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sensaug.augment.oversampling import OVERSAMPLERS
from sensaug.augment.recipe import CLASS_WEIGHTS, COPIES, NOTHING, Recipe, Step
from sensaug.messages import InputError, counted
from sensaug.models.base import Model
from sensaug.models.estimators import Estimator
from sensaug.scoring.alarms import Calibration, average_precision, best_f1_threshold, budget_threshold
from sensaug.study import failure_jobs as jobs
from sensaug.study.failure_jobs import Block
from sensaug.study.parameters import FailureParameters
from sensaug.study.runner import Runner
from sensaug.study.search import Arm, Plan, Request, Search, handed_over

RATIO_FACTORS = (0.2, 4.0)
WEIGHTED = Recipe.of(Step(CLASS_WEIGHTS), ratio=0.0)
SINGLE_ROWS, NONE, CHEAP, RECOMMENDED = "single_rows", "none", "cheap", "recommended"


@dataclass(frozen=True)
class Scored:
    """One arm on test rows. `chances` is calibrated, by repeat and row; the alarms are those of the ensemble."""

    chances: np.ndarray
    alarm: np.ndarray
    alarm_at_half: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        return cls(*(np.concatenate([getattr(one, name) for one in parts], axis=-1) for name in cls.__annotations__))


class Round:
    """Here a case is a model and a feature set. A trial withholds one of the training blocks."""

    def __init__(
        self,
        blocks: list[Block],
        test: Block,
        models: dict[str, Model],
        template: jobs.Arm,
        parameters: FailureParameters,
        run: Runner,
        step_seconds: float | None,
    ) -> None:
        self.blocks, self.test, self.models, self.template = blocks, test, models, template
        self.parameters, self.run, self.step_seconds = parameters, run, step_seconds
        self.train = [block for block in blocks if block is not test]
        self.folds = [block for block in self.train if _has_both([block], [block.usable]) and self._learnable(block)]
        if not self.folds:
            failures = sum(int(block.failure.max()) + 1 for block in self.train)
            raise InputError(
                f"The training blocks hold {counted(failures, 'failure')}. A study needs failures in at least two of "
                "them, one to learn from and one to choose on. Give a longer stream, or change `blocks`."
            )
        self.search = Search(self._validate, len(self.folds), parameters.min_gain, lower_is_better=False)
        self._validation_scores: dict[Request, np.ndarray] = {}
        self.singles = [
            Recipe.of(Step(name, OVERSAMPLERS[name].strength), ratio=parameters.ratio)
            for name in dict.fromkeys(parameters.methods)
        ]

    def choose(self) -> None:
        """Features first, without synthetic data, so that augmentation gets no credit for them."""
        given, search = self.parameters, self.search
        feature_sets = list(dict.fromkeys([*given.features, "rows"]))
        search.measure({(model, name): [NOTHING] for model in self.models for name in feature_sets}, "Trying features")
        self.cases = {
            model: search.best([((model, name), NOTHING) for name in given.features])[0] for model in self.models
        }
        copies = Recipe.of(Step(COPIES), ratio=given.ratio)
        self.choices, self.arms = {}, {}
        for weighable in (True, False):
            cases = [case for model, case in self.cases.items() if takes_weights(self.models[model]) == weighable]
            cheap = [WEIGHTED, copies] if weighable else [copies]
            plan = Plan(cheap, self.singles, given.exponent, given.ratio, given.tune, _variants, RATIO_FACTORS)
            for case, choice in search.choose(cases, plan).items():
                self.choices[case] = choice
                recipes = {NONE: NOTHING, **{one.ingredients[0].name: one for one in [*cheap, *self.singles]}}
                recipes |= {CHEAP: choice.cheap, RECOMMENDED: choice.recipe}
                self.arms[case[0]] = {SINGLE_ROWS: ((case[0], "rows"), NOTHING)}
                self.arms[case[0]] |= {name: (case, recipe) for name, recipe in recipes.items()}
        self.winner, self.rival = search.contest(self.choices)

    def score_test(self) -> dict[tuple[str, str], Scored]:
        """Every arm of every model on the test block."""
        arms = {(model, name): arm for model in self.models for name, arm in self.arms[model].items()}
        wanted = [
            partial(jobs.scores, self.models[arm[0][0]], self.final_arm(arm), len(self.train), *self.train, self.test)
            for arm in arms.values()
        ]
        scored = {}
        for (key, arm), found in zip(arms.items(), self.run(wanted, "Testing"), strict=True):
            calibration, threshold = self.calibration_and_threshold(arm)
            raw = found[self.test.number]
            chances = calibration(raw)
            scored[key] = Scored(chances, chances.mean(axis=0) >= threshold, raw.mean(axis=0) >= 0.5)
        return scored

    def final_arm(self, arm: Arm) -> jobs.Arm:
        (_, features), recipe = arm
        keep = self.test is self.blocks[-1] and arm in handed_over((self.winner, self.rival)).values()
        return replace(self.template, features=features, recipe=recipe, keep=keep)

    def calibration_and_threshold(self, arm: Arm) -> tuple[Calibration, float]:
        scores = np.concatenate([self._validation_scores[*arm, trial] for trial in range(len(self.folds))])
        failed = np.concatenate([block.failure[block.usable] >= 0 for block in self.folds])
        calibration = Calibration.fit(failed, scores)
        return calibration, self.threshold(failed, calibration(scores))

    def threshold(self, failed: np.ndarray, chances: np.ndarray) -> float:
        budget = self.parameters.false_alarms_per_day
        if budget is None or self.step_seconds is None:
            return best_f1_threshold(failed, chances)
        return budget_threshold(failed, chances, budget * len(failed) * self.step_seconds / 86400)

    def _validate(self, requests: list[Request], stage: str) -> list[float]:
        wanted = []
        for (model, features), recipe, trial in requests:
            train = self._without(self.folds[trial])
            seeds = self.template.seeds
            seed = seeds[sum(block.number for block in train) % len(seeds)]
            arm = replace(self.template, features=features, recipe=recipe, seeds=(seed,))
            # With each block as the test, two rounds train on the same blocks. One job then scores for both,
            # and each round reads only its own validation block.
            shared = self.parameters.test_blocks == "each"
            held = [one for one in self.blocks if one is self.folds[trial] or (shared and one is self.test)]
            wanted.append(partial(jobs.scores, self.models[model], arm, len(train), *train, *held))
        precisions = []
        for request, found in zip(requests, self.run(wanted, stage), strict=True):
            block = self.folds[request[2]]
            self._validation_scores[request] = found[block.number][0]
            precisions.append(average_precision(block.failure[block.usable] >= 0, found[block.number][0]))
        return precisions

    def _without(self, held_out: Block) -> list[Block]:
        return [block for block in self.train if block is not held_out]

    def _learnable(self, held_out: Block) -> bool:
        train = self._without(held_out)
        return _has_both(train, jobs.trainable(train, self.template.gap))


def takes_weights(model: Model) -> bool:
    return not isinstance(model, Estimator) or model.weight_argument is not None


def _has_both(blocks: Sequence[Block], masks: Sequence[np.ndarray]) -> bool:
    failed = np.concatenate([block.failure[mask] >= 0 for block, mask in zip(blocks, masks, strict=True)])
    return bool(failed.any() and not failed.all())


def _variants(single: Recipe) -> list[Recipe]:
    step = single.ingredients[0].steps[0]
    strengths = OVERSAMPLERS[step.method].other_strengths
    return [Recipe.of(replace(step, strength=strength), ratio=single.ratio) for strength in strengths]
