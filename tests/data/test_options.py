import subprocess
import sys

import pytest
from pydantic import ValidationError

from sensaug.data.options import FileOptions, RecordingOptions, StreamOptions, seconds_in


@pytest.mark.parametrize(
    ("given", "names"),
    [("a", ["a"]), (17, ["17"]), ("[a, 'b, c', F [N]]", ["a", "b, c", "F [N]"]), ("[XY]1_*", ["[XY]1_*"]), ("[]", [])],
)
def test_one_name_or_a_typed_list_is_a_list(given, names):
    assert FileOptions(exclude=given).exclude == names


@pytest.mark.parametrize(("text", "seconds"), [("500ms", 0.5), ("2 minutes", 120), (0.25, 0.25), ("1e-3", 0.001)])
def test_durations(text, seconds):
    assert seconds_in(text) == seconds


@pytest.mark.parametrize(
    "bad",
    [
        {"resample": "5m"},
        {"timezone": "Berlin"},
        {"tag": "t"},
        {"lable": "y"},
        {"label": "y", "events": "e.csv"},
        {"label": "y", "run_to_failure": True},
    ],
)
def test_bad_parameters_are_refused(bad):
    with pytest.raises(ValidationError):
        StreamOptions(**bad)


def test_reading_options_survive_json(make_run):
    options = RecordingOptions(train=make_run(), targets="current", resample="1s", delimiter="tab").file_options()
    assert FileOptions.model_validate_json(options.model_dump_json()) == options


def test_every_option_is_described():
    assert all(
        field.description for model in (RecordingOptions, StreamOptions) for field in model.model_fields.values()
    )


def test_options_load_without_pandas():
    code = "import sys, sensaug.data.options; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
