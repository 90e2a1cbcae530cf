"""Odd files are read if they can be, and are otherwise refused with a place and a cause."""

import pickle
import sys
from collections.abc import Callable
from unittest.mock import Mock

import pytest

from tflint_ckpt.syntax import UnreadableSource, decode, parse


def refusal(source: str) -> UnreadableSource:
    with pytest.raises(UnreadableSource) as caught:
        parse("m.py", source.encode())
    assert "\n" not in caught.value.message
    return caught.value


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("x = 'é'", "utf-8"),
        ("x = 'é'", "utf-8-sig"),
        ("x = 'é'", "utf-16"),
        ("x = 'é'", "utf-32"),
        ("x = 'é'", "latin-1"),
        ("#!/bin/python\n# -*- coding: gbk -*-\nx = '变量'", "gbk"),
        ("# coding: utf-8\nx = 'é'", "latin-1"),
        ("# coding: ascii\nx = 'é'", "utf-8"),
        ("# coding: nonsense\nx = 'é'", "utf-8"),
        ("# coding: utf-16\nx = 'é'", "utf-8"),
        ("# coding: hex\nx = 'é'", "utf-8"),
        ("x = 'é'\n# coding: gbk", "utf-8"),
    ],
)
def test_encodings(text: str, encoding: str) -> None:
    data = text.encode(encoding)
    assert decode(data) == text
    assert len(parse("m.py", data).body) == 1


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = (1,", "never closed"),
        ("x = 'a", "unterminated string"),
        ("  x = 1", "unexpected indent"),
        ("x = = 1  # print 'a' <> 0777", "syntax error"),
        (r"x = '\xz'", "escape"),
        (r"x = u'C:\Users'", "escape"),
        ("x = b'é', f''", "ASCII"),
        ("x = f'a' b'b'", "bytes"),
        ("x = t'{a}'", "syntax error"),
        ("x = " + "9" * 5000, "digits"),
        ("x = '\0'", "NUL"),
        ("print f'{a}'", "syntax error"),
    ],
)
def test_errors_have_a_place_and_a_cause(source: str, cause: str) -> None:
    error = refusal(f"pass\n{source}\n")
    assert cause in error.message
    assert str(error.location) == "m.py:2"


def test_error_in_python_2_is_not_blamed_on_its_dialect() -> None:
    error = refusal("print 'a'\nx = 0777 + = 1\n")
    assert error.location[1:3] == (2, 12)


def test_failure_inside_libcst_is_a_refusal(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("libcst.parse_module", Mock(side_effect=AttributeError("no value")))
    assert refusal("pass").message == "unsupported syntax: no value"


def test_error_survives_a_process_boundary() -> None:
    error = refusal("x = = 1")
    assert pickle.loads(pickle.dumps(error)).location == error.location


CHAINS: dict[str, Callable[[int], str]] = {
    "sum": lambda n: "a" + " + tf.f(x[0])" * n,
    "power": lambda n: "a" + "**a" * n,
    "or": lambda n: "1or " * n + "1",
    "negation": lambda n: "-" * n + "a",
    "attributes": lambda n: "(a" + "\n.b" * n + ")",
    "calls": lambda n: "a" + "(b, c)" * n,
    "strings": lambda n: "'a' " * n,
    "lambdas": lambda n: "lambda a, b: " * n + "a",
    "generators": lambda n: "[a " + "for a, b in c " * n + "]",
    "elif": lambda n: "if a: pass\n" + "elif a:\n    pass\n" * n,
    "field": lambda n: "f'{a:#>{a" + "+a" * n + "}}'",
    "brackets": lambda n: "[" * (n // 10) + "]" * (n // 10),
}


@pytest.mark.parametrize("name", CHAINS)
def test_long_chains_are_read_up_to_a_limit(name: str) -> None:
    limit = sys.getrecursionlimit()
    assert parse("m.py", CHAINS[name](900).encode()).body
    assert sys.getrecursionlimit() == limit
    assert "too deeply nested" in refusal(CHAINS[name](20_000)).message


@pytest.mark.parametrize(
    "source",
    [
        "x = [" + "-1.5, lambda a, b: a, " * 1100 + "]",
        "if a: pass\nelif b: pass\n" * 1100,
        "x = '" + "(+" * 1100 + "'  # " + "(+" * 1100,
        "x = f'" + "{{{a}" * 1100 + "'",
    ],
    ids=["list", "statements", "text", "fields"],
)
def test_length_is_not_depth(source: str) -> None:
    assert parse("m.py", source.encode()).body
