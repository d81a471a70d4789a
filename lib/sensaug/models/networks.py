"""The paper's networks. torch is imported only once one is trained or asked to predict."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sensaug.features.names import channel_of
from sensaug.models.scaling import centre_and_scale
lazy from sensaug.models.layers import predict, train


class Network(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Per target, `layers` ReLU layers of `units` each on standardised inputs.

    If `recurrent`, an LSTM first reads the columns as `Window` orders them. A `batch_size` of None is all rows.
    Fitted: `weights_`, whose first axis counts the targets, and the centres and scales of inputs and targets.
    """

    def __init__(
        self,
        layers: int = 2,
        units: int = 64,
        recurrent: bool = False,
        steps: int = 1000,
        batch_size: int | None = 256,
        device: str = "auto",
        precision: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.layers = layers
        self.units = units
        self.recurrent = recurrent
        self.steps = steps
        self.batch_size = batch_size
        self.device = device
        self.precision = precision
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        channels = len({channel_of(str(name)) for name in getattr(X, "columns", range(np.shape(X)[1]))})
        X, y = validate_data(self, X, y, dtype=np.float32, multi_output=True, y_numeric=True)
        self.input_centre_, self.input_scale_ = centre_and_scale(X)
        self.target_centre_, self.target_scale_ = centre_and_scale(y)
        targets = ((y - self.target_centre_) / self.target_scale_).astype(np.float32).reshape(len(y), -1)
        self.weights_ = train(self, (X - self.input_centre_) / self.input_scale_, targets, channels)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, reset=False)
        outputs = predict(self.weights_, (X - self.input_centre_) / self.input_scale_)
        return outputs.reshape(-1, *self.target_centre_.shape) * self.target_scale_ + self.target_centre_
