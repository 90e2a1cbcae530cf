"""The shell text in READMEs, shell scripts, notebooks and Makefiles."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tflint_ckpt.core.location import CELL_STRIDE
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.discovery.shell.grammar import CUT, MAX_NESTING, MAX_VALUE_LENGTH, bounded
from tflint_ckpt.syntax import Notebook, translate


class Snippet(NamedTuple):
    line: int
    text: str


Reader = Callable[[str], Iterator[Snippet]]


def reader_for(path: str) -> Reader | None:
    """What finds the shell text in this kind of file, if it has any."""
    stem, suffix = posixpath.splitext(posixpath.basename(path).lower())
    if suffix in (".sh", ".bash", ".zsh", ".sbatch", ".slurm"):
        return _script
    if suffix == ".mk" or (stem in ("makefile", "gnumakefile") and not suffix):
        return _makefile
    if suffix in (".md", ".markdown", ".rst") or (stem == "readme" and suffix in ("", ".txt")):
        return _document
    return None


def _script(text: str) -> Iterator[Snippet]:
    yield Snippet(1, text)


# Markdown and reStructuredText

_FENCE = re.compile(r"\s*(?:[-*+] +|\d+\. +)?(`{3,}|~{3,})[^`]*")
_QUOTATION = re.compile(r"^(?: {0,3}> ?)+")
_CODE_TAG = re.compile(r"</?(?:code|pre)>")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})([^`]+)\1(?!`)")
_PROMPT = re.compile(r"^\s*(?:\([\w.-]+\) *)?(?:\S*\$ +|[>%]+ +|[$!>](?=python))?")
_UNMARKED_COMMAND = re.compile(r"\s*(?:\$ |python[\d.]* +\S+\.py(?: +-|\s*\\?\s*$))")
_MORE_OPTIONS = re.compile(r"\s*\[?--\w")
_OPTIONAL = re.compile(
    r"(?<!\S)(?:\[ ?--?[a-z](?:[^\[\]]|\[[^\[\]]*\])*\]"
    r"|[\[<](?:\w+[ _-])?(?:options?|flags|args|arguments)(?: ?\.\.\.)?[\]>]"
    r"|\[?(?:\.\.\.|…)\]?(?!\S))",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"<[^\s<>](?:[^<>]*[^\s<>])?>"
    r"|\[[A-Za-z/][\w ./|'-]*\]"
    r"|(?<!\$)\{[A-Za-z/][\w ./|,-]*\}"
    r"|(?<![\w${])(?:PATH_TO|YOUR)_[A-Z_]+\b(?!=)"
)
_OPTION_AND_CAPITALS = re.compile(r"(?<!\S)(--([\w-]+)[= ]+)([A-Z][A-Z_\d]*)(?!\S)")


def _document(text: str) -> Iterator[Snippet]:
    # One command at a time, so that an apostrophe in a program's output cannot swallow the next.
    for line, code in sorted(_code(text), key=lambda snippet: snippet.line):
        code = _PLACEHOLDER.sub(HOLE, _OPTIONAL.sub("", _PROMPT.sub("", code)))
        yield Snippet(line, _OPTION_AND_CAPITALS.sub(_without_metavar, code))


def _without_metavar(match: re.Match[str]) -> str:
    """`--units UNITS` is how argparse prints a placeholder; `--cell LSTM` is a value."""
    option, name, value = match.groups()
    return option + HOLE if value == name.upper().replace("-", "_") else match[0]


def _code(text: str) -> Iterator[Snippet]:
    lines = [_CODE_TAG.sub("`", _QUOTATION.sub("", line)) for line in text.split("\n")]
    prose = [""] * len(lines)
    fence = ""
    index = 0
    while index < len(lines):
        line, start = lines[index], index
        index += 1
        marker = _FENCE.fullmatch(line)
        if marker and marker[1].startswith(fence):
            fence = "" if fence else marker[1]
        elif fence or _UNMARKED_COMMAND.match(line) or (line[:1].isspace() and "`" not in line):
            while index < len(lines) and _continues(line, lines[index]):
                more = lines[index].strip() if len(line) <= MAX_VALUE_LENGTH else CUT
                line = line.rstrip().removesuffix("\\") + " " + more
                index += 1
            yield Snippet(start + 1, line.rstrip("\\ ").removesuffix("```"))
            fence = "" if line.rstrip().endswith("```") else fence
        else:
            prose[start] = line
    yield from _code_spans(prose)


def _continues(line: str, following: str) -> bool:
    if _FENCE.fullmatch(following) or line.endswith(CUT):
        return False
    # Authors often wrap a long command and forget the backslash.
    return line.rstrip().endswith("\\") or bool(".py" in line and _MORE_OPTIONS.match(following))


def _code_spans(lines: list[str]) -> Iterator[Snippet]:
    number = 1
    for paragraph in "\n".join(lines).split("\n\n"):
        line, position = number, 0
        for span in _CODE_SPAN.finditer(paragraph):
            line += paragraph.count("\n", position, span.start())
            position = span.start()
            yield Snippet(line, re.sub(r"\\?\n", " ", span[2]))
        number += paragraph.count("\n") + 2


# Notebooks

_INTERPOLATION = re.compile(r"(?<!\$)\{[^{}]*\}")


def notebook_snippets(notebook: Notebook) -> Iterator[Snippet]:
    for number, cell in notebook.cells:
        for line, escape in translate(cell).escapes:
            text, line = _INTERPOLATION.sub(HOLE, escape), number * CELL_STRIDE + line
            if text.startswith("!"):
                yield Snippet(line, f"({text[1:]}\n)")
            elif text.startswith(("%cd ", "%run ")):
                yield Snippet(line, text.replace("%cd", "cd", 1))


# Makefiles

_LOGICAL_LINE = re.compile(r"(?:\\\n|[^\n])*\n?")
_MAKE_ASSIGNMENT = re.compile(r" *(export +)?(\w+)\s*(:{0,2}|[?+!])=\s*([^#]*)")
_MAKE_REFERENCE = re.compile(r"\$(?:\(((?:[^()]|\([^()]*\))*)\)|\{([^{}]*)\}|(.))")


def _makefile(text: str) -> Iterator[Snippet]:
    variables = {"CURDIR": "$$PWD", "shell pwd": "$$PWD"}
    exported: list[str] = []
    recipes: list[Snippet] = []
    number = 1
    for line in _LOGICAL_LINE.findall(text):
        joined = line.replace("\\\n", " ").rstrip()
        if line.startswith("\t"):
            recipes.append(Snippet(number, joined.lstrip("\t @+-")))
        elif assignment := _MAKE_ASSIGNMENT.match(joined):
            export, name, operator, value = assignment.groups()
            _assign(variables, name, operator, value.strip())
            exported += [name] if export else []
        elif joined.startswith("export "):
            exported += joined.split()[1:]
        number += line.count("\n")
    expanded: dict[str, str] = {}
    for name in exported:
        value = _expand(f"$({name})", variables, expanded)
        yield Snippet(1, f'export {name}="{value}"')
    for number, recipe in recipes:
        # Make gives each line a shell of its own.
        yield Snippet(number, f"({_expand(recipe, variables, expanded)}\n)")


def _assign(variables: dict[str, str], name: str, operator: str, value: str) -> None:
    if operator == "?":
        variables.setdefault(name, value)
    elif operator == "+":
        variables[name] = f"{variables.get(name, '')} {value}"
    elif operator.startswith(":"):
        variables[name] = _expand(value, variables, {}).replace("$", "$$")
    else:
        variables[name] = HOLE if operator == "!" else value


def _expand(text: str, variables: dict[str, str], expanded: dict[str, str], depth: int = 0) -> str:
    def value_of(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2] or reference[3] or ""
        if name == "$":
            return "$"
        if name not in variables:
            return f"${{{name}}}" if name.isidentifier() else HOLE
        if name not in expanded:
            expanded[name] = HOLE  # What a definition sees of itself.
            is_deep = depth >= MAX_NESTING
            value = CUT if is_deep else _expand(variables[name], variables, expanded, depth + 1)
            expanded[name] = value
        return expanded[name]

    return bounded(_MAKE_REFERENCE.sub(value_of, text))
