import pytest

from sensaug.report.words import interval


@pytest.mark.parametrize(
    ("low", "high", "shown"),
    [(-0.0034, 0.122, "-0.3% to +12%"), (-0.2, 0.004, "-20% to +0.4%"), (0.0, 0.0, "0% to 0%")],
)
def test_an_interval_shows_on_which_side_of_zero_it_ends(low, high, shown):
    assert interval(low, high, 0.05) == shown
