"""Unknown by default: what a model of TensorFlow or Keras leaves out is not taken to do nothing."""

from collections.abc import Callable
from copy import copy
from functools import cache

from tflint_ckpt.frameworks.base.surface import arguments, harmless, lacking
from tflint_ckpt.frameworks.base.surface.table import Release, members, parameters, recorded_name
from tflint_ckpt.interpreter.containers import Tuple
from tflint_ckpt.interpreter.handover import within_reach
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.registry import External
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.signature import Signature
from tflint_ckpt.interpreter.surface import Arranged, Surface
from tflint_ckpt.interpreter.values import Args, Kwargs, Unknown, Value, opaque


class RecordedSurface(Surface):
    def arrange(
        self, rt: Runtime, name: str, signature: Signature, args: Args, kwargs: Kwargs
    ) -> Arranged:
        return arguments.arrange(rt, name, signature, args, kwargs)

    def call_partly_read(
        self, rt: Runtime, name: str, call: Arranged, run: Callable[[], Value]
    ) -> Value:
        if harmless.is_stateless((recorded_name(name) or name).rpartition(".")[0]):
            return opaque(run(), *call.others.values())
        message = arguments.describe_unread(name, call)
        # Whatever a method of an optimizer does, it adds nothing to a model.
        is_local = ".optimizers." in name
        rt.gap(message, reach=() if is_local else None)
        with rt.uncertain(message, is_local=is_local):
            return run()

    def missing_member(self, rt: Runtime, owner: Value, name: str) -> Value | None:
        found = super().missing_member(rt, owner, name)
        if type(found) is Unknown and is_unknown_member(owner, name):
            return _MissingMember(owner, name, found)
        return found

    def lacks(self, rt: Runtime, owner: Value, name: str) -> bool:
        return lacking.lacks(rt, owner, name)

    def note_read(self, rt: Runtime, owner: Value, name: str) -> None:
        lacking.note_read(rt, owner, name)

    def note_assignment(self, rt: Runtime, owner: Value, name: str) -> None:
        lacking.note_write(rt, owner, name)
        native = owner.unwrap()
        if not isinstance(native, Native) or name in native.members or name in native.attributes:
            return
        if is_unknown_member(native, name) and _is_librarys(native.types, name, native is owner):
            rt.gap(
                f"assigning to `{_full_name(native, name)}` is not modelled",
                reach=within_reach([owner]),
            )


class _MissingMember(Unknown):
    """Reading it is harmless. Calling it may change its object in any way."""

    def __init__(self, owner: Value, name: str, found: Unknown) -> None:
        super().__init__(found.origins, sources=found.sources, member=found.member)
        self._name, self._owner = _full_name(owner, name), owner

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        if lacking.is_no_method(self._owner, self.member):
            rt.fail("AttributeError")
        with rt.findings.reaching(within_reach((self._owner, *args, *kwargs.values()))):
            return opaque(self, rt.call_unknown(External(self._name), args, kwargs))

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, _MissingMember):
            return None
        either = copy(self)
        either._owner = Tuple((self._owner, other._owner))
        return either


def _classes(types: tuple[str, ...] | None) -> list[str]:
    return list(filter(None, map(recorded_name, types or ())))


def _full_name(owner: Value, member: str) -> str:
    return f"{(owner.types or ('',))[0]}.{member}"


def is_unknown_member(owner: Value, name: str) -> bool:
    """Whether using a member that the model lacks may change what a checkpoint holds."""
    return _may_matter(owner.types, name)


@cache
def _may_matter(types: tuple[str, ...] | None, name: str) -> bool:
    classes = _classes(types)
    return bool(classes) and not any(harmless.is_harmless_member(each, name) for each in classes)


@cache
def _is_librarys(types: tuple[str, ...] | None, name: str, is_plain: bool) -> bool:
    """Whether the library reads the attribute. A subclass has private ones of its own."""
    classes = _classes(types)
    if any(members(release, each).get(name) is True for each in classes for release in Release):
        return is_plain or not name.startswith("_")
    is_argument = any(name in real.names for real in parameters(classes[0]).values())
    return is_plain and is_argument and not harmless.is_harmless_argument(classes[0], name)
