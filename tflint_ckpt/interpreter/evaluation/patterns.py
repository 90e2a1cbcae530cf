"""The patterns of `match` statements."""

import ast

from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.evaluation import targets
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.values import Const, Value, boolean, opaque


def matches(rt: RunState, pattern: ast.pattern, subject: Value) -> Value:
    """Whether `subject` fits. It binds the pattern's names in any case."""
    match pattern:
        case ast.MatchValue(value=value):
            return operators.compare(rt, "eq", subject, rt.evaluate(value))
        case ast.MatchSingleton(value=singleton):
            return boolean(operators.identical(subject, Const(singleton)), subject.origins)
        case ast.MatchAs(pattern=inner, name=name):
            if name:
                targets.bind(rt, name, subject)
            return matches(rt, inner, subject) if inner else boolean(True)
        case ast.MatchOr(patterns=options):
            return operators.combine(rt, [matches(rt, option, subject) for option in options], True)
        case ast.MatchSequence() | ast.MatchMapping() if _is_scalar(subject):
            return boolean(False, subject.origins)
        case ast.MatchSequence(patterns=parts) if _is_flat(subject, parts):
            items = subject.elements(rt).items
            if len(items) != len(parts):
                return boolean(False, subject.origins)
            tests = [matches(rt, part, item) for part, item in zip(parts, items, strict=True)]
            return operators.combine(rt, tests, False)
    for node in ast.walk(pattern):
        if name := getattr(node, "name", None) or getattr(node, "rest", None):
            targets.bind(rt, name, opaque(subject))
    return boolean(None, subject.origins)


def _is_scalar(subject: Value) -> bool:
    return isinstance(subject, Const) and not isinstance(subject.value, range)


def _is_flat(subject: Value, parts: list[ast.pattern]) -> bool:
    closed = isinstance(subject, Sequence) and subject.content.rest is None
    return closed and not any(isinstance(part, ast.MatchStar) for part in parts)
