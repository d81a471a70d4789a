"""Prints the figures of docs/performance.md. It needs SENSAUG_DATA, an idle computer and an hour on two cores.

python benchmarks/speed.py [PART ...] [--suite FOLDER]

The parts `flaml` and `earlier` run on a folder of tasks, and are left out without one.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import augmentations
import nbformat
import numpy as np
import pandas as pd
import scaling
import suite
import yaml
from scipy.stats import gmean

import sensaug
from sensaug import read_recordings, read_stream
from sensaug.data.simulated import simulated_line
from sensaug.models.blend import predictions
from sensaug.tasks import find_tasks

HERE = Path(__file__).resolve().parent
SENSAUG = Path(sys.executable).with_name("sensaug")
MILLING_ROWS = 12_000
METHODS = ["magnitude_warp", "noise", "random_deletion", "time_warp", "window_warp"]
EARLIER = "7cd91bf"
# The earlier release is too slow for the whole suite, and cannot read fleets.
EARLIER_TASKS = {
    "regression_study": ["ball-screw", "robot-baxter"],
    "failure_study": ["ai4i", "paper-mill", "secom", "steel-plates", "ur3-stops", "water"],
}
CHANGES = {
    "regression_study": 'samplers["noise"].set_params(strength=0.1)',
    "failure_study": 'samplers["imsda"].set_params(strength=0.6)',
}


def timed(*command, cold=True, fails=False, **variables):
    """Seconds for a whole process, and what it printed."""
    if cold:
        shutil.rmtree("cache", ignore_errors=True)
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    if bool(done.returncode) != fails:
        raise RuntimeError(done.stderr[-2000:])
    return time.monotonic() - start, done.stdout


def by_function(study, parameters, **variables):
    code = f"import json, sensaug; print(json.dumps(sensaug.{study}(**{parameters!r}).summary))"
    seconds, printed = timed(sys.executable, "-c", code, **variables)
    return seconds, pd.DataFrame(json.loads(printed)["results"])


def by_command(study, parameters, **settings):
    Path("set.yaml").write_text(yaml.safe_dump(parameters))
    return timed(SENSAUG, "report", study, "set.yaml", **settings)[0]


def by_papermill(study):
    """Seconds with the last command's parameters: cold, and after changing one method in the notebook, still open."""
    notebook = nbformat.read(HERE.parent / "notebooks" / f"{study}.ipynb", 4)
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    start = next(place for place, source in enumerate(sources) if "samplers = lookup" in source)
    again = [f"{sources[start]}\n{CHANGES[study]};", *sources[start + 1 :]]
    notebook.cells += map(nbformat.v4.new_code_cell, again)
    nbformat.write(notebook, "study.ipynb")
    seconds = timed(SENSAUG.with_name("papermill"), "study.ipynb", "executed.ipynb", "-f", "set.yaml")[0]
    changed = sum(cell.metadata.papermill.duration for cell in nbformat.read("executed.ipynb", 4).cells[-len(again) :])
    return seconds - changed, changed


def faster(theirs, ours):
    return f"{theirs / ours:.1f} times as fast ({ours:.0f} s against {theirs:.0f} s)"


def error_ratios(ours, plain):
    without, recommended = gmean(ours.to_numpy() / plain.to_numpy())
    return f"{without:.3f} without synthetic data, {recommended:.3f} as recommended"


def flaml(tasks):
    shutil.rmtree("cache", ignore_errors=True)
    pairs = [(suite.delivered(task), suite.reference(task, "flaml")) for task in tasks.values() if "targets" in task]
    seconds = np.array([[ours[1], theirs[1]] for ours, theirs in pairs])
    yield f"{len(pairs)} regression studies against FLAML", faster(*seconds.sum(axis=0)[::-1])
    yield "the shortest and the longest of them", f"{seconds[:, 0].min():.0f} s and {seconds[:, 0].max():.0f} s"
    yield "their MSE ÷ FLAML's", f"{gmean([gmean(ours[0] / theirs[0]) for ours, theirs in pairs]):.3f}"


def earlier(tasks):
    subprocess.run(["git", "-C", HERE.parent, "archive", "-o", Path("earlier.tar").resolve(), EARLIER], check=True)
    shutil.unpack_archive("earlier.tar", "earlier", filter="data")
    for study, names in EARLIER_TASKS.items():
        fixed = {"test": None} | ({"precision": "float32"} if study == "regression_study" else {})
        seconds = []
        for name in names:
            given = {key: value for key, value in (tasks[name] | fixed).items() if value is not None}
            old = by_function(study, given, PYTHONPATH=str(Path("earlier/lib").resolve()))[0]
            seconds.append((old, by_function(study, given)[0]))
            yield f"{name} against {EARLIER}", faster(*seconds[-1])
        yield f"those {len(names)} together", faster(*np.sum(seconds, axis=0))


def milling():
    for role, repeat in [("train", 3), ("validation", 4), ("test", 2)]:
        table = read_recordings(f"dataset:kit-milling/CMX_St_Tr_Mat_{repeat}", targets="current_*")
        table[:MILLING_ROWS].to_csv(f"{role}.csv", index=False)
    plain_seconds, printed = timed(sys.executable, HERE / "plain_milling.py")
    plain = json.loads(printed)
    study = {role: f"{role}.csv" for role in ("train", "validation", "test")}
    study |= {"targets": "current_*", "methods": METHODS, "tune": False, "steps": 1000, "precision": "float32"}
    # The plain script's study: no blend beside it, no alignment and no memory.
    study |= {"learners": [], "align": False, "features": "window"}
    study["models"] = [f"{family}_{size}" for family in ("forest", "network") for size in ("simple", "complex")]
    seconds, ours = by_function("regression_study", study)
    yield "the milling study against its plain script", faster(plain_seconds, seconds)
    theirs, columns = pd.DataFrame(plain["results"]), ["baseline", "recommended"]
    yield "its MSE ÷ the script's", error_ratios(ours[columns], theirs[columns])


def failure():
    read_stream("dataset:paper-mill", label="y", exclude="x61").astype({"y": int}).to_csv("stream.csv", index=False)
    plain_seconds, printed = timed(sys.executable, HERE / "plain_failure.py")
    study = {"data": "stream.csv", "label": "y", "group": "x28", "features": "rows", "tune": False}
    study |= {"models": ["logistic", "forest", "boosting"], "learners": []}
    seconds, ours = by_function("failure_study", study | {"methods": ["smote", "adasyn", "imsda"]})
    yield "the failure study against its plain script", faster(plain_seconds, seconds)
    theirs, columns = pd.DataFrame(json.loads(printed)["results"]), ["baseline", "recommended"]
    yield "its 1 - average precision ÷ the script's", error_ratios(1 - ours[columns], 1 - theirs[columns])


def methods():
    ratios = augmentations.measure()
    for values, column in ratios.items():
        yield (
            f"six methods on {values:,} values against tsaug",
            f"{column.min():.1f} to {column.max():.1f} times as fast",
        )


def start():
    yield "`sensaug --help`", f"{timed(SENSAUG, '--help')[0]:.2f} s"
    yield "refusing a bad parameter file", f"{by_command('regression_study', {'repets': 3}, fails=True):.2f} s"


def growth():
    for what, count in [("rows", 200_000), ("assets", 30)]:
        (small, _), (large, gigabytes) = scaling.measure(what, count), scaling.measure(what, 10 * count)
        yield (
            f"{10 * count:,} {what} against {count:,}",
            f"{large / small:.1f} times the time ({large:.0f} s), {gigabytes:.1f} GB",
        )


def predict():
    [line], [long_line] = (simulated_line(7, rows)["data"].values() for rows in (6000, 1_000_000))
    cases = {
        "regression": (sensaug.regression_study(train=scaling.plant(5000), targets="load"), scaling.plant(1_000_000)),
        "failure": (sensaug.failure_study(data=line, label="failure"), long_line),
    }
    for name, (study, new) in cases.items():
        model, began = study.model, time.monotonic()
        model.predict(new)
        whole = time.monotonic() - began
        table, began = model.features.transform(new[model.schema.inputs]), time.monotonic()
        for learner in model.recommended.repeats[0].fitted_.values():
            predictions(learner, table)
        direct = time.monotonic() - began
        yield (
            f"`predict` on a million rows against the learners alone, {name}",
            f"{whole / direct:.2f} times the time ({whole:.0f} s)",
        )


def interfaces():
    cases = {}
    for rows, channels in [(2500, 6), (50_000, 20)]:
        scaling.plant(rows, channels).to_csv(f"{rows}.csv", index=False)
        cases[f"{rows:,} rows of {channels} channels"] = "regression_study", {"train": f"{rows}.csv", "targets": "load"}
    for assets in (10, 200):
        files = {"data": f"{assets} pumps.csv", "events": f"{assets} log.csv"}
        for role, file in files.items():
            scaling.fleet(assets)[role].popitem()[1].to_csv(file, index=False)
        cases[f"failures of {assets} pumps"] = "failure_study", files | {"asset": "machine"}
    for name, (study, parameters) in cases.items():
        *seconds, changed = by_function(study, parameters)[0], by_command(study, parameters), *by_papermill(study)
        yield (
            name,
            "function {:.0f} s, command {:.0f} s, papermill {:.0f} s".format(*seconds)
            + f", and {changed:.0f} s ({changed / seconds[-1]:.2f}) after changing one method",
        )


ON_TASKS = {"flaml": flaml, "earlier": earlier}
PARTS = {
    "interfaces": interfaces,
    "predict": predict,
    "scaling": growth,
    "failure": failure,
    "milling": milling,
    "augmentations": methods,
    "start": start,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS | ON_TASKS))
    parser.add_argument("--suite", type=Path, metavar="FOLDER")
    given = parser.parse_args()
    tasks = find_tasks([given.suite]) if given.suite else {}
    os.environ["SENSAUG_DATA"] = str(Path(os.environ["SENSAUG_DATA"]).resolve())
    os.environ["PATH"] = f"{SENSAUG.parent}{os.pathsep}{os.environ['PATH']}"
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["SENSAUG_CACHE"] = str(Path("cache").resolve())
        for part in given.parts or [*PARTS, *(ON_TASKS if tasks else [])]:
            for row in ON_TASKS[part](tasks) if part in ON_TASKS else PARTS[part]():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
