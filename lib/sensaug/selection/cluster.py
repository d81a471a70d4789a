"""Run jobs on a Dask cluster. joblib's Dask backend scatters the data, which is then lost with a worker."""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

lazy from distributed import as_completed

from sensaug.cache import CODE
from sensaug.messages import InputError

CONNECT_SECONDS = 10
OTHER_VERSIONS = "A Dask worker has other versions of sensaug or its libraries. Install the same everywhere."


def connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('`scheduler` needs Dask. In the project folder: pip install ".[cluster]"') from None
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Start one, or unset `scheduler`.") from None


def run_on_cluster(scheduler: str, run_one: Callable, jobs: dict[int, partial]) -> Iterator[Any]:
    """Yields `run_one(place, job)` for each job as it finishes."""
    with connect(scheduler) as client:
        if not client.nthreads():
            print("Waiting for a Dask worker to join.", file=sys.stderr)
        submit = partial(client.submit, pure=False)
        # Each argument travels once, as a task: the scheduler can then replace a lost copy.
        values = {id(value): value for job in jobs.values() for value in (*job.args, *job.keywords.values())}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = {identity: submit(partial(_same, value)) for identity, value in values.items()}
        futures = [
            submit(
                partial(_checked, CODE, partial(run_one, place), job.func),
                [sent[id(value)] for value in job.args],
                {name: sent[id(value)] for name, value in job.keywords.items()},
            )
            for place, job in jobs.items()
        ]
        for future in as_completed(futures, loop=client.loop):
            yield future.result()


def _same(value: Any) -> Any:
    return value


def _checked(code: str, run: Callable, function: Callable, args: list[Any], keywords: dict[str, Any]) -> Any:
    if code != CODE:
        raise InputError(OTHER_VERSIONS)
    return run(partial(function, *args, **keywords))
