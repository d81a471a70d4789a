"""The signals that the gallery shows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sensaug.augment.methods import METHODS
from sensaug.data.options import RecordingOptions
from sensaug.data.recordings import load_recordings
from sensaug.data.simulated import simulated_line, simulated_mill
from sensaug.messages import InputError
from sensaug.study.parameters import GalleryParameters, checked
from sensaug.study.result import Record
from sensaug.study.runner import Runner

FAILURES_SHOWN = 8


@dataclass(frozen=True)
class Gallery:
    parameters: GalleryParameters
    record: Record
    channel: str
    signal: np.ndarray
    step_seconds: float | None
    failures: pd.DataFrame

    def real_and_synthetic(self, method: str, **settings: Any) -> dict[str, np.ndarray]:
        """The signal stands in for an input and for the target, on an axis of its own."""
        settings = {"random_state": self.parameters.seed, "axes": {"shown": [0, 1], "other": []}, **settings}
        return {"Real": self.signal, "Synthetic": METHODS[method](**settings).augment(self.signal, self.signal)[0]}


def gallery(**parameters: Any) -> Gallery:
    given = checked(GalleryParameters, parameters)
    with Runner(1) as run:
        mill = simulated_mill()
        source = (
            {"train": given.data} if given.data else {"train": dict([mill["test"].popitem()]), "units": mill["units"]}
        )
        data = load_recordings(RecordingOptions(**source, targets=[given.channel]))
        channel, recording = data.targets[0], data.train[0]
        signal = recording.table[channel].ffill().bfill().to_numpy()[given.first_row :][: given.rows]
        if len(signal) < 10:
            raise InputError(f"{recording.name} has {len(recording.table)} rows, too few after `first_row`.")
        line = simulated_line()["data"]["simulated line"]
        failures = line[line["failure"] == 1].filter(like="sensor").head(FAILURES_SHOWN)
        record = Record.of(given, replace(data.about, simulated=not given.data), run)
        return Gallery(given, record, channel, signal, data.step_seconds, failures)
