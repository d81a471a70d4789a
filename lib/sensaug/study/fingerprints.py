"""Keys for the cache: a job's key changes with its data, its settings, the code it runs and the libraries."""

import ast
import hashlib
import io
import pickle
import sys
import uuid
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ["numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "lightgbm", "torch"]
VERSIONED_MODULES = {"numpy", "scipy", "pandas", "sklearn", "imblearn", "lightgbm", "sensaug", "builtins", "copyreg"}


class Fingerprints:
    """Hashes each argument once, however many jobs share it. Arguments must not change meanwhile."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, str]] = {}

    def of_value(self, value: Any) -> str:
        if id(value) not in self._known:
            # Holding the value keeps its id from being given to another object.
            self._known[id(value)] = (value, joblib.hash(_hashable(value), coerce_mmap=True))
        return self._known[id(value)][1]

    def of_job(self, job: partial) -> str:
        function: Any = job.func
        parts = [*map(code_fingerprint, modules_of(job)), function.__qualname__, *map(self.of_value, job.args)]
        parts += [f"{name}={self.of_value(value)}" for name, value in sorted(job.keywords.items())]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def modules_of(job: partial) -> list[str]:
    """Where a job's code is: with its function, and with the classes of its arguments, such as a model."""
    classes = {type(value).__module__ for value in (*job.args, *job.keywords.values())}
    return sorted({job.func.__module__, *(module for module in classes if module.startswith("sensaug."))})


@cache
def code_fingerprint(module: str) -> str:
    """Covers `module` and all of sensaug that it imports, but not comments, docstrings or layout."""
    found: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        path = PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")
        if name.startswith("sensaug.") and name not in found and path.is_file():
            found[name], imports = _code_and_imports(path)
            waiting += imports
    return hashlib.sha256(repr([sorted(found.items()), sys.version_info[:2], library_versions()]).encode()).hexdigest()


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ["sensaug", *LIBRARIES]}


@cache
def _code_and_imports(path: Path) -> tuple[str, list[str]]:
    tree = ast.parse(path.read_bytes())
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.dump(tree), imports


def _hashable(value: Any) -> Any:
    """An estimator with a user's own code in it gets a key that no later run has: we cannot see that code change."""
    if not hasattr(value, "estimator"):
        return value
    foreign = []

    class Inspector(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            module = getattr(part, "__module__", None) or type(part).__module__
            if module.split(".")[0] in VERSIONED_MODULES:
                return NotImplemented
            foreign.append(module)
            return str, ()

    Inspector(io.BytesIO()).dump(value)
    return uuid.uuid4().hex if foreign else value
