"""A saved model on disk: model.json, and a file per predictor."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from sensaug.messages import InputError
from sensaug.models.files import load_predictor
from sensaug.study.saved import FailureModel, RegressionModel

MODEL_FORMAT = 1
KINDS: dict[str, Any] = {"regression": RegressionModel, "failure": FailureModel}


def save_model(model: RegressionModel | FailureModel, run_folder: str | Path) -> None:
    """Write the model into RUN_FOLDER/models."""
    folder = Path(run_folder, "models")
    folder.mkdir(parents=True, exist_ok=True)
    checksums: dict[str, str] = {}

    def store(predictor: Any) -> str:
        path = predictor.save(folder / f"predictor_{len(checksums) + 1}")
        checksums[path.name] = _checksum(path)
        return path.name

    described = TypeAdapter(type(model)).dump_python(_with_predictors(model, store), mode="json")
    content = {"format": MODEL_FORMAT, **described, "checksums": checksums}
    (folder / "model.json").write_text(json.dumps(content, indent=1), encoding="utf-8")


def load_model(run_folder: str | Path, *, trust: Sequence[str] = ()) -> RegressionModel | FailureModel:
    """The model of a finished run. `trust` names classes of your own that a scikit-learn model may contain."""
    folder = Path(run_folder, "models")
    if not (folder / "model.json").is_file():
        raise InputError(f"{run_folder} holds no models/model.json. Name the folder that a study's run wrote.")
    try:
        content = json.loads((folder / "model.json").read_bytes())
        if content["format"] > MODEL_FORMAT:
            raise InputError(f"The model has format {content['format']}, from a newer sensaug. Upgrade to read it.")

        def load(name: str) -> Any:
            path = folder / Path(name).name
            if _checksum(path) != content["checksums"][name]:
                raise InputError(f"{path} is damaged: its checksum differs. Run the study again.")
            return load_predictor(path, trust)

        return _with_predictors(TypeAdapter(KINDS[content["kind"]]).validate_python(content), load)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The model in {folder} is incomplete or damaged ({error!s:.100}). Run the study again."
        ) from None


def _with_predictors(model: Any, change: Any) -> Any:
    sides = {
        side: {
            target: replace(ensemble, predictors=[change(predictor) for predictor in ensemble.predictors])
            for target, ensemble in getattr(model, side).items()
        }
        for side in ("recommended", "plain")
    }
    return replace(model, **sides)


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
