"""`dotenv`, for the one variable that decides which Keras a program gets.

Such a file is where secrets are kept, so no other value is taken from it.
"""

import posixpath
import re

from tflint_ckpt.core.environment import LEGACY_KERAS
from tflint_ckpt.core.text import HOLE
from tflint_ckpt.interpreter import disk
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import FALSE, NONE, Const, Unknown, Value, is_none
from tflint_ckpt.libraries.stdlib.os_ import environ

models = Models("dotenv")

_ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]*)""", re.MULTILINE)


def assignments(rt: Runtime, path: str) -> dict[str, str]:
    return dict(_ASSIGNMENT.findall((disk.read(rt, path) or b"").decode("utf-8-sig", "replace")))


@models.function(ignores="**kwargs")
def load_dotenv(
    rt: Runtime,
    dotenv_path: Value = NONE,
    stream: Value = NONE,
    verbose: Value = FALSE,
    override: Value = FALSE,
) -> Value:
    variables = environ(rt)
    if not is_none(stream):
        variables.forget(rt)
    path = disk.resolve(rt, find_dotenv(rt) if is_none(dotenv_path) else dotenv_path)
    for name, value in assignments(rt, path).items():
        is_set = variables.assigned.own(name) or variables.given(rt, name) is not None
        if not is_set or override.truth(rt) is not False:
            is_plain = name == LEGACY_KERAS and "$" not in value
            variables.set_item(rt, Const(name), Const(value) if is_plain else Unknown(exists=True))
    return Unknown()


@models.function(ignores="raise_error_if_not_found")
def find_dotenv(rt: Runtime, filename: Value = Const(".env"), usecwd: Value = FALSE) -> Value:  # noqa: B008
    """The nearest one at or above the calling file."""
    folder = rt.disk.cwd.get() if usecwd.truth(rt) else posixpath.dirname(rt.location.path)
    while True:
        path = posixpath.normpath(posixpath.join(folder, filename.text(rt)))
        if HOLE in path:
            return Unknown()
        if rt.files.is_file(path) or posixpath.dirname(folder) == folder:
            return Const(disk.absolute(rt, path))
        folder = posixpath.dirname(folder)
