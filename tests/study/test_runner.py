import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from sensaug import InputError, failure_study, regression_study
from sensaug.models.regressors import REGRESSORS
from sensaug.study import fingerprints
from sensaug.study.cache import open_cache
from sensaug.study.runner import Runner

SMALL = {"models": ["forest_simple", "network_simple"], "methods": ["noise", "mirror"], "tune": False, "steps": 50}


@pytest.fixture
def fresh_cache(tmp_path_factory, monkeypatch):
    def renew():
        folder = tmp_path_factory.mktemp("fresh")
        monkeypatch.setenv("SENSAUG_CACHE", str(folder))
        return folder

    return renew


@pytest.fixture(scope="module")
def reference():
    return regression_study(**SMALL, workers=1)


def cached_jobs():
    with open_cache() as cache:
        return len(cache)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_only_affected_fits_run_again(reference):
    assert regression_study(**SMALL, workers=1, title="Another").record.jobs_computed == 0
    changed = regression_study(**SMALL | {"steps": 60}, workers=1).record
    assert changed.jobs_computed > 0 and changed.jobs_reused >= 12


def test_results_do_not_depend_on_the_workers(reference, fresh_cache):
    fresh_cache()
    parallel = regression_study(**SMALL, workers=2)
    assert parallel.record.jobs_computed > 0
    assert parallel.results.equals(reference.results) and parallel.search.known == reference.search.known


def test_changed_data_or_settings_change_the_key():
    def key(*args, **keywords):
        return fingerprints.Fingerprints().of_job(partial(np.mean, *args, **keywords))

    data, other = np.zeros(100_000), np.zeros(100_000)
    assert key(data) == key(other)
    other[54_321] = 1e-9
    models = [key(data, REGRESSORS[name]) for name in REGRESSORS]
    assert len({key(data), key(other), key(data, axis=0), *models}) == 3 + len(models)


@pytest.mark.parametrize(
    ("file", "addition", "changes"),
    [
        ("augment/noise.py", "X = 1", True),
        ("models/trees.py", "X = 1", True),
        ("models/layers.py", "X = 1", True),
        ("models/trees.py", "# a comment", False),
        ("cli.py", "X = 1", False),
    ],
)
def test_changed_fitting_code_changes_the_key(file, addition, changes, monkeypatch):
    from sensaug.study.regression_jobs import fit

    def key():
        fingerprints.code_fingerprint.cache_clear()
        fingerprints._code_and_imports.cache_clear()
        return fingerprints.Fingerprints().of_job(partial(fit, REGRESSORS["forest_simple"]))

    read = Path.read_bytes
    with monkeypatch.context() as patch:
        extra = {fingerprints.PACKAGE / file: f"\n{addition}\n".encode()}
        patch.setattr(Path, "read_bytes", lambda path: read(path) + extra.get(path, b""))
        edited = key()
    assert (edited != key()) == changes


def test_a_cut_off_entry_is_computed_again(fresh_cache):
    folder, job = fresh_cache(), partial(np.arange, 100_000)
    with Runner(1) as run:
        run([job])
    [entry] = folder.rglob("*.val")
    entry.write_bytes(entry.read_bytes()[:5000])
    with Runner(1) as run:
        assert run([job])[0][-1] == 99_999 and run.computed == 1


def test_the_cache_keeps_to_its_limit(fresh_cache, monkeypatch):
    folder = fresh_cache()
    monkeypatch.setenv("SENSAUG_CACHE_GB", "0.01")
    with Runner(1) as run:
        run([partial(np.full, 100_000, number) for number in range(60)])
    assert 0 < sum(path.stat().st_size for path in folder.rglob("*.val")) < 11e6


def test_a_killed_run_resumes_and_two_runs_share_a_cache(reference, fresh_cache):
    fresh_cache()
    command = [
        sys.executable,
        "-c",
        f"import sensaug; print(sensaug.regression_study(**{SMALL}, workers=1).results.to_json())",
    ]
    victim, survivor = (subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2))
    wait_for(lambda: cached_jobs() >= 8)
    victim.kill()
    resumed = regression_study(**SMALL, workers=1)
    assert victim.communicate()[0] == "" and resumed.record.jobs_reused >= 8
    assert resumed.results.equals(reference.results)
    assert survivor.communicate()[0].strip() == reference.results.to_json()


@pytest.fixture
def cluster(tmp_path):
    import json

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, "--host=127.0.0.1", f"--scheduler-file={tmp_path / 'at.json'}"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        options = ["--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        return psutil.Popen(command + options, env=os.environ | {"SENSAUG_CACHE": str(tmp_path)}, **quiet)

    processes = [start("scheduler", "--port=0"), *(start("worker", "--nthreads=1", "--no-nanny") for _ in range(2))]
    try:
        wait_for(lambda: (tmp_path / "at.json").exists() and (tmp_path / "at.json").read_text().endswith("}"))
        yield json.loads((tmp_path / "at.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_even_if_a_worker_dies(reference, cluster, fresh_cache):
    from distributed import Client

    address, workers = cluster
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=90)
    fresh_cache()

    def kill_one():
        wait_for(lambda: cached_jobs() >= 6)
        workers[0].kill()

    killer = threading.Thread(target=kill_one)
    killer.start()
    remote = regression_study(**SMALL, scheduler=address)
    killer.join()
    assert workers[0].wait(10) == -signal.SIGKILL
    assert remote.record.jobs_reused == 0 and remote.results.equals(reference.results)

    settings = {"models": "forest", "methods": "imsda", "features": "rows", "tune": False, "repeats": 1, "blocks": 3}
    remote = failure_study(**settings, scheduler=address)
    fresh_cache()
    assert remote.results.equals(failure_study(**settings, workers=1).results)


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    import socket

    monkeypatch.setattr("sensaug.study.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            regression_study(scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_code_edited_after_loading_stores_nothing(fresh_cache, monkeypatch):
    from sensaug import _SOURCE_TIMES

    fresh_cache()
    monkeypatch.setitem(_SOURCE_TIMES, fingerprints.PACKAGE / "models/trees.py", 0)
    with pytest.raises(InputError, match="Restart"):
        regression_study(**SMALL, workers=1)
    assert cached_jobs() == 0


def test_mixup_can_feed_a_network():
    """Its neighbour search crashes on repeated points in the processor mode that networks train in."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 2)), columns=["a", "y"])
    table["y"] = table["y"].clip(lower=0) * (table.index % 500 > 400)
    study = regression_study(
        train=table, targets="y", models="network_simple", methods="mixup", tune=False, steps=10, workers=1
    )
    assert np.isfinite(study.results["baseline"]).all()
