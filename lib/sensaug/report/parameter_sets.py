"""Finding notebooks and their parameter sets, and checking those before anything runs."""

import ast
import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from sensaug.messages import InputError, unknown_name
from sensaug.study import parameters as declared

# In the order that `--all` runs them: quick ones first, and the summary after the fits it reuses.
NOTEBOOKS: dict[str, type[declared.RunParameters]] = {
    "regression_study": declared.RegressionParameters,
    "failure_study": declared.FailureParameters,
    "augmentation_gallery": declared.GalleryParameters,
    "paper_mill_breaks": declared.PaperMillParameters,
    "milling_known_part": declared.ExperimentParameters,
    "milling_unseen_part": declared.ExperimentParameters,
    "milling_summary": declared.MillingParameters,
}
MOST_SWEEP_RUNS = 100
MOST_FILE_BYTES = 1_000_000


@dataclass(frozen=True)
class ParameterSet:
    name: str
    values: dict[str, Any]
    swept: dict[str, Any]


def shipped(kind: str) -> Path:
    """The package's own "notebooks" or "params": inside it in a wheel, beside lib/ in a checkout."""
    package = Path(__file__).parents[1]
    return package / kind if (package / kind).is_dir() else package.parents[1] / kind


def find_notebook(name: str) -> Path:
    """A path, or a name: first in ./notebooks, then among those shipped."""
    folders = [Path("notebooks"), shipped("notebooks")]
    for path in [Path(name), *(folder / f"{name.removesuffix('.ipynb')}.ipynb" for folder in folders)]:
        if path.suffix == ".ipynb" and path.is_file():
            return path
    raise unknown_name("notebook", name, [path.stem for folder in folders for path in sorted(folder.glob("*.ipynb"))])


def find_parameter_files(notebook: Path) -> list[Path]:
    folder = Path("params", notebook.stem)
    folder = folder if folder.is_dir() else shipped("params") / notebook.stem
    return sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])


def parameter_sets(notebook: Path, file: Path | None, overrides: dict[str, Any]) -> list[ParameterSet]:
    """The checked sets in one file: several if it has a `sweep`."""
    values = (_read(file) if file else {}) | overrides
    if "out" in values:
        raise InputError("`sensaug report` chooses the run folder itself. Use `--out` in place of the parameter `out`.")
    sweep = values.pop("sweep", {})
    if not isinstance(sweep, dict) or not all(isinstance(options, list) and options for options in sweep.values()):
        raise InputError("`sweep` maps parameters to lists of values, such as {ratio: [0.5, 1, 2]}.")
    sweep = {name: options for name, options in sweep.items() if name not in overrides}
    if (count := math.prod(map(len, sweep.values()))) > MOST_SWEEP_RUNS:
        raise InputError(f"This `sweep` has {count:,} runs; the limit is {MOST_SWEEP_RUNS}.")
    sets = []
    for place, options in enumerate(product(*sweep.values()), 1):
        swept = dict(zip(sweep, options, strict=True))
        _check(notebook, values | swept)
        suffix = re.sub(r"[^\w.]+", "-", " ".join(f"{name} {option}" for name, option in swept.items()))[:60].strip(
            "-."
        )
        sets.append(
            ParameterSet((file.stem if file else "custom") + f"-{place}-{suffix}" * bool(swept), values | swept, swept)
        )
    return sets


def typed_value(text: str) -> Any:
    """A value from the command line. Lists, mappings and null are YAML; the declaration converts all else."""
    if text in ("null", "None"):
        return None
    try:
        return yaml.safe_load(text) if text.startswith(("[", "{")) else text
    except yaml.YAMLError:  # such as a pattern that starts with a bracket
        return text


def _read(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > MOST_FILE_BYTES:
            raise InputError("This is too large for a parameter file. Name your data under `train` or `data`.")
        values = yaml.safe_load(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the parameter file: {error.strerror}.") from None
    except yaml.YAMLError as error:
        cause = " ".join(re.sub(r'(?s)in "<byte string>", (line \d+).*?\^', r"(\1)", str(error)).split())
        raise InputError(
            f"Not valid YAML: {cause}. Save it as UTF-8, and put patterns such as '*_x' in quotes."
        ) from None
    if not isinstance(values, dict | None):
        raise InputError("A parameter file has a `name: value` on each line.")
    return values or {}


def _check(notebook: Path, values: dict[str, Any]) -> None:
    """Check the values together with those in the notebook's own cell, which a user may have changed."""
    try:
        content = json.loads(notebook.read_bytes())
        kind = content["metadata"].get("sensaug", {}).get("parameters")
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{notebook} is not a notebook.") from None
    if kind in NOTEBOOKS:
        declared.checked(NOTEBOOKS[kind], cell_defaults(content) | values)


def cell_defaults(notebook: dict[str, Any]) -> dict[str, Any]:
    """The plain values in a notebook's parameters cell."""
    defaults = {}
    for cell in notebook["cells"]:
        if "parameters" in cell["metadata"].get("tags", []):
            with suppress(SyntaxError):  # the kernel will say where
                for node in ast.parse("".join(cell["source"])).body:
                    if isinstance(node, ast.Assign) and not (name := ast.unparse(node.targets[0])).startswith("_"):
                        with suppress(ValueError):  # computed, so only the kernel can know it
                            defaults[name] = ast.literal_eval(node.value)
    return defaults
