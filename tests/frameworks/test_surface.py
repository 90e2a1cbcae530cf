"""Each recorded parameter, member and setter is modelled, harmless, or unknown on purpose.

`surface_unknown.txt` lists the last kind, and the parameters that a model ignores wholesale.
After recording a new release, read what the failure adds, and give each entry a model, a line in
`harmless.py`, or a place in that list.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

from tflint_ckpt.frameworks.base.surface import harmless
from tflint_ckpt.frameworks.base.surface.arguments import unread_parameters
from tflint_ckpt.frameworks.base.surface.recorded import is_unknown_member
from tflint_ckpt.frameworks.base.surface.table import Release, members, recorded_name, recording
from tflint_ckpt.frameworks.keras.training import FIT
from tflint_ckpt.frameworks.layers.layer import Layer
from tflint_ckpt.frameworks.library import LIBRARY
from tflint_ckpt.frameworks.ops.table import Op
from tflint_ckpt.interpreter.native import Builtin, Native, NativeClass
from tflint_ckpt.interpreter.signature import Signature, signature_of

ON_PURPOSE = Path(__file__).with_name("surface_unknown.txt")
MODELS = {name: model for name, model in LIBRARY.all_models().items() if recorded_name(name)}
FORWARDED = {"add_to_collection", "add_to_collections", "get_collection", "get_collection_ref"}
FORWARDED |= {"colocate_with", "container", "control_dependencies", "device"}
"""The methods of a graph that are modelled as the functions of the same name."""


def made_by_classes():
    return [model.make() for model in MODELS.values() if isinstance(model, NativeClass)]


def objects():
    kinds = [Native]
    for kind in kinds:
        kinds += kind.__subclasses__()
    made = made_by_classes()
    # Some are only ever made by a function.
    rest = [object.__new__(k) for k in kinds if not any(isinstance(each, k) for each in made)]
    typed = (each for each in made + rest if isinstance(each, Native) and each.types)
    return [each for each in typed if recorded_name(each.types[0])]


def signatures():
    for name, model in MODELS.items():
        if isinstance(model, Op):
            yield name, model.signature
        elif isinstance(model, Builtin) and model.spelling:
            yield name, signature_of(model.model)
    for name in ("fit", "fit_generator"):
        yield f"tf.keras.Model.{name}", Signature.parse(FIT)
    for each in made_by_classes():
        if getattr(each, "real_name", ""):
            yield each.real_name, each.signature
    for each in objects():
        for name, (own, is_property) in each.members.items():
            if not is_property:
                yield f"{each.types[0]}.{name}", signature_of(getattr(each, own))


def unknown_parameters():
    for name, signature in signatures():
        if not signature.takes_args:
            for parameter in unread_parameters(recorded_name(name), signature):
                yield recorded_name(name), parameter


def ignored_parameters():
    """Those that only `*args` or `**kwargs` declares harmless, under the model's first name."""
    names = {}
    for name, signature in sorted(signatures(), key=lambda pair: pair[0]):
        named = tuple(each for each in signature.ignores if each not in ("*args", "**kwargs"))
        if named != signature.ignores:
            first = names.setdefault(signature, recorded_name(name))
            strict = replace(signature, ignores=named)
            yield from ((first, each) for each in unread_parameters(recorded_name(name), strict))


def unknown_members():
    for each in objects():
        family = recorded_name(each.types[-1])
        is_model = any(name.endswith("keras.Model") for name in each.types)
        for release in Release:
            for name, kind in members(release, recorded_name(each.types[0])).items():
                is_modelled = (
                    name in each.members
                    or (is_model and f"tf.keras.Model.{name}" in MODELS)
                    or (family == "tf.Graph" and name in FORWARDED)
                    or (isinstance(each, Layer) and name in ("built", "trainable"))
                )
                is_usable = kind is not False and not name.startswith("_")
                if is_usable and not is_modelled and is_unknown_member(each, name):
                    yield family, name


def unknown_functions():
    for release in Release:
        for name in recording(release)["others"]:
            spelled = f"tf.{name}" if name.startswith("keras.") else name
            module, _, function = spelled.rpartition(".")
            resolved = LIBRARY.canonical(f"{LIBRARY.canonical(module)}.{function}")
            if resolved not in MODELS and harmless.changes_state(spelled):
                yield name.rpartition(".")[::2]


def listing(section, pairs):
    grouped = defaultdict(set)
    for owner, name in pairs:
        grouped[owner].add(name)
    return [f"{section} {owner}: {' '.join(sorted(grouped[owner]))}" for owner in sorted(grouped)]


SECTIONS = {
    "parameters": unknown_parameters,
    "ignored": ignored_parameters,
    "members": unknown_members,
    "functions": unknown_functions,
}


@pytest.mark.parametrize("section", SECTIONS)
def test_what_is_not_modelled_or_harmless_is_unknown_on_purpose(section):
    listed = [line for line in ON_PURPOSE.read_text().splitlines() if line.startswith(section)]
    assert listing(section, SECTIONS[section]()) == listed


@pytest.mark.parametrize("release", Release)
def test_every_release_is_recorded(release):
    assert "get_config" in members(release, "keras.layers.Dense")
