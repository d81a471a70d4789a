"""From validation scores to the few arms that go on to the test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sensaug.selection.arms import CHEAP, NOTHING, SYNTHETIC, sure_gain
from sensaug.selection.blending import blended, learner_of
from sensaug.selection.validation import Validation

# Each model's arms: nothing added, the best without synthetic data, and the best of all.
BASELINE, RECOMMENDED = "baseline", "recommended"
# Stands for the model that won each target, with and without synthetic data.
WINNER, RIVAL = "(winner)", "(rival)"
# The blend, where it is only shown beside the listed models.
BESIDE = "(blend)"


def finalists(
    scores: pd.DataFrame, members: pd.DataFrame, validation: Validation, min_gain: float, *, deliver_blend: bool
) -> pd.DataFrame:
    """Every choice that is made before the test: rows of the scores, each under a `name` and a `role`.

    `members` are the scores of the blend's members with nothing added.
    """
    choices = choose(scores, validation, min_gain)
    if deliver_blend:
        blend = _choose_for_blend(choices, members, validation, min_gain)
        return pd.concat([_contest(blend, validation, min_gain), blend, choices], ignore_index=True)
    beside = [blended(members, validation).assign(name=BESIDE, role=BASELINE)] if len(members) else []
    return pd.concat([_contest(choices, validation, min_gain), choices, *beside], ignore_index=True)


def choose(scores: pd.DataFrame, validation: Validation, min_gain: float) -> pd.DataFrame:
    """The rows of each model's and target's `baseline`, `cheap` and `recommended` arm, with that name under `role`.

    Copies and class weights must clearly beat adding nothing, and synthetic data must clearly beat all of them.
    """
    chosen = []
    for _, own in scores.groupby(["model", "target"], sort=False):
        arms = [rows for _, rows in own.groupby("arm", sort=False)]
        plain = own[own["arm"] == NOTHING]
        to_beat = _best([plain, *(rows for rows in arms if rows["kind"].iloc[0] == CHEAP)], validation)
        cheap = to_beat if clearly_better(to_beat, plain, validation, min_gain) else plain
        synthetic = [rows for rows in arms if rows["kind"].iloc[0] == SYNTHETIC]
        candidate = max(synthetic, key=lambda rows: sure_gain(_lead(rows, plain, validation)), default=plain)
        wins = all(clearly_better(candidate, other, validation, min_gain) for other in (to_beat, plain))
        roles = {BASELINE: plain, CHEAP: cheap, RECOMMENDED: candidate if wins else cheap}
        chosen += [rows.assign(role=role, name=learner_of(rows["model"].iloc[0])) for role, rows in roles.items()]
    return pd.concat(chosen, ignore_index=True)


def _choose_for_blend(
    choices: pd.DataFrame, members: pd.DataFrame, validation: Validation, min_gain: float
) -> pd.DataFrame:
    """In the blend's other arms, the members that gain from added rows get them."""
    arms = []
    for role, arm in [
        (BASELINE, NOTHING),
        (CHEAP, "copies or weights for some members"),
        (RECOMMENDED, "its members' recipes"),
    ]:
        own = choices[choices["role"] == role]
        arms.append(blended(pd.concat([members[~members["model"].isin(own["model"])], own]), validation, arm))
    return choose(pd.concat(arms, ignore_index=True), validation, min_gain)


def _contest(choices: pd.DataFrame, validation: Validation, min_gain: float) -> pd.DataFrame:
    """The one comparison behind the verdict: per target, the best model with synthetic data and the best without."""
    added = []
    for _, own in choices.groupby("target", sort=False):
        rival, winner = (
            _best([rows for _, rows in own[own["role"] == role].groupby("model", sort=False)], validation)
            for role in (CHEAP, RECOMMENDED)
        )
        wins = winner["kind"].iloc[0] == SYNTHETIC and clearly_better(winner, rival, validation, min_gain)
        for name, rows in [(RIVAL, rival), (WINNER, winner if wins else rival)]:
            arms = own[(own["model"] == rows["model"].iloc[0]) & (own["role"] != RECOMMENDED)]
            added += [arms.assign(name=name), rows.assign(name=name, role=RECOMMENDED)]
    return pd.concat(added, ignore_index=True)


def clearly_better(new: pd.DataFrame, old: pd.DataFrame, validation: Validation, min_gain: float) -> bool:
    lead = _lead(new, old, validation)
    return bool(sure_gain(lead) > 0 and lead.mean() >= np.log1p(min_gain))


def _lead(new: pd.DataFrame, old: pd.DataFrame, validation: Validation) -> np.ndarray:
    return validation.metric.advantage(new["score"].to_numpy(), old["score"].to_numpy())


def _best(arms: Sequence[pd.DataFrame], validation: Validation) -> pd.DataFrame:
    return max(arms, key=lambda rows: _lead(rows, arms[0], validation).mean())
