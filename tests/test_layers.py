import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "lib/sensaug"
LAYERS = {"messages": 0, "data": 1, "scoring": 1, "augment": 2, "models": 2, "study": 3, "report": 4, "cli": 5}


def test_imports_run_one_way():
    wrong = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sensaug."):
                other = node.module.split(".")[1]
                if other != own and LAYERS[other] >= LAYERS[own]:
                    wrong.append(f"{path.name} imports {node.module}")
    assert wrong == []
