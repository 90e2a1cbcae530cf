"""The lowered tree is the one that CPython's own parser gives."""

import ast
import subprocess
import sys

import pytest

from tflint_ckpt.core.location import Location
from tflint_ckpt.syntax import Comment, parse

SNIPPETS = [
    "",
    "# only a comment",
    "a = b, *c = d.e[f] = 1, 2,",
    "[a, (b, c.d)] = x; y: int; z.w: 'T' = yield",
    "a += 1; a **= 2; a //= 3; a @= b; a >>= 1;",
    "del a, (b, c), d[0],\ndel (a, b)\ndel [a]",
    "0, 00, 0x_fF, 0o17, 0b1, 1_000, 1., .5e-3, 2J, ..., None, True, False",
    "((a)) + (b * -c) ** ~(d) - (not e)",
    "a or b or c and d and (e and f) or (g or h)",
    "(a or b) or c",
    "a < b <= c is not d not  in e != f",
    "(a if b else c if d else e), (x := 1), (), ((a, b)), ((a), (b))",
    "f(a, *b, c=1, *d, **e,)(x for x in y)((x for x in y))",
    "f(  # why\n    a,\n\n    (b  # not\n     .c),\n)",
    "a[:], a[::], a[1:2:3], a[:, b], a[b,], a[(b, c)], a[(b):(c)], a[...]",
    "{}, {a: b, **c,}, {a, *b}, [], [*a, (b)]",
    "[a for a, in b if c if d for e in f], {a for a in b}, {a: b for a in c}",
    "lambda: 0, lambda a, /, b=1, *c, d, e=2, **f: (a, b), lambda *, a,: a",
    "x = 1 + \\\n    2",
    "'a' \"b\" '''c\n# d'''; u'a' 'b'; 'a' u'b'; U'a'; b'a' Rb'\\n'; ''",
    r"'\n\x41\101\0\u00e9\U0001F600\N{BULLET}\\\'', b'\xff\377\n', r'\'\n'",
    "x = ('a'  # one\n     'b\\\nc')",
    "import a, b.c . d as e\nfrom . import *\nfrom ...a.b import (c as d, e,)",
    "global a, b; assert a; assert a, b; raise; raise a from b",
    "if a: b; c;\nelif d:\n    e\nelif f: pass\nelse:\n    if g:\n\n        h\n    # end\n",
    "while a:\n    break\nelse:\n    continue\nfor a, b in c, d: pass\nelse: pass",
    "try: a\nexcept (B, C) as d: e\nexcept F: g\nexcept: h\nelse: i\nfinally: j",
    "with a as (b, c), d: pass\nwith (a as b, c,): pass\nwith (a): pass\nwith (a) as b: pass",
    "with (a, b): pass\nwith (a, b) as c: pass\nwith (a).b, (c): pass",
    "@a.b(c)\n\n@d\ndef f(a: int = 1, /, b=2, *c: T, d, **e: U) -> V:\n    return a, b",
    "def f():\n\tnonlocal a\n\tyield\n\tx = yield from a\n\treturn",
    "async def f():\n    async with a: await b\n    async for c in d: [e async for e in c]",
    "@a\nclass A(B, *c, metaclass=M, **d): pass\nclass E(): pass\nclass F: pass",
    """
match a, b:
    case 1 | -2 | (3 + 4j) | 'a' 'b' | c.d | (None) | True: pass
    case [a, *_] | (a, *b) | () | ((a,)) | ([a]) if a: pass
    case {1: a, b.c: _, **rest} | {}: pass
    case (A(a, b=(c),) as d) as e: pass
    case a, *b,: pass
    case (_): pass
match = case = type = print(match)
""",
]

F_STRINGS = [
    "f''",
    "f'{a}{{b}} # {c!r:>{d}.{e}} {f:#x} {g:}'",
    r"f'\N{BULLET}\n{a}' 'b' rf'\n{(c)}' f'd'",
    "f'{a = } {b=!s} {c=:3} {d, e} { {1: 2}[1] }'",
    "f'''{a}\n{f\"{b}\"}'''",
]


def lowered(source: str) -> ast.Module:
    return ast.Module(parse("m.py", source.encode()).body, [])


def spans(source: str, kind: type[ast.expr]) -> list[tuple[int | None, ...]]:
    return [
        (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)
        for node in ast.walk(lowered(source))
        if isinstance(node, kind)
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("source", SNIPPETS)
def test_tree_and_positions_are_those_of_cpython(source: str, newline: str) -> None:
    actual = ast.dump(lowered(source.replace("\n", newline)), include_attributes=True, indent=1)
    assert actual == ast.dump(ast.parse(source), include_attributes=True, indent=1)


@pytest.mark.parametrize("source", F_STRINGS)
def test_f_strings_mean_what_they_do_to_cpython(source: str) -> None:
    # Positions inside f-strings, and their empty pieces, vary with CPython's version.
    assert ast.unparse(lowered(source)) == ast.unparse(ast.parse(source))


def test_calls_inside_f_strings_are_placed() -> None:
    assert spans("f'''a{f(x)}\n{y:{g()}}'''", ast.Call) == [(1, 6, 1, 10), (2, 4, 2, 7)]


def test_columns_count_characters() -> None:
    assert spans("'é😀' + ñ(x)", ast.Call) == [(1, 7, 1, 11)]


def test_form_feeds_do_not_end_lines() -> None:
    assert spans("\f\n\fa = \fb", ast.Name) == [(2, 1, 2, 2), (2, 6, 2, 7)]


@pytest.mark.parametrize(
    ("source", "equivalent"),
    [
        ("try: a\nexcept* B as c: d", "try: a\nexcept B as c: d"),
        ("type A[T: int = B, *U = *C, **V] = list[T]", "A = list[T]"),
        ("def f[T](a): pass\nclass A[T,](B): pass", "def f(a): pass\nclass A(B): pass"),
        ("a[*b]", "a[(*b,)]"),
        ('f"{a["("]}"', "f\"{a['(']}\""),
        ("\ufb01 = 1", "fi = 1"),
        (r"'\d\777', b'\u0041'", r"'\\d\u01ff', b'\\u0041'"),
    ],
)
def test_equivalent_spellings_lower_alike(source: str, equivalent: str) -> None:
    assert ast.dump(lowered(source)) == ast.dump(lowered(equivalent))


def test_comments_are_collected_in_order() -> None:
    source = b"# a\r\nf('#',  # b \n  f'{x:#x}#')\n  #c"
    assert parse("m.py", source).comments == (
        Comment(Location("m.py", 1, 1, 1, 4), "# a"),
        Comment(Location("m.py", 2, 9, 2, 13), "# b "),
        Comment(Location("m.py", 4, 3, 4, 5), "#c"),
    )


def test_libcst_is_imported_only_to_parse() -> None:
    program = "import sys, tflint_ckpt.syntax; sys.exit('libcst' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
