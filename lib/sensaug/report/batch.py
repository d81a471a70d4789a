"""Running many parameter sets, where one bad set does not stop the others."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sensaug.data.named import MissingData
from sensaug.messages import InputError
from sensaug.report.folders import clear_abandoned
from sensaug.report.parameter_sets import NOTEBOOKS, find_notebook, find_parameter_files, parameter_sets
lazy from sensaug.report.execute import execute
lazy from sensaug.report.overviews import write_index, write_sweep

DATA_NAMES = {"train", "data", "tasks"}


def run_reports(name: str | None, files: list[Path], overrides: dict[str, str], out: Path) -> bool:
    """Run one notebook, or all of them if `name` is None. Returns whether all went well.

    A set whose named data is absent is skipped, unless it was asked for by name or nothing else could run.
    """
    if len({file.stem.casefold() for file in files}) < len(files):
        raise InputError("Two parameter files have the same name, so they would share a run folder. Rename one.")
    own = [path.stem for path in sorted(Path("notebooks").glob("*.ipynb")) if Path("params", path.stem).is_dir()]
    for folder in out.glob("*/"):
        clear_abandoned(folder)
    outcomes: Counter[str] = Counter()
    for notebook in map(find_notebook, [name] if name else dict.fromkeys([*NOTEBOOKS, *own])):
        # With data on the command line, the stored sets would all be that one run under wrong names.
        found = files or ([] if DATA_NAMES & set(overrides) else find_parameter_files(notebook))
        sources: Sequence[Path | None] = found or [None]
        for file in sources:
            outcomes += _run_file(notebook, file, overrides, out)
    if outcomes["done"] and (index := write_index(out)):
        print(f"All reports: {index}")
    return not outcomes["failed"] and not (outcomes["skipped"] and (files or not outcomes["done"]))


def _run_file(notebook: Path, file: Path | None, overrides: dict[str, str], out: Path) -> Counter[str]:
    try:
        sets = parameter_sets(notebook, file, overrides)
    except InputError as error:
        print(f"{file or notebook.stem}: {error}", file=sys.stderr)
        return Counter(["failed"])

    outcomes: Counter[str] = Counter()
    done, folder = {}, out / notebook.stem
    # A file stands for one study, which a new run replaces. A command line may name other data each time.
    keep_other_data = file is None or bool(DATA_NAMES & set(overrides))
    for one in sets:
        try:
            written = execute(notebook, one.values, folder / one.name, keep_other_data=keep_other_data)
        except (InputError, OSError) as error:
            outcome = "skipped" if isinstance(error, MissingData) else "failed"
            print(f"{outcome.capitalize()} {notebook.stem}/{one.name}: {error}", file=sys.stderr)
        else:
            outcome = "done"
            done[written] = one.swept
            print(f"Wrote {written / 'report.html'}", flush=True)
        outcomes[outcome] += 1
    if any(done.values()):
        comparison = write_sweep(folder / (file.stem if file else "custom"), done, keep_other_data=keep_other_data)
        print(f"Compared in {comparison / 'report.html'}")
    return outcomes
