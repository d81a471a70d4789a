"""Simulated inputs of any size, and the time and peak memory of a study of them, workers included. Linux only."""

import os
import sys
import tempfile
import time

import numpy as np
import pandas as pd
import psutil

import sensaug
from sensaug.data.simulated import simulated_fleet, wandering


def plant(rows, channels=20, seed=7):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(wandering(rows, channels - 1, rng)).add_prefix("sensor_")
    table["load"] = np.tanh(table["sensor_0"] * table["sensor_1"]) + table["sensor_2"].abs() + rng.normal(0, 0.3, rows)
    return table


def fleet(assets):
    return simulated_fleet(seed=7, machines=assets, rows=600)


STUDIES = {
    "rows": lambda rows: sensaug.regression_study(train=plant(rows), targets="load"),
    "assets": lambda assets: sensaug.failure_study(**fleet(assets)),
}


def measure(what, count):
    """Seconds and gigabytes. Memory that processes share counts once."""
    with tempfile.TemporaryDirectory() as cache:
        start, peak = time.monotonic(), 0
        process = psutil.Popen([sys.executable, __file__, what, str(count)], env=os.environ | {"SENSAUG_CACHE": cache})
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_full_info().pss for one in family))
            except psutil.Error:  # one of them has just ended
                continue
            time.sleep(0.2)
        if process.returncode:
            raise RuntimeError(f"The study of {count} {what} failed.")
        return time.monotonic() - start, peak / 1e9


if __name__ == "__main__":
    STUDIES[sys.argv[1]](int(sys.argv[2]))
