import json

import pytest

from sensaug import InputError, regression_study
from sensaug.data.simulated import simulated_line, simulated_mill
from sensaug.report.parameter_files import read_parameters
from sensaug.report.parameter_sets import shipped
from sensaug.selection.jobs import running
from sensaug.tasks import find_tasks


def write_task(folder, text, **tables):
    folder.mkdir(parents=True)
    (folder / "task.yaml").write_text(text)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks") / "site [1]"
    mill = "{train: 'tr*.csv', test: [test.csv], targets: current_x, exclude: current_z, learners: ridge, tune: false, "
    for seed in (1, 2):
        train, test = (next(iter(simulated_mill(seed)[role].values())) for role in ("train", "test"))
        write_task(folder / f"mills/mill {seed}", mill + "methods: [noise, mixup]}", train=train, test=test)
    [line] = simulated_line(rows=1500, failures=60)["data"].values()
    text = "{data: line.csv, label: failure, learners: logistic, methods: smote, tune: false}"
    write_task(folder / "line", text, line=line)
    return folder


def test_the_report_has_each_tasks_own_result_and_fits_nothing_twice(folder, run_cells):
    run = run_cells("across_machines", tasks=[str(folder)])
    summary = json.loads((run.page.folder / "summary.json").read_bytes())
    assert list(summary["tasks"]) == ["line", "mill 1", "mill 2"]
    study = regression_study(**find_tasks([folder])["mill 2"], workers=1)
    assert summary["tasks"]["mill 2"]["gain"] == pytest.approx(study.summary["plain"]["over_boosting"]["gain"])
    with running(1) as jobs:
        run.method_gains(study)
    assert jobs.computed == 0
    assert sorted(run.page.tables["methods_regression"]["Method"]) == ["C-Mixup", "Noise"]
    # The mills' currents are nearly linear in their inputs, so ridge beats boosting.
    ranks = run.page.tables["step_ranks"].set_index("Name")["Mean rank"]
    assert ranks["Blending"] < ranks["Plain boosting"]


def test_only_the_paths_in_a_task_file_are_resolved(tmp_path):
    write_task(tmp_path / "pumps", "{data: log.csv, test: [pump 3], asset: pump, label: broken}")
    (tmp_path / "pumps/log.csv").touch()
    (tmp_path / "pumps/own.yaml").write_text("{data: log.csv, label: broken}")
    tasks = find_tasks([tmp_path, tmp_path / "pumps/own.yaml"])
    assert (tasks["pumps"]["data"], tasks["pumps"]["test"]) == (str(tmp_path / "pumps/log.csv"), ["pump 3"])
    assert tasks["own"]["data"] == "log.csv"


def test_tasks_of_one_name_are_told_apart(tmp_path):
    for site in ("north", "south"):
        write_task(tmp_path / site / "pump", "{data: log.csv, label: broken}")
    assert list(find_tasks([tmp_path, tmp_path / "north"])) == ["north/pump", "south/pump"]


@pytest.mark.parametrize(
    ("text", "said"),
    [(None, "neither a parameter file"), ("title: x", "A task has"), ("{data: a, lable: b}", "task.yaml: .*'label'")],
)
def test_a_bad_task_is_refused_before_any_runs(text, said, tmp_path):
    if text:
        write_task(tmp_path / "task", text)
    with pytest.raises(InputError, match=said):
        find_tasks([tmp_path])


def test_the_shipped_tasks_are_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    places = read_parameters(shipped("params") / "across_machines/named-data.yaml")["tasks"]
    assert len(find_tasks(places)) == len(places)
