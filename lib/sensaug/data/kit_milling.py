"""The kit-milling pickles as tables, with the inputs and targets that their authors use."""

import hashlib
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from sensaug.data.named import CHECKSUMS
from sensaug.messages import InputError

AXES = ["x", "y", "z", "spindle"]
STEP_SECONDS = 0.02
UNITS = {f"current_{axis}": "A" for axis in AXES}


def read_kit_milling(path: Path, *, causal: bool) -> pd.DataFrame:
    content = path.read_bytes()
    # Unpickling runs code, so it is done only on the very bytes that matched.
    if hashlib.sha256(content).hexdigest() != CHECKSUMS.get(f"kit-milling/{path.name}"):
        raise InputError(f"{path} is not the published file: its SHA-256 differs. Delete or replace it.")
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # written by NumPy 1
        channels = np.asarray(pickle.loads(content), dtype=float)
    velocity = _change(channels[:4], causal)
    columns = {"time": np.arange(channels.shape[1]) * STEP_SECONDS}
    for kind, values in [("velocity", velocity), ("acceleration", _change(velocity, causal)), ("force", channels[4:8])]:
        columns |= {f"{axis}_{kind}": row for axis, row in zip(AXES, values, strict=True)}
    columns["removal_rate"] = channels[8]
    columns |= {f"current_{axis}": np.abs(row) for axis, row in zip(AXES, channels[9:], strict=True)}
    return pd.DataFrame(columns)


def _change(channels: np.ndarray, causal: bool) -> np.ndarray:
    """Change per step, not per second, as in the authors' code."""
    return np.diff(channels, prepend=channels[:, :1]) if causal else np.gradient(channels, axis=1)
