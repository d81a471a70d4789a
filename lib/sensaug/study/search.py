"""Choosing a recipe on validation data. Both studies use this, and it never sees test data."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from sensaug.augment.recipe import COPIES, NOTHING, Recipe, Step
from sensaug.scoring.metrics import log_ratio

# A case is what gets its own recipe: a model with a target or a feature set. A trial is one validation round.
Case = tuple[str, str]
Arm = tuple[Case, Recipe]
Contest = tuple[Arm, Arm]  # the winner, and the best arm without synthetic data
Request = tuple[Case, Recipe, int]
Scorer = Callable[[list[Request], str], list[float]]

EXPONENTS = (0.0, 1.0, 2.0, math.inf)
METHODS_REFINED = 3
# A candidate is ranked by its mean advantage less this many standard errors, which favours steady gains.
CAUTION = 0.5


@dataclass(frozen=True)
class Plan:
    """What to try. `variants` gives other settings of a single method; `chains` joins the best methods in a row."""

    cheap: Sequence[Recipe]
    singles: Sequence[Recipe]
    exponent: float
    ratio: float
    tune: bool
    variants: Callable[[Recipe], list[Recipe]]
    ratio_factors: Sequence[float]
    chains: bool = False
    focuses: Sequence[float] = ()


@dataclass(frozen=True)
class Choice:
    """`recipe` is `cheap`, the best arm without synthetic data, unless synthetic data clearly did better."""

    recipe: Recipe
    cheap: Recipe
    candidate: Recipe  # the best synthetic arm, chosen or not
    exponent: float
    by_exponent: dict[float, Recipe]
    by_ratio: dict[float, Recipe]


class Search:
    def __init__(self, scorer: Scorer, trials: int, min_gain: float, *, lower_is_better: bool) -> None:
        self.scorer, self.trials, self.min_gain = scorer, trials, min_gain
        self.sign = 1 if lower_is_better else -1
        self.known: dict[Request, float] = {}

    def measure(self, wanted: Mapping[Case, Iterable[Recipe]], stage: str, trials: int | None = None) -> None:
        requests = [
            (case, recipe, trial)
            for case, recipes in wanted.items()
            for recipe in dict.fromkeys(recipes)
            for trial in range(trials or self.trials)
            if (case, recipe, trial) not in self.known
        ]
        self.known.update(zip(requests, self.scorer(requests, stage), strict=True))

    def scores(self, case: Case, recipe: Recipe, trials: int | None = None) -> np.ndarray:
        return np.array([self.known[case, recipe, trial] for trial in range(trials or self.trials)])

    def sensitivity(self, case: Case, recipe: Recipe) -> float:
        """The score with a recipe against the score without; positive is better."""
        return float(self.sign * (self.scores(case, NOTHING) - self.scores(case, recipe)).mean())

    def advantage(self, arm: Arm, over: Arm, trials: int | None = None) -> np.ndarray:
        return self.sign * log_ratio(self.scores(*over, trials), self.scores(*arm, trials))

    def ranked(self, case: Case, recipes: Iterable[Recipe], trials: int | None = None) -> list[Recipe]:
        """The best first; ties keep their order."""
        return sorted(
            dict.fromkeys(recipes), key=lambda recipe: -_merit(self.advantage((case, recipe), (case, NOTHING), trials))
        )

    def best(self, arms: Sequence[Arm]) -> Arm:
        return max(arms, key=lambda arm: self.advantage(arm, arms[0]).mean())

    def clearly_better(self, arm: Arm, than: Arm) -> bool:
        advantage = self.advantage(arm, than)
        return bool(_merit(advantage) > 0 and advantage.mean() >= math.log1p(self.min_gain))

    def halve(self, candidates: dict[Case, list[Recipe]], stage: str) -> dict[Case, list[Recipe]]:
        """Successive halving: after each trial the worse half is dropped. Survivors have run every trial."""
        for trials in range(1, self.trials + 1):
            self.measure(candidates, stage, trials)
            if trials < self.trials:
                ranked = {case: self.ranked(case, recipes, trials) for case, recipes in candidates.items()}
                candidates = {case: recipes[: max(2, math.ceil(len(recipes) / 2))] for case, recipes in ranked.items()}
        return candidates

    def choose(self, cases: Sequence[Case], plan: Plan) -> dict[Case, Choice]:
        self.measure(dict.fromkeys(cases, (NOTHING, *plan.cheap, *plan.singles)), "Trying each method")
        singles = self._refine(cases, plan) if plan.tune else dict.fromkeys(cases, plan.singles)

        exponents = dict.fromkeys([plan.exponent, *(EXPONENTS if plan.tune else ())])
        by_exponent = {}
        for case in cases:
            sensitivities = {single: self.sensitivity(case, single) for single in singles[case]}
            by_exponent[case] = {power: Recipe.mixed(sensitivities, power, plan.ratio) for power in exponents}
        self.measure({case: by_exponent[case].values() for case in cases}, "Trying mixtures")
        mixed = {case: self.ranked(case, by_exponent[case].values())[0] for case in cases}

        by_ratio = {case: {plan.ratio: mixed[case]} for case in cases}
        focused = {}
        for case in cases:
            if plan.tune and self.clearly_better((case, mixed[case]), (case, NOTHING)):
                ratios = [plan.ratio * factor for factor in plan.ratio_factors]
                by_ratio[case] |= {ratio: replace(mixed[case], ratio=ratio) for ratio in ratios}
                focused[case] = [replace(mixed[case], focus=focus) for focus in plan.focuses]
        finalists = {case: [*by_ratio[case].values(), *focused.get(case, [])] for case in cases}
        self.measure(finalists, "Trying amounts")
        best = {case: self.ranked(case, finalists[case])[0] for case in cases}

        # The same number of plain copies shows whether it was the method or merely the amount.
        copies = {case: Recipe.of(Step(COPIES), ratio=best[case].ratio or plan.ratio) for case in cases}
        self.measure({case: [copies[case]] for case in cases}, "Trying plain copies")
        choices = {}
        for case in cases:
            cheap = self.best([(case, arm) for arm in (NOTHING, *plan.cheap, copies[case])])[1]
            wins = best[case].is_synthetic and self.clearly_better((case, best[case]), (case, cheap))
            exponent = next(power for power, recipe in by_exponent[case].items() if recipe == mixed[case])
            choices[case] = Choice(
                best[case] if wins else cheap, cheap, best[case], exponent, by_exponent[case], by_ratio[case]
            )
        return choices

    def contest(self, choices: Mapping[Case, Choice]) -> Contest:
        """The one comparison behind a verdict: the winner, and the best model and arm without synthetic data."""
        rival = self.best([(case, choice.cheap) for case, choice in choices.items()])
        winner = self.best([(case, choice.recipe) for case, choice in choices.items()])
        return winner if winner[1].is_synthetic and self.clearly_better(winner, rival) else rival, rival

    def _refine(self, cases: Sequence[Case], plan: Plan) -> dict[Case, Sequence[Recipe]]:
        """Each method at its best settings, and any chain that survived."""
        candidates = {}
        for case in cases:
            leaders = self.ranked(case, plan.singles)[:METHODS_REFINED]
            steps = [leader.ingredients[0].steps[0] for leader in leaders]
            chains = [chain for size in (2, 3) for chain in combinations(steps, size) if plan.chains]
            candidates[case] = [variant for leader in leaders for variant in plan.variants(leader)]
            candidates[case] += [Recipe.of(*sorted(chain, key=repr), ratio=plan.ratio) for chain in chains]
        survivors = self.halve(candidates, "Searching strengths")
        refined: dict[Case, Sequence[Recipe]] = {}
        for case in cases:
            best_last = reversed(self.ranked(case, [*plan.singles, *survivors[case]]))
            refined[case] = list({recipe.ingredients[0].name: recipe for recipe in best_last}.values())
        return refined


def handed_over(contest: Contest) -> dict[str, Arm]:
    """The two models that a study saves: the best model on real rows alone, and the winner."""
    winner, (rival, _) = contest
    return {"plain": (rival, NOTHING), "recommended": winner}


def _merit(advantage: np.ndarray) -> float:
    error = advantage.std(ddof=1) / math.sqrt(len(advantage)) if len(advantage) > 1 else 0.0
    return float(advantage.mean() - CAUTION * error)
