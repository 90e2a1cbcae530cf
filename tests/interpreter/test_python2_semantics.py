"""Programs have the `result` that Python 2.7 gives them, and none where the version is open."""

import ast
import os
import subprocess
from pathlib import Path

import pytest
from snippets import interpret
from trees import write

from tflint_ckpt.interpreter.values import Unknown

PACKAGE = {
    "sizes.py": "N = 1",
    "net/__init__.py": "",
    "net/sizes.py": "N = 7",
    "net/old.py": "import sizes\nfrom sizes import N\nHALF = sizes.N / 2 + N",
    "net/new.py": "from __future__ import absolute_import, division\n"
    "import sizes\nHALF = sizes.N / 2",
}
RECORDED = {
    "n = 7; n /= 2; result = n, -7 / 2, 7 / 2.0, True / 2": (3, -4, 3.5, 0),
    "from net import old, new; result = old.HALF, new.HALF": (10, 0.5),
    "result = zip([1], [2]) + map(abs, [-3]) + filter(None, [0, 4])": [(1, 2), 3, 4],
    "result = filter(None, (0, 1)), filter(lambda c: c > 'a', 'ab'), not zip()": ((1,), "b", True),
    "result = map(None, [1, 2], [3])": [(1, 3), (2, None)],
    "r = range(3); r.reverse(); result = r + range(1) * 2": [2, 1, 0, 0, 0],
    "result = round(2.5), round(-0.5), round(2.675, 2), round(5) / 2": (3.0, -1.0, 2.67, 2.5),
    "import math; result = math.ceil(7 / 2), math.floor(3.5) / 2": (3.0, 1.5),
    "i = 0; [i for i in xrange(3)]; result = i": 2,
    "import sys; result = sys.version_info[0], sys.version[:3]": (2, "2.7"),
    "result = u'a'.encode('utf8') + bytes(1) + `2`": "a12",
    "def f((a, b), c): return a + b + c\nresult = f((1, 2), 3), (lambda (a, (b,)): b)((1, [2]))": (
        6,
        2,
    ),
    "result = sorted({'b': 1, 'a': 2}.iteritems())[0]": ("a", 2),
    "try: raise KeyError, 'a'\nexcept KeyError, e: result = 010L": 8,
}


@pytest.mark.parametrize("source", RECORDED)
def test_python_2(source: str) -> None:
    assert repr(interpret(source, PACKAGE, python=2).result.plain()) == repr(RECORDED[source])


@pytest.mark.skipif("TFLINT_CKPT_PYTHON2" not in os.environ, reason="needs Python 2.7")
@pytest.mark.parametrize("source", RECORDED)
def test_recordings_are_true(source: str, tmp_path: Path) -> None:
    write(tmp_path, {**PACKAGE, "main.py": f"{source}\nprint repr(result)"})
    command = [os.environ["TFLINT_CKPT_PYTHON2"], "main.py"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True).replace("L", "")
    assert repr(ast.literal_eval(printed)) == repr(RECORDED[source])


@pytest.mark.parametrize(
    "expression",
    ["7 / 2", "28 / 2 / 2 / 2", "int(7 / 2 * 2)", "math.ceil(7 / 2)", "round(2.5)", "str(4 / 2)"],
)
def test_what_the_versions_dispute_is_unknown(expression: str) -> None:
    assert isinstance(interpret(f"import math; result = {expression}", python=None).result, Unknown)


def test_what_the_versions_agree_on_is_known() -> None:
    source = "import math; result = int(7 / 2), 8 / 2 + 1, 7 / 2 > 1, math.floor(7 / 2), 7 / 2.0"
    assert interpret(source, python=None).result.plain() == (3, 5, True, 3, 3.5)


def test_an_imported_module_settles_the_version() -> None:
    assert interpret("import a; result = 7 / 2", {"a.py": "print 1"}, None).result.plain() == 3


def test_first_key_of_a_dict_is_unknown() -> None:
    assert isinstance(interpret("result = {'b': 1, 'a': 2}.keys()[0]", python=2).result, Unknown)
