"""Run jobs on a Dask cluster."""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sensaug.messages import InputError
from sensaug.study.fingerprints import Fingerprints, code_fingerprint, modules_of

CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, scheduler: str, fingerprints: Fingerprints) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('`scheduler` needs Dask. In the project folder: pip install ".[cluster]"') from None
        try:
            self._client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(f"No Dask scheduler answers at {scheduler}. Start one, or unset `scheduler`.") from None
        self._fingerprints = fingerprints
        self._sent: dict[str, Any] = {}

    def close(self) -> None:
        self._client.close()

    def run(self, run_one: Callable, jobs: dict[str, partial]) -> Iterator[Any]:
        from distributed import as_completed

        if not self._client.nthreads():
            print("Waiting for a Dask worker to join.", file=sys.stderr)
        futures = [
            self._client.submit(
                _checked,
                {module: code_fingerprint(module) for module in modules_of(job)},
                partial(run_one, key, job.func),
                [self._send(value) for value in job.args],
                {name: self._send(value) for name, value in job.keywords.items()},
                key=f"job-{key}",
            )
            for key, job in jobs.items()
        ]
        for future in as_completed(futures, loop=self._client.loop):
            yield future.result()

    def _send(self, value: Any) -> Any:
        """Each argument travels once, as a task and not by `scatter`: the scheduler can then replace a lost copy."""
        key = f"argument-{self._fingerprints.of_value(value)}"
        if key not in self._sent:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._sent[key] = self._client.submit(partial(_same, value), key=key)
        return self._sent[key]


def _same(value: Any) -> Any:
    return value


def _checked(code: dict[str, str], job: partial, args: list[Any], keywords: dict[str, Any]) -> Any:
    if any(code_fingerprint(module) != expected for module, expected in code.items()):
        raise InputError("A Dask worker has other versions of sensaug or its libraries. Install the same everywhere.")
    return job(*args, **keywords)
