"""Checking an interpreted run against the real one.

The source is read for the installed version, unless `tensorflow-version` excludes it. Without
`--python`, your requirements may exclude it too.

Traced keys, shapes and dtypes replace the predicted ones and close their gaps. Causes, the settings
behind a dimension and the order of events still come from source. A save or restore that only the
trace saw is added, and one that it did not reach keeps its prediction.

Restores through `tf.train.Checkpoint` and Keras are matched as their loaders match them: by object
path, order or layer name. `skip_mismatch` and assertions such as `assert_consumed` count. A restore
also covers variables that are created after it. If the trace ends before those exist, the
prediction stands.
"""

import logging
import os
import textwrap
from dataclasses import replace

from tflint_ckpt.core.behaviours import Product
from tflint_ckpt.core.command import Command
from tflint_ckpt.core.events import Matching
from tflint_ckpt.core.inventory import Gap
from tflint_ckpt.core.location import Location, is_notebook
from tflint_ckpt.core.origin import Source
from tflint_ckpt.core.run import Run, as_text
from tflint_ckpt.discovery.overrides import TraceOptions
from tflint_ckpt.discovery.project import Project

_LOG = logging.getLogger(__name__)


class Tracing:
    def __init__(self, project: Project, options: TraceOptions) -> None:
        from tflint_ckpt.trace.tracer import Tracer  # A static check does not wait for it.

        self._project = project
        self._tracer = Tracer(
            project.root, project.import_paths, options.python, options.timeout, options.unconfined
        )
        self._logged: set[tuple[str, int]] = set()

    def as_installed(self) -> Project:
        """The source is read for the versions that will run it."""
        env, installed = self._project.env, self._tracer.versions()
        for product in Product:
            if version := installed.get(product):
                env = env.within(product, version, version, "installed")
        return replace(self._project, env=env)

    def confirm(self, run: Run) -> Run:
        """The run with what its trace shows. This executes the user's code."""
        from tflint_ckpt.trace.merge import merge, shows_all
        from tflint_ckpt.trace.tracer import Prediction

        project, command = self._project, spelled_out(run)
        transfers = run.traceable
        # Nobody asked for a discovered script by name, and it may well download or convert data.
        if command.discovered and not transfers:
            return run
        if is_notebook(command.script):
            _LOG.warning("'%s' is not traced, since it is a notebook", run.label)
            return run
        if not command.is_fully_known:
            _LOG.warning("'%s' is not traced, since a part of the command is unknown", run.label)
            return run
        script = project.script_of(command) or command.script
        followed = not run.gaps and not run.stopped
        exhaustive = followed and all(each.matching is Matching.NAME for each in transfers)
        file = project.checkpoint_for(run.command)
        trace = self._tracer.trace(
            command, script, Prediction(transfers, exhaustive), file.path if file else None
        )
        merged = merge(run, trace)
        if trace.problem is None:
            return merged
        inherited = [value for value in os.environ.values() if not os.path.exists(value)]
        problem = run.censored(trace.problem, inherited)
        level = logging.WARNING if shows_all(run, trace) else logging.ERROR
        if (problem, level) not in self._logged:
            self._logged.add((problem, level))
            output = textwrap.indent(run.censored(trace.output, inherited), "    ")
            ending = f". Its output ends with:\n{output}" if output else ""
            _LOG.log(level, "the trace of '%s' is incomplete: it %s%s", run.label, problem, ending)
        # Reports are published, and the program's own words may hold any secret that it read.
        stopped = Gap(Location(script), f"under --trace, it {trace.problem.partition(': ')[0]}")
        return replace(merged, stopped=merged.stopped or stopped)


def spelled_out(run: Run) -> Command:
    """The command that gives a discovered mode its settings."""
    args, env = list(run.command.args), dict(run.command.env)
    for name, value in run.overrides.items():
        setting = run.setting(name)
        if setting and setting.origin.source is Source.ENVIRONMENT:
            env[name.lstrip("$")] = as_text(value)
        elif setting:
            args += setting.words(value)
    return replace(run.command, args=tuple(args), env=tuple(env.items()))
