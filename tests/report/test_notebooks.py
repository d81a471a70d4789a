"""Every notebook runs at a small size. The two studies' run in test_walk_throughs.py."""

import json
from pathlib import Path

import pandas as pd
import pytest

from sensaug.report.gallery import GalleryReport
from sensaug.report.parameter_sets import NOTEBOOKS, cell_defaults, parameter_sets, shipped
from sensaug.report.reference import reference
from sensaug.study.gallery import gallery

ROOT = Path(__file__).parents[2]
SMALL_MILL = "-p models [forest_simple,network_simple] -p targets current_x -p repeats 2 -p steps 10 -p every 25"


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_is_clean_and_shows_the_declared_defaults(name):
    notebook = json.loads((shipped("notebooks") / f"{name}.ipynb").read_bytes())
    assert not any(cell.get("outputs") for cell in notebook["cells"])
    assert cell_defaults(notebook) == {key: field.default for key, field in NOTEBOOKS[name].model_fields.items()}


@pytest.mark.parametrize("file", sorted(shipped("params").rglob("*.yaml")), ids=lambda file: file.stem)
def test_shipped_parameter_sets_are_valid(file):
    notebook = shipped("notebooks") / f"{file.relative_to(shipped('params')).parts[0]}.ipynb"
    assert [one.name for one in parameter_sets(notebook, file, {})] == [file.stem]


def test_the_reference_page_is_current():
    assert (ROOT / "docs/parameters.md").read_text(encoding="utf-8") == reference()


def run(shell, name, options):
    shell(f"sensaug report {name} {options} -p workers 1")
    folder = sorted(Path("reports", name).iterdir())[0]
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == len(list(folder.glob("figure_data/*.csv"))) > 0
    assert page.count("<table") == len(list(folder.glob("tables/*.csv")))
    return folder, page


def test_the_gallery(shell):
    folder, page = run(shell, "augmentation_gallery", "")
    assert "Simulated data" in page and "sliders" not in page
    assert "OutputModel" not in (folder / "report.ipynb").read_text(encoding="utf-8")  # it can hang papermill


def test_each_slider_redraws_the_picture():
    *controls, view = GalleryReport(gallery()).sliders().children
    pictures = {view.value}
    for control, value in zip(controls, ["time_warp", 0.6, 3], strict=True):
        control.value = value
        pictures.add(view.value)
    assert len(pictures) == 4


@pytest.mark.parametrize(("part", "tune", "printed"), [("known", "false", 0.22), ("unseen", "true", 0.41)])
def test_a_milling_experiment(part, tune, printed, real_data, shell):
    file = shipped("params") / f"milling_{part}_part/cmx.yaml"
    folder, page = run(shell, f"milling_{part}_part", f"'{file}' {SMALL_MILL} -p tune {tune}")
    table = pd.read_csv(folder / "tables/paper_table_3.csv").set_index(["metric", "model", "arm"])
    assert table.loc[("mse", "forest_simple", "original"), "printed_mean"] == printed
    assert "This run has 2 repeats; the paper has 10." in page and "KIT" in page


def test_the_milling_summary(real_data, shell):
    folder, _ = run(shell, "milling_summary", f"{SMALL_MILL} -p tune false")
    tests = pd.read_csv(folder / "tables/friedman.csv").set_index(["Part", "Errors"])
    assert tests.loc[("unseen", "Printed Table 3"), "Statistic"] == pytest.approx(10.7647)


def test_the_paper_mill_case_study(real_data, shell):
    _, page = run(shell, "paper_mill_breaks", "-p grades 112")
    assert "36 of 36 values equal the printed ones" in page and "verdict unclear" in page
