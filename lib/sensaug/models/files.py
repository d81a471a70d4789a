"""Reading a saved predictor. None of the three formats can run code."""

from collections.abc import Sequence
from pathlib import Path

from sensaug.messages import InputError, listed
from sensaug.models.base import Predictor
from sensaug.models.estimators import EstimatorPredictor
from sensaug.models.networks import NetworkPredictor
from sensaug.models.trees import TreePredictor

# Parts of scikit-learn's own fitted models that hold only numbers, but that skops does not list.
OWN_PARTS = {
    "numpy.dtype",
    "sklearn.tree._tree.Tree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
}


def load_predictor(path: Path, trust: Sequence[str]) -> Predictor:
    if path.suffix == ".txt":
        return TreePredictor(path.read_bytes().decode())
    if path.suffix == ".safetensors":
        from safetensors.numpy import load_file

        return NetworkPredictor(load_file(path))
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if foreign := [name for name in types if name not in trust and name not in OWN_PARTS]:
        raise InputError(
            f"{path.name} needs {listed(foreign, 20)}, which could run code. If you trust the model's source, "
            "name each with `--trust`, or with `trust=` in Python."
        )
    return EstimatorPredictor(skops.io.load(path, trusted=types))
