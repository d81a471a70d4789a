"""Writing a run folder, so that a failed run never damages the one before it."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from pydantic_core import to_json

from sensaug.messages import InputError
from sensaug.saved import SUMMARY_FORMAT

RUN_FILES = ("tables", "figure_data", "models", "exports", "summary.json")
PAGE_FILES = ("report.ipynb", "report.html")


def read_summary(folder: Path) -> dict[str, Any] | None:
    """The summary of a run, or None if sensaug wrote none here."""
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
    except OSError, ValueError:
        return None
    return summary if isinstance(summary, dict) and "question" in summary else None


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    """Written last, since it lists the run's files. A number that is not finite becomes null."""
    summary = {"format": SUMMARY_FORMAT, **summary, "files": files_in(folder, RUN_FILES)}
    text = to_json(summary, indent=1, inf_nan_mode="null", fallback=lambda numpy_value: numpy_value.tolist())
    (folder / "summary.json").write_bytes(text + b"\n")


def check_replaceable(folder: Path, names: tuple[str, ...]) -> None:
    if (taken := [name for name in names if (folder / name).exists()]) and read_summary(folder) is None:
        raise InputError(f"{folder / taken[0]} is not from a sensaug run, and would be lost. Choose another folder.")


@contextmanager
def replacing(folder: Path, names: tuple[str, ...]) -> Iterator[Path]:
    """Yields a new folder. If all goes well, its entries take the place of `names`; other files are left alone."""
    check_replaceable(folder, names)
    with unfinished(folder.parent) as new:
        yield new
        move_in(new, folder, names)


@contextmanager
def unfinished(parent: Path) -> Iterator[Path]:
    """A scratch folder in `parent`. Its lock shows other runs that it is in use, and ends with the process."""
    parent.mkdir(parents=True, exist_ok=True)
    clear_abandoned(parent)
    scratch = parent / f".unfinished-{uuid.uuid4().hex[:12]}"
    try:
        with FileLock(f"{scratch}.lock"):
            (scratch / "new").mkdir(parents=True)
            yield scratch / "new"
    finally:
        _remove(scratch)


def clear_abandoned(parent: Path) -> None:
    """Remove the scratch folders of runs that were killed."""
    for scratch in filter(Path.is_dir, parent.glob(".unfinished-*")):
        with suppress(OSError):  # in use, or another user's
            with FileLock(f"{scratch}.lock", timeout=0):
                pass
            _remove(scratch)


def _remove(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    Path(f"{scratch}.lock").unlink(missing_ok=True)


def move_in(new: Path, folder: Path, names: tuple[str, ...]) -> None:
    """Put an unfinished folder's entries in the place of `names`: all of them, or none."""
    check_replaceable(folder, names)
    old, moved = new.with_name("old"), []
    old.mkdir()
    folder.mkdir(exist_ok=True)
    _carry_over(folder, new, names)
    try:
        for source, target in [(folder, old), (new, folder)]:
            for name in names:
                if (source / name).exists():
                    moved.append(((source / name).rename(target / name), source / name))
    except BaseException:
        for there, back in reversed(moved):
            there.rename(back)
        raise


def folder_for(summary: dict[str, Any], folder: Path) -> Path:
    """The first of FOLDER, FOLDER-2 and so on that is free, or holds a run on the same data and targets."""

    def subject(run: dict[str, Any]) -> list[Any]:
        return [run.get("checksums"), *map(run.get("parameters", {}).get, ["targets", "label", "sweep"])]

    candidate, number = folder, 1
    while candidate.exists() and subject(read_summary(candidate) or {}) != subject(summary):
        number += 1
        candidate = folder.with_name(f"{folder.name}-{number}")
    return candidate


def files_in(folder: Path, names: tuple[str, ...]) -> list[str]:
    paths = (path for name in names for path in (folder / name).rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _carry_over(folder: Path, new: Path, names: tuple[str, ...]) -> None:
    """Keep what a user has put into the subfolders: whatever the last run's summary does not list."""
    for name in set(files_in(folder, names)) - set((read_summary(folder) or {}).get("files", [])):
        if (new / name).exists():
            raise InputError(f"{folder / name} is not from a sensaug run, and would be lost. Move it away.")
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(folder / name, new / name)


def write_csv(frame: pd.DataFrame, target: Any, digits: int | None = None) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""

    def as_text(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value

    safe = frame.apply(lambda column: column if column.dtype.kind in "fiubM" else column.map(as_text))
    if isinstance(target, Path):
        target.parent.mkdir(parents=True, exist_ok=True)
    safe.rename(columns=as_text).to_csv(
        target, index=False, float_format=digits and f"%.{digits}g", lineterminator="\n"
    )
