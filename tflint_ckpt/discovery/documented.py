"""The runs that a project's READMEs, shell scripts, notebooks and Makefiles describe."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import PurePosixPath

from tflint_ckpt.core.bugs import handle_bug
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.command_lines import command_of, is_python, script_path
from tflint_ckpt.discovery.files import read_text, size_limit
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.shell.grammar import ASSIGNMENT, CUT
from tflint_ckpt.discovery.shell.loops import MAX_ITERATIONS
from tflint_ckpt.discovery.shell.snippets import Snippet, notebook_snippets, reader_for
from tflint_ckpt.discovery.shell.state import ROOT, ShellState, seen_from

_LAUNCHERS = frozenset(
    {
        *("env", "exec", "nice", "nohup", "setsid", "stdbuf", "sudo", "taskset", "time", "timeout"),
        *("horovodrun", "mpiexec", "mpirun", "optirun", "srun", "xvfb-run"),
        *("%run", "conda", "pdm", "pipenv", "poetry", "uv"),
    }
)


def documented_commands(project: Project) -> list[Command]:
    """Each distinct command that starts one of the project's files, the top README's first."""
    return list(with_iterations(project))


def with_iterations(project: Project) -> dict[Command, list[Command]]:
    """The same, each with the commands that it stands for if it lies in a `for` loop."""
    sources = frozenset(project.sources)
    documents = (path for path in project.paths if reader_for(path) or is_notebook(path))
    distinct: dict[Command, Command] = {}
    found: dict[Command, list[Command]] = defaultdict(list)
    for path in sorted(documents, key=_prominence):
        try:
            for command, iterations in _commands_in(project, path, sources):
                found[distinct.setdefault(replace(command, location=None), command)] += iterations
        except Exception as error:
            handle_bug(error, path)
    return found


def _prominence(path: str) -> tuple[int, bool]:
    return path.count("/"), not posixpath.basename(path).lower().startswith("readme")


def _snippets(project: Project, path: str) -> list[Snippet]:
    if notebook := project.notebook(path):
        return list(notebook_snippets(notebook))
    text, reader = read_text(project.files, path), reader_for(path)
    if reader and not text and project.files.read(path) is None:
        message = f"{path} cannot be opened, or is larger than {size_limit(path) >> 20} MiB"
        project.cutoffs[Gap(Location(path), message)] = None
    return list(reader(text)) if reader and ("python" in text.lower() or ".py" in text) else []


def _commands_in(
    project: Project, path: str, sources: frozenset[str]
) -> list[tuple[Command, list[Command]]]:
    snippets = _snippets(project, path)

    def read(start: str, fallbacks: Sequence[str] = (), iterations: int = 0) -> list[Command]:
        own_path = dict.fromkeys(("0", "BASH_SOURCE", "BASH_SOURCE[0]"), f"{ROOT}/{path}")
        shell = ShellState(project.files, start, fallbacks, own_path, iterations=iterations)
        return list(_follow(project, shell, path, snippets, sources))

    # Documents seldom say where they start, so take the folder from which most commands work.
    folders = [str(folder) for folder in PurePosixPath(path).parents]
    start = max(folders, key=lambda folder: len(read(folder)))
    commands = read(start, folders)
    unrolled: dict[object, list[Command]] = defaultdict(list)
    if not all(command.is_fully_known for command in commands):
        for command in read(start, folders, MAX_ITERATIONS):
            unrolled[command.location, command.script].append(command)
    return [(each, unrolled[each.location, each.script] or [each]) for each in commands]


def _follow(
    project: Project, shell: ShellState, path: str, snippets: list[Snippet], sources: frozenset[str]
) -> Iterator[Command]:
    for line, words in shell.follow(snippets):
        command, location = _python_command(words), Location.point(path, line)
        too_large = Gap(location, f"a command in {path} is too long or too deeply nested to read")
        if CUT in words[0] or (command and CUT in command.script):
            project.cutoffs[too_large] = None
        if command is None or command.args in (("-h",), ("--help",)):
            continue
        for cwd in (shell.cwd, *shell.fallbacks):
            placed = _place(command, cwd, shell.environment)
            script = script_path(placed, project.files, project.import_paths)
            if script in sources:
                if any(CUT in word for word in (*placed.args, *dict(placed.env).values())):
                    project.cutoffs[too_large] = script
                elif len(words) > 1 or read_text(project.files, script).startswith("#!"):
                    yield replace(placed, discovered=True, location=location)
                break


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
