"""Which save a documented path is held against, and whether that is still there."""

import json

import pytest
from click.testing import CliRunner
from trees import write

from tflint_ckpt.cli import main

MODEL = """
import argparse, os, tensorflow as tf
w = tf.get_variable("w", [2])
saver, session = tf.train.Saver(), tf.Session()
"""
TRAIN = """
step_op = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(w))
session.run(tf.global_variables_initializer())
for step in range(len(open("data").read())):
    session.run(step_op)
    saver.save(session, "out/m_%d.ckpt" % step)
"""
REMOVE = """os.remove("out/m_%d.ckpt.index" % (step - 3))\n"""
USE = """
parser = argparse.ArgumentParser()
parser.add_argument("--model")
saver.restore(session, parser.parse_args().model)
"""


@pytest.mark.parametrize(
    ("ending", "status"), [(f"    if step > 2: {REMOVE}", "verified"), (REMOVE, "unverified")]
)
def test_only_a_deletion_between_saves_is_assumed_to_spare_it(
    tmp_path, monkeypatch, ending, status
):
    files = {"train.py": MODEL + TRAIN + ending, "use.py": MODEL + USE}
    readme = "```sh\npython train.py\npython use.py --model out/m_70.ckpt\n```"
    monkeypatch.chdir(write(tmp_path, files | {"README.md": readme}))
    result = CliRunner().invoke(main, ["--no-cache", "--format=json"])
    (restore,) = json.loads(result.stdout)["restores"]
    assert restore["status"] == status
    assert any("old checkpoints" in each for each in restore["assumes"]) == (status == "verified")


SIZED = """
import argparse, tensorflow as tf
parser = argparse.ArgumentParser()
parser.add_argument("--data")
parser.add_argument("--model")
args = parser.parse_args()
tf.get_variable("w", [{"pets": 2, "cars": 9}[args.data]])
saver, session = tf.train.Saver(), tf.Session()
"""


@pytest.mark.parametrize(("folder", "status"), [("pets", "unverified"), ("cars", "failed")])
def test_the_folder_of_another_data_set_holds_another_model(tmp_path, monkeypatch, folder, status):
    save = "session.run(tf.global_variables_initializer())\n"
    save += "saver.save(session, 'out/' + args.data + '/m')"
    readme = "```sh\npython train.py --data cars\n"
    readme += f"python use.py --data pets --model out/{folder}/m\n```"
    files = {"train.py": SIZED + save, "use.py": SIZED + "saver.restore(session, args.model)"}
    monkeypatch.chdir(write(tmp_path, files | {"README.md": readme}))
    result = CliRunner().invoke(main, ["--no-cache", "--format=json"])
    assert [each["status"] for each in json.loads(result.stdout)["restores"]] == [status]


def test_a_projects_own_datasets_package_is_followed(tmp_path, monkeypatch):
    head = "import sys\nsys.path.insert(0, 'lib')\nimport datasets\n"
    train = head + MODEL.replace("[2]", "[datasets.CLASSES]") + "saver.save(session, 'm')"
    files = {"lib/datasets/__init__.py": "CLASSES = 3", "train.py": train}
    monkeypatch.chdir(write(tmp_path, files | {"use.py": MODEL + "saver.restore(session, 'm')"}))
    result = CliRunner().invoke(main, ["--no-cache", "--format=json"])
    assert [each["status"] for each in json.loads(result.stdout)["restores"]] == ["failed"]
