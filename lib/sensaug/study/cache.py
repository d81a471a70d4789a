"""Finished fits on disk, shared by runs and limited in size."""

import os
import pickle
import warnings
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import diskcache
import platformdirs

from sensaug.messages import InputError
from sensaug.study.fingerprints import Fingerprints

DEFAULT_GIGABYTES = 5


class Outcome(NamedTuple):
    value: Any
    warned: list[str]  # the kinds of warning that computing it raised


def open_cache() -> diskcache.Cache:
    folder = Path(os.environ.get("SENSAUG_CACHE") or platformdirs.user_cache_dir("sensaug"), "fits").expanduser()
    try:
        limit = int(float(os.environ.get("SENSAUG_CACHE_GB", DEFAULT_GIGABYTES)) * 1e9)
        # Entries are pickles, so nobody else may write here.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use the cache. Check SENSAUG_CACHE and SENSAUG_CACHE_GB: {error}") from None
    return diskcache.Cache(folder, size_limit=limit, eviction_policy="least-recently-used")


def look_up(cache: diskcache.Cache, key: str) -> Outcome | None:
    try:
        return cache.get(key, retry=True)
    except (EOFError, pickle.UnpicklingError):  # cut off, so it is computed again
        return None


def compute(job: partial) -> Outcome:
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        value = job()
    return Outcome(value, sorted({warning.category.__name__ for warning in raised}))


def remembered(job: partial) -> Any:
    """A job's result, for use inside another job: several test sets can then share one fitted model."""
    key = Fingerprints().of_job(job)
    with open_cache() as cache:
        if (outcome := look_up(cache, key)) is None:
            outcome = compute(job)
            cache.set(key, outcome, retry=True)
    for kind in outcome.warned:
        warnings.warn(kind, type(kind, (UserWarning,), {}), stacklevel=1)
    return outcome.value
