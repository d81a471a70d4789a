"""Opening a skops file that may come from anyone. It cannot run code, and it must not read outside its arrays."""

import pkgutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy import skops.io

from sensaug.messages import InputError, listed

OUR_PARTS = ("sensaug.features.", "sensaug.models.", "sensaug.augment.", "sensaug.saved.format_1_recipes.")
# Parts of other libraries' fitted models that hold only numbers, but that skops does not list.
NUMBERS_ONLY = {
    "numpy.dtype",
    "imblearn.pipeline.Pipeline",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
}
# Compiled code follows the indices in these without checking them, so we do.
TREE = "sklearn.tree._tree.Tree"
BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
NEIGHBOUR_TREE = "sklearn.neighbors._kd_tree.KDTree"


def load_skops(path: Path, trust: Sequence[str]) -> Any:
    types = skops.io.get_untrusted_types(file=path)
    allowed = {*trust, *NUMBERS_ONLY, TREE, BOOSTED_TREE, NEIGHBOUR_TREE}
    if foreign := [name for name in types if name not in allowed and not _is_our_class(name)]:
        raise InputError(
            f"{path.name} needs {listed(foreign, 20)}, which could run code. If you trust the model's source, "
            "name each with `--trust`, or with `trust=` in Python."
        )
    loaded = skops.io.load(path, trusted=types)
    if not all(_stays_inside(*found) for found in _parts(loaded, 0, set())):
        raise InputError(f"{path.name} holds a tree that points outside its own arrays. Do not use this file.")
    return loaded


def _is_our_class(name: str) -> bool:
    found = pkgutil.resolve_name(name) if name.startswith(OUR_PARTS) else None
    return isinstance(found, type) and f"{found.__module__}.{found.__name__}" == name


def _parts(value: Any, width: int, seen: set[Any]) -> Iterator[tuple[Any, int]]:
    """Every object within `value`, with the number of columns that the estimator around it insists on."""
    if (id(value), width) not in seen and not isinstance(value, type):
        seen.add((id(value), width))
        yield value, width
        inner = getattr(value, "__dict__", {})
        width = inner.get("n_features_in_", 0 if hasattr(value, "get_params") else width)
        is_container = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object)
        contents = value.values() if isinstance(value, dict) else getattr(value, "flat", value) if is_container else []
        for part in [*inner.values(), *contents]:
            yield from _parts(part, width, seen)


def _stays_inside(part: Any, width: int) -> bool:
    kind = f"{type(part).__module__}.{type(part).__name__}"
    if kind == TREE:
        fits = 0 < part.node_count <= part.capacity
        return fits and _leads_down(
            part.children_left, part.children_right, part.feature, part.children_left != -1, width
        )
    if kind == BOOSTED_TREE:
        nodes = part.nodes
        splits = _leads_down(nodes["left"], nodes["right"], nodes["feature_idx"], nodes["is_leaf"] == 0, width)
        return splits and len(nodes) > 0 and not nodes["is_categorical"].any()
    if kind == NEIGHBOUR_TREE:
        data, order, nodes, bounds = part.get_arrays()
        inner = np.flatnonzero(nodes["is_leaf"] == 0)
        shaped = len(order) == len(data) and bounds.shape == (2, len(nodes), data.shape[1]) and len(nodes) > 0
        ends = np.concatenate([order + 1, nodes["idx_start"], nodes["idx_end"]])
        return bool(
            shaped and order.min() >= 0 <= ends.min() and ends.max() <= len(data) and (2 * inner + 2 < len(nodes)).all()
        )
    return True


def _leads_down(left: np.ndarray, right: np.ndarray, feature: np.ndarray, splits: np.ndarray, width: int) -> bool:
    node, children = np.flatnonzero(splits), np.array([left[splits], right[splits]])
    return bool(((node < children) & (children < len(left)) & (feature[splits] >= 0) & (feature[splits] < width)).all())
