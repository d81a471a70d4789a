"""Writing a run folder, so that a failed run never damages the one before it."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from sensaug.messages import InputError

RUN_FILES = ("tables", "figure_data", "models", "exports", "summary.json")
PAGE_FILES = ("report.ipynb", "report.html")


def read_summary(folder: Path) -> dict[str, Any] | None:
    """The summary of a run, or None if sensaug wrote none here."""
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
    except (OSError, ValueError):
        return None
    return summary if isinstance(summary, dict) and "question" in summary else None


def check_replaceable(folder: Path, names: tuple[str, ...]) -> None:
    if (taken := [name for name in names if (folder / name).exists()]) and read_summary(folder) is None:
        raise InputError(f"{folder / taken[0]} is not from a sensaug run, and would be lost. Choose another folder.")


@contextmanager
def replacing(folder: Path, names: tuple[str, ...]) -> Iterator[Path]:
    """Yields a new folder. If all goes well, its entries take the place of `names`; other files are left alone."""
    check_replaceable(folder, names)
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=folder.parent))
    new, old, moved = scratch / "new", scratch / "old", []
    try:
        new.mkdir()
        old.mkdir()
        yield new
        folder.mkdir(exist_ok=True)
        _carry_over(folder, new, names)
        for source, target in [(folder, old), (new, folder)]:
            for name in names:
                if (source / name).exists():
                    moved.append(((source / name).rename(target / name), source / name))
    except BaseException:
        for there, back in reversed(moved):
            there.rename(back)
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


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
