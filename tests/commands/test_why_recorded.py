"""`why` on what real releases print for the programs of recordings/errors."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from recordings.record_errors import FOLDER, programs

from tflint_ckpt.cli import main
from tflint_ckpt.restore.errors.log import parse_log

LOGS = {
    (file.stem, title): "\n".join(lines)
    for file in sorted(FOLDER.glob("*.json"))
    for title, lines in json.loads(file.read_text()).items()
}
OLDEST, KERAS_2, KERAS_3 = sorted({release for release, _ in LOGS})

# A part of each program's summary, and then those of the releases that fail in another way.
SUMMARIES = {
    "unknown class": "cannot find `Scale`",
    "unknown class in hdf5": "cannot find `Scale`",
    "unknown function": "cannot find `cube`",
    "unknown loss": "cannot find `pinball`",
    "unknown metric in a folder": "cannot find `gap`",
    "config lacks an argument": "lacks the argument `factor`",
    "config has another argument": "does not take the saved argument `name`",
    "base class refuses an argument": "does not take the saved argument `colour`",
    "safe mode": "refuses to load a lambda",
    "lambda without its global": "does not find `FACTOR`",
    "unbuilt child": "was not built when its weights were loaded",
    "unbuilt load": "was not built when its weights were loaded",
    "unbuilt save": "was not built when it was saved",
    "weights as a model": "no model to load",
    "no file": "no readable file at m.keras",
    "no weights file": "no readable file at m.weights.h5",
    "no path": "is None",
    "weights suffix": "save weights under this name",
    "model suffix": "save a model under this name",
    "save format": "refuses this save_format",
    "callback suffix": "save weights under this name",
    "callback model suffix": "save a model under this name",
    "subclass as hdf5": "a subclassed model as HDF5",
    "layer without config": "refuses to save `Holder`",
    "schedule without config": "refuses to save `Flat`",
    "config that is no data": "refuses to save `Options`",
    "one name twice": "two weights have one name",
    "untracked variable": "a table that is not saved",
    "saved model as a keras model": "not a Keras model",
    "no variables": "has no variables",
    "an error of another kind": None,
    (OLDEST, "unbuilt load"): "has 0 layers with weights",
    (OLDEST, "no file"): "no checkpoint at m.h5",
    (OLDEST, "layer without config"): "refuses to save the model",
    (OLDEST, "schedule without config"): "refuses to save the model",
    (KERAS_2, "unbuilt load"): "has 0 variables",
    (KERAS_3, "unknown metric in a folder"): "refuses this save_format",
    (KERAS_3, "lambda without its global"): "lambda raised",
}


@pytest.mark.parametrize(("release", "title"), LOGS)
def test_a_recorded_error_is_read(release, title):
    summaries = {error.summary() for error in parse_log(LOGS[release, title]).errors}
    expected = SUMMARIES.get((release, title), SUMMARIES[title])
    assert [expected in each for each in summaries] == [True] * bool(expected), summaries


def why(title, log, release=KERAS_3):
    Path("main.py").write_text(programs()[title].replace("tf.__version__", repr(release)))
    args = ["why", "-", "--run=main.py", f"--tensorflow-version={release}", "--format=json"]
    return CliRunner().invoke(main, args, input=log, catch_exceptions=False)


def explained(title, log=None, release=KERAS_3):
    result = why(title, log or LOGS[release, title], release)
    [found] = json.loads(result.stdout)["diagnostics"]
    last_line = len(programs()[title].rstrip().splitlines())
    assert (found["path"], found["line"]) == ("main.py", last_line)
    assert (result.exit_code, found["severity"]) == (1, "error")
    return found


@pytest.mark.parametrize("release", [OLDEST, KERAS_2, KERAS_3])
def test_the_finding_of_check_is_given_for_the_logged_name(release):
    found = explained("config lacks an argument", release=release)
    assert found["message"] == "Keras cannot create `Short` again"
    assert found["details"][0] == "logged: a saved config lacks the argument `factor`"


def test_a_finding_about_another_name_is_only_mentioned():
    found = explained("unknown class", LOGS[KERAS_3, "unknown class"].replace("Scale", "net>Other"))
    assert found["message"] == "Keras cannot find `Other`"
    assert "check finds: Keras will not find `Scale`" in found["details"][0]


def test_a_first_sentence_leads_to_the_finding():
    found = explained("unknown class", "TypeError: Could not locate class 'Scale'.")
    assert found["message"] == "Keras will not find `Scale` to build the model again"


def test_without_a_traceback_or_a_name_the_findings_of_check_are_mentioned():
    result = why("safe mode", "Requested the deserialization of a Lambda layer")
    [found] = json.loads(result.stdout)["diagnostics"]
    assert "check finds: Keras will refuse to load the model's Lambda" in found["details"][0]
    assert [each["path"] for each in found["related"]] == ["main.py"]


def test_a_lambda_is_shown_at_its_load():
    assert "`FACTOR`" in explained("lambda without its global", release=KERAS_2)["message"]


def test_a_failing_save_is_explained():
    assert explained("schedule without config")["message"] == "Keras will refuse to save `Flat`"


def test_an_unknown_error_leads_to_its_restore():
    found = explained("an error of another kind")
    assert found["cause"] == "unknown"
    assert found["details"][:2] == [
        "logged: TypeError: 'int' object is not a mapping",
        "run: main.py",
    ]


def test_an_unknown_error_gets_the_finding_at_its_line():
    found = explained("safe mode", LOGS[KERAS_3, "an error of another kind"])
    assert "Lambda" in found["message"] and "not a mapping" in found["details"][0]


@pytest.mark.parametrize(
    "error",
    [
        "TypeError: Net.__init__() got an unexpected keyword argument 'size'",
        "NameError: name 'load_model' is not defined",
        "AttributeError: 'NoneType' object has no attribute 'endswith'",
    ],
)
def test_an_error_away_from_any_restore_is_not_explained(error):
    result = why("safe mode", f'File "main.py", line 5, in <module>\n{error}')
    assert result.exit_code == 2 and "no restore error was recognized" in result.stderr


def test_an_unknown_error_leads_to_its_save():
    source = "import keras\nkeras.Sequential([keras.Input((2,))]).save('m.keras')\n"
    Path("main.py").write_text(source)
    log = "File \"main.py\", line 2, in <module>\nAttributeError: 'Pos' has no attribute 'size'"
    result = CliRunner().invoke(main, ["why", "-", "--run=main.py", "--format=json"], input=log)
    [found] = json.loads(result.stdout)["diagnostics"]
    assert found["line"] == 2 and "leads to this save" in found["message"]


def test_a_size_that_is_not_known_is_not_blamed_on_other_code():
    Path("main.py").write_text(
        "import keras, sizes\n"
        "model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(sizes.WIDTH)])\n"
        "model.load_weights('m.weights.h5')\n"
    )
    log = "Assign requires shapes of both tensors to match. lhs shape= [4,5] rhs shape= [4,7]"
    result = CliRunner().invoke(main, ["why", "-", "--run=main.py"], input=log)
    assert "it is not known where this size comes from" in result.stdout
