"""Reading a saved predictor. None of the three formats can run code."""

from collections.abc import Sequence
from pathlib import Path

from sensaug.messages import InputError, listed
from sensaug.models.base import Predictor
from sensaug.models.estimators import EstimatorPredictor
from sensaug.models.networks import NetworkPredictor
from sensaug.models.trees import TreePredictor


def load_predictor(path: Path, trust: Sequence[str]) -> Predictor:
    if path.suffix == ".txt":
        return TreePredictor(path.read_bytes().decode())
    if path.suffix == ".safetensors":
        from safetensors.numpy import load_file

        return NetworkPredictor(load_file(path))
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if foreign := [name for name in types if name not in trust and not _is_plain_data(name)]:
        raise InputError(
            f"{path.name} needs {listed(foreign, 20)}, which could run code. If you trust the model's source, "
            "name each with `--trust`, or with `trust=` in Python."
        )
    return EstimatorPredictor(skops.io.load(path, trusted=types))


def _is_plain_data(name: str) -> bool:
    """The parts of scikit-learn's own fitted models that skops does not list."""
    inner = ("tree._tree.", "neighbors._kd_tree.", "neighbors._ball_tree.", "metrics._dist_metrics.", "_loss.")
    inner += (
        "ensemble._hist_gradient_boosting.",
        "neural_network._stochastic_optimizers.",
        "gaussian_process.kernels.",
    )
    return name == "numpy.dtype" or (
        name.startswith(tuple(f"sklearn.{part}" for part in inner)) and name.split(".")[-1].lstrip("_")[:1].isupper()
    )
