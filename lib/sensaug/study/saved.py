"""The model that a study hands over: it predicts on new data, and applies its recipe to other data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from sensaug.augment.base import Signals
from sensaug.augment.mixture import mixture
from sensaug.augment.oversampling import added_rows, row_weights
from sensaug.augment.recipe import Recipe
from sensaug.data.encoding import Encoder
from sensaug.data.options import FileOptions, RecordingOptions, StreamOptions
from sensaug.data.recordings import Recording, load_inputs, load_recordings
from sensaug.data.streams import Stream, load_stream
from sensaug.data.windows import Windows
from sensaug.messages import InputError, listed, unknown_name
from sensaug.models.base import predict_each
from sensaug.models.features import feature_names
from sensaug.scoring.alarms import Calibration
from sensaug.study import failure_jobs
from sensaug.study.blocks import Horizon, cut_blocks
from sensaug.study.parameters import checked
from sensaug.study.regression_fits import as_signals
from sensaug.study.regression_jobs import runs
from sensaug.study.runner import thread_pools
from sensaug.study.splits import spans_of

REAL = "real"
STEP_TOLERANCE = 1.5
MIN_ROWS_TO_CHECK = 10


@dataclass(frozen=True)
class Ensemble:
    """One model's repeats for one target."""

    model: str
    recipe: Recipe
    predictors: list[Any]
    features: str = ""  # this and the rest belong to failure detectors
    calibration: Calibration | None = None
    threshold: float | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class SavedModel:
    """Per target, the validation winner trained on all training data, and the best plain model beside it."""

    reading: FileOptions
    inputs: list[str]
    encoder: Encoder
    fixed: list[bool]
    step_seconds: float | None
    seed: int
    recommended: dict[str, Ensemble]
    plain: dict[str, Ensemble]

    def predict(self, data: Any, *, plain: bool = False, **reading: Any) -> pd.DataFrame:
        """Predictions for a file or DataFrame, read as the training data was unless `reading` says otherwise.

        Rows come back in the order they came in, or in time order if they were resampled.
        """
        options = self._options(FileOptions, reading)
        recordings = load_inputs(data, options, self.inputs, causal=self._causal)
        for recording in recordings:
            self._check_like_training(recording, options)
        # On one thread, as in the study: some estimators break ties by thread.
        with thread_pools().limit(limits=1):
            parts = [self._predict(one, self.plain if plain else self.recommended) for one in recordings]
        found = pd.concat([part.set_axis(one.table.index) for part, one in zip(parts, recordings, strict=True)])
        if len(recordings) > 1:
            found.insert(0, "recording", _per_row(recordings), allow_duplicates=True)
        rows = np.concatenate([one.rows for one in recordings])
        if options.resample or options.tag:
            return found
        # Rows of one source have distinct positions; those of several files are put back file by file.
        source = 0 * rows if len(np.unique(rows)) == len(rows) else pd.factorize(_per_row(recordings))[0]
        return found.iloc[np.lexsort([rows, source])]

    def _check_like_training(self, new: Recording, options: FileOptions) -> None:
        """Refuse data on which the predictions would be wrong without any sign of it."""
        varied = [name for name, fixed in zip(self.encoder.origins, self.fixed, strict=False) if not fixed]
        empty = [name for name in varied if new.table[name].isna().all()]
        if empty and len(new.table) >= MIN_ROWS_TO_CHECK:
            raise InputError(f"{new.name} has no values for {listed(empty)}, which the model needs.")
        if new.step_seconds and self.step_seconds:
            stretch = new.step_seconds / self.step_seconds
            if (self._uses_history or options.derive) and max(stretch, 1 / stretch) > STEP_TOLERANCE:
                raise InputError(
                    f"{new.name} has a row every {new.step_seconds:g} s, but the model was trained on one every "
                    f"{self.step_seconds:g} s. Export it at that rate, or set `resample`."
                )
        elif options.derive and len(new.table) > 1 and bool(new.step_seconds) != bool(self.step_seconds):
            raise InputError(
                f"`derive` needs {new.name} to have {'a' if self.step_seconds else 'no'} time column, as in training. "
                "Check `time`."
            )

    @property
    def _causal(self) -> bool:
        return True

    @property
    def _uses_history(self) -> bool:
        return any(one.features != "rows" for one in (*self.recommended.values(), *self.plain.values()))

    def _predict(self, recording: Recording, ensembles: dict[str, Ensemble]) -> pd.DataFrame:
        raise NotImplementedError

    def _options(self, declaration: Any, changes: dict[str, Any]) -> Any:
        return checked(declaration, {name: value for name, value in self.reading if value is not None} | changes)


@dataclass(frozen=True, kw_only=True, repr=False)
class RegressionModel(SavedModel):
    kind: Literal["regression"] = "regression"
    window: tuple[int, int]
    axes: tuple[tuple[int, ...], ...]

    def augment(self, data: Any, target: str | None = None, **reading: Any) -> pd.DataFrame:
        """Apply a target's recipe to other recordings, which need the same columns."""
        settings = {"train": data, "inputs": self.inputs, "targets": list(self.recommended), "exclude": []}
        recordings = load_recordings(self._options(RecordingOptions, settings | reading), causal=self._causal)
        return self.augmented_rows(recordings.train, target)

    def augmented_rows(self, recordings: Sequence[Recording], target: str | None) -> pd.DataFrame:
        """Windowed rows, the real ones first, under the index label of the real row that each descends from."""
        targets = list(self.recommended)
        if target is None and len(targets) > 1:
            raise InputError(f"Each target has its own recipe. Name one of {listed(targets, 20)}.")
        if (target := target or targets[0]) not in targets:
            raise unknown_name("target", target, targets)
        recipe = self.recommended[target].recipe
        like = Signals(np.empty(0), len(self.encoder.origins), np.array(self.fixed), np.empty(0), self.axes)
        signals = as_signals(recordings, self.encoder, targets, like)
        rows = mixture(runs(signals, spans_of(recordings)), self.window, recipe, self.seed)
        steps = np.split(rows.inputs[:], rows.inputs.width, axis=1)
        shifts = range(-self.window[0], self.window[1] + 1)
        inputs = [
            self.encoder.decode(step).add_suffix(f"[{shift:+}]" * bool(shift))
            for shift, step in zip(shifts, steps, strict=True)
        ]
        methods = [REAL, *(ingredient.name for ingredient in recipe.ingredients)]
        origin = {
            target: rows.targets[:, targets.index(target)],
            "origin_method": np.repeat(methods, [rows.real_rows, *recipe.counts(rows.real_rows)]),
            "origin_recording": _per_row(recordings)[rows.source],
            "origin_row": np.concatenate([one.rows for one in recordings])[rows.source],
        }
        index = recordings[0].table.index.append([one.table.index for one in recordings[1:]])
        return pd.concat([*inputs, pd.DataFrame(origin)], axis=1).set_axis(index[rows.source])

    @property
    def _causal(self) -> bool:
        return self.window[0] > 0 and self.window[1] == 0

    @property
    def _uses_history(self) -> bool:
        return any(self.window)

    def _predict(self, recording: Recording, ensembles: dict[str, Ensemble]) -> pd.DataFrame:
        values = self.encoder.encode(recording.table, recording.starts)
        windows = Windows.over(np.split(values, recording.starts[1:]), *self.window)
        return pd.DataFrame(
            {name: predict_each(one.predictors, windows).mean(axis=1) for name, one in ensembles.items()}
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class FailureModel(SavedModel):
    kind: Literal["failure"] = "failure"
    group: str | None
    horizon: int | float | str | None
    labelling: dict[str, Any]

    def augment(self, data: Any, **reading: Any) -> pd.DataFrame:
        """Apply the recipe to another labelled stream, which needs the same columns."""
        inputs = [name for name in self.inputs if name != self.group]
        settings = {"data": data, "inputs": inputs, "exclude": [], "group": self.group, **self.labelling}
        stream = load_stream(self._options(StreamOptions, settings | reading))
        return self.augmented_rows(stream, cut_blocks(stream, 1, Horizon.of(self.horizon, stream)), gap=0)

    def augmented_rows(self, stream: Stream, blocks: Sequence[failure_jobs.Block], gap: int) -> pd.DataFrame:
        """Feature rows, the real ones first, under the index label of the real row that each descends from."""
        recipe, features = self.recommended["failure"].recipe, self.recommended["failure"].features
        categorical = tuple(np.array(self.encoder.origins)[self.fixed].tolist())
        arm = failure_jobs.Arm(features, recipe, (self.seed,), gap, self.group, categorical)
        encoder, rows, positions = failure_jobs.training_rows(arm, blocks)
        parts = [(REAL, rows.features, np.arange(len(positions))), *added_rows(rows, recipe, self.seed)]
        source = np.concatenate([source for _, _, source in parts])
        columns = feature_names(encoder.names, features, rows.fixed)
        table = pd.DataFrame(
            np.concatenate([new for _, new, _ in parts]), stream.table.index[positions[source]], columns
        )
        weights = row_weights(rows.failed, recipe)
        origin = {
            "failure": rows.failed[source].astype(int),
            "weight": 1.0 if weights is None else weights[source],
            "origin_method": np.repeat([name for name, _, _ in parts], [len(new) for _, new, _ in parts]),
            "origin_row": stream.rows[positions[source]],
        }
        return pd.concat([table, pd.DataFrame(origin, table.index)], axis=1)

    def _predict(self, recording: Recording, ensembles: dict[str, Ensemble]) -> pd.DataFrame:
        ensemble = ensembles["failure"]
        assert ensemble.calibration is not None
        detector = failure_jobs.Detector(self.encoder, np.array(self.fixed), ensemble.features, ensemble.predictors)
        chance = ensemble.calibration(detector.scores(recording.table, recording.starts)).mean(axis=0)
        return pd.DataFrame({"chance": chance, "alarm": chance >= ensemble.threshold})


def _per_row(recordings: Sequence[Recording]) -> np.ndarray:
    return np.repeat(np.array([one.name for one in recordings], dtype=object), [len(one.table) for one in recordings])
