"""What the first release stored: tests/format_1 was written by it, on simulated data."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sensaug import load_model, save_model
from sensaug.report.folders import read_summary

FIXTURES = Path(__file__).parents[1] / "format_1"
RUNS = sorted(path.parent for path in FIXTURES.glob("*/summary.json"))
pytestmark = pytest.mark.filterwarnings("ignore::sensaug.DataWarning")


def new_data(run):
    return FIXTURES / ("cut.csv" if run.name.startswith("regression") else "line.csv")


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_a_model_predicts_what_it_did_also_after_saving_it_anew(run, tmp_path):
    expected = pd.read_csv(run / "predicted.csv", index_col=0)
    # The newest rows lack the window's later steps, and are now left empty.
    late = json.loads((run / "models/model.json").read_text()).get("window", [0, 0])[1]
    save_model(load_model(run), tmp_path)
    for model in (load_model(run), load_model(tmp_path)):
        found = pd.concat(
            [model.predict(new_data(run)), model.predict(new_data(run), plain=True).add_prefix("plain_")], axis=1
        )
        assert list(found) == list(expected) and found.index.astype(str).equals(expected.index.astype(str))
        kept = len(found) - late
        np.testing.assert_allclose(found[:kept].astype(float), expected[:kept].astype(float), rtol=1e-4, atol=1e-5)
        assert found[kept:].isna().all(axis=None)


@pytest.mark.parametrize(
    ("run", "added"),
    [
        ("regression_ridge", {"mirror+noise": 0.75, "time_warp": 0.25}),
        ("failure_logistic", {"imsda_windows": 0.5, "smote": 0.3, "imsda": 0.2}),
    ],
)
def test_a_recipe_still_applies(run, added):
    rows = load_model(FIXTURES / run).augment(new_data(FIXTURES / run))
    counts = rows["origin_method"].value_counts()
    real = counts.pop("real") if "failure" not in rows else rows["failure"][rows["origin_method"] == "real"].sum()
    counts = counts.drop("real", errors="ignore")
    assert counts.sum() == (5 if "failure" in rows else 3) * real > 0
    assert (counts / counts.sum()).to_dict() == pytest.approx(added, abs=0.03)


def test_every_kind_has_a_fixture_whose_summary_opens():
    assert len(RUNS) == 12 and all(read_summary(run)["format"] == 1 for run in RUNS)
