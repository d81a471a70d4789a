"""The milling study as a competent user would write it: NumPy, scikit-learn, one torch loop per fit, and joblib.

Reads train.csv, validation.csv and test.csv in the current folder, and prints its test errors as JSON.
"""

import json

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed
from scipy.interpolate import CubicSpline
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler

SEEDS = [0, 1, 2]
INPUTS = 13
METHODS = ["magnitude_warp", "noise", "random_deletion", "time_warp", "window_warp"]


def augment(values, method, rng):
    steps = np.arange(len(values))
    curve = np.exp(CubicSpline(np.linspace(0, len(values), 6), rng.normal(0, 0.2, 6))(steps))
    if method == "copies":
        return values
    if method == "magnitude_warp":
        return values * curve[:, None]
    if method == "noise":
        size = 0.05 * values.std(axis=0) * (np.arange(values.shape[1]) < INPUTS)
        return values + size * rng.normal(size=values.shape)
    if method == "random_deletion":
        return values[rng.random(len(values)) > 0.1]
    if method == "time_warp":
        positions = np.cumsum(curve) / curve.sum() * steps[-1]
    else:
        width = len(values) // 10
        start = rng.integers(len(values) - width)
        middle = np.linspace(start, start + width, int(width * rng.choice([0.5, 2])))
        positions = np.concatenate([steps[:start], middle, steps[start + width + 1 :]])
    return np.column_stack([np.interp(positions, steps, column) for column in values.T])


def windows(values):
    padded = np.pad(values[:, :INPUTS], [(2, 2), (0, 0)], "edge")
    return np.hstack([padded[shift : shift + len(values)] for shift in range(5)]), values[:, INPUTS:]


def network(X, y, layers, units, seed):
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    scaler, centre, scale = StandardScaler().fit(X), y.mean(), y.std()
    X, y = torch.tensor(scaler.transform(X)).float(), torch.tensor((y - centre) / scale).float()
    hidden = [
        part
        for size in [X.shape[1]] + [units] * (layers - 1)
        for part in (torch.nn.Linear(size, units), torch.nn.ReLU())
    ]
    module = torch.nn.Sequential(*hidden, torch.nn.Linear(units, 1))
    optimiser = torch.optim.Adam(module.parameters(), 0.001)
    for _ in range(1000):
        batch = torch.randint(len(X), (256,))
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(module(X[batch])[:, 0], y[batch]).backward()
        optimiser.step()
    return lambda rows: module(torch.tensor(scaler.transform(rows)).float())[:, 0].detach().numpy() * scale + centre


def fit_and_predict(data, model, target, shares, seed):
    rng = np.random.default_rng(seed)
    parts = [windows(data["train"])]
    for method, share in shares.items():
        X, y = windows(augment(data["train"], method, rng))
        rows = np.resize(rng.permutation(len(X)), round(share * len(data["train"])))
        parts.append((X[rows], y[rows]))
    X, y = np.vstack([X for X, _ in parts]), np.vstack([y for _, y in parts])[:, target]
    if model.startswith("forest"):
        predict = (
            RandomForestRegressor(10, max_depth=3 if "simple" in model else 20, random_state=seed).fit(X, y).predict
        )
    else:
        predict = network(X, y, *((2, 64) if "simple" in model else (7, 128)), seed)
    return {role: predict(windows(data[role])[0]) - data[role][:, INPUTS + target] for role in ("validation", "test")}


def study(data, models):
    def run(arms):
        jobs = [
            delayed(fit_and_predict)(data, *key[:2], shares, seed) for key, shares in arms.items() for seed in SEEDS
        ]
        found = iter(Parallel(-1)(jobs))
        return {key: [next(found) for _ in SEEDS] for key in arms}

    cases = [(model, target) for model in models for target in range(4)]
    singles = {"none": {}, **{method: {method: 1} for method in ["copies", *METHODS]}}
    misses = run({(*case, arm): shares for case in cases for arm, shares in singles.items()})
    errors = {key: np.mean([(one["validation"] ** 2).mean() for one in repeats]) for key, repeats in misses.items()}
    mixtures = {}
    for case in cases:
        gains = {method: errors[*case, "none"] - errors[*case, method] for method in METHODS}
        squares = {method: gain**2 for method, gain in gains.items() if gain > 0}
        if len(squares) > 1:
            mixtures[*case, "mixture"] = {method: square / sum(squares.values()) for method, square in squares.items()}
        else:
            misses[*case, "mixture"] = misses[*case, next(iter(squares), "none")]
    misses |= run(mixtures)
    results = []
    for case in cases:
        on_validation = np.mean([(one["validation"] ** 2).mean() for one in misses[*case, "mixture"]])
        chosen = "mixture" if on_validation < 0.95 * min(errors[*case, "none"], errors[*case, "copies"]) else "none"
        scores = [
            (np.mean([one["test"] for one in misses[*case, arm]], axis=0) ** 2).mean() for arm in ("none", chosen)
        ]
        results.append({"model": case[0], "baseline": scores[0], "recommended": scores[1]})
    return results


if __name__ == "__main__":
    recordings = {role: pd.read_csv(f"{role}.csv").to_numpy() for role in ("train", "validation", "test")}
    models = [f"{family}_{size}" for family in ("forest", "network") for size in ("simple", "complex")]
    print(json.dumps({"results": study(recordings, models)}))
