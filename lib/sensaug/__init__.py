"""Will synthetic data make my model better, which kind, and how much?"""

from importlib import import_module
from pathlib import Path
from typing import Any

# When each source file last changed, as of this import. The cache's keys assume that it is this code that runs.
_SOURCE_TIMES = {path: path.stat().st_mtime_ns for path in Path(__file__).parent.glob("*/*.py")}

# Imported on first use, so that the command starts at once.
_HOMES = {
    "ChannelGain": "augment.channel_gain",
    "IMSDA": "augment.imsda",
    "InputError": "messages",
    "MagnitudeWarp": "augment.magnitude_warp",
    "Mirror": "augment.mirror",
    "Mixup": "augment.mixup",
    "Noise": "augment.noise",
    "RandomDeletion": "augment.random_deletion",
    "Recombine": "augment.recombine",
    "TimeWarp": "augment.time_warp",
    "WindowWarp": "augment.window_warp",
    "failure_study": "study.failure",
    "load_model": "study.storage",
    "mixture_weights": "augment.weights",
    "regression_study": "study.regression",
    "save_model": "study.storage",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sensaug' has no attribute {name!r}")
    return getattr(import_module(f"sensaug.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
