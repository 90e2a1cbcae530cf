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
SHELL_SUFFIXES = (".sh", ".bash", ".zsh", ".sbatch", ".slurm")


def is_shell_script(path: str) -> bool:
    return path.lower().endswith(SHELL_SUFFIXES)


def reader_for(path: str) -> Reader | None:
    """What finds the shell text in this kind of file, if it has any."""
    stem, suffix = posixpath.splitext(posixpath.basename(path).lower())
    if is_shell_script(path):
        return _script
    if suffix == ".mk" or (stem in ("makefile", "gnumakefile") and not suffix):
        return _makefile
    if suffix in (".md", ".markdown", ".rst") or (stem == "readme" and suffix in ("", ".txt")):
        return _document
    return None


def _script(text: str) -> Iterator[Snippet]:
    yield Snippet(1, text)


# Markdown and reStructuredText

_LATE_FENCE = re.compile(r"^([ >]*)(?![ >])(?=.*[a-z])([^`]+)``` *$")
_CODE_TAG = re.compile(r"</?(?:code|pre)>")
_LINE_END = "\v"
"""Stands for a line end inside a paragraph, since a code span would turn that into a space."""
_PROMPT = re.compile(r"^\s*(?:\([\w.-]+\) *)?(?:\S*\$ +|[>%]+ +|[$!>](?=python))?")
_SECOND_PROMPT = re.compile(r"^\s*> +(?=-|python|\w+=)")
_QUOTATION = re.compile(r"^[\s>]*")
_UNMARKED_COMMAND = re.compile(
    r"\s*(?:\$ |cd +\S+\s*$|(?:\w+=\S* +)*python[\d.]* +\S+\.py(?: +-|\s*\\?\s*$))"
)
_QUOTES_COMMAND = re.compile(r"(?:(?!\.py)[^`])*(?<!=)`+(?:\$ )?python")
_MORE_OPTIONS = re.compile(r"[\s>]*\[?--\w")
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
    """Code blocks, code spans, and the lines of prose that are indented or look like commands."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("zero", {"maxNesting": 2 * MAX_NESTING})
    markdown.enable(["backticks", "blockquote", "code", "fence", "heading", "list"])
    text = _CODE_TAG.sub("`", text).replace(_LINE_END, " ")
    # Authors often close a fence at the end of the command's line, where Markdown ignores it.
    numbers, source = zip(
        *(
            (number, part)
            for number, line in _logical_lines(text.split("\n"))
            for part in _LATE_FENCE.sub(r"\1\2\n\1```", line).split("\n")
        ),
        strict=True,
    )
    for block in markdown.parse("\n".join(source)):
        if not (block.map and block.content):
            continue
        first, prose = block.map[0] + (block.type == "fence"), list[str]()
        for index, line in enumerate(block.content.removesuffix("\n").split("\n"), first):
            is_indented = block.type == "code_block" or source[index][:1].isspace()
            # A fence that is closed carelessly takes in the prose after it.
            is_fenced = block.type == "fence" and not _QUOTES_COMMAND.match(line)
            if is_fenced or (is_indented and "`" not in line) or _UNMARKED_COMMAND.match(line):
                yield Snippet(numbers[index], line.rstrip("\\ ").removesuffix("```"))
                line = ""
            prose.append(line)
        paragraph = _LINE_END.join(prose)
        for span in markdown.parseInline(paragraph)[0].children or ():
            if span.type == "code_inline":
                yield Snippet(numbers[first], span.content.replace(_LINE_END, " "))
            first += span.content.count(_LINE_END)


def _logical_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each command on one line, with its number. A shell goes on where a Markdown block ends."""
    end = 0
    while (start := end) < len(lines):
        line, end = lines[start], start + 1
        while end < len(lines) and _continues(line, lines[end]):
            marks = _QUOTATION if line.lstrip().startswith(">") else _SECOND_PROMPT
            more = marks.sub("", lines[end]).strip() if len(line) <= MAX_VALUE_LENGTH else CUT
            line, end = line.rstrip().removesuffix("\\") + " " + more, end + 1
        yield start + 1, line


def _continues(line: str, following: str) -> bool:
    # Authors often wrap a long command and forget the backslash.
    is_wrapped = (
        ".py" in line and not line.rstrip().endswith("`") and _MORE_OPTIONS.match(following)
    )
    # In prose, a backslash is Markdown's line break.
    is_escaped = line.rstrip().endswith("\\") and not line.rstrip("\\ ").endswith(("`", ":"))
    is_fence = following.lstrip("> \t").startswith("```")
    return bool(is_escaped or is_wrapped) and not (line.endswith(CUT) or is_fence)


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
