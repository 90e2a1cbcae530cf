"""Running the user's program as Python would, with the patches in place."""

import importlib
import json
import os
import runpy
import sys
import traceback

from .recorder import Recorder

MYPY = False
if MYPY:
    from typing import Any

_PATCHES = ("variables", "savers", "sessions", "lookups", "estimators", "objects", "keras_files")


def main(request_path):
    # type: (str) -> None
    with open(request_path) as file:
        request = json.load(file)
    recorder = Recorder(request)
    folder = os.path.dirname(__file__)
    for name in _PATCHES:
        if os.path.exists(os.path.join(folder, name + ".py")):
            importlib.import_module("." + name, __name__.rpartition(".")[0]).install(recorder)
    try:
        _run(request)
    except SystemExit as error:
        if error.code not in (None, 0):
            if not isinstance(error.code, int):
                sys.stderr.write("{}\n".format(error.code))
            recorder.stop("exit", error=str(error.code))
    except BaseException as error:
        traceback.print_exc()
        summary = traceback.format_exception_only(type(error), error)[-1].strip()
        recorder.stop("raised", error=summary)
    recorder.stop("finished")


def _run(request):
    # type: (dict[str, Any]) -> None
    script, function = request["script"], request["function"]
    sys.argv[:] = [script] + request["args"]
    sys.path[:0] = request["path"]
    if function:
        getattr(importlib.import_module(script), function)()
    elif request["is_module"]:
        runpy.run_module(script, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(script, run_name="__main__")
