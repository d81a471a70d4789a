import json
import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


def follow(page, shell):
    names, text = {}, (ROOT / "docs" / page).read_text(encoding="utf-8")
    parameter_files = iter(re.findall(r"Save this as `(.*?)`", text))
    for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", text):
        if language == "python":
            exec(block, names)
        elif language == "yaml":
            Path(next(parameter_files)).write_text(block)
        else:
            for line in block.splitlines():
                shell(line)
    return names


def test_regression(shell):
    names = follow("walk-through-regression.md", shell)
    run = Path("reports/regression_study/mill")
    measured, predicted = pd.read_csv("cuts/simulated_flange_1.csv"), pd.read_csv("predicted.csv")
    assert list(predicted) == ["time", "current_x", "current_z"]
    assert predicted["current_x"].corr(measured["current_x"]) > 0.9
    assert predicted["current_x"].to_numpy() == pytest.approx(
        names["predicted"]["current_x"].to_numpy(), rel=1e-5, nan_ok=True
    )
    assert "origin_row" in pd.read_csv(run / "exports/training_set_2.csv")
    # Plain papermill gives the same tables as the command, and nbconvert the same page.
    for table in (run / "tables").iterdir():
        assert table.read_text() == Path("runs/regression_study/tables", table.name).read_text()
    pages = [
        path.read_text(encoding="utf-8").split("Settings and versions</h2>")[0]
        for path in (run / "report.html", Path("mill.html"))
    ]
    assert pages[0] == pages[1]


def test_failures(shell):
    follow("walk-through-failures.md", shell)
    summary = json.loads(Path("reports/failure_study/line/summary.json").read_text())
    assert summary["metric"] == "average_precision" and summary["results"][0]["baseline"] > 0.3
    predicted = pd.read_csv("predicted.csv")
    assert predicted["alarm"].equals(predicted["chance"] >= summary["delivered"]["threshold"])
    assert predicted["time"][predicted["alarm"]].isin(pd.read_csv("stops.csv")["time"]).mean() > 0.4
    assert set(pd.read_csv("reports/failure_study/fleet/tables/per_type.csv")["Type"]) == {"bearing", "seal"}
    assert set(pd.read_csv("episodes.csv")["asset"]) == set(pd.read_csv("maintenance.csv")["machine"])


def test_the_objects_work_in_a_users_own_pipeline(shell):
    names = follow("pipelines.md", shell)
    assert names["search"].best_score_ > 0.8 and names["loss"] < 0.5


def test_the_readmes_plain_commands(shell):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    [papermill], [nbconvert] = (re.findall(rf"(?m)^{start} .*", readme) for start in ("papermill", "jupyter nbconvert"))
    shell("sensaug init .")
    assert "Did you mean 'repeats'" in shell(f"{papermill} -p repets 1", status=1).stderr
    shell(f"{papermill} -p tune false -p learners logistic -p methods smote -p workers 1")
    shell(nbconvert)
    assert "Failures on a simulated line" in Path("line.html").read_text(encoding="utf-8")
