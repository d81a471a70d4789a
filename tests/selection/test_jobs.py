import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sensaug import cache, regression_study
from sensaug.cache import Keys, remembered
from sensaug.messages import InputError
from sensaug.selection.jobs import run_jobs, running


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSAUG_CACHE", str(tmp_path))
    return tmp_path / "fits"


def table(rows=200):
    levels = {"role": "train", "asset": "", "part": "p", "recording": np.repeat(["a", "b"], rows // 2), "run": 0}
    levels |= {"step": range(rows), "row": range(rows), "time": pd.date_range("2024", periods=rows, tz="UTC")}
    values = np.random.default_rng(0).normal(size=(rows, 3)).astype("float32")
    return pd.DataFrame(values, pd.MultiIndex.from_frame(pd.DataFrame(levels)), ["a", "b", "c"])


def fits(count=6):
    X = table()
    return [partial(cross_val_predict, RandomForestRegressor(3, random_state=n), X, X["a"], cv=2) for n in range(count)]


def key(*args, **keywords):
    return Keys().of_job(partial(np.mean, *args, **keywords))


def run(jobs, workers=1, **where):
    with running(workers, **where) as done:
        return run_jobs(jobs), done


def python(code, **settings):
    opening = "from functools import partial; import numpy as np; from sensaug.selection.jobs import *\n"
    return psutil.Popen([sys.executable, "-c", opening + code], stdout=subprocess.PIPE, text=True, **settings)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_only_new_jobs_run_and_results_keep_their_order():
    first, cold = run(fits(2) + fits(2))
    again, warm = run(fits(3)[::-1])
    assert (cold.computed, cold.reused, warm.computed, warm.reused) == (2, 0, 1, 2)
    assert np.array_equal(first[:2], again[:0:-1]) and np.array_equal(first[:2], first[2:])


def test_results_do_not_depend_on_the_workers(folder):
    alone, _ = run(fits())
    shutil.rmtree(folder)
    together, done = run(fits(), workers=2)
    assert done.computed == 6 and np.array_equal(alone, together)


def test_the_workers_stay_between_calls():
    processes = {process for _ in range(4) for process in run([partial(os.getpid)] * 4, workers=2)[0]}
    assert len(processes) <= 2 and os.getpid() not in processes


def test_equal_tables_share_a_key_whatever_their_layout():
    half = table().iloc[:100]  # with unused index levels
    index = pd.MultiIndex.from_frame(half.index.to_frame())
    by_row = pd.DataFrame(np.ascontiguousarray(half), index, half.columns, copy=False)
    by_column = pd.concat([half[name].copy() for name in half], axis=1)
    assert key(half) is not None and key(half) == key(by_row) == key(by_column)


def test_any_change_of_data_or_settings_changes_the_key():
    X = table()
    nudged, described = X.copy(), X.copy()
    nudged.iloc[123, 1] += np.float32(1e-6)
    described.attrs["unit"] = "bar"
    grades = pd.Series(["x", "y"], dtype="category")
    values = [X, nudged, described, X.astype(float), X[::-1], X.rename(columns={"a": "d"}), X.rename({"a": "d"})]
    values += [X.rename_axis(index={"run": "lap"}), X["a"], X["b"], X.to_numpy(), X.to_numpy().reshape(3, -1)]
    values += [grades, grades.cat.reorder_categories(["y", "x"]), grades.astype(str), Ridge(1), Ridge(2), 1, 1.0, "1"]
    values += [pd.MultiIndex.from_arrays([times]) for times in ([1.0, np.nan], [np.nan, 1.0], [np.nan, np.nan])]
    values += [Ridge().fit(X, X["a"]), Ridge().fit(X, X["b"])]
    keys = {key(X, axis=0), key(X, axis=1), key(X, 0), *map(key, values)}
    assert None not in keys and len(keys) == 3 + len(values)


def test_a_key_is_the_same_in_another_process(tmp_path):
    from lightgbm import LGBMRegressor

    X = table()
    models = [RandomForestRegressor(2), HistGradientBoostingRegressor(max_iter=2), LGBMRegressor(n_estimators=2)]
    value = [X, set("abcdef"), *(model.fit(X, X["a"]) for model in models)]
    pd.to_pickle(value, tmp_path / "value")
    code = f"import pandas; print(Keys().of_job(partial(np.mean, pandas.read_pickle({str(tmp_path / 'value')!r}))))"
    assert key(value) is not None and python(code).communicate()[0].strip() == key(value)


def test_fitting_code_is_part_of_the_key_and_report_code_is_not(tmp_path):
    shutil.copytree(cache.PACKAGE, tmp_path / "sensaug")

    def code_after_editing(*names):
        for name in names:
            with (tmp_path / "sensaug" / name).open("a") as file:
                file.write("X = 1\n")
        command = [sys.executable, "-c", "from sensaug.cache import CODE; print(CODE)"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    assert code_after_editing("cli.py", "report/page.py") == cache.CODE != code_after_editing("models/trees.py")


def test_code_edited_after_loading_stores_nothing(folder, monkeypatch, capsys):
    monkeypatch.setitem(cache.SOURCE_TIMES, cache.PACKAGE / "models/trees.py", 0)
    run(fits(2))
    assert not folder.exists() and capsys.readouterr().err.count("Restart") == 1


@lru_cache
def own_function(value):
    return value


def test_a_users_own_code_reaches_the_workers_and_is_never_reused(folder):
    class Own(Ridge):
        def predict(self, X):
            return np.full(len(X), 7.0)

    X = table()
    [predicted], _ = run([partial(cross_val_predict, make_pipeline(Own()), X, X["a"])], workers=2)
    assert (predicted == 7).all() and not folder.exists()
    assert key(FunctionTransformer(own_function)) is None and key(FunctionTransformer(np.log)) is not None


@pytest.mark.parametrize("workers", [1, 2])
def test_later_jobs_find_what_a_job_remembered(workers):
    def draw():  # unseeded, so only the cache gives the same twice
        return remembered(np.random.default_rng).random()

    assert run([partial(draw)], workers)[0] == run([partial(draw)], workers)[0]
    assert draw() != draw()


def test_a_job_may_run_jobs_itself():
    [inner], _ = run([partial(lambda: (os.getpid(), *run_jobs([partial(os.getpid)])))], workers=2)
    assert inner[0] == inner[1]


def test_what_a_job_prints_goes_to_stderr(capsys):
    run([partial(print, "chatter")])
    assert capsys.readouterr() == ("", "chatter\n")


def test_warnings_are_counted_even_from_the_cache():
    with warnings.catch_warnings(action="error"):
        counts = [run([partial(np.mean, [])])[1].warned for _ in range(2)]
    assert counts == [{"RuntimeWarning": 1}] * 2


def test_a_job_has_one_thread_even_in_libraries_that_it_loads():
    code = """
def threads():
    import lightgbm, threadpoolctl, torch
    return {torch.get_num_threads(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())}
running(1)
first = run_jobs([partial(threads)])
import torch
torch.set_num_threads(3)
print(first, run_jobs([partial(threads)]), torch.get_num_threads())
"""
    assert python(code, env=os.environ | {"OMP_NUM_THREADS": "4"}).communicate()[0].strip() == "[{1}] [{1}] 3"


@pytest.mark.parametrize(
    "damage", [lambda content: content[:500], lambda content: content[:-99] + b"?" + content[-98:]]
)
def test_damaged_entries_are_computed_again(damage, folder, capsys):
    jobs = [partial(np.arange, 1000 + number) for number in range(3)]
    run(jobs)
    for entry in folder.iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    results, done = run(jobs)
    assert done.computed == 3 and results[0].tolist() == list(range(1000))
    assert capsys.readouterr().err.count("damaged entries") == 1 and run(jobs)[1].reused == 3


def test_a_cache_that_cannot_be_written_is_named_once(folder, capsys):
    folder.write_text("in the way")
    with running(1):
        assert [run_jobs([partial(np.sum, [number, 1])] * 2) for number in range(2)] == [[1, 1], [2, 2]]
    assert capsys.readouterr().err.count("Fits are not kept") == 1


def test_the_least_recently_used_entries_go_at_the_limit(folder, monkeypatch):
    monkeypatch.setenv("SENSAUG_CACHE_GB", "0.002")
    a, b, c = (partial(np.full, 100_000, number) for number in range(3))
    run([a, b])
    for entry in folder.iterdir():
        os.utime(entry, (0, 0))
    (folder / "notes.txt").write_text("mine")
    run([a, c])
    assert run([a, c])[1].reused == 2 and run([b])[1].reused == 0 and (folder / "notes.txt").exists()


def test_a_killed_run_leaves_no_workers_and_resumes(folder):
    victim = python("running(2); run_jobs([partial(np.arange, n) for n in range(4)] + [partial(time.sleep, 600)] * 2)")
    try:
        wait_for(lambda: len(list(folder.glob("*.pickle"))) == 4)
        family = victim.children(recursive=True)
    finally:
        victim.kill()
        victim.wait()
    assert len(family) >= 2
    wait_for(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family), 60)
    assert run([partial(np.arange, number) for number in range(5)])[1].reused == 4


def test_two_runs_share_a_cache_that_both_trim(monkeypatch):
    monkeypatch.setenv("SENSAUG_CACHE_GB", "0.001")
    code = (
        "running(1); print({int(np.sum(run_jobs([partial(np.full, 9999, n) for n in range(30)]))) for _ in range(30)})"
    )
    runs = [python(code, stderr=subprocess.STDOUT) for _ in range(2)]
    for said, _ in (one.communicate() for one in runs):
        assert said.strip().endswith(f"{{{9999 * sum(range(30))}}}") and "damaged" not in said


def test_a_worker_that_grows_is_replaced_without_a_warning():
    code = """
def grow(number):
    vars(np).setdefault("held", []).append(np.ones(45_000_000))
    time.sleep(1.1)
    return os.getpid()
with running(2):
    print(len(set(run_jobs([partial(grow, number) for number in range(6)]))))
"""
    processes, complaints = python(code, stderr=subprocess.PIPE).communicate()
    assert int(processes) > 2 and "Warning" not in complaints


def test_a_worker_that_dies_is_a_clear_error():
    with pytest.raises(InputError, match="lack of memory"):
        run([partial(os._exit, 1)], workers=2)


@pytest.fixture
def cluster(tmp_path):
    def start(*words):
        command = [sys.executable, "-m", "dask", *words, "--host=127.0.0.1", f"--scheduler-file={tmp_path / 'at.json'}"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return psutil.Popen([*command, "--no-dashboard", "--dashboard-address=127.0.0.1:0"], **quiet)

    processes = [start("scheduler", "--port=0"), *(start("worker", "--nthreads=1", "--no-nanny") for _ in range(2))]
    try:
        wait_for(lambda: (tmp_path / "at.json").exists() and (tmp_path / "at.json").read_text().endswith("}"))
        yield json.loads((tmp_path / "at.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results_even_if_a_worker_dies(cluster, tmp_path, monkeypatch):
    address, workers = cluster

    def die_once(job):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return job()

    jobs = fits()
    remote, _ = run([*jobs[:3], partial(die_once, jobs[3]), *jobs[4:]], scheduler=address)
    assert [worker.poll() for worker in workers].count(-signal.SIGKILL) == 1
    assert np.array_equal(remote, [job() for job in jobs])

    monkeypatch.setattr("sensaug.selection.cluster.CODE", "another version")
    with pytest.raises(InputError, match="other versions"):
        run([partial(np.arange, 3)], scheduler=address)


def test_a_study_keeps_its_tables_when_a_worker_is_killed_midway(cluster, folder, tmp_path, monkeypatch):
    address, workers = cluster
    settings = {"learners": ["ridge", "boosting"], "methods": "noise", "tune": False}
    with ThreadPoolExecutor(1) as background:
        remote = background.submit(regression_study, **settings, scheduler=address)
        wait_for(lambda: remote.done() or len(list(folder.glob("*.pickle"))) >= 3)
        workers[0].kill()
        assert not remote.done()
    monkeypatch.setenv("SENSAUG_CACHE", str(tmp_path / "empty"))
    local = regression_study(**settings, workers=1)
    pd.testing.assert_frame_equal(remote.result().results, local.results, check_exact=True)
    assert remote.result().recipe == local.recipe


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("sensaug.selection.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            running(scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
