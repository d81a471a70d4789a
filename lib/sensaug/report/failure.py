"""The report of a failure study."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from sensaug.augment.oversampling import added_rows
from sensaug.augment.recipe import NOTHING
from sensaug.messages import counted, listed
from sensaug.models.features import LOOKBACK, feature_names
from sensaug.report import plots
from sensaug.report.folders import write_csv
from sensaug.report.markup import Html, bullets, paragraph
from sensaug.report.study_page import StudyPage
from sensaug.report.words import inline, name_of, number, recipe_text
from sensaug.scoring.alarms import precision_recall
from sensaug.study import failure_jobs
from sensaug.study.failure import FailureStudy
from sensaug.study.failure_round import CHEAP, NONE, RECOMMENDED, SINGLE_ROWS, Scored
from sensaug.study.failure_verdict import FEWEST_FAILURES, beats_guessing
from sensaug.study.storage import save_model

PER = "real failure row"
USABLE_PRECISION = 0.1
MOST_POINTS = 20_000
CALIBRATION_EDGES = [0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 1]


class FailureReport(StudyPage):
    notebook = "failure_study"
    title = "Failure study"
    measure = "average precision"
    lower_is_better = False

    def __init__(self, study: FailureStudy) -> None:
        super().__init__(study, any(one.winner[1].is_synthetic for one in study.rounds))
        self.study, self.last, self.chosen = study, study.rounds[-1], study.winner[RECOMMENDED]
        self.failed = study.test_rows["failure"].to_numpy() >= 0
        horizon = study.parameters.horizon
        task = f"warnings {horizon}{' rows' * isinstance(horizon, int)} ahead of" if horizon else "the detection of"
        self.question = f"Will synthetic failures improve {task} real ones?"
        self.rate = "per day" if study.stream.step_seconds else "per 1,000 rows"

    def answer(self) -> Html:
        keep_plain = self.augmented and self.verdict.word != "helps"
        (model, features), recipe = (self.last.rival[0], NOTHING) if keep_plain else self.last.winner
        scored = self.study.plain if keep_plain else self.chosen
        detector = f"{inline(model)} on {inline(features)}, with {recipe_text(recipe, PER, 2)}"
        found = self.study.measures(scored)
        advice = f"Use {detector}{' (`--plain`)' * keep_plain}."
        if found["precision"] < USABLE_PRECISION:
            advice = (
                f"Do not rely on a detector yet: for {detector}, only {found['precision']:.0%} of the alarmed "
                "rows are right."
            )
        if not beats_guessing(self.study.test_rows["failure"].to_numpy(), scored.chances):
            advice = f"Do not rely on a detector yet: on this test data, {detector}, cannot be told from guessing."
        who = "The detectors chosen this way in each round" if len(self.study.rounds) > 1 else "It"
        outcome = (
            f"{who} {'warned of' if self.study.parameters.horizon else 'caught'} {found['caught']} of "
            f"{counted(int(found['failures']), 'test failure')}, with {number(found['false_alarm_rate'])} false alarms "
            f"{self.rate} that cover {found['normal_time_in_alarm']:.1%} of normal running "
            f"(average precision {found['average_precision']:.2f}; guessing gives {found['base_rate']:.3f})."
        )
        if found["failures"] < FEWEST_FAILURES and len(self.study.rounds) == 1:
            outcome += " Set `test_blocks: each` to score every failure."
        return self.opening(self.verdict.word, self.verdict_sentence(), self.next_step(f"{advice} {outcome}"))

    def comparison(self) -> Html:
        rounds = self.study.rounds
        tried = [any(one.choices[one.cases[model]].recipe.is_synthetic for one in rounds) for model in self.last.models]
        scores = {"baseline": "Plain", "cheap": "Best without synthetic data", "recommended": "With recipe"}
        caption = f"Average precision on test data, where the base rate is {self.failed.mean():.3f}."
        return self.gains(self.results["model"].map(name_of), scores, caption, pd.Series(tried))

    def sources_of_gain(self) -> Html:
        winner, measures = self.study.winner, self.study.measures
        steps = {
            "Single rows, alarm above 0.5": measures(winner[SINGLE_ROWS], tuned=False),
            "With the chosen features": measures(winner[NONE], tuned=False),
            "And a tuned threshold": measures(winner[NONE]),
            "And weights or copies, if better": measures(winner[CHEAP]),
            "With synthetic data, if chosen": measures(winner[RECOMMENDED]),
        }
        if self.study.clock:
            steps["Baseline: time since the last failure"] = measures(self.study.clock)
        caption = "The winning model on test data, with one thing added per row."
        return self._scores("steps", [{"Step": step, **found} for step, found in steps.items()], caption)

    def arms(self) -> Html:
        rows = [
            {"Model": name_of(model), "Arm": name_of(arm), **self.study.measures(scored)}
            for (model, arm), scored in self.study.scored.items()
            if arm not in (SINGLE_ROWS, CHEAP)
        ]
        caption = (
            "Every arm on test data, each with its own threshold from validation data. The best of so many rows "
            "is flattered by chance, which is why the verdict rests on one comparison fixed in advance."
        )
        return self._scores("arms", rows, caption)

    def recipes(self) -> Html:
        search = self.last.search
        rows = [
            (
                name_of(case[0]),
                name_of(case[1]),
                recipe_text(choice.recipe, PER, 4),
                *(gmean(search.scores(case, arm)) for arm in (NOTHING, choice.cheap, choice.candidate)),
            )
            for case, choice in self.last.choices.items()
        ]
        columns = ["Model", "Features", "Recipe", "Plain", "Best without synthetic data", "Best mixture"]
        caption = (
            "The choices for the last block, with the geometric mean of validation average precision. A "
            "number after IMSDA is its "
            "similarity threshold."
        )
        return self.table("recipes", pd.DataFrame(rows, columns=columns), caption)

    def curves(self) -> Html:
        parts = []
        for name, scored in self._shown().items():
            precision, recall, _ = precision_recall(self.failed, scored.chances.mean(axis=0))
            corners = np.flatnonzero(np.diff(recall, prepend=0))
            points = (
                {"Recall": np.append(0, recall[corners]), "Precision": precision[[corners[0], *corners]]}
                if len(corners)
                else {}
            )
            parts.append(pd.DataFrame({"panel": "", "detector": name, **points}, index=range(len(corners) + 1)))
        if not self.failed.any():
            return paragraph("The test data has no failure, so there are no curves.")
        data = pd.concat(parts)
        caption = "Precision against recall on test data, over all thresholds. The dashed line is the base rate."
        picture = plots.lines(data, height=2.8, level=self.failed.mean())
        return self.figure("precision_recall", data, picture, caption, "Precision-recall curves of the detectors.")

    def calibration(self) -> Html:
        parts = []
        for name, scored in self._shown().items():
            rows = pd.DataFrame({"Predicted chance": scored.chances.mean(axis=0), "Share that failed": self.failed})
            binned = rows.groupby(np.digitize(rows["Predicted chance"], CALIBRATION_EDGES)).mean()
            parts.append(binned.assign(panel="", detector=name)[["panel", "detector", *binned.columns]])
        data = pd.concat(parts)
        caption = (
            "Test rows grouped by their predicted chance of failure. On the dashed line, chances mean what they say."
        )
        picture = plots.lines(data, height=2.6, markers=True, diagonal=True)
        return self.figure("calibration", data, picture, caption, "Observed against predicted chance of failure.")

    def timeline(self) -> Html:
        stream, rows, alarm = self.study.stream, self.study.test_rows["row"].to_numpy(), self.chosen.alarm
        label, time = ("Row", rows) if stream.seconds is None else _clock(stream.seconds[rows])
        chance = self.chosen.chances.mean(axis=0)
        kinds = {
            "Normal, no alarm": ~self.failed & ~alarm & (rows % -(-len(rows) // MOST_POINTS) == 0),
            "Failure, alarm": self.failed & alarm,
            "Failure, no alarm": self.failed & ~alarm,
            "False alarm": ~self.failed & alarm,
        }
        data = pd.concat(
            pd.DataFrame({"panel": "", "kind": kind, label: time[mask], "Predicted chance": chance[mask]})
            for kind, mask in kinds.items()
        )
        picture = plots.lines(data, height=2.8, dots=list(kinds)[1:])
        caption = "The chosen detector's alarms along the test data."
        if self.study.parameters.horizon:
            caption += " Here a failure row is one within the horizon before a failure."
        return self.figure(
            "alarms", data, picture, caption, "Predicted chance over time, with alarms and failures marked."
        )

    def synthetic(self) -> Html:
        last = self.last
        case, recipe = last.winner
        recipes = [one for one in (recipe, last.choices[case].candidate, *last.singles[::-1]) if one.is_synthetic]
        if not recipes:
            return paragraph("No method was asked for, so there are no synthetic failures to show.")
        encoder, rows, _ = failure_jobs.training_rows(last.final_arm((case, recipes[0])), last.train)
        features, names = rows.features, feature_names(encoder.names, case[1], rows.fixed)
        middle, spread = features.mean(axis=0), features.std(axis=0) + 1e-30
        apart = np.median(np.abs(features[rows.failed] - middle), axis=0) / spread * ~rows.fixed_features
        pair = np.resize(np.argsort(-apart, kind="stable"), 2)
        normal = features[~rows.failed]
        kinds = {"Normal": normal[:: -(-len(normal) // 400)]}
        with warnings.catch_warnings(action="ignore"):  # the study has reported these already
            added = added_rows(rows, recipes[0], 0)
        kinds["Synthetic failure"] = np.concatenate([features[:0], *(new for _, new, _ in added)])[:2000]
        kinds["Real failure"] = features[rows.failed][:2000]
        # With a single feature, the space keeps the two columns apart.
        x, y = names[pair[0]], f"{names[pair[1]]} "
        data = pd.concat(
            pd.DataFrame({"panel": "", "kind": kind, x: values[:, pair[0]], y: values[:, pair[1]]})
            for kind, values in kinds.items()
        )
        caption = (
            "Training rows in the two features on which failures stand out most, in the data's units. The "
            "synthetic ones come from "
        )
        caption += recipe_text(recipes[0], PER) + (
            "." if recipes[0] == recipe else ", which validation did not choose."
        )
        picture = plots.lines(data, height=3.2, dots=list(kinds))
        return self.figure("synthetic", data, picture, caption, "Normal rows, real failures and synthetic failures.")

    def groups(self) -> Html:
        if self.study.stream.group is None:
            return paragraph("No `group` was set, so there are no results per group.")
        groups = self.study.stream.group[self.study.test_rows["row"]]
        rows = []
        for group in pd.Series(groups).value_counts().index[:30]:
            found = self.study.measures(self.chosen, groups == group)
            plain = self.study.measures(self.study.winner[NONE], groups == group)["average_precision"]
            undefined = (
                {} if found["failures"] else dict.fromkeys(["average_precision", "f1", "recall", "Plain"], np.nan)
            )
            rows.append({"Group": group, "Rows": int((groups == group).sum()), "Plain": plain, **found, **undefined})
        caption = (
            "The chosen detector per group, beside the plain one's average precision. Few failures mean rough figures."
        )
        return self._scores("groups", rows, caption)

    def data(self) -> Html:
        study, blocks = self.study, self.last.blocks
        split = f"The stream was cut into {len(blocks)} consecutive blocks. "
        if len(study.rounds) > 1:
            split += (
                "Each served once as test data, with every choice made anew on the others, and the scores were pooled. "
                "The saved model and its recipe come from the round that tested on the last block."
            )
        else:
            split += "The last was held out as test data, and choices were made by withholding each other one in turn."
        gap = f"Training leaves out {self.last.template.gap} rows on each side of a held-out block. "
        gap += f"Failure rows up to {LOOKBACK} rows apart count as one failure."
        rows = [
            (block.number + 1, int(block.usable.sum()), len(set(block.failure[block.usable]) - {-1}))
            for block in blocks
        ]
        return (
            paragraph(split, gap, f"The inputs are {listed(study.stream.table.columns, 10)}.")
            + bullets(f"{name_of(name)}: {model.description}." for name, model in self.last.models.items())
            + self.table(
                "blocks", pd.DataFrame(rows, columns=["Block", "Rows", "Failures"]), "The blocks, in time order."
            )
        )

    def applying(self) -> Html:
        return self.instructions("each row's chance of failure, and whether it raises an alarm", "FILE")

    def save_more(self, folder: Path) -> None:
        save_model(self.study.model, folder)
        if self.study.parameters.export:
            write_csv(self.study.training_set(), folder / "exports" / "training_set.csv")

    def _shown(self) -> dict[str, Scored]:
        shown = {"Single rows": self.study.winner[SINGLE_ROWS], "Best without synthetic data": self.study.rival}
        return shown | ({"With synthetic data": self.chosen} if self.augmented else {})

    def _scores(self, name: str, rows: list[dict[str, Any]], caption: str) -> Html:
        found = pd.DataFrame(rows)
        scores = {"average_precision": "Average precision", "f1": "F1", "precision": "Precision", "recall": "Recall"}
        table = found[[*(column for column in found if column[0].isupper()), *scores]].rename(columns=scores)
        table["Accuracy"] = found["accuracy"]
        table["Caught"] = [
            f"{caught}/{total}" for caught, total in zip(found["caught"], found["failures"], strict=True)
        ]
        table[f"False alarms {self.rate}"] = found["false_alarm_rate"]
        if "lead" in found:
            timed = self.study.stream.seconds is not None
            table[f"Median lead ({'min' if timed else 'rows'})"] = found["lead"].where(found["caught"] > 0) / (
                60 if timed else 1
            )
        formats = dict.fromkeys([*scores.values(), "Accuracy", "Plain"], "{:.3f}".format)
        return self.table(name, table, f"{caption} The base rate is {self.failed.mean():.3f}.", formats, csv=found)


def _clock(seconds: np.ndarray) -> tuple[str, np.ndarray]:
    unit, length = ("days", 86400) if seconds.max() > 2 * 86400 else ("hours", 3600)
    return f"Time since the stream began ({unit})", seconds / length
