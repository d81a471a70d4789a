"""The best model from little machine data, and whether synthetic data helps it."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command starts at once.
_NAMES = {
    "augment.base": ["Augmentation", "Oversampler", "Sampler"],
    "augment.channel_gain": ["ChannelGain"],
    "augment.copies": ["Copies"],
    "augment.imsda": ["IMSDA"],
    "augment.magnitude_warp": ["MagnitudeWarp"],
    "augment.mirror": ["Mirror"],
    "augment.mixture": ["Mixture"],
    "augment.mixup": ["Mixup"],
    "augment.noise": ["Noise"],
    "augment.random_deletion": ["RandomDeletion"],
    "augment.recombine": ["Recombine"],
    "augment.taught": ["Taught"],
    "augment.time_warp": ["TimeWarp"],
    "augment.weights": ["mixture_weights"],
    "augment.window_warp": ["WindowWarp"],
    "data.checks": ["check_data"],
    "data.recordings": ["read_recordings"],
    "data.streams": ["read_stream"],
    "features.align": ["Align"],
    "features.changes": ["Changes"],
    "features.encode": ["Encode"],
    "features.feedback": ["Feedback"],
    "features.memory": ["Memory"],
    "features.window": ["Window"],
    "messages": ["DataWarning", "InputError"],
    "models.alarms": ["Alarm"],
    "models.blend": ["Blend"],
    "saved.files": ["load_model", "save_model"],
    "selection.splits": ["HoldOut", "RecordingSplit"],
    "studies": ["failure_study", "regression_study"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sensaug' has no attribute {name!r}")
    return getattr(import_module(f"sensaug.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
