"""Loops: unrolled while they build the model, and summarized once they only repeat."""

import ast
from collections.abc import Callable
from functools import lru_cache

from tflint_ckpt.core.inventory import Hides
from tflint_ckpt.core.origin import without_order
from tflint_ckpt.interpreter import limits
from tflint_ckpt.interpreter.containers import Iterator, List, Tuple
from tflint_ckpt.interpreter.evaluation import branches, decisions, retries, schedules
from tflint_ckpt.interpreter.evaluation.frames import JumpKind
from tflint_ckpt.interpreter.evaluation.induction import Induction
from tflint_ckpt.interpreter.evaluation.iterations import ENDLESS, LONG, MAKES_MORE, Action, Loop
from tflint_ckpt.interpreter.evaluation.state import RunState
from tflint_ckpt.interpreter.evaluation.tallies import Tallies, remaining_steps
from tflint_ckpt.interpreter.lazy import Lazy, Stop, abandon, exhaust, is_used_up, pull
from tflint_ckpt.interpreter.objects import Instance
from tflint_ckpt.interpreter.signals import Raised, exception_names
from tflint_ckpt.interpreter.values import Body, Const, Elements, Value, contents, join_all


def for_each(
    rt: RunState,
    iterable: Value,
    bind: Body,
    body: Action,
    orelse: Action,
    *,
    may_stop: bool = False,
    statement: ast.For | None = None,
    induction: Induction | None = None,
) -> None:
    """Run a `for` loop. One that `may_stop` can leave before its iterable is exhausted."""
    loop, frame, outer_item = Loop(rt, body, may_stop=may_stop), rt.frame, rt.frame.item
    if isinstance(iterable, Instance) and (begin := iterable.special(rt, "__iter__")):
        iterator = rt.call(begin)
        iterable = List(iterator.advanced(rt)) if isinstance(iterator, Instance) else iterator

    def visit(item: Value) -> None:
        bind(item)
        frame.item = _label(item) or outer_item
        loop.once(repeatable=loop.is_familiar or bool(loop.files))
        frame.item = outer_item

    def over_lazy(source: Lazy) -> None:
        """Take turns with the code that makes the items, for as long as that can be followed."""
        item = pull(rt, source)
        with decisions.depending(rt, without_order(source.origins), loop.affected):
            while isinstance(item, Value):
                visit(item)
                if loop.count > (limits.BUILDING_ITERATIONS if loop.made else limits.STEPPED_ITEMS):
                    break
                if not loop.made and loop.only_repeats(counting=True, remaining=LONG):
                    break
                item = pull(rt, source)
            if item is Stop.END:
                return
            requests = rt.record.requests
            remaining = abandon(rt, source) if may_stop else exhaust(rt, source)
            has_effects, requests = rt.record.requests > requests, rt.record.requests
            try:
                over_elements(remaining)
            finally:
                if (has_effects or source.is_in_context) and rt.record.requests > requests:
                    rt.gap("the order in which a generator and its loop run is not followed")

    def over_range(numbers: range) -> None:
        is_roll_call = not numbers[limits.OPTIONS :] and _calls_each_item(statement)
        for index, number in enumerate(numbers):
            remaining = len(numbers[index : index + ENDLESS])
            if (
                remaining > 1
                and not is_roll_call
                and loop.only_repeats(counting=True, remaining=remaining)
            ):
                over_steps(numbers[index:])
                return
            bind(Const(number))
            loop.once(repeatable=remaining > 2)

    def over_steps(steps: range) -> None:
        tallies = Tallies(rt, statement, steps)
        if loop.made:
            rt.gap(MAKES_MORE, hides=Hides.REPETITIONS, reach=())
        loop.widen()
        with schedules.counted(rt.record, frame, steps, iterable.origins) as step:
            loop.summarize(lambda: bind(tallies.follow(step())))
        bind(Const(steps[-1]))

    def over_elements(elements: Elements) -> None:
        items, rest, _ = elements
        is_taken = len(items) <= LONG and type(iterable) is Iterator and is_used_up(rt, iterable)
        index = 0
        walk = iterable.walk if isinstance(iterable, Iterator) else None
        while remaining := max(len(items) - index, 0):
            counting = remaining > LONG and _is_sample(items[index])
            if remaining > 1 and loop.only_repeats(counting=counting, remaining=remaining):
                rest = join_all((*items[index:], rest) if rest else items[index:])
                break
            if is_taken and isinstance(iterable, Iterator):
                pull(rt, iterable)
            visit(items[index])
            index += not is_taken
            if is_taken or walk or isinstance(iterable, List):
                # The body may change the list that it walks.
                items, rest, _ = iterable.elements(rt)
        if walk and is_taken:
            walk.end(rt)
        if rest is not None and induction and not loop.count:
            loop.unknown_length(
                lambda: bind(induction.item(rest) if loop.made else rest), induction
            )
        elif rest is not None:
            loop.unknown_length(lambda: bind(rest))

    def run() -> None:
        if isinstance(iterable, Lazy):
            over_lazy(iterable)
        elif not isinstance(numbers, range):
            elements = iterable.elements(rt)
            frame.lengths |= elements.origins
            with decisions.depending(rt, elements.origins, loop.affected):
                over_elements(elements)
                if elements.origins and loop.count == 1 and loop.made and not loop.trains:
                    # Its only item stands in for the next. If that clashes, a next one would add.
                    loop.look_ahead(lambda: bind(elements.all[0]), unclear=loop.made)
        else:
            frame.lengths |= iterable.origins
            with decisions.depending(rt, without_order(iterable.origins), loop.affected):
                over_range(numbers)
                if iterable.origins and loop.count < 2 and not loop.trains:
                    following = Const(numbers.start + loop.count * numbers.step)
                    loop.look_ahead(lambda: bind(following))
        orelse()

    numbers = iterable.value if isinstance(iterable, Const) else None
    branches.jump_target(rt, JumpKind.BREAK, run)


@lru_cache(maxsize=1024)
def _calls_each_item(loop: ast.For | None) -> bool:
    """Whether it has a `models[i](x)`. To call them all at once is dearer and tells less."""
    if loop is None or not isinstance(loop.target, ast.Name):
        return False
    callees = (node.func for node in ast.walk(loop) if isinstance(node, ast.Call))
    indices = (callee.slice for callee in callees if isinstance(callee, ast.Subscript))
    names = (node for index in indices for node in ast.walk(index) if isinstance(node, ast.Name))
    return any(name.id == loop.target.id for name in names)


def _label(item: Value) -> str:
    """The name that a loop's item goes by, as in `for name, size in heads.items()`."""
    parts = item.content.items if isinstance(item, Tuple) else (item,)
    return next((p.value for p in parts if isinstance(p, Const) and type(p.value) is str), "")


def _is_sample(item: Value) -> bool:
    """Whether it holds only data to feed, as opposed to variables or their names."""
    return not any(
        part.symbolic or (isinstance(part, Const) and isinstance(part.value, str))
        for part in contents([item])
    )


def while_true(
    rt: RunState, statement: ast.While, test: Callable[[], Value], body: Action, orelse: Action
) -> None:
    loop, location, events = Loop(rt, body), rt.location, len(rt.record.events)

    def retest() -> None:
        test()

    def summarize() -> None:
        if (bound := remaining_steps(rt, statement)) is None:
            loop.widen()
            loop.summarize(retest)
            return
        steps, origins, is_exact = bound
        tallies = Tallies(rt, statement, steps)

        def begin() -> None:
            tallies.follow(step())
            retest()

        loop.widen()
        with schedules.counted(rt.record, rt.frame, steps, origins, is_exact=is_exact) as step:
            loop.summarize(begin)
        tallies.forget()

    def run() -> None:
        condition = test()
        with decisions.depending(rt, condition.origins, loop.affected):
            while condition.truth(rt):
                if loop.made and retries.is_retry(statement):
                    retries.end_if_all_is_seen(rt, location, events, is_repeated=loop.rebuilds)
                if loop.only_repeats(counting=True, remaining=ENDLESS, bounded=False):
                    summarize()
                    if test().truth(rt):
                        # Only a jump or an exception leaves this loop.
                        raise Raised(exception_names("KeyboardInterrupt"), rt.location)
                    break
                loop.once(repeatable=True)
                condition = test()
            else:
                if condition.truth(rt) is None:
                    loop.unknown_length(retest)
        orelse()

    branches.jump_target(rt, JumpKind.BREAK, run)
