"""The report of one of the sampling paper's experiments on one machine."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sensaug.augment.methods import PAPER_METHODS
from sensaug.augment.recipe import NOTHING
from sensaug.augment.weights import WEIGHTINGS
from sensaug.messages import counted
from sensaug.report.markup import Html, bullets, paragraph, tag
from sensaug.report.regression import RegressionReport
from sensaug.report.signals import predictions_figure
from sensaug.report.words import name_of, number, percent, signed_percent
from sensaug.study import milling_printed as printed
from sensaug.study.milling import MACHINES, ORIGINAL, Experiment

RATIO_COLUMNS = {
    "plain": "Plain MSE",
    "printed": "Printed in the paper",
    "paper": "Paper protocol",
    "held_out": "Default protocol",
    "searched": "Default, with our search",
}
# Two ratios of error agree if they are within this factor of each other.
AGREEMENT = 1.05


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def ratios_beside_printed(experiment: Experiment) -> pd.DataFrame:
    rows = printed.TABLE_3.query("metric == 'mse'")
    theirs = rows[rows["experiment"] == experiment.name].pivot(index="model", columns="arm", values="mean")
    table = experiment.ratios().assign(printed=theirs["quadratic"] / theirs[ORIGINAL])
    return table[[name for name in RATIO_COLUMNS if name in table]]


def protocol_sentence(ratios: pd.DataFrame) -> str:
    """What the paper's method gains under its own protocol and under ours, and whether that agrees with the paper."""
    theirs, paper, honest = (geometric_mean(ratios[name]) for name in ("printed", "paper", "held_out"))
    said = f"Under its own protocol, the paper's quadratic weighting leaves {paper:.2f} of the MSE"
    if not np.isnan(theirs):
        agrees = 1 / AGREEMENT <= paper / theirs <= AGREEMENT
        said += f", which {'agrees' if agrees else 'disagrees'} with the printed {theirs:.2f}"
    said += f"; with weights from validation data it leaves {honest:.2f}"
    if paper < 0.98:
        kept = (1 - honest) / (1 - paper)
        said += f", so {'none' if kept <= 0 else 'all' if kept >= 1 else percent(kept)} of that gain remains"
    return f"{said}."


def size_differences(parameters: dict[str, Any]) -> Html:
    batch = f"batches of {parameters['batch_size']}" if parameters["batch_size"] else "the full batch"
    steps = f"{parameters['steps']:,} steps" if parameters["steps"] else "as many steps as they need"
    forest = "LightGBM's, on binned inputs" if parameters["forest"] == "fast" else "scikit-learn's exact ones"
    return bullets(
        [
            f"This run has {counted(parameters['repeats'], 'repeat')}; the paper has 10.",
            f"Networks get {steps} on {batch}, with their last weights averaged; the paper's get up to 1,000 epochs "
            "on the full batch, with early stopping.",
            f"The forests are {forest}; the paper's are exact.",
            "Training uses one steel cut; the authors also trained on aluminium cuts. Expect their orders of "
            "magnitude, not their digits.",
            "The five methods run at their usual strengths; the authors' own runs used far stronger ones.",
            *([f"Only one row in {parameters['every']} is used."] if parameters["every"] > 1 else []),
        ]
    )


class MillingReport(RegressionReport):
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.notebook = experiment, f"milling_{experiment.part}_part"
        parameters = experiment.main.parameters.model_copy(update={"out": experiment.out})
        super().__init__(replace(experiment.main, record=experiment.record, parameters=parameters))
        article = {"known": "a known", "unseen": "an unseen"}[experiment.part]
        self.title = f"Milling {article} part on the {MACHINES[experiment.machine]}"
        self.question = (
            f"Does augmentation improve the predicted motor currents on {article} part (Experiment {experiment.name})?"
        )
        self.ratios = ratios_beside_printed(experiment)

    def summary(self) -> dict[str, Any]:
        return super().summary() | {
            "mse_ratios": {name: geometric_mean(self.ratios[name]) for name in self.experiment.ratios().columns[1:]}
        }

    def answer(self) -> Html:
        step = "Use the recipes below." if self.verdict.word == "helps" else "Keep the plain models for now."
        return (
            self.opening(self.verdict.word, self.verdict_sentence(), step, protocol_sentence(self.ratios))
            + self.choices()
        )

    def protocols(self) -> Html:
        table = self.ratios.rename(index=name_of)
        table.loc["Geometric mean"] = table.apply(geometric_mean).mask(table.columns == "plain")
        caption = (
            "Test MSE with augmentation ÷ without, currents averaged first; below 1 is a gain. The middle columns "
            "use the paper's five methods with quadratic weighting."
        )
        table = table.rename(columns=RATIO_COLUMNS).rename_axis("Model").reset_index()
        return self.table("protocols", table, caption, dict.fromkeys(list(RATIO_COLUMNS.values())[1:], "{:.2f}".format))

    def single_methods(self) -> Html:
        caption = "The paper's Table 2: each method on its own, on test data."
        return self._paper_table(
            "paper_table_2", self.experiment.paper_errors(), PAPER_METHODS, printed.TABLE_2, caption
        )

    def mixtures(self) -> Html:
        caption = "The paper's Table 3 under the paper protocol: the test data chose the weights."
        return self._paper_table("paper_table_3", self.experiment.paper_errors(), WEIGHTINGS, printed.TABLE_3, caption)

    def weights(self) -> Html:
        study, rows = self.experiment.paper["mse"], []
        for case in study.choices:
            shares = {one.name: one.share for one in study.weighted(case, "quadratic").ingredients}
            for single in study.singles:
                method = single.ingredients[0].name
                rows.append((*case, method, study.search.sensitivity(case, single), shares.get(method, 0.0)))
        found = pd.DataFrame(rows, columns=["model", "target", "method", "sensitivity", "weight"])
        cells = [
            tag("span", number(sensitivity), tag("small", percent(weight) if weight else "no share", class_="below"))
            for sensitivity, weight in zip(found["sensitivity"], found["weight"], strict=True)
        ]
        caption = (
            "Per axis, under the paper protocol: each method's sensitivity (the test MSE it removes, in A²), "
            "and below it its share under quadratic weighting."
        )
        return self.table("weights", _wide(found.assign(cell=cells), ["model", "target"], "method"), caption, csv=found)

    def paper_figure(self) -> Html:
        """The paper's Figure 3, for the model and axis on which quadratic weighting gains most."""
        study = self.experiment.paper["mse"]
        arms = [(case, study.weighted(case, "quadratic")) for case in study.choices]
        gains = {arm: 1 - study.judge.score(arm) / study.judge.score((arm[0], NOTHING)) for arm in arms}
        best = max(gains, key=gains.__getitem__)
        said = (
            f"This is the paper's Figure 3, for the best of the {len(arms)} pairs of model and axis: its gain in "
            f"MSE is {signed_percent(gains[best])}."
        )
        return paragraph(said) + predictions_figure(self, "paper_figure_3", study, [best], "Quadratic, paper protocol")

    def size(self) -> Html:
        return size_differences(self.record.parameters)

    def _paper_table(self, name: str, errors: pd.DataFrame, arms: Any, theirs: pd.DataFrame, caption: str) -> Html:
        keys = ["metric", "model", "arm"]
        theirs = theirs[theirs["experiment"] == self.experiment.name].set_index(keys)[["mean", "std"]]
        rows = errors[errors["arm"].isin([ORIGINAL, *arms])].join(theirs.add_prefix("printed_"), on=keys)
        lowest = rows["mean"] == rows.groupby(keys[:2])["mean"].transform("min")
        cells = [
            tag(
                "strong" if is_best else "span",
                number(row["mean"]),
                "" if np.isnan(row["std"]) else f" ({row['std']:#.2g})",
                class_="whole",
            )
            + tag(
                "small",
                "" if np.isnan(row["printed_mean"]) else f"{row['printed_mean']:.2f} ({row['printed_std']:.2f})",
                class_="below",
            )
            for row, is_best in zip(rows.to_dict("records"), lowest, strict=True)
        ]
        caption += (
            " Mean (standard deviation) over repeats, averaged over the currents; DEV in %, MSE in A². "
            "Our best is bold. The grey value below each is printed in the paper."
        )
        table = _wide(rows.assign(cell=cells, metric=rows["metric"].str.upper()), keys[:2], "arm")
        return self.table(name, table, caption, csv=rows)


def _wide(rows: pd.DataFrame, keys: list[str], across: str) -> pd.DataFrame:
    return pd.DataFrame(
        {key.capitalize(): name_of(str(value)) for key, value in zip(keys, values, strict=True)}
        | dict(zip(part[across].map(name_of), part["cell"], strict=True))
        for values, part in rows.groupby(keys, sort=False)
    )
