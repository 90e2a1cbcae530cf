"""Which of today's definitions a setting or an entry means."""

from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.guard import GuardedCall
from tflint_ckpt.core.spelling import did_you_mean
from tflint_ckpt.discovery.definitions import Definitions, TopDefinition
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.scripts import relevant_files
from tflint_ckpt.frameworks.base.other_libraries import LAYER_LIBRARIES
from tflint_ckpt.frameworks.library import LIBRARY


@lru_cache(maxsize=2)
def definitions_of(project: Project) -> Definitions:
    files = relevant_files(project, LAYER_LIBRARIES.union(LIBRARY.frameworks))
    return Definitions(project, files.relevant)


def _dotted(key: str) -> str:
    """With a dot before it, so that any of its endings can be matched."""
    return "." + key.replace("/__init__.py:", ".").replace(".py:", ".").replace("/", ".")


def is_left_out(project: Project, key: str) -> bool:
    patterns = (f"*.{each}{end}" for each in project.settings.no_guard for end in ("", ".*"))
    return any(fnmatchcase(_dotted(key), pattern) for pattern in patterns)


def named_guards(
    project: Project, found: Definitions, *, is_strict: bool
) -> Iterator[tuple[TopDefinition, GuardedCall]]:
    """A package may be named for a definition that it imports from one of its modules."""
    for guard in project.settings.guard:
        module, _, name = guard.name.rpartition(".")
        alike = found.named(name)
        exact = [each for each in alike if _dotted(each.key).endswith(f".{guard.name}")]
        below = [each for each in alike if f".{module}." in _dotted(each.key)]
        if len(meant := exact or below or alike) == 1:
            yield meant[0], replace(guard, name=name)
        elif is_strict and meant:
            places = " and ".join(each.path for each in meant)
            raise UsageError(f"the setting `guard` names {guard.name}, which is in {places}")
        elif is_strict and not project.sources.unreadable:
            hint = did_you_mean(name, [each.name for each in found.by_key.values()])
            raise UsageError(f"the setting `guard` names {guard.name}, which is not defined{hint}")
