"""Guarding public models that no run is seen to save.

A `Command` with a `GuardedCall` imports a file, and `frameworks/guards/` calls, builds and saves
one definition. This package picks the definitions and tries made-up arguments. The lock stores the
call that showed most, so a check need not search.

`lock` and `--against` also guard each public function or class that builds a model. It is called
with its defaults, built on an input of unknown size, and recorded as its users would save it: by
path on Keras 3, by order for a Keras 2 graph or where the project names only `.h5` files, by name
in a TensorFlow 1 graph, and otherwise by object. A required argument is unknown, so `units * 2` is
a warning.

Public means no underscore, listed in `__all__`, imported by a package, or registered by a
decorator. Tests, examples and docs are left out. A guard follows a move or a rename. A deletion is
a warning only for a class that is registered with Keras. A project with training scripts that is
not packaged guards only the models that no run is seen to save.
"""
