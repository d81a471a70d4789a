"""Reading parameters from YAML so that text stays text. PyYAML alone reads 1:30 as 90, 010 as 8 and NO as false."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from sensaug.messages import InputError

MOST_FILE_BYTES = 1_000_000
TAG = "tag:yaml.org,2002:"
# YAML 1.2, except that a whole number with a leading zero is text.
PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+|\.inf)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        None: [(TAG + kind, re.compile(f"({pattern})$")) for kind, pattern in PLAIN_VALUES.items()]
    }


def read_parameters(file: Path, *, declared: bool = True) -> dict[str, Any]:
    """A parameter file's values. If `declared`, a declaration will convert them, so 1.10 may stay as it is written."""
    try:
        if file.stat().st_size > MOST_FILE_BYTES:
            raise InputError("This is too large for a parameter file. Name your data under `train` or `data`.")
        values = _load(file.read_bytes(), declared)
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


def typed_value(text: str, *, declared: bool = True) -> Any:
    """A value from the command line. Lists, mappings and null are YAML; the declaration converts all else."""
    if text in ("null", "None"):
        return None
    try:
        return _load(text, declared) if text.startswith(("[", "{")) else text
    except yaml.YAMLError:  # such as a pattern that starts with a bracket
        return text


def _load(content: str | bytes, declared: bool) -> Any:
    loader = _Loader(content)
    if (root := loader.get_single_node()) is None:
        return None
    waiting, seen = [(root, declared)], set()
    while waiting:
        node, keep_spelling = waiting.pop()
        if node in seen:  # an alias
            continue
        seen.add(node)
        if isinstance(node, yaml.MappingNode):
            _refuse_repeats([key for key, _ in node.value])
            # No declaration converts an estimator's settings.
            waiting += [(part, keep_spelling and pair[0].value != "settings") for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(part, keep_spelling) for part in node.value]
        elif keep_spelling and _loses_spelling(node):
            node.tag = TAG + "str"
    return loader.construct_document(root)


def _loses_spelling(node: yaml.Node) -> bool:
    """Whether a name would come back as another one: 1.10 as 1.1, or 12E3 as 12000.0."""
    kind = node.tag.removeprefix(TAG)
    if kind == "bool":
        return node.value not in ("true", "false")
    return kind in ("int", "float") and str(_Loader("").construct_object(node)) != node.value


def _refuse_repeats(keys: list[yaml.Node]) -> None:
    lines: dict[str, int] = {}
    for key in keys:
        name, line = str(key.value), key.start_mark.line + 1
        if name in lines:
            raise InputError(f"`{name}` is given twice, on lines {lines[name]} and {line}. Keep one.")
        lines[name] = line
