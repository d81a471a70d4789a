import re

import pytest

from sensaug.parameters import FailureParameters
from sensaug.selection.forecast import forecast
from sensaug.selection.jobs import running


@pytest.fixture
def minutes_said(capsys):
    def said(seconds_so_far, **parameters):
        with running(1) as run:
            run.fitting_seconds = seconds_so_far
            for _ in range(2):
                forecast(FailureParameters(**parameters), 0.5)
        return [(int(low), int(high)) for low, high in re.findall(r"(\d+) to (\d+) more", capsys.readouterr().err)]

    return said


def test_only_a_long_study_says_how_long_it_will_take_and_only_once(minutes_said):
    assert minutes_said(1) == []
    [(low, high)] = minutes_said(60)
    assert 1 <= low < high


def test_the_forecast_follows_the_work_that_is_left(minutes_said):
    quick, usual, every_block = (
        minutes_said(60, **given)[0] for given in [{"methods": []}, {}, {"test_blocks": "each"}]
    )
    assert quick[1] < usual[1] < every_block[0]
