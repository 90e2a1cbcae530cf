"""Uses of a loaded SavedModel, against what real TensorFlow does with them."""

import json
import shutil

import pytest
from recordings.record_exports import COMMON, EXPORTS, FOLDER, LOAD, USES
from trees import write

from tflint_ckpt.analysis.judging.exports import LIKE_TRACED
from tflint_ckpt.commands import check as command
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project
from tflint_ckpt.interpreter import limits

RECORDED = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
CASES = [(v, name) for v, each in RECORDED.items() for name in each if each[name] is not None]


@pytest.fixture
def check(tmp_path, monkeypatch):
    def restores(files, version="2.15.1"):
        monkeypatch.chdir(write(tmp_path, {"requirements.txt": f"tensorflow=={version}", **files}))
        return command.check([open_project()]).report.restores

    return restores


@pytest.mark.parametrize(("version", "name"), CASES)
def test_no_verdict_is_false(check, version, name):
    uses = [use for use in USES if version != "2.15.1" or "TFSMLayer" not in use]
    start = f"{COMMON}{EXPORTS[name]}\n"
    lines = (use.replace("loaded", LOAD.partition("= ")[2].strip(), 1) for use in uses)
    found = check({"main.py": start + "\n".join(lines)}, version)
    by_line = {each.location.line - start.count("\n") - 1: each for each in found}
    verdicts = {use: by_line[index] for index, use in enumerate(uses)}
    working = RECORDED[version][name]
    failed = {use for use, each in verdicts.items() if each.status is Status.FAILED}
    verified = {use for use, each in verdicts.items() if each.status is Status.VERIFIED}
    proved = {use for use in verified if LIKE_TRACED not in verdicts[use].assumes}
    assert (failed & {*working}, proved - {*working}) == (set(), set())
    assert failed
    assert len(verified & {*working}) >= len(working) / 2


SAVE = f"{COMMON}functional().save('out')"
LOADER = "import sys, flask\nimport tensorflow as tf\nmodel = tf.saved_model.load({})\n{}"


@pytest.mark.parametrize(
    ("path", "use", "status"),
    [
        ("'out'", "model(sys.data)", Status.VERIFIED),
        ("sys.argv[1]", "model(sys.data)", Status.VERIFIED),
        ("'zoo/saved_model'", "model(sys.data)", Status.UNVERIFIED),
        ("'out'", "model.predict(sys.data)", Status.FAILED),
        ("'out'", "if hasattr(model, 'predict'): model.predict(sys.data)", Status.UNVERIFIED),
        ("'out'", "getattr(model, 'predict', model)(sys.data)", Status.UNVERIFIED),
        ("'out'", "try: model.predict(1)\nexcept AttributeError: model(1)", Status.UNVERIFIED),
        ("'out'", "model.predict = print\nmodel.predict(model(sys.data))", Status.VERIFIED),
        ("'out'", "model.signatures['serving_default'](sys.data).numpy()", Status.FAILED),
        ("'out'", "s = model.signatures\nif 'more' in s: s['more']", Status.VERIFIED),
        ("'out'", "", Status.UNVERIFIED),
        (
            "'out'",
            "app = flask.Flask('')\napp.route('/')(lambda: model(sys.data))",
            Status.VERIFIED,
        ),
    ],
)
def test_another_script_loads_it(check, path, use, status):
    found = check({"train.py": SAVE, "infer.py": LOADER.format(path, use)})
    assert [each.status for each in found] == [status]


def test_a_trainer_that_is_cut_off_without_its_config_hides_nothing(check, monkeypatch):
    monkeypatch.setattr(limits, "RUN_EFFORT", 20_000)
    train = """
import argparse, gin
import tensorflow as tf
@gin.configurable
def train(width, depth, is_endless):
    if is_endless:
        for step in range(10_000):
            tf.Variable(0.0, name=str(step))
    tf.keras.Sequential([tf.keras.Input((depth,)), tf.keras.layers.Dense(width)]).save("runs/out")
parser = argparse.ArgumentParser()
parser.add_argument("--gin_config", required=True)
gin.parse_config_file(parser.parse_args().gin_config)
train()
"""
    files = {
        "train.py": train,
        "small.gin": "train.width = 2\ntrain.depth = 4\ntrain.is_endless = False\n",
        "infer.py": LOADER.format("sys.argv[1]", "model(sys.data)"),
    }
    [found] = check(files)
    assert found.status is Status.VERIFIED
    assert any("small.gin" in clause for clause in found.assumes)


NET = "import sys\n" + COMMON
SERVED = "model.signatures['serving_default'](sys.data)['{}']"


@pytest.mark.parametrize(
    ("key", "status"), [("output_1", Status.VERIFIED), ("output_0", Status.FAILED)]
)
@pytest.mark.parametrize("model", ["Net()", "Net() if sys.data else Pair()"])
def test_a_subclassed_model_numbers_its_outputs(check, model, key, status):
    train = f"{NET}tf.saved_model.save(called({model}), 'out')"
    found = check({"train.py": train, "infer.py": LOADER.format("'out'", SERVED.format(key))})
    assert [each.status for each in found] == [status]


@pytest.mark.parametrize(
    ("written", "status"), [("tfjs_graph_model", Status.VERIFIED), ("keras", Status.UNVERIFIED)]
)
def test_a_converter_to_javascript_only_reads_the_folder(check, written, status):
    convert = f"\nimport os\nos.system('tensorflowjs_converter --output_format {written} out web')"
    found = check({"train.py": SAVE + convert, "infer.py": LOADER.format("'out'", "model(sys.x)")})
    assert [each.status for each in found] == [status]


def test_a_documented_placeholder_stands_for_the_export(check):
    files = {"train.py": SAVE, "infer.py": LOADER.format("sys.argv[1]", "model(sys.data)")}
    files["README.md"] = "```sh\npython infer.py path/to/your/ExportedFolder\n```\n"
    assert {each.status for each in check(files)} == {Status.VERIFIED}


@pytest.mark.parametrize(
    ("use", "status"),
    [
        ("model.signatures['serving_default'](x=tf.ones((5, 4)))['output_0']", Status.VERIFIED),
        ("model.signatures['serving_default'](x=tf.ones((5, 3)))", Status.UNVERIFIED),
        ("model.signatures['serving_default'](z=tf.ones((5, 4)))", Status.FAILED),
        (SERVED.format("y"), Status.FAILED),
        ("model.signatures['other']", Status.FAILED),
        ("model.predict(sys.data)", Status.UNVERIFIED),
    ],
)
def test_the_signatures_of_a_folder_on_disk(check, tmp_path, use, status):
    """The folder is the export that is recorded as `typed`."""
    shutil.copytree(FOLDER / "typed", tmp_path / "out")
    assert [each.status for each in check({"infer.py": LOADER.format("'out'", use)})] == [status]


@pytest.mark.parametrize(
    ("image", "status"),
    [
        ("image.convert('RGB')", Status.VERIFIED),
        ("image.convert('RGB').resize((8, 8))", Status.VERIFIED),
        ("image.convert('RGBA')", Status.FAILED),
        ("image", Status.UNVERIFIED),
        ("image.convert('RGB'); image.putalpha(1)", Status.UNVERIFIED),
    ],
)
def test_the_mode_of_an_image_gives_its_channels(check, image, status):
    train = f"{NET}net = Net()\nnet(tf.ones((1, 8, 8, 3)))\nnet.save_weights('out/c')"
    infer = f"{NET}from PIL import Image\nimage = Image.open(sys.argv[1])\nimage = {image}\n"
    infer += "net = Net()\nnet(np.array(image)[None] / 255)\nnet.load_weights('out/c')"
    assert [each.status for each in check({"train.py": train, "infer.py": infer})] == [status]
