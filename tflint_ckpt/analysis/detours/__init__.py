"""Verdicts on the restores that no discovered run reaches.

A save or restore that no discovered run reaches gets a detour, the first of these that comes to it:

- Behind a test on a flag, config entry, constant or argument: repeats the run, and gives that name
  a value that passes the test, wherever it is read. The verdict assumes "`resume` is set".
- In a method of a class that a run uses: calls the method when the run ends. In a graph, one such
  as `test` takes the place of `train`. The verdict assumes "`Agent.load` is called on the instance
  that the run made".
- In a function whose arguments a run has for another in its file: calls it there. The verdict
  assumes "`test` is called in the place of `train`".
- In any other function or method: imports the file, and calls the outermost caller, or else the
  function itself. The verdict assumes "`serve` is called first".

A parameter keeps its default. A required one gets what a parameter of that name got in the same
class or file, or else is unknown. A failure on a detour is a warning if it needs only a switch, or
a function without parameters in a file where no other sets a `global`. Otherwise the restore is
unverified. A detour's save is used only for a restore that has no other.

Where a restore is unverified, and a flag such as `--config` has no value or names a missing file, a
detour tries one committed file: one that training reads, or else one of that name, or else the one
with the most keys that the code names. A script that reads the settings which this training stores
gets them.

Where a script either calls `load_model` or builds its model, what it saves depends on a file. A
detour takes the way for a missing file, and verdicts against its saves assume `training began
without a saved model`. A failure there is a warning.

Where a script that no document runs is unverified under its defaults, a detour gives it the flags
of the command that saves. If it then fits, the verdict assumes "both runs get the same `--env`".
"""
