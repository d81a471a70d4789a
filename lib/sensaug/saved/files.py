"""A saved model on disk: model.json says what it reads, and model.skops holds what was fitted."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile

lazy import skops.io

from sensaug.cache import VERSIONS
from sensaug.data.about import Schema
from sensaug.data.named import sha256
from sensaug.messages import DataWarning, InputError, listed
from sensaug.saved import MODEL_FORMAT
from sensaug.saved.format_1 import from_format_1
from sensaug.saved.model import FailureModel, RegressionModel
from sensaug.saved.trust import load_skops

KINDS: dict[str, Any] = {"regression": RegressionModel, "failure": FailureModel}
FITTED = ["features", "recommended", "plain", "recipes", "influence"]
# The libraries whose objects or formats a model is made of.
STORED_BY = ["scikit-learn", "lightgbm"]


def save_model(model: RegressionModel | FailureModel, run_folder: str | Path) -> None:
    """Write the model into RUN_FOLDER/models."""
    path = Path(run_folder, "models", "model.skops")
    path.parent.mkdir(parents=True, exist_ok=True)
    skops.io.dump({name: getattr(model, name) for name in FITTED}, path, compression=ZIP_DEFLATED, compresslevel=1)
    content = {
        "format": MODEL_FORMAT,
        "kind": next(name for name, kind in KINDS.items() if isinstance(model, kind)),
        "options": model.options,
        "schema": model.schema.model_dump(mode="json"),
        "versions": VERSIONS,
        "checksums": {path.name: sha256(path)},
    }
    path.with_suffix(".json").write_text(json.dumps(content, indent=1), encoding="utf-8")


def load_model(run_folder: str | Path, *, trust: Sequence[str] = ()) -> RegressionModel | FailureModel:
    """The model of a finished run. `trust` names classes of your own that the model may contain."""
    folder, changed = Path(run_folder, "models"), ""
    if not (folder / "model.json").is_file():
        raise InputError(f"{run_folder} holds no models/model.json. Name the folder that a study's run wrote.")
    try:
        content = json.loads((folder / "model.json").read_bytes())
        if content["format"] > MODEL_FORMAT:
            raise InputError(f"The model has format {content['format']}, from a newer sensaug. Upgrade to read it.")
        for name, checksum in content["checksums"].items():
            if sha256(folder / Path(name).name) != checksum:
                raise InputError(f"{folder / name} is damaged: its checksum differs. Run the study again.")
        if content["format"] == 1:
            return from_format_1(content, folder, trust)
        if others := [name for name in STORED_BY if content["versions"][name] != VERSIONS[name]]:
            versions = (f"{name} {content['versions'][name]} (here {VERSIONS[name]})" for name in others)
            warnings.warn(changed := f"The model was saved with {listed(versions)}. ", DataWarning, stacklevel=2)
        fitted = load_skops(folder / "model.skops", trust)
        return KINDS[content["kind"]](schema=Schema(**content["schema"]), options=content["options"], **fitted)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, ImportError, BadZipFile) as error:
        raise InputError(
            f"The model in {folder} is incomplete or damaged ({error!s:.100}). {changed}Run the study again."
        ) from None
