"""A small network that learns which channels to ignore. At this size numpy is quicker than importing torch."""

import numpy as np

from sensaug.models.ridge import SLOW_PENALTY
from sensaug.models.scaling import OnBasis, batches

BATCH_SIZE = 128
LEARNING_RATE = 0.01
WARM_UP_STEPS = 20
LARGEST_ERROR = 0.3  # in standard deviations; larger errors pull no harder (Huber's loss)
COLUMN_SHARE = 1 / 6  # of the penalty on a whole channel, for each of its columns alone


class SparseNetwork(OnBasis):
    """Per target, two smooth layers of `units`, with a `penalty` on each channel that the first layer uses.

    Fitted: `weights_`, each layer's matrix and bias in turn. Their first axis counts the targets.
    """

    def __init__(
        self, units: int = 32, steps: int = 1000, penalty: float = 0.003, random_state: int | None = None
    ) -> None:
        self.units = units
        self.steps = steps
        self.penalty = penalty
        self.random_state = random_state

    def _learn(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        rng = np.random.default_rng(self.random_state)
        self.weights_ = [
            np.tile(rng.uniform(-1, 1, (rows, outputs)) / size**0.5, (targets.shape[1], 1, 1)).astype(np.float32)
            for size, outputs in [(inputs.shape[1], self.units), (self.units, self.units), (self.units, 1)]
            for rows in (size, 1)
        ]
        channels = self.basis_.channels_
        members = (channels[:, None] == np.unique(channels)).astype(np.float32)
        cost = np.where(self.basis_.slow_, SLOW_PENALTY, 1).astype(np.float32)
        moments = [np.zeros((2, *weights.shape), dtype=np.float32) for weights in self.weights_]
        for step, batch in enumerate(batches(len(inputs), BATCH_SIZE, self.steps, rng), 1):
            gradients = self._gradients(inputs[batch], targets[batch])
            squares = np.einsum("tcu,tcu->tc", self.weights_[0], self.weights_[0]) * cost + 1e-6
            sizes = np.sqrt(squares @ members)[:, channels]
            # The pull weakens as a channel grows, so the useless ones vanish and the useful ones hardly shrink.
            pull = 1 / (sizes * (sizes + 0.1) ** 0.7) + COLUMN_SHARE / np.sqrt(squares)
            gradients[0] += self.weights_[0] * (self.penalty * cost * pull)[:, :, None]
            # Adam, at a rate that rises, holds, and falls to nothing over the second half.
            rate = LEARNING_RATE * min(step / WARM_UP_STEPS, 1, 2.01 - 2 * step / self.steps) * (1 - 0.99**step) ** 0.5
            for weights, gradient, (mean, square) in zip(self.weights_, gradients, moments, strict=True):
                mean *= 0.9
                mean += gradient
                square *= 0.99
                square += gradient * gradient + 1e-16
                weights -= rate * mean / np.sqrt(square)

    def _forward(self, inputs: np.ndarray) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
        """The outputs (target, row, 1), what each layer was given, and the slopes of the activations."""
        given, slopes = [inputs], []
        for matrix, bias in zip(self.weights_[:-2:2], self.weights_[1:-2:2], strict=True):
            total = given[-1] @ matrix + bias
            gate = 0.5 + 0.5 * np.tanh(0.85 * total)  # close to GELU
            given.append(total * gate)
            slopes.append(gate + 1.7 * given[-1] * (1 - gate))
        return given[-1] @ self.weights_[-2] + self.weights_[-1], given, slopes

    def _gradients(self, inputs: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
        outputs, given, slopes = self._forward(inputs)
        blame = (outputs - targets.T[:, :, None]).clip(-LARGEST_ERROR, LARGEST_ERROR) * (2 / len(inputs))
        gradients: list[np.ndarray] = []
        for layer in reversed(range(len(given))):
            gradients[:0] = given[layer].mT @ blame, np.ones((1, len(inputs)), dtype=np.float32) @ blame
            if layer:
                blame = blame @ self.weights_[2 * layer].mT * slopes[layer - 1]
        return gradients

    def _outputs(self, inputs: np.ndarray) -> np.ndarray:
        return self._forward(inputs)[0][:, :, 0].T
