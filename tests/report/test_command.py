import functools
import json
import os
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from sensaug.cli import main
from sensaug.data.options import checked
from sensaug.messages import DataWarning, InputError
from sensaug.parameters import FailureParameters, RegressionParameters
from sensaug.report.folders import RUN_FILES, folder_for, replacing, unfinished, write_summary
from sensaug.report.overviews import write_index
from sensaug.report.parameter_files import read_parameters
from sensaug.report.parameter_sets import parameter_sets, shipped

# Tests that run in the background inherit an ignored SIGINT.
HEED = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
OPENING = """
from types import SimpleNamespace
import pandas as pd
from sensaug.parameters import RegressionParameters
from sensaug.report.notebook import notebook_parameters
from sensaug.report.page import Page

given = notebook_parameters(RegressionParameters)
about = SimpleNamespace(findings=[], checksums=dict.fromkeys(given.train, "12ab"), credit="", simulated=False)
page = Page("tiny", "Tiny", "Does it work?", about, given.out, given)
"""
# Writes its summary itself, and so starts faster than a notebook with a Page.
BARE = """
import json, pathlib
assert train != "bad.csv", "no such luck"
summary = {"title": "Bare", "question": "?", "checksums": {train: ""}, "quality": f"{train} at {ratio}"}
pathlib.Path(out, "summary.json").write_text(json.dumps(summary))
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)


def tiny(*cells, kind="regression_study"):
    first = "# Parameters: a few\ntrain = 'a.csv'\ntargets = 'y'\ntune = True\nratio = 1.0\nworkers = 1"
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    metadata = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python"}}
    notebook = new_notebook(metadata=metadata | {"sensaug": {"parameters": kind}})
    notebook.cells = [new_code_cell(first, metadata={"tags": ["parameters"]}), *cells]
    nbformat.write(notebook, "tiny.ipynb")
    return "tiny.ipynb"


def saved(text, name="set"):
    Path(f"{name}.yaml").write_text(text)
    return f"{name}.yaml"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("repets: 3", "Did you mean 'repeats'?"),
        ("inputs: [*_velocity]", "Not valid YAML"),
        ("- a list", "`name: value`"),
        ("seed: 1\nratio: 2\nseed: 3", "`seed` is given twice, on lines 1 and 3"),
        ("units: {a: bar, 'a': kPa}", "`a` is given twice"),
        ("sweep: {ratio: [1, -1]}", "`ratio`: should be greater than 0"),
        (f"sweep: {{seed: {list(range(101))}}}", "the limit is 100"),
    ],
)
def test_a_bad_parameter_file_gives_one_line(text, message, capsys):
    assert main(["report", tiny(), saved(text, "bad")]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("bad.yaml: ") and message in line and not Path("reports").exists()


@pytest.mark.parametrize("name", ["010", "NO", "on", "TRUE", "1:30", "2024-03-01", "1.10", "12E3", "0x1F", "1_0", "+7"])
def test_a_name_in_yaml_stays_as_it_is_written(name):
    text = f"train: a.csv\ntest: {name}\ntargets:\n- {name}\npart:\n  {name}: {name}"
    found = checked(RegressionParameters, read_parameters(Path(saved(text))))
    assert (found.test, found.targets, found.part) == ([name], [name], {name: [name]})
    [one] = parameter_sets(Path(tiny()), None, {"targets": f"[{name}, b]"})
    assert one.values["targets"] == [name, "b"]


def test_numbers_and_switches_follow_their_declared_type():
    text = "tune: no\nexport: True\nmin_gain: 1e-3\nseed: 010\nmodels: [{class: a.B, settings: {c: 1e-3, d: 0.10}}]"
    found = checked(RegressionParameters, read_parameters(Path(saved(text))))
    assert (found.tune, found.export, found.min_gain, found.seed) == (False, True, 0.001, 10)
    assert found.models[0]["settings"] == {"c": 0.001, "d": 0.1}
    with pytest.raises(InputError, match="'1:30' is not a length of time"):
        checked(FailureParameters, read_parameters(Path(saved("ignore_after: 1:30"))))


def test_a_notebook_without_a_declaration_gets_numbers_and_switches_too():
    [one] = parameter_sets(Path(tiny(kind=None)), Path(saved("tune: no\nrate: 1e-3\ntargets: NO")), {"ratio": "2.5"})
    assert one.values == {"tune": False, "rate": 0.001, "targets": "NO", "ratio": 2.5}


def test_a_misspelt_notebook(capsys):
    assert main(["report", "regresion_study"]) == 1
    assert "Did you mean 'regression_study'?" in capsys.readouterr().err


def test_checking_parameters_loads_no_heavy_library():
    code = "import sys, sensaug.report.batch; print({'torch', 'sklearn', 'matplotlib', 'papermill'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_whatever_a_user_adds_is_in_the_page(check_page):
    notebook = tiny(
        OPENING,
        new_markdown_cell("## Steps"),
        "from sensaug.report import plots\ntable = pd.DataFrame({'x': [1, 2], 'y': [3, 40]})\n"
        "page.figure('drawn', plots.lines(table), table, 'Ours.', 'A line.') + page.table('t', table, 'Second.')",
        "table.plot(logy=True, title='$x^2$')",
        "%config InlineBackend.figure_formats = ['svg']\ntable.plot.bar();",
        "import sys\nprint('printed', given.seed)\nprint('noise', file=sys.stderr)\n{'plain': 1}",
        "table.assign(**{'wide ' * 9 + str(n): n for n in range(9)})",
        "table.style.set_uuid('s').highlight_max(color='rgb(1, 2, 3)')",
        "from IPython.display import HTML, Markdown\ndisplay(Markdown('*marked*'), HTML('<script>alert(1)</script>'))",
        new_code_cell("page.answer('helps', 'Yes.') + page.table('u', table, 'First.')", metadata={"tags": ["answer"]}),
        "display(page.settings())\npage.save({'quality': 'quite good', 'over_boosting': '+9%'})",
    )
    assert main(["report", notebook, "-p", "seed", "7"]) == 0
    page = check_page("reports/tiny/custom/report.html")
    text = page.inner_text("body")
    assert text.startswith("Tiny") and text.index("First.") < text.index("Contents") < text.index("Second.")
    assert "printed 7" in text and "{'plain': 1}" in text and "noise" not in text and "Axes" not in text
    assert page.inner_text("em") == "marked" and page.locator("table.dataframe").count() == 1
    assert page.evaluate("getComputedStyle(T_s_row1_col0).backgroundColor") == "rgb(1, 2, 3)"
    assert page.evaluate("[...document.images].map(image => image.src.slice(11, 14))") == ["png", "png", "svg"]
    assert pd.read_csv("reports/tiny/custom/figure_data/drawn.csv")["y"].tolist() == [3, 40]
    assert check_page("reports/index.html").locator("td").all_inner_texts()[1:] == [
        "quite good",
        "+9%",
        "helps",
        "real",
    ]

    umask = os.umask(0)
    os.umask(umask)
    for path in Path("reports").rglob("*"):
        assert path.stat().st_mode & 0o777 == (0o777 if path.is_dir() else 0o666) & ~umask


def test_a_failed_run_leaves_the_last_report_whole_and_stops_no_other(capfd, monkeypatch):
    # A "python3" kernel of another interpreter must not be used.
    Path("jupyter/kernels/python3").mkdir(parents=True)
    Path("jupyter/kernels/python3/kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "x", "language": "python"})
    )
    monkeypatch.setenv("JUPYTER_PATH", "jupyter")
    folder = Path("{odd} folder/tiny")
    (folder / "one").mkdir(parents=True)
    (folder / "one/report.html").write_text("the last report")
    write_summary(folder / "one", {"title": "One", "question": "?"})
    before = contents(folder / "one")
    files = [saved("train: bad.csv", "one"), saved("sweep: {ratio: [0.5, 2]}", "two")]
    assert main(["report", tiny(BARE), *files, "--out", "{odd} folder"]) == 1
    said = capfd.readouterr().err
    assert "no such luck" in said and "Traceback" not in said
    assert contents(folder / "one") == before
    assert nbformat.read(folder / "one.failed.ipynb", 4).metadata.papermill.exception
    assert pd.read_csv(folder / "two/tables/sweep.csv").iloc[:, 2].tolist() == ["a.csv at 0.5", "a.csv at 2"]
    assert (folder.parent / "index.html").read_text().count("report.html") == 4
    assert not list(folder.glob(".*"))


def test_absent_data_is_skipped_with_a_clear_line(capfd):
    Path("params/tiny").mkdir(parents=True)
    saved("tune: true", "params/tiny/a")
    saved("tune: false", "params/tiny/b")
    assert main(["report", tiny("class MissingData(Exception): ...\nif tune: raise MissingData('Fetch it.')")]) == 0
    assert "Skipped tiny/a: Fetch it." in capfd.readouterr().err
    assert "tiny/b/report.html" in Path("reports/index.html").read_text()


def test_a_second_study_on_other_data_loses_nothing():
    assert main(["report", tiny(BARE), "-p", "train", "a.csv"]) == 0
    first, before = Path("reports/tiny/custom"), contents("reports/tiny/custom")
    assert main(["report", "tiny.ipynb", "-p", "train", "b.csv"]) == 0
    assert contents(first) == before and "b.csv" in Path("reports/tiny/custom-2/summary.json").read_text()
    assert folder_for({"checksums": {"b.csv": ""}}, first).name == "custom-2"
    assert folder_for({"checksums": {"a.csv": ""}, "parameters": {"targets": ["z"]}}, first).name == "custom-3"


def test_a_format_1_run_is_in_the_index_and_can_be_replaced():
    folder = Path("reports/regression_study/old")
    (folder / "tables").mkdir(parents=True)
    summary = {"format": 1, "title": "Old", "question": "?", "verdict": "unclear", "key_figure": "Lowers it by 3%"}
    (folder / "summary.json").write_text(json.dumps(summary | {"files": ["tables/old.csv"]}))
    for name in ("report.html", "tables/old.csv", "tables/mine.csv"):
        (folder / name).write_text(name)
    assert "Lowers it by 3%" in write_index(Path("reports")).read_text()
    with replacing(folder, RUN_FILES) as new:
        write_summary(new, {"question": "?"})
    assert sorted(path.name for path in contents(folder)) == ["mine.csv", "report.html", "summary.json"]


def test_the_index_does_not_call_partly_simulated_data_real():
    (folder := Path("reports/across_machines/mixed")).mkdir(parents=True)
    (folder / "report.html").touch()
    write_summary(folder, {"title": "Mixed", "question": "?", "simulated": False, "simulated_tasks": ["engines"]})
    assert "partly simulated" in write_index(Path("reports")).read_text()


def test_a_run_never_replaces_a_users_own_folders():
    Path("project/models").mkdir(parents=True)
    with pytest.raises(InputError, match="would be lost"), replacing(Path("project"), RUN_FILES):
        pass


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_no_folder(stop):
    cell = """
import functools, pathlib, time
from sensaug.selection.jobs import run_jobs, running
running(2)
run_jobs([functools.partial(lambda: (pathlib.Path("started").touch(), time.sleep(600)))] * 2)
"""
    words = [Path(sys.executable).with_name("sensaug"), "report", tiny(cell)]
    command, deadline = psutil.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=HEED), time.monotonic() + 120
    try:
        while not Path("started").exists():
            assert time.monotonic() < deadline
            time.sleep(0.1)
        with unfinished(Path("reports/tiny")):  # another run, which must leave the first one's folder alone
            assert len(list(Path("reports/tiny").glob(".unfinished-*/new"))) == 2
    finally:
        family = command.children(recursive=True)
        command.send_signal(stop)
    said = command.communicate(timeout=60)[1]
    while any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    if stop == signal.SIGKILL:
        main(["report", "tiny.ipynb", saved("misspelt: 1")])
    else:
        assert command.returncode == 130 and "Traceback" not in said
    assert not list(Path("reports").rglob(".unfinished*")) and not list(Path("reports").rglob("report.html"))


def test_init_overwrites_nothing():
    mine = Path("work/params/failure_study/simulated.yaml")
    mine.parent.mkdir(parents=True)
    mine.write_text("seed: 7")
    assert main(["init", "work"]) == 0
    assert mine.read_text() == "seed: 7"
    assert len(list(Path("work/notebooks").iterdir())) == len(list(shipped("notebooks").glob("*.ipynb")))


class Echo:
    """Stands in for a saved model, and predicts the arguments that it was called with."""

    def predict(self, data, **settings):
        warnings.warn("2 rows have an unknown grade.", DataWarning, stacklevel=1)
        return pd.DataFrame([{"data": str(data), **settings}])


@pytest.fixture
def run_folder(monkeypatch):
    monkeypatch.setattr("sensaug.cli.load_model", lambda folder, trust: Echo())
    for name in ("g/a.csv", "g/b[1].csv", "log.csv", "run/tables/results.csv", "run/models/trees.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)
    Path("link.csv").symlink_to("g/a.csv")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("g/a.csv --out g/../g/a.csv", "would be lost"),
        ("g/*.csv --out g/a.csv", "would be lost"),
        ("g/a.csv g/b[1].csv --out g/b[1].csv", "would be lost"),
        ("**/a.csv --out link.csv", "would be lost"),
        ("g/a.csv -p events log.csv --out log.csv", "would be lost"),
        ("g/a.csv --out run/tables/results.csv", "belongs to the run"),
        ("g/a.csv --out run/models/trees.txt", "belongs to the run"),
        ("g/a.csv --out x.xlsx", "cannot write .xlsx"),
        ("g/a.csv --episodes", "failure study"),
    ],
)
def test_predict_refuses(words, message, run_folder, capsys):
    before = contents(".")
    assert main(["predict", "run", *words.split()]) == 1
    assert message in capsys.readouterr().err and contents(".") == before


@pytest.mark.parametrize(("out", "read"), [("run/new.csv", pd.read_csv), ("to/new.parquet", pd.read_parquet)])
def test_predict_writes_the_named_format_and_says_what_it_noticed(out, read, run_folder, capsys):
    for _ in range(2):
        assert main(["predict", "run", "g/a.csv", "log.csv", "--intervals", "-p", "decimal", ",", "--out", out]) == 0
    [row] = read(out).to_dict("records")
    assert row == {"row": 0, "data": "['g/a.csv', 'log.csv']", "plain": False, "intervals": True, "decimal": ","}
    assert capsys.readouterr() == ("", "sensaug: 2 rows have an unknown grade.\n" * 2)


def test_predict_lists_episodes(run_folder, monkeypatch, capsys):
    monkeypatch.setattr(
        Echo, "episodes", lambda _, data, plain, threshold: pd.DataFrame({data: [threshold]}), raising=False
    )
    assert main(["predict", "run", "g/a.csv", "--episodes", "--threshold", "0.3"]) == 0
    assert capsys.readouterr().out == "g/a.csv\n0.3\n"
    assert main(["predict", "run", "g/a.csv", "--intervals"]) == 1 and "regression study" in capsys.readouterr().err
