"""Public data sets by name, such as dataset:secom: found in SENSAUG_DATA, or downloaded once."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pooch

from sensaug.data.names import folded, matching
from sensaug.messages import InputError, unknown_name

PREFIX = "dataset:"
GITHUB = "https://raw.githubusercontent.com"
CHECKSUMS = dict(line.split() for line in Path(__file__).with_name("checksums.txt").read_text("utf-8").splitlines())

ENGINE_INPUTS = ["speed", "load", "lambda", "ignition_angle", "fuel_cutoff"]
PAPER_MILL_CSV = "processminer-rare-event-mts - data.csv"
PAPER_MILL_FORM = "https://docs.google.com/forms/d/e/1FAIpQLSdyUk3lfDl7I5KYK_pw285LCApc-_RcoC0Tf9cnDnZ_TWzPAw/viewform"


class MissingData(InputError):
    """A named data set is not on this computer and could not be downloaded."""


@dataclass(frozen=True)
class DataSet:
    """A data set's publisher and licence, the folder of a public copy, and what its files do not say."""

    credit: str
    url: str | None
    columns: list[str] | None = None
    step_seconds: float | None = None
    simulated: bool = False


DATA_SETS = {
    "kit-milling": DataSet(
        "Milling data: KIT wbk, doi 10.35097/1462 and 10.35097/1738. Licence: treat as CC BY-NC-ND 4.0.",
        f"{GITHUB}/marcus314/DA_4_Machine_Tools/73f25b13f7d90fc3eca8515f1cdca346570d75a0/Datensaetze/preprocessed/",
    ),
    "umich-mill": DataSet(
        "CNC mill data: University of Michigan SMART lab, 2018. Licence: CC0.",
        f"{GITHUB}/SaeedShurrab/Tool-Wear-Detection-in-CNC-Milling-Operartions/"
        "e4f4852b1a2b3e221bfde0ed60c3df361d70d441/tool-wear-detection-in-cnc-mill/",
    ),
    "paper-mill": DataSet(
        "Paper mill data: ProcessMiner; Ranjan et al., arXiv 1809.10717. Licence: reported as CC BY-NC-SA 4.0.", None
    ),
    "secom": DataSet(
        "SECOM data: McCann and Johnston, UCI, doi 10.24432/C54305. Licence: CC BY 4.0.",
        f"{GITHUB}/santprac/semiconductor-defect-prediction/e16f237fa622b8aac0b51b3ec9792985fd29808f/",
    ),
    "ur3-stops": DataSet(
        "UR3 CobotOps data: Tyrovolas et al., UCI, doi 10.24432/C5J891. Licence: CC BY 4.0.",
        f"{GITHUB}/arundahiya94/UR3-CobotOps-Data-Analytics/f5671e736a26e5eab26c0d34689c88af9612f4a8/data/",
    ),
    "bosch-engine": DataSet(
        "Engine data: Bosch Research. Licence: CC BY-SA 4.0.",
        f"{GITHUB}/boschresearch/Bosch-Engine-Datasets/16d1bae048f5aa9459a5d1f98c695a05ba63c032/gengine1/",
        [*ENGINE_INPUTS, "particles", "CO", "CO2", "HC", "NOx", "O2", "T_manifold", "T_catalyst"],
        step_seconds=0.1,
    ),
    "cmapss": DataSet(
        "Simulated turbofan data (C-MAPSS): NASA; Saxena et al., PHM 2008. Licence: none stated.",
        f"{GITHUB}/hankroark/Turbofan-Engine-Degradation/ffde9492639af9c02ef6ab6607f8029dc8302591/CMAPSSData/",
        ["engine", "cycle", *(f"setting_{n}" for n in range(1, 4)), *(f"sensor_{n}" for n in range(1, 22))],
        simulated=True,
    ),
}


def fetch(reference: str) -> tuple[str, list[Path]]:
    """The name of the data set and the files that 'dataset:SET/PATTERN' stands for."""
    name, _, pattern = reference.removeprefix(PREFIX).strip().partition("/")
    name = folded(name)
    if name not in DATA_SETS:
        raise unknown_name("data set", name, DATA_SETS)
    files = [path.removeprefix(f"{name}/") for path in CHECKSUMS if path.startswith(f"{name}/")]
    if name == "paper-mill":
        return name, [_find_paper_mill()]
    chosen = matching(pattern, files) or matching(f"{pattern}*", files)
    if not chosen:
        raise unknown_name(f"file of {name}", pattern, [file.split("_alldata")[0] for file in files])
    return name, [_find_or_download(name, file) for file in chosen]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _folders(name: str) -> list[Path]:
    """Where a data set may be. Downloads go to the last, as SENSAUG_DATA may be read-only."""
    roots = [os.environ.get("SENSAUG_DATA"), pooch.os_cache("sensaug") / "data"]
    return [Path(root, name).expanduser() for root in roots if root]


def _find_paper_mill() -> Path:
    folders = _folders("paper-mill")
    for folder in folders:
        for pattern in (PAPER_MILL_CSV, "data.zip", "processminer*.csv", "processminer*.zip"):
            if found := sorted(folder.glob(pattern)):
                return found[0]
    raise MissingData(
        f"The paper-mill data is handed out by its authors. Request it at {PAPER_MILL_FORM} "
        f"and put {PAPER_MILL_CSV!r}, or data.zip, into {folders[0]}."
    )


def _find_or_download(name: str, file: str) -> Path:
    checksum, folders, data_set = CHECKSUMS[f"{name}/{file}"], _folders(name), DATA_SETS[name]
    for path in (folder / file for folder in folders):
        if path.is_file():
            if sha256(path) != checksum:
                raise InputError(f"{path} is not the published file: its SHA-256 differs. Delete or replace it.")
            return path
    url = f"{data_set.url}{file}"
    print(f"Downloading {file}. {data_set.credit}", file=sys.stderr)
    try:
        return Path(pooch.retrieve(url, f"sha256:{checksum}", fname=file, path=folders[-1], progressbar=True))
    except (OSError, ValueError) as error:
        cause = "could not be downloaded" if isinstance(error, OSError) else "was downloaded with the wrong SHA-256"
        raise MissingData(f"{file} {cause}. Get it from {url} and put it into {folders[0]}.") from error
