"""The report of the IMSDA paper's case study."""

from typing import Any

import numpy as np
import pandas as pd

from sensaug.messages import listed
from sensaug.report import plots
from sensaug.report.markup import Html, paragraph
from sensaug.report.page import Page
from sensaug.report.words import inline, name_of, with_interval
from sensaug.study import paper_mill as case
from sensaug.study.paper_mill_breaks import CaseStudy

SCORES = {"accuracy": "Accuracy", "f1": "F1", "precision": "Precision", "recall": "Recall"}
THREE_DECIMALS, FOUR_DECIMALS = "{:.3f}".format, "{:.4f}".format
WORTH = {
    "helps": "helps",
    "hurts": "hurts",
    "no_gain": "brings no gain that matters",
    "unclear": "is not shown to help",
}


class PaperMillReport(Page):
    notebook = "paper_mill_breaks"
    title = "IMSDA on sheet breaks in a paper mill"
    question = "What is the published IMSDA procedure worth on its own case study?"

    def __init__(self, study: CaseStudy) -> None:
        super().__init__(study.record, study.parameters.out)
        self.study = study
        self.pooled = {
            name: case.summarise(scores, by=["detector", "arm"]).set_index(["detector", "arm"])
            for name, scores in [("Shuffled folds", study.shuffled), ("Time blocks", study.in_blocks)]
        }

    def summary(self) -> dict[str, Any]:
        verdict = self.study.verdicts["forest"]
        precision = self.pooled["Time blocks"]["average_precision"]
        results = [
            {
                "model": name,
                "target": "y",
                "baseline": precision[name, case.NOTHING],
                "recommended": precision[name, case.AFTER_SPLIT],
                "verdict": one.word,
            }
            for name, one in self.study.verdicts.items()
        ]
        return {
            "metric": "average_precision",
            "verdict": verdict.word,
            "key_figure": f"Forest on time blocks, gain in average precision: {with_interval(verdict.gain)}",
            "recipe": {"method": "imsda", "variant": "published", "passes": 1, "threshold": 0.5},
            "results": results,
        }

    def answer(self) -> Html:
        f1, verdict = self.pooled["Shuffled folds"]["f1"]["forest"], self.study.verdicts["forest"]
        return self.opening(
            verdict.word,
            f"Judged on consecutive time blocks, the published IMSDA {WORTH[verdict.word]}: the forest's gain "
            "in average "
            f"precision is {with_interval(verdict.gain)}.",
            f"On shuffled folds its F1 is {f1[case.NOTHING]:.2f} without IMSDA, {f1[case.AFTER_SPLIT]:.2f} "
            "with IMSDA on the "
            f"training rows, and {f1[case.BEFORE_SPLIT]:.2f} with IMSDA before the split, where test failures "
            "leak into training.",
            "Augment only after splitting, and check it on your own stream with `failure_study`.",
        )

    def worth(self) -> Html:
        rows = pd.concat(self.pooled, names=["split"]).reset_index()
        columns = {"split": "Split", "detector": "Detector", "arm": "Arm", "average_precision": "Average precision"}
        table = rows[[*columns, *SCORES]].rename(columns=columns | SCORES)
        said = [
            f"With {inline(name)} on time blocks, IMSDA {WORTH[one.word]}: its gain over the better of no augmentation "
            f"and plain copies is {with_interval(one.gain)}."
            for name, one in self.study.verdicts.items()
        ]
        caption = (
            f"One detector per grade, scored together on {rows['failures'].iloc[0]} breaks (base rate "
            f"{rows['base_rate'].iloc[0]:.3f}), with an alarm above 0.5. Test rows are always real."
        )
        formats = dict.fromkeys([*SCORES.values(), "Average precision"], THREE_DECIMALS) | {"Detector": name_of}
        return paragraph(*said) + self.table("worth", table, caption, formats, csv=rows)

    def per_grade(self) -> Html:
        shuffled, blocks = (case.summarise(scores) for scores in (self.study.shuffled, self.study.in_blocks))
        rows = pd.concat({"shuffled folds": shuffled, "time blocks": blocks}, names=["split"]).reset_index()
        data = pd.DataFrame(
            {
                "panel": rows["detector"].map(name_of) + ", " + rows["split"],
                "arm": rows["arm"],
                "grade": "Grade " + rows["grade"].astype(str),
                "F1": rows["f1"],
            }
        )
        caption = "F1 per paper grade. Where a bar is missing, F1 is zero."
        return self.figure(
            "per_grade", data, plots.bars(data), caption, "Bars of F1 per grade, detector, split and arm."
        )

    def stream(self) -> Html:
        table, days = self.study.table, self.study.seconds / 86400
        parts = [
            pd.DataFrame(
                {
                    "sensor": sensor,
                    "kind": kind,
                    "Time (days)": days[rows],
                    "As recorded": table[sensor].to_numpy()[rows],
                }
            )
            for sensor in case.SENSORS[:6]
            for kind, rows in [("Reading", slice(None)), ("Break", np.flatnonzero(table["y"]))]
        ]
        data = pd.concat(parts)
        caption = "After the paper's Figure 1: six of the sensors, with the breaks marked. The data gives no units."
        figure = self.figure(
            "sensors", data, plots.lines(data, height=1.6, dots=["Break"]), caption, "Six sensors over a month."
        )
        return figure + self._beside(
            "paper_table_2", case.table_2(table), "The paper's Table 2: rows and imbalance per grade."
        )

    def augmentation(self) -> Html:
        found = case.table_3(self.study.table)
        differing = found["grade"][found["failures"] != found["printed_failures"]]
        said = f"Our counts differ from the printed ones for grade {listed(differing)}." if len(differing) else ""
        caption = (
            "The paper's Table 3: one pass at a similarity threshold of 0.5. Copies are rows rebuilt at full rank."
        )
        return self._beside("paper_table_3", found, caption) + paragraph(said)

    def similarity(self) -> Html:
        found = case.table_4(self.study.table)
        equal = int(np.isclose(found["similarity"], found["printed_similarity"], atol=6e-5).sum())
        wide = found.pivot(index="rank", columns="sensor", values=["similarity", "printed_similarity"]).sort_index(
            ascending=False
        )
        table = pd.DataFrame(
            {
                f"{sensor}{suffix}": wide[column, sensor]
                for sensor in found["sensor"].unique()
                for column, suffix in [("similarity", ""), ("printed_similarity", " printed")]
            }
        )
        caption = (
            f"The paper's Table 4: similarity by rank for grade {case.EXAMPLE_GRADE}. {equal} of {len(found)} "
            "values equal the printed ones."
        )
        curves = case.figure_2(self.study.table)
        real = curves.drop_duplicates(["sensor", "failure"]).assign(series="Real", value=lambda rows: rows["real"])
        rebuilt = curves.assign(series="Rank " + curves["rank"].astype(str), value=curves["synthetic"])
        data = pd.concat([real, rebuilt])[["sensor", "series", "failure", "value"]]
        data = data.rename(columns={"failure": "Break, in time order", "value": "As recorded"})
        return self.table(
            "paper_table_4",
            table.rename_axis("Rank").reset_index(),
            caption,
            dict.fromkeys(table, FOUR_DECIMALS),
            csv=found,
        ) + self.figure(
            "reconstructions",
            data,
            plots.lines(data, markers=True, height=2.5),
            f"The paper's Figure 2: the breaks of grade {case.EXAMPLE_GRADE}, real and rebuilt at three ranks.",
            "Real and rebuilt values of two sensors.",
        )

    def detectors(self) -> Html:
        captions = {
            "7": "The paper's Table 7: logistic regression, trained on a random 60% and scored on 20% (its Table 6).",
            "9": "The paper's Table 9: a random forest, trained on a random 80% and scored on the rest (its Table 8).",
        }
        parts = Html()
        for name, found in self.study.paper_tables.items():
            parts += self._beside(f"paper_table_{name}", found.drop(columns=["caught", "false_alarms"]), captions[name])
        both = pd.concat(self.study.paper_tables.values())
        misses = (both["f1"] - both["printed_f1"]).abs().groupby(both["arm"]).mean()
        return parts + paragraph(
            f"The printed F1 with augmentation lies on average {misses[case.BEFORE_SPLIT]:.2f} from ours with "
            "IMSDA before "
            f"the split, and {misses[case.AFTER_SPLIT]:.2f} from ours with IMSDA on training rows only.",
            f"Each score rests on {both['failures'].min()} to {both['failures'].max()} test breaks.",
        )

    def _beside(self, name: str, found: pd.DataFrame, caption: str) -> Html:
        """Each of our columns, followed by its printed twin."""
        columns: dict[str, str] = {}
        for column in (column for column in found if not column.startswith("printed_")):
            label = SCORES.get(column, column.replace("_", " ").capitalize())
            columns |= {column: label} | (
                {f"printed_{column}": f"{label}, printed"} if f"printed_{column}" in found else {}
            )
        digits = FOUR_DECIMALS if "imbalance" in found else THREE_DECIMALS
        formats = {label: digits for column, label in columns.items() if found[column].dtype.kind == "f"}
        return self.table(name, found[list(columns)].rename(columns=columns), caption, formats, csv=found)
