"""Finished fits on disk, a file each, under a key made of their data, settings, code and library versions."""

import hashlib
import os
import pickle
import sys
import uuid
import warnings
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import platformdirs

from sensaug.messages import InputError

DEFAULT_GIGABYTES = 5
LIBRARIES = ["sensaug", "numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "lightgbm", "torch"]
VERSIONS = {name: version(name) for name in LIBRARIES}
# A change in code from these packages shows in VERSIONS or in the sources. A change in any other code would not.
KNOWN_CODE = {"sensaug", "numpy", "scipy", "pandas", "sklearn", "imblearn", "lightgbm"}
KNOWN_CODE |= {"builtins", "collections", "copyreg", "datetime", "functools", "zoneinfo"}

PACKAGE = Path(__file__).parent
SOURCE_TIMES = {
    path: path.stat().st_mtime_ns
    for path in sorted(PACKAGE.rglob("[!.]*.py"))
    if path.relative_to(PACKAGE).parts[0] not in ("report", "cli.py")
}
CODE = hashlib.sha256(
    repr([sys.version_info[:2], VERSIONS, *(path.read_text(encoding="utf-8") for path in SOURCE_TIMES)]).encode()
).hexdigest()


class Outcome(NamedTuple):
    value: Any
    warned: list[str]  # the kinds of warning that computing it raised


class Cache:
    """Whatever goes wrong with the folder only costs time. `trouble` then says what it was."""

    def __init__(self) -> None:
        place = os.environ.get("SENSAUG_CACHE") or platformdirs.user_cache_dir("sensaug")
        self.folder, self.trouble = Path(place, "fits").expanduser().absolute(), ""
        try:
            self.limit = float(os.environ.get("SENSAUG_CACHE_GB") or DEFAULT_GIGABYTES) * 1e9
        except ValueError:
            raise InputError("SENSAUG_CACHE_GB must be a number of gigabytes, such as 5.") from None

    def get(self, key: str) -> Outcome | None:
        path = self.folder / f"{key}.pickle"
        try:
            content = path.read_bytes()
        except OSError:
            return None
        if hashlib.sha256(content[32:]).digest() != content[:32]:
            self.trouble = f"The cache in {self.folder} has damaged entries. Those fits run again."
            return None
        with suppress(OSError):
            os.utime(path)  # marks it as recently used
        return pickle.loads(content[32:])

    def put(self, key: str, outcome: Outcome) -> None:
        # Renamed once it is whole, so that neither a kill nor another run meets half an entry.
        draft = self.folder / f"{key}.pickle.{uuid.uuid4().hex}"
        try:
            if any(path.stat().st_mtime_ns != changed for path, changed in SOURCE_TIMES.items()):
                self.trouble = "sensaug's code has changed since it was loaded, so fits are not kept. Restart Python."
                return
            content = pickle.dumps(outcome, protocol=5)
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # pickles: nobody else may write here
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(self.folder / f"{key}.pickle")
        except OSError as error:
            self.trouble = f"Fits are not kept in {self.folder}: {error.strerror}. Set SENSAUG_CACHE to another folder."
            with suppress(OSError):
                draft.unlink()

    def trim(self) -> None:
        """Keep to the size limit. The least recently used entries go first."""
        with suppress(OSError):  # another run is trimming too
            entries = {path: path.stat() for path in self.folder.glob("?" * 64 + ".pickle*")}
            size = 0
            for path in sorted(entries, key=lambda path: -entries[path].st_mtime_ns):
                if (size := size + entries[path].st_size) > self.limit:
                    path.unlink(missing_ok=True)


# The cache of the job that is under way.
job_cache: ContextVar[Cache | None] = ContextVar("job_cache", default=None)


def remembered(function: Any, /, *args: Any, **keywords: Any) -> Any:
    """`function(*args)`. Inside a job it goes through the cache, so that later jobs find the result."""
    job, cache = partial(function, *args, **keywords), job_cache.get()
    if cache is None or (key := Keys().of_job(job)) is None:
        return job()
    if (outcome := cache.get(key)) is None:
        cache.put(key, outcome := compute(job))
    for kind in outcome.warned:
        warnings.warn(kind, type(kind, (UserWarning,), {}), stacklevel=1)
    return outcome.value


def compute(job: partial) -> Outcome:
    with warnings.catch_warnings(record=True, action="always") as raised:
        value = job()
    return Outcome(value, sorted({warning.category.__name__ for warning in raised}))


class Keys:
    """Hashes each argument once, however many jobs share it. Arguments must not change meanwhile."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, str]] = {}

    def of_job(self, job: partial) -> str | None:
        """None if the job holds a user's own code: we cannot see that change, so its result is never reused."""
        names = sorted(job.keywords)
        try:
            parts = [self.of_value(value) for value in (job.func, *job.args, *map(job.keywords.get, names))]
        except pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError:
            return None
        return hashlib.sha256(repr([CODE, parts, names]).encode()).hexdigest()

    def of_value(self, value: Any) -> str:
        if id(value) not in self._known:
            digest = hashlib.sha256()
            pickler = _ByContent(SimpleNamespace(write=digest.update), protocol=5)
            pickler.fast = True  # no memo, so it makes no difference which equal parts are one object
            pickler.dump(value)
            # Holding the value keeps its id from being given to another object.
            self._known[id(value)] = value, digest.hexdigest()
        return self._known[id(value)][1]


class _ByContent(pickle.Pickler):
    """Writes equal values alike. A plain pickle also shows memory layout, unused index levels and the order of sets."""

    def persistent_id(self, part: Any) -> Any:
        if callable(part) and hasattr(part, "__qualname__"):  # a class or a function
            module = getattr(part, "__module__", None) or type(part).__module__
            if module.split(".")[0] not in KNOWN_CODE or module.startswith("sensaug.report"):
                raise pickle.PicklingError(f"{module} is not part of the key")
        elif isinstance(part, pd.DataFrame):
            # A table of features may have thousands of columns, which are far quicker to take as one array.
            alike = set(part.dtypes) == {np.dtype("float32")}
            values = part.to_numpy().T if alike else [column.array for _, column in part.items()]
            return type(part), part.attrs, part.columns, part.index, values
        elif isinstance(part, pd.Series):
            return type(part), part.attrs, part.name, part.index, part.array
        elif isinstance(part, pd.MultiIndex):
            renumbered = zip(part.levels, map(pd.factorize, part.codes), strict=True)
            return [(codes.astype("i4"), used < 0, level[used[used >= 0]]) for level, (codes, used) in renumbered]
        elif isinstance(part, pd.Index):
            return part.name, part.array
        elif isinstance(part, pd.arrays.DatetimeArray):
            return str(part.dtype), part.view("i8")
        elif isinstance(part, pd.Categorical):
            return part.categories, part.ordered, part.codes
        elif isinstance(part, pd.api.extensions.ExtensionArray):
            return str(part.dtype), np.asarray(part)
        elif type(part) in (np.ndarray, np.memmap):
            if part.dtype.names:  # field by field, since the bytes between fields are arbitrary
                return [(name, part[name]) for name in part.dtype.names]
            content = part.tolist() if part.dtype.hasobject else hashlib.sha256(part.ravel().view("u1")).digest()
            return part.dtype.str, part.shape, content
        elif isinstance(part, set | frozenset):
            return "set", sorted(part, key=repr)
        return None
