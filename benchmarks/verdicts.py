"""How often each study says "helps" on simulated data where the right answer is known.

python benchmarks/verdicts.py [SEEDS] [SIMULATION ...]
"""

import sys
from collections import Counter

import joblib
import numpy as np
import pandas as pd
from scipy.stats import binomtest

from sensaug import failure_study, regression_study
from sensaug.data.simulated import wandering

FIRST_SEED = 100  # the simulations were designed on seeds below this
RIDGE_TEACHES = {"learners": "ridge"}  # a small blend keeps these runs short


def frame(values):
    return pd.DataFrame(values).add_prefix("sensor_")


def unrelated_target(rng):
    """Autocorrelated inputs, and a target that was shifted in time or shuffled."""
    inputs = wandering(800, 4, rng)
    target = inputs[:, 0] + inputs[:, 1] ** 2
    target = np.roll(target, 370) if rng.random() < 0.5 else rng.permutation(target)
    return regression_study, {
        "train": frame(inputs).assign(y=target),
        "targets": "y",
        "models": "forest_complex",
        **RIDGE_TEACHES,
    }


def linear_law(rows, rng):
    inputs = wandering(rows, 4, rng)
    return frame(inputs).assign(y=inputs.sum(axis=1) + wandering(rows, 1, rng, 0.9)[:, 0])


def right_model(rng):
    """A linear law and a linear model: there is something to learn, but nothing for synthetic data to add."""
    return regression_study, {
        "train": linear_law(1500, rng),
        "targets": "y",
        "models": "sklearn.linear_model.LinearRegression",
        "features": "window",
        **RIDGE_TEACHES,
    }


def default_blend(seed):
    """The same law and the default blend, whose networks may well gain. Fresh rows tell whether a "helps" is true."""
    study = regression_study(train=linear_law(1500, np.random.default_rng(seed)), targets="y", seed=seed, workers=1)
    if study.verdict.word != "helps":
        return study.verdict.word
    fresh = linear_law(40_000, np.random.default_rng(seed + 1000))
    without, with_it = (
        ((study.tested.predict(fresh, plain=plain) - fresh)["y"] ** 2).mean() for plain in (True, False)
    )
    return "true helps" if with_it < (1 - study.parameters.min_gain) * without else "false helps"


def growing_loads(rng):
    """A law that holds at any load. Each part is heavier than the last, and trees cannot extrapolate."""

    def part(load, rows):
        inputs = load * np.tanh(2 * wandering(rows, 2, rng, 0.8))
        return frame(inputs).assign(y=inputs.sum(axis=1) + rng.normal(0, 0.3, rows))

    train = {f"load {load}": part(load, 300) for load in (1, 2, 4)}
    return regression_study, {
        "train": train,
        "test": part(8, 3000),
        "targets": "y",
        "models": "boosting",
        **RIDGE_TEACHES,
    }


def unrelated_labels(rng):
    """Autocorrelated inputs, and labels that were shifted in time or shuffled."""
    inputs = wandering(4000, 5, rng)
    score = inputs[:, 0] + rng.normal(0, 1.5, 4000)
    failed = score > np.quantile(score, 0.97)
    failed = np.roll(failed, 1777) if rng.random() < 0.5 else rng.permutation(failed)
    return failure_study, {
        "data": frame(inputs).assign(y=failed),
        "label": "y",
        "models": ["logistic", "forest"],
        "learners": [],
    }


def right_detector(rng):
    """A logistic law and a logistic model."""
    inputs = wandering(4000, 5, rng)
    failed = inputs[:, :3].sum(axis=1) + rng.logistic(size=4000) > 4.6
    return failure_study, {"data": frame(inputs).assign(y=failed), "label": "y", "models": "logistic", "learners": []}


def right_detectors(rng):
    """The same law, and the default blend."""
    study, parameters = right_detector(rng)
    return study, {name: parameters[name] for name in ("data", "label")}


def failures_on_lines(rng):
    """Failures lie on two thin slanted lines through the normal cloud. A tree needs the gaps between them filled."""
    inputs, failed = rng.uniform(-1, 1, (24_000, 2)), np.zeros(24_000, dtype=bool)
    rows = 20 * rng.choice(np.arange(1, 1200), 450, replace=False)
    along = rng.uniform(-1, 1, 450)
    inputs[rows], failed[rows] = np.column_stack([along, 0.5 * along + rng.choice([-0.5, 0.5], 450)]), True
    settings = {
        "models": "sklearn.tree.DecisionTreeClassifier",
        "features": "rows",
        "blocks": 3,
        "ratio": 20,
        "learners": [],
    }
    return failure_study, {"data": frame(inputs).assign(y=failed), "label": "y", **settings}


NOTHING_TO_GAIN = [unrelated_target, right_model, unrelated_labels, right_detector, right_detectors]
PLANTED_GAIN = [growing_loads, failures_on_lines]


def verdict(simulation, seed, **changes):
    study, parameters = simulation(np.random.default_rng(seed))
    return study(**parameters | {"seed": seed, "workers": 1} | changes).verdict.word


def main(seeds, names):
    for simulation in [one for one in NOTHING_TO_GAIN + PLANTED_GAIN if one.__name__ in names or not names]:
        jobs = (joblib.delayed(verdict)(simulation, FIRST_SEED + seed) for seed in range(seeds))
        words = Counter(joblib.Parallel(-1)(jobs))
        low, high = binomtest(words["helps"], seeds).proportion_ci()
        truth = "planted gain" if simulation in PLANTED_GAIN else "nothing to gain"
        print(f"{simulation.__name__} ({truth}): helps in {words['helps']} of {seeds}", end=" ")
        print(f"(95% interval {low:.0%} to {high:.0%}); {dict(words)}", flush=True)
    if "default_blend" in names or not names:
        jobs = (joblib.delayed(default_blend)(FIRST_SEED + seed) for seed in range(seeds))
        print("default_blend:", dict(Counter(joblib.Parallel(-1)(jobs))))


if __name__ == "__main__":
    main(
        next((int(word) for word in sys.argv[1:] if word.isdigit()), 40),
        [word for word in sys.argv[1:] if not word.isdigit()],
    )
