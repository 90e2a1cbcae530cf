"""`easydict` and the other dicts whose keys are also attributes."""

from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.mappings import Dict
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Const, Value

models = Models()


@models.cls("easydict.EasyDict")
class EasyDict(Dict):
    types: tuple[str, ...] = ("easydict.EasyDict", "builtins.dict")
    keys_are_attributes = True
    adopts_class_attributes = True

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__dict__":
            return self
        return self.entries.own(name) or super().attribute(rt, name) or self.entries.find(name)

    def set_attribute(self, rt: Runtime, name: str, value: Value | None) -> None:
        self.set_item(rt, Const(name), value)

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        super().set_item(rt, key, value and nested(rt, value, type(self)))

    def update(self, rt: Runtime, source: Value) -> None:
        if isinstance(source, Const):
            return
        super().update(rt, source)
        for key, value in self.pairs()[0]:
            self.set_item(rt, key, value)


@models.cls("attrdict.AttrDict")
class AttrDict(EasyDict):
    types = ("attrdict.AttrDict", "builtins.dict")
    adopts_class_attributes = False


@models.cls("munch.Munch", "bunch.Bunch")
class Munch(EasyDict):
    """It leaves the dicts in it as they are."""

    types = ("munch.Munch", "builtins.dict")
    adopts_class_attributes = False

    def set_item(self, rt: Runtime, key: Value, value: Value | None) -> None:
        Dict.set_item(self, rt, key, value)


@models.function("munch.munchify", "munch.Munch.fromDict", "bunch.bunchify")
def munchify(rt: Runtime, value: Value) -> Value:
    return nested(rt, value, EasyDict)


def nested(rt: Runtime, value: Value, kind: type[EasyDict]) -> Value:
    """The value with the plain dicts in it converted."""
    if type(value) is Dict:
        converted = kind(origins=value.origins)
        converted.update(rt, value)
        return converted
    if isinstance(value, Sequence) and any(type(item) is Dict for item in value.parts()):
        items = tuple(nested(rt, item, kind) for item in value.content.items)
        return value.like(value.content._replace(items=items))
    return value
