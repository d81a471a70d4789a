"""How IMSDA's time grows with the failures, and how its two variants score on the paper-mill data.

SENSAUG_DATA=path/to/data python benchmarks/imsda.py
"""

import os
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from sensaug.augment.imsda import IMSDA, VARIANTS, SkippedGroupWarning
from sensaug.data.windows import Windows
from sensaug.models.base import TrainingSet
from sensaug.models.classifiers import CLASSIFIERS
from sensaug.models.estimators import Estimator
from sensaug.scoring.alarms import average_precision
from sensaug.study.paper_mill import GRADE_COLUMN, NOTHING, SENSORS

SEEDS = (0, 1, 2)
# Ten times the failures, which is about what one pass of the published procedure adds on this data.
ADDED_PER_FAILURE = 10
DETECTORS = {**CLASSIFIERS, "exact forest": Estimator("", RandomForestClassifier(40))}


def time_to_triple(failures: int, sensors: int) -> dict[str, float]:
    y = np.repeat([0, 1], [3 * failures, failures])
    X = np.random.default_rng(0).standard_normal((len(y), sensors), dtype=np.float32)
    sampler, seconds = IMSDA(), []
    for _ in range(3):
        start = time.process_time()
        sampler.fit_resample(X, y)
        seconds.append(time.process_time() - start)
    return {"sensors": sensors, "failures": failures, "copies": sampler.n_copies_, "seconds": min(seconds)}


def growth() -> pd.DataFrame:
    sizes = product((3, 60, 600), (100, 1_000, 10_000))
    times = pd.DataFrame([time_to_triple(failures, sensors) for sensors, failures in sizes])
    return times.assign(ratio=times["seconds"] / times.groupby("sensors")["seconds"].shift())


def variant_scores(table: pd.DataFrame) -> pd.DataFrame:
    """All grades pooled; each of five consecutive blocks is predicted from the other four."""
    X, y = table[[*SENSORS, GRADE_COLUMN]], table["y"]
    rows = []
    for arm, seed in product((NOTHING, *VARIANTS), SEEDS):
        scores = {name: [] for name in DETECTORS}
        for train, test in KFold(5).split(X):
            X_train, y_train = X.iloc[train], y.iloc[train]
            if arm != NOTHING:
                wanted = {1: (1 + ADDED_PER_FAILURE) * y_train.sum()}
                sampler = IMSDA(sampling_strategy=wanted, variant=arm, group=GRADE_COLUMN, random_state=seed)
                X_train, y_train = sampler.fit_resample(X_train, y_train)
            data = TrainingSet(Windows.of_rows(X_train[SENSORS]), y_train.to_numpy("f4")[:, None], seed, len(train))
            for name, detector in DETECTORS.items():
                scores[name].append(detector.fit([data])[0][0].predict(X.iloc[test][SENSORS].to_numpy("f4")))
        rows += [
            (name, arm, average_precision(y.to_numpy() == 1, np.concatenate(found))) for name, found in scores.items()
        ]
    per_seed = pd.DataFrame(rows, columns=["detector", "arm", "average precision"])
    return per_seed.groupby(["detector", "arm"]).agg(["mean", "min", "max"])


def main() -> None:
    print("CPU seconds to triple the failures. Linear growth is a ratio of 10.")
    print(growth().round(3).to_string(index=False, na_rep=""))
    archive = Path(os.environ.get("SENSAUG_DATA", "."), "paper-mill", "data.zip")
    if not archive.is_file():
        print(f"\nThe variants were not compared: {archive} is missing. Point SENSAUG_DATA at the data sets.")
        return
    print(f"\nPaper mill, time blocks, {ADDED_PER_FAILURE} rows added per failure, over {len(SEEDS)} seeds.")
    print(variant_scores(pd.read_csv(archive)).round(3).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore", SkippedGroupWarning)
    with threadpool_limits(1):
        main()
