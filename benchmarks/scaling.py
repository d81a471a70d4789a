"""Time and peak memory of a regression study, workers included, on 20 simulated channels. Linux only."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd
import psutil

import sensaug
from sensaug.data.simulated import wandering


def study(rows: int) -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(wandering(rows, 19, rng)).add_prefix("sensor_")
    table["load"] = np.tanh(table["sensor_0"] * table["sensor_1"]) + table["sensor_2"].abs() + rng.normal(0, 0.3, rows)
    sensaug.regression_study(train=table, targets="load")


def measure(rows: int) -> tuple[float, float]:
    """Seconds and gigabytes. Memory that processes share counts once."""
    with tempfile.TemporaryDirectory() as cache:
        start, peak = time.monotonic(), 0
        process = psutil.Popen([sys.executable, __file__, str(rows)], env=os.environ | {"SENSAUG_CACHE": cache})
        while process.poll() is None:
            try:
                peak = max(
                    peak, sum(one.memory_full_info().pss for one in [process, *process.children(recursive=True)])
                )
            except psutil.Error:  # one of them has just ended
                continue
            time.sleep(0.2)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, "the study")
        return time.monotonic() - start, peak / 1e9


if __name__ == "__main__":
    study(int(sys.argv[1]))
