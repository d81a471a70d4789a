import json
from pathlib import Path
from types import SimpleNamespace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from sklearn.linear_model import Ridge

from sensaug.messages import InputError
from sensaug.parameters import RegressionParameters
from sensaug.report import plots
from sensaug.report.exporter import whole_page
from sensaug.report.markup import Html
from sensaug.report.notebook import notebook_parameters
from sensaug.report.page import Page
from sensaug.selection.jobs import current, running

ODD = ["<script>alert(1)</script>", "=1+1", "$x_1$", r"$\frac{$", "_under"]
VALUES = pd.DataFrame({"name": pd.Categorical(ODD), ODD[3]: [0.5, 1.0, -2.0, 3.0, np.nan]})
TIMES = pd.date_range("2024-03-01", periods=5, freq="h", tz="Europe/Berlin")
PAIRS = pd.DataFrame(0.5 + 0.5 * np.eye(5), ODD, ODD)
DRAWINGS = {
    "lines": lambda **ax: plots.lines(VALUES.assign(x=TIMES)[["name", "x", ODD[3]]], markers=True, **ax),
    "bars": lambda **ax: plots.bars(VALUES, **ax),
    "intervals": lambda **ax: plots.intervals(VALUES.assign(low=-50, high=4), percent=True, least=0.05, **ax),
    "spans": lambda **ax: plots.spans(pd.DataFrame({"row": ODD, "kind": ODD, "start": range(5), "stop": 9}), **ax),
    "ranks": lambda **ax: plots.critical_difference(pd.Series(np.arange(1.0, 6), ODD), PAIRS, 2, **ax),
}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with running(1):
        yield
    plt.close("all")


@pytest.mark.parametrize("draw", DRAWINGS.values(), ids=DRAWINGS)
def test_a_plot_draws_on_the_given_axes_and_changes_no_setting(draw):
    figure, ax = plt.subplots()
    before = dict(mpl.rcParams)
    assert draw(ax=ax) is ax and ax.has_data() and plt.get_fignums() == [figure.number]
    figure.canvas.draw()  # fails if a name is read as a formula
    assert dict(mpl.rcParams) == before


def test_panels_show_their_own_rows():
    table = pd.DataFrame({"panel": list("aabb"), "series": "s", "x": [1, 2, 1, 2], "y": [1, 2, 30, 400]})
    assert [ax.lines[0].get_ydata().tolist() for ax in plots.lines(table, log="y")] == [[1, 2], [30, 400]]
    assert [[bar.get_width() for bar in ax.patches] for ax in plots.bars(table)] == [[1, 2], [30, 400]]
    with pytest.raises(InputError, match="2 panels"):
        plots.lines(table, ax=plt.gca())


def test_a_fresh_page_with_odd_names_stays_text(check_page):
    page = Page("trial", ODD[0], "Why?")
    findings = pd.DataFrame({"text": ODD, "remedy": "", "blocks_helps": True})
    markup = page.answer("helps", ODD[0]) + page.findings(findings) + page.table("../odd", VALUES, ODD[0])
    markup += sum((page.figure(name, draw(), VALUES, ODD[0], name) for name, draw in DRAWINGS.items()), Html())
    assert plt.get_fignums() == []
    Path("page.html").write_text(whole_page(page.title, (markup + page.settings()).markup), encoding="utf-8")
    assert check_page("page.html").inner_text("h1") == ODD[0]
    page.save({})
    assert pd.read_csv("runs/trial/tables/___odd.csv")["name"][1] == "'=1+1"


def test_the_summary_records_the_run_without_paths_or_data(tmp_path):
    about = SimpleNamespace(findings=[], checksums={"a.csv": "12ab"}, credit="", simulated=True)
    given = {"train": [tmp_path / "a.csv", str(tmp_path / "b.csv"), VALUES], "models": [Ridge()], "workers": 1}
    page = Page("trial", "Title", "Why?", about, "run", given)
    page.answer("no_gain", "No.")
    page.findings(pd.DataFrame({"text": ["Odd."], "remedy": "Look.", "blocks_helps": False}))
    page.table("means", VALUES.groupby("name", observed=True).mean(), "Means.")

    def also(folder):
        (folder / "models").mkdir()
        (folder / "models/model.json").touch()

    page.save({"results": [np.float32(0.5), np.int64(2), np.nan]}, also)
    summary = json.loads(Path("run/summary.json").read_text())
    expected = {
        "format": 2,
        "verdict": "no_gain",
        "results": [0.5, 2, None],
        "simulated": True,
        "findings": ["Odd."],
        "parameters": {"train": ["a.csv", "b.csv", "DataFrame"], "models": ["Ridge"]},
        "checksums": {"a.csv": "12ab"},
        "jobs": {"computed": 0, "reused": 0},
        "files": ["models/model.json", "tables/means.csv"],
    }
    assert {name: summary[name] for name in expected} == expected and "numpy" in summary["versions"]
    assert pd.read_csv("run/tables/means.csv").columns[0] == "name"


@pytest.fixture
def parameters_after(monkeypatch):
    def run(*cells):
        namespace = {"In": list(cells), "Ridge": Ridge}
        for cell in cells:
            exec(cell, namespace)
        shell = SimpleNamespace(user_ns=namespace)
        monkeypatch.setattr("sensaug.report.notebook.get_ipython", lambda: shell)
        return notebook_parameters(RegressionParameters)

    return run


def test_parameters_come_from_the_latest_cell_and_from_papermill(parameters_after):
    own = "# Parameters: change them\n_alpha = 2\nmodels = Ridge(_alpha)\nif True:\n    seed: int = 4\nworkers = 1"
    found = parameters_after("# Parameters: an earlier try\nsede = 1", own, "# Parameters\ntune = 'no'", "other = 1")
    assert (found.models[0].alpha, found.seed, found.tune, current().workers) == (2, 4, False, 1)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("# Parameters\nrepets = 3", "Did you mean 'repeats'"),
        ("# Parameters\ninputs = [False, 'NO2']", "put them in quotes"),
        ("# Parameters\nsweep = {}", "sensaug report"),
        ("seed = 1", "Run the parameters cell first"),
    ],
)
def test_a_mistake_in_the_parameters_is_named(cell, message, parameters_after):
    with pytest.raises(InputError, match=message):
        parameters_after(cell)
