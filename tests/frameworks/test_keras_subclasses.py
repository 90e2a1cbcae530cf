"""The program's own classes through `save` and `load_model`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tflint_ckpt.cli import main

PRELUDE = """
import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers

def graph(width=5):
    inputs = keras.Input((4,))
    return {"inputs": inputs, "outputs": layers.Dense(2)(layers.Dense(width)(inputs))}

def stack(layer):
    return keras.Sequential([keras.Input((4,)), layer, layers.Dense(2)])
"""
ROUND_TRIP = """
model = {model}
model.compile("adam", "mse")
model.fit(np.ones((2, 4)), np.ones((2, 2)), verbose=0)
model.save("{file}")
keras.models.load_model("{file}", {{"Own": Own}}, compile={compiles})
"""
ZOO = """
class Own(keras.Model):
    def __init__(self, width, **kwargs):
        super().__init__(**graph(width), **kwargs)
        self.width = width
"""
CONFIG = """
    def get_config(self):
        return {**super().get_config(), "width": self.width}
"""
COMPILE = """
    def compile(self, optimizer, loss, **kwargs):
        super().compile(optimizer=optimizer, loss=pinball, **kwargs)

def pinball(truth, guess):
    return truth - guess
"""
STEP = """
class Own(keras.Model):
    def train_step(self, data):
        return super().train_step(data)
"""
PASSES_ON = """
class Own(keras.Model):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.extra = self.add_weight(shape=(3,), trainable=False)
"""
KEYWORDS = """
class Own(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**graph(), **kwargs)
"""
TASK = """
@keras.utils.register_keras_serializable()
class Backbone(keras.Model):
    def __init__(self, depth, dtype=None, **kwargs):
        self.blocks = [layers.Dense(3, dtype=dtype, name=f"block_{n}") for n in range(depth)]
        x = inputs = keras.Input((4,))
        for block in self.blocks:
            x = block(x)
        super().__init__(inputs=inputs, outputs=x, dtype=dtype, **kwargs)
        self.depth = depth
    def get_config(self):
        return {"name": self.name, "trainable": self.trainable, "depth": self.depth}
    @classmethod
    def from_config(cls, config):
        return cls(**config)

class Own(keras.Model):
    def __init__(self, backbone, **kwargs):
        self.backbone, self.head = backbone, layers.Dense(2)
        inputs = backbone.input
        super().__init__(inputs=inputs, outputs=self.head(backbone(inputs)), **kwargs)
    def get_config(self):
        return {"backbone": keras.layers.serialize(self.backbone), "name": self.name}
    @classmethod
    def from_config(cls, config):
        config["backbone"] = keras.layers.deserialize(config["backbone"])
        return cls(**config)
"""
LAYER = """
class Own(layers.Layer):
    def __init__(self, option, **kwargs):
        super().__init__(**kwargs)
        {}
    def call(self, x):
        return {}
    def get_config(self):
        return {{**super().get_config(), "option": {}}}
"""
OPTIONS = "class Options:\n    width = 3\n"
WEIGHTS = "self.a, self.b = [self.add_weight(name=name, shape=(4,)) for name in option]"
NAMED = LAYER.format(f"{WEIGHTS}; self.option = option", "x * self.a + self.b", "self.option")
VARIABLE = LAYER.format("self.gain = tf.Variable(option)", "x * self.gain", "self.gain")


def program(classes, model, file="m.keras"):
    compiles = file.endswith(".keras")
    return PRELUDE + classes + ROUND_TRIP.format(model=model, file=file, compiles=compiles)


WORKS = {
    "arguments": program(ZOO + CONFIG, "Own(3)"),
    "arguments in hdf5": program(ZOO + CONFIG, "Own(3)", "m.h5"),
    "nested": program(ZOO + CONFIG, "stack(Own(3))"),
    "no constructor": program(STEP, "Own(**graph())"),
    "no constructor in hdf5": program(STEP, "Own(**graph())", "m.h5"),
    "a constructor that passes all on": program(PASSES_ON, "Own(*graph().values())"),
    "only keywords": program(KEYWORDS, "Own()"),
    "a task on a backbone": program(TASK, "Own(Backbone(2))"),
    "its own compile": program(ZOO + CONFIG + COMPILE, "Own(3)"),
    "two names": program(NAMED, "stack(Own('ab'))", "m.h5"),
    "one name in an archive": program(NAMED, "stack(Own('aa'))"),
}
FAILS = {
    "no get_config": (program(ZOO, "Own(3)"), "lacks the argument `width`"),
    "no keywords": (program(ZOO.replace(", **kwargs", "") + CONFIG, "Own(3)"), "has `dtype`"),
    "a forgotten size": (program(ZOO.replace("width,", "width=5,"), "Own(3)"), "shape"),
    "a missing attribute": (
        program(LAYER.format("pass", "x", "self.option"), "stack(Own(3))"),
        "reads the attribute `option`",
    ),
    "a variable in hdf5": (program(VARIABLE, "stack(Own(2.0))", "m.h5"), "holds a variable"),
    "a variable of Keras's in hdf5": (
        program(VARIABLE.replace("tf.", "keras."), "stack(Own(2.0))", "m.h5"),
        "holds a variable",
    ),
    "one name in hdf5": (program(NAMED, "stack(Own('aa'))", "m.h5"), "two weights of one name"),
    "an object as a dict": (
        program(
            OPTIONS + LAYER.format("self.width = option.width", "x", "{'width': self.width}"),
            "stack(Own(Options()))",
        ),
        "has `option` as a dict",
    ),
}
READS_LATER = program(
    OPTIONS + LAYER.format("self.option = option", "[x, self.option.width][0]", "{'width': 3}"),
    "stack(Own(Options()))",
)


@pytest.fixture
def check(tmp_path, monkeypatch):
    def check(source, pins="tensorflow==2.22.0\nkeras==3.16.0\n"):
        monkeypatch.chdir(tmp_path)
        Path("requirements.txt").write_text(pins)
        Path("main.py").write_text(source)
        command = ["check", "--run=main.py", "--format=json", "--no-cache"]
        result = json.loads(CliRunner().invoke(main, command, catch_exceptions=False).stdout)
        errors = [each for each in result["diagnostics"] if each["severity"] == "error"]
        return result["restores"], json.dumps(errors) if errors else ""

    return check


@pytest.mark.parametrize("title", WORKS)
def test_it_comes_back(check, title):
    [restore], errors = check(WORKS[title])
    assert (restore["status"], restore["gaps"], errors) == ("verified", [], "")


@pytest.mark.parametrize("title", FAILS)
def test_it_is_refused(check, title):
    source, words = FAILS[title]
    assert words in check(source)[1]


def test_a_line_that_may_raise_while_the_model_is_built_again_is_not_assumed_away(check):
    [restore], _ = check(READS_LATER)
    assert restore["status"] == "unverified"
    assert "may raise AttributeError" in restore["gaps"][0]["message"]


def test_an_earlier_release_stores_the_graph_of_a_constructor_with_only_keywords(check):
    [restore], _ = check(WORKS["only keywords"], "tensorflow==2.19.0\nkeras==3.10.0\n")
    assert restore["status"] == "unverified"


def test_a_variable_in_a_config(check):
    source = program(VARIABLE, "stack(Own(2.0))")
    assert "holds a variable" in check(source, "tensorflow==2.15.0\n")[1]
    [restore], errors = check(source)
    assert (restore["status"], errors) == ("unverified", "")


def test_an_early_release_refuses_the_dtype_that_it_stored(check):
    pins = "tensorflow==2.17.0\nkeras==3.4.1\n"
    assert "has `dtype`" in check(WORKS["arguments"], pins)[1]
    without = WORKS["arguments"].replace("**super().get_config()", "'name': self.name")
    [restore], errors = check(without, pins)
    assert (restore["status"], errors) == ("verified", "")
