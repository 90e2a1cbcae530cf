"""Variables that differ between the versions which a project may run on."""

import pytest

import tflint_ckpt

RENORM = """
import tensorflow as tf
tf.layers.batch_normalization(tf.zeros([2, 3]), renorm=True, name="norm")
"""


@pytest.mark.parametrize(
    ("version", "own"),
    [("1.15", {"moving_stddev"}), ("1.14", {"renorm_mean_weight", "renorm_stddev_weight"})],
)
def test_renorm_follows_the_version(tmp_path, monkeypatch, version, own) -> None:
    (tmp_path / "main.py").write_text(RENORM)
    monkeypatch.chdir(tmp_path)
    (listing,) = tflint_ckpt.variables("main.py", tensorflow_version=version)
    shared = {"gamma", "beta", "moving_mean", "moving_variance", "renorm_mean", "renorm_stddev"}
    certain = {v.key for v in listing.inventory.variables if v.certain}
    assert certain == {f"norm/{name}" for name in shared | own}
    assert not listing.inventory.gaps
