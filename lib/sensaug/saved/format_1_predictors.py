"""The networks and trees of a format 1 model as today's regressors."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from sensaug.models.networks import Network
from sensaug.models.trees import TreeRegressor


def regressor_from(path: Path) -> Network | TreeRegressor:
    """The fitted regressor in a .txt or .safetensors file. It takes an array with the columns in their old order."""
    if path.suffix == ".txt":
        trees = TreeRegressor()
        trees.texts_, trees.centres_ = [path.read_bytes().decode()], np.zeros(())
        return trees
    weights = load_file(path)
    layers = sum(name.removeprefix("weight_").isdigit() for name in weights) - 1
    network = Network(layers, units=weights["weight_0"].shape[1], recurrent="weight_lstm" in weights)
    network.input_centre_, network.input_scale_ = weights.pop("input_centre"), weights.pop("input_scale")
    network.target_centre_ = weights.pop("target_centre").reshape(())
    network.target_scale_ = weights.pop("target_scale").reshape(())
    network.weights_ = {name: values[None] for name, values in weights.items()}
    return network
