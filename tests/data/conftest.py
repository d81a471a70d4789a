import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def make_run():
    def make(seed=0, rows=40):
        random = np.random.default_rng(seed)
        return pd.DataFrame(
            {
                "time": np.arange(rows) / 2,
                "speed": random.uniform(1000, 2000, rows).round(2),
                "force": random.normal(size=rows).round(3),
                "current": random.random(rows).round(4),
            }
        )

    return make


@pytest.fixture
def line():
    return pd.DataFrame(
        {
            "time": pd.date_range("2024-03-12 22:00", periods=40, freq="10min"),
            "speed": np.arange(40.0),
            "y": np.isin(np.arange(40), [10, 25, 26]).astype(int),
        }
    )
