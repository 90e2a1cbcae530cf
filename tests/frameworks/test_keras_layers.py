"""Keras's layers and ops against what the real ones did with `recordings/expressions/keras.txt`."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

import pytest
from conftest import TensorFlowPython
from graphs import interpret, sizes
from recordings.record_expressions import FOLDER, expressions

from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.shape import shape_origins
from tflint_ckpt.core.target import NEWEST, Version
from tflint_ckpt.frameworks.base import nest
from tflint_ckpt.frameworks.base.variables import VariableValue
from tflint_ckpt.frameworks.objects.graph import ObjectGraph
from tflint_ckpt.interpreter.native import NativeClass
from tflint_ckpt.interpreter.values import Value
from tflint_ckpt.libraries.numpy.array_info import Shaped

PREAMBLE, LINES = expressions("keras")
VERSIONS: dict[str, Version] = {"2.15": (2, 15), "newest": NEWEST}
RECORDED = {
    version: json.loads((FOLDER / f"keras.{version}.json").read_text(encoding="utf-8"))
    for version in VERSIONS
}
LIST_LAYERS = """
import keras
for name, cls in vars(keras.layers).items():
    if isinstance(cls, type) and issubclass(cls, keras.layers.Layer):
        print(name)
"""


def unsupported() -> list[str]:
    page = (Path(__file__).parents[2] / "docs/supported.md").read_text(encoding="utf-8")
    paragraph = page.partition("These layers are not supported")[2].partition("\n\n")[0]
    return re.findall(r"`([A-Z]\w+)`", paragraph)


def describe(value: Value) -> Any:
    if not isinstance(value, Shaped):
        return value.plain()
    facts: dict[str, Any] = {"shape": sizes(value.shape)}
    if isinstance(value, VariableValue):
        facts.update(name=value.name.text, dtype=value.dtype)
    return facts


@pytest.mark.parametrize(
    ("version", "line"), [(version, line) for version in VERSIONS for line in RECORDED[version]]
)
def test_weights_and_shapes_match_keras(version: str, line: str) -> None:
    outcome = interpret(f"{PREAMBLE}result = {line}", version=VERSIONS[version])
    assert outcome.gaps == []
    assert [describe(leaf) for leaf in nest.leaves(outcome.result).all] == RECORDED[version][line]


def test_every_expression_is_recorded() -> None:
    assert {*RECORDED["2.15"], *RECORDED["newest"]} == set(LINES)


@pytest.mark.tensorflow(*VERSIONS)
def test_every_layer_is_modelled_or_documented(tf_python: TensorFlowPython) -> None:
    command = [str(tf_python.python), "-c", LIST_LAYERS]
    names = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    rt = interpret("", version=VERSIONS[tf_python.version]).rt
    found = {name: rt.library.find(rt, f"keras.layers.{name}") for name in names}
    missing = {name for name, model in found.items() if not isinstance(model, NativeClass)}
    assert "Dense" in names
    assert missing == set(unsupported()) & set(names)


@pytest.mark.parametrize("name", unsupported())
def test_an_unsupported_layer_leaves_a_gap_that_names_it(name: str) -> None:
    outcome = interpret(f"import tensorflow as tf\ntf.keras.layers.{name}()", version=NEWEST)
    assert any(name in str(gap) for gap in outcome.gaps)


@pytest.mark.parametrize(
    ("setup", "size", "expected"),
    [
        ("v.adapt(open('corpus.txt').read().splitlines())", "v.vocabulary_size()", 5),
        ("v.adapt(tf.data.TextLineDataset('corpus.txt').batch(2))", "len(v.get_vocabulary())", 5),
        ("v.adapt(tf.data.TextLineDataset('corpus.txt').skip(1))", "v.vocabulary_size()", None),
        ("v.set_vocabulary('corpus.txt')", "v.vocabulary_size()", 4),
        ("t.fit_on_texts(list(open('corpus.txt')))", "len(t.word_index) + 1", None),
        ("d = keras.utils.image_dataset_from_directory('corpus.txt')", "len(d.class_names)", None),
    ],
)
def test_a_size_remembers_its_data(setup: str, size: str, expected: int | None) -> None:
    source = f"""{PREAMBLE}
v, t = L.TextVectorization(), tf.keras.preprocessing.text.Tokenizer()
{setup}
result = run(L.Embedding({size}, 3), ids)[0][0]
"""
    table = interpret(source, {"corpus.txt": b"a b\nb c\n"}, (2, 15)).result
    assert isinstance(table, VariableValue)
    assert sizes(table.shape) == [expected, 3]
    assert {o[:2] for o in shape_origins(table.shape)} == {(Source.DATA, "corpus.txt")}


def test_instance_normalization_of_addons() -> None:
    call = "run(tfa.layers.InstanceNormalization(), image)[0]"
    source = f"import tensorflow_addons as tfa\n{PREAMBLE}result = {call}"
    assert [describe(w) for w in nest.leaves(interpret(source, version=(2, 15)).result).all] == [
        {"shape": [3], "name": f"instance_normalization/{name}", "dtype": "float32"}
        for name in ("gamma", "beta")
    ]


@pytest.mark.parametrize(("vocabulary", "position"), [("None", 1), ("[4, 5]", 0)])
def test_a_learned_vocabulary_takes_a_number(vocabulary: str, position: int) -> None:
    source = f"""{PREAMBLE}
lookup = L.IntegerLookup(vocabulary={vocabulary})
result = keras.Sequential([keras.Input((3,), dtype="int64"), lookup, L.Embedding(9, 2)])
"""
    outcome = interpret(source, version=(2, 15))
    keys = ObjectGraph(outcome.rt, outcome.result).inventory().by_key.keys()
    table = "layer_with_weights-0/token_counts/.ATTRIBUTES/table"
    assert keys == {
        f"layer_with_weights-{position}/embeddings/.ATTRIBUTES/VARIABLE_VALUE",
        *([f"{table}-keys", f"{table}-values"] if position else []),
    }
