"""Prints docs/parameters.md from the declarations: python -m sensaug.report.reference"""

import json
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from sensaug import parameters as declared
from sensaug.data.options import FileOptions

SECTIONS: dict[str, type[BaseModel]] = {
    "regression_study": declared.RegressionParameters,
    "failure_study": declared.FailureParameters,
    "Both studies": declared.StudyParameters,
    "Both studies: reading files": FileOptions,
    "The milling notebooks (milling_summary has no `machine`)": declared.ExperimentParameters,
    "paper_mill_breaks": declared.PaperMillParameters,
    "augmentation_gallery": declared.GalleryParameters,
    "across_machines": declared.AcrossParameters,
    "Every notebook": declared.RunParameters,
}
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
OPENING = """# Parameters

Notebooks, parameter files, `-p NAME VALUE` and the Python functions take the same names. One name will do for a list,
and paths are relative to the current folder. A parameter with no default shown has `null`.

[Methods](methods.md) has the names that `models`, `learners`, `methods` and `features` take. The first three also take
objects: in Python as they are or as `{"my name": object}`, and in YAML as a class path or
`{class: sklearn.linear_model.Ridge, settings: {alpha: 1e-3}, name: mine}`. The study sets their `random_state`.
"""


def reference() -> str:
    lines = [OPENING]
    for title, declaration in SECTIONS.items():
        parents = [other for other in SECTIONS.values() if other is not declaration and issubclass(declaration, other)]
        lines += [f"## {title}\n", "| name and default | meaning |", "|---|---|"]
        for name, field in declaration.model_fields.items():
            if not any(name in parent.model_fields for parent in parents):
                default = "" if field.default is None else ": " + json.dumps(field.default).replace('"', "")
                lines.append(f"| `{name}{default}` | {field.description}{_allowed(field)} |")
        lines.append("")
    return "\n".join(lines)


def _allowed(field: FieldInfo) -> str:
    bounds = [
        f"{sign}{getattr(rule, key):,}" for rule in field.metadata for key, sign in BOUNDS.items() if hasattr(rule, key)
    ]
    allowed = ", ".join(bounds + _choices(field.annotation))
    return allowed and f" ({allowed})"


def _choices(annotation: object) -> list[str]:
    if get_origin(annotation) is Literal:
        return [f"`{choice}`" for choice in get_args(annotation)]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


if __name__ == "__main__":
    print(reference(), end="")
