"""The failure study as a competent user would write it: scikit-learn, imbalanced-learn and joblib.

Reads stream.csv in the current folder, and prints each model's test errors as JSON. IMSDA is ours: there is no other.
"""

import json
import warnings

import numpy as np
import pandas as pd
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import StandardScaler

from sensaug import IMSDA

SEEDS = [0, 1, 2]
MODELS = {
    "logistic": lambda: LogisticRegression(C=0.1, max_iter=300),
    "forest": lambda: RandomForestClassifier(50),
    "boosting": lambda: HistGradientBoostingClassifier(
        max_iter=150, learning_rate=0.05, max_leaf_nodes=8, l2_regularization=5, early_stopping=False
    ),
}
SAMPLERS = {"copies": RandomOverSampler, "smote": SMOTE, "adasyn": ADASYN, "imsda": IMSDA}
SYNTHETIC = ["smote", "adasyn", "imsda"]


def fit_and_score(X, y, train, held_out, model, shares, seed):
    warnings.simplefilter("ignore")
    scaler = StandardScaler().fit(X[train])
    real, failed = scaler.transform(X[train]), y[train]
    rows = [real]
    for method, share in shares.items():
        if method in SAMPLERS and (count := round(5 * share * failed.sum())) >= failed.sum():
            sampler = SAMPLERS[method](sampling_strategy={1: failed.sum() + count}, random_state=seed)
            rows.append(sampler.fit_resample(real, failed)[0][len(real) :])
    rows = np.vstack(rows)
    classifier = MODELS[model]().set_params(random_state=seed, class_weight="balanced" if "weights" in shares else None)
    classifier.fit(rows, np.append(failed, np.ones(len(rows) - len(real))))
    return classifier.predict_proba(scaler.transform(X[held_out]))[:, 1]


def main():
    table = pd.get_dummies(pd.read_csv("stream.csv"), columns=["x28"])
    y, X = table.pop("y").to_numpy(), table.to_numpy(dtype=float)
    block = np.arange(len(y)) * 5 // len(y)

    def validate(arms):
        folds = [((block != fold) & (block < 4), block == fold) for fold in range(4)]
        jobs = [
            delayed(fit_and_score)(X, y, *fold, key[0], shares, 0) for key, shares in arms.items() for fold in folds
        ]
        found = iter(Parallel(-1)(jobs))
        return {key: np.mean([average_precision_score(y[held], next(found)) for _, held in folds]) for key in arms}

    arms = {(model, arm): {arm: 1} for model in MODELS for arm in ["none", "weights", *SAMPLERS]}
    scores, mixtures = validate(arms), {}
    for model in MODELS:
        squares = {name: gain**2 for name in SYNTHETIC if (gain := scores[model, name] - scores[model, "none"]) > 0}
        if len(squares) > 1:
            mixtures[model, "mixture"] = {name: square / sum(squares.values()) for name, square in squares.items()}
    scores |= validate(mixtures)
    arms |= {key: shares for key, shares in mixtures.items() if scores[key] > 1.05 * scores[key[0], "none"]}
    jobs = [
        delayed(fit_and_score)(X, y, block < 4, block == 4, key[0], arms[key], seed) for key in arms for seed in SEEDS
    ]
    found = iter(Parallel(-1)(jobs))
    tested = {
        key: average_precision_score(y[block == 4], np.mean([next(found) for _ in SEEDS], axis=0)) for key in arms
    }
    chosen = {model: max((key for key in arms if key[0] == model), key=scores.get) for model in MODELS}
    results = [
        {"model": model, "baseline": tested[model, "none"], "recommended": tested[chosen[model]]} for model in MODELS
    ]
    print(json.dumps({"results": results}))


if __name__ == "__main__":
    main()
