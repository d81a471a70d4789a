"""The `sensaug` command. Its imports are lazy, so that `--help` is instant."""

import argparse
import shutil
import signal
import sys
import warnings
from pathlib import Path
from typing import Any

from sensaug.messages import DataWarning, InputError, counted
lazy from sensaug.report.batch import run_reports
lazy from sensaug.report.parameter_files import typed_value
lazy from sensaug.report.parameter_sets import shipped
lazy from sensaug.report.predictions import check_output, write_output
lazy from sensaug.saved.files import load_model


def main(words: list[str] | None = None) -> int:
    arguments = _parser().parse_args(words)
    # Being told to stop is treated like Ctrl-C, so that the workers stop too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return arguments.command(arguments)
    except (InputError, OSError) as error:
        print(f"sensaug: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nsensaug: stopped. Finished fits are kept, and the same command carries on from them.", file=sys.stderr)
        return 130


def _report(arguments: argparse.Namespace) -> int:
    if arguments.all == bool(arguments.notebook):
        raise InputError("Name a notebook, such as regression_study, or give --all.")
    return 0 if run_reports(arguments.notebook, arguments.files, dict(arguments.parameter), arguments.out) else 1


def _predict(arguments: argparse.Namespace) -> int:
    settings = {name: typed_value(text) for name, text in arguments.parameter}
    if arguments.out:
        events = settings.get("events") or []
        inputs = [*arguments.data, *map(str, events if isinstance(events, list) else [events])]
        check_output(arguments.out, inputs, Path(arguments.run_folder).expanduser())
    with warnings.catch_warnings(action="always", category=DataWarning):
        warnings.showwarning = lambda message, *_: print(f"sensaug: {message}", file=sys.stderr)
        model: Any = load_model(arguments.run_folder, trust=arguments.trust)
        data = arguments.data if len(arguments.data) > 1 else arguments.data[0]
        is_failure_model = hasattr(model, "episodes")
        if (arguments.episodes or arguments.threshold is not None) and not is_failure_model:
            raise InputError("`--episodes` and `--threshold` are for the model of a failure study.")
        if arguments.intervals and is_failure_model:
            raise InputError("`--intervals` is for the model of a regression study.")
        settings |= {"threshold": arguments.threshold} if is_failure_model else {"intervals": arguments.intervals}
        if arguments.episodes:
            table = model.episodes(data, plain=arguments.plain, **settings)
        else:
            table = model.predict(data, plain=arguments.plain, **settings)
            table = table if any(table.index.names) else table.rename_axis("row")
    write_output(table, arguments.out)
    return 0


def _init(arguments: argparse.Namespace) -> int:
    copied = kept = 0
    for kind, pattern in [("notebooks", "*.ipynb"), ("params", "**/*.yaml")]:
        for source in sorted(shipped(kind).glob(pattern)):
            target = arguments.folder / kind / source.relative_to(shipped(kind))
            if target.exists() or target.is_symlink():
                kept += 1
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
                copied += 1
    print(
        f"Copied {counted(copied, 'file')} to {arguments.folder}."
        + f" Left {kept} already there as they were." * bool(kept)
    )
    print("In that folder, try: sensaug report regression_study params/regression_study/simulated.yaml")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sensaug", description="Will synthetic data make my model better, which kind, and how much?"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    report = commands.add_parser("report", help="run a notebook and write its report")
    report.add_argument("notebook", nargs="?", help="such as regression_study or failure_study, or a path")
    report.add_argument("files", nargs="*", type=Path, metavar="PARAMS.yaml", help="default: each in params/NOTEBOOK")
    report.add_argument("--all", action="store_true", help="run every notebook with each of its parameter sets")
    report.add_argument("--out", type=Path, default=Path("reports"), metavar="DIR", help="default: reports")
    report.set_defaults(command=_report)

    predict = commands.add_parser("predict", help="apply a run's model to new files")
    predict.add_argument("run_folder")
    predict.add_argument("data", nargs="+", metavar="data_file")
    predict.add_argument("--out", type=Path, metavar="FILE", help="a CSV or Parquet file; default: standard output")
    predict.add_argument("--plain", action="store_true", help="use the model trained on real rows alone")
    predict.add_argument("--intervals", action="store_true", help="add the ends of each prediction's interval")
    predict.add_argument("--episodes", action="store_true", help="a row per alarm episode, not per row of data")
    predict.add_argument("--threshold", type=float, metavar="CHANCE", help="raise alarms from this chance on")
    predict.add_argument("--trust", action="append", default=[], metavar="CLASS", help="a class of yours in the model")
    predict.set_defaults(command=_predict)

    for command, what in [(report, "set a parameter"), (predict, "change how the files are read")]:
        command.add_argument(
            "-p", dest="parameter", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help=what
        )

    init = commands.add_parser("init", help="copy the notebooks and parameter sets to work on; overwrites nothing")
    init.add_argument("folder", type=Path)
    init.set_defaults(command=_init)
    return parser
