import json
import stat

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sensaug import DataWarning, InputError, load_model, regression_study, save_model
from sensaug.saved.trust import load_skops

X = np.random.default_rng(0).normal(size=(300, 2))
TABLE = pd.DataFrame(X, columns=["a", "b"]).assign(y=np.sin(X[:, 0]) + np.cos(2 * X[:, 1]))


def study(model):
    return regression_study(
        train=TABLE, targets="y", models=model, learners=[], methods=[], window=0, repeats=1, workers=1
    )


@pytest.fixture
def run(tmp_path):
    save_model(study("forest_simple").model, tmp_path)
    return tmp_path


def doubled(values):
    return 2 * values


def test_a_users_own_code_is_not_loaded_unasked(tmp_path):
    model = study(make_pipeline(FunctionTransformer(doubled), Ridge())).model
    save_model(model, tmp_path)
    with pytest.raises(InputError, match="doubled, which could run code"):
        load_model(tmp_path)


def test_a_damaged_or_newer_model_is_refused(run):
    (run / "models/model.skops").write_text("tree")
    with pytest.raises(InputError, match="damaged"):
        load_model(run)
    (run / "models/model.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="newer sensaug"):
        load_model(run)


def test_another_version_of_a_library_is_named(run):
    content = json.loads((run / "models/model.json").read_text())
    content["versions"]["lightgbm"] = "3.0.0"
    (run / "models/model.json").write_text(json.dumps(content))
    with pytest.warns(DataWarning, match=r"lightgbm 3\.0\.0 \(here "):
        load_model(run)


def test_files_get_the_usual_permissions(run):
    (run / "usual").touch()
    assert len({stat.S_IMODE(path.stat().st_mode) for path in [run / "usual", *run.glob("models/*")]}) == 1


def wrong_child(forest):
    state = forest.estimators_[0].tree_.__getstate__()
    state["nodes"]["left_child"][0] = 10**6
    forest.estimators_[0].tree_.__setstate__(state)


def wrong_feature(boosting):
    boosting._predictors[0][0].nodes["feature_idx"][0] = 99


def wrong_row(neighbours):
    neighbours._tree.get_arrays()[1][0] = 10**6


@pytest.mark.parametrize(
    ("model", "damage"),
    [
        (RandomForestRegressor(2), wrong_child),
        (HistGradientBoostingRegressor(max_iter=2), wrong_feature),
        (KNeighborsRegressor(), wrong_row),
    ],
)
def test_a_tree_loads_only_if_its_indices_stay_inside_it(model, damage, tmp_path):
    path = tmp_path / "model.skops"
    skops.io.dump({"within": [model.fit(X, TABLE["y"])]}, path)
    np.testing.assert_array_equal(load_skops(path, [])["within"][0].predict(X), model.predict(X))
    damage(model)
    skops.io.dump({"within": [model]}, path)
    with pytest.raises(InputError, match="outside its own arrays"):
        load_skops(path, [])
