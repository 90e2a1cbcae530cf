"""Which results concern the paths that the user gave. The analysis always covers everything."""

from collections.abc import Collection
from itertools import chain
from pathlib import PurePosixPath

from tflint_ckpt.core.diagnostic import Diagnostic, RestoreResult
from tflint_ckpt.core.roots import SETTINGS_FILES
from tflint_ckpt.discovery.files import is_within, relative_path
from tflint_ckpt.discovery.project import Project
from tflint_ckpt.discovery.walk import exclusions


class PathFilter:
    def __init__(self, project: Project) -> None:
        self._requested = frozenset(project.requested)
        self._excluded = exclusions(project.settings.exclude)
        self._root, self._nested = project.root, project.nested

    def owns(self, path: str) -> bool:
        return is_within(path, ".") and not any(nested.holds(path) for nested in self._nested)

    def covers(self, path: str) -> bool:
        return self.owns(path) and self._is_given(path)

    def _is_given(self, path: str) -> bool:
        if self._excluded.match_file(path):
            return False
        return not self._requested.isdisjoint([path, *map(str, PurePosixPath(path).parents)])

    def shows(self, diagnostic: Diagnostic) -> bool:
        places = [diagnostic.location.path, *(each.location.path for each in diagnostic.related)]
        if diagnostic.inputs:
            return self._affects_run([*places, *diagnostic.inputs])
        return not self._excluded.match_file(places[0]) and any(map(self.covers, places))

    def shows_restore(self, restore: RestoreResult) -> bool:
        return self._affects_run([restore.location.path, *restore.inputs])

    def _affects_run(self, inputs: Collection[str]) -> bool:
        # The settings shape every run.
        paths = (relative_path(self._root / path, self._root) for path in inputs)
        return any(map(self._is_given, chain(SETTINGS_FILES, paths)))
