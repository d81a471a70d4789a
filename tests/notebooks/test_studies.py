"""The two study notebooks: each equals its function, can be changed, and keeps users' text as text."""

import json
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import yaml

import sensaug
from sensaug.data.simulated import simulated_fleet, simulated_mill
from sensaug.report.parameter_sets import shipped

ODD = ["<script>alert(1)</script>", "=1+1", "$x_1$", r"$\frac{"]
SMALL = {"repeats": 1, "workers": 1, "test_blocks": "each", "blocks": 3}


def odd_mill():
    table = simulated_mill()["test"]["simulated flange 1"]
    table = table.rename(columns=dict(zip(["current_x", "current_z", "x_force", "z_force"], ODD, strict=True)))
    table.to_csv("odd.csv", index=False)
    return {"train": "odd.csv", "targets": ODD[:2], "learners": ["ridge"], "methods": ["noise", "taught"], "folds": 2}


def odd_fleet():
    fleet, names = simulated_fleet(machines=3, rows=1500), {"pump 1": ODD[0], "pump 2": ODD[1]}
    [data], [log] = fleet["data"].values(), fleet["events"].values()
    data.rename(columns=dict(zip(data.columns[2:], ODD, strict=False))).replace(names).to_csv("odd.csv", index=False)
    log.replace(names).to_csv("log.csv", index=False)
    files = {"data": "odd.csv", "events": "log.csv", "asset": "machine", "failure": fleet["failure"]}
    return files | {"horizon": "30min", "learners": ["logistic"], "methods": ["smote", "imsda"], "tune": False}


@pytest.mark.parametrize(
    ("name", "case", "models"),
    [
        ("regression_study", odd_mill, None),
        ("regression_study", odd_mill, ["forest_simple"]),
        ("failure_study", odd_fleet, None),
    ],
)
def test_a_notebook_gives_its_functions_summary_and_a_sound_page(name, case, models, shell, check_page):
    parameters = case() | SMALL | {"models": models, "title": ODD[0], "export": True}
    Path("odd.yaml").write_text(yaml.safe_dump(parameters))
    shell(f"sensaug report {name} odd.yaml")
    run = Path("reports", name, "odd")
    stored, summary = json.loads((run / "summary.json").read_bytes()), getattr(sensaug, name)(**parameters).summary
    assert {key: stored[key] for key in summary} == json.loads(json.dumps(summary))

    page = check_page(run / "report.html")
    assert ODD[0] in page.inner_text("h1") and page.inner_text(".answer").count("?") == 4
    assert page.locator("img").count() == len(list(run.glob("figure_data/*.csv")))
    assert page.locator("table").count() == len(list(run.glob("tables/*.csv")))
    shell(f"sensaug predict {run} odd.csv --out reports/predicted.csv")
    files = Path("reports").rglob("*.csv")
    cells = {cell for path in files for cell in pd.read_csv(path, header=None, dtype=str).fillna("").stack()}
    assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)


OWN_METHOD = """
from dataclasses import replace
from sensaug import Augmentation

class Offset(Augmentation):
    strength: float = 0.1

    def apply(self, signals, rng):
        return replace(signals, values=signals.values + rng.normal(0, self.strength) * signals.free_inputs)

samplers["My offset"] = Offset()
"""


def test_a_users_splitter_method_and_plot_all_show_in_the_page(shell, check_page):
    notebook = nbformat.read(shipped("notebooks") / "regression_study.ipynb", 4)
    for marker, addition in [
        ("cv = settings.cv", "from sklearn.model_selection import TimeSeriesSplit\ncv = TimeSeriesSplit(2)"),
        ("samplers = lookup", OWN_METHOD),
        ("study = Study", "y['current_x'].plot.hist()\nprint('A remark of my own')"),
    ]:
        [place] = [at for at, cell in enumerate(notebook.cells) if marker in cell.source]
        notebook.cells.insert(place + 1, nbformat.v4.new_code_cell(addition))
    nbformat.write(notebook, "mine.ipynb")
    shell("sensaug report mine.ipynb -p learners ridge -p methods noise -p tune false -p workers 2 -p title Mine")
    [path] = Path("reports/mine").glob("*/report.html")
    page = check_page(path)
    assert all(text in page.inner_text("body") for text in ["TimeSeriesSplit", "My offset", "A remark of my own"])
    assert page.locator("img[alt='Added figure']").count() == 1
