"""Edits to generated programs that must not change a verdict, or must not reverse it."""

import ast
from dataclasses import replace
from functools import cache
from itertools import islice
from random import Random

import pytest

from benchmarks.differential.compare import predict
from benchmarks.differential.styles import programs
from tflint_ckpt.core.diagnostic import Severity, Status

SEED, EACH = 14, 8
CASES = [(version, index) for version in ((1, 15), (2, 15), (2, 20)) for index in range(EACH)]

DISTURBANCES = """
tf.compat.v1.get_variable_scope().set_dtype(tf.float16)
tf.compat.v1.get_variable_scope().reuse_variables()
tf.compat.v1.disable_eager_execution()
tf.compat.v1.InteractiveSession()
tf.keras.backend.set_floatx("float64")
tf.keras.layers.Dense(3)(tf.ones((1, 2)))
tf.Variable(0.0)
tf.contrib.framework.get_or_create_global_step()
tf.keras.backend.clear_session()
""".strip().splitlines()


@cache
def original(version, index):
    program = next(islice(programs(SEED, version), index, None))
    return program, verdict(program)


def verdict(program):
    report = predict(program).report
    errors = sorted(each.code for each in report.diagnostics if each.severity is Severity.ERROR)
    return {restore.status for restore in report.restores}, errors


def edited(program, edit, random):
    tree = ast.parse(program.twin.source)
    edit(tree, random)
    source = f"import zoo\n{ast.unparse(tree)}\n"
    return replace(program, twin=program.twin._replace(source=source))


def functions(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def add_untaken_branches(tree, random):
    """Each repeats the statement before it, and disturbs the framework's state."""
    for function in functions(tree):
        at = random.randrange(len(function.body))
        branch = ast.parse("if FLAGS.width > 1000: pass").body[0]
        branch.body = [
            *ast.parse("\n".join(random.sample(DISTURBANCES, 3))).body,
            *function.body[at - 1 : at],
        ]
        function.body.insert(at, branch)


def wrap_a_value(tree, random):
    calls = [node for each in functions(tree) for node in ast.walk(each) if is_call(node)]
    call = random.choice([each for each in calls if each.args])
    if not isinstance(call.args[0], ast.Starred):
        call.args[0] = through_unknown(call.args[0])


def wrap_a_layer(tree, random):
    """In a program without layer objects, a function that builds stands in for one."""
    calls = [node for each in functions(tree) for node in ast.walk(each) if is_call(node)]
    call = random.choice([each for each in calls if is_call(each.func)] or calls)
    call.func = through_unknown(call.func)


def decorate_a_function(tree, random):
    random.choice(functions(tree)).decorator_list.append(ast.Name("zoo.wrap"))


def is_call(node):
    return isinstance(node, ast.Call)


def through_unknown(node):
    return ast.Call(ast.Name("zoo.same"), [node], [])


@pytest.mark.parametrize(("version", "index"), CASES)
def test_a_branch_that_is_not_taken_changes_nothing(version, index):
    program, expected = original(version, index)
    assert verdict(edited(program, add_untaken_branches, Random(index))) == expected


@pytest.mark.parametrize("edit", [wrap_a_value, wrap_a_layer, decorate_a_function])
@pytest.mark.parametrize(("version", "index"), CASES)
def test_something_unknown_never_reverses_a_verdict(version, index, edit):
    program, (before, errors_before) = original(version, index)
    after, errors = verdict(edited(program, edit, Random(index)))
    if errors_before:
        assert after != {Status.VERIFIED}
    if before == {Status.VERIFIED}:
        assert errors == []
