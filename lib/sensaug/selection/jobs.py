"""Run jobs on all cores or on a Dask cluster, skipping those that the cache holds."""

import os
import sys
import threading
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from functools import lru_cache, partial
from importlib import import_module
from typing import Any, Self
from unittest.mock import patch

import joblib
from joblib.parallel import LokyBackend
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from sensaug.cache import Cache, Keys, Outcome, compute, job_cache, remembered
from sensaug.messages import InputError
from sensaug.selection.cluster import connect, run_on_cluster

THREAD_VARIABLES = ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"]


class Running:
    """Where jobs run, and a count of them. `warned` says how many jobs raised each kind of warning."""

    def __init__(self, workers: int | None = None, scheduler: str | None = None, outer: Self | None = None) -> None:
        self.workers, self.scheduler, self.outer = workers or joblib.cpu_count(), scheduler, outer
        self.computed = self.reused = 0
        self.fitting_seconds, self.has_forecast = 0.0, False
        self.warned: Counter[str] = Counter()
        self._counted: set[str] = set()
        self._has_spoken = False
        self._started, self._ended = time.monotonic(), 0.0

    @property
    def seconds(self) -> float:
        return (self._ended or time.monotonic()) - self._started

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        global _current
        self._ended, _current = time.monotonic(), self.outer or self

    def count(self, key: str | None, outcome: Outcome, *, reused: bool) -> None:
        """Each job counts once, so that a cold run does not seem to reuse its own fits."""
        if key not in self._counted:
            self._counted.update([key] if key else [])
            self.reused += reused
            self.computed += not reused
            self.warned.update(outcome.warned)
            if self.outer:
                self.outer.count(key, outcome, reused=reused)

    def say_once(self, trouble: str) -> None:
        if trouble and not self._has_spoken:
            self._has_spoken = True
            print(f"\r{trouble}", file=sys.stderr)  # over the progress bar, if there is one


_current = Running()


def running(workers: int | None = None, scheduler: str | None = None) -> Running:
    """Run jobs in so many processes, or on that Dask scheduler: from now on, or within a `with` block."""
    global _current
    run = Running(workers, scheduler, outer=_current)
    if scheduler:
        connect(scheduler).close()
    elif run.workers > 1:
        # The workers start and load the libraries while the caller reads its data.
        with _parallel(run.workers, backend := _backend()):
            for _ in range(run.workers):
                backend.submit(_load_libraries)
    _current = run
    return run


def current() -> Running:
    """What the last call of `running` set. Without one, jobs run on all cores."""
    return _current


def run_jobs(jobs: Sequence[partial], stage: str = "Fitting") -> list[Any]:
    """The jobs' results, in order. Each job has one thread, so they do not depend on the number of workers."""
    if job_cache.get():  # within a job, the other cores are taken
        return [remembered(job.func, *job.args, **job.keywords) for job in jobs]
    run, cache, keys = current(), Cache(), list(map(Keys().of_job, jobs))
    # Equal jobs run once, in the place of the last of them.
    places = {key: place for place, key in enumerate(keys) if key}
    outcomes = {place: outcome for key, place in places.items() if (outcome := cache.get(key))}
    order = [places[key] if key else place for place, key in enumerate(keys)]
    for place, outcome in outcomes.items():
        run.count(keys[place], outcome, reused=True)
    if missing := {place: jobs[place] for place in order if place not in outcomes}:
        progress = tqdm(total=len(missing), desc=stage, unit="job", leave=False, delay=1, smoothing=0)
        started = time.monotonic()
        with progress, closing(_finished(missing, run, cache)) as finished:
            for place, outcome, trouble in finished:
                if key := keys[place]:
                    cache.put(key, outcome)  # at once, so that a killed run loses only the jobs under way
                outcomes[place] = outcome
                run.count(key, outcome, reused=False)
                run.say_once(cache.trouble or trouble)
                progress.update()
        run.fitting_seconds += time.monotonic() - started
        cache.trim()
    return [outcomes[place].value for place in order]


def _finished(jobs: dict[int, partial], run: Running, cache: Cache) -> Any:
    if run.scheduler:
        yield from run_on_cluster(run.scheduler, _run_one, jobs)
    elif run.workers == 1:
        yield from (_run_one(place, job, cache) for place, job in jobs.items())
    else:
        try:
            calls = (joblib.delayed(_run_one)(place, job, cache) for place, job in jobs.items())
            yield from _parallel(run.workers, _backend())(calls)
        except BrokenProcessPool as error:
            raise InputError(f"A worker stopped, perhaps for lack of memory. Try `workers: 1`. ({error})") from error


def _run_one(place: int, job: partial, cache: Cache | None = None) -> tuple[int, Outcome, str]:
    cache = cache or Cache()  # a Dask worker has its own
    token = job_cache.set(cache)
    try:
        with one_thread(), redirect_stdout(sys.stderr):  # a library's chatter stays out of the page
            return place, compute(job), cache.trouble
    finally:
        job_cache.reset(token)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limits BLAS, OpenMP, torch and joblib."""
    with ExitStack() as limits:
        if torch := sys.modules.get("torch"):
            limits.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        limits.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
        # For libraries that the job itself loads.
        limits.enter_context(patch.dict(os.environ, dict.fromkeys(THREAD_VARIABLES, "1")))
        limits.enter_context(joblib.parallel_config("sequential"))
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools is slow, so it is done again only after an import."""
    return ThreadpoolController()


def _backend() -> LokyBackend:
    """joblib keeps the workers between calls, as long as these settings stay the same."""
    return LokyBackend(inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(),))


def _parallel(workers: int, backend: LokyBackend) -> joblib.Parallel:
    # joblib replaces a worker that has grown by 300 MB, as loading torch does, and warns although no job is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", module="joblib")
    # Large arrays are shared through memory, and copied only if a job writes to them.
    return joblib.Parallel(workers, backend, "generator_unordered", batch_size=1, max_nbytes="5M", mmap_mode="c")


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for that itself."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()


def _load_libraries() -> None:
    for name in ("sklearn.ensemble", "lightgbm"):
        import_module(name)
