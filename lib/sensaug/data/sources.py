"""Paths, patterns, named data and DataFrames as one list of sources."""

import glob
import hashlib
import re
from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from sensaug.data import named
from sensaug.messages import InputError


@dataclass(frozen=True, eq=False)
class Source:
    """One file or DataFrame, under the name that reports and messages use."""

    name: str
    content: Path | pd.DataFrame
    data_set: str | None = None
    part: str | None = None
    role: str = "train"

    def checksum(self) -> str:
        if isinstance(self.content, Path):
            return named.sha256(self.content)
        plain = self.content.astype(dict.fromkeys(self.content.columns[self.content.dtypes == "object"], str))
        rows = pd.util.hash_pandas_object(plain, index=False).to_numpy()
        return hashlib.sha256(repr(list(self.content.columns)).encode() + rows.tobytes()).hexdigest()


def find_sources(given: Any, role: str) -> list[Source]:
    """What the parameter `role` stands for. A file that two patterns match counts once."""
    found = [] if given is None else _find(given, role)
    return [replace(source, role=role) for source in found] if role in ("validation", "test") else found


def _find(given: Any, role: str) -> list[Source]:
    if isinstance(given, dict):
        sources = []
        for name, item in given.items():
            found = _expand(item, str(name), role)
            sources += [replace(found[0], name=str(name))] if len(found) == 1 else found
        return sources
    items = list(given) if isinstance(given, list | tuple) else [given]
    names = [role] if len(items) == 1 else [f"{role}_{number}" for number in range(1, len(items) + 1)]
    sources = [source for item, name in zip(items, names, strict=True) for source in _expand(item, name, role)]
    distinct = {s.content.resolve() if isinstance(s.content, Path) else s.name: s for s in sources}
    return tell_apart(list(distinct.values()))


def tell_apart(sources: list[Source]) -> list[Source]:
    """Files of one name in different folders get as many folders in their names as it takes."""
    paths = {source.content.resolve() for source in sources if isinstance(source.content, Path)}
    deepest = max((len(path.parts) for path in paths), default=0)
    endings = Counter(path.parts[-depth:] for path in paths for depth in range(1, deepest))
    renamed = []
    for source in sources:
        if isinstance(source.content, Path) and source.name.endswith(source.content.name):
            parts = source.content.resolve().parts
            depth = next((depth for depth in range(1, len(parts)) if endings[parts[-depth:]] == 1), 1)
            source = replace(source, name="/".join(parts[-depth:])) if depth > 1 else source
        renamed.append(source)
    return renamed


def _expand(item: Any, name: str, role: str) -> list[Source]:
    if isinstance(item, pd.DataFrame):
        return [Source(name, item)]
    if hasattr(item, "columns"):
        raise InputError(f"`{role}` takes pandas DataFrames, not {type(item).__module__}. Convert it with to_pandas().")
    if not str(item).startswith(named.PREFIX):
        return [Source(path.name, path) for path in _find_files(str(item), role)]
    data_set, paths = named.fetch(str(item))
    if data_set == "kit-milling":
        return [Source(path.name.split("_alldata")[0], path, data_set, part=path.name.split("_")[2]) for path in paths]
    return [Source(path.name, path, data_set) for path in paths]


def _find_files(pattern: str, role: str) -> list[Path]:
    path = Path(pattern).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        raise InputError(f"`{role}`: {pattern} is a folder. Name its files, such as {path / '*.csv'}.")
    matches = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207 (may be absolute)
    # Excel keeps a lock file, ~$NAME, beside an open workbook.
    files = [match for match in matches if match.is_file() and not match.name.startswith("~$")]
    if not files:
        nearest = get_close_matches(path.name, [sibling.name for sibling in path.parent.glob("*")], n=1)
        hint = f"Did you mean {path.with_name(nearest[0])}?" if nearest else f"The current folder is {Path.cwd()}."
        raise InputError(f"`{role}`: no file matches {pattern}. {hint}")
    # run_2 comes before run_10.
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), str(file)))
