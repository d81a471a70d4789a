"""Simulated data for the built-in examples. Nothing here was measured on a machine."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
lazy from scipy.signal import lfilter

STEP_SECONDS = 0.02
MILL_ROWS = 1200
# Per axis: amperes per m/s² of inertia, of dry friction, per m/s of viscous friction, of gravity, per kN of force.
DRIVES = {"x": (2.0, 0.8, 6.0, 0.0, 1.5), "z": (3.0, 0.6, 4.0, 2.5, 1.5)}


def simulated_mill(seed: int = 0) -> dict[str, Any]:
    """Parameters for a regression study: a mill trained on straight cuts (a bracket) and tested on arcs (a flange)."""
    rng = np.random.default_rng(seed)
    time = np.arange(MILL_ROWS) * STEP_SECONDS
    feed, heading = rng.uniform(0.03, 0.12, 12), rng.integers(0, 4, 12) * np.pi / 2 + rng.normal(0, 0.1, 12)
    paths = {
        "bracket": (np.repeat(feed, MILL_ROWS // 12), np.repeat(heading, MILL_ROWS // 12)),
        "flange": (0.09 + 0.03 * np.sin(0.7 * time), 2.1 * time + 2 * np.sin(0.4 * time)),
    }
    recordings = {
        part: {f"simulated {part} {repeat}": _mill_recording(*path, time, rng) for repeat in (1, 2)}
        for part, path in paths.items()
    }
    kinds = {"velocity": "m/s", "acceleration": "m/s²", "force": "kN"}
    return {
        "train": recordings["bracket"],
        "test": recordings["flange"],
        "targets": [f"current_{axis}" for axis in DRIVES],
        "part": {part: list(repeats) for part, repeats in recordings.items()},
        "axes": {axis: [f"{axis}_*", f"current_{axis}"] for axis in DRIVES},
        "units": {f"{axis}_{kind}": unit for axis in DRIVES for kind, unit in kinds.items()}
        | {f"current_{axis}": "A" for axis in DRIVES},
    }


def _mill_recording(feed: np.ndarray, heading: np.ndarray, time: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    depth = 0.6 + 0.5 * np.sin(0.9 * time) * np.sign(np.sin(0.35 * time))
    columns = {"time": time}
    for (axis, drive), turn in zip(DRIVES.items(), (0, np.pi / 2), strict=True):
        inertia, dry_friction, viscous_friction, gravity, per_force = drive
        velocity = gaussian_filter1d(feed * np.cos(heading - turn), 3)
        acceleration = np.gradient(velocity, STEP_SECONDS)
        # The cutter pushes sideways as well as against the feed.
        force = gaussian_filter1d(14 * depth * feed * np.cos(heading - turn - 1.2), 3)
        friction = dry_friction * np.tanh(velocity / 0.01) + viscous_friction * velocity
        current = inertia * acceleration + friction + gravity + per_force * force
        columns[f"{axis}_velocity"] = velocity + rng.normal(0, 0.001, len(time))
        columns[f"{axis}_acceleration"] = acceleration + rng.normal(0, 0.01, len(time))
        columns[f"{axis}_force"] = force + rng.normal(0, 0.03, len(time))
        columns[f"current_{axis}"] = current + rng.normal(0, 0.25, len(time))
    return _marked(pd.DataFrame(columns))


def simulated_line(seed: int = 0, rows: int = 6000, failures: int = 100) -> dict[str, Any]:
    """Parameters for a failure study: a line with ten drifting sensors, two grades and two kinds of failure."""
    rng = np.random.default_rng(seed)
    sensors = wandering(rows, 10, rng) @ (np.eye(10) + 0.2 * rng.normal(size=(10, 10)))
    sensors += rng.normal(0, 0.3, sensors.shape)
    grade = np.where(np.arange(rows) // 400 % 3 == 0, "heavy", "light")
    sensors[grade == "heavy", :3] += 1.5
    failed = np.zeros(rows, dtype=int)
    signatures = rng.normal(size=(2, 10))
    for row in 20 * rng.choice(np.arange(1, rows // 20), failures, replace=False):
        # A failure builds up over three readings.
        sensors[row - 2 : row + 1] += np.outer([0.15, 0.35, 1], signatures[rng.integers(2)] * rng.uniform(0.4, 1.2))
        failed[row] = 1
    table = pd.DataFrame(sensors, columns=[f"sensor_{number}" for number in range(1, 11)])
    table = table.assign(time=pd.date_range("2025-01-01", periods=rows, freq="5min"), grade=grade, failure=failed)
    return {"data": {"simulated line": _marked(table)}, "label": "failure", "group": "grade"}


def simulated_fleet(seed: int = 0, machines: int = 5, rows: int = 2400) -> dict[str, Any]:
    """Parameters for a failure study: pumps on one clock, and a maintenance log of worn bearings and leaking seals."""
    rng = np.random.default_rng(seed)
    time = pd.date_range("2025-01-01", periods=rows, freq="10min")
    # Each sensor's usual reading and spread, and by how many spreads each kind of failure moves it.
    sensors = {
        "flow": (40, 3),
        "pressure": (6, 0.3),
        "current": (18, 1),
        "vibration": (2.5, 0.3),
        "temperature": (55, 2),
    }
    signatures = {"bearing": [0, 0, 0.8, 2.5, 1.5], "seal": [-1.2, -2.2, 0, 0.5, 0]}
    usual, spread = np.array(list(sensors.values())).T
    weather, build_up = wandering(rows, 1, rng, memory=0.995), np.linspace(0, 1, 13)[1:] ** 2
    tables, log = [], []
    for machine in (f"pump {number + 1}" for number in range(machines)):
        readings = wandering(rows, 1, rng) * [0.9, -0.6, 0.9, 0.3, 0.4] + weather * [0, 0, 0, 0, 0.6]
        readings += rng.normal(0, 0.3, len(sensors)) + rng.normal(0, 0.4, readings.shape)
        for row in np.sort(40 * rng.choice(np.arange(1, rows // 40), rows // 150, replace=False)):
            cause = str(rng.choice(list(signatures)))
            readings[row + 1 - len(build_up) : row + 1] += np.outer(build_up, signatures[cause]) * rng.uniform(0.6, 1.4)
            log.append({"time": time[row], "machine": machine, "cause": cause})
        table = pd.DataFrame(usual + spread * readings, columns=list(sensors))
        tables.append(table.assign(time=time, machine=machine)[["time", "machine", *sensors]])
    return {
        "data": {"simulated fleet": _marked(pd.concat(tables).sort_values(["time", "machine"], ignore_index=True))},
        "events": {"simulated log": _marked(pd.DataFrame(log).sort_values(["time", "machine"], ignore_index=True))},
        "asset": "machine",
        "failure": list(signatures),
        "units": {"flow": "m³/h", "pressure": "bar", "current": "A", "vibration": "mm/s", "temperature": "°C"},
    }


def _marked(table: pd.DataFrame) -> pd.DataFrame:
    table.attrs["simulated"] = True
    return table


def wandering(rows: int, columns: int, rng: np.random.Generator, memory: float = 0.95) -> np.ndarray:
    """Autocorrelated signals with a spread of 1."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(rows + 200, columns)), axis=0)[200:]
