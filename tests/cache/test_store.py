import ast
import json
import os
from functools import partial
from pathlib import Path

import pytest

from tflint_ckpt.cache import store
from tflint_ckpt.cache.modules import cached_module
from tflint_ckpt.cache.store import Store, cache_folder
from tflint_ckpt.syntax import ParsedFile, UnreadableSource, parse, parse_notebook, read_notebook


def refuse() -> ParsedFile:
    pytest.fail("parsed again")


def nodes(module: ParsedFile) -> list[object]:
    tree = ast.Module(module.body, [])
    reasons = [vars(node).get("reason") for node in module.body]
    return [ast.dump(tree, include_attributes=True), reasons, module.comments, module.needs_python2]


@pytest.mark.parametrize(
    "source",
    [
        Path(store.__file__).read_bytes(),
        b"x = {**a, None: (1j, ..., b'', 1e999, -0.0, '\\ud800', True)}  # all kinds\nglobal a, b",
        b"def f((a, b)):\n    print a, 10L",
    ],
    ids=["ours", "constants", "python2"],
)
def test_a_module_comes_back_the_same(cache: Path, source: bytes) -> None:
    load = partial(cached_module, Store(str(cache)), "root", "a.py", source)
    assert nodes(load(lambda: parse("a.py", source))) == nodes(load(refuse))


def test_a_notebook_keeps_its_skipped_cells(cache: Path) -> None:
    data = json.dumps({"cells": [{"cell_type": "code", "source": "def ("}]}).encode()
    module = parse_notebook("a.ipynb", read_notebook("a.ipynb", data))
    load = partial(cached_module, Store(str(cache)), "root", "a.ipynb", data)
    assert nodes(load(lambda: module)) == nodes(load(refuse))


def test_a_refusal_comes_back_the_same(cache: Path) -> None:
    errors = []
    for parser in (lambda: parse("a.py", b"\ndef ("), refuse):
        with pytest.raises(UnreadableSource) as raised:
            cached_module(Store(str(cache)), "root", "a.py", b"\ndef (", parser)
        errors.append(raised.value.args)
    assert errors[0] == errors[1]


def test_a_tree_too_deep_to_keep_is_still_returned(cache: Path) -> None:
    node: ast.expr = ast.Constant(1)
    for _ in range(5_000):
        node = ast.UnaryOp(ast.USub(), node)
    module = ParsedFile("a.py", [ast.Expr(node)], ())
    assert cached_module(Store(str(cache)), "root", "a.py", b"", lambda: module) is module


def test_pruning_drops_what_is_old_and_nothing_of_others(cache: Path) -> None:
    kept = Store(str(cache))
    kept.save("old", 1)
    kept.save("used", 2)
    (cache / "notes.txt").touch()
    for path in cache.iterdir():
        os.utime(path, (0, 0))
    kept.load("used")
    kept.save("new", 3)
    assert [kept.load(name) for name in ("old", "used", "new")] == [None, 2, 3]
    assert (cache / "notes.txt").exists()


def test_pruning_bounds_the_size(cache: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(store, "MAX_SIZE", 2_500)
    for name in range(5):
        Store(str(cache)).save(name, bytes(1_000))
        os.utime(cache / "pruned", (0, 0))
    assert len(list(cache.glob("*.entry"))) == 2


def test_the_folder_follows_xdg(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("TFLINT_CKPT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == str(tmp_path / "tflint-ckpt")
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert "relative" not in cache_folder()
