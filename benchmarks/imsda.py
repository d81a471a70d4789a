"""How IMSDA's time grows with the failures, and how its two variants score on real data.

SENSAUG_DATA=path/to/data python benchmarks/imsda.py
"""

import time
import warnings
from itertools import product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import yaml
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from sensaug import Encode, read_stream
from sensaug.augment.imsda import IMSDA, VARIANTS
from sensaug.data.about import about
from sensaug.data.options import StreamOptions
from sensaug.models.classifiers import CLASSIFIERS
from sensaug.scoring.metrics import average_precision

PARAMS = Path(__file__).parents[1] / "params" / "failure_study"
DATA = ("paper-mill", "secom", "ur3-stops")
SEEDS = range(6)
# Ten times the failures, which is about what one pass of the published procedure adds on the paper mill.
ADDED_PER_FAILURE = 10
DETECTORS = {name: CLASSIFIERS[name] for name in ("logistic", "forest", "boosting")}
DETECTORS["exact forest"] = RandomForestClassifier(40)
NOTHING = "no augmentation"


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


def variant_scores(name: str, arm: str, seed: int) -> list[tuple]:
    """Single rows, all groups pooled; each of five consecutive blocks is predicted from the other four."""
    warnings.simplefilter("ignore")
    given = yaml.safe_load((PARAMS / f"{name}.yaml").read_text())
    stream = read_stream(**{key: given[key] for key in given.keys() & StreamOptions.model_fields.keys()})
    schema = about(stream).schema
    stream = stream.dropna(subset=schema.targets).reset_index(drop=True)
    table = stream[[name for name in schema.inputs if name != schema.group]]
    failed = stream[schema.targets[0]].to_numpy() > 0
    groups = pd.factorize(stream[schema.group])[0] if schema.group else np.zeros(len(table))
    scores = {detector: [] for detector in DETECTORS}
    for train, test in KFold(5).split(table):
        rows = Encode().fit(table.iloc[train]).transform(table).to_numpy()
        X, y = np.column_stack([rows, groups])[train], 1 * failed[train]
        if arm != NOTHING:
            wanted = {1: (1 + ADDED_PER_FAILURE) * y.sum()}
            X, y = IMSDA(sampling_strategy=wanted, variant=arm, group=rows.shape[1], random_state=seed).fit_resample(
                X, y
            )
        for detector, model in DETECTORS.items():
            seeds = {key: seed for key in model.get_params() if key.endswith("random_state")}
            scores[detector].append(clone(model).set_params(**seeds).fit(X[:, :-1], y).predict_proba(rows[test])[:, 1])
    return [(name, one, arm, seed, average_precision(failed, np.concatenate(found))) for one, found in scores.items()]


def main() -> None:
    print("CPU seconds to triple the failures. Linear growth is a ratio of 10.")
    print(growth().round(3).to_string(index=False, na_rep=""))
    jobs = (joblib.delayed(variant_scores)(*job) for job in product(DATA, (NOTHING, *VARIANTS), SEEDS))
    rows = [row for found in joblib.Parallel(-1)(jobs) for row in found]
    scores = pd.DataFrame(rows).set_index([0, 1, 2, 3])[4].unstack(2).rename_axis(["data", "detector", "seed"])
    lead = scores["standardised"] - scores["published"]
    ahead, overall = lead.groupby(["data", "detector"]), lead.groupby("seed").mean()
    table = scores.groupby(["data", "detector"]).mean().assign(ahead=ahead.mean(), standard_error=ahead.sem())
    print(f"\nAverage precision, {ADDED_PER_FAILURE} rows added per failure, over {len(SEEDS)} seeds.")
    print(table.round(3).to_string(), table.mean().drop("standard_error").round(3).to_string(), sep="\n")
    print(f"The default leads by {overall.mean():.4f}, with a standard error of {overall.sem():.4f} over the seeds.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
