"""A stack of networks as batched matrix products: every tensor's first axis counts the networks."""

from collections.abc import Mapping

import numpy as np
import torch

Weights = Mapping[str, torch.Tensor]


def initial_weights(
    inputs: int, width: int, layers: int, units: int, recurrent: bool, seed: int
) -> dict[str, np.ndarray]:
    """One network's starting weights, drawn as torch.nn.Linear draws them."""
    sizes = [units if recurrent else inputs, *[units] * layers, 1]
    shapes = {str(layer): (sizes[layer], sizes[layer + 1]) for layer in range(layers + 1)}
    if recurrent:
        shapes["lstm"] = (inputs // width + units, 4 * units)
    rng = np.random.default_rng(seed)
    weights = {}
    for name, (rows, columns) in shapes.items():
        weights[f"weight_{name}"] = rng.uniform(-1, 1, (rows, columns)) / rows**0.5
        weights[f"bias_{name}"] = rng.uniform(-1, 1, (1, columns)) / rows**0.5
    return {name: values.astype(np.float32) for name, values in weights.items()}


def forward(weights: Weights, rows: torch.Tensor, hidden_type: torch.dtype = torch.float32) -> torch.Tensor:
    """Standardised predictions (network, row) from standardised inputs (network, row, column)."""
    if "weight_lstm" in weights:
        rows = _last_lstm_state(weights["weight_lstm"], weights["bias_lstm"], rows)
    last = sum(name.removeprefix("weight_").isdigit() for name in weights) - 1
    for layer in range(last):
        # The first layer sees the sensors, whose small differences need all of float32's digits.
        kind = hidden_type if layer else torch.float32
        rows = torch.baddbmm(weights[f"bias_{layer}"].to(kind), rows.to(kind), weights[f"weight_{layer}"].to(kind))
        rows = rows.relu_()
    # With one output, a matrix product and its gradient are slower than this.
    return (rows.float() * weights[f"weight_{last}"].mT).sum(dim=2) + weights[f"bias_{last}"][:, 0]


def predict(weights: Mapping[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    standardised = ((rows - weights["input_centre"]) / weights["input_scale"]).astype(np.float32, copy=False)
    stack = {name: torch.tensor(values)[None] for name, values in weights.items()}
    outputs = [forward(stack, batch[None])[0] for batch in torch.from_numpy(standardised).split(1024)]
    return torch.cat(outputs).numpy() * weights["target_scale"] + weights["target_centre"]


def _last_lstm_state(weight: torch.Tensor, bias: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    units = weight.shape[2] // 4
    state = cell = rows.new_zeros((*rows.shape[:2], units))
    for step in rows.split(weight.shape[1] - units, dim=2):
        gates, candidate = torch.baddbmm(bias, torch.cat([step, state], dim=2), weight).split(3 * units, dim=2)
        keep, write, show = gates.sigmoid().chunk(3, dim=2)
        cell = keep * cell + write * candidate.tanh()
        state = show * cell.tanh()
    return state
