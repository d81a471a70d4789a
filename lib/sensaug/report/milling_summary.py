"""The report across the sampling paper's experiments: rank tests and wins."""

from typing import Any

import pandas as pd

from sensaug.augment.weights import WEIGHTINGS
from sensaug.messages import listed
from sensaug.report import plots
from sensaug.report.markup import Html, badge, paragraph
from sensaug.report.milling import (
    RATIO_COLUMNS,
    geometric_mean,
    protocol_sentence,
    ratios_beside_printed,
    size_differences,
)
from sensaug.report.page import Page
from sensaug.report.words import inline, name_of, with_interval
from sensaug.scoring.ranks import ALPHA, rank_test, wins
from sensaug.study import milling_printed as printed
from sensaug.study.milling import EXPERIMENTS, MACHINES, ORIGINAL, Experiment, arm_errors
from sensaug.study.result import Record

ARMS = [ORIGINAL, *WEIGHTINGS]
PRINTED, PAPER, DEFAULT = "Printed Table 3", "Ours, paper protocol", "Ours, default protocol"


class MillingSummary(Page):
    notebook = "milling_summary"
    title = "Milling: tests across both experiments"
    question = "Over both machines and all models, does a weighted mixture beat the original data?"

    def __init__(self, experiments: list[Experiment], record: Record) -> None:
        super().__init__(record, experiments[0].out)
        self.experiments = experiments
        sources = {
            PRINTED: printed.TABLE_3,
            PAPER: pd.concat(one.paper_errors().assign(experiment=one.name) for one in experiments),
            DEFAULT: pd.concat(arm_errors(one.held_out).assign(experiment=one.name) for one in experiments),
        }
        self.errors = {
            (part, source): rows[rows["experiment"].str.startswith(str(digit))].pivot(
                index=["experiment", "metric", "model"], columns="arm", values="mean"
            )[ARMS]
            for part, digit in EXPERIMENTS.items()
            for source, rows in sources.items()
        }
        self.tests = {key: rank_test(errors) for key, errors in self.errors.items()}
        self.ratios = pd.concat({(one.part, one.machine): ratios_beside_printed(one) for one in experiments})

    def summary(self) -> dict[str, Any]:
        means = {
            part: self.ratios.loc[part].drop(columns=["plain", "printed"]).apply(geometric_mean) for part in EXPERIMENTS
        }
        key_figure = (
            f"On the unseen part, augmentation chosen on validation data leaves {means['unseen'].iloc[-1]:.2f} of "
            "the MSE"
        )
        return {
            "verdict": None,
            "key_figure": key_figure,
            "mse_ratios": {part: row.to_dict() for part, row in means.items()},
        }

    def answer(self) -> Html:
        unseen = self.ratios.loc["unseen"]
        searched = ""
        if "searched" in unseen:
            searched = (
                "Our search over more methods, chosen on validation data, leaves "
                f"{geometric_mean(unseen['searched']):.2f}."
            )
        helped = [
            f"{one.part} part on the {MACHINES[one.machine]}"
            for one in self.experiments
            if one.main.verdict.word == "helps"
        ]
        verdicts = f"Against the best plain model, it is shown to help on the {listed(helped)} only." if helped else ""
        verdicts = verdicts or "In none of the four experiments is it shown to beat the best plain model."
        return self.opening(
            None, protocol_sentence(unseen).replace(" of the MSE", " of the MSE on the unseen part"), searched, verdicts
        )

    def verdicts(self) -> Html:
        rows = [
            (one.name, one.part, MACHINES[one.machine], with_interval(one.main.verdict.gain), one.main.verdict.word)
            for one in self.experiments
        ]
        table = pd.DataFrame(rows, columns=["Experiment", "Part", "Machine", "Gain in MSE", "Verdict"])
        caption = "Each experiment's verdict under the default protocol, against the best model without synthetic data."
        ratios = self.ratios.rename(columns=RATIO_COLUMNS).rename_axis(["Part", "Machine", "Model"]).reset_index()
        formats: dict[str, Any] = dict.fromkeys(list(RATIO_COLUMNS.values())[1:], "{:.2f}".format)
        formats |= {"Machine": MACHINES.__getitem__, "Model": name_of}
        return self.table("verdicts", table, caption, {"Verdict": badge}) + self.table(
            "ratios",
            ratios,
            "Test MSE with augmentation ÷ without, currents averaged first. The plain MSE is in A².",
            formats,
        )

    def friedman(self) -> Html:
        rows, said = [], []
        for (part, source), test in self.tests.items():
            if isinstance(test, str):
                said.append(f"{source}, {part} part: {test}")
                continue
            ranks = test.mean_ranks.rename(name_of).to_dict()
            cases = len(self.errors[part, source])
            rows.append(
                {
                    "Part": part,
                    "Errors": source,
                    "Cases": cases,
                    "Statistic": test.statistic,
                    "p": test.p_value,
                    **ranks,
                }
            )
        caption = (
            "Friedman tests and mean ranks (lower is better). A case is a machine, model and metric; the default "
            "protocol ran for MSE alone. For the unseen part, the paper's Table 4 prints the ranks "
            f"{listed(printed.TABLE_4_RANKS.values())}, which its rounded Table 3 does not give."
        )
        return self.table("friedman", pd.DataFrame(rows), caption) + paragraph(*said)

    def nemenyi(self) -> Html:
        better: dict[str, list[str]] = {}
        figures, rows = Html(), []
        for source in (PRINTED, PAPER, DEFAULT):
            if isinstance(test := self.tests["unseen", source], str):
                continue
            lead, p_values = test.mean_ranks[ORIGINAL] - test.mean_ranks, test.pairwise[ORIGINAL]
            better[source] = [
                inline(arm) for arm in WEIGHTINGS if lead[arm] > 0 and max(p_values[arm], test.p_value) < ALPHA
            ]
            rows += [(source, name_of(arm), lead[arm], test.critical_distance, p_values[arm]) for arm in WEIGHTINGS]
            if source != PRINTED:
                ranks = test.mean_ranks.rename(name_of)
                figures += self.figure(
                    f"critical_difference_{'paper' if source == PAPER else 'default'}",
                    ranks.rename("mean_rank").reset_index(),
                    plots.critical_difference(
                        ranks, test.pairwise.rename(index=name_of, columns=name_of), test.critical_distance
                    ),
                    f"Unseen part ({source.lower()}). Arms joined by a bar do not differ significantly.",
                    "A critical-difference diagram of the four arms' mean ranks.",
                )
        said = [
            f"{source}: {listed(arms) or 'no'} weighting {'rank' if len(arms) > 1 else 'ranks'} significantly "
            "above the original data."
            for source, arms in better.items()
        ]
        if DEFAULT in better and "quadratic" not in better[DEFAULT]:
            said.append(
                "So once test data steers nothing, our run does not confirm the paper's finding for "
                "quadratic weighting."
            )
        table = pd.DataFrame(rows, columns=["Errors", "Weighting", "Lead in rank", "Critical distance", "p"])
        caption = "The paper's Table 4: Nemenyi tests against the original data, on the unseen part."
        return paragraph(*said) + self.table("nemenyi", table, caption) + figures

    def wins(self) -> Html:
        counts = pd.concat(
            {key: wins(errors, ORIGINAL) for key, errors in self.errors.items()}, names=["Part", "Errors", "arm"]
        )
        table = counts.xs("quadratic", level="arm")[["worse", "better", "level"]]
        table = table.set_axis(["Original is better", "Quadratic is better", "Tie"], axis=1).reset_index()
        rows = counts.reset_index().assign(arm=lambda table: table["arm"].map(name_of))
        data = pd.concat(
            pd.DataFrame(
                {
                    "panel": part["Part"].str.capitalize() + f" part: {title}",
                    "errors": part["Errors"],
                    "arm": part["arm"],
                    "Cases": part[column],
                }
            )
            for title, column, part in [
                ("beats original", "better", rows[rows["arm"] != name_of(ORIGINAL)]),
                ("best of all", "best", rows),
            ]
        )
        caption = (
            "The paper's Figure 2: in how many cases each arm beats the original data, and is the best (ties "
            "count for all). The default protocol has half the cases."
        )
        return self.table("wins", table, "The paper's Table 5: cases won.") + self.figure(
            "wins", data, plots.bars(data), caption, "Bars of the cases that each weighting wins."
        )

    def size(self) -> Html:
        return size_differences(self.record.parameters)
