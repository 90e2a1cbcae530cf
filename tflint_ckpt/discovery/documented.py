"""The runs that a project's READMEs, shell scripts, notebooks and Makefiles describe.

A command counts when its script or module is one of the checked files. It may also call a console
script by name, or start a web application with `uvicorn`, `gunicorn`, `hypercorn`, `flask run` or
`fastapi run`.

- Markdown, reStructuredText, `README`: fenced, indented and inline code, and lines after a `$`
  prompt.
- `.sh`, `.bash`, `.zsh`, `.sbatch`, `.slurm`: the whole script.
- `Makefile`, `.mk`: recipes, with make's variables expanded.
- Notebooks: lines such as `!python train.py --units=64`.

`cd`, `export` and variable assignments are followed. Launchers such as `nohup`, redirections, pipes
and optional parts such as `[--flag x]` are dropped. A variable without a known value, and a
placeholder such as `<path>`, `[DIR]` or `--units UNITS`, is an unknown value. A command starts in
the document's folder or one above it, wherever its script is found. Where that leaves a choice, it
starts outside `docs/`.

A command in a `for` loop gives a run for each value, if the model or the mode depends on it. The
values must be a list, `{1..9}` or `$(seq 1 9)`, and the loop's body must have no condition.

A shell script that a document starts with arguments, as in `./train.sh coco res101`, is read once
for each such call. `$1`, `"$@"`, `shift` and arrays get their values, and a `case` or a plain test
of text takes its arm. Lines that no call reaches are read with unknown arguments. So is a script
that defines a function, uses `getopts` or `set --`, or has both `shift` and a loop.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import PurePosixPath

from tflint_ckpt.core.bugs import handle_bug
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.command_lines import command_of, is_python, script_path
from tflint_ckpt.discovery.entry_points import entry_points
from tflint_ckpt.discovery.files import read_text, size_limit
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.servers import SERVERS, applications, defines
from tflint_ckpt.discovery.shell.calls import ScriptCall, script_call
from tflint_ckpt.discovery.shell.grammar import ARGUMENTS, ASSIGNMENT, CUT, array
from tflint_ckpt.discovery.shell.loops import MAX_ITERATIONS
from tflint_ckpt.discovery.shell.snippets import (
    SHELL_SUFFIXES,
    Snippet,
    notebook_snippets,
    reader_for,
)
from tflint_ckpt.discovery.shell.state import ROOT, ShellState, seen_from
from tflint_ckpt.discovery.sources import Sources, is_source

_LAUNCHERS = frozenset(
    {
        *("env", "exec", "nice", "nohup", "setsid", "stdbuf", "sudo", "taskset", "time", "timeout"),
        *("horovodrun", "mpiexec", "mpirun", "optirun", "srun", "xvfb-run"),
        *("%run", "conda", "pdm", "pipenv", "poetry", "uv"),
    }
)
_MAX_CALLS = 12
"""Of one shell script. If there are more, it is also read with unknown arguments."""

Installed = Mapping[str, Command]
"""The project's console scripts, by name."""
Cutoffs = dict[Gap, str | None]
"""The limits that kept runs from being discovered, each with its script if that is known."""
_MANUAL = re.compile(r"(^|/)docs?(/|$)")
_Documented = list[tuple[Command, list[Command]]]


def documented_commands(project: Project) -> tuple[dict[Command, list[Command]], Cutoffs]:
    """Each distinct command that starts one of the project's files, the top README's first.

    With each go the commands that it stands for, which are several if it lies in a `for` loop.
    """
    cutoffs: Cutoffs = {}
    installed = dict(entry_points(project))
    documents = [path for path in project.paths if reader_for(path) or is_notebook(path)]
    documents.sort(key=_prominence)
    calls: list[ScriptCall] = []

    def read(path: str, call: ScriptCall | None = None) -> _Documented:
        try:
            return _commands_in(project, installed, path, cutoffs, call, calls)
        except Exception as error:
            handle_bug(error, path)
            return []

    uncalled = {path: read(path) for path in documents}
    called: dict[str, dict[ScriptCall, _Documented]] = defaultdict(dict)
    overflowing: set[str] = set()
    # The list grows with the calls that a called script makes.
    for call in calls:
        if call.path in uncalled and call not in called[call.path]:
            if len(called[call.path]) < _MAX_CALLS:
                called[call.path][call] = read(call.path, call)
            else:
                overflowing.add(call.path)
    distinct: dict[Command, Command] = {}
    found: dict[Command, list[Command]] = defaultdict(list)
    for path in documents:
        exact = [each for commands in called[path].values() for each in commands]
        reached = () if path in overflowing else {command.location for command, _ in exact}
        others = [each for each in uncalled[path] if each[0].location not in reached]
        for command, iterations in exact + others:
            found[distinct.setdefault(replace(command, location=None), command)] += iterations
    return found, cutoffs


def _prominence(path: str) -> tuple[int, bool]:
    return path.count("/"), not posixpath.basename(path).lower().startswith("readme")


def _snippets(sources: Sources, installed: Installed, path: str, cutoffs: Cutoffs) -> list[Snippet]:
    if notebook := sources.notebook(path):
        return list(notebook_snippets(notebook))
    text, reader = read_text(sources.files, path), reader_for(path)
    if reader and not text and sources.files.read(path) is None:
        message = f"{path} cannot be opened, or is larger than {size_limit(path) >> 20} MiB"
        cutoffs[Gap(Location(path), message)] = None
    signs = (".py", *SHELL_SUFFIXES, *SERVERS, *installed)
    has_run = "python" in text.lower() or any(sign in text for sign in signs)
    return list(reader(text)) if reader and has_run else []


def _commands_in(
    project: Project,
    installed: Installed,
    path: str,
    cutoffs: Cutoffs,
    call: ScriptCall | None,
    calls: list[ScriptCall],
) -> _Documented:
    """Those of a document, or of a script as `call` starts it. It adds to `calls`."""
    snippets = _snippets(project.sources, installed, path, cutoffs)

    def read(start: str, fallbacks: Sequence[str] = (), iterations: int = 0) -> list[Command]:
        own_path = dict.fromkeys(("0", "BASH_SOURCE", "BASH_SOURCE[0]"), f"{ROOT}/{path}")
        shell = ShellState(project.files, start, fallbacks, own_path, iterations=iterations)
        if call:
            shell.variables |= dict(call.env) | array(ARGUMENTS, call.args)
            shell.exported += tuple(name for name, _ in call.env)
        # The trials of each folder, which have no fallbacks, call nothing.
        made = calls if fallbacks and not iterations else []
        return list(_follow(project, installed, shell, path, snippets, cutoffs, made))

    # Documents seldom say where they start, so take the folder from which most commands work.
    folders = [str(folder) for folder in PurePosixPath(path).parents]
    # An installed command works from any, and is not meant to be started inside the manual.
    start = max(folders, key=lambda folder: (len(read(folder)), not _MANUAL.search(folder)))
    commands = read(start, folders)
    unrolled: dict[object, list[Command]] = defaultdict(list)
    if not all(command.is_fully_known for command in commands):
        for command in read(start, folders, MAX_ITERATIONS):
            unrolled[command.location, command.script].append(command)
    return [(each, unrolled[each.location, each.script] or [each]) for each in commands]


def _follow(
    project: Project,
    installed: Installed,
    shell: ShellState,
    path: str,
    snippets: list[Snippet],
    cutoffs: Cutoffs,
    calls: list[ScriptCall],
) -> Iterator[Command]:
    for line, words in shell.follow(snippets):
        calls.extend(filter(None, [script_call(shell, words)]))
        command = _named_command(project, installed, shell, words) or _python_command(words)
        location = Location.point(path, line)
        too_large = Gap(location, f"a command in {path} is too long or too deeply nested to read")
        if CUT in words[0] or (command and CUT in command.script):
            cutoffs[too_large] = None
        if command is None or command.args in (("-h",), ("--help",)):
            continue
        for cwd in (shell.cwd, *shell.fallbacks):
            placed = _place(command, cwd, shell.environment)
            script = script_path(placed, project.files, project.import_paths)
            if script in project.committed and is_source(script):
                if any(CUT in word for word in (*placed.args, *dict(placed.env).values())):
                    cutoffs[too_large] = script
                elif len(words) > 1 or read_text(project.files, script).startswith("#!"):
                    yield replace(placed, discovered=True, location=location)
                break


def _named_command(
    project: Project, installed: Installed, shell: ShellState, words: list[str]
) -> Command | None:
    """A console script of the project, or a server that runs its application."""

    def is_prefix(word: str) -> bool:
        is_launcher = word in _LAUNCHERS or word in ("run", "-m") or is_python(word)
        return word not in installed and (is_launcher or bool(ASSIGNMENT.fullmatch(word)))

    name, *args = list(dropwhile(is_prefix, words)) or [""]
    prefix = words[: len(words) - len(args) - 1]
    env = {found[1]: found[2] for found in map(ASSIGNMENT.fullmatch, prefix) if found}
    if name in installed and not any(map(is_python, prefix)):
        return replace(installed[name], args=tuple(args), env=tuple(env.items()))
    served = applications([name, *args], shell.environment | env) if name in SERVERS else ()
    for module, function in served:
        command = Command(module, env=tuple(env.items()), is_module=True, function=function)
        for cwd in (shell.cwd, *shell.fallbacks):
            script = script_path(replace(command, cwd=cwd), project.files, project.import_paths)
            if script and defines(read_text(project.files, script), function):
                return command
    return None


def _python_command(words: list[str]) -> Command | None:
    program = list(dropwhile(ASSIGNMENT.fullmatch, words))
    if not program:
        return None
    if posixpath.basename(program[0]) in _LAUNCHERS:
        program = list(dropwhile(lambda w: not (is_python(w) or w.endswith(".py")), program))
    elif not is_python(program[0]) and not _starts_script(program):
        return None
    settings = filter(ASSIGNMENT.fullmatch, words[: len(words) - len(program)])
    return command_of([*settings, *program])


def _starts_script(words: list[str]) -> bool:
    """Whether this is `./train.py` or `train.py --fast`, as opposed to a remark about the file."""
    script, *args = words
    is_path = script.startswith(("./", "../", ROOT, HOLE))
    has_option = bool(args) and args[0].startswith("-") and args[0].strip("-") != ""
    return script.endswith(".py") and (is_path or has_option)


def _place(command: Command, cwd: str, exported: dict[str, str]) -> Command:
    env = {name: seen_from(cwd, value) for name, value in (exported | dict(command.env)).items()}
    if "PYTHONPATH" in env:
        env["PYTHONPATH"] = env["PYTHONPATH"].strip(":")
    return replace(
        command,
        # In `$PROJECT/train.py`, the unknown part is taken to be the project.
        script=seen_from(cwd, command.script).rpartition(f"{HOLE}/")[2],
        args=tuple(seen_from(cwd, argument) for argument in command.args),
        cwd=cwd,
        env=tuple(env.items()),
    )
