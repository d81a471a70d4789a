"""Tables of what happened on validation data."""

import numpy as np
import pandas as pd

from sensaug.data.groups import steps
from sensaug.messages import listed
from sensaug.report.markup import Html, paragraph
from sensaug.report.names import name_of, recipe_text
from sensaug.report.page import Page
from sensaug.report.words import number
from sensaug.selection.arms import NOTHING, members_for, sensitivities
from sensaug.selection.blending import BLEND, blend_weights, blended
from sensaug.selection.choice import BESIDE, RECOMMENDED, RIVAL, WINNER
from sensaug.selection.validation import Validation

MOST_SPANS = 200
RECIPES = "What validation chose for each model on its own. A blend takes its members' recipes only if its row says so."


def split_spans(validation: Validation, test: np.ndarray) -> pd.DataFrame:
    """The stretches of the data that each validation round, and then the test, learns from and scores."""
    place = steps(validation.table)
    uses = {f"Validation {number}": (place[fold[0]], place[fold[1]]) for number, fold in enumerate(validation.folds, 1)}
    uses["Test"] = place[validation.own_rows], test
    length = max(place.max(), test.max()) + 1
    cell = -(-length // MOST_SPANS)
    rows = []
    for name, sides in uses.items():
        for kind, positions in zip(["Learnt from", "Held out"], sides, strict=True):
            # A fleet has thousands of stretches, so close ones are drawn as one.
            cells = np.flatnonzero(np.bincount(positions // cell) > cell / 2) if cell > 1 else positions
            pieces = np.split(cells, np.flatnonzero(np.diff(cells) > 1) + 1) if len(cells) else []
            rows += [(name, kind, cell * piece[0], min(length, cell * (piece[-1] + 1))) for piece in pieces]
    return pd.DataFrame(rows, columns=["round", "use", "start", "stop"])


def members(page: Page, scores: pd.DataFrame, validation: Validation) -> Html:
    """Each member's validation score and its weight in the blend, per target."""
    if scores.empty:
        return paragraph("`learners` is empty, so there is no blend.")
    blend = blended(scores, validation)
    means = pd.concat([scores, blend]).groupby(["model", "target"], sort=False)["score"].mean()
    table = means.to_frame().assign(weight=blend_weights(scores, validation).stack()).reset_index()
    cells = [number(row.score) + ("" if np.isnan(row.weight) else f" ({row.weight:.0%})") for row in table.itertuples()]
    wide = table.assign(cell=cells).pivot(index="model", columns="target", values="cell")
    wide = wide.loc[table["model"].unique(), list(validation.y)].rename(index=name_of).rename_axis("Model")
    caption = f"Each member's {validation.metric.label} on validation data, and in brackets its weight in the blend."
    return page.table("members", wide, caption, csv=table) + paragraph(_first_result(blend, validation))


def _first_result(blend: pd.DataFrame, validation: Validation) -> str:
    """What is known before the search for synthetic data begins."""
    if not validation.metric.lower_is_better:
        reached = f"an average precision of {blend['score'].mean():.2f} (guessing: {validation.y.mean().item():.3f})"
        return f"A first result, on validation data: the blend reaches {reached}."
    measured, errors = validation.y.iloc[np.concatenate([held for _, held in validation.folds])], []
    for target, rows in blend.groupby("target", sort=False):
        error = np.sqrt(np.square(measured[target] - np.concatenate(rows["predicted"].tolist())).mean())
        errors.append(f"{number(error)} for {target} (guessing the mean: {number(measured[target].std(ddof=0))})")
    return f"A first result, on validation data: the blend's typical error is {listed(errors)}."


def gain_table(scores: pd.DataFrame, validation: Validation) -> pd.DataFrame:
    """A row per way of adding rows and a column per model: its gain on validation data, averaged over the targets."""
    gains = sensitivities(scores, validation)
    mean = gains[gains["arm"] != NOTHING].groupby(["arm", "model"], sort=False)["gain"].mean().unstack(sort=False)
    shares = validation.metric.as_gain(mean)
    return shares.rename(index=name_of, columns=name_of).rename_axis(index="Added", columns=None)


def recipe_table(choices: pd.DataFrame, per: str = "real row") -> pd.DataFrame:
    """What validation chose for each model and target."""
    own = choices[(choices["role"] == RECOMMENDED) & ~choices["name"].isin([WINNER, RIVAL, BESIDE])]
    rows = []
    for row in own.drop_duplicates(["name", "target"]).itertuples():
        recipe = members_for(row.estimator, 0)[0].recipe
        text = recipe_text(recipe, per) if row.model != BLEND else "nothing added" if row.arm == NOTHING else row.arm
        rows.append((name_of(row.model), text, row.target))
    table = pd.DataFrame(rows, columns=["Model", "Recipe", "For"])
    return table.groupby(["Model", "Recipe"], sort=False)["For"].agg(", ".join).reset_index()
