import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
import yaml

from sensaug import InputError
from sensaug.cli import main
from sensaug.data.simulated import simulated_line, simulated_mill
from sensaug.report.folders import RUN_FILES, replacing

QUICK = {"models": "forest_simple", "methods": "noise", "tune": False, "repeats": 1, "workers": 1}
ODD = ["<script>alert(1)</script>", "=1+1", "$x_1$", r"$\frac{"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)


def saved(name, **values):
    Path(f"{name}.yaml").write_text(yaml.safe_dump(QUICK | values))
    return f"{name}.yaml"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("repets: 3", "Did you mean 'repeats'?"),
        ("inputs: [*_velocity]", "Not valid YAML"),
        ("- a list", "`name: value`"),
        ("train: a.csv", "`targets`"),
        ("sweep: {ratio: [1, -1]}", "`ratio`: should be greater than 0"),
        (f"sweep: {{seed: {list(range(101))}}}", "the limit is 100"),
    ],
)
def test_a_bad_parameter_file_gives_one_line(text, message, capsys):
    Path("bad.yaml").write_text(text)
    assert main(["report", "regression_study", "bad.yaml"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("bad.yaml: ") and message in line and not Path("reports").exists()


def test_a_misspelt_notebook_and_a_missing_model(capsys):
    assert main(["report", "regresion_study"]) == main(["predict", "nowhere", "new.csv"]) == 1
    said = capsys.readouterr().err
    assert "Did you mean 'regression_study'?" in said and "holds no models" in said


def test_checking_parameters_loads_no_heavy_library():
    code = "import sys, sensaug.report.batch; print({'torch', 'sklearn', 'matplotlib', 'papermill'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_failed_run_leaves_the_last_report_whole_and_stops_no_other(capfd, monkeypatch):
    # A "python3" kernel of another interpreter must not be used.
    Path("jupyter/kernels/python3").mkdir(parents=True)
    Path("jupyter/kernels/python3/kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "x", "language": "python"})
    )
    monkeypatch.setenv("JUPYTER_PATH", "jupyter")
    assert main(["report", "regression_study", saved("one"), "--out", "{odd} folder"]) == 0
    folder = Path("{odd} folder/regression_study")
    (folder / "one/notes.txt").write_text("mine")
    before = contents(folder / "one")
    files = [saved("one", inputs="x_velocty"), saved("two", sweep={"ratio": [0.5, 2]})]
    assert main(["report", "regression_study", *files, "--out", "{odd} folder"]) == 1
    said = capfd.readouterr().err
    assert "Did you mean 'x_velocity'?" in said and "Traceback" not in said
    assert contents(folder / "one") == before
    assert nbformat.read(folder / "one.failed.ipynb", 4).metadata.papermill.exception
    assert pd.read_csv(folder / "two/tables/sweep.csv")["ratio"].tolist() == [0.5, 2]
    assert (folder.parent / "index.html").read_text().count("<section>") == 4
    assert not list(folder.glob(".*"))


def test_absent_data_is_skipped_with_a_clear_line(capfd, monkeypatch):
    monkeypatch.setenv("SENSAUG_DATA", "nowhere")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    Path("params/failure_study").mkdir(parents=True)
    Path("params/failure_study/a.yaml").write_text("data: dataset:paper-mill\nlabel: y")
    saved("params/failure_study/b", models="logistic", methods="smote", horizon="10min")
    assert main(["report", "failure_study"]) == 0
    assert "Skipped failure_study/a: " in capfd.readouterr().err
    assert "time since the last failure" in Path("reports/failure_study/b/report.html").read_text()


@pytest.mark.parametrize("study", ["regression_study", "failure_study"])
def test_odd_column_names_stay_text(study, browser):
    if study == "regression_study":
        table = simulated_mill()["test"]["simulated flange 1"]
        table.rename(columns=dict(zip(["current_x", "current_z", "x_force", "z_force"], ODD, strict=True))).to_csv(
            "odd.csv", index=False
        )
        file = saved("odd", train="odd.csv", targets=ODD[:2], title=ODD[0], export=True)
    else:
        table = (
            simulated_line(0, 2000, 50)["data"]["simulated line"]
            .iloc[:, 6:]
            .replace({"heavy": ODD[0], "light": ODD[1]})
        )
        table.set_axis([*ODD, *table.columns[4:]], axis=1).to_csv("odd.csv", index=False)
        file = saved(
            "odd",
            data="odd.csv",
            label="failure",
            group="grade",
            models="logistic",
            methods="smote",
            title=ODD[0],
            export=True,
        )
    assert main(["report", study, file]) == 0
    assert main(["predict", f"reports/{study}/odd", "odd.csv", "--out", "reports/predicted.csv"]) == 0
    for path in ["reports/index.html", f"reports/{study}/odd/report.html"]:
        page = browser.new_page()
        page.goto(Path(path).resolve().as_uri())
        assert page.locator("script").count() == 0 and ODD[0] in page.inner_text("body")
    cells = {
        cell
        for path in Path("reports").rglob("*.csv")
        for cell in pd.read_csv(path, header=None, dtype=str).fillna("").stack()
    }
    assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)
    assert main(["predict", f"reports/{study}/odd", "odd.csv", "--out", "./odd.csv"]) == 1


def test_ctrl_c_stops_the_workers_too():
    file = saved("long", models="network_complex", steps=100_000, workers=2)
    command = psutil.Popen(
        [Path(sys.executable).with_name("sensaug"), "report", "regression_study", file],
        stderr=subprocess.PIPE,
        text=True,
    )
    deadline = time.monotonic() + 90
    try:
        while sum("LokyProcess" in " ".join(child.cmdline()) for child in command.children(recursive=True)) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.2)
    finally:
        family = command.children(recursive=True)
        command.send_signal(signal.SIGINT)
    said = command.communicate(timeout=60)[1]
    assert command.returncode == 130 and "Traceback" not in said
    _, alive = psutil.wait_procs(family, timeout=3)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert not list(Path("reports").rglob("report.html"))


def test_init_overwrites_nothing():
    mine = Path("work/params/failure_study/simulated.yaml")
    mine.parent.mkdir(parents=True)
    mine.write_text("seed: 7")
    assert main(["init", "work"]) == 0
    assert mine.read_text() == "seed: 7" and len(list(Path("work/notebooks").iterdir())) == 7


def test_a_run_never_replaces_a_users_own_folders():
    Path("project/models").mkdir(parents=True)
    with pytest.raises(InputError, match="would be lost"), replacing(Path("project"), RUN_FILES):
        pass


def test_a_new_run_drops_the_last_ones_files_and_keeps_a_users():
    Path("run/models").mkdir(parents=True)
    Path("run/summary.json").write_text(json.dumps({"question": "?", "files": ["models/old.txt"]}))
    for name in ("old.txt", "mine.txt"):
        Path("run/models", name).write_text(name)
    with replacing(Path("run"), RUN_FILES) as new:
        (new / "summary.json").write_text("{}")
    assert contents("run") == {Path("run/summary.json"): b"{}", Path("run/models/mine.txt"): b"mine.txt"}
