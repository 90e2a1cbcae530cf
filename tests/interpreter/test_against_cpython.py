"""A program of known values has the same `result` here as under CPython.

Each file in `programs/` holds many programs, and a line `## title` begins each of them.
"""

import re
from pathlib import Path

import pytest
from snippets import interpret, native_project_result, native_result

PROGRAMS = {
    f"{path.stem}: {title}": source
    for path in sorted(Path(__file__).with_name("programs").glob("*.txt"))
    for title, source in re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", path.read_text("utf-8"))
}

PROJECTS = {
    "relative imports": (
        "from net.blocks.dense import width\nimport net.sizes as s\nresult = [width(), s.BASE]",
        {
            "net/__init__.py": "",
            "net/sizes.py": "BASE = 4",
            "net/blocks/__init__.py": "FACTOR = 3",
            "net/blocks/dense.py": """
                from . import FACTOR
                from .. import sizes
                from ..sizes import BASE
                def width():
                    return FACTOR * BASE + sizes.BASE
            """,
        },
    ),
    "star imports": (
        "b = _c = e = 0\nfrom listed import *\nfrom plain import *\nresult = [a, b, _c, d, e]",
        {"listed.py": "__all__ = ['a']\na = b = 1", "plain.py": "_c = d = 2"},
    ),
    "a module runs once": (
        "import state, one, two\nresult = state.log",
        {
            "state.py": "log = []",
            "one.py": "import state\nstate.log.append(__name__)",
            "two.py": "import one\nfrom state import log\nlog.append(__name__)",
        },
    ),
    "circular imports": (
        "import a\nresult = a.f()",
        {"a.py": "import b\nN = 1\ndef f(): return b.g()", "b.py": "import a\ndef g(): return a.N"},
    ),
    "a package without an init file": (
        "import nets.small\nresult = nets.small.N",
        {"nets/small.py": "N = 2"},
    ),
    "a package re-exports": (
        "from nets import build\nresult = build()",
        {"nets/__init__.py": "from .build import build", "nets/build.py": "def build(): return 1"},
    ),
    "imports by name": (
        """
        import importlib
        a = importlib.import_module("nets." + "a")
        result = [a.N, importlib.import_module(".a", "nets").N, __import__("nets.a").a.N]
        """,
        {"nets/__init__.py": "", "nets/a.py": "N = 3"},
    ),
    "a reloaded module": (
        """
        import importlib, sys, a
        a.N = 2
        importlib.reload(a)
        first, a.N = a.N, 3
        del sys.modules["a"]
        import a
        result = [first, a.N]
        """,
        {"a.py": "N = 1"},
    ),
    "a substituted module": (
        "import sys, b\nsys.modules['a'] = b\nfrom a import N\nresult = N",
        {"a.py": "N = 1", "b.py": "N = 2"},
    ),
    "an optional import": (
        "try:\n    from a import missing as n\nexcept ImportError:\n    n = 0\nresult = n",
        {"a.py": ""},
    ),
}


@pytest.mark.parametrize("title", PROGRAMS)
def test_program(title: str) -> None:
    outcome = interpret(PROGRAMS[title])
    assert outcome.result.plain() == native_result(PROGRAMS[title])
    assert outcome.gaps == []


@pytest.mark.parametrize("title", PROJECTS)
def test_project(title: str, tmp_path: Path) -> None:
    source, others = PROJECTS[title]
    expected = native_project_result(tmp_path, source, others)
    assert interpret(source, others).result.plain() == expected


def test_python_2_and_its_compatibility_layers() -> None:
    source = """
        import six
        from six.moves import xrange as steps
        from tqdm import tqdm, trange
        d = {"a": 1}
        result = [
            list(xrange(2)), d.keys()[0], list(d.iteritems()), d.has_key("a"), unicode(long(1)),
            isinstance("a", basestring), reduce(max, [1, 2]), list(six.itervalues(d)),
            isinstance("a", six.string_types), list(tqdm(steps(2), desc="x")), list(trange(1)),
        ]
    """
    expected = [[0, 1], "a", [("a", 1)], True, "1", True, 2, [1], True, [0, 1], [0]]
    assert interpret(source).result.plain() == expected
