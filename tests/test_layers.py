import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "lib/sensaug"
# From the bottom up. A part imports only from the layers before its own.
ORDER = "messages; cache; data; features scoring parameters; augment models; selection; saved lookup prepare; summary"
ORDER += "; studies milling; report; tasks cli"
LAYERS = {name: level for level, names in enumerate(ORDER.split(";")) for name in names.split()}


def test_imports_run_one_way():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sensaug"):
                for other in node.module.split(".")[1:2] or [name.name for name in node.names if name.name in LAYERS]:
                    if other != own and LAYERS[other] >= LAYERS[own]:
                        wrong.append(f"{path.name} imports {other}")
    assert wrong == []
