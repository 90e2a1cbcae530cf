"""Statements: a function for each kind of node."""

import ast
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

from tflint_ckpt.core.origin import Source
from tflint_ckpt.interpreter import operators
from tflint_ckpt.interpreter.classes import Class
from tflint_ckpt.interpreter.closures import closure
from tflint_ckpt.interpreter.containers import List, Slice, Tuple
from tflint_ckpt.interpreter.decorators import decorate
from tflint_ckpt.interpreter.evaluation import (
    aliases,
    branches,
    decisions,
    labels,
    loops,
    patterns,
    targets,
)
from tflint_ckpt.interpreter.evaluation.calls import define
from tflint_ckpt.interpreter.evaluation.expressions import arithmetic
from tflint_ckpt.interpreter.evaluation.frames import Frame, Handler, Jump, JumpKind
from tflint_ckpt.interpreter.evaluation.imports import Importer, decisive_imports
from tflint_ckpt.interpreter.evaluation.induction import Induction
from tflint_ckpt.interpreter.evaluation.narrowing import narrow
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import keywords_of
from tflint_ckpt.interpreter.inheritance import ancestry
from tflint_ckpt.interpreter.lazy import exhaust
from tflint_ckpt.interpreter.mappings import Dict, Set
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.operators import BINARY
from tflint_ckpt.interpreter.runtime import Arm
from tflint_ckpt.interpreter.signals import Raised, exception_names
from tflint_ckpt.interpreter.values import NONE, Body, Const, Unknown, Value
from tflint_ckpt.syntax import Skipped

Executor = Callable[[RunState, Any], None]
_F = TypeVar("_F", bound=Executor)

_EXECUTORS: dict[type[ast.stmt], Executor] = {}
_SET_UPDATES = {"and_": "intersection", "sub": "difference", "xor": "symmetric_difference"}
_TESTS = (ast.If, ast.Assert)


def _executes(*kinds: type[ast.stmt]) -> Callable[[_F], _F]:
    def register(executor: _F) -> _F:
        _EXECUTORS.update(dict.fromkeys(kinds, executor))
        return executor

    return register


def execute(rt: RunState, body: Sequence[ast.stmt]) -> None:
    frame = rt.frame
    for index, node in enumerate(body):
        frame.node = frame.statement = node
        rt.step()
        if not isinstance(node, _TESTS):
            _EXECUTORS[type(node)](rt, node)
            continue
        test = rt.evaluate(node.test)
        # What follows an early return is in effect the other arm. So is what follows a test that
        # can never find the checkpoint, where it matters whether a restore is thereby skipped.
        returns = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return)
        guards = test.origins and any(origin.source is Source.GUARD for origin in test.origins)
        absorbs = returns or (guards and test.truth(rt) is not None)
        sequel = body[index + 1 :] if absorbs else ()
        if isinstance(node, ast.If):
            _if(rt, node, test, sequel)
        else:
            _assert(rt, node, test, sequel)
        if absorbs:
            return


@_executes(ast.Pass)
def _pass(rt: RunState, node: ast.Pass) -> None:
    pass


@_executes(Skipped)
def _skipped(rt: RunState, node: Skipped) -> None:
    rt.gap(node.reason)


@_executes(ast.Expr)
def _expression(rt: RunState, node: ast.Expr) -> None:
    rt.evaluate(node.value)


@_executes(ast.Assign)
def _assign(rt: RunState, node: ast.Assign) -> None:
    value = rt.evaluate(node.value)
    for target in node.targets:
        targets.assign(rt, target, value)


@_executes(ast.AnnAssign)
def _annotated(rt: RunState, node: ast.AnnAssign) -> None:
    scope = rt.frame.scope
    if scope.is_class and isinstance(node.target, ast.Name):
        annotations = scope.names.setdefault("__annotations__", Dict())
        annotations.set_item(rt, Const(node.target.id), Const(_spelled(node.annotation)))
    if node.value is not None:
        targets.assign(rt, node.target, rt.evaluate(node.value))


_spelled = lru_cache(maxsize=4096)(ast.unparse)


@_executes(ast.AugAssign)
def _augmented(rt: RunState, node: ast.AugAssign) -> None:
    current, store = targets.place(rt, node.target)
    op, operand = BINARY[type(node.op)], rt.evaluate(node.value)
    if isinstance(current, (Const, Unknown)):
        result = arithmetic(rt, op, current, operand)
        if (current.history or current.holders) and not current.symbolic:
            # It may be a list or an array, which changes in place.
            aliases.note_change(rt, current, result.identity)
        store(result)
        return
    with labels.changing(rt, current, operand, op):
        _update(rt, current, op, operand, store)


def _update(rt: RunState, current: Value, op: str, operand: Value, store: Body) -> None:
    inner = current.unwrap()
    kinds = inner.types or ()
    is_special = "builtins.frozenset" in kinds or "collections.Counter" in kinds
    if isinstance(current, Instance) and (own := current.special(rt, f"__i{op.rstrip('_')}__")):
        store(rt.call(own, operand))
    elif op == "add" and isinstance(inner, List):
        inner.extend(rt, exhaust(rt, operand))
    elif op == "or_" and isinstance(inner, Set | Dict) and not is_special:
        rt.invoke(inner, "update", operand)
    elif isinstance(inner, List) and op == "mul":
        inner.replace(rt, arithmetic(rt, op, inner, operand).elements(rt))
    elif isinstance(inner, Set) and op in _SET_UPDATES and not is_special:
        rt.invoke(inner, f"{_SET_UPDATES[op]}_update", operand)
    else:
        result = arithmetic(rt, op, current, operand)
        # These change in place, which their other names see too.
        if "numpy.ndarray" in kinds and result.types == kinds:
            current.set_item(rt, Slice(NONE, NONE, NONE), result)
            result = current
        elif "numpy.ndarray" in kinds or "collections.Counter" in kinds:
            current.forget(rt)
        store(result)


@_executes(ast.Delete)
def _delete(rt: RunState, node: ast.Delete) -> None:
    for target in node.targets:
        targets.assign(rt, target, None)


@_executes(ast.Global, ast.Nonlocal)
def _declare(rt: RunState, node: ast.Global | ast.Nonlocal) -> None:
    scope = rt.frame.scope
    for name in node.names:
        home = scope.parent if isinstance(node, ast.Nonlocal) else None
        while home is not None and (home.is_class or name not in home.names):
            home = home.parent
        scope.outer[name] = home or scope.module.scope


@_executes(ast.Return)
def _return(rt: RunState, node: ast.Return) -> None:
    raise Jump(JumpKind.RETURN, rt.evaluate(node.value) if node.value else NONE)


@_executes(ast.Break, ast.Continue)
def _leave(rt: RunState, node: ast.Break | ast.Continue) -> None:
    raise Jump(JumpKind.BREAK if isinstance(node, ast.Break) else JumpKind.CONTINUE, NONE)


@_executes(ast.Raise)
def _raise(rt: RunState, node: ast.Raise) -> None:
    exception = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
    raised = rt.evaluate(exception) if exception else Unknown()
    if node.exc and isinstance(raised, Class) and raised.lookup("__init__"):
        rt.evaluate(node.exc)
    is_caught_one = type(raised) is Unknown and rt.frame.handling
    raise Raised(rt.frame.handling if is_caught_one else ancestry(raised), rt.location)


def _assert(rt: RunState, node: ast.Assert, test: Value, sequel: Sequence[ast.stmt]) -> None:
    def fail() -> None:
        raise Raised(exception_names("AssertionError"), rt.location)

    rt.settings.tested.update(test.origins)
    if sequel:
        decisions.decide(rt, test, partial(rt.execute, sequel), fail, node)
    # Only a check of settings is believed. Others may well fail for want of the user's data.
    elif test.truth(rt) is False and (test.origins or isinstance(node.test, ast.Constant)):
        fail()
    elif test.truth(rt) is False:
        rt.fail("AssertionError")


def _if(rt: RunState, node: ast.If, test: Value, sequel: Sequence[ast.stmt]) -> None:
    if type(test) is Const and not test.origins:
        _arm(rt, node, bool(test.value), sequel)
        return
    arms = (partial(_arm, rt, node, True, sequel), partial(_arm, rt, node, False, sequel))
    if not test.origins:
        decisions.decide(rt, test, *arms, node)
        return
    try:
        decisions.decide(rt, test, *arms, node, sequel)
    except Jump as jump:
        jump.value = jump.value.tagged(test.origins)
        raise
    targets.taint(rt, node, test.origins)


def _arm(rt: RunState, node: ast.If, holds: bool, sequel: Sequence[ast.stmt]) -> None:
    if rt.speculating_on is None:
        rt.record.visited.add((rt.frame.scope.module.path, node.lineno, holds))
    narrow(rt, node.test, holds)
    body = node.body if holds else node.orelse
    if body or sequel:
        rt.execute([*body, *sequel] if sequel else body)


@_executes(ast.Match)
def _match(rt: RunState, node: ast.Match) -> None:
    subject = rt.evaluate(node.subject)

    def try_case(index: int) -> None:
        if index == len(node.cases):
            return
        case = node.cases[index]
        test = patterns.matches(rt, case.pattern, subject)
        if case.guard and test.truth(rt) is not False:
            test = operators.combine(rt, [test, rt.evaluate(case.guard)], False)
        arms = (lambda: rt.execute(case.body), lambda: try_case(index + 1))
        decisions.decide(rt, test, *arms, case.pattern)

    try_case(0)
    if subject.origins:
        targets.taint(rt, node, subject.origins)


@_executes(ast.For, ast.AsyncFor)
def _for(rt: RunState, node: ast.For) -> None:
    body, orelse = partial(rt.execute, node.body), partial(rt.execute, node.orelse)
    walked = rt.evaluate(node.iter)
    holders = closure(rt, node.iter, rt.frame.scope) if walked.is_vague else ()

    def bind(item: Value) -> None:
        aliases.note_held(item, holders)
        targets.assign(rt, node.target, item)

    run = partial(
        loops.for_each, rt, walked, bind, body, orelse, may_stop=_may_stop(node), statement=node
    )
    if walked.is_vague:
        induction = None if node.orelse else Induction(rt, node, walked)
        labels.loop(rt, node, walked, partial(run, induction=induction), induction)
    else:
        run()


@lru_cache(maxsize=4096)
def _may_stop(loop: ast.For) -> bool:
    return any(isinstance(node, ast.Break | ast.Return) for node in ast.walk(loop))


@_executes(ast.While)
def _while(rt: RunState, node: ast.While) -> None:
    body, orelse = partial(rt.execute, node.body), partial(rt.execute, node.orelse)
    test = partial(rt.evaluate, node.test)
    labels.loop(rt, node, None, partial(loops.while_true, rt, node, test, body, orelse))


@_executes(ast.With, ast.AsyncWith)
def _with(rt: RunState, node: ast.With, index: int = 0) -> None:
    item = node.items[index]
    frame = rt.frame

    def body(value: Value) -> None:
        if item.optional_vars:
            targets.assign(rt, item.optional_vars, value)
        frame.contexts += matters
        try:
            if index + 1 < len(node.items):
                _with(rt, node, index + 1)
            else:
                rt.execute(node.body)
        finally:
            frame.node = item.context_expr
            frame.contexts -= matters

    manager = rt.evaluate(item.context_expr)
    frame.node = item.context_expr
    is_file = any(name.startswith(("io.", "_io.")) for name in manager.types or ())
    matters = not is_file and not isinstance(manager, Unknown)
    manager.enter(rt, body)


@_executes(ast.Try)
def _try(rt: RunState, node: ast.Try) -> None:
    def handle(clause: ast.ExceptHandler) -> None:
        if clause.name:
            targets.bind(rt, clause.name, Unknown(exists=True))
        frame = rt.frame
        outer = frame.handling
        frame.handling = tuple(
            n for name in sorted(_caught(rt, clause)) for n in exception_names(name)
        )
        try:
            rt.execute(clause.body)
        finally:
            frame.handling = outer

    def attempt() -> None:
        clauses: list[tuple[Handler, Arm]] = [
            (
                Handler(_expected(_caught(rt, clause), node.body), imports=decisive_imports(node)),
                partial(handle, clause),
            )
            for clause in node.handlers
        ]
        body, orelse = partial(rt.execute, node.body), partial(rt.execute, node.orelse)
        branches.try_except(rt, body, orelse, clauses)

    if node.finalbody:
        branches.try_finally(rt, attempt, partial(rt.execute, node.finalbody))
    else:
        attempt()


def _expected(caught: frozenset[str], body: Sequence[ast.stmt]) -> frozenset[str]:
    """A broad clause around a lone lookup is there for that lookup's failure."""
    if len(body) > 1 or _has_call(body[0]):
        return caught
    failures = ("AttributeError", "IndexError", "KeyError")
    return caught.union(name for name in failures if not caught.isdisjoint(exception_names(name)))


@lru_cache(maxsize=4096)
def _has_call(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _caught(rt: RunState, clause: ast.ExceptHandler) -> frozenset[str]:
    if clause.type is None:
        return frozenset({"BaseException"})
    caught = rt.evaluate(clause.type)
    classes = caught.content.all if isinstance(caught, Tuple) else (caught,)
    return frozenset(ancestry(cls)[0] for cls in classes)


@_executes(ast.Import)
def _import(rt: RunState, node: ast.Import) -> None:
    importer, here = Importer(rt), rt.frame.scope.module
    for alias in node.names:
        module = importer.load_for(here, alias.name)
        importer.may_be_missing(node, alias.name, module)
        if alias.asname:
            targets.bind(rt, alias.asname, module)
        else:
            package = alias.name.partition(".")[0]
            targets.bind(rt, package, importer.load_for(here, package))


@_executes(ast.ImportFrom)
def _import_from(rt: RunState, node: ast.ImportFrom) -> None:
    importer, here = Importer(rt), rt.frame.scope.module
    if node.level:
        module = importer.load_relative(here, node.level, node.module)
    else:
        module = importer.load_for(here, node.module or "")
        importer.may_be_missing(node, node.module or "", module)
    for alias in node.names:
        if alias.name == "*":
            importer.import_all(module, here)
        else:
            targets.bind(rt, alias.asname or alias.name, importer.member(module, alias.name))


@_executes(ast.FunctionDef, ast.AsyncFunctionDef)
def _function(rt: RunState, node: ast.FunctionDef) -> None:
    _bind_decorated(rt, node, lambda: define(rt, node))


@_executes(ast.ClassDef)
def _class(rt: RunState, node: ast.ClassDef) -> None:
    def build() -> Value:
        bases = [rt.evaluate(base) for base in node.bases]
        keywords: dict[str, Value] = {}
        for keyword in node.keywords:
            value = rt.evaluate(keyword.value)
            keywords |= {keyword.arg: value} if keyword.arg else keywords_of(value)
        scope = rt.frame.scope.child()
        scope.is_class, scope.class_name = True, node.name
        scope.names["__module__"] = Const(scope.module.name)
        with rt.running(Frame(scope)):
            rt.execute(node.body)
        rt.namespaces.append(scope)
        scope.owner = Class(node.name, bases, scope.names)
        made = scope.owner.create(rt, keywords)
        if isinstance(made, Class):
            scope.owner = made
        return made

    _bind_decorated(rt, node, build)


def _bind_decorated(
    rt: RunState, node: ast.FunctionDef | ast.ClassDef, build: Callable[[], Value]
) -> None:
    decorators = [(expression, rt.evaluate(expression)) for expression in node.decorator_list]
    value = build()
    for expression, decorator in reversed(decorators):
        rt.frame.node = expression
        value = decorate(rt, decorator, value)
    targets.bind(rt, node.name, value)
