"""A hazard speaks once for each model, and warns only where a restore can meet it."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main

TF = "import json, os\nimport tensorflow as tf\nFLAGS = tf.flags.FLAGS\n"
UNITS = 'tf.flags.DEFINE_integer("units", 4, "")\n'
CLASSES = 'tf.flags.DEFINE_integer("classes", 2, "")\n'
BUILD = 'tf.get_variable("w", [FLAGS.units])\n'
BOTH = 'tf.get_variable("w", [FLAGS.units, FLAGS.classes])\n'
SAVE = 'tf.train.Saver().save(tf.Session(), "out/model")\n'
RESTORE = SAVE.replace("save(", "restore(")
RESUME = """
saver, session = tf.train.Saver(), tf.Session()
session.run(tf.global_variables_initializer())
if tf.train.latest_checkpoint("out"):
    saver.restore(session, tf.train.latest_checkpoint("out"))
saver.save(session, "out/model")
"""
BASELINE = ("--baseline", "accepted.json")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def apart(saving, restoring=None):
    return {"train.py": TF + saving + SAVE, "infer.py": TF + (restoring or saving) + RESTORE}


def shared(model):
    return {"model.py": TF + model, **apart("import model\n")}


def documented(*commands):
    return {"README.md": "```sh\n" + "".join(f"python {each}\n" for each in commands) + "```\n"}


def sized_by(name):
    return f'tf.get_variable("w", [json.load(open("{name}"))["units"]])\n'


def found(files, code="CKP103", **options):
    write(Path(), files)
    return tflint_ckpt.check(["."], select=[code], **options).diagnostics


def run(*args):
    return CliRunner().invoke(main, args)


CONFIGS = {"a.json": '{"units": 4}', "b.json": '{"units": 4}'}
LINES = 'tf.get_variable("w", [len(open("{}").readlines())])\n'


@pytest.mark.parametrize(
    ("files", "why"),
    [
        (apart(UNITS + BUILD), "train.py and infer.py each have their own"),
        (apart(sized_by("a.json"), sized_by("b.json")) | CONFIGS, "each have their own"),
        (apart(LINES.format("a.txt"), LINES.format("b.txt")), "infer.py does not"),
        (apart(UNITS + BUILD, 'tf.get_variable("w", [4])\n'), "infer.py does not"),
        (shared(UNITS + BUILD) | documented("train.py --units=$N", "infer.py"), "pass it alike"),
        (shared(UNITS + BUILD) | documented("train.py", "infer.py --units=8"), "pass it alike"),
        (
            shared(UNITS + BUILD) | documented("train.py --units=8", "infer.py --units=9"),
            "pass it alike",
        ),
    ],
)
def test_a_setting_that_can_differ_is_a_warning(files, why):
    (finding,) = found(files)
    assert finding.severity == "warning" and why in finding.details[0]


@pytest.mark.parametrize(
    "files",
    [
        shared(UNITS + BUILD),
        shared(UNITS + BUILD) | documented("train.py --units=8", "infer.py --units=8"),
        apart(sized_by("a.json")) | CONFIGS,
        apart(LINES.format("a.txt")),
        {"train.py": TF + UNITS + BUILD + SAVE},
        {"train.py": TF + UNITS + BUILD + RESUME},
        {
            name: text.replace('"out/model"', '"out/model_%d" % FLAGS.units')
            for name, text in apart(UNITS + BUILD).items()
        },
    ],
)
def test_a_setting_that_cannot_differ_is_info(files):
    (finding,) = found(files)
    assert finding.severity == "info" and run().exit_code == 0


def test_a_model_lists_its_settings_and_leads_with_the_risky_one():
    files = apart(UNITS + CLASSES + BOTH)
    files = {
        name: text.replace('model")', 'model_%d" % FLAGS.units)') for name, text in files.items()
    }
    (finding,) = found(files)
    assert finding.message == "2 settings set the shapes of this model: --classes and --units"
    assert (finding.severity, finding.location.line) == ("warning", 5)
    assert [detail.split()[0] for detail in finding.details] == ["--classes"]
    assert {4, 5} <= {each.location.line for each in finding.related}


def test_two_models_have_a_finding_each():
    files = {"a.py": TF + UNITS + BUILD, "b.py": TF + CLASSES + BUILD.replace("units", "classes")}
    assert [each.location.path for each in found(files)] == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("units", "classes", "left"),
    [
        ("  # noqa: CKP103", "", ["--classes"]),
        ("", "  # noqa: CKP103", ["--units"]),
        ("  # noqa: CKP103", "  # tflint-ckpt: ignore", []),
    ],
)
def test_a_comment_hides_the_setting_on_its_line(units, classes, left):
    write(Path(), shared(f"{UNITS.strip()}{units}\n{CLASSES.strip()}{classes}\n{BOTH}"))
    assert [each.message.split()[2] for each in tflint_ckpt.check(["."]).diagnostics] == left


@pytest.mark.parametrize("version", [1, 2])
def test_a_baseline_accepts_each_setting_by_itself(version):
    write(Path(), apart(UNITS + CLASSES + BOTH))
    run(*BASELINE, "--update-baseline")
    entries = json.loads(Path("accepted.json").read_text())["findings"]
    assert [entry["code"] for entry in entries] == ["CKP103", "CKP103"]
    if version == 1:
        entries = [entry | {"keys": 0} for entry in entries]
        Path("accepted.json").write_text(json.dumps({"version": 1, "findings": entries}))
    assert run(*BASELINE, "--format=concise").stdout == ""

    more = UNITS.replace("units", "heads") + 'tf.get_variable("h", [FLAGS.heads])\n'
    write(Path(), apart(UNITS + CLASSES + BOTH + more))
    result = run(*BASELINE, "--format=concise")
    assert result.exit_code == 1 and result.stdout.endswith("flag --heads sets the shape of h\n")


UNNAMED = {
    "model.py": TF + "a = tf.Variable(0.0)\nb = tf.Variable(1.0)\n",
    "train.py": TF + "import model\nc = tf.Variable(2.0)\n" + SAVE,
}


def test_every_place_of_a_joined_finding_is_fixed():
    (finding,) = found(UNNAMED, "CKP101")
    assert finding.keys == ("Variable", "Variable_1", "Variable_2")
    (result,) = json.loads(run("--format=sarif").stdout)["runs"][0]["results"]
    (fix,) = result["fixes"]
    assert [len(change["replacements"]) for change in fix["artifactChanges"]] == [2, 1]
    assert run("--fix").exit_code == 0
    assert sum(Path(name).read_text().count('name="Variable') for name in UNNAMED) == 3


def test_an_unnamed_counter_is_info():
    (finding,) = found({"train.py": TF + "tf.Variable(0, trainable=False)\n" + SAVE}, "CKP101")
    assert finding.severity == "info"


@pytest.mark.parametrize(("mode", "severity"), [(True, "info"), (False, "warning")])
def test_a_mode_is_harmless_where_inference_gets_its_variables(mode, severity):
    model = """
        import tensorflow as tf
        def build(is_training):
            tf.get_variable("w", [2])
            if is_training:
                tf.get_variable("gate", [2])
    """
    files = apart("import model\nmodel.build(True)\n", f"import model\nmodel.build({mode})\n")
    (finding,) = found(files | {"model.py": model}, "CKP105")
    assert finding.severity == severity


def test_unreadable_files_share_a_finding():
    (finding,) = found({"a.py": TF + "tf.Variable(", "b.py": TF + "tf.Variable("}, "CKP001")
    assert finding.message.endswith("a.py and b.py")
