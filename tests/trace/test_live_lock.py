"""`lock --trace`, and the checks with and without TensorFlow that follow it."""

from pathlib import Path

import pytest
from starts import start
from trees import write

TRAIN = """
    import zlib
    import tensorflow as tf
    size = len(zlib.decompress(zlib.compress(b"abcdefg")))
    tf.get_variable("table", [size, 4])
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, "out/model")
"""
LOCK = Path("tflint-ckpt.lock")


def check(old, new, *options):
    write(Path(), {"train.py": TRAIN.replace(old, new)})
    return start("check", "--select", "CKP301,CKP003", *options).out


@pytest.mark.tensorflow("1.15")
def test_a_traced_size_guards_later_checks(tmp_path, monkeypatch, tf_python):
    files = {"train.py": TRAIN, "requirements.txt": "tensorflow==1.15.5"}
    monkeypatch.chdir(write(tmp_path, files))
    tracing = "--trace", "--python", str(tf_python.python)
    start("lock", *tracing)
    traced = LOCK.read_text()
    assert "shape = [7, 4]" in traced and "shape = [-1, 4]" in traced
    assert "up to date" in start("lock").out

    assert "CKP" not in check("size", "rows")
    assert "CKP" not in check("[size, 4]", "[7, 4]")
    assert "would no longer restore" in check("[size, 4]", "[8, 4]")
    assert "would no longer restore" in check("[size, 4]", "[size, 5]")
    assert "would no longer restore" in check("abcdefg", "abcdefgh", *tracing)

    check("[size, 4]", "[size, 5]")
    assert "lock --trace" in start("lock").err
