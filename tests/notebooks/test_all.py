"""What holds for every notebook and parameter set."""

import json
from pathlib import Path

import pytest

from sensaug.report.parameter_sets import NOTEBOOKS, cell_defaults, parameter_sets, shipped
from sensaug.report.reference import reference

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_is_clean_and_shows_the_declared_defaults(name):
    notebook = json.loads((shipped("notebooks") / f"{name}.ipynb").read_bytes())
    assert not any(cell.get("outputs") for cell in notebook["cells"])
    shown = cell_defaults(notebook)
    assert 0 < len(shown) <= 14 and shown == {key: NOTEBOOKS[name].model_fields[key].default for key in shown}


@pytest.mark.parametrize(
    "file",
    [one for one in sorted(shipped("params").rglob("*.yaml")) if one.parent.name != "tasks"],
    ids=lambda file: file.stem,
)
def test_shipped_parameter_sets_are_valid(file):
    notebook = shipped("notebooks") / f"{file.relative_to(shipped('params')).parts[0]}.ipynb"
    assert [one.name for one in parameter_sets(notebook, file, {})] == [file.stem]


def test_the_reference_page_is_current():
    assert (ROOT / "docs/parameters.md").read_text(encoding="utf-8") == reference()
