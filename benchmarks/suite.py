"""Scores sensaug with its defaults on a folder of tasks, each with a task.yaml, train/ and test/.

python benchmarks/suite.py FOLDER [PART ...] [--only PATTERN] [--flaml]

models      the delivered model, trained on the training files alone, beside FLAML and plain boosting (the default)
ablation    the same with one part left out at a time
synthetic   with each task's `test`: the error that synthetic data leaves three models, and one network's verdicts

FLAML's scores come from FOLDER/references.csv, unless --flaml runs it here: pip install ".[benchmark]".
"""

import argparse
import os
import tempfile
import time
import warnings
from fnmatch import fnmatch
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline

import sensaug
from sensaug.data.about import about
from sensaug.data.failures import failure_rows
from sensaug.models import classifiers, regressors
from sensaug.tasks import find_tasks

STUDENTS = ["network_simple", "forest_complex", "boosting"]
LEAST_COVERAGE = 0.97


def is_regression(task):
    return "targets" in task


def run(task, **changes):
    return (sensaug.regression_study if is_regression(task) else sensaug.failure_study)(**task | changes)


def read(task):
    """Inputs and targets, each for training and for the test."""
    data = sensaug.read_recordings(**task) if is_regression(task) else sensaug.read_stream(**task)
    schema, tested = about(data).schema, data.index.get_level_values("role") == "test"
    y = data[schema.targets] if is_regression(task) else failure_rows(data)["y"].to_frame("failure")
    return data[schema.inputs][~tested], y[~tested], data[tested], y[tested]


def scores(task, measured, predicted):
    known = measured.notna().all(axis=1).to_numpy()
    given = known & ~np.isnan(predicted).any(axis=1)
    if given.sum() < LEAST_COVERAGE * known.sum():
        raise SystemExit(f"Only {given.sum()} of {known.sum()} test rows got a prediction.")
    if is_regression(task):
        return ((measured[given] - predicted[given]) ** 2).mean()
    return pd.Series({"failure": average_precision_score(measured[given], predicted[given])})


def delivered(task, **changes):
    """The test scores of the model that a study of the training files hands over, and the study's seconds."""
    start = time.monotonic()
    study = run(task, test=None, **changes)
    seconds, (*_, test, measured) = time.monotonic() - start, read(task)
    predicted = study.model.predict(test)[list(measured) if is_regression(task) else ["chance"]]
    return scores(task, measured, predicted.to_numpy()), seconds


def reference(task, name):
    """LightGBM's defaults or FLAML, on two steps each side or, for failures, on single rows."""
    X, y, test, measured = read(task)
    start, features = time.monotonic(), make_pipeline(sensaug.Encode(), sensaug.Window(2 * is_regression(task)))
    known, predicted = y.notna().all(axis=1).to_numpy(), []
    rows, new = features.fit_transform(X).to_numpy()[known], features.transform(test).to_numpy()
    for _, target in y[known].items():
        if name == "flaml":
            from flaml import AutoML

            kind = {"task": "regression", "metric": "mse", "time_budget": 20}
            kind = kind if is_regression(task) else {"task": "classification", "metric": "ap", "time_budget": 30}
            model = AutoML(**kind, estimator_list=["lgbm", "rf", "extra_tree"], eval_method="cv", n_splits=3, verbose=0)
        else:
            model = (lightgbm.LGBMRegressor if is_regression(task) else lightgbm.LGBMClassifier)(verbose=-1)
        model.fit(rows, target.to_numpy())
        predicted.append(model.predict(new) if is_regression(task) else model.predict_proba(new)[:, 1])
    return scores(task, measured, np.column_stack(predicted)), time.monotonic() - start


def models(tasks, stored, flaml):
    rows = []
    for name, task in tasks.items():
        found, seconds = {}, {}
        found["ours"], seconds["seconds"] = delivered(task)
        known = stored[stored["task"] == Path(name).name].set_index("target")
        found["boosting"] = known["boosting"] if len(known) else reference(task, "boosting")[0]
        found["flaml"] = known["flaml"]
        if flaml:
            found["flaml"], seconds["FLAML's seconds"] = reference(task, "flaml")
        table = pd.DataFrame(found).astype(float)
        if is_regression(task):
            shown = {f"÷ {other}": gmean(table["ours"] / table[other]) for other in ("flaml", "boosting")}
            rows.append({"task": name, "mean MSE": table["ours"].mean(), **shown, **seconds})
        else:
            rows.append({"task": name, **table.iloc[0], **seconds})
        print({key: round(float(value), 4) if key != "task" else value for key, value in rows[-1].items()}, flush=True)
    table = pd.DataFrame(rows).set_index("task")
    if "mean MSE" in table:
        own = table.dropna(subset="mean MSE").filter(regex="MSE|÷|seconds")
        print(own.round(3).to_string())
        print(f"MSE ÷ FLAML's: {gmean(own['÷ flaml']):.3f}")
        print(f"worst task, MSE ÷ plain boosting's: {own['÷ boosting'].max():.2f} ({own['÷ boosting'].idxmax()})")
        print(own.filter(like="seconds").sum().round().to_string())
    if "ours" in table:
        own = table.dropna(subset="ours").filter(regex="^(ours|boosting|flaml)|seconds")
        print(own.round(3).to_string())
        print("mean average precision:", own[["ours", "flaml", "boosting"]].mean().round(3).to_dict())
        print(f"worst shortfall against plain boosting: {max(0, (own['boosting'] - own['ours']).max()):.3f}")
        print(own.filter(like="seconds").sum().round().to_string())


def ablation(tasks):
    """Without a search for synthetic data, whose worth `synthetic` measures."""
    for regression, catalogue in [(True, regressors), (False, classifiers)]:
        variants = {"all parts": {}}
        variants |= (
            {"no alignment": {"align": False}, "no memory": {"features": "window"}}
            if regression
            else {"no history": {"features": "rows"}}
        )
        variants |= {
            f"no {name}": {"learners": [one for one in catalogue.LEARNERS if one != name]}
            for name in catalogue.LEARNERS
        }
        own = {name: task for name, task in tasks.items() if is_regression(task) == regression}
        found = {
            name: {part: gmean(delivered(task, methods=[], **changes)[0]) for part, changes in variants.items()}
            for name, task in own.items()
        }
        if found:
            table = pd.DataFrame(found).T
            table = table.div(table["all parts"], axis=0) if regression else table
            table.loc["overall"] = gmean(table) if regression else table.mean()
            print(
                "MSE ÷ that with all parts" if regression else "Average precision",
                table.round(3).to_string(),
                sep="\n",
                flush=True,
            )


def synthetic(tasks):
    rows = {}
    for name, task in tasks.items():
        if is_regression(task):
            results = run(task, models=STUDENTS).results
            left = (results["recommended"] / results["baseline"]).groupby(results["model"], sort=False).agg(gmean)
            verdict = run(task, models="network_simple").verdict
            rows[name] = {
                **left.round(3),
                "verdict": verdict.word,
                "gain": round(verdict.gain.estimate, 3),
                "reason": verdict.reason,
            }
            print(name, rows[name], flush=True)
    table = pd.DataFrame(rows).T
    left = table[STUDENTS].astype(float).apply(gmean)
    print(f"error left by synthetic data: {gmean(left):.3f}", left.round(3).to_dict())
    print(f"network_simple on {len(table)} tasks:", table["verdict"].value_counts().to_dict())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["models"], metavar="PART")
    parser.add_argument("--only", default="*", metavar="PATTERN")
    parser.add_argument("--flaml", action="store_true")
    given = parser.parse_args()
    tasks = {name: task for name, task in find_tasks([given.folder]).items() if fnmatch(name, given.only)}
    if not tasks:
        parser.error(f"no task is called {given.only}")
    path = given.folder / "references.csv"
    stored = pd.read_csv(path) if path.exists() else pd.DataFrame(columns=["task", "target", "boosting", "flaml"])
    parts = {"models": lambda tasks: models(tasks, stored, given.flaml), "ablation": ablation, "synthetic": synthetic}
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as os.environ["SENSAUG_CACHE"]:
        for part in given.parts:
            parts[part](tasks)


if __name__ == "__main__":
    main()
