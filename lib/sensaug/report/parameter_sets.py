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

from pydantic import TypeAdapter

from sensaug import parameters as declared
from sensaug.data.options import checked
from sensaug.messages import InputError, unknown_name
from sensaug.report.parameter_files import read_parameters, typed_value

# In the order that `--all` runs them: quick ones first, and the summary after the fits it reuses.
NOTEBOOKS: dict[str, type[declared.RunParameters]] = {
    "regression_study": declared.RegressionParameters,
    "failure_study": declared.FailureParameters,
    "augmentation_gallery": declared.GalleryParameters,
    "paper_mill_breaks": declared.PaperMillParameters,
    "milling_known_part": declared.ExperimentParameters,
    "milling_unseen_part": declared.ExperimentParameters,
    "milling_summary": declared.MillingParameters,
    "across_machines": declared.AcrossParameters,
}
MOST_SWEEP_RUNS = 100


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


def parameter_sets(notebook: Path, file: Path | None, overrides: dict[str, str]) -> list[ParameterSet]:
    """The checked sets in one file: several if it has a `sweep`. `overrides` is text from the command line."""
    try:
        content = json.loads(notebook.read_bytes())
        declaration = NOTEBOOKS.get(content["metadata"].get("sensaug", {}).get("parameters"))
    except ValueError, KeyError, TypeError:
        raise InputError(f"{notebook} is not a notebook.") from None
    defaults = cell_defaults(content)
    values = read_parameters(file, declared=bool(declaration)) if file else {}
    values |= {name: typed_value(text, declared=bool(declaration)) for name, text in overrides.items()}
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
        chosen = {name: _like(defaults.get(name), value) for name, value in (values | swept).items()}
        if declaration:  # together with the values in the notebook's own cell, which a user may have changed
            checked(declaration, defaults | chosen)
        words = " ".join(f"{name} {option}" for name, option in swept.items())
        suffix = f"-{place}-" + re.sub(r"[^\w.]+", "-", words)[:60].strip("-.") if swept else ""
        sets.append(ParameterSet((file.stem if file else "custom") + suffix, chosen, swept))
    return sets


def _like(default: Any, value: Any) -> Any:
    """Text for a switch or a number in the parameters cell is converted, since a cell would take "no" for true."""
    if isinstance(value, str) and type(default) in (bool, int, float):
        with suppress(ValueError):
            return TypeAdapter(bool if isinstance(default, bool) else int | float).validate_python(value)
    return value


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
