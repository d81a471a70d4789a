"""Run a study's jobs on all cores or on a Dask cluster, skipping those that the cache holds."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, Self

import joblib
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from sensaug import _SOURCE_TIMES
from sensaug.messages import InputError
from sensaug.study.cache import Outcome, compute, look_up, open_cache
from sensaug.study.cluster import Cluster
from sensaug.study.fingerprints import Fingerprints


class Runner:
    """Called with a list of `functools.partial` jobs, it returns their results in order.

    Every job runs on one thread, so results do not depend on the number of workers.
    """

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        self.workers = workers or joblib.cpu_count()
        self.scheduler = scheduler
        self.started = time.monotonic()
        self.computed = self.reused = 0
        self.warned: Counter[str] = Counter()
        self._counted: set[str] = set()
        self._fingerprints = Fingerprints()

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            self._cache = resources.enter_context(open_cache())
            self._cluster = Cluster(self.scheduler, self._fingerprints) if self.scheduler else None
            if self._cluster:
                resources.callback(self._cluster.close)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def __call__(self, jobs: Sequence[partial], stage: str = "Fitting") -> list[Any]:
        keys = [self._fingerprints.of_job(job) for job in jobs]
        outcomes = {key: outcome for key in set(keys) if (outcome := look_up(self._cache, key)) is not None}
        missing = {key: job for key, job in zip(keys, jobs, strict=True) if key not in outcomes}
        if missing:
            _check_code_unchanged()
            with tqdm(total=len(missing), desc=stage, unit="job", leave=False, delay=1, smoothing=0) as progress:
                for key, outcome in self._run(missing):
                    _check_code_unchanged()
                    # Stored at once, so that a run that is killed loses only the jobs under way.
                    self._cache.set(key, outcome, retry=True)
                    outcomes[key] = outcome
                    progress.update()
        for key in outcomes.keys() - self._counted:
            self._counted.add(key)
            self.computed += key in missing
            self.reused += key not in missing
            self.warned.update(outcomes[key].warned)
        return [outcomes[key].value for key in keys]

    def _run(self, jobs: dict[str, partial]) -> Iterator[tuple[str, Outcome]]:
        if self._cluster:
            return self._cluster.run(_run_one, jobs)
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            parallel = joblib.Parallel(self.workers, return_as="generator_unordered", batch_size=1, max_nbytes="20M")
        return parallel(joblib.delayed(_run_one)(key, job.func, *job.args, **job.keywords) for key, job in jobs.items())


def _check_code_unchanged() -> None:
    """Old code that is still loaded would store its results under the new code's key."""
    for path, changed in _SOURCE_TIMES.items():
        if path.parent.name != "report" and (not path.exists() or path.stat().st_mtime_ns != changed):
            raise InputError(f"sensaug's {path.name} has changed since it was loaded. Restart the kernel or Python.")


def _run_one(key: str, function: Any, /, *args: Any, **keywords: Any) -> tuple[str, Outcome]:
    with thread_pools().limit(limits=1):
        return key, compute(partial(function, *args, **keywords))


@cache
def thread_pools() -> ThreadpoolController:
    # It can only limit libraries that are loaded, and this one brings its own OpenMP and BLAS.
    import sklearn  # noqa: F401

    return ThreadpoolController()
