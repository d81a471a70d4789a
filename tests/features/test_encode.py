import numpy as np
import pandas as pd
import pytest

from sensaug.features.encode import Encode
from sensaug.messages import InputError

TRAIN = pd.DataFrame({"force": [1.0, 2.0, 9.0], "tool": ["mill", "drill", "mill"]})


def test_an_empty_cell_takes_the_last_value_of_its_own_run_or_the_training_median():
    new = pd.DataFrame(
        {"force": [5, np.inf, np.nan, 7], "tool": ["mill", None, None, "drill"]}, pd.Index([0, 0, 1, 1], name="run")
    )
    assert Encode().fit(TRAIN).transform(new).to_dict("list") == {
        "force": [5, 5, 2, 7],
        "tool=drill": [0, 0, 0, 1],
        "tool=mill": [1, 1, 0, 0],
    }


def test_an_unknown_level_switches_nothing_on():
    assert not Encode().fit(TRAIN).transform(TRAIN.assign(tool="saw")).filter(like="tool").any(axis=None)


def test_names_stay_distinct_without_their_reserved_signs():
    assert list(Encode().fit_transform(pd.DataFrame({"a@b": [1], "a=b": [2]}))) == ["a_b", "a_b_"]


def test_text_in_a_numeric_column_is_a_clear_error():
    with pytest.raises(InputError, match="'force' held numbers"):
        Encode().fit(TRAIN).transform(TRAIN.assign(force="high"))
