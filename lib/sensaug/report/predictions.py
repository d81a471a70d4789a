"""Where `sensaug predict` writes its table."""

import glob
import sys
from pathlib import Path

import pandas as pd

from sensaug.messages import InputError
from sensaug.report.folders import PAGE_FILES, RUN_FILES, write_csv

FORMATS = (".csv", ".csv.gz", ".txt", ".parquet")


def check_output(out: Path, patterns: list[str], run_folder: Path) -> None:
    """Refuse a name that promises another format, or whose file the command reads."""
    if out.suffix and not out.name.lower().endswith(FORMATS):
        raise InputError(f"`--out` cannot write {out.suffix} files. End the name with one of {', '.join(FORMATS)}.")
    if not out.is_file():
        return
    paths = [Path(pattern).expanduser() for pattern in patterns]
    paths += [Path(match) for path in paths for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if _among(out, paths):
        raise InputError(f"`--out` names the data file {out}, which would be lost. Choose another name.")
    # The models may lie in a folder of their own.
    own = (
        [run_folder] if (run_folder / "model.json").exists() else [run_folder / name for name in RUN_FILES + PAGE_FILES]
    )
    if _among(out, [*own, *(path for entry in own for path in entry.rglob("*"))]):
        raise InputError(f"`--out` names {out}, which belongs to the run and would be lost. Choose another name.")


def write_output(table: pd.DataFrame, out: Path | None) -> None:
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)
    if out and out.suffix.lower() == ".parquet":
        out.parent.mkdir(parents=True, exist_ok=True)
        table.to_parquet(out, index=False)
    else:
        write_csv(table, out or sys.stdout)


def _among(file: Path, paths: list[Path]) -> bool:
    return any(path.is_file() and file.samefile(path) for path in paths)
