"""The two studies as functions. Their notebooks take the same steps, one cell at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from sensaug import lookup
from sensaug.data.about import about
from sensaug.data.checks import check_data
from sensaug.data.failures import failure_rows, horizon_rows
from sensaug.data.options import checked
from sensaug.data.recordings import read_recordings
from sensaug.data.streams import read_stream
from sensaug.features.align import Align
from sensaug.features.changes import Changes
from sensaug.features.encode import Encode
from sensaug.features.feedback import Feedback
from sensaug.features.memory import Memory
from sensaug.models.alarms import Alarm
from sensaug.parameters import FailureParameters, RegressionParameters
from sensaug.prepare import (
    HISTORY_GAP,
    check_fit_count,
    feedback_delay,
    gap_of,
    reading,
    to_choose_on,
    with_example,
    with_findings,
)
from sensaug.saved.delivery import final_model
from sensaug.saved.model import fed_back, model_inputs
from sensaug.selection import search
from sensaug.selection.arms import NOTHING, score_arms
from sensaug.selection.blending import best_features, blend_of, on_features
from sensaug.selection.budget import with_enough_steps
from sensaug.selection.choice import finalists
from sensaug.selection.comparison import Comparison
from sensaug.selection.forecast import forecast
from sensaug.selection.jobs import running
from sensaug.selection.references import plain_boosting
from sensaug.selection.splits import HoldOut, validation_for
from sensaug.selection.testing import predict_test
from sensaug.selection.validation import Validation
from sensaug.summary import Study


def regression_study(**parameters: Any) -> Study:
    """The best model of these recordings, and whether synthetic data helps it. Takes the notebook's parameters.

    DataFrames can stand in for files, and objects for the names of models, methods and the splitter.

    >>> study = regression_study(learners="ridge", methods="noise", tune=False, workers=1)  # a simulated mill
    >>> list(study.quality.index)
    ['current_x', 'current_z']
    """
    settings = with_example(checked(RegressionParameters, parameters))
    with running(settings.workers, settings.scheduler):
        data = read_recordings(**reading(settings))
        schema, (before, after) = about(data).schema, settings.before_and_after
        X, y = model_inputs(data, schema, feedback=bool(settings.feedback)), data[schema.targets]
        gap = gap_of(settings, schema)
        splits = list(HoldOut(settings.blocks, settings.test_blocks == "each", gap).split(X, y))
        cv = settings.cv or validation_for(data, splits[-1][1], settings.folds, gap)
        findings = check_data(data, train=splits[-1][0], test=splits[-1][1], window=(before, after), cv=cv)
        delayed = fed_back(schema.targets) if settings.feedback else []
        features = make_pipeline(
            Feedback(delayed, feedback_delay(settings, schema)) if delayed else "passthrough",
            Encode(),
            Align(skip=delayed, backward_only=after == 0) if settings.align and before + after else "passthrough",
            Memory(settings.window),
        )
        return _study(settings, data, X, y, splits, findings, features, cv, {"feedback": settings.feedback})


def failure_study(**parameters: Any) -> Study:
    """The best detector for this stream, and whether synthetic failures help it. Takes the notebook's parameters.

    >>> study = failure_study(learners="logistic", methods="imsda", tune=False, workers=1)  # a simulated line
    >>> study.summary["metric"]
    'average_precision'
    """
    settings = with_example(checked(FailureParameters, parameters))
    with running(settings.workers, settings.scheduler):
        data = read_stream(**reading(settings))
        schema, labels = about(data).schema, failure_rows(data, settings.horizon)
        X, y = model_inputs(data, schema), labels["y"].to_frame("failure")
        gap = HISTORY_GAP + horizon_rows(data, settings.horizon)
        splits = list(HoldOut(settings.blocks, settings.test_blocks == "each", gap, failures=True).split(X, y))
        cv = settings.cv or validation_for(data, splits[-1][1], settings.blocks - 1, gap, failures=True)
        findings = check_data(data, train=splits[-1][0], test=splits[-1][1], y=y, window=(HISTORY_GAP, 0), cv=cv)
        features = make_pipeline(Encode(), Changes(history=False if settings.features == ["rows"] else None))
        alarm, failure = Alarm(settings.false_alarms_per_day, schema.step_seconds), labels["failure"].to_numpy()
        return _study(
            settings, data, X, y, splits, findings, features, cv, {"horizon": settings.horizon}, alarm, failure
        )


def make_choices(
    validation: Validation,
    settings: lookup.Settings,
    learners: Mapping[str, Any],
    models: Mapping[str, Any],
    samplers: Mapping[str, Any],
    axes: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Everything between the features and the test, for either study."""
    feature_sets, plain = lookup.feature_sets_of(settings), {NOTHING: None}
    members = on_features(learners, feature_sets, validation, axes)
    member_scores = score_arms(members, plain, validation, "Fitting the blend")
    candidates = on_features(models, feature_sets, validation) if models else members
    candidate_scores = score_arms(candidates, plain, validation) if models else member_scores
    contenders = best_features(candidates, candidate_scores, validation)
    forecast(settings, len(contenders) / len(members | candidates))
    if models and getattr(settings, "steps", 1) is None:
        contenders = with_enough_steps(contenders, validation, settings.min_gain)

    recipes = search.alone(samplers, settings.ratio, validation, teacher=blend_of(member_scores, validation))
    judges = search.quick_judges(contenders, validation, listed=bool(models))
    screening = search.screen(judges, recipes, validation, tune=settings.tune)
    recipes = search.shortlist(screening, validation, keep_all=settings.methods is not None)
    cheap = search.cheap_arms(settings.ratio, validation) if models else {}
    scores = score_arms(contenders, plain | cheap | recipes, validation)
    scores = search.also(scores, contenders, search.mixtures(scores, validation, settings.weighting), validation)
    if settings.tune:
        scores = search.also(
            scores, contenders, search.larger_amounts(scores, validation, settings.min_gain), validation
        )
    scores = search.also(scores, contenders, search.cheap_rivals(scores, validation, settings.min_gain), validation)
    return finalists(scores, member_scores, validation, settings.min_gain, deliver_blend=not models)


def _study(
    settings: lookup.Settings,
    data: pd.DataFrame,
    X: pd.DataFrame,
    y: pd.DataFrame,
    splits: list[tuple[np.ndarray, np.ndarray]],
    findings: pd.DataFrame,
    features: Any,
    cv: Any,
    options: dict[str, Any],
    alarm: Alarm | None = None,
    failure: np.ndarray | None = None,
) -> Study:
    check_fit_count(settings, data)
    objects = lookup.learners_of(settings), lookup.models_of(settings), lookup.samplers_of(settings, data)
    rounds = []
    for split in splits:
        validation = to_choose_on(features, X, y, split, cv, settings)
        choices = make_choices(validation, settings, *objects, lookup.axes_of(settings, data))
        rounds.append(predict_test(choices, validation, X, split, settings.seeds, alarm, failure))
    findings = with_findings(findings, validation, settings)
    comparison = Comparison(rounds, y, findings, settings.min_gain, failure)
    model = final_model(comparison, X, y, about(data).schema, settings.seeds, **options)
    return Study(settings, data, findings, comparison, plain_boosting(comparison, X, y), model)
