"""Running one notebook with one parameter set, through to its page."""

import logging
import sys
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from sensaug.data.named import MissingData
from sensaug.messages import InputError
from sensaug.report.exporter import ReportExporter
from sensaug.report.folders import (
    PAGE_FILES,
    RUN_FILES,
    check_replaceable,
    folder_for,
    move_in,
    read_summary,
    unfinished,
    write_summary,
)


class OwnKernel(AsyncKernelManager):
    """Ignores installed kernels, so that "python3" is the interpreter that sensaug runs in."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))


def execute(notebook: Path, values: dict[str, Any], folder: Path, *, keep_other_data: bool = False) -> Path:
    """Returns the run folder. With `keep_other_data`, a numbered one if `folder` holds a study of other data."""
    failed = folder.with_name(f"{folder.name}.failed.ipynb")
    if not keep_other_data:
        check_replaceable(folder, PAGE_FILES + RUN_FILES)
    with unfinished(folder.parent) as new:
        executed = new / "report.ipynb"
        try:
            _run(notebook, values | {"out": str(new.resolve())}, executed)
        except BaseException as error:
            name = getattr(error, "ename", None)
            if name == MissingData.__name__:
                raise MissingData(getattr(error, "evalue", "")) from None
            if executed.exists():
                _keep(executed, values, failed)
            if name or isinstance(error, DeadKernelError):
                cause = getattr(error, "evalue", "Python stopped, perhaps for lack of memory. Try `workers: 1`.")
                kind = f"{name}: " if name not in (None, InputError.__name__) else ""
                raise InputError(f"{kind}{cause}\nThe failed notebook is kept as {failed}") from None
            raise
        resources = {"metadata": {"path": str(notebook.parent)}}  # where the images in its prose are
        page, _ = ReportExporter().from_notebook_node(_keep(executed, values, executed), resources)
        (new / "report.html").write_text(page, encoding="utf-8")
        if (summary := read_summary(new)) is None:  # a user's notebook need not save one
            write_summary(new, summary := {"title": notebook.stem, "question": "", "verdict": None})
        folder = folder_for(summary, folder) if keep_other_data else folder
        move_in(new, folder, PAGE_FILES + RUN_FILES)
    failed.unlink(missing_ok=True)
    return folder


def _run(notebook: Path, values: dict[str, Any], executed: Path) -> None:
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    papermill.execute_notebook(
        nbformat.read(notebook, as_version=4),
        # papermill fills in braces in a path.
        str(executed).replace("{", "{{").replace("}", "}}"),
        values,
        kernel_name="python3",
        kernel_manager_class=OwnKernel,
        # This ends the kernel's whole process group, and so the workers too.
        shutdown_kernel="immediate",
        extra_arguments=["--HistoryManager.hist_file=:memory:", "--log-level=ERROR"],
        request_save_on_cell_execute=False,
        progress_bar=False,
        stderr_file=sys.stderr,
    )


def _keep(executed: Path, values: dict[str, Any], target: Path) -> Any:
    """Write the notebook so that it can be run again: its `out` was a scratch folder, which will be gone."""
    notebook = nbformat.read(executed, as_version=4)
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = "\n".join(["# Parameters", *(f"{name} = {value!r}" for name, value in values.items())])
    nbformat.write(notebook, target)
    return notebook
