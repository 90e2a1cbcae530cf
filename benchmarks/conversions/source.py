"""A model's tree as the source that a person would write."""

import re
from dataclasses import dataclass, field

from benchmarks.conversions.catalog import DEFINITIONS
from benchmarks.conversions.models import Node
from benchmarks.differential.source import indent

KERAS_3 = (
    "import keras\nimport numpy as np\nimport tensorflow as tf\nfrom keras import layers, ops\n"
)
KERAS_2 = (
    "import numpy as np\nimport tensorflow as tf\nfrom tensorflow import keras\n"
    "from tensorflow.keras import layers\n"
)
_BASES = {"layer": "layers.Layer", "model": "keras.Model", "module": "tf.Module"}


def has_tokens(root: Node) -> bool:
    return any("Embedding" in node.code for node in root.walk())


def input_dtype(root: Node) -> str:
    return "int32" if has_tokens(root) else "float32"


def zeros(root: Node) -> str:
    return f"np.zeros({(2, *root.shape)}, {input_dtype(root)!r})"


def program(body: str, release: str) -> str:
    """The body after its imports, and after the definitions that it uses."""
    used = [text for name, text in DEFINITIONS.items() if re.search(rf"(?<![\w.]){name}\(", body)]
    text = "\n".join([*used, body])
    if release == "newest":
        return f"{KERAS_3}\n{text}\n"
    slim = "import tensorflow.contrib.slim as slim\n" if "slim." in text else ""
    text = text.replace("negative_slope=", "alpha=").replace("ops.", "tf.")
    return f"{KERAS_2}{slim}\n{text}\n"


def _with_options(call: str, node: Node) -> str:
    options = [f"name={node.name!r}"] * bool(node.name) + ["trainable=False"] * node.is_frozen
    arguments = [call[call.index("(") + 1 : -1], *options]
    return f"{call[: call.index('(')]}({', '.join(filter(None, arguments))})"


def _merged(node: Node) -> str:
    return "left - right" if node.code == "Subtract" else node.code


@dataclass
class Objects:
    """Keras models and modules."""

    root: Node
    definitions: list[str] = field(default_factory=list)

    def source(self, *, lines: tuple[str, ...] = ()) -> str:
        """It leaves a built `model`. The `lines` come before that."""
        made = f"model = {self.constructor(self.root)}"
        call = [f"model({zeros(self.root)})"] if self.root.kind == "model" else []
        return "\n".join([*self.definitions, *lines, made, *call])

    def constructor(self, node: Node) -> str:
        if node.kind == "leaf":
            return _with_options(node.code, node)
        if node.kind == "sequential":
            members = [self._input(node)] * (node is self.root)
            members += map(self.constructor, node.members)
            listed = "".join(f"\n    {member}," for member in members)
            return _with_options(f"keras.Sequential([{listed}\n])", node)
        if node.kind == "functional":
            made, calls = self._body(node, "")
            returned = _with_options("keras.Model(inputs, x)", node)
            lines = [f"x = inputs = {self._input(node)}", *made, *calls, f"return {returned}"]
            self._define([f"def build_{node.word}():", *indent(lines)])
            return f"build_{node.word}()"
        made, calls = self._body(node, "self.")
        method = "__call__" if node.kind == "module" else "call"
        members = ["def __init__(self, **kwargs):", *indent(["super().__init__(**kwargs)", *made])]
        members += ["", f"def {method}(self, x):", *indent([*calls, "return x"])]
        if node.kind == "model":
            members += ["", "def get_config(self):", "    return {'name': self.name}"]
        self._define([f"class {node.code}({_BASES[node.kind]}):", *indent(members)])
        return _with_options(f"{node.code}()", node)

    def _define(self, lines: list[str]) -> None:
        self.definitions.append("\n".join(["", *(line.rstrip() for line in lines), ""]))

    def _input(self, node: Node) -> str:
        is_tokens = node is self.root and has_tokens(node)
        return f"keras.Input({node.shape}{', dtype=' + repr('int32') if is_tokens else ''})"

    def _body(self, parent: Node, owner: str) -> tuple[list[str], list[str]]:
        """The lines that construct the members, and those that call them."""
        made: list[str] = []

        def held(node: Node, code: str) -> str:
            made.append(f"{owner}{node.word} = {code}")
            return f"{owner}{node.word}"

        def called(node: Node) -> str:
            code = self.constructor(node)
            layer = held(node, code) if owner or parent.is_reversed else code
            return f"{layer}(x, x)" if "MultiHead" in node.code else f"{layer}(x)"

        calls: list[str] = []
        for node in parent.members:
            if node.kind == "function":
                calls.append(f"x = {node.code}")
            elif node.kind == "heads":
                calls.append(f"x = [{', '.join(map(called, node.members))}]")
            elif node.kind == "fork":
                left, right = map(called, node.members)
                is_layer = node.code == "Subtract" and not owner
                merged = "layers.Subtract()([left, right])" if is_layer else _merged(node)
                calls += [f"left = {left}", f"right = {right}", f"x = {merged}"]
            elif node.kind == "twice":
                layer = held(node, self.constructor(node.members[0]))
                calls.append(f"x = {layer}({layer}(x))")
            elif node.kind == "list":
                layers = held(node, f"[{', '.join(map(self.constructor, node.members))}]")
                calls += [f"for layer in {layers}:", "    x = layer(x)"]
            elif node.kind == "dict":
                items = ", ".join(f"{m.word!r}: {self.constructor(m)}" for m in node.members)
                layers = held(node, f"{{{items}}}")
                calls += [f"x = {layers}[{member.word!r}](x)" for member in node.members]
            else:
                calls.append(f"x = {called(node)}")
        return made[::-1] if parent.is_reversed else made, calls


def graph(root: Node, scope: str) -> str:
    """TensorFlow 1 code that leads from `inputs` to `x`."""
    lines = [line for member in root.members for line in _graph_lines(member)]
    placeholder = f"x = inputs = tf.placeholder(tf.{input_dtype(root)}, {[None, *root.shape]})"
    scoped = [f"with tf.variable_scope({scope!r}):", *indent(lines)] if scope else lines
    return "\n".join([placeholder, *scoped])


def _graph_call(node: Node) -> str:
    return node.tf1.format(name=repr(node.name or None), scope=repr(node.word))


def _graph_lines(node: Node) -> list[str]:
    if node.kind in ("leaf", "function"):
        return [f"x = {_graph_call(node)}"]
    if node.kind == "heads":
        return [f"x = [{', '.join(map(_graph_call, node.members))}]"]
    if node.kind == "fork":
        left, right = map(_graph_call, node.members)
        return [f"left = {left}", f"right = {right}", f"x = {_merged(node)}"]
    lines = [line for member in node.members for line in _graph_lines(member)]
    if node.kind == "twice":
        shared = f"with tf.variable_scope({node.word!r}, reuse=tf.AUTO_REUSE):"
        return ["for _ in range(2):", *indent([shared, *indent(lines)])]
    return [f"with tf.variable_scope({node.word!r}):", *indent(lines)]
