"""Further runs, for the saves and restores that no discovered run reaches."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from tflint_ckpt.analysis.agenda import lines_of
from tflint_ckpt.analysis.runner import Runner
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.detour import Detour, Moment, Need, Switch
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.call_sites import CallSites, Guard, Mention, Routine
from tflint_ckpt.syntax.conditions import switches

MAX_DETOURS = 48
"""Interpretations for one project."""
_MAX_CUT_OFF = 2
"""Those that spend their whole budget in vain."""
_MAX_ATTEMPTS = 4
"""For one save or restore."""
_MAX_ROUTES = 40


class _Route(NamedTuple):
    """A use that may lead to a save or restore, and all the conditions from there on."""

    start: Mention
    guards: tuple[Guard, ...]


class _Attempt(NamedTuple):
    detour: Detour
    host: Run | None = None


def find_detours(runner: Runner, sites: CallSites, runs: Sequence[Run]) -> list[Run]:
    search = _Search(runner, sites, runs)
    restores = [use for use in sites.restores() if not search.reaches(use)]
    if not restores and not any(run.restores for run in runs):
        return []
    # Where a run saves, another save in its files matters only to a restore that is as unused.
    served = {path for run in runs if run.saves for path in run.inputs}
    served -= {use.path for use in restores}
    saves = [use for use in sites.saves() if use.path not in served and not search.reaches(use)]
    return search.runs_to([*restores, *saves])


def find_saves(runner: Runner, sites: CallSites, runs: Sequence[Run]) -> list[Run]:
    """Detours of one script's runs, to the saves in its files."""
    search, inputs = _Search(runner, sites, runs), {path for run in runs for path in run.inputs}
    return search.runs_to([use for use in sites.saves() if use.path in inputs])


def find_resumption(
    runner: Runner, sites: CallSites, runs: Sequence[Run], at: Location
) -> Run | None:
    """A run that saves and turns away from a restore, with the switch that makes it resume."""
    uses = [use for use in sites.restores() if use.path == at.path]
    target = next((use for use in uses if at.line <= use.line <= at.end_line), None)
    for run in (run for run in runs if run.saves and at.path in run.inputs) if target else ():
        search = _Search(runner, sites, [run])
        if target and not search.reaches(target) and (found := search.switched_to(target)):
            return found
    return None


class _Search:
    def __init__(self, runner: Runner, sites: CallSites, runs: Sequence[Run]) -> None:
        self._runner, self._sites = runner, sites
        # The best host is one that ends well and has trained.
        real = (run for run in runs if not run.command.detour)
        self._hosts = sorted(real, key=lambda run: (bool(run.stopped), not run.saves))
        self._visited = frozenset[tuple[str, int, bool]]().union(
            *(run.visited for run in self._hosts)
        )
        self._reached = {line for run in runs for line in lines_of(run)}

    def reaches(self, use: Mention) -> bool:
        return (use.path, use.line) in self._reached

    def runs_to(self, targets: Sequence[Mention]) -> list[Run]:
        """Each round makes the next attempt for every target that is still not reached."""
        found: list[Run] = []
        attempts = {target: self._attempts(target) for target in targets}
        tried, cut_off = set[_Attempt](), 0
        budget, is_over = self._runner.budget, self._runner.budget.stage()
        for _ in range(_MAX_ATTEMPTS):
            left = (target for target in targets if not self.reaches(target))
            wanted = {target: each for target in left if (each := next(attempts[target], None))}
            for attempt, aims in _batched(wanted).items():
                if attempt in tried or all(map(self.reaches, aims)):
                    continue
                if len(tried) == MAX_DETOURS or cut_off == _MAX_CUT_OFF or is_over():
                    budget.left_out.update(use.path for use in wanted if not self.reaches(use))
                    return found
                tried.add(attempt)
                run = self._run(attempt)
                if not (lines := lines_of(run)) <= self._reached:
                    self._reached |= lines
                    found.append(run)
                elif run.cutoff and run.cutoff == run.stopped:
                    cut_off += 1
        return found

    def switched_to(self, target: Mention) -> Run | None:
        attempts = self._by_switches(list(islice(self._routes(target), _MAX_ROUTES)))
        return next(map(self._run, attempts), None)

    def _run(self, attempt: _Attempt) -> Run:
        detour, host = attempt
        if host:
            return self._runner.run(replace(host.command, detour=detour), host.overrides)
        path = detour.calls[0].path
        cwd = next((run.command.cwd for run in self._hosts if path in run.inputs), ".")
        script = posixpath.relpath(path, cwd)
        return self._runner.run(Command(script, cwd=cwd, discovered=True, detour=detour))

    def _attempts(self, target: Mention) -> Iterator[_Attempt]:
        """Those that stay closest to a real run come first."""
        routes = list(islice(self._routes(target), _MAX_ROUTES))
        yield from islice(self._by_switches(routes), 1)
        unused = {
            function: _switches(guards)
            for (start, guards) in reversed(routes)
            if (function := start.function) and not self._is_entered(function)
        }
        hosted = (each for pair in unused.items() for each in self._in_a_run(*pair))
        first = next(hosted, None)
        if first:
            yield first
            if first.detour.replaced and first.detour.replaced.owner:
                yield _Attempt(Detour(first.detour.switches, first.detour.calls), first.host)
        # The outermost caller knows the most arguments, and the innermost is the surest way there.
        for function in dict.fromkeys([*unused][:1] + [*unused][-1:]):
            yield _Attempt(Detour(unused[function], (function.callee,), Moment.IMPORTED))

    def _routes(self, target: Mention) -> Iterator[_Route]:
        """From the target outwards, up to the code that some run executes."""
        routes, seen = [_Route(target, target.guards)], set[Routine]()
        for route in routes:
            yield route
            function = route.start.function
            if function and function not in seen and not self._is_entered(function):
                seen.add(function)
                callers = dict.fromkeys(self._sites.callers(function.callee))
                routes += (_Route(use, (*use.guards, *route.guards)) for use in callers)

    def _is_entered(self, function: Routine) -> bool:
        return (function.callee.path, function.line, True) in self._visited

    def _by_switches(self, routes: Sequence[_Route]) -> Iterator[_Attempt]:
        """A run that turns away at one of the conditions, or that raises an exception before."""
        for start, guards in routes:
            untaken = [guard for guard in start.guards if guard[:3] not in self._visited]
            for guard in filter(lambda guard: _switches([guard]), untaken[:1]):
                for run in self._hosts:
                    if (guard.path, guard.line, not guard.holds) in run.visited:
                        yield _Attempt(Detour(_switches(guards)), run)
        for run in self._hosts:
            at = run.stopped.location if run.stopped and not run.cutoff else None
            way = at and self._sites.way_past(at.path, at.line)
            for start, guards in routes:
                if way and _switches([way]) and start.path == self._script(run):
                    yield _Attempt(Detour(_switches([way, *guards])), run)

    def _script(self, run: Run) -> str | None:
        return self._runner.project.script_of(run.command)

    def _in_a_run(self, function: Routine, needed: tuple[Switch, ...]) -> Iterator[_Attempt]:
        """A run that makes an instance of its class, or has its arguments for another function."""
        callee = function.callee
        if callee.name == "__init__" or not (callee.owner or function.required):
            return
        siblings = [f for f in self._sites.functions(callee.path) if f.callee.owner == callee.owner]
        for run in self._hosts:
            entered = [each for each in siblings if (callee.path, each.line, True) in run.visited]
            for other in entered:
                if _may_replace(function, other, run):
                    yield _Attempt(Detour(needed, (callee,), Moment.INSTEAD, other.callee), run)
            if callee.owner and entered and not run.stopped:
                yield _Attempt(Detour(needed, (callee,)), run)


def _may_replace(function: Routine, other: Routine, run: Run) -> bool:
    """In a graph, a method that builds the model cannot follow another that has built it."""
    if not function.callee.owner:
        return function.required <= {*other.parameters}
    is_graph = any(save.matching is Matching.NAME for save in run.saves)
    is_loader = re.search("load|restore|save", function.callee.name)
    return is_graph and not is_loader and other.callee.name.startswith(("train", "fit"))


def _switches(guards: Iterable[Guard]) -> tuple[Switch, ...]:
    """The innermost condition decides about a name, so an `elif` overrules the tests before it."""
    found = [switch for guard in guards for switch in switches(guard.test, guard.holds)]
    decisive = {switch.name: switch for switch in found if switch.need is not Need.UNEQUAL}
    return tuple(dict.fromkeys(decisive.get(switch.name, switch) for switch in found))


def _batched(wanted: dict[Mention, _Attempt]) -> dict[_Attempt, list[Mention]]:
    """The calls at the end of one run share an interpretation."""
    groups: dict[_Attempt, list[Mention]] = defaultdict(list)
    for target, (detour, host) in wanted.items():
        is_shared = detour.calls and detour.moment is Moment.END
        groups[_Attempt(detour._replace(calls=()) if is_shared else detour, host)].append(target)
    batches = {}
    for (detour, host), targets in groups.items():
        calls = dict.fromkeys(call for target in targets for call in wanted[target].detour.calls)
        batches[_Attempt(detour._replace(calls=tuple(calls)), host)] = targets
    return batches
