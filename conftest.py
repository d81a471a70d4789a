import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SENSAUG_DATA")
    if not folder or not Path(folder, "paper-mill").is_dir():
        pytest.skip("needs the real data sets: point SENSAUG_DATA at them")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENSAUG_CACHE", str(tmp_path_factory.mktemp("cache")))
        if folder := os.environ.get("SENSAUG_DATA"):
            patch.setenv("SENSAUG_DATA", str(Path(folder).resolve()))
        yield
