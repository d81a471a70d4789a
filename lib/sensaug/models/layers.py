"""All targets' networks as one stack of batched matrix products: every weight's first axis counts the targets."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch

from sensaug.messages import InputError
from sensaug.models.scaling import batches
lazy from sensaug.models.networks import Network

LEARNING_RATE = 0.001
AVERAGE_EVERY = 10
AVERAGED_SHARE = 0.1
PIECE_ROWS = 4096


def forward(
    weights: Mapping[str, torch.Tensor], rows: torch.Tensor, hidden_type: torch.dtype = torch.float32
) -> torch.Tensor:
    """Standardised predictions (row, target) from standardised inputs (row, column)."""
    rows = rows.expand(len(weights["bias_0"]), -1, -1)
    if "weight_lstm" in weights:
        rows = _last_lstm_state(weights["weight_lstm"], weights["bias_lstm"], rows)
    last = sum(name.removeprefix("weight_").isdigit() for name in weights) - 1
    for layer in range(last):
        # The first layer sees the sensors, whose small differences need all of float32's digits.
        kind = hidden_type if layer else torch.float32
        rows = torch.baddbmm(weights[f"bias_{layer}"].to(kind), rows.to(kind), weights[f"weight_{layer}"].to(kind))
        rows = rows.relu_()
    # With one output, a matrix product and its gradient are slower than this.
    return ((rows.float() * weights[f"weight_{last}"].mT).sum(dim=2) + weights[f"bias_{last}"][:, 0]).T


def predict(weights: Mapping[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    stack = {name: torch.tensor(values) for name, values in weights.items()}
    return torch.cat([forward(stack, batch) for batch in torch.from_numpy(rows).split(1024)]).numpy()


def train(network: Network, X: np.ndarray, y: np.ndarray, channels: int) -> dict[str, np.ndarray]:
    """The weights, averaged over about the last tenth of the steps.

    That removes Adam's jitter, which could pass for a gain, and unlike a decaying learning rate it cannot make a
    learning curve look level when it is not.
    """
    torch.set_num_threads(1)
    device, hidden_type = _hardware(network)
    rng = np.random.default_rng(network.random_state)
    inputs, targets = (torch.from_numpy(np.ascontiguousarray(values)).to(device) for values in (X, y))
    weights = {
        name: torch.tensor(values, dtype=torch.float32, device=device).repeat(y.shape[1], 1, 1)
        for name, values in _initial_weights(network, X.shape[1], channels, rng)
    }
    averages = {name: values.clone() for name, values in weights.items()}
    optimiser = torch.optim.Adam([values.requires_grad_() for values in weights.values()], LEARNING_RATE, fused=True)
    # Tiny numbers slow the processor down. Only the loop may run without them: scipy's KDTree crashes in this mode.
    torch.set_flush_denormal(True)
    try:
        for step, batch in enumerate(batches(len(X), network.batch_size or len(X), network.steps, rng), 1):
            optimiser.zero_grad()
            # A full batch goes through in pieces, which bounds the memory.
            for piece in torch.from_numpy(batch).to(device).split(PIECE_ROWS):
                errors = forward(weights, inputs.index_select(0, piece), hidden_type) - targets.index_select(0, piece)
                # A sum over targets, so that each network gets the gradient it would get alone.
                (errors.square().sum() / len(batch)).backward()
            optimiser.step()
            if step % AVERAGE_EVERY == 0 or step < AVERAGE_EVERY / AVERAGED_SHARE:
                for name, average in averages.items():
                    average.lerp_(weights[name].detach(), min(1.0, AVERAGE_EVERY / (AVERAGED_SHARE * step)))
    finally:
        torch.set_flush_denormal(False)
    return {name: values.cpu().numpy() for name, values in averages.items()}


def _initial_weights(
    network: Network, columns: int, channels: int, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    """One network's starting weights, drawn as torch.nn.Linear draws them."""
    sizes = [network.units if network.recurrent else columns, *[network.units] * network.layers, 1]
    shapes = {str(layer): (sizes[layer], sizes[layer + 1]) for layer in range(network.layers + 1)}
    if network.recurrent:
        shapes["lstm"] = (channels + network.units, 4 * network.units)
    for name, (inputs, outputs) in shapes.items():
        yield f"weight_{name}", rng.uniform(-1, 1, (inputs, outputs)) / inputs**0.5
        yield f"bias_{name}", rng.uniform(-1, 1, (1, outputs)) / inputs**0.5


def _hardware(network: Network) -> tuple[str, torch.dtype]:
    """The device, and bfloat16 for wide hidden layers on a processor that has it; elsewhere it would be slower."""
    if network.device != "cpu" and torch.cuda.is_available():
        return "cuda", torch.float32
    if network.device == "cuda":
        raise InputError("`device: cuda` needs a GPU and a CUDA build of torch, and found none. Use `device: auto`.")
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return "cpu", torch.bfloat16 if network.precision == "auto" and native and network.units >= 128 else torch.float32


def _last_lstm_state(weight: torch.Tensor, bias: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    units = weight.shape[2] // 4
    state = cell = rows.new_zeros((*rows.shape[:2], units))
    for step in rows.split(weight.shape[1] - units, dim=2):
        gates, candidate = torch.baddbmm(bias, torch.cat([step, state], dim=2), weight).split(3 * units, dim=2)
        keep, write, show = gates.sigmoid().chunk(3, dim=2)
        cell = keep * cell + write * candidate.tanh()
        state = show * cell.tanh()
    return state
