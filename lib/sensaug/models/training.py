"""Train all networks of an ensemble, for all targets, as one stack."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch

from sensaug.messages import InputError
from sensaug.models.base import TrainingSet
from sensaug.models.layers import forward, initial_weights

if TYPE_CHECKING:
    from sensaug.models.networks import Network

LEARNING_RATE = 0.001
AVERAGE_EVERY = 10
AVERAGED_SHARE = 0.1
PIECE_ROWS = 4096
SCALING_ROWS = 100_000


def train(network: "Network", repeats: Iterable[TrainingSet], snapshots: list[int]) -> list[list[list[dict]]]:
    """The weights, per repeat and target, after each number of steps in `snapshots`.

    They are an average over about the last tenth of the steps. That removes Adam's jitter, which could pass for a
    gain, and unlike a decaying learning rate it cannot make a learning curve look level when it is not.
    """
    torch.set_num_threads(1)
    device = choose_device(network.device)
    feeds = [_Feed(data, network, max(snapshots), device) for data in repeats]
    # Tiny numbers slow the processor down. Only the loop may run without them: scipy's KDTree crashes in this mode.
    torch.set_flush_denormal(True)
    try:
        return list(_train(feeds, snapshots, device, choose_hidden_type(network, device)))
    finally:
        torch.set_flush_denormal(False)


def _train(
    feeds: list["_Feed"], snapshots: list[int], device: str, hidden_type: torch.dtype
) -> Iterator[list[list[dict]]]:
    targets = feeds[0].targets.shape[1]
    weights = {
        name: torch.tensor(np.stack([feed.start[name] for feed in feeds]).repeat(targets, 0), device=device)
        for name in feeds[0].start
    }
    averages = {name: values.clone() for name, values in weights.items()}
    optimiser = torch.optim.Adam([values.requires_grad_() for values in weights.values()], LEARNING_RATE, fused=True)
    for step in range(1, max(snapshots) + 1):
        batches = [feed.batch(step) for feed in feeds]
        size = len(batches[0][0])
        optimiser.zero_grad()
        # A full batch goes through in pieces, which bounds the memory.
        for piece in (slice(start, start + PIECE_ROWS) for start in range(0, size, PIECE_ROWS)):
            rows = torch.stack([inputs[piece] for inputs, _ in batches for _ in range(targets)])
            wanted = torch.cat([values[piece].T for _, values in batches])
            # A sum over networks, so that each gets the gradient it would get alone.
            ((forward(weights, rows, hidden_type) - wanted).square().sum() / size).backward()
        optimiser.step()
        if step % AVERAGE_EVERY == 0 or step < AVERAGE_EVERY / AVERAGED_SHARE:
            for name, average in averages.items():
                average.lerp_(weights[name].detach(), min(1.0, AVERAGE_EVERY / (AVERAGED_SHARE * step)))
        if step in snapshots:
            yield [
                [
                    {name: stack[repeat * targets + target].cpu().numpy().copy() for name, stack in averages.items()}
                    | feed.scaling(target)
                    for target in range(targets)
                ]
                for repeat, feed in enumerate(feeds)
            ]


def choose_device(wanted: str) -> str:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError("`device: cuda` needs a GPU and a CUDA build of torch, and found none. Use `device: auto`.")
    return "cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu"


def choose_hidden_type(network: "Network", device: str) -> torch.dtype:
    """bfloat16 for wide hidden layers on a processor that multiplies it natively; elsewhere it would be slower."""
    native = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if network.precision == "auto" and native and network.units >= 128 else torch.float32


class _Feed:
    """One repeat's standardised rows, dealt out in shuffled passes."""

    def __init__(self, data: TrainingSet, network: "Network", steps: int, device: str) -> None:
        shape = (data.inputs.columns, data.inputs.width, network.layers, network.units, network.recurrent)
        self.start = initial_weights(*shape, data.seed)
        # Real rows alone set the scales, so that every arm starts from the same network.
        real = slice(0, data.real_rows, -(-data.real_rows // SCALING_ROWS))
        self.input_centre, self.input_scale = _centre_and_scale(data.inputs[real])
        self.target_centre, self.target_scale = _centre_and_scale(data.targets[real])

        self.size = network.batch_size
        rows = np.arange(len(data.inputs))
        if self.size:
            rng = np.random.default_rng(data.seed)
            passes = -(-steps * self.size // len(rows))
            order = np.concatenate([rng.permutation(rows) for _ in range(passes)])[: steps * self.size]
            rows, order = np.unique(order, return_inverse=True)
            self.order = torch.from_numpy(order).to(device)
        inputs = data.inputs[rows]
        inputs -= self.input_centre
        inputs /= self.input_scale
        self.inputs = torch.from_numpy(inputs).to(device)
        self.targets = torch.from_numpy((data.targets[rows] - self.target_centre) / self.target_scale).to(device)

    def batch(self, step: int) -> tuple[torch.Tensor, torch.Tensor]:
        if not self.size:
            return self.inputs, self.targets
        rows = self.order[(step - 1) * self.size : step * self.size]
        return self.inputs.index_select(0, rows), self.targets.index_select(0, rows)

    def scaling(self, target: int) -> dict[str, np.ndarray]:
        return {
            "input_centre": self.input_centre,
            "input_scale": self.input_scale,
            "target_centre": self.target_centre[[target]],
            "target_scale": self.target_scale[[target]],
        }


def _centre_and_scale(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scale = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, dtype=float), 1.0)
    return values.mean(axis=0, dtype=float).astype(np.float32), scale.astype(np.float32)
