"""What a script or a function may come to. It goes by the words in the code, and parses nothing."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.scripts import DYNAMIC_IMPORT, IMPORT, imported_words, module_name

Line = tuple[str, int]

SAVES = re.compile(
    rb"(?<!\bnp)(?<!numpy)\.save(?:_weights|_model)?\b|(?:ckpt|checkpoint)\w*\.write\b"
    rb"|\bsave_model\b|ModelCheckpoint|Supervisor|Estimator|TrainingSession|SaverHook"
    rb"|(?:learning|training)\.train\b|\.write_out\b|model\w*\.export\("
)
_RESTORES = re.compile(
    rb"\.restore\b|\b(?:load_weights|load_model|load_checkpoint|load_variable|freeze_graph)\b"
    rb"|(?:saved_model|loader|saving)\.load\b|(?:ckpt|checkpoint)\w*\.read\b|_from_checkpoint"
    rb"|import_meta_graph|warm_start|CheckpointReader|Supervisor|Estimator|TrainingSession"
    rb"|SessionCreator|(?:prepare|recover)_session|evaluation_loop|evaluate_(?:once|repeatedly)"
    rb"|TFSMLayer"
)
_CHANGES_FILES = re.compile(
    rb"shutil|subprocess|rmtree|copy(?:2|file|tree)|urlretrieve|extractall|unlink|symlink|rename"
    rb"|\bos\.(?:remove|replace|system|popen|link)|file\.(?i:copy|remove|delete)|get_ipython"
)
_DISPATCH = re.compile(
    rb"getattr\((?![\w.]+,\s*['\"]\w+['\"]\s*[,)])|\b(?:globals|locals|Fire)\(|(?<!\.)\be(?:val|xec)\b"
    rb"|__subclasses__|__dict__\[|getmembers|sys\.modules|_subclass__|metaclass"
)
_RUNS_FILES = re.compile(rb"runpy|execfile|load_source|spec_from_file|SourceFileLoader|\bexec\b")
_KERAS_HELPERS = (
    rb"keras\.(?:datasets|losses|preprocessing"
    rb"|utils\.(?:np_utils|data_utils|to_categorical|Sequence|Progbar))\b"
)
_HELPERS_IMPORT = re.compile(rb"(?:tensorflow\.)?" + _KERAS_HELPERS + rb"[\w.]*\s+import\b")
_WEIGHTLESS = re.compile(
    rb"\btf\.(?:compat\.v[12]\.)?(?:"
    rb"(?:app|audio|config|data|debugging|errors|flags|gfile|image|io|linalg|logging|math"
    rb"|python_io|random|signal|sparse|strings|summary)\b"
    rb"|train\.(?:\w*Example|Features?|\w+List)\b|\w+Feature\b|Tensor\w*|Session|ConfigProto"
    rb"|(?:nn\.)?(?!\w*(?:variable|template|rnn))[a-z_0-9]+\((?=.)|(?:u?int|float)\d+|string|bool)"
    rb"|\b(?:tf\.|tensorflow\.)?" + _KERAS_HELPERS
)
_DEFINITION = re.compile(
    rb"^(@.*\n(?:[ \t)@].*\n)*)?(?:def|class)[ \t]+(\w+).*\n?(?:(?:[ \t)#].*)?\n)*", re.M
)
_NO_CODE = re.compile(rb"^[ \t]*#.*|\bdef \w+", re.M)
_PLAIN_IMPORT = re.compile(rb"^[ \t]*(?:from [\w.]+ )?import (?:[\w., ]+|\([\w,\s]*\))$", re.M)
_BOUND = re.compile(rb"(\w+|\*)[\w.]*\s*(?:[,);]|$)")
_WORD = re.compile(rb"\w+")


class Reach(NamedTuple):
    """What a script may do."""

    files: frozenset[str]
    saves: frozenset[Line]
    restores: frozenset[Line]
    matters: bool
    """It may make a variable, save, restore, or change a checkpoint's files."""


@dataclass(frozen=True, eq=False)
class _Part:
    """A function or class at the top of a file, or all of the file's other code."""

    words: frozenset[bytes]
    saves: frozenset[Line]
    restores: frozenset[Line]
    uses_models: bool
    changes_files: bool
    dispatches: bool


class _File(NamedTuple):
    on_import: list[_Part]
    """A decorator may hand a definition to anyone, so those that have one are among them."""
    definitions: dict[bytes, list[_Part]]
    imports: frozenset[str]


class CodeMap:
    """It errs towards reaching: a name stands for all that is so called in the imported files."""

    def __init__(self, project: Project, frameworks: Set[str]) -> None:
        self._project, self._frameworks = project, frameworks
        self._code = project.sources.code
        self._file = cache(self._read)
        self.of_script = cache(self._of_script)
        self._defined: dict[bytes, set[str]] = defaultdict(set)
        """The files that define each name, among those that have been read."""
        self._below: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._in_package: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for path in project.source_paths:
            name, folders = module_name(path), _folders(path.removesuffix("/__init__.py"))
            self._in_package[name].setdefault(posixpath.basename(folders[0]), []).append(path)
            for folder in folders:
                self._below[folder, name].append(path)
        self._library_names = {n for p in project.source_paths for n in self._from_frameworks(p)}

    def lines(self, paths: Iterable[str]) -> int:
        return sum(self._code(path).count(b"\n") for path in paths)

    def idle_definitions(self, path: str) -> frozenset[str]:
        """The functions and classes of a file that name nothing that makes or moves a variable.

        What they may look up by a computed name is read in its own right.
        """
        files = self._closure(path)
        return frozenset(
            name.decode()
            for name, parts in self._file(path).definitions.items()
            if not any(part.uses_models for part in self._reached(parts, files, named_only=True))
        )

    def is_idle(self, path: str) -> bool:
        """Whether importing a file does nothing with variables but what other files do anyway."""
        parts = self._reached(self._file(path).on_import, self._closure(path), named_only=True)
        return not any(part.uses_models for part in parts)

    def _of_script(self, path: str) -> Reach:
        files = self._closure(path)
        start = [part for each in files for part in self._file(each).on_import]
        # A launcher may call one by its name, as `app.run` does with `main`.
        start += (part for parts in self._file(path).definitions.values() for part in parts)
        parts = list(self._reached(start, files))
        return Reach(
            frozenset(files),
            frozenset(line for part in parts for line in part.saves),
            frozenset(line for part in parts for line in part.restores),
            any(part.uses_models or part.changes_files for part in parts),
        )

    def _reached(
        self, start: Iterable[_Part], files: Set[str], *, named_only: bool = False
    ) -> Iterator[_Part]:
        parts, words = list(start), set[bytes]()
        seen, is_open = set(parts), False
        for part in parts:
            yield part
            if is_open:
                continue
            new, is_open = part.words - words, part.dispatches and not named_only
            words |= new
            for name in self._defined.keys() if is_open else self._defined.keys() & new:
                paths = self._defined[name] & files
                found = {
                    each for path in paths for each in self._file(path).definitions[name]
                } - seen
                seen |= found
                parts += found

    def _closure(self, path: str) -> set[str]:
        found, pending = {path}, [path]
        while pending:
            new = self._file(pending.pop()).imports - found
            found |= new
            pending += new
        return found

    def _read(self, path: str) -> _File:
        code = self._code(path) + b"\n"
        file, line, end = _File([], defaultdict(list), self._imports(path, code)), 1, 0
        for found in _DEFINITION.finditer(code):
            before = code[end : found.start()]
            file.on_import.append(self._part(path, before, line))
            line += before.count(b"\n")
            file.definitions[found[2]].append(part := self._part(path, found[0], line))
            self._defined[found[2]].add(path)
            file.on_import.extend([part] if found[1] else [])
            line, end = line + found[0].count(b"\n"), found.end()
        file.on_import.append(self._part(path, code[end:], line))
        return file

    def _part(self, path: str, code: bytes, first_line: int) -> _Part:
        def without_plain(found: re.Match[bytes]) -> bytes:
            is_alias = b" as " in found[0] and self._frameworks.isdisjoint(imported_words(found[0]))
            return found[0] if is_alias else b"\n" * found[0].count(b"\n")

        def lines(pattern: re.Pattern[bytes]) -> frozenset[Line]:
            starts = (found.start() for found in pattern.finditer(code))
            return frozenset((path, first_line + code.count(b"\n", 0, at)) for at in starts)

        code = _PLAIN_IMPORT.sub(without_plain, _NO_CODE.sub(b"", code))
        words = frozenset(_WORD.findall(_WEIGHTLESS.sub(b"", code)))
        saves, restores = lines(SAVES), lines(_RESTORES)
        # Any name may come from `import *`, and any call may lead into an installed package.
        is_opaque = b"*" in self._library_names or bool(self._project.third_party.sites)
        uses_library = is_opaque or not words.isdisjoint(self._library_names)
        return _Part(
            words,
            saves,
            restores,
            uses_models=uses_library or bool(saves or restores or DYNAMIC_IMPORT.search(code)),
            changes_files=bool(_CHANGES_FILES.search(code)),
            dispatches=bool(_DISPATCH.search(code) or DYNAMIC_IMPORT.search(code)),
        )

    def _from_frameworks(self, path: str) -> Iterator[bytes]:
        """The names that its imports of a framework bind."""
        for statement in filterfalse(_HELPERS_IMPORT.match, IMPORT.findall(self._code(path))):
            if not self._frameworks.isdisjoint(re.findall(r"\w+", statement.decode("latin-1"))):
                yield from _BOUND.findall(statement.strip())

    def _imports(self, path: str, code: bytes) -> frozenset[str]:
        """Of the modules of one name, the nearest, and those in a package that it names."""
        if DYNAMIC_IMPORT.search(code) or _RUNS_FILES.search(code):
            return frozenset(self._project.source_paths)
        words, folders, found = set(imported_words(code)), _folders(path), set[str]()
        for word in words & self._in_package.keys():
            below = (set(self._below.get((folder, word), ())) - {path} for folder in folders)
            found.update(next(filter(None, below), ()))
            packages = self._in_package[word]
            found.update(each for name in words for each in packages.get(name, ()))
        packages_above = (posixpath.join(folder, "__init__.py") for folder in folders)
        return frozenset(found.union(self._project.committed.intersection(packages_above)))


def _folders(path: str) -> list[str]:
    """Those above it, the nearest first."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in reversed(range(len(parts)))]
