"""Collecting a running notebook's parameters."""

import ast
from pathlib import Path
from typing import Any

from IPython import get_ipython

from sensaug.messages import InputError
from sensaug.report.folders import RUN_FILES, check_replaceable

MARK = "# Parameters"


def notebook_parameters() -> dict[str, Any]:
    """Every name set in the notebook's parameters cell, and in the cell that papermill adds below it.

    The cells' text is read, not just the known names, so that a misspelt parameter is noticed. Both start with MARK.
    """
    shell = get_ipython()
    names = set()
    for cell in reversed(shell.user_ns["In"] if shell else []):
        if cell.startswith(MARK):
            assignments = [node for node in ast.parse(cell).body if isinstance(node, ast.Assign)]
            names |= {name.id for node in assignments for name in node.targets if isinstance(name, ast.Name)}
            if cell.splitlines()[0] != MARK:  # not papermill's, so this is the notebook's own
                break
    if not names:
        raise InputError(f"Run the parameters cell first. Its first line must start with {MARK!r}.")
    if "sweep" in names:
        raise InputError("A parameter file with `sweep` gives several reports, so run it with `sensaug report`.")
    parameters = {name: shell.user_ns[name] for name in sorted(names) if not name.startswith("_")}
    if parameters.get("out"):
        check_replaceable(Path(str(parameters["out"])), RUN_FILES)
    return parameters
