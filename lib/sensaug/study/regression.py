"""The regression study: choose a recipe on validation data, then judge it once on test data."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from sensaug.augment.methods import METHODS
from sensaug.augment.mixture import windowed
from sensaug.augment.recipe import COPIES, NOTHING, Recipe, Step
from sensaug.augment.weights import WEIGHTINGS
from sensaug.data.checks import target_giveaways
from sensaug.data.recordings import Recordings, load_recordings
from sensaug.data.simulated import simulated_mill
from sensaug.messages import Finding, InputError
from sensaug.scoring.verdicts import Verdict
from sensaug.study import regression_jobs as jobs
from sensaug.study.parameters import RegressionParameters, check_fit_count, checked
from sensaug.study.regression_extras import errors_by_real_data, errors_under_faults, saved_model
from sensaug.study.regression_fits import Fits, gain_from_doubling
from sensaug.study.regression_verdict import Judge
from sensaug.study.result import Record, recipe_fields, verdict_fields, with_example, with_findings
from sensaug.study.runner import Runner
from sensaug.study.saved import RegressionModel
from sensaug.study.search import Arm, Case, Choice, Contest, Plan, Search
from sensaug.study.splits import hold_out_test, validation_folds

SEGMENT = 100
FOCUSES = (0.25,)
RATIO_FACTORS = (0.5, 3.0)
# Beyond the window: a derived acceleration reaches two steps each way.
EXTRA_GAP = 4
MOST_SHIFT = 5
PAPER_PROTOCOL = Finding(
    "Under `protocol: paper` the test data chose the recipe, so these gains are too optimistic.",
    "Leave `protocol` out for a verdict you can act on.",
    blocks_helps=True,
)


@dataclass(frozen=True, repr=False)
class RegressionStudy:
    """The outcome of `regression_study`. `results` has a row per model and target."""

    verdict: Verdict
    results: pd.DataFrame
    parameters: RegressionParameters
    record: Record
    data: Recordings
    split: str
    fits: Fits
    search: Search
    singles: list[Recipe]
    choices: dict[Case, Choice]
    contests: dict[str, Contest]  # per target
    judge: Judge
    learning_curves: pd.DataFrame
    by_real_data: pd.DataFrame
    robustness: pd.DataFrame
    model: RegressionModel | None

    @property
    def recipe(self) -> dict[str, Any]:
        """All that was chosen, and nothing that was measured on test data."""
        return {
            "window": list(self.parameters.before_and_after),
            "steps": {name: model.steps for name, model in self.fits.models.items() if hasattr(model, "steps")},
            "targets": {
                target: {"model": winner[0], **recipe_fields(recipe)}
                for target, ((winner, recipe), _) in self.contests.items()
            },
            "models": [
                {"model": model, "target": target, **recipe_fields(choice.recipe)}
                for (model, target), choice in self.choices.items()
            ],
        }

    @property
    def summary(self) -> dict[str, Any]:
        return {
            **self.record.summary(),
            "metric": self.parameters.metric,
            "protocol": self.parameters.protocol,
            **verdict_fields(self.verdict),
            "recipe": self.recipe,
            "results": self.results.to_dict("records"),
        }

    def weighted(self, case: Case, weighting: str) -> Recipe:
        return _weighted(self.search, self.singles, case, weighting, self.parameters.ratio)

    def training_set(self, target: str | None = None) -> pd.DataFrame:
        """The augmented training rows for a target, each with the method and the real row it came from."""
        assert self.model is not None
        return self.model.augmented_rows(self.data.train, target)

    def _repr_html_(self) -> str:
        return self.results.to_html(index=False)

    def __repr__(self) -> str:
        return f"<RegressionStudy: {self.verdict.word}, because {self.verdict.reason}>"


def regression_study(**parameters: Any) -> RegressionStudy:
    """Will synthetic data make a model of these recordings better? Takes the parameters of the notebook.

    DataFrames can stand in for files, and any scikit-learn regressor can be among the `models`.

    >>> study = regression_study(models="forest_simple", methods="noise", tune=False, workers=1)  # a simulated mill
    >>> list(study.results["target"])
    ['current_x', 'current_z']
    """
    given = checked(RegressionParameters, parameters)
    with Runner(given.workers, given.scheduler) as run:
        return run_regression(given, run)


def run_regression(
    given: RegressionParameters, run: Runner, *, every_arm: bool = False, extras: bool = True
) -> RegressionStudy:
    """`every_arm` also scores each method and weighting on test data; `extras` adds the model and further checks."""
    simulated = given.train is None
    parameters = with_example(given, simulated_mill()) if simulated else given
    data, split, fits = _prepare(parameters, run)
    singles = _singles(parameters)
    cases: list[Case] = [(model, target) for model in fits.models for target in data.targets]
    check_fit_count(len(cases) * (len(singles) + 4 + 20 * parameters.tune) * max(parameters.repeats, len(fits.trials)))
    findings = _giveaways(data, parameters)

    curves = fits.settle_steps()
    search = Search(fits.validate, len(fits.trials), parameters.min_gain, lower_is_better=True)
    copies = Recipe.of(Step(COPIES), ratio=parameters.ratio)
    variants = partial(_variants, segmented=parameters.window != [0])
    plan = Plan(
        [copies],
        singles,
        parameters.exponent,
        parameters.ratio,
        parameters.tune,
        variants,
        RATIO_FACTORS,
        chains=True,
        focuses=FOCUSES,
    )
    choices = search.choose(cases, plan)
    if parameters.protocol == "paper":
        findings.append(PAPER_PROTOCOL)
        choices = {case: replace(choice, recipe=choice.candidate, cheap=NOTHING) for case, choice in choices.items()}
    contests = {
        target: search.contest({case: choice for case, choice in choices.items() if case[1] == target})
        for target in data.targets
    }
    choices = {case: replace(one, recipe=_simplest(search, (case, one.recipe))[1]) for case, one in choices.items()}
    contests = {target: (_simplest(search, winner), rival) for target, (winner, rival) in contests.items()}

    # Every choice is fixed by now. Only here does the test data come in.
    arms = [(case, arm) for case, choice in choices.items() for arm in (NOTHING, copies, choice.cheap, choice.recipe)]
    if every_arm:
        arms += [(case, single) for case in cases for single in singles]
        arms += [
            (case, _weighted(search, singles, case, name, parameters.ratio)) for case in cases for name in WEIGHTINGS
        ]
    predicted = {arm: found[:, :, at] for arm, (found, at) in fits.final(jobs.predictions, arms, "Testing").items()}
    unfinished = {
        str(model): gain
        for model, curve in curves.groupby("model")
        if (gain := gain_from_doubling(curve.pivot(index="steps", columns="target", values="mse")))
        >= parameters.min_gain
    }
    findings += [
        Finding(
            f"{model} had not finished learning: twice the steps lower its validation error by {gain:.0%}.",
            "Raise `steps`. Until then, only a gain of more than twice that counts.",
        )
        for model, gain in unfinished.items()
    ]
    about = with_findings(data.about, findings, simulated=simulated)
    test_rows = windowed(jobs.runs(fits.test, fits.test_spans), (0, 0))
    judge = Judge(parameters, data, test_rows.targets, test_rows.source, predicted, about, unfinished)
    by_real_data = (
        errors_by_real_data(fits, search, choices, contests) if extras and parameters.tune else pd.DataFrame()
    )
    robustness = errors_under_faults(fits, contests, judge) if extras else pd.DataFrame()
    model = saved_model(parameters, data, fits, contests) if extras else None
    return RegressionStudy(
        judge.overall(list(contests.values()), choices),
        judge.each(choices, copies),
        parameters,
        Record.of(given, about, run),
        data,
        split,
        fits,
        search,
        singles,
        choices,
        contests,
        judge,
        curves,
        by_real_data,
        robustness,
        model,
    )


def _prepare(parameters: RegressionParameters, run: Runner) -> tuple[Recordings, str, Fits]:
    before, after = parameters.before_and_after
    gap = before + after + EXTRA_GAP
    data, test = hold_out_test(load_recordings(parameters, causal=before > 0 and after == 0), gap)
    if parameters.protocol == "paper":
        data = replace(data, validation=[replace(recording, part="") for recording in data.test])
    folds, validation = validation_folds(data, parameters.folds, gap)
    for role, recordings in [("training", data.train), ("validation", data.validation), ("test", data.test)]:
        if recordings and not any(one.table[data.targets].notna().all(axis=1).any() for one in recordings):
            raise InputError(f"No row of the {role} data has a value for every target. Study the targets one by one.")
    return data, f"{test} {validation}", Fits(data, folds, parameters, run)


def _giveaways(data: Recordings, parameters: RegressionParameters) -> list[Finding]:
    """A copy of the target that was logged a few steps early or late is in the window too."""
    rows = pd.concat([recording.table for recording in data.train], ignore_index=True)
    inputs, targets, (before, after) = rows[data.inputs], rows[data.targets], parameters.before_and_after
    for shift in sorted(range(-min(before, MOST_SHIFT), min(after, MOST_SHIFT) + 1), key=abs):
        if findings := target_giveaways(inputs, targets.shift(shift), parameters.trusted):
            return findings
    return []


def _singles(parameters: RegressionParameters) -> list[Recipe]:
    """Each method on its own, at its usual settings. Without a window, rows may be unrelated, so a segment is a row."""
    is_table = parameters.before_and_after == (0, 0)
    suitable = [
        name
        for name, method in METHODS.items()
        if len(parameters.axes) >= method.needs_axes and not (is_table and method.uses_time)
    ]
    singles = []
    for name in dict.fromkeys(suitable if parameters.methods is None else parameters.methods):
        method: Any = METHODS[name]
        segment = 1 if is_table and method.segment else method.segment
        singles.append(Recipe.of(Step(name, method.strength, segment), ratio=parameters.ratio))
    return singles


def _variants(single: Recipe, *, segmented: bool) -> list[Recipe]:
    step = single.ingredients[0].steps[0]
    method = METHODS[step.method]
    segments = [None, SEGMENT] if segmented and method.uses_segments and step.segment is None else [step.segment]
    strengths = [step.strength, *method.other_strengths]
    steps = [Step(step.method, strength, segment) for segment in segments for strength in strengths][1:]
    return [Recipe.of(variant, ratio=single.ratio) for variant in steps]


def _simplest(search: Search, arm: Arm) -> Arm:
    """Plain copies are recommended only if they clearly beat adding nothing."""
    case, recipe = arm
    return arm if recipe.is_synthetic or search.clearly_better(arm, (case, NOTHING)) else (case, NOTHING)


def _weighted(search: Search, singles: list[Recipe], case: Case, weighting: str, ratio: float) -> Recipe:
    return Recipe.mixed({single: search.sensitivity(case, single) for single in singles}, WEIGHTINGS[weighting], ratio)
