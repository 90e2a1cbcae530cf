"""Generators. One that is paused is the statements that it has yet to run, kept on the heap."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from tflint_ckpt.core.origin import NO_ORIGINS, Origins
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.closures import closure
from tflint_ckpt.interpreter.containers import Iterator
from tflint_ckpt.interpreter.evaluation import branches, targets
from tflint_ckpt.interpreter.evaluation.frames import Frame, JumpKind
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.functions import Definition
from tflint_ckpt.interpreter.heap import Cell, union
from tflint_ckpt.interpreter.lazy import Lazy, Pulled, Stop, pull
from tflint_ckpt.interpreter.signals import Raised
from tflint_ckpt.interpreter.values import NONE, Args, Const, Elements, Essence, Value, opaque

_N = TypeVar("_N", bound=ast.AST)


class Evaluated(ast.expr):
    """Stands in for an expression that has run, and must not run again."""

    result: Value


class _Again(NamedTuple):
    """The end of an iteration, with the loop that runs the remaining ones."""

    loop: ast.For | ast.While


_Remainder = tuple[ast.stmt | _Again, ...]


class Generator(Lazy):
    is_generator = True

    def __init__(self, rt: RunState, frame: Frame, body: Sequence[ast.stmt], inputs: Args) -> None:
        super().__init__(rt, self._next, self._rest, inputs, self._closure)
        self._run, self._frame = rt, frame
        self._remainders: Cell[tuple[_Remainder, ...]] = Cell((tuple(body),), union)
        """There are several once paths have consumed it to different points."""
        self._steering = NO_ORIGINS
        self._yielded_in_context = False

    @property
    def origins(self) -> Origins:  # type: ignore[override]
        return self.ready.origins | self._steering

    @property
    def is_in_context(self) -> bool:
        return self._yielded_in_context

    def _closure(self) -> Essence:
        frame = self._frame
        code = frame.definition or frame.node
        assert code is not None
        receiver = frame.receiver if frame.definition else None
        given = (v for v in self._inputs if v is not receiver and not isinstance(v, Iterator))
        return *closure(self._run, code, frame.scope, receiver), *given

    def _resumed(self, on_yield: Callable[[Value], None] | None) -> Frame:
        if len(self._run.frames) > 2 * limits.CALL_DEPTH:
            self._run.give_up("generators are nested too deeply")
        return replace(self._frame, on_yield=on_yield, parked=[], forks=self._run.open_forks)

    def _next(self) -> Pulled:
        rt = self._run
        todo, *others = self._remainders.get()
        if others:
            return Stop.UNCLEAR
        # If it raises, it has ended.
        self._remainders.set(rt.heap, ((),))
        pulled = None
        with rt.running(self._resumed(None)):
            for _ in range(limits.GENERATOR_STEPS):
                pulled, todo = self._advance(todo) if todo else (Stop.END, ())
                if pulled is not None:
                    break
        self._remainders.set(rt.heap, (todo,))
        return Stop.UNCLEAR if pulled is None else pulled

    def _advance(self, todo: _Remainder) -> tuple[Pulled | None, _Remainder]:
        """Run the first statement, or step into it."""
        rt, first, later = self._run, todo[0], todo[1:]
        node = first.loop if isinstance(first, _Again) else first
        if not _may_leave(node):
            rt.execute([node])
            return None, later
        rt.step()
        rt.frame.node = node
        if not isinstance(self._frame.node, ast.GeneratorExp):
            rt.frame.statement = node
        match node:
            case ast.Expr(value=ast.Yield(value=value)) if not (value and _may_leave(value)):
                return rt.evaluate(value) if value else NONE, later
            case ast.Expr(value=ast.YieldFrom(value=source)):
                return None, (_delegation(node, source), *later)
            case ast.Return(value=value) if not (value and _may_leave(value)):
                return None, (_like(node, ast.Expr(value)),) if value else ()
            case ast.Break() | ast.Continue():
                end = next(at for at, each in enumerate(later) if isinstance(each, _Again))
                return None, later[end + isinstance(node, ast.Break) :]
            case ast.If(test=test) | ast.While(test=test) if not _may_leave(test):
                return self._branch(node, self._evaluate(test), todo)
            case ast.For(iter=source) if not _may_leave(source):
                return self._iterate(node, self._evaluate(source), later)
        return Stop.UNCLEAR, todo

    def _evaluate(self, node: ast.expr) -> Value:
        value = self._run.evaluate(node)
        self._steering |= value.origins
        return value

    def _branch(
        self, node: ast.If | ast.While, test: Value, todo: _Remainder
    ) -> tuple[Pulled | None, _Remainder]:
        rt, later = self._run, todo[1:]
        truth = test.truth(rt)
        rt.settings.tested.update(test.origins)
        again = (_Again(node),) if isinstance(node, ast.While) else ()
        if truth is None or (rt.speculating_on and rt.speculating_on & test.origins):
            if again:
                return Stop.UNCLEAR, (node, *later)
            undecided = ast.If(evaluated(node, test), node.body, node.orelse)
            return Stop.UNCLEAR, (_like(node, undecided), *later)
        return None, (*node.body, *again, *later) if truth else (*node.orelse, *later)

    def _iterate(
        self, node: ast.For, source: Value, later: _Remainder
    ) -> tuple[Pulled | None, _Remainder]:
        rt, given = self._run, source
        item: Pulled
        if isinstance(source, Const) and isinstance(numbers := source.value, range):
            item = Const(numbers[0]) if numbers else Stop.END
            source = Const(numbers[1:], source.origins)
        else:
            if not isinstance(source, Iterator):
                source = Iterator(source.elements(rt))
            item = pull(rt, source)
        if source is not given or not isinstance(node.iter, Evaluated):
            node = _like(
                node, ast.For(node.target, evaluated(node, source), node.body, node.orelse)
            )
        if isinstance(item, Stop):
            return (None, (*node.orelse, *later)) if item is Stop.END else (item, (node, *later))
        targets.assign(rt, node.target, item)
        return None, (*node.body, _Again(node), *later)

    def _rest(self) -> Elements:
        rt, yielded = self._run, Iterator()

        def collect(value: Value) -> None:
            self._yielded_in_context |= frame.contexts > 0
            yielded.append(rt, value)

        def run(todo: _Remainder) -> None:
            try:
                branches.jump_target(rt, JumpKind.RETURN, partial(_run_all, rt, todo))
            except Raised as raised:
                # An endless loop ends as if interrupted, which must not end the consumer.
                if raised.names[0] == "KeyboardInterrupt":
                    yielded.extend(rt, Elements((), yielded.content.rest or opaque(yielded)))
                elif raised.names[0] != "StopIteration":
                    raise

        arms = [partial(run, todo) for todo in self._remainders.get()]
        self._remainders.set(rt.heap, ((),))
        frame, requests = self._resumed(collect), rt.record.requests
        with rt.running(frame):
            if len(arms) == 1:
                arms[0]()
            else:
                branches.fork(rt, arms)
        if frame.unfollowed and rt.record.requests > requests:
            rt.gap(frame.unfollowed.message, frame.unfollowed.location)
        return yielded.content.concat(Elements(origins=self._steering | frame.lengths))


def _run_all(rt: RunState, todo: _Remainder) -> None:
    """Run to the end, from the middle of any number of nested loops."""
    loops = [(at, each.loop) for at, each in enumerate(todo) if isinstance(each, _Again)]
    if loops:
        at, loop = loops[-1]

        def finish_loop() -> None:
            branches.jump_target(rt, JumpKind.CONTINUE, partial(_run_all, rt, todo[:at]))
            rt.execute([loop])

        branches.jump_target(rt, JumpKind.BREAK, finish_loop)
    after = todo[loops[-1][0] + 1 :] if loops else todo
    rt.execute([each for each in after if not isinstance(each, _Again)])


def of_expression(rt: RunState, node: ast.GeneratorExp) -> Generator:
    """Only its first iterable is evaluated at once."""
    source, loop, outer = rt.evaluate(node.generators[0].iter), _loops(node), rt.frame
    scope = outer.scope.child()
    scope.is_comprehension = True
    frame = Frame(scope, node, outer.statement, None, outer.receiver, item=outer.item)
    first = _like(node, ast.For(loop.target, evaluated(node, source), loop.body, []))
    return Generator(rt, frame, [first], (source,))


@lru_cache(maxsize=4096)
def _loops(node: ast.GeneratorExp) -> ast.For:
    body: ast.stmt = _like(node, ast.Expr(_like(node, ast.Yield(node.elt))))
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = _like(test, ast.If(test, [body], []))
        body = loop = _like(node, ast.For(clause.target, clause.iter, [body], []))
    return loop


@lru_cache(maxsize=1024)
def _delegation(node: ast.stmt, source: ast.expr) -> ast.For:
    """`yield from`, as a loop over a name that no program can have."""
    name = _like(node, ast.Name("<item>"))
    return _like(node, ast.For(name, source, [_like(node, ast.Expr(ast.Yield(name)))], []))


def evaluated(where: ast.AST, value: Value) -> Evaluated:
    node = _like(where, Evaluated())
    node.result = value
    return node


def _like(where: ast.AST, node: _N) -> _N:
    return ast.copy_location(node, where)


def _may_leave(node: ast.AST, *, in_loop: bool = False) -> bool:
    """Whether it yields, returns, or jumps to a loop outside it."""
    if isinstance(node, ast.Break | ast.Continue):
        return not in_loop
    if isinstance(node, ast.Yield | ast.YieldFrom | ast.Return):
        return True
    if isinstance(node, Definition | ast.ClassDef):
        return False
    body = node.body if isinstance(node, ast.For | ast.While) else ()
    children = ast.iter_child_nodes(node)
    return any(_may_leave(child, in_loop=in_loop or child in body) for child in children)
