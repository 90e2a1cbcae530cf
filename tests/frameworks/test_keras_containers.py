"""Which containers each format looks into. Each outcome was seen on the release named."""

import pytest

import tflint_ckpt
from tflint_ckpt.core.diagnostic import Severity, Status

KERAS_2, EARLY = "tensorflow==2.15.1", "tensorflow==2.16.2\nkeras==3.3.3"
NEWEST = "tensorflow==2.22.0\nkeras==3.16.0"

NET = """
import collections, numpy as np, tensorflow as tf
from tensorflow import keras

class Row(list): pass
Pair = collections.namedtuple("Pair", "first")

class Net(keras.Model):
    def __init__(self):
        super().__init__()
        layer = keras.layers.Dense(4)
        self.held = {held}
        self.apply_held = lambda x: layer(x)
        self.head = keras.layers.Dense(2)

    def call(self, x):
        return self.head(self.apply_held(x))

model = Net()
model(np.ones((1, 4)))
"""
FORMATS = {
    "path": ("model.save_weights('m.weights.h5')", "model.load_weights('m.weights.h5')"),
    "order": ("model.save_weights('m.h5')", "model.load_weights('m.h5')"),
    "object": ("model.save_weights('m')", "model.load_weights('m')"),
}


@pytest.fixture
def works(tmp_path, monkeypatch):
    def works(requirements, *sources):
        """None when it is neither verified nor reported."""
        runs = [f"run{index}.py" for index in range(len(sources))]
        for name, text in zip(["requirements.txt", *runs], [requirements, *sources], strict=True):
            (tmp_path / name).write_text(text, encoding="utf-8")
        monkeypatch.chdir(tmp_path)
        report = tflint_ckpt.check(".", runs=runs)
        if any(d.cause and d.severity is not Severity.INFO for d in report.diagnostics):
            return False
        return {restore.status for restore in report.restores} == {Status.VERIFIED} or None

    return works


@pytest.mark.parametrize(
    ("held", "requirements", "kind", "expected"),
    [
        ("[layer]", NEWEST, "path", True),
        ("Row([layer])", NEWEST, "path", True),
        ("Pair(layer)", NEWEST, "path", True),
        ("collections.defaultdict(list, a=layer)", NEWEST, "path", True),
        ("collections.deque([layer])", NEWEST, "path", False),
        ("[collections.deque([layer])]", NEWEST, "path", False),
        ("iter([layer])", NEWEST, "path", False),
        ("frozenset([layer])", NEWEST, "path", False),
        ("{'a': layer}.values()", NEWEST, "path", False),
        ("{layer}", EARLY, "path", None),
        ("Row([layer])", KERAS_2, "path", True),
        ("collections.deque([layer])", KERAS_2, "path", False),
        ("[collections.defaultdict(list, a=layer)]", KERAS_2, "path", False),
        ("collections.OrderedDict(a=layer)", KERAS_2, "order", True),
        ("Row([layer])", KERAS_2, "order", False),
        ("collections.defaultdict(list, a=layer)", KERAS_2, "order", False),
        ("collections.deque([layer])", KERAS_2, "order", False),
        ("Pair(layer)", KERAS_2, "object", True),
        ("collections.OrderedDict(a=layer)", KERAS_2, "object", True),
        ("collections.deque([layer])", KERAS_2, "object", False),
        ("{'a': layer}.values()", KERAS_2, "object", False),
    ],
)
def test_the_container_decides(works, held, requirements, kind, expected):
    net, (save, load) = NET.format(held=held), FORMATS[kind]
    use = "\nmodel.predict(np.ones((1, 4)))"
    assert works(requirements, net + save + use, net + load + use) is expected
