"""The unit tests that save a model, and then read it back through the project's own code.

A library's loader often has no caller but its tests. For a restore that is still unverified, up to
two tests are interpreted that save a model and may lead to it. If the restore reads that save and
fits, the verdict assumes "it is used as in `ModelTest.test_weights`". A misfit is no finding, since
a test may expect it. Restores in the test files themselves are not reported.

A test gets:

- Its set-up: `setUp`, `setUpClass`, `setup_method`, `setup_class` and automatic fixtures.
- Arguments: the first case of `parametrize` or absl's `parameterized`, and the fixtures of its file
  and of `conftest.py`.
- Temporary paths: `tempfile`, `tmp_path`, `tmpdir`, `get_temp_dir` and `create_tempdir`.

A test that is marked `skip` or `xfail`, has another decorator, or needs a fixture such as
`monkeypatch` is left out.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tflint_ckpt.analysis.judging.judge import verdict_at
from tflint_ckpt.analysis.releases import Releases
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.analysis.verdicts import Verdict
from tflint_ckpt.analysis.versions import reconciled
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.detour import Callee, Detour, Moment
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.call_sites import CallSites, Mention
from tflint_ckpt.discovery.reach import CodeMap
from tflint_ckpt.discovery.scripts import RelevantFiles
from tflint_ckpt.discovery.sources import Sources
from tflint_ckpt.restore.timeline import ancestors

_MAX_TESTS = 2
"""For one restore."""
_SAVING = re.compile(r"save|Checkpoint")
_LOADING = frozenset({"load_weights", "load_model", "restore"})
_HARMLESS_DECORATOR = re.compile(r"pytest\.mark\.(?!skip\b|xfail|usefixtures)|.*parameters\(")


def with_round_trips(
    runner: Runner, files: RelevantFiles, code: CodeMap, sites: CallSites, judged: Sequence[Verdict]
) -> list[Verdict]:
    """A test may mean its restore to fail, so it is heard only where that fits."""
    found, sources = list(judged), runner.project.sources
    tests = [path for path in files.tests if _SAVING.search(sources.code(path).decode("latin-1"))]
    tried, is_over = set[Callee](), runner.budget.side_stage()
    for use in sites.restores() if tests else ():
        if _is_decided(use, found):
            continue
        near = (path for path in tests if (use.path, use.line) in code.of_script(path).restores)
        for test in _candidates(sources, near, use)[:_MAX_TESTS]:
            if test not in tried and not is_over() and not _is_decided(use, found):
                tried.add(test)
                decided = {v.restore.location for v in found if v.status is not Status.UNVERIFIED}
                found += (
                    each
                    for each in _verified(runner, test)
                    if each.restore.location not in decided
                    if each.restore.location.path in files.relevant
                )
    return found


def _is_decided(use: Mention, judged: Sequence[Verdict]) -> bool:
    places = (each.restore.location for each in judged if each.status is not Status.UNVERIFIED)
    return any(at.path == use.path and at.line <= use.line <= at.end_line for at in places)


def _candidates(sources: Sources, paths: Iterator[str], use: Mention) -> list[Callee]:
    """Those that call the restore's function come first, then those with no loader of their own."""
    helper = use.function.callee.name if use.function else ""
    ranks = {
        test: (helper not in called, len(called))
        for path in paths
        for test, called in _tests(sources, path)
        if any(map(_SAVING.search, called)) and (helper in called or _LOADING.isdisjoint(called))
    }
    return sorted(ranks, key=ranks.__getitem__)


def _tests(sources: Sources, path: str) -> Iterator[tuple[Callee, set[str]]]:
    """Each with the names that it calls, itself or through the file's helpers and fixtures."""
    module = sources.module(path)
    functions = [
        (top.name if isinstance(top, ast.ClassDef) else "", node)
        for top in (module.body if module else ())
        for node in (top.body if isinstance(top, ast.ClassDef) else [top])
        if isinstance(node, ast.FunctionDef)
    ]
    calls = {node.name: _used(node) for _, node in functions}
    for owner, node in functions:
        is_plain = all(_HARMLESS_DECORATOR.match(ast.unparse(d)) for d in node.decorator_list)
        if node.name.startswith("test") and is_plain:
            own = _used(node)
            yield Callee(path, owner, node.name), own.union(*(calls.get(name, ()) for name in own))


def _used(function: ast.FunctionDef) -> set[str]:
    callees = (node.func for node in ast.walk(function) if isinstance(node, ast.Call))
    names = {getattr(each, "attr", None) or getattr(each, "id", "") for each in callees}
    return names | {each.arg for each in function.args.args}


def _verified(runner: Runner, test: Callee) -> Iterator[Verdict]:
    detour = Detour(calls=(test,), moment=Moment.TEST)
    run = runner.run(Command(test.path, discovered=True, detour=detour))
    places = sorted({restore.location for restore in run.restores})
    newest = [verdict for at in places if (verdict := verdict_at(runner, run, at, [run]))]
    for verdict in reconciled(runner, newest, Releases(runner, [run])):
        source = verdict.source
        is_own = source and source.by_path and source.save in ancestors(verdict.restore)
        if is_own and verdict.status is Status.VERIFIED:
            yield replace(verdict, assumes=(f"it is used as in `{test}`", *verdict.assumes))
