"""Edits after `lock`, judged by what the readers of the old files would do.

Whether each old file still loads was seen with Keras 3.16 and 2.15.
"""

import json
import textwrap
from functools import cache
from pathlib import Path

import h5py
import pytest
from click.testing import CliRunner
from trees import write

import tflint_ckpt
from tflint_ckpt.cli import main

LOCK = Path("tflint-ckpt.lock")
PARTS = """
    import keras
    import tensorflow as tf
    register = keras.saving.register_keras_serializable
    @register("acme")
    class Block(keras.layers.Layer):
        def __init__(self, units, rate=0.2, **kwargs):
            super().__init__(**kwargs)
            self.units, self.rate = units, rate
            self.proj = keras.layers.Dense(units * 2)
        def call(self, x):
            return self.proj(x)
        def get_config(self):
            return {**super().get_config(), "units": self.units, "rate": self.rate}
    class Gate(keras.layers.Layer):
        def call(self, x):
            return x * 2
    @register("acme")
    class Margin(keras.losses.Loss):
        def __init__(self, margin=1.0, **kwargs):
            super().__init__(**kwargs)
            self.margin = margin
        def call(self, y, p):
            return (y - p) * self.margin
        def get_config(self):
            return {**super().get_config(), "margin": self.margin}
    @register("acme")
    class Warmup(keras.optimizers.schedules.LearningRateSchedule):
        def __init__(self, peak):
            self.peak = peak
        def __call__(self, step):
            return self.peak
        def get_config(self):
            return {"peak": self.peak}
    @register("acme")
    def soft(x):
        return x / 2
    @register("acme")
    def spread(y, p):
        return y - p
    def build():
        x = inputs = keras.Input((3,))
        x = keras.layers.Dense(5, activation=soft)(x)
        x = keras.layers.Dropout(0.3)(Block(4, rate=0.25)(x))
        x = Gate()(x)
        return keras.Model(inputs, keras.layers.Dense(1, activation="tanh")(x))
"""
TRAIN = """
    import keras
    from parts import *
    model = build()
    model.compile(keras.optimizers.Adam(Warmup(0.001)), Margin(), metrics=[spread])
    model.save("model.keras")
"""
INFER = """
    import keras
    import parts
    keras.models.load_model("model.keras", custom_objects={"Gate": parts.Gate})
"""
WHOLE = {
    "requirements.txt": "tensorflow==2.22.0\nkeras==3.16.0",
    "parts.py": PARTS,
    "train.py": TRAIN,
    "infer.py": INFER,
}
HDF5 = {
    "requirements.txt": "tensorflow==2.15.1",
    "parts.py": PARTS.replace("activation=soft", "activation=None"),
    "train.py": TRAIN.replace(".keras", ".h5").replace("Warmup(0.001)", "0.001"),
    "infer.py": INFER.replace(".keras", ".h5"),
}
PROJECTS = {
    "whole": WHOLE,
    "uncompiled": WHOLE | {"infer.py": INFER.replace("})", "}, compile=False)")},
    "also built": WHOLE | {"serve.py": "import parts\nparts.build().load_weights('model.keras')"},
    "unread": {name: text for name, text in WHOLE.items() if name != "infer.py"},
    "library": {"requirements.txt": WHOLE["requirements.txt"], "parts.py": PARTS},
    "old library": {"requirements.txt": HDF5["requirements.txt"], "parts.py": PARTS},
    "deep": WHOLE
    | {
        "parts.py": PARTS.replace("build()", "build(depth)").replace(
            "x = Gate()(x)", "for _ in range(depth): x = Block(3)(x)"
        ),
        "train.py": TRAIN.replace("build()", "build(int(input()))"),
    },
    "h5": HDF5,
    "json": HDF5
    | {
        "train.py": """
            from parts import *
            model = build()
            open("model.json", "w").write(model.to_json())
            model.save_weights("model.h5")
        """,
        "infer.py": """
            import keras
            import parts
            text = open("model.json").read()
            keras.models.model_from_json(text, {"Gate": parts.Gate}).load_weights("model.h5")
        """,
    },
}
WIDER = {"Dense(5": "Dense(6"}
DOUBLED = {"units * 2": "units * 3"}
FROM_CONFIG = """self.dropout}
    @classmethod
    def from_config(cls, config):
        if "ra" + "te" in config:
            config["dropout"] = config.pop("ra" + "te")
        return cls(**config)"""
KEPT_NAME = {"Block": "Unit", '")\nclass Unit': '", name="Block")\nclass Unit'}
TUNED_LAYERS = {"0.3": "0.5", "0.25": "0.4", "tanh": "relu"}
TUNED = TUNED_LAYERS | {"0.001": "0.01"}
EDITS = [
    ("whole", {"rate": "dropout"}, "error"),
    ("whole", {"units, rate=": "units, heads, rate=", "Block(4": "Block(4, 2"}, "error"),
    ("whole", {"Block": "Unit"}, "error"),
    ("whole", {"acme": "other"}, "error"),
    ("whole", {"Margin": "Hinge2"}, "error"),
    ("whole", {"margin": "gap"}, "error"),
    ("whole", {"Warmup": "Ramp"}, "error"),
    ("whole", {"peak": "top"}, "error"),
    ("whole", {"soft": "halve"}, "error"),
    ("whole", {"spread": "distance"}, "error"),
    ("whole", {'"Gate": parts.Gate': ""}, "error"),
    ("whole", {'"Gate": parts.Gate': "", "Gate()(x)": "x"}, "error"),
    ("whole", {"self.proj": "self.dense"}, "error"),
    ("whole", DOUBLED, "error"),
    ("whole", {"rate=0.2,": "rate=0.2, grow=3,", "units * 2": "units * grow"}, "error"),
    (
        "whole",
        {"* 2)": "* 2); self.norm = keras.layers.LayerNormalization()"}
        | {"self.proj(x)": "self.norm(self.proj(x))"},
        "error",
    ),
    ("whole", {"rate=0.2,": "rate=0.2, grow=2,", "units * 2": "units * grow"}, None),
    # A `.keras` file has a layer's weights under the name of its Python class.
    ("whole", KEPT_NAME, "error"),
    ("h5", KEPT_NAME, None),
    ("whole", {"Gate": "Door", '{"Door"': '{"Gate": parts.Door, "Door"'}, None),
    ("whole", {"rate": "dropout", "self.dropout}": FROM_CONFIG}, None),
    ("whole", TUNED, None),
    ("whole", WIDER, "info"),
    ("whole", {"Block(4": "Block(7"}, "info"),
    ("whole", {"Gate()(x)": "Gate()(keras.layers.Dense(2)(x))"}, "info"),
    ("uncompiled", {"Margin": "Hinge2", "Warmup": "Ramp", "spread": "distance"}, None),
    ("also built", WIDER, "error"),
    ("unread", {"acme": "other"}, "warning"),
    ("unread", {"rate": "dropout"}, "warning"),
    ("unread", {"Gate": "Door"}, "warning"),
    ("unread", {"Gate": "Door", "def build": "Gate = Door\ndef build"}, None),
    ("unread", WIDER, "warning"),
    ("deep", TUNED, None),
    ("deep", {"Margin": "Hinge2"}, "error"),
    ("library", {"rate": "dropout"}, "warning"),
    ("library", {'"acme")\nclass Block': '"other")\nclass Block'}, "warning"),
    ("library", TUNED_LAYERS | {"rate=0.2,": "rate=0.2, extra=1,"}, None),
    ("library", {"rate": "dropout", "self.dropout}": FROM_CONFIG}, None),
    ("old library", {"rate": "dropout"}, "warning"),
    ("h5", {"rate": "dropout"}, "error"),
    ("h5", {"Margin": "Hinge2"}, "error"),
    ("h5", {"margin": "gap"}, "error"),
    ("h5", DOUBLED, "error"),
    ("h5", {"self.proj": "self.dense"}, None),
    ("h5", WIDER, "info"),
    ("json", WIDER, "info"),
    ("json", DOUBLED, "error"),
    ("json", {"Block": "Unit"}, "error"),
]


def edited(files, edits):
    files = {name: textwrap.dedent(text) for name, text in files.items()}
    for old, new in edits.items():
        assert any(old in text for text in files.values())
        files = {name: text.replace(old, new) for name, text in files.items()}
    return files


def lock(files, *options):
    write(Path(), files)
    result = CliRunner().invoke(main, ["lock", *options])
    assert result.exit_code == 0, result.output
    return LOCK.read_text()


def severities(files, edits):
    write(Path(), edited(files, edits))
    found = tflint_ckpt.check(["."], select=["CKP301"]).diagnostics
    return [each.severity.value for each in found]


@cache
def lock_of(project):
    return lock(PROJECTS[project])


@pytest.mark.parametrize(("project", "edits", "expected"), EDITS)
def test_an_edit(project, edits, expected):
    LOCK.write_text(lock_of(project))
    assert severities(PROJECTS[project], edits) == [expected] * bool(expected)


def test_tuning_leaves_the_contract_as_it_is():
    def contract(text):
        return text.split("'''")[1]

    assert contract(lock_of("whole")) == contract(lock(edited(WHOLE, TUNED)))


def test_a_load_that_never_worked_is_not_blamed_on_an_edit():
    broken = edited(WHOLE, {'"Gate": parts.Gate': ""})
    lock(broken)
    assert severities(broken, TUNED) == []


def test_nor_is_one_that_no_script_calls():
    unused = """
        import keras, parts
        class Server:
            def load(self):
                return keras.models.load_model("model.keras")
    """
    files = WHOLE | {"server.py": unused}
    lock(files)
    assert severities(files, TUNED) == []


@pytest.mark.parametrize("secret", ['"hf_aB3dE9xQ71"', 'os.getenv("AUTH", "x y")'])
def test_the_contract_holds_no_secret(secret):
    edits = {"rate=0.25": f"rate={secret}", "import tensorflow as tf": "import os"}
    text = lock(edited(WHOLE, edits))
    assert "acme>Block" in text and "hf_" not in text and "x y" not in text


def test_a_lock_with_classes_still_guards_them():
    before, _, after = lock_of("whole").split("'''")
    classes = 'classes = { "acme>Block" = ["dtype", "name", "rate", "trainable", "units"] }'
    LOCK.write_text(before.replace("contract = ", classes) + after)
    assert severities(WHOLE, {}) == []
    assert severities(WHOLE, {"rate": "dropout"}) == ["error"]


def test_a_released_model_guards_its_names_and_keeps_its_code_out():
    layers = [
        {"class_name": "InputLayer", "config": {"batch_input_shape": [None, 3], "name": "in"}},
        {"class_name": "acme>Block", "config": {"name": "block", "units": 4, "rate": 0.2}},
        {"class_name": "Lambda", "config": {"name": "f", "function": ["wEAAAA", ["pass"], None]}},
    ]
    with h5py.File("model.h5", "w") as file:
        model = {"class_name": "Sequential", "config": {"name": "net", "layers": layers}}
        file.attrs["model_config"] = json.dumps(model)
        file.attrs["training_config"] = json.dumps({"loss": "acme>spread"})
        weights = file.create_group("model_weights")
        weights.attrs["layer_names"] = ["block"]
        weights.create_group("block").attrs["weight_names"] = ["kernel:0", "bias:0"]
        weights.create_dataset("block/kernel:0", (3, 8), "float32")
        weights.create_dataset("block/bias:0", (8,), "float32")
    files = {name: text for name, text in HDF5.items() if name != "train.py"}
    text = lock(files, "--checkpoint", "model.h5")
    Path("model.h5").unlink()
    assert "wEAAAA" not in text and "pass" not in text
    assert severities(files, WIDER) == []
    for edits in (DOUBLED, {"rate": "dropout"}, {"spread": "distance"}):
        assert severities(files, edits) == ["error"]


def test_a_graph_that_is_imported_may_grow():
    files = {
        "requirements.txt": "tensorflow==1.15.5",
        "train.py": """
            import tensorflow as tf
            tf.get_variable("w", [5])
            session = tf.Session()
            session.run(tf.global_variables_initializer())
            tf.train.Saver().save(session, "out/model")
        """,
        "infer.py": """
            import tensorflow as tf
            tf.train.import_meta_graph("out/model.meta").restore(tf.Session(), "out/model")
        """,
    }
    lock(files)
    assert severities(files, {"[5]": "[6]"}) == ["info"]
