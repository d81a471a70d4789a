import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sensaug.features.encode import Encode
from sensaug.features.window import Window
from sensaug.saved.format_1_predictors import regressor_from

FIXTURES = Path(__file__).parents[1] / "format_1"


@pytest.mark.parametrize("name", ["network_complex", "lstm", "forest_complex"])
def test_a_converted_predictor_gives_what_format_1_gave(name):
    folder = FIXTURES / f"regression_{name}"
    saved = json.loads((folder / "models/model.json").read_text())
    encode = Encode()
    encode.medians_, encode.levels_ = saved["encoder"]["medians"], saved["encoder"]["levels"]
    X = Window(saved["window"]).transform(encode.transform(pd.read_csv(FIXTURES / "cut.csv"))).to_numpy()
    [file] = saved["recommended"]["current_x"]["predictors"]
    expected = pd.read_csv(folder / "predicted.csv")["current_x"]
    np.testing.assert_allclose(regressor_from(folder / "models" / file).predict(X), expected, atol=1e-4)
