"""Prints the table of docs/performance.md: sensaug beside plain scripts that do the same study.

python benchmarks/speed.py [PART ...]     PART: milling failure augmentations start scaling interfaces

It needs the real data in SENSAUG_DATA and an otherwise idle computer, and takes about half an hour on two cores.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import augmentations
import numpy as np
import pandas as pd
import scaling
import yaml

from sensaug import read_recordings, read_stream

HERE = Path(__file__).resolve().parent
SENSAUG = Path(sys.executable).with_name("sensaug")
MILLING_ROWS = 12_000
METHODS = ["magnitude_warp", "noise", "random_deletion", "time_warp", "window_warp"]


def timed(*command, cold=True, fails=False):
    """Seconds for a whole process, and what it printed."""
    if cold:
        shutil.rmtree("cache", ignore_errors=True)
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"SENSAUG_CACHE": "cache"})
    if bool(done.returncode) != fails:
        raise RuntimeError(done.stderr[-2000:])
    return time.monotonic() - start, done.stdout


def by_function(study, parameters):
    code = f"import json, sensaug; print(json.dumps(sensaug.{study}(**{parameters!r}).summary))"
    seconds, printed = timed(sys.executable, "-c", code)
    return seconds, pd.DataFrame(json.loads(printed)["results"])


def by_command(study, parameters, **settings):
    Path("set.yaml").write_text(yaml.safe_dump(parameters))
    return timed(SENSAUG, "report", study, "set.yaml", **settings)[0]


def faster(plain, ours):
    return f"{plain / ours:.1f} times ({plain:.0f} s against {ours:.0f} s)"


def error_ratios(ours, plain):
    means = np.exp(np.log(ours.to_numpy() / plain.to_numpy()).mean(axis=0))
    return f"{means[0]:.3f} without augmentation, {means[1]:.3f} as recommended"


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
    models = {family: [f"{family}_simple", f"{family}_complex"] for family in ("forest", "network")}
    everything = study | {"models": models["forest"] + models["network"]}
    yield (
        "milling study, whole process, through to HTML",
        "5 times",
        faster(plain_seconds, by_command("regression_study", everything)),
    )
    yield (
        "second run, nothing changed, through to HTML",
        "under 10 s",
        f"{by_command('regression_study', everything, cold=False):.1f} s",
    )
    ours = pd.DataFrame(json.loads(Path("reports/regression_study/set/summary.json").read_text())["results"])
    for family, target in [("forest", "5 times"), ("network", "2 times")]:
        yield (
            f"its {family}s alone",
            target,
            faster(plain[family], by_function("regression_study", study | {"models": models[family]})[0]),
        )
    theirs, columns = pd.DataFrame(plain["results"]), ["baseline", "recommended"]
    for name, prefix in [("all models", ""), ("forests", "forest"), ("networks", "network")]:
        rows = ours["model"].str.startswith(prefix)
        yield (
            f"milling test MSE ÷ the script's, {name}",
            "1.03 at most",
            error_ratios(ours[rows][columns], theirs[rows][columns]),
        )


def failure():
    read_stream("dataset:paper-mill", label="y", exclude="x61").astype({"y": int}).to_csv("stream.csv", index=False)
    plain_seconds, printed = timed(sys.executable, HERE / "plain_failure.py")
    study = {"data": "stream.csv", "label": "y", "group": "x28", "features": "rows", "tune": False}
    study |= {"models": ["logistic", "forest", "boosting"], "learners": []}
    seconds, ours = by_function("failure_study", study | {"methods": ["smote", "adasyn", "imsda"]})
    yield "failure study on paper-mill, whole process", "3 times", faster(plain_seconds, seconds)
    theirs, columns = pd.DataFrame(json.loads(printed)["results"]), ["baseline", "recommended"]
    yield (
        "its 1 - average precision ÷ the script's",
        "1.03 at most",
        error_ratios(1 - ours[columns], 1 - theirs[columns]),
    )


def methods():
    for name, row in augmentations.measure().iterrows():
        yield (
            f"{name} against tsaug, 10 thousand and 10 million values",
            "2 times",
            "{:.1f} and {:.1f} times".format(*row),
        )


def start():
    yield "`sensaug --help`", "under 0.5 s", f"{timed(SENSAUG, '--help')[0]:.2f} s"
    yield (
        "refusing a bad parameter file",
        "under 2 s",
        f"{by_command('regression_study', {'repets': 3}, fails=True):.2f} s",
    )


def growth():
    (small, _), (large, gigabytes) = scaling.measure(200_000), scaling.measure(2_000_000)
    yield (
        "10 times the rows (200,000 to 2 million)",
        "13 times at most",
        f"{large / small:.1f} times the time ({large:.0f} s)",
    )
    yield "2 million rows of 20 channels, workers included", "under 4 GB", f"{gigabytes:.1f} GB"


def interfaces():
    data = Path(os.environ["SENSAUG_DATA"])
    robot = {
        "header_row": 0,
        "time": "column_1",
        "targets": "column_1[4-6]",
        "exclude": ["column_1[7-9]", "column_[23]?"],
    }
    cases = {
        "umich-mill": (
            "regression_study",
            yaml.safe_load((HERE.parent / "params/regression_study/umich-mill.yaml").read_text()),
        ),
        "ur10e": ("regression_study", {"train": str(data / "ur10e/ur-20_02_0*harm.csv"), **robot}),
        "secom": (
            "failure_study",
            yaml.safe_load((HERE.parent / "params/failure_study/secom.yaml").read_text()),
        ),
    }
    for name, (study, parameters) in cases.items():
        seconds = [by_function(study, parameters)[0], by_command(study, parameters)]
        notebook = HERE.parent / "notebooks" / f"{study}.ipynb"
        seconds.append(timed(SENSAUG.with_name("papermill"), notebook, "executed.ipynb", "-f", "set.yaml")[0])
        yield f"{name} by function, command and papermill", "", "{:.0f} s, {:.0f} s and {:.0f} s".format(*seconds)


PARTS = {
    "milling": milling,
    "failure": failure,
    "augmentations": methods,
    "start": start,
    "scaling": growth,
    "interfaces": interfaces,
}

if __name__ == "__main__":
    os.environ["SENSAUG_DATA"] = str(Path(os.environ["SENSAUG_DATA"]).resolve())
    os.environ["PATH"] = f"{SENSAUG.parent}{os.pathsep}{os.environ['PATH']}"
    print("| measured side by side | target | measured |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in sys.argv[1:] or PARTS:
            for row in PARTS[part]():
                print(f"| {' | '.join(row)} |", flush=True)
