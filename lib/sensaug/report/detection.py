"""Tables of a failure study's alarms. `labels` is what `failure_rows` gave for the whole data."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from sensaug.data.about import about
from sensaug.data.groups import level_values, seconds
from sensaug.messages import counted
from sensaug.report.answers import on_unseen_data
from sensaug.report.words import UNITS, number
from sensaug.scoring.alarms import DAY_SECONDS, alarm_curve, alarm_scores, lead_times
from sensaug.scoring.intervals import pooled_score
from sensaug.selection.comparison import PLAIN
from sensaug.selection.testing import Key
from sensaug.selection.validation import Validation
from sensaug.summary import Study

MOST_POINTS = 20_000
SHOWN_ROWS = 400


def alarms_on_test(study: Study, labels: pd.DataFrame, key: Key = PLAIN) -> pd.DataFrame:
    """Every test row's label, chance and alarm for one arm, by default the one with no rows added."""
    parts = []
    for place, one in enumerate(study.comparison.rounds):
        chance, alarm = one.predicted[key].mean(axis=0)[:, 0], one.alarmed(key)
        parts.append(labels.iloc[one.rows].assign(chance=chance, alarm=alarm, round=place, position=one.rows))
    return pd.concat(parts)


def alarm_row(study: Study, alarms: pd.DataFrame) -> dict[str, Any]:
    """What some test rows' alarms are worth."""
    rows, step = alarms[alarms["y"].notna()], about(study.data).schema.step_seconds
    found, failures = alarm_scores(rows["failure"], rows["alarm"]), len(set(rows["failure"]) - {-1})
    precision = pooled_score(study.comparison.metric, rows["y"], rows["chance"], rows["round"])
    return {
        "Average precision": precision if failures else np.nan,
        "F1": found["f1"] if failures else np.nan,
        "Precision": found["precision"],
        "Failures": failures,
        "Caught": found["caught"],
        "False alarms": found["false_alarms"],
        f"False alarms {rate(study)}": found["false_alarms"] / (len(rows) * (step / DAY_SECONDS if step else 0.001)),
    }


def rate(study: Study) -> str:
    schema = about(study.data).schema
    return ("per day" + " and asset" * bool(schema.reading.asset)) if schema.step_seconds else "per 1,000 rows"


def alarms_per(study: Study, alarms: pd.DataFrame, what: str) -> pd.DataFrame:
    """A row per "type" of failure, "asset" or "group", those with the most failures first."""
    scored = alarms[alarms["y"].notna()]
    if what == "type":
        parts = {name: scored[scored["type"].isin([name, ""])] for name in scored["type"].unique() if name}
    else:
        group = about(study.data).schema.group
        names = level_values(scored, "asset") if what == "asset" else study.data[group].iloc[scored["position"]]
        parts = dict(list(scored.groupby(np.asarray(names.astype(object).fillna("(none)")), sort=False)))
    table = pd.DataFrame([alarm_row(study, rows) for rows in parts.values()], pd.Index(parts, name=what.capitalize()))
    return table.sort_values("Failures", ascending=False, kind="stable")


def catches_against_false_alarms(study: Study, arms: dict[str, pd.DataFrame]) -> pd.DataFrame:
    parts = []
    for name, alarms in arms.items():
        rows = alarms[alarms["y"].notna()]
        curve = alarm_curve(rows["failure"], rows["chance"], about(study.data).schema.step_seconds)
        # Where alarms run together they get fewer, which is no saving.
        cost = curve.filter(like="false_alarms_per").iloc[:, 0].cummax()
        columns = {f"False alarms {rate(study)}": cost, "Failures caught (%)": 100 * curve["share_caught"]}
        parts.append(pd.DataFrame({"detector": name, **columns}))
    return pd.concat(parts)


def warning_leads(study: Study, alarms: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A row per test failure, with how long before it the alarm began, and the unit of that."""
    leads = lead_times(alarms["failure"], alarms["alarm"], alarms["lead"])
    if not about(study.data).schema.step_seconds:
        return leads, "rows"
    unit = next((name for name, length in UNITS.items() if leads["lead"].median() >= 2 * length), "second")
    return leads.assign(lead=leads["lead"] / UNITS.get(unit, 1)), f"{unit}s"


def how_good_a_detector(study: Study, alarms: pd.DataFrame) -> str:
    found, quality, warns = alarm_row(study, alarms), study.quality.iloc[0], study.parameters.horizon
    said = (
        f"{on_unseen_data(study)}, it {'warned of' if warns else 'caught'} {found['Caught']:,} of "
        f"{counted(found['Failures'], 'failure')}, with {counted(found['False alarms'], 'false alarm')} "
        f"({number(found[f'False alarms {rate(study)}'])} {rate(study)}). Its average precision, where 1 is perfect, "
        f"is {quality['average_precision']:.2f}; guessing gives {quality['guessing']:.3f}."
    )
    said += " The two cannot be told apart, so that is unusable." * (not quality["usable"])
    leads, unit = warning_leads(study, alarms)
    if warns and len(early := leads["lead"][leads["lead"] > 0]):
        said += f" Half of the warnings began {early.median():.3g} {unit} or more before the failure."
    alarm = study.model.recommended.alarm
    if alarm.silent_ and study.parameters.false_alarms_per_day is not None:
        said += (
            " Your budget of false alarms leaves it silent on validation data, where the first catch would cost "
            f"{number(alarm.first_catch_per_day_)} {rate(study)}."
        )
    return said


def alarm_timeline(alarms: pd.DataFrame) -> pd.DataFrame:
    """The chance along the test data. A fleet's assets follow each other."""
    rows, time = alarms[alarms["y"].notna()], seconds(alarms)[alarms["y"].notna()]
    label, along = "Test row", np.arange(len(rows))
    if level_values(rows, "asset").nunique() == 1 and not np.isnan(time).any():
        unit, length = ("days", DAY_SECONDS) if np.ptp(time) > 2 * DAY_SECONDS else ("hours", 3600)
        label, along = f"Time in the test data ({unit})", (time - time.min()) / length
    failed, alarm = rows["y"].to_numpy() == 1, rows["alarm"].to_numpy()
    shown = np.random.default_rng(0).random(len(rows)) < MOST_POINTS / len(rows)
    kinds = {
        "Normal, no alarm": ~failed & ~alarm & shown,
        "Failure, alarm": failed & alarm,
        "Failure, no alarm": failed & ~alarm,
        "Normal, alarm": ~failed & alarm,
    }
    chance = rows["chance"].to_numpy()
    return pd.concat(
        pd.DataFrame({"kind": kind, label: along[at], "Chance of failure": chance[at]}) for kind, at in kinds.items()
    )


def real_beside_synthetic_failures(recipes: dict[str, Any], validation: Validation) -> pd.DataFrame:
    """Rows in the two features on which failures stand out most."""
    X, y, rng = validation.table, validation.y, np.random.default_rng(0)
    normal, failed = (X.iloc[rng.permutation(np.flatnonzero(y.iloc[:, 0] == label))[:SHOWN_ROWS]] for label in (0, 1))
    apart = ((failed - normal.mean()).abs().median() / normal.std().where(normal.nunique() > 2)).fillna(0)
    first, second = np.resize(apart.sort_values(ascending=False, kind="stable").index, 2)
    parts = []
    for name, recipe in recipes.items():
        new, _ = clone(recipe).set_params(random_state=0).draw(X, y, SHOWN_ROWS)
        for kind, rows in {"Normal": normal, "Synthetic failure": new, "Real failure": failed}.items():
            # The space keeps the two columns apart if they have one name.
            columns = {first: rows[first].to_numpy(), f"{second} ": rows[second].to_numpy()}
            parts.append(pd.DataFrame({"method": name, "kind": kind, **columns}))
    return pd.concat(parts)
