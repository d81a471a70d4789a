"""Prints the figures of docs/results.md, with 95% intervals. After `sensaug report --all`, most fits are cached."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from sensaug import failure_study
from sensaug.augment.methods import PAPER_METHODS
from sensaug.augment.recipe import NOTHING
from sensaug.scoring.alarms import alarm_scores, average_precision
from sensaug.scoring.intervals import paired_gain
from sensaug.scoring.metrics import mse
from sensaug.study.failure_verdict import failure_blocks
from sensaug.study.milling import milling_experiments
from sensaug.study.regression import run_regression
from sensaug.study.regression_jobs import predictions
from sensaug.study.runner import Runner

PARAMS = Path(__file__).parents[1] / "params"
STRETCHES = 12


def interval(log_value, blocks, repeats):
    gain = paired_gain(log_value, [blocks], repeats, lower_is_better=False)
    return f"{1 + gain.estimate:.2f} ({1 + gain.low:.2f} to {1 + gain.high:.2f})"


def error(study, model, recipe_of, rows=slice(None), repeats=slice(None)):
    """As in the paper: the mean over repeats and currents."""
    arms = [((model, target), recipe_of(study, (model, target))) for target in study.data.targets]
    judge = study.judge
    return np.mean([mse(judge.truth(arm)[rows, None], judge.predicted[arm][repeats][:, rows, None]) for arm in arms])


def plain(study, case):
    return NOTHING


def quadratic(study, case):
    return study.weighted(case, "quadratic")


def chosen(study, case):
    return study.choices[case].recipe


def ratio(studies, models, recipe_of):
    """The geometric mean over studies and models. The machines cut the same part, so they share their stretches."""
    blocks = [
        np.concatenate([np.arange(len(one.table)) * STRETCHES // len(one.table) for one in study.data.test])
        for study in studies
    ]

    def log_ratio(rows, repeats):
        masks = np.split(rows, np.cumsum([len(one) for one in blocks])[:-1])
        errors = [
            [error(study, model, arm, mask, repeats) for arm in (recipe_of, plain)]
            for study, mask in zip(studies, masks, strict=True)
            for model in models
        ]
        return np.mean([np.log(new / old) for new, old in errors])

    return interval(log_ratio, np.concatenate(blocks), studies[0].parameters.repeats)


def stages(study, case):
    """The recipes that the search had tried, as each addition comes in."""
    search, choice = study.search, study.choices[case]
    finished = [recipe for one, recipe, trial in search.known if one == case and trial == search.trials - 1]
    tried = [one for one in finished if one.is_synthetic]
    lone = [one for one in tried if len(one.ingredients) == 1 and one.ratio == 1 and not one.focus]
    return {
        "the best of the paper's five methods": [
            one for one in study.singles if one.ingredients[0].name in PAPER_METHODS
        ],
        "and the four methods for machines": study.singles,
        "and other strengths, and by segment": [one for one in lone if len(one.ingredients[0].steps) == 1],
        "and chains": lone,
        "and mixtures, at the best exponent": [*lone, *choice.by_exponent.values()],
        "and other ratios": [*lone, *choice.by_exponent.values(), *choice.by_ratio.values()],
        "and weighting by segment": tried,
    }


def pick(stage, study, case):
    best = study.search.ranked(case, stages(study, case)[stage])[0]
    return best if study.search.clearly_better((case, best), (case, NOTHING)) else NOTHING


def ablation(studies, models, run):
    """Validation picks a recipe from each stage's candidates, and the test data scores that pick."""
    names = list(stages(studies[0], next(iter(studies[0].choices))))
    for study in studies:
        study.fits.run = run
        arms = [(case, pick(stage, study, case)) for case in study.choices for stage in names]
        unscored = [arm for arm in arms if arm not in study.judge.predicted]
        for arm, (found, at) in study.fits.final(predictions, unscored, "Ablation").items():
            study.judge.predicted.setdefault(arm, found[:, :, at])
    for stage in names:
        advantages = [
            study.search.advantage((case, pick(stage, study, case)), (case, NOTHING)).mean()
            for study in studies
            for case in study.choices
        ]
        on_test = ratio(studies, models, partial(pick, stage))
        print(f"{stage}: validation {np.exp(-np.mean(advantages)):.2f}, test {on_test}", flush=True)


def print_errors(name, study):
    for model in study.fits.models:
        errors = [f"{error(study, model, arm):.3f}" for arm in (plain, chosen)]
        print(name, model, "MSE", " to ".join(errors), ratio([study], [model], chosen), flush=True)


def milling():
    experiments, _ = milling_experiments()
    for one in experiments:
        print_errors(f"{one.part} {one.machine}", one.searched)
    unseen = [one for one in experiments if one.part == "unseen"]
    models = list(unseen[0].searched.fits.models)
    print("unseen, paper protocol:", ratio([one.paper["mse"] for one in unseen], models, quadratic))
    print("unseen, the paper's five methods:", ratio([one.held_out for one in unseen], models, quadratic))
    print("unseen, our search:", ratio([one.searched for one in unseen], models, chosen))
    with Runner() as run:
        ablation([one.searched for one in unseen], models, run)
        for one in unseen:
            others = one.searched.parameters.model_copy(update={"models": ["boosting", "lstm"], "tune": False})
            print_errors(f"unseen {one.machine}, without the search,", run_regression(others, run, extras=False))
    shares = [
        (step.method, ingredient.share)
        for one in unseen
        for choice in one.searched.choices.values()
        for ingredient in choice.recipe.ingredients
        for step in ingredient.steps
    ]
    print(pd.DataFrame(shares).groupby(0)[1].agg(["count", "max"]).round(2).to_string())


def paper_mill(name):
    study = failure_study(**yaml.safe_load((PARAMS / "failure_study" / f"{name}.yaml").read_text()))
    failure, scored = study.test_rows["failure"].to_numpy(), study.winner["recommended"]
    measures = {
        "average precision": lambda rows: average_precision(failure[rows] >= 0, scored.chances.mean(axis=0)[rows]),
        "F1, tuned threshold": lambda rows: alarm_scores(failure[rows], scored.alarm[rows])["f1"],
        "F1, raw score above 0.5": lambda rows: alarm_scores(failure[rows], scored.alarm_at_half[rows])["f1"],
    }
    for label, measure in measures.items():
        print(
            name,
            label,
            interval(lambda rows, _, measure=measure: np.log(measure(rows) + 1e-9), failure_blocks(failure), 1),
        )


if __name__ == "__main__":
    paper_mill("paper-mill")
    paper_mill("paper-mill-warning")
    milling()
