"""Figures of a regression study's signals: real beside synthetic, and predictions beside measurements."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sensaug.augment.mixture import mixture
from sensaug.augment.recipe import NOTHING, Recipe
from sensaug.report import plots
from sensaug.report.markup import Html
from sensaug.report.page import Page
from sensaug.report.words import inline, recipe_text
from sensaug.study.regression import RegressionStudy
from sensaug.study.regression_jobs import runs
from sensaug.study.search import Arm

MOST_PANELS = 6
EXCERPT_ROWS = 600
CLOSE_UP_ROWS = 120
MOST_POINTS = 25_000


def with_unit(name: str, units: dict[str, str]) -> str:
    unit = units.get(name, "as\N{NO-BREAK SPACE}recorded")
    return f"{name} ({unit})"


def time_axis(rows: np.ndarray, step_seconds: float | None) -> tuple[str, np.ndarray]:
    return ("Time (s)", rows * step_seconds) if step_seconds else ("Row", rows)


def synthetic_figure(page: Page, study: RegressionStudy) -> Html:
    """An input and the target, before and after the main ingredient of a recipe."""
    candidates = [(case, study.choices[case].candidate) for (case, _), _ in study.contests.values()]
    arms = [*(winner for winner, _ in study.contests.values()), *candidates]
    arms += [(candidates[0][0], single) for single in study.singles]
    if not (arms := [arm for arm in arms if arm[1].is_synthetic]):
        return Html()
    (_, target), recipe = arms[0]
    main = Recipe((replace(max(recipe.ingredients, key=lambda one: one.share), share=1.0),), 1.0)
    start, stop = max(study.fits.train_spans, key=lambda span: span[1] - span[0])
    start += max(0, stop - start - EXCERPT_ROWS) // 3
    rows = mixture(runs(study.fits.train, ((start, min(stop, start + EXCERPT_ROWS)),)), (0, 0), main, 0)
    if not rows.real_rows:
        return Html()
    values = np.column_stack([rows.inputs[:], rows.targets[:, study.data.targets.index(target)]])
    real, synthetic = values[: rows.real_rows], values[rows.real_rows :]
    # The input that follows the target most closely, on the target's own axis if it has one.
    train, closeness = study.fits.train, pd.DataFrame(real).corr().abs().fillna(0).to_numpy()[-1, :-1]
    own = [
        column for axis in train.axes if train.n_inputs + study.data.targets.index(target) in axis for column in axis
    ]
    channel = int(np.argmax(closeness + np.isin(np.arange(train.n_inputs), own)))
    shown = np.arange(len(real))
    label, time = time_axis(shown, study.data.step_seconds)
    units = study.record.about.units
    data = pd.concat(
        pd.DataFrame({"panel": title, "kind": kind, label: time, "value": source[shown, column]}).assign(
            axis=with_unit(name, units)
        )
        for title, name, column in [
            ("An input", study.fits.encoder.names[channel], channel),
            ("The target", target, -1),
        ]
        for kind, source in [("Real", real), ("Synthetic", synthetic)]
    )
    caption = f"A stretch of training data and one synthetic draw of it, by {recipe_text(main).partition(': ')[2]}."
    alt = "An input and the target over time, real and synthetic."
    return page.figure("synthetic", data, plots.lines(data, columns=1, height=1.8), caption, alt)


def predictions_figure(page: Page, name: str, study: RegressionStudy, arms: Sequence[Arm], label: str) -> Html:
    """The first test recording per target, and beside it the stretch where the two models' errors differ most."""
    judge, recording = study.judge, study.data.test[0]
    rows = np.arange(max(1, int(np.searchsorted(judge.scored, len(recording.table)))))
    axis, time = time_axis(judge.scored[rows], study.data.step_seconds)
    parts = []
    for case, recipe in arms[:MOST_PANELS]:
        series = {"Measured": judge.truth((case, recipe))[rows]}
        series |= {
            key: judge.predicted[case, arm].mean(axis=0)[rows] for key, arm in [("Plain", NOTHING), (label, recipe)]
        }
        losses = [(series[key] - series["Measured"]) ** 2 for key in ("Plain", label)]
        telling = np.abs(losses[0] - losses[1]) if recipe != NOTHING else losses[0]
        width = min(CLOSE_UP_ROWS, len(rows))
        first = int(np.argmax(np.convolve(telling, np.hanning(width + 2)[1:-1], "valid")))
        if recipe == NOTHING:
            del series[label]
        views = {f"{case[1]}, {inline(case[0])}": rows[:: -(-len(rows) // MOST_POINTS)]}
        views[f"{case[1]}, enlarged"] = rows[first : first + width]
        parts += [
            pd.DataFrame({"panel": title, "series": key, axis: time[view], "value": values[view]}).assign(
                axis=with_unit(case[1], study.record.about.units)
            )
            for title, view in views.items()
            for key, values in series.items()
        ]
    data = pd.concat(parts)
    caption = (
        f"Measurements and predictions on {recording.name}. The enlarged stretch is where the two models' errors "
        "differ most, either way, or where a lone model errs most."
    )
    if label != "Chosen":
        caption += f" {label}: the recipe was chosen on this same test data."
    return page.figure(
        name,
        data,
        plots.lines(data, height=2.6 if len(arms) == 1 else 1.9),
        caption,
        "Measured and predicted signals over time.",
    )
