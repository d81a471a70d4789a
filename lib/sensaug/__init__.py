"""The best model from little machine data, and whether synthetic data helps it."""

# Lazy, so that the command starts at once.
lazy from sensaug.augment.base import Augmentation, Oversampler, Sampler
lazy from sensaug.augment.channel_gain import ChannelGain
lazy from sensaug.augment.copies import Copies
lazy from sensaug.augment.imsda import IMSDA
lazy from sensaug.augment.magnitude_warp import MagnitudeWarp
lazy from sensaug.augment.mirror import Mirror
lazy from sensaug.augment.mixture import Mixture
lazy from sensaug.augment.mixup import Mixup
lazy from sensaug.augment.noise import Noise
lazy from sensaug.augment.random_deletion import RandomDeletion
lazy from sensaug.augment.recombine import Recombine
lazy from sensaug.augment.taught import Taught
lazy from sensaug.augment.time_warp import TimeWarp
lazy from sensaug.augment.weights import mixture_weights
lazy from sensaug.augment.window_warp import WindowWarp
lazy from sensaug.data.checks import check_data
lazy from sensaug.data.recordings import read_recordings
lazy from sensaug.data.streams import read_stream
lazy from sensaug.features.align import Align
lazy from sensaug.features.changes import Changes
lazy from sensaug.features.encode import Encode
lazy from sensaug.features.feedback import Feedback
lazy from sensaug.features.memory import Memory
lazy from sensaug.features.window import Window
lazy from sensaug.messages import DataWarning, InputError
lazy from sensaug.models.alarms import Alarm
lazy from sensaug.models.blend import Blend
lazy from sensaug.saved.files import load_model, save_model
lazy from sensaug.selection.splits import HoldOut, RecordingSplit
lazy from sensaug.studies import failure_study, regression_study

__all__ = [
    "IMSDA",
    "Alarm",
    "Align",
    "Augmentation",
    "Blend",
    "Changes",
    "ChannelGain",
    "Copies",
    "DataWarning",
    "Encode",
    "Feedback",
    "HoldOut",
    "InputError",
    "MagnitudeWarp",
    "Memory",
    "Mirror",
    "Mixture",
    "Mixup",
    "Noise",
    "Oversampler",
    "RandomDeletion",
    "Recombine",
    "RecordingSplit",
    "Sampler",
    "Taught",
    "TimeWarp",
    "Window",
    "WindowWarp",
    "check_data",
    "failure_study",
    "load_model",
    "mixture_weights",
    "read_recordings",
    "read_stream",
    "regression_study",
    "save_model",
]
