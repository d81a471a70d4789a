"""Each augmentation against its nearest tsaug method, on ten channels and a target."""

import timeit
from functools import partial

import numpy as np
import pandas as pd
import tsaug

import sensaug

PAIRS = {
    "MagnitudeWarp": (sensaug.MagnitudeWarp(), tsaug.Drift(n_drift_points=4, kind="multiplicative")),
    "Noise": (sensaug.Noise(), tsaug.AddNoise()),
    "RandomDeletion": (sensaug.RandomDeletion(), tsaug.Dropout(p=0.1)),
    "TimeWarp": (sensaug.TimeWarp(), tsaug.TimeWarp(n_speed_change=4)),
    "WindowWarp": (sensaug.WindowWarp(), tsaug.TimeWarp(n_speed_change=2)),
    "ChannelGain": (sensaug.ChannelGain(segment=None), tsaug.Drift(n_drift_points=4, kind="multiplicative")),
}


def measure() -> pd.DataFrame:
    rows = []
    for values in (10_000, 10_000_000):
        X = np.random.default_rng(0).normal(size=(values // 10, 10)).cumsum(axis=0)
        y = X[:, :1] + 1
        for name, (ours, theirs) in PAIRS.items():
            calls = (partial(ours.augment, X, y), partial(theirs.augment, X[None], y[None]))
            seconds = [min(timeit.repeat(call, number=1, repeat=50 if values < 1e6 else 3)) for call in calls]
            rows.append({"method": name, "values": values, "times faster": seconds[1] / seconds[0]})
    return pd.DataFrame(rows).pivot(index="method", columns="values", values="times faster")


if __name__ == "__main__":
    print(measure().round(1))
