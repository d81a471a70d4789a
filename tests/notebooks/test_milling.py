import json

import numpy as np
import pandas as pd
import pytest

from sensaug import read_recordings
from sensaug.data.groups import has_role
from sensaug.milling import ORIGINAL, Experiment, as_in_print, study_parameters, weighted
from sensaug.parameters import MillingParameters
from sensaug.report.parameter_files import read_parameters
from sensaug.report.parameter_sets import shipped
from sensaug.selection.jobs import running
from sensaug.tasks import find_tasks

SMALL = {"models": ["forest_simple"], "targets": ["current_z"], "repeats": 2, "folds": 2, "every": 25, "tune": False}


def errors_of(by_arm):
    """Each arm's errors in two repeats, for targets a and b."""
    rows = [
        ("mse", "forest", target, arm, repeat, error)
        for arm, targets in by_arm.items()
        for target, repeats in zip("ab", targets, strict=True)
        for repeat, error in enumerate(repeats)
    ]
    return pd.DataFrame(rows, columns=["metric", "model", "target", "arm", "repeat", "error"])


def experiment_on(*, validated, test_seed=2):
    def cut(seed):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(300, 2)), columns=["u", "v"])
        return table.assign(a=table["u"] + rng.normal(0, 0.1, 300), b=100 + table["v"])

    data = read_recordings(cut(0), validation=cut(1) if validated else None, test=cut(test_seed), targets=["a", "b"])
    return Experiment(
        data[["u", "v"]], data[["a", "b"]], MillingParameters(models=["forest_simple"], repeats=1, folds=2)
    )


def test_each_target_gets_its_own_weights():
    errors = errors_of({ORIGINAL: [(9, 11), (1, 1)], "noise": [(7, 7), (2, 2)], "time_warp": [(9, 9), (1, 1)]})
    assert weighted(errors, "quadratic", "highest") == {
        ("forest", "a", "quadratic"): {"noise": 0.9, "time_warp": 0.1},
        ("forest", "a", "highest"): {"noise": 1.0},
        ("forest", "b", "quadratic"): {},
        ("forest", "b", "highest"): {},
    }


def test_the_spread_is_over_repeats_and_not_over_targets():
    [row] = as_in_print(errors_of({ORIGINAL: [(9, 11), (1, 3)]})).to_dict("records")
    assert (row["mean"], row["std"]) == pytest.approx((6, np.sqrt(2)))


def test_both_parts_share_their_fits_and_a_mixture_is_fitted_for_its_target_alone():
    known, unseen = experiment_on(validated=True), experiment_on(validated=False)
    with running(1):
        known.errors(known.singles())
    with running(1) as run:
        unseen.errors(unseen.singles(), "dev")
    assert run.reused >= 6 and run.computed <= 6  # at most the predictions are new
    key = "forest_simple", "b", "linear"
    with running(1) as run:
        predicted = unseen.predicted({key: {"noise": 0.5, "time_warp": 0.5}})[key]
    assert run.computed == 2
    assert np.corrcoef(predicted[0], unseen.y["b"][has_role(unseen.y, "test")])[0, 1] > 0.8


@pytest.mark.parametrize("validated", [True, False])
def test_the_test_data_does_not_steer_the_validation_errors(validated):
    experiments = [experiment_on(validated=validated, test_seed=seed) for seed in (2, 3)]
    with running(1):
        first, second = (one.validation_errors(one.singles(["noise"])) for one in experiments)
        assert first.equals(second)
        first, second = (one.errors(one.singles(["noise"])) for one in experiments)
        assert not first.equals(second)


def test_the_shipped_sets_share_their_fits():
    sets = [read_parameters(file) | {"machine": None} for file in shipped("params").glob("milling_*/*.yaml")]
    assert len(sets) == 5 and all(one == sets[0] for one in sets)
    settings = MillingParameters(**read_parameters(shipped("params") / "milling_summary/both-machines.yaml"))
    for machine in ("cmx", "i40"):
        [task] = find_tasks([f"across_machines/tasks/kit-milling-{machine}.yaml"]).values()
        defaults = {"seed": 0, "device": "auto", "workers": None, "scheduler": None}
        assert task | defaults == study_parameters("unseen", machine, settings)


def test_the_known_part(real_data, run_cells):
    folder = run_cells("milling_known_part", **SMALL | {"machine": "i40", "every": 100, "tune": True}).page.folder
    table = pd.read_csv(folder / "tables/paper_table_3.csv").set_index(["metric", "model", "arm"])
    assert table.loc[("mse", "forest_simple", ORIGINAL), "printed_mean"] == 0.36
    summary = json.loads((folder / "summary.json").read_bytes())
    assert {"format", "metric", "verdict", "recipe", "results", "quality", "over_boosting"} <= set(summary)
    assert "blend" in {row["model"] for row in summary["results"]}


def test_the_unseen_part_shows_the_late_positions_and_what_aligning_gives(real_data, run_cells):
    run = run_cells("milling_unseen_part", until="aligned_table", **SMALL | {"every": 6})
    assert run.align.lags_["z_acceleration"] == 4 and "z_force" not in run.align.lags_  # 23 steps of 6
    [row] = run.page.tables["aligned"].to_dict("records")
    assert row["Aligned, original"] < 0.8 * row["As logged, original"]
    table = run.page.tables["paper_table_2"].set_index(["metric", "arm"])
    assert table.loc[("mse", "noise"), "printed_mean"] == 2.06


def test_the_summary_repeats_the_papers_rank_test(real_data, run_cells):
    tables = run_cells("milling_summary", **SMALL).page.tables
    tests = tables["friedman"].set_index(["Part", "Errors"])
    assert tests.loc[("unseen", "Printed Table 3"), "Statistic"] == pytest.approx(10.7647, abs=1e-4)
    assert tables["nemenyi"].query("Errors == 'Printed Table 3' and Better == 'yes'")["Weighting"].tolist() == [
        "quadratic"
    ]
    assert tables["wins"].set_index(["Part", "Errors"]).loc["unseen", "Printed Table 3"].tolist() == [2, 13, 1]
