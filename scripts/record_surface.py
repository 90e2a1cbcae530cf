"""Record the real signatures and members of what is modelled, for `base/surface/table.py`.

    python scripts/record_surface.py "tensorflow 2.15=PYTHON" "keras 2.2=PYTHON" ...

Each argument names a `Release`, and a command that runs Python with it. Other releases are kept.
The part that runs there must suit Python 3.7.
"""

from __future__ import annotations

import ast
import dis
import importlib
import inspect
import json
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parents[1] / "tflint_ckpt/frameworks/base/surface/releases.jsonl.br"

_MODULES = "", "config.", "nn.", "losses.", "summary.", "random.", "debugging.", "graph_util."
_KERAS_MODULES = "", "backend.", "config.", "utils.", "mixed_precision.", "saving."
"""The modules whose functions are listed by name, whether or not they are modelled."""


def _default(value: object) -> str:
    text = repr(value).replace(", ", ",")
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return "..."
    return "..." if " " in text else text


def _signature(function: Any, skip: int = 0) -> str | None:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    words: list[str] = []
    for index, each in enumerate(parameters):
        if each.kind is each.VAR_POSITIONAL:
            words.append("*args")
        elif each.kind is each.VAR_KEYWORD:
            words.append("**kwargs")
        elif index >= skip:
            if each.kind is each.KEYWORD_ONLY and not {"*", "*args"} & set(words):
                words.append("*")
            required = each.default is each.empty
            words.append(each.name if required else f"{each.name}={_default(each.default)}")
    return " ".join(words)


def _private_attributes(cls: type) -> Iterator[str]:
    for method in filter(inspect.isfunction, vars(cls).values()):
        inner = inspect.unwrap(method)
        for step in dis.get_instructions(inner if inspect.isfunction(inner) else method):
            if step.opname == "STORE_ATTR" and step.argval.startswith("_"):
                yield step.argval


def _members(cls: type) -> dict[str, str | bool | None]:
    """A method's signature, or whether a property or a private attribute can be assigned."""
    found: dict[str, str | bool | None] = dict.fromkeys(_private_attributes(cls), True)
    for name, member in vars(cls).items():
        if name.startswith("_") and name not in ("__init__", "__call__"):
            continue
        if isinstance(member, property):
            found[name] = member.fset is not None
        elif inspect.isroutine(member):
            function = getattr(member, "__func__", member)
            found[name] = _signature(function, skip=not isinstance(member, staticmethod))
    return {name: member for name, member in found.items() if member is not None}


def _roots(release: str) -> dict[str, list[Any]]:
    """What the first part of a name may stand for, the likeliest first."""
    if release.startswith("keras"):
        return {"keras": [importlib.import_module("keras")]}
    tf = importlib.import_module("tensorflow")
    return {"tf": [tf, tf.compat.v1], "keras": [tf.keras]}


def _find(roots: dict[str, list[Any]], name: str) -> Any:
    first, *parts = name.split(".")
    for found in roots.get(first, ()):
        with suppress(AttributeError, ImportError):
            for part in parts:
                found = getattr(found, part)
            return found
    return None


def _functions(roots: dict[str, list[Any]]) -> Iterator[str]:
    for root, modules in (("tf", _MODULES), ("keras", _KERAS_MODULES)):
        for prefix in (f"{root}.{module}" for module in modules):
            module = _find(roots, prefix[:-1])
            for name in dir(module) if module else ():
                if not name.startswith("_") and inspect.isfunction(getattr(module, name, None)):
                    yield prefix + name


def record(release: str, names: list[str]) -> dict[str, Any]:
    roots = _roots(release)
    functions, classes, members = {}, {}, {}
    for name in names:
        found = _find(roots, name)
        if inspect.isclass(found):
            ancestors = {f"{c.__module__}.{c.__name__}": c for c in found.__mro__[:-1]}
            classes[name] = list(ancestors)
            members.update({key: _members(cls) for key, cls in ancestors.items()})
            found = found.__init__
        signature = _signature(found, name in classes) if callable(found) else None
        if signature is not None:
            functions[name] = signature
    others = sorted(set(_functions(roots)) - set(names))
    return {"functions": functions, "classes": classes, "members": members, "others": others}


def _modelled_names() -> list[str]:
    from tflint_ckpt.frameworks.base.surface.table import recorded_name
    from tflint_ckpt.frameworks.library import LIBRARY
    from tflint_ckpt.interpreter.native import Native, NativeClass

    models = LIBRARY.all_models()
    kinds = [Native]
    for kind in kinds:
        kinds += kind.__subclasses__()
    blanks = [model.make() for model in models.values() if isinstance(model, NativeClass)]
    listed = [*(kind.types for kind in kinds), *(blank.types for blank in blanks)]
    types = {name for names in listed for name in names or ()}
    return sorted(set(filter(None, map(recorded_name, {*models, *types}))))


def main(arguments: list[str]) -> None:
    import cramjam

    old = bytes(cramjam.brotli.decompress(TABLE.read_bytes())).decode() if TABLE.exists() else ""
    lines = dict(line.split("=", 1) for line in old.splitlines())
    names = json.dumps(_modelled_names())
    for release, python in (argument.split("=", 1) for argument in arguments):
        command = [*shlex.split(python), __file__, "--record", release]
        output = subprocess.run(command, input=names, stdout=subprocess.PIPE, text=True, check=True)
        lines[release] = output.stdout.splitlines()[-1]
    text = "".join(f"{release}={line}\n" for release, line in sorted(lines.items()))
    TABLE.write_bytes(bytes(cramjam.brotli.compress(text.encode())))


if __name__ == "__main__":
    if sys.argv[1] == "--record":
        print(json.dumps(record(sys.argv[2], json.load(sys.stdin)), separators=(",", ":")))
    else:
        main(sys.argv[1:])
