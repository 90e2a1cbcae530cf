"""`tf.contrib.training.HParams`: a namespace that text and dicts can override."""

import re

from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter.containers import List, Sequence
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.native import method
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, boolean, opaque
from tflint_ckpt.libraries.settings import documents, json_
from tflint_ckpt.libraries.stdlib.simple_types import SimpleNamespace

models = Models("tf.contrib.training")
models.alias(models.prefix, *(f"{models.prefix}.{n}" for n in ("python", "training", "hparam")))

_ASSIGNMENT = re.compile(r"(\w+)(\[\d+\])?\s*=\s*(?:\[([^\]]*)\]|([^,\[]*))")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def _converted(text: str, like: Value | None) -> Value:
    """The default's type decides how a text is read."""
    if isinstance(like, Sequence) and like.content.items:
        return List([_converted(item.strip(), like.content.items[0]) for item in text.split(",")])
    kind = type(like.value) if isinstance(like, Const) else None
    if HOLE in text or kind not in (bool, int, float, str):
        return Unknown()
    try:
        return Const(_BOOLEANS[text.lower()] if kind is bool else kind(text))
    except (KeyError, ValueError):
        return Unknown()


@models.cls("HParams")
class HParams(SimpleNamespace):
    types = ("tf.contrib.training.HParams",)

    def contains(self, rt: Runtime, member: Value) -> Value:
        name = member.text(rt)
        return boolean(None if HOLE in name else self.attributes.has(name))

    @method("add_hparam", "set_hparam")
    def put(self, rt: Runtime, name: Value, value: Value) -> None:
        self.attributes.put(rt.heap, name, value)

    @method()
    def del_hparam(self, rt: Runtime, name: Value) -> None:
        self.attributes.put(rt.heap, name, None)

    @method()
    def get(self, rt: Runtime, key: Value, default: Value = NONE) -> Value:
        return rt.invoke(Dict(self.attributes), "get", key, default)

    @method()
    def values(self, rt: Runtime) -> Value:
        return rt.invoke(Dict(self.attributes), "copy")

    @method(ignores="*args **kwargs")
    def to_json(self, rt: Runtime) -> Value | None:
        return documents.dump(rt, Dict(self.attributes), NONE)

    @method("override_from_dict", "set_from_map")
    def override(self, rt: Runtime, values_dict: Value) -> Value:
        Dict(self.attributes).update(rt, values_dict)
        return self.owner

    @method()
    def parse_json(self, rt: Runtime, values_json: Value) -> Value:
        return self.override(rt, json_.load(rt, values_json))

    @method()
    def parse(self, rt: Runtime, values: Value) -> Value:
        text = values.text(rt)
        if HOLE in _ASSIGNMENT.sub("", text):
            self.attributes.put_anywhere(rt.heap, opaque(values))
        for name, index, items, single in _ASSIGNMENT.findall(text):
            value = _converted(items or single, None if index else self.attributes.own(name))
            self.set_attribute(rt, name, value.tagged(values.origins))
        return self.owner
