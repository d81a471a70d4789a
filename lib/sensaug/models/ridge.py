"""A linear model that learns which channels to ignore."""

import numpy as np

from sensaug.models.scaling import OnBasis

PENALTIES = np.array([0.003, 0.01, 0.03, 0.1, 0.3])
SLOW_PENALTY = 4  # a long mean takes few distinct values in a short recording, so it easily fits by chance
BLOCKS = 4
REWEIGHTINGS = 4
MOST_COLUMNS = 300


class SparseRidge(OnBasis):
    """Ridge regression whose penalty grows on the channels that get little weight, until they get none.

    The fits at several penalties are averaged by their errors on withheld stretches of the rows. Fitted: `weights_`,
    a column per target, with the intercept last.
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def _learn(self, inputs: np.ndarray, targets: np.ndarray) -> None:
        self.weights_ = np.zeros((inputs.shape[1] + 1, targets.shape[1]), dtype=np.float32)
        for weights, target in zip(self.weights_.T, targets.T, strict=True):
            # The cost grows with the cube of the columns, so a wide table keeps those most like the target.
            columns = np.sort(np.argsort(-np.abs(target @ inputs))[:MOST_COLUMNS])
            rows = np.column_stack([inputs.take(columns, axis=1), np.ones_like(target), target])
            blocks = [(block.T @ block).astype(float) / len(rows) for block in np.array_split(rows, BLOCKS)]
            whole = np.sum(blocks, axis=0)
            errors = np.zeros(len(PENALTIES))
            for block in blocks:
                withheld = self._solve(whole - block, PENALTIES * (1 - 1 / BLOCKS), columns)
                residuals = np.column_stack([withheld, -np.ones(len(PENALTIES))])
                errors += np.einsum("pc,pc->p", residuals @ block, residuals).clip(1e-12)
            shares = (errors.min() / errors) ** 10
            weights[[*columns, -1]] = np.average(self._solve(whole, PENALTIES, columns), axis=0, weights=shares)

    def _solve(self, products: np.ndarray, penalties: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Weights per penalty, from the mean products of the columns, a column of ones, and the target."""
        channels, cost = self.basis_.channels_[columns], np.where(self.basis_.slow_[columns], SLOW_PENALTY, 1)
        solutions = []
        for penalty in penalties:
            strictness = np.ones(len(columns))
            for _ in range(REWEIGHTINGS):
                diagonal = np.diag(np.append(penalty * strictness * cost, 0) + 1e-5)
                weights = np.linalg.solve(products[:-1, :-1] + diagonal, products[:-1, -1])
                sizes = np.sqrt(np.bincount(channels, weights[:-1] ** 2 * cost))[channels]
                strictness = (0.3 / (sizes + 1e-3)) ** 1.5
            solutions.append(weights)
        return np.array(solutions)

    def _outputs(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights_[:-1] + self.weights_[-1]
