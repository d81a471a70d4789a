import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sensaug import InputError
from sensaug.augment.methods import METHODS


@pytest.fixture(scope="module")
def gallery(run_cells):
    return run_cells("augmentation_gallery")


@pytest.fixture
def recording(tmp_path):
    table = pd.DataFrame({"force": np.sin(np.arange(300) / 7), "speed": np.cos(np.arange(300) / 3)})
    table.to_csv(tmp_path / "cut.csv", index=False)
    return str(tmp_path / "cut.csv")


def test_every_method_is_shown_changing_the_signal(gallery):
    folder = Path(gallery.out)
    drawn = pd.concat(pd.read_csv(folder / f"figure_data/{kind}_methods.csv") for kind in ("paper", "machine"))
    curves = drawn.groupby(["method", "kind"])["current_x (A)"].agg(list)
    for method in METHODS.values():
        assert curves[method.label, "Real"] != curves[method.label, "Synthetic"]
    assert json.loads((folder / "summary.json").read_text())["simulated"]


def test_each_slider_redraws_the_picture(gallery):
    pictures = {bytes(gallery.view.value)}
    for control, value in [(gallery.choice, METHODS["time_warp"]), (gallery.strength, 0.6), (gallery.draw, 3)]:
        control.value = value
        pictures.add(bytes(gallery.view.value))
    assert len(pictures) == 4


def test_it_shows_an_excerpt_of_a_file(run_cells, recording):
    shown = run_cells("augmentation_gallery", "paper_methods", data=recording, channel="force", first_row=20, rows=50)
    np.testing.assert_allclose(shown.signal, np.sin(np.arange(20, 70) / 7), atol=1e-6)
    assert "Row" in shown.drawn and not shown.page.simulated


def test_an_excerpt_beyond_the_end_is_refused(run_cells, recording):
    with pytest.raises(InputError, match="300 rows, too few after `first_row`"):
        run_cells("augmentation_gallery", data=recording, channel="force", first_row=295)
