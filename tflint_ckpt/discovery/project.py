"""What there is to check: files, settings and named runs. No later stage writes to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tflint_ckpt.cache import observed
from tflint_ckpt.core.checkpoint import Checkpoint
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.third_party import ThirdParty
from tflint_ckpt.discovery.command_lines import script_path
from tflint_ckpt.discovery.overrides import TraceOptions
from tflint_ckpt.discovery.revisions import Revision
from tflint_ckpt.discovery.roots import NestedProject
from tflint_ckpt.discovery.settings import ProjectSettings
from tflint_ckpt.discovery.sources import Sources, is_source
from tflint_ckpt.lock.entries import LOCK_FILE, LockEntry
from tflint_ckpt.lock.file import parse_lock


@dataclass(frozen=True, eq=False, kw_only=True)
class Project:
    """Every path in it uses `/` and is relative to the root."""

    root: Path
    cwd: Path
    """Where the user would type a command that a finding advises."""
    sources: Sources
    settings: ProjectSettings
    env: Environment
    runs: tuple[Command, ...]
    """The named runs. When there are none, runs are discovered."""
    import_paths: tuple[str, ...]
    paths: tuple[str, ...]
    """Every file that is neither excluded nor ignored, sorted."""
    requested: tuple[str, ...] = (".",)
    """The files and folders whose findings the user wants to see."""
    nested: tuple[NestedProject, ...] = ()
    """The projects inside it, when a check leaves their files to them."""
    checkpoint: Checkpoint | None = None
    """The command line's, which overrides those of the runs."""
    run_checkpoints: Mapping[str, Checkpoint] = field(default_factory=dict)
    """Those in the settings, by `Command.checkpoint`."""
    trace: TraceOptions | None = None
    third_party: ThirdParty
    revision: Revision | None = None
    """The one that it is checked against."""

    @property
    def files(self) -> Files:
        return self.sources.files

    @cached_property
    def source_paths(self) -> tuple[str, ...]:
        return tuple(filter(is_source, self.paths))

    @cached_property
    def committed(self) -> frozenset[str]:
        return frozenset(self.paths)

    @property
    def runs_are_given(self) -> bool:
        """Whether they come from the command line, and so may be only some of the project's."""
        return any(run.name is None for run in self.runs)

    @cached_property
    def lock(self) -> tuple[LockEntry, ...]:
        # One that cannot be read, such as a link out of the project, must not pass for none.
        if not observed.exists(self.root / LOCK_FILE):
            return ()
        return parse_lock(self.files.read(LOCK_FILE))

    def edited(self, contents: Mapping[str, bytes | None]) -> "Project":
        """The project with other contents in some files. None stands for an absent one."""
        paths = sorted(p for p in {*self.paths, *contents} if contents.get(p, b"") is not None)
        sources, revision = self.sources.edited(contents), self.revision
        revision = revision and revision.after_edit(self.files, sources.files, list(contents))
        return replace(self, sources=sources, paths=tuple(paths), revision=revision)

    def script_of(self, command: Command) -> str | None:
        return script_path(command, self.files, self.import_paths)

    def nested_holding(self, command: Command) -> list[NestedProject]:
        """The nested projects that hold its script."""
        script = self.script_of(command) or command.script
        return [nested for nested in self.nested if nested.holds(script)]

    def checkpoint_for(self, command: Command) -> Checkpoint | None:
        """The file that a run's main restore is checked against, whatever path it computes."""
        return self.checkpoint or self.run_checkpoints.get(command.checkpoint or "")
