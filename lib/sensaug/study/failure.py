"""The failure study: does oversampling make a detector of rare failures better?"""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sensaug.augment.oversampling import OVERSAMPLERS
from sensaug.augment.recipe import NOTHING
from sensaug.data.checks import label_giveaways
from sensaug.data.names import matching_any
from sensaug.data.simulated import simulated_line
from sensaug.data.streams import Stream, load_stream
from sensaug.messages import Finding, InputError, counted, listed
from sensaug.models.base import Model
from sensaug.models.classifiers import CLASSIFIERS, exact_classifier_forest
from sensaug.models.features import LOOKBACK
from sensaug.models.lookup import named_models
from sensaug.scoring.alarms import alarm_scores, average_precision
from sensaug.scoring.verdicts import OTHER_MODEL, Verdict, decide, decide_each
from sensaug.study import failure_jobs as jobs
from sensaug.study.blocks import Horizon, cut_blocks
from sensaug.study.failure_round import CHEAP, NONE, RECOMMENDED, SINGLE_ROWS, Round, Scored, takes_weights
from sensaug.study.failure_verdict import evidence, precision_gain
from sensaug.study.parameters import FailureParameters, check_fit_count, checked
from sensaug.study.result import Record, objections, recipe_fields, verdict_fields, with_example, with_findings
from sensaug.study.runner import Runner
from sensaug.study.saved import Ensemble, FailureModel
from sensaug.study.search import handed_over

CLOCK_BINS = 8


@dataclass(frozen=True, repr=False)
class FailureStudy:
    """The outcome of `failure_study`. `results` has a row per model."""

    verdict: Verdict
    results: pd.DataFrame
    parameters: FailureParameters
    record: Record
    stream: Stream
    rounds: list[Round]
    test_rows: pd.DataFrame  # row (in the stream), block, failure (numbered; -1 if normal), lead
    scored: dict[tuple[str, str], Scored]  # by model and arm
    winner: dict[str, Scored]  # the arms of the model that won each round
    rival: Scored  # the best model and arm without synthetic data
    plain: Scored  # that model with nothing added
    clock: Scored | None  # with a horizon, the baseline that knows only the time since the last failure
    model: FailureModel

    @property
    def recipe(self) -> dict[str, Any]:
        """All that was chosen for the saved model, and nothing that was measured on its test block."""
        last = self.rounds[-1]
        (model, features), recipe = last.winner
        calibration, threshold = last.calibration_and_threshold(last.winner)
        return {
            "model": model,
            "features": features,
            **recipe_fields(recipe),
            "threshold": threshold,
            "calibration": asdict(calibration),
            "models": [
                {"model": case[0], "features": case[1], **recipe_fields(choice.recipe)}
                for case, choice in last.choices.items()
            ],
        }

    @property
    def summary(self) -> dict[str, Any]:
        return {
            **self.record.summary(),
            "metric": "average_precision",
            **verdict_fields(self.verdict),
            "recipe": self.recipe,
            "results": self.results.to_dict("records"),
            "chosen": self.measures(self.winner[RECOMMENDED]),
        }

    def measures(
        self, scored: Scored, rows: np.ndarray | slice = slice(None), *, tuned: bool = True
    ) -> dict[str, float]:
        """An arm's test scores. False alarms are per day, or per 1,000 rows if the stream has no times."""
        failure, alarm = (
            self.test_rows["failure"].to_numpy()[rows],
            (scored.alarm if tuned else scored.alarm_at_half)[rows],
        )
        found = alarm_scores(failure, alarm)
        span = len(failure) * (self.stream.step_seconds / 86400 if self.stream.step_seconds else 0.001)
        found |= {
            "average_precision": average_precision(failure >= 0, scored.chances.mean(axis=0)[rows]),
            "base_rate": float((failure >= 0).mean()),
            "failures": len(np.unique(failure[failure >= 0])),
            "false_alarm_rate": found["false_alarms"] / span,
        }
        if self.parameters.horizon:
            warned = self.test_rows.iloc[rows][alarm & (failure >= 0)]
            found["lead"] = float(warned.groupby("failure")["lead"].max().median()) if len(warned) else 0.0
        return found

    def training_set(self) -> pd.DataFrame:
        """The augmented training rows as features, each with the method and the real row it came from."""
        return self.model.augmented_rows(self.stream, self.rounds[-1].train, self.rounds[-1].template.gap)

    def _repr_html_(self) -> str:
        return self.results.to_html(index=False)

    def __repr__(self) -> str:
        return f"<FailureStudy: {self.verdict.word}, because {self.verdict.reason}>"


def failure_study(**parameters: Any) -> FailureStudy:
    """Will synthetic failures make a detector for this stream better? Takes the parameters of the notebook.

    A DataFrame can stand in for the file, and any scikit-learn classifier can be among the `models`.

    >>> study = failure_study(models="logistic", methods="imsda", tune=False, workers=1)  # a simulated line
    >>> study.summary["metric"]
    'average_precision'
    """
    given = checked(FailureParameters, parameters)
    with Runner(given.workers, given.scheduler) as run:
        return _run(given, run)


def _run(given: FailureParameters, run: Runner) -> FailureStudy:
    simulated = given.data is None
    parameters = with_example(given, simulated_line()) if simulated else given
    stream = load_stream(parameters)
    models = named_models(parameters.models, CLASSIFIERS, "classifier")
    if "forest" in models and parameters.forest == "exact":
        models["forest"] = exact_classifier_forest()
    rounds = _rounds(stream, models, parameters, run)
    about = with_findings(stream.about, _findings(stream, rounds, parameters), simulated=simulated)
    for one in rounds:
        one.choose()

    # Every choice is fixed by now. Only here do the test blocks come in.
    by_round = [one.score_test() for one in rounds]
    scored = {key: Scored.joined([found[key] for found in by_round]) for key in by_round[0]}
    pairs = list(zip(rounds, by_round, strict=True))
    winner = {
        arm: Scored.joined([found[one.winner[0][0], arm] for one, found in pairs])
        for arm in (SINGLE_ROWS, NONE, CHEAP, RECOMMENDED)
    }
    # A model's own recipe may have lost to another model's plain arm, or not clearly beaten its own.
    winner[RECOMMENDED] = Scored.joined(
        [found[one.winner[0][0], RECOMMENDED if one.winner[1].is_synthetic else CHEAP] for one, found in pairs]
    )
    rival, plain = (Scored.joined([found[one.rival[0][0], arm] for one, found in pairs]) for arm in (CHEAP, NONE))
    test_rows = _test_rows(rounds)
    failure, doubts = test_rows["failure"].to_numpy(), objections(about)
    augmented = any(one.winner[1].is_synthetic for one in rounds)
    own_doubts: tuple[str, ...] = (
        () if rounds[-1].winner[1].is_synthetic else ("the last round, which gives the recipe, chose none",)
    )
    own, chosen = winner[CHEAP].chances, winner[RECOMMENDED].chances
    if any(one.winner[0] != one.rival[0] for one in rounds) and precision_gain(failure, chosen, own).low <= 0:
        own_doubts += (OTHER_MODEL,)
    overall = evidence(failure, chosen, rival.chances, plain.chances, augmented, doubts + own_doubts)
    family = [
        evidence(
            failure,
            scored[model, RECOMMENDED].chances,
            scored[model, CHEAP].chances,
            scored[model, NONE].chances,
            augmented=any(one.choices[one.cases[model]].recipe.is_synthetic for one in rounds),
            doubts=doubts,
        )
        for model in models
    ]
    results = pd.DataFrame(
        {
            "model": model,
            "target": parameters.label or "event",
            **{
                column: average_precision(failure >= 0, scored[model, arm].chances.mean(axis=0))
                for column, arm in [("baseline", NONE), ("cheap", CHEAP), ("recommended", RECOMMENDED)]
            },
            **verdict_fields(verdict),
        }
        for model, verdict in zip(models, decide_each(family, parameters.min_gain), strict=True)
    )
    clock = Scored.joined([_by_clock(one) for one in rounds]) if parameters.horizon else None
    saved = _model(rounds[-1], stream)
    verdict, record = decide(overall, parameters.min_gain), Record.of(given, about, run)
    return FailureStudy(
        verdict, results, parameters, record, stream, rounds, test_rows, scored, winner, rival, plain, clock, saved
    )


def _rounds(stream: Stream, models: dict[str, Model], parameters: FailureParameters, run: Runner) -> list[Round]:
    if parameters.false_alarms_per_day is not None and stream.step_seconds is None:
        raise InputError("`false_alarms_per_day` needs a time column in order. Set `time`.")
    horizon = Horizon.of(parameters.horizon, stream)
    blocks = cut_blocks(stream, parameters.blocks, horizon)
    tests = [block for block in (blocks if parameters.test_blocks == "each" else blocks[-1:]) if block.usable.any()]
    if not tests or tests[-1] is not blocks[-1]:
        raise InputError("The last block of the stream has no labelled row to test on. Cut the unlabelled end off.")
    arms = len(parameters.methods) + 7 + 10 * parameters.tune
    check_fit_count(len(tests) * len(models) * arms * (parameters.blocks + parameters.repeats))
    categorical = tuple(matching_any(parameters.categorical, stream.table.columns))
    template = jobs.Arm("rows", NOTHING, parameters.seeds, LOOKBACK + horizon.rows, stream.group_column, categorical)
    return [Round(blocks, test, models, template, parameters, run, stream.step_seconds) for test in tests]


def _findings(stream: Stream, rounds: list[Round], parameters: FailureParameters) -> list[Finding]:
    last = rounds[-1]
    table = pd.concat([block.table[block.usable] for block in last.train])
    failed = np.concatenate([block.failure[block.usable] >= 0 for block in last.train])
    findings = label_giveaways(table, failed, parameters.trusted)
    if not findings and parameters.features != ["rows"]:
        # A counter of failures gives them away only by its changes.
        findings = label_giveaways(table.select_dtypes("number").diff(), failed, parameters.trusted)
    if left_out := [block.number + 1 for block in last.train if not any(block is fold for fold in last.folds)]:
        text = (
            f"Validation left out block {listed(left_out)}: it needs at least 1 failure, and 1 more in another block."
        )
        findings.append(Finding(text, "Lower `blocks`, or give a longer stream."))
    needed = max((OVERSAMPLERS[name].min_failures for name in parameters.methods), default=0)
    groups = table[stream.group_column].fillna("(none)") if stream.group_column else np.full(len(table), "the stream")
    counts = pd.Series(failed).groupby(np.asarray(groups)).sum()
    if few := [f"{group} has {count}" for group, count in counts.items() if count < needed]:
        text = (
            "Some groups have too few training failures to be oversampled on their own, where "
            f"{counted(needed, 'row')} are needed"
        )
        findings.append(
            Finding(f"{text}: {listed(few, 12)}.", "The model still learns from these rows and scores them.")
        )
    if unweighted := [name for name, model in last.models.items() if not takes_weights(model)]:
        findings.append(Finding(f"Class weights were not tried with {listed(unweighted)}, which takes no row weights."))
    return findings


def _test_rows(rounds: list[Round]) -> pd.DataFrame:
    parts, failures = [], 0
    for block in (one.test for one in rounds):
        columns = {"failure": np.where(block.failure >= 0, block.failure + failures, -1), "lead": block.lead}
        parts.append(pd.DataFrame({"row": block.table.index, "block": block.number, **columns})[block.usable])
        failures += int(block.failure.max()) + 1
    return pd.concat(parts, ignore_index=True)


def _by_clock(one: Round) -> Scored:
    """The training blocks' failure rate by time since the last failure, in bins that double in share of the rows."""
    since = np.concatenate([block.since_failure[block.usable] for block in one.train])
    failed = np.concatenate([block.failure[block.usable] >= 0 for block in one.train])
    edges = np.quantile(since, 0.5 ** np.arange(CLOCK_BINS - 1, 0, -1), method="nearest")
    bins = np.searchsorted(edges, since)
    rates = (np.bincount(bins, failed, CLOCK_BINS) + 10 * failed.mean()) / (
        np.bincount(bins, minlength=CLOCK_BINS) + 10
    )
    chances = rates[np.searchsorted(edges, one.test.since_failure[one.test.usable])]
    return Scored(chances[None], chances >= one.threshold(failed, rates[bins]), chances >= 0.5)


def _model(last: Round, stream: Stream) -> FailureModel:
    arms = handed_over((last.winner, last.rival)).values()
    wanted = [partial(jobs.fit, last.models[arm[0][0]], last.final_arm(arm), *last.train) for arm in arms]
    detectors = last.run(wanted, "Collecting the models")
    plain, recommended = (
        {"failure": Ensemble(arm[0][0], arm[1], detector.predictors, arm[0][1], *last.calibration_and_threshold(arm))}
        for arm, detector in zip(arms, detectors, strict=True)
    )
    given = last.parameters
    return FailureModel(
        reading=given.file_options(),
        inputs=list(last.test.table.columns),
        encoder=detectors[0].encoder,
        step_seconds=stream.step_seconds,
        seed=given.seeds[0],
        recommended=recommended,
        plain=plain,
        fixed=detectors[0].fixed.tolist(),
        group=stream.group_column,
        horizon=given.horizon,
        labelling={name: getattr(given, name) for name in ("label", "failure", "event_time", "ignore_after")},
    )
