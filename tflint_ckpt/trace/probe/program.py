"""Running the user's program as Python would, with the patches in place."""

import importlib
import json
import os
import runpy
import signal
import sys
import threading
import time
import traceback

from .recorder import Recorder

MYPY = False
if MYPY:
    from typing import Any

_PATCHES = (
    "overlays",
    "remote",
    "variables",
    "savers",
    "sessions",
    "lookups",
    "estimators",
    "objects",
    "keras_files",
)


def main(request_path):
    # type: (str) -> None
    with open(request_path) as file:
        request = json.load(file)
    if os.name == "posix" and not request["confined"]:
        watchdog = threading.Thread(target=_end_with, args=[os.getppid()])
        watchdog.daemon = True
        watchdog.start()
    recorder = Recorder(request)
    for name in _PATCHES:
        importlib.import_module("." + name, __name__.rpartition(".")[0]).install(recorder)
    try:
        if _is_web_application(_run(request)):
            recorder.settle()
            recorder.stop("serves")
    except SystemExit as error:
        if error.code not in (None, 0):
            if not isinstance(error.code, int):
                sys.stderr.write("{}\n".format(error.code))
            recorder.settle()
            recorder.stop("exit", error=str(error.code))
    except BaseException as error:
        _print_traceback()
        summary = "{}: {}".format(type(error).__name__, error).splitlines()[0].rstrip(": ")
        recorder.settle()
        recorder.stop("raised", error=summary)
    recorder.settle()
    recorder.stop("finished")


def _end_with(parent):
    # type: (int) -> None
    """A signal that kills the linter does not reach this session, and nobody would time it out."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(os.getpgrp(), signal.SIGKILL)


def _print_traceback():
    # type: () -> None
    """As Python would print it without the probe."""
    kind, error, trace = sys.exc_info()
    ours = (os.path.dirname(__file__), os.path.splitext(runpy.__file__)[0], "<frozen runpy>")
    frames = [frame for frame in traceback.extract_tb(trace) if not frame[0].startswith(ours)]
    sys.stdout.flush()
    sys.stderr.writelines(traceback.format_list(frames))
    sys.stderr.writelines(traceback.format_exception_only(kind, error))


def _run(request):
    # type: (dict[str, Any]) -> object
    """For `module:name`, the result is what that names, or else what it returns."""
    script, function = request["script"], request["function"]
    sys.argv[:] = [_native(word) for word in [script] + request["args"]]
    sys.path[:0] = [_native(folder) for folder in request["path"]]
    script = sys.argv[0]
    if function:
        entry = getattr(importlib.import_module(script), function)
        made = entry if _is_web_application(entry) else entry()
        if hasattr(type(made), "__await__"):
            return importlib.import_module("asyncio").run(made)
        return made
    if request["is_module"]:
        runpy.run_module(script, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(script, run_name="__main__")
    return None


def _is_web_application(value):
    # type: (object) -> bool
    packages = [str(cls.__module__).partition(".")[0] for cls in type(value).__mro__]
    return "flask" in packages or "starlette" in packages


def _native(word):
    # type: (Any) -> Any
    """Python 2 reads JSON as `unicode`, where programs expect `str`."""
    return word if isinstance(word, str) else word.encode("utf-8")
