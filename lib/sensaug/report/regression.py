"""The report of a regression study."""

from pathlib import Path

import numpy as np
import pandas as pd

from sensaug.augment.faults import DRIFT, DROPOUT_SHARE, NOISE
from sensaug.augment.recipe import COPIES, NOTHING, Recipe, Step
from sensaug.messages import counted, listed
from sensaug.report import plots
from sensaug.report.folders import write_csv
from sensaug.report.markup import Html, bullets, paragraph, tag
from sensaug.report.signals import MOST_PANELS, predictions_figure, synthetic_figure
from sensaug.report.study_page import StudyPage
from sensaug.report.words import exponent_name, inline, name_of, percent, recipe_text, signed_percent
from sensaug.scoring.metrics import log_ratio
from sensaug.study.regression import RegressionStudy
from sensaug.study.search import Case
from sensaug.study.storage import save_model

RELATIVE = "Error ÷ plain model's"
NEXT_STEP = {
    "helps": "Use the models and recipes in the table below; they are saved with this report.",
    "hurts": "Keep the plain model, and record more real data if it is not good enough.",
    "no_gain": "Keep the plain model, and record more real data if it is not good enough.",
    "unclear": "Keep the plain model for now; the table below lists what to try again with more test recordings.",
}


class RegressionReport(StudyPage):
    notebook = "regression_study"
    title = "Regression study"
    lower_is_better = True

    def __init__(self, study: RegressionStudy) -> None:
        super().__init__(study, any(recipe.is_synthetic for (_, recipe), _ in study.contests.values()))
        self.study, self.metric = study, study.parameters.metric.upper()
        self.measure = {"MSE": "mean squared error", "DEV": "deviation of the integral"}[self.metric]
        self.question = f"Will synthetic data improve the prediction of {listed(study.data.targets, 4)}?"

    def answer(self) -> Html:
        step = self.next_step(NEXT_STEP[self.verdict.word])
        return self.opening(self.verdict.word, self.verdict_sentence(), step) + self.choices()

    def choices(self) -> Html:
        judge = self.study.judge
        rows = [
            (target, name_of(winner[0][0]), recipe_text(winner[1], most=2), judge.score(rival), judge.score(winner))
            for target, (winner, rival) in self.study.contests.items()
        ]
        columns = ["Target", "Model", "Recipe", f"Rival's {self.metric}", f"{self.metric} as chosen"]
        return self.table(
            "choices",
            pd.DataFrame(rows, columns=columns),
            "What validation chose, with test errors. The rival is its best model without synthetic data, "
            "which may repeat real rows.",
        )

    def comparison(self) -> Html:
        names = self.results["model"].map(name_of) + ", " + self.results["target"]
        scores = {"target": "Target", "baseline": "Plain", "copies": "Plain copies", "recommended": "With recipe"}
        tried = pd.Series([choice.recipe.is_synthetic for choice in self.study.choices.values()])
        unit = "in percent" if self.metric == "DEV" else "in the target's unit squared"
        caption = (
            f"Test {self.metric}, {unit}, of the mean prediction of "
            f"{counted(self.study.parameters.repeats, 'repeat')}. "
            "The gain is over the plain model or plain copies, whichever did better on validation data."
        )
        return self.gains(names, scores, caption, tried)

    def sensitivities(self) -> Html:
        study = self.study
        arms = {name_of(single.ingredients[0].name): single for single in [self._copies(), *study.singles]}
        table = self._per_case(
            {"Plain": lambda case: study.search.scores(case, NOTHING).mean()}
            | {name: lambda case, arm=arm: 1 - self._relative(case, arm) for name, arm in arms.items()}
        )
        caption = (
            f"The plain model's validation {self.metric}, and the share of it that each method removes on its own, "
            "at its usual strength (its sensitivity). The best is bold."
        )
        best = table[list(arms)].eq(table[list(arms)].max(axis=1).clip(lower=1e-9), axis=0)
        # Model and target share a cell, which leaves room for all the methods.
        cases = [
            tag("span", name_of(model), tag("small", target, class_="below"), class_="whole")
            for model, target in study.choices
        ]
        shown = table.assign(Model=cases).drop(columns="Target")
        return self.table("sensitivities", shown, caption, dict.fromkeys(arms, signed_percent), best, csv=table)

    def recipes(self) -> Html:
        choices = self.study.choices
        table = self._per_case(
            {
                "Weighting": lambda case: (
                    exponent_name(choices[case].exponent) if choices[case].recipe.is_synthetic else None
                ),
                "Recipe": lambda case: recipe_text(choices[case].recipe, most=99),
            }
        )
        return self.table("recipes", table, "Each model's recipe. A plus sign chains methods; a number is a strength.")

    def search(self) -> Html:
        """Validation error against the ratio and the exponent, for the model that won each target."""
        if not self.study.parameters.tune:
            return paragraph("With `tune: false`, neither the ratio nor the exponent was searched.")
        by_ratio, by_exponent = [], []
        for case in [winner[0] for winner, _ in self.study.contests.values()][:MOST_PANELS]:
            choice, name = self.study.choices[case], f"{case[1]}, {inline(case[0])}"
            ratios = sorted({0.0: NOTHING, **choice.by_ratio}.items())
            by_ratio += [("", name, ratio, self._relative(case, recipe)) for ratio, recipe in ratios]
            powers = sorted(choice.by_exponent.items())
            by_exponent += [("", name, exponent_name(power), self._relative(case, recipe)) for power, recipe in powers]
        parts = Html()
        for name, rows, label in [
            ("ratio", by_ratio, "Synthetic rows per real row"),
            ("exponent", by_exponent, "Weighting"),
        ]:
            data = pd.DataFrame(rows, columns=["panel", "target", label, RELATIVE])
            caption = f"Validation error against the {name}, for the model chosen for each target. Below 1 is a gain."
            if name == "ratio":
                caption += " Further ratios are tried only where the first clearly gains."
            alt = f"Lines of relative validation error against the {name}, one per target."
            parts += self.figure(f"by_{name}", data, plots.lines(data, markers=True, level=1), caption, alt)
        return parts

    def real_data(self) -> Html:
        """Whether to record more in place of augmenting."""
        found = self.study.by_real_data
        if found.empty:
            return paragraph("With `tune: false`, the study does not try less real data.")
        plain = found[found["arm"] == "plain"].pivot(index="target", columns="share", values="error")
        doubling = 1 - float(np.exp(log_ratio(plain[1.0].to_numpy(), plain[0.5].to_numpy()).mean()))
        shown = found[found["target"].isin(self.study.data.targets[:MOST_PANELS])]
        data = pd.DataFrame(
            {
                "target": shown["target"],
                "arm": shown["arm"].map({"plain": "Plain", "augmented": "With the best synthetic data"}),
                "Real training data used (%)": 100 * shown["share"],
                f"Validation {self.metric}": shown["error"],
            }
        )
        said = (
            f"Going from half the real data to all of it {'lowered' if doubling > 0 else 'raised'} the plain model's "
        )
        said += f"validation error by {percent(abs(doubling))}, so recording more "
        said += (
            "is likely to pay, above all in conditions not yet covered."
            if doubling >= self.min_gain
            else "of the same is unlikely to pay."
        )
        caption = "Validation error with only the first part of the real data. The gap between the lines is the gain."
        alt = "Error against the amount of real data, with and without synthetic data."
        return paragraph(said) + self.figure(
            "by_real_data", data, plots.lines(data, markers=True, log="y"), caption, alt
        )

    def signals(self) -> Html:
        return synthetic_figure(self, self.study)

    def predictions(self) -> Html:
        arms = [winner for winner, _ in self.study.contests.values()]
        return predictions_figure(self, "predictions", self.study, arms, "Chosen")

    def robustness(self) -> Html:
        table = self.study.robustness.rename(columns=str.capitalize)
        caption = (
            f"Test {self.metric} with faulty sensors: noise of {NOISE:.0%} of each sensor's spread, a drift up to "
            f"{DRIFT:.0%} of it, and sensors that freeze {DROPOUT_SHARE:.0%} of the time. It plays no part in "
            "the choice."
        )
        return self.table(
            "robustness",
            table,
            caption,
            {"Model": name_of, "Arm": {"plain": "Plain", "recommended": "Chosen"}.__getitem__},
        )

    def learning_curves(self) -> Html:
        curves = self.study.learning_curves
        if curves.empty:
            return Html()
        curves = curves[curves["target"].isin(self.study.data.targets[:MOST_PANELS])]
        data = curves.assign(model=curves["model"].map(name_of))[["target", "model", "steps", "mse"]]
        data = data.rename(columns={"steps": "Training steps", "mse": "Validation MSE"})
        budgets = listed(
            f"{steps:,} steps for the {inline(name)}" for name, steps in self.study.recipe["steps"].items()
        )
        caption = f"The plain networks' learning curves, up to twice the budget that every arm gets: {budgets}."
        return self.figure(
            "learning_curves", data, plots.lines(data), caption, "Validation error against training steps."
        )

    def data(self) -> Html:
        study, (before, after) = self.study, self.study.parameters.before_and_after
        roles = {"training": study.data.train, "test": study.data.test}
        if study.parameters.protocol != "paper":
            roles["validation"] = study.data.validation
        rows = [(one.name, role, one.part, len(one.table)) for role, recordings in roles.items() for one in recordings]
        table = pd.DataFrame(rows, columns=["Recording", "Role", "Part", "Rows"])
        inputs = (
            f"The models see {listed(study.data.inputs, 15)}, from {counted(before, 'step')} before to {after} after."
        )
        blocks = f"The verdict's interval rests on {counted(self.verdict.gain.blocks, 'block')} of test data."
        return (
            paragraph(study.split, inputs, blocks if self.augmented else "")
            + bullets(f"{name_of(name)}: {model.description}." for name, model in study.fits.models.items())
            + self.table(
                "recordings", table.head(50), "The recordings" + (", up to 50." if len(rows) > 50 else "."), csv=table
            )
        )

    def applying(self) -> Html:
        return self.instructions("a prediction per row and target", "FILES, TARGET")

    def save_more(self, folder: Path) -> None:
        assert self.study.model is not None
        save_model(self.study.model, folder)
        for place, target in enumerate(self.study.data.targets if self.study.parameters.export else [], 1):
            write_csv(self.study.training_set(target), folder / "exports" / f"training_set_{place}.csv")

    def _copies(self) -> Recipe:
        return Recipe.of(Step(COPIES), ratio=self.study.parameters.ratio)

    def _relative(self, case: Case, recipe: Recipe) -> float:
        errors = (self.study.search.scores(case, arm).mean() for arm in (recipe, NOTHING))
        return float(np.exp(log_ratio(*errors)))

    def _per_case(self, columns: dict) -> pd.DataFrame:
        return pd.DataFrame(
            {"Model": name_of(case[0]), "Target": case[1]} | {name: value(case) for name, value in columns.items()}
            for case in self.study.choices
        )
