"""The effort that a project's discovered runs may take together, and what was left out for it."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field

from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location
from tflint_ckpt.core.run import Run
from tflint_ckpt.interpreter import limits
from tflint_ckpt.restore.wording import some


@dataclass
class Budget:
    """A cached run counts as a fresh one does, so that the cache cannot change what is run."""

    lines: int = 0
    """Those of the code that uses TensorFlow."""
    is_unlimited: bool = False
    spent: int = 0
    left_out: set[str] = field(default_factory=set)
    """The files with runs, detours or unreached code that were not interpreted."""
    unseen_savers: dict[str, frozenset[str]] = field(default_factory=dict)
    """The scripts among them that may save, each with the files that it may import."""
    unseen_commands: set[str] = field(default_factory=set)
    """The scripts among them of which a documented command was left out."""
    unguarded: list[str] = field(default_factory=list)
    """The public definitions that were not called, or not to their end."""
    on_older_releases: int = 0
    """The part of `spent` that went to repeating runs for them."""
    on_lock_causes: int = 0
    """The part that went to looking for the setting which breaks a locked checkpoint."""

    def is_spent(self, kept: int = 0) -> bool:
        """`kept` is set aside for other work, which can claim a third of the whole."""
        whole = limits.PROJECT_EFFORT + self.lines * limits.EFFORT_PER_LINE
        return self._exceeds(whole - min(kept, whole // 3))

    def is_tight(self) -> bool:
        """Whether only a run that may show a new save or restore is still made."""
        return self._exceeds(limits.SPARE_EFFORT) or self.is_spent()

    def for_one_run(self) -> int:
        """A run that starts late cannot take several times the share of its stage."""
        return limits.STAGE_EFFORT if self.is_spent() else limits.RUN_EFFORT

    def stage(self) -> Callable[[], bool]:
        """Tells when a stage that starts here has to end. Earlier ones cannot starve it."""
        share = self.spent + limits.STAGE_EFFORT + self.lines * limits.EFFORT_PER_LINE // 4
        return lambda: self._exceeds(share) and self.is_spent()

    def side_stage(self) -> Callable[[], bool]:
        """The same for work that was not asked for, which leaves the rest of the budget alone."""
        share = self.spent + limits.SIDE_EFFORT
        return lambda: self._exceeds(share)

    def spares_older_releases(self) -> bool:
        """They have one share, however many stages ask for them."""
        return self.on_older_releases < 2 * limits.STAGE_EFFORT or not self.is_spent()

    def _exceeds(self, effort: int) -> bool:
        return self.spent >= effort and not self.is_unlimited

    def cutoff(self) -> Gap | None:
        if not (paths := sorted(self.left_out)):
            return None
        message = f"the project's budget is spent, so {some(paths)} may do more than is seen"
        return Gap(Location(paths[0]), message)

    def unseen_saver(self, run: Run, saver: Run | None) -> Gap | None:
        """A script that was left out, and whose save the run may read instead of `saver`'s.

        Two documented commands are not excused by undocumented ways to run the saver's script.
        """
        is_documented = saver is not None and saver.command.location and run.command.location
        known = saver.inputs - self.unseen_commands if saver and is_documented else ()
        for script, files in sorted(self.unseen_savers.items()):
            if script in known:
                continue
            if (posixpath.dirname(script) or ".") == run.folder or not files.isdisjoint(run.inputs):
                return Gap(Location(script), f"the project's budget is spent before {script}")
        return None
