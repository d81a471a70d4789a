"""Which sensors a model's predictions rest on."""

from typing import Any

import numpy as np
import pandas as pd

from sensaug.features.names import sensor_of
from sensaug.models.blend import log_odds
from sensaug.models.ensemble import Ensemble

MOST_SENSORS = 30
MOST_ROWS = 5000


class Influence:
    """Learns each feature's usual value. Of very many sensors, it keeps the 30 that follow the targets most closely.

    `names` maps the inputs' own names to those in the features.
    """

    def __init__(self, table: pd.DataFrame, y: pd.DataFrame, names: dict[Any, str]) -> None:
        known = np.flatnonzero(y.notna().all(axis=1))
        # Failures are rare, so the sample takes them first.
        failed = (y.iloc[known, 0] == 1).to_numpy() & y.iloc[known, 0].isin([0, 1]).all()
        draw = np.random.default_rng(0).random(len(known))
        usual, telling = (known[np.argsort(order)[:MOST_ROWS]] for order in (draw, draw * np.where(failed, 0.05, 1)))
        self.usual = np.median(table.iloc[usual], axis=0)
        scores = [(one - one.mean()) / (one.std() + 1e-30) for one in (table.iloc[telling], y.iloc[telling])]
        closeness = pd.Series(np.abs(scores[0].to_numpy().T @ scores[1].to_numpy()).max(axis=1), table.columns)
        leading = closeness.groupby(sensor_of, sort=False).max().drop("", errors="ignore").nlargest(MOST_SENSORS).index
        own = {plain: str(name) for name, plain in names.items()}
        self.sensors = {own.get(sensor, sensor): sensor for sensor in leading}
        self.targets = list(y)

    def of(self, ensemble: Ensemble, table: pd.DataFrame) -> pd.DataFrame:
        """How much higher each row's prediction is than with one sensor at its usual value, per target and sensor.

        For a detector that is in log-odds.
        """
        sensors, values, changed = table.columns.map(sensor_of), table.to_numpy(), {}
        for name, sensor in {None: None, **self.sensors}.items():
            rows = pd.DataFrame(np.where(sensors == sensor, self.usual, values), columns=table.columns)
            predicted = ensemble.raw(rows).mean(axis=0)
            changed[name] = log_odds(predicted) if ensemble.alarm else predicted
        as_is = changed.pop(None)
        pushes = {name: pd.DataFrame(as_is - one, columns=self.targets) for name, one in changed.items()}
        return pd.concat(pushes, axis=1).swaplevel(axis=1)
