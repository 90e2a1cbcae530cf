"""How a call's arguments reach a model."""

import ast
from pathlib import Path

import pytest

import tflint_ckpt
from tflint_ckpt.interpreter.signature import Signature, ignoring, signature_of
from tflint_ckpt.interpreter.values import NONE, Const

ONE, TWO = Const(1), Const(2)


def plain(arguments):
    return {name: value.plain() for name, value in arguments.items()}


def test_binding_follows_order_spellings_and_defaults():
    signature = Signature.parse("+input axis|dim use_bias=True name")
    bound = signature.bind([ONE], {"dim": TWO, "other": ONE})
    assert plain(bound) == {"input": 1, "axis": 2, "use_bias": True, "name": None, "other": 1}
    assert signature.differentiable == ("input",)


def test_none_for_the_other_spelling_changes_nothing():
    given = Signature.parse("axis|dim").given([], {"axis": ONE, "dim": NONE})
    assert plain(given) == {"axis": 1}


def test_a_recorded_table_binds_like_a_written_one():
    recorded = Signature.of({"units": None, "use_bias": True})
    assert vars(recorded) == vars(Signature.parse("units use_bias=True"))


def test_a_keyword_is_taken_harmless_or_unread():
    signature = Signature.parse("units", ignores="seed *_initializer")
    keywords = dict.fromkeys(("units", "seed", "bias_initializer", "lora_rank"), ONE)
    assert signature.unread(keywords) == ["lora_rank"]


@pytest.mark.parametrize(
    ("count", "keywords", "accepted"),
    [
        (1, "", True),
        (0, "path", True),
        (5, "name verbose", True),
        (0, "", False),
        (1, "path", False),
        (1, "options", False),
    ],
)
def test_a_function_accepts_what_it_takes_or_ignores(count, keywords, accepted):
    model = ignoring("*args verbose")(lambda rt, path, *, name=NONE: None)
    assert signature_of(model).accepts(count, dict.fromkeys(keywords.split(), ONE)) is accepted


def test_ignored_arguments_do_not_reach_a_function():
    model = ignoring("*args **kwargs")(lambda rt, path, *, name=NONE: None)
    taken = signature_of(model).taken([ONE, TWO], {"name": ONE, "verbose": TWO})
    assert taken == ([ONE], {"name": ONE})


def test_no_model_swallows_arguments_without_declaring_it():
    swallowing = [
        f"{path.name}:{node.lineno}"
        for path in Path(tflint_ckpt.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        if "rt" in [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        if any(rest and rest.arg.startswith("_") for rest in (node.args.vararg, node.args.kwarg))
    ]
    assert swallowing == []
