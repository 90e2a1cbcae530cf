"""Variables that differ between the versions which a project may run on."""

import pytest

import tflint_ckpt

RENORM = """
import tensorflow as tf
tf.layers.batch_normalization(tf.zeros([2, 3]), renorm=True, name="norm")
"""


@pytest.mark.parametrize(("version", "doubted"), [("1.15", []), ("1.14", ["norm/moving_stddev"])])
def test_renorm_doubts_only_what_changed(tmp_path, monkeypatch, version, doubted) -> None:
    (tmp_path / "main.py").write_text(RENORM)
    monkeypatch.chdir(tmp_path)
    (listing,) = tflint_ckpt.variables("main.py", tensorflow_version=version)
    assert [v.key for v in listing.inventory.variables if not v.certain] == doubted
    assert bool(listing.inventory.gaps) == bool(doubted)
