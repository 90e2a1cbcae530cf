"""Guessing that a run needs Keras 2, which spares an attempt on Keras 3 that is refuted."""

import re
from dataclasses import dataclass, field
from functools import reduce

from tflint_ckpt.core.behaviours import Behaviour
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.environment import Environment
from tflint_ckpt.core.run import Run
from tflint_ckpt.discovery.project import Project

_OF_KERAS_2 = re.compile(rb"^[^#\n]*(?:\.save_weights\(|\.fit_generator\(|\w\(lr=)", re.M)
_OF_KERAS_3 = re.compile(rb"\.weights\.h5")
_FOR_ANY_KERAS = re.compile(_OF_KERAS_3.pattern + rb"|hasattr|getattr|AttributeError")
"""Code that asks which APIs there are may use those of Keras 2 only where it finds them."""


@dataclass
class GenerationGuesses:
    """A script's last run tells, and before that its words."""

    project: Project
    _needs_keras_2: dict[str | None, bool] = field(default_factory=dict)

    def guess(self, command: Command, env: Environment) -> Environment | None:
        """The releases to try first, unless those are the newest."""
        if not _is_open(env) or (script := self.project.script_of(command)) is None:
            return None
        code = self.project.sources.code(script)
        is_likely = self._needs_keras_2.get(script, _OF_KERAS_2.search(code))
        is_worth = is_likely and not _FOR_ANY_KERAS.search(code)
        return env.lacking(Behaviour.IS_KERAS_3) if is_worth else None

    def note(self, run: Run, env: Environment) -> None:
        if _is_open(env):
            script = self.project.script_of(run.command)
            self._needs_keras_2[script] = not run.env.may_have(Behaviour.IS_KERAS_3)

    def confirmed(self, env: Environment, run: Run) -> Environment | None:
        """The part of `env` that a run's APIs allow, if it was made on the newest of those.

        A refused file name is no proof where a module of the run has another for Keras 3.
        """
        allowed = reduce(Environment.meeting, run.requirements, env)
        modules = (self.project.sources.code(path) for path in run.inputs if path.endswith(".py"))
        has_other_name = allowed.refusals and any(map(_OF_KERAS_3.search, modules))
        return allowed if allowed.newest == run.env.newest and not has_other_name else None


def _is_open(env: Environment) -> bool:
    return env.may_have(Behaviour.IS_KERAS_3) and not env.must_have(Behaviour.IS_KERAS_3)
