"""The samplers of both studies, by the names that parameter files use."""

from sensaug.augment.base import Augmentation, Oversampler
from sensaug.augment.channel_gain import ChannelGain
from sensaug.augment.magnitude_warp import MagnitudeWarp
from sensaug.augment.mirror import Mirror
from sensaug.augment.mixup import Mixup
from sensaug.augment.noise import Noise
from sensaug.augment.oversampling import Adasyn, ImsdaRows, ImsdaWindows, Smote
from sensaug.augment.random_deletion import RandomDeletion
from sensaug.augment.recombine import Recombine
from sensaug.augment.time_warp import TimeWarp
from sensaug.augment.window_warp import WindowWarp

PAPER_METHODS: dict[str, type[Augmentation]] = {
    "magnitude_warp": MagnitudeWarp,
    "noise": Noise,
    "random_deletion": RandomDeletion,
    "time_warp": TimeWarp,
    "window_warp": WindowWarp,
}
METHODS: dict[str, type[Augmentation]] = {
    **PAPER_METHODS,
    "channel_gain": ChannelGain,
    "mirror": Mirror,
    "recombine": Recombine,
    "mixup": Mixup,
}
OVERSAMPLERS: dict[str, type[Oversampler]] = {
    "smote": Smote,
    "adasyn": Adasyn,
    "imsda": ImsdaRows,
    "imsda_windows": ImsdaWindows,
}
