"""Collecting a running notebook's parameters."""

import ast
from pathlib import Path

from IPython import get_ipython

from sensaug.data.options import checked
from sensaug.messages import InputError
from sensaug.parameters import RunParameters
from sensaug.report.folders import RUN_FILES, check_replaceable
from sensaug.selection.jobs import running

MARK = "# Parameters"


def notebook_parameters[P: RunParameters](declaration: type[P]) -> P:
    """The checked values of the parameters cell, and of the cell that papermill adds below it. Starts the workers.

    The cells' text is read, not just the known names, so that a misspelt parameter is noticed. Both start with MARK.
    """
    shell = get_ipython()
    names: set[str] = set()
    for cell in reversed(shell.user_ns["In"] if shell else []):
        if cell.startswith(MARK):
            names |= _assigned(ast.parse(cell))
            if cell.splitlines()[0] != MARK:  # not papermill's, so this is the notebook's own
                break
    if not names:
        raise InputError(f"Run the parameters cell first. Its first line must start with {MARK!r}.")
    if "sweep" in names:
        raise InputError("A parameter file with `sweep` gives several reports, so run it with `sensaug report`.")
    given = sorted(name for name in names if not name.startswith("_") and name in shell.user_ns)
    try:
        parameters = checked(declaration, {name: shell.user_ns[name] for name in given})
    except InputError as error:
        if str(error).endswith(("not False.", "not True.")):
            raise InputError(f"{error} papermill reads NO, yes, on and off as switches: put them in quotes.") from None
        raise
    if parameters.out:
        check_replaceable(Path(parameters.out), RUN_FILES)
    running(parameters.workers, parameters.scheduler)
    return parameters


def _assigned(node: ast.AST) -> set[str]:
    """The names that a cell assigns to, also under `if`, but not those within its functions and classes."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        parts = [part for target in targets for part in ast.walk(target)]
        return {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return set()
    return set().union(*map(_assigned, ast.iter_child_nodes(node)))
