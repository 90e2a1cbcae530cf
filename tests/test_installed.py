"""The program in an environment of its own. `.ci/run` repeats this with the oldest dependencies."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import h5py
import pytest
from trees import write

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests/checkpoints/fixtures"
MODEL = """
    import tensorflow.compat.v1 as tf
    tf.disable_eager_execution()
    tf.get_variable("w", [{}])
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    tf.train.Saver().{}(session, "out/model")
"""


def run(*arguments, cwd=ROOT):
    command = [sys.executable, "-m", "tflint_ckpt", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_a_check_finds_the_example_s_fault():
    done = run("examples/digits", "--format=concise")
    assert (done.returncode, done.stderr) == (1, "") and "CKP202" in done.stdout


@pytest.mark.parametrize(
    "file", [FIXTURES / "tf1/bundle", FIXTURES / "keras3/model.weights.h5"], ids=["tf", "h5"]
)
def test_a_checkpoint_is_read_without_a_warning(file):
    done = run("variables", file)
    assert (done.returncode, done.stderr) == (0, "") and "float32" in done.stdout


def test_weights_are_converted(tmp_path):
    script = """
        from keras import Input, Sequential, layers
        model = Sequential([Input([3]), layers.Dense(2), layers.BatchNormalization()])
        model.load_weights("new.weights.h5")
    """
    write(tmp_path, {"infer.py": script, "requirements.txt": "tensorflow==2.18.0"})
    saved = FIXTURES / "tf2/weights.h5"
    done = run("remap", saved, "infer.py", "--output=new.weights.h5", cwd=tmp_path)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    with h5py.File(saved) as old, h5py.File(tmp_path / "new.weights.h5") as new:
        assert new["layers/dense/vars/0"][()].tolist() == old["dense/dense/kernel:0"][()].tolist()


def test_a_second_checkpoint_is_refused():
    done = run("--checkpoint=a", "--checkpoint=b")
    assert done.returncode == 2 and "takes one value" in done.stderr


@pytest.mark.skipif(not find_spec("tensorflow"), reason="TensorFlow is not installed beside it")
def test_it_reads_what_the_tensorflow_beside_it_writes(tmp_path):
    write(tmp_path, {"train.py": MODEL.format(3, "save"), "infer.py": MODEL.format(4, "restore")})
    quiet = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    subprocess.run([sys.executable, "train.py"], cwd=tmp_path, env=quiet, check=True)
    done = run("--run=infer.py", "--checkpoint=out", cwd=tmp_path)
    assert done.returncode == 1 and "code [4]   checkpoint [3]" in done.stdout
