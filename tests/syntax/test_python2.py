"""Python 2 is read as the Python 3 that means the same, with the positions of the original."""

import ast
import random
from contextlib import suppress

import pytest

from tflint_ckpt.syntax import UnreadableSource, parse, python_of

EQUIVALENTS = {
    "print 'a', b,": "print('a', b)",
    "if a: print; print (b).c, 1L": "if a: print(); print(b.c, 1)",
    "print >>f, 'a', b\nprint 1": "print(file=f, *['a', b])\nprint(1)",
    "print '''a\nb''' % \\\n  c  # d": "print('a\\nb' % c)",
    "print lambda: 1, {1: 2}": "print(lambda: 1, {1: 2})",
    "exec code in a, b": "exec(code, a, b)",
    "x = `a` + `1, `b``": "x = repr(a) + repr((1, repr(b)))",
    "def f(): return`a`": "def f(): return repr(a)",
    "try: a\nexcept (A, B), e: raise A, 'b'": "try: a\nexcept (A, B) as e: raise A('b')",
    "try: a\nexcept A, (b, c): pass": "try: a\nexcept A: pass",
    "x = a <> 0777, 0xFFL, 00, 09.5, 010L": "x = a != 511, 255, 0, 9.5, 8",
    r"x = ur'\d', 'C:\Users\\u'": r"x = r'\d', 'C:\\Users\\u'",
    "x = 'a' b'é'": "x = 'aé'",
    "if a:\n\tb\n        c": "if a:\n b\n c",
    "x = [a for a in 1, 2 if a]": "x = [a for a in (1, 2) if a]",
    "def f(a, (b, (c,))=(1, 2)): pass": "def f(a, _tuple_at_9=(1, 2)): b, (c,) = _tuple_at_9; pass",
    "lambda(a, b): a": "lambda _tuple_at_6: [a for a, b in [_tuple_at_6]][0]",
}


@pytest.mark.parametrize("source", EQUIVALENTS)
def test_equivalents(source: str) -> None:
    module = parse("m.py", source.encode())
    assert module.needs_python2
    assert list(map(ast.dump, module.body)) == list(
        map(ast.dump, ast.parse(EQUIVALENTS[source]).body)
    )


@pytest.mark.parametrize(
    ("source", "needs_python2"),
    [
        ("x.cuda(async=f'{a}')", False),
        ("await = x.async", False),
        ("nonlocal = a.None", True),
        ("True, False = 1L, 0", True),
    ],
)
def test_later_keywords_are_names(source: str, needs_python2: bool) -> None:
    module = parse("m.py", source.encode())
    assert module.needs_python2 == needs_python2
    assert ast.unparse(module.body[0]).translate({40: "", 41: ""}) == source.translate(
        {40: "", 41: "", ord("L"): ""}
    )


def test_positions_point_into_the_original() -> None:
    source = "if a:\n\tprint >>out, `é`, 07L <> f(lambda (x, y): z),g(1)  # note"
    module, line = parse("m.py", source.encode()), source.split("\n")[1]
    spans = {
        line[node.col_offset : node.end_col_offset]
        for node in ast.walk(module.body[0])
        if isinstance(node, ast.Call | ast.Compare | ast.Constant) and node.lineno == 2
    }
    call = "f(lambda (x, y): z)"
    assert spans >= {line[1:-8], "`é`", "07L", f"07L <> {call}", call, "g(1)", "1"}
    assert line[module.comments[0].location.column - 1 :] == "# note"


@pytest.mark.parametrize(
    ("source", "python"),
    [
        ("print 'a'", 2),
        ("import cPickle", 2),
        ("for i in xrange(3): pass", 2),
        ("#!/usr/bin/env python2.7", 2),
        ("#!/usr/bin/python3", 3),
        ("x = f'{a}'", 3),
        ("def f(a, b: int): pass", 3),
        ("print(a, end='')", 3),
        ("from __future__ import print_function\nprint(a, end='')", None),
        ("from six.moves import xrange\nxrange(3)", None),
        ("try:\n  import cPickle\nexcept ImportError: pass", None),
        ("'''\nprint a\n'''  # f'a'\nx = a if'b'else c", None),
    ],
)
def test_signs_of_a_version(source: str, python: int | None) -> None:
    assert python_of(source) == python


def test_damaged_text_is_read_or_refused() -> None:
    pieces = [*"`()[]{},:;'\"\\\n\t\f#=é", "'''", ">>", "lambda ", "def ", " for ", " in ", "async"]
    chance, read = random.Random(2), 0
    for _ in range(1500):
        source = "\n".join(chance.sample(sorted(EQUIVALENTS), 2))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(source) + 1)
            source = source[:at] + chance.choice(pieces) + source[at + chance.randint(0, 3) :]
        with suppress(UnreadableSource):
            body, lines = parse("m.py", source.encode()).body, source.split("\n")
            read += 1
            for node in ast.walk(ast.Module(body, [])):
                if isinstance(node, ast.expr | ast.stmt):
                    assert 0 <= node.col_offset <= len(lines[node.lineno - 1]), source
    assert read > 50
