"""What the reports of both studies share."""

from typing import Any

import pandas as pd

from sensaug.report import plots
from sensaug.report.markup import Html, badge, paragraph, tag
from sensaug.report.page import Page
from sensaug.report.words import name_of, percent, signed_percent, span
from sensaug.scoring.verdicts import EVIDENT_REASONS
from sensaug.study.failure import FailureStudy
from sensaug.study.regression import RegressionStudy
from sensaug.study.result import objections

HEADLINES = {
    "helps": "Synthetic data helps",
    "hurts": "Synthetic data hurts",
    "no_gain": "Synthetic data brings no gain that matters",
    "unclear": "It is unclear whether synthetic data helps",
}


class StudyPage(Page):
    measure: str
    lower_is_better: bool

    def __init__(self, study: RegressionStudy | FailureStudy, augmented: bool) -> None:
        super().__init__(study.record, study.parameters.out)
        self.verdict, self.results, self.augmented = study.verdict, study.results, augmented
        self.min_gain, self.study_summary = study.parameters.min_gain, study.summary
        self.title = study.parameters.title or self.title

    def summary(self) -> dict[str, Any]:
        key_figure = f"Synthetic data {self._effect()}" if self.augmented else "Validation chose no synthetic data"
        return {"key_figure": key_figure, **self.study_summary}

    def verdict_sentence(self) -> str:
        headline, reason = HEADLINES[self.verdict.word], self.verdict.reason
        if not self.augmented:
            return f"{headline}: {reason}."
        because = "" if reason in (*EVIDENT_REASONS, *objections(self.record.about)) else f", because {reason}"
        return f"{headline}{because}: against validation's best model without it, it {self._effect()}."

    def next_step(self, usual: str) -> str:
        """A warning that rules out "helps" comes before any advice."""
        blocking = [finding for finding in self.record.about.findings if finding.blocks_helps]
        return f"Do not act on these scores yet. {blocking[0].text} {blocking[0].remedy}" if blocking else usual

    def _effect(self) -> str:
        gain = self.verdict.gain
        verb = "lowers" if (gain.estimate >= 0) == self.lower_is_better else "raises"
        interval = f"95% interval of the gain: {span(gain.low, gain.high)}"
        verb, size = (verb, percent(abs(gain.estimate))) if abs(gain.estimate) >= 0.01 else ("changes", "less than 1%")
        return f"{verb} the test {self.measure} by {size} ({interval})"

    def gains(self, names: pd.Series, scores: dict[str, str], caption: str, tried: pd.Series) -> Html:
        """The comparison as a figure and a table. `tried` says in which rows synthetic data was chosen."""
        results, gain = self.results, self.verdict.gain
        rows = pd.DataFrame({"comparison": names, **results[["gain", "low", "high"]]})[tried]
        if self.augmented:
            rows = pd.concat(
                [pd.DataFrame([["The verdict", gain.estimate, gain.low, gain.high]], columns=rows.columns), rows]
            )
        figure = paragraph("Validation chose no synthetic data for any model, so there is no gain to plot.")
        if len(rows):
            figure = self.figure(
                "gains",
                rows,
                plots.intervals(
                    rows,
                    f"Gain on test data ({'lower' if self.lower_is_better else 'higher'} {self.measure})",
                    self.min_gain,
                ),
                "Gains with their 95% intervals, wherever validation chose synthetic data. Right of zero is better; "
                f"the dashed line is the least gain that matters, {percent(self.min_gain)}. The verdict compares with "
                "the best model without synthetic data; every other row compares a model with itself.",
                "Dots with intervals, showing the gain from synthetic data in each comparison.",
            )
        table = results[["model", *scores]].rename(columns={"model": "Model", **scores})
        table["Gain"] = results["gain"].where(tried)
        table["95% interval"] = pd.Series(map(span, results["low"], results["high"]), dtype=object).where(tried)
        table["Verdict"] = results["verdict"]
        caption += " Verdicts are Holm-adjusted, so an interval just above zero can still be unclear."
        formats: dict[str, Any] = {"Model": name_of, "Gain": signed_percent, "Verdict": badge}
        return figure + self.table("results", table, caption, formats, csv=results)

    def instructions(self, output: str, augment: str) -> Html:
        advice = "" if self.verdict.word == "helps" else "Synthetic data was not shown to help, so prefer `--plain`."
        return (
            paragraph(f"The run folder holds the chosen model and the plain one. For a new file, this writes {output}:")
            + tag("pre", "sensaug predict RUN_FOLDER new_data.csv --out predictions.csv")
            + paragraph(
                "Add `--plain` for the plain model, with nothing added.",
                advice if self.augmented else "",
                "To train elsewhere, run the study with `export: true`, or apply the recipe to other data in Python "
                f"with `sensaug.load_model(RUN_FOLDER).augment({augment})`.",
            )
        )
