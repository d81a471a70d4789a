"""The `sensaug` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import shutil
import signal
import sys
from pathlib import Path

from sensaug.messages import InputError, counted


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
    from sensaug.report.batch import run_reports
    from sensaug.report.parameter_sets import typed_value

    overrides = {name: typed_value(value) for name, value in arguments.parameter}
    return 0 if run_reports(arguments.notebook, arguments.files, overrides, arguments.out) else 1


def _predict(arguments: argparse.Namespace) -> int:
    from sensaug.report.folders import write_csv
    from sensaug.report.parameter_sets import typed_value
    from sensaug.study.storage import load_model

    if (
        arguments.out
        and arguments.out.exists()
        and Path(arguments.data).exists()
        and arguments.out.samefile(arguments.data)
    ):
        raise InputError("`--out` names the data file, which would be lost. Choose another name.")
    model = load_model(arguments.run_folder, trust=arguments.trust)
    reading = {name: typed_value(value) for name, value in arguments.parameter}
    found = model.predict(arguments.data, plain=arguments.plain, **reading)
    write_csv(found.reset_index(names=found.index.name or "row", allow_duplicates=True), arguments.out or sys.stdout)
    return 0


def _init(arguments: argparse.Namespace) -> int:
    from sensaug.report.parameter_sets import shipped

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

    predict = commands.add_parser("predict", help="apply a run's model to a new file")
    predict.add_argument("run_folder")
    predict.add_argument("data", metavar="data_file")
    predict.add_argument("--out", type=Path, metavar="FILE", help="the CSV file to write; default: standard output")
    predict.add_argument("--plain", action="store_true", help="use the model trained on real rows alone")
    predict.add_argument("--trust", action="append", default=[], metavar="CLASS", help="a class of yours in the model")
    predict.set_defaults(command=_predict)

    for command, what in [(report, "set a parameter"), (predict, "change how the file is read")]:
        command.add_argument(
            "-p", dest="parameter", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help=what
        )

    init = commands.add_parser("init", help="copy the notebooks and parameter sets to work on; overwrites nothing")
    init.add_argument("folder", type=Path)
    init.set_defaults(command=_init)
    return parser
