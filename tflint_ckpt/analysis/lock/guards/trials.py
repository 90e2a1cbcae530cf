"""Finding the arguments with which a definition shows the most of its weights."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Save
from tflint_ckpt.core.guard import ANY, FOLDER, TENSOR, Arguments, GuardedCall, Trial
from tflint_ckpt.core.inventory import Variable
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.definitions import TopDefinition
from tflint_ckpt.interpreter import limits

_RANKS = (
    (5, rb"(?i)conv\w*3d"),
    (4, rb"(?i)conv\w*2d|pool\w*2d|image"),
    (3, rb"(?i)conv\w*1d|lstm|gru\b"),
)
_SHORT = 40
"""The characters of a caller's literal that is worth repeating."""


def run_guard(runner: Runner, path: str, guard: GuardedCall) -> Run:
    return runner.run(Command(path, name=f"{path}:{guard.name}", discovered=True, guard=guard))


def guarded_saves(run: Run) -> list[Save]:
    return [each for each in run.saves if each.path.startswith(FOLDER) and each.inventory.variables]


def is_measured(variable: Variable) -> bool:
    """Whether a change of its key or of any of its sizes would show."""
    shape = variable.shape
    return variable.certain and shape is not None and all(d.measure is not None for d in shape)


def best_run(runner: Runner, definition: TopDefinition, guard: GuardedCall) -> Run:
    """The run's command has the arguments, so that a later check need not search."""
    end = runner.budget.spent + limits.GUARD_EFFORT // 2

    def attempt(trial: Trial) -> Run:
        return run_guard(runner, definition.path, replace(guard, trial=trial))

    def is_settled() -> bool:
        return _is_whole(best) or bool(best.cutoff) or runner.budget.spent > end

    trial = guard.trial._replace(rank=_likely_rank(runner, definition))
    best = attempt(trial)
    if not is_settled() and _merit(run := attempt(trial._replace(insists=True))) > _merit(best):
        best, trial = run, trial._replace(insists=True)
    takes_tensors = f"{TENSOR}(" in str(best.command.guard) and (best.gaps or best.made)
    for rank in (4, 3, 2, 0) if takes_tensors else ():
        if rank != trial.rank and not is_settled():
            best = max(best, attempt(trial._replace(rank=rank)), key=_merit)
    return best


def _likely_rank(runner: Runner, definition: TopDefinition) -> int:
    """Its own words tell more than those of its file."""
    own, whole = " ".join(definition.words).encode(), runner.project.sources.code(definition.path)
    found = (rank for code in (own, whole) for rank, hint in _RANKS if re.search(hint, code))
    return next(found, 3)


def _is_whole(run: Run) -> bool:
    inventories = [save.inventory for save in guarded_saves(run)]
    is_known = all(not each.gaps and all(map(is_measured, each.variables)) for each in inventories)
    return bool(inventories) and is_known


def _merit(run: Run) -> tuple[bool, int, int, int]:
    inventories = [save.inventory for save in guarded_saves(run)]
    variables = [variable for each in inventories for variable in each.variables]
    sizes = sum(d.measure is not None for v in variables if v.certain for d in v.shape or ())
    return _is_whole(run), sizes, len(variables), -sum(len(each.gaps) for each in inventories)


def passed_by_all(definition: TopDefinition, calls: Sequence[ast.Call]) -> Arguments:
    """The parameters that each call gives, with the first call's value if that is a number."""
    node: ast.AST | None = definition.node
    if is_class := isinstance(definition.node, ast.ClassDef):
        node = next((n for n in definition.node.body if getattr(n, "name", "") == "__init__"), None)
    if not isinstance(node, ast.FunctionDef) or not calls:
        return ()
    names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)][is_class:]
    given = [dict(_bound(names, call)) for call in calls]
    shared = (name for name in given[0] if all(name in each for each in given))
    return tuple((name, _literal(given[0][name])) for name in shared)


def _bound(names: Sequence[str], call: ast.Call) -> Iterator[tuple[str, ast.expr]]:
    yield from zip(names, call.args, strict=False)
    yield from ((each.arg, each.value) for each in call.keywords if each.arg)


def _literal(node: ast.expr) -> str:
    """A text may be a secret, and a rate sizes nothing."""
    text = ast.unparse(node)
    is_plain = re.fullmatch(r"True|False|None|-?\d+|[\[(][\d, ]*[\])]", text)
    return text if is_plain and len(text) <= _SHORT else ANY
