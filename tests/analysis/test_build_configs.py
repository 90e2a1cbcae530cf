"""A layer or model that stores its own build config gets its weights from `build_from_config`."""

import pytest
from trees import write

import tflint_ckpt

PROGRAM = """\
import keras, numpy as np
@keras.saving.register_keras_serializable()
class Own({base}):
    def make(self, n):
        self.n = n
        self.w = self.add_weight(shape=(n,))
    def call(self, x): return x
    def get_build_config(self): return {{"n": self.n}}
    def build_from_config(self, config): self.make(config["n"] + {more})
own = Own()
own.make(3)
own(np.ones((1, 2)))
{model}.save("a.keras")
keras.models.load_model("a.keras")
"""


@pytest.mark.parametrize("version", ["2.15", "2.18"])
@pytest.mark.parametrize(("more", "status"), [(0, "verified"), (1, "failed")])
@pytest.mark.parametrize(
    ("base", "model"),
    [("keras.Model", "own"), ("keras.layers.Layer", "keras.Sequential([keras.Input((2,)), own])")],
)
def test_it_comes_back_as_it_says(tmp_path, monkeypatch, version, base, model, more, status):
    monkeypatch.chdir(write(tmp_path, {"t.py": PROGRAM.format(base=base, model=model, more=more)}))
    (restore,) = tflint_ckpt.check(tensorflow_version=version).restores
    assert restore.status.value == status
