"""Interpreting one command from its first line to its last."""

import posixpath
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from tflint_ckpt.core.bugs import INTERNAL_ERROR, handle_bug
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.detour import Moment
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Overrides, Past, Run
from tflint_ckpt.interpreter.context import RunContext
from tflint_ckpt.interpreter.detours import DetourEvaluator
from tflint_ckpt.interpreter.disclosure import disclosed
from tflint_ckpt.interpreter.evaluation import haste
from tflint_ckpt.interpreter.evaluation.evaluator import Evaluator
from tflint_ckpt.interpreter.evaluation.frames import Frame, Jump
from tflint_ckpt.interpreter.evaluation.imports import Importer
from tflint_ckpt.interpreter.guards import follow_guard
from tflint_ckpt.interpreter.scopes import Module
from tflint_ckpt.interpreter.services import launch, serve_script
from tflint_ckpt.interpreter.signals import Halt, Raised, TooNew

_RECURSION_LIMIT = 8_000
"""Each call in the program takes a dozen or more of our own frames."""


def interpret(
    context: RunContext,
    command: Command,
    overrides: Overrides | None = None,
    past: Past | None = None,
    *,
    speculate: bool = True,
) -> Run:
    """Without `speculate` it is quicker, and learns nothing of the arms that are not taken."""

    def attempt(context: RunContext, *, may_hurry: bool = True) -> Run:
        kind = DetourEvaluator if command.detour else Evaluator
        known = dict(context.speculations)
        with closing(kind(context, command, overrides or {}, past)) as rt:
            rt.record.may_speculate, rt.record.may_hurry = (
                speculate and not command.guard,
                may_hurry,
            )
            if command.detour and isinstance(rt, DetourEvaluator):
                guarded = partial(run_guarded, rt, _path_of(command))
                stopped = rt.follow(command.detour, lambda: _start(rt), guarded)
            else:
                stopped = run_guarded(rt, _path_of(command), lambda: _start(rt))
            if not haste.is_lost(rt):
                return finish(rt, stopped)
        context.speculations.clear()
        context.speculations.update(known)
        return attempt(context, may_hurry=False)

    return until_versions_agree(context, attempt)


def until_versions_agree(context: RunContext, attempt: Callable[[RunContext], Run]) -> Run:
    """Repeat an interpretation until the versions that it assumes agree with the APIs it meets."""
    while True:
        try:
            return attempt(context)
        except TooNew as refuted:
            context = replace(context, env=refuted.env)


def _path_of(command: Command) -> str:
    if command.is_module:
        return command.script
    return posixpath.normpath(posixpath.join(command.cwd, command.script))


def run_script(rt: Evaluator, module: Module) -> None:
    importer = Importer(rt)
    importer.start(posixpath.dirname(module.path) or ".")
    importer.run(module)


def _start(rt: Evaluator) -> None:
    command, importer = rt.command, Importer(rt)
    if command.guard:
        follow_guard(rt, command.guard)
        return
    if not command.is_module:
        path = _path_of(command)
        is_imported = command.detour and command.detour.moment in (Moment.IMPORTED, Moment.TEST)
        name = path.removesuffix(".py").replace("/", ".") if is_imported else "__main__"
        run_script(rt, script := Module(name, path))
        if not is_imported:
            serve_script(rt, script)
        return
    importer.start(command.cwd)
    if command.function:
        function = importer.load(command.script).attribute(rt, command.function)
        if function is None:
            raise Halt(Gap(rt.location, f"`{command.script}` has no `{command.function}`"))
        launch(rt, function)
        return
    for folder in (command.cwd, *rt.context.import_paths, ".", "src"):
        base = posixpath.normpath(posixpath.join(folder, *command.script.split(".")))
        for path in (f"{base}.py", f"{base}/__main__.py"):
            if rt.files.is_file(path):
                importer.run(Module("__main__", path))
                return
    raise Halt(Gap(rt.location, f"there is no module `{command.script}`"))


def run_guarded(rt: Evaluator, path: str, action: Callable[[], object]) -> Gap | None:
    """Run a part of a program. The result says why it stopped early, if it did."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    try:
        with rt.journal.active(), rt.running(Frame(Module("", path).scope)):
            try:
                _with_room(action)
            finally:
                for at_exit in rt.record.exit_actions:
                    at_exit(rt)
    except Halt as halt:
        return halt.gap
    except RecursionError:
        return rt.cut_off(Gap(Location(path), "the code is nested too deeply"))
    except Raised as raised:
        raised.__traceback__ = None
        if raised.names[0] not in ("SystemExit", "KeyboardInterrupt"):
            return Gap(raised.location, f"the program raises {raised.names[0]} here")
    except Jump:
        return Gap(Location(path), "a jump has no function or loop to leave")
    except TooNew:
        rt.context.spend(rt.effort)
        raise
    except Exception as error:
        handle_bug(error, path)
        return Gap(Location(path), INTERNAL_ERROR)
    return None


def _with_room(action: Callable[[], object]) -> None:
    action()


# From 3.11, CPython keeps frames in small chunks, and maps and unmaps one whenever a call crosses
# the end of another. A frame of a megabyte gets a chunk of two, and ours fit in the rest.
if sys.version_info >= (3, 11):
    _with_room.__code__ = _with_room.__code__.replace(co_stacksize=2**17)


def finish(rt: Evaluator, stopped: Gap | None) -> Run:
    record = rt.record
    rt.context.spend(rt.effort)
    record.mark_sure_events()
    run = Run(
        command=rt.command,
        overrides=rt.settings.overrides,
        events=tuple(record.events),
        variables=tuple(record.variables),
        made=tuple(record.made),
        settings=rt.settings.seen,
        reads_arguments=rt.settings.reads_arguments,
        refuses_words=rt.settings.refuses_words,
        decisions=tuple(record.decisions),
        importing=frozenset(record.importing),
        gaps=tuple(dict.fromkeys(record.gaps)),
        stopped=stopped,
        cutoff=record.cutoff,
        unexplored=frozenset(record.unexplored),
        env=rt.env,
        assumed=frozenset(each for each in record.assumed if not rt.env.must_have(each)),
        inputs=frozenset(rt.disk.inputs),
        sought=frozenset(rt.disk.sought),
        lookups=frozenset(rt.disk.lookups),
        documents=rt.disk.documents,
        sketches={path: each for path, each in rt.disk.sketches.items() if each},
        entered=frozenset(record.entered),
        visited=frozenset(record.visited),
        assumptions=record.assumptions,
        passed_over=frozenset(record.passed_over),
        size_names=record.assignments.size_names(record.made),
    )
    return disclosed(run, rt.settings.tested, rt.files)
