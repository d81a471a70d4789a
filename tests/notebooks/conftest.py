import sys
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from sensaug.selection.jobs import running

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.fixture(scope="session")
def run_cells(tmp_path_factory):
    """Runs a notebook in this process, up to the cell that holds `until`, and returns the names that it defined."""

    def run(name, until=None, **parameters):
        cells = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells
        sources = [cell.source for cell in cells if cell.cell_type == "code"]
        given = {"workers": 1, "out": str(tmp_path_factory.mktemp(name) / "run"), **parameters}
        sources.insert(1, "\n".join(["# Parameters", *(f"{key} = {value!r}" for key, value in given.items())]))
        with pytest.MonkeyPatch.context() as patch, running(1):
            patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
            patch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
            shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
            patch.setattr(shell, "enable_gui", lambda gui=None: None)
            try:
                for source in sources:
                    shell.run_cell(source, store_history=True).raise_error()
                    if until and until in source:
                        break
            finally:
                InteractiveShell.clear_instance()
        return SimpleNamespace(**shell.user_ns)

    return run
