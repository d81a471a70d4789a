"""Plain boosting, and each step from it up to the model. None of them takes part in a choice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from sensaug.features.align import Align
from sensaug.features.encode import Encode
from sensaug.features.names import WINDOW
from sensaug.models.subsets import OnFeatures
from sensaug.models.trees import TreeClassifier, _lightgbm
from sensaug.selection.arms import CHEAP, SYNTHETIC
from sensaug.selection.blending import BLEND
from sensaug.selection.choice import BASELINE, BESIDE
from sensaug.selection.comparison import AUGMENTED, PLAIN, WITHOUT, Comparison
from sensaug.selection.testing import predict_reference


def plain_boosting(comparison: Comparison, X: pd.DataFrame, y: pd.DataFrame) -> np.ndarray:
    """LightGBM's defaults, on the window as it was logged or, for failures, on single rows."""
    return _boosting(comparison, X, y, WINDOW if comparison.failure is None else [""], aligned=False)


def steps_up(comparison: Comparison, X: pd.DataFrame, y: pd.DataFrame) -> dict[str, np.ndarray]:
    """Test predictions with one thing added at a time."""
    last, steps = comparison.rounds[-1], {"Plain boosting": plain_boosting(comparison, X, y)}
    if any(one.validation.lags for one in comparison.rounds):
        steps["With aligned inputs"] = _boosting(comparison, X, y, WINDOW)
    if last.validation.table.columns.str.contains(r"@[^+-]").any():
        steps["With memory" if comparison.failure is None else "With history"] = _boosting(comparison, X, y, ["*"])
    names = set(last.choices["name"])
    steps["The blend" if BLEND in names else "The best listed model"] = comparison.predicted(PLAIN)
    if comparison.adds(CHEAP):
        steps["With copies or weights"] = comparison.predicted(WITHOUT)
    if comparison.adds(SYNTHETIC):
        steps["With synthetic data"] = comparison.predicted(AUGMENTED)
    if BESIDE in names:
        steps["The blend, for comparison"] = comparison.predicted((BESIDE, BASELINE))
    return steps


def clock_alone(comparison: Comparison, since_failure: pd.DataFrame, y: pd.DataFrame) -> np.ndarray:
    """What a warning has to beat: a detector that knows only the time since the last failure."""
    model = OnFeatures(TreeClassifier(50, {"objective": "binary", "num_leaves": 4}, bins=16))
    return comparison.joined([predict_reference(model, Encode(), since_failure, y, one) for one in comparison.rounds])


def _boosting(
    comparison: Comparison, X: pd.DataFrame, y: pd.DataFrame, kinds: Sequence[str], *, aligned: bool = True
) -> np.ndarray:
    kind = _lightgbm().LGBMRegressor if comparison.failure is None else _lightgbm().LGBMClassifier
    model, found = OnFeatures(kind(n_jobs=1, verbose=-1, force_col_wise=True), kinds), []
    for one in comparison.rounds:
        features = one.validation.features
        if one.validation.lags and not aligned:
            features = Pipeline([(name, step) for name, step in features.steps if not isinstance(step, Align)])
        found.append(predict_reference(model, features, X, y, one))
    return comparison.joined(found)
