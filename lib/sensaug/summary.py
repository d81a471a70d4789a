"""A finished study, and what its summary.json says."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sensaug.data.about import about
from sensaug.models.augmented import CLASS_WEIGHTS
from sensaug.saved import SUMMARY_FORMAT
from sensaug.saved.delivery import chosen_recipes, tested_model
from sensaug.scoring.intervals import Gain
from sensaug.scoring.verdicts import Verdict
from sensaug.selection.blending import learner_of
from sensaug.selection.budget import steps_of
from sensaug.selection.choice import BESIDE, RECOMMENDED, RIVAL, WINNER
from sensaug.selection.comparison import AUGMENTED, PLAIN, Comparison, verdict_fields
from sensaug.selection.testing import as_blend


@dataclass(repr=False)
class Study:
    """`model` has learnt from all of `data`. The scores are those of `tested`, which the test data has not touched."""

    parameters: Any
    data: pd.DataFrame
    findings: pd.DataFrame
    comparison: Comparison
    boosting: np.ndarray  # plain boosting's test predictions
    model: Any

    @property
    def verdict(self) -> Verdict:
        return self.comparison.verdict

    @property
    def results(self) -> pd.DataFrame:
        """A row per model and target."""
        return self.comparison.results

    @cached_property
    def tested(self) -> Any:
        return tested_model(self.comparison, self.model.schema, **self.model.options)

    @cached_property
    def quality(self) -> pd.DataFrame:
        """Per target, how good the model is on the test data, beside guessing and plain boosting.

        This is the model with no rows added. The test decides on those, and so would flatter whichever side won.
        """
        comparison, predicted = self.comparison, self.comparison.predicted(PLAIN)
        measured, usable = comparison.measured, ~np.isin(comparison.targets, comparison.unusable(predicted))
        if comparison.failure is not None:
            scores = {"average_precision": comparison.scores(predicted), "guessing": measured.mean()}
            return pd.DataFrame({**scores, "boosting": comparison.scores(self.boosting), "usable": usable})
        misses = measured - predicted.mean(axis=0)
        bands = np.array([one.ensembles[PLAIN].band for one in comparison.rounds])
        low, high = bands[comparison.round_of_row].transpose(1, 0, 2)
        columns = {
            "rmse": np.sqrt(np.square(misses).mean()),
            "r2": 1 - np.square(misses).mean() / measured.var(ddof=0).replace(0, np.nan),
            "guessing": measured.std(ddof=0),
            "boosting": np.sqrt(np.square(measured - self.boosting[0]).mean()),
            "band_coverage": ((misses >= low) & (misses <= high)).mean(),
        }
        return pd.DataFrame(columns).assign(usable=usable)

    @cached_property
    def over_boosting(self) -> Gain:
        """The gain of that same model over plain boosting."""
        return self.comparison.gain(self.comparison.predicted(PLAIN), self.boosting)

    @property
    def recipe(self) -> dict[str, Any]:
        """All that validation chose for the last round, and nothing that was measured on test data."""
        last, targets = self.comparison.rounds[-1], self.comparison.targets
        winner, recipes = as_blend(last.chosen(AUGMENTED), targets), chosen_recipes(self.comparison)
        chosen = {}
        for place, target in enumerate(targets):
            members = [
                {"model": name.rpartition("+")[0], "weight": weights[place], **_recipe(winner.members[name].recipe)}
                | ({"steps": steps} if (steps := steps_of(winner.members[name].model)) else {})
                for name, weights in (winner.weights or {}).items()
                if weights[place]
            ]
            model = last.chosen(AUGMENTED).set_index("target")["model"][[target]].iloc[0]
            chosen[target] = {"model": learner_of(model), **_recipe(recipes[target]), "members": members}
        own = last.choices[(last.choices["role"] == RECOMMENDED) & ~last.choices["name"].isin([WINNER, RIVAL, BESIDE])]
        arms = own.drop_duplicates(["name", "target"])[["model", "target", "arm"]].to_dict("records")
        if self.comparison.failure is None:
            window = list(self.parameters.before_and_after)
            return {"window": window, "lags": last.validation.lags, "targets": chosen, "models": arms}
        return {**chosen["failure"], **_alarm(last.ensembles[AUGMENTED].alarm), "models": arms}

    @property
    def summary(self) -> dict[str, Any]:
        comparison, known, gain = self.comparison, about(self.data), self.over_boosting
        plain = {
            "over_boosting": {"gain": gain.estimate, "low": gain.low, "high": gain.high},
            "scores": self.quality.astype(object).where(self.quality.notna(), None).to_dict("index"),
        }
        return {
            "format": SUMMARY_FORMAT,
            "metric": comparison.metric.name,
            **verdict_fields(self.verdict),
            "recipe": self.recipe,
            "results": self.results.to_dict("records"),
            "plain": plain,
            "delivered": {"synthetic_data": comparison.delivered == AUGMENTED, **_alarm(self.model.recommended.alarm)},
            "simulated": known.simulated,
            "findings": self.findings["text"].tolist(),
            "checksums": known.checksums,
        }

    def training_set(self, target: str | None = None) -> pd.DataFrame:
        """The features of all rows, and those that the recipe adds, each with the method and real row it came from."""
        return self.model.training_set(self.data, target).reset_index(drop=True)

    def _repr_html_(self) -> str:
        return self.results.to_html(index=False)

    def __repr__(self) -> str:
        return f"<Study: {self.verdict.word}, because {self.verdict.reason}>"


def _recipe(recipe: Any) -> dict[str, Any]:
    if recipe is None or recipe == CLASS_WEIGHTS:
        return {"ratio": 0.0, "ingredients": [{"method": recipe, "share": 1.0}] if recipe else []}
    ingredients = [
        {"method": name, "share": share, "strength": getattr(recipe.samplers[name], "strength", None)}
        for name, share in recipe.weights.items()
    ]
    return {"ratio": recipe.ratio, "ingredients": ingredients}


def _alarm(alarm: Any) -> dict[str, Any]:
    return {"threshold": float(alarm.threshold_), "persistence": int(alarm.persistence_)} if alarm else {}
