"""From sensitivity scores to shares of the synthetic data, and from shares to row counts."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sensaug.messages import InputError, unknown_name

WEIGHTINGS = {"highest": math.inf, "quadratic": 2.0, "linear": 1.0}


def mixture_weights(sensitivities: Mapping[str, float], weighting: str | float = "quadratic") -> dict[str, float]:
    """Each method's share: its sensitivity to the power `weighting`, over the sum.

    Methods that score zero or less get no share, so an empty result means "no augmentation".
    Under "highest", methods that tie for first place share equally.

    >>> mixture_weights({"noise": 3, "time_warp": 1}, "quadratic")
    {'noise': 0.9, 'time_warp': 0.1}
    """
    if isinstance(weighting, str) and weighting not in WEIGHTINGS:
        raise unknown_name("weighting", weighting, WEIGHTINGS)
    exponent = WEIGHTINGS[weighting] if isinstance(weighting, str) else weighting
    if not exponent >= 0:
        raise InputError(f"The weighting exponent is 0 or more, not {exponent}.")
    helpful = {name: float(score) for name, score in sensitivities.items() if 0 < score < math.inf}
    best = max(helpful.values(), default=1.0)
    powers = {name: (score / best) ** exponent for name, score in helpful.items()}
    shares = {name: round(power / sum(powers.values()), 12) for name, power in powers.items()}
    return {name: share for name, share in shares.items() if share > 0}


def whole_counts(shares: Sequence[float] | np.ndarray, total: int) -> list[int]:
    """Whole numbers in proportion to `shares` that add up to exactly `total`."""
    running = np.cumsum(shares, dtype=float)
    return np.diff(np.rint(running / running[-1] * total), prepend=0).astype(int).tolist() if len(running) else []
