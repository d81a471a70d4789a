"""Telling the user early how long a study will take."""

import sys
from typing import Any

from sensaug.selection.jobs import current

LONG_SECONDS = 60
# In fits of the plain models over all folds. An arm has more rows, and the test and the refit have all of them.
ARM_COST, TEST_COST = 1.5, 2


def forecast(settings: Any, share_in_search: float) -> None:
    """Call it once the plain models are scored. Only `share_in_search` of those go on to the search."""
    run = current()
    if run.has_forecast:
        return
    run.has_forecast = True
    rounds = settings.blocks if settings.test_blocks == "each" else 1
    methods = 3 if settings.methods is None else len(settings.methods)
    arms = methods and methods + 2 + settings.tune
    one_round = 1 + share_in_search * ARM_COST * arms + TEST_COST * len(settings.seeds) ** 0.5
    if (seconds := run.fitting_seconds * (rounds * one_round - 1)) >= LONG_SECONDS:
        low, high = max(1, round(seconds / 180)), round(seconds / 40)
        print(f"This study will take about {low} to {high} more minutes.", file=sys.stderr)
