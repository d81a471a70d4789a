"""Finding many studies' parameters at once: in folders of tasks, or in parameter files."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sensaug.data.options import checked
from sensaug.messages import InputError
from sensaug.parameters import FailureParameters, RegressionParameters
from sensaug.report.parameter_files import read_parameters
from sensaug.report.parameter_sets import shipped

TASK_FILE = "task.yaml"
SOURCES = ("train", "validation", "test", "data", "events")


def find_tasks(places: Iterable[str | Path]) -> dict[str, dict[str, Any]]:
    """Each task's checked parameters by its name. A task with `targets` is a regression, and any other is of failures.

    A place is a folder with a task.yaml at any depth, whose paths are relative to that file. Or it is a parameter file
    of either study, or a shipped one such as failure_study/secom.yaml.
    """
    files = list(dict.fromkeys(file for place in places for file in _files(Path(place).expanduser())))
    paths = [file.parent if file.name == TASK_FILE else file.with_suffix("") for file in files]
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        shared = os.path.commonpath([path.parent for path in paths])
        names = [path.relative_to(shared).as_posix() if names.count(path.name) > 1 else path.name for path in paths]
    return {name: _parameters(file) for name, file in zip(names, files, strict=True)}


def _files(place: Path) -> list[Path]:
    found = place if place.exists() else shipped("params") / place
    files = [found] if found.is_file() else sorted(found.rglob(TASK_FILE))
    if not files:
        raise InputError(f"{place} is neither a parameter file nor a folder with a {TASK_FILE} in or below it.")
    return [file.absolute() for file in files]


def _parameters(file: Path) -> dict[str, Any]:
    try:
        values = read_parameters(file)
        if "targets" not in values and "data" not in values:
            raise InputError("A task has `train` and `targets`, or `data` and its failures.")
        checked(RegressionParameters if "targets" in values else FailureParameters, values)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    relative = [name for name in SOURCES if name in values and file.name == TASK_FILE]
    return values | {name: _resolved(values[name], file.parent) for name in relative}


def _resolved(source: Any, folder: Path) -> Any:
    """What names no file there stays as it is: a named data set, or a value of `asset`."""
    if isinstance(source, list):
        return [_resolved(one, folder) for one in source]
    if isinstance(source, str) and (folder / source).exists():
        return str(folder / source)
    if isinstance(source, str) and glob.glob(source, root_dir=folder, recursive=True):  # noqa: PTH207
        return str(Path(glob.escape(str(folder)), source))
    return source
