"""The members that a model serves although the release in use raises on them."""

from functools import cache

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.inventory import Hides
from tflint_ckpt.frameworks.base.imports import is_legacy_keras
from tflint_ckpt.frameworks.base.surface.releases import releases_of
from tflint_ckpt.frameworks.base.surface.table import Release, members, recorded_name
from tflint_ckpt.interpreter.native import Native
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Value

_KERAS_3 = Release.KERAS_3_0, Release.NEWEST
_KERAS_2 = Release.KERAS_2_2, Release.KERAS_2_3, Release.TF_1, Release.TF_2
_UNRECORDED = frozenset({"name", "trainable", "built", "state_size", "output_size"})
"""Keras 3 sets these on the instance, where the recording does not see them."""
_OF_GRAPHS = frozenset({"input_shape", "output_shape"})
"""A functional model has these from a class that is not recorded."""
_SEEDED = frozenset({"_trainable_weights", "_non_trainable_weights"})
"""The stored attributes that every model of a layer starts with."""
_BASES = frozenset({"keras.layers.Layer", "keras.Model", "keras.models.Model"})
_OF_INSTANCES = frozenset(
    """
    activity_regularizer autocast built compiled compiled_loss compiled_metrics dtype_policy history
    input_names input_shape input_spec inputs jit_compile loss loss_functions loss_weights name
    nnx_operations operations optimizer output_names output_shape outputs predict_function
    quantization_config run_eagerly sample_weight_mode stateful steps_per_execution stop_evaluating
    stop_predicting stop_training supports_jit supports_masking test_function total_loss
    train_function train_tf_function trainable unrolled_steps_per_execution use_legacy_config
    call_signature_parameters lora_enabled
    """.split()  # noqa: SIM905
)
"""The public attributes that those classes set on an instance, or have in a functional model."""

Kinds = dict[Release, str | bool | None]


@cache
def _kinds(types: tuple[str, ...], name: str) -> Kinds:
    """What the member is in each release that has the class. None where it is absent."""
    classes = list(filter(None, map(recorded_name, types)))
    tables = {release: [members(release, each) for each in classes] for release in Release}
    return {
        release: next((table[name] for table in found if name in table), None)
        for release, found in tables.items()
        if any(found)
    }


@cache
def _differs(types: tuple[str, ...], name: str) -> bool:
    """Whether some releases have the member, and others lack it."""
    if name in _UNRECORDED or not recorded_name(types[0]):
        return False
    return len({kind is None for kind in _kinds(types, name).values()}) > 1


@cache
def _is_read_only(types: tuple[str, ...], name: str) -> bool:
    """In some release."""
    return False in _kinds(types, name).values()


def _recorded(owner: Value, name: str) -> Kinds:
    """Empty for a member that is the program's own."""
    native = owner.unwrap()
    if not isinstance(native, Native) or not native.types:
        return {}
    if isinstance(owner, Instance) and (owner.cls.lookup(name) or owner.cls.lookup("__getattr__")):
        return {}
    return _kinds(native.types, name) if recorded_name(native.types[0]) else {}


def _package(owner: Value) -> str:
    return getattr(owner.unwrap(), "package", "")


def _behaviour_for(rt: Runtime, owner: Value, name: str) -> tuple[Behaviour, bool] | None:
    """The behaviour that decides whether it has the member, and the answer under which it does."""
    native = owner.unwrap()
    if not (isinstance(native, Native) and native.types and _differs(native.types, name)):
        return None
    if name not in _SEEDED and (name in native.attributes or name not in native.members):
        return None
    kinds, package = _recorded(owner, name), _package(owner)
    is_removed = all(kinds.get(each, "") is None for each in _KERAS_3) and any(
        kinds.get(each) is not None for each in _KERAS_2
    )
    if is_removed and package:
        is_model = "keras.Model" in map(recorded_name, native.types or ())
        is_kept = package == "tf_keras" or (package == "tf.keras" and is_legacy_keras(rt))
        is_kept = is_kept or (is_model and name in _OF_GRAPHS)
        return None if is_kept else (Behaviour.IS_KERAS_3, False)
    if package == "keras" or kinds.get(Release.TF_1, "") is not None:
        return None
    is_added = isinstance(kinds.get(Release.TF_2), str)
    return (Behaviour.DROPS_V1_API, True) if is_added else None


def lacks(rt: Runtime, owner: Value, name: str) -> bool:
    """For a program that asks whether it has the member, and so may run on any release."""
    if (found := _behaviour_for(rt, owner, name)) is None:
        return _is_unset(rt, owner, name)
    return rt.has(found[0]) is not found[1]


def _is_unset(rt: Runtime, owner: Value, name: str) -> bool:
    """Whether only the program could give its own layer or model this attribute, and has not."""
    native = owner.unwrap()
    if not (isinstance(owner, Instance) and isinstance(native, Native)) or owner.cls.is_managed:
        return False
    if _package(owner) == "keras" and not rt.env.must_have(Behaviour.KERAS_IS_TF_KERAS):
        return False
    bases = {recorded_name(getattr(base, "name", "")) for base in owner.cls.foreign}
    is_known = name in _OF_INSTANCES or name in native.members
    is_absent = native.attributes.has(name) is False and not is_known
    return is_absent and bases <= _BASES and is_no_method(owner, name)


def is_no_method(owner: Value, name: str) -> bool:
    """Whether no release has a public method of this name."""
    kinds = _recorded(owner, name)
    return bool(kinds) and not name.startswith("_") and set(kinds.values()) == {None}


def note_read(rt: Runtime, owner: Value, name: str) -> None:
    """Where only some releases have the member, the program is taken to run on those."""
    if (found := _behaviour_for(rt, owner, name)) is None:
        return
    behaviour, wanted = found
    is_possible = rt.env.may_have(behaviour) if wanted else not rt.env.must_have(behaviour)
    if is_possible and not rt.paths.catches(("AttributeError",)):
        if not rt.paths.speculating:
            (rt.require if wanted else rt.rule_out)(behaviour, name)
    elif rt.has(behaviour) is not wanted:
        _raises(rt, f"`{name}` does not exist in this release, so using it raises")


def note_write(rt: Runtime, owner: Value, name: str) -> None:
    """The same for assigning to a property that has no setter."""
    types = owner.unwrap().types
    if not (types and _is_read_only(types, name) and (kinds := _recorded(owner, name))):
        return
    package = _package(owner)
    was_writable = package == "keras" and kinds.get(Release.KERAS_2_2) is True
    may_be_old = not rt.env.must_have(Behaviour.KERAS_IS_TF_KERAS)
    if was_writable and may_be_old and not rt.paths.speculating:
        rt.rule_out(Behaviour.KERAS_IS_TF_KERAS, f"assigning to {name}")
    in_use = releases_of(rt, f"{package or 'tf'}.{name}", kinds)
    if all(kinds.get(release) is False for release in in_use):
        _raises(rt, f"`{name}` is read-only in this release, so assigning it raises")


def _raises(rt: Runtime, message: str) -> None:
    rt.fail("AttributeError")
    rt.gap(message, hides=Hides.FAILURE)
