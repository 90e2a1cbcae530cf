"""Conventions of the package that neither ruff nor `lint-imports` checks."""

import ast
from collections import defaultdict
from pathlib import Path

import grimp
from importlinter.api import read_configuration

ROOT = Path(__file__).parents[1]


def test_no_two_classes_have_the_same_name():
    files = defaultdict(list)
    for path in (ROOT / "tflint_ckpt").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                files[node.name].append(path.relative_to(ROOT).as_posix())
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}


def test_imports_for_annotations_also_respect_the_layers():
    graph = grimp.build_graph("tflint_ckpt", cache_dir=None)
    contracts = read_configuration(str(ROOT / "pyproject.toml"))["contracts_options"]
    for contract in (each for each in contracts if each["type"] == "layers"):
        layers = [grimp.Layer(*layer.split(" | ")) for layer in contract["layers"]]
        assert not graph.find_illegal_dependencies_for_layers(layers, set(contract["containers"]))
